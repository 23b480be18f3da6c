// The affine forms of a function's values, and how they move with an id or a counter.
#include "opt/affine.h"

#include "base/integer.h"
#include "opt/uniform.h"
#include "opt/variance.h"

enum { MAX_NESTED_CLAMPS = 6 };

struct Forms {
    const IrFunction *function;
    Affine *of; // unknown where a value is its own atom
    Variances variances;
};

static const Affine opaque = {.unknown = true};

static uint32_t width_of(const IrFunction *function, IrValue value) {
    IrType type = function->insts[value].type;
    return ir_lanes(type) == 1 && scalar_is_integer(ir_scalar(type)) ? scalar_size(type) * 8 : 0;
}

Affine affine_of(Forms *forms, IrValue value) {
    Affine form = forms->of[value];
    return form.unknown ? affine_atom(forms->function->unit, value) : form;
}

// Of the forms that are equal modulo 2^32, the one with small numbers: x + 0xffffffff is x - 1.
static Affine wrap_to_32_bits(IrUnit *unit, Affine a) {
    a.constant = (int32_t)a.constant;
    for (uint32_t i = a.count; i-- > 0 && !a.unknown;) {
        Term term = a.terms[i];
        term.multiple -= (int32_t)term.multiple;
        if (term.multiple)
            a = affine_add(unit, a, -1, (Affine){.terms = &term, .count = 1});
    }
    return a;
}

// The low half of a 64-bit form, in which what was widened can stand for itself again.
static Affine truncated(Forms *forms, Affine wide) {
    const IrFunction *f = forms->function;
    Affine sum = affine_coefficient(f->unit, wide, IR_NONE);
    for (uint32_t i = 0; i < wide.count; i++) {
        Term term = wide.terms[i];
        const IrInst *atom = &f->insts[term.atom];
        if (!term.atom)
            continue;
        bool widened = atom->op == IR_CONVERT && width_of(f, atom->args[0]) == 32;
        Affine part = widened ? affine_of(forms, atom->args[0]) : affine_atom(f->unit, term.atom);
        Affine factor = affine_from_formula(f->unit, term.factor);
        sum = affine_add(f->unit, sum, term.multiple, affine_multiply(f->unit, factor, part));
    }
    return sum;
}

static Affine converted(Forms *forms, IrValue value) {
    const IrFunction *f = forms->function;
    IrValue operand = f->insts[value].args[0];
    uint32_t from = width_of(f, operand), to = width_of(f, value);
    if (!from)
        return opaque;
    Affine form = affine_of(forms, operand);
    if (from >= to)
        return from == to ? form : truncated(forms, form);
    bool exact = forms->of[operand].unknown ||
                 (affine_is_uniform(form) && uniform_fits(f->unit, form, f->insts[operand].type));
    return exact ? form : opaque;
}

static Affine arithmetic(Forms *forms, const IrInst *inst) {
    IrUnit *unit = forms->function->unit;
    Affine zero = affine_constant(0), x = affine_of(forms, inst->args[0]);
    Affine y = inst->count > 1 ? affine_of(forms, inst->args[1]) : zero;
    int64_t shift;
    switch (inst->op) {
    case IR_ADD: return affine_add(unit, x, 1, y);
    case IR_SUB: return affine_add(unit, x, -1, y);
    case IR_MUL: return affine_multiply(unit, x, y);
    case IR_NEG: return affine_add(unit, zero, -1, x);
    case IR_NOT: return affine_add(unit, affine_constant(-1), -1, x);
    default:
        if (!affine_is_constant(y, &shift) || shift < 0 || shift > 30)
            return opaque;
        return affine_add(unit, zero, (int64_t)1 << shift, x);
    }
}

static Affine form_of(Forms *forms, IrValue value) {
    IrUnit *unit = forms->function->unit;
    const IrInst *inst = &forms->function->insts[value];
    uint32_t width = width_of(forms->function, value);
    if (width && inst->op == IR_CONST)
        return affine_add(unit, affine_constant(0), 1, affine_constant((int64_t)inst->imm));
    if (width < 32)
        return opaque;
    Affine form;
    switch (inst->op) {
    case IR_FACT: return affine_from_formula(unit, (Formula)inst->imm);
    case IR_CONVERT:
    case IR_BITCAST: form = converted(forms, value); break;
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_NEG:
    case IR_NOT:
    case IR_SHL: form = arithmetic(forms, inst); break;
    default: return opaque;
    }
    return width == 32 ? wrap_to_32_bits(unit, form) : form;
}

