# The extension sees only the public headers, and only the stable ABI of Python 3.11.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB extension_sources CONFIGURE_DEPENDS ext/*.c)
Python_add_library(motif_python MODULE ${extension_sources})
target_include_directories(motif_python PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src/cli)
target_compile_definitions(motif_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_link_libraries(motif_python PRIVATE Python::NumPy motif_cli $<LINK_ONLY:motif_whole>)
set_target_properties(motif_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so)
if(NOT APPLE)
  # Keeps this copy of the library apart from any libmotif in the same process.
  target_link_options(motif_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS motif_python LIBRARY DESTINATION motif COMPONENT python)
else()
  set_target_properties(motif_python PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/motif)
endif()
