// The life of queues, and submitting to them.
#include "runtime/queue.h"

#include "runtime/allocation.h"
#include "runtime/deferred.h"
#include "runtime/output.h"
#include "runtime/profile.h"
#include "runtime/recording.h"
#include "runtime/scratch.h"
#include "runtime/texture.h"

#include <stdlib.h>

static _Thread_local motif_queue *current;

motif_queue *queue_current(void) {
    return current;
}

motif_queue *motif_queue_use(motif_queue *queue) {
    motif_queue *previous = current;
    current = queue;
    return previous;
}

motif_device *motif_queue_device(const motif_queue *queue) {
    return queue->device;
}

// A host kernel calls `interrupted` under the lock, and in Python that runs signal handlers, which
// may use the queue.
static void init_locks(motif_queue *queue) {
    mutex_init_recursive(&queue->lock);
    pthread_cond_init(&queue->notified, NULL);
}

void queue_after_fork(motif_queue *queue) {
    init_locks(queue);
    report_after_fork(&queue->report);
}

static void destroy(motif_queue *queue) {
    motif_device *device = queue->device;
    device->backend->queue_destroy(queue->handle);
    report_release(&queue->report, device);
    pthread_cond_destroy(&queue->notified);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static bool take_slot(motif_queue *queue) {
    motif_device *device = queue->device;
    pthread_mutex_lock(&device->lock);
    while (queue->slot < MAX_QUEUES && device->queues[queue->slot])
        queue->slot++;
    if (queue->slot < MAX_QUEUES) {
        device->queues[queue->slot] = queue;
        device->queue_count++;
    }
    pthread_mutex_unlock(&device->lock);
    return queue->slot < MAX_QUEUES;
}

// Takes over the back end's queue, even if it fails.
static motif_status queue_around(motif_device *device, BackendQueue *handle, bool adopted,
                                 motif_queue **result) {
    motif_queue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        device->backend->queue_destroy(handle);
        return error_out_of_memory();
    }
    queue->device = device;
    queue->handle = handle;
    queue->adopted = adopted;
    queue->references = 1;
    init_locks(queue);
    if (!take_slot(queue)) {
        destroy(queue);
        return error_set(MOTIF_ERROR_VALUE, "%s already has %d queues, which is the limit",
                         device->id, MAX_QUEUES);
    }
    *result = queue;
    return MOTIF_OK;
}

motif_status queue_create(motif_device *device, motif_queue **queue) {
    BackendQueue *handle = NULL;
    TRY(device->backend->queue_create(device->handle, &handle));
    return queue_around(device, handle, false, queue);
}

motif_status motif_queue_adopt(motif_device *device, void *stream, motif_queue **queue) {
    TRY(device_resolve(&device));
    if (!device->backend->queue_adopt)
        return error_set(MOTIF_ERROR_VALUE, "%s has no streams to adopt", device->id);
    TRY(deferred_before_new_queue(device));
    BackendQueue *handle;
    TRY(device->backend->queue_adopt(device->handle, stream, &handle));
    return queue_around(device, handle, true, queue);
}

void *motif_queue_stream(const motif_queue *queue) {
    const Backend *backend = queue->device->backend;
    return backend->queue_stream && !queue->recording ? backend->queue_stream(queue->handle) : NULL;
}

motif_status motif_queue_create(motif_device *device, motif_queue **queue) {
    TRY(device_resolve(&device));
    TRY(deferred_before_new_queue(device));
    return queue_create(device, queue);
}

motif_status motif_device_queue(motif_device *device, motif_queue **queue) {
    TRY(device_resolve(&device));
    *queue = device->default_queue;
    return MOTIF_OK;
}

motif_queue *queue_retain(motif_queue *queue) {
    return queue_at(queue->device, queue->slot);
}

motif_queue *queue_at(motif_device *device, uint32_t slot) {
    return slot ? queue_next(device, (uint64_t)1 << slot, NULL) : device->default_queue;
}

motif_queue *queue_next(motif_device *device, uint64_t slots, motif_queue *previous) {
    uint32_t slot = previous ? previous->slot + 1 : 0;
    queue_drop(previous);
    motif_queue *queue = NULL;
    pthread_mutex_lock(&device->lock);
    for (; !queue && slot < MAX_QUEUES; slot++)
        queue = slots >> slot & 1 ? device->queues[slot] : NULL;
    if (queue && queue->slot)
        queue->references++;
    pthread_mutex_unlock(&device->lock);
    return queue;
}

void queue_drop(motif_queue *queue) {
    if (!queue || queue->slot == 0)
        return;
    motif_device *device = queue->device;
    pthread_mutex_lock(&device->lock);
    bool last = --queue->references == 0;
    if (last) {
        device->queues[queue->slot] = NULL;
        device->queue_count--;
    }
    pthread_mutex_unlock(&device->lock);
    if (last && device->health != DEVICE_FORKED) {
        queue_settle(queue);
        destroy(queue);
    }
}

void queue_leave(motif_queue *queue) {
    deferred_leave(queue);
    if (current == queue)
        current = NULL;
}

