// Drivers are opened at run time, so that Motif loads where they are absent and needs no SDK.
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    size_t offset; // of the function pointer within the table
    bool optional;
} Symbol;

// Opens the first of `libraries` (which ends with NULL) that loads, for the life of the process,
// and fills `table` with its symbols. Fails with MOTIF_ERROR_DEVICE and the loader's reason.
motif_status symbols_load(const char *const *libraries, const Symbol *symbols, size_t count,
                          void *table);
