// Times each schedule that the optimiser can offer for one launch, and keeps the fastest.
#include "jit/cache.h"

#include "runtime/image.h"
#include "runtime/queue.h"

#include <motif/compiler.h>

#include <math.h>
#include <stdlib.h>

enum { LEAST_RUNS = 3, MOST_RUNS = 30, KEPT_ALIGNMENT = 256 };
static const double seconds_per_trial = 0.2;
// A schedule has to be faster by more than the timer's noise.
static const double worthwhile = 0.97;

typedef struct {
    motif_queue *queue;
    motif_timer *timer;
    uint32_t count;
    motif_array *originals[MOTIF_MAX_PARAMETERS], *copies[MOTIF_MAX_PARAMETERS];
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    Launch launch;
    Loaded *best;
} Tuning;

// The argument as the array that a real launch would run on.
static motif_status as_array(Tuning *tuning, uint32_t index, const motif_argument *argument) {
    motif_device *device = tuning->queue->device;
    motif_array **array = &tuning->originals[index];
    bool addressable = tuning->launch.addressable[index];
    if (argument->kind == MOTIF_ARGUMENT_HOST && !device->info.host)
        return motif_array_create(device, &argument->host, MOTIF_MEMORY_DEVICE, array);
    if (argument->kind == MOTIF_ARGUMENT_ARRAY)
        *array = motif_array_retain(argument->array);
    else
        TRY(motif_array_wrap(device, &argument->host, NULL, NULL, array));
    if (addressable)
        return MOTIF_OK;
    motif_array *strided = *array;
    TRY(motif_array_clone(strided, NULL, array));
    motif_array_release(strided);
    return MOTIF_OK;
}

// Room for the array's items, with the same strides and alignment.
static motif_status make_twin(const motif_array *array, motif_array **twin) {
    Range range = image_range(array);
    int64_t start = (int64_t)(range.address % KEPT_ALIGNMENT);
    Allocation *allocation;
    TRY(allocation_create(array_device(array), MEMORY_DEVICE, start + range.bytes, &allocation));
    motif_status status =
        array_over(allocation, start - view_span(&array->view).first, &array->view, twin);
    if (status == MOTIF_OK)
        (*twin)->image = array->image;
    allocation_release(allocation);
    return status;
}

static motif_status copy_arguments(Tuning *tuning, const motif_argument *arguments) {
    const motif_parameter *parameters = tuning->launch.instance->signature->parameters;
    for (uint32_t i = 0; i < tuning->count; i++) {
        tuning->arguments[i] = arguments[i];
        if (parameters[i].kind != MOTIF_PARAMETER_BUFFER)
            continue;
        TRY(as_array(tuning, i, &arguments[i]));
        if (parameters[i].written)
            TRY(make_twin(tuning->originals[i], &tuning->copies[i]));
        tuning->arguments[i].kind = MOTIF_ARGUMENT_ARRAY;
        tuning->arguments[i].array = tuning->copies[i] ? tuning->copies[i] : tuning->originals[i];
    }
    return MOTIF_OK;
}

// Every run starts from the caller's data, since a kernel's time may depend on it.
static motif_status time_run(Tuning *tuning, const Loaded *variant, double *seconds) {
    for (uint32_t i = 0; i < tuning->count; i++)
        if (tuning->copies[i])
            TRY(motif_array_copy(tuning->copies[i], tuning->originals[i], tuning->queue));
    TRY(motif_timer_start(tuning->timer));
    TRY(launch_dispatch(&tuning->launch, variant, tuning->queue, NULL));
    TRY(motif_timer_stop(tuning->timer));
    return motif_timer_read(tuning->timer, seconds);
}

static motif_status time_variant(Tuning *tuning, const Loaded *variant, double *fastest) {
    Fit fit;
    TRY(launch_fit(&tuning->launch, &variant->artifact, variant->ticket, &fit));
    *fastest = INFINITY;
    double total = 0, seconds;
    for (int run = 0; fit != FIT_WRONG && run < MOST_RUNS; run++) {
        TRY(time_run(tuning, variant, &seconds));
        *fastest = fmin(*fastest, seconds);
        total += seconds;
        if (run + 1 >= LEAST_RUNS && total > seconds_per_trial)
            break;
    }
    return MOTIF_OK;
}

