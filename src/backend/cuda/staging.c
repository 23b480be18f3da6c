// Transfers pass through a ring of pinned memory, so that the host copies one piece while the
// device moves another, and an upload need not wait for the work before it.
#include "backend/cuda/device.h"
#include "base/integer.h"

#include <string.h>

enum { STAGING_ALIGNMENT = 256 };

static char *slot_start(const Staging *staging, uint32_t slot) {
    return (char *)staging->memory.mapped + (size_t)slot * STAGING_SLOT_BYTES;
}

static motif_status prepare(BackendQueue *queue) {
    Staging *staging = &queue->staging;
    if (staging->memory.mapped)
        return MOTIF_OK;
    for (uint32_t slot = 0; slot < STAGING_SLOTS; slot++)
        if (!staging->events[slot])
            CUDA_TRY(cu.EventCreate(&staging->events[slot], K_CU_EVENT_DISABLE_TIMING),
                     "make an event");
    return cuda_memory_create(queue->device, MEMORY_HOST, STAGING_SLOTS * STAGING_SLOT_BYTES,
                              &staging->memory);
}

static motif_status leave_slot(BackendQueue *queue) {
    Staging *staging = &queue->staging;
    CUDA_TRY(cu.EventRecord(staging->events[staging->slot], queue->stream), "mark a transfer");
    staging->slot = (staging->slot + 1) % STAGING_SLOTS;
    staging->used = 0;
    return MOTIF_OK;
}

motif_status cuda_stage(BackendQueue *queue, size_t bytes, void **room) {
    Staging *staging = &queue->staging;
    TRY(prepare(queue));
    if (staging->used + bytes > STAGING_SLOT_BYTES)
        TRY(leave_slot(queue));
    if (!staging->used)
        CUDA_TRY(cu.EventSynchronize(staging->events[staging->slot]), "finish a transfer");
    *room = slot_start(staging, staging->slot) + staging->used;
    staging->used += (uint32_t)round_up((int64_t)bytes, STAGING_ALIGNMENT);
    return MOTIF_OK;
}

static size_t piece_bytes(uint64_t bytes, uint64_t piece) {
    return (size_t)min_of((int64_t)(bytes - piece * STAGING_SLOT_BYTES), STAGING_SLOT_BYTES);
}

motif_status cuda_upload(BackendQueue *queue, CuPointer to, const void *from, uint64_t bytes) {
    for (uint64_t piece = 0; piece * STAGING_SLOT_BYTES < bytes; piece++) {
        size_t size = piece_bytes(bytes, piece), offset = piece * STAGING_SLOT_BYTES;
        void *room = NULL;
        TRY(cuda_stage(queue, size, &room));
        memcpy(room, (const char *)from + offset, size);
        CUDA_TRY(cu.MemcpyAsync(to + offset, (uintptr_t)room, size, queue->stream), "upload");
    }
    return MOTIF_OK;
}

// The stream writes a slot only after its earlier work has read it, so there is no wait before.
motif_status cuda_download(BackendQueue *queue, void *to, CuPointer from, uint64_t bytes) {
    Staging *staging = &queue->staging;
    TRY(prepare(queue));
    uint64_t pieces = divide_up((int64_t)bytes, STAGING_SLOT_BYTES), asked = 0;
    uint32_t first = staging->slot;
    for (uint64_t piece = 0; piece < pieces; piece++) {
        for (; asked < pieces && asked < piece + STAGING_SLOTS; asked++) {
            CUDA_TRY(cu.MemcpyAsync((uintptr_t)slot_start(staging, staging->slot),
                                    from + asked * STAGING_SLOT_BYTES, piece_bytes(bytes, asked),
                                    queue->stream),
                     "download");
            TRY(leave_slot(queue));
        }
        uint32_t slot = (first + piece) % STAGING_SLOTS;
        CUDA_TRY(cu.EventSynchronize(staging->events[slot]), "finish a download");
        memcpy((char *)to + piece * STAGING_SLOT_BYTES, slot_start(staging, slot),
               piece_bytes(bytes, piece));
    }
    return MOTIF_OK;
}

void cuda_staging_destroy(BackendQueue *queue) {
    Staging *staging = &queue->staging;
    for (uint32_t slot = 0; slot < STAGING_SLOTS && staging->events[slot]; slot++)
        cu.EventDestroy(staging->events[slot]);
    if (staging->memory.mapped)
        cuda_memory_destroy(queue->device, &staging->memory);
}
