// MOTIF_LIMITS is read when the driver loads, so it has a program to itself.
#include "api_testing.h"

#include <stdlib.h>

static void android_limits_hold_a_vulkan_device(void **state) {
    (void)state;
    setenv("MOTIF_LIMITS", "android", 1);
    motif_device *device;
    if (motif_device_get("vulkan", &device) != MOTIF_OK) {
        print_message("no vulkan device: %s\n", motif_last_error()->message);
        skip();
    }
    const motif_device_info *info = motif_device_describe(device);
    assert_int_equal(info->limits.max_group_items, 128);
    assert_int_equal(info->limits.max_shared_bytes, 16384);
    assert_int_equal(info->limits.max_buffers, 12);
    assert_string_equal(info->features[0], "samplers");
    assert_null(info->features[1]);
    motif_view large = motif_flat(NULL, MOTIF_U8, (128 << 20) + 1);
    motif_array *array;
    assert_failure(motif_array_create(device, &large, MOTIF_MEMORY_DEVICE, &array),
                   MOTIF_ERROR_MEMORY, "at most 134217728 bytes");

    // Bytes, at an address that no binding can start from.
    motif_program *program = program_from("@motif.kernel\n"
                                          "def twice(a: Buffer[u8]):\n"
                                          "    a[motif.global_id(0)] *= 2\n");
    uint8_t bytes[5] = {1, 2, 3, 4, 5};
    motif_view all = motif_flat(bytes, MOTIF_U8, 5);
    assert_ok(motif_array_create(device, &all, MOTIF_MEMORY_DEVICE, &array));
    motif_array *middle = slice_of(array, 1, 3);
    assert_ok(motif_launch(kernel_in(program, NULL), ARGUMENTS(motif_buffer(middle)), NULL));
    assert_ok(motif_array_read(array, &all, NULL));
    assert_memory_equal(bytes, ((uint8_t[]){1, 4, 6, 8, 5}), 5);
    motif_array_release(middle);
    motif_array_release(array);
    motif_program_release(program);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(android_limits_hold_a_vulkan_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