Forms *affine_analyse(const IrFunction *function) {
    Arena *arena = function->unit->arena;
    Forms *forms = NEW(arena, Forms);
    forms->function = function;
    forms->of = NEW_ARRAY(arena, Affine, function->count);
    IR_EACH (value, function)
        forms->of[value] = form_of(forms, value);
    return forms;
}

bool affine_is_atom(const Forms *forms, IrValue value) {
    return forms->of[value].unknown;
}

const Variances *affine_variances(Forms *forms) {
    if (!forms->variances.of)
        forms->variances = variance_analyse(forms->function);
    return &forms->variances;
}

typedef struct {
    Forms *forms;
    IrValue variable;
    Variance bits;
} Motion;

static Step step_of(const Motion *m, IrValue value, uint32_t depth);

// A clamp or a wrap-around moves as the operand that it usually passes on.
static Step step_of_atom(const Motion *m, IrValue atom, uint32_t depth) {
    const IrInst *inst = &m->forms->function->insts[atom];
    if (atom == m->variable)
        return (Step){STEP_LINEAR, affine_constant(1)};
    if (!(m->forms->variances.of[atom] & m->bits))
        return (Step){STEP_NONE};
    uint32_t first = inst->op == IR_SELECT, end = first + 2;
    if (inst->op == IR_WRAP || inst->op == IR_REM || inst->op == IR_FLOOR_MOD ||
        inst->op == IR_ABS || inst->op == IR_CONVERT)
        end = 1;
    else if (inst->op != IR_MIN && inst->op != IR_MAX && inst->op != IR_SELECT)
        end = 0;
    for (uint32_t i = first; i < end && depth < MAX_NESTED_CLAMPS; i++) {
        Step step = step_of(m, inst->args[i], depth + 1);
        if (step.kind != STEP_NONE)
            return (Step){step.kind == STEP_LINEAR ? STEP_CLAMPED : step.kind, step.stride};
    }
    return (Step){STEP_IRREGULAR};
}

static Step step_of(const Motion *m, IrValue value, uint32_t depth) {
    IrUnit *unit = m->forms->function->unit;
    Affine form = affine_of(m->forms, value);
    Step total = {STEP_NONE};
    for (uint32_t i = 0; i < form.count; i++) {
        Term term = form.terms[i];
        Step step = term.atom ? step_of_atom(m, term.atom, depth) : (Step){STEP_NONE};
        Affine part = affine_multiply(unit, affine_from_formula(unit, term.factor), step.stride);
        total.stride = affine_add(unit, total.stride, term.multiple, part);
        total.kind = total.stride.unknown ? STEP_IRREGULAR : max_of(total.kind, step.kind);
    }
    return total;
}

Step affine_step(Forms *forms, IrValue value, IrValue variable) {
    const Variances *variances = affine_variances(forms);
    const IrInst *inst = &forms->function->insts[variable];
    if (!variable)
        return (Step){STEP_NONE};
    Variance bits =
        inst->op == IR_COUNTER ? variances->turns[inst->args[0]] : variances->of[variable];
    return step_of(&(Motion){forms, variable, bits}, value, 0);
}

bool affine_steps_by_one(Forms *forms, IrValue value, IrValue variable) {
    Step step = affine_step(forms, value, variable);
    return step.kind == STEP_LINEAR && affine_equal(step.stride, affine_constant(1));
}

IrValue find_id(const IrFunction *function, IrOp op, uint32_t axis) {
    for (IrValue value = 1; ir_op_is(function->insts[value].op, TRAIT_LEAF); value++)
        if (function->insts[value].op == op && function->insts[value].imm == axis)
            return value;
    return IR_NONE;
}

bool constant_turns(const IrFunction *function, IrValue loop, int64_t *turns) {
    const IrInst *inst = &function->insts[loop];
    if (inst->op != IR_FOR)
        return false;
    const IrInst *begin = &function->insts[inst->args[FOR_BEGIN]];
    const IrInst *end = &function->insts[inst->args[FOR_END]];
    if (begin->op != IR_CONST || end->op != IR_CONST)
        return false;
    *turns = max_of(0, (int64_t)end->imm - (int64_t)begin->imm);
    return true;
}
