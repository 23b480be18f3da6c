// A GPU that exists only in tests. It runs nothing until it is waited for, runs commands between
// two barriers in reverse, and scribbles on freed memory, so that a missing wait, barrier or
// reference gives a wrong result. Kernels run on the interpreter.
#pragma once

#include "runtime/device.h"

typedef struct {
    motif_device device;

    // What a test may set.
    uint64_t memory_limit;
    bool lost;
    bool corrupts; // downloads
    bool captured; // the streams that it has adopted

    // What it may look at.
    uint64_t memory_used;
    uint32_t barriers, dispatches, programs, programs_built, graphs, graphs_built, graph_runs;
} Fake;

// A new device, which lasts as long as the process.
Fake *fake_create(void);
