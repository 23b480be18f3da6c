// Binds a Python call to a kernel's parameters. Numbers and arrays are read here; rarer values
// (vectors, structs, functions) go through the package, which turns them into something that is.
#include "call.h"

#include <string.h>

static bool read_integer(PyObject *value, motif_argument *argument) {
    int overflow;
    argument->integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) {
        argument->kind = MOTIF_ARGUMENT_INT;
        return argument->integer != -1 || !PyErr_Occurred();
    }
    PyObject *exact = PyNumber_Index(value);
    if (!exact)
        return false;
    argument->integer = (int64_t)PyLong_AsUnsignedLongLong(exact);
    Py_DECREF(exact);
    argument->kind = PyErr_Occurred() ? MOTIF_ARGUMENT_DEFAULT : MOTIF_ARGUMENT_UINT;
    PyErr_Clear(); // the package knows whether so large a number suits the parameter
    return true;
}

static bool read_number(PyObject *value, motif_scalar scalar, motif_argument *argument) {
    if (scalar == MOTIF_BOOL) {
        argument->kind = MOTIF_ARGUMENT_BOOL;
        argument->integer = PyObject_IsTrue(value);
        return argument->integer >= 0;
    }
    if (scalar < MOTIF_F16)
        return read_integer(value, argument);
    argument->kind = MOTIF_ARGUMENT_FLOAT;
    argument->real = PyFloat_AsDouble(value);
    return argument->real != -1 || !PyErr_Occurred();
}

static bool read_array(PyObject *value, motif_argument *argument) {
    argument->array = handle_array(value);
    return argument->array;
}

bool read_argument(PyObject *value, motif_argument *argument) {
    argument->kind = MOTIF_ARGUMENT_DEFAULT;
    argument->scalar = MOTIF_VOID;
    argument->name = NULL;
    if (numpy_view(value, &argument->host)) {
        argument->kind = MOTIF_ARGUMENT_HOST;
    } else if (PyLong_CheckExact(value)) {
        return read_integer(value, argument);
    } else if (PyFloat_CheckExact(value) || PyBool_Check(value)) {
        return read_number(value, PyBool_Check(value) ? MOTIF_BOOL : MOTIF_F64, argument);
    } else if (read_array(value, argument)) {
        argument->kind = MOTIF_ARGUMENT_ARRAY;
    } else if (PyBytes_CheckExact(value)) {
        *argument = motif_bytes(PyBytes_AsString(value), PyBytes_Size(value));
    } else {
        argument->scalar = numpy_scalar(value);
        return !argument->scalar || read_number(value, argument->scalar, argument);
    }
    return true;
}

// The package compares a record's fields with the parameter's, and makes a NumPy array that is
// given for a vector or matrix into one. Only its own bytes are a packed value: a user's are an
// array.
static bool is_complete(const motif_argument *argument, const motif_parameter *parameter) {
    switch (argument->kind) {
    case MOTIF_ARGUMENT_DEFAULT:
    case MOTIF_ARGUMENT_BYTES: return false;
    case MOTIF_ARGUMENT_HOST:
        return argument->host.scalar != MOTIF_VOID && parameter->kind != MOTIF_PARAMETER_VALUE;
    case MOTIF_ARGUMENT_ARRAY: return motif_array_view(argument->array)->scalar != MOTIF_VOID;
    default: return true;
    }
}

bool call_keep(Call *call, PyObject *object) {
    if (object && !call->kept)
        call->kept = PyList_New(0);
    bool kept = object && call->kept && PyList_Append(call->kept, object) == 0;
    Py_XDECREF(object);
    return kept;
}

static bool bind_borrowed(Call *call, PyObject *borrowed, motif_argument *argument) {
    Stream stream = {0};
    argument->kind = MOTIF_ARGUMENT_DEVICE;
    return PyArg_ParseTuple(borrowed, "O&iK", as_view, &argument->host, &stream.device,
                            &stream.handle) &&
           call_add_stream(call, stream);
}

bool read_converted(PyObject *value, PyObject *name, motif_argument *argument, motif_name *room) {
    if (!read_argument(value, argument))
        return false;
    if (name == Py_None)
        return true;
    if (argument->kind == MOTIF_ARGUMENT_DEFAULT)
        argument->kind = MOTIF_ARGUMENT_NAME;
    argument->name = room;
    return as_name(name, room);
}

static bool bind_converted(Call *call, uint32_t index, PyObject *value) {
    motif_argument *argument = &call->arguments[index];
    PyObject *name;
    PyObject *answer = PyObject_CallFunction(hook("convert"), "OIO", call->compiled, index, value);
    if (!call_keep(call, answer) || !PyArg_ParseTuple(answer, "OO", &value, &name))
        return false;
    if (PyTuple_Check(value))
        return bind_borrowed(call, value, argument);
    return read_converted(value, name, argument, &call->names[index]);
}

