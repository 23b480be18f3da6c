// What each op implies about its result: the inequalities that range.c cancels atoms with. Where it
// can, a claim relates the atom to its operands, so that min(x, n) - x is known not to be positive;
// otherwise it gives a limit in terms of the launch.
#include "opt/prover.h"

#include "base/integer.h"

typedef struct {
    Ranges *r;
    IrUnit *unit;
    Guard *guards;
    IrValue atom;
    const IrInst *inst;
    bool upper;
    Claims claims;
} Question;

// scale * atom is at least `limit`, or at most if the question is about the upper side.
static void claim_scaled(Question *q, Affine scale, Limit limit) {
    if (limit.value.unknown || !ir_could_assume(q->unit, limit.needs))
        return;
    Affine scaled = affine_multiply(q->unit, scale, affine_atom(q->unit, q->atom));
    Affine form = q->upper ? affine_add(q->unit, limit.value, -1, scaled)
                           : affine_add(q->unit, scaled, -1, limit.value);
    if (q->claims.count < COUNT_OF(q->claims.items))
        q->claims.items[q->claims.count++] = (Claim){form, limit.needs};
}

static void claim(Question *q, Affine limit, Formula needs) {
    claim_scaled(q, affine_constant(1), (Limit){limit, needs});
}

static void claim_between(Question *q, int64_t low, int64_t high) {
    claim(q, affine_constant(q->upper ? high : low), FORMULA_TRUE);
}

static Affine form_of(const Question *q, IrValue value) {
    return affine_of(q->r->forms, value);
}

// The atom is on the question's side of value + offset.
static void claim_value(Question *q, IrValue value, int64_t offset, Formula needs) {
    if (ir_could_assume(q->unit, needs))
        claim(q, affine_plus(form_of(q, value), offset),
              both(q->unit, needs, prove_exact(q->r, q->guards, value)));
}

static Formula at_least(const Question *q, IrValue value, int64_t low) {
    return prove_at_least(q->r, q->guards, value, low);
}

static Limit limit_of(const Question *q, Guard *guards, IrValue value, bool upper) {
    Limit limit = prove_limit(q->r, guards, form_of(q, value), upper);
    limit.needs = both(q->unit, limit.needs, prove_exact(q->r, guards, value));
    return limit;
}

// The atom is one of two values, with these limits.
static void claim_either(Question *q, Limit a, Limit b) {
    FormulaOp op = q->upper ? FORMULA_MAX : FORMULA_MIN;
    claim(q, uniform_extreme(q->unit, op, a.value, b.value), both(q->unit, a.needs, b.needs));
}

// An end of a domain is often the least of several, any of which may be the one to cancel.
static void claim_end(Question *q, Formula end) {
    if (q->claims.count == COUNT_OF(q->claims.items))
        return;
    FormulaNode node = q->unit->formulas.nodes.items[end];
    if (node.op == (q->upper ? FORMULA_MIN : FORMULA_MAX)) {
        claim_end(q, node.b);
        claim_end(q, node.a);
    } else {
        claim(q, affine_plus(affine_from_formula(q->unit, end), -q->upper), FORMULA_TRUE);
    }
}

static void claim_id(Question *q) {
    FormulaTable *table = &q->unit->formulas;
    uint32_t axis = (uint32_t)q->inst->imm, size = q->r->function->layout.local_size[axis];
    if (q->inst->op == IR_GLOBAL_ID && !q->unit->signature.workgroup &&
        !q->r->function->layout.mapped) {
        claim_end(q, q->upper ? q->r->domain.end[axis] : q->r->domain.begin[axis]);
        return;
    }
    if (!size)
        return;
    Formula grid = formula(table, FORMULA_GRID, axis, 0);
    const IrLayout *layout = &q->r->function->layout;
    Formula groups = layout->mapped ? layout->groups[axis]
                                    : formula_divide_up(table, grid, formula_constant(table, size));
    Formula items = formula_with(table, FORMULA_MUL, groups, size), needs = FORMULA_TRUE;
    Formula end = q->inst->op == IR_LOCAL_ID   ? formula_constant(table, size)
                  : q->inst->op == IR_GROUP_ID ? groups
                                               : items;
    if (q->inst->op == IR_GLOBAL_ID && !is_power_of_two(size)) // whole groups could pass 2^31
        needs = formula_with(table, FORMULA_LE, items, INT32_MAX);
    claim(q, q->upper ? affine_plus(affine_from_formula(q->unit, end), -1) : (Affine){0}, needs);
}

