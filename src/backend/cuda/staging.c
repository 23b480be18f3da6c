// Transfers pass through a ring of pinned memory, so that the host copies one piece while the
// device moves another, and an upload need not wait for the work before it. One thread copies at a
// fraction of the bus's speed, so a large transfer is shared among several, each with its own ring.
#include "backend/cuda/device.h"
#include "base/integer.h"

#include <string.h>
#include <unistd.h>

enum { STAGING_ALIGNMENT = 256, LEAST_THREAD_BYTES = 4 << 20 };

// One thread's share of a transfer.
typedef struct {
    const BackendQueue *queue;
    Staging *ring;
    bool uploads;
    char *host;
    CuPointer device;
    int64_t bytes;
    CuResult result;
} Share;

// Within a share, failures are the driver's codes, since only the calling thread can word them.
#define PASS(call)                                                                                 \
    do {                                                                                           \
        CuResult passed_ = (call);                                                                 \
        if (passed_)                                                                               \
            return passed_;                                                                        \
    } while (0)

static char *slot_start(const Staging *ring, uint32_t slot) {
    return (char *)ring->memory.mapped + (size_t)slot * STAGING_SLOT_BYTES;
}

static motif_status prepare(BackendDevice *device, Staging *ring) {
    if (ring->memory.mapped)
        return MOTIF_OK;
    for (uint32_t slot = 0; slot < STAGING_SLOTS; slot++)
        if (!ring->events[slot])
            CUDA_TRY(cu.EventCreate(&ring->events[slot], K_CU_EVENT_DISABLE_TIMING),
                     "make an event");
    return cuda_memory_create(device, MEMORY_HOST, STAGING_SLOTS * STAGING_SLOT_BYTES,
                              &ring->memory);
}

static CuResult leave_slot(Staging *ring, CuStream stream) {
    PASS(cu.EventRecord(ring->events[ring->slot], stream));
    ring->slot = (ring->slot + 1) % STAGING_SLOTS;
    ring->used = 0;
    return 0;
}

static CuResult claim(Staging *ring, CuStream stream, size_t bytes, void **room) {
    if (ring->used + bytes > STAGING_SLOT_BYTES)
        PASS(leave_slot(ring, stream));
    if (!ring->used)
        PASS(cu.EventSynchronize(ring->events[ring->slot]));
    *room = slot_start(ring, ring->slot) + ring->used;
    ring->used += (uint32_t)round_up((int64_t)bytes, STAGING_ALIGNMENT);
    return 0;
}

motif_status cuda_stage(BackendQueue *queue, size_t bytes, void **room) {
    TRY(prepare(queue->device, &queue->rings[0]));
    CUDA_TRY(claim(&queue->rings[0], queue->stream, bytes, room), "finish a transfer");
    return MOTIF_OK;
}

static size_t piece_at(const Share *share, int64_t offset) {
    return (size_t)min_of(share->bytes - offset, STAGING_SLOT_BYTES);
}

static CuResult upload(const Share *share) {
    CuStream stream = share->queue->stream;
    for (int64_t offset = 0; offset < share->bytes; offset += STAGING_SLOT_BYTES) {
        size_t size = piece_at(share, offset);
        void *room;
        PASS(claim(share->ring, stream, size, &room));
        memcpy(room, share->host + offset, size);
        PASS(cu.MemcpyAsync(share->device + offset, (uintptr_t)room, size, stream));
    }
    return 0;
}

// The stream writes a slot only after its earlier work has read it, so there is no wait before.
static CuResult download(const Share *share) {
    CuStream stream = share->queue->stream;
    Staging *ring = share->ring;
    uint32_t slot = ring->slot;
    for (int64_t offset = 0, asked = 0; offset < share->bytes; offset += STAGING_SLOT_BYTES) {
        int64_t horizon = min_of(share->bytes, offset + STAGING_SLOTS * STAGING_SLOT_BYTES);
        for (; asked < horizon; asked += STAGING_SLOT_BYTES) {
            PASS(cu.MemcpyAsync((uintptr_t)slot_start(ring, ring->slot), share->device + asked,
                                piece_at(share, asked), stream));
            PASS(leave_slot(ring, stream));
        }
        PASS(cu.EventSynchronize(ring->events[slot]));
        memcpy(share->host + offset, slot_start(ring, slot), piece_at(share, offset));
        slot = (slot + 1) % STAGING_SLOTS;
    }
    return 0;
}

static void *move_share(void *context) {
    Share *share = context;
    CUDA_ENTER(share->queue->device->context);
    share->result = share->uploads ? upload(share) : download(share);
    return NULL;
}

static int64_t share_count(int64_t bytes) {
    int64_t wanted = min_of(bytes / LEAST_THREAD_BYTES, STAGING_RINGS);
    return wanted < 2 ? 1 : max_of(min_of(wanted, sysconf(_SC_NPROCESSORS_ONLN)), 1);
}

motif_status cuda_transfer(BackendQueue *queue, const Command *command) {
    int64_t bytes = (int64_t)command->transfer.range.bytes;
    int64_t each = round_up(divide_up(bytes, share_count(bytes)), STAGING_ALIGNMENT);
    Share shares[STAGING_RINGS];
    uint32_t count = 0;
    for (int64_t offset = 0; offset < bytes; offset += each, count++) {
        TRY(prepare(queue->device, &queue->rings[count]));
        shares[count] = (Share){queue,
                                &queue->rings[count],
                                command->kind == COMMAND_UPLOAD,
                                (char *)command->transfer.host + offset,
                                command->transfer.range.address + offset,
                                min_of(each, bytes - offset)};
    }
    pthread_t threads[STAGING_RINGS];
    bool started[STAGING_RINGS] = {false};
    for (uint32_t i = 1; i < count; i++)
        started[i] = !pthread_create(&threads[i], NULL, move_share, &shares[i]);
    CuResult result = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (started[i])
            pthread_join(threads[i], NULL);
        else
            move_share(&shares[i]);
        result = result ? result : shares[i].result;
    }
    CUDA_TRY(result, command->kind == COMMAND_UPLOAD ? "upload" : "download");
    return MOTIF_OK;
}

void cuda_staging_destroy(BackendQueue *queue) {
    for (Staging *ring = queue->rings; ring < queue->rings + STAGING_RINGS; ring++) {
        for (uint32_t slot = 0; slot < STAGING_SLOTS && ring->events[slot]; slot++)
            cu.EventDestroy(ring->events[slot]);
        if (ring->memory.mapped)
            cuda_memory_destroy(queue->device, &ring->memory);
    }
}
