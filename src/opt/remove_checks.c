// Removes what the ranges of values make needless: bounds checks, the wrap-around of negative
// indices, the special cases of division and shifts, 64-bit index arithmetic, and comparisons that
// always go one way.
#include "opt/transform.h"

#include "ir/assume.h"
#include "ir/rewrite.h"

#include <string.h>

enum { MAX_LISTED = 8 };

typedef struct {
    const IrFunction *f;
    IrUnit *unit;
    Ranges *ranges;
    Forms *forms;
    uint32_t removed;
    bool simplified;    // a clamp or a test has gone, which may make more indices affine
    LIST(IrValue) kept; // one check for each line and array
} Remover;

static IrType type_of(const Remover *s, IrValue value) {
    return s->f->insts[value].type;
}

// That 0 <= index < length, or with `wraps` that -length <= index < length. A form within those
// limits is the index itself, so nothing more is asked of it.
static Formula in_range(Remover *s, IrValue index, IrValue length, bool wraps, IrValue at) {
    Affine form = affine_of(s->forms, index), end = affine_of(s->forms, length);
    Formula needs = range_not_negative(s->ranges, affine_add(s->unit, form, wraps, end), at);
    if (needs == FORMULA_FALSE)
        return needs;
    Affine room = affine_plus(affine_add(s->unit, end, -1, form), -1);
    needs = both(s->unit, needs, range_not_negative(s->ranges, room, at));
    return both(s->unit, needs, range_exact(s->ranges, length, at));
}

static void note_kept(Remover *s, IrValue check) {
    const Site *site = &s->unit->sites.items[s->f->insts[check].imm];
    EACH (other, s->kept) {
        const Site *seen = &s->unit->sites.items[s->f->insts[*other].imm];
        if (seen->line == site->line && !strcmp(seen->text, site->text))
            return;
    }
    if (s->kept.count <= MAX_LISTED)
        PUSH(s->unit->arena, s->kept, check);
}

static IrValue settle_bound(IrRewriter *r, IrValue old) {
    Remover *s = r->context;
    const IrInst *inst = ir_old(r, old);
    Formula needs = in_range(s, inst->args[0], inst->args[1], false, old);
    if (!ir_could_assume(s->unit, needs) && inst->flags & IR_WRAPS &&
        scalar_is_signed(type_of(s, inst->args[0])))
        needs = in_range(s, inst->args[0], inst->args[1], true, old);
    if (ir_assume(s->unit, needs)) {
        s->removed++;
        return ir_bool(r->b, true);
    }
    note_kept(s, old);
    return ir_copy(r, old);
}

static IrValue settle_wrap(IrRewriter *r, IrValue old) {
    Remover *s = r->context;
    const IrValue *args = ir_old(r, old)->args;
    if (assume_if_true(s->unit, in_range(s, args[0], args[1], false, old)) ||
        ir_assume(s->unit, range_at_least(s->ranges, args[0], 0, old)))
        return r->map[args[0]];
    return ir_copy(r, old);
}

static bool fit_in_32_bits(Remover *s, IrValue old, int64_t low, int64_t second_low) {
    const IrValue *args = s->f->insts[old].args;
    Formula first = range_within(s->ranges, affine_of(s->forms, args[0]), low, INT32_MAX, old);
    if (first == FORMULA_FALSE)
        return false;
    Affine second = affine_of(s->forms, args[1]);
    return assume_if_true(
        s->unit, both(s->unit, first, range_within(s->ranges, second, second_low, INT32_MAX, old)));
}

static IrValue narrowed(IrRewriter *r, IrValue old, uint32_t operand) {
    const Remover *s = r->context;
    return affine_emit(r->b, affine_of(s->forms, ir_old(r, old)->args[operand]), r->map);
}

static IrValue settle_division(IrRewriter *r, IrValue old) {
    Remover *s = r->context;
    const IrInst *inst = ir_old(r, old);
    IrOp op = inst->op == IR_DIV || inst->op == IR_FLOOR_DIV ? IR_DIV : IR_REM;
    if (scalar_size(inst->type) == 8 && fit_in_32_bits(s, old, 0, 1))
        return ir_convert(r->b, inst->type,
                          ir_tame(r->b, op, narrowed(r, old, 0), narrowed(r, old, 1)));
    Formula needs = range_at_least(s->ranges, inst->args[0], 0, old);
    if (needs && assume_if_true(s->unit, both(s->unit, needs,
                                              range_at_least(s->ranges, inst->args[1], 1, old))))
        return ir_tame(r->b, op, ir_operand(r, old, 0), ir_operand(r, old, 1));
    return ir_copy(r, old);
}

