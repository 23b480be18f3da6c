# What the compiler needs from outside: the SPIR-V headers, and for GLSL, shaderc. The NDK has the
# sources of both.
set(shaderc ${ANDROID_NDK}/sources/third_party/shaderc)
if(ANDROID)
  target_include_directories(motif PRIVATE ${shaderc}/libshaderc/include
                             ${shaderc}/third_party/spirv-tools/external/spirv-headers/include)
endif()
if(NOT MOTIF_GLSL)
  return()
endif()

target_compile_definitions(motif PUBLIC MOTIF_WITH_SHADERC)
if(ANDROID)
  set(out ${PROJECT_BINARY_DIR}/shaderc)
  set(built ${out}/libs/c++_static/${ANDROID_ABI}/libshaderc.a)
  if(CMAKE_HOST_WIN32)
    set(suffix .cmd)
  endif()
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  add_custom_command(
    OUTPUT ${built}
    COMMAND ${ANDROID_NDK}/ndk-build${suffix} -j${cores} NDK_PROJECT_PATH=.
            APP_BUILD_SCRIPT=Android.mk APP_STL=c++_static APP_ABI=${ANDROID_ABI}
            APP_PLATFORM=android-26 NDK_OUT=${out}/obj NDK_LIBS_OUT=${out}/libs libshaderc_combined
    WORKING_DIRECTORY ${shaderc}
    VERBATIM)
  add_custom_target(shaderc DEPENDS ${built})
  add_dependencies(motif shaderc)
  target_link_libraries(motif PUBLIC ${built} c++_static c++abi)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(shaderc REQUIRED IMPORTED_TARGET shaderc_combined)
  # Debian's shaderc_combined leaves out the libraries that it is named for.
  pkg_check_modules(glslang IMPORTED_TARGET spirv glslang SPIRV-Tools)
  target_link_libraries(motif PUBLIC PkgConfig::shaderc $<TARGET_NAME_IF_EXISTS:PkgConfig::glslang>
                        stdc++)
endif()
