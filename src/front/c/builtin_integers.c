// OpenCL's integer functions, and those that integers share with floats.
#include "front/c/builtins.h"

static motif_scalar unsigned_of(const IrBuilder *b, IrValue x) {
    return scalar_integer(scalar_size(ir_type(b, x)), false);
}

static IrValue width_of(IrBuilder *b, IrValue x, int64_t less) {
    return ir_int(b, ir_type(b, x), 8 * (int64_t)scalar_size(ir_type(b, x)) - less);
}

static IrValue absolute(IrBuilder *b, const IrValue *x) {
    IrValue size = ir_unary(b, IR_ABS, x[0]);
    return part_is_float(b, size) ? size : ir_convert(b, unsigned_of(b, size), size);
}

static IrValue abs_diff(IrBuilder *b, const IrValue *x) {
    IrValue gap =
        ir_binary(b, IR_SUB, ir_binary(b, IR_MAX, x[0], x[1]), ir_binary(b, IR_MIN, x[0], x[1]));
    return ir_convert(b, unsigned_of(b, gap), gap);
}

static IrValue least(IrBuilder *b, const IrValue *x) {
    return part_extreme(b, IR_MIN, x[0], x[1]);
}

static IrValue greatest(IrBuilder *b, const IrValue *x) {
    return part_extreme(b, IR_MAX, x[0], x[1]);
}

static IrValue clamp(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_MIN, ir_binary(b, IR_MAX, x[0], x[1]), x[2]);
}

// The end of the type's range on the same side of zero as x.
static IrValue limit_toward(IrBuilder *b, IrValue x) {
    motif_scalar scalar = ir_type(b, x);
    return ir_select(b, ir_with(b, IR_LT, x, 0), ir_bits(b, scalar, scalar_lowest(scalar)),
                     ir_bits(b, scalar, scalar_highest(scalar)));
}

static IrValue add_sat(IrBuilder *b, const IrValue *x) {
    IrValue sum = ir_binary(b, IR_ADD, x[0], x[1]);
    IrValue wrapped =
        ir_binary(b, IR_XOR, ir_binary(b, IR_LT, sum, x[0]), ir_with(b, IR_LT, x[1], 0));
    return ir_select(b, wrapped, limit_toward(b, x[1]), sum);
}

static IrValue sub_sat(IrBuilder *b, const IrValue *x) {
    motif_scalar scalar = ir_type(b, x[0]);
    if (!scalar_is_signed(scalar))
        return ir_binary(b, IR_SUB, x[0], ir_binary(b, IR_MIN, x[0], x[1]));
    IrValue gap = ir_binary(b, IR_SUB, x[0], x[1]);
    IrValue wrapped =
        ir_binary(b, IR_XOR, ir_binary(b, IR_LT, x[0], gap), ir_with(b, IR_LT, x[1], 0));
    return ir_select(b, wrapped, limit_toward(b, x[0]), gap);
}

static IrValue half_of_difference(IrBuilder *b, const IrValue *x) {
    return ir_with(b, IR_SHR, ir_binary(b, IR_XOR, x[0], x[1]), 1);
}

static IrValue hadd(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_ADD, ir_binary(b, IR_AND, x[0], x[1]), half_of_difference(b, x));
}

static IrValue rhadd(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_SUB, ir_binary(b, IR_OR, x[0], x[1]), half_of_difference(b, x));
}

static IrValue multiply(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_MUL, x[0], x[1]);
}

static IrValue mad(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_ADD, multiply(b, x), x[2]);
}

static IrValue mul_hi(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_MUL_HIGH, x[0], x[1]);
}

static IrValue mad_hi(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_ADD, mul_hi(b, x), x[2]);
}

// The high word of x when it is made twice as wide.
static IrValue extension(IrBuilder *b, IrValue x) {
    return ir_unary(b, IR_NEG, ir_convert(b, ir_type(b, x), ir_with(b, IR_LT, x, 0)));
}

