// Copying with substitution, which is how every pass works. A pass walks the old function and
// decides, instruction by instruction, to copy it or to build something else; the builder folds
// whatever that exposes. Copying a region several times with different substitutions gives
// inlining, unrolling and coarsening.
#pragma once

#include "ir/builder.h"

typedef struct IrRewriter IrRewriter;

// Called for each instruction in order, except yields and projections. It returns the value that
// takes the old one's place (IR_NONE if it has none), most often ir_copy(r, old). One that replaces
// a construct sets the `map` of its results itself.
typedef IrValue IrVisitor(IrRewriter *r, IrValue old);

struct IrRewriter {
    const IrFunction *from;
    IrBuilder *b;
    IrValue *map;     // for each old value, its latest replacement
    IrVisitor *visit; // NULL copies everything
    void *context;
    uint32_t *memories; // for each old memory, its number in the builder; NULL if they are the same
};

// A whole pass.
IrFunction *ir_rewrite(const IrFunction *function, IrVisitor *visit, void *context);

// Or in steps, for a pass that adds code around the old body: start a rewriter into `b` (which is
// most often ir_builder_like(from)), rewrite regions, and finish the builder.
IrRewriter ir_rewriter(const IrFunction *from, IrBuilder *b, IrVisitor *visit, void *context);
// Visits a region's instructions, and returns the replacements of what it yields. For a loop's
// body, the caller first sets the `map` of its counter and carries.
IrValue *ir_rewrite_region(IrRewriter *r, IrRegion region);
// Visits one instruction and records its replacement.
void ir_rewrite_value(IrRewriter *r, IrValue old);

// Builds the same instruction from the replacements of its operands. A construct's regions are
// visited, except those that a constant condition or trip count rules out. The types of results and
// carried values follow from the new operands.
IrValue ir_copy(IrRewriter *r, IrValue old);
// What ir_copy would emit for a plain instruction, to change first. Its operands are a fresh array.
IrInst ir_translate(IrRewriter *r, IrValue old);

static inline const IrInst *ir_old(const IrRewriter *r, IrValue old) {
    return &r->from->insts[old];
}

// The replacement of an old instruction's operand.
static inline IrValue ir_operand(const IrRewriter *r, IrValue old, uint32_t number) {
    return r->map[r->from->insts[old].args[number]];
}

IrValue *ir_map_values(IrRewriter *r, const IrValue *old, uint32_t count);
// Sets the `map` of all the results of an old construct.
void ir_map_results(IrRewriter *r, IrValue producer, const IrValue *results);
// Visits one turn of an old loop's body, and updates `carries` to the next turn's. The counter is
// IR_NONE for a LOOP.
void ir_rewrite_turn(IrRewriter *r, IrValue loop, IrValue counter, IrValue *carries);

// Builds a helper function's body in place, and returns its results. The helper may belong to
// another unit, but then has no facts or sites. Its tables and private arrays come along.
IrValue *ir_inline(IrBuilder *b, const IrFunction *helper, const IrValue *args);
