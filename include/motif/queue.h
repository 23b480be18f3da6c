// Queues, and the events and timers that mark places in their work.
//
// Work on one queue takes effect in order. Work on different queues is ordered only by events. A
// kernel's fault is reported once, by the next call that waits for its queue.
//
// Wherever a queue may be NULL, it means the thread's current queue if that is on the right device,
// and otherwise the device's default queue.
#ifndef MOTIF_QUEUE_H
#define MOTIF_QUEUE_H

#include <motif/device.h>

typedef struct motif_queue motif_queue;
typedef struct motif_event motif_event;
typedef struct motif_timer motif_timer;

// The device's default queue, which is never released.
MOTIF_API motif_status motif_device_queue(motif_device *device, motif_queue **queue);
// A device has up to 64 queues at once.
MOTIF_API motif_status motif_queue_create(motif_device *device, motif_queue **queue);
// A queue that runs in another library's stream: a CUstream, where NULL is the legacy default one.
// The stream must outlast it. Its waits and events cover that library's work too. While that
// library captures the stream, work that needs scratch arrays or host memory is refused.
MOTIF_API motif_status motif_queue_adopt(motif_device *device, void *stream, motif_queue **queue);
// The queue's CUstream, or NULL if it has none.
MOTIF_API void *motif_queue_stream(const motif_queue *queue);
// Waits for its work. It must not be another thread's current queue.
MOTIF_API void motif_queue_release(motif_queue *queue);
MOTIF_API motif_device *motif_queue_device(const motif_queue *queue);

// Makes `queue` (which may be NULL) the calling thread's current queue, and so its device the
// thread's default. Returns the previous one.
MOTIF_API motif_queue *motif_queue_use(motif_queue *queue);

// Starts any work that is being held back for batching.
MOTIF_API motif_status motif_queue_flush(motif_queue *queue);
MOTIF_API motif_status motif_queue_synchronize(motif_queue *queue);
// Holds the queue's later work until the event. For another device's event, the caller waits.
MOTIF_API motif_status motif_queue_wait(motif_queue *queue, motif_event *event);

// Calls `done` once the work queued so far is complete, on a thread of the library's (at once, on a
// host device). With a failure, motif_last_error() has the message there. A queue's callbacks run
// in order, and must not release it.
typedef void motif_completion(void *context, motif_status status);
MOTIF_API motif_status motif_queue_notify(motif_queue *queue, motif_completion *done,
                                          void *context);

// An event is the end of the work queued so far.
MOTIF_API motif_status motif_event_record(motif_queue *queue, motif_event **event);
MOTIF_API motif_status motif_event_query(motif_event *event, bool *complete);
MOTIF_API motif_status motif_event_synchronize(motif_event *event);
MOTIF_API void motif_event_release(motif_event *event);

// A timer measures a stretch of a queue's work by the device's own clock. It may be used again, by
// one thread at a time.
MOTIF_API motif_status motif_timer_create(motif_queue *queue, motif_timer **timer);
MOTIF_API motif_status motif_timer_start(motif_timer *timer);
MOTIF_API motif_status motif_timer_stop(motif_timer *timer);
// Waits for the work that it timed.
MOTIF_API motif_status motif_timer_read(motif_timer *timer, double *seconds);
MOTIF_API void motif_timer_release(motif_timer *timer);

#endif