static void claim_counter(Question *q) {
    const IrFunction *f = q->r->function;
    IrValue loop = q->inst->args[0], condition;
    if (q->upper)
        claim_value(q, running_end(f, loop, &condition), -1, FORMULA_TRUE);
    else
        claim_value(q, f->insts[loop].args[FOR_BEGIN], 0, FORMULA_TRUE);
}

static void claim_subgroup(Question *q) {
    const Target *target = &q->unit->target;
    int64_t most = target->features & HAS_SUBGROUPS ? target->subgroup_size : 1024;
    bool lane = q->inst->op == IR_SUBGROUP_LANE;
    claim_between(q, !lane, most - lane);
}

static void claim_extreme(Question *q) {
    IrValue x = q->inst->args[0], y = q->inst->args[1];
    if ((q->inst->op == IR_MIN) != q->upper) {
        claim_either(q, limit_of(q, q->guards, x, q->upper), limit_of(q, q->guards, y, q->upper));
        return;
    }
    bool second_first = affine_is_uniform(form_of(q, y));
    claim_value(q, second_first ? y : x, 0, FORMULA_TRUE);
    claim_value(q, second_first ? x : y, 0, FORMULA_TRUE);
}

static void claim_magnitude(Question *q) {
    Limit low = limit_of(q, q->guards, q->inst->args[0], false);
    Formula needs = uniform_not_negative(q->unit, affine_plus(low.value, INT32_MAX));
    low.needs = both(q->unit, low.needs, scalar_size(q->inst->type) >= 4 ? needs : FORMULA_FALSE);
    low.value = affine_add(q->unit, affine_constant(0), -1, low.value);
    if (q->upper)
        claim_either(q, low, limit_of(q, q->guards, q->inst->args[0], true));
    else
        claim(q, affine_constant(0), low.needs);
}

static void claim_selection(Question *q) {
    const IrValue *args = q->inst->args;
    claim_either(q, limit_of(q, guard_with(q->r, q->guards, args[0], true), args[1], q->upper),
                 limit_of(q, guard_with(q->r, q->guards, args[0], false), args[2], q->upper));
}

static Limit yielded_limit(const Question *q, IrValue yield) {
    IrValue value = q->r->function->insts[yield].args[q->inst->imm];
    return limit_of(q, q->r->guards[yield], value, q->upper);
}

static void claim_result(Question *q) {
    const IrInst *construct = &q->r->function->insts[q->inst->args[0]];
    if (construct->op == IR_IF)
        claim_either(q, yielded_limit(q, construct->middle), yielded_limit(q, construct->last));
}

// Where `needs` holds, the quotient rounds down and the uniform divisor is positive.
static void claim_division(Question *q, Affine divisor, Formula needs) {
    IrUnit *unit = q->unit;
    IrValue x = q->inst->args[0];
    Affine slack = q->upper ? affine_constant(0) : affine_plus(divisor, -1);
    Limit related = {affine_add(unit, form_of(q, x), -1, slack), needs};
    related.needs = both(unit, needs, prove_exact(q->r, q->guards, x));
    claim_scaled(q, divisor, related);
    Limit limit = limit_of(q, q->guards, x, q->upper);
    if (q->upper && !ir_could_assume(unit, limit.needs) && scalar_size(q->inst->type) < 8)
        limit = (Limit){affine_constant((int64_t)scalar_highest(q->inst->type)), FORMULA_TRUE};
    if (limit.value.unknown)
        return;
    Formula dividend = affine_formula(unit, limit.value);
    Formula whole = formula(&unit->formulas, FORMULA_DIV, dividend, affine_formula(unit, divisor));
    if (q->upper || affine_is_constant(limit.value, NULL))
        claim(q, affine_from_formula(unit, whole), both(unit, needs, limit.needs));
}

