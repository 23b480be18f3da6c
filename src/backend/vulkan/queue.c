// Queues. A submission costs as much as a dozen small dispatches, so commands gather in a batch
// until it is full, holds enough work, or is waited for. A queue has a ring of batches, which
// bounds both its memory and how far the host runs ahead.
#include "backend/vulkan/queue.h"

#include <stdlib.h>

enum { RING = 8 };

typedef struct {
    Recording recording;
    VkFence fence;
    VkSemaphore awaited; // from another lane, or null
    Mark mark;           // the latest that it completes, or 0
    uint32_t waiters;    // threads that are blocked on the fence
} Batch;

typedef struct {
    Recorder recorder;
    Lane *lane;
    bool timing; // a timer is running, which a gap between submissions would add to

    // The lock guards what follows, except the batch that is being recorded.
    pthread_mutex_t lock;
    pthread_cond_t woken;
    uint64_t retired, submitted; // counts of batches
    Mark marked, completed;
    VkResult failure; // once work is lost, nothing after it can be trusted
    Batch ring[RING];
} Queue;

static Batch *batch_at(Queue *queue, uint64_t number) {
    return &queue->ring[number % RING];
}

static void release_batch(Device *device, Batch *batch, bool ran) {
    recording_release(device, &batch->recording, ran);
    vulkan->DestroySemaphore(device->handle, batch->awaited, NULL);
    batch->awaited = VK_NULL_HANDLE;
}

// With the lock held.
static motif_status retire(Queue *queue) {
    Device *device = queue->recorder.device;
    while (queue->retired < queue->submitted && !queue->failure) {
        Batch *batch = batch_at(queue, queue->retired);
        VkResult result = vulkan->GetFenceStatus(device->handle, batch->fence);
        if (result == VK_NOT_READY)
            break;
        queue->failure = result;
        release_batch(device, batch, result == VK_SUCCESS);
        if (batch->mark && result == VK_SUCCESS)
            queue->completed = batch->mark;
        queue->retired++;
    }
    return vulkan_check(queue->failure, "run a queue's work");
}

// With the lock held, which it lets go of meanwhile.
static motif_status await_oldest(Queue *queue) {
    Batch *batch = batch_at(queue, queue->retired);
    batch->waiters++;
    pthread_mutex_unlock(&queue->lock);
    VkResult result =
        vulkan->WaitForFences(queue->recorder.device->handle, 1, &batch->fence, true, UINT64_MAX);
    pthread_mutex_lock(&queue->lock);
    if (--batch->waiters == 0)
        pthread_cond_broadcast(&queue->woken);
    if (result < 0)
        queue->failure = result;
    return retire(queue);
}

static motif_status claim_batch(Queue *queue, Batch **batch) {
    pthread_mutex_lock(&queue->lock);
    motif_status status = retire(queue);
    while (status == MOTIF_OK && queue->submitted - queue->retired == RING)
        status = await_oldest(queue);
    *batch = batch_at(queue, queue->submitted);
    while (status == MOTIF_OK && (*batch)->waiters)
        pthread_cond_wait(&queue->woken, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

static motif_status begin_batch(Recorder *recorder) {
    VkDevice device = recorder->device->handle;
    Batch *batch;
    TRY(claim_batch((Queue *)recorder, &batch));
    VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    TRY(vulkan_check(batch->fence ? vulkan->ResetFences(device, 1, &batch->fence)
                                  : vulkan->CreateFence(device, &info, NULL, &batch->fence),
                     "prepare a fence"));
    TRY(recording_begin(recorder->device, &batch->recording, false));
    batch->mark = 0;
    recorder->open = &batch->recording;
    return MOTIF_OK;
}

static VkResult submit_to(Lane *lane, const VkSubmitInfo *info, VkFence fence) {
    pthread_mutex_lock(&lane->lock);
    VkResult result = vulkan->QueueSubmit(lane->handle, 1, info, fence);
    pthread_mutex_unlock(&lane->lock);
    return result;
}

static motif_status submit_batch(Recorder *recorder) {
    Queue *queue = (Queue *)recorder;
    Batch *batch = (Batch *)recorder->open;
    recorder->open = NULL;
    VkPipelineStageFlags everything = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .waitSemaphoreCount = batch->awaited != VK_NULL_HANDLE,
                         .pWaitSemaphores = &batch->awaited,
                         .pWaitDstStageMask = &everything,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &batch->recording.commands};
    VkResult result = recording_end(&batch->recording);
    if (result == VK_SUCCESS)
        result = submit_to(queue->lane, &info, batch->fence);
    pthread_mutex_lock(&queue->lock);
    if (result == VK_SUCCESS)
        queue->submitted++;
    else
        queue->failure = result;
    pthread_mutex_unlock(&queue->lock);
    return vulkan_check(result, "submit work");
}

static motif_status flush(Queue *queue) {
    return queue->recorder.open ? submit_batch(&queue->recorder) : MOTIF_OK;
}

motif_status vulkan_queue_create(BackendDevice *opened, BackendQueue **created) {
    Device *device = (Device *)opened;
    Queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return error_out_of_memory();
    queue->recorder = (Recorder){device, .begin = begin_batch, .end = submit_batch};
    queue->lane = &device->lanes[atomic_fetch_add(&device->queues_made, 1) % device->lane_count];
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->woken, NULL);
    *created = (BackendQueue *)queue;
    return MOTIF_OK;
}

