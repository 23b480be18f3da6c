// Timers: a pair of timestamps in a queue's work, or on a host device two readings of the clock.
#include "runtime/deferred.h"
#include "runtime/queue.h"

#include <stdlib.h>
#include <time.h>

typedef enum { TIMER_NEW, TIMER_RUNNING, TIMER_STOPPED } TimerState;

struct motif_timer {
    Tracked tracked;
    motif_queue *queue;
    BackendTimer *handle;
    TimerState state;
    struct timespec times[2];
};

static void destroy(Tracked *tracked) {
    motif_timer *timer = (motif_timer *)tracked;
    motif_device *device = tracked->device;
    if (!device->backend->host)
        device->backend->timer_destroy(device->handle, timer->handle);
    free(timer);
}

motif_status motif_timer_create(motif_queue *queue, motif_timer **result) {
    TRY(queue_for_waiting(&queue, "time"));
    motif_device *device = queue->device;
    motif_timer *timer = calloc(1, sizeof *timer);
    if (!timer)
        return error_out_of_memory();
    motif_status status = MOTIF_OK;
    if (!device->backend->host)
        status = device->backend->timer_create(device->handle, &timer->handle);
    if (status != MOTIF_OK) {
        free(timer);
        return status;
    }
    timer->tracked = (Tracked){.device = device, .destroy = destroy};
    timer->queue = queue_retain(queue);
    *result = timer;
    return MOTIF_OK;
}

static motif_status stamp(motif_timer *timer, bool stop) {
    motif_queue *queue = timer->queue;
    TRY(device_open(queue->device));
    TRY(deferred_flush(queue->device, queue));
    if (queue->device->backend->host) {
        clock_gettime(CLOCK_MONOTONIC, &timer->times[stop]);
    } else {
        Command command = {COMMAND_TIMESTAMP, .timestamp = {timer->handle, stop}};
        TRY(queue_submit(queue, &command, NULL));
        pthread_mutex_lock(&queue->lock);
        tracked_use(&timer->tracked, queue);
        pthread_mutex_unlock(&queue->lock);
    }
    timer->state = stop ? TIMER_STOPPED : TIMER_RUNNING;
    return MOTIF_OK;
}

motif_status motif_timer_start(motif_timer *timer) {
    return stamp(timer, false);
}

motif_status motif_timer_stop(motif_timer *timer) {
    if (timer->state != TIMER_RUNNING)
        return error_set(MOTIF_ERROR_VALUE, "the timer is not running");
    return stamp(timer, true);
}

motif_status motif_timer_read(motif_timer *timer, double *seconds) {
    if (timer->state != TIMER_STOPPED)
        return error_set(MOTIF_ERROR_VALUE, "the timer has not been started and stopped");
    TRY(motif_queue_synchronize(timer->queue));
    motif_device *device = timer->queue->device;
    if (!device->backend->host)
        return device->backend->timer_read(device->handle, timer->handle, seconds);
    *seconds = (double)(timer->times[1].tv_sec - timer->times[0].tv_sec) +
               (double)(timer->times[1].tv_nsec - timer->times[0].tv_nsec) * 1e-9;
    return MOTIF_OK;
}

void motif_timer_release(motif_timer *timer) {
    if (!timer)
        return;
    motif_queue *queue = timer->queue;
    tracked_retire(&timer->tracked);
    queue_drop(queue);
}
