// OpenCL's common and relational functions of floats, other than those that Python has too.
#include "front/c/builtins.h"

#include <math.h>

static IrValue step(IrBuilder *b, const IrValue *x) {
    return ir_select(b, ir_binary(b, IR_LT, x[1], x[0]), part_like(b, x[0], 0),
                     part_like(b, x[0], 1));
}

// Zero keeps its sign, and NaN gives 0.
static IrValue sign(IrBuilder *b, const IrValue *x) {
    IrValue zero = part_like(b, x[0], 0), rest = ir_select(b, part_is_nan(b, x[0]), zero, x[0]);
    rest = ir_select(b, ir_binary(b, IR_LT, x[0], zero), part_like(b, x[0], -1), rest);
    return ir_select(b, ir_binary(b, IR_LT, zero, x[0]), part_like(b, x[0], 1), rest);
}

static IrValue quiet_nan(IrBuilder *b, const IrValue *x) {
    uint32_t size = scalar_size(ir_type(b, x[0]));
    return ir_float(b, size == 8 ? MOTIF_F64 : size == 4 ? MOTIF_F32 : MOTIF_F16, NAN);
}

static IrValue is_equal(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_EQ, x[0], x[1]);
}

static IrValue is_not_equal(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_NE, x[0], x[1]);
}

static IrValue is_less(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_LT, x[0], x[1]);
}

static IrValue is_less_equal(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_LE, x[0], x[1]);
}

static IrValue is_greater(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_LT, x[1], x[0]);
}

static IrValue is_greater_equal(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_LE, x[1], x[0]);
}

static IrValue is_less_greater(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_OR, is_less(b, x), is_greater(b, x));
}

static IrValue is_unordered(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_OR, part_is_nan(b, x[0]), part_is_nan(b, x[1]));
}

static IrValue is_ordered(IrBuilder *b, const IrValue *x) {
    return ir_unary(b, IR_NOT, is_unordered(b, x));
}

static IrValue is_normal(IrBuilder *b, const IrValue *x) {
    IrType type = ir_type(b, x[0]);
    double least = type == MOTIF_F64 ? 0x1p-1022 : type == MOTIF_F16 ? 0x1p-14 : 0x1p-126;
    IrValue size = ir_unary(b, IR_ABS, x[0]);
    IrValue large_enough = ir_binary(b, IR_LE, ir_float(b, type, least), size);
    return ir_binary(b, IR_AND, large_enough,
                     ir_binary(b, IR_LT, size, ir_float(b, type, INFINITY)));
}

// Through the bits, so that it serves f16 as it does the others.
static IrValue next_after(IrBuilder *b, const IrValue *x) {
    motif_scalar type = ir_type(b, x[0]), integer = scalar_integer(scalar_size(type), true);
    IrValue zero = part_like(b, x[0], 0);
    IrValue inward = ir_binary(b, IR_XOR, is_less(b, x), ir_binary(b, IR_LT, zero, x[0]));
    IrValue change = ir_select(b, inward, ir_int(b, integer, -1), ir_int(b, integer, 1));
    IrValue stepped = ir_binary(b, IR_ADD, ir_bitcast(b, integer, x[0]), change);
    IrValue side = ir_binary(b, IR_AND, ir_bitcast(b, integer, x[1]),
                             ir_bits(b, integer, scalar_lowest(integer)));
    stepped = ir_select(b, ir_binary(b, IR_EQ, x[0], zero), ir_with(b, IR_OR, side, 1), stepped);
    IrValue next = ir_select(b, is_equal(b, x), x[1], ir_bitcast(b, type, stepped));
    return ir_select(b, is_unordered(b, x), part_like(b, x[0], NAN), next);
}

// Horner's rule, for the maths library: (whether to fuse, x, the coefficients from the lowest).
static Value polynomial(Lowerer *l, const Call *call) {
    IrBuilder *b = builder_of(l);
    bool fused = value_known_integer(l, call->args[0], "the first argument", 0, 1);
    const Type *type = type_scalar(l, c_number_argument(l, call, 1).type->scalar);
    if (!scalar_is_float(type->scalar))
        refuse(l, "a polynomial's variable must be a float");
    IrValue x = value_convert(l, call->args[1], type).parts[0], sum = IR_NONE;
    for (uint32_t i = call->count - 1; i >= 2; i--) {
        IrValue term = value_convert(l, call->args[i], type).parts[0];
        if (!sum)
            sum = term;
        else
            sum = fused ? ir_fma(b, sum, x, term)
                        : ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, sum, x), term);
    }
    return value_scalar(l, sum);
}

const Builtin c_float_builtins[] = {
    C_PARTWISE("step", 2, TAKES_FLOATS, step),
    C_PARTWISE("sign", 1, TAKES_FLOATS, sign),
    C_PARTWISE("nextafter", 2, TAKES_FLOATS, next_after),
    C_PARTWISE("nan", 1, TAKES_INTEGERS, quiet_nan),
    C_PARTWISE("isequal", 2, TAKES_FLOATS, is_equal),
    C_PARTWISE("isnotequal", 2, TAKES_FLOATS, is_not_equal),
    C_PARTWISE("isless", 2, TAKES_FLOATS, is_less),
    C_PARTWISE("islessequal", 2, TAKES_FLOATS, is_less_equal),
    C_PARTWISE("isgreater", 2, TAKES_FLOATS, is_greater),
    C_PARTWISE("isgreaterequal", 2, TAKES_FLOATS, is_greater_equal),
    C_PARTWISE("islessgreater", 2, TAKES_FLOATS, is_less_greater),
    C_PARTWISE("isordered", 2, TAKES_FLOATS, is_ordered),
    C_PARTWISE("isunordered", 2, TAKES_FLOATS, is_unordered),
    C_PARTWISE("isnormal", 1, TAKES_FLOATS, is_normal),
    {"__motif_polynomial", polynomial, 3, ANY_COUNT},
    {NULL},
};
