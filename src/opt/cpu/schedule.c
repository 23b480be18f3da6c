// Chooses how a kernel runs on a CPU, and applies that.
#include "base/integer.h"
#include "ir/assume.h"
#include "ir/rewrite.h"
#include "opt/cpu/tiles.h"
#include "opt/passes.h"

static IrValue flatten_id(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    const uint32_t *size = r->from->layout.local_size;
    if (inst->op != IR_LOCAL_ID && inst->op != IR_GLOBAL_ID)
        return ir_copy(r, old);
    IrBuilder *b = r->b;
    uint32_t axis = (uint32_t)inst->imm, before = axis == 2 ? size[0] * size[1]
                                                  : axis    ? size[0]
                                                            : 1;
    IrValue id = ir_tame(b, IR_DIV, ir_id(b, IR_LOCAL_ID, 0), ir_i32(b, before));
    id = ir_tame(b, IR_REM, id, ir_i32(b, size[axis]));
    IrValue origin = ir_with(b, IR_MUL, ir_id(b, IR_GROUP_ID, axis), size[axis]);
    return inst->op == IR_LOCAL_ID ? id : ir_binary(b, IR_ADD, origin, id);
}

static bool uses_subgroups(const IrFunction *function) {
    IR_EACH (value, function) {
        IrOp op = function->insts[value].op;
        if (op == IR_SUBGROUP_LANE || op == IR_SUBGROUP_SIZE ||
            (ir_op_is(op, TRAIT_CONVERGENT) && op != IR_BARRIER))
            return true;
    }
    return false;
}

IrFunction *schedule_for_cpu(IrFunction *function) {
    IrUnit *unit = function->unit;
    FormulaTable *formulas = &unit->formulas;
    uint32_t lanes = unit->target.subgroup_size;
    Tiling tiling = {{0, 1, lanes, 1, 1}, {1024, 1, 1}, unit->signature.workgroup};
    for (uint32_t axis = 0; axis < 3; axis++)
        tiling.domain.end[axis] = formula(formulas, FORMULA_GRID, axis, 0);
    const uint32_t *size = function->layout.local_size;
    for (uint32_t axis = 0; tiling.whole_groups && axis < 3; axis++)
        tiling.tile[axis] = size[axis];
    if (tiling.whole_groups && size[0] % lanes && size[1] * size[2] > 1 &&
        uses_subgroups(function)) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            tiling.tile[axis] = axis ? 1 : size[0] * size[1] * size[2];
            Formula groups = formula_divide_up(formulas, tiling.domain.end[axis],
                                               formula_constant(formulas, size[axis]));
            tiling.domain.end[axis] =
                formula_with(formulas, FORMULA_MUL, groups, tiling.tile[axis]);
        }
        function = ir_rewrite(function, flatten_id, NULL);
    }
    return map_to_tiles(function, &tiling);
}
