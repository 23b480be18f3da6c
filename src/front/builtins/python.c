// Functions of Python, math and NumPy that Motif has no name for, or that mean something else
// there.
#include "front/memory.h"

#include <math.h>

static Value lower_len(Lowerer *l, const Call *call) {
    if (call->args[0].type->kind == TYPE_VIEW)
        return value_scalar(l, view_length(call->args[0], 0));
    uint32_t count;
    value_items(l, call->args[0], &count);
    return value_integer(count);
}

static Value rounded(Lowerer *l, Value x) {
    return value_is_literal(x) ? value_real(nearbyint(x.real)) : builtin_call(l, "round", &x, 1);
}

// As NumPy does it, which only ever scales by a whole power of ten.
static Value round_to_digits(Lowerer *l, const Call *call) {
    Value x = call->args[0];
    int64_t digits = value_known_integer(l, call->args[1], "the number of digits", -30, 30);
    Value scale = value_real(pow(10, fabs((double)digits)));
    if (type_is_integer(x.type))
        return digits >= 0 ? x
                           : call_written(l, call->node, "round_integer",
                                          (Value[]){x, value_integer((Integer)scale.real)}, 2);
    x = rounded(l, value_binary(l, digits < 0 ? OPERATOR_DIVIDE : OPERATOR_MULTIPLY, x, scale));
    return value_binary(l, digits < 0 ? OPERATOR_MULTIPLY : OPERATOR_DIVIDE, x, scale);
}

// Python's round, floor, ceil and trunc give an int. A Python int has no limit, so one that goes
// straight on to a float or to 64 bits does not saturate on the way.
static Value lower_to_integer(Lowerer *l, const Call *call) {
    Value x = call->args[0];
    IrOp op = call->builtin->data;
    if (call->count > 1)
        return round_to_digits(l, call);
    if (type_is_number(x.type) && !scalar_is_float(x.type->scalar))
        return x;
    if (value_is_literal(x) && fabs(x.real) < 0x1p64)
        return value_integer((Integer)(op == IR_FLOOR   ? floor
                                       : op == IR_CEIL  ? ceil
                                       : op == IR_TRUNC ? trunc
                                                        : nearbyint)(x.real));
    const Type *type = values_unify(l, &x, 1);
    Value whole = value_map(l, op, &x, 1);
    if (type->kind != TYPE_SCALAR)
        return whole;
    Value integer = value_cast(l, whole, type_scalar(l, MOTIF_I32));
    integer.whole =
        value_binary(l, OPERATOR_ADD, whole, value_real(0)).parts[0]; // an int has no -0
    return integer;
}

static Value lower_divmod(Lowerer *l, const Call *call) {
    Value *results = NEW_ARRAY(l->arena, Value, 2);
    results[0] = value_binary(l, OPERATOR_FLOOR_DIVIDE, call->args[0], call->args[1]);
    results[1] = value_binary(l, OPERATOR_REMAINDER, call->args[0], call->args[1]);
    return value_tuple(l, results, 2);
}

static Value lower_operator(Lowerer *l, const Call *call) {
    Operator op = call->builtin->data;
    return op >= OPERATOR_NEGATE ? value_unary(l, op, call->args[0])
                                 : value_binary(l, op, call->args[0], call->args[call->count - 1]);
}

// Calls Motif's function `name` on behalf of `call`, whose own name says whose rules apply.
static Value call_as(Lowerer *l, const Call *call, const char *name, Value *args, uint32_t count) {
    Function function = {.builtin = builtin_find(name), .name = call->name};
    return call_value(l, value_function(l, function), call->node, args, NULL, count);
}

static Value lower_fmod(Lowerer *l, const Call *call) {
    Value *args = call->args;
    if (!scalar_is_integer(args[0].type->scalar) || !scalar_is_integer(args[1].type->scalar))
        return call_as(l, call, "fmod", args, 2);
    values_unify(l, args, 2);
    return value_map(l, IR_REM, args, 2);
}

