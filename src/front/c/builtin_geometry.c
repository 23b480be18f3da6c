// OpenCL's geometric functions. Unlike their fast_ forms, length, distance and normalize are right
// even where a vector's square overflows or underflows.
#include "front/c/builtins.h"

#include <math.h>

typedef enum { GIVES_DIRECTION = 1 << 0, IS_FAST = 1 << 1 } Variant;

static Value square_of(Lowerer *l, Value x) {
    return builtin_call(l, "dot", (Value[]){x, x}, 2);
}

static Value times(Lowerer *l, Value x, IrValue factor) {
    return value_binary(l, OPERATOR_MULTIPLY, x, value_scalar(l, factor));
}

static Value from_square(Lowerer *l, Value x, Value square, bool gives_direction) {
    if (gives_direction)
        return times(l, x, value_map_call(l, "rsqrt", &square, 1).parts[0]);
    return value_map(l, IR_SQRT, &square, 1);
}

// A vector of no length is its own direction.
static Value measure_quickly(Lowerer *l, Value x, bool gives_direction) {
    Value square = square_of(l, x), result = from_square(l, x, square, gives_direction);
    return gives_direction ? value_select(l, value_truth(l, square), result, x) : result;
}

// A vector with infinite elements points along those alone.
static Value without_infinities(Lowerer *l, Value x) {
    IrBuilder *b = builder_of(l);
    IrValue infinity = ir_float(b, x.type->scalar, INFINITY), *parts = parts_copy(l, x);
    IrValue has_any = ir_binary(b, IR_EQ, square_of(l, x).parts[0], infinity);
    for (IrValue *part = parts; part < parts + x.type->parts; part++) {
        IrValue is_infinite = ir_binary(b, IR_EQ, ir_unary(b, IR_ABS, *part), infinity);
        IrValue unit = ir_with(b, IR_MIN, ir_with(b, IR_MAX, *part, -1), 1);
        unit = ir_select(b, is_infinite, unit, ir_with(b, IR_MUL, *part, 0));
        *part = ir_select(b, has_any, unit, *part);
    }
    return value_of(l, x.type, parts);
}

static Value measure_carefully(Lowerer *l, Value x, bool gives_direction) {
    IrBuilder *b = builder_of(l);
    motif_scalar scalar = x.type->scalar;
    Value square = square_of(l, x), usual = from_square(l, x, square, gives_direction);
    double least = scalar == MOTIF_F64 ? 0x1p-900 : 0x1p-100,
           boost = scalar == MOTIF_F64 ? 0x1p600 : 0x1p90;
    IrValue up = ir_float(b, scalar, boost), down = ir_float(b, scalar, 1 / boost);
    IrValue tiny = ir_binary(b, IR_LT, square.parts[0], ir_float(b, scalar, least));
    IrValue huge = ir_binary(b, IR_EQ, square.parts[0], ir_float(b, scalar, INFINITY));
    IrValue *parts = new_parts(l, usual.type->parts);
    ir_if(b, ir_binary(b, IR_OR, tiny, huge));
    ir_flag_construct(b, IR_UNLIKELY);
    Value scaled = times(l, x, ir_select(b, tiny, up, down));
    Value rare = measure_quickly(l, gives_direction ? without_infinities(l, scaled) : scaled,
                                 gives_direction);
    if (!gives_direction)
        rare = times(l, rare, ir_select(b, tiny, down, up));
    ir_else(b, rare.parts, rare.type->parts);
    ir_end_if(b, usual.parts, usual.type->parts, parts);
    return value_of(l, usual.type, parts);
}

// Of one vector, or of the way between two. `data` is Variant bits.
static Value measure(Lowerer *l, const Call *call) {
    bool gives_direction = call->builtin->data & GIVES_DIRECTION;
    if (call->args[0].type->kind == TYPE_QUATERNION && call->count == 1)
        return builtin_call(l, gives_direction ? "normalize" : "length", call->args, 1);
    const Type *type = c_unify(l, call, call->count, TAKES_FLOATS);
    Value x = call->count == 2 ? value_map(l, IR_SUB, call->args, 2) : call->args[0];
    if (type->kind == TYPE_SCALAR)
        return gives_direction ? builtin_call(l, "sign", &x, 1) : value_map(l, IR_ABS, &x, 1);
    if (scalar_is_short_float(type->scalar))
        x = value_cast(l, x, type_like(l, type, MOTIF_F32));
    // The square of a half is always within a float's range.
    bool quick = call->builtin->data & IS_FAST ||
                 builder_of(l)->unit->options.math == MOTIF_MATH_FAST ||
                 (type->scalar == MOTIF_F16 && !gives_direction);
    Value result = (quick ? measure_quickly : measure_carefully)(l, x, gives_direction);
    return value_cast(l, result, type_like(l, result.type, type->scalar));
}

const Builtin c_geometry_builtins[] = {
    {"length", measure, 1, 1},
    {"distance", measure, 2, 2},
    {"normalize", measure, 1, 1, GIVES_DIRECTION},
    {"fast_length", measure, 1, 1, IS_FAST},
    {"fast_distance", measure, 2, 2, IS_FAST},
    {"fast_normalize", measure, 1, 1, GIVES_DIRECTION | IS_FAST},

    {NULL},
};
