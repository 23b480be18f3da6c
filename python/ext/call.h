// A Python call's arguments, in the form that motif_launch() and its siblings take.
#pragma once

#include "native.h"

// The items of the package's Compiled tuple.
enum { COMPILED_HANDLE, COMPILED_WATCHES };

typedef struct {
    PyObject *compiled;
    motif_kernel *kernel;
    uint32_t count;
    motif_launch_config config;
    PyObject *kept; // NULL, or a list of the objects that arguments point into
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    motif_name names[MOTIF_MAX_PARAMETERS];
} Call;

// `kwargs` may be NULL. Whether or not this succeeds, call_end() must follow.
bool call_begin(Call *call, PyObject *compiled, PyObject *args, PyObject *kwargs);
void call_end(Call *call);

// Reads a number, bytes, an Array or a NumPy array; for anything else the kind is
// MOTIF_ARGUMENT_DEFAULT.
bool read_argument(PyObject *value, motif_argument *argument);
