// Launch conditions on uniform forms. They are tested at every launch, so those that the facts'
// types settle are left out, and those that only rule out overflow are made to coincide.
#include "opt/uniform.h"

#include "base/integer.h"
#include "ir/assume.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_DEPTH = 10 };
#define HUGE_TERM 0x1p56

// Doubles are exact for every bound that could settle a question about 32-bit values.
typedef struct {
    double low, high;
} Interval;

static const Interval anything = {-0x1p100, 0x1p100};

static Interval type_interval(motif_scalar type) {
    if (!scalar_is_integer(type) || scalar_size(type) == 8)
        return anything;
    return (Interval){(double)(int64_t)scalar_lowest(type), (double)scalar_highest(type)};
}

static Interval product(Interval a, Interval b) {
    double p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
    return (Interval){fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s))};
}

static Interval combine(FormulaOp op, Interval a, Interval b) {
    switch (op) {
    case FORMULA_ADD: return (Interval){a.low + b.low, a.high + b.high};
    case FORMULA_SUB: return (Interval){a.low - b.high, a.high - b.low};
    case FORMULA_MUL: return product(a, b);
    case FORMULA_MIN: return (Interval){fmin(a.low, b.low), fmin(a.high, b.high)};
    case FORMULA_MAX: return (Interval){fmax(a.low, b.low), fmax(a.high, b.high)};
    case FORMULA_MOD: return b.low >= 0 ? (Interval){0, fmax(b.high - 1, 0)} : anything;
    case FORMULA_DIV:
        if (b.low < 0)
            return anything;
        return (Interval){fmin(a.low, 0), floor(fmax(a.high, 0) / fmax(b.low, 1))};
    default: return (Interval){0, 1};
    }
}

// With `sizes`, scalars and lengths are taken to be positive, as they are at most launches.
static Interval interval_of(const FormulaTable *table, Formula f, bool sizes, uint32_t depth) {
    FormulaNode node = table->nodes.items[f];
    if (sizes && (node.op == FORMULA_SCALAR || node.op == FORMULA_SHAPE || node.op == FORMULA_GRID))
        return (Interval){1, interval_of(table, f, false, depth).high};
    switch ((FormulaOp)node.op) {
    case FORMULA_CONSTANT: return (Interval){(double)node.value, (double)node.value};
    case FORMULA_SCALAR: return type_interval(node.c);
    case FORMULA_SHAPE:
    case FORMULA_GRID: return (Interval){0, INT32_MAX};
    case FORMULA_BYTES: return (Interval){0, 0x1p50};
    default: break;
    }
    if (formula_operand_count(node.op) != 2 || depth == MAX_DEPTH)
        return anything;
    Interval result = combine(node.op, interval_of(table, node.a, sizes, depth + 1),
                              interval_of(table, node.b, sizes, depth + 1));
    return (Interval){fmax(result.low, anything.low), fmin(result.high, anything.high)};
}

static Interval term_interval(IrUnit *unit, Term term, bool sizes) {
    double multiple = (double)term.multiple;
    return product((Interval){multiple, multiple},
                   interval_of(&unit->formulas, term.factor, sizes, 0));
}

static Interval form_interval(IrUnit *unit, Affine a, bool sizes) {
    Interval sum = {(double)a.constant, (double)a.constant};
    for (uint32_t i = 0; i < a.count; i++)
        sum = combine(FORMULA_ADD, sum, term_interval(unit, a.terms[i], sizes));
    return a.unknown ? anything : sum;
}

bool uniform_fits(IrUnit *unit, Affine a, motif_scalar type) {
    Interval is = form_interval(unit, a, false), room = type_interval(type);
    return scalar_size(type) < 8 && is.low >= room.low && is.high <= room.high;
}

