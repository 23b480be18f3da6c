// Work-items: their ids, and what they do together.
#include "emit/spirv/emitter.h"

bool spirv_uses_subgroups(const IrFunction *function) {
    IR_EACH (value, function) {
        IrOp op = function->insts[value].op;
        if (op == IR_SUBGROUP_LANE || op == IR_SUBGROUP_SIZE || op == IR_MATRIX_MULTIPLY ||
            (op != IR_BARRIER && op != IR_DERIVATIVE && ir_op_is(op, TRAIT_CONVERGENT)))
            return true;
    }
    return false;
}

static SpvId builtin(SpirvEmitter *e, SpvBuiltIn name, IrType type) {
    MapValue *declared = map_insert(e->m->arena, &e->builtins, &name, sizeof name);
    if (!declared->number) {
        SpvId variable = spirv_variable(e->m, SpvStorageClassInput, spirv_type(e->m, type), 0);
        spirv_decorate(e->m, WORDS(variable, SpvDecorationBuiltIn, name));
        PUSH(e->m->arena, e->inputs, variable);
        declared->number = variable;
    }
    return spirv_op(e, SpvOpLoad, type, WORDS(declared->number));
}

static SpvId along(SpirvEmitter *e, SpvBuiltIn name, uint32_t axis) {
    SpvId all = builtin(e, name, ir_vector(MOTIF_U32, 3));
    return spirv_op(e, SpvOpCompositeExtract, MOTIF_U32, WORDS(all, axis));
}

static SpvId with(SpirvEmitter *e, SpvOp op, SpvId x, uint32_t constant) {
    return spirv_op(e, op, MOTIF_U32, WORDS(x, spirv_u32(e->m, constant)));
}

static SpvId local_id(SpirvEmitter *e, uint32_t axis) {
    const uint32_t *size = e->function->layout.local_size;
    if (!e->flat_groups || size[1] * size[2] == 1)
        return along(e, SpvBuiltInLocalInvocationId, axis);
    const uint32_t steps[] = {1, size[0], size[0] * size[1]};
    SpvId flat = along(e, SpvBuiltInLocalInvocationId, 0);
    return with(e, SpvOpUMod, with(e, SpvOpUDiv, flat, steps[axis]), size[axis]);
}

static SpvId global_id(SpirvEmitter *e, uint32_t axis) {
    if (!e->flat_groups)
        return along(e, SpvBuiltInGlobalInvocationId, axis);
    SpvId group = along(e, SpvBuiltInWorkgroupId, axis);
    SpvId first = with(e, SpvOpIMul, group, e->function->layout.local_size[axis]);
    return spirv_op(e, SpvOpIAdd, MOTIF_U32, WORDS(first, local_id(e, axis)));
}

static SpvId unsigned_id(SpirvEmitter *e, const IrInst *inst) {
    switch (inst->op) {
    case IR_GLOBAL_ID: return global_id(e, inst->imm);
    case IR_LOCAL_ID: return local_id(e, inst->imm);
    case IR_GROUP_ID: return along(e, SpvBuiltInWorkgroupId, inst->imm);
    }
    spirv_require(e->m, SpvCapabilityGroupNonUniform, NULL);
    bool lane = inst->op == IR_SUBGROUP_LANE;
    return builtin(e, lane ? SpvBuiltInSubgroupLocalInvocationId : SpvBuiltInSubgroupSize,
                   MOTIF_U32);
}

SpvId spirv_item_id(SpirvEmitter *e, const IrInst *inst) {
    return spirv_bitcast(e, MOTIF_I32, MOTIF_U32, unsigned_id(e, inst));
}

SpvId spirv_hidden_zero(SpirvEmitter *e) {
    if (spirv_stage(e))
        return spirv_stage_zero(e);
    SpvId groups = along(e, SpvBuiltInNumWorkgroups, 0);
    return with(e, SpvOpShiftRightLogical, with(e, SpvOpISub, groups, 1), 31);
}

