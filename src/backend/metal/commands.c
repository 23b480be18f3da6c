// Encodes commands. All but timestamps are dispatches, so one encoder serves a whole batch. A
// command buffer retains what is bound in it, so a temporary buffer is released once it is encoded.
#include "backend/metal/device.h"
#include "base/integer.h"

#include <string.h>

enum {
    BATCH_DISPATCHES = 256, // the GPU starts on these while more are encoded
    MOVE_ITEM_BYTES = 16,
    TRANSFER_BYTES = 64 << 20
};

// As in move.in.
typedef struct {
    uint64_t to, from, size;
    uint32_t fills, pattern;
} Move;

static motif_status dispatch_groups(BackendQueue *queue, Id pipeline, MtlSize groups,
                                    MtlSize size) {
    SEND(queue->encoder, set_pipeline, pipeline);
    SEND(queue->encoder, dispatch, groups, size);
    if (++queue->encoded >= BATCH_DISPATCHES)
        metal_commit(queue);
    return MOTIF_OK;
}

static motif_status move(BackendQueue *queue, Id to, Id from, Move how) {
    TRY(metal_open_encoder(queue));
    SEND(queue->encoder, set_buffer, to, 0, 0);
    SEND(queue->encoder, set_buffer, from, 0, 1);
    SEND(queue->encoder, set_bytes, &how, sizeof how, 2);
    MtlSize groups = {divide_up((int64_t)how.size, MOVE_GROUP_ITEMS * MOVE_ITEM_BYTES), 1, 1};
    return dispatch_groups(queue, queue->device->mover, groups, (MtlSize){MOVE_GROUP_ITEMS, 1, 1});
}

// Where one function's arguments go.
typedef struct {
    Id encoder;
    motif_stage stage;
} Slots;

static void set_buffer(Slots slots, Id buffer, NsUInteger offset, uint32_t slot) {
    Selector selectors[] = {objc.selectors.set_buffer, objc.selectors.set_vertex_buffer,
                            objc.selectors.set_fragment_buffer};
    ((Send_set_buffer)objc.send)(slots.encoder, selectors[slots.stage], buffer, offset, slot);
}

static void set_bytes(Slots slots, const void *bytes, NsUInteger size, uint32_t slot) {
    Selector selectors[] = {objc.selectors.set_bytes, objc.selectors.set_vertex_bytes,
                            objc.selectors.set_fragment_bytes};
    ((Send_set_bytes)objc.send)(slots.encoder, selectors[slots.stage], bytes, size, slot);
}

static motif_status bind_uniforms(BackendQueue *queue, Slots slots, const void *uniforms,
                                  uint32_t bytes, uint32_t slot) {
    if (bytes <= METAL_INLINE_BYTES) {
        set_bytes(slots, uniforms, bytes, slot);
        return MOTIF_OK;
    }
    Memory block;
    TRY(metal_memory_create(queue->device, MEMORY_HOST, bytes, &block));
    memcpy(block.mapped, uniforms, bytes);
    set_buffer(slots, block.handle, 0, slot);
    metal_memory_destroy(queue->device, &block);
    return MOTIF_OK;
}

// Metal's validation wants something in every slot, even where a kernel reads nothing.
static void bind(Slots slots, const Range *range, uint32_t alignment, uint32_t slot) {
    static const uint8_t nothing[METAL_BINDING_ALIGNMENT];
    if (range->memory && range->bytes)
        set_buffer(slots, range->memory->handle, range->address / alignment * alignment, slot);
    else
        set_bytes(slots, nothing, sizeof nothing, slot);
}

motif_status metal_bind(BackendQueue *queue, Id encoder, const Command *command) {
    const Artifact *artifact = command->dispatch.program->artifact;
    Slots slots = {encoder, artifact->stage};
    uint32_t buffers = artifact->bindings.count - artifact_binds_uniforms(artifact);
    for (uint32_t slot = 0; slot < buffers; slot++)
        bind(slots, &command->dispatch.bindings[slot], artifact->target.binding_alignment, slot);
    if (!artifact->uniform_bytes)
        return MOTIF_OK;
    return bind_uniforms(queue, slots, command->dispatch.uniforms, artifact->uniform_bytes,
                         buffers);
}

static motif_status dispatch(BackendQueue *queue, const Command *command) {
    const Artifact *artifact = command->dispatch.program->artifact;
    TRY(metal_open_encoder(queue));
    TRY(metal_bind(queue, queue->encoder, command));
    const uint32_t *groups = command->dispatch.groups, *size = artifact->local_size;
    return dispatch_groups(queue, command->dispatch.program->pipeline,
                           (MtlSize){groups[0], groups[1], groups[2]},
                           (MtlSize){size[0], size[1], size[2]});
}

static motif_status drain(BackendQueue *queue) {
    metal_commit(queue);
    return metal_finish(queue, UINT64_MAX);
}

// Moves part of a transfer through a buffer that the host can reach.
static motif_status transfer_part(BackendQueue *queue, const Command *command, const Memory *stage,
                                  uint64_t offset, uint64_t size) {
    const Range *range = &command->transfer.range;
    char *host = (char *)command->transfer.host + offset;
    if (command->kind == COMMAND_UPLOAD) {
        memcpy(stage->mapped, host, size);
        TRY(move(queue, range->memory->handle, stage->handle,
                 (Move){.to = range->address + offset, .size = size}));
        return offset + size < range->bytes ? drain(queue) : MOTIF_OK;
    }
    TRY(move(queue, stage->handle, range->memory->handle,
             (Move){.from = range->address + offset, .size = size}));
    TRY(drain(queue));
    memcpy(host, stage->mapped, size);
    return MOTIF_OK;
}

static motif_status transfer(BackendQueue *queue, const Command *command) {
    int64_t bytes = (int64_t)command->transfer.range.bytes;
    Memory stage;
    TRY(metal_memory_create(queue->device, MEMORY_HOST, min_of(bytes, TRANSFER_BYTES), &stage));
    motif_status status = MOTIF_OK;
    for (int64_t offset = 0; offset < bytes && status == MOTIF_OK; offset += TRANSFER_BYTES)
        status =
            transfer_part(queue, command, &stage, offset, min_of(bytes - offset, TRANSFER_BYTES));
    metal_memory_destroy(queue->device, &stage);
    return status;
}

// Only whole command buffers are timed, so a start begins one and a stop ends one.
static motif_status timestamp(BackendQueue *queue, BackendTimer *timer, bool stop) {
    if (!stop)
        metal_commit(queue);
    TRY(metal_open_encoder(queue));
    Id *end = stop ? &timer->last : &timer->first;
    SEND(*end, release);
    *end = SEND(queue->commands, retain);
    if (stop)
        metal_commit(queue);
    return MOTIF_OK;
}

motif_status metal_submit(BackendQueue *queue, const Command *command) {
    AUTORELEASE_POOL;
    const Range *from = &command->copy.from, *to = &command->copy.to, *filled = &command->fill.to;
    switch (command->kind) {
    case COMMAND_DISPATCH: return dispatch(queue, command);
    case COMMAND_COPY:
        return move(queue, to->memory->handle, from->memory->handle,
                    (Move){to->address, from->address, to->bytes});
    case COMMAND_FILL:
        return move(
            queue, filled->memory->handle, filled->memory->handle,
            (Move){filled->address, 0, filled->bytes, true, command->fill.byte * 0x01010101U});
    case COMMAND_TIMESTAMP:
        return timestamp(queue, command->timestamp.timer, command->timestamp.stop);
    default: return transfer(queue, command);
    }
}
