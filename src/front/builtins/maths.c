// Functions that work on numbers element by element. Those that need an approximation become calls
// of the maths library, and the rest are built here from ops.
#define _REENTRANT 1 // NOLINT: without it, macOS does not declare lgamma_r

#include "front/lowerer.h"

#include <math.h>
#include <string.h>

// lgamma itself writes to a global.
static double log_gamma(double x) {
    return lgamma_r(x, &(int){0});
}

static bool is_of_math_or_numpy(const Call *call) {
    return !strncmp(call->name, "math.", 5) || !strncmp(call->name, "numpy.", 6);
}

static Value postponed(Lowerer *l, const Call *call, bool makes_floats) {
    return is_of_math_or_numpy(call) ? deferred_call(l, call, makes_floats) : (Value){0};
}

// Of Python numbers, math and NumPy give a Python number, which constants are often made of.
static bool takes_python_numbers(const Call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        if (!value_is_literal(call->args[i]))
            return false;
    return is_of_math_or_numpy(call);
}

// Converts the arguments to one type, with `floats` never an integer. Python numbers get 64 bits,
// and the builder folds what is made of them.
static const Type *unify_arguments(Lowerer *l, const Call *call, bool floats, bool exact) {
    for (uint32_t i = 0; exact && i < call->count; i++) {
        bool is_float = floats || scalar_is_float(call->args[i].type->scalar);
        call->args[i] =
            value_cast(l, call->args[i], type_scalar(l, is_float ? MOTIF_F64 : MOTIF_I64));
    }
    return (floats ? values_unify_float : values_unify)(l, call->args, call->count);
}

static Value as_python_number(Lowerer *l, Value value) {
    uint64_t bits;
    if (value.type->scalar == MOTIF_BOOL || !ir_is_constant(l->w.b, value.parts[0], &bits))
        return value;
    return value.type->scalar == MOTIF_F64 ? value_real(float_from_bits(MOTIF_F64, bits))
                                           : value_integer((int64_t)bits);
}

static Value fold_library_function(const Call *call) {
#define ONE(name) {#name, name}
#define TWO(name)                                                                                  \
    {                                                                                              \
        #name, NULL, name                                                                          \
    }
    static const struct {
        const char *name;
        double (*one)(double), (*two)(double, double);
    } functions[] = {
        ONE(cbrt),  ONE(exp),   ONE(exp2), ONE(expm1), ONE(log),    ONE(log2),
        ONE(log10), ONE(log1p), ONE(sin),  ONE(cos),   ONE(tan),    ONE(asin),
        ONE(acos),  ONE(atan),  ONE(sinh), ONE(cosh),  ONE(tanh),   ONE(asinh),
        ONE(acosh), ONE(atanh), ONE(erf),  ONE(erfc),  ONE(tgamma), {"lgamma", log_gamma},
        TWO(atan2), TWO(hypot), TWO(fmod)};
#undef ONE
#undef TWO
    double x = literal_real(call->args[0]), y = literal_real(call->args[call->count - 1]);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!strcmp(functions[i].name, call->builtin->name))
            return value_real(functions[i].one ? functions[i].one(x) : functions[i].two(x, y));
    return (Value){0};
}

static Value lower_library_function(Lowerer *l, const Call *call) {
    Value weak =
        takes_python_numbers(call) ? fold_library_function(call) : postponed(l, call, true);
    if (weak.type)
        return weak;
    values_unify_float(l, call->args, call->count);
    return value_map_call(l, call->builtin->name, call->args, call->count);
}

// `data` is the op. One that rounds leaves integers as they are.
static Value lower_float_op(Lowerer *l, const Call *call) {
    IrOp op = call->builtin->data;
    bool exact = takes_python_numbers(call), rounds = op >= IR_FLOOR && op <= IR_ROUND;
    Value weak = postponed(l, call, !rounds);
    if (weak.type)
        return weak;
    Value result = scalar_is_float(unify_arguments(l, call, !rounds, exact)->scalar)
                       ? value_map(l, op, call->args, call->count)
                       : call->args[0];
    return exact ? as_python_number(l, result) : result;
}

static Value lower_abs(Lowerer *l, const Call *call) {
    Value x = call->args[0];
    if (value_is_literal(x))
        return signbit(literal_real(x)) ? value_unary(l, OPERATOR_NEGATE, x) : x;
    Value weak = deferred_call(l, call, false);
    if (weak.type)
        return weak;
    motif_scalar scalar = values_unify(l, &x, 1)->scalar;
    return scalar_is_float(scalar) || scalar_is_signed(scalar) ? value_map(l, IR_ABS, &x, 1) : x;
}

