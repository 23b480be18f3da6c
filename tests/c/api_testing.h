// For tests of the public API.
#pragma once

#include "testing.h"

#include <motif/motif.h>

// Runs the tests once for each back end, the fake one included, with the device as their state. A
// back end that is absent is skipped by name, and MOTIF_TEST_DEVICES narrows the list.
int run_on_each_device(const struct CMUnitTest *tests, size_t count);

void assert_failure(motif_status status, motif_status expected, const char *part_of_message);

// Python source, after the usual imports.
motif_program *program_from(const char *text);
motif_kernel *kernel_in(const motif_program *program, const char *name);

#define ARGUMENTS(...)                                                                             \
    (motif_argument[]){__VA_ARGS__},                                                               \
        sizeof((motif_argument[]){__VA_ARGS__}) / sizeof(motif_argument)

// An i32 array of first, first + 1...
motif_array *counting(motif_device *device, int32_t first, int64_t count);
motif_array *slice_of(motif_array *array, int64_t start, int64_t count);
void assert_items(motif_array *array, const int32_t *expected, int64_t count);
#define ASSERT_ITEMS(array, ...)                                                                   \
    assert_items(array, (int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}) / 4)

// Collects the library's output of one kind from now on, and returns what it held before.
const char *take_output(motif_output_kind kind);

// Points MOTIF_CACHE_DIR at a new folder, which is removed at exit.
const char *use_new_cache(void);
