// Memory whose contents are computed when they are first needed. To users it is as if that had been
// queued at once: it is done, on the queue that it was made for, before anything uses the memory,
// writes what it is computed from, or marks or waits for that queue.
#pragma once

#include "runtime/array.h"

enum { MAX_DEFERRED_SOURCES = 10 };

typedef struct Deferred Deferred;

// It starts a larger struct from malloc(), which the allocation frees.
struct Deferred {
    // Fills the whole array, by calls that use the thread's current queue.
    motif_status (*compute)(Deferred *deferred, motif_array *result);
    // References to what it reads, none of which is itself pending.
    motif_array *sources[MAX_DEFERRED_SOURCES];
    uint32_t source_count;

    // The rest is the runtime's.
    motif_view view;
    Allocation *allocation;
    motif_queue *queue;
    pthread_mutex_t lock;
    bool computing;
    Deferred *next, **link; // among all that are pending
};

// Makes a dense array like `view`. It takes the deferred and its references, even if it fails.
motif_status deferred_create(Deferred *deferred, motif_device *device, const motif_view *view,
                             motif_array **array);
void deferred_destroy(Deferred *deferred);

// Between these two, which nest, a thread may read the sources of a pending array in its place.
// Another thread that would write them waits until then.
void fusion_begin(void);
void fusion_end(void);
// If the array is the whole of a pending allocation, locks and returns what it waits for, and
// borrows its sources until the fusion ends. That must be for the current queue: on another, or in
// a graph, its sources could hold other values.
Deferred *deferred_lock(const motif_array *array);
void deferred_unlock(Deferred *deferred);

motif_status allocation_settle(Allocation *allocation, bool writing);
// Computes all that is pending for a queue, or if that is NULL for any of the device's that run.
motif_status deferred_flush(const motif_device *device, const motif_queue *queue);
// The same for a queue that is going away.
void deferred_leave(const motif_queue *queue);

// A user who has waited for an array may take its device's earlier work as done, and go on in
// another queue. So before such a wait, all that is pending is computed. That would cost a lone
// queue its fusion, so there it is put off until the device gets a second.
motif_status deferred_before_wait(motif_device *device);
motif_status deferred_before_new_queue(motif_device *device);

// Whatever reads or writes an array's memory calls this first.
static inline motif_status array_settle(const motif_array *array, bool writing) {
    Allocation *allocation = array->allocation;
    return allocation->pending || (writing && allocation->readers)
               ? allocation_settle(allocation, writing)
               : MOTIF_OK;
}
