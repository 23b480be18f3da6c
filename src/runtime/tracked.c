#include "runtime/tracked.h"

#include "base/integer.h"
#include "runtime/queue.h"
#include "runtime/scratch.h"

// Each object weighs this much beyond its bytes, so that many small ones count too.
enum { OBJECT_WEIGHT = 128 << 10, WEIGHT_WORTH_A_MARK = 16 << 20, LEAST_BACKLOG = 256 << 20 };

static uint64_t weight(const Tracked *tracked) {
    return tracked->bytes + OBJECT_WEIGHT;
}

void tracked_use(Tracked *tracked, const motif_queue *queue) {
    uint64_t bit = (uint64_t)1 << queue->slot;
    if (!(atomic_load_explicit(&tracked->queues, memory_order_relaxed) & bit))
        tracked->queues |= bit;
    atomic_store_explicit(&tracked->last_use, queue->serial, memory_order_relaxed);
}

static void append(Parked *parked, Tracked *tracked) {
    tracked->next = NULL;
    tracked->mark = UINT64_MAX;
    *(parked->first ? &parked->last->next : &parked->first) = tracked;
    parked->last = tracked;
    if (!parked->unmarked)
        parked->unmarked = tracked;
    parked->unmarked_weight += weight(tracked);
    tracked->device->retired_weight += weight(tracked);
}

// Returns false if the queue is done with the object.
static bool park(motif_queue *queue, Tracked *tracked) {
    pthread_mutex_lock(&queue->lock);
    bool busy =
        queue->complete_serial < queue->serial && queue->complete_serial < tracked->last_use;
    if (busy) {
        tracked->last_use = UINT64_MAX; // it says nothing of the other queues
        append(&queue->parked, tracked);
    }
    bool heavy = queue->parked.unmarked_weight >= WEIGHT_WORTH_A_MARK;
    pthread_mutex_unlock(&queue->lock);
    if (heavy)
        queue_poll(queue, true);
    return busy;
}

void tracked_retire(Tracked *tracked) {
    motif_device *device = tracked->device;
    if (device->health == DEVICE_FORKED)
        return; // it is the parent's, and the driver cannot be called
    if (!is_power_of_two(tracked->queues))
        tracked->last_use = UINT64_MAX;
    while (tracked->queues) {
        motif_queue *queue = queue_at(device, (uint32_t)__builtin_ctzll(tracked->queues));
        tracked->queues &= tracked->queues - 1;
        bool parked = queue && park(queue, tracked);
        queue_drop(queue);
        if (parked)
            return;
    }
    tracked->destroy(tracked);
}

void parked_cover(Parked *parked, Mark mark) {
    for (Tracked *tracked = parked->unmarked; tracked; tracked = tracked->next)
        tracked->mark = mark;
    parked->unmarked = NULL;
    parked->unmarked_weight = 0;
}

static Tracked *take_complete(motif_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    Tracked *tracked = queue->parked.first;
    if (tracked && tracked->mark <= queue->complete)
        queue->parked.first = tracked->next;
    else
        tracked = NULL;
    pthread_mutex_unlock(&queue->lock);
    return tracked;
}

void parked_sweep(motif_queue *queue) {
    for (Tracked *tracked; (tracked = take_complete(queue));) {
        queue->device->retired_weight -= weight(tracked);
        tracked_retire(tracked);
    }
}

void device_reclaim(motif_device *device, Reclaim effort) {
    if (device->health == DEVICE_FORKED)
        return;
    if (effort != RECLAIM_READY)
        EACH_QUEUE(queue, device, UINT64_MAX) {
            scratch_drop(queue);
        }
    uint64_t backlog = device->retired_weight;
    if (backlog == 0)
        return;
    if (backlog > LEAST_BACKLOG && backlog > device->details.memory_bytes / 8)
        effort = RECLAIM_ALL;
    // A failure here is the queue's, and its next wait reports it.
    EACH_QUEUE(queue, device, UINT64_MAX) {
        if (effort == RECLAIM_ALL)
            queue_settle(queue);
        else
            queue_poll(queue, effort == RECLAIM_START);
    }
}
