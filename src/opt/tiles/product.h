// What the parts of lower_tiles share. lower.c chooses a method for each product, panels.c brings
// strips of the operands to shared memory, and methods.c has the loop over strips for each method.
#pragma once

#include "ir/tile.h"

enum { CHUNK = 8 }; // elements that are copied at once

// One operand, and the shape of a strip of it in shared memory.
typedef struct {
    IrAccess source;
    IrValue start, extent, extent_stride, depth_stride;
    bool along_depth;       // its lines run along the sum
    uint32_t lines, width;  // in elements
    uint32_t pitch;         // words from line to line, unless it is swizzled
    uint32_t offset, words; // its place in a stage
    IrValue aligned;        // whether chunks can be read whole
} Panel;

typedef struct {
    IrBuilder *b;
    TileShape shape;
    IrAccess sums, staging;
    IrValue item, total_depth;
    MatrixUnits units; // with none, panels hold f32; with some, the operands' own bits
    uint32_t side;     // of a subgroup's fragments
    uint32_t depth;    // of a strip
    uint32_t stages, stage_words;
    Panel panels[2];
} Product;

static inline bool is_swizzled(const Product *p) {
    return p->units >= UNITS_WARP;
}

// The word of a stage that has the element at these places along the extent and the depth. Where
// panels hold 16-bit elements, it must start a chunk.
IrValue panel_word(const Product *p, const Panel *panel, IrValue across, IrValue deep);
// Whether its chunks can be read whole, in a strip that is full or else with zeros after them.
IrValue panel_is_aligned(const Product *p, const Panel *panel);

// Each of these works on both panels of the strip that starts `first` terms in, and on the stage
// that starts at word `stage`.
void stage_strip(const Product *p, IrValue first, IrValue stage);
void stage_strip_ahead(const Product *p, IrValue first, IrValue stage);
// The same in two steps, with the chunks in registers between them.
uint32_t strip_chunks(const Product *p);
IrValue *fetch_strip(const Product *p, IrValue first);
// With no `chunks` the hardware copies them.
void deposit_strip(const Product *p, IrValue first, IrValue stage, const IrValue *chunks);

// The rows and columns of the block that each subgroup computes; false if there are too many.
bool subgroup_block(const Product *p, uint32_t block[2]);
// The words of shared memory that it needs to hand over its sums.
uint32_t subgroup_slab_words(const Product *p);

void multiply_portably(const Product *p);
void multiply_in_subgroups(const Product *p);
void multiply_in_warps(const Product *p);
