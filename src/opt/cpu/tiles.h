// Maps a kernel onto CPU threads. One call of the result runs one *tile*, a box of work-items, by
// sweeping bundles (bundle.h) over it. A workgroup kernel's tile is its group.
#pragma once

#include "opt/cpu/bundle.h"
#include "opt/range.h"

typedef struct {
    BundleSize bundle;
    uint32_t tile[3];
    bool whole_groups;  // the tiles are a workgroup kernel's groups, so none is cut short
    bool always_masked; // the body is too long to repeat for the bundles that need no mask
    Domain domain;

    // Optional: a simpler function that is right within `inner`. Neither then has barriers.
    const IrFunction *interior;
    Domain inner;
} Tiling;

IrFunction *map_to_tiles(const IrFunction *function, const Tiling *tiling);

// prefetch.c: for a mapped function whose indices are normalised.
IrFunction *prefetch_streams(const IrFunction *function);
// order.c: reorders a mapped function so that it needs fewer registers.
IrFunction *order_for_registers(const IrFunction *function);

// --- Within the mapping.

// Local ids, from `begin` up to `end`.
typedef struct {
    IrValue begin[3], end[3];
} Box;

typedef struct {
    Vectoriser *v;
    const Tiling *tiling;
    Box box;
    BundleSize largest;
    bool always_masked;
    bool numbers_items; // Vectoriser.items counts through the tile, and not just the bundle
    void (*build)(Vectoriser *v, void *context);
    void *context;
} Sweep;

// Builds the loops over a box, with a copy of the body for each size of bundle that it may need.
void sweep_box(const Sweep *sweep);
// Makes the bundle in hand the one of this size at these local ids, with every lane running.
void sweep_place(const Sweep *sweep, BundleSize size, const IrValue *local);
// How many numbers a tile's items take.
uint32_t tile_items(const Tiling *tiling);

// phases.c: for each instruction, whether it is a barrier or holds one.
bool *find_barriers(const IrFunction *function);
// Builds a function that has barriers, with a sweep from each one to the next.
void sweep_in_phases(Sweep sweep);