static void discard(Tuning *tuning, Loaded *variant) {
    if (!variant)
        return;
    queue_settle(tuning->queue);
    loaded_destroy(variant);
}

static motif_status try_schedules(Tuning *tuning, motif_progress *progress, void *context) {
    motif_trial trial = {.schedule_count = 1, .best_seconds = INFINITY};
    for (bool more = true; more && trial.schedule < trial.schedule_count; trial.schedule++) {
        Loaded *variant;
        uint32_t count;
        motif_status status =
            jit_compile(&tuning->launch, SPECULATE_VALUES, trial.schedule, &variant, &count);
        // A driver may refuse an alternative, for the registers that it needs.
        if (trial.schedule && (status == MOTIF_ERROR_COMPILE || status == MOTIF_ERROR_DEVICE))
            continue;
        TRY(status);
        if (trial.schedule == 0 && count > 1)
            trial.schedule_count = count;
        trial.explanation = variant->artifact.explanation;
        status = time_variant(tuning, variant, &trial.seconds);
        if (status == MOTIF_OK && trial.seconds < trial.best_seconds * worthwhile) {
            Loaded *slower = tuning->best;
            tuning->best = variant;
            variant = slower;
            trial.best = trial.schedule;
            trial.best_seconds = trial.seconds;
        }
        more = status == MOTIF_OK && (!progress || progress(context, &trial));
        discard(tuning, variant);
        TRY(status);
    }
    return MOTIF_OK;
}

static void adopt_best(Tuning *tuning) {
    Launch *launch = &tuning->launch;
    Loaded *best = tuning->best, *rival;
    for (Fit fit; launch_search(launch, &rival, &fit) == MOTIF_OK && fit == FIT_PREFERRED;)
        rival->displaced = true;
    cache_store(launch, best);
    PUBLISH(launch->instance->variants, best);
    tuning->best = NULL;
}

static motif_status prepare(Tuning *tuning, motif_kernel *kernel, const motif_argument *arguments,
                            const motif_launch_config *config) {
    Launch *launch = &tuning->launch;
    motif_device *device = tuning->queue->device;
    TRY(launch_begin(launch, kernel, device, arguments, tuning->count, config));
    TRY(copy_arguments(tuning, arguments));
    launch_end(launch);
    TRY(launch_begin(launch, kernel, device, tuning->arguments, tuning->count, config));
    return motif_timer_create(tuning->queue, &tuning->timer);
}

motif_status motif_tune(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                        const motif_launch_config *config, motif_progress *progress,
                        void *context) {
    motif_launch_config settings = config ? *config : (motif_launch_config){0};
    motif_device *device;
    motif_queue *queue;
    TRY(jit_require_source(kernel, "tune"));
    TRY(launch_device(kernel, arguments, count, &settings, &device));
    TRY(queue_resolve(device, settings.queue, &queue));
    TRY(queue_require_running(queue, "tune within"));
    TRY(launch_read_grid(queue, &settings));
    Tuning *tuning = calloc(1, sizeof *tuning);
    if (!tuning)
        return error_out_of_memory();
    tuning->queue = queue;
    tuning->count = count;
    motif_status status = prepare(tuning, kernel, arguments, &settings);
    if (status == MOTIF_OK)
        status = try_schedules(tuning, progress, context);
    if (status == MOTIF_OK && tuning->best)
        adopt_best(tuning);
    discard(tuning, tuning->best);
    for (uint32_t i = 0; i < MOTIF_MAX_PARAMETERS; i++) {
        motif_array_release(tuning->originals[i]);
        motif_array_release(tuning->copies[i]);
    }
    motif_timer_release(tuning->timer);
    launch_end(&tuning->launch);
    free(tuning);
    return status;
}
