// Ordering, lifetimes and failures of queued work, seen through the fake back end.
#include "api_testing.h"
#include "fake_backend.h"

#include <stdlib.h>
#include <string.h>

static const char *const source = "@motif.kernel\n"
                                  "def add(out: Buffer[i32], a: Buffer[i32], n: int):\n"
                                  "    i = motif.global_id(0)\n"
                                  "    out[i] = a[i] + n\n";

static void add(motif_program *program, motif_array *out, motif_array *a, int n,
                motif_queue *queue) {
    assert_ok(motif_launch(
        kernel_in(program, "add"), ARGUMENTS(motif_buffer(out), motif_buffer(a), motif_int(n)),
        &(motif_launch_config){1, {motif_array_view(out)->shape[0]}, .queue = queue}));
}

static void barriers_stand_exactly_at_conflicts(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_program *program = program_from(source);
    motif_array *all = counting(&fake->device, 0, 8), *part[4];
    for (int i = 0; i < 4; i++)
        part[i] = slice_of(all, 2 * i, 2);
    static const struct {
        int out, in;
        bool barrier;
    } launches[] = {
        {1, 0, true},  // after the upload
        {2, 0, false}, // both only read part 0
        {3, 2, true},  // a read after a write
        {2, 0, true},  // a write after a read
        {2, 1, true},  // a write after a write
        {3, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        uint32_t before = fake->barriers;
        add(program, part[launches[i].out], part[launches[i].in], 10 * ((int)i + 1), NULL);
        assert_int_equal(fake->barriers - before, launches[i].barrier);
    }
    ASSERT_ITEMS(all, 0, 1, 10, 11, 60, 61, 60, 61);
    for (int i = 0; i < 4; i++)
        motif_array_release(part[i]);
    motif_array_release(all);
    motif_program_release(program);
}

static void a_conflict_is_seen_past_many_other_commands(void **state) {
    (void)state;
    enum { COUNT = 1000 };
    motif_array *all = counting(&fake_create()->device, 0, COUNT);
    int32_t expected[COUNT];
    for (int round = 1; round <= 2; round++)
        for (int i = 0; i < COUNT; i++) {
            motif_array *one = slice_of(all, i, 1);
            expected[i] = round * i;
            assert_ok(motif_array_fill(one, &expected[i], NULL));
            motif_array_release(one);
        }
    assert_items(all, expected, COUNT);
    motif_array_release(all);
}

static void queued_work_keeps_its_arrays_and_program(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_program *program = program_from(source);
    motif_array *a = counting(&fake->device, 1, 3), *out = counting(&fake->device, 0, 3);
    add(program, out, a, 10, NULL);
    motif_array_release(a);
    assert_int_equal(fake->dispatches, 0);
    assert_int_equal(motif_device_memory(&fake->device).allocations, 2);
    motif_program_release(program);
    assert_int_equal(fake->programs, 0);
    ASSERT_ITEMS(out, 11, 12, 13);
    motif_array_release(out);
    motif_memory_usage usage = motif_device_memory(&fake->device);
    assert_int_equal(usage.bytes + usage.allocations + fake->memory_used, 0);
    assert_int_equal(usage.peak_bytes, 24);
}

static void an_array_outlasts_every_queue_that_uses_it(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_array *shared = counting(&fake->device, 5, 2), *copies[3];
    motif_queue *queues[3];
    for (int i = 0; i < 3; i++) {
        copies[i] = counting(&fake->device, 0, 2);
        assert_ok(motif_queue_create(&fake->device, &queues[i]));
        assert_ok(motif_array_copy(copies[i], shared, queues[i]));
    }
    motif_array_release(shared);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(fake->memory_used, 32 - 8 * i);
        ASSERT_ITEMS(copies[i], 5, 6);
        motif_queue_release(queues[i]);
        motif_array_release(copies[i]);
    }
    assert_int_equal(fake->memory_used, 0);
}

static void a_full_device_waits_for_released_arrays(void **state) {
    (void)state;
    Fake *fake = fake_create();
    fake->memory_limit = 3 * 400;
    motif_array *latest = counting(&fake->device, 7, 100), *next;
    for (int i = 0; i < 50; i++) {
        assert_ok(motif_array_clone(latest, NULL, &next));
        motif_array_release(latest);
        latest = next;
    }
    motif_view large = motif_flat(NULL, MOTIF_I32, 201);
    assert_failure(motif_array_create(&fake->device, &large, MOTIF_MEMORY_DEVICE, &next),
                   MOTIF_ERROR_MEMORY, "full");
    next = slice_of(latest, 98, 2);
    ASSERT_ITEMS(next, 105, 106);
    motif_array_release(next);
    motif_array_release(latest);
    assert_int_equal(fake->memory_used, 0);
}

