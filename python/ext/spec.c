// motif/spec.h, and the primitives that are made of specs.
#include "native.h"

static bool read_ports(PyObject *bindings, PyObject *constants, motif_spec *spec) {
    if (PyTuple_Size(bindings) > MOTIF_MAX_SPEC_BINDINGS ||
        PyTuple_Size(constants) > MOTIF_MAX_SPEC_CONSTANTS)
        return PyErr_Format(PyExc_ValueError, "a spec has at most %d bindings and %d constants",
                            MOTIF_MAX_SPEC_BINDINGS, MOTIF_MAX_SPEC_CONSTANTS) != NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(bindings); i++) {
        motif_spec_binding *binding = &spec->bindings[i];
        int direction, rank, image;
        if (!PyArg_ParseTuple(PyTuple_GetItem(bindings, i), "sisip", &binding->name, &direction,
                              &binding->type, &rank, &image))
            return false;
        binding->direction = (motif_direction)direction;
        binding->rank = rank;
        binding->image = image;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(constants); i++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(constants, i), "ss", &spec->constants[i].name,
                              &spec->constants[i].type))
            return false;
    return true;
}

FUNCTION(spec_build) {
    motif_spec spec = {0};
    motif_program *program;
    PyObject *bindings, *constants;
    int kind, edge, set, binding;
    uint32_t *size = spec.workgroup;
    if (!PyArg_ParseTuple(args, "iO!O!zzi(III)iiz", &kind, &PyTuple_Type, &bindings, &PyTuple_Type,
                          &constants, &spec.op, &spec.body, &edge, size, size + 1, size + 2, &set,
                          &binding, &spec.name) ||
        !read_ports(bindings, constants, &spec))
        return NULL;
    spec.kind = (motif_spec_template)kind;
    spec.edge = (motif_edge)edge;
    spec.start_set = set;
    spec.start_binding = binding;
    return CALL(motif_spec_build(&spec, &program)) ? handle_new(HANDLE_PROGRAM, program, NULL)
                                                   : NULL;
}

// None, an Array or a NumPy array.
static int as_weights(PyObject *object, void *result) {
    motif_argument *weights = result;
    motif_array *array = handle_pointer(object, HANDLE_ARRAY);
    *weights =
        array ? motif_buffer(array)
              : motif_argument_of(object == Py_None ? MOTIF_ARGUMENT_DEFAULT : MOTIF_ARGUMENT_HOST);
    return weights->kind != MOTIF_ARGUMENT_HOST || as_view(object, &weights->host);
}

// (weights, across, edge, result, expression, the scope of a function or 0).
static int as_filter(PyObject *object, void *result) {
    motif_filter *filter = result;
    int edge, scalar;
    unsigned long long scope;
    *filter = (motif_filter){.resolve = resolve_in_python};
    if (!PyArg_ParseTuple(object, "O&O&iizK", as_weights, &filter->weights, as_weights,
                          &filter->across, &edge, &scalar, &filter->expression, &scope))
        return false;
    filter->edge = (motif_edge)edge;
    filter->result = (motif_scalar)scalar;
    filter->function = scope ? "user_function" : NULL;
    filter->scope = (void *)(uintptr_t)scope;
    return true;
}

FUNCTION(filter_array) {
    motif_array *array, *result;
    motif_filter filter;
    int has_channels;
    if (!PyArg_ParseTuple(args, "O&O&p", as_array, &array, as_filter, &filter, &has_channels) ||
        !CALL((has_channels ? motif_convolve2d : motif_stencil)(array, &filter, &result)))
        return NULL;
    return handle_new(HANDLE_ARRAY, result, NULL);
}

FUNCTION(filter_image) {
    motif_image *image, *result;
    motif_filter filter;
    if (!PyArg_ParseTuple(args, "O&O&", as_image, &image, as_filter, &filter) ||
        !CALL(motif_convolve2d_image(image, &filter, &result)))
        return NULL;
    return handle_new(HANDLE_IMAGE, result, NULL);
}

PyMethodDef spec_functions[] = {
    ENTRY(filter_image), ENTRY(spec_build), ENTRY(filter_array), {NULL}};
