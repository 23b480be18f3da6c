// Objects that queued work may use after their owner is done with them. Submitting only notes the
// queue in the object; retiring it then parks it on each such queue until that work is complete.
#pragma once

#include "runtime/device.h"

typedef struct Tracked Tracked;

struct Tracked {
    motif_device *device;
    void (*destroy)(Tracked *tracked); // is called with no lock held
    uint64_t bytes;                    // of device memory that it holds
    _Atomic uint64_t queues;           // a bit for the slot of each queue that has used it
    _Atomic uint64_t last_use;         // a queue's serial number, if only one has used it

    Tracked *next; // while it is parked
    Mark mark;
};

// What a queue has parked, oldest first. It is guarded by the queue's lock.
typedef struct {
    Tracked *first, *last;
    Tracked *unmarked; // the first that no mark covers
    uint64_t unmarked_weight;
} Parked;

// The queue is locked, and has just been given work that uses the object.
void tracked_use(Tracked *tracked, const motif_queue *queue);
// Destroys the object, now or when the work that uses it is complete.
void tracked_retire(Tracked *tracked);

void parked_cover(Parked *parked, Mark mark);
// Retires what a queue has parked up to its last complete mark. The queue is not locked.
void parked_sweep(motif_queue *queue);

typedef enum {
    RECLAIM_READY, // what costs nothing, unless queued work is holding too much
    RECLAIM_START, // also start the work that is held back, and give up queues' scratch
    RECLAIM_ALL    // and wait for it
} Reclaim;

// Frees retired objects.
void device_reclaim(motif_device *device, Reclaim effort);
