// A graph is captured from a stream of its own, by the same calls that a queue makes.
#include "backend/cuda/device.h"
#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_ALIGNMENT = 16 };

struct BackendGraph {
    CuGraphExec executable;
    Memory blocks; // the uniforms that are too large for a kernel's parameters
};

static motif_status make_blocks(BackendDevice *device, BackendGraph *graph, const Command *commands,
                                uint32_t count) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += round_up(cuda_block_bytes(&commands[i]), BLOCK_ALIGNMENT);
    return bytes ? cuda_memory_create(device, MEMORY_HOST, bytes, &graph->blocks) : MOTIF_OK;
}

static motif_status enqueue_all(CuStream stream, const BackendGraph *graph, const Command *commands,
                                uint32_t count) {
    size_t offset = 0;
    for (const Command *command = commands; command < commands + count; command++) {
        uint32_t bytes = cuda_block_bytes(command);
        void *block = NULL;
        if (bytes && graph->blocks.mapped)
            block =
                memcpy((char *)graph->blocks.mapped + offset, command->dispatch.uniforms, bytes);
        offset += round_up(bytes, BLOCK_ALIGNMENT);
        TRY(cuda_enqueue(stream, command, block));
    }
    return MOTIF_OK;
}

static motif_status capture(CuStream stream, BackendGraph *graph, const Command *commands,
                            uint32_t count) {
    CUDA_TRY(cu.StreamBeginCapture(stream, K_CU_STREAM_CAPTURE_MODE_RELAXED), "record a graph");
    motif_status status = enqueue_all(stream, graph, commands, count);
    CuGraph captured = NULL;
    CuResult result = cu.StreamEndCapture(stream, &captured);
    if (!result && status == MOTIF_OK)
        result = cu.GraphInstantiateWithFlags(&graph->executable, captured, 0);
    if (captured)
        cu.GraphDestroy(captured);
    TRY(status);
    CUDA_TRY(result, "prepare a graph");
    return MOTIF_OK;
}

static motif_status build(BackendDevice *device, BackendGraph *graph, const Command *commands,
                          uint32_t count) {
    CUDA_ENTER(device->context);
    TRY(make_blocks(device, graph, commands, count));
    CuStream stream;
    CUDA_TRY(cu.StreamCreate(&stream, K_CU_STREAM_NON_BLOCKING), "make a stream");
    motif_status status = capture(stream, graph, commands, count);
    cu.StreamDestroy(stream);
    return status;
}

motif_status cuda_graph_create(BackendQueue *queue, const Command *commands, uint32_t count,
                               BackendGraph **made) {
    BackendGraph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return error_out_of_memory();
    motif_status status = build(queue->device, graph, commands, count);
    if (status != MOTIF_OK) {
        cuda_graph_destroy(queue->device, graph);
        return status;
    }
    *made = graph;
    return MOTIF_OK;
}

motif_status cuda_graph_run(BackendQueue *queue, BackendGraph *graph) {
    CUDA_ENTER(queue->device->context);
    CUDA_TRY(cu.GraphLaunch(graph->executable, queue->stream), "run a graph");
    return MOTIF_OK;
}

void cuda_graph_destroy(BackendDevice *device, BackendGraph *graph) {
    CUDA_ENTER(device->context);
    if (graph->executable)
        cu.GraphExecDestroy(graph->executable);
    if (graph->blocks.mapped)
        cuda_memory_destroy(device, &graph->blocks);
    free(graph);
}
