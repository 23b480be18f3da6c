// Branches become straight-line code: both sides are computed, and a selection picks the results.
#include "opt/transform.h"

#include "opt/masks.h"

enum { SHORT_VALUES = 12, SHORT_BRANCH = 48, SHORT_TURNS = 64 };

typedef struct {
    const Variance *variance; // NULL if only branches without accesses are flattened
    IrValue predicate;        // of the branches being flattened; IR_NONE outside them
} Flattening;

// Whether a condition only compares sums of ids, counters and facts: away from the edges of an
// array it has one outcome.
static bool tests_edges(const IrFunction *f, IrValue value, int *budget) {
    const IrInst *inst = &f->insts[value];
    if (ir_op_is(inst->op, TRAIT_LEAF) || inst->op == IR_COUNTER)
        return true;
    switch (inst->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_LT:
    case IR_LE:
    case IR_NOT: break;
    default:
        if ((inst->op != IR_AND && inst->op != IR_OR) || inst->type != MOTIF_BOOL)
            return false;
    }
    for (uint32_t i = 0; i < inst->count; i++)
        if (--*budget < 0 || !tests_edges(f, inst->args[i], budget))
            return false;
    return true;
}

// A short loop is taken along only where it would mostly run anyway.
static bool is_short(const IrFunction *f, IrValue branch, bool with_accesses) {
    uint32_t cost = 0, limit = with_accesses ? SHORT_BRANCH : SHORT_VALUES;
    int64_t turns, all_turns = 1;
    for (IrValue v = branch; v <= f->insts[branch].last && cost <= limit; v++) {
        const IrInst *inst = &f->insts[v];
        bool access = inst->op == IR_LOAD || inst->op == IR_STORE;
        bool plain = ir_op_is(inst->op, TRAIT_PURE | TRAIT_PROJECTION) || inst->op == IR_YIELD ||
                     (inst->op == IR_IF && !(inst->flags & IR_UNLIKELY));
        bool loop = constant_turns(f, v, &turns) && (all_turns *= turns) <= SHORT_TURNS &&
                    tests_edges(f, f->insts[branch].args[0], &(int){SHORT_BRANCH});
        if (!plain && !((access || loop) && with_accesses))
            return false;
        cost += instruction_cost(inst);
    }
    return cost <= limit;
}

// `a < b ? a : b` on integers is a minimum, which the analysis knows more about.
static IrValue select_or_extreme(IrBuilder *b, IrValue condition, IrValue then, IrValue otherwise) {
    IrInst test = *ir_inst(b, condition);
    if ((test.op == IR_LT || test.op == IR_LE) && scalar_is_integer(ir_scalar(ir_type(b, then)))) {
        if (test.args[0] == then && test.args[1] == otherwise)
            return ir_binary(b, IR_MIN, then, otherwise);
        if (test.args[1] == then && test.args[0] == otherwise)
            return ir_binary(b, IR_MAX, then, otherwise);
    }
    return ir_select(b, condition, then, otherwise);
}

static IrValue *flatten_side(IrRewriter *r, IrRegion region, IrValue condition) {
    Flattening *state = r->context;
    IrValue outer = state->predicate;
    state->predicate = outer ? ir_binary(r->b, IR_AND, outer, condition) : condition;
    IrValue *yields = ir_rewrite_region(r, region);
    state->predicate = outer;
    return yields;
}

static void flatten(IrRewriter *r, IrValue branch) {
    IrValue condition = ir_operand(r, branch, 0);
    IrValue *results = flatten_side(r, ir_region(r->from, branch), condition);
    IrValue *others =
        flatten_side(r, ir_else_region(r->from, branch), ir_unary(r->b, IR_NOT, condition));
    for (uint32_t i = 0; i < ir_result_count(r->from, branch); i++)
        results[i] = select_or_extreme(r->b, condition, results[i], others[i]);
    ir_map_results(r, branch, results);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Flattening *state = r->context;
    const IrInst *inst = ir_old(r, old);
    if (inst->op == IR_SELECT)
        return select_or_extreme(r->b, ir_operand(r, old, 0), ir_operand(r, old, 1),
                                 ir_operand(r, old, 2));
    if (state->predicate && ir_ops[inst->op].rule == RULE_ACCESS)
        return copy_predicated(r, old, state->predicate);
    if (inst->op != IR_IF)
        return ir_copy(r, old);
    bool varies = state->variance && state->variance[old] & VARIES_WITH_ITEM;
    if (!state->predicate && !is_short(r->from, old, varies))
        return ir_copy(r, old);
    flatten(r, old);
    return IR_NONE;
}

IrFunction *select_values(IrFunction *function) {
    if (!ir_has_op(function, IR_IF) && !ir_has_op(function, IR_SELECT))
        return function;
    return ir_rewrite(function, visit, &(Flattening){0});
}

IrFunction *flatten_branches(IrFunction *function) {
    if (!ir_has_op(function, IR_IF))
        return function;
    return ir_rewrite(function, visit, &(Flattening){variance_analyse(function).of});
}
