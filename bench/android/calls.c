// Prints the least time in seconds of a launch of vecadd, on arrays and then on host memory. It is
// linked with the same objects as the Android module that Calls.kt uses.
#include <motif/motif.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 64, ROUNDS = 60, CALLS = 20000 };

motif_status link_kernels(motif_program **program);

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

static double best(motif_kernel *kernel, const motif_argument *arguments, motif_device *device) {
    double least = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int call = 0; call < CALLS; call++)
            check(motif_launch(kernel, arguments, 4, &(motif_launch_config){.device = device}));
        least = fmin(least, (now() - start) / CALLS);
    }
    return least;
}

int main(void) {
    static float values[3][COUNT] = {{1}, {2}};
    motif_device *device;
    motif_program *program;
    motif_argument on_device[4], on_host[4];
    check(motif_device_get("cpu", &device));
    check(link_kernels(&program));
    for (int i = 0; i < 3; i++) {
        on_host[i] = motif_host(values[i], MOTIF_F32, COUNT);
        on_device[i] = motif_buffer(NULL);
        check(
            motif_array_create(device, &on_host[i].host, MOTIF_MEMORY_DEVICE, &on_device[i].array));
    }
    on_device[3] = on_host[3] = motif_int(COUNT);
    motif_kernel *kernel = motif_program_kernel_at(program, 0);
    printf("%g\n", best(kernel, on_device, device));
    printf("%g\n", best(kernel, on_host, device));
    return values[2][0] != 3;
}
