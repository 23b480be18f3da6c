// What range.c, which searches for proofs, shares with atoms.c, which knows what each op implies.
#pragma once

#include "opt/range.h"

// The claim that `form` is not negative, at launches where `needs` holds.
typedef struct {
    Affine form;
    Formula needs;
} Claim;

typedef struct {
    Claim items[6];
    uint32_t count;
} Claims;

// A comparison that is known to hold at some place. Each place has a list of them.
typedef struct Guard {
    struct Guard *outer;
    IrValue low, high;
    enum { GUARD_LE, GUARD_LT, GUARD_NE, GUARD_SETTLED } kind;
    Claim claim; // once it is settled
} Guard;

struct Ranges {
    const IrFunction *function;
    IrUnit *unit;
    Forms *forms;
    Domain domain;
    Guard **guards; // for each instruction
    Map known;      // answers, by question and guards
    uint32_t depth; // of questions within questions
    int32_t effort; // what is left for trying alternatives, in the current question
    int32_t steps;  // what is left for the outermost question, with all those that it raises
    int64_t spare;  // steps beyond the least that a question gets, for the whole function
};

// Adds what follows from a condition's being true, or false.
Guard *guard_with(Ranges *r, Guard *guards, IrValue condition, bool truth);

// A value that a FOR's counter stays below, and a condition that holds while it runs, or IR_NONE.
IrValue running_end(const IrFunction *function, IrValue loop, IrValue *condition);

// The least value of a form, or with `upper` the greatest.
Limit prove_limit(Ranges *r, Guard *guards, Affine form, bool upper);
Formula prove_not_negative(Ranges *r, Guard *guards, Affine form);
Formula prove_exact(Ranges *r, Guard *guards, IrValue value);
Formula prove_at_least(Ranges *r, Guard *guards, IrValue value, int64_t low);

// What bounds an atom from below, or with `upper` from above, most telling first.
Claims atom_claims(Ranges *r, Guard *guards, IrValue atom, bool upper);
