// Fails each of the library's allocations in turn. The linker sends them here (--wrap), and leaves
// those of drivers alone.
//
// An allocation is known by its call stack, and by how often that stack has come up in the attempt.
// Its number would not do, since what an attempt keeps for good is not asked for by the next.
#include "api_testing.h"

#include <dirent.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t stack;
    uint32_t seen, failed; // in this attempt, and in all
} Site;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Site sites[4096];
static size_t site_count;
static uint32_t failures_left; // in this attempt
static uintptr_t live[4096];   // inverted, so that LeakSanitizer does not take them for references
static size_t live_count;

static Site *current_site(void) {
    void *frames[64];
    uint64_t stack = 0;
    for (int i = backtrace(frames, COUNT_OF(frames)); i-- > 0;)
        stack = (stack ^ (uintptr_t)frames[i]) * 0x100000001b3;
    for (size_t i = 0; i < site_count; i++)
        if (sites[i].stack == stack)
            return &sites[i];
    if (site_count >= COUNT_OF(sites))
        abort();
    sites[site_count] = (Site){stack};
    return &sites[site_count++];
}

// Whether to fail an allocation, which is done once to each.
static bool fails(void) {
    pthread_mutex_lock(&lock);
    Site *site = failures_left ? current_site() : NULL;
    bool now = site && site->seen++ == site->failed;
    if (now) {
        site->failed++;
        failures_left--;
        errno = ENOMEM;
    }
    pthread_mutex_unlock(&lock);
    return now;
}