#define GROUP(name) SpvOpGroupNonUniform##name

static SpvOp combining_op(IrCombine combine, motif_scalar scalar) {
    // For floats, signed integers, unsigned integers and truths.
    static const uint16_t ops[][4] = {
        [COMBINE_ADD] = {GROUP(FAdd), GROUP(IAdd), GROUP(IAdd), GROUP(LogicalOr)},
        [COMBINE_MUL] = {GROUP(FMul), GROUP(IMul), GROUP(IMul), GROUP(LogicalAnd)},
        [COMBINE_MIN] = {GROUP(FMin), GROUP(SMin), GROUP(UMin), GROUP(LogicalAnd)},
        [COMBINE_MAX] = {GROUP(FMax), GROUP(SMax), GROUP(UMax), GROUP(LogicalOr)},
        [COMBINE_AND] = {0, GROUP(BitwiseAnd), GROUP(BitwiseAnd), GROUP(LogicalAnd)},
        [COMBINE_OR] = {0, GROUP(BitwiseOr), GROUP(BitwiseOr), GROUP(LogicalOr)},
        [COMBINE_XOR] = {0, GROUP(BitwiseXor), GROUP(BitwiseXor), GROUP(LogicalXor)},
    };
    int kind = scalar == MOTIF_BOOL      ? 3
               : scalar_is_float(scalar) ? 0
                                         : 2 - scalar_is_signed(scalar);
    return (SpvOp)ops[combine][kind];
}

SpvId spirv_subgroup_op(SpirvEmitter *e, const IrInst *inst) {
    SpvId scope = spirv_u32(e->m, SpvScopeSubgroup), x = spirv_operand(e, inst, 0);
    spirv_require(e->m, SpvCapabilityGroupNonUniform, NULL);
    if (inst->op == IR_SUBGROUP_SHUFFLE) {
        spirv_require(e->m, SpvCapabilityGroupNonUniformShuffle, NULL);
        SpvId lane = spirv_bitcast(e, MOTIF_U32, MOTIF_I32, spirv_operand(e, inst, 1));
        return spirv_op(e, GROUP(Shuffle), inst->type, WORDS(scope, x, lane));
    }
    if (inst->op == IR_SUBGROUP_BALLOT) {
        spirv_require(e->m, SpvCapabilityGroupNonUniformBallot, NULL);
        SpvId words = spirv_op(e, GROUP(Ballot), ir_vector(MOTIF_U32, 4), WORDS(scope, x));
        return spirv_op(e, SpvOpCompositeExtract, MOTIF_U32, WORDS(words, inst->imm));
    }
    spirv_require(e->m, SpvCapabilityGroupNonUniformArithmetic, NULL);
    SpvGroupOperation operation = inst->op == IR_SUBGROUP_REDUCE ? SpvGroupOperationReduce
                                  : inst->flags & IR_EXCLUSIVE   ? SpvGroupOperationExclusiveScan
                                                                 : SpvGroupOperationInclusiveScan;
    return spirv_op(e, combining_op((IrCombine)inst->imm, inst->type), inst->type,
                    WORDS(scope, operation, x));
}

void spirv_barrier(SpirvEmitter *e, const IrInst *inst) {
    uint32_t order = SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsWorkgroupMemoryMask;
    if (inst->op == IR_FENCE || inst->flags & IR_GLOBAL)
        order |= SpvMemorySemanticsUniformMemoryMask;
    if (e->has_matrices)
        order |= SpvMemorySemanticsMakeAvailableMask | SpvMemorySemanticsMakeVisibleMask;
    SpvId semantics = spirv_u32(e->m, order);
    SpvId scope = spirv_u32(e->m, inst->op == IR_FENCE ? SpvScopeDevice : SpvScopeWorkgroup);
    if (inst->op == IR_FENCE)
        spirv_do(e, SpvOpMemoryBarrier, WORDS(scope, semantics));
    else
        spirv_do(e, SpvOpControlBarrier, WORDS(scope, scope, semantics));
}
