// The verbs that run kernels: explain and bench.
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64, MOST_RUNS = 1001 };
static const double SECONDS_PER_DEVICE = 0.25;

typedef motif_status Action(motif_kernel *kernel, const Trial *trial);

// Those that the request names; or else the default one, or with `all` every one that is fast.
static int choose_devices(const Request *request, bool all, motif_device **chosen,
                          uint32_t *count) {
    for (const char **name = request->devices; *name && *count < MOST_DEVICES; name++)
        if (motif_device_get(*name, &chosen[(*count)++]) != MOTIF_OK)
            return report_failure();
    if (*count)
        return SUCCEEDED;
    if (!all)
        return motif_device_get(NULL, &chosen[(*count)++]) == MOTIF_OK ? SUCCEEDED
                                                                       : report_failure();
    const char *backend;
    for (uint32_t i = 0; (backend = motif_backend_name(i)) != NULL; i++) {
        motif_device *const *devices;
        uint32_t found;
        if (strcmp(backend, "check") != 0 &&
            motif_backend_devices(backend, &devices, &found) == MOTIF_OK)
            for (uint32_t at = 0; at < found && *count < MOST_DEVICES; at++)
                chosen[(*count)++] = devices[at];
    }
    return SUCCEEDED;
}

// A device that fails does not keep the kernel from the others.
static int on_devices(const Request *request, motif_kernel *kernel, bool all, Action *act) {
    motif_device *devices[MOST_DEVICES];
    uint32_t count = 0, done = 0;
    if (choose_devices(request, all, devices, &count) != SUCCEEDED)
        return FAILED;
    for (uint32_t i = 0; i < count; i++) {
        Trial trial;
        int status = trial_prepare(request, kernel, devices[i], &trial);
        if (status == SUCCEEDED && !done)
            trial_describe(&trial, kernel);
        if (status == SUCCEEDED && act(kernel, &trial) != MOTIF_OK)
            status = report_failure();
        trial_release(&trial);
        if (status == MISUSED)
            return status;
        done += status == SUCCEEDED;
    }
    return done == count ? SUCCEEDED : FAILED;
}

static motif_status explain(motif_kernel *kernel, const Trial *trial) {
    motif_text text;
    motif_status status =
        motif_explain(kernel, trial->arguments, trial->count, &trial->config, &text);
    if (status == MOTIF_OK) {
        puts(text.data);
        motif_free(text.data);
    }
    return status;
}

static int by_value(const void *x, const void *y) {
    return (*(const double *)x > *(const double *)y) - (*(const double *)x < *(const double *)y);
}

static motif_status time_once(motif_timer *timer, motif_kernel *kernel, const Trial *trial,
                              double *seconds) {
    motif_status status = motif_timer_start(timer);
    status = status ?: motif_launch(kernel, trial->arguments, trial->count, &trial->config);
    status = status ?: motif_timer_stop(timer);
    return status ?: motif_timer_read(timer, seconds);
}

static motif_status bench(motif_kernel *kernel, const Trial *trial) {
    motif_queue *queue;
    motif_timer *timer = NULL;
    double times[MOST_RUNS] = {0}, total = 0;
    size_t runs = 0;
    motif_status status = motif_device_queue(trial->config.device, &queue);
    status = status ?: motif_timer_create(queue, &timer);
    while (status == MOTIF_OK && runs < MOST_RUNS && total < SECONDS_PER_DEVICE) {
        status = time_once(timer, kernel, trial, &times[runs]);
        total += times[runs++];
    }
    motif_timer_release(timer);
    if (status != MOTIF_OK)
        return status;
    qsort(times, runs, sizeof *times, by_value);
    const motif_device_info *device = motif_device_describe(trial->config.device);
    printf("  %-9s %10.4f ms  median of %-4zu %s\n", device->id, 1e3 * times[runs / 2], runs,
           device->name);
    return MOTIF_OK;
}

static int explain_kernel(const Request *request, motif_kernel *kernel) {
    return on_devices(request, kernel, false, explain);
}

static int bench_kernel(const Request *request, motif_kernel *kernel) {
    return on_devices(request, kernel, true, bench);
}

int explain_kernels(const Request *request) {
    return for_each_kernel(request, explain_kernel);
}

int bench_kernels(const Request *request) {
    return for_each_kernel(request, bench_kernel);
}
