// A barrier waits for the work-items that are still running, but hardware needs all of them to
// reach it. So a branch or loop that holds one, and that items take differently, is run by the
// whole group: a mask says which items it is really for, and whatever has an effect obeys the mask.
#include "opt/collectives.h"

#include "opt/masks.h"
#include "opt/variance.h"

enum { MAX_STEERING = 32 };

typedef struct {
    bool *meets; // the instruction is, or holds, one that needs the whole group
    Variances variances;
    IrValue mask;
    IrValue *exits; // the results so far of the innermost loop, if items leave it one by one
} Converger;

static bool needs_group(IrOp op) {
    return op == IR_BARRIER || op == IR_GROUP_REDUCE || op == IR_GROUP_SCAN;
}

static bool diverges(const Converger *c, IrValue construct) {
    return c->meets[construct] && c->variances.of[construct] & VARIES_IN_GROUP;
}

static bool region_meets(const IrRewriter *r, IrRegion region) {
    const Converger *c = r->context;
    IR_EACH_IN (value, r->from, region)
        if (c->meets[value])
            return true;
    return false;
}

// Within the branch, the mask need not be applied again.
static IrValue guard(IrRewriter *r, IrValue old) {
    IrRewriter plain = *r;
    plain.visit = NULL;
    return copy_in_branch(&plain, old, ((const Converger *)r->context)->mask);
}

static IrValue any_in_mask(IrRewriter *r) {
    const Converger *c = r->context;
    return ir_emit(r->b, (IrInst){IR_GROUP_REDUCE, IR_ARGS(c->mask), COMBINE_OR});
}

static void converge_if(IrRewriter *r, IrValue old) {
    Converger *c = r->context;
    IrValue outer = c->mask, condition = ir_operand(r, old, 0), *yields[2];
    IrRegion regions[] = {ir_region(r->from, old), ir_else_region(r->from, old)};
    // Items that take a side with no barrier finish it before the others go past theirs.
    int first = !region_meets(r, regions[1]);
    for (int i = 0; i < 2; i++) {
        int side = first ^ i;
        c->mask =
            ir_binary(r->b, IR_AND, outer, side ? ir_unary(r->b, IR_NOT, condition) : condition);
        yields[side] = ir_rewrite_region(r, regions[side]);
    }
    c->mask = outer;
    for (uint32_t i = 0; i < ir_result_count(r->from, old); i++)
        yields[0][i] = ir_select(r->b, condition, yields[0][i], yields[1][i]);
    ir_map_results(r, old, yields[0]);
}

// The items for which the condition holds take their results, and sit out the rest of the loop.
static void leave(IrRewriter *r, IrValue condition, const IrValue *results, uint32_t count) {
    Converger *c = r->context;
    IrValue leaving = ir_binary(r->b, IR_AND, c->mask, condition);
    for (uint32_t i = 0; i < count; i++)
        c->exits[i] = ir_select(r->b, leaving, results[i], c->exits[i]);
    c->mask = ir_binary(r->b, IR_AND, c->mask, ir_unary(r->b, IR_NOT, condition));
}

// The loop turns until no item is left in it.
static void converge_loop(IrRewriter *r, IrValue old) {
    enum { MASK, COUNTER, CARRIES };
    Converger *c = r->context;
    IrBuilder *b = r->b;
    const IrInst *loop = ir_old(r, old);
    bool counted = loop->op == IR_FOR;
    uint32_t carried = ir_carry_count(loop), given = ir_result_count(r->from, old);
    IrValue *state = NEW_ARRAY(b->arena, IrValue, CARRIES + carried + given);
    IrValue outer = c->mask, *results = zero_results(r, old);
    state[MASK] = outer;
    state[COUNTER] = counted ? ir_operand(r, old, FOR_BEGIN) : ir_i32(b, 0);
    for (uint32_t i = 0; i < carried + given; i++)
        state[CARRIES + i] =
            i < carried ? r->map[ir_initial_values(loop)[i]] : results[i - carried];

    ir_loop(b, state, CARRIES + carried + given, state);
    c->mask = state[MASK];
    c->exits = state + CARRIES + carried;
    if (counted)
        leave(r, ir_binary(b, IR_LE, ir_operand(r, old, FOR_END), state[COUNTER]), state + CARRIES,
              given);
    ir_break(b, ir_unary(b, IR_NOT, any_in_mask(r)), c->exits, given);
    ir_rewrite_turn(r, old, counted ? state[COUNTER] : IR_NONE, state + CARRIES);
    state[MASK] = c->mask;
    state[COUNTER] = ir_with(b, IR_ADD, state[COUNTER], 1);
    ir_end_loop(b, state, results);
    ir_map_results(r, old, results);
    c->mask = outer;
}