static Value lower_operator(Lowerer *l, const Call *call) {
    if (l->is_c)
        values_unify_float(l, call->args, 2);
    return value_binary(l, call->builtin->data, call->args[0], call->args[1]);
}

// IR_MIN or IR_MAX, except that a NaN wins.
static IrValue extreme(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    if (!part_is_float(b, x))
        return part_extreme(b, op, x, y);
    IrValue plain = ir_binary(b, op, x, y);
    return ir_select(b, part_is_nan(b, x), x, ir_select(b, part_is_nan(b, y), y, plain));
}

static IrValue minimum(IrBuilder *b, const IrValue *x) {
    return extreme(b, IR_MIN, x[0], x[1]);
}

static IrValue maximum(IrBuilder *b, const IrValue *x) {
    return extreme(b, IR_MAX, x[0], x[1]);
}

static IrValue ignoring_minimum(IrBuilder *b, const IrValue *x) {
    return part_is_float(b, x[0]) ? ir_binary(b, IR_MIN, x[0], x[1]) : minimum(b, x);
}

static IrValue ignoring_maximum(IrBuilder *b, const IrValue *x) {
    return part_is_float(b, x[0]) ? ir_binary(b, IR_MAX, x[0], x[1]) : maximum(b, x);
}

static IrValue clamp(IrBuilder *b, const IrValue *x) {
    return extreme(b, IR_MIN, extreme(b, IR_MAX, x[0], x[1]), x[2]);
}

static IrValue below_zero(IrBuilder *b, IrValue x) {
    return ir_type(b, x) == MOTIF_BOOL ? ir_bool(b, false) : ir_with(b, IR_LT, x, 0);
}

static IrValue relu(IrBuilder *b, const IrValue *x) {
    return ir_select(b, below_zero(b, x[0]), part_like(b, x[0], 0), x[0]);
}

static IrValue leaky_relu(IrBuilder *b, const IrValue *x) {
    IrValue slope = x[1] ? x[1] : part_like(b, x[0], 0.01);
    return ir_select(b, below_zero(b, x[0]), ir_binary(b, IR_MUL, x[0], slope), x[0]);
}

static IrValue sign(IrBuilder *b, const IrValue *x) {
    IrValue zero = part_like(b, x[0], 0);
    IrValue unit = ir_select(b, below_zero(b, x[0]), part_like(b, x[0], -1), part_like(b, x[0], 1));
    return ir_select(b, part_is_nan(b, x[0]), x[0],
                     ir_select(b, ir_binary(b, IR_EQ, x[0], zero), zero, unit));
}

static IrValue sign_bit(IrBuilder *b, const IrValue *x) {
    return part_top_bit(b, x[0]);
}

static IrValue copy_sign(IrBuilder *b, const IrValue *x) {
    IrValue size = ir_unary(b, IR_ABS, x[0]);
    return ir_select(b, sign_bit(b, x + 1), ir_unary(b, IR_NEG, size), size);
}

static IrValue fraction(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_SUB, x[0], ir_unary(b, IR_FLOOR, x[0]));
}

static IrValue test_nan(IrBuilder *b, const IrValue *x) {
    return part_is_nan(b, x[0]);
}

static IrValue test_infinite(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_EQ, ir_unary(b, IR_ABS, x[0]), part_like(b, x[0], INFINITY));
}

static IrValue test_finite(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_LT, ir_unary(b, IR_ABS, x[0]), part_like(b, x[0], INFINITY));
}

static IrValue mix(IrBuilder *b, const IrValue *x) {
    return ir_binary(b, IR_ADD, x[0], ir_binary(b, IR_MUL, ir_binary(b, IR_SUB, x[1], x[0]), x[2]));
}

static IrValue step(IrBuilder *b, const IrValue *x) {
    return ir_convert(b, ir_scalar(ir_type(b, x[0])), ir_binary(b, IR_LE, x[0], x[1]));
}

static IrValue smoothstep(IrBuilder *b, const IrValue *x) {
    IrValue offset = ir_binary(b, IR_SUB, x[2], x[0]),
            t = ir_binary(b, IR_DIV, offset, ir_binary(b, IR_SUB, x[1], x[0]));
    t = extreme(b, IR_MIN, extreme(b, IR_MAX, t, part_like(b, t, 0)), part_like(b, t, 1));
    IrValue slope = ir_binary(b, IR_SUB, part_like(b, t, 3), ir_with(b, IR_MUL, t, 2));
    return ir_binary(b, IR_MUL, ir_binary(b, IR_MUL, t, t), slope);
}

// `data` is whether integers become floats.
static Value lower_parts(Lowerer *l, const Call *call) {
    bool exact = takes_python_numbers(call);
    Value result = builtin_map_parts(l, call, unify_arguments(l, call, call->builtin->data, exact));
    return exact ? as_python_number(l, result) : result;
}

