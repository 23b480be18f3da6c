// The few kernels that the runtime launches for itself. The compiler supplies them; without it, in
// libmotif-runtime, the runtime makes do with copy commands.
#pragma once

#include <motif/kernel.h>

// Sets `kernel` to NULL if there is no compiler.
#ifdef MOTIF_RUNTIME_ONLY
static inline motif_status builtin_kernel(const char *name, motif_kernel **kernel) {
    (void)name;
    *kernel = NULL;
    return MOTIF_OK;
}
#else
motif_status builtin_kernel(const char *name, motif_kernel **kernel);
#endif
