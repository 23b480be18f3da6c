# The libraries and the command, and how other projects find them.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(motif SHARED $<TARGET_OBJECTS:motif_whole>)

# The runtime alone, which only loads archives.
set(runtime_sources ${sources})
list(FILTER runtime_sources INCLUDE REGEX "^${PROJECT_SOURCE_DIR}/src/(base|artifact|runtime|backend)/")
list(FILTER runtime_sources EXCLUDE REGEX /src/backend/check/)
motif_embed(runtime_files.c src/backend)
add_library(motif-runtime SHARED ${runtime_sources} runtime_files.c)
target_compile_definitions(motif-runtime PRIVATE MOTIF_RUNTIME_ONLY)

foreach(library motif motif-runtime)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:motif_private>)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${library} PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(NOT APPLE)
    target_link_options(${library} PRIVATE LINKER:--gc-sections LINKER:--no-undefined)
  endif()
  file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/motif.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
set_target_properties(motif-runtime PROPERTIES EXPORT_NAME runtime)
add_library(Motif::motif ALIAS motif)
add_library(Motif::runtime ALIAS motif-runtime)

add_executable(motif_command src/cli/main.c)
target_link_libraries(motif_command PRIVATE motif_cli motif)
target_include_directories(motif_command PRIVATE src)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(motif_command PROPERTIES OUTPUT_NAME motif EXPORT_NAME command
                      INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_lib})

install(TARGETS motif motif-runtime motif_command EXPORT Motif)
install(DIRECTORY include/motif TYPE INCLUDE)
install(EXPORT Motif NAMESPACE Motif:: FILE MotifConfig.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Motif)
write_basic_package_version_file(MotifConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/MotifConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Motif)