// The same, for a function that gives a number and not a truth.
static Value lower_composed(Lowerer *l, const Call *call) {
    Value weak = postponed(l, call, call->builtin->data);
    return weak.type ? weak : lower_parts(l, call);
}

static Value lower_angle(Lowerer *l, const Call *call) {
    return value_binary(l, OPERATOR_MULTIPLY, call->args[0],
                        value_real(call->builtin->data ? M_PI / 180 : 180 / M_PI));
}

static Value lower_where(Lowerer *l, const Call *call) {
    Value *args = call->args;
    if (args[0].type->kind == TYPE_SCALAR)
        return value_select(l, value_truth(l, args[0]), args[1], args[2]);
    const Type *shape = values_unify(l, args, 1),
               *type = type_like(l, shape, values_unify(l, args + 1, 2)->scalar);
    Value operands[3] = {value_cast(l, args[0], type_like(l, shape, MOTIF_BOOL)),
                         value_cast(l, args[1], type), value_cast(l, args[2], type)};
    return value_map(l, IR_SELECT, operands, 3);
}

#define LIBRARY(name) {name, lower_library_function, 1, 1, 0, "x"}
const Builtin maths_builtins[] = {
    LIBRARY("rsqrt"),
    LIBRARY("exp"),
    LIBRARY("exp2"),
    LIBRARY("expm1"),
    LIBRARY("log"),
    LIBRARY("log2"),
    LIBRARY("log10"),
    LIBRARY("log1p"),
    LIBRARY("sin"),
    LIBRARY("cos"),
    LIBRARY("tan"),
    LIBRARY("asin"),
    LIBRARY("acos"),
    LIBRARY("atan"),
    LIBRARY("sinh"),
    LIBRARY("cosh"),
    LIBRARY("tanh"),
    LIBRARY("asinh"),
    LIBRARY("acosh"),
    LIBRARY("atanh"),
    LIBRARY("erf"),
    LIBRARY("erfc"),
    LIBRARY("cbrt"),
    LIBRARY("tgamma"),
    LIBRARY("lgamma"),
    LIBRARY("sigmoid"),
    {"atan2", lower_library_function, 2, 2, 0, "y x"},
    {"hypot", lower_library_function, 2, 2, 0, "x y"},
    {"fmod", lower_library_function, 2, 2, 0, "x y"},
    {"sqrt", lower_float_op, 1, 1, IR_SQRT, "x"},
    {"fabs", lower_float_op, 1, 1, IR_ABS, "x"},
    {"fma", lower_float_op, 3, 3, IR_FMA, "a b c"},
    {"floor", lower_float_op, 1, 1, IR_FLOOR, "x"},
    {"ceil", lower_float_op, 1, 1, IR_CEIL, "x"},
    {"trunc", lower_float_op, 1, 1, IR_TRUNC, "x"},
    {"round", lower_float_op, 1, 1, IR_ROUND, "x"},
    {"abs", lower_abs, 1, 1, 0, "x"},
    {"pow", lower_operator, 2, 2, OPERATOR_POWER, "x y"},
    {"degrees", lower_angle, 1, 1, false, "x"},
    {"radians", lower_angle, 1, 1, true, "x"},
    {"where", lower_where, 3, 3, 0, "condition x y"},
    {"minimum", lower_composed, 2, 2, false, "a b", minimum},
    {"maximum", lower_composed, 2, 2, false, "a b", maximum},
    {"fmin", lower_composed, 2, 2, false, "a b", ignoring_minimum},
    {"fmax", lower_composed, 2, 2, false, "a b", ignoring_maximum},
    {"clamp", lower_composed, 3, 3, false, "x low high", clamp},
    {"relu", lower_composed, 1, 1, false, "x", relu},
    {"leaky_relu", lower_composed, 1, 2, true, "x slope", leaky_relu},
    {"sign", lower_composed, 1, 1, false, "x", sign},
    {"signbit", lower_parts, 1, 1, true, "x", sign_bit},
    {"copysign", lower_composed, 2, 2, true, "x y", copy_sign},
    {"fract", lower_composed, 1, 1, true, "x", fraction},
    {"isnan", lower_parts, 1, 1, true, "x", test_nan},
    {"isinf", lower_parts, 1, 1, true, "x", test_infinite},
    {"isfinite", lower_parts, 1, 1, true, "x", test_finite},
    {"mix", lower_composed, 3, 3, true, "a b t", mix},
    {"step", lower_composed, 2, 2, true, "edge x", step},
    {"smoothstep", lower_composed, 3, 3, true, "low high x", smoothstep},
    {NULL}};
