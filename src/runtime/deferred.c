#include "runtime/deferred.h"

#include "runtime/queue.h"
#include "runtime/recording.h"

#include <stdlib.h>

enum { MAX_BORROWED = 3 * MAX_DEFERRED_SOURCES };

// What one thread's fusion reads. It is listed while `count` is not 0.
typedef struct Borrower {
    uint32_t depth, count;
    Allocation *sources[MAX_BORROWED];
    struct Borrower *next;
} Borrower;

// For both lists. No other lock is taken, and nothing is called, while this one is held.
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t given_back = PTHREAD_COND_INITIALIZER;
static Deferred *_Atomic pending;
static Borrower *borrowers;
static _Thread_local Borrower this_thread;

// Computing one may wait for a queue, and must not then start on the others.
static _Thread_local uint32_t computing;

static void lock_list(void) {
    pthread_mutex_lock(&listing);
}

static void unlock_list(void) {
    pthread_mutex_unlock(&listing);
}

// The child lacks the threads that were computing or fusing.
static void in_child(void) {
    for (Deferred *each = pending; each; each = each->next) {
        mutex_init_recursive(&each->lock);
        each->computing = false;
    }
    this_thread.next = NULL;
    borrowers = this_thread.count ? &this_thread : NULL;
    pthread_cond_init(&given_back, NULL);
    unlock_list();
}

static void guard_forks(void) {
    pthread_atfork(lock_list, unlock_list, in_child);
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
    mutex_init_recursive(&deferred->lock);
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

void fusion_begin(void) {
    this_thread.depth++;
}

static bool borrow(const Deferred *deferred) {
    Borrower *self = &this_thread;
    if (self->count + deferred->source_count > MAX_BORROWED)
        return false;
    lock_list();
    for (uint32_t i = 0; i < deferred->source_count; i++) {
        if (!self->count) {
            self->next = borrowers;
            borrowers = self;
        }
        Allocation *source = allocation_retain(deferred->sources[i]->allocation);
        source->readers++;
        self->sources[self->count++] = source;
    }
    unlock_list();
    return true;
}

void fusion_end(void) {
    Borrower *self = &this_thread, **link = &borrowers;
    if (--self->depth || !self->count)
        return;
    lock_list();
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pthread_cond_broadcast(&given_back);
    unlock_list();
    // A release may call back into the library, and so fuse again.
    Borrower ended = *self;
    self->count = 0;
    for (uint32_t i = 0; i < ended.count; i++) {
        ended.sources[i]->readers--;
        allocation_release(ended.sources[i]);
    }
}

Deferred *deferred_lock(const motif_array *array) {
    Deferred *deferred = array->allocation->deferred;
    const motif_view *view = &array->view;
    if (!array->allocation->pending || view->strided || view->scalar != deferred->view.scalar ||
        !same_shape(view, &deferred->view))
        return NULL;
    pthread_mutex_lock(&deferred->lock);
    if (array->allocation->pending && deferred->queue == queue_current_on(array_device(array)) &&
        borrow(deferred))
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
static Allocation *find_wanted(Wanted wanted) {
    for (Deferred *each = pending; each; each = each->next) {
        uint32_t references = each->allocation->references;
        while (references && is_wanted(each, wanted))
            if (atomic_compare_exchange_weak(&each->allocation->references, &references,
                                             references + 1))
                return each->allocation;
    }
    return NULL;
}

static bool is_borrowed(const Allocation *source) {
    for (const Borrower *each = borrowers; each; each = each->next)
        for (uint32_t i = 0; i < each->count; i++)
            if (each->sources[i] == source)
                return true;
    return false;
}

// A fusion may leave another pending array behind it. A borrower waited for what it writes before
// it borrowed, and does not wait again, so no two threads wait for each other.
static Allocation *next_wanted(Wanted wanted) {
    Allocation *found;
    lock_list();
    while (!(found = find_wanted(wanted)) && !this_thread.count && is_borrowed(wanted.source))
        pthread_cond_wait(&given_back, &listing);
    unlock_list();
    return found;
}

static motif_status settle_all(Wanted wanted) {
    for (Allocation *each; (each = next_wanted(wanted));) {
        motif_status status = settle(each);
        allocation_release(each);
        TRY(status);
    }
    return MOTIF_OK;
}

motif_status allocation_settle(Allocation *allocation, bool writing) {
    if (allocation->pending)
        TRY(settle(allocation));
    return writing && allocation->readers ? settle_all((Wanted){allocation}) : MOTIF_OK;
}

motif_status deferred_flush(const motif_device *device, const motif_queue *queue) {
    return computing || !pending ? MOTIF_OK : settle_all((Wanted){NULL, device, queue});
}

motif_status deferred_before_wait(motif_device *device) {
    if (!pending || device->info.host)
        return MOTIF_OK;
    if (device->queue_count > 1)
        return deferred_flush(device, NULL);
    device->overdue = true;
    return MOTIF_OK;
}

motif_status deferred_before_new_queue(motif_device *device) {
    if (!device->overdue)
        return MOTIF_OK;
    TRY(deferred_flush(device, NULL));
    TRY(queue_settle(device->default_queue));
    device->overdue = false;
    return MOTIF_OK;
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
