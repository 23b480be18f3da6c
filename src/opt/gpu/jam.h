// Unroll and jam across work-items: one thread runs a block of them in lockstep. An instruction is
// built once for each item of the block that it can differ for, so a value that depends only on the
// row is shared along the row, which is register tiling. A FOR or an IF that goes the same way for
// the whole block stays one construct, with the values of all the items; any other is repeated.
//
// The function is a grid kernel. If it has private memory, the block is one item.
#pragma once

#include "ir/rewrite.h"
#include "opt/variance.h"

typedef struct {
    uint32_t order[3];     // of the axes; neighbours along the first are built one after the other
    uint32_t items[3];     // how many the block has along each axis; at least 1
    const IrValue *ids[3]; // for each of those, what replaces GLOBAL_ID
    // For each of those, whether it is in the domain; NULL if all are. Items that are not have no
    // effect. They come last along their axis, and the domain is not empty.
    const IrValue *active[3];
} Block;

typedef struct Jam Jam;

// Called for each instruction that the block reaches together. It returns true if it has built the
// instruction itself, and set each copy's `map` for it or for its results.
typedef bool JamVisitor(Jam *jam, IrValue old);

struct Jam {
    const IrFunction *from;
    IrBuilder *b;
    Variances variances;
    Block block;
    uint32_t count;     // of items
    IrRewriter *copies; // one for each item
    JamVisitor *visit;
    void *context;
};

// `b` has the memories of `from`. Then: jam_region(jam, ir_body(from)).
Jam *jam_start(const IrFunction *from, IrBuilder *b, Block block, JamVisitor *visit, void *context);
void jam_region(Jam *jam, IrRegion region);

// An item's place in the block, along an axis.
uint32_t jam_place(const Jam *jam, uint32_t item, uint32_t axis);
// The first item for which `old` is sure to have the same value as for this one.
uint32_t jam_leader(const Jam *jam, uint32_t item, IrValue old);
// Whether the block goes through a construct together.
bool jam_is_together(const Jam *jam, IrValue construct);

// For a visitor that builds a FOR of its own shape (unrolled, or in strips): the values that the
// loop carries for the whole block.
typedef struct {
    IrValue *values;
    uint32_t count;
} Carried;

Carried jam_enter_loop(Jam *jam, IrValue loop);
// Builds one turn, and updates the values to the next turn's.
void jam_turn(Jam *jam, IrValue loop, IrValue counter, Carried carried);
// Makes the values the loop's results.
void jam_leave_loop(Jam *jam, IrValue loop, Carried carried);
