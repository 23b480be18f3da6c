// Takes the place of jit/builtin.c in libmotif-runtime.
#include "runtime/builtin.h"

#ifdef MOTIF_RUNTIME_ONLY
motif_status builtin_kernel(const char *name, motif_kernel **kernel) {
    (void)name;
    *kernel = NULL;
    return MOTIF_OK;
}
#endif
