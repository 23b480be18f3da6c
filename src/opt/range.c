// Proofs about ranges. To bound a form from below, take its innermost atom and subtract the
// multiple of a known inequality that cancels it, until only facts of the launch are left. A guard,
// a loop's bounds and a clamp may each serve, so this is a search, whose effort is limited.
#include "opt/prover.h"

#include "base/integer.h"

enum {
    EFFORT = 100,
    LEAST_STEPS = 48,
    MOST_STEPS = 1000,
    SPARE_STEPS = 20000,
    MAX_DEPTH = 48,
    MAX_GUARDS = 48
};

static const Limit no_limit = {.value.unknown = true};

static Guard *add_guard(Ranges *r, Guard *outer, Guard guard) {
    guard.outer = outer;
    return arena_copy(r->unit->arena, &guard, sizeof guard);
}

static Guard *add_comparison(Ranges *r, Guard *guards, const IrInst *test, bool truth) {
    IrValue x = test->args[0], y = test->args[1];
    IrType type = r->function->insts[x].type;
    if (ir_lanes(type) > 1 || !scalar_is_integer(ir_scalar(type)))
        return guards;
    if (test->op == IR_LT || test->op == IR_LE) {
        bool strict = (test->op == IR_LT) == truth;
        Guard guard = {NULL, truth ? x : y, truth ? y : x, strict ? GUARD_LT : GUARD_LE};
        return add_guard(r, guards, guard);
    }
    if ((test->op == IR_NE) == truth)
        return add_guard(r, guards, (Guard){NULL, x, y, GUARD_NE});
    guards = add_guard(r, guards, (Guard){NULL, x, y, GUARD_LE});
    return add_guard(r, guards, (Guard){NULL, y, x, GUARD_LE});
}

static Guard *add_condition(Ranges *r, Guard *guards, IrValue condition, bool truth, int *budget) {
    const IrInst *test = &r->function->insts[condition];
    if (--*budget < 0)
        return guards;
    if (test->op == IR_NOT)
        return add_condition(r, guards, test->args[0], !truth, budget);
    if (test->op == (truth ? IR_AND : IR_OR)) {
        guards = add_condition(r, guards, test->args[0], truth, budget);
        return add_condition(r, guards, test->args[1], truth, budget);
    }
    return ir_ops[test->op].rule == RULE_COMPARE ? add_comparison(r, guards, test, truth) : guards;
}

Guard *guard_with(Ranges *r, Guard *guards, IrValue condition, bool truth) {
    return add_condition(r, guards, condition, truth, &(int){MAX_GUARDS});
}

// A range with a step has min(runs ? turns : 0, INT32_MAX) turns, counted as unsigned.
IrValue running_end(const IrFunction *f, IrValue loop, IrValue *condition) {
    const IrValue *bounds = f->insts[loop].args;
    IrValue end = bounds[FOR_END];
    uint64_t bits;
    *condition = IR_NONE;
    if (!ir_constant_of(f, bounds[FOR_BEGIN], &bits) || bits)
        return end;
    // The unsigned value is no less than the i32 that it is converted to.
    if (f->insts[end].op == IR_CONVERT && f->insts[f->insts[end].args[0]].type == MOTIF_U32)
        end = f->insts[end].args[0];
    if (f->insts[end].op == IR_MIN && ir_constant_of(f, f->insts[end].args[1], &bits) &&
        bits == INT32_MAX)
        end = f->insts[end].args[0];
    const IrInst *choice = &f->insts[end];
    if (choice->op != IR_SELECT || !ir_constant_of(f, choice->args[2], &bits) || bits)
        return bounds[FOR_END];
    *condition = choice->args[0];
    return choice->args[1];
}

static void find_guards(Ranges *r, IrRegion region, Guard *guards) {
    const IrFunction *f = r->function;
    IR_EACH_IN (value, f, region) {
        const IrInst *inst = &f->insts[value];
        r->guards[value] = guards;
        if (inst->op == IR_IF) {
            find_guards(r, ir_region(f, value), guard_with(r, guards, inst->args[0], true));
            find_guards(r, ir_else_region(f, value), guard_with(r, guards, inst->args[0], false));
        } else if (inst->op == IR_BREAK) {
            guards = guard_with(r, guards, inst->args[0], false);
        } else if (inst->op == IR_FOR) {
            IrValue runs;
            running_end(f, value, &runs);
            find_guards(r, ir_region(f, value), runs ? guard_with(r, guards, runs, true) : guards);
        } else if (inst->op == IR_LOOP) {
            find_guards(r, ir_region(f, value), guards);
        }
    }
    r->guards[region.yield] = guards;
}

Domain whole_grid(IrUnit *unit) {
    Domain domain = {0};
    for (uint32_t axis = 0; axis < 3; axis++)
        domain.end[axis] = formula(&unit->formulas, FORMULA_GRID, axis, 0);
    return domain;
}

