// Ranges: what can be proved of an integer at a place in a function, from the launch's grid, the
// loops and guards around that place, and the clamps, masks and quotients within the value.
//
// An answer comes with the launch condition that it needs. That is FORMULA_TRUE where it holds for
// every launch, and the caller passes it to ir_assume before relying on the answer.
#pragma once

#include "opt/uniform.h"

// A box of work-items: on each axis, the global ids from `begin` up to `end`. Both are i32 values
// that are not negative, and `begin` may be beyond `end`.
typedef struct {
    Formula begin[3], end[3];
} Domain;

Domain whole_grid(IrUnit *unit);

typedef struct Ranges Ranges;

// A NULL domain is the whole grid.
Ranges *range_analyse(const IrFunction *function, const Domain *domain);
Forms *range_forms(Ranges *ranges);

typedef struct {
    Affine value; // uniform, or unknown
    Formula needs;
} Limit;

// A limit below a form, wherever the instruction `at` is reached.
Limit range_least(Ranges *ranges, Affine form, IrValue at);

// These give the condition of a proof, which is FORMULA_FALSE if none was found.
Formula range_not_negative(Ranges *ranges, Affine form, IrValue at);
// That low <= form <= high.
Formula range_within(Ranges *ranges, Affine form, int64_t low, int64_t high, IrValue at);
// That a value equals its form.
Formula range_exact(Ranges *ranges, IrValue value, IrValue at);
// That a value is `low` or more.
Formula range_at_least(Ranges *ranges, IrValue value, int64_t low, IrValue at);
// That a + gap <= b, for two values.
Formula range_ordered(Ranges *ranges, IrValue a, int64_t gap, IrValue b, IrValue at);
