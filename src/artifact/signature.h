// What callers know of a kernel, whichever device or variant runs it.
#pragma once

#include "artifact/formula.h"

// What a vertex or fragment function passes on. A kernel's is zeroed, and archives hold only those.
typedef struct {
    motif_stage kind;
    const motif_type *varyings; // the struct that a vertex function gives or a fragment one takes
    uint32_t smooth_vectors, flat_vectors; // that it is packed into
    uint32_t color_count;
    motif_scalar colors[MOTIF_MAX_COLORS]; // f32, i32 or u32
    bool writes_depth;
} StageSignature;

typedef struct {
    const char *name;
    uint32_t parameter_count;
    motif_parameter *parameters;
    uint32_t axes;          // 1 + the highest axis that the kernel asks about
    bool workgroup;         // it uses local ids, shared memory, barriers or subgroups
    uint32_t local_size[3]; // from its options or attributes; zeros if it states none

    // The grid of a launch that gives none, which is certain if `grid_known` holds. These formulas
    // use only the arguments' facts.
    FormulaTable formulas;
    Formula grid_known;
    Formula grid[3];

    StageSignature stage;
} Signature;
