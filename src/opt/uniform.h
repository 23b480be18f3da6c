// Questions about uniform forms, which the launch can answer before the kernel runs.
#pragma once

#include "ir/assume.h"
#include "opt/affine.h"

// The launch condition that the form is not negative. It is a constant where the types of the facts
// settle it.
Formula uniform_not_negative(IrUnit *unit, Affine a);
// Whether the form lies within an integer type at every launch.
bool uniform_fits(IrUnit *unit, Affine a, motif_scalar type);
// The lesser of two, or with FORMULA_MAX the greater.
Affine uniform_extreme(IrUnit *unit, FormulaOp op, Affine a, Affine b);
// The value at the sample, or at a large launch if there is none.
int64_t uniform_estimate(IrUnit *unit, Affine a);
int64_t formula_estimate(IrUnit *unit, Formula f);

static inline Formula both(IrUnit *unit, Formula a, Formula b) {
    return formula(&unit->formulas, FORMULA_AND, a, b);
}

// Assumes what is true at the sample, but gives the launches where it becomes true no variant of
// their own. It is for what only saves an instruction or two.
static inline bool assume_if_true(IrUnit *unit, Formula needs) {
    return ir_could_assume(unit, needs) && ir_assume(unit, needs);
}
