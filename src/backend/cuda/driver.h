// The part of NVIDIA's driver API that Motif uses, declared here so that building needs no toolkit.
// tests/test_cuda.py holds these declarations to the toolkit's own.
#pragma once

#include "base/error.h"

typedef int CuResult;
typedef int CuDevice;
typedef unsigned long long CuPointer;
typedef struct CUctx_st *CuContext;
typedef struct CUmod_st *CuModule;
typedef struct CUfunc_st *CuFunction;
typedef struct CUstream_st *CuStream;
typedef struct CUevent_st *CuEvent;
typedef struct CUgraph_st *CuGraph;
typedef struct CUgraphExec_st *CuGraphExec;
typedef struct CUlinkState_st *CuLink;
typedef unsigned long long CuTexture;
struct CUDA_RESOURCE_DESC_st;
struct CUDA_TEXTURE_DESC_st;
struct CUDA_RESOURCE_VIEW_DESC_st;

// The first of those, for rows of texels, and the second.
typedef struct {
    unsigned kind;
    CuPointer address;
    unsigned format, channels;
    size_t width, height, pitch;
    char rest[96];
} CuResource;

typedef struct {
    unsigned edges[3], filter, flags;
    char rest[84];
} CuSampling;

// X(the toolkit's name, value); ours has K_ before it.
#define CUDA_CONSTANTS(X)                                                                          \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(CUDA_ERROR_NOT_READY, 600)                                                                   \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                      \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                                                       \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                   \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                          \
    X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                  \
    X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                       \
    X(CU_JIT_TARGET, 9)                                                                            \
    X(CU_TARGET_COMPUTE_90A, 0x1005a)                                                              \
    X(CU_JIT_INPUT_PTX, 1)                                                                         \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                 \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                \
    X(CU_STREAM_NON_BLOCKING, 1)                                                                   \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                                           \
    X(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 14)                                                   \
    X(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 51)                                             \
    X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, 70)                                      \
    X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, 71)                                     \
    X(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH, 72)                                      \
    X(CU_AD_FORMAT_UNSIGNED_INT8, 1)                                                               \
    X(CU_AD_FORMAT_UNSIGNED_INT16, 2)                                                              \
    X(CU_AD_FORMAT_SIGNED_INT8, 8)                                                                 \
    X(CU_AD_FORMAT_SIGNED_INT16, 9)                                                                \
    X(CU_AD_FORMAT_HALF, 16)                                                                       \
    X(CU_AD_FORMAT_FLOAT, 32)                                                                      \
    X(CU_RESOURCE_TYPE_PITCH2D, 3)                                                                 \
    X(CU_TR_ADDRESS_MODE_WRAP, 0)                                                                  \
    X(CU_TR_ADDRESS_MODE_CLAMP, 1)                                                                 \
    X(CU_TR_ADDRESS_MODE_MIRROR, 2)                                                                \
    X(CU_TR_FILTER_MODE_LINEAR, 1)                                                                 \
    X(CU_TRSF_NORMALIZED_COORDINATES, 2)                                                           \
    X(CU_TRSF_SRGB, 16)                                                                            \
    X(CU_EVENT_DISABLE_TIMING, 2)

enum {
#define X(name, value) K_##name = value,
    CUDA_CONSTANTS(X)
#undef X
};

