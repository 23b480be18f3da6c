// Replaying graphs. Making a back end's own graph costs many launches, so it is made when a graph
// runs for the second time unchanged, and until then the commands are submitted one by one.
#include "runtime/graph.h"

#include "runtime/deferred.h"
#include "runtime/profile.h"
#include "runtime/scratch.h"
#include "runtime/texture.h"

#include <stdlib.h>

static const double seconds_between_interrupts = 0.05;

typedef struct NativeGraph {
    Tracked tracked;
    BackendGraph *handle;
    motif_queue *queue; // it is made for one queue, whose report buffer it uses
} NativeGraph;

motif_status motif_graph_create(motif_device *device, motif_graph **result) {
    TRY(device_resolve(&device));
    motif_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return error_out_of_memory();
    graph->queue.device = device;
    graph->queue.recording = &graph->recording;
    *result = graph;
    return MOTIF_OK;
}

motif_queue *motif_graph_queue(motif_graph *graph) {
    return &graph->queue;
}

void graph_invalidate(motif_graph *graph) {
    if (graph->native) {
        motif_queue *queue = graph->native->queue;
        tracked_retire(&graph->native->tracked);
        queue_drop(queue);
    }
    graph->native = NULL;
    graph->steps_run = 0;
}

void motif_graph_release(motif_graph *graph) {
    if (!graph)
        return;
    queue_leave(&graph->queue);
    graph_invalidate(graph);
    scratch_drop(&graph->queue);
    recording_clear(&graph->recording);
    free(graph);
}

static void destroy_native(Tracked *tracked) {
    motif_device *device = tracked->device;
    device->backend->graph_destroy(device->handle, ((NativeGraph *)tracked)->handle);
    free(tracked);
}

static motif_status build(const Recording *recording, motif_queue *queue, Command *commands,
                          BackendGraph **handle) {
    Hazards hazards;
    hazards.count = 0;
    for (uint32_t i = 0; i < recording->steps.count; i++) {
        const Recorded *step = &recording->steps.items[i];
        Touch touches[MAX_TOUCHES];
        TRY(queue_bind_report(queue, &step->command, step->code));
        commands[i] = step->command;
        commands[i].barrier =
            hazards_add(&hazards, touches, command_touches(&commands[i], step->code, touches));
    }
    return queue->device->backend->graph_create(queue->handle, commands, recording->steps.count,
                                                handle);
}

static motif_status make_native(motif_graph *graph, motif_queue *queue) {
    NativeGraph *native = malloc(sizeof *native);
    Command *commands = malloc(graph->recording.steps.count * sizeof *commands);
    BackendGraph *handle = NULL;
    pthread_mutex_lock(&queue->lock);
    motif_status status = native && commands ? build(&graph->recording, queue, commands, &handle)
                                             : error_out_of_memory();
    pthread_mutex_unlock(&queue->lock);
    free(commands);
    if (status != MOTIF_OK || !native) {
        free(native);
        return status;
    }
    *native = (NativeGraph){{queue->device, destroy_native}, handle, queue_retain(queue)};
    graph->native = native;
    return MOTIF_OK;
}

static motif_status run_native(motif_graph *graph, uint32_t times, motif_queue *queue) {
    if (!graph->native)
        TRY(make_native(graph, queue));
    pthread_mutex_lock(&queue->lock);
    queue->serial++;
    tracked_use(&graph->native->tracked, queue);
    EACH (allocation, graph->recording.allocations) {
        tracked_use(&(*allocation)->tracked, queue);
        textures_note_write(*allocation);
    }
    motif_status status = MOTIF_OK;
    for (; times > 0 && status == MOTIF_OK; times--)
        status = queue->device->backend->graph_run(queue->handle, graph->native->handle);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static motif_status run_once(const Recording *recording, motif_queue *queue) {
    if (recording->reads_grids || queue->recording) {
        EACH (call, recording->calls)
            TRY(call_repeat(call, queue));
        return MOTIF_OK;
    }
    EACH (step, recording->steps)
        TRY(queue_submit(queue, &step->command, step->code));
    return MOTIF_OK;
}

// A host kernel asks `interrupted` only if it is long, and many short ones may take as long.
static motif_status run_on_host(const Recording *recording, uint32_t times, motif_queue *queue) {
    for (double asked = times > 1 ? seconds_now() : 0; times > 0; times--) {
        TRY(run_once(recording, queue));
        if (times == 1 || seconds_now() - asked < seconds_between_interrupts)
            continue;
        if (recording->interrupted && recording->interrupted())
            return error_set(MOTIF_ERROR_INTERRUPTED, "the graph was interrupted");
        asked = seconds_now();
    }
    return MOTIF_OK;
}

motif_status motif_graph_run(motif_graph *graph, uint32_t times, motif_queue *queue) {
    const Recording *recording = &graph->recording;
    TRY(queue_resolve(graph->queue.device, queue, &queue));
    if (queue == &graph->queue)
        return error_set(MOTIF_ERROR_VALUE, "a graph cannot run while it is being recorded");
    TRY(deferred_flush(queue->device, &graph->queue));
    EACH (allocation, recording->allocations)
        TRY(allocation_settle(*allocation, true));
    uint32_t steps = recording->steps.count;
    if (graph->steps_run != steps || (graph->native && graph->native->queue != queue))
        graph_invalidate(graph);
    bool repeats = times > 1 || graph->steps_run == steps;
    graph->steps_run = steps;
    if (queue->device->backend->graph_create && repeats && steps && !recording->reads_grids &&
        !recording->loads_textures && !queue->recording && !profile_is_running())
        return run_native(graph, times, queue);
    if (queue->device->info.host) {
        findings_hold();
        return findings_let_go(run_on_host(recording, times, queue));
    }
    for (; times > 0; times--)
        TRY(run_once(recording, queue));
    return MOTIF_OK;
}
