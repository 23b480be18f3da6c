// Variance: the ids and loop turns that each value depends on, control dependence included. Two
// work-items that differ only in what a value does not vary with, and that both reach it on the
// same turns of the loops around it, compute the same value.
#pragma once

#include "ir/ir.h"

typedef uint64_t Variance;

// GLOBAL_ID varies with both LOCAL and GROUP of its axis.
#define VARIES_LOCAL(axis) ((Variance)1 << (axis))
#define VARIES_GROUP(axis) ((Variance)8 << (axis))
#define VARIES_AXIS(axis) (VARIES_LOCAL(axis) | VARIES_GROUP(axis))
#define VARIES_IN_GROUP ((Variance)7)
#define VARIES_WITH_ITEM ((Variance)63)

typedef struct {
    // For a value, what it varies with. For a construct, what its choice of region or its number of
    // turns varies with; for a store or a break, what its operands vary with.
    Variance *of;
    // For each instruction, what decides whether it is reached.
    Variance *control;
    // For a loop, the bit that stands for its turns. Loops at one depth share a bit, and so do all
    // that are nested very deep.
    Variance *turns;
} Variances;

// A load varies with its address, with the turns of the loops that may write its memory, and, if
// the function writes that memory, with whatever its stores vary with (private memory) or with
// nothing more (shared memory and buffers, where a difference would be a race). Atomics, and the
// results of scans and subgroup operations, vary with everything in the group.
Variances variance_analyse(const IrFunction *function);
// The same, were the whole group to run every instruction, with those marked `guarded` giving zero
// in the work-items that should not have reached them.
Variances variance_analyse_guarded(const IrFunction *function, const bool *guarded);
