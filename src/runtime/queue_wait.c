// Waiting for queues. The lock is not held while a thread waits, so that others can submit.
#include "runtime/deferred.h"
#include "runtime/queue.h"

// Nothing more runs on a lost device, so all that its queues held can go.
static motif_status note(motif_queue *queue, motif_status status) {
    if (status == MOTIF_ERROR_DEVICE) {
        device_lose(queue->device);
        parked_cover(&queue->parked, queue->marked);
        queue->complete = queue->marked;
        queue->complete_serial = queue->marked_serial = queue->serial;
    }
    return status;
}

static void reach(motif_queue *queue, Mark complete) {
    if (complete > queue->complete)
        queue->complete = complete;
    if (queue->complete >= queue->marked)
        queue->complete_serial = queue->marked_serial;
}

motif_status queue_mark(motif_queue *queue, Mark *mark) {
    if (queue->marked_serial != queue->serial || queue->adopted) {
        TRY(note(queue, queue->device->backend->mark(queue->handle, mark)));
        queue->marked = *mark;
        queue->marked_serial = queue->serial;
    }
    parked_cover(&queue->parked, queue->marked);
    *mark = queue->marked;
    return MOTIF_OK;
}

static motif_status poll_locked(motif_queue *queue, bool start_work) {
    Mark mark;
    if (start_work)
        TRY(queue_mark(queue, &mark));
    if (queue->complete >= queue->marked)
        return MOTIF_OK;
    TRY(note(queue, queue->device->backend->completed(queue->handle, &mark)));
    reach(queue, mark);
    return MOTIF_OK;
}

motif_status queue_poll(motif_queue *queue, bool start_work) {
    pthread_mutex_lock(&queue->lock);
    motif_status status = poll_locked(queue, start_work);
    pthread_mutex_unlock(&queue->lock);
    parked_sweep(queue);
    return status;
}

// The report buffer can be read and cleared only while no kernel runs. It is rarely written, so
// this second wait keeps the lock.
static motif_status collect_report(motif_queue *queue) {
    if (!report_is_written(&queue->report))
        return MOTIF_OK;
    Mark mark;
    TRY(queue_mark(queue, &mark));
    if (mark > queue->complete)
        TRY(note(queue, queue->device->backend->wait(queue->handle, mark)));
    reach(queue, mark);
    report_collect(&queue->report, queue->device);
    return MOTIF_OK;
}

static motif_status await_locked(motif_queue *queue, Mark mark) {
    if (mark > queue->complete) {
        pthread_mutex_unlock(&queue->lock);
        motif_status status = queue->device->backend->wait(queue->handle, mark);
        pthread_mutex_lock(&queue->lock);
        TRY(note(queue, status));
        reach(queue, mark);
    }
    return collect_report(queue);
}

motif_status queue_await(motif_queue *queue, Mark mark) {
    pthread_mutex_lock(&queue->lock);
    motif_status status = await_locked(queue, mark);
    pthread_mutex_unlock(&queue->lock);
    parked_sweep(queue);
    return status;
}

motif_status queue_settle(motif_queue *queue) {
    Mark mark = 0;
    pthread_mutex_lock(&queue->lock);
    motif_status status = queue_mark(queue, &mark);
    if (status == MOTIF_OK)
        status = await_locked(queue, mark);
    pthread_mutex_unlock(&queue->lock);
    parked_sweep(queue);
    return status;
}

motif_status queue_deliver(motif_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    Findings *findings = report_take(&queue->report);
    pthread_mutex_unlock(&queue->lock);
    return findings ? findings_deliver(findings, MOTIF_OK) : MOTIF_OK;
}

motif_status motif_queue_flush(motif_queue *queue) {
    if (queue && queue->recording)
        return MOTIF_OK;
    TRY(queue_for_waiting(&queue, "flush"));
    return queue_poll(queue, true);
}

motif_status queue_for_waiting(motif_queue **queue, const char *action) {
    TRY(queue_running(queue, action));
    return deferred_flush((*queue)->device, *queue);
}

motif_status motif_queue_synchronize(motif_queue *queue) {
    TRY(queue_for_waiting(&queue, "wait for"));
    TRY(queue_settle(queue));
    return queue_deliver(queue);
}

// After one fault the other queues keep theirs, for their next wait.
motif_status queues_synchronize(motif_device *device, uint64_t slots) {
    TRY(device_open(device));
    motif_status status = MOTIF_OK;
    EACH_QUEUE(queue, device, slots) {
        status = status ? status : queue_settle(queue);
    }
    EACH_QUEUE(queue, device, slots) {
        status = status ? status : queue_deliver(queue);
    }
    return status;
}

motif_status motif_device_synchronize(motif_device *device) {
    TRY(device_resolve(&device));
    TRY(deferred_flush(device, NULL));
    return queues_synchronize(device, UINT64_MAX);
}
