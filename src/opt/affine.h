// Affine forms: an integer value as a sum of terms whose coefficients are facts of the launch, so
// that `row * K + k` has the terms K * row and k. Whatever is not linear (a clamp, a quotient, a
// load) is an atom, as ids and counters are; range.h knows what lies behind those.
//
// A form equals its value modulo the width of the value's type. So it is the value itself wherever
// it lies within that type, whatever overflowed on the way.
#pragma once

#include "ir/builder.h"
#include "opt/variance.h"

// multiple * factor * atom
typedef struct {
    int64_t multiple;
    Formula factor; // a product of facts; FORMULA_TRUE for none
    IrValue atom;   // IR_NONE in a term that is the same for the whole launch
} Term;

// Terms are in order of atom, and equal forms have equal terms. A zeroed Affine is 0.
typedef struct {
    const Term *terms;
    uint32_t count;
    bool unknown; // the arithmetic outgrew the form; never so for the form of a value
    int64_t constant;
} Affine;

// The forms of a function's values.
typedef struct Forms Forms;

Forms *affine_analyse(const IrFunction *function);
// A value that is not an integer scalar of 32 or 64 bits is its own atom.
Affine affine_of(Forms *forms, IrValue value);
bool affine_is_atom(const Forms *forms, IrValue value);
// The function's variance, found once.
const Variances *affine_variances(Forms *forms);

static inline Affine affine_constant(int64_t constant) {
    return (Affine){.constant = constant};
}

Affine affine_atom(IrUnit *unit, IrValue atom);
Affine affine_from_formula(IrUnit *unit, Formula f);
// a + scale * b
Affine affine_add(IrUnit *unit, Affine a, int64_t scale, Affine b);
// Unknown unless one of them is uniform.
Affine affine_multiply(IrUnit *unit, Affine a, Affine b);

static inline Affine affine_plus(Affine a, int64_t constant) {
    a.unknown |= __builtin_add_overflow(a.constant, constant, &a.constant);
    return a;
}

// Whether it has no atoms, and so is the same for the whole launch.
bool affine_is_uniform(Affine a);
// `constant` may be NULL.
bool affine_is_constant(Affine a, int64_t *constant);
bool affine_equal(Affine a, Affine b);
// The uniform form that multiplies `atom`; of IR_NONE, all that multiplies no atom.
Affine affine_coefficient(IrUnit *unit, Affine a, IrValue atom);
// Of a uniform form.
Formula affine_formula(IrUnit *unit, Affine a);
// The launch condition under which the form is a multiple of `divisor`, a power of two, whatever
// its atoms are. FORMULA_FALSE if there is none.
Formula affine_divisible(IrUnit *unit, Affine a, int64_t divisor);
// Builds the form as an i32, with map[atom] for each atom. Equal forms give one value.
IrValue affine_emit(IrBuilder *b, Affine a, const IrValue *map);

// How an index moves when a variable (an id or a counter) grows by one.
typedef enum {
    STEP_NONE,    // it does not depend on the variable
    STEP_LINEAR,  // by `stride`
    STEP_CLAMPED, // by `stride`, except where a clamp or a wrap-around takes effect
    STEP_IRREGULAR
} StepKind;

typedef struct {
    StepKind kind;
    Affine stride; // uniform
} Step;

// The counters of other loops are taken to stand still.
Step affine_step(Forms *forms, IrValue value, IrValue variable);
bool affine_steps_by_one(Forms *forms, IrValue value, IrValue variable);

// The function's leaf for this id, or IR_NONE if it has none.
IrValue find_id(const IrFunction *function, IrOp op, uint32_t axis);
// Whether a FOR has constant bounds, and if so how many turns it takes.
bool constant_turns(const IrFunction *function, IrValue loop, int64_t *turns);
