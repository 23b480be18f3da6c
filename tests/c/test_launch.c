// Arguments, reports and variants, through motif_launch().
#include "api_testing.h"
#include "fake_backend.h"

#include "runtime/report.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const source = "@motif.kernel\n"
                                  "def add(out: Buffer[i32], a: Buffer[i32], n: int = 1):\n"
                                  "    i = motif.global_id(0)\n"
                                  "    out[i] = a[i] + n\n" // line 6
                                  "@motif.kernel\n"
                                  "def chain(out: Buffer[i32], a: Buffer[i32]):\n"
                                  "    for k in range(len(out)):\n"
                                  "        out[k] = a[k] * 2\n"
                                  "@motif.kernel\n"
                                  "def scale(points: Buffer[float3], by: float):\n"
                                  "    i = motif.global_id(0)\n"
                                  "    points[i] = points[i] * by\n"
                                  "@motif.kernel\n"
                                  "def say(n: int, x: float):\n"
                                  "    print(n, x, n > 0)\n"
                                  "    assert n < 5, \"too many\"\n"
                                  "@motif.kernel\n"
                                  "def repeat(out: Buffer[i32], a: Buffer[i32], turns: int):\n"
                                  "    i = motif.global_id(0)\n"
                                  "    s = 0\n"
                                  "    for k in range(turns):\n"
                                  "        s += a[i + k]\n"
                                  "    out[i] = s\n"
                                  "@motif.kernel\n"
                                  "def spin(out: Buffer[i32], turns: int):\n"
                                  "    s = motif.global_id(0)\n"
                                  "    for k in range(turns):\n"
                                  "        s = s * s + k\n"
                                  "    out[0] = s\n"
                                  "@motif.kernel\n"
                                  "def times(out, x, factor: Const[int]):\n"
                                  "    out[motif.global_id(0)] = x * factor\n";

static motif_program *program;

static motif_status launch(motif_device *device, const char *name, int64_t grid,
                           const motif_argument *arguments, uint32_t count) {
    return motif_launch(kernel_in(program, name), arguments, count,
                        &(motif_launch_config){grid >= 0, {grid}, .device = device});
}

static motif_argument strided(int32_t *first, int64_t count, int64_t bytes_apart) {
    motif_argument argument = motif_host(first, MOTIF_I32, count);
    argument.host.strided = true;
    argument.host.strides[0] = bytes_apart;
    return argument;
}

