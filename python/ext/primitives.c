// motif/primitives.h and motif/lazy.h.
#include "call.h"

enum { MOST_OPERANDS = 3 };

static PyObject *array_if(bool succeeded, motif_array *const *array) {
    return succeeded ? handle_new(HANDLE_ARRAY, *array, NULL) : NULL;
}

// A name or an expression; or (that or None, scope, components, the identity's bytes or None).
static int as_operator(PyObject *object, void *result) {
    motif_operator *op = result;
    unsigned long long scope;
    Py_ssize_t size;
    *op = (motif_operator){0};
    if (!PyTuple_Check(object))
        return PyArg_Parse(object, "s", &op->op);
    if (!PyArg_ParseTuple(object, "zKIz#", &op->op, &scope, &op->components, &op->identity, &size))
        return false;
    op->function = op->op ? NULL : "user_function";
    op->resolve = resolve_in_python;
    op->scope = (void *)(uintptr_t)scope;
    return true;
}

static int as_axis(PyObject *object, void *result) {
    int *axis = result;
    *axis = MOTIF_ALL_AXES;
    if (object == Py_None)
        return true;
    bool parsed = PyArg_Parse(object, "i", axis);
    *axis += *axis == MOTIF_ALL_AXES; // for the library to refuse
    return parsed;
}

FUNCTION(reduce_array) {
    motif_array *array, *result;
    motif_operator op;
    int axis;
    if (!PyArg_ParseTuple(args, "O&O&O&", as_array, &array, as_operator, &op, as_axis, &axis))
        return NULL;
    return array_if(CALL(motif_reduce(array, &op, axis, &result)), &result);
}

FUNCTION(scan_array) {
    motif_array *array, *result;
    motif_operator op;
    int exclusive;
    if (!PyArg_ParseTuple(args, "O&O&p", as_array, &array, as_operator, &op, &exclusive))
        return NULL;
    return array_if(CALL(motif_scan(array, &op, exclusive, &result)), &result);
}

FUNCTION(sort_array) {
    motif_array *keys, *values = NULL, *sorted[2];
    int descending;
    if (!PyArg_ParseTuple(args, "O&p|O&", as_array, &keys, &descending, as_array, &values) ||
        !CALL(motif_sort(keys, values, descending, sorted, sorted + 1)))
        return NULL;
    return values ? Py_BuildValue("NN", array_if(true, sorted), array_if(true, sorted + 1))
                  : array_if(true, sorted);
}

FUNCTION(argsort_array) {
    motif_array *keys, *result;
    int descending;
    if (!PyArg_ParseTuple(args, "O&p", as_array, &keys, &descending))
        return NULL;
    return array_if(CALL(motif_argsort(keys, descending, &result)), &result);
}

FUNCTION(select_array) {
    motif_array *array, *mask, *result;
    if (!PyArg_ParseTuple(args, "O&O&", as_array, &array, as_array, &mask))
        return NULL;
    return array_if(CALL(motif_select(array, mask, &result)), &result);
}

FUNCTION(histogram_array) {
    motif_array *array, *result;
    long long bins;
    double low, high;
    if (!PyArg_ParseTuple(args, "O&Ldd", as_array, &array, &bins, &low, &high))
        return NULL;
    return array_if(CALL(motif_histogram(array, bins, low, high, &result)), &result);
}

FUNCTION(matmul_arrays) {
    motif_array *a, *b, *result;
    int scalar;
    if (!PyArg_ParseTuple(args, "O&O&i", as_array, &a, as_array, &b, &scalar))
        return NULL;
    return array_if(CALL(motif_matmul(a, b, scalar, &result)), &result);
}

// Gives the operands that follow an op's name, or none unless each is a number or an Array.
static bool read_operands(PyObject *args, Py_ssize_t at, const char **op, motif_argument *operands,
                          uint32_t *count) {
    *count = PyTuple_Size(args) - at - 1;
    *op = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(args, at), NULL);
    if (*op && *count > MOST_OPERANDS)
        PyErr_Format(PyExc_TypeError, "%s does not take %u operands", *op, *count);
    if (!*op || *count > MOST_OPERANDS)
        return false;
    for (uint32_t i = 0; i < *count; i++) {
        if (!read_argument(PyTuple_GetItem(args, at + 1 + i), &operands[i]))
            return false;
        motif_argument_kind kind = operands[i].kind;
        if (kind != MOTIF_ARGUMENT_ARRAY &&
            (kind < MOTIF_ARGUMENT_BOOL || kind > MOTIF_ARGUMENT_FLOAT))
            *count = 0;
    }
    return true;
}

FUNCTION(array_apply) {
    const char *op;
    motif_argument operands[MOST_OPERANDS];
    uint32_t count;
    motif_array *result;
    if (!read_operands(args, 0, &op, operands, &count))
        return NULL;
    if (!count)
        Py_RETURN_NOTIMPLEMENTED;
    return array_if(CALL(motif_array_apply(op, operands, count, &result)), &result);
}

// The destination comes first, and is returned.
FUNCTION(array_apply_into) {
    const char *op;
    motif_argument operands[MOST_OPERANDS];
    uint32_t count;
    motif_array *out;
    PyObject *destination = PyTuple_GetItem(args, 0);
    if (!as_array(destination, &out) || !read_operands(args, 1, &op, operands, &count))
        return NULL;
    if (!count)
        Py_RETURN_NOTIMPLEMENTED;
    return CALL(motif_array_apply_into(op, operands, count, out)) ? Py_NewRef(destination) : NULL;
}

FUNCTION(array_op_operands) {
    const char *op;
    return PyArg_ParseTuple(args, "s", &op) ? PyLong_FromLong(motif_array_op_operands(op)) : NULL;
}

PyMethodDef primitive_functions[] = {ENTRY(array_apply),
                                     ENTRY(array_apply_into),
                                     ENTRY(array_op_operands),
                                     ENTRY(matmul_arrays),
                                     ENTRY(reduce_array),
                                     ENTRY(scan_array),
                                     ENTRY(sort_array),
                                     ENTRY(argsort_array),
                                     ENTRY(select_array),
                                     ENTRY(histogram_array),
                                     {NULL}};
