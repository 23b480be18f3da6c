#include "runtime/scratch.h"

#include "base/integer.h"
#include "runtime/queue.h"

#include <stdlib.h>

// A queue keeps up to this share of its device's memory.
enum { KEPT_SHARE = 16, SMALLEST_BLOCK = 4096 };

struct ScratchSet {
    motif_device *device;
    uint32_t count, taken; // the blocks that are taken come first, then the most recently used
    Allocation *blocks[MAX_SCRATCH];
};

motif_status scratch_borrow(motif_queue *queue, ScratchSet **set) {
    *set = atomic_exchange(&queue->scratch, NULL);
    if (!*set)
        *set = calloc(1, sizeof **set);
    if (!*set)
        return error_out_of_memory();
    (*set)->device = queue->device;
    return MOTIF_OK;
}

static void keep_first(ScratchSet *set, uint32_t count) {
    while (set->count > count)
        allocation_release(set->blocks[--set->count]);
}

// A little is added, so that a slowly growing size finds its block again.
static motif_status add_block(ScratchSet *set, uint64_t bytes) {
    uint64_t rounded =
        round_up((int64_t)bytes, max_of(SMALLEST_BLOCK, (int64_t)(power_of_two_above(bytes) / 64)));
    if (rounded > set->device->details.max_buffer_bytes)
        rounded = bytes;
    keep_first(set, MAX_SCRATCH - 1);
    Allocation *block = NULL;
    motif_status status = allocation_create(set->device, MEMORY_DEVICE, rounded, &block);
    if (status == MOTIF_ERROR_MEMORY && set->count > set->taken) {
        keep_first(set, set->taken);
        status = allocation_create(set->device, MEMORY_DEVICE, rounded, &block);
    }
    if (status == MOTIF_OK)
        set->blocks[set->count++] = block;
    return status;
}

static bool suits(const Allocation *block, uint64_t bytes) {
    return block->tracked.bytes >= bytes && block->tracked.bytes <= 2 * bytes + SMALLEST_BLOCK;
}

motif_status scratch_take(ScratchSet *set, uint64_t bytes, Allocation **block) {
    uint32_t at = set->taken;
    while (at < set->count && !suits(set->blocks[at], bytes))
        at++;
    if (at == set->count) {
        TRY(add_block(set, bytes));
        at = set->count - 1;
    }
    *block = set->blocks[at];
    for (; at > set->taken; at--)
        set->blocks[at] = set->blocks[at - 1];
    set->blocks[set->taken++] = *block;
    return MOTIF_OK;
}

static void destroy(ScratchSet *set) {
    if (set)
        keep_first(set, 0);
    free(set);
}

void scratch_give_back(motif_queue *queue, ScratchSet *set) {
    uint64_t room = set->device->details.memory_bytes / KEPT_SHARE;
    uint32_t kept = 0;
    while (kept < set->count && set->blocks[kept]->tracked.bytes <= room)
        room -= set->blocks[kept++]->tracked.bytes;
    keep_first(set, kept);
    set->taken = 0;
    destroy(atomic_exchange(&queue->scratch, set));
}

void scratch_drop(motif_queue *queue) {
    destroy(atomic_exchange(&queue->scratch, NULL));
}
