// An audio chain made of specs: drive, soft clipping, a low-pass filter, a fade and a peak meter.
// It is recorded once as a graph, which then runs for each block of samples.
#include <motif/motif.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 512, BLOCKS = 4, RADIUS = 2 };
enum { DRIVE, CLIP, LOW_PASS, FADE, METER, STAGES };

static const motif_spec specs[STAGES] = {
    [DRIVE] = {MOTIF_SPEC_ELEMENTWISE, {{"signal", MOTIF_INOUT}}, {{"gain"}}, "scale"},
    [CLIP] = {MOTIF_SPEC_ELEMENTWISE, {{"signal", MOTIF_INOUT}}, .op = "tanh"},
    [LOW_PASS] = {MOTIF_SPEC_STENCIL,
                  {{"signal"}, {"taps"}, {"smooth", MOTIF_OUT}},
                  {{"radius", "i32"}}},
    [FADE] = {MOTIF_SPEC_ELEMENTWISE,
              {{"signal", MOTIF_INOUT}},
              {{"samples"}},
              .body = MOTIF_KERNEL(signal[i] *= smoothstep(0, samples, i);)},
    [METER] = {MOTIF_SPEC_REDUCTION,
               {{"signal"}, {"peak", MOTIF_OUT}},
               .op = "max",
               .body = MOTIF_KERNEL(return fabs(signal[i]);)}};

static void check(motif_status status) {
    if (status != MOTIF_OK) {
        fprintf(stderr, "%s\n", motif_last_error()->message);
        exit(1);
    }
}

static motif_array *floats(const float *values, int count) {
    motif_view view = motif_flat(values, MOTIF_F32, count);
    motif_array *array;
    check(motif_array_create(NULL, &view, MOTIF_MEMORY_DEVICE, &array));
    return array;
}

// The graph keeps the kernels and the arrays that it uses.
static motif_graph *record_chain(motif_array *signal, motif_array *peak) {
    static const float weights[] = {1 / 16.F, 4 / 16.F, 6 / 16.F, 4 / 16.F, 1 / 16.F};
    motif_array *taps = floats(weights, 2 * RADIUS + 1), *smooth = floats(NULL, SAMPLES);
    const motif_argument arguments[STAGES][4] = {
        [DRIVE] = {motif_buffer(signal), motif_float(3)},
        [CLIP] = {motif_buffer(signal)},
        [LOW_PASS] = {motif_buffer(signal), motif_buffer(taps), motif_buffer(smooth),
                      motif_int(RADIUS)},
        [FADE] = {motif_buffer(smooth), motif_float(64)},
        [METER] = {motif_buffer(smooth), motif_buffer(peak)}};
    motif_graph *graph;
    check(motif_graph_create(NULL, &graph));
    motif_launch_config recording = {.queue = motif_graph_queue(graph)};
    for (int stage = 0; stage < STAGES; stage++) {
        motif_program *program;
        check(motif_spec_build(&specs[stage], &program));
        motif_kernel *kernel = motif_program_kernel_at(program, 0);
        check(motif_launch(kernel, arguments[stage], motif_kernel_describe(kernel)->parameter_count,
                           &recording));
        motif_program_release(program);
    }
    motif_array_release(taps);
    motif_array_release(smooth);
    return graph;
}

int main(void) {
    motif_array *signal = floats(NULL, SAMPLES), *peak = floats(NULL, 1);
    motif_graph *chain = record_chain(signal, peak);
    float tone[SAMPLES], level;
    motif_view block = motif_flat(tone, MOTIF_F32, SAMPLES),
               meter = motif_flat(&level, MOTIF_F32, 1);
    for (int number = 1; number <= BLOCKS; number++) {
        for (int i = 0; i < SAMPLES; i++)
            tone[i] = 0.2F * (float)number * sinf(0.0576F * (float)i); // 440 Hz at 48 kHz
        check(motif_array_write(signal, &block, NULL));
        check(motif_graph_run(chain, 1, NULL));
        check(motif_array_read(peak, &meter, NULL));
        printf("block %d peaks at %.4f\n", number, level);
    }
    motif_graph_release(chain);
    motif_array_release(signal);
    motif_array_release(peak);
    return 0;
}