void vulkan_queue_destroy(BackendQueue *created) {
    Queue *queue = (Queue *)created;
    Device *device = queue->recorder.device;
    flush(queue);
    for (uint64_t i = queue->retired; i < queue->submitted; i++)
        vulkan->WaitForFences(device->handle, 1, &batch_at(queue, i)->fence, true, UINT64_MAX);
    for (Batch *batch = queue->ring; batch < queue->ring + RING; batch++) {
        release_batch(device, batch, false);
        recording_destroy(device, &batch->recording);
        vulkan->DestroyFence(device->handle, batch->fence, NULL);
    }
    pthread_cond_destroy(&queue->woken);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

Recorder *vulkan_queue_recorder(BackendQueue *queue) {
    return &((Queue *)queue)->recorder;
}

Lane *vulkan_queue_lane(BackendQueue *queue) {
    return ((Queue *)queue)->lane;
}

motif_status vulkan_queue_flush(BackendQueue *queue) {
    return flush((Queue *)queue);
}

motif_status vulkan_queue_nudge(BackendQueue *created) {
    Queue *queue = (Queue *)created;
    const Recording *open = queue->recorder.open;
    // Tens of microseconds of the device's time, or more.
    uint64_t enough = queue->recorder.device->adapter.work_limit >> 11;
    return open && open->load.work >= enough && !queue->timing ? flush(queue) : MOTIF_OK;
}

// Finishes all work, so that no part of a failed download is written after its caller has left.
static void drain(Queue *queue) {
    if (flush(queue) != MOTIF_OK)
        return;
    pthread_mutex_lock(&queue->lock);
    while (queue->retired < queue->submitted && await_oldest(queue) == MOTIF_OK)
        continue;
    pthread_mutex_unlock(&queue->lock);
}

motif_status vulkan_submit(BackendQueue *created, const Command *command) {
    Queue *queue = (Queue *)created;
    motif_status status = recorder_add(&queue->recorder, command);
    if (status != MOTIF_OK) {
        drain(queue);
        return status;
    }
    if (command->kind == COMMAND_TIMESTAMP)
        queue->timing = !command->timestamp.stop;
    return vulkan_queue_nudge(created);
}

motif_status vulkan_mark(BackendQueue *created, Mark *mark) {
    Queue *queue = (Queue *)created;
    TRY(flush(queue));
    pthread_mutex_lock(&queue->lock);
    *mark = ++queue->marked;
    VkResult failure = queue->failure;
    if (queue->retired < queue->submitted)
        batch_at(queue, queue->submitted - 1)->mark = *mark;
    else if (!failure)
        queue->completed = *mark;
    pthread_mutex_unlock(&queue->lock);
    return vulkan_check(failure, "run a queue's work");
}

motif_status vulkan_completed(BackendQueue *created, Mark *mark) {
    Queue *queue = (Queue *)created;
    pthread_mutex_lock(&queue->lock);
    motif_status status = retire(queue);
    *mark = queue->completed;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

motif_status vulkan_wait(BackendQueue *created, Mark mark) {
    Queue *queue = (Queue *)created;
    pthread_mutex_lock(&queue->lock);
    motif_status status = retire(queue);
    while (status == MOTIF_OK && queue->completed < mark)
        status = await_oldest(queue);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

// The mark's work is already submitted. On one lane that orders it, as every batch ends with a
// barrier; another lane signals a semaphore after all that it has.
motif_status vulkan_wait_for(BackendQueue *created, BackendQueue *other, Mark mark) {
    Queue *queue = (Queue *)created;
    Lane *lane = ((Queue *)other)->lane;
    (void)mark;
    if (lane == queue->lane)
        return MOTIF_OK;
    TRY(flush(queue));
    TRY(begin_batch(&queue->recorder));
    VkDevice device = queue->recorder.device->handle;
    VkSemaphore semaphore;
    VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    TRY(vulkan_check(vulkan->CreateSemaphore(device, &info, NULL, &semaphore), "order two queues"));
    VkSubmitInfo signal = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = 1,
                           .pSignalSemaphores = &semaphore};
    VkResult result = submit_to(lane, &signal, VK_NULL_HANDLE);
    if (result == VK_SUCCESS)
        ((Batch *)queue->recorder.open)->awaited = semaphore;
    else
        vulkan->DestroySemaphore(device, semaphore, NULL);
    return vulkan_check(result, "order two queues");
}
