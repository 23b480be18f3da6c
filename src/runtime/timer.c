// Timers: a pair of timestamps in a queue's work, or on a host device two readings of the clock.
#include "runtime/timer.h"

#include "runtime/deferred.h"

#include <stdlib.h>
#include <time.h>

typedef enum { TIMER_NEW, TIMER_RUNNING, TIMER_STOPPED } TimerState;

struct motif_timer {
    Tracked tracked;
    motif_queue *queue;
    BackendTimer *handle;
    TimerState state;
    double times[2];
};

static void destroy(Tracked *tracked) {
    motif_timer *timer = (motif_timer *)tracked;
    motif_device *device = tracked->device;
    if (!device->backend->host)
        device->backend->timer_destroy(device->handle, timer->handle);
    free(timer);
}

motif_status motif_timer_create(motif_queue *queue, motif_timer **result) {
    TRY(queue_running(&queue, "time"));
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

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

motif_status timer_stamp(motif_timer *timer, bool stop) {
    motif_queue *queue = timer->queue;
    if (queue->device->backend->host) {
        timer->times[stop] = seconds_now();
    } else {
        Command command = {COMMAND_TIMESTAMP, .timestamp = {timer->handle, stop}};
        TRY(queue_send_to_device(queue, &command, NULL));
        tracked_use(&timer->tracked, queue);
    }
    timer->state = stop ? TIMER_STOPPED : TIMER_RUNNING;
    return MOTIF_OK;
}

static motif_status stamp(motif_timer *timer, bool stop) {
    motif_queue *queue = timer->queue;
    TRY(device_open(queue->device));
    TRY(deferred_flush(queue->device, queue));
    pthread_mutex_lock(&queue->lock);
    motif_status status = timer_stamp(timer, stop);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

motif_status motif_timer_start(motif_timer *timer) {
    return stamp(timer, false);
}

motif_status motif_timer_stop(motif_timer *timer) {
    if (timer->state != TIMER_RUNNING)
        return error_set(MOTIF_ERROR_VALUE, "the timer is not running");
    return stamp(timer, true);
}

motif_status timer_await(motif_timer *timer, double *seconds) {
    motif_device *device = timer->queue->device;
    TRY(device_open(device));
    if (device->backend->host) {
        *seconds = timer->times[1] - timer->times[0];
        return MOTIF_OK;
    }
    TRY(queue_settle(timer->queue));
    return device->backend->timer_read(device->handle, timer->handle, seconds);
}

motif_status motif_timer_read(motif_timer *timer, double *seconds) {
    if (timer->state != TIMER_STOPPED)
        return error_set(MOTIF_ERROR_VALUE, "the timer has not been started and stopped");
    TRY(timer_await(timer, seconds));
    return queue_deliver(timer->queue);
}

void motif_timer_release(motif_timer *timer) {
    if (!timer)
        return;
    motif_queue *queue = timer->queue;
    tracked_retire(&timer->tracked);
    queue_drop(queue);
}
