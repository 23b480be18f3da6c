// Rough counts of the machine instructions that a kernel runs.
#include "opt/transform.h"

enum { CALL_COST = 20, DIVIDE_COST = 8, TYPICAL_TURNS = 32 };

uint32_t instruction_cost(const IrInst *inst) {
    if (ir_op_is(inst->op, TRAIT_LEAF | TRAIT_PROJECTION) || inst->op == IR_YIELD)
        return 0;
    switch (inst->op) {
    case IR_CALL:
    case IR_BOUND:
    case IR_FAULT:
    case IR_PRINT: return CALL_COST;
    case IR_DIV:
    case IR_REM:
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD:
    case IR_SQRT: return DIVIDE_COST;
    default: return 1;
    }
}

Affine loop_turns(Forms *forms, const IrFunction *function, IrValue loop) {
    const IrInst *inst = &function->insts[loop];
    if (inst->op != IR_FOR)
        return (Affine){.unknown = true};
    Affine end = affine_of(forms, inst->args[FOR_END]);
    return affine_add(function->unit, end, -1, affine_of(forms, inst->args[FOR_BEGIN]));
}

static Formula region_work(const IrFunction *f, Forms *forms, IrRegion region) {
    FormulaTable *table = &f->unit->formulas;
    Formula nested = FORMULA_FALSE;
    int64_t own = 0;
    IR_EACH_IN (value, f, region) {
        const IrInst *inst = &f->insts[value];
        own += instruction_cost(inst);
        if (!ir_op_is(inst->op, TRAIT_CONSTRUCT))
            continue;
        Formula work = region_work(f, forms, ir_region(f, value));
        Affine turns = loop_turns(forms, f, value);
        if (inst->op == IR_IF)
            work =
                formula(table, FORMULA_ADD, work, region_work(f, forms, ir_else_region(f, value)));
        else if (!affine_is_uniform(turns))
            work = formula_with(table, FORMULA_MUL, work, TYPICAL_TURNS);
        else
            work = formula(table, FORMULA_MUL, work,
                           formula_with(table, FORMULA_MAX, affine_formula(f->unit, turns), 0));
        nested = formula(table, FORMULA_ADD, nested, work);
    }
    return formula_with(table, FORMULA_ADD, nested, own);
}

Formula item_work(const IrFunction *function) {
    return region_work(function, affine_analyse(function), ir_body(function));
}
