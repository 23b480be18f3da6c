// A tile that is being built: what tile.c, which lays out the work-items, shares with stage.c,
// which takes their loops in strips and their loads through shared memory.
#pragma once

#include "opt/gpu/footprint.h"
#include "opt/gpu/jam.h"

typedef struct {
    IrBuilder *b;
    const Schedule *schedule;
    IrValue origin[3];     // the tile's first id
    IrValue first[3];      // the thread's first item, from there
    IrValue thread;        // its number in the group
    LIST(uint32_t) arrays; // shared memories, which every version of the body uses afresh
} Tile;

// How far one of a thread's items along an axis is from its first.
static inline uint32_t item_offset(const Schedule *s, uint32_t axis, uint32_t place) {
    return place / s->run[axis] * s->run[axis] * s->threads[axis] + place % s->run[axis];
}

// Builds the surveyed function for a thread's block, with these footprints in shared memory.
void build_block(Tile *tile, const Survey *survey, Footprints footprints, Block block);
