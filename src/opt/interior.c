// The interior of a domain. A clamp, a wrap-around or a test of an id has the same outcome
// everywhere but near the edges; each one narrows a box, within which it can be left out.
#include "opt/transform.h"

#include "ir/rewrite.h"
#include "opt/guards.h"

// A clamp of a clamp is only linear once the inner one has gone.
enum { MAX_ROUNDS = 3, MARGIN_SHARE = 4 };

typedef struct {
    const IrFunction *f;
    IrUnit *unit;
    Ranges *ranges;
    Forms *forms;
    const Domain *domain;
    Domain *interior;
    bool changed;
} Interior;

// An edge within which the form is not negative, on any turn of the loops around `at`.
static bool find_edge(Interior *s, Affine form, IrValue at, Edge *edge, Formula *needs) {
    if (!edge_of(s->f, form, edge))
        return false;
    for (uint32_t i = 0; i < edge->rest.count; i++) {
        IrValue atom = edge->rest.terms[i].atom;
        if (atom && s->f->insts[atom].op != IR_COUNTER)
            return false;
    }
    Limit least = range_least(s->ranges, edge->rest, at);
    if (least.value.unknown)
        return false;
    edge->rest = least.value;
    *needs = both(s->unit, *needs, least.needs);
    int64_t begin = formula_estimate(s->unit, s->domain->begin[edge->axis]);
    int64_t end = formula_estimate(s->unit, s->domain->end[edge->axis]);
    int64_t position = formula_estimate(s->unit, edge_position(s->unit, *edge));
    int64_t margin = edge->multiple > 0 ? position - begin : end - position;
    // Ahead of time sizes are guesses, but an edge that is written as a size is near the end.
    if (!s->unit->sample && edge->multiple < 0 && edge->rest.count)
        return true;
    return margin <= (end - begin) / MARGIN_SHARE;
}

// Narrows the box so that none of the forms is negative in it, if that leaves most of the domain.
static bool narrow(Interior *s, IrValue at, const Affine *forms, uint32_t count) {
    Edge edges[2];
    Formula needs = FORMULA_TRUE;
    for (uint32_t i = 0; i < count; i++)
        if (!find_edge(s, forms[i], at, &edges[i], &needs))
            return false;
    const IrInst *inst = &s->f->insts[at];
    for (uint32_t i = 0; i < inst->count; i++)
        needs = both(s->unit, needs, range_exact(s->ranges, inst->args[i], at));
    if (!assume_if_true(s->unit, needs))
        return false;
    for (uint32_t i = 0; i < count; i++)
        domain_clip(s->unit, s->interior, edges[i]);
    return s->changed = true;
}

// Whether low + gap <= high in the interior.
static bool ordered(Interior *s, IrValue at, Affine low, int64_t gap, Affine high) {
    Affine room = affine_plus(affine_add(s->unit, high, -1, low), -gap);
    return narrow(s, at, &room, 1);
}

static IrValue settle_comparison(IrRewriter *r, IrValue old) {
    Interior *s = r->context;
    const IrInst *inst = ir_old(r, old);
    IrOp op = inst->op;
    for (uint32_t swapped = 0; swapped < 2; swapped++) {
        IrValue low = inst->args[swapped], high = inst->args[!swapped];
        bool strict = op == IR_EQ || op == IR_NE || op == (swapped ? IR_LE : IR_LT);
        if (!ordered(s, old, affine_of(s->forms, low), strict, affine_of(s->forms, high)))
            continue;
        if (op == IR_MIN || op == IR_MAX)
            return r->map[op == IR_MIN ? low : high];
        return ir_bool(r->b, op == IR_NE || (op != IR_EQ && !swapped));
    }
    return ir_copy(r, old);
}

// x % n is x, and (x + n) % n is x too, where 0 <= x < n.
static IrValue settle_remainder(IrRewriter *r, IrValue old) {
    Interior *s = r->context;
    const IrInst *inst = ir_old(r, old);
    Affine divisor = affine_of(s->forms, inst->args[1]), x = affine_of(s->forms, inst->args[0]);
    IrValue value = ir_operand(r, old, 0);
    for (int whole = 0; whole < 2; whole++) {
        const Affine sides[] = {x, affine_plus(affine_add(s->unit, divisor, -1, x), -1)};
        if (narrow(s, old, sides, COUNT_OF(sides)))
            return value;
        x = affine_add(s->unit, x, -1, divisor);
        value = ir_binary(r->b, IR_SUB, value, ir_operand(r, old, 1));
    }
    return ir_copy(r, old);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Interior *s = r->context;
    const IrInst *inst = ir_old(r, old);
    IrType type = inst->count ? ir_old(r, inst->args[0])->type : MOTIF_VOID;
    if (type != MOTIF_I32 && type != MOTIF_U32)
        return ir_copy(r, old);
    if (ir_ops[inst->op].rule == RULE_COMPARE || inst->op == IR_MIN || inst->op == IR_MAX)
        return settle_comparison(r, old);
    if (inst->op == IR_REM || inst->op == IR_FLOOR_MOD)
        return settle_remainder(r, old);
    if ((inst->op == IR_ABS || inst->op == IR_WRAP) &&
        ordered(s, old, affine_constant(0), 0, affine_of(s->forms, inst->args[0])))
        return ir_operand(r, old, 0);
    return ir_copy(r, old);
}

IrFunction *isolate_interior(IrFunction *function, const Domain *domain, Domain *interior) {
    *interior = *domain;
    for (uint32_t round = 0; round < MAX_ROUNDS; round++) {
        Ranges *ranges = range_analyse(function, domain);
        Interior s = {function, function->unit, ranges, range_forms(ranges), domain, interior};
        IrFunction *next = ir_rewrite(function, visit, &s);
        if (!s.changed)
            break;
        function = next;
    }
    return function;
}
