// Narrows a kernel to launches like the one at hand: the usual layout of its buffers, no overlap
// between them, and the small scalars that bound its loops. remove_checks.c does the rest.
#include "opt/passes.h"

#include "ir/assume.h"
#include "ir/rewrite.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "opt/transform.h"

#include <stdlib.h>

// A loop of up to FEW_TURNS is worth a variant of its own, for a launch of MANY_ITEMS.
enum { FEW_TURNS = 32, MANY_ITEMS = 1 << 14 };

typedef struct {
    Formula fact;
    int64_t value;
} Known;

typedef LIST(Known) KnownFacts;

static const Known *find_known(const KnownFacts *known, Formula fact) {
    EACH (item, *known)
        if (item->fact == fact)
            return item;
    return NULL;
}

static bool assume_value(IrUnit *unit, KnownFacts *known, Formula fact, int64_t value) {
    if (!ir_assume(unit, formula_with(&unit->formulas, FORMULA_EQ, fact, value)))
        return false;
    PUSH(unit->arena, *known, (Known){fact, value});
    return true;
}

static IrValue substitute(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    const Known *known = inst->op == IR_FACT ? find_known(r->context, (Formula)inst->imm) : NULL;
    return known ? ir_bits(r->b, inst->type, (uint64_t)known->value) : ir_copy(r, old);
}

static bool is_accessed_buffer(const IrMemory *memory) {
    return memory->space == SPACE_BUFFER && (memory->read || memory->written);
}

static void assume_layout(IrUnit *unit, KnownFacts *known, uint32_t parameter) {
    FormulaTable *table = &unit->formulas;
    const motif_parameter *buffer = &unit->signature.parameters[parameter];
    if (buffer->dense)
        return;
    assume_value(unit, known, formula(table, FORMULA_ORIGIN, parameter, 0), 0);
    for (uint32_t axis = buffer->rank; axis-- > 0;)
        if (assume_value(unit, known, formula(table, FORMULA_STRIDE, parameter, axis), 1))
            return;
}

static bool assume_distinct(const IrFunction *f, const IrMemory *memory) {
    IrUnit *unit = f->unit;
    bool distinct = true;
    EACH (other, f->memories) {
        if (other == memory || !is_accessed_buffer(other) || (!memory->written && !other->written))
            continue;
        const IrMemory *first = other < memory ? other : memory;
        const IrMemory *second = other < memory ? memory : other;
        Formula apart =
            formula(&unit->formulas, FORMULA_DISJOINT, first->parameter, second->parameter);
        if (ir_assume(unit, apart))
            continue;
        distinct = false;
        if (first == memory && unit->speculation != SPECULATE_NOTHING)
            ir_explain(unit, "%s and %s overlap, so their accesses keep their order", first->name,
                       second->name);
    }
    return distinct;
}

static IrFunction *specialise_buffers(const IrFunction *function) {
    KnownFacts known = {0};
    IrBuilder *b = ir_builder_like(function);
    for (uint32_t i = 0; i < function->memories.count; i++) {
        const IrMemory *memory = &function->memories.items[i];
        if (is_accessed_buffer(memory)) {
            assume_layout(function->unit, &known, memory->parameter);
            b->function->memories.items[i].distinct = assume_distinct(function, memory);
        }
    }
    IrRewriter r = ir_rewriter(function, b, substitute, &known);
    ir_rewrite_region(&r, ir_body(function));
    return ir_finish(b, NULL, 0);
}

static bool launch_is_large(IrUnit *unit) {
    FormulaTable *table = &unit->formulas;
    Formula items = FORMULA_TRUE;
    for (uint32_t axis = 0; axis < unit->signature.axes; axis++)
        items = formula(table, FORMULA_MUL, items, formula(table, FORMULA_GRID, axis, 0));
    Formula large = formula(table, FORMULA_LE, formula_constant(table, MANY_ITEMS), items);
    return unit->schedule || ir_prefer(unit, large, false);
}

static bool is_argument(const IrUnit *unit, Formula fact) {
    FormulaOp op = unit->formulas.nodes.items[fact].op;
    return op == FORMULA_SCALAR || op == FORMULA_SHAPE;
}

