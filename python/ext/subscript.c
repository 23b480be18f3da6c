// `array[key]`: the view that integers, slices, `...` and `None` pick, as they do in NumPy.
#include "native.h"

typedef struct {
    const motif_view *from;
    uint32_t axis; // the next of `from`
    motif_view view;
    int64_t offset;
} Picking;

static bool add_axis(Picking *p, int64_t length, int64_t stride) {
    if (p->view.rank == MOTIF_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "an array has at most %d axes", MOTIF_MAX_RANK);
        return false;
    }
    p->view.shape[p->view.rank] = length;
    p->view.strides[p->view.rank++] = stride;
    return true;
}

static bool keep_axes(Picking *p, uint32_t count) {
    for (; count; count--, p->axis++)
        if (!add_axis(p, p->from->shape[p->axis], p->from->strides[p->axis]))
            return false;
    return true;
}

static bool pick_slice(Picking *p, PyObject *slice) {
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) < 0)
        return false;
    int64_t count = PySlice_AdjustIndices(p->from->shape[p->axis], &start, &stop, step);
    int64_t stride = p->from->strides[p->axis++];
    p->offset += count ? start * stride : 0;
    return add_axis(p, count, count > 1 ? stride * step : stride);
}

static bool pick_index(Picking *p, PyObject *index) {
    motif_scalar scalar = PyLong_Check(index) ? MOTIF_I64 : numpy_scalar(index);
    if (PyBool_Check(index) || scalar <= MOTIF_BOOL || scalar >= MOTIF_F16) {
        PyObject *name = PyType_GetName(Py_TYPE(index));
        if (name)
            PyErr_Format(
                PyExc_TypeError,
                "an Array is indexed by integers and slices, not %U; for a mask, use motif.select",
                name);
        Py_XDECREF(name);
        return false;
    }
    int64_t length = p->from->shape[p->axis], at = PyNumber_AsSsize_t(index, NULL);
    if (at < -length || at >= length) {
        PyErr_Format(PyExc_IndexError, "index %S is out of bounds for an axis of length %lld",
                     index, (long long)length);
        return false;
    }
    p->offset += (at < 0 ? at + length : at) * p->from->strides[p->axis++];
    return true;
}

static PyObject *part_of(PyObject *key, Py_ssize_t i) {
    return PyTuple_Check(key) ? PyTuple_GetItem(key, i) : key;
}

static bool pick(Picking *p, PyObject *key) {
    Py_ssize_t count = PyTuple_Check(key) ? PyTuple_Size(key) : 1, spare = p->from->rank, dots = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        dots += part_of(key, i) == Py_Ellipsis;
        spare -= part_of(key, i) != Py_Ellipsis && part_of(key, i) != Py_None;
    }
    if (spare < 0 || dots > 1) {
        PyErr_Format(PyExc_IndexError, "too many indices for an array of %u axes", p->from->rank);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *part = part_of(key, i);
        if (!(part == Py_None       ? add_axis(p, 1, 0)
              : part == Py_Ellipsis ? keep_axes(p, spare)
              : PySlice_Check(part) ? pick_slice(p, part)
                                    : pick_index(p, part)))
            return false;
    }
    return keep_axes(p, p->from->rank - p->axis);
}

PyObject *array_subscript(PyObject *self, PyObject *key) {
    motif_array *array = handle_array(self), *picked;
    const motif_view *from = motif_array_view(array);
    Picking p = {from,
                 .view = {.scalar = from->scalar, .item_size = from->item_size, .strided = true}};
    if (!pick(&p, key))
        return NULL;
    // An empty array has no items to move among.
    for (uint32_t axis = 0; axis < p.view.rank; axis++)
        p.offset = p.view.shape[axis] ? p.offset : 0;
    return check(motif_array_reinterpret(array, p.offset, &p.view, &picked))
               ? array_derived(self, picked)
               : NULL;
}
