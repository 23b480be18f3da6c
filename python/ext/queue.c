// motif/queue.h: queues, events and timers.
#include "native.h"

FUNCTION(device_queue) {
    motif_device *device;
    motif_queue *queue;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device) ||
        !CALL(motif_device_queue(device, &queue)))
        return NULL;
    return handle_new(HANDLE_QUEUE, queue, Py_None);
}

FUNCTION(queue_create) {
    motif_device *device;
    motif_queue *queue;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device) ||
        !CALL(motif_queue_create(device, &queue)))
        return NULL;
    return handle_new(HANDLE_QUEUE, queue, NULL);
}

FUNCTION(queue_adopt) {
    motif_device *device;
    unsigned long long stream;
    motif_queue *queue;
    if (!PyArg_ParseTuple(args, "O&K", as_device, &device, &stream) ||
        !CALL(motif_queue_adopt(device, (void *)(uintptr_t)stream, &queue)))
        return NULL;
    return handle_new(HANDLE_QUEUE, queue, NULL);
}

FUNCTION(queue_stream) {
    motif_queue *queue;
    if (!PyArg_ParseTuple(args, "O&", as_queue, &queue))
        return NULL;
    return PyLong_FromVoidPtr(motif_queue_stream(queue));
}

FUNCTION(queue_device) {
    motif_queue *queue;
    if (!PyArg_ParseTuple(args, "O&", as_queue, &queue))
        return NULL;
    return device_object(motif_queue_device(queue));
}

FUNCTION(queue_flush) {
    motif_queue *queue;
    return none_if(PyArg_ParseTuple(args, "O&", as_queue, &queue) &&
                   CALL(motif_queue_flush(queue)));
}

FUNCTION(queue_synchronize) {
    motif_queue *queue;
    return none_if(PyArg_ParseTuple(args, "O&", as_queue, &queue) &&
                   CALL(motif_queue_synchronize(queue)));
}

FUNCTION(queue_wait) {
    motif_queue *queue;
    motif_event *event;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_queue, &queue, as_event, &event) &&
                   CALL(motif_queue_wait(queue, event)));
}

static void complete(void *callback, motif_status status) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result =
        PyObject_CallFunction(callback, "(N)", status ? last_error() : Py_NewRef(Py_None));
    if (!result)
        PyErr_WriteUnraisable(callback);
    Py_XDECREF(result);
    Py_DECREF((PyObject *)callback);
    PyGILState_Release(state);
}

FUNCTION(queue_notify) {
    motif_queue *queue;
    PyObject *callback;
    if (!PyArg_ParseTuple(args, "O&O", as_queue, &queue, &callback))
        return NULL;
    Py_INCREF(callback);
    if (CALL(motif_queue_notify(queue, complete, callback)))
        Py_RETURN_NONE;
    Py_DECREF(callback);
    return NULL;
}

FUNCTION(event_record) {
    motif_queue *queue;
    motif_event *event;
    if (!PyArg_ParseTuple(args, "O&", as_queue, &queue) || !CALL(motif_event_record(queue, &event)))
        return NULL;
    return handle_new(HANDLE_EVENT, event, NULL);
}

FUNCTION(event_query) {
    motif_event *event;
    bool done;
    if (!PyArg_ParseTuple(args, "O&", as_event, &event) || !CALL(motif_event_query(event, &done)))
        return NULL;
    return PyBool_FromLong(done);
}

FUNCTION(event_synchronize) {
    motif_event *event;
    return none_if(PyArg_ParseTuple(args, "O&", as_event, &event) &&
                   CALL(motif_event_synchronize(event)));
}

FUNCTION(timer_new) {
    motif_queue *queue;
    motif_timer *timer;
    if (!PyArg_ParseTuple(args, "O&", as_queue, &queue) || !CALL(motif_timer_create(queue, &timer)))
        return NULL;
    return handle_new(HANDLE_TIMER, timer, NULL);
}

FUNCTION(timer_start) {
    motif_timer *timer;
    return none_if(PyArg_ParseTuple(args, "O&", as_timer, &timer) &&
                   CALL(motif_timer_start(timer)));
}

FUNCTION(timer_stop) {
    motif_timer *timer;
    return none_if(PyArg_ParseTuple(args, "O&", as_timer, &timer) && CALL(motif_timer_stop(timer)));
}

FUNCTION(timer_read) {
    motif_timer *timer;
    double seconds;
    if (!PyArg_ParseTuple(args, "O&", as_timer, &timer) || !CALL(motif_timer_read(timer, &seconds)))
        return NULL;
    return PyFloat_FromDouble(seconds);
}

PyMethodDef queue_functions[] = {ENTRY(device_queue),
                                 ENTRY(queue_create),
                                 ENTRY(queue_adopt),
                                 ENTRY(queue_stream),
                                 ENTRY(queue_device),
                                 ENTRY(queue_flush),
                                 ENTRY(queue_synchronize),
                                 ENTRY(queue_wait),
                                 ENTRY(queue_notify),
                                 ENTRY(event_record),
                                 ENTRY(event_query),
                                 ENTRY(event_synchronize),
                                 ENTRY(timer_new),
                                 ENTRY(timer_start),
                                 ENTRY(timer_stop),
                                 ENTRY(timer_read),
                                 {NULL}};