// Formulas saturate. One huge term still gives the right sign, but two might cancel.
static Formula cannot_saturate(IrUnit *unit, Affine a) {
    FormulaTable *table = &unit->formulas;
    Formula needs = FORMULA_TRUE;
    uint32_t huge = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        Term term = a.terms[i];
        Interval is = term_interval(unit, term, false);
        if ((is.low > -HUGE_TERM && is.high < HUGE_TERM) || !huge++)
            continue;
        int64_t most = (int64_t)HUGE_TERM / llabs(term.multiple);
        Formula above = formula(table, FORMULA_LE, formula_constant(table, -most), term.factor);
        Formula below = formula_with(table, FORMULA_LE, term.factor, most);
        needs = both(unit, needs, both(unit, above, below));
    }
    return needs;
}

// As "what is subtracted <= what is added", which is how people write it.
static Formula inequality(IrUnit *unit, Affine a) {
    Affine subtracted = affine_constant(max_of(0, -a.constant));
    for (uint32_t i = 0; i < a.count; i++)
        if (a.terms[i].multiple < 0)
            subtracted = affine_add(unit, subtracted, -1, (Affine){&a.terms[i], 1});
    Affine added = affine_add(unit, a, 1, subtracted);
    if (added.unknown)
        return FORMULA_FALSE;
    Formula left = affine_formula(unit, subtracted);
    return formula(&unit->formulas, FORMULA_LE, left, affine_formula(unit, added));
}

Formula uniform_not_negative(IrUnit *unit, Affine a) {
    if (!affine_is_uniform(a))
        return FORMULA_FALSE;
    Interval is = form_interval(unit, a, false);
    if (is.low >= 0 || is.high < 0)
        return is.low >= 0;
    // Ahead of time, a variant that rested on some size's being zero would serve no real launch.
    if (!unit->sample && form_interval(unit, a, true).high < 0)
        return FORMULA_FALSE;
    Formula exact = cannot_saturate(unit, a);
    if (a.constant > 1 << 30) {
        Affine stricter = a;
        stricter.constant = (a.constant - (1 << 23)) & -(1 << 24);
        Formula common = inequality(unit, stricter);
        if (ir_could_assume(unit, common))
            return both(unit, exact, common);
    }
    return both(unit, exact, inequality(unit, a));
}

Affine uniform_extreme(IrUnit *unit, FormulaOp op, Affine a, Affine b) {
    Affine excess = affine_add(unit, a, -1, b);
    if (excess.unknown)
        return excess;
    Interval is = form_interval(unit, excess, false);
    if (is.low >= 0 || is.high <= 0)
        return (is.low >= 0) == (op == FORMULA_MAX) ? a : b;
    if (cannot_saturate(unit, excess) != FORMULA_TRUE)
        return (Affine){.unknown = true};
    Formula first = affine_formula(unit, a);
    return affine_from_formula(unit, formula(&unit->formulas, op, first, affine_formula(unit, b)));
}

// Grids are taken to be larger than sizes, so that a guard is the tighter bound.
static int64_t guess(const FormulaTable *table, Formula f, uint32_t depth) {
    FormulaNode node = table->nodes.items[f];
    uint32_t count = formula_operand_count(node.op);
    if (node.op == FORMULA_CONSTANT)
        return node.value;
    if (node.op == FORMULA_ORIGIN || node.op == FORMULA_ADDRESS || node.op == FORMULA_REPEATS)
        return 0;
    if (!count || depth == MAX_DEPTH)
        return node.op == FORMULA_GRID ? 4096 : 2048;
    int64_t values[] = {guess(table, node.a, depth + 1), guess(table, node.b, depth + 1),
                        guess(table, node.c, depth + 1)};
    return formula_evaluate_node(&(FormulaNode){node.op, 0, 1, 2}, NULL, values);
}

int64_t formula_estimate(IrUnit *unit, Formula f) {
    return unit->sample ? ir_sample(unit, f, 0) : guess(&unit->formulas, f, 0);
}

int64_t uniform_estimate(IrUnit *unit, Affine a) {
    double sum = (double)a.constant;
    for (uint32_t i = 0; i < a.count; i++)
        sum += (double)a.terms[i].multiple * (double)formula_estimate(unit, a.terms[i].factor);
    return (int64_t)fmax(-0x1p62, fmin(sum, 0x1p62));
}