static bool bind(Call *call, uint32_t index, PyObject *value) {
    motif_argument *argument = &call->arguments[index];
    if (!read_argument(value, argument) ||
        (argument->kind == MOTIF_ARGUMENT_DEFAULT && !cupy_borrow(call, value, argument)) ||
        (argument->kind == MOTIF_ARGUMENT_DEFAULT && !dlpack_borrow(call, value, argument)))
        return false;
    return is_complete(argument, &call->info->parameters[index]) ||
           bind_converted(call, index, value);
}

// Reads an integer, or a tuple or list of up to three. Returns how many, or 0 with an exception.
static uint32_t read_sizes(const char *option, PyObject *value, int64_t sizes[3]) {
    bool several = PyTuple_Check(value) || PyList_Check(value);
    Py_ssize_t count = several ? PySequence_Size(value) : 1;
    if (count < 1 || count > 3) {
        PyErr_Format(PyExc_ValueError, "%s must have one to three axes, not %R", option, value);
        return 0;
    }
    for (Py_ssize_t axis = 0; axis < count; axis++) {
        PyObject *size = several ? PySequence_GetItem(value, axis) : Py_NewRef(value);
        int overflow = 0;
        sizes[axis] = size ? PyLong_AsLongLongAndOverflow(size, &overflow) : -1;
        Py_XDECREF(size);
        if (overflow)
            sizes[axis] = overflow * INT64_MAX; // for the library to refuse
        if (sizes[axis] == -1 && PyErr_Occurred()) {
            PyErr_Clear();
            PyErr_Format(PyExc_TypeError, "%s must be an integer or a tuple of them, not %R",
                         option, value);
            return 0;
        }
    }
    return count;
}

static bool read_grid(PyObject *value, motif_launch_config *config) {
    config->grid_array = handle_pointer(value, HANDLE_ARRAY);
    if (!config->grid_array)
        config->grid_rank = read_sizes("grid", value, config->grid);
    return config->grid_array || config->grid_rank;
}

static bool read_local_size(PyObject *value, uint32_t local_size[3]) {
    int64_t sizes[3];
    uint32_t count = read_sizes("local_size", value, sizes);
    for (uint32_t axis = 0; axis < count; axis++) {
        if (sizes[axis] < 1 || sizes[axis] > INT32_MAX) {
            PyErr_Format(PyExc_ValueError, "local_size cannot be %R", value);
            return false;
        }
        local_size[axis] = sizes[axis];
    }
    return count > 0;
}

static bool bind_by_name(Call *call, const char *name, PyObject *value) {
    const motif_kernel_info *info = call->info;
    uint32_t index = 0;
    while (index < info->parameter_count && strcmp(info->parameters[index].name, name) != 0)
        index++;
    if (index == info->parameter_count) {
        PyObject *found =
            PyObject_CallFunction(hook("parameter_index"), "Os", call->compiled, name);
        if (!call_keep(call, found) || !PyArg_Parse(found, "I", &index))
            return false;
    }
    while (call->count <= index)
        call->arguments[call->count++] = motif_argument_of(MOTIF_ARGUMENT_DEFAULT);
    if (call->arguments[index].kind != MOTIF_ARGUMENT_DEFAULT) {
        PyErr_Format(PyExc_TypeError, "%s() got two values for '%s'", info->name, name);
        return false;
    }
    return bind(call, index, value);
}

static bool bind_keyword(Call *call, PyObject *key, PyObject *value) {
    motif_launch_config *config = &call->config;
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    if (!name)
        return false;
    if (strcmp(name, "device") == 0)
        return as_device(value, &config->device);
    if (strcmp(name, "grid") == 0)
        return value == Py_None || read_grid(value, config);
    if (strcmp(name, "local_size") == 0)
        return value == Py_None || read_local_size(value, config->local_size);
    return bind_by_name(call, name, value);
}

static bool interrupted(void) {
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyGILState_Release(state);
    return raised;
}

bool call_begin(Call *call, PyObject *compiled, PyObject *args, PyObject *kwargs) {
    call->compiled = compiled;
    call->kept = NULL;
    call->stream_count = 0;
    call->cupy_device = -1;
    call->config = (motif_launch_config){.interrupted = interrupted};
    if (!as_kernel(PyTuple_GetItem(compiled, COMPILED_HANDLE), &call->kernel))
        return false;
    const motif_kernel_info *info = call->info = motif_kernel_describe(call->kernel);
    Py_ssize_t count = PyTuple_Size(args);
    if (count > info->parameter_count) {
        PyErr_Format(PyExc_TypeError, "%s() takes %u arguments, but %zd were given", info->name,
                     info->parameter_count, count);
        return false;
    }
    for (call->count = 0; call->count < count; call->count++)
        if (!bind(call, call->count, PyTuple_GetItem(args, call->count)))
            return false;
    PyObject *key, *value;
    for (Py_ssize_t position = 0; kwargs && PyDict_Next(kwargs, &position, &key, &value);)
        if (!bind_keyword(call, key, value))
            return false;
    return true;
}

void call_end(Call *call) {
    Py_XDECREF(call->kept);
}
