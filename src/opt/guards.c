// Finds guards by supposing that a comparison fails, and seeing whether any effect is still
// reached.
#include "opt/guards.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CANDIDATES = 32 };
typedef enum { MAYBE, NO, YES } Truth;

typedef struct {
    const IrFunction *f;
    bool outputs_only;
    uint8_t *truth; // a Truth for each value
} Supposition;

static Truth negated(Truth a) {
    return a == MAYBE ? MAYBE : a == NO ? YES : NO;
}

static Truth conjunction(Truth a, Truth b) {
    return a == NO || b == NO ? NO : a == YES && b == YES ? YES : MAYBE;
}

static Truth choice(Truth condition, Truth then, Truth otherwise) {
    return condition == YES || then == otherwise ? then : condition == NO ? otherwise : MAYBE;
}

static Truth truth_of(const Supposition *s, const IrInst *inst) {
    const uint8_t *is = s->truth;
    const IrValue *args = inst->args;
    switch (inst->op) {
    case IR_CONST: return inst->imm ? YES : NO;
    case IR_NOT: return negated(is[args[0]]);
    case IR_AND: return conjunction(is[args[0]], is[args[1]]);
    case IR_OR: return negated(conjunction(negated(is[args[0]]), negated(is[args[1]])));
    case IR_SELECT: return choice(is[args[0]], is[args[1]], is[args[2]]);
    case IR_RESULT: {
        const IrInst *insts = s->f->insts, *branch = &insts[args[0]];
        if (branch->op != IR_IF)
            return MAYBE;
        return choice(is[branch->args[0]], is[insts[branch->middle].args[inst->imm]],
                      is[insts[branch->last].args[inst->imm]]);
    }
    default: return MAYBE;
    }
}

static bool is_effect(const Supposition *s, const IrInst *inst) {
    if (inst->op == IR_STORE || inst->op == IR_ATOMIC)
        return s->truth[inst->args[ACCESS_PREDICATE]] != NO &&
               s->f->memories.items[inst->access.memory].space == SPACE_BUFFER;
    return inst->op == IR_FAULT || inst->op == IR_PRINT ||
           (inst->op == IR_BOUND && !s->outputs_only);
}

static bool reaches_effect(const Supposition *s, IrRegion region) {
    IR_EACH_IN (value, s->f, region) {
        const IrInst *inst = &s->f->insts[value];
        if (inst->type == MOTIF_BOOL && s->truth[value] == MAYBE)
            s->truth[value] = truth_of(s, inst);
        if (is_effect(s, inst))
            return true;
        Truth taken = inst->op == IR_IF ? s->truth[inst->args[0]] : YES;
        if (ir_op_is(inst->op, TRAIT_CONSTRUCT) && taken != NO &&
            reaches_effect(s, ir_region(s->f, value)))
            return true;
        if (taken != YES && reaches_effect(s, ir_else_region(s->f, value)))
            return true;
    }
    return false;
}

static bool silences(const Supposition *s, IrValue test, Truth outcome) {
    memset(s->truth, MAYBE, s->f->count);
    s->truth[test] = outcome;
    return !reaches_effect(s, ir_body(s->f));
}

bool edge_of(const IrFunction *function, Affine form, Edge *edge) {
    uint32_t ids = 0;
    for (uint32_t i = 0; i < form.count; i++) {
        Term term = form.terms[i];
        const IrInst *atom = &function->insts[term.atom];
        if (!term.atom || atom->op != IR_GLOBAL_ID)
            continue;
        if (ids++ || term.factor != FORMULA_TRUE)
            return false;
        Affine rest = affine_add(function->unit, form, -1, (Affine){&form.terms[i], 1});
        *edge = (Edge){(uint32_t)atom->imm, term.multiple, rest};
    }
    return ids == 1 && !edge->rest.unknown;
}

Formula edge_position(IrUnit *unit, Edge edge) {
    int64_t size = llabs(edge.multiple);
    Affine scaled = edge.multiple < 0 ? affine_plus(edge.rest, size)
                                      : affine_add(unit, affine_constant(size - 1), -1, edge.rest);
    Formula position =
        formula_with(&unit->formulas, FORMULA_DIV, affine_formula(unit, scaled), size);
    return formula_with(&unit->formulas, FORMULA_MAX, position, 0);
}

void domain_clip(IrUnit *unit, Domain *domain, Edge edge) {
    FormulaTable *table = &unit->formulas;
    Formula position = edge_position(unit, edge);
    Formula *begin = &domain->begin[edge.axis], *end = &domain->end[edge.axis];
    if (edge.multiple < 0)
        *end = formula(table, FORMULA_MIN, *end, position);
    else
        *begin = formula(table, FORMULA_MAX, *begin,
                         formula_with(table, FORMULA_MIN, position, INT32_MAX));
}

// The edge within which a comparison has this outcome.
static bool edge_of_test(const IrFunction *f, Forms *forms, KernelGuard *guard) {
    const IrInst *test = &f->insts[guard->test];
    Affine low = affine_of(forms, test->args[!guard->outcome]);
    Affine high = affine_of(forms, test->args[guard->outcome]);
    bool strict = (test->op == IR_LT) == guard->outcome;
    return edge_of(f, affine_plus(affine_add(f->unit, high, -1, low), -strict), &guard->edge) &&
           affine_is_uniform(guard->edge.rest);
}

KernelGuards find_kernel_guards(const IrFunction *function, Forms *forms, bool outputs_only) {
    Arena *arena = function->unit->arena;
    Supposition s = {function, outputs_only, NEW_ARRAY(arena, uint8_t, function->count)};
    KernelGuards guards = {0};
    uint32_t candidates = 0;
    IR_EACH (value, function) {
        IrOp op = function->insts[value].op;
        for (int outcome = 1; outcome >= 0 && (op == IR_LT || op == IR_LE); outcome--) {
            KernelGuard guard = {value, outcome};
            if (!edge_of_test(function, forms, &guard) || candidates++ >= 2 * MAX_CANDIDATES)
                break;
            if (silences(&s, value, outcome ? NO : YES)) {
                PUSH(arena, guards, guard);
                break;
            }
        }
    }
    return guards;
}
