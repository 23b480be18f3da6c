// Launches on buffers that the kernel cannot use where they are: host memory on a GPU, views
// whose strides are not whole elements, and a spec's input that lies under its result. Each gets a
// stand-in array, and what was written is copied back. Host views that overlap share one mirror of
// their memory, so that they still overlap.
#include "runtime/launch.h"

#include "base/integer.h"
#include "runtime/image.h"
#include "runtime/queue.h"

#include <stdlib.h>

// A mirror keeps addresses' remainders by this, and so the views' alignment.
enum { MIRROR_ALIGNMENT = 16 };

typedef struct {
    bool is_buffer, on_host, moves;
    motif_view view;       // complete
    motif_array *original; // if it is on the device
    motif_array *stand_in;
    uint32_t leader; // the first of the host views that it overlaps, directly or not
} Stage;

typedef struct {
    const Launch *launch;
    const motif_parameter *parameters;
    motif_queue *queue;
    uint32_t count;
    Stage *stages;
    motif_argument *arguments;
} Staging;

static motif_status describe(Staging *staging, uint32_t index, const motif_argument *argument) {
    Stage *stage = &staging->stages[index];
    motif_device *device = staging->queue->device;
    staging->arguments[index] = *argument;
    stage->leader = index;
    stage->is_buffer = staging->parameters[index].kind == MOTIF_PARAMETER_BUFFER;
    if (!stage->is_buffer)
        return MOTIF_OK;
    TRY(view_complete(argument_view(argument), &stage->view));
    stage->on_host = argument->kind == MOTIF_ARGUMENT_HOST && !device->info.host;
    stage->moves = stage->on_host || !staging->launch->addressable[index];
    if (argument->kind != MOTIF_ARGUMENT_ARRAY)
        return stage->on_host
                   ? MOTIF_OK
                   : motif_array_wrap(device, &stage->view, NULL, NULL, &stage->original);
    TRY(array_over(argument->array->allocation, argument->array->offset, &stage->view,
                   &stage->original));
    stage->original->image = argument->array->image;
    return MOTIF_OK;
}

static bool overlap(const Stage *a, const Stage *b) {
    if (!a->is_buffer || !b->is_buffer || a->on_host != b->on_host)
        return false;
    return a->on_host ? views_overlap(&a->view, &b->view)
                      : arrays_overlap(a->original, b->original);
}

static void join(Staging *staging, uint32_t a, uint32_t b) {
    uint32_t first = staging->stages[a].leader, second = staging->stages[b].leader;
    for (uint32_t i = 0; i < staging->count; i++)
        if (staging->stages[i].leader == max_of(first, second))
            staging->stages[i].leader = (uint32_t)min_of(first, second);
}

static motif_status group_overlaps(Staging *staging) {
    const bool *addressable = staging->launch->addressable;
    for (uint32_t a = 0; a < staging->count; a++)
        for (uint32_t b = 0; b < a; b++) {
            int writers = staging->parameters[a].written + staging->parameters[b].written;
            bool in_place = addressable[a] && addressable[b];
            bool parted = writers == 1 && !in_place && staging->launch->kernel->overlap;
            if (!writers || parted || !overlap(&staging->stages[a], &staging->stages[b]))
                continue;
            if (!in_place)
                return launch_refuse(staging->launch, addressable[a] ? b : a, MOTIF_ERROR_VALUE,
                                     "has strides that the kernel cannot follow, and overlaps "
                                     "'%s', so a copy cannot stand in for it",
                                     staging->parameters[addressable[a] ? a : b].name);
            if (staging->stages[a].on_host)
                join(staging, a, b);
        }
    return MOTIF_OK;
}

// The host addresses that a leader's views cover, and how many views they are.
static uint32_t group_span(const Staging *staging, uint32_t leader, Span *whole) {
    uint32_t members = 0;
    *whole = (Span){INT64_MAX, INT64_MIN};
    for (const Stage *stage = staging->stages; stage < staging->stages + staging->count; stage++) {
        if (stage->leader != leader)
            continue;
        Span span = view_span(&stage->view);
        int64_t address = (int64_t)(uintptr_t)stage->view.data;
        *whole = (Span){min_of(whole->first, address + span.first),
                        max_of(whole->end, address + span.end)};
        members++;
    }
    return members;
}

