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

FUNCTION(array_layout) {
    motif_array *array;
    if (!PyArg_ParseTuple(args, "O&", as_array, &array))
        return NULL;
    return layout_object(motif_array_view(array));
}

FUNCTION(array_permute) {
    motif_array *array, *view;
    uint32_t axes[MOTIF_MAX_RANK] = {0};
    if (!PyArg_ParseTuple(args, "O&|IIIIIIII", as_array, &array, axes, axes + 1, axes + 2, axes + 3,
                          axes + 4, axes + 5, axes + 6, axes + 7))
        return NULL;
    return check(motif_array_permute(array, axes, &view))
               ? array_derived(PyTuple_GetItem(args, 0), view)
               : NULL;
}

FUNCTION(array_reshape) {
    motif_array *array, *view;
    PyObject *lengths;
    int64_t shape[MOTIF_MAX_RANK];
    uint32_t rank;
    if (!PyArg_ParseTuple(args, "O&O", as_array, &array, &lengths) ||
        !read_lengths(lengths, shape, &rank) ||
        !CALL(motif_array_reshape(array, rank, shape, &view)))
        return NULL;
    return array_derived(PyTuple_GetItem(args, 0), view);
}

FUNCTION(array_write) {
    motif_array *array;
    motif_view from;
    return none_if(PyArg_ParseTuple(args, "O&O&", as_array, &array, as_view, &from) &&
                   CALL(motif_array_write(array, &from, NULL)));
}

// A new NumPy array of the given dtype.
FUNCTION(array_read) {
    motif_array *array;
    PyObject *dtype;
    motif_view to;
    if (!PyArg_ParseTuple(args, "O&O", as_array, &array, &dtype))
        return NULL;
    PyObject *host = numpy_array(motif_array_view(array), dtype, NULL, NULL);
    if (host && !(as_view(host, &to) && CALL(motif_array_read(array, &to, NULL))))
        Py_CLEAR(host);
    return host;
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
    return CALL(motif_array_clone(array, device, &clone))
               ? array_derived(PyTuple_GetItem(args, 0), clone)
               : NULL;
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

// A NumPy array of the given dtype, over the array's own memory.
FUNCTION(array_map) {
    motif_array *array;
    PyObject *dtype;
    void *data;
    if (!PyArg_ParseTuple(args, "O&O", as_array, &array, &dtype) ||
        !CALL(motif_array_map(array, &data)))
        return NULL;
    return numpy_array(motif_array_view(array), dtype, data, PyTuple_GetItem(args, 0));
}

// The motif_scalar of a dtype, or 0.
FUNCTION(scalar_of) {
    return PyLong_FromLong(numpy_dtype(PyTuple_GetItem(args, 0)));
}

PyMethodDef array_functions[] = {ENTRY(array_create),  ENTRY(array_wrap),
                                 ENTRY(array_layout),  ENTRY(array_permute),
                                 ENTRY(array_reshape), ENTRY(array_write),
                                 ENTRY(array_read),    ENTRY(array_copy),
                                 ENTRY(array_clone),   ENTRY(array_share),
                                 ENTRY(array_fill),    ENTRY(array_map),
                                 ENTRY(scalar_of),     {NULL}};

// --- The base of Array.

PyObject *array_derived(PyObject *source, motif_array *array) {
    PyObject *derived = array_object(array);
    if (!derived || motif_array_view(array)->scalar)
        return derived;
    PyObject *records = PyObject_GetAttrString(source, "_records");
    if (!records || PyObject_SetAttrString(derived, "_records", records) < 0)
        Py_CLEAR(derived);
    Py_XDECREF(records);
    return derived;
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    const motif_view *view = motif_array_view(handle_array(self));
    return lengths_object(view->shape, view->rank);
}

static PyObject *get_scalar(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(motif_array_view(handle_array(self))->scalar);
}

static PyObject *get_device(PyObject *self, void *Py_UNUSED(closure)) {
    return device_object(motif_array_device(handle_array(self)));
}

static PyObject *get_reversed(PyObject *self, void *Py_UNUSED(closure)) {
    motif_array *view;
    return check(motif_array_permute(handle_array(self), NULL, &view)) ? array_derived(self, view)
                                                                       : NULL;
}

bool array_base_init(PyObject *module, PyObject *handle) {
    static PyGetSetDef properties[] = {{"shape", get_shape, NULL, "The length of each axis."},
                                       {"device", get_device, NULL, "Where it is."},
                                       {"T", get_reversed, NULL, "A view with its axes reversed."},
                                       {"_scalar", get_scalar},
                                       {NULL}};
    PyType_Slot slots[] = {{Py_mp_subscript, array_subscript}, {Py_tp_getset, properties}, {0}};
    PyType_Spec spec = {
        "motif._native.ArrayBase", 0, 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyObject *type = PyType_FromSpecWithBases(&spec, handle);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}
