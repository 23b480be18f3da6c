// Scratch memory that a queue keeps from one sequence to the next. Its work is in order, so a block
// can be used again as soon as the last use is queued, with no wait and no call to the driver.
#pragma once

#include "runtime/allocation.h"

enum { MAX_SCRATCH = 32 };

typedef struct ScratchSet ScratchSet;

// The caller has the set to itself until it gives it back. Another thread meanwhile gets a new one.
motif_status scratch_borrow(motif_queue *queue, ScratchSet **set);
// A block of at least `bytes`, which is not 0. A borrower takes at most MAX_SCRATCH.
motif_status scratch_take(ScratchSet *set, uint64_t bytes, Allocation **block);
void scratch_give_back(motif_queue *queue, ScratchSet *set);
// Releases what the queue keeps.
void scratch_drop(motif_queue *queue);
