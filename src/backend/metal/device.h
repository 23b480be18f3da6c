// The Metal back end's objects. Buffers have Metal's own hazard tracking and encoders are serial,
// so commands take effect in order with no barrier of ours.
#pragma once

#include "backend/backend.h"
#include "backend/metal/objc.h"

#include <pthread.h>

enum {
    METAL_BUFFER_SLOTS = 31,
    METAL_INLINE_BYTES = 4096, // the most that setBytes takes
    METAL_BINDING_ALIGNMENT = 16
};

struct BackendDevice {
    Id device;
    bool unified;
    Id mover; // the pipeline of move.in
};

// A command buffer that is committed, and not yet known to be complete.
typedef struct Batch {
    struct Batch *next;
    Id commands;
    Mark mark; // the first that follows it
} Batch;

struct BackendQueue {
    BackendDevice *device;
    Id queue;
    Id event;             // its value is the latest complete mark
    Id commands, encoder; // those that are open, or NULL
    Batch *batch;         // for `commands`, made with them so that committing cannot fail
    uint32_t encoded;     // dispatches in `commands`

    pthread_mutex_t lock; // of the rest
    Batch *oldest, *newest;
    Mark marked;
};

struct BackendProgram {
    const Artifact *artifact;
    Id pipeline; // of a vertex or fragment function, its MTLFunction
};

// The first and the last command buffer of the work that it times.
struct BackendTimer {
    Id first, last;
};

// --- device.c

motif_status metal_memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                                 Memory *memory);
void metal_memory_destroy(BackendDevice *device, Memory *memory);

// --- program.c

motif_status metal_pipeline(Id device, Bytes source, const char *entry, uint32_t group_items,
                            Id *made);
motif_status metal_program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                  BackendProgram **made);
void metal_program_destroy(BackendDevice *device, BackendProgram *program);

// --- queue.c

motif_status metal_queue_create(BackendDevice *device, BackendQueue **made);
void metal_queue_destroy(BackendQueue *queue);
motif_status metal_mark(BackendQueue *queue, Mark *mark);
motif_status metal_completed(BackendQueue *queue, Mark *mark);
motif_status metal_wait(BackendQueue *queue, Mark mark);
motif_status metal_wait_for(BackendQueue *queue, BackendQueue *other, Mark mark);

// These need an autorelease pool.
motif_status metal_open_commands(BackendQueue *queue);
motif_status metal_open_encoder(BackendQueue *queue);
// An event, a commit or another encoder needs the command buffer to have none open.
void metal_close_encoder(BackendQueue *queue);
// Commits the open command buffer, if there is one.
void metal_commit(BackendQueue *queue);
// Waits for all that is committed before the mark.
motif_status metal_finish(BackendQueue *queue, Mark mark);

// --- commands.c

enum { MOVE_GROUP_ITEMS = 256 };
// Binds the arguments of a dispatch, or of a draw's stage.
motif_status metal_bind(BackendQueue *queue, Id encoder, const Command *command);
motif_status metal_submit(BackendQueue *queue, const Command *command);
