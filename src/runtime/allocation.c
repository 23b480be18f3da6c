#include "runtime/allocation.h"

#include "runtime/deferred.h"
#include "runtime/texture.h"

#include <stdlib.h>

static void destroy(Tracked *tracked) {
    Allocation *allocation = (Allocation *)tracked;
    motif_device *device = tracked->device;
    textures_drop(allocation);
    if (allocation->owned) {
        device->backend->memory_destroy(device->handle, &allocation->memory);
        device->bytes -= tracked->bytes;
        device->allocations--;
    }
    if (allocation->release)
        allocation->release(allocation->context);
    free(allocation);
}

motif_status allocation_promise(motif_device *device, uint64_t bytes, Allocation **result) {
    TRY(device_open(device));
    Allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return error_out_of_memory();
    *allocation = (Allocation){{.device = device, .destroy = destroy, .bytes = bytes}, 1};
    *result = allocation;
    return MOTIF_OK;
}

static void count_bytes(motif_device *device, uint64_t bytes) {
    uint64_t total = atomic_fetch_add(&device->bytes, bytes) + bytes, peak = device->peak_bytes;
    while (peak < total && !atomic_compare_exchange_weak(&device->peak_bytes, &peak, total))
        continue;
    device->allocations++;
}

static motif_status reserve(motif_device *device, MemoryKind kind, uint64_t bytes, Memory *memory) {
    if (bytes > device->details.max_buffer_bytes)
        return error_set(MOTIF_ERROR_MEMORY, "%s allows an array of at most %llu bytes, not %llu",
                         device->id, (unsigned long long)device->details.max_buffer_bytes,
                         (unsigned long long)bytes);
    device_reclaim(device, RECLAIM_READY);
    motif_status status = device->backend->memory_create(device->handle, kind, bytes, memory);
    if (status != MOTIF_ERROR_MEMORY)
        return status;
    device_reclaim(device, RECLAIM_ALL);
    return device->backend->memory_create(device->handle, kind, bytes, memory);
}

static motif_status fill(Allocation *allocation, MemoryKind kind) {
    const Tracked *tracked = &allocation->tracked;
    if (allocation->owned || !tracked->bytes)
        return MOTIF_OK;
    TRY(reserve(tracked->device, kind, tracked->bytes, &allocation->memory));
    allocation->owned = true;
    count_bytes(tracked->device, tracked->bytes);
    return MOTIF_OK;
}

motif_status allocation_fulfil(Allocation *allocation) {
    return fill(allocation, MEMORY_DEVICE);
}

motif_status allocation_create(motif_device *device, MemoryKind kind, uint64_t bytes,
                               Allocation **result) {
    Allocation *allocation;
    TRY(allocation_promise(device, bytes, &allocation));
    motif_status status = fill(allocation, kind);
    if (status == MOTIF_OK)
        *result = allocation;
    else
        free(allocation);
    return status;
}

motif_status allocation_wrap(motif_device *device, void *start, uint64_t bytes,
                             Allocation **allocation) {
    if (!device->info.pointers)
        return error_set(MOTIF_ERROR_VALUE, "%s cannot use memory that it did not allocate",
                         device->id);
    TRY(allocation_promise(device, bytes, allocation));
    (*allocation)->exposed = true;
    (*allocation)->memory = (Memory){
        .address = (uintptr_t)start, .mapped = device->info.host ? start : NULL, .bytes = bytes};
    return MOTIF_OK;
}

Allocation *allocation_retain(Allocation *allocation) {
    atomic_fetch_add_explicit(&allocation->references, 1, memory_order_relaxed);
    return allocation;
}

void allocation_release(Allocation *allocation) {
    if (!allocation || --allocation->references > 0)
        return;
    if (allocation->deferred)
        deferred_destroy(allocation->deferred);
    tracked_retire(&allocation->tracked);
}

// Where there are pointers, two allocations may wrap the same memory.
bool ranges_overlap(Range a, Range b) {
    if (!a.memory || !b.memory)
        return false;
    const motif_device *device = allocation_of(a.memory)->tracked.device;
    bool comparable = a.memory == b.memory ||
                      (device->info.pointers && device == allocation_of(b.memory)->tracked.device);
    return comparable && a.address < b.address + b.bytes && b.address < a.address + a.bytes;
}

motif_memory_usage motif_device_memory(motif_device *device) {
    if (!device && device_default(&device) != MOTIF_OK)
        return (motif_memory_usage){0};
    device_reclaim(device, RECLAIM_START);
    return (motif_memory_usage){device->bytes, device->peak_bytes, device->allocations};
}
