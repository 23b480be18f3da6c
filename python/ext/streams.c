// Launches on other libraries' CUDA arrays. Such a launch runs in the stream of the first of them,
// as that library's own kernels do. If Motif's arrays or other streams are involved too, events
// order it with each of them in both directions, and the host never waits.
#include "call.h"

// The package's answer. Nearly every launch is in the stream of the one before.
static PyObject *adopt(Stream stream) {
    static Stream latest;
    static PyObject *answer;
    if (answer && latest.device == stream.device && latest.handle == stream.handle)
        return Py_NewRef(answer);
    PyObject *fresh = PyObject_CallFunction(hook("adopt"), "iK", stream.device, stream.handle);
    PyObject *old = answer;
    answer = Py_XNewRef(fresh);
    latest = stream;
    Py_XDECREF(old);
    return fresh;
}

bool call_add_stream(Call *call, Stream stream) {
    if (call->stream_count && call->streams[0].device != stream.device) {
        PyErr_Format(PyExc_ValueError, "the arguments are on both cuda:%d and cuda:%d",
                     call->streams[0].device, stream.device);
        return false;
    }
    for (uint32_t i = 0; i < call->stream_count; i++)
        if (call->streams[i].handle == stream.handle)
            return true;
    PyObject *adopted = adopt(stream);
    if (!call_keep(call, adopted) || !as_queue(PyTuple_GetItem(adopted, 1), &stream.queue))
        return false;
    call->streams[call->stream_count++] = stream;
    call->config.queue = call->streams[0].queue;
    return true;
}

static motif_status order(motif_queue *before, motif_queue *after) {
    motif_event *event;
    motif_status status = motif_event_record(before, &event);
    if (status == MOTIF_OK) {
        status = motif_queue_wait(after, event);
        motif_event_release(event);
    }
    return status;
}

// Motif's queue, if the launch must be ordered with it: when it has Arrays, or in a `with queue:`.
// A graph's queue then refuses.
static motif_status own_queue(const Call *call, motif_queue **queue) {
    motif_device *device = motif_queue_device(call->config.queue);
    motif_queue *current = motif_queue_use(NULL), *usual;
    motif_queue_use(current);
    motif_status status = motif_device_queue(device, &usual);
    *queue = current && current != usual && motif_queue_device(current) == device ? current : NULL;
    for (uint32_t i = 0; !*queue && i < call->count; i++)
        if (call->arguments[i].kind == MOTIF_ARGUMENT_ARRAY)
            *queue = usual;
    return status;
}

motif_status call_launch_in_streams(Call *call) {
    motif_queue *queue = call->config.queue, *own;
    motif_status status = own_queue(call, &own);
    if (own)
        call->streams[call->stream_count++].queue = own;
    for (uint32_t i = 1; status == MOTIF_OK && i < call->stream_count; i++)
        status = order(call->streams[i].queue, queue);
    if (status == MOTIF_OK)
        status = motif_launch(call->kernel, call->arguments, call->count, &call->config);
    for (uint32_t i = 1; status == MOTIF_OK && i < call->stream_count; i++)
        status = order(queue, call->streams[i].queue);
    return status;
}
