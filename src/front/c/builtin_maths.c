// OpenCL's maths functions. Most are calls of the maths library, and those that give
// a second result through a pointer are two calls.
#include "front/c/builtins.h"

static Value library(Lowerer *l, const Call *call) {
    c_unify(l, call, call->count, TAKES_FLOATS);
    return value_map_call(l, call->builtin->name, call->args, call->count);
}

static Value op(Lowerer *l, const Call *call) {
    c_unify(l, call, call->count, TAKES_FLOATS);
    return value_map(l, call->builtin->data, call->args, call->count);
}

// A call on each part of one or two numbers of one length, whatever their scalars.
static Value call_giving(Lowerer *l, motif_scalar result, const char *callee, const Value *args,
                         uint32_t count) {
    const Type *type = type_like(l, args[0].type, result);
    IrValue *parts = new_parts(l, type->parts), scalars[2];
    for (uint32_t part = 0; part < type->parts; part++) {
        for (uint32_t i = 0; i < count; i++)
            scalars[i] = value_parts(l, args[i])[part];
        parts[part] = ir_call(builder_of(l), result, callee, scalars, count);
    }
    return value_of(l, type, parts);
}

static Value with_integer(Lowerer *l, const Call *call) {
    const Type *type = c_unify(l, call, 1, TAKES_FLOATS);
    call->args[1] = value_convert(l, call->args[1], type_like(l, type, MOTIF_I32));
    return call_giving(l, type->scalar, call->builtin->name, call->args, 2);
}

static Value exponent_of(Lowerer *l, const Call *call) {
    c_unify(l, call, 1, TAKES_FLOATS);
    return call_giving(l, MOTIF_I32, "ilogb", call->args, 1);
}

static void store_last(Lowerer *l, const Call *call, Value value) {
    Value pointer = c_pointer_argument(l, call, call->count - 1);
    pointer_store(l, pointer, value_convert(l, value, pointer.type->element));
}

static const char *const pairs[][2] = {{"frexp_fraction", "frexp_exponent"},
                                       {"remainder", "remainder_quotient"},
                                       {"lgamma", "gamma_sign"}};

static Value pair_with_integer(Lowerer *l, const Call *call) {
    const char *const *callees = pairs[call->builtin->data];
    c_unify(l, call, call->count - 1, TAKES_FLOATS);
    store_last(l, call, call_giving(l, MOTIF_I32, callees[1], call->args, call->count - 1));
    return value_map_call(l, callees[0], call->args, call->count - 1);
}

static Value sine_and_cosine(Lowerer *l, const Call *call) {
    c_unify(l, call, 1, TAKES_FLOATS);
    store_last(l, call, value_map_call(l, "cos", call->args, 1));
    return value_map_call(l, "sin", call->args, 1);
}

static Value whole_and_fraction(Lowerer *l, const Call *call) {
    IrOp rounding = call->builtin->data;
    c_unify(l, call, 1, TAKES_FLOATS);
    if (call->count == 2)
        store_last(l, call, value_map(l, rounding, call->args, 1));
    Value fraction =
        value_map_call(l, rounding == IR_FLOOR ? "fract" : "modf_fraction", call->args, 1);
    if (rounding != IR_FLOOR || !scalar_is_short_float(fraction.type->scalar))
        return fraction;
    // Rounding it from an f32 may have made it 1.
    Value most = value_cast(
        l, value_real(fraction.type->scalar == MOTIF_F16 ? 0x1.ffcp-1 : 0x1.fep-1), fraction.type);
    return builtin_call(l, "minimum", (Value[]){fraction, most}, 2);
}

// `data` is the exact op.
static Value native_op(Lowerer *l, const Call *call) {
    const Type *type = c_unify(l, call, call->count, TAKES_FLOATS);
    IrOp exact = call->builtin->data, fast = exact == IR_DIV ? IR_FAST_DIV : IR_FAST_SQRT;
    bool approximate =
        type->scalar == MOTIF_F32 && builder_of(l)->unit->options.math != MOTIF_MATH_EXACT;
    Value args[] = {value_cast(l, value_integer(1), type), call->args[0]};
    bool reciprocal = exact == IR_DIV && call->count == 1;
    return value_map(l, approximate ? fast : exact, reciprocal ? args : call->args,
                     call->count + reciprocal);
}

static Value reciprocal_root(Lowerer *l, const Call *call) {
    c_unify(l, call, 1, TAKES_FLOATS);
    return value_map_call(l, "rsqrt", call->args, 1);
}

#define ONE(name) {name, library, 1, 1}
#define TWO(name) {name, library, 2, 2}

// clang-format off
const Builtin c_maths_builtins[] = {
    ONE("exp"), ONE("exp2"), ONE("exp10"), ONE("expm1"), TWO("pow"), TWO("powr"),
    ONE("log"), ONE("log2"), ONE("log10"), ONE("log1p"), ONE("logb"),
    ONE("sin"), ONE("cos"), ONE("tan"), ONE("sinpi"), ONE("cospi"), ONE("tanpi"),
    ONE("asin"), ONE("acos"), ONE("atan"), TWO("atan2"),
    ONE("asinpi"), ONE("acospi"), ONE("atanpi"), TWO("atan2pi"),
    ONE("sinh"), ONE("cosh"), ONE("tanh"), ONE("asinh"), ONE("acosh"), ONE("atanh"),
    ONE("erf"), ONE("erfc"), ONE("tgamma"), ONE("lgamma"), ONE("rsqrt"), ONE("cbrt"), TWO("hypot"),
    TWO("fmod"), TWO("remainder"), ONE("round"), TWO("fdim"), TWO("maxmag"), TWO("minmag"),
    ONE("native_exp"), ONE("native_exp2"), ONE("native_exp10"), TWO("native_powr"),
    ONE("native_log"), ONE("native_log2"), ONE("native_log10"),
    ONE("native_sin"), ONE("native_cos"), ONE("native_tan"),
    {"native_divide", native_op, 2, 2, IR_DIV}, {"native_recip", native_op, 1, 1, IR_DIV},
    {"native_sqrt", native_op, 1, 1, IR_SQRT}, {"native_rsqrt", reciprocal_root, 1, 1},
    {"fabs", op, 1, 1, IR_ABS}, {"sqrt", op, 1, 1, IR_SQRT}, {"fma", op, 3, 3, IR_FMA},
    {"fmin", op, 2, 2, IR_MIN}, {"fmax", op, 2, 2, IR_MAX}, 
    {"floor", op, 1, 1, IR_FLOOR}, {"ceil", op, 1, 1, IR_CEIL},
    {"trunc", op, 1, 1, IR_TRUNC}, {"rint", op, 1, 1, IR_ROUND},
    {"ldexp", with_integer, 2, 2}, {"pown", with_integer, 2, 2}, {"rootn", with_integer, 2, 2},
    {"ilogb", exponent_of, 1, 1}, {"sincos", sine_and_cosine, 2, 2},
    {"frexp", pair_with_integer, 2, 2, 0}, {"remquo", pair_with_integer, 3, 3, 1},
    {"lgamma_r", pair_with_integer, 2, 2, 2},
    {"fract", whole_and_fraction, 1, 2, IR_FLOOR}, {"modf", whole_and_fraction, 2, 2, IR_TRUNC},
    {NULL},
};
// clang-format on
