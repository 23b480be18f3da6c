// A queue gathers commands in one command buffer until a mark, and keeps those that it has
// committed until they are complete.
#include "backend/metal/device.h"

#include <stdlib.h>

void metal_queue_destroy(BackendQueue *queue) {
    AUTORELEASE_POOL;
    metal_commit(queue);
    while (queue->oldest)
        metal_finish(queue, UINT64_MAX);
    free(queue->batch);
    SEND(queue->event, release);
    SEND(queue->queue, release);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

motif_status metal_queue_create(BackendDevice *device, BackendQueue **made) {
    AUTORELEASE_POOL;
    BackendQueue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return error_out_of_memory();
    pthread_mutex_init(&queue->lock, NULL);
    queue->device = device;
    queue->queue = SEND(device->device, new_queue);
    queue->event = SEND(device->device, new_event);
    if (!queue->queue || !queue->event) {
        metal_queue_destroy(queue);
        return metal_failure(NULL, "make a queue");
    }
    *made = queue;
    return MOTIF_OK;
}

motif_status metal_open_commands(BackendQueue *queue) {
    if (!queue->batch)
        queue->batch = malloc(sizeof *queue->batch);
    if (!queue->batch)
        return error_out_of_memory();
    if (!queue->commands)
        queue->commands = SEND(SEND(queue->queue, command_buffer), retain);
    return queue->commands ? MOTIF_OK : metal_failure(NULL, "make a command buffer");
}

motif_status metal_open_encoder(BackendQueue *queue) {
    TRY(metal_open_commands(queue));
    if (!queue->encoder)
        queue->encoder = SEND(SEND(queue->commands, encoder), retain);
    return queue->encoder ? MOTIF_OK : metal_failure(NULL, "make an encoder");
}

void metal_close_encoder(BackendQueue *queue) {
    SEND(queue->encoder, end_encoding);
    SEND(queue->encoder, release);
    queue->encoder = NULL;
}

void metal_commit(BackendQueue *queue) {
    if (!queue->commands)
        return;
    metal_close_encoder(queue);
    Batch *batch = queue->batch;
    SEND(queue->commands, commit);
    pthread_mutex_lock(&queue->lock);
    *batch = (Batch){.commands = queue->commands, .mark = queue->marked + 1};
    *(queue->oldest ? &queue->newest->next : &queue->oldest) = batch;
    queue->newest = batch;
    pthread_mutex_unlock(&queue->lock);
    queue->commands = NULL;
    queue->batch = NULL;
    queue->encoded = 0;
}

motif_status metal_mark(BackendQueue *queue, Mark *mark) {
    AUTORELEASE_POOL;
    TRY(metal_open_commands(queue));
    metal_close_encoder(queue);
    SEND(queue->commands, signal_event, queue->event, queue->marked + 1);
    metal_commit(queue);
    pthread_mutex_lock(&queue->lock);
    *mark = ++queue->marked;
    pthread_mutex_unlock(&queue->lock);
    return MOTIF_OK;
}

static motif_status failure_of(Id commands) {
    Id error = SEND(commands, error);
    motif_status status = metal_failure(error, "finish its work");
    return SEND(error, code) == MTL_ERROR_OUT_OF_MEMORY
               ? error_set(MOTIF_ERROR_MEMORY, "%s", motif_last_error()->message)
               : status;
}

// Drops the batches at the front that have ended, and reports a failure among them. The queue is
// locked.
static motif_status retire(BackendQueue *queue) {
    motif_status result = MOTIF_OK;
    while (queue->oldest && result == MOTIF_OK) {
        Batch *batch = queue->oldest;
        NsUInteger status = SEND(batch->commands, status);
        if (status < MTL_STATUS_COMPLETED)
            break;
        if (status == MTL_STATUS_ERROR)
            result = failure_of(batch->commands);
        queue->oldest = batch->next;
        SEND(batch->commands, release);
        free(batch);
    }
    return result;
}

// A batch signals its mark a moment before it counts as complete, and another queue's work may have
// finished by then. It must not seem to have finished first.
motif_status metal_completed(BackendQueue *queue, Mark *mark) {
    AUTORELEASE_POOL;
    TRY(metal_finish(queue, SEND(queue->event, signalled)));
    pthread_mutex_lock(&queue->lock);
    motif_status status = retire(queue);
    *mark = queue->oldest ? queue->oldest->mark - 1 : queue->marked;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

motif_status metal_finish(BackendQueue *queue, Mark mark) {
    for (;;) {
        pthread_mutex_lock(&queue->lock);
        motif_status status = retire(queue);
        const Batch *next = queue->oldest;
        OWNED Id commands = next && next->mark <= mark ? SEND(next->commands, retain) : NULL;
        pthread_mutex_unlock(&queue->lock);
        if (status != MOTIF_OK || !commands)
            return status;
        SEND(commands, wait);
    }
}

motif_status metal_wait(BackendQueue *queue, Mark mark) {
    AUTORELEASE_POOL;
    return metal_finish(queue, mark);
}

motif_status metal_wait_for(BackendQueue *queue, BackendQueue *other, Mark mark) {
    AUTORELEASE_POOL;
    TRY(metal_open_commands(queue));
    metal_close_encoder(queue);
    SEND(queue->commands, await_event, other->event, mark);
    return MOTIF_OK;
}