// X(name, the suffix of the symbol's version, parameters). Each returns a CuResult, 0 for success.
#define CUDA_FUNCTIONS(X)                                                                          \
    X(Init, , (unsigned))                                                                          \
    X(DriverGetVersion, , (int *))                                                                 \
    X(GetErrorString, , (unsigned, const char **))                                                 \
    X(DeviceGetCount, , (int *))                                                                   \
    X(DeviceGet, , (CuDevice *, int))                                                              \
    X(DeviceGetName, , (char *, int, CuDevice))                                                    \
    X(DeviceGetAttribute, , (int *, unsigned, CuDevice))                                           \
    X(DeviceTotalMem, _v2, (size_t *, CuDevice))                                                   \
    X(DevicePrimaryCtxRetain, , (CuContext *, CuDevice))                                           \
    X(DevicePrimaryCtxRelease, _v2, (CuDevice))                                                    \
    X(CtxGetCurrent, , (CuContext *))                                                              \
    X(CtxSetCurrent, , (CuContext))                                                                \
    X(MemAlloc, _v2, (CuPointer *, size_t))                                                        \
    X(MemFree, _v2, (CuPointer))                                                                   \
    X(MemHostAlloc, , (void **, size_t, unsigned))                                                 \
    X(MemFreeHost, , (void *))                                                                     \
    X(MemcpyAsync, , (CuPointer, CuPointer, size_t, CuStream))                                     \
    X(MemsetD8Async, , (CuPointer, unsigned char, size_t, CuStream))                               \
    X(LinkCreate, _v2, (unsigned, unsigned *, void **, CuLink *))                                  \
    X(LinkAddData, _v2,                                                                            \
      (CuLink, unsigned, void *, size_t, const char *, unsigned, unsigned *, void **))             \
    X(LinkComplete, , (CuLink, void **, size_t *))                                                 \
    X(LinkDestroy, , (CuLink))                                                                     \
    X(ModuleLoadData, , (CuModule *, const void *))                                                \
    X(ModuleGetFunction, , (CuFunction *, CuModule, const char *))                                 \
    X(ModuleUnload, , (CuModule))                                                                  \
    X(FuncSetAttribute, , (CuFunction, unsigned, int))                                             \
    X(LaunchKernel, ,                                                                              \
      (CuFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CuStream, \
       void **, void **))                                                                          \
    X(StreamCreate, , (CuStream *, unsigned))                                                      \
    X(StreamDestroy, _v2, (CuStream))                                                              \
    X(StreamWaitEvent, , (CuStream, CuEvent, unsigned))                                            \
    X(StreamBeginCapture, _v2, (CuStream, unsigned))                                               \
    X(StreamIsCapturing, , (CuStream, unsigned *))                                                 \
    X(StreamEndCapture, , (CuStream, CuGraph *))                                                   \
    X(EventCreate, , (CuEvent *, unsigned))                                                        \
    X(EventDestroy, _v2, (CuEvent))                                                                \
    X(EventRecord, , (CuEvent, CuStream))                                                          \
    X(EventQuery, , (CuEvent))                                                                     \
    X(EventSynchronize, , (CuEvent))                                                               \
    X(EventElapsedTime, , (float *, CuEvent, CuEvent))                                             \
    X(TexObjectCreate, ,                                                                           \
      (CuTexture *, const struct CUDA_RESOURCE_DESC_st *, const struct CUDA_TEXTURE_DESC_st *,     \
       const struct CUDA_RESOURCE_VIEW_DESC_st *))                                                 \
    X(TexObjectDestroy, , (CuTexture))                                                             \
    X(GraphInstantiateWithFlags, , (CuGraphExec *, CuGraph, unsigned long long))                   \
    X(GraphLaunch, , (CuGraphExec, CuStream))                                                      \
    X(GraphDestroy, , (CuGraph))                                                                   \
    X(GraphExecDestroy, , (CuGraphExec))

typedef struct {
#define X(name, version, parameters) CuResult(*name) parameters;
    CUDA_FUNCTIONS(X)
#undef X
} CudaDriver;

// Filled by cuda_load().
extern CudaDriver cu;
motif_status cuda_load(void);

motif_status cuda_failure(CuResult result, const char *doing);

// Returns from the calling function if the driver's call fails. `doing` follows "could not".
#define CUDA_TRY(call, doing)                                                                      \
    do {                                                                                           \
        CuResult result_ = (call);                                                                 \
        if (result_)                                                                               \
            return cuda_failure(result_, doing);                                                   \
    } while (0)

// Makes a context current until the end of the block. One that the thread had before, which may be
// another library's choice of device, is then put back.
#define CUDA_ENTER(context)                                                                        \
    __attribute__((cleanup(cuda_leave), unused)) CuContext displaced_ = cuda_enter(context)

CuContext cuda_enter(CuContext context);
void cuda_leave(const CuContext *displaced);
