# A project outside the tree, which ships kernels with no compiler.
cmake_minimum_required(VERSION 3.22)
project(Shipped C)
find_package(Motif 0.1 CONFIG REQUIRED)
add_custom_command(OUTPUT fx.c fx.h DEPENDS fx.cl
  COMMAND Motif::command build ${PROJECT_SOURCE_DIR}/fx.cl --format c -o fx)
add_executable(shipped main.c fx.c)
target_include_directories(shipped PRIVATE ${PROJECT_BINARY_DIR})
target_compile_options(shipped PRIVATE -Wall -Wextra -Werror)
target_link_libraries(shipped PRIVATE Motif::runtime)

add_executable(standalone main.c fx.c)
add_dependencies(standalone shipped)
target_include_directories(standalone PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(standalone PRIVATE Motif::runtime-static)
