// A tile is a matrix of f32 sums that a group holds together, each work-item its share in a private
// array. Which item has which element is the same on every device, and is what NVIDIA's matrix
// units use, so that there it costs nothing: teams of 32 items take 16 rows each, in as many bands
// as the tile needs, and an item has pairs of neighbours from two rows, eight columns apart.
#pragma once

#include "ir/builder.h"

enum { TILE_TEAM = 32, TILE_TEAM_ROWS = 16 };

// All are powers of two.
typedef struct {
    uint16_t rows, columns, items;
    bool rounded; // a product's partial sums are added with f32's own rounding
} TileShape;

static inline uint32_t tile_share(TileShape shape) {
    return (uint32_t)shape.rows * shape.columns / shape.items;
}

static inline uint32_t tile_band_rows(TileShape shape) {
    return shape.items / TILE_TEAM * TILE_TEAM_ROWS;
}

// Of element number `element` of the running work-item's share.
IrValue tile_row(IrBuilder *b, TileShape shape, IrValue element);
IrValue tile_column(IrBuilder *b, TileShape shape, IrValue element);

// The operands of TILE_OPERAND and TILE_MULTIPLY. An operand's extent runs along the tile's rows or
// columns, and its depth along the sum.
enum { OPERAND_START, OPERAND_EXTENT, OPERAND_EXTENT_STRIDE, OPERAND_DEPTH_STRIDE };
enum { MULTIPLY_LEFT = ACCESS_VALUE, MULTIPLY_RIGHT, MULTIPLY_DEPTH };

// --- The hardware's own operations, on strips of the operands in shared memory.
//
// A strip of one operand is a panel of lines, which run along whichever axis is dense in its
// source. On NVIDIA's GPUs a panel is cut into blocks of 128 bytes a line, and within each line the
// 16-byte chunks are exchanged by the line's number, so that a column of chunks covers every bank.

enum { SWIZZLED_WIDTH = 64, SWIZZLED_LINE_BYTES = 128, SWIZZLE_ALIGNMENT = 1024 };

typedef enum {
    UNITS_NONE,
    UNITS_SUBGROUP, // SPIR-V's cooperative matrices, and Metal's
    UNITS_WARP,     // PTX's mma
    UNITS_WARPGROUP // PTX's wgmma, which runs in the background
} MatrixUnits;

// The `imm` of a MATRIX_ op.
typedef union {
    uint64_t bits;
    struct {
        uint64_t staging : 12; // the shared memory
        uint64_t units : 2;
        uint64_t rows : 5;    // of fragments, or in PTX the bands
        uint64_t columns : 6; // of fragments, which in PTX are 8 wide
        uint64_t side : 9;    // of a fragment, or in PTX the rows of a band
        uint64_t depth : 7;
        uint64_t left_along_depth : 1, right_along_depth : 1;
        uint64_t is_bf16 : 1;
        uint64_t left_pitch : 8, right_pitch : 8; // of lines that are not swizzled, in words
    };
} MatrixForm;

static inline uint64_t tile_shape_bits(TileShape shape) {
    return shape.rows | shape.columns << 16 | (uint64_t)shape.items << 32 |
           (uint64_t)shape.rounded << 48;
}

static inline TileShape tile_shape_of(uint64_t bits) {
    return (TileShape){(uint16_t)bits, (uint16_t)(bits >> 16), (uint16_t)(bits >> 32), bits >> 48};
}