static IrValue mad_sat(IrBuilder *b, const IrValue *x) {
    motif_scalar bits = unsigned_of(b, x[0]);
    IrValue low = mad(b, x);
    IrValue carry = ir_binary(b, IR_LT, ir_convert(b, bits, low), ir_convert(b, bits, x[2]));
    IrValue high = ir_binary(b, IR_ADD, ir_binary(b, IR_ADD, mul_hi(b, x), extension(b, x[2])),
                             ir_convert(b, ir_type(b, low), carry));
    return ir_select(b, ir_binary(b, IR_EQ, high, extension(b, low)), low, limit_toward(b, high));
}

static IrValue rotate(IrBuilder *b, const IrValue *x) {
    motif_scalar scalar = unsigned_of(b, x[0]);
    IrValue bits = ir_convert(b, scalar, x[0]), count = ir_convert(b, scalar, x[1]),
            mask = width_of(b, bits, 1);
    IrValue up = ir_tame(b, IR_SHL, bits, ir_binary(b, IR_AND, count, mask));
    IrValue down = ir_tame(b, IR_SHR, bits, ir_binary(b, IR_AND, ir_unary(b, IR_NEG, count), mask));
    return ir_convert(b, ir_type(b, x[0]), ir_binary(b, IR_OR, up, down));
}

static IrValue bitselect(IrBuilder *b, const IrValue *x) {
    motif_scalar scalar = unsigned_of(b, x[0]);
    IrValue first = ir_bitcast(b, scalar, x[0]);
    IrValue differing = ir_binary(b, IR_XOR, first, ir_bitcast(b, scalar, x[1]));
    IrValue changed = ir_binary(b, IR_AND, differing, ir_bitcast(b, scalar, x[2]));
    return ir_bitcast(b, ir_type(b, x[0]), ir_binary(b, IR_XOR, first, changed));
}

static Value upsample(Lowerer *l, const Call *call) {
    Value high = c_number_argument(l, call, 0), low = c_number_argument(l, call, 1);
    uint32_t size = scalar_size(high.type->scalar);
    if (!scalar_is_integer(high.type->scalar) || size == 8)
        refuse(l, "upsample takes integers of up to 32 bits, not %s", type_text(l, high.type));
    const Type *wide =
        type_like(l, high.type, scalar_integer(2 * size, scalar_is_signed(high.type->scalar)));
    low = value_convert(l, low, type_like(l, high.type, scalar_integer(size, false)));
    IrBuilder *b = builder_of(l);
    IrValue *parts = new_parts(l, wide->parts);
    for (uint32_t i = 0; i < wide->parts; i++) {
        IrValue top = ir_with(b, IR_SHL, ir_convert(b, wide->scalar, value_parts(l, high)[i]),
                              8 * (int64_t)size);
        parts[i] = ir_binary(b, IR_OR, top, ir_convert(b, wide->scalar, value_parts(l, low)[i]));
    }
    return value_of(l, wide, parts);
}

// A scalar chooses by being other than zero, and a vector by the top bit of each part.
static Value select_parts(Lowerer *l, const Call *call) {
    const Type *type = c_unify(l, call, 2, TAKES_NUMBERS);
    if (type->kind == TYPE_SCALAR)
        return value_select(l, value_truth(l, call->args[2]), call->args[1], call->args[0]);
    Value choice = c_number_argument(l, call, 2);
    if (choice.type->parts != type->parts || !scalar_is_integer(choice.type->scalar))
        refuse(l, "select of %s needs a vector of %u integers to choose by", type_text(l, type),
               type->parts);
    IrBuilder *b = builder_of(l);
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = ir_select(b, part_top_bit(b, value_parts(l, choice)[i]),
                             value_parts(l, call->args[1])[i], value_parts(l, call->args[0])[i]);
    return value_of(l, type, parts);
}

