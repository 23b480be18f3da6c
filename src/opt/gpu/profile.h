// What matters about a grid kernel when choosing its schedule: which axis its memory runs along,
// and what its work-items have in common.
#pragma once

#include "opt/gpu/footprint.h"

typedef enum {
    REUSE_NONE,      // each item has its own data, beside its neighbour's
    REUSE_TWO_AXES,  // some loads are shared along one axis, and some along another
    REUSE_ONE_AXIS,  // the lanes share loads
    REUSE_WINDOWS,   // neighbouring items read overlapping windows
    REUSE_ROWS,      // each item runs along a row of its own
    REUSE_CROSSWISE, // a load runs along another axis than the lanes
    REUSE_COUNT
} Reuse;

typedef struct {
    Survey survey;
    const Domain *domain;
    uint32_t axes[3]; // the lanes' axis, then the one with most to share; short ones come last
    uint32_t rank;    // how many are long
    Reuse reuse;
    int64_t window;       // about how many elements of its neighbours' an item reads
    uint32_t run;         // how many neighbouring items make the lanes' accesses 16 bytes wide
    const char *obstacle; // why a thread cannot take several items; NULL if it can

    // Of the loops that all items go through together:
    IrValue loop;      // the last long one, or IR_NONE
    uint32_t carried;  // the most words that one carries for an item
    uint32_t resident; // the most that one loads afresh in each turn, though they do not change
    bool streams;      // in each turn, an item reads something that is its own
} Profile;

Profile profile_of(const IrFunction *function, const Domain *domain, bool staging);
// That runs of items along the lanes are aligned in memory.
Formula profile_alignment(const Profile *profile);
