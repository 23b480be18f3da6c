// Variance says which values are uniform. For the rest, strides are propagated forward, and taken
// to survive each loop until its yield shows otherwise.
#include "opt/cpu/shape.h"

#include <stdlib.h>

enum { MAX_STRIDE = 1 << 20, LEAST_LIKELY_DIVISOR = 16 };

typedef struct {
    const IrFunction *function;
    const Variances *variances;
    uint32_t axis;
    Shape *shapes;
} Analysis;

static const Shape varying = {SHAPE_VARYING};

static Shape stepping(Shape a, Shape b, int64_t stride) {
    ShapeKind kind = a.kind > b.kind ? a.kind : b.kind;
    if (kind == SHAPE_VARYING || llabs(stride) > MAX_STRIDE)
        return varying;
    return (Shape){kind < SHAPE_LINEAR ? SHAPE_LINEAR : kind, (int32_t)stride};
}

static Shape meet(Shape a, Shape b) {
    if (a.kind == SHAPE_UNSET)
        return b;
    if (b.kind == SHAPE_UNSET)
        return a;
    return a.stride == b.stride ? stepping(a, b, a.stride) : varying;
}

// For an op that most often gives whichever operand moves along the lanes.
static Shape either(Shape a, Shape b) {
    if (a.stride && b.stride && a.stride != b.stride)
        return varying;
    return stepping(stepping(a, b, 0), (Shape){SHAPE_LIKELY}, a.stride ? a.stride : b.stride);
}

static bool is_wide_integer(IrType type) {
    return scalar_is_integer(ir_scalar(type)) && scalar_size(ir_scalar(type)) >= 4;
}

static bool constant_operand(const Analysis *a, const IrInst *inst, uint32_t n, int64_t *value) {
    const IrInst *operand = &a->function->insts[inst->args[n]];
    *value = (int32_t)operand->imm;
    return operand->op == IR_CONST && (*value == (int64_t)operand->imm || !(operand->imm >> 32));
}

static Shape arithmetic_shape(const Analysis *a, const IrInst *inst) {
    Shape x = a->shapes[inst->args[0]], y = a->shapes[inst->args[inst->count - 1]];
    int64_t c = 0;
    switch (inst->op) {
    case IR_ADD: return stepping(x, y, (int64_t)x.stride + y.stride);
    case IR_SUB: return stepping(x, y, (int64_t)x.stride - y.stride);
    case IR_NEG:
    case IR_NOT: return stepping(x, x, -(int64_t)x.stride);
    case IR_MUL:
        if (constant_operand(a, inst, 0, &c) || constant_operand(a, inst, 1, &c))
            return stepping(x, y, c * (x.stride + y.stride));
        return x.stride || y.stride ? varying : stepping(x, y, 0);
    case IR_SHL:
        return constant_operand(a, inst, 1, &c) && c >= 0 && c < 20
                   ? stepping(x, y, x.stride * ((int64_t)1 << c))
                   : varying;
    case IR_CONVERT:
    case IR_BITCAST: return is_wide_integer(a->function->insts[inst->args[0]].type) ? x : varying;
    case IR_MIN:
    case IR_MAX:
    case IR_WRAP: return either(x, y);
    case IR_AND:
    case IR_REM:
    case IR_FLOOR_MOD:
    case IR_DIV:
    case IR_FLOOR_DIV:
        if (y.kind != SHAPE_UNIFORM || x.stride != 1 ||
            (constant_operand(a, inst, 1, &c) && c + 1 < LEAST_LIKELY_DIVISOR))
            return varying;
        return (Shape){SHAPE_LIKELY, inst->op != IR_DIV && inst->op != IR_FLOOR_DIV};
    case IR_SELECT: {
        Shape then = a->shapes[inst->args[1]];
        return x.kind == SHAPE_UNIFORM ? meet(then, y) : either(then, y);
    }
    default: return varying;
    }
}

static Shape yielded(const Analysis *a, IrValue yield, uint32_t number) {
    return a->shapes[a->function->insts[yield].args[number]];
}

static Shape projection_shape(const Analysis *a, const IrInst *inst) {
    IrValue owner = inst->args[0];
    const IrInst *construct = &a->function->insts[owner];
    uint32_t number = (uint32_t)inst->imm;
    if (inst->op == IR_COUNTER)
        return a->shapes[construct->args[FOR_BEGIN]];
    if (inst->op == IR_CARRY)
        return meet(a->shapes[ir_initial_values(construct)[number]],
                    yielded(a, construct->last, number));
    bool together = !(a->variances->of[owner] & VARIES_IN_GROUP);
    if (construct->op == IR_FOR && together)
        return a->shapes[ir_carry_of(a->function, owner, number)];
    if (construct->op != IR_IF)
        return varying;
    Shape then = yielded(a, construct->middle, number), other = yielded(a, construct->last, number);
    return together ? meet(then, other) : either(then, other);
}

static Shape shape_of(const Analysis *a, IrValue value) {
    const IrInst *inst = &a->function->insts[value];
    if (a->axis == NO_AXIS || !(a->variances->of[value] & VARIES_LOCAL(a->axis)))
        return (Shape){SHAPE_UNIFORM};
    if (inst->op == IR_GLOBAL_ID || inst->op == IR_LOCAL_ID || inst->op == IR_SUBGROUP_LANE)
        return (Shape){SHAPE_LINEAR, 1};
    if (!is_wide_integer(inst->type) || !inst->count)
        return varying;
    Shape shape = ir_op_is(inst->op, TRAIT_PROJECTION) ? projection_shape(a, inst)
                                                       : arithmetic_shape(a, inst);
    return shape.kind == SHAPE_UNIFORM ? varying : shape;
}

Shape *shapes_along(const IrFunction *function, const Variances *variances, uint32_t axis) {
    Analysis a = {function, variances, axis,
                  NEW_ARRAY(function->unit->arena, Shape, function->count)};
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH (value, function) {
            Shape before = a.shapes[value], shape = shape_of(&a, value);
            if (shape.kind != SHAPE_UNIFORM)
                shape = meet(before, shape);
            changed |= shape.kind != before.kind;
            a.shapes[value] = shape;
        }
    }
    return a.shapes;
}

bool access_step(IrAccess access, Shape index, int64_t *step) {
    int64_t bytes = (int64_t)access.stride * index.stride, size = scalar_size(access.stored);
    *step = bytes / size;
    return index.kind != SHAPE_VARYING && bytes % size == 0;
}
