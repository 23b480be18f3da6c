// A graph is a recording, and the back end's own form of it once that is worth making.
#pragma once

#include "runtime/queue.h"
#include "runtime/recording.h"

#include <motif/graph.h>

struct motif_graph {
    motif_queue queue; // records
    Recording recording;
    struct NativeGraph *native;
    uint32_t steps_run; // how many steps it had at its last run; 0 if it has changed since
};

// Forgets all that was made from the recording, which is about to change.
void graph_invalidate(motif_graph *graph);
