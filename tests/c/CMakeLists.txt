# Each test_*.c is a cmocka program. Every other file is support that they all link.
find_library(CMOCKA cmocka REQUIRED)
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM support ${tests})

add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC motif_whole ${CMOCKA})

foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  # Before LLVM 17, LeakSanitizer now and then misreads a driver's thread-local block, and crashes.
  set_property(TEST ${name} PROPERTY ENVIRONMENT MOTIF_VERIFY=1
    MOTIF_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:intercept_tls_get_addr=0)
endforeach()
set_property(TEST test_vulkan PROPERTY SKIP_RETURN_CODE 77)
foreach(name malloc calloc realloc strdup posix_memalign free fopen opendir pthread_create)
  target_link_options(test_out_of_memory PRIVATE LINKER:--wrap=${name})
endforeach()
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
