// Handle: the base of the package's classes that stand for an object of the library.
#include "native.h"

typedef struct {
    PyObject base;
    HandleKind kind;
    void *pointer;
    PyObject *owner;
} Handle;

static const char *const class_names[] = {
    "Device",         "Queue",          "Event",          "Timer",         "Array",
    "Image",          "Program",        "KernelHandle",   "Profile",       "Graph",
    "GraphicsHandle", "GraphicsHandle", "GraphicsHandle", "GraphicsHandle"};

enum { KIND_COUNT = sizeof class_names / sizeof *class_names };

static PyTypeObject *handle_type, *classes[KIND_COUNT];

void handles_connect(void) {
    for (int kind = 0; kind < KIND_COUNT; kind++)
        classes[kind] = (PyTypeObject *)hook(class_names[kind]);
}

static void release(HandleKind kind, void *pointer) {
    // A queue waits for its callbacks, and Python, as it ends, stops any thread that wants the GIL.
    if (kind == HANDLE_QUEUE && !Py_IsInitialized())
        return;
    PyThreadState *thread = PyEval_SaveThread(); // some releases wait for the device
    switch (kind) {
    case HANDLE_QUEUE: motif_queue_release(pointer); break;
    case HANDLE_EVENT: motif_event_release(pointer); break;
    case HANDLE_TIMER: motif_timer_release(pointer); break;
    case HANDLE_ARRAY: motif_array_release(pointer); break;
    case HANDLE_IMAGE: motif_image_release(pointer); break;
    case HANDLE_PROGRAM: motif_program_release(pointer); break;
    case HANDLE_PROFILE: motif_profile_release(pointer); break;
    case HANDLE_GRAPH: motif_graph_release(pointer); break;
    case HANDLE_PIPELINE: motif_pipeline_release(pointer); break;
    case HANDLE_CANVAS: motif_canvas_release(pointer); break;
    case HANDLE_PASS: motif_pass_cancel(pointer); break;
    case HANDLE_WINDOW: motif_window_release(pointer); break;
    case HANDLE_DEVICE:
    case HANDLE_KERNEL: break;
    }
    PyEval_RestoreThread(thread);
}

PyObject *handle_new(HandleKind kind, void *pointer, PyObject *owner) {
    Handle *handle = (Handle *)PyType_GenericAlloc(classes[kind], 0);
    if (!handle) {
        if (!owner)
            release(kind, pointer);
        return NULL;
    }
    handle->kind = kind;
    handle->pointer = pointer;
    handle->owner = Py_XNewRef(owner);
    return &handle->base;
}

static void handle_dealloc(PyObject *self) {
    Handle *handle = (Handle *)self;
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    if (!handle->owner)
        release(handle->kind, handle->pointer);
    Py_XDECREF(handle->owner);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

static int handle_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((Handle *)self)->owner);
    return 0;
}

void *handle_pointer(PyObject *object, HandleKind kind) {
    Handle *handle = (Handle *)object;
    return PyObject_TypeCheck(object, handle_type) && handle->kind == kind ? handle->pointer : NULL;
}

motif_array *handle_array(PyObject *object) {
    motif_array *array = handle_pointer(object, HANDLE_ARRAY);
    motif_image *image = array ? NULL : handle_pointer(object, HANDLE_IMAGE);
    return image ? motif_image_array(image) : array;
}

void handle_forget(PyObject *handle) {
    ((Handle *)handle)->pointer = NULL;
}

static int handle_convert(PyObject *object, HandleKind kind, void **pointer) {
    *pointer = handle_pointer(object, kind);
    if (!*pointer)
        PyErr_Format(PyExc_TypeError, "expected a motif.%s, not %R", class_names[kind],
                     (PyObject *)Py_TYPE(object));
    return *pointer != NULL;
}

int as_queue(PyObject *object, void *queue) {
    *(void **)queue = NULL;
    return object == Py_None || handle_convert(object, HANDLE_QUEUE, queue);
}

int as_array(PyObject *object, void *array) {
    motif_array *found = handle_array(object);
    *(motif_array **)array = found;
    return found || handle_convert(object, HANDLE_ARRAY, array);
}

#define CONVERTER(name, KIND)                                                                      \
    int name(PyObject *object, void *result) {                                                     \
        return handle_convert(object, KIND, result);                                               \
    }
CONVERTER(as_event, HANDLE_EVENT)
CONVERTER(as_timer, HANDLE_TIMER)
CONVERTER(as_image, HANDLE_IMAGE)
CONVERTER(as_program, HANDLE_PROGRAM)
CONVERTER(as_kernel, HANDLE_KERNEL)
CONVERTER(as_graph, HANDLE_GRAPH)
CONVERTER(as_profile, HANDLE_PROFILE)
CONVERTER(as_pipeline, HANDLE_PIPELINE)
CONVERTER(as_canvas, HANDLE_CANVAS)
CONVERTER(as_pass, HANDLE_PASS)
CONVERTER(as_window, HANDLE_WINDOW)

bool handles_init(PyObject *module) {
    PyType_Slot slots[] = {{Py_tp_dealloc, handle_dealloc}, {Py_tp_traverse, handle_traverse}, {0}};
    PyType_Spec spec = {"motif._native.Handle", sizeof(Handle), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC |
                            Py_TPFLAGS_DISALLOW_INSTANTIATION,
                        slots};
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type && PyModule_AddType(module, handle_type) == 0 &&
           array_base_init(module, (PyObject *)handle_type);
}
