// motif/device.h. Each device has one Python object, which lasts as the device does.
#include "native.h"

static PyObject *known; // by address, and by each name that a device has been asked for

bool devices_init(void) {
    known = PyDict_New();
    return known != NULL;
}

PyObject *device_object(motif_device *device) {
    PyObject *address = PyLong_FromVoidPtr(device);
    PyObject *object = address ? Py_XNewRef(PyDict_GetItem(known, address)) : NULL;
    if (address && !object) {
        PyObject *fresh = handle_new(HANDLE_DEVICE, device, Py_None);
        PyObject *described = fresh ? PyObject_CallMethod(fresh, "_describe", NULL) : NULL;
        Py_XDECREF(fresh);
        if (described) // another thread may have got there first
            object = PyObject_CallMethod(known, "setdefault", "ON", address, described);
    }
    Py_XDECREF(address);
    return object;
}

static bool find_by_name(PyObject *name, motif_device **device) {
    const char *text;
    if (!PyArg_Parse(name, "s", &text) || !CALL(motif_device_get(text, device)))
        return false;
    PyObject *object = device_object(*device);
    bool stored = object && PyDict_SetItem(known, name, object) == 0;
    Py_XDECREF(object);
    return stored;
}

int as_device(PyObject *object, void *result) {
    motif_device **device = result;
    if (PyUnicode_Check(object)) {
        PyObject *found = PyDict_GetItem(known, object);
        if (!found)
            return find_by_name(object, device);
        object = found;
    }
    *device = handle_pointer(object, HANDLE_DEVICE);
    if (*device || object == Py_None)
        return true;
    PyErr_Format(PyExc_TypeError, "device must be a motif.Device or a name such as 'cpu', not %R",
                 object);
    return false;
}

FUNCTION(device_get) {
    motif_device *device;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device))
        return NULL;
    return device || CALL(motif_device_get(NULL, &device)) ? device_object(device) : NULL;
}

FUNCTION(backend_name) {
    unsigned index;
    if (!PyArg_ParseTuple(args, "I", &index))
        return NULL;
    return Py_BuildValue("z", motif_backend_name(index));
}

FUNCTION(backend_devices) {
    const char *backend;
    motif_device *const *devices;
    uint32_t count;
    if (!PyArg_ParseTuple(args, "s", &backend) ||
        !CALL(motif_backend_devices(backend, &devices, &count)))
        return NULL;
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; i < count; i++)
        list = append(list, device_object(devices[i]));
    return list;
}

FUNCTION(device_describe) {
    motif_device *device;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device))
        return NULL;
    const motif_device_info *info = motif_device_describe(device);
    const motif_limits *limits = &info->limits;
    PyObject *features = PyList_New(0);
    for (const char *const *feature = info->features; *feature; feature++)
        features = append(features, PyUnicode_FromString(*feature));
    return Py_BuildValue(
        "ssIyyii(KKIII(III)II)N", info->id, info->backend, info->index, info->name, info->driver,
        (int)info->kind, info->host, (unsigned long long)limits->memory_bytes,
        (unsigned long long)limits->max_buffer_bytes, limits->compute_units, limits->subgroup_size,
        limits->max_group_items, limits->max_local_size[0], limits->max_local_size[1],
        limits->max_local_size[2], limits->max_shared_bytes, limits->max_buffers, features);
}

FUNCTION(device_synchronize) {
    motif_device *device;
    return none_if(PyArg_ParseTuple(args, "O&", as_device, &device) &&
                   CALL(motif_device_synchronize(device)));
}

FUNCTION(device_memory) {
    motif_device *device;
    if (!PyArg_ParseTuple(args, "O&", as_device, &device))
        return NULL;
    motif_memory_usage usage = motif_device_memory(device);
    return Py_BuildValue("KKK", (unsigned long long)usage.bytes,
                         (unsigned long long)usage.peak_bytes,
                         (unsigned long long)usage.allocations);
}

PyMethodDef device_functions[] = {ENTRY(device_get),
                                  ENTRY(backend_name),
                                  ENTRY(backend_devices),
                                  ENTRY(device_describe),
                                  ENTRY(device_synchronize),
                                  ENTRY(device_memory),
                                  {NULL}};
