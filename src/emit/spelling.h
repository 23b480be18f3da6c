// The tables in which the emitters of text look up how to spell an instruction.
#pragma once

#include "ir/ir.h"

// Sets of types.
enum {
    T_BOOL = 1 << MOTIF_BOOL,
    T_I32 = 1 << MOTIF_I32,
    T_U32 = 1 << MOTIF_U32,
    T_I64 = 1 << MOTIF_I64,
    T_U64 = 1 << MOTIF_U64,
    T_F32 = 1 << MOTIF_F32,
    T_F64 = 1 << MOTIF_F64,
    T_INT32 = T_I32 | T_U32,
    T_INT64 = T_I64 | T_U64,
    T_SIGNED = T_I32 | T_I64,
    T_UNSIGNED = T_U32 | T_U64,
    T_INTEGER = T_INT32 | T_INT64,
    T_FLOAT = T_F32 | T_F64,
    T_ANY = (1 << MOTIF_SCALAR_COUNT) - 1,
    T_SCALARS_ONLY = 1 << MOTIF_SCALAR_COUNT, // a set with neither of these has both shapes
    T_VECTORS_ONLY = T_SCALARS_ONLY << 1
};

// Sets of IrCombines.
enum {
    C_ADD = 1 << COMBINE_ADD,
    C_MIN_MAX = 1 << COMBINE_MIN | 1 << COMBINE_MAX,
    C_BITWISE = 1 << COMBINE_AND | 1 << COMBINE_OR | 1 << COMBINE_XOR,
    C_EXCHANGE = 1 << COMBINE_EXCHANGE,
    C_COMPARE_EXCHANGE = 1 << COMBINE_COMPARE_EXCHANGE,
    C_LOAD = 1 << COMBINE_LOAD,
    C_STORE = 1 << COMBINE_STORE,
    C_FETCH = C_ADD | C_MIN_MAX | C_BITWISE
};

typedef struct {
    IrOp op;
    uint32_t types; // of the result
    const char *pattern;
    uint32_t from;     // if not 0, the types of operand 0
    uint32_t combines; // if not 0, a bit for each IrCombine that `imm` may be
    uint32_t flags;    // the IrFlag bits that the instruction must have
} Spelling;

// The pattern of the first row that fits, or NULL. The rows end with a NULL pattern, and `from` is
// the type of operand 0.
const char *spelling_find(const Spelling *rows, const IrInst *inst, IrType from);
