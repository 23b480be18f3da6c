// CuPy's arrays, read attribute by attribute: building their array interface, or a DLPack capsule,
// costs more than a launch does.
#include "call.h"

enum { CUPY, NDARRAY, DTYPE, DATA, PTR, DEVICE_ID, SHAPE, STRIDES, CUDA, GET_STREAM, NAME_COUNT };

static PyObject *names[NAME_COUNT];

bool cupy_init(void) {
    static const char *const texts[NAME_COUNT] = {"cupy", "ndarray",           "dtype", "data",
                                                  "ptr",  "device_id",         "shape", "strides",
                                                  "cuda", "get_current_stream"};
    for (int i = 0; i < NAME_COUNT; i++) {
        names[i] = PyUnicode_InternFromString(texts[i]);
        if (!names[i])
            return false;
    }
    return true;
}

// These pass on an exception that is set.
static PyObject *attribute(PyObject *object, int name) {
    return object && !PyErr_Occurred() ? PyObject_GetAttr(object, names[name]) : NULL;
}

static uint64_t number(PyObject *object, int name) {
    PyObject *value = attribute(object, name);
    uint64_t bits = value ? PyLong_AsUnsignedLongLongMask(value) : 0;
    Py_XDECREF(value);
    return bits;
}

static void lengths(PyObject *object, int name, int64_t *items, uint32_t *count) {
    PyObject *tuple = attribute(object, name);
    if (tuple)
        read_lengths(tuple, items, count);
    Py_XDECREF(tuple);
}

// All of a call's CuPy arrays on one device are in one stream, so it is asked for once.
static bool add_stream(Call *call, PyObject *cupy, int device) {
    if (call->cupy_device == device)
        return true;
    call->cupy_device = device;
    PyObject *cuda = attribute(cupy, CUDA), *function = attribute(cuda, GET_STREAM);
    PyObject *current = function ? PyObject_CallFunction(function, "i", device) : NULL;
    Stream stream = {device, number(current, PTR)};
    Py_XDECREF(cuda);
    Py_XDECREF(function);
    Py_XDECREF(current);
    return !PyErr_Occurred() && call_add_stream(call, stream);
}

bool cupy_borrow(Call *call, PyObject *object, motif_argument *argument) {
    PyObject *cupy = PyDict_GetItem(PyImport_GetModuleDict(), names[CUPY]);
    PyObject *members = cupy && PyModule_Check(cupy) ? PyModule_GetDict(cupy) : NULL;
    if (!members || PyDict_GetItem(members, names[NDARRAY]) != (PyObject *)Py_TYPE(object))
        return true;
    motif_view *view = &argument->host;
    PyObject *dtype = attribute(object, DTYPE);
    *view = (motif_view){.scalar = dtype ? numpy_dtype(dtype) : MOTIF_VOID, .strided = true};
    Py_XDECREF(dtype);
    if (!view->scalar)
        return !PyErr_Occurred();
    PyObject *memory = attribute(object, DATA);
    view->data = (void *)(uintptr_t)number(memory, PTR);
    int device = (int)number(memory, DEVICE_ID);
    Py_XDECREF(memory);
    lengths(object, STRIDES, view->strides, &view->rank);
    lengths(object, SHAPE, view->shape, &view->rank);
    if (PyErr_Occurred())
        return false;
    argument->kind = MOTIF_ARGUMENT_DEVICE;
    return add_stream(call, cupy, device);
}
