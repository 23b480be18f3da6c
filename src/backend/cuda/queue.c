// A queue is a stream, and a mark is an event on it. A dispatch is one call to the driver and
// nothing else, so it can be captured into another library's graph.
#include "backend/cuda/device.h"

#include <stdlib.h>
#include <string.h>

motif_status cuda_queue_adopt(BackendDevice *device, void *stream, BackendQueue **made) {
    BackendQueue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return error_out_of_memory();
    queue->device = device;
    queue->stream = stream;
    queue->adopted = true;
    *made = queue;
    return MOTIF_OK;
}

motif_status cuda_queue_create(BackendDevice *device, BackendQueue **made) {
    CUDA_ENTER(device->context);
    CuStream stream;
    CUDA_TRY(cu.StreamCreate(&stream, K_CU_STREAM_NON_BLOCKING), "make a stream");
    motif_status status = cuda_queue_adopt(device, stream, made);
    if (status == MOTIF_OK)
        (*made)->adopted = false;
    else
        cu.StreamDestroy(stream);
    return status;
}

void *cuda_queue_stream(BackendQueue *queue) {
    return queue->stream;
}

bool cuda_queue_is_captured(BackendQueue *queue) {
    CUDA_ENTER(queue->device->context);
    unsigned capturing = 0;
    return !cu.StreamIsCapturing(queue->stream, &capturing) && capturing;
}

void cuda_queue_destroy(BackendQueue *queue) {
    CUDA_ENTER(queue->device->context);
    cuda_staging_destroy(queue);
    for (uint32_t i = 0; i < MARK_EVENTS; i++)
        if (queue->events[i])
            cu.EventDestroy(queue->events[i]);
    if (!queue->adopted)
        cu.StreamDestroy(queue->stream);
    free(queue);
}

static CuResult launch(CuStream stream, const Command *command, const void *block) {
    const BackendProgram *program = command->dispatch.program;
    const Artifact *artifact = program->artifact;
    const void *parameters[MAX_BINDINGS + 1];
    uint32_t buffers = artifact->bindings.count - artifact_binds_uniforms(artifact);
    for (uint32_t i = 0; i < buffers; i++) {
        const Binding *binding = &artifact->bindings.items[i];
        const Range *range = &command->dispatch.bindings[i];
        parameters[i] = &range->address;
        if (binding->kind == BINDING_TEXTURE)
            parameters[i] = (const CuTexture *)range->memory->handle + binding->edge;
    }
    parameters[buffers] = block ? (const void *)&block : command->dispatch.uniforms;
    const uint32_t *groups = command->dispatch.groups, *size = artifact->local_size;
    return cu.LaunchKernel(program->function, groups[0], groups[1], groups[2], size[0], size[1],
                           size[2], program->dynamic_shared_bytes, stream, (void **)parameters,
                           NULL);
}

motif_status cuda_enqueue(CuStream stream, const Command *command, const void *block) {
    if (command->kind == COMMAND_DISPATCH)
        CUDA_TRY(launch(stream, command, block), "launch a kernel");
    else if (command->kind == COMMAND_COPY)
        CUDA_TRY(cu.MemcpyAsync(command->copy.to.address, command->copy.from.address,
                                command->copy.to.bytes, stream),
                 "copy");
    else
        CUDA_TRY(cu.MemsetD8Async(command->fill.to.address, command->fill.byte,
                                  command->fill.to.bytes, stream),
                 "fill");
    return MOTIF_OK;
}

motif_status cuda_submit(BackendQueue *queue, const Command *command) {
    CUDA_ENTER(queue->device->context);
    if (command->kind == COMMAND_UPLOAD || command->kind == COMMAND_DOWNLOAD)
        return cuda_transfer(queue, command);
    if (command->kind == COMMAND_TIMESTAMP) {
        const BackendTimer *timer = command->timestamp.timer;
        CUDA_TRY(
            cu.EventRecord(command->timestamp.stop ? timer->stop : timer->start, queue->stream),
            "take the time");
        return MOTIF_OK;
    }
    void *block = NULL;
    uint32_t block_bytes = cuda_block_bytes(command);
    if (block_bytes > STAGING_SLOT_BYTES)
        return error_set(MOTIF_ERROR_VALUE,
                         "a kernel's values take %u bytes, and CUDA's limit is %d", block_bytes,
                         STAGING_SLOT_BYTES);
    if (block_bytes) {
        TRY(cuda_stage(queue, block_bytes, &block));
        memcpy(block, command->dispatch.uniforms, block_bytes);
    }
    return cuda_enqueue(queue->stream, command, block);
}

static CuEvent event_of(const BackendQueue *queue, Mark mark) {
    return queue->events[mark % MARK_EVENTS];
}

motif_status cuda_mark(BackendQueue *queue, Mark *mark) {
    CUDA_ENTER(queue->device->context);
    Mark next = queue->marked + 1;
    CuEvent *event = &queue->events[next % MARK_EVENTS];
    if (!*event)
        CUDA_TRY(cu.EventCreate(event, K_CU_EVENT_DISABLE_TIMING), "make an event");
    CUDA_TRY(cu.EventRecord(*event, queue->stream), "mark a stream");
    queue->marked = *mark = next;
    return MOTIF_OK;
}

static void note_complete(BackendQueue *queue, Mark mark) {
    Mark known = queue->complete;
    while (known < mark && !atomic_compare_exchange_weak(&queue->complete, &known, mark)) {
    }
}

// Tries the latest mark, which is the usual answer, and then searches by halves.
motif_status cuda_completed(BackendQueue *queue, Mark *mark) {
    CUDA_ENTER(queue->device->context);
    Mark low = queue->complete, high = queue->marked;
    if (high - low > MARK_EVENTS)
        low = high - MARK_EVENTS;
    for (Mark guess = high; low < high; guess = (low + high + 1) / 2) {
        CuResult result = cu.EventQuery(event_of(queue, guess));
        if (result == K_CUDA_ERROR_NOT_READY) {
            high = guess - 1;
            continue;
        }
        CUDA_TRY(result, "finish its work");
        note_complete(queue, low = guess);
    }
    *mark = queue->complete;
    return MOTIF_OK;
}

motif_status cuda_wait(BackendQueue *queue, Mark mark) {
    if (mark <= queue->complete)
        return MOTIF_OK;
    CUDA_ENTER(queue->device->context);
    CUDA_TRY(cu.EventSynchronize(event_of(queue, mark)), "finish its work");
    note_complete(queue, mark);
    return MOTIF_OK;
}

motif_status cuda_wait_for(BackendQueue *queue, BackendQueue *other, Mark mark) {
    if (mark <= other->complete)
        return MOTIF_OK;
    CUDA_ENTER(queue->device->context);
    CUDA_TRY(cu.StreamWaitEvent(queue->stream, event_of(other, mark), 0), "join two streams");
    return MOTIF_OK;
}
