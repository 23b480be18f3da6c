// The calling thread's latest failure, which motif_last_error() hands out.
#pragma once

#include <motif/types.h>

#include <stdarg.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

// Returns from the calling function unless `call` gives MOTIF_OK.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        motif_status tried_ = (call);                                                              \
        if (tried_ != MOTIF_OK)                                                                    \
            return tried_;                                                                         \
    } while (0)

// Records a failure and returns `status`. The arguments may include the previous message.
motif_status error_set(motif_status status, const char *format, ...) PRINTF_LIKE(2, 3);
motif_status error_set_with(motif_status status, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

static inline motif_status error_out_of_memory(void) {
    error_set(MOTIF_ERROR_MEMORY, "out of host memory");
    return MOTIF_ERROR_MEMORY;
}

// Gives the latest failure a place in a kernel's source.
void error_locate(const char *file, uint32_t line, uint32_t column);
