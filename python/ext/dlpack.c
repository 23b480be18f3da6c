// DLPack: capsules to and from views, and the exchange table through which PyTorch lends a tensor
// to a launch without running any Python.
#include "dlpack.h"
#include "call.h"

#include <stdlib.h>

static const struct {
    uint8_t code, bits;
} item_types[MOTIF_SCALAR_COUNT] = {
    [MOTIF_BOOL] = {DLPACK_BOOL, 8},   [MOTIF_I8] = {DLPACK_INT, 8},
    [MOTIF_U8] = {DLPACK_UINT, 8},     [MOTIF_I16] = {DLPACK_INT, 16},
    [MOTIF_U16] = {DLPACK_UINT, 16},   [MOTIF_I32] = {DLPACK_INT, 32},
    [MOTIF_U32] = {DLPACK_UINT, 32},   [MOTIF_I64] = {DLPACK_INT, 64},
    [MOTIF_U64] = {DLPACK_UINT, 64},   [MOTIF_F16] = {DLPACK_FLOAT, 16},
    [MOTIF_F32] = {DLPACK_FLOAT, 32},  [MOTIF_F64] = {DLPACK_FLOAT, 64},
    [MOTIF_BF16] = {DLPACK_BFLOAT, 16}};

// False, with no exception, if no kernel could use the tensor.
static bool view_of(const DLTensor *tensor, motif_view *view) {
    int scalar = MOTIF_SCALAR_COUNT - 1;
    while (scalar &&
           (item_types[scalar].code != tensor->code || item_types[scalar].bits != tensor->bits))
        scalar--;
    if (!scalar || tensor->lanes != 1 || (uint32_t)tensor->rank > MOTIF_MAX_RANK)
        return false;
    view->data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    view->scalar = scalar;
    view->item_size = tensor->bits / 8;
    view->rank = tensor->rank;
    view->strided = tensor->strides != NULL;
    view->read_only = false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        view->shape[axis] = tensor->shape[axis];
        view->strides[axis] = view->strided ? tensor->strides[axis] * view->item_size : 0;
    }
    return true;
}

static const DLExchange *exchange_of(PyObject *object) {
    static PyObject *attribute;
    if (!attribute)
        attribute = PyUnicode_InternFromString("__dlpack_c_exchange_api__");
    PyObject *capsule = attribute ? PyObject_GetAttr((PyObject *)Py_TYPE(object), attribute) : NULL;
    const DLExchange *exchange =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;
    Py_XDECREF(capsule);
    if (!exchange)
        PyErr_Clear();
    return exchange && exchange->major == 1 && exchange->borrow ? exchange : NULL;
}

bool dlpack_borrow(Call *call, PyObject *object, motif_argument *argument) {
    const DLExchange *exchange = exchange_of(object);
    DLTensor tensor;
    if (!exchange)
        return true;
    if (exchange->borrow(object, &tensor) != 0)
        return false;
    if (!view_of(&tensor, &argument->host))
        return true;
    if (tensor.device_type == DLPACK_CPU || tensor.device_type == DLPACK_CUDA_HOST)
        argument->kind = MOTIF_ARGUMENT_HOST;
    if (tensor.device_type != DLPACK_CUDA)
        return true;
    argument->kind = MOTIF_ARGUMENT_DEVICE;
    void *stream;
    return exchange->current_stream(DLPACK_CUDA, tensor.device_id, &stream) == 0 &&
           call_add_stream(call, (Stream){tensor.device_id, (uintptr_t)stream});
}

// The capsule is left unconsumed, so that it goes on owning the memory.
FUNCTION(dlpack_layout) {
    PyObject *capsule;
    if (!PyArg_ParseTuple(args, "O", &capsule))
        return NULL;
    bool legacy = PyCapsule_IsValid(capsule, "dltensor");
    void *managed = PyCapsule_GetPointer(capsule, legacy ? "dltensor" : "dltensor_versioned");
    if (!managed)
        return NULL;
    const DLVersionedTensor *versioned = managed;
    if (!legacy && versioned->major != 1)
        return PyErr_Format(PyExc_BufferError, "DLPack version %u is too new", versioned->major);
    motif_view view;
    if (!view_of(legacy ? managed : &versioned->tensor, &view))
        return PyErr_Format(PyExc_TypeError,
                            "Motif has no type for this array's items, or it has over %d axes",
                            MOTIF_MAX_RANK);
    view.read_only = !legacy && (versioned->flags & DLPACK_READ_ONLY);
    return layout_object(&view);
}

typedef struct {
    union {
        DLLegacyTensor legacy;
        DLVersionedTensor versioned;
    };
    int64_t shape[MOTIF_MAX_RANK], strides[MOTIF_MAX_RANK];
    PyObject *owner;
} Export;

static void delete_export(void *self) {
    release_reference(((Export *)self)->owner);
    free(self);
}

static void delete_legacy(DLLegacyTensor *self) {
    delete_export(self);
}

static void delete_versioned(DLVersionedTensor *self) {
    delete_export(self);
}

// A consumer renames the capsule, and then calls the deleter itself.
static void destroy_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor") || PyCapsule_IsValid(capsule, "dltensor_versioned"))
        delete_export(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

static DLTensor tensor_of(const motif_array *array, void *address, Export *export) {
    const motif_view *view = motif_array_view(array);
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        export->shape[axis] = view->shape[axis];
        export->strides[axis] = view->strides[axis] / view->item_size;
    }
    return (DLTensor){.data = address,
                      .device_type = DLPACK_CUDA,
                      .device_id = motif_device_describe(motif_array_device(array))->index,
                      .rank = view->rank,
                      .code = item_types[view->scalar].code,
                      .bits = item_types[view->scalar].bits,
                      .lanes = 1,
                      .shape = export->shape,
                      .strides = export->strides};
}

// A capsule for an array of scalars on `cuda`, which keeps `owner` alive.
FUNCTION(dlpack_capsule) {
    motif_array *array;
    PyObject *owner;
    int versioned;
    void *address;
    if (!PyArg_ParseTuple(args, "O&Op", as_array, &array, &owner, &versioned) ||
        !CALL(motif_array_share(array, &address)))
        return NULL;
    Export *export = malloc(sizeof *export);
    if (!export)
        return PyErr_NoMemory();
    export->owner = Py_NewRef(owner);
    DLTensor tensor = tensor_of(array, address, export);
    uint64_t flags = motif_array_view(array)->read_only ? DLPACK_READ_ONLY : 0;
    if (versioned)
        export->versioned = (DLVersionedTensor){1, 0, NULL, delete_versioned, flags, tensor};
    else
        export->legacy = (DLLegacyTensor){tensor, NULL, delete_legacy};
    PyObject *capsule =
        PyCapsule_New(export, versioned ? "dltensor_versioned" : "dltensor", destroy_capsule);
    if (!capsule)
        delete_export(export);
    return capsule;
}

PyMethodDef dlpack_functions[] = {ENTRY(dlpack_layout), ENTRY(dlpack_capsule), {NULL}};
