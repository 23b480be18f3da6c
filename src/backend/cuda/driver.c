// Opens the driver, and words its failures.
#include "backend/cuda/driver.h"

#include "base/symbols.h"

CudaDriver cu;

motif_status cuda_load(void) {
    static const Symbol symbols[] = {
#define X(name, version, parameters) {"cu" #name #version, offsetof(CudaDriver, name)},
        CUDA_FUNCTIONS(X)
#undef X
    };
    static const char *const libraries[] = {"libcuda.so.1", NULL};
    if (symbols_load(libraries, symbols, sizeof symbols / sizeof *symbols, &cu) != MOTIF_OK)
        return error_set(MOTIF_ERROR_DEVICE,
                         "%s; it needs an NVIDIA GPU and its driver, version 470 or later",
                         motif_last_error()->message);
    CUDA_TRY(cu.Init(0), "start");
    return MOTIF_OK;
}

motif_status cuda_failure(CuResult result, const char *doing) {
    const char *reason = NULL;
    cu.GetErrorString(result, &reason);
    return error_set(result == K_CUDA_ERROR_OUT_OF_MEMORY ? MOTIF_ERROR_MEMORY : MOTIF_ERROR_DEVICE,
                     "CUDA could not %s: %s (error %d)%s", doing, reason ? reason : "unknown",
                     result,
                     result == K_CUDA_ERROR_NOT_INITIALIZED
                         ? "; a process cannot use CUDA if it was forked from one that did"
                         : "");
}

CuContext cuda_enter(CuContext context) {
    CuContext current = NULL;
    cu.CtxGetCurrent(&current);
    if (current == context)
        return NULL;
    cu.CtxSetCurrent(context);
    return current;
}

void cuda_leave(const CuContext *displaced) {
    if (*displaced)
        cu.CtxSetCurrent(*displaced);
}
