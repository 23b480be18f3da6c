// motif/array.h. Every call uses the thread's current queue.
#include "native.h"

static PyObject *array_object(motif_array *array) {
    return handle_new(HANDLE_ARRAY, array, NULL);
}

FUNCTION(array_create) {
    motif_device *device;
    motif_view like;
    int pinned;
    motif_array *array;
    if (!PyArg_ParseTuple(args, "O&O&p", as_device, &device, as_view, &like, &pinned))
        return NULL;
    motif_memory memory = pinned ? MOTIF_MEMORY_HOST : MOTIF_MEMORY_DEVICE;
    return CALL(motif_array_create(device, &like, memory, &array)) ? array_object(array) : NULL;
}

void release_reference(void *object) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)object);
    PyGILState_Release(state);
}

FUNCTION(array_wrap) {
    motif_device *device;
    motif_view view;
    PyObject *owner;
    motif_array *array;
    if (!PyArg_ParseTuple(args, "O&O&O", as_device, &device, as_view, &view, &owner))
        return NULL;
    Py_INCREF(owner);
    if (CALL(motif_array_wrap(device, &view, release_reference, owner, &array)))
        return array_object(array);
    Py_DECREF(owner);
    return NULL;
}

FUNCTION(array_device) {
    motif_array *array;
    if (!PyArg_ParseTuple(args, "O&", as_array, &array))
        return NULL;
    return device_object(motif_array_device(array));
}

FUNCTION(array_layout) {
    motif_array *array;
    if (!PyArg_ParseTuple(args, "O&", as_array, &array))
        return NULL;
    return layout_object(motif_array_view(array));
}

FUNCTION(array_slice) {
    motif_array *array, *view;
    unsigned axis;
    long long start, count, step;
    if (!PyArg_ParseTuple(args, "O&ILLL", as_array, &array, &axis, &start, &count, &step))
        return NULL;
    return CALL(motif_array_slice(array, axis, start, count, step, &view)) ? array_object(view)
                                                                           : NULL;
}

FUNCTION(array_index) {
    motif_array *array, *view;
    unsigned axis;
    long long index;
    if (!PyArg_ParseTuple(args, "O&IL", as_array, &array, &axis, &index))
        return NULL;
    return CALL(motif_array_index(array, axis, index, &view)) ? array_object(view) : NULL;
}

FUNCTION(array_permute) {
    motif_array *array, *view;
    uint32_t axes[MOTIF_MAX_RANK] = {0};
    if (!PyArg_ParseTuple(args, "O&|IIIIIIII", as_array, &array, axes, axes + 1, axes + 2, axes + 3,
                          axes + 4, axes + 5, axes + 6, axes + 7))
        return NULL;
    return CALL(motif_array_permute(array, axes, &view)) ? array_object(view) : NULL;
}

FUNCTION(array_reshape) {
    motif_array *array, *view;
    motif_view like;
    if (!PyArg_ParseTuple(args, "O&O&", as_array, &array, as_view, &like))
        return NULL;
    return CALL(motif_array_reshape(array, like.rank, like.shape, &view)) ? array_object(view)
                                                                          : NULL;
}

FUNCTION(array_reinterpret) {
    motif_array *array, *view;
    motif_view layout;
    if (!PyArg_ParseTuple(args, "O&O&", as_array, &array, as_view, &layout))
        return NULL;
    return CALL(motif_array_reinterpret(array, 0, &layout, &view)) ? array_object(view) : NULL;
}

FUNCTION(array_write) {
    motif_array *array;
    motif_view from;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_array, &array, as_view, &from) &&
                   CALL(motif_array_write(array, &from, NULL)));
}

FUNCTION(array_read) {
    motif_array *array;
    motif_view to;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_array, &array, as_view, &to) &&
                   CALL(motif_array_read(array, &to, NULL)));
}

FUNCTION(array_copy) {
    motif_array *to, *from;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_array, &to, as_array, &from) &&
                   CALL(motif_array_copy(to, from, NULL)));
}

FUNCTION(array_clone) {
    motif_array *array, *clone;
    motif_device *device;
    if (!PyArg_ParseTuple(args, "O&O&", as_array, &array, as_device, &device))
        return NULL;
    return CALL(motif_array_clone(array, device, &clone)) ? array_object(clone) : NULL;
}

FUNCTION(array_share) {
    motif_array *array;
    void *address;
    if (!PyArg_ParseTuple(args, "O&", as_array, &array) ||
        !CALL(motif_array_share(array, &address)))
        return NULL;
    return PyLong_FromVoidPtr(address);
}

FUNCTION(array_fill) {
    motif_array *array;
    motif_view item;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_array, &array, as_view, &item) &&
                   CALL(motif_array_fill(array, item.data, NULL)));
}

FUNCTION(array_map) {
    motif_array *array;
    void *data;
    if (!PyArg_ParseTuple(args, "O&", as_array, &array) || !CALL(motif_array_map(array, &data)))
        return NULL;
    return PyLong_FromVoidPtr(data);
}

PyMethodDef array_functions[] = {ENTRY(array_create),
                                 ENTRY(array_wrap),
                                 ENTRY(array_device),
                                 ENTRY(array_layout),
                                 ENTRY(array_slice),
                                 ENTRY(array_index),
                                 ENTRY(array_permute),
                                 ENTRY(array_reshape),
                                 ENTRY(array_reinterpret),
                                 ENTRY(array_write),
                                 ENTRY(array_read),
                                 ENTRY(array_copy),
                                 ENTRY(array_clone),
                                 ENTRY(array_share),
                                 ENTRY(array_fill),
                                 ENTRY(array_map),
                                 {NULL}};
