// The one way to make a function. As instructions arrive the builder folds constants, applies
// identities that hold for every input, and reuses values that it already has, loads included.
// Finishing removes dead code, unused results and unused carried values.
//
// A returned value may be used until the region that was open at the time closes.
#pragma once

#include "ir/ir.h"

// No function grows past this many instructions; the compile is refused instead.
enum { IR_MAX_INSTRUCTIONS = 1 << 20 };

typedef struct {
    IrFunction *function; // its memories and layout may be changed; values are not yet in order
    IrUnit *unit;
    Arena *arena;
    Position position; // given to new instructions
    uint8_t flags;     // likewise, where they apply: IR_PRECISE
    bool hoist;        // put pure instructions before the outermost loop that they are invariant in
    struct BuilderState *state;
} IrBuilder;

IrBuilder *ir_builder(IrUnit *unit);
// A builder for the next version of a function, with its memories and layout.
IrBuilder *ir_builder_like(const IrFunction *function);
// A kernel has no results.
IrFunction *ir_finish(IrBuilder *b, const IrValue *results, uint32_t count);

// The pointer stays readable, but goes stale once more is built.
static inline const IrInst *ir_inst(const IrBuilder *b, IrValue value) {
    return &b->function->insts[value];
}

static inline IrType ir_type(const IrBuilder *b, IrValue value) {
    return b->function->insts[value].type;
}

// Whether the value is a CONST, and if so its pattern. `bits` may be NULL.
bool ir_is_constant(const IrBuilder *b, IrValue value, uint64_t *bits);
// Names a value that has no name yet.
IrValue ir_name(IrBuilder *b, IrValue value, const char *name);
uint32_t ir_add_memory(IrBuilder *b, IrMemory memory);

// Any instruction but control and projections. The type may be left out where the op's rule gives
// it, and the operands are copied.
IrValue ir_emit(IrBuilder *b, IrInst inst);

// For IrInst initialisers: (IrInst){.op = IR_PRINT, IR_ARGS(x, y)}.
#define IR_ARGS(...)                                                                               \
    .count = sizeof((IrValue[]){__VA_ARGS__}) / sizeof(IrValue), .args = (IrValue[]) {             \
        __VA_ARGS__                                                                                \
    }

IrValue ir_bits(IrBuilder *b, IrType type, uint64_t bits);
IrValue ir_int(IrBuilder *b, IrType type, int64_t value); // of any type
IrValue ir_float(IrBuilder *b, IrType type, double value);
IrValue ir_i32(IrBuilder *b, int64_t value);
IrValue ir_bool(IrBuilder *b, bool value);
IrValue ir_fact(IrBuilder *b, IrType type, Formula fact);
IrValue ir_id(IrBuilder *b, IrOp op, uint32_t axis); // any RULE_INDEX leaf

IrValue ir_unary(IrBuilder *b, IrOp op, IrValue x);
IrValue ir_binary(IrBuilder *b, IrOp op, IrValue x, IrValue y);
IrValue ir_tame(IrBuilder *b, IrOp op, IrValue x, IrValue y);
// `x op constant`, with the constant in the type of x.
IrValue ir_with(IrBuilder *b, IrOp op, IrValue x, int64_t constant);
IrValue ir_fma(IrBuilder *b, IrValue x, IrValue y, IrValue z);
IrValue ir_select(IrBuilder *b, IrValue condition, IrValue then, IrValue otherwise);
// These keep the operand's lanes.
IrValue ir_convert(IrBuilder *b, motif_scalar to, IrValue x);
IrValue ir_bitcast(IrBuilder *b, motif_scalar to, IrValue x);
IrValue ir_splat(IrBuilder *b, IrValue x, uint32_t lanes); // a vector is returned as it is
IrValue ir_pack(IrBuilder *b, const IrValue *lanes, uint32_t count);
IrValue ir_extract(IrBuilder *b, IrValue vector, uint32_t lane);
IrValue ir_call(IrBuilder *b, IrType type, const char *callee, const IrValue *args, uint32_t count);

// Elements of a plain array of the memory's own scalar.
IrAccess ir_elements(const IrBuilder *b, uint32_t memory);
// A predicate of IR_NONE is true.
IrValue ir_load(IrBuilder *b, IrType type, IrAccess access, IrValue index, IrValue predicate);
void ir_store(IrBuilder *b, IrAccess access, IrValue index, IrValue predicate, IrValue value);
// `expected` is IR_NONE except for a compare-exchange.
IrValue ir_atomic(IrBuilder *b, IrCombine combine, IrAccess access, IrValue index,
                  IrValue predicate, IrValue value, IrValue expected);
// What an atomic leaves where it found `old`. A compare-exchange goes by bits, so NaN equals
// itself.
IrValue ir_atomic_outcome(IrBuilder *b, IrCombine combine, IrValue old, IrValue value,
                          IrValue expected);
void ir_barrier(IrBuilder *b, uint8_t flags);

// Constructs nest like brackets:
//
//     ir_if(b, c);  ...  ir_else(b, &x, 1);  ...  ir_end_if(b, &y, 1, &result);
//     ir_if(b, c);  ...  ir_end_if(b, NULL, 0, NULL);
//     i = ir_for(b, begin, end, &zero, 1, &sum);  ...  ir_end_loop(b, &next, &result);
//     ir_loop(b, &x0, 1, &x);  ...  ir_break(b, c, &x, 1);  ...  ir_end_loop(b, &next, &result);
//
// An output array may be the same as an input array.
void ir_if(IrBuilder *b, IrValue condition);
void ir_else(IrBuilder *b, const IrValue *yields, uint32_t count);
void ir_end_if(IrBuilder *b, const IrValue *yields, uint32_t count, IrValue *results);
// Returns the counter.
IrValue ir_for(IrBuilder *b, IrValue begin, IrValue end, const IrValue *initial, uint32_t count,
               IrValue *carries);
void ir_loop(IrBuilder *b, const IrValue *initial, uint32_t count, IrValue *carries);
// Every break of a loop gives the same types. A loop that gives results has at least one.
void ir_break(IrBuilder *b, IrValue condition, const IrValue *results, uint32_t count);
void ir_end_loop(IrBuilder *b, const IrValue *next, IrValue *results);
// Adds flags to the innermost open construct.
void ir_flag_construct(IrBuilder *b, uint8_t flags);