static motif_status fill_mirror(Staging *staging, uint32_t leader, Span span, Allocation *mirror) {
    int64_t start = span.first & -MIRROR_ALIGNMENT;
    Command upload = {COMMAND_UPLOAD, .transfer = {allocation_range(mirror, span.first - start,
                                                                    span.end - span.first),
                                                   (void *)(uintptr_t)span.first}};
    TRY(queue_submit(staging->queue, &upload, NULL));
    for (Stage *stage = staging->stages; stage < staging->stages + staging->count; stage++)
        if (stage->leader == leader)
            TRY(array_over(mirror, (int64_t)(uintptr_t)stage->view.data - start, &stage->view,
                           &stage->stand_in));
    return MOTIF_OK;
}

static motif_status make_stand_in(Staging *staging, uint32_t index) {
    Stage *stage = &staging->stages[index];
    motif_device *device = staging->queue->device;
    Span span;
    if (stage->on_host && staging->launch->addressable[index] &&
        (group_span(staging, index, &span) > 1 || view_repeats(&stage->view))) {
        Allocation *mirror;
        TRY(allocation_create(device, MEMORY_DEVICE,
                              (uint64_t)(span.end - (span.first & -MIRROR_ALIGNMENT)), &mirror));
        motif_status status = fill_mirror(staging, index, span, mirror);
        allocation_release(mirror);
        return status;
    }
    // Even a buffer that is only written goes in, since the kernel may write just a part of it.
    bool used = staging->parameters[index].read || staging->parameters[index].written;
    if (used && !stage->on_host)
        return image_duplicate(stage->original, staging->queue, &stage->stand_in);
    TRY(array_like(device, &stage->view, &stage->stand_in));
    return used ? motif_array_write(stage->stand_in, &stage->view, staging->queue) : MOTIF_OK;
}

static motif_status copy_in(Staging *staging, const motif_argument *arguments) {
    for (uint32_t i = 0; i < staging->count; i++)
        TRY(describe(staging, i, &arguments[i]));
    TRY(group_overlaps(staging));
    for (uint32_t i = 0; i < staging->count; i++) {
        Stage *stage = &staging->stages[i];
        if (!stage->moves)
            continue;
        if (!stage->stand_in)
            TRY(make_stand_in(staging, i));
        staging->arguments[i].kind = MOTIF_ARGUMENT_ARRAY;
        staging->arguments[i].array = stage->stand_in;
    }
    return MOTIF_OK;
}

static motif_status copy_back(Staging *staging) {
    bool on_host = false;
    for (uint32_t i = 0; i < staging->count; i++) {
        Stage *stage = &staging->stages[i];
        on_host |= stage->on_host;
        if (stage->moves && staging->parameters[i].written)
            TRY(stage->on_host
                    ? array_download(stage->stand_in, &stage->view, staging->queue)
                    : motif_array_copy(stage->original, stage->stand_in, staging->queue));
    }
    return on_host ? motif_queue_synchronize(staging->queue) : MOTIF_OK;
}

// A kernel that faults has still made its other stores, so they are copied back too.
static motif_status run(Staging *staging, const motif_argument *arguments,
                        const motif_launch_config *config) {
    TRY(copy_in(staging, arguments));
    motif_status status = launch_on(staging->queue, staging->launch->kernel, staging->arguments,
                                    staging->count, config);
    if (status == MOTIF_OK || status == MOTIF_ERROR_INDEX || status == MOTIF_ERROR_KERNEL)
        TRY(copy_back(staging));
    return status;
}

motif_status launch_staged(const Launch *launch, motif_queue *queue,
                           const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config) {
    TRY(queue_require_uncaptured(queue, "a launch on copies of its arguments"));
    Staging staging = {launch,
                       launch->instance->signature->parameters,
                       queue,
                       count,
                       calloc(count, sizeof(Stage)),
                       calloc(count, sizeof(motif_argument))};
    motif_status status = staging.stages && staging.arguments ? run(&staging, arguments, config)
                                                              : error_out_of_memory();
    for (uint32_t i = 0; staging.stages && i < count; i++) {
        motif_array_release(staging.stages[i].original);
        motif_array_release(staging.stages[i].stand_in);
    }
    free(staging.stages);
    free(staging.arguments);
    return status;
}
