// A lasting pool of threads that shares out ranges of numbered tasks. Any number of threads may
// use it at once, and a forked child starts threads of its own when it first needs them.
#pragma once

#include "base/error.h"

// Memory that one thread works in. It is aligned to 64 bytes, and starts empty when zeroed.
typedef struct {
    void *data;
    size_t size;
} Scratch;

typedef struct {
    void (*run)(const void *context, void *scratch, uint64_t first, uint64_t end);
    const void *context;
    uint64_t count;
    uint64_t work; // roughly how many instructions one task runs
    size_t scratch_bytes;
    bool (*interrupted)(void); // optional; the calling thread asks it from time to time
} Tasks;

typedef struct Pool Pool;

// MOTIF_THREADS, or else the number of processors that this process may use.
motif_status pool_choose_size(uint32_t *threads);
// `threads` counts the caller. None is started until there is enough work. NULL without memory.
Pool *pool_create(uint32_t threads);
void pool_destroy(Pool *pool);
// Returns once every task has run. The calling thread takes part, with `scratch`.
motif_status pool_run(Pool *pool, const Tasks *tasks, Scratch *scratch);