static void a_lost_device_fails_from_then_on_and_leaks_nothing(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_program *program = program_from(source);
    motif_array *a = counting(&fake->device, 0, 2), *out = counting(&fake->device, 0, 2);
    add(program, out, a, 1, NULL);
    motif_array_release(a);
    fake->lost = true;
    int32_t items[2];
    motif_view view = motif_flat(items, MOTIF_I32, 2);
    assert_failure(motif_array_read(out, &view, NULL), MOTIF_ERROR_DEVICE, "off the bus");
    fake->lost = false;
    assert_failure(motif_array_read(out, &view, NULL), MOTIF_ERROR_DEVICE, "was lost");
    assert_failure(motif_device_synchronize(&fake->device), MOTIF_ERROR_DEVICE, "off the bus");
    motif_array_release(out);
    motif_program_release(program);
    assert_int_equal(fake->memory_used + fake->programs, 0);
}

static void a_gpu_that_fails_its_self_test_is_passed_over(void **state) {
    (void)state;
    Fake *wrong = fake_create(), *lost = fake_create(), *software = fake_create();
    Fake *integrated = fake_create();
    wrong->corrupts = lost->lost = true;
    software->device.info.kind = MOTIF_DEVICE_SOFTWARE;
    integrated->device.info.kind = MOTIF_DEVICE_INTEGRATED;
    motif_device *devices[] = {&software->device, &integrated->device, &wrong->device,
                               &lost->device};
    take_output(MOTIF_OUTPUT_WARNING);
    assert_ptr_equal(device_first_sound(devices, 4), &integrated->device);
    assert_int_equal(integrated->dispatches, 1);
    const char *warnings = take_output(MOTIF_OUTPUT_WARNING);
    assert_non_null(strstr(warnings, "wrong result"));
    assert_non_null(strstr(warnings, "off the bus"));
    assert_null(device_first_sound(devices, 1));
}

static void a_released_queue_is_no_longer_current(void **state) {
    (void)state;
    motif_device *device = &fake_create()->device;
    motif_queue *queue;
    motif_graph *graph;
    assert_ok(motif_queue_create(device, &queue));
    motif_queue_use(queue);
    assert_int_equal(motif_device_memory(NULL).bytes, 0);
    motif_queue_release(queue);
    assert_ok(motif_graph_create(device, &graph));
    assert_null(motif_queue_use(motif_graph_queue(graph)));
    motif_graph_release(graph);
    assert_null(motif_queue_use(NULL));
}