// The values that a loop's exit was found to follow from.
typedef struct {
    IrValue items[MAX_STEERING];
    uint32_t count;
} Steering;

static bool follows_from_constants(const IrFunction *f, IrValue loop, IrValue value,
                                   Steering *seen) {
    for (uint32_t i = 0; i < seen->count; i++)
        if (seen->items[i] == value)
            return true;
    if (seen->count == MAX_STEERING)
        return false;
    seen->items[seen->count++] = value;
    const IrInst *inst = &f->insts[value], *owner = &f->insts[loop];
    if (inst->op == IR_CARRY && inst->parent == loop)
        return follows_from_constants(f, loop, ir_initial_values(owner)[inst->imm], seen) &&
               follows_from_constants(f, loop, f->insts[owner->last].args[inst->imm], seen);
    if (!ir_op_is(inst->op, TRAIT_PURE) || ir_op_is(inst->op, TRAIT_LEAF))
        return inst->op == IR_CONST;
    for (uint32_t i = 0; i < inst->count; i++)
        if (!follows_from_constants(f, loop, inst->args[i], seen))
            return false;
    return true;
}

// A loop that no item is really in has values that the kernel never meant it to see, and on which
// it may never end. One that only counts through constants, as a tree's stride does, is safe.
static bool may_not_end(const IrFunction *f, IrValue loop) {
    if (f->insts[loop].op != IR_LOOP)
        return false;
    IR_EACH_IN (value, f, ir_region(f, loop))
        if (f->insts[value].op == IR_BREAK &&
            !follows_from_constants(f, loop, f->insts[value].args[0], &(Steering){0}))
            return true;
    return false;
}

static void visit_construct(IrRewriter *r, IrValue old) {
    Converger *c = r->context;
    IrValue *exits = c->exits;
    c->exits = NULL;
    if (diverges(c, old))
        (ir_old(r, old)->op == IR_IF ? converge_if : converge_loop)(r, old);
    else if (c->mask != ir_bool(r->b, true) && may_not_end(r->from, old))
        copy_in_branch(r, old, any_in_mask(r));
    else
        ir_copy(r, old);
    c->exits = exits;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Converger *c = r->context;
    IrOp op = ir_old(r, old)->op;
    if (ir_op_is(op, TRAIT_PURE) || op == IR_BARRIER || (op == IR_BREAK && !c->exits))
        return ir_copy(r, old);
    if (ir_op_is(op, TRAIT_CONSTRUCT) && c->meets[old]) {
        visit_construct(r, old);
        return IR_NONE;
    }
    if (ir_ops[op].rule == RULE_ACCESS)
        return copy_predicated(r, old, c->mask);
    if (op != IR_BREAK && !needs_group(op))
        return guard(r, old);
    IrInst inst = ir_translate(r, old);
    IrValue *args = (IrValue *)inst.args;
    if (op == IR_BREAK) {
        leave(r, args[0], args + 1, inst.count - 1);
        return IR_NONE;
    }
    args[0] = ir_select(r->b, c->mask, args[0], build_identity(r->b, inst.imm, inst.type));
    return ir_emit(r->b, inst);
}

IrFunction *converge_groups(IrFunction *function) {
    Arena *arena = function->unit->arena;
    Converger c = {.meets = NEW_ARRAY(arena, bool, function->count)};
    bool *guarded = NEW_ARRAY(arena, bool, function->count), any = false;
    for (IrValue value = function->count - 1; value; value--) {
        c.meets[value] |= needs_group(function->insts[value].op);
        c.meets[function->insts[value].parent] |= c.meets[value];
    }
    if (!c.meets[IR_NONE])
        return function;
    IR_EACH (value, function) {
        IrOp op = function->insts[value].op;
        guarded[value] = !c.meets[value] && !ir_op_is(op, TRAIT_PURE | TRAIT_PROJECTION) &&
                         op != IR_BREAK && op != IR_YIELD;
    }
    c.variances = variance_analyse_guarded(function, guarded);
    IR_EACH (value, function)
        any |= ir_op_is(function->insts[value].op, TRAIT_CONSTRUCT) && diverges(&c, value);
    if (!any)
        return function;
    IrRewriter r = ir_rewriter(function, ir_builder_like(function), visit, &c);
    c.mask = ir_bool(r.b, true);
    ir_rewrite_region(&r, ir_body(function));
    return ir_finish(r.b, NULL, 0);
}