static IrValue settle_shift(IrRewriter *r, IrValue old) {
    Remover *s = r->context;
    const IrInst *inst = ir_old(r, old);
    Affine count = affine_of(s->forms, inst->args[1]);
    if (assume_if_true(s->unit,
                       range_within(s->ranges, count, 0, 8 * scalar_size(inst->type) - 1, old)))
        return ir_tame(r->b, inst->op, ir_operand(r, old, 0), ir_operand(r, old, 1));
    return ir_copy(r, old);
}

// Whether a + gap <= b at every launch, or at least wherever neither overflows. An outcome that
// rested on the launch's sizes would multiply the variants, but their signs rarely change.
static bool always_ordered(Remover *s, IrValue a, int64_t gap, IrValue b, IrValue at) {
    Affine room = affine_add(s->unit, affine_of(s->forms, b), -1, affine_of(s->forms, a));
    Affine lower = affine_of(s->forms, a);
    bool sign_test = affine_is_uniform(room) && affine_equal(lower, affine_constant(0)) && !gap;
    bool ordered =
        (sign_test || range_not_negative(s->ranges, affine_plus(room, -gap), at) == FORMULA_TRUE) &&
        assume_if_true(s->unit, range_ordered(s->ranges, a, gap, b, at));
    s->simplified |= ordered;
    return ordered;
}

static IrValue settle_comparison(IrRewriter *r, IrValue old) {
    Remover *s = r->context;
    const IrInst *inst = ir_old(r, old);
    IrValue x = inst->args[0], y = inst->args[1];
    IrOp op = inst->op;
    bool extreme = op == IR_MIN || op == IR_MAX;
    if (op != IR_EQ && op != IR_NE) {
        if (always_ordered(s, x, op == IR_LT, y, old))
            return extreme ? r->map[op == IR_MIN ? x : y] : ir_bool(r->b, true);
        if (always_ordered(s, y, op == IR_LE, x, old))
            return extreme ? r->map[op == IR_MIN ? y : x] : ir_bool(r->b, false);
    }
    int64_t low = scalar_is_signed(type_of(s, x)) ? INT32_MIN : 0;
    if (scalar_size(type_of(s, x)) < 8 || !fit_in_32_bits(s, old, low, low))
        return ir_copy(r, old);
    IrValue result = ir_binary(r->b, op, narrowed(r, old, 0), narrowed(r, old, 1));
    return extreme ? ir_convert(r->b, inst->type, result) : result;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Remover *s = r->context;
    const IrInst *inst = ir_old(r, old);
    IrType type = inst->count ? ir_old(r, inst->args[0])->type : MOTIF_VOID;
    if (ir_lanes(type) > 1 || !scalar_is_integer(type) || inst->flags & IR_TAME)
        return ir_copy(r, old);
    switch (inst->op) {
    case IR_BOUND: return settle_bound(r, old);
    case IR_WRAP: return settle_wrap(r, old);
    case IR_DIV:
    case IR_REM:
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD: return settle_division(r, old);
    case IR_ABS:
        if (!assume_if_true(s->unit, range_at_least(s->ranges, inst->args[0], 0, old)))
            return ir_copy(r, old);
        return ir_operand(r, old, 0);
    case IR_SHL:
    case IR_SHR: return settle_shift(r, old);
    case IR_EQ:
    case IR_NE:
    case IR_LT:
    case IR_LE:
    case IR_MIN:
    case IR_MAX: return settle_comparison(r, old);
    default: return ir_copy(r, old);
    }
}

static void explain(const Remover *s) {
    if (s->removed)
        ir_explain(s->unit, "bounds checks: %u proved before the launch%s", s->removed,
                   s->kept.count ? "" : "; none remain");
    for (uint32_t i = 0; i < s->kept.count && i < MAX_LISTED; i++) {
        const Site *site = &s->unit->sites.items[s->f->insts[s->kept.items[i]].imm];
        ir_explain(s->unit, "a bounds check remains on %s at line %u: %s", site->text, site->line,
                   s->unit->speculation == SPECULATE_NOTHING
                       ? "this variant serves every launch"
                       : "its index depends on data, or may be out of range at this launch");
    }
    if (s->kept.count > MAX_LISTED)
        ir_explain(s->unit, "more bounds checks remain");
}

static IrFunction *sweep(const IrFunction *function, Remover *s) {
    Ranges *ranges = range_analyse(function, NULL);
    *s = (Remover){function, function->unit, ranges, range_forms(ranges), s->removed};
    return ir_rewrite(function, visit, s);
}

IrFunction *remove_checks(IrFunction *function) {
    Remover s = {0};
    function = sweep(function, &s);
    if (s.simplified && s.kept.count)
        function = sweep(function, &s);
    explain(&s);
    return function;
}
