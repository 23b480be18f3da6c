// A graph is a chain of secondary command buffers, recorded once. Running it adds them to the
// queue's batch, so many short runs still share one submission.
#include "backend/vulkan/queue.h"

#include <stdlib.h>

typedef struct Segment {
    Recording recording;
    struct Segment *next;
} Segment;

typedef struct {
    Recorder recorder;
    Segment *first, **end;
} Graph;

static motif_status begin_segment(Recorder *recorder) {
    Graph *graph = (Graph *)recorder;
    Segment *segment = calloc(1, sizeof *segment);
    if (!segment)
        return error_out_of_memory();
    *graph->end = segment;
    graph->end = &segment->next;
    recorder->open = &segment->recording;
    return recording_begin(recorder->device, recorder->open, true);
}

static motif_status end_segment(Recorder *recorder) {
    VkResult result = recording_end(recorder->open);
    recorder->open = NULL;
    return vulkan_check(result, "record a graph");
}

static motif_status record(Recorder *recorder, const Command *commands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        TRY(recorder_add(recorder, &commands[i]));
    return recorder->open ? end_segment(recorder) : MOTIF_OK;
}

motif_status vulkan_graph_create(BackendQueue *queue, const Command *commands, uint32_t count,
                                 BackendGraph **created) {
    Device *device = vulkan_queue_recorder(queue)->device;
    Graph *graph = malloc(sizeof *graph);
    if (!graph)
        return error_out_of_memory();
    *graph = (Graph){{device, .begin = begin_segment, .end = end_segment}, .end = &graph->first};
    motif_status status = record(&graph->recorder, commands, count);
    if (status == MOTIF_OK)
        *created = (BackendGraph *)graph;
    else
        vulkan_graph_destroy((BackendDevice *)device, (BackendGraph *)graph);
    return status;
}

motif_status vulkan_graph_run(BackendQueue *queue, BackendGraph *graph) {
    Recorder *recorder = vulkan_queue_recorder(queue);
    for (Segment *segment = ((Graph *)graph)->first; segment; segment = segment->next) {
        Load load = segment->recording.load;
        TRY(recorder_reserve(recorder, (Load){.commands = load.commands, .work = load.work}));
        if (recorder->open->load.commands > load.commands)
            recording_barrier(recorder->open);
        vulkan->CmdExecuteCommands(recorder->open->commands, 1, &segment->recording.commands);
        recorder->open->bound = NULL;
    }
    return vulkan_queue_nudge(queue);
}

void vulkan_graph_destroy(BackendDevice *device, BackendGraph *graph) {
    for (Segment *segment = ((Graph *)graph)->first, *next; segment; segment = next) {
        next = segment->next;
        recording_destroy((Device *)device, &segment->recording);
        free(segment);
    }
    free(graph);
}
