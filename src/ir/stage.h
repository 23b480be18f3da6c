// The slots through which a vertex or fragment function meets the rasteriser: the `imm` of an
// IR_STAGE_INPUT or an IR_STAGE_OUTPUT. Each holds one scalar.
#pragma once

#include "ir/ir.h"

// Every Vulkan device passes 16 vectors between stages, and the position and the point size take
// two.
enum { MAX_VARYING_VECTORS = 14 };

enum {
    SLOT_VERTEX_ID,
    SLOT_INSTANCE_ID,
    SLOT_FRONT_FACING,
    SLOT_POINT_SIZE,
    SLOT_DEPTH,
    SLOT_POINT_COORD, // two of them
    // From here on, they are in vectors of four.
    SLOT_POSITION = 8,                // in clip space as an output, and in pixels as an input
    SLOT_VARYING = SLOT_POSITION + 4, // vectors of f32, then vectors of i32, which are flat
    SLOT_COLOR = SLOT_VARYING + 4 * MAX_VARYING_VECTORS
};

static inline const char *stage_name(motif_stage stage) {
    return stage == MOTIF_STAGE_VERTEX     ? "vertex function"
           : stage == MOTIF_STAGE_FRAGMENT ? "fragment function"
                                           : "kernel";
}
