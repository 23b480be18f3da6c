#include "base/error.h"
#include <motif/compiler.h>
motif_status motif_archive_save(motif_kernel *const *k, uint32_t c, const char *const *t,
                                const char *p) {
    (void)k, (void)c, (void)t, (void)p;
    return error_set(MOTIF_ERROR_INTERNAL, "pending");
}
