cmake_minimum_required(VERSION 3.22)
project(Motif VERSION 0.1.0 LANGUAGES C)

option(MOTIF_PYTHON "Build the Python extension" OFF)
option(MOTIF_TESTS "Build the C tests and examples" OFF)
option(MOTIF_FUZZ "Build the libFuzzer harnesses, with Clang" OFF)
set(MOTIF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The folder must round as kernels do, so the host compiler may not fuse.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wmissing-prototypes
                    -Wno-missing-field-initializers -ffp-contract=off -ffunction-sections)
if(MOTIF_SANITIZE)
  add_compile_options(-fsanitize=${MOTIF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${MOTIF_SANITIZE})
  if(MOTIF_SANITIZE MATCHES address)
    add_compile_definitions(MOTIF_WITH_ASAN)
  endif()
endif()
find_package(Threads REQUIRED)

# Settings for everything that sees Motif's private headers.
add_library(motif_private INTERFACE)
target_include_directories(motif_private INTERFACE include src)
target_compile_definitions(motif_private INTERFACE _GNU_SOURCE MOTIF_VERSION="${PROJECT_VERSION}")
target_link_libraries(motif_private INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})

function(motif_sources variable)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${${variable}} ${found} PARENT_SCOPE)
endfunction()

motif_sources(sources base artifact ir front opt emit compile runtime jit export library graphics)

# A back end whose headers are missing is left out.
find_path(MOTIF_VULKAN_HEADERS vulkan/vulkan_core.h)
find_path(MOTIF_SPIRV_HEADERS spirv/unified1/spirv.h)
find_path(MOTIF_OPENCL_HEADERS CL/cl.h)
set(backends check cpu cuda metal)
foreach(api VULKAN SPIRV OPENCL)
  if(MOTIF_${api}_HEADERS)
    target_include_directories(motif_private SYSTEM INTERFACE ${MOTIF_${api}_HEADERS})
  endif()
endforeach()
if(MOTIF_SPIRV_HEADERS)
  target_compile_definitions(motif_private INTERFACE MOTIF_WITH_SPIRV)
else()
  list(FILTER sources EXCLUDE REGEX /src/emit/spirv/)
endif()
if(MOTIF_VULKAN_HEADERS AND MOTIF_SPIRV_HEADERS)
  list(APPEND backends vulkan)
else()
  message(WARNING "Building without Vulkan: install libvulkan-dev and spirv-headers to add it")
endif()
if(MOTIF_OPENCL_HEADERS)
  list(APPEND backends opencl)
else()
  message(WARNING "Building without OpenCL: install opencl-c-headers to add it")
endif()
foreach(backend IN LISTS backends)
  motif_sources(sources backend/${backend})
  string(TOUPPER ${backend} name)
  target_compile_definitions(motif_private INTERFACE MOTIF_WITH_${name})
endforeach()

function(motif_embed output folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFOLDER=${folder} -DOUTPUT=${output}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${files} cmake/Embed.cmake
    VERBATIM)
endfunction()
motif_embed(embedded_files.c src)
file(GLOB_RECURSE packed CONFIGURE_DEPENDS src/* include/*)
add_custom_command(
  OUTPUT android_sources.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${PROJECT_BINARY_DIR}/android_sources.c
          -P ${PROJECT_SOURCE_DIR}/cmake/Pack.cmake
  DEPENDS ${packed} cmake/Embed.cmake cmake/Pack.cmake
  VERBATIM)

# The whole library with its private symbols, for the extension, the command and the tests.
add_library(motif_whole STATIC ${sources} embedded_files.c android_sources.c)
target_link_libraries(motif_whole PUBLIC motif_private)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX /main\\.c$)
add_library(motif_cli STATIC ${cli_sources})
target_include_directories(motif_cli PRIVATE include src)

if(NOT SKBUILD AND NOT MOTIF_SANITIZE)
  include(cmake/Install.cmake)
endif()
if(MOTIF_PYTHON)
  add_subdirectory(python)
endif()
if(MOTIF_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
if(MOTIF_FUZZ)
  target_compile_options(motif_whole PRIVATE -fsanitize=fuzzer-no-link)
  add_subdirectory(tests/fuzz)
endif()