static void claim_quotient(Question *q) {
    IrValue x = q->inst->args[0], y = q->inst->args[1];
    Affine divisor = form_of(q, y);
    Formula natural = at_least(q, x, 0), needs = q->inst->op == IR_DIV ? natural : FORMULA_TRUE;
    int64_t shift;
    if (q->inst->op != IR_SHR)
        needs = both(q->unit, needs, at_least(q, y, 1));
    else if (affine_is_constant(divisor, &shift) && shift >= 0 && shift < 32)
        divisor = affine_constant((int64_t)1 << shift);
    else
        divisor.unknown = true;
    if (affine_is_uniform(divisor) && ir_could_assume(q->unit, needs))
        claim_division(q, divisor, needs);
    if (q->upper)
        claim_value(q, x, 0, both(q->unit, needs, natural));
    else
        claim(q, affine_constant(0), both(q->unit, needs, natural));
}

static void claim_remainder(Question *q) {
    IrValue x = q->inst->args[0], y = q->inst->args[1];
    Formula positive = at_least(q, y, 1);
    Formula natural = both(q->unit, positive, at_least(q, x, 0));
    if (q->upper) {
        claim_value(q, y, -1, positive);
        claim_value(q, x, 0, natural);
    } else {
        claim(q, affine_constant(0), q->inst->op == IR_REM ? natural : positive);
    }
}

static void claim_mask(Question *q) {
    for (uint32_t i = 2; i-- > 0;) {
        Formula needs = at_least(q, q->inst->args[i], 0);
        if (q->upper)
            claim_value(q, q->inst->args[i], 0, needs);
        else
            claim(q, affine_constant(0), needs);
    }
}

// Bits that are set or flipped below some place cannot carry a value past the next multiple of it.
static Affine greatest_of_bits(const Question *q, Affine x, Affine y) {
    int64_t a, b;
    if (affine_is_constant(x, &a) && (!affine_is_constant(y, &b) || a < b))
        return greatest_of_bits(q, y, x);
    if (!affine_is_constant(y, &b) || b < 0 || x.unknown)
        return affine_add(q->unit, x, 1, y);
    FormulaTable *table = &q->unit->formulas;
    int64_t place = (int64_t)power_of_two_above(b + 1);
    Formula above = formula_with(table, FORMULA_DIV, affine_formula(q->unit, x), place);
    return affine_add(q->unit, affine_constant(place - 1), place,
                      affine_from_formula(q->unit, above));
}

static Affine greatest_of_pair(const Question *q, Affine x, Affine y) {
    int64_t shift;
    if (q->inst->op == IR_MUL)
        return affine_multiply(q->unit, x, y);
    if (q->inst->op != IR_SHL)
        return greatest_of_bits(q, x, y);
    if (!affine_is_constant(y, &shift) || shift < 0 || shift > 31)
        return (Affine){.unknown = true};
    return affine_add(q->unit, affine_constant(0), (int64_t)1 << shift, x);
}

// For ops that grow with both operands, as long as neither is negative and nothing overflows.
static void claim_growing(Question *q) {
    IrUnit *unit = q->unit;
    IrValue x = q->inst->args[0], y = q->inst->args[1];
    Formula needs = at_least(q, x, 0);
    if (!ir_could_assume(unit, needs) || scalar_size(q->inst->type) < 4)
        return;
    Limit a = limit_of(q, q->guards, x, true), b = limit_of(q, q->guards, y, true);
    Affine most = greatest_of_pair(q, a.value, b.value);
    Formula fits =
        uniform_not_negative(unit, affine_add(unit, affine_constant(INT32_MAX), -1, most));
    needs = both(unit, both(unit, needs, at_least(q, y, 0)), both(unit, a.needs, b.needs));
    claim(q, q->upper ? most : affine_constant(0), both(unit, needs, fits));
}

