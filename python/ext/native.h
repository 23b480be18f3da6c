// What the files of motif._native share. The extension wraps the public C API function for
// function, and leaves all but the launch path to the Python package, which it reaches through the
// module motif._hooks. As in Python's own API, NULL or false means that an exception is set.
#pragma once

#include <Python.h>

#include <motif/motif.h>

// A function or class of motif._hooks, as a borrowed reference.
PyObject *hook(const char *name);

// Calls the library without the GIL and on the queue of the caller's `with` block, and turns a
// failure into an exception.
#define CALL(status)                                                                               \
    ({                                                                                             \
        Caller caller_ = begin_call();                                                             \
        caller_.blocks &&finish_call(caller_, status);                                             \
    })
typedef struct {
    PyThreadState *thread;
    PyObject *blocks; // which keep the current queue alive; NULL with an exception
    motif_queue *displaced;
} Caller;
Caller begin_call(void);
bool finish_call(Caller caller, motif_status status);
// The same with the GIL, for a call that neither waits nor compiles.
bool check(motif_status status);
// Drops a reference to a Python object, from any thread.
void release_reference(void *object);
// The exception for the thread's latest failure, not raised.
PyObject *last_error(void);
PyObject *none_if(bool succeeded);
// Takes both references, either of which may be NULL, and returns the list or NULL.
PyObject *append(PyObject *list, PyObject *item);

typedef enum {
    HANDLE_DEVICE,
    HANDLE_QUEUE,
    HANDLE_EVENT,
    HANDLE_TIMER,
    HANDLE_ARRAY,
    HANDLE_IMAGE,
    HANDLE_PROGRAM,
    HANDLE_KERNEL,
    HANDLE_PROFILE,
    HANDLE_GRAPH,
    HANDLE_PIPELINE,
    HANDLE_CANVAS,
    HANDLE_PASS,
    HANDLE_WINDOW
} HandleKind;

// An instance of the package's class for `kind`. It releases `pointer`, unless `owner` is given to
// stand for whatever the pointer belongs to.
PyObject *handle_new(HandleKind kind, void *pointer, PyObject *owner);
// NULL, with no exception, if the object is anything else.
void *handle_pointer(PyObject *object, HandleKind kind);
// The array of an Array or an Image, or likewise NULL.
motif_array *handle_array(PyObject *object);
// The handle stands for nothing from now on, and does not release what it stood for.
void handle_forget(PyObject *handle);
bool handles_init(PyObject *module);
// Finds the package's classes, once it has defined them.
void handles_connect(void);

// The base of Array, which has what is most often asked of one.
bool array_base_init(PyObject *module, PyObject *handle);
// An Array for a view or a copy of `source`, whose type of record it has. It takes `array`.
PyObject *array_derived(PyObject *source, motif_array *array);
PyObject *array_subscript(PyObject *self, PyObject *key);

// Converters for PyArg_ParseTuple's "O&".
int as_device(PyObject *object, void *result); // a Device, a name, or None for NULL
int as_queue(PyObject *object, void *queue);   // None is NULL
int as_array(PyObject *object, void *array);   // an Array or an Image
int as_event(PyObject *object, void *result);
int as_timer(PyObject *object, void *result);
int as_image(PyObject *object, void *result);
int as_program(PyObject *object, void *result);
int as_kernel(PyObject *object, void *result);
int as_graph(PyObject *object, void *result);
int as_profile(PyObject *object, void *result);
int as_pipeline(PyObject *object, void *result);
int as_canvas(PyObject *object, void *result);
int as_pass(PyObject *object, void *result);
int as_window(PyObject *object, void *result);
int as_view(PyObject *object, void *view); // a NumPy array or a Layout
int as_options(PyObject *object, void *result);
int as_name(PyObject *object, void *result); // its strings belong to the object

motif_name resolve_in_python(void *scope, const char *text); // a motif_resolver

bool devices_init(void);
PyObject *device_object(motif_device *device);

bool numpy_init(void);
// False, with no exception, for anything but a NumPy array whose items a kernel could use.
bool numpy_view(PyObject *object, motif_view *view);
// MOTIF_VOID for anything but a NumPy number of a type that kernels have.
motif_scalar numpy_scalar(PyObject *object);
// Likewise for a dtype.
motif_scalar numpy_dtype(PyObject *object);
PyObject *layout_object(const motif_view *view);
PyObject *lengths_object(const int64_t *lengths, uint32_t count);
// A NumPy array of a view's shape: over `data`, which `owner` keeps alive, or else a new one.
PyObject *numpy_array(const motif_view *view, PyObject *dtype, void *data, PyObject *owner);

// A tuple of up to MOTIF_MAX_RANK integers.
bool read_lengths(PyObject *tuple, int64_t *lengths, uint32_t *count);

bool cupy_init(void);
bool launcher_init(PyObject *module);

extern PyMethodDef device_functions[], queue_functions[], array_functions[], image_functions[],
    program_functions[], kernel_functions[], graph_functions[], primitive_functions[],
    spec_functions[], dlpack_functions[], graphics_functions[], profile_functions[];

// Defines a function of the module, whose arguments are in the tuple `args`.
#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)
#define ENTRY(name) {#name, name, METH_VARARGS, NULL}