static void wrong_arguments_are_refused_before_anything_runs(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_device *device = &fake->device;
    int32_t items[3] = {0};
    motif_argument ints = motif_host(items, MOTIF_I32, 3), fixed = ints;
    motif_argument floats = motif_host(items, MOTIF_F32, 2),
                   nowhere = motif_host(NULL, MOTIF_I32, 3);
    motif_argument elsewhere = motif_buffer(counting(&fake_create()->device, 0, 3));
    fixed.host.read_only = true;
    const struct {
        motif_argument arguments[4];
        uint32_t count;
        motif_status status;
        const char *message;
    } cases[] = {
        {{ints}, 1, MOTIF_ERROR_TYPE, "add(): argument 'a' is missing"},
        {{ints, ints, motif_int(1), ints}, 4, MOTIF_ERROR_TYPE, "takes 3 arguments, not 4"},
        {{ints, floats}, 2, MOTIF_ERROR_TYPE, "'a' must be an array of i32, not of f32"},
        {{ints, motif_int(1)}, 2, MOTIF_ERROR_TYPE, "not an integer"},
        {{ints, motif_buffer(NULL)}, 2, MOTIF_ERROR_TYPE, "not NULL"},
        {{ints, ints, motif_float(1)}, 3, MOTIF_ERROR_TYPE, "'n' must be i32, not a float"},
        {{ints, ints, motif_bytes(items, 8)}, 3, MOTIF_ERROR_TYPE, "has 8 bytes"},
        {{ints, ints, motif_int(1LL << 31)},
         3,
         MOTIF_ERROR_VALUE,
         "2147483648, which does not fit"},
        {{ints, ints, motif_int(INT64_MIN)}, 3, MOTIF_ERROR_VALUE, "-9223372036854775808"},
        {{fixed, ints}, 2, MOTIF_ERROR_VALUE, "read-only"},
        {{ints, nowhere}, 2, MOTIF_ERROR_VALUE, "no address"},
        {{ints, elsewhere}, 2, MOTIF_ERROR_VALUE, "but the launch is on"},
        {{ints, motif_host(items, MOTIF_I32, -1)}, 2, MOTIF_ERROR_VALUE, "negative"},
        {{ints, motif_host(items, MOTIF_I32, 1LL << 31)}, 2, MOTIF_ERROR_VALUE, "limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_failure(launch(device, "add", 3, cases[i].arguments, cases[i].count),
                       cases[i].status, cases[i].message);
    assert_failure(launch(device, "scale", 1, ARGUMENTS(floats, motif_int(2))), MOTIF_ERROR_TYPE,
                   "each float3 is 3 items");
    assert_failure(launch(device, "add", 1LL << 31, ARGUMENTS(ints, ints)), MOTIF_ERROR_VALUE,
                   "axis 0 of the grid");
    assert_failure(launch(device, "say", -1, ARGUMENTS(motif_int(1), motif_int(1))),
                   MOTIF_ERROR_TYPE, "grid=");
    assert_failure(motif_launch(kernel_in(program, "add"), ARGUMENTS(ints, ints),
                                &(motif_launch_config){1, {3}, {1 << 20}, device}),
                   MOTIF_ERROR_VALUE, "local size");
    assert_ok(launch(device, "add", 0, ARGUMENTS(ints, ints)));
    assert_int_equal(fake->programs + fake->memory_used, 0);
    motif_array_release(elsewhere.array);
}

static void host_views_are_written_through(void **state) {
    int32_t out[6] = {-1, -1, -1, -1, -1, -1}, a[3] = {1, 2, 3};
    assert_ok(launch(*state, "add", -1, ARGUMENTS(strided(out, 3, 8), strided(a + 2, 3, -4))));
    assert_memory_equal(out, ((int32_t[]){4, -1, 3, -1, 2, -1}), sizeof out);
    assert_ok(launch(*state, "add", 2,
                     ARGUMENTS(motif_host(out, MOTIF_I32, 6), strided(a, 6, 0), motif_int(8))));
    assert_memory_equal(out, ((int32_t[]){9, 9, 3, -1, 2, -1}), sizeof out);
}

static void overlapping_host_views_stay_overlapped(void **state) {
    int32_t a[5] = {1, 0, 0, 0, 7};
    assert_ok(launch(*state, "chain", 1,
                     ARGUMENTS(motif_host(a + 1, MOTIF_I32, 3), motif_host(a, MOTIF_I32, 3))));
    assert_memory_equal(a, ((int32_t[]){1, 2, 4, 8, 7}), sizeof a);
}

static void strides_that_are_not_whole_elements_work(void **state) {
    float rows[2][4] = {{1, 2, 3, -1}, {4, 5, 6, -1}};
    const float twice[2][4] = {{2, 4, 6, -1}, {8, 10, 12, -1}};
    motif_view all = {rows, MOTIF_F32, .rank = 2, .shape = {2, 4}};
    motif_array *array, *points;
    assert_ok(motif_array_create(*state, &all, MOTIF_MEMORY_DEVICE, &array));
    motif_argument host = motif_host(rows, MOTIF_F32, 0);
    host.host = (motif_view){rows, MOTIF_F32, 0, 2, true, false, {2, 3}, {16, 4}};
    assert_ok(launch(*state, "scale", -1, ARGUMENTS(host, motif_int(2))));
    assert_memory_equal(rows, twice, sizeof rows);

    memset(rows, 0, sizeof rows);
    assert_ok(motif_array_slice(array, 1, 0, 3, 1, &points));
    assert_ok(launch(NULL, "scale", -1, ARGUMENTS(motif_buffer(points), motif_float(2))));
    assert_ok(motif_array_read(array, &all, NULL));
    assert_memory_equal(rows, twice, sizeof rows);
    motif_array_release(points);
    motif_array_release(array);
}

static void a_fault_is_reported_once_with_its_place(void **state) {
    int32_t out[4] = {0, 0, 0, -1}, a[4] = {1, 2, 3, 4};
    assert_failure(launch(*state, "add", 4,
                          ARGUMENTS(motif_host(out, MOTIF_I32, 3), motif_host(a, MOTIF_I32, 4))),
                   MOTIF_ERROR_INDEX, "test.py:6: in kernel 'add': index 3 is out of bounds for");
    assert_non_null(strstr(motif_last_error()->message, "length is 3"));
    assert_int_equal(motif_last_error()->line, 6);
    assert_memory_equal(out, ((int32_t[]){2, 3, 4, -1}), sizeof out);
    assert_ok(motif_device_synchronize(*state));
}

static void a_report_outlasts_its_program(void **state) {
    motif_program *own = program_from(source);
    take_output(MOTIF_OUTPUT_PRINT);
    motif_status status =
        motif_launch(kernel_in(own, "say"), ARGUMENTS(motif_int(7), motif_float(0.1)),
                     &(motif_launch_config){1, {1}, .device = *state});
    motif_program_release(own);
    assert_failure(status ? status : motif_device_synchronize(*state), MOTIF_ERROR_KERNEL,
                   "too many");
    assert_string_equal(take_output(MOTIF_OUTPUT_PRINT), "7 0.1 True\n");
}

static void a_grid_can_come_from_an_array(void **state) {
    motif_array *out = counting(*state, 0, 4), *count = counting(*state, 0, 1);
    assert_ok(
        launch(NULL, "add", 1, ARGUMENTS(motif_buffer(count), motif_buffer(count), motif_int(3))));
    assert_ok(motif_launch(kernel_in(program, "add"),
                           ARGUMENTS(motif_buffer(out), motif_buffer(out), motif_int(10)),
                           &(motif_launch_config){.grid_array = count}));
    ASSERT_ITEMS(out, 10, 11, 12, 3);
    motif_text words;
    assert_ok(motif_explain(kernel_in(program, "add"),
                            ARGUMENTS(motif_buffer(out), motif_buffer(out), motif_int(10)),
                            &(motif_launch_config){.grid_array = count}, &words));
    assert_non_null(strstr(words.data, "a grid of 3 x 1 x 1"));
    motif_free(words.data);
    motif_array_release(out);
    motif_array_release(count);
}

static void a_generic_kernel_is_compiled_once_for_each_kind(void **state) {
    (void)state;
    Fake *fake = fake_create();
    for (int round = 0; round < 2; round++) {
        int32_t whole = 0;
        float real = 0;
        motif_argument ints = motif_host(&whole, MOTIF_I32, 1);
        assert_ok(
            launch(&fake->device, "times", 1, ARGUMENTS(ints, motif_int(round), motif_int(3))));
        assert_int_equal(whole, 3 * round);
        assert_ok(launch(&fake->device, "times", 1, ARGUMENTS(ints, motif_int(5), motif_int(-4))));
        assert_int_equal(whole, -20);
        assert_ok(
            launch(&fake->device, "times", 1,
                   ARGUMENTS(motif_host(&real, MOTIF_F32, 1), motif_float(0.5), motif_int(3))));
        assert_true(real == 1.5F);
        assert_int_equal(fake->programs, 3);
    }
}

static void a_changing_size_stops_compiling(void **state) {
    (void)state;
    Fake *fake = fake_create();
    int32_t a[256], out[128];
    for (int i = 0; i < 256; i++)
        a[i] = i;
    for (int n = 1; n < 128; n++) {
        assert_ok(launch(&fake->device, "repeat", n,
                         ARGUMENTS(motif_host(out, MOTIF_I32, n), motif_host(a, MOTIF_I32, 2 * n),
                                   motif_int(n))));
        assert_int_equal(out[n - 1], n * (n - 1) + n * (n - 1) / 2);
    }
    assert_in_range(fake->programs, 1, 17);
}

static bool note_trial(void *context, const motif_trial *trial) {
    *(motif_trial *)context = *trial;
    return trial->schedule < 2;
}

static void tuning_leaves_the_arguments_alone(void **state) {
    motif_array *a = counting(*state, 0, 3);
    int32_t other[3] = {4, 5, 6};
    motif_argument arguments[] = {motif_buffer(a), motif_host(other, MOTIF_I32, 3)};
    motif_trial last = {0};
    assert_ok(motif_tune(kernel_in(program, "add"), arguments, 2, NULL, note_trial, &last));
    assert_true(last.schedule_count > last.best && last.best_seconds <= last.seconds / 0.97);
    ASSERT_ITEMS(a, 0, 1, 2);
    assert_ok(launch(NULL, "add", -1, arguments, 2));
    ASSERT_ITEMS(a, 5, 6, 7);
    motif_text text;
    assert_ok(motif_explain(kernel_in(program, "add"), arguments, 2, NULL, &text));
    assert_non_null(strstr(text.data, "grid of 3 x 1 x 1"));
    motif_free(text.data);
    motif_array_release(a);
}

static void *count_up(void *array) {
    for (int i = 0; i < 200; i++)
        if (launch(NULL, "add", 1, ARGUMENTS(motif_buffer(array), motif_buffer(array))) ||
            (i % 50 == 0 && motif_array_synchronize(array)))
            return array;
    return NULL;
}

static void threads_share_a_kernel_and_a_queue(void **state) {
    motif_array *counter = counting(*state, 0, 1);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, count_up, counter);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    ASSERT_ITEMS(counter, 800);
    motif_array_release(counter);
}