// Whether a loop's turns are a plain sum of arguments and lengths, all small at this launch.
static bool is_small_argument(IrUnit *unit, Affine turns) {
    if (!affine_is_uniform(turns) || !turns.count)
        return false;
    bool small = true;
    for (uint32_t i = 0; i < turns.count; i++) {
        if (!is_argument(unit, turns.terms[i].factor))
            return false;
        int64_t value = formula_estimate(unit, turns.terms[i].factor);
        small &= value >= 0 && value <= 2 * FEW_TURNS;
    }
    Formula few =
        uniform_not_negative(unit, affine_add(unit, affine_constant(FEW_TURNS), -1, turns));
    return launch_is_large(unit) && ir_prefer(unit, few, false) && small;
}

static void fix_loop_bound(IrUnit *unit, KnownFacts *known, Formula fact, int64_t value,
                           uint32_t line) {
    if (find_known(known, fact) || !assume_value(unit, known, fact, value))
        return;
    Text name = {.arena = unit->arena};
    ir_describe_formula(&name, unit, fact);
    ir_explain(unit, "specialised on %s == %lld, which bounds the loop at line %u",
               text_string(&name), (long long)value, line);
}

// Whether a form moves with a loop's counter just as it does with some axis of the grid.
static bool slides(const IrFunction *function, Affine form, IrValue loop) {
    for (const Term *turn = form.terms; turn < form.terms + form.count; turn++) {
        const IrInst *atom = &function->insts[turn->atom];
        if (atom->op != IR_COUNTER || atom->parent != loop)
            continue;
        for (const Term *id = form.terms; id < form.terms + form.count; id++)
            if (function->insts[id->atom].op == IR_GLOBAL_ID && id->factor == turn->factor)
                return true;
    }
    return false;
}

static bool is_window(const IrFunction *function, Forms *forms, IrValue loop) {
    for (IrValue value = loop + 1; value < function->insts[loop].last; value++) {
        IrOp op = function->insts[value].op;
        if ((op == IR_ADD || op == IR_SUB) && slides(function, affine_of(forms, value), loop))
            return true;
    }
    return false;
}

// Ahead of time there is no launch to learn from, so only a window's width is worth a guess.
static void fix_window(const IrFunction *function, Forms *forms, KnownFacts *known, IrValue loop,
                       Affine turns) {
    IrUnit *unit = function->unit;
    if (turns.count != 1 || !affine_is_uniform(turns) || turns.terms->multiple <= 0 ||
        !is_argument(unit, turns.terms->factor) || llabs(turns.constant) > unit->window ||
        !is_window(function, forms, loop))
        return;
    fix_loop_bound(unit, known, turns.terms->factor,
                   (unit->window - turns.constant) / turns.terms->multiple,
                   function->insts[loop].position.line);
    unit->has_window = true;
}

static IrFunction *specialise_loop_bounds(IrFunction *function) {
    IrUnit *unit = function->unit;
    bool has_values = unit->window || (unit->sample && unit->speculation == SPECULATE_VALUES);
    if (!has_values || unit->options.no_optimize || !ir_has_op(function, IR_FOR))
        return function;
    Forms *forms = affine_analyse(function);
    KnownFacts known = {0};
    IR_EACH (loop, function) {
        Affine turns = loop_turns(forms, function, loop);
        if (unit->window)
            fix_window(function, forms, &known, loop, turns);
        else if (is_small_argument(unit, turns))
            for (uint32_t i = 0; i < turns.count; i++)
                fix_loop_bound(unit, &known, turns.terms[i].factor,
                               formula_estimate(unit, turns.terms[i].factor),
                               function->insts[loop].position.line);
    }
    return known.count ? ir_rewrite(function, substitute, &known) : function;
}

IrFunction *specialise(IrFunction *function) {
    RUN(specialise_buffers);
    RUN(simplify_control);
    RUN(unclip_windows);
    RUN(specialise_loop_bounds);
    return remove_checks(function);
}
