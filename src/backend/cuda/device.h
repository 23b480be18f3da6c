// The CUDA back end's objects. A device works in its primary context, the one that the CUDA runtime
// uses, so pointers and streams pass freely between Motif and other libraries.
#pragma once

#include "backend/backend.h"
#include "backend/cuda/driver.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_BINDINGS = 127, // with the uniforms, they fill the 4 KB of a kernel's parameters
    MAX_UNIFORM_BYTES = 3072,
    SIZE_CLASSES = 64 * 8,
    MARK_EVENTS = 256,
    STAGING_RINGS = 6, // a large transfer has a thread on each
    STAGING_SLOTS = 4,
    STAGING_SLOT_BYTES = 1 << 20
};

// Freed allocations of one MemoryKind, kept for reuse.
typedef struct {
    struct Block *free[SIZE_CLASSES];
    uint64_t bytes, limit;
} Pool;

enum {
    TEXTURE_WIDTH,
    TEXTURE_HEIGHT,
    TEXTURE_PITCH,
    TEXTURE_ALIGNMENT,
    TEXTURE_PITCH_ALIGNMENT,
    TEXTURE_LIMIT_COUNT
};

struct BackendDevice {
    CuDevice ordinal;
    CuContext context;
    pthread_mutex_t lock; // of the pools
    Pool pools[2];
    int texture_limits[TEXTURE_LIMIT_COUNT];
};

// Pinned memory that is filled in turn, and an event for the last work that uses each slot.
typedef struct {
    Memory memory;
    CuEvent events[STAGING_SLOTS];
    uint32_t slot, used;
} Staging;

struct BackendQueue {
    BackendDevice *device;
    CuStream stream;
    bool adopted;
    Staging rings[STAGING_RINGS];
    // Marks share these in turn. One that was recorded again stands for later work, which only
    // makes a wait for the earlier mark longer than it need be.
    CuEvent events[MARK_EVENTS];
    _Atomic Mark marked, complete;
};

struct BackendProgram {
    const Artifact *artifact;
    CuModule module;
    CuFunction function;
    uint32_t dynamic_shared_bytes;
    Bytes cubin;
};

struct BackendTimer {
    CuEvent start, stop;
};

// --- memory.c

motif_status cuda_memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                                Memory *memory);
void cuda_memory_destroy(BackendDevice *device, Memory *memory);
// Gives all that the pools hold back to the driver.
void cuda_memory_trim(BackendDevice *device);

// --- staging.c; the device's context must be current.

// Room for up to STAGING_SLOT_BYTES, which the next command on the queue may use.
motif_status cuda_stage(BackendQueue *queue, size_t bytes, void **room);
// An upload or a download. The latter is complete when this returns.
motif_status cuda_transfer(BackendQueue *queue, const Command *command);
void cuda_staging_destroy(BackendQueue *queue);

// --- program.c

motif_status cuda_program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                 BackendProgram **made);
Bytes cuda_program_binary(BackendProgram *program);
void cuda_program_destroy(BackendDevice *device, BackendProgram *program);

// --- queue.c

motif_status cuda_queue_create(BackendDevice *device, BackendQueue **made);
motif_status cuda_queue_adopt(BackendDevice *device, void *stream, BackendQueue **made);
void *cuda_queue_stream(BackendQueue *queue);
bool cuda_queue_is_captured(BackendQueue *queue);
void cuda_queue_destroy(BackendQueue *queue);
// A dispatch, copy or fill. `block` has the uniforms of a program that takes them in a buffer.
motif_status cuda_enqueue(CuStream stream, const Command *command, const void *block);
motif_status cuda_submit(BackendQueue *queue, const Command *command);
motif_status cuda_mark(BackendQueue *queue, Mark *mark);
motif_status cuda_completed(BackendQueue *queue, Mark *mark);
motif_status cuda_wait(BackendQueue *queue, Mark mark);
motif_status cuda_wait_for(BackendQueue *queue, BackendQueue *other, Mark mark);

// The size of the buffer that a command's uniforms need, if they need one.
static inline uint32_t cuda_block_bytes(const Command *command) {
    const Artifact *artifact =
        command->kind == COMMAND_DISPATCH ? command->dispatch.program->artifact : NULL;
    return artifact && artifact_binds_uniforms(artifact) ? artifact->uniform_bytes : 0;
}

// --- texture.c; a texture's handle points to a CuTexture for each TextureEdge.

extern const Textures cuda_textures;
void cuda_read_texture_limits(BackendDevice *device);

// --- graph.c

motif_status cuda_graph_create(BackendQueue *queue, const Command *commands, uint32_t count,
                               BackendGraph **made);
motif_status cuda_graph_run(BackendQueue *queue, BackendGraph *graph);
void cuda_graph_destroy(BackendDevice *device, BackendGraph *graph);
