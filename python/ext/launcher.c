// Launcher: the base of motif.Kernel, whose call is the launch path. It compares each name that the
// kernel captured with what the name is bound to now, and runs no Python unless one differs.
#include "call.h"

#include <structmember.h>

typedef struct {
    PyObject base;
    PyObject *compiled; // the package's Compiled tuple; NULL until the first use
} Launcher;

// A watch is (holder, name, value), without the value if the name was unbound.
static bool watch_holds(PyObject *watch) {
    PyObject *holder = PyTuple_GetItem(watch, 0), *name = PyTuple_GetItem(watch, 1);
    PyObject *old = PyTuple_Size(watch) > 2 ? PyTuple_GetItem(watch, 2) : NULL;
    if (PyDict_CheckExact(holder))
        return PyDict_GetItemWithError(holder, name) == old;
    Py_INCREF(watch); // a property may run any code, and another thread with it
    PyObject *now = PyObject_GetAttr(holder, name);
    if (!now && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    bool holds = now == old && !PyErr_Occurred();
    Py_XDECREF(now);
    Py_DECREF(watch);
    return holds;
}

static bool watches_hold(PyObject *watches) {
    for (Py_ssize_t i = 0, count = PyList_Size(watches); i < count; i++)
        if (!watch_holds(PyList_GetItem(watches, i)))
            return false;
    return true;
}

static PyObject *current(PyObject *self) {
    PyObject *compiled = Py_XNewRef(((Launcher *)self)->compiled);
    if (compiled && watches_hold(PyTuple_GetItem(compiled, COMPILED_WATCHES)))
        return compiled;
    Py_XDECREF(compiled);
    return PyErr_Occurred() ? NULL : PyObject_CallMethod(self, "_current", NULL);
}

static PyObject *launcher_call(PyObject *self, PyObject *args, PyObject *kwargs) {
    PyObject *compiled = current(self);
    if (!compiled)
        return NULL;
    Call call;
    bool launched = call_begin(&call, compiled, args, kwargs) &&
                    CALL(call.stream_count
                             ? call_launch_in_streams(&call)
                             : motif_launch(call.kernel, call.arguments, call.count, &call.config));
    call_end(&call);
    Py_DECREF(compiled);
    return none_if(launched);
}

static int launcher_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((Launcher *)self)->compiled);
    return 0;
}

static int launcher_clear(PyObject *self) {
    Py_CLEAR(((Launcher *)self)->compiled);
    return 0;
}

static void launcher_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    launcher_clear(self);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

bool launcher_init(PyObject *module) {
    static PyMemberDef members[] = {{"_compiled", T_OBJECT, offsetof(Launcher, compiled)}, {NULL}};
    PyType_Slot slots[] = {{Py_tp_call, launcher_call},   {Py_tp_traverse, launcher_traverse},
                           {Py_tp_clear, launcher_clear}, {Py_tp_dealloc, launcher_dealloc},
                           {Py_tp_members, members},      {0}};
    PyType_Spec spec = {"motif._native.Launcher", sizeof(Launcher), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
    PyObject *type = PyType_FromSpec(&spec);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}
