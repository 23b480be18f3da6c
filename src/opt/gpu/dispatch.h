// Lays a box of groups out on the hardware. Where the box may be larger than the device allows on
// some axis, its groups are numbered in order and folded into a shape that fits.
#pragma once

#include "ir/builder.h"

typedef struct {
    IrValue group[3]; // the running group's place in the box
    bool folded;
} Dispatch;

// Maps the function that is being built. Its body goes between the two calls.
Dispatch dispatch_begin(IrBuilder *b, const uint32_t local_size[3], const Formula groups[3]);
IrFunction *dispatch_finish(IrBuilder *b, Dispatch dispatch);

// Maps a workgroup kernel, whose structure is kept.
IrFunction *dispatch_workgroups(const IrFunction *function);
