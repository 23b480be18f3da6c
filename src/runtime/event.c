// Events and completion callbacks: both are a mark in a queue's work. A host device's work is
// complete as soon as it is queued, so its marks are all 0.
#include "runtime/queue.h"

#include <stdlib.h>

struct motif_event {
    motif_queue *queue;
    Mark mark;
};

typedef struct Notice {
    struct Notice *next;
    Mark mark;
    motif_completion *done;
    void *context;
} Notice;

motif_status motif_event_record(motif_queue *queue, motif_event **result) {
    TRY(queue_for_waiting(&queue, "put an event in"));
    Mark mark;
    pthread_mutex_lock(&queue->lock);
    motif_status status = queue_mark(queue, &mark);
    pthread_mutex_unlock(&queue->lock);
    TRY(status);
    motif_event *event = malloc(sizeof *event);
    if (!event)
        return error_out_of_memory();
    *event = (motif_event){queue_retain(queue), mark};
    *result = event;
    return MOTIF_OK;
}

motif_status motif_event_query(motif_event *event, bool *complete) {
    motif_queue *queue = event->queue;
    TRY(device_open(queue->device));
    TRY(queue_poll(queue, false));
    pthread_mutex_lock(&queue->lock);
    *complete = queue->complete >= event->mark;
    pthread_mutex_unlock(&queue->lock);
    return MOTIF_OK;
}

static motif_status finish(motif_queue *queue, Mark mark) {
    TRY(device_open(queue->device));
    TRY(queue_await(queue, mark));
    return queue_deliver(queue);
}

motif_status motif_event_synchronize(motif_event *event) {
    return finish(event->queue, event->mark);
}

void motif_event_release(motif_event *event) {
    if (event)
        queue_drop(event->queue);
    free(event);
}

motif_status motif_queue_wait(motif_queue *queue, motif_event *event) {
    TRY(queue_for_waiting(&queue, "wait for an event in"));
    motif_queue *other = event->queue;
    if (other == queue || event->mark == 0)
        return MOTIF_OK;
    if (other->device != queue->device) {
        TRY(device_open(other->device));
        return queue_await(other, event->mark);
    }
    pthread_mutex_lock(&queue->lock);
    queue->serial++;
    hazards_forget(&queue->hazards);
    motif_status status =
        queue->device->backend->wait_for(queue->handle, other->handle, event->mark);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

// A notice stays in the list until it is done, so the list is empty just when no thread serves it.
static void *serve_notices(void *context) {
    motif_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    for (Notice *notice; (notice = queue->notices); free(notice)) {
        pthread_mutex_unlock(&queue->lock);
        notice->done(notice->context, finish(queue, notice->mark));
        pthread_mutex_lock(&queue->lock);
        queue->notices = notice->next;
    }
    pthread_cond_broadcast(&queue->notified);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static motif_status add_notice(motif_queue *queue, Notice *notice) {
    TRY(queue_mark(queue, &notice->mark));
    if (!queue->notices) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve_notices, queue) != 0)
            return error_set(MOTIF_ERROR_MEMORY, "cannot start a thread for the queue's callbacks");
        pthread_detach(thread);
    }
    *(queue->notices ? &queue->last_notice->next : &queue->notices) = notice;
    queue->last_notice = notice;
    return MOTIF_OK;
}

motif_status motif_queue_notify(motif_queue *queue, motif_completion *done, void *context) {
    TRY(queue_for_waiting(&queue, "put a callback in"));
    if (queue->device->backend->host) {
        done(context, motif_queue_synchronize(queue));
        return MOTIF_OK;
    }
    Notice *notice = malloc(sizeof *notice);
    if (!notice)
        return error_out_of_memory();
    *notice = (Notice){.done = done, .context = context};
    pthread_mutex_lock(&queue->lock);
    motif_status status = add_notice(queue, notice);
    pthread_mutex_unlock(&queue->lock);
    if (status != MOTIF_OK)
        free(notice);
    return status;
}
