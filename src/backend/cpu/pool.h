// A lasting pool of threads that shares out ranges of numbered tasks. Any number of threads may
// use it at once, and a forked child starts threads of its own when it first needs them.
#pragma once

#include "base/error.h"

// Memory that one thread works in. It is aligned to 64 bytes, and starts empty when zeroed.
typedef struct {
    void *data;
    size_t size;
} Scratch;

// One thread, while it runs tasks.
typedef struct {
    void *scratch;
    _Atomic bool *cancelled;
    bool (*interrupted)(void); // NULL except on the calling thread
    int64_t asked;             // when that was last asked, or 0
} Worker;

typedef struct {
    void (*run)(const void *context, Worker *worker, uint64_t first, uint64_t end);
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
// Returns once every task has run, or been abandoned. The calling thread takes part, with
// `scratch`.
motif_status pool_run(Pool *pool, const Tasks *tasks, Scratch *scratch);
// For a long task to ask, of its Worker, whether it should return unfinished.
bool pool_is_cancelled(void *worker);