static void a_named_device_never_falls_back(void **state) {
    (void)state;
    motif_device *device;
    assert_failure(motif_device_get("abacus", &device), MOTIF_ERROR_DEVICE, "no back end called");
    const char *const wrong[] = {"cpu:1", "cpu:", "cpu:-0", "cpu:0x", "cpu:18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_failure(motif_device_get(wrong[i], &device), MOTIF_ERROR_DEVICE, "cpu has 1");
}

static void a_device_has_64_queues(void **state) {
    (void)state;
    motif_device *device = &fake_create()->device;
    motif_queue *queues[MAX_QUEUES];
    for (int i = 1; i < MAX_QUEUES; i++)
        assert_ok(motif_queue_create(device, &queues[i]));
    assert_failure(motif_queue_create(device, &queues[0]), MOTIF_ERROR_VALUE, "64 queues");
    motif_queue_release(queues[9]);
    assert_ok(motif_queue_create(device, &queues[9]));
    for (int i = 1; i < MAX_QUEUES; i++)
        motif_queue_release(queues[i]);
}

// On the fake device, the first queue runs only because the second waits for it.
static void a_launch_waits_for_an_event_from_another_queue(void **state) {
    motif_device *device = *state;
    motif_program *program = program_from(source);
    motif_array *a = counting(device, 0, 3), *out = counting(device, 0, 3);
    motif_queue *first, *second;
    motif_event *event;
    assert_ok(motif_queue_create(device, &first));
    assert_ok(motif_queue_create(device, &second));
    for (int i = 0; i < 100; i++)
        add(program, a, a, 1, first);
    assert_ok(motif_event_record(first, &event));
    assert_ok(motif_queue_wait(second, event));
    add(program, out, a, 1000, second);
    assert_ok(motif_queue_synchronize(second));
    ASSERT_ITEMS(out, 1100, 1101, 1102);
    bool complete = false;
    motif_queue_release(first);
    assert_ok(motif_event_query(event, &complete));
    assert_true(complete);
    motif_event_release(event);
    motif_queue_release(second);
    motif_array_release(a);
    motif_array_release(out);
    motif_program_release(program);
}

typedef struct {
    int count;
    motif_status statuses[3];
} Heard;

static void hear(void *context, motif_status status) {
    Heard *heard = context;
    heard->statuses[heard->count++] = status;
}

static void callbacks_run_in_order_and_hear_of_faults(void **state) {
    motif_device *device = *state;
    motif_program *program = program_from(source);
    motif_array *a = counting(device, 0, 2), *out = counting(device, 0, 3);
    motif_queue *queue;
    Heard heard = {0};
    assert_ok(motif_queue_create(device, &queue));
    motif_status launched = motif_launch(
        kernel_in(program, "add"), ARGUMENTS(motif_buffer(out), motif_buffer(a), motif_int(1)),
        &(motif_launch_config){1, {3}, .queue = queue});
    for (int i = 0; i < 3; i++)
        assert_ok(motif_queue_notify(queue, hear, &heard));
    motif_queue_release(queue);
    assert_int_equal(heard.count, 3);
    assert_int_equal(device->info.host ? launched : heard.statuses[0], MOTIF_ERROR_INDEX);
    assert_int_equal(heard.statuses[1] | heard.statuses[2], MOTIF_OK);
    motif_array_release(a);
    motif_array_release(out);
    motif_program_release(program);
}

static void a_timer_covers_the_work_between_its_ends(void **state) {
    motif_device *device = *state;
    motif_program *program = program_from(source);
    motif_array *a = counting(device, 0, 1000);
    motif_queue *queue;
    motif_timer *timer;
    double seconds = 0;
    assert_ok(motif_device_queue(device, &queue));
    assert_ok(motif_timer_create(queue, &timer));
    assert_failure(motif_timer_stop(timer), MOTIF_ERROR_VALUE, "not running");
    add(program, a, a, 1, NULL);
    assert_ok(motif_timer_start(timer));
    assert_failure(motif_timer_read(timer, &seconds), MOTIF_ERROR_VALUE, "stopped");
    add(program, a, a, 1, NULL);
    add(program, a, a, 1, NULL);
    assert_ok(motif_timer_stop(timer));
    add(program, a, a, 1, NULL);
    assert_ok(motif_timer_read(timer, &seconds));
    assert_true(strcmp(device->info.backend, "fake") == 0 ? seconds == 2 : seconds > 0);
    assert_ok(motif_timer_start(timer));
    motif_timer_release(timer);
    motif_array_release(a);
    motif_program_release(program);
}

static motif_array *plus_ten(motif_array *array) {
    motif_array *lazy;
    assert_ok(motif_array_apply("add", ARGUMENTS(motif_buffer(array), motif_int(10)), &lazy));
    return lazy;
}

// The second queue is made before the wait, or after it.
static void a_wait_for_an_array_covers_the_lazy_ones_before_it(void **state) {
    (void)state;
    for (int way = 0; way < 4; way++) {
        motif_device *device = &fake_create()->device;
        motif_queue *other = NULL;
        if (way & 1)
            assert_ok(motif_queue_create(device, &other));
        motif_array *x = counting(device, 1, 2), *y = plus_ten(x);
        if (way & 2)
            assert_ok(motif_array_synchronize(x));
        else
            ASSERT_ITEMS(x, 1, 2);
        if (!other)
            assert_ok(motif_queue_create(device, &other));
        assert_ok(motif_array_fill(x, NULL, other));
        motif_queue_release(other);
        ASSERT_ITEMS(y, 11, 12);
        motif_array_release(x);
        motif_array_release(y);
    }
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(barriers_stand_exactly_at_conflicts),
        cmocka_unit_test(a_conflict_is_seen_past_many_other_commands),
        cmocka_unit_test(queued_work_keeps_its_arrays_and_program),
        cmocka_unit_test(an_array_outlasts_every_queue_that_uses_it),
        cmocka_unit_test(a_wait_for_an_array_covers_the_lazy_ones_before_it),
        cmocka_unit_test(a_full_device_waits_for_released_arrays),
        cmocka_unit_test(a_lost_device_fails_from_then_on_and_leaks_nothing),
        cmocka_unit_test(a_gpu_that_fails_its_self_test_is_passed_over),
        cmocka_unit_test(a_released_queue_is_no_longer_current),
        cmocka_unit_test(a_named_device_never_falls_back),
        cmocka_unit_test(a_device_has_64_queues),
    };
    const struct CMUnitTest each[] = {
        cmocka_unit_test(a_launch_waits_for_an_event_from_another_queue),
        cmocka_unit_test(callbacks_run_in_order_and_hear_of_faults),
        cmocka_unit_test(a_timer_covers_the_work_between_its_ends),
    };
    return cmocka_run_group_tests(once, NULL, NULL) + run_on_each_device(each, COUNT_OF(each));
}
