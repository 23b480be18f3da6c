// A queue sends commands to a back end, or to a graph, and knows how far the device has got.
#pragma once

#include "runtime/hazards.h"
#include "runtime/report.h"
#include "runtime/tracked.h"

struct motif_queue {
    motif_device *device;
    struct Recording *recording; // if it belongs to a graph, where its commands go
    motif_queue *destination;    // of what is recorded, if that is known already
    BackendQueue *handle;
    bool adopted;        // another library also gives it work
    uint32_t slot;       // in the device's table; the default queue has 0
    uint32_t references; // the user's, and those of events and timers

    struct ScratchSet *_Atomic scratch;

    pthread_mutex_t lock; // for all that follows, and for calls to the back end
    // Each submission has the next serial number. A mark covers those up to `marked_serial`.
    uint64_t serial, marked_serial, complete_serial;
    Mark marked, complete;
    Parked parked;
    Report report;

    struct Notice *notices, *last_notice; // the callbacks that are due
    pthread_cond_t notified;              // when there are no more

    Hazards hazards;
};

motif_status queue_create(motif_device *device, motif_queue **queue);
void queue_after_fork(motif_queue *queue);
motif_queue *queue_current(void);
// Its user is releasing it: nothing pending, and nothing on this thread, may refer to it any more.
void queue_leave(motif_queue *queue);
// The queue that a call on `device` means by `given`, which may be NULL. It opens the device.
motif_status queue_resolve(motif_device *device, motif_queue *given, motif_queue **queue);
// The one that this thread uses on a device that is open.
motif_queue *queue_current_on(const motif_device *device);
// Fails if the queue belongs to a graph. `action` is what cannot be done, as in "wait for".
motif_status queue_require_running(const motif_queue *queue, const char *action);
// Likewise, after replacing NULL with the current queue or the default device's.
motif_status queue_running(motif_queue **queue, const char *action);
// Likewise, and computes what is pending for it.
motif_status queue_for_waiting(motif_queue **queue, const char *action);
// Fails while another library records the queue's stream, since its graph would go on using memory
// that Motif lends for one run only. `work` is what needs that memory.
motif_status queue_require_uncaptured(const motif_queue *queue, const char *work);

// A reference to the queue in a slot, or NULL.
motif_queue *queue_at(motif_device *device, uint32_t slot);
motif_queue *queue_retain(motif_queue *queue);
void queue_drop(motif_queue *queue);
// Drops `previous`, and gives a reference to the next queue among the bits of `slots`.
motif_queue *queue_next(motif_device *device, uint64_t slots, motif_queue *previous);
// The loop must not be left early.
#define EACH_QUEUE(queue, device, slots)                                                           \
    for (motif_queue *queue = NULL; (queue = queue_next(device, slots, queue));)

// Submits or records one command, and sets its `barrier`. For a dispatch, `code` describes
// `bindings`, in which the report buffer's place is filled in here. A host device reports the
// kernel's fault at once.
motif_status queue_submit(motif_queue *queue, Command *command, const Loaded *code);
// Its part for a queue that runs. `timer` may be NULL; nothing else comes between its stamps.
motif_status queue_send(motif_queue *queue, Command *command, const Loaded *code,
                        motif_timer *timer);
// And that one's part for a device other than the host. The queue is locked.
motif_status queue_send_to_device(motif_queue *queue, Command *command, const Loaded *code);
// Points a dispatch at the queue's report buffer, if it wants one. The queue is locked.
motif_status queue_bind_report(motif_queue *queue, const Command *command, const Loaded *code);
// Brings the textures that a dispatch samples up to date. The queue is locked.
motif_status queue_load_textures(motif_queue *queue, const Command *command, const Loaded *code);

// Starts the work so far, and names its end. The queue is locked.
motif_status queue_mark(motif_queue *queue, Mark *mark);
// Learns what is complete without waiting, and frees what that allows.
motif_status queue_poll(motif_queue *queue, bool start_work);
// Waits for a mark. What kernels reported is kept for queue_deliver().
motif_status queue_await(motif_queue *queue, Mark mark);
// Likewise for all the work so far.
motif_status queue_settle(motif_queue *queue);
// Hands over what kernels printed, and fails with a kernel's fault.
motif_status queue_deliver(motif_queue *queue);
// Waits for these queues of a device, and fails with the first fault.
motif_status queues_synchronize(motif_device *device, uint64_t slots);