// OpenCL tests the top bit, which a comparison of scalars never sets.
static Value any_or_all(Lowerer *l, const Call *call) {
    if (call->args[0].type->kind == TYPE_SCALAR && call->args[0].type->scalar == MOTIF_BOOL)
        return value_scalar(l, ir_bool(builder_of(l), false));
    IrBuilder *b = builder_of(l);
    const Type *type = c_unify(l, call, 1, TAKES_INTEGERS);
    IrValue result = ir_bool(b, call->builtin->data == IR_AND);
    for (uint32_t i = 0; i < type->parts; i++)
        result = ir_binary(b, call->builtin->data, result,
                           part_top_bit(b, value_parts(l, call->args[0])[i]));
    return value_scalar(l, result);
}

static Value shuffle(Lowerer *l, const Call *call) {
    uint32_t sources = call->count - 1;
    const Type *type = c_unify(l, call, sources, TAKES_NUMBERS);
    Value mask = c_number_argument(l, call, sources);
    if (type->parts % 2 || mask.type->parts % 2 || !scalar_is_integer(mask.type->scalar))
        refuse(l, "%s takes vectors of 2, 4, 8 or 16, and a vector of integers last", call->name);
    IrBuilder *b = builder_of(l);
    IrValue *parts = new_parts(l, mask.type->parts);
    for (uint32_t i = 0; i < mask.type->parts; i++) {
        IrValue lane = ir_with(b, IR_AND, value_parts(l, mask)[i], sources * type->parts - 1);
        for (uint32_t k = 0; k < sources * type->parts; k++) {
            IrValue part = value_parts(l, call->args[k / type->parts])[k % type->parts];
            parts[i] = k ? ir_select(b, ir_with(b, IR_EQ, lane, k), part, parts[i]) : part;
        }
    }
    return value_of(l, type_vector(l, type->scalar, mask.type->parts), parts);
}

// The hint is taken by the parser, where it is an if's whole condition.
static Value expect(Lowerer *l, const Call *call) {
    (void)l;
    return call->args[0];
}

const Builtin c_integer_builtins[] = {
    C_PARTWISE("abs", 1, TAKES_NUMBERS, absolute),
    C_PARTWISE("min", 2, TAKES_NUMBERS, least),
    C_PARTWISE("max", 2, TAKES_NUMBERS, greatest),
    C_PARTWISE("clamp", 3, TAKES_NUMBERS, clamp),
    C_PARTWISE("bitselect", 3, TAKES_NUMBERS, bitselect),
    C_PARTWISE("mad", 3, TAKES_FLOATS, mad),
    C_PARTWISE("abs_diff", 2, TAKES_INTEGERS, abs_diff),
    C_PARTWISE("add_sat", 2, TAKES_INTEGERS, add_sat),
    C_PARTWISE("sub_sat", 2, TAKES_INTEGERS, sub_sat),
    C_PARTWISE("hadd", 2, TAKES_INTEGERS, hadd),
    C_PARTWISE("rhadd", 2, TAKES_INTEGERS, rhadd),
    C_PARTWISE("mul24", 2, TAKES_INTEGERS, multiply),
    C_PARTWISE("mad24", 3, TAKES_INTEGERS, mad),
    C_PARTWISE("mul_hi", 2, TAKES_INTEGERS, mul_hi),
    C_PARTWISE("mad_hi", 3, TAKES_INTEGERS, mad_hi),
    C_PARTWISE("mad_sat", 3, TAKES_INTEGERS, mad_sat),
    C_PARTWISE("rotate", 2, TAKES_INTEGERS, rotate),
    {"upsample", upsample, 2, 2},
    {"select", select_parts, 3, 3},
    {"any", any_or_all, 1, 1, IR_OR},
    {"all", any_or_all, 1, 1, IR_AND},
    {"shuffle", shuffle, 2, 2},
    {"shuffle2", shuffle, 3, 3},
    {"__builtin_expect", expect, 2, 2},
    {NULL},
};