static Value lower_float_power(Lowerer *l, const Call *call) {
    return value_binary(l, OPERATOR_POWER,
                        value_binary(l, OPERATOR_MULTIPLY, call->args[0], value_real(1)),
                        call->args[1]);
}

static Value lower_logarithm(Lowerer *l, const Call *call) {
    Value result = call_as(l, call, "log", call->args, 1);
    return call->count == 1 ? result
                            : value_binary(l, OPERATOR_DIVIDE, result,
                                           call_as(l, call, "log", call->args + 1, 1));
}

static Value lower_hypot(Lowerer *l, const Call *call) {
    Value pair[2] = {call->args[0], value_real(0)};
    for (uint32_t i = call->count > 1; i < call->count; i++) {
        pair[1] = i ? call->args[i] : pair[1];
        pair[0] = call_as(l, call, "hypot", pair, 2);
    }
    return pair[0];
}

static uint32_t rank_of(const Type *type) {
    if (type->kind == TYPE_VIEW)
        return type->length + rank_of(type->element);
    if (type->kind == TYPE_TUPLE)
        return 1 + (type->length ? rank_of(type->fields[0].type) : 0);
    return (type->rows > 1) + (type->columns > 1);
}

static Value lower_rank(Lowerer *l, const Call *call) {
    (void)l;
    return value_integer(rank_of(call->args[0].type));
}

static Value lower_tuple(Lowerer *l, const Call *call) {
    uint32_t count;
    const Value *items = value_items(l, call->args[0], &count);
    return value_tuple(l, items, count);
}

static Value lower_type_of(Lowerer *l, const Call *call) {
    return value_type(type_harden(l, call->args[0].type));
}

static Value refuse_indirect(Lowerer *l, const Call *call) {
    refuse(l, "%s() must be called directly", call->name);
}

const Builtin python_builtins[] = {
    {"builtins.len", lower_len, 1, 1},
    {"builtins.round", lower_to_integer, 1, 2, IR_ROUND, "number ndigits"},
    {"builtins.divmod", lower_divmod, 2, 2},
    {"builtins.pow", lower_operator, 2, 2, OPERATOR_POWER},
    {"builtins.tuple", lower_tuple, 1, 1},
    {"builtins.type", lower_type_of, 1, 1},
    {"builtins.print", refuse_indirect, 0, ANY_COUNT},
    {"builtins.range", refuse_indirect, 0, ANY_COUNT},
    {"builtins.enumerate", refuse_indirect, 0, ANY_COUNT},
    {"builtins.reversed", refuse_indirect, 0, ANY_COUNT},
    {"builtins.zip", refuse_indirect, 0, ANY_COUNT},
    {"math.floor", lower_to_integer, 1, 1, IR_FLOOR},
    {"math.ceil", lower_to_integer, 1, 1, IR_CEIL},
    {"math.trunc", lower_to_integer, 1, 1, IR_TRUNC},
    {"math.pow", lower_float_power, 2, 2},
    {"math.hypot", lower_hypot, 1, ANY_COUNT},
    {"math.log", lower_logarithm, 1, 2},
    {"numpy.ndim", lower_rank, 1, 1},
    {"numpy.add", lower_operator, 2, 2, OPERATOR_ADD},
    {"numpy.subtract", lower_operator, 2, 2, OPERATOR_SUBTRACT},
    {"numpy.multiply", lower_operator, 2, 2, OPERATOR_MULTIPLY},
    {"numpy.divide", lower_operator, 2, 2, OPERATOR_DIVIDE},
    {"numpy.floor_divide", lower_operator, 2, 2, OPERATOR_FLOOR_DIVIDE},
    {"numpy.fmod", lower_fmod, 2, 2},
    {"numpy.mod", lower_operator, 2, 2, OPERATOR_REMAINDER},
    {"numpy.remainder", lower_operator, 2, 2, OPERATOR_REMAINDER},
    {"numpy.negative", lower_operator, 1, 1, OPERATOR_NEGATE},
    {"numpy.square", lower_operator, 1, 1, OPERATOR_MULTIPLY},
    {NULL}};
