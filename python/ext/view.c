// Views of memory, from NumPy arrays and to and from the package's Layout tuples. NumPy's own
// structures are read because the buffer protocol costs a tenth of a microsecond for each array.
#include "native.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

bool numpy_init(void) {
    return PyArray_ImportNumPyAPI() == 0;
}

// NumPy has no such type of its own; this is the one that ml_dtypes registers.
static bool is_bf16(const PyArray_Descr *dtype) {
    if (!PyDataType_ISUSERDEF(dtype))
        return false;
    PyObject *name = PyType_GetName(dtype->typeobj);
    bool found = name && PyUnicode_CompareWithASCIIString(name, "bfloat16") == 0;
    Py_XDECREF(name);
    return found;
}

static motif_scalar scalar_of(const PyArray_Descr *dtype) {
    static const motif_scalar sized[][9] = {
        {[1] = MOTIF_I8, [2] = MOTIF_I16, [4] = MOTIF_I32, [8] = MOTIF_I64},
        {[1] = MOTIF_U8, [2] = MOTIF_U16, [4] = MOTIF_U32, [8] = MOTIF_U64},
        {[2] = MOTIF_F16, [4] = MOTIF_F32, [8] = MOTIF_F64}};
    npy_intp size = PyDataType_ELSIZE(dtype);
    if (size > 8 || !PyArray_ISNBO(dtype->byteorder))
        return MOTIF_VOID;
    switch (dtype->kind) {
    case 'b': return MOTIF_BOOL;
    case 'i': return sized[0][size];
    case 'u': return sized[1][size];
    case 'f': return sized[2][size];
    default: return is_bf16(dtype) ? MOTIF_BF16 : MOTIF_VOID;
    }
}

motif_scalar numpy_dtype(PyObject *object) {
    return PyArray_DescrCheck(object) ? scalar_of((PyArray_Descr *)object) : MOTIF_VOID;
}

motif_scalar numpy_scalar(PyObject *object) {
    if (!PyArray_IsScalar(object, Generic))
        return MOTIF_VOID;
    PyArray_Descr *dtype = PyArray_DescrFromScalar(object);
    motif_scalar scalar = dtype ? scalar_of(dtype) : MOTIF_VOID;
    Py_XDECREF((PyObject *)dtype);
    return scalar;
}

bool numpy_view(PyObject *object, motif_view *view) {
    if (!PyArray_CheckExact(object)) // a subclass, such as a masked array, may mean more
        return false;
    PyArrayObject *array = (PyArrayObject *)object;
    PyArray_Descr *dtype = PyArray_DESCR(array);
    view->scalar = scalar_of(dtype);
    view->rank = PyArray_NDIM(array);
    bool records = PyDataType_HASFIELDS(dtype) && !PyDataType_REFCHK(dtype);
    if ((view->scalar == MOTIF_VOID && !records) || view->rank > MOTIF_MAX_RANK)
        return false;
    view->data = PyArray_DATA(array);
    view->item_size = PyDataType_ELSIZE(dtype);
    view->strided = !PyArray_IS_C_CONTIGUOUS(array);
    view->read_only = !PyArray_ISWRITEABLE(array);
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        view->shape[axis] = PyArray_DIM(array, (int)axis);
        view->strides[axis] = PyArray_STRIDE(array, (int)axis);
    }
    return true;
}

bool read_lengths(PyObject *tuple, int64_t *lengths, uint32_t *count) {
    Py_ssize_t size = PyTuple_Size(tuple);
    if (size > MOTIF_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "an array has at most %d axes, not %zd", MOTIF_MAX_RANK,
                     size);
        return false;
    }
    int overflow = 0;
    for (*count = 0; *count < size && !overflow && !PyErr_Occurred(); ++*count)
        lengths[*count] = PyLong_AsLongLongAndOverflow(PyTuple_GetItem(tuple, *count), &overflow);
    if (overflow)
        PyErr_Format(PyExc_ValueError, "%R has a length that does not fit in 64 bits", tuple);
    return !PyErr_Occurred();
}

static bool read_layout(PyObject *layout, motif_view *view) {
    unsigned long long address;
    int scalar, read_only;
    PyObject *shape, *strides;
    if (!PyArg_ParseTuple(layout, "KiIOOp", &address, &scalar, &view->item_size, &shape, &strides,
                          &read_only))
        return false;
    view->data = (void *)(uintptr_t)address;
    view->scalar = (motif_scalar)scalar;
    view->read_only = read_only;
    view->strided = strides != Py_None;
    return (!view->strided || read_lengths(strides, view->strides, &view->rank)) &&
           read_lengths(shape, view->shape, &view->rank);
}

int as_view(PyObject *object, void *view) {
    *(motif_view *)view = (motif_view){0};
    if (PyTuple_Check(object))
        return read_layout(object, view);
    if (numpy_view(object, view))
        return true;
    PyErr_Format(PyExc_TypeError, "expected a NumPy array of numbers with at most %d axes",
                 MOTIF_MAX_RANK);
    return false;
}

PyObject *lengths_object(const int64_t *lengths, uint32_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (uint32_t i = 0; tuple && i < count; i++) {
        PyObject *length = PyLong_FromLongLong(lengths[i]);
        if (!length || PyTuple_SetItem(tuple, i, length) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *layout_object(const motif_view *view) {
    PyObject *strides =
        view->strided ? lengths_object(view->strides, view->rank) : Py_NewRef(Py_None);
    return Py_BuildValue("KiINNN", (unsigned long long)(uintptr_t)view->data, (int)view->scalar,
                         view->item_size, lengths_object(view->shape, view->rank), strides,
                         PyBool_FromLong(view->read_only));
}

PyObject *numpy_array(const motif_view *view, PyObject *dtype, void *data, PyObject *owner) {
    npy_intp shape[MOTIF_MAX_RANK], strides[MOTIF_MAX_RANK];
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        shape[axis] = view->shape[axis];
        strides[axis] = view->strides[axis];
    }
    PyObject *array = PyArray_NewFromDescr(
        &PyArray_Type, (PyArray_Descr *)Py_NewRef(dtype), (int)view->rank, shape,
        data ? strides : NULL, data, data && !view->read_only ? NPY_ARRAY_WRITEABLE : 0, NULL);
    if (array && data && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(owner)) < 0)
        Py_CLEAR(array);
    return array;
}