static void a_forked_child_runs_on_the_host_and_is_refused_elsewhere(void **state) {
    motif_device *device = *state;
    if (strcmp(device->info.backend, "fake") == 0)
        skip(); // it is no driver's
    static int32_t a[1 << 16];
    motif_argument items = motif_host(a, MOTIF_I32, COUNT_OF(a));
    memset(a, 0, sizeof a);
    assert_ok(launch(device, "add", -1, ARGUMENTS(items, items)));
    motif_array *inherited = counting(device, 0, 4);
    pid_t child = fork();
    if (child == 0) {
        motif_status status = launch(device, "add", -1, ARGUMENTS(items, items));
        motif_array_release(inherited);
        _exit(device->info.host ? status || a[COUNT_OF(a) - 1] != 2
                                : !status || !strstr(motif_last_error()->message, "fork"));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    motif_array_release(inherited);
}

static void memory_is_flat_over_launches_and_compiles(void **state) {
    (void)state;
    motif_device *cpu, *check;
    assert_ok(motif_device_get("cpu", &cpu));
    assert_ok(motif_device_get("check", &check));
    int32_t count = 0, spare = 0;
    motif_argument item = motif_host(&count, MOTIF_I32, 1),
                   other = motif_host(&spare, MOTIF_I32, 1);
    size_t used[2];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 500000; i++)
            assert_ok(launch(cpu, "add", 1, ARGUMENTS(item, item)));
        for (int i = 0; i < 100; i++) {
            motif_program *own = program_from(source);
            assert_ok(motif_launch(kernel_in(own, "add"), ARGUMENTS(other, other),
                                   &(motif_launch_config){.device = check}));
            motif_program_release(own);
        }
        used[round] = mallinfo2().uordblks;
    }
    assert_int_equal(count + spare, 1000200);
    assert_true(used[1] <= used[0] + 4096);
}

