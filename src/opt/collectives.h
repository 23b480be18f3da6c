// The parts of lower_collectives, and what other passes ask of it.
#pragma once

#include "ir/builder.h"

// Whether an op concerns subgroups, or combines a group's values.
static inline bool is_collective(IrOp op) {
    return op == IR_SUBGROUP_LANE || op == IR_SUBGROUP_SIZE ||
           (ir_op_is(op, TRAIT_CONVERGENT) && op != IR_BARRIER);
}

// The shared memory to leave free for a function's group reductions and scans.
int64_t collective_bytes(const IrFunction *function, uint32_t items);

// Moves every barrier and group operation to where the whole group reaches it together.
IrFunction *converge_groups(IrFunction *function);

// Builds a subgroup operation from those that the target has. `whole` says that every lane of the
// subgroup is running.
IrValue build_subgroup_op(IrBuilder *b, IrInst inst, bool whole);
// Combines two values as a reduction does.
IrValue build_combine(IrBuilder *b, IrCombine combine, IrValue x, IrValue y);
IrValue build_identity(IrBuilder *b, IrCombine combine, IrType type);
