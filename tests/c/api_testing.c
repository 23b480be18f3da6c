#include "api_testing.h"

#include "fake_backend.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void absent(void **state) {
    (void)state;
    skip();
}

int run_on_each_device(const struct CMUnitTest *tests, size_t count) {
    static const char *const names[] = {"fake", "check",  "cpu",  "vulkan",
                                        "cuda", "opencl", "metal"};
    const char *chosen = getenv("MOTIF_TEST_DEVICES");
    struct CMUnitTest *group = calloc(count, sizeof *group);
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (chosen && !strstr(chosen, names[i]))
            continue;
        motif_device *device = i == 0 ? &fake_create()->device : NULL;
        bool present = device || motif_device_get(names[i], &device) == MOTIF_OK;
        print_message("On %s%s%s\n", names[i], present ? "" : ": ",
                      present ? "" : motif_last_error()->message);
        for (size_t test = 0; test < count; test++)
            group[test] =
                (struct CMUnitTest){tests[test].name, present ? tests[test].test_func : absent,
                                    .initial_state = device};
        failures += _cmocka_run_group_tests(names[i], group, count, NULL, NULL);
    }
    free(group);
    return failures;
}

void assert_failure(motif_status status, motif_status expected, const char *part_of_message) {
    const char *message = status ? motif_last_error()->message : "success";
    if (status != expected || !strstr(message, part_of_message))
        fail_msg("expected status %d with '%s', but got %d: %s", expected, part_of_message, status,
                 message);
}

motif_program *program_from(const char *text) {
    char whole[8192];
    snprintf(whole, sizeof whole,
             "import motif\nfrom motif import Buffer, Const, i32, u8, float3\n%s", text);
    motif_source source = {.text = whole, .language = MOTIF_LANGUAGE_PYTHON, .file = "test.py"};
    motif_program *program = NULL;
    assert_ok(motif_compile(&source, &program));
    return program;
}

motif_kernel *kernel_in(const motif_program *program, const char *name) {
    motif_kernel *kernel = NULL;
    assert_ok(motif_program_kernel(program, name, &kernel));
    return kernel;
}

motif_array *counting(motif_device *device, int32_t first, int64_t count) {
    int32_t *items = calloc((size_t)count + 1, sizeof *items);
    for (int32_t i = 0; i < count; i++)
        items[i] = first + i;
    motif_view view = motif_flat(items, MOTIF_I32, count);
    motif_array *array = NULL;
    motif_status status = motif_array_create(device, &view, MOTIF_MEMORY_DEVICE, &array);
    free(items);
    assert_ok(status);
    return array;
}

motif_array *slice_of(motif_array *array, int64_t start, int64_t count) {
    motif_array *slice = NULL;
    assert_ok(motif_array_slice(array, 0, start, count, 1, &slice));
    return slice;
}

void assert_items(motif_array *array, const int32_t *expected, int64_t count) {
    int32_t items[4096];
    assert_true(count <= (int64_t)COUNT_OF(items));
    motif_view view = motif_flat(items, MOTIF_I32, count);
    assert_ok(motif_array_read(array, &view, NULL));
    for (int64_t i = 0; i < count; i++)
        if (items[i] != expected[i])
            fail_msg("item %d is %d, not %d", (int)i, items[i], expected[i]);
}

static char outputs[2][4096];

static void collect(void *context, motif_output_kind kind, const char *text, size_t size) {
    (void)context;
    size_t used = strlen(outputs[kind]);
    snprintf(outputs[kind] + used, sizeof outputs[kind] - used, "%.*s", (int)size, text);
}

const char *take_output(motif_output_kind kind) {
    static char taken[sizeof outputs[0]];
    motif_set_output(collect, NULL);
    memcpy(taken, outputs[kind], sizeof taken);
    outputs[kind][0] = '\0';
    return taken;
}

static char caches[256];

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void remove_caches(void) {
    nftw(caches, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

const char *use_new_cache(void) {
    static char folder[sizeof caches + 16];
    static int made;
    if (!made) {
        snprintf(caches, sizeof caches, "%s/motif-test-XXXXXX", P_tmpdir);
        assert_non_null(mkdtemp(caches));
        atexit(remove_caches);
    }
    snprintf(folder, sizeof folder, "%s/%d", caches, made++);
    setenv("MOTIF_CACHE_DIR", folder, 1);
    return folder;
}
