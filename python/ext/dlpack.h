// The binary interface of DLPack 1.x, as far as it is used here.
#pragma once

#include <stdint.h>

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_CUDA_HOST = 3 };
enum { DLPACK_INT = 0, DLPACK_UINT = 1, DLPACK_FLOAT = 2, DLPACK_BFLOAT = 4, DLPACK_BOOL = 6 };
enum { DLPACK_READ_ONLY = 1 };

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides; // in items; NULL strides are dense
    uint64_t byte_offset;
} DLTensor;

typedef struct DLLegacyTensor {
    DLTensor tensor;
    void *context;
    void (*deleter)(struct DLLegacyTensor *self);
} DLLegacyTensor;

typedef struct DLVersionedTensor {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLVersionedTensor *self);
    uint64_t flags;
    DLTensor tensor;
} DLVersionedTensor;

// What a tensor type offers as __dlpack_c_exchange_api__. Its functions do not synchronise, and
// return 0 or set a Python exception.
typedef struct {
    uint32_t major, minor;
    void *older, *allocate, *export_owned, *import_owned;
    int (*borrow)(void *object, DLTensor *tensor); // may be NULL
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
} DLExchange;
