// The OpenCL ICD loader, opened at run time. Motif uses nothing newer than OpenCL 1.2.
#pragma once

#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo)                                             \
    X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue)                \
    X(CreateBuffer) X(CreateSubBuffer) X(ReleaseMemObject)                                         \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(ReleaseProgram)        \
    X(GetProgramInfo) X(GetProgramBuildInfo) X(CreateKernel) X(SetKernelArg) X(ReleaseKernel)      \
    X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer)        \
    X(EnqueueFillBuffer) X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList)                \
    X(Flush) X(Finish) X(WaitForEvents) X(GetEventInfo) X(GetEventProfilingInfo)                   \
    X(GetSupportedImageFormats) X(CreateImage) X(GetImageInfo) X(EnqueueCopyBufferToImage)         \
    X(RetainEvent) X(ReleaseEvent)
// clang-format on

typedef struct {
#define X(name) __typeof__(cl##name) *name;
    OPENCL_FUNCTIONS(X)
#undef X
} OpenclLoader;

// Usable once opencl_load() has succeeded.
extern const OpenclLoader *const opencl;

motif_status opencl_load(void);

// Records a failure, unless `result` is a success. `action` completes "OpenCL could not ...".
motif_status opencl_check(cl_int result, const char *action);
