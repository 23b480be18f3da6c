// The meaning of the pure scalar ops, for the folder and the interpreter alike.
#pragma once

#include "ir/ir.h"

// Whether ir_evaluate covers the op: it is pure, and works lane by lane.
bool ir_can_evaluate(IrOp op);
// Operands and result are patterns (base/scalar.h). `from` is the type of the first operand.
uint64_t ir_evaluate(IrOp op, motif_scalar type, motif_scalar from, const uint64_t *args);
// Whether these operands keep the promise that IR_TAME makes for the op.
bool ir_is_tame(IrOp op, motif_scalar type, motif_scalar from, const uint64_t *args);
