// A block of a device's memory, shared by the arrays that view it and the work that uses it.
#pragma once

#include "runtime/tracked.h"

typedef struct {
    Tracked tracked;
    _Atomic uint32_t references;
    Memory memory; // zeroed if it is empty
    bool owned;    // by Motif; otherwise `release` gives it back
    void (*release)(void *context);
    void *context;

    // See deferred.h.
    struct Deferred *deferred;
    _Atomic bool pending;     // its contents are yet to be computed, and it may have no memory
    _Atomic bool exposed;     // the host or another library may write it
    _Atomic uint32_t readers; // how many pending allocations and fusions read it

    // See texture.h. The list is guarded by the device's lock.
    struct Texture *textures;
    _Atomic bool sampled;
    _Atomic uint64_t writes; // since it was first sampled
} Allocation;

motif_status allocation_create(motif_device *device, MemoryKind kind, uint64_t bytes,
                               Allocation **result);
// The same in two steps: an allocation with no memory, and then its memory.
motif_status allocation_promise(motif_device *device, uint64_t bytes, Allocation **result);
motif_status allocation_fulfil(Allocation *allocation);
// Another owner's memory, on a device with pointers.
motif_status allocation_wrap(motif_device *device, void *start, uint64_t bytes,
                             Allocation **allocation);
Allocation *allocation_retain(Allocation *allocation);
void allocation_release(Allocation *allocation);

// Of ranges within allocations.
bool ranges_overlap(Range a, Range b);

static inline Allocation *allocation_of(const Memory *memory) {
    return (Allocation *)((const char *)memory - offsetof(Allocation, memory));
}

static inline Range allocation_range(const Allocation *allocation, int64_t offset, int64_t bytes) {
    const Memory *memory = &allocation->memory;
    return (Range){bytes ? memory : NULL, memory->address + (uint64_t)offset, (uint64_t)bytes};
}