// By induction: a carried value stays at or above zero, or on one side of where it started.
static void claim_carried(Question *q) {
    Ranges *r = q->r;
    const IrInst *loop = &r->function->insts[q->inst->args[0]];
    IrValue first = ir_initial_values(loop)[q->inst->imm];
    IrValue next = r->function->insts[loop->last].args[q->inst->imm];
    Affine carried = affine_atom(q->unit, q->atom);
    Guard *natural = NEW(q->unit->arena, Guard);
    *natural = (Guard){r->guards[loop->last], .kind = GUARD_SETTLED, {carried, FORMULA_TRUE}};
    Question after = *q;
    after.guards = natural;
    Formula needs = at_least(q, first, 0);
    if (!ir_could_assume(q->unit, needs))
        return;
    needs = both(q->unit, needs, at_least(&after, next, 0));
    Affine growth = affine_add(q->unit, form_of(q, next), -1, carried);
    growth = affine_add(q->unit, affine_constant(0), q->upper ? -1 : 1, growth);
    Formula steady = both(q->unit, needs, prove_exact(r, natural, next));
    if (ir_could_assume(q->unit, steady))
        claim_value(q, first, 0, both(q->unit, steady, prove_not_negative(r, natural, growth)));
    if (!q->upper)
        claim(q, affine_constant(0), needs);
}

static void claim_type(Question *q, motif_scalar type) {
    if (scalar_is_integer(type) && scalar_size(type) < 8)
        claim_between(q, (int64_t)scalar_lowest(type), (int64_t)scalar_highest(type));
    else if (type == MOTIF_U64 && !q->upper)
        claim_between(q, 0, 0);
}

static void claim_conversion(Question *q) {
    IrValue x = q->inst->args[0];
    motif_scalar from = ir_scalar(q->r->function->insts[x].type), to = ir_scalar(q->inst->type);
    if (!scalar_is_integer(from) || scalar_size(from) >= scalar_size(to))
        return;
    bool keeps_value = scalar_is_signed(to) || !scalar_is_signed(from);
    claim_value(q, x, 0, keeps_value ? FORMULA_TRUE : at_least(q, x, 0));
    if (keeps_value)
        claim_type(q, from);
}

static void claim_by_op(Question *q) {
    switch (q->inst->op) {
    case IR_GLOBAL_ID:
    case IR_LOCAL_ID:
    case IR_GROUP_ID: claim_id(q); break;
    case IR_SUBGROUP_LANE:
    case IR_SUBGROUP_SIZE: claim_subgroup(q); break;
    case IR_COUNTER: claim_counter(q); break;
    case IR_CARRY: claim_carried(q); break;
    case IR_RESULT: claim_result(q); break;
    case IR_MIN:
    case IR_MAX: claim_extreme(q); break;
    case IR_ABS: claim_magnitude(q); break;
    case IR_SELECT: claim_selection(q); break;
    case IR_DIV:
    case IR_FLOOR_DIV:
    case IR_SHR: claim_quotient(q); break;
    case IR_REM:
    case IR_FLOOR_MOD: claim_remainder(q); break;
    case IR_AND: claim_mask(q); break;
    case IR_OR:
    case IR_XOR:
    case IR_MUL:
    case IR_SHL: claim_growing(q); break;
    case IR_POPCOUNT:
    case IR_CLZ:
    case IR_CTZ: claim_between(q, 0, 8 * scalar_size(q->inst->type)); break;
    case IR_CONVERT: claim_conversion(q); break;
    case IR_LOAD:
        if (!scalar_is_signed(q->inst->access.stored) || scalar_is_signed(q->inst->type))
            claim_type(q, q->inst->access.stored);
        break;
    }
}

Claims atom_claims(Ranges *r, Guard *guards, IrValue atom, bool upper) {
    const IrInst *inst = &r->function->insts[atom];
    Question q = {r, r->unit, guards, atom, inst, upper};
    if (inst->op == IR_CARRY) // one answer for the whole loop, which ends the induction's recursion
        q.guards = r->guards[inst->args[0]];
    const uint64_t key[] = {(uintptr_t)q.guards, atom, upper};
    MapValue *known = map_insert(r->unit->arena, &r->known, key, sizeof key);
    if (known->pointer)
        return *(Claims *)known->pointer;
    Claims *claims = known->pointer = NEW(r->unit->arena, Claims);
    claim_type(&q, ir_scalar(inst->type));
    *claims = q.claims;

    q.claims.count = 0;
    if (ir_lanes(inst->type) == 1)
        claim_by_op(&q);
    claim_type(&q, ir_scalar(inst->type));
    return *claims = q.claims;
}
