// What cannot be done in all lanes independently. A subgroup is one part of the bundle, so its
// operations are shuffles. Atomics, faults and prints take the running lanes one at a time.
#include "opt/collectives.h"
#include "opt/cpu/bundle.h"

static IrValue permute(Vectoriser *v, IrValue a, IrValue b, IrValue lanes) {
    return ir_emit(v->b,
                   (IrInst){.op = IR_PERMUTE, .type = ir_type(v->b, a), IR_ARGS(a, b, lanes)});
}

static IrValue bits_of(Vectoriser *v, IrValue mask) {
    return ir_emit(v->b, (IrInst){.op = IR_MASK_BITS,
                                  .type = MOTIF_U32,
                                  IR_ARGS(ir_splat(v->b, mask, v->size.lanes))});
}

static IrValue identity_of(Vectoriser *v, IrCombine combine, IrValue x) {
    return build_identity(v->b, combine, ir_type(v->b, x));
}

static IrValue only_where(Vectoriser *v, IrValue on, IrCombine combine, IrValue x) {
    return ir_select(v->b, on, x, identity_of(v, combine, x));
}

// Every lane gets the total.
static IrValue reduce_lanes(Vectoriser *v, IrCombine combine, IrValue x) {
    for (uint32_t distance = v->size.lanes / 2; distance; distance /= 2) {
        IrValue partners = ir_with(v->b, IR_XOR, lane_numbers(v), distance);
        x = ir_binary(v->b, ir_combine_op(combine), x, permute(v, x, x, partners));
    }
    return x;
}

static IrValue shift_lanes(Vectoriser *v, IrCombine combine, IrValue x, uint32_t distance) {
    return permute(v, identity_of(v, combine, x), x,
                   ir_with(v->b, IR_ADD, lane_numbers(v), v->size.lanes - distance));
}

static IrValue scan_lanes(Vectoriser *v, IrCombine combine, IrValue x, bool exclusive) {
    for (uint32_t distance = 1; distance < v->size.lanes; distance *= 2)
        x = ir_binary(v->b, ir_combine_op(combine), shift_lanes(v, combine, x, distance), x);
    return exclusive ? shift_lanes(v, combine, x, 1) : x;
}

static IrValue subgroup_part(Vectoriser *v, const IrInst *inst, uint32_t part) {
    IrBuilder *b = v->b;
    IrValue x = vector_of(v, inst->args[0], part), on = v->masks.of[part];
    IrCombine combine = (IrCombine)inst->imm;
    switch (inst->op) {
    case IR_SUBGROUP_REDUCE: return reduce_lanes(v, combine, only_where(v, on, combine, x));
    case IR_SUBGROUP_SCAN:
        return scan_lanes(v, combine, only_where(v, on, combine, x), inst->flags & IR_EXCLUSIVE);
    case IR_SUBGROUP_BALLOT:
        return inst->imm ? ir_bits(b, MOTIF_U32, 0) : bits_of(v, mask_and(v, on, x));
    default:
        if (!(inst->flags & IR_TAME))
            x = ir_select(b, on, x, ir_bits(b, ir_type(b, x), 0));
        return permute(v, x, x, vector_of(v, inst->args[1], part));
    }
}

void vectorise_subgroup(Vectoriser *v, IrValue old) {
    EACH_PART (part, v) {
        IrValue value = subgroup_part(v, old_inst(v, old), part);
        define(v, old, part, is_uniform(v, old) ? ir_extract(v->b, value, 0) : value, IR_NONE);
    }
}

static IrValue in_lane(Vectoriser *v, IrValue value, IrValue lane) {
    IrType type = ir_type(v->b, value);
    if (ir_lanes(type) == 1)
        return value;
    return ir_emit(v->b, (IrInst){.op = IR_EXTRACT, .type = ir_scalar(type), IR_ARGS(value, lane)});
}

// As ir_atomic. One thread runs the whole group, so only buffers need the processor's atomics.
static IrValue update(Vectoriser *v, IrCombine combine, IrAccess access, IrValue index, IrValue on,
                      IrValue value, IrValue expected) {
    IrBuilder *b = v->b;
    if (v->from->memories.items[access.memory].space == SPACE_BUFFER)
        return ir_atomic(b, combine, access, index, on, value, expected);
    IrType type = ir_type(b, value);
    IrValue found = ir_load(b, type, access, index, on);
    if (combine != COMBINE_LOAD)
        ir_store(b, access, index, on, ir_atomic_outcome(b, combine, found, value, expected));
    return combine == COMBINE_STORE ? ir_bits(b, type, 0) : found;
}

static IrValue atomic_in_lane(Vectoriser *v, IrValue old, uint32_t part, IrValue on, IrValue lane) {
    const IrInst *inst = old_inst(v, old);
    Address at = address_of(v, old, part);
    IrValue expected = IR_NONE;
    if (inst->count > ACCESS_EXPECTED)
        expected = in_lane(v, lanes_of(v, inst->args[ACCESS_EXPECTED], part)->value, lane);
    return update(v, (IrCombine)inst->imm, at.access, in_lane(v, at.index.value, lane),
                  in_lane(v, on, lane),
                  in_lane(v, lanes_of(v, inst->args[ACCESS_VALUE], part)->value, lane), expected);
}

