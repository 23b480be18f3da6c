#include "runtime/deferred.h"

#include "runtime/queue.h"
#include "runtime/recording.h"

#include <stdlib.h>
#include <string.h>

// No other lock is taken, and nothing is called, while this one is held.
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static Deferred *_Atomic pending;

// Computing one may wait for a queue, and must not then start on the others.
static _Thread_local uint32_t computing;

static void lock_list(void) {
    pthread_mutex_lock(&listing);
}

static void unlock_list(void) {
    pthread_mutex_unlock(&listing);
}

static void guard_forks(void) {
    pthread_atfork(lock_list, unlock_list, unlock_list);
}

static void list(Deferred *deferred) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    lock_list();
    deferred->next = pending;
    if (deferred->next)
        deferred->next->link = &deferred->next;
    pending = deferred;
    unlock_list();
}

static void unlist(Deferred *deferred) {
    lock_list();
    if (deferred->link)
        *deferred->link = deferred->next;
    else
        pending = deferred->next;
    if (deferred->next)
        deferred->next->link = deferred->link;
    unlock_list();
}

static void let_go(Deferred *deferred) {
    if (deferred->allocation && deferred->allocation->pending) {
        unlist(deferred);
        deferred->allocation->pending = false;
    }
    for (; deferred->source_count; deferred->source_count--) {
        motif_array *source = deferred->sources[deferred->source_count - 1];
        source->allocation->readers--;
        motif_array_release(source);
    }
}

void deferred_destroy(Deferred *deferred) {
    let_go(deferred);
    pthread_mutex_destroy(&deferred->lock);
    free(deferred);
}

motif_status deferred_create(Deferred *deferred, motif_device *device, const motif_view *view,
                             motif_array **array) {
    // Computing launches kernels on the allocation itself, which come back here.
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&deferred->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
    bool exposed = false;
    for (uint32_t i = 0; i < deferred->source_count; i++) {
        deferred->sources[i]->allocation->readers++;
        exposed |= deferred->sources[i]->allocation->exposed;
    }
    deferred->view = view_dense(view, NULL);
    motif_status status = queue_resolve(device, NULL, &deferred->queue);
    status = status
                 ?: allocation_promise(device, (uint64_t)view_bytes(&deferred->view),
                                       &deferred->allocation);
    if (status != MOTIF_OK) {
        deferred_destroy(deferred);
        return status;
    }
    Allocation *allocation = deferred->allocation;
    allocation->deferred = deferred;
    allocation->pending = true;
    list(deferred);
    // What the host or another library can write may change unseen.
    status = exposed ? allocation_settle(allocation, false) : MOTIF_OK;
    status = status ?: array_over(allocation, 0, &deferred->view, array);
    allocation_release(allocation);
    return status;
}

Deferred *deferred_lock(const motif_array *array) {
    Deferred *deferred = array->allocation->deferred;
    const motif_view *view = &array->view;
    if (!array->allocation->pending || view->strided || view->scalar != deferred->view.scalar ||
        view->rank != deferred->view.rank ||
        memcmp(view->shape, deferred->view.shape, view->rank * sizeof *view->shape) != 0)
        return NULL;
    pthread_mutex_lock(&deferred->lock);
    if (array->allocation->pending && deferred->queue == queue_current_on(array_device(array)))
        return deferred;
    deferred_unlock(deferred);
    return NULL;
}

void deferred_unlock(Deferred *deferred) {
    pthread_mutex_unlock(&deferred->lock);
}

static motif_status compute(Deferred *deferred) {
    motif_array *whole;
    TRY(allocation_fulfil(deferred->allocation));
    TRY(array_over(deferred->allocation, 0, &deferred->view, &whole));
    motif_queue *current = motif_queue_use(deferred->queue);
    bool within_call = recording_swap_within_call(deferred->queue, false);
    deferred->computing = true;
    computing++;
    motif_status status = view_count(&whole->view) ? deferred->compute(deferred, whole) : MOTIF_OK;
    computing--;
    deferred->computing = false;
    recording_swap_within_call(deferred->queue, within_call);
    motif_queue_use(current);
    motif_array_release(whole);
    if (status == MOTIF_OK)
        let_go(deferred);
    return status;
}

static motif_status settle(Allocation *allocation) {
    Deferred *deferred = allocation->deferred;
    pthread_mutex_lock(&deferred->lock);
    motif_status status =
        allocation->pending && !deferred->computing ? compute(deferred) : MOTIF_OK;
    pthread_mutex_unlock(&deferred->lock);
    return status;
}

typedef struct {
    const Allocation *source;
    const motif_device *device;
    const motif_queue *queue;
} Wanted;

static bool is_wanted(const Deferred *deferred, Wanted wanted) {
    if (!wanted.source)
        return wanted.queue
                   ? deferred->queue == wanted.queue
                   : deferred->queue->device == wanted.device && !deferred->queue->recording;
    for (uint32_t i = 0; i < deferred->source_count; i++)
        if (deferred->sources[i]->allocation == wanted.source)
            return true;
    return false;
}

// A reference to one that is wanted, unless its last is just being released.
static Allocation *next_wanted(Wanted wanted) {
    Allocation *found = NULL;
    lock_list();
    for (Deferred *each = pending; each && !found; each = each->next) {
        uint32_t references = each->allocation->references;
        while (references && is_wanted(each, wanted) && !found)
            if (atomic_compare_exchange_weak(&each->allocation->references, &references,
                                             references + 1))
                found = each->allocation;
    }
    unlock_list();
    return found;
}

static motif_status settle_all(Wanted wanted) {
    motif_status status = MOTIF_OK;
    while (status == MOTIF_OK && pending) {
        Allocation *each = next_wanted(wanted);
        if (!each)
            break;
        status = settle(each);
        allocation_release(each);
    }
    return status;
}

motif_status allocation_settle(Allocation *allocation, bool writing) {
    if (allocation->pending)
        TRY(settle(allocation));
    return writing && allocation->readers ? settle_all((Wanted){allocation}) : MOTIF_OK;
}

motif_status deferred_flush(const motif_device *device, const motif_queue *queue) {
    return computing ? MOTIF_OK : settle_all((Wanted){NULL, device, queue});
}

void deferred_leave(const motif_queue *queue) {
    if (deferred_flush(queue->device, queue) == MOTIF_OK)
        return;
    // The failure comes again when they are used.
    lock_list();
    for (Deferred *each = pending; each; each = each->next)
        if (each->queue == queue)
            each->queue = queue->device->default_queue;
    unlock_list();
}