Ranges *range_analyse(const IrFunction *function, const Domain *domain) {
    IrUnit *unit = function->unit;
    Ranges *r = NEW(unit->arena, Ranges);
    *r = (Ranges){function, unit, affine_analyse(function), domain ? *domain : whole_grid(unit)};
    r->spare = SPARE_STEPS + 16 * (int64_t)function->count;
    r->guards = NEW_ARRAY(unit->arena, Guard *, function->count);
    find_guards(r, ir_body(function), NULL);
    return r;
}

Forms *range_forms(Ranges *ranges) {
    return ranges->forms;
}

// A comparison of values is one of their forms only where neither has overflowed.
static Claim claim_of(Ranges *r, Guard *guard) {
    if (guard->kind == GUARD_SETTLED)
        return guard->claim;
    Affine high = affine_of(r->forms, guard->high), low = affine_of(r->forms, guard->low);
    Claim claim = {affine_add(r->unit, high, -1, low), FORMULA_TRUE};
    if (guard->kind == GUARD_NE) { // it tells something at an end of the range
        claim.needs = prove_not_negative(r, guard->outer, claim.form);
        if (!ir_could_assume(r->unit, claim.needs)) {
            claim.form = affine_add(r->unit, low, -1, high);
            claim.needs = prove_not_negative(r, guard->outer, claim.form);
        }
    }
    claim.form = affine_plus(claim.form, guard->kind == GUARD_LE ? 0 : -1);
    claim.needs = both(r->unit, claim.needs, prove_exact(r, guard->outer, guard->low));
    claim.needs = both(r->unit, claim.needs, prove_exact(r, guard->outer, guard->high));
    guard->kind = GUARD_SETTLED;
    return guard->claim = claim;
}

static bool has_atom(Affine form, IrValue atom) {
    for (uint32_t i = 0; i < form.count; i++)
        if (form.terms[i].atom == atom)
            return true;
    return false;
}

static bool mentions(Ranges *r, const Guard *guard, IrValue atom) {
    if (guard->kind == GUARD_SETTLED)
        return has_atom(guard->claim.form, atom);
    return has_atom(affine_of(r->forms, guard->low), atom) ||
           has_atom(affine_of(r->forms, guard->high), atom);
}

// a / b, where b is a constant or a constant's share of a.
static Affine quotient(IrUnit *unit, Affine a, Affine b) {
    if (b.unknown || a.unknown || (!b.count && !b.constant))
        return no_limit.value;
    if (b.count) {
        int64_t times = a.count ? a.terms[0].multiple / b.terms[0].multiple : 0;
        bool exact = affine_equal(a, affine_add(unit, affine_constant(0), times, b));
        return exact ? affine_constant(times) : no_limit.value;
    }
    Term *terms = arena_copy(unit->arena, a.terms, a.count * sizeof(Term));
    Affine result = {terms, a.count, a.constant % b.constant != 0, a.constant / b.constant};
    for (uint32_t i = 0; i < a.count; i++) {
        result.unknown |= terms[i].multiple % b.constant != 0;
        terms[i].multiple /= b.constant;
    }
    return result;
}

typedef struct Path {
    const struct Path *before;
    const Guard *guard;
} Path;

typedef struct {
    Guard *guards;
    bool for_sign; // any limit that is not negative will do
    Affine form, coefficient;
    IrValue atom;
    Limit best;
    bool settled; // no better limit is wanted
} Search;

static Limit least(Ranges *r, Guard *guards, Affine form, bool for_sign, const Path *path);

static void consider(Ranges *r, Search *s, Limit found) {
    if (found.value.unknown)
        return;
    s->settled = s->for_sign && found.needs == FORMULA_TRUE &&
                 uniform_not_negative(r->unit, found.value) == FORMULA_TRUE;
    if (s->best.value.unknown || s->settled) {
        s->best = found;
        return;
    }
    // The first that serves is kept, since it rests on guards, which hold for more launches.
    int64_t before = uniform_estimate(r->unit, s->best.value);
    int64_t now = uniform_estimate(r->unit, found.value);
    if ((now > before && !(s->for_sign && before >= 0)) ||
        (now == before && found.needs == FORMULA_TRUE && s->best.needs != FORMULA_TRUE))
        s->best = found;
}

static void try_claim(Ranges *r, Search *s, Claim claim, const Path *path) {
    IrUnit *unit = r->unit;
    if (s->settled || (!s->best.value.unknown && --r->effort < 0))
        return;
    Affine times = quotient(unit, s->coefficient, affine_coefficient(unit, claim.form, s->atom));
    Formula needs = both(unit, claim.needs, uniform_not_negative(unit, times));
    if (!ir_could_assume(unit, needs))
        return;
    Affine rest = affine_add(unit, s->form, -1, affine_multiply(unit, times, claim.form));
    Limit found = least(r, s->guards, rest, s->for_sign, path);
    found.needs = both(unit, found.needs, needs);
    consider(r, s, found);
}

static void try_guards(Ranges *r, Search *s, const Path *path) {
    uint32_t seen = 0;
    for (Guard *g = s->guards; g && seen < MAX_GUARDS && r->effort > 0; g = g->outer, seen++) {
        const Path *used = path;
        while (used && used->guard != g)
            used = used->before;
        if (!used && !s->settled && mentions(r, g, s->atom)) {
            r->effort--;
            try_claim(r, s, claim_of(r, g), &(Path){path, g});
        }
    }
}

