// A Python call's arguments, in the form that motif_launch() and its siblings take.
#pragma once

#include "native.h"

// The items of the package's Compiled tuple.
enum { COMPILED_HANDLE, COMPILED_WATCHES };

// Another library's CUDA stream.
typedef struct {
    int device;
    unsigned long long handle;
    motif_queue *queue;
} Stream;

typedef struct {
    PyObject *compiled;
    motif_kernel *kernel;
    const motif_kernel_info *info;
    uint32_t count;
    motif_launch_config config;
    PyObject *kept; // NULL, or a list of the objects that arguments point into
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    motif_name names[MOTIF_MAX_PARAMETERS];
    int cupy_device; // whose CuPy stream is among the streams, or -1
    uint32_t stream_count;
    Stream streams[MOTIF_MAX_PARAMETERS + 1];
} Call;

// `kwargs` may be NULL. Whether or not this succeeds, call_end() must follow.
bool call_begin(Call *call, PyObject *compiled, PyObject *args, PyObject *kwargs);
void call_end(Call *call);
// Takes the reference, which may be NULL, until the call ends.
bool call_keep(Call *call, PyObject *object);

// Notes the stream that an argument's memory is valid in.
bool call_add_stream(Call *call, Stream stream);
motif_status call_launch_in_streams(Call *call);

// Reads a tensor that has DLPack's exchange table; for anything else the kind stays as it is.
bool dlpack_borrow(Call *call, PyObject *object, motif_argument *argument);
// Likewise a CuPy array of scalars.
bool cupy_borrow(Call *call, PyObject *object, motif_argument *argument);

// Reads a number, bytes, an Array or a NumPy array; for anything else the kind is
// MOTIF_ARGUMENT_DEFAULT.
bool read_argument(PyObject *value, motif_argument *argument);
// Likewise the pair that the package's `convert` gives. The argument's name goes in `room`.
bool read_converted(PyObject *value, PyObject *name, motif_argument *argument, motif_name *room);
