// Takes a grid kernel's guards out of its body and into its domain, and gives a kernel that splits
// one flat id into a row and a column an axis for each.
#include "opt/transform.h"

#include "ir/assume.h"
#include "ir/rewrite.h"
#include "opt/guards.h"

// Short rows are only worth having where there is a loop to tile.
enum { SHORTEST_ROW = 128, SHORTEST_ROW_WITH_LOOP = 16 };

Formula domain_extent(IrUnit *unit, const Domain *domain, uint32_t axis) {
    FormulaTable *table = &unit->formulas;
    if (domain->begin[axis] == FORMULA_FALSE)
        return domain->end[axis];
    Formula extent = formula(table, FORMULA_SUB, domain->end[axis], domain->begin[axis]);
    return formula_with(table, FORMULA_MAX, extent, 0);
}

static IrValue drop_guard(IrRewriter *r, IrValue old) {
    const KernelGuards *guards = r->context;
    EACH (guard, *guards)
        if (guard->test == old)
            return ir_bool(r->b, guard->outcome);
    return ir_copy(r, old);
}

static IrFunction *drop_guards(IrFunction *function, Domain *domain) {
    IrUnit *unit = function->unit;
    Ranges *ranges = range_analyse(function, NULL);
    KernelGuards found = find_kernel_guards(function, range_forms(ranges), false), exact = {0};
    EACH (guard, found) {
        const IrValue *args = function->insts[guard->test].args;
        // Asked at the head of the function, since the edge is applied to every work-item.
        if (ir_assume(unit, both(unit, range_exact(ranges, args[0], 1),
                                 range_exact(ranges, args[1], 1)))) {
            domain_clip(unit, domain, guard->edge);
            PUSH(unit->arena, exact, *guard);
        }
    }
    return exact.count ? ir_rewrite(function, drop_guard, &exact) : function;
}

typedef struct {
    const IrFunction *f;
    Forms *forms;
    uint32_t axis;
    IrValue id;
    Affine row; // the uniform length that the id is divided by
} Split;

// What a quotient or remainder divides the id by; unknown for any other instruction.
static Affine divisor_of(const Split *s, IrValue value) {
    const IrInst *inst = &s->f->insts[value];
    Affine none = {.unknown = true};
    if (inst->count != 2 || !scalar_is_integer(inst->type) ||
        !affine_equal(affine_of(s->forms, inst->args[0]), affine_of(s->forms, s->id)))
        return none;
    Affine operand = affine_of(s->forms, inst->args[1]);
    int64_t bits;
    if ((inst->op == IR_DIV || inst->op == IR_REM) && affine_is_uniform(operand))
        return operand;
    if (!affine_is_constant(operand, &bits) || bits < 0)
        return none;
    if (inst->op == IR_SHR && bits < 31)
        return affine_constant((int64_t)1 << bits);
    return inst->op == IR_AND && !(bits & (bits + 1)) ? affine_constant(bits + 1) : none;
}

static IrValue split_id(IrRewriter *r, IrValue old) {
    const Split *s = r->context;
    IrBuilder *b = r->b;
    const IrInst *inst = ir_old(r, old);
    if (old == s->id) {
        IrValue row = ir_id(b, IR_GLOBAL_ID, s->axis + 1);
        IrValue start = ir_binary(b, IR_MUL, row, affine_emit(b, s->row, NULL));
        return ir_binary(b, IR_ADD, start, ir_id(b, IR_GLOBAL_ID, s->axis));
    }
    if (!affine_equal(divisor_of(s, old), s->row))
        return ir_copy(r, old);
    bool quotient = inst->op == IR_DIV || inst->op == IR_SHR;
    return ir_convert(b, inst->type, ir_id(b, IR_GLOBAL_ID, s->axis + quotient));
}

// The condition that the axis is whole rows, and that the next one is free to count them.
static Formula splits_evenly(const Split *s, const Domain *domain) {
    IrUnit *unit = s->f->unit;
    FormulaTable *table = &unit->formulas;
    Formula length = affine_formula(unit, s->row), end = domain->end[s->axis];
    Formula rest = formula(table, FORMULA_MOD, end, length);
    Formula whole = formula(table, FORMULA_EQ, rest, FORMULA_FALSE);
    int64_t shortest = ir_has_op(s->f, IR_FOR) ? SHORTEST_ROW_WITH_LOOP : SHORTEST_ROW;
    Formula fits = both(unit, uniform_not_negative(unit, affine_plus(s->row, -shortest)),
                        formula_with(table, FORMULA_LE, length, INT32_MAX));
    Formula unused = formula_with(table, FORMULA_EQ, domain->end[s->axis + 1], 1);
    return both(unit, both(unit, whole, fits), unused);
}

static IrFunction *split_axis(IrFunction *function, Domain *domain, uint32_t axis) {
    IrUnit *unit = function->unit;
    Split s = {function, affine_analyse(function), axis, find_id(function, IR_GLOBAL_ID, axis),
               .row.unknown = true};
    if (!s.id || domain->begin[axis] != FORMULA_FALSE)
        return function;
    IR_EACH (value, function) {
        Affine divisor = divisor_of(&s, value);
        if (!divisor.unknown && function->insts[value].op != IR_AND &&
            (s.row.unknown || uniform_estimate(unit, divisor) < uniform_estimate(unit, s.row)))
            s.row = divisor;
    }
    if (s.row.unknown || !ir_assume(unit, splits_evenly(&s, domain)))
        return function;
    Formula length = affine_formula(unit, s.row);
    domain->end[axis + 1] = formula(&unit->formulas, FORMULA_DIV, domain->end[axis], length);
    domain->end[axis] = length;
    ir_explain(unit, "axis %u is divided into rows, which become axis %u", axis, axis + 1);
    return ir_rewrite(function, split_id, &s);
}

IrFunction *isolate_domain(IrFunction *function, Domain *domain) {
    IrUnit *unit = function->unit;
    *domain = whole_grid(unit);
    function = drop_guards(function, domain);
    // Ahead of time nothing says that rows are long, and the fast variant would be lost if not.
    for (uint32_t axis = unit->signature.axes - 1; axis < 2; axis++) {
        IrFunction *before = function;
        if (unit->sample && !unit->options.no_optimize)
            function = split_axis(function, domain, axis);
        if (function == before)
            break;
    }
    return function;
}