static bool always(void) {
    return true;
}

// Left alone, it would run for hours.
static void a_long_cpu_kernel_can_be_interrupted(void **state) {
    (void)state;
    motif_launch_config config = {1, {INT32_MAX}, .interrupted = always};
    assert_ok(motif_device_get("cpu", &config.device));
    int32_t out = 0;
    motif_argument arguments[] = {motif_host(&out, MOTIF_I32, 1), motif_int(100000)};
    assert_int_equal(motif_launch(kernel_in(program, "spin"), arguments, 2, &config),
                     MOTIF_ERROR_INTERRUPTED);
    assert_ok(launch(config.device, "spin", 1, ARGUMENTS(arguments[0], motif_int(3))));
    assert_int_equal(out, 3);
}

static void printing_too_much_warns_and_the_queue_recovers(void **state) {
    (void)state;
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    take_output(MOTIF_OUTPUT_WARNING);
    assert_ok(launch(cpu, "say", 60000, ARGUMENTS(motif_int(1), motif_int(2))));
    assert_non_null(strstr(take_output(MOTIF_OUTPUT_WARNING), "dropped"));
    take_output(MOTIF_OUTPUT_PRINT);
    assert_ok(launch(cpu, "say", 1, ARGUMENTS(motif_int(-3), motif_float(1e20))));
    assert_string_equal(take_output(MOTIF_OUTPUT_PRINT), "-3 1e+20 False\n");
}