void motif_queue_release(motif_queue *queue) {
    if (!queue || queue->slot == 0 || queue->device->health == DEVICE_FORKED)
        return;
    queue_leave(queue);
    pthread_mutex_lock(&queue->lock);
    while (queue->notices)
        pthread_cond_wait(&queue->notified, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    scratch_drop(queue);
    if (queue_settle(queue) == MOTIF_OK && queue_deliver(queue) != MOTIF_OK)
        output_warn("a queue was released with a fault: %s", motif_last_error()->message);
    queue_drop(queue);
}

motif_queue *queue_current_on(const motif_device *device) {
    return current && current->device == device ? current : device->default_queue;
}

motif_status queue_resolve(motif_device *device, motif_queue *given, motif_queue **queue) {
    if (device->health != DEVICE_WORKING || !device->default_queue)
        TRY(device_open(device));
    if (given && given->device != device)
        return error_set(MOTIF_ERROR_VALUE, "the queue is on %s, but the work is for %s",
                         given->device->id, device->id);
    *queue = given ?: queue_current_on(device);
    return MOTIF_OK;
}

motif_status queue_require_running(const motif_queue *queue, const char *action) {
    if (queue->recording)
        return error_set(MOTIF_ERROR_VALUE, "cannot %s a graph that is being recorded", action);
    return device_open(queue->device);
}

motif_status queue_running(motif_queue **queue, const char *action) {
    if (!*queue) {
        motif_device *device;
        TRY(device_default(&device));
        TRY(queue_resolve(device, NULL, queue));
    }
    return queue_require_running(*queue, action);
}

motif_status queue_require_uncaptured(const motif_queue *queue, const char *work) {
    if (queue->adopted && queue->device->backend->queue_is_captured(queue->handle))
        return error_set(MOTIF_ERROR_VALUE,
                         "another library's graph cannot capture %s, whose memory would not last",
                         work);
    return MOTIF_OK;
}

motif_status queue_bind_report(motif_queue *queue, const Command *command, const Loaded *code) {
    if (!code)
        return MOTIF_OK;
    // The bindings are the submitter's own, and constant only to the back end.
    Range *bindings = (Range *)command->dispatch.bindings;
    for (uint32_t i = 0; i < code->artifact.bindings.count; i++)
        if (code->artifact.bindings.items[i].kind == BINDING_REPORT)
            return report_range(&queue->report, queue->device, &bindings[i]);
    return MOTIF_OK;
}

motif_status queue_send_to_device(motif_queue *queue, Command *command, const Loaded *code) {
    const Backend *backend = queue->device->backend;
    if (command->kind == COMMAND_UPLOAD || command->kind == COMMAND_DOWNLOAD)
        TRY(queue_require_uncaptured(queue, "a transfer to or from the host"));
    if (code && artifact_binds_uniforms(&code->artifact))
        TRY(queue_require_uncaptured(queue, "a launch with so many bytes of values"));
    if (code)
        TRY(queue_load_textures(queue, command, code));
    Touch touches[MAX_TOUCHES];
    uint32_t count = command_touches(command, code, touches);
    queue->serial++;
    for (uint32_t i = 0; i < count; i++) {
        Allocation *allocation = allocation_of(touches[i].range.memory);
        tracked_use(&allocation->tracked, queue);
        if (touches[i].written)
            textures_note_write(allocation);
    }
    if (backend->needs_barriers)
        command->barrier = hazards_add(&queue->hazards, touches, count);
    motif_status status = backend->submit(queue->handle, command);
    if (status != MOTIF_OK)
        hazards_forget(&queue->hazards);
    return status;
}

motif_status queue_load_textures(motif_queue *queue, const Command *command, const Loaded *code) {
    for (uint32_t i = 0; i < code->artifact.bindings.count; i++) {
        const Binding *binding = &code->artifact.bindings.items[i];
        Command load;
        if (binding->kind != BINDING_TEXTURE ||
            !texture_needs_load(command->dispatch.bindings[i], queue, &load))
            continue;
        motif_status status = queue_send_to_device(queue, &load, NULL);
        if (status != MOTIF_OK) {
            textures_note_write(allocation_of(load.copy.from.memory));
            return status;
        }
    }
    return MOTIF_OK;
}

static motif_status interpret(const motif_device *runner, const Command *command) {
    motif_queue *queue = runner->default_queue;
    pthread_mutex_lock(&queue->lock);
    motif_status status = runner->backend->submit(queue->handle, command);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

// The findings are taken under the same lock, so that they reach the thread that caused them.
static motif_status submit_to_host(motif_queue *queue, const Command *command, const Loaded *code,
                                   Findings **findings) {
    motif_status status = code && code->runner != queue->device
                              ? interpret(code->runner, command)
                              : queue->device->backend->submit(queue->handle, command);
    if (report_is_written(&queue->report))
        *findings = report_take_at_once(&queue->report, queue->device);
    return status;
}

motif_status queue_send(motif_queue *queue, Command *command, const Loaded *code,
                        motif_timer *timer) {
    Findings *findings = NULL;
    pthread_mutex_lock(&queue->lock);
    motif_status status = queue_bind_report(queue, command, code);
    if (status == MOTIF_OK && timer)
        status = timer_stamp(timer, false);
    if (status == MOTIF_OK)
        status = queue->device->backend->host ? submit_to_host(queue, command, code, &findings)
                                              : queue_send_to_device(queue, command, code);
    if (status == MOTIF_OK && timer)
        status = timer_stamp(timer, true);
    pthread_mutex_unlock(&queue->lock);
    return findings ? findings_deliver(findings, status) : status;
}

motif_status queue_submit(motif_queue *queue, Command *command, const Loaded *code) {
    if (queue->recording)
        return recording_add(queue, command, code);
    return profile_is_running() ? profile_submit(queue, command, code)
                                : queue_send(queue, command, code, NULL);
}
