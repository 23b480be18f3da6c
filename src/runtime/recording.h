// What a graph has recorded, twice over: the user's calls, which can be made again with other
// arguments, and the commands that they came to, which are what is replayed.
#pragma once

#include "runtime/allocation.h"
#include "runtime/queue.h"

#include <motif/kernel.h>

// A copy's arguments are its destination and its source. A fill's are its array, and its item's
// bytes unless that is zero.
typedef struct {
    enum { CALL_LAUNCH, CALL_COPY, CALL_FILL } kind;
    const motif_argument *arguments;
    uint32_t count;       // once it is recorded, a launch has one for each parameter
    motif_kernel *kernel; // NULL unless it is a launch
    motif_launch_config config;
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

// Whether a call on this queue is to go through recording_call(), which makes it again.
static inline bool recording_wants_call(const motif_queue *queue) {
    return queue->recording && !queue->recording->within_call;
}

// These leave the calls and steps as they were if they fail.
motif_status recording_call(motif_queue *queue, const Call *call);
motif_status recording_add(motif_queue *queue, const Command *command, const Loaded *code);
// Work that interrupts a call, to compute its arguments, is made of calls of its own. This returns
// the state to restore after it, and does nothing on a queue that runs.
bool recording_swap_within_call(motif_queue *queue, bool within_call);

// Makes a call again, on a queue that runs or records.
motif_status call_repeat(const Call *call, motif_queue *queue);
void recording_clear(Recording *recording);
