// The vectoriser's table of values, and the instructions that work lane by lane. Parts are numbered
// along the row first.
#include "opt/cpu/bundle.h"

Vectoriser *vectoriser_start(const IrFunction *from, IrBuilder *b, BundleSize size) {
    Vectoriser *v = NEW(b->arena, Vectoriser);
    *v = (Vectoriser){.from = from, .b = b, .variances = variance_analyse(from), .size = size};
    v->shapes = shapes_along(from, &v->variances, size.lanes > 1 ? size.lane_axis : NO_AXIS);
    v->privates = NEW_ARRAY(b->arena, PrivateLayout, from->memories.count);
    v->capacity = size.rows * size.vectors;
    v->built = NEW_ARRAY(b->arena, Lanes, (size_t)from->count * v->capacity);
    return v;
}

static bool varies_by_row(const Vectoriser *v, IrValue old) {
    return v->size.rows > 1 && (v->variances.of[old] & VARIES_LOCAL(v->size.row_axis));
}

bool diverges(const Vectoriser *v, IrValue old) {
    return !is_uniform(v, old) || varies_by_row(v, old);
}

uint32_t leader_of(const Vectoriser *v, IrValue old, uint32_t part) {
    uint32_t along = part % v->size.vectors;
    return (varies_by_row(v, old) ? part - along : 0) + (is_uniform(v, old) ? 0 : along);
}

void share_with_followers(Vectoriser *v, IrValue old) {
    EACH_PART (part, v)
        *lanes_of(v, old, part) = *lanes_of(v, old, leader_of(v, old, part));
}

IrValue lane_numbers(Vectoriser *v) {
    return ir_emit(v->b, (IrInst){.op = IR_LANES, .type = ir_vector(MOTIF_I32, v->size.lanes)});
}

IrValue ramp(Vectoriser *v, IrValue first, int64_t stride) {
    IrBuilder *b = v->b;
    IrValue steps = ir_with(b, IR_MUL, lane_numbers(v), stride);
    return ir_binary(b, IR_ADD, ir_splat(b, first, v->size.lanes),
                     ir_convert(b, ir_scalar(ir_type(b, first)), steps));
}

void define(Vectoriser *v, IrValue old, uint32_t part, IrValue value, IrValue first) {
    if (!first && ir_lanes(ir_type(v->b, value)) == 1)
        first = value;
    if (!is_uniform(v, old))
        value = ir_splat(v->b, value, v->size.lanes);
    *lanes_of(v, old, part) = (Lanes){ir_name(v->b, value, old_inst(v, old)->name), first};
}

IrValue vector_of(Vectoriser *v, IrValue old, uint32_t part) {
    return ir_splat(v->b, lanes_of(v, old, part)->value, v->size.lanes);
}

static IrValue local_id(Vectoriser *v, uint32_t axis, uint32_t part) {
    uint32_t past = axis == v->size.lane_axis  ? part % v->size.vectors * v->size.lanes
                    : axis == v->size.row_axis ? part / v->size.vectors
                                               : 0;
    return ir_with(v->b, IR_ADD, v->local[axis], past);
}

static IrValue leaf_in_lane_zero(Vectoriser *v, const IrInst *inst, uint32_t part) {
    uint32_t axis = (uint32_t)inst->imm;
    switch (inst->op) {
    case IR_LOCAL_ID: return local_id(v, axis, part);
    case IR_GLOBAL_ID: return ir_binary(v->b, IR_ADD, v->origin[axis], local_id(v, axis, part));
    case IR_GROUP_ID: return v->group[axis];
    case IR_SUBGROUP_LANE: return ir_i32(v->b, 0);
    case IR_SUBGROUP_SIZE: return ir_i32(v->b, v->size.lanes);
    default: return ir_emit(v->b, (IrInst){.op = inst->op, .type = inst->type, .imm = inst->imm});
    }
}

// The old instruction on all the lanes of its operands, or on lane 0 alone.
static IrInst translate(Vectoriser *v, IrValue old, uint32_t part, bool all_lanes) {
    const IrInst *inst = old_inst(v, old);
    IrValue *args = NEW_ARRAY(v->b->arena, IrValue, inst->count);
    for (uint32_t i = 0; i < inst->count; i++) {
        const Lanes *operand = lanes_of(v, inst->args[i], part);
        bool keeps_shape = inst->op == IR_SELECT && i == 0;
        args[i] = !all_lanes    ? operand->first
                  : keeps_shape ? operand->value
                                : vector_of(v, inst->args[i], part);
    }
    IrType type = all_lanes && inst->type ? ir_vector(inst->type, v->size.lanes) : inst->type;
    return (IrInst){inst->op, inst->flags, type, inst->count, args, inst->imm};
}

static void vectorise_pure(Vectoriser *v, IrValue old, uint32_t part) {
    const IrInst *inst = old_inst(v, old);
    Shape shape = v->shapes[old];
    IrValue first = IR_NONE, value;
    if (shape.kind <= SHAPE_LINEAR)
        first = ir_op_is(inst->op, TRAIT_LEAF) ? leaf_in_lane_zero(v, inst, part)
                                               : ir_emit(v->b, translate(v, old, part, false));
    if (shape.kind == SHAPE_UNIFORM)
        value = first;
    else if (shape.kind == SHAPE_LINEAR && scalar_size(inst->type) == 4)
        value = ramp(v, first, shape.stride);
    else
        value = ir_emit(v->b, translate(v, old, part, true));
    define(v, old, part, value, first);
}

// A lane that is not running checks index 0 against a length of 1.
static void vectorise_bound(Vectoriser *v, IrValue old, uint32_t part) {
    IrBuilder *b = v->b;
    IrInst check = translate(v, old, part, !is_uniform(v, old));
    IrValue mask = mask_for(v, old, part), args[2];
    for (uint32_t i = 0; i < 2; i++)
        args[i] = ir_select(b, mask, check.args[i], ir_int(b, ir_type(b, check.args[i]), i));
    check.args = args;
    define(v, old, part, ir_emit(b, check), IR_NONE);
}

static void vectorise_by_part(Vectoriser *v, IrValue old,
                              void (*build)(Vectoriser *v, IrValue old, uint32_t part)) {
    EACH_LEADER (part, v, old)
        build(v, old, part);
    share_with_followers(v, old);
}

void vectorise_value(Vectoriser *v, IrValue old) {
    const IrInst *inst = old_inst(v, old);
    v->b->position = inst->position;
    switch (inst->op) {
    case IR_COUNTER:
    case IR_CARRY:
    case IR_RESULT:
    case IR_PREFETCH: break;
    case IR_IF: vectorise_if(v, old); break;
    case IR_FOR:
    case IR_LOOP: vectorise_loop(v, old); break;
    case IR_LOAD: vectorise_load(v, old); break;
    case IR_STORE: vectorise_store(v, old); break;
    case IR_ATOMIC: vectorise_atomic(v, old); break;
    case IR_FAULT:
    case IR_PRINT: vectorise_report(v, old); break;
    case IR_FENCE: ir_emit(v->b, (IrInst){.op = IR_FENCE, .flags = inst->flags}); break;
    case IR_BOUND: vectorise_by_part(v, old, vectorise_bound); break;
    default:
        if (ir_op_is(inst->op, TRAIT_CONVERGENT))
            vectorise_subgroup(v, old);
        else
            vectorise_by_part(v, old, vectorise_pure);
    }
}

void vectorise_region(Vectoriser *v, IrRegion region) {
    IR_EACH_IN (old, v->from, region)
        vectorise_value(v, old);
}
