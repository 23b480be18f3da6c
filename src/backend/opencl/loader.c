#include "backend/opencl/loader.h"

#include "base/arena.h"
#include "base/symbols.h"

static OpenclLoader loader;
const OpenclLoader *const opencl = &loader;

motif_status opencl_load(void) {
    static const char *const libraries[] = {
#ifdef __APPLE__
        "/System/Library/Frameworks/OpenCL.framework/OpenCL",
#else
        "libOpenCL.so.1", "libOpenCL.so",
#endif
        NULL};
    static const Symbol symbols[] = {
#define X(name) {"cl" #name, offsetof(OpenclLoader, name)},
        OPENCL_FUNCTIONS(X)
#undef X
    };
    if (symbols_load(libraries, symbols, COUNT_OF(symbols), &loader) == MOTIF_OK)
        return MOTIF_OK;
    return error_set(MOTIF_ERROR_DEVICE,
                     "%s; install ocl-icd-libopencl1 and the GPU's driver, or pocl-opencl-icd",
                     motif_last_error()->message);
}

motif_status opencl_check(cl_int result, const char *action) {
    const char *cause = "the driver failed";
    motif_status status = MOTIF_ERROR_DEVICE;
    switch (result) {
    case CL_SUCCESS: return MOTIF_OK;
    case CL_OUT_OF_HOST_MEMORY:
        cause = "out of host memory";
        status = MOTIF_ERROR_MEMORY;
        break;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        cause = "out of device memory";
        status = MOTIF_ERROR_MEMORY;
        break;
    case CL_OUT_OF_RESOURCES: cause = "the device ran out of resources, or a kernel crashed"; break;
    case CL_INVALID_WORK_GROUP_SIZE:
        cause = "its groups are larger than the device can run this kernel in";
        status = MOTIF_ERROR_VALUE;
        break;
    default: break;
    }
    return error_set(status, "OpenCL could not %s: %s (error %d)", action, cause, result);
}
