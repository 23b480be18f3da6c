// Times the C API's features on squares of floats, as bench/foreign.py asks:
//
//     features DEVICE SIDE SECONDS ARCHIVE
#include <motif/motif.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SOURCE                                                                                     \
    "kernel void vecadd(const float *a, const float *b, float *out, int n) {"                      \
    "    int i = get_global_id(0);"                                                                \
    "    if (i < n && i != -%lld) out[i] = a[i] + b[i];"                                           \
    "}"

enum { SMALL_SIDE = 8, GRAPH_LAUNCHES = 10 };

// A feature leaves its result in `made`, or else in `host_out` or `out`.
static motif_array *x, *y, *out, *made;
static motif_view host_x, host_y, host_out;
static motif_device *device;
static motif_program *compiled, *declared;
static motif_graph *graph;
static int64_t count;
static const char *archive;

static const motif_spec add_spec = {
    .bindings = {{"a", MOTIF_IN}, {"b", MOTIF_IN}, {"out", MOTIF_OUT}}, .op = "add"};

static void check(motif_status status) {
    if (status != MOTIF_OK) {
        fprintf(stderr, "%s\n", motif_last_error()->message);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// No two numbers give the same kernel.
static motif_program *compile(long long number) {
    char text[sizeof SOURCE + 20];
    snprintf(text, sizeof text, SOURCE, number);
    motif_program *program;
    check(motif_compile(&(motif_source){text}, &program));
    return program;
}

static motif_status add_with(const motif_program *program, motif_queue *queue) {
    motif_kernel *kernel = motif_program_kernel_at(program, 0);
    motif_argument arguments[] = {motif_buffer(x), motif_buffer(y), motif_buffer(out),
                                  motif_int(count)};
    return motif_launch(kernel, arguments, motif_kernel_describe(kernel)->parameter_count,
                        &(motif_launch_config){.queue = queue});
}

static motif_status add_once(motif_program *program) {
    check(add_with(program, NULL));
    motif_program_release(program);
    return MOTIF_OK;
}

static motif_array *apply(const char *op, motif_argument a, motif_argument b) {
    motif_array *result;
    check(motif_array_apply(op, (motif_argument[]){a, b}, 2, &result));
    return result;
}

static motif_status after(motif_status status, motif_array *temporary) {
    motif_array_release(temporary);
    return status;
}

static motif_array *flat(motif_array *array) {
    check(motif_array_reshape(array, 1, &count, &array));
    return array;
}

// --- The features.

static motif_status launch(void) {
    return add_with(compiled, NULL);
}

static motif_status launch_on_host(void) {
    motif_argument arguments[] = {motif_host(host_x.data, MOTIF_F32, count),
                                  motif_host(host_y.data, MOTIF_F32, count),
                                  motif_host(host_out.data, MOTIF_F32, count), motif_int(count)};
    return motif_launch(motif_program_kernel_at(compiled, 0), arguments, 4, NULL);
}

static motif_status launch_and_wait(void) {
    motif_event *event;
    check(launch());
    check(motif_event_record(NULL, &event));
    check(motif_event_synchronize(event));
    motif_event_release(event);
    return MOTIF_OK;
}

static motif_status launch_profiled(void) {
    motif_profile *profile;
    check(motif_profile_start(&profile));
    check(launch());
    motif_profile_release(profile);
    return MOTIF_OK;
}

static motif_status launch_spec(void) {
    return add_with(declared, NULL);
}

static motif_status run_graph(void) {
    return motif_graph_run(graph, 1, NULL);
}

static motif_status change_graph(void) {
    motif_argument n = motif_int(count);
    return motif_graph_set(graph, MOTIF_EVERY_LAUNCH, "n", &n) ?: run_graph();
}

static motif_status create(void) {
    return motif_array_create(NULL, &host_x, MOTIF_MEMORY_DEVICE, &made);
}

static motif_status copy_in(void) {
    return motif_array_write(out, &host_x, NULL);
}

static motif_status copy_out(void) {
    return motif_array_read(x, &host_out, NULL);
}

static motif_status copy(void) {
    return motif_array_copy(out, x, NULL);
}

static motif_status fill(void) {
    return motif_array_fill(out, &(float){0.3F}, NULL);
}

static motif_status transpose(void) {
    motif_array *view;
    check(motif_array_permute(x, NULL, &view));
    return after(motif_array_copy(out, view, NULL), view);
}

static motif_status sum(void) {
    return motif_reduce(x, &(motif_operator){"sum"}, MOTIF_ALL_AXES, &made);
}

static motif_status scan(void) {
    return motif_scan(x, &(motif_operator){"sum"}, false, &made);
}

static motif_status sort(void) {
    motif_array *keys = flat(x);
    return after(motif_sort(keys, NULL, false, &made, NULL), keys);
}

static motif_status argsort(void) {
    motif_array *keys = flat(x);
    return after(motif_argsort(keys, false, &made), keys);
}

static motif_status select_large(void) {
    motif_array *mask = apply("greater", motif_buffer(x), motif_float(0.5));
    return after(motif_select(x, mask, &made), mask);
}

static motif_status histogram(void) {
    return motif_histogram(x, 16, 0, 1, &made);
}

static motif_status lazy_dot(void) {
    motif_array *products = apply("multiply", motif_buffer(x), motif_buffer(y));
    return after(motif_reduce(products, &(motif_operator){"sum"}, MOTIF_ALL_AXES, &made), products);
}

static motif_status matmul(void) {
    return motif_matmul(x, y, MOTIF_VOID, &made);
}

static motif_status stencil(void) {
    return motif_stencil(
        x, &(motif_filter){.edge = MOTIF_EDGE_WRAP, .expression = "at(-1, 0) + at(0, 1)"}, &made);
}

static motif_status halve_image(void) {
    motif_image *image, *half;
    uint32_t side = (uint32_t)host_x.shape[0];
    check(motif_image_create(NULL,
                             &(motif_image_info){side, side, .format = MOTIF_R32F, .levels = 2},
                             host_x.data, &image));
    check(motif_image_generate_levels(image, NULL));
    check(motif_image_level(image, 1, &half));
    made = motif_array_retain(motif_image_array(half));
    motif_image_release(half);
    motif_image_release(image);
    return MOTIF_OK;
}

static motif_status new_kernel(void) {
    return add_once(compile(llround(now() * 1e6) % 1000000000 + 2));
}

static motif_status cached_kernel(void) {
    return add_once(compile(1));
}

static motif_status cached_spec(void) {
    motif_program *program;
    return motif_spec_build(&add_spec, &program) ?: add_once(program);
}

static motif_status archived_kernel(void) {
    motif_program *program;
    return motif_archive_load(archive, &program) ?: add_once(program);
}

typedef struct {
    const char *name;
    motif_status (*run)(void);
    bool to_host, starts; // one that starts something is timed only on a small square
} Feature;

// clang-format off
static const Feature features[] = {
    {"launch", launch}, {"launch on host memory", launch_on_host, .to_host = true},
    {"launch and wait", launch_and_wait}, {"launch in a profile", launch_profiled},
    {"launch a spec", launch_spec}, {"graph of ten", run_graph},
    {"graph of ten, changed", change_graph}, {"create from host memory", create},
    {"copy in", copy_in}, {"copy out", copy_out, .to_host = true}, {"copy", copy}, {"fill", fill},
    {"transpose", transpose}, {"sum", sum}, {"scan", scan}, {"sort", sort}, {"argsort", argsort},
    {"select", select_large}, {"histogram", histogram}, {"lazy dot product", lazy_dot},
    {"matmul", matmul}, {"stencil", stencil}, {"image and its half", halve_image},
    {"start a new kernel", new_kernel, .starts = true},
    {"start a cached kernel", cached_kernel, .starts = true},
    {"start a cached spec", cached_spec, .starts = true},
    {"start from an archive", archived_kernel, .starts = true}};
// clang-format on

// --- Timing them.

static double time_batch(const Feature *feature, int calls) {
    double start = now();
    for (int call = 0; call < calls; call++) {
        motif_array_release(made);
        made = NULL;
        check(feature->run());
    }
    check(motif_device_synchronize(device));
    return (now() - start) / calls;
}

static double digest(const Feature *feature) {
    const motif_view *view = motif_array_view(made ?: out);
    motif_view items = motif_flat(host_out.data, view->scalar, 1);
    for (uint32_t axis = 0; axis < view->rank; axis++)
        items.shape[0] *= view->shape[axis];
    if (!feature->to_host)
        check(motif_array_read(made ?: out, &items, NULL));
    double total = 0;
    for (int64_t i = 0; i < items.shape[0]; i++)
        total += (double)(1 + i % 7) * (items.scalar == MOTIF_F32 ? (double)((float *)items.data)[i]
                                                                  : ((int32_t *)items.data)[i]);
    return total;
}

static void measure(const Feature *feature, double seconds) {
    check(motif_array_fill(out, NULL, NULL));
    memset(host_out.data, 0, count * sizeof(float));
    time_batch(feature, 1); // compiles what it needs
    double deadline = now() + seconds, best = time_batch(feature, 1);
    while (now() < deadline)
        best = fmin(best, time_batch(feature, (int)fmax(1, 2e-3 / best)));
    printf("%s\t%g\t%.17g\n", feature->name, best, digest(feature));
}

static motif_view square(int64_t side, int64_t step, motif_array **array) {
    float *items = malloc(count * sizeof *items);
    if (!items)
        abort();
    for (int64_t i = 0; i < count; i++)
        items[i] = (float)(i * step % 1009) / 1024;
    motif_view view = {items, MOTIF_F32, .rank = 2, .shape = {side, side}};
    check(motif_array_create(NULL, &view, MOTIF_MEMORY_DEVICE, array));
    return view;
}

int main(int word_count, char **words) {
    if (word_count < 5)
        return 2;
    int64_t side = strtoll(words[2], NULL, 10);
    motif_queue *queue;
    count = side * side;
    archive = words[4];
    check(motif_device_get(words[1], &device));
    check(motif_device_queue(device, &queue));
    motif_queue_use(queue);
    host_x = square(side, 7919, &x);
    host_y = square(side, 31, &y);
    host_out = square(side, 0, &out);
    compiled = compile(1);
    check(motif_spec_build(&add_spec, &declared));
    check(motif_graph_create(device, &graph));
    for (int i = 0; i < GRAPH_LAUNCHES; i++)
        check(add_with(compiled, motif_graph_queue(graph)));
    for (const Feature *each = features; each < features + sizeof features / sizeof *features;
         each++)
        if (!each->starts || side <= SMALL_SIDE)
            measure(each, strtod(words[3], NULL));
    return 0;
}
