// Recording, replaying and changing graphs.
#include "api_testing.h"
#include "fake_backend.h"

static const char *const source = "@motif.kernel\n"
                                  "def add(out: Buffer[i32], a: Buffer[i32], n: int):\n"
                                  "    i = motif.global_id(0)\n"
                                  "    out[i] = a[i] + n\n";

// Each run sets b = a + 1 and then a = b + 10, and copies a[1:] to `tail`.
typedef struct {
    motif_graph *graph;
    motif_array *a, *b, *tail;
} Loop;

static Loop record_loop(motif_device *device) {
    Loop loop = {NULL, counting(device, 0, 3), counting(device, 0, 3), counting(device, 0, 2)};
    motif_program *program = program_from(source);
    motif_kernel *add = kernel_in(program, "add");
    motif_array *end = slice_of(loop.a, 1, 2);
    assert_ok(motif_graph_create(device, &loop.graph));
    motif_queue *previous = motif_queue_use(motif_graph_queue(loop.graph));
    motif_argument a = motif_buffer(loop.a), b = motif_buffer(loop.b);
    assert_ok(motif_launch(add, ARGUMENTS(b, a, motif_int(1)), NULL));
    assert_ok(motif_launch(add, ARGUMENTS(a, b, motif_int(10)), NULL));
    assert_ok(motif_array_copy(loop.tail, end, NULL));
    motif_queue_use(previous);
    motif_array_release(end);
    motif_program_release(program);
    return loop;
}

static void release_loop(Loop loop) {
    motif_graph_release(loop.graph);
    motif_array_release(loop.a);
    motif_array_release(loop.b);
    motif_array_release(loop.tail);
}

static void recording_runs_nothing_and_runs_are_in_order(void **state) {
    Loop loop = record_loop(*state);
    ASSERT_ITEMS(loop.a, 0, 1, 2);
    assert_ok(motif_graph_run(loop.graph, 1, NULL));
    assert_ok(motif_graph_run(loop.graph, 9, NULL));
    ASSERT_ITEMS(loop.tail, 111, 112);
    assert_string_equal(motif_kernel_describe(motif_graph_kernel(loop.graph, 1))->name, "add");
    assert_null(motif_graph_kernel(loop.graph, 2));
    release_loop(loop);
}

static void scalars_are_replaced_for_later_runs_only(void **state) {
    Loop loop = record_loop(*state);
    motif_argument hundred = motif_int(100), zero = motif_int(0), half = motif_float(0.5);
    assert_ok(motif_graph_run(loop.graph, 2, NULL));
    assert_ok(motif_graph_set(loop.graph, 1, "n", &hundred));
    assert_ok(motif_graph_run(loop.graph, 2, NULL));
    assert_failure(motif_graph_set(loop.graph, 1, "n", &half), MOTIF_ERROR_TYPE, "must be i32");
    assert_failure(motif_graph_set(loop.graph, 2, "n", &zero), MOTIF_ERROR_VALUE, "launch 2");
    assert_ok(motif_graph_run(loop.graph, 1, NULL));
    assert_ok(motif_graph_set(loop.graph, MOTIF_EVERY_LAUNCH, "n", &zero));
    assert_ok(motif_graph_run(loop.graph, 2, NULL));
    ASSERT_ITEMS(loop.a, 325, 326, 327);
    release_loop(loop);
}

static void an_array_is_replaced_with_its_views(void **state) {
    Loop loop = record_loop(*state);
    motif_array *wide = counting(*state, 500, 5), *other = slice_of(wide, 1, 3);
    assert_failure(motif_graph_replace(loop.graph, loop.a, wide), MOTIF_ERROR_VALUE, "shape");
    assert_failure(motif_graph_replace(loop.graph, other, loop.a), MOTIF_ERROR_VALUE, "not use");
    assert_ok(motif_graph_replace(loop.graph, loop.a, other));
    motif_array_release(other);
    assert_ok(motif_graph_run(loop.graph, 2, NULL));
    ASSERT_ITEMS(wide, 500, 523, 524, 525, 504);
    ASSERT_ITEMS(loop.tail, 524, 525);
    ASSERT_ITEMS(loop.a, 0, 1, 2);
    motif_array_release(wide);
    release_loop(loop);
}

