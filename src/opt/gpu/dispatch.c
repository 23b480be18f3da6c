#include "opt/gpu/dispatch.h"

#include "base/integer.h"
#include "ir/rewrite.h"
#include "opt/uniform.h"

static bool fits_device(IrUnit *unit, const Formula groups[3]) {
    Formula fits = FORMULA_TRUE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        Affine most = affine_constant(unit->target.max_groups[axis]);
        Affine room = affine_add(unit, most, -1, affine_from_formula(unit, groups[axis]));
        if (most.constant < INT32_MAX)
            fits = both(unit, fits, uniform_not_negative(unit, room));
    }
    return ir_assume(unit, fits);
}

static IrValue unsigned_id(IrBuilder *b, uint32_t axis) {
    return ir_convert(b, MOTIF_U32, ir_id(b, IR_GROUP_ID, axis));
}

// Two axes of at least 65,535 groups hold all that 31 bits can number.
static Dispatch fold(IrBuilder *b, const Formula groups[3]) {
    FormulaTable *table = &b->unit->formulas;
    Formula total =
        formula(table, FORMULA_MUL, formula(table, FORMULA_MUL, groups[0], groups[1]), groups[2]);
    ir_require(b->unit, formula_with(table, FORMULA_LE, total, INT32_MAX));
    int64_t width = min_of(b->unit->target.max_groups[0], INT32_MAX);
    Formula *folded = b->function->layout.groups;
    folded[1] = formula_divide_up(table, total, formula_constant(table, width));
    folded[0] = formula_divide_up(table, total, formula_with(table, FORMULA_MAX, folded[1], 1));
    folded[2] = FORMULA_TRUE;

    IrValue row = ir_binary(b, IR_MUL, unsigned_id(b, 1), ir_fact(b, MOTIF_U32, folded[0]));
    IrValue number = ir_binary(b, IR_ADD, row, unsigned_id(b, 0));
    ir_if(b, ir_binary(b, IR_LT, number, ir_fact(b, MOTIF_U32, total)));
    Dispatch dispatch = {.folded = true};
    number = ir_convert(b, MOTIF_I32, number);
    for (uint32_t axis = 0; axis < 2; axis++) {
        IrValue count = ir_fact(b, MOTIF_I32, groups[axis]);
        dispatch.group[axis] = ir_tame(b, IR_REM, number, count);
        number = ir_tame(b, IR_DIV, number, count);
    }
    dispatch.group[2] = number;
    return dispatch;
}

Dispatch dispatch_begin(IrBuilder *b, const uint32_t local_size[3], const Formula groups[3]) {
    IrLayout *layout = &b->function->layout;
    layout->mapped = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        layout->local_size[axis] = local_size[axis];
        layout->groups[axis] = groups[axis];
    }
    if (!fits_device(b->unit, groups))
        return fold(b, groups);
    Dispatch dispatch = {0};
    for (uint32_t axis = 0; axis < 3; axis++)
        dispatch.group[axis] = ir_id(b, IR_GROUP_ID, axis);
    return dispatch;
}

IrFunction *dispatch_finish(IrBuilder *b, Dispatch dispatch) {
    if (dispatch.folded)
        ir_end_if(b, NULL, 0, NULL);
    return ir_finish(b, NULL, 0);
}

static IrValue place_group(IrRewriter *r, IrValue old) {
    const Dispatch *dispatch = r->context;
    const IrInst *inst = ir_old(r, old);
    if (inst->op != IR_GROUP_ID && inst->op != IR_GLOBAL_ID)
        return ir_copy(r, old);
    IrValue group = dispatch->group[inst->imm];
    if (inst->op == IR_GROUP_ID)
        return group;
    IrValue first = ir_with(r->b, IR_MUL, group, r->from->layout.local_size[inst->imm]);
    return ir_binary(r->b, IR_ADD, first, ir_id(r->b, IR_LOCAL_ID, inst->imm));
}

IrFunction *dispatch_workgroups(const IrFunction *function) {
    FormulaTable *table = &function->unit->formulas;
    const uint32_t *local_size = function->layout.local_size;
    Formula groups[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        groups[axis] = formula_divide_up(table, formula(table, FORMULA_GRID, axis, 0),
                                         formula_constant(table, local_size[axis]));
    IrBuilder *b = ir_builder_like(function);
    Dispatch dispatch = dispatch_begin(b, local_size, groups);
    IrRewriter r = ir_rewriter(function, b, place_group, &dispatch);
    ir_rewrite_region(&r, ir_body(function));
    return dispatch_finish(b, dispatch);
}
