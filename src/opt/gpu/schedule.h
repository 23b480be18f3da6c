// A schedule: how a grid kernel's work-items are laid out on a GPU. A group takes a tile of the
// domain, and each of its threads takes a block of the tile. choose.c proposes schedules, and
// tile.c carries one out; any schedule gives the kernel's own results.
#pragma once

#include "opt/transform.h"

// The arrays are by the kernel's axis, except `order`.
typedef struct {
    uint32_t order[3]; // the kernel's axis along each of the hardware's; lanes run along the first
    uint32_t threads[3]; // in a group
    uint32_t items[3];   // in a thread's block; a power of two
    uint32_t run[3];     // how many of those are neighbours; runs are a row of threads apart
    uint32_t unroll;     // how many instructions an unrolled loop may come to
    uint32_t strip;      // turns of a long loop that are taken at a time; a power of two, or 0

    bool stage;    // loads that the group shares, or that are scattered, go through shared memory
    bool streams;  // and so do a long loop's other loads, so that few threads keep many in flight
    bool ahead;    // a strip is loaded while the one before it is used
    bool resident; // loads that a long loop does not change leave it, once short loops are unrolled
} Schedule;

static inline uint32_t schedule_tile(const Schedule *s, uint32_t axis) {
    return s->threads[axis] * s->items[axis];
}

static inline uint32_t schedule_threads(const Schedule *s) {
    return s->threads[0] * s->threads[1] * s->threads[2];
}

static inline uint32_t schedule_items(const Schedule *s) {
    return s->items[0] * s->items[1] * s->items[2];
}

// One work-item to a thread, in the groups that the user gave or else the usual ones.
Schedule plain_schedule(const IrFunction *function);
// The best schedule for the launch, or the alternative that the unit asks for.
Schedule choose_schedule(const IrFunction *function, const Domain *domain);
IrFunction *apply_schedule(IrFunction *function, const Domain *domain, const Schedule *schedule);