static IrValue atomic_by_lane(Vectoriser *v, IrValue old, uint32_t part, IrValue on) {
    IrBuilder *b = v->b;
    uint32_t width = v->size.lanes;
    if (width == 1)
        return atomic_in_lane(v, old, part, on, IR_NONE);
    IrValue found = ir_bits(b, ir_vector(old_inst(v, old)->type, width), 0);
    IrValue lane = ir_for(b, ir_i32(b, 0), ir_i32(b, width), &found, 1, &found);
    IrValue one = ir_splat(b, atomic_in_lane(v, old, part, on, lane), width);
    found =
        ir_select(b, ir_binary(b, IR_EQ, lane_numbers(v), ir_splat(b, lane, width)), one, found);
    ir_end_loop(b, &found, &found);
    return found;
}

// Lanes that update one address do so in one atomic, and each finds what those before it made.
static IrValue atomic_together(Vectoriser *v, IrValue old, uint32_t part, IrValue on) {
    IrBuilder *b = v->b;
    const IrInst *inst = old_inst(v, old);
    IrCombine combine = (IrCombine)inst->imm;
    Address at = address_of(v, old, part);
    IrValue x = only_where(v, on, combine, vector_of(v, inst->args[ACCESS_VALUE], part));
    IrValue total = ir_extract(b, reduce_lanes(v, combine, x), 0);
    IrValue before = update(v, combine, at.access, at.index.first, mask_any(v, on), total, IR_NONE);
    return ir_binary(b, ir_combine_op(combine), before, scan_lanes(v, combine, x, true));
}

// Floats are not reassociated, so the lanes are applied in turn, but within one compare-exchange.
static IrValue atomic_in_turn(Vectoriser *v, IrValue old, uint32_t part, IrValue on) {
    IrBuilder *b = v->b;
    const IrInst *inst = old_inst(v, old);
    IrCombine combine = (IrCombine)inst->imm;
    Address at = address_of(v, old, part);
    motif_scalar bits = at.access.stored = scalar_integer(scalar_size(inst->type), false);
    IrValue x = vector_of(v, inst->args[ACCESS_VALUE], part);
    IrValue any = mask_any(v, on), zero = ir_bits(b, bits, 0), lanes[IR_MAX_LANES], found;
    IrValue seen = update(v, COMBINE_LOAD, at.access, at.index.first, any, zero, IR_NONE);
    ir_loop(b, &seen, 1, &seen);
    IrValue total = ir_bitcast(b, inst->type, seen);
    for (uint32_t lane = 0; lane < v->size.lanes; lane++) {
        lanes[lane] = total;
        IrValue next = ir_binary(b, ir_combine_op(combine), total, ir_extract(b, x, lane));
        total = ir_select(b, ir_extract(b, on, lane), next, total);
    }
    IrValue there = update(v, COMBINE_COMPARE_EXCHANGE, at.access, at.index.first, any,
                           ir_bitcast(b, bits, total), seen);
    found = ir_pack(b, lanes, v->size.lanes);
    ir_break(b, ir_binary(b, IR_EQ, there, seen), &found, 1);
    ir_end_loop(b, &there, &found);
    return found;
}

static IrValue atomic_part(Vectoriser *v, IrValue old, uint32_t part, IrValue on) {
    const IrInst *inst = old_inst(v, old);
    if (v->size.lanes == 1 || inst->imm > COMBINE_XOR || inst->access.stored != inst->type ||
        scalar_size(inst->type) < 4 || address_of(v, old, part).shape.kind != SHAPE_UNIFORM)
        return atomic_by_lane(v, old, part, on);
    bool associative = scalar_is_integer(inst->type) || v->b->unit->options.math == MOTIF_MATH_FAST;
    IrValue found =
        associative ? atomic_together(v, old, part, on) : atomic_in_turn(v, old, part, on);
    return ir_select(v->b, on, found, ir_bits(v->b, ir_type(v->b, found), 0));
}

void vectorise_atomic(Vectoriser *v, IrValue old) {
    IrValue predicate = old_inst(v, old)->args[ACCESS_PREDICATE];
    EACH_PART (part, v) {
        IrValue on = mask_and(v, v->masks.of[part], lanes_of(v, predicate, part)->value);
        define(v, old, part, atomic_part(v, old, part, on), IR_NONE);
    }
}

void vectorise_report(Vectoriser *v, IrValue old) {
    IrBuilder *b = v->b;
    const IrInst *inst = old_inst(v, old);
    IrValue *args = NEW_ARRAY(b->arena, IrValue, inst->count);
    EACH_PART (part, v) {
        IrValue lane = ir_for(b, ir_i32(b, 0), ir_i32(b, v->size.lanes), NULL, 0, NULL);
        ir_flag_construct(b, IR_ROLLED);
        ir_if(b, in_lane(v, v->masks.of[part], lane));
        for (uint32_t i = 0; i < inst->count; i++)
            args[i] = in_lane(v, lanes_of(v, inst->args[i], part)->value, lane);
        ir_emit(b, (IrInst){inst->op, inst->flags, MOTIF_VOID, inst->count, args, inst->imm});
        ir_end_if(b, NULL, 0, NULL);
        ir_end_loop(b, NULL, NULL);
    }
}