static void writes_and_fills_are_recorded_and_waits_are_refused(void **state) {
    motif_array *all = counting(*state, 0, 200), *even, *start = slice_of(all, 0, 4);
    assert_ok(motif_array_slice(all, 0, 0, 100, 2, &even));
    motif_graph *graph;
    assert_ok(motif_graph_create(*state, &graph));
    motif_queue *queue = motif_graph_queue(graph);
    int32_t items[4] = {5, 6, 7, 8}, item = -2;
    motif_view view = motif_flat(items, MOTIF_I32, 4);
    assert_ok(motif_array_write(start, &view, queue));
    assert_ok(motif_array_fill(even, &item, queue));
    items[1] = item = 0;
    assert_failure(motif_array_read(start, &view, queue), MOTIF_ERROR_VALUE, "being recorded");
    assert_failure(motif_queue_synchronize(queue), MOTIF_ERROR_VALUE, "being recorded");
    assert_failure(motif_graph_run(graph, 1, queue), MOTIF_ERROR_VALUE, "being recorded");
    assert_null(motif_graph_kernel(graph, 0));
    assert_ok(motif_graph_run(graph, 2, NULL));
    motif_graph_release(graph);
    ASSERT_ITEMS(start, -2, 6, -2, 8);
    motif_array_release(all);
    motif_array_release(even);
    motif_array_release(start);
}

static void each_run_reads_its_grid_afresh(void **state) {
    motif_program *program = program_from(source);
    motif_argument out = motif_buffer(counting(*state, 0, 4));
    motif_argument count = motif_buffer(counting(*state, 0, 1));
    motif_graph *graph;
    assert_ok(motif_graph_create(*state, &graph));
    motif_launch_config config = {.queue = motif_graph_queue(graph)};
    assert_ok(
        motif_launch(kernel_in(program, "add"), ARGUMENTS(count, count, motif_int(1)), &config));
    config.grid_array = count.array;
    assert_ok(motif_launch(kernel_in(program, "add"), ARGUMENTS(out, out, motif_int(10)), &config));
    assert_ok(motif_graph_run(graph, 3, NULL));
    ASSERT_ITEMS(out.array, 30, 21, 12, 3);
    motif_graph_release(graph);
    motif_array_release(out.array);
    motif_array_release(count.array);
    motif_program_release(program);
}

static void a_native_graph_is_made_once_it_repeats(void **state) {
    (void)state;
    Fake *fake = fake_create();
    Loop loop = record_loop(&fake->device);
    motif_argument one = motif_int(1);
    for (int i = 0; i < 3; i++) {
        assert_ok(motif_graph_set(loop.graph, 0, "n", &one));
        assert_ok(motif_graph_run(loop.graph, 1, NULL));
    }
    assert_int_equal(fake->graphs_built, 0);
    for (int i = 0; i < 3; i++)
        assert_ok(motif_graph_run(loop.graph, 1, NULL));
    assert_int_equal(fake->graphs_built, 1);
    assert_int_equal(fake->graph_runs, 3);
    motif_array *tail = motif_array_retain(loop.tail);
    release_loop(loop);
    ASSERT_ITEMS(tail, 67, 68);
    motif_array_release(tail);
    assert_int_equal(fake->graphs + fake->programs + fake->memory_used, 0);
}

int main(void) {
    const struct CMUnitTest once[] = {cmocka_unit_test(a_native_graph_is_made_once_it_repeats)};
    const struct CMUnitTest each[] = {
        cmocka_unit_test(recording_runs_nothing_and_runs_are_in_order),
        cmocka_unit_test(scalars_are_replaced_for_later_runs_only),
        cmocka_unit_test(an_array_is_replaced_with_its_views),
        cmocka_unit_test(writes_and_fills_are_recorded_and_waits_are_refused),
        cmocka_unit_test(each_run_reads_its_grid_afresh),
    };
    return cmocka_run_group_tests(once, NULL, NULL) + run_on_each_device(each, COUNT_OF(each));
}
