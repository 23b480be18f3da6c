// Fails each of the library's allocations in turn. The linker sends them here (--wrap).
#include "api_testing.h"

#include <stdlib.h>
#include <string.h>

void *__real_malloc(size_t size);
void __real_free(void *block);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void __wrap_free(void *block);

static long allocations, failing = -1;
static void *live[4096];
static size_t live_count;

void *__wrap_malloc(size_t size) {
    if (allocations++ == failing)
        return NULL;
    assert_true(live_count < COUNT_OF(live));
    return live[live_count++] = __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *block = __wrap_malloc(count * size);
    if (block)
        explicit_bzero(block, count * size);
    return block;
}

void __wrap_free(void *block) {
    for (size_t i = live_count; i-- > 0;)
        if (live[i] == block) {
            live[i] = live[--live_count];
            break;
        }
    __real_free(block);
}

typedef struct {
    motif_program *program;
    motif_array *array, *reversed;
    motif_graph *graph;
    motif_text code;
} Owned;

static motif_status run_graph(Owned *owned, motif_device *device, motif_kernel *kernel) {
    TRY(motif_graph_create(device, &owned->graph));
    TRY(motif_launch(kernel, ARGUMENTS(motif_buffer(owned->reversed), motif_int(1)),
                     &(motif_launch_config){.queue = motif_graph_queue(owned->graph)}));
    TRY(motif_graph_set(owned->graph, 0, "n", &(motif_argument[]){motif_int(10)}[0]));
    return motif_graph_run(owned->graph, 2, NULL);
}

static motif_status scenario(Owned *owned, motif_device *device, int32_t *items) {
    motif_source source = {.text = "import motif\n"
                                   "@motif.kernel\n"
                                   "def add(a, n: int):\n"
                                   "    a[motif.global_id(0)] += n\n",
                           .language = MOTIF_LANGUAGE_PYTHON};
    motif_kernel *kernel;
    motif_view view = motif_flat(items, MOTIF_I32, 3);
    TRY(motif_compile(&source, &owned->program));
    TRY(motif_program_kernel(owned->program, "add", &kernel));
    TRY(motif_array_create(device, &view, MOTIF_MEMORY_DEVICE, &owned->array));
    TRY(motif_array_slice(owned->array, 0, 2, 3, -1, &owned->reversed));
    TRY(run_graph(owned, device, kernel));
    TRY(motif_array_copy(owned->array, owned->reversed, NULL));
    motif_argument arguments[] = {motif_buffer(owned->array), motif_int(100)};
    TRY(motif_emit(kernel, &(motif_emit_config){"spirv", true, arguments, 2}, &owned->code));
    motif_status status = motif_launch(kernel, arguments, 2, &(motif_launch_config){1, {4}});
    if (status != MOTIF_ERROR_INDEX)
        return status ? status : MOTIF_ERROR_INTERNAL;
    return motif_array_read(owned->array, &view, NULL);
}

// Returns how many allocations it tried.
static long attempt(motif_device *device, long failure) {
    Owned owned = {0};
    int32_t items[3] = {1, 2, 3};
    allocations = 0;
    failing = failure;
    motif_status status = scenario(&owned, device, items);
    failing = -1;
    if (status == MOTIF_OK)
        assert_memory_equal(items, ((int32_t[]){123, 122, 121}), sizeof items);
    else
        assert_failure(status, MOTIF_ERROR_MEMORY, "memory");
    motif_free(owned.code.data);
    motif_graph_release(owned.graph);
    motif_array_release(owned.reversed);
    motif_array_release(owned.array);
    motif_program_release(owned.program);
    return allocations;
}

static void fail_each_in_turn(bool cached) {
    motif_device *device;
    assert_ok(motif_device_get("check", &device));
    use_new_cache();
    attempt(device, -1);
    size_t lasting = live_count;
    for (long failure = 0, tried = 1; failure < tried; failure++) {
        if (!cached)
            assert_ok(motif_cache_clear());
        tried = attempt(device, failure);
        assert_int_equal(live_count, lasting);
    }
}

static void while_compiling(void **state) {
    (void)state;
    fail_each_in_turn(false);
}

static void while_loading_from_the_cache(void **state) {
    (void)state;
    fail_each_in_turn(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(while_compiling),
                                       cmocka_unit_test(while_loading_from_the_cache)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
