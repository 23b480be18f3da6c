// What a graph has recorded, twice over: the user's calls, which can be made again with other
// arguments, and the commands that they came to, which are what is replayed.
#pragma once

#include "runtime/allocation.h"
#include "runtime/loaded.h"

#include <motif/kernel.h>

// A launch, or if `kernel` is NULL a copy or a fill.
typedef struct {
    motif_kernel *kernel;
    const motif_argument *arguments; // one for each parameter
    motif_launch_config config;
    Command command;
} Call;

typedef struct {
    Command command;
    const Loaded *code; // a dispatch's
} Recorded;

// Zeroed, it is empty.
typedef struct Recording {
    Arena arena;
    LIST(Call) calls;
    LIST(Recorded) steps;
    LIST(Allocation *) allocations; // it holds a reference to each, and to the calls' programs
    uint32_t finished_steps;        // those that belong to `calls`
    bool reads_grids;               // some call has a grid array, and so has no steps
    bool loads_textures;            // which depends on what was written before each run
    bool within_call;
    bool (*interrupted)(void); // of any launch that has one
} Recording;

// These leave the calls and steps as they were if they fail.
motif_status recording_add(motif_queue *queue, const Command *command, const Loaded *code);
motif_status recording_launch(motif_queue *queue, motif_kernel *kernel,
                              const motif_argument *arguments, uint32_t count,
                              const motif_launch_config *config);
// Work that interrupts a call, to compute its arguments, is made of calls of its own. This returns
// the state to restore after it, and does nothing on a queue that runs.
bool recording_swap_within_call(motif_queue *queue, bool within_call);

// Makes a call again, on a queue that runs or records.
motif_status call_repeat(const Call *call, motif_queue *queue);
void recording_clear(Recording *recording);
