#include "compile/work.h"

enum { UNKNOWN = 0, USUAL_TURNS = 64 };

// For each i32, 1 + a formula for its value in the first work-item on the first turn, or UNKNOWN.
static Formula first_value(const IrFunction *function, const IrInst *inst, const Formula *known) {
    static const FormulaOp ops[IR_OP_COUNT] = {[IR_ADD] = FORMULA_ADD,      [IR_SUB] = FORMULA_SUB,
                                               [IR_MUL] = FORMULA_MUL,      [IR_DIV] = FORMULA_DIV,
                                               [IR_MIN] = FORMULA_MIN,      [IR_MAX] = FORMULA_MAX,
                                               [IR_FLOOR_DIV] = FORMULA_DIV};
    FormulaTable *table = &function->unit->formulas;
    uint64_t count;
    switch (inst->op) {
    case IR_CONST: return 1 + formula_constant(table, (int64_t)inst->imm);
    case IR_FACT: return 1 + (Formula)inst->imm;
    case IR_GLOBAL_ID:
    case IR_LOCAL_ID:
    case IR_GROUP_ID: return 1 + FORMULA_FALSE;
    case IR_COUNTER: return known[function->insts[inst->parent].args[FOR_BEGIN]];
    case IR_CONVERT: return known[inst->args[0]];
    case IR_SHR:
        return known[inst->args[0]] && ir_constant_of(function, inst->args[1], &count) && count < 32
                   ? 1 + formula_with(table, FORMULA_DIV, known[inst->args[0]] - 1,
                                      (int64_t)1 << count)
                   : UNKNOWN;
    default:
        return ops[inst->op] && known[inst->args[0]] && known[inst->args[1]]
                   ? 1 + formula(table, ops[inst->op], known[inst->args[0]] - 1,
                                 known[inst->args[1]] - 1)
                   : UNKNOWN;
    }
}

static Formula turns_of(FormulaTable *table, const IrInst *loop, const Formula *known) {
    if (loop->op != IR_FOR || !known[loop->args[FOR_BEGIN]] || !known[loop->args[FOR_END]])
        return formula_constant(table, USUAL_TURNS);
    Formula turns = formula(table, FORMULA_SUB, known[loop->args[FOR_END]] - 1,
                            known[loop->args[FOR_BEGIN]] - 1);
    return formula_with(table, FORMULA_MAX, turns, 0);
}

static Formula work_between(const IrFunction *function, IrValue first, IrValue end,
                            Formula *known) {
    FormulaTable *table = &function->unit->formulas;
    Formula in_loops = FORMULA_FALSE;
    int64_t plain = 0;
    for (IrValue value = first; value < end; value++, plain++) {
        const IrInst *inst = &function->insts[value];
        if (inst->type == MOTIF_I32 || inst->type == MOTIF_U32)
            known[value] = first_value(function, inst, known);
        if (inst->op == IR_FOR || inst->op == IR_LOOP) {
            Formula turn = work_between(function, value + 1, inst->last, known);
            in_loops = formula(table, FORMULA_ADD, in_loops,
                               formula(table, FORMULA_MUL, turn, turns_of(table, inst, known)));
            value = inst->last;
        } else if (inst->op == IR_IF && inst->flags & IR_UNLIKELY) {
            value = inst->middle;
        }
    }
    return formula_with(table, FORMULA_ADD, in_loops, plain);
}

Formula estimate_work(const IrFunction *function) {
    Formula *known = NEW_ARRAY(function->unit->arena, Formula, function->count);
    return formula_with(&function->unit->formulas, FORMULA_MUL,
                        work_between(function, 1, function->count, known),
                        ir_group_items(function));
}
