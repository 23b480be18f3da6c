// The module itself, and the ways from the library back to Python: errors, output and releases.
#include "native.h"

static PyObject *hooks;   // a dictionary, set once while the package is imported
static PyObject *entered; // the one that every call needs

PyObject *hook(const char *name) {
    return PyDict_GetItemString(hooks, name);
}

PyObject *last_error(void) {
    const motif_error *error = motif_last_error();
    return PyObject_CallFunction(hook("error"), "iyyII", (int)error->status, error->message,
                                 error->file, error->line, error->column);
}

// Tasks take turns on a thread, so the library's own notion of the current queue cannot last.
Caller begin_call(void) {
    PyObject *blocks = PyObject_CallNoArgs(entered);
    if (!blocks)
        return (Caller){0};
    Py_ssize_t count = PyTuple_Size(blocks);
    PyObject *queue = count ? PyTuple_GetItem(PyTuple_GetItem(blocks, count - 1), 1) : NULL;
    motif_queue *displaced = motif_queue_use(queue ? handle_pointer(queue, HANDLE_QUEUE) : NULL);
    return (Caller){PyEval_SaveThread(), blocks, displaced};
}

bool finish_call(Caller caller, motif_status status) {
    motif_queue_use(caller.displaced);
    PyEval_RestoreThread(caller.thread);
    Py_DECREF(caller.blocks);
    return check(status);
}

bool check(motif_status status) {
    if (PyErr_Occurred()) // a callback raised it, and it is the cause of any failure
        return false;
    if (status == MOTIF_OK)
        return true;
    PyObject *error = last_error();
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

PyObject *none_if(bool succeeded) {
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

PyObject *append(PyObject *list, PyObject *item) {
    if (list && (!item || PyList_Append(list, item) < 0))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

void release_reference(void *object) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)object);
    PyGILState_Release(state);
}

// Notebooks and tests replace sys.stdout, so kernels print through Python.
static void write_output(void *Py_UNUSED(context), motif_output_kind kind, const char *text,
                         size_t size) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *result = PyObject_CallFunction(hook("output"), "iy#", kind == MOTIF_OUTPUT_WARNING,
                                             text, (Py_ssize_t)size);
    if (!result)
        PyErr_WriteUnraisable(NULL);
    Py_XDECREF(result);
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(state);
}

FUNCTION(connect_hooks) {
    if (!PyArg_ParseTuple(args, "O!", &PyDict_Type, &hooks))
        return NULL;
    Py_INCREF(hooks);
    entered = hook("entered");
    handles_connect();
    motif_set_output(write_output, NULL);
    Py_AtExit(motif_before_exit);
    Py_RETURN_NONE;
}

static PyMethodDef module_functions[] = {ENTRY(connect_hooks), {NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "motif._native", NULL, -1,
                                 module_functions};

static bool fill(PyObject *module) {
    PyMethodDef *tables[] = {device_functions, queue_functions,     array_functions,
                             image_functions,  program_functions,   kernel_functions,
                             graph_functions,  primitive_functions, spec_functions,
                             dlpack_functions, graphics_functions,  profile_functions};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        if (PyModule_AddFunctions(module, tables[i]) < 0)
            return false;
    return numpy_init() && cupy_init() && devices_init() && handles_init(module) &&
           launcher_init(module) &&
           PyModule_AddStringConstant(module, "version", motif_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill(module))
        Py_CLEAR(module);
    return module;
}