ARENA_TEST(a_format_never_reaches_past_its_values) {
    static const motif_scalar types[] = {MOTIF_I32, MOTIF_U64, MOTIF_F32};
    static const uint32_t values[] = {(uint32_t)-2, 0, 1, 0x3fc00000};
    static const char *const cases[][2] = {
        {"%x|%12v|%+06.2f|%d", "fffffffe|  4294967296|+01.50|%d"},
        {"%s%n %d%% %u %d %", "%s%n -2% 4294967296 1 %"},
        {"%99999d %*d", "%99999d %*d"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = {.arena = arena};
        report_format(&text, &(Site){.text = cases[i][0], .value_count = 3, .types = types},
                      values);
        assert_string_equal(text_string(&text), cases[i][1]);
    }
}

static void without_a_c_compiler_the_cpu_interprets(void **state) {
    (void)state;
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    motif_program *own = program_from(source);
    int32_t a[2] = {1, 2};
    motif_argument items = motif_host(a, MOTIF_I32, 2);
    motif_launch_config config = {.device = cpu};
    use_new_cache();
    take_output(MOTIF_OUTPUT_WARNING);
    setenv("CC", "false", 1);
    assert_failure(motif_launch(kernel_in(own, "add"), ARGUMENTS(items, items), &config),
                   MOTIF_ERROR_COMPILE, "'false' failed");
    setenv("CC", "/no/such/compiler", 1);
    assert_ok(motif_launch(kernel_in(own, "add"), ARGUMENTS(items, items), &config));
    unsetenv("CC");
    assert_int_equal(a[0] * 10 + a[1], 23);
    assert_non_null(strstr(take_output(MOTIF_OUTPUT_WARNING), "interpreted"));
    motif_program_release(own);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(wrong_arguments_are_refused_before_anything_runs),
        cmocka_unit_test(a_generic_kernel_is_compiled_once_for_each_kind),
        cmocka_unit_test(a_changing_size_stops_compiling),
        cmocka_unit_test(memory_is_flat_over_launches_and_compiles),
        cmocka_unit_test(a_long_cpu_kernel_can_be_interrupted),
        cmocka_unit_test(printing_too_much_warns_and_the_queue_recovers),
        cmocka_unit_test(a_format_never_reaches_past_its_values),
        cmocka_unit_test(without_a_c_compiler_the_cpu_interprets),
    };
    const struct CMUnitTest each[] = {
        cmocka_unit_test(host_views_are_written_through),
        cmocka_unit_test(overlapping_host_views_stay_overlapped),
        cmocka_unit_test(strides_that_are_not_whole_elements_work),
        cmocka_unit_test(a_fault_is_reported_once_with_its_place),
        cmocka_unit_test(a_report_outlasts_its_program),
        cmocka_unit_test(a_grid_can_come_from_an_array),
        cmocka_unit_test(tuning_leaves_the_arguments_alone),
        cmocka_unit_test(threads_share_a_kernel_and_a_queue),
        cmocka_unit_test(a_forked_child_runs_on_the_host_and_is_refused_elsewhere),
    };
    program = program_from(source);
    int failures = run_on_each_device(each, COUNT_OF(each));
    failures += cmocka_run_group_tests(once, NULL, NULL);
    motif_program_release(program);
    return failures;
}
