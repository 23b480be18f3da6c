// Subgroup operations, from what the target has. Emitters are left with ballots, tame shuffles of
// 32-bit values, and reductions and scans of 32-bit numbers if the target has those. Where it has
// no subgroups at all, each work-item is a subgroup of its own.
#include "opt/collectives.h"

static uint32_t width_of(const IrBuilder *b) {
    return b->unit->target.subgroup_size;
}

static IrValue own_lane(IrBuilder *b) {
    return ir_id(b, IR_SUBGROUP_LANE, 0);
}

IrValue build_combine(IrBuilder *b, IrCombine combine, IrValue x, IrValue y) {
    return ir_binary(b, ir_combine_op_for(combine, ir_scalar(ir_type(b, x))), x, y);
}

IrValue build_identity(IrBuilder *b, IrCombine combine, IrType type) {
    return ir_bits(b, type, ir_combine_identity(combine, ir_scalar(type)));
}

// From a lane that is running.
static IrValue shuffle(IrBuilder *b, IrValue x, IrValue lane) {
    motif_scalar scalar = ir_scalar(ir_type(b, x));
    if (scalar_size(scalar) == 4)
        return ir_tame(b, IR_SUBGROUP_SHUFFLE, x, lane);
    motif_scalar word =
        scalar_is_float(scalar) ? scalar_integer(scalar_size(scalar), false) : scalar;
    x = ir_bitcast(b, word, x);
    IrValue result = ir_convert(b, word, shuffle(b, ir_convert(b, MOTIF_U32, x), lane));
    if (scalar_size(scalar) == 8) {
        IrValue high = shuffle(b, ir_convert(b, MOTIF_U32, ir_with(b, IR_SHR, x, 32)), lane);
        result = ir_binary(b, IR_OR, result, ir_with(b, IR_SHL, ir_convert(b, word, high), 32));
    }
    return ir_bitcast(b, scalar, result);
}

static IrValue is_running(IrBuilder *b, IrValue lane) {
    IrValue word = IR_NONE, number = ir_with(b, IR_SHR, lane, 5);
    for (uint32_t i = 0; 32 * i < width_of(b); i++) {
        IrValue bits = ir_emit(b, (IrInst){IR_SUBGROUP_BALLOT, IR_ARGS(ir_bool(b, true)), i});
        word = i ? ir_select(b, ir_with(b, IR_EQ, number, i), bits, word) : bits;
    }
    IrValue place = ir_with(b, IR_AND, ir_convert(b, MOTIF_U32, lane), 31);
    return ir_with(b, IR_NE, ir_with(b, IR_AND, ir_binary(b, IR_SHR, word, place), 1), 0);
}

static IrValue shuffle_or(IrBuilder *b, IrValue x, IrValue lane, IrValue otherwise) {
    IrValue running = is_running(b, lane);
    return ir_select(b, running, shuffle(b, x, ir_select(b, running, lane, own_lane(b))),
                     otherwise);
}

// When some lanes may be missing, every lane takes each running one's value in turn.
static IrValue combine_in_turn(IrBuilder *b, const IrInst *inst) {
    IrValue identity = build_identity(b, inst->imm, inst->type), total = identity;
    IrValue lane = ir_for(b, ir_i32(b, 0), ir_i32(b, width_of(b)), &total, 1, &total);
    IrValue next = build_combine(b, inst->imm, total, shuffle_or(b, inst->args[0], lane, identity));
    if (inst->op == IR_SUBGROUP_SCAN)
        next = ir_select(
            b, ir_binary(b, inst->flags & IR_EXCLUSIVE ? IR_LT : IR_LE, lane, own_lane(b)), next,
            total);
    ir_end_loop(b, &next, &total);
    return total;
}

static IrValue from_below(IrBuilder *b, IrValue x, uint32_t distance) {
    IrValue lane = ir_with(b, IR_SUB, own_lane(b), distance);
    return shuffle(b, x, ir_with(b, IR_AND, lane, width_of(b) - 1));
}

static IrValue combine_by_doubling(IrBuilder *b, const IrInst *inst) {
    IrValue x = inst->args[0], lane = own_lane(b);
    for (uint32_t step = 1; step < width_of(b); step *= 2) {
        if (inst->op == IR_SUBGROUP_REDUCE)
            x = build_combine(b, inst->imm, x, shuffle(b, x, ir_with(b, IR_XOR, lane, step)));
        else
            x = ir_select(b, ir_with(b, IR_LT, lane, step), x,
                          build_combine(b, inst->imm, from_below(b, x, step), x));
    }
    if (inst->op == IR_SUBGROUP_SCAN && inst->flags & IR_EXCLUSIVE)
        x = ir_select(b, ir_with(b, IR_EQ, lane, 0), build_identity(b, inst->imm, inst->type),
                      from_below(b, x, 1));
    return x;
}

static IrValue alone(IrBuilder *b, const IrInst *inst) {
    switch (inst->op) {
    case IR_SUBGROUP_LANE: return ir_i32(b, 0);
    case IR_SUBGROUP_SIZE: return ir_i32(b, 1);
    case IR_SUBGROUP_BALLOT:
        return inst->imm ? ir_bits(b, MOTIF_U32, 0) : ir_convert(b, MOTIF_U32, inst->args[0]);
    default:
        return inst->flags & IR_EXCLUSIVE ? build_identity(b, inst->imm, inst->type)
                                          : inst->args[0];
    }
}

// Drivers' float minima differ on NaN and on the sign of zero.
static bool is_native(const IrBuilder *b, const IrInst *inst) {
    motif_scalar scalar = ir_scalar(inst->type);
    return b->unit->target.features & HAS_SUBGROUP_ARITHMETIC && scalar_size(scalar) == 4 &&
           !(scalar_is_float(scalar) && (inst->imm == COMBINE_MIN || inst->imm == COMBINE_MAX));
}

IrValue build_subgroup_op(IrBuilder *b, IrInst inst, bool whole) {
    if (!(b->unit->target.features & HAS_SUBGROUPS))
        return alone(b, &inst);
    switch (inst.op) {
    case IR_SUBGROUP_LANE: return ir_emit(b, inst);
    case IR_SUBGROUP_SIZE: return ir_i32(b, width_of(b));
    case IR_SUBGROUP_BALLOT:
        return 32 * inst.imm < width_of(b) ? ir_emit(b, inst) : ir_bits(b, MOTIF_U32, 0);
    case IR_SUBGROUP_SHUFFLE: {
        IrValue x = inst.args[0], lane = ir_with(b, IR_AND, inst.args[1], width_of(b) - 1);
        return whole || inst.flags & IR_TAME ? shuffle(b, x, lane)
                                             : shuffle_or(b, x, lane, ir_bits(b, ir_type(b, x), 0));
    }
    default:
        inst.type = ir_type(b, inst.args[0]);
        if (is_native(b, &inst))
            return ir_emit(b, inst);
        return whole ? combine_by_doubling(b, &inst) : combine_in_turn(b, &inst);
    }
}