static Limit least(Ranges *r, Guard *guards, Affine form, bool for_sign, const Path *path) {
    if (affine_is_uniform(form))
        return (Limit){form, FORMULA_TRUE};
    if (form.unknown || r->depth == MAX_DEPTH || --r->steps < 0)
        return no_limit;
    IrValue atom = form.terms[form.count - 1].atom;
    Search s = {guards, for_sign, form, affine_coefficient(r->unit, form, atom), atom, no_limit};
    r->depth++;
    try_guards(r, &s, path);
    if (!s.settled) {
        // A coefficient that is zero at this launch is most often a size, which is positive at
        // others.
        int64_t sign = uniform_estimate(r->unit, s.coefficient);
        if (!sign && s.coefficient.count)
            sign = s.coefficient.terms[0].multiple;
        Claims claims = atom_claims(r, guards, atom, sign < 0);
        for (uint32_t i = 0; i < claims.count; i++)
            try_claim(r, &s, claims.items[i], path);
    }
    r->depth--;
    return s.best;
}

Limit prove_limit(Ranges *r, Guard *guards, Affine form, bool upper) {
    Affine zero = affine_constant(0);
    int64_t sign = upper ? -1 : 1;
    Limit limit = least(r, guards, affine_add(r->unit, zero, sign, form), false, NULL);
    limit.value = affine_add(r->unit, zero, sign, limit.value);
    return limit;
}

Formula prove_not_negative(Ranges *r, Guard *guards, Affine form) {
    Limit limit = least(r, guards, form, true, NULL);
    return both(r->unit, limit.needs, uniform_not_negative(r->unit, limit.value));
}

static Formula prove_within(Ranges *r, Guard *guards, Affine form, int64_t low, int64_t high) {
    Formula above = prove_not_negative(r, guards, affine_plus(form, -low));
    if (above == FORMULA_FALSE)
        return above;
    Affine room = affine_add(r->unit, affine_constant(high), -1, form);
    return both(r->unit, above, prove_not_negative(r, guards, room));
}

Formula prove_exact(Ranges *r, Guard *guards, IrValue value) {
    if (affine_is_atom(r->forms, value))
        return FORMULA_TRUE;
    const uint64_t key[] = {(uintptr_t)guards, value};
    const MapValue *known = map_find(&r->known, key, sizeof key);
    if (known)
        return (Formula)known->number;
    motif_scalar type = ir_scalar(r->function->insts[value].type);
    int64_t high = scalar_size(type) == 8 ? (int64_t)1 << 52 : (int64_t)scalar_highest(type);
    int32_t effort = r->effort;
    r->effort = EFFORT; // the answer is kept, so it is paid for once
    Affine form = affine_of(r->forms, value);
    Formula needs = prove_within(r, guards, form, scalar_is_signed(type) ? -high - 1 : 0, high);
    r->effort = effort;
    map_insert(r->unit->arena, &r->known, key, sizeof key)->number = needs;
    return needs;
}

Formula prove_at_least(Ranges *r, Guard *guards, IrValue value, int64_t low) {
    if (low <= 0 && !scalar_is_signed(ir_scalar(r->function->insts[value].type)))
        return FORMULA_TRUE;
    Formula needs = prove_not_negative(r, guards, affine_plus(affine_of(r->forms, value), -low));
    return needs ? both(r->unit, needs, prove_exact(r, guards, value)) : needs;
}

static Guard *start(Ranges *r, IrValue at) {
    r->effort = EFFORT;
    r->spare += max_of(r->steps - LEAST_STEPS, 0); // what the last question left
    int64_t extra = min_of(r->spare, MOST_STEPS - LEAST_STEPS);
    r->spare -= extra;
    r->steps = LEAST_STEPS + extra;
    return r->guards[at];
}

Limit range_least(Ranges *ranges, Affine form, IrValue at) {
    return prove_limit(ranges, start(ranges, at), form, false);
}

Formula range_not_negative(Ranges *ranges, Affine form, IrValue at) {
    return prove_not_negative(ranges, start(ranges, at), form);
}

Formula range_within(Ranges *ranges, Affine form, int64_t low, int64_t high, IrValue at) {
    return prove_within(ranges, start(ranges, at), form, low, high);
}

Formula range_exact(Ranges *ranges, IrValue value, IrValue at) {
    return prove_exact(ranges, start(ranges, at), value);
}

Formula range_at_least(Ranges *ranges, IrValue value, int64_t low, IrValue at) {
    return prove_at_least(ranges, start(ranges, at), value, low);
}

Formula range_ordered(Ranges *ranges, IrValue a, int64_t gap, IrValue b, IrValue at) {
    IrUnit *unit = ranges->unit;
    Affine room = affine_add(unit, affine_of(ranges->forms, b), -1, affine_of(ranges->forms, a));
    Formula needs = range_not_negative(ranges, affine_plus(room, -gap), at);
    if (needs == FORMULA_FALSE)
        return needs;
    needs = both(unit, needs, range_exact(ranges, a, at));
    return both(unit, needs, range_exact(ranges, b, at));
}
