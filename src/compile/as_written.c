#include "compile/as_written.h"

#include "ir/rewrite.h"
#include "opt/passes.h"

static Formula dense_stride(IrUnit *unit, uint32_t parameter, uint32_t axis) {
    Formula stride = FORMULA_TRUE;
    while (++axis < unit->signature.parameters[parameter].rank)
        stride = formula(&unit->formulas, FORMULA_MUL, stride,
                         formula(&unit->formulas, FORMULA_SHAPE, parameter, axis));
    return stride;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    IrBuilder *b = r->b;
    uint64_t index;
    switch (inst->op) {
    case IR_FACT: {
        FormulaNode fact = b->unit->formulas.nodes.items[inst->imm];
        if (fact.op == FORMULA_STRIDE)
            return ir_fact(b, inst->type, dense_stride(b->unit, fact.a, fact.b));
        return fact.op == FORMULA_ORIGIN ? ir_int(b, inst->type, 0) : ir_copy(r, old);
    }
    case IR_BOUND: return ir_bool(b, true);
    case IR_FAULT:
    case IR_PRINT: return IR_NONE;
    // Counting from the end needs the length, which is passed only where the text asks for it.
    case IR_WRAP:
        return ir_is_constant(b, ir_operand(r, old, 0), &index) ? ir_copy(r, old)
                                                                : ir_operand(r, old, 0);
    default: return ir_copy(r, old);
    }
}

IrFunction *keep_as_written(IrFunction *function) {
    Target *target = &function->unit->target;
    target->binding_alignment = 1;
    target->max_loop_turns = 0;
    target->features |= HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64 | HAS_FMA;
    return ir_rewrite(function, visit, NULL);
}

IrFunction *map_whole_groups(IrFunction *function) {
    FormulaTable *table = &function->unit->formulas;
    IrFunction *mapped = arena_copy(function->unit->arena, function, sizeof *function);
    IrLayout *layout = &mapped->layout;
    if (!layout->local_size[0])
        usual_local_size(function->unit, layout->local_size);
    for (uint32_t axis = 0; axis < 3; axis++)
        layout->groups[axis] = formula_divide_up(table, formula(table, FORMULA_GRID, axis, 0),
                                                 formula_constant(table, layout->local_size[axis]));
    layout->mapped = true;
    return mapped;
}
