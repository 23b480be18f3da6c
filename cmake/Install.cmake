# The libraries and the command, and how other projects find them.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The runtime alone, which only loads archives.
set(runtime_sources ${sources})
list(TRANSFORM runtime_sources REPLACE "^.*/src/" src/)
list(FILTER runtime_sources INCLUDE REGEX "^src/(base|artifact|runtime|backend)/")
list(FILTER runtime_sources EXCLUDE REGEX ^src/backend/check/)
motif_embed(runtime_files.c src/backend)
add_library(motif_runtime OBJECT ${runtime_sources} runtime_files.c)
target_compile_definitions(motif_runtime PRIVATE MOTIF_RUNTIME_ONLY)
target_link_libraries(motif_runtime PRIVATE motif_private)

set(system_libraries pthread m ${CMAKE_DL_LIBS})
list(JOIN system_libraries " -l" system_flags)
file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# A shared and a static library of a target's objects, as Motif::NAME and Motif::NAME-static.
function(motif_library library name objects)
  add_library(${library} SHARED $<TARGET_OBJECTS:${objects}>)
  set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(NOT APPLE)
    target_link_options(${library} PRIVATE LINKER:--gc-sections LINKER:--no-undefined)
    set(localize COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${library}.o)
  endif()
  # The objects become one, whose private names cannot collide with a program's own.
  add_custom_command(
    OUTPUT ${library}.o
    COMMAND ${CMAKE_LINKER} -r -o ${library}.o $<TARGET_OBJECTS:${objects}> ${localize}
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${library}-static STATIC ${library}.o)

  foreach(kind "" -static)
    set(target ${library}${kind})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} EXPORT_NAME ${name}${kind}
                          LINKER_LANGUAGE C)
    target_link_libraries(${target} PRIVATE ${system_libraries})
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    add_library(Motif::${name}${kind} ALIAS ${target})
    install(TARGETS ${target} EXPORT Motif)
  endforeach()
  configure_file(cmake/motif.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
motif_library(motif motif motif_whole)
motif_library(motif-runtime runtime motif_runtime)

add_executable(motif_command src/cli/main.c)
target_link_libraries(motif_command PRIVATE motif_cli motif)
target_include_directories(motif_command PRIVATE src)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(motif_command PROPERTIES OUTPUT_NAME motif EXPORT_NAME command
                      INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_lib})
add_executable(Motif::command ALIAS motif_command)

install(TARGETS motif_command EXPORT Motif)
install(DIRECTORY include/motif TYPE INCLUDE)
install(EXPORT Motif NAMESPACE Motif:: FILE MotifConfig.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Motif)
write_basic_package_version_file(MotifConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/MotifConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Motif)
