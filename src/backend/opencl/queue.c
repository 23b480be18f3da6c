#include "backend/opencl/queue.h"

#include <stdlib.h>

motif_status opencl_queue_create(BackendDevice *opened, BackendQueue **created) {
    OpenclQueue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return error_out_of_memory();
    queue->device = (OpenclDevice *)opened;
    cl_int result;
    queue->handle = opencl->CreateCommandQueue(queue->device->context, queue->device->id,
                                               CL_QUEUE_PROFILING_ENABLE, &result);
    if (result != CL_SUCCESS) {
        free(queue);
        return opencl_check(result, "make a queue");
    }
    pthread_mutex_init(&queue->lock, NULL);
    *created = (BackendQueue *)queue;
    return MOTIF_OK;
}

static cl_event *event_of(OpenclQueue *queue, Mark mark) {
    return &queue->events[mark % MARKS_IN_FLIGHT];
}

// With the lock held.
static void retire_to(OpenclQueue *queue, Mark mark) {
    while (queue->completed < mark)
        opencl->ReleaseEvent(*event_of(queue, ++queue->completed));
}

void opencl_queue_destroy(BackendQueue *created) {
    OpenclQueue *queue = (OpenclQueue *)created;
    opencl->Finish(queue->handle);
    retire_to(queue, queue->marked);
    opencl->ReleaseCommandQueue(queue->handle);
    pthread_mutex_destroy(&queue->lock);
    free(queue->loans.items);
    free(queue);
}

// A reference to the mark's event, or NULL if it is known to be complete.
static cl_event pending_event(OpenclQueue *queue, Mark mark) {
    pthread_mutex_lock(&queue->lock);
    cl_event event = mark > queue->completed ? *event_of(queue, mark) : NULL;
    if (event)
        opencl->RetainEvent(event);
    pthread_mutex_unlock(&queue->lock);
    return event;
}

motif_status opencl_wait(BackendQueue *created, Mark mark) {
    OpenclQueue *queue = (OpenclQueue *)created;
    cl_event event = pending_event(queue, mark);
    if (!event)
        return MOTIF_OK;
    cl_int result = opencl->WaitForEvents(1, &event);
    opencl->ReleaseEvent(event);
    TRY(opencl_check(result, "run a queue's work"));
    pthread_mutex_lock(&queue->lock);
    retire_to(queue, mark);
    pthread_mutex_unlock(&queue->lock);
    return MOTIF_OK;
}

motif_status opencl_mark(BackendQueue *created, Mark *mark) {
    OpenclQueue *queue = (OpenclQueue *)created;
    const char *action = "start a queue's work";
    if (queue->marked >= MARKS_IN_FLIGHT)
        TRY(opencl_wait(created, queue->marked + 1 - MARKS_IN_FLIGHT));
    TRY(opencl_check(loans_return(&queue->loans, queue->handle), action));
    cl_event event;
    TRY(opencl_check(opencl->EnqueueMarkerWithWaitList(queue->handle, 0, NULL, &event), action));
    pthread_mutex_lock(&queue->lock);
    *mark = ++queue->marked;
    *event_of(queue, *mark) = event;
    pthread_mutex_unlock(&queue->lock);
    return opencl_check(opencl->Flush(queue->handle), action);
}

motif_status opencl_completed(BackendQueue *created, Mark *mark) {
    OpenclQueue *queue = (OpenclQueue *)created;
    cl_int state = CL_COMPLETE; // below it are errors, and above it the steps before it
    pthread_mutex_lock(&queue->lock);
    while (state == CL_COMPLETE && queue->completed < queue->marked) {
        cl_int result =
            opencl->GetEventInfo(*event_of(queue, queue->completed + 1),
                                 CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        if (result != CL_SUCCESS)
            state = result;
        if (state == CL_COMPLETE)
            retire_to(queue, queue->completed + 1);
    }
    *mark = queue->completed;
    pthread_mutex_unlock(&queue->lock);
    return state < CL_COMPLETE ? opencl_check(state, "run a queue's work") : MOTIF_OK;
}

motif_status opencl_wait_for(BackendQueue *created, BackendQueue *other, Mark mark) {
    OpenclQueue *queue = (OpenclQueue *)created;
    cl_event event = pending_event((OpenclQueue *)other, mark);
    if (!event)
        return MOTIF_OK;
    cl_int result = opencl->EnqueueBarrierWithWaitList(queue->handle, 1, &event, NULL);
    opencl->ReleaseEvent(event);
    return opencl_check(result, "order two queues");
}