static void *noted(void *block) {
    pthread_mutex_lock(&lock);
    if (live_count >= COUNT_OF(live))
        abort();
    live[live_count++] = ~(uintptr_t)block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void *forgotten(void *block) {
    pthread_mutex_lock(&lock);
    for (size_t i = live_count; i-- > 0;)
        if (live[i] == ~(uintptr_t)block) {
            live[i] = live[--live_count];
            break;
        }
    pthread_mutex_unlock(&lock);
    return block;
}

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size) {
    return fails() ? NULL : noted(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return fails() ? NULL : noted(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size) {
    return fails() ? NULL : noted(__real_realloc(forgotten(block), size));
}

WRAP(char *, strdup, const char *text) {
    return fails() ? NULL : noted(__real_strdup(text));
}

WRAP(int, posix_memalign, void **block, size_t alignment, size_t size) {
    int error = fails() ? ENOMEM : __real_posix_memalign(block, alignment, size);
    if (!error)
        noted(*block);
    return error;
}

WRAP(void, free, void *block) {
    __real_free(forgotten(block));
}

WRAP(FILE *, fopen, const char *path, const char *mode) {
    return fails() ? NULL : __real_fopen(path, mode);
}

WRAP(DIR *, opendir, const char *path) {
    return fails() ? NULL : __real_opendir(path);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *context) {
    return fails() ? EAGAIN : __real_pthread_create(thread, attributes, start, context);
}

// --- What is attempted.

static const char *const backends[] = {"check", "cpu", "vulkan", "cuda", "opencl", "metal"};

static const motif_source source = {.text = "import motif\n"
                                            "@motif.kernel\n"
                                            "def add(a, n: int):\n"
                                            "    a[motif.global_id(0)] += n\n",
                                    .language = MOTIF_LANGUAGE_PYTHON};

// What an attempt has made, to be released however it ends.
typedef struct {
    motif_program *program;
    motif_profile *profile;
    motif_queue *queue;
    motif_array *array, *reversed, *pieces[20];
    motif_graph *graph;
    motif_event *event;
    motif_timer *timer;
    motif_image *image;
    motif_pipeline *pipeline;
    motif_canvas *canvas;
    motif_text code;
} Owned;

typedef struct {
    motif_device *device;
    motif_program *program; // one that lasts for all the attempts
    bool uncached;
} Setting;

typedef motif_status Scenario(Owned *owned, const Setting *setting);

static bool is_on(const motif_device *device, const char *backend) {
    return strcmp(motif_device_describe(device)->backend, backend) == 0;
}

static const char *saved_path(const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s-%s", getenv("MOTIF_CACHE_DIR"), name);
    return path;
}

static motif_status find_devices(Owned *owned, const Setting *setting) {
    (void)owned, (void)setting;
    const char *chosen = getenv("MOTIF_TEST_DEVICES");
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        motif_device *device;
        bool wanted = !chosen || strstr(chosen, backends[i]);
        motif_status status = wanted ? motif_device_get(backends[i], &device) : MOTIF_OK;
        if (status != MOTIF_ERROR_DEVICE)
            TRY(status);
        else
            assert_null(strstr(motif_last_error()->message, "memory"));
    }
    return MOTIF_OK;
}

static motif_status compile_and_launch(Owned *owned, const Setting *setting) {
    int32_t items[] = {1, 2, 3};
    motif_argument arguments[] = {motif_host(items, MOTIF_I32, 3), motif_int(10)};
    motif_kernel *kernel;
    TRY(motif_compile(&source, &owned->program));
    TRY(motif_program_kernel(owned->program, "add", &kernel));
    if (setting->uncached)
        TRY(motif_emit(kernel, &(motif_emit_config){"spirv", true, arguments, 2}, &owned->code));
    TRY(motif_launch(kernel, arguments, 2, &(motif_launch_config){.device = setting->device}));
    assert_memory_equal(items, ((int32_t[]){11, 12, 13}), sizeof items);
    return MOTIF_OK;
}

static motif_status run_graph(Owned *owned, const Setting *setting) {
    TRY(motif_graph_create(setting->device, &owned->graph));
    TRY(motif_launch(kernel_in(setting->program, "add"),
                     ARGUMENTS(motif_buffer(owned->reversed), motif_int(1)),
                     &(motif_launch_config){.queue = motif_graph_queue(owned->graph)}));
    TRY(motif_graph_set(owned->graph, 0, "n", &(motif_argument[]){motif_int(10)}[0]));
    return motif_graph_run(owned->graph, 2, owned->queue);
}

static void ignore(void *context, motif_status status) {
    (void)context, (void)status;
}

static motif_status mark_places(Owned *owned) {
    double seconds;
    TRY(motif_timer_create(owned->queue, &owned->timer));
    TRY(motif_timer_start(owned->timer));
    TRY(motif_array_copy(owned->array, owned->reversed, owned->queue));
    TRY(motif_timer_stop(owned->timer));
    TRY(motif_event_record(owned->queue, &owned->event));
    TRY(motif_event_synchronize(owned->event));
    return motif_timer_read(owned->timer, &seconds);
}

// Enough arrays at once for an allocator's own lists to grow.
static motif_status make_pieces(Owned *owned, motif_device *device) {
    motif_view view = motif_flat(NULL, MOTIF_I32, 64);
    for (size_t i = 0; i < COUNT_OF(owned->pieces); i++)
        TRY(motif_array_create(device, &view, i ? MOTIF_MEMORY_DEVICE : MOTIF_MEMORY_HOST,
                               &owned->pieces[i]));
    return motif_array_fill(owned->pieces[1], NULL, owned->queue);
}

static motif_status use_everything(Owned *owned, const Setting *setting) {
    int32_t items[] = {1, 2, 3};
    motif_view view = motif_flat(items, MOTIF_I32, 3);
    TRY(motif_queue_create(setting->device, &owned->queue));
    TRY(make_pieces(owned, setting->device));
    TRY(motif_array_create(setting->device, &view, MOTIF_MEMORY_DEVICE, &owned->array));
    TRY(motif_array_slice(owned->array, 0, 2, 3, -1, &owned->reversed));
    TRY(run_graph(owned, setting));
    TRY(mark_places(owned));
    motif_status status = motif_launch(kernel_in(setting->program, "add"),
                                       ARGUMENTS(motif_buffer(owned->array), motif_int(100)),
                                       &(motif_launch_config){1, {4}, .queue = owned->queue});
    if (status == MOTIF_OK)
        status = motif_queue_synchronize(owned->queue);
    if (status != MOTIF_ERROR_INDEX)
        return status ? status : MOTIF_ERROR_INTERNAL;
    TRY(motif_array_read(owned->reversed, &view, NULL));
    assert_memory_equal(items, ((int32_t[]){121, 122, 123}), sizeof items);
    motif_view backward = {&items[2], MOTIF_I32, 0, 1, true, false, {3}, {-4}};
    TRY(motif_array_write(owned->array, &backward, NULL));
    return motif_queue_notify(owned->queue, ignore, NULL);
}

// On the CPU, enough groups to be shared among threads, each with scratch memory.
static motif_status run_groups(Owned *owned, const Setting *setting) {
    (void)owned;
    static int32_t items[1 << 21];
    int64_t count = is_on(setting->device, "cpu") ? COUNT_OF(items) : 64;
    memset(items, 0, sizeof items);
    TRY(motif_launch(kernel_in(setting->program, "flip"),
                     ARGUMENTS(motif_host(items, MOTIF_I32, count)),
                     &(motif_launch_config){1, {count}, .device = setting->device}));
    for (int i = 0; i < count; i++)
        if (items[i] != 63 - i % 64)
            fail_msg("item %d is %d", i, items[i]);
    return MOTIF_OK;
}

static motif_status sum_lazily(Owned *owned, const Setting *setting) {
    float items[] = {1, 2, 3}, total;
    motif_view view = motif_flat(items, MOTIF_F32, 3), one = motif_flat(&total, MOTIF_F32, 1);
    TRY(motif_array_create(setting->device, &view, MOTIF_MEMORY_DEVICE, &owned->array));
    TRY(motif_array_apply("add", ARGUMENTS(motif_buffer(owned->array), motif_int(10)),
                          &owned->pieces[0]));
    TRY(motif_reduce(owned->pieces[0], &(motif_operator){"sum"}, 0, &owned->pieces[1]));
    TRY(motif_array_read(owned->pieces[1], &one, NULL));
    assert_true(total == 36);
    return MOTIF_OK;
}

// The reading may run out of memory too.
#define TRY_ITEMS(array, scalar, type, ...)                                                        \
    do {                                                                                           \
        type expected[] = {__VA_ARGS__}, found[COUNT_OF(expected)];                                \
        motif_view into = motif_flat(found, scalar, COUNT_OF(found));                              \
        TRY(motif_array_read(array, &into, NULL));                                                 \
        assert_memory_equal(found, expected, sizeof found);                                        \
    } while (0)

static motif_status run_other_primitives(Owned *owned, const Setting *setting) {
    float items[] = {3, 1, 2}, weights[] = {1, 0, 10};
    motif_view view = motif_flat(items, MOTIF_F32, 3);
    TRY(motif_array_create(setting->device, &view, MOTIF_MEMORY_DEVICE, &owned->array));
    motif_array *x = owned->array, **made = owned->pieces;
    TRY(motif_scan(x, &(motif_operator){"sum"}, false, &made[0]));
    TRY_ITEMS(made[0], MOTIF_F32, float, 3, 4, 6);
    TRY(motif_sort(x, made[0], false, &made[1], &made[2]));
    TRY_ITEMS(made[2], MOTIF_F32, float, 4, 6, 3);
    TRY(motif_array_apply("greater", ARGUMENTS(motif_buffer(x), motif_int(1)), &made[3]));
    TRY(motif_select(x, made[3], &made[4]));
    TRY_ITEMS(made[4], MOTIF_F32, float, 3, 2);
    TRY(motif_histogram(x, 2, 0, 4, &made[5]));
    TRY_ITEMS(made[5], MOTIF_I32, int32_t, 1, 2);
    TRY(motif_matmul(x, x, MOTIF_VOID, &made[6]));
    TRY_ITEMS(made[6], MOTIF_F32, float, 14);
    TRY(motif_stencil(x, &(motif_filter){motif_host(weights, MOTIF_F32, 3)}, &made[7]));
    TRY_ITEMS(made[7], MOTIF_F32, float, 13, 23, 21);
    return MOTIF_OK;
}

static motif_status run_spec(Owned *owned, const Setting *setting) {
    float items[] = {1, 2, 3};
    motif_spec spec = {MOTIF_SPEC_SCAN, {{"x", MOTIF_INOUT}}, .op = "sum"};
    TRY(motif_spec_build(&spec, &owned->program));
    TRY(motif_launch(motif_program_kernel_at(owned->program, 0),
                     ARGUMENTS(motif_host(items, MOTIF_F32, 3)),
                     &(motif_launch_config){.device = setting->device}));
    assert_memory_equal(items, ((float[]){1, 3, 6}), sizeof items);
    return MOTIF_OK;
}

static motif_status add_ten(motif_kernel *kernel, motif_device *device) {
    int32_t items[] = {1, 2, 3};
    TRY(motif_launch(kernel, ARGUMENTS(motif_host(items, MOTIF_I32, 3), motif_int(10)),
                     &(motif_launch_config){.device = device}));
    assert_memory_equal(items, ((int32_t[]){11, 12, 13}), sizeof items);
    return MOTIF_OK;
}

static bool stop_at_the_second(void *context, const motif_trial *trial) {
    (void)context;
    return trial->schedule == 0;
}

static motif_status tune_and_explain(Owned *owned, const Setting *setting) {
    int32_t items[] = {1, 2, 3};
    motif_argument arguments[] = {motif_host(items, MOTIF_I32, 3), motif_int(10)};
    motif_launch_config config = {.device = setting->device};
    TRY(motif_compile(&source, &owned->program));
    motif_kernel *kernel = kernel_in(owned->program, "add");
    TRY(motif_tune(kernel, arguments, 2, &config, stop_at_the_second, NULL));
    TRY(motif_explain(kernel, arguments, 2, &config, &owned->code));
    return add_ten(kernel, setting->device);
}

static motif_status profile(Owned *owned, const Setting *setting) {
    const char *table;
    TRY(motif_profile_start(&owned->profile));
    TRY(add_ten(kernel_in(setting->program, "add"), setting->device));
    TRY(motif_profile_stop(owned->profile));
    TRY(motif_profile_table(owned->profile, &table));
    assert_non_null(strstr(table, "add"));
    return motif_profile_save(owned->profile, saved_path("trace.json"));
}

static motif_status export_and_load(Owned *owned, const Setting *setting) {
    motif_kernel *kernel = kernel_in(setting->program, "add");
    const char *targets[] = {"spirv", "ptx", NULL};
    TRY(motif_export(&kernel, 1, &(motif_export_config){"c", saved_path("add"), targets}));
    TRY(motif_export(&kernel, 1, &(motif_export_config){NULL, saved_path("add.motif"), targets}));
    TRY(motif_archive_load(saved_path("add.motif"), &owned->program));
    TRY(motif_archive_describe(owned->program, &owned->code));
    return add_ten(kernel_in(owned->program, "add"), setting->device);
}

static motif_status draw(Owned *owned, const Setting *setting) {
    motif_pipeline_config stages = {kernel_in(setting->program, "cover"),
                                    kernel_in(setting->program, "whiten")};
    motif_pass *pass;
    TRY(motif_pipeline_create(&stages, &owned->pipeline));
    TRY(motif_canvas_create(&(motif_canvas_config){{owned->image}}, &owned->canvas));
    TRY(motif_pass_begin(owned->canvas, NULL, &pass));
    motif_status status = motif_draw(pass, owned->pipeline, &(motif_draw_config){.count = 3});
    if (status == MOTIF_OK)
        return motif_pass_end(pass);
    motif_pass_cancel(pass);
    return status;
}

static motif_status paint_and_sample(Owned *owned, const Setting *setting) {
    float red = 0;
    TRY(motif_image_create(setting->device, &(motif_image_info){4, 4}, NULL, &owned->image));
    TRY(is_on(setting->device, "vulkan")
            ? draw(owned, setting)
            : motif_array_fill(motif_image_array(owned->image), &(uint8_t){255}, NULL));
    TRY(motif_launch(kernel_in(setting->program, "probe"),
                     ARGUMENTS(motif_image_argument(owned->image), motif_host(&red, MOTIF_F32, 1)),
                     &(motif_launch_config){1, {1}}));
    assert_float_equal(red, 1, 1e-3);
    return MOTIF_OK;
}

// --- The attempts.

static void release(Owned *owned) {
    motif_free(owned->code.data);
    motif_profile_release(owned->profile);
    motif_canvas_release(owned->canvas);
    motif_pipeline_release(owned->pipeline);
    motif_image_release(owned->image);
    motif_timer_release(owned->timer);
    motif_event_release(owned->event);
    motif_graph_release(owned->graph);
    for (size_t i = 0; i < COUNT_OF(owned->pieces); i++)
        motif_array_release(owned->pieces[i]);
    motif_array_release(owned->reversed);
    motif_array_release(owned->array);
    motif_queue_release(owned->queue);
    motif_program_release(owned->program);
}

// Returns how many were left before.
static uint32_t allow_failures(uint32_t count) {
    pthread_mutex_lock(&lock);
    uint32_t was = failures_left;
    failures_left = count;
    for (size_t i = 0; i < site_count; i++)
        sites[i].seen = 0;
    pthread_mutex_unlock(&lock);
    return was;
}

static void assert_out_of_memory(motif_status status) {
    const char *message = motif_last_error()->message;
    bool named = strstr(message, "cannot allocate") || strstr(message, "cannot start a thread");
    assert_failure(status, MOTIF_ERROR_MEMORY, named ? "" : "memory");
}

static void fail_each_in_turn(Scenario *scenario, const Setting *setting, uint32_t at_once) {
    site_count = 0;
    for (bool finished = false; !finished;) {
        Owned owned = {0};
        if (setting->uncached)
            assert_ok(motif_cache_clear());
        allow_failures(at_once);
        motif_status status = scenario(&owned, setting);
        if (status != MOTIF_OK)
            assert_out_of_memory(status);
        release(&owned);
        finished = allow_failures(0) == at_once;
        assert_true(status == MOTIF_OK || !finished);
    }
}

static size_t blocks_after_waiting(motif_device *device) {
    motif_queue *queue;
    assert_ok(motif_device_queue(device, &queue));
    assert_ok(motif_queue_synchronize(queue));
    pthread_mutex_lock(&lock);
    size_t count = live_count;
    pthread_mutex_unlock(&lock);
    return count;
}

// The first round meets what is allocated once and kept. It goes on failing after a failure that
// the library gets over, or those allocations would slip by; its leaks are LeakSanitizer's to find.
// The second round fails one at a time, and must leave nothing behind.
static void fail_each_without_leaks(Scenario *scenario, const Setting *setting) {
    fail_each_in_turn(scenario, setting, UINT32_MAX);
    size_t lasting = blocks_after_waiting(setting->device);
    fail_each_in_turn(scenario, setting, 1);
    assert_int_equal(blocks_after_waiting(setting->device), lasting);
    assert_string_equal(take_output(MOTIF_OUTPUT_WARNING), "");
}

static void while_finding_devices(void **state) {
    (void)state;
    fail_each_in_turn(find_devices, &(Setting){0}, UINT32_MAX);
}

static void fail_each_on(motif_device *device, Scenario *scenario, const char *text,
                         bool uncached) {
    size_t i = 0;
    while (!is_on(device, backends[i]))
        if (++i == COUNT_OF(backends))
            skip();
    motif_program *program = program_from(text);
    fail_each_without_leaks(scenario, &(Setting){device, program, uncached});
    motif_program_release(program);
}

static void while_compiling(void **state) {
    fail_each_on(*state, compile_and_launch, "", true);
}

static void while_loading_from_the_cache(void **state) {
    fail_each_on(*state, compile_and_launch, "", false);
}

static void while_using_arrays_queues_and_graphs(void **state) {
    fail_each_on(*state, use_everything, source.text, false);
}

static void while_running_groups(void **state) {
    fail_each_on(*state, run_groups,
                 "@motif.kernel(local_size=64)\n"
                 "def flip(a: Buffer[i32]):\n"
                 "    row, k = motif.shared(i32, 64), motif.local_id(0)\n"
                 "    row[k] = k\n"
                 "    motif.barrier()\n"
                 "    a[motif.global_id(0)] = row[63 - k]\n",
                 false);
}

static void while_running_a_primitive(void **state) {
    fail_each_on(*state, sum_lazily, "", false);
}

// For work that lies above the back ends, and loads new code in each attempt.
static void skip_slow_loaders(const motif_device *device) {
    if (!is_on(device, "vulkan") && !is_on(device, "cuda"))
        skip();
}

static void while_running_other_primitives(void **state) {
    skip_slow_loaders(*state);
    fail_each_on(*state, run_other_primitives, "", false);
}

static void while_running_a_spec(void **state) {
    skip_slow_loaders(*state);
    fail_each_on(*state, run_spec, "", false);
}

static void while_tuning(void **state) {
    skip_slow_loaders(*state);
    fail_each_on(*state, tune_and_explain, "", false);
}

static void while_profiling(void **state) {
    fail_each_on(*state, profile, source.text, false);
}

static void while_exporting(void **state) {
    skip_slow_loaders(*state);
    fail_each_on(
        *state, export_and_load,
        "@motif.kernel\ndef add(a: Buffer[i32], n: int):\n    a[motif.global_id(0)] += n\n", false);
}

static void while_using_an_image(void **state) {
    fail_each_on(*state, paint_and_sample,
                 "@motif.vertex\n"
                 "def cover():\n"
                 "    i = motif.vertex_id()\n"
                 "    return motif.float4(i % 2 * 4 - 1, i // 2 * 4 - 1, 0, 1)\n"
                 "@motif.fragment\n"
                 "def whiten():\n"
                 "    return motif.float4(1)\n"
                 "@motif.kernel\n"
                 "def probe(image: motif.Image, out: Buffer):\n"
                 "    out[0] = image.sample(motif.float2(0.5)).x\n",
                 false);
}

int main(void) {
    const struct CMUnitTest first[] = {cmocka_unit_test(while_finding_devices)};
    const struct CMUnitTest tests[] = {cmocka_unit_test(while_compiling),
                                       cmocka_unit_test(while_loading_from_the_cache),
                                       cmocka_unit_test(while_using_arrays_queues_and_graphs),
                                       cmocka_unit_test(while_running_groups),
                                       cmocka_unit_test(while_running_a_primitive),
                                       cmocka_unit_test(while_running_other_primitives),
                                       cmocka_unit_test(while_running_a_spec),
                                       cmocka_unit_test(while_tuning),
                                       cmocka_unit_test(while_profiling),
                                       cmocka_unit_test(while_exporting),
                                       cmocka_unit_test(while_using_an_image)};
    use_new_cache();
    take_output(MOTIF_OUTPUT_WARNING);
    int failures = cmocka_run_group_tests(first, NULL, NULL);
    return failures + run_on_each_device(tests, COUNT_OF(tests));
}
