// The operators on values. Where the languages differ, `is_c` decides.
#include "front/memory.h"

#include <math.h>
#include <string.h>

// Up to here a chain of products is as accurate as pow() has to be.
enum { MAX_EXPANDED_POWER = 4 };

void refuse_operands(Lowerer *l, Operator op, Value x, Value y) {
    refuse_mixture(l, arena_format(l->arena, "'%s' does not apply to", operator_spelling(op)),
                   x.type, y.type);
}

static IrValue compare_scalars(IrBuilder *b, Operator op, IrValue x, IrValue y) {
    switch (op) {
    case OPERATOR_EQUAL: return ir_binary(b, IR_EQ, x, y);
    case OPERATOR_NOT_EQUAL: return ir_binary(b, IR_NE, x, y);
    case OPERATOR_LESS: return ir_binary(b, IR_LT, x, y);
    case OPERATOR_LESS_EQUAL: return ir_binary(b, IR_LE, x, y);
    case OPERATOR_GREATER: return ir_binary(b, IR_LT, y, x);
    default: return ir_binary(b, IR_LE, y, x);
    }
}

// Of a u64 and a signed integer, which no type holds both of.
static IrValue compare_across_signs(Lowerer *l, Operator op, Value x, Value y) {
    IrBuilder *b = l->w.b;
    bool x_signed = scalar_is_signed(x.type->scalar);
    IrValue p = value_parts(l, x)[0], q = value_parts(l, y)[0];
    IrValue negative = ir_with(b, IR_LT, x_signed ? p : q, 0);
    Value if_negative = literal_binary(l, op, value_integer(!x_signed), value_integer(x_signed));
    p = ir_convert(b, MOTIF_U64, p);
    q = ir_convert(b, MOTIF_U64, q);
    return ir_select(b, negative, if_negative.parts[0], compare_scalars(b, op, p, q));
}

static bool is_beyond(Value literal, const Type *type) {
    return value_is_literal(literal) && type_is_integer(literal.type) &&
           scalar_is_integer(type->scalar) && !integer_fits(literal.integer, type->scalar);
}

static IrValue compare_numbers(Lowerer *l, Operator op, Value x, Value y) {
    if (is_beyond(y, x.type))
        return literal_binary(l, op, value_integer(0), y).parts[0];
    if (is_beyond(x, y.type))
        return literal_binary(l, op, x, value_integer(0)).parts[0];
    x = value_is_literal(x) || scalar_is_float(x.type->scalar) ? x : value_harden(l, x);
    y = value_is_literal(y) || scalar_is_float(y.type->scalar) ? y : value_harden(l, y);
    const Type *type = type_promote(l, x.type, y.type);
    if (!type)
        return compare_across_signs(l, op, x, y);
    if (type->scalar == MOTIF_BOOL && op > OPERATOR_NOT_EQUAL)
        type = type_scalar(l, MOTIF_I32);
    IrValue first = value_cast(l, x, type).parts[0];
    return compare_scalars(l->w.b, op, first, value_cast(l, y, type).parts[0]);
}

static Value compare(Lowerer *l, Operator op, Value x, Value y) {
    if (x.type->kind == TYPE_SCALAR && y.type->kind == TYPE_SCALAR)
        return value_scalar(l, compare_numbers(l, op, x, y));
    const Type *type = type_promote(l, x.type, y.type);
    if (!type)
        refuse_operands(l, op, x, y);
    if (l->is_c) {
        x = value_cast(l, x, type);
        y = value_cast(l, y, type);
    }
    IrValue *truths = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        truths[i] = compare_numbers(l, op, value_part(l, x, i), value_part(l, y, i));
    return value_from_truths(l, type, truths);
}

static IrValue truth_of(Lowerer *l, Operator op, Value x, Value y) {
    return value_truth(l, value_binary(l, op, x, y));
}

static bool same_function(const Function *f, const Function *g) {
    return f->node == g->node && f->builtin == g->builtin && f->enclosing == g->enclosing &&
           f->self == g->self && f->defaults == g->defaults &&
           (!f->node || f->namespace == g->namespace);
}

// For what is not two numbers.
static IrValue equal(Lowerer *l, Value x, Value y) {
    IrBuilder *b = l->w.b;
    if (x.type->kind != y.type->kind || x.type->length != y.type->length)
        return ir_bool(b, false);
    switch (x.type->kind) {
    case TYPE_VOID: return ir_bool(b, true);
    case TYPE_STRING: return ir_bool(b, !strcmp(x.string, y.string));
    case TYPE_TYPE: return ir_bool(b, type_equal(x.named, y.named));
    case TYPE_FUNCTION: return ir_bool(b, same_function(x.function, y.function));
    case TYPE_NAMESPACE: return ir_bool(b, x.namespace == y.namespace);
    default: break;
    }
    IrValue all = ir_bool(b, true);
    for (uint32_t i = 0; i < x.type->length; i++)
        all = ir_binary(b, IR_AND, all, truth_of(l, OPERATOR_EQUAL, x.items[i], y.items[i]));
    return all;
}

static IrValue contains(Lowerer *l, Value whole, Value item) {
    uint32_t count;
    const Value *items = value_items(l, whole, &count);
    IrValue any = ir_bool(l->w.b, false);
    for (uint32_t i = 0; i < count; i++)
        any = ir_binary(l->w.b, IR_OR, any, truth_of(l, OPERATOR_EQUAL, item, items[i]));
    return any;
}

static Value join_tuples(Lowerer *l, Value first, Value second, int64_t repeats) {
    uint32_t each = first.type->length, count = each * (uint32_t)repeats + second.type->length;
    Value *items = NEW_ARRAY(l->arena, Value, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = i < each * repeats ? first.items[i % each] : second.items[i - each * repeats];
    return value_tuple(l, items, count);
}

// Python's operators on tuples and on what exists only while compiling.
static Value object_binary(Lowerer *l, Operator op, Value x, Value y) {
    if (op < OPERATOR_IS && x.type->kind != TYPE_VOID && y.type->kind != TYPE_VOID) {
        x = value_plain(l, x);
        y = value_plain(l, y);
    }
    bool tuples = x.type->kind == TYPE_TUPLE && y.type->kind == TYPE_TUPLE;
    bool comparable = type_is_static(x.type) || type_is_static(y.type);
    bool negated = op == OPERATOR_NOT_EQUAL || op == OPERATOR_IS_NOT || op == OPERATOR_NOT_IN;
    IrValue truth;
    if (op == OPERATOR_IN || op == OPERATOR_NOT_IN)
        truth = contains(l, y, x);
    else if ((op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL) && (tuples || comparable))
        truth = equal(l, x, y);
    else if (op >= OPERATOR_IS && comparable)
        truth = equal(l, x, y);
    else if (op >= OPERATOR_IS && x.type->scalar == MOTIF_BOOL && y.type->scalar == MOTIF_BOOL)
        truth = truth_of(l, OPERATOR_EQUAL, x, y);
    else if (op == OPERATOR_ADD && tuples)
        return join_tuples(l, x, y, 1);
    else if (op == OPERATOR_MULTIPLY && y.type->kind == TYPE_TUPLE && type_is_integer(x.type))
        return object_binary(l, op, y, x);
    else if (op == OPERATOR_MULTIPLY && x.type->kind == TYPE_TUPLE && type_is_integer(y.type))
        return join_tuples(l, x, value_tuple(l, NULL, 0),
                           value_known_integer(l, y, "the number of repeats", 0,
                                               MAX_PARTS / (x.type->length ? x.type->length : 1)));
    else if (op >= OPERATOR_IS)
        refuse(l, "'%s' does not apply to %s; compare numbers and enum members with '%s'",
               operator_spelling(op), type_text(l, x.type), negated ? "!=" : "==");
    else
        refuse_operands(l, op, x, y);
    return value_python_bool(l, negated ? ir_unary(l->w.b, IR_NOT, truth) : truth);
}

// Python's divmod, as NumPy computes it.
static IrValue float_divmod(IrBuilder *b, Operator op, IrValue x, IrValue y) {
    IrType type = ir_type(b, x);
    IrValue zero = ir_float(b, type, 0), rest = ir_call(b, type, "fmod", (IrValue[]){x, y}, 2);
    IrValue exact = ir_binary(b, IR_EQ, rest, zero), y_negative = ir_binary(b, IR_LT, y, zero);
    IrValue signs_differ = ir_binary(b, IR_XOR, ir_binary(b, IR_LT, rest, zero), y_negative);
    IrValue adjusted = ir_binary(b, IR_AND, ir_unary(b, IR_NOT, exact), signs_differ);
    if (op == OPERATOR_REMAINDER) {
        IrValue signed_zero = ir_select(b, y_negative, ir_float(b, type, -0.0), zero);
        return ir_select(b, exact, signed_zero,
                         ir_select(b, adjusted, ir_binary(b, IR_ADD, rest, y), rest));
    }
    IrValue quotient = ir_binary(b, IR_DIV, ir_binary(b, IR_SUB, x, rest), y);
    quotient = ir_select(b, adjusted, ir_with(b, IR_SUB, quotient, 1), quotient);
    IrValue whole = ir_unary(b, IR_FLOOR, quotient);
    IrValue up = ir_binary(b, IR_LT, ir_float(b, type, 0.5), ir_binary(b, IR_SUB, quotient, whole));
    whole = ir_select(b, up, ir_with(b, IR_ADD, whole, 1), whole);
    IrValue plain = ir_binary(b, IR_DIV, x, y);
    whole =
        ir_select(b, ir_binary(b, IR_EQ, quotient, zero), ir_binary(b, IR_MUL, plain, zero), whole);
    return ir_select(b, ir_binary(b, IR_EQ, y, zero), plain, whole);
}

static IrValue repeated_product(IrBuilder *b, IrValue x, uint64_t exponent) {
    if (exponent < 2)
        return exponent ? x : ir_int(b, ir_type(b, x), 1);
    IrValue even = repeated_product(b, ir_binary(b, IR_MUL, x, x), exponent / 2);
    return exponent % 2 ? ir_binary(b, IR_MUL, even, x) : even;
}

static IrValue float_power(IrBuilder *b, IrValue x, IrValue y) {
    motif_scalar type = ir_scalar(ir_type(b, x));
    uint64_t bits;
    double exponent = ir_is_constant(b, y, &bits) ? float_from_bits(type, bits) : NAN;
    if (exponent >= 0 && exponent <= MAX_EXPANDED_POWER && exponent == floor(exponent))
        return repeated_product(b, x, (uint64_t)exponent);
    if (exponent == -1)
        return ir_binary(b, IR_DIV, ir_float(b, type, 1), x);
    if (exponent != 0.5)
        return ir_call(b, type, "pow", (IrValue[]){x, y}, 2);
    IrValue lowest = ir_binary(b, IR_EQ, x, ir_float(b, type, -INFINITY));
    return ir_unary(b, IR_ABS, ir_select(b, lowest, x, ir_unary(b, IR_SQRT, x)));
}

// A negative exponent gives the whole part of the true result.
static IrValue integer_power(IrBuilder *b, IrValue x, IrValue y) {
    IrType type = ir_type(b, x);
    uint64_t exponent;
    if (ir_is_constant(b, y, &exponent) && (int64_t)exponent >= 0)
        return repeated_product(b, x, exponent);
    IrValue bits = ir_convert(b, scalar_integer(scalar_size(ir_scalar(type)), false), y);
    IrValue carries[3] = {ir_int(b, type, 1), x, bits}, result;
    ir_loop(b, carries, 3, carries);
    ir_break(b, ir_with(b, IR_EQ, carries[2], 0), carries, 1);
    IrValue odd = ir_with(b, IR_NE, ir_with(b, IR_AND, carries[2], 1), 0);
    IrValue next[3] = {ir_select(b, odd, ir_binary(b, IR_MUL, carries[0], carries[1]), carries[0])};
    next[1] = ir_binary(b, IR_MUL, carries[1], carries[1]);
    next[2] = ir_with(b, IR_SHR, carries[2], 1);
    ir_end_loop(b, next, &result);
    IrValue negative = ir_with(b, IR_LT, y, 0);
    IrValue vanishes = ir_binary(b, IR_AND, negative, ir_with(b, IR_NE, ir_unary(b, IR_ABS, x), 1));
    return ir_select(b, vanishes, ir_int(b, type, 0), result);
}

IrValue scalar_arithmetic(Lowerer *l, Operator op, IrValue x, IrValue y) {
    static const uint8_t ops[OPERATOR_COUNT] = {[OPERATOR_ADD] = IR_ADD,
                                                [OPERATOR_SUBTRACT] = IR_SUB,
                                                [OPERATOR_MULTIPLY] = IR_MUL,
                                                [OPERATOR_DIVIDE] = IR_DIV,
                                                [OPERATOR_FLOOR_DIVIDE] = IR_FLOOR_DIV,
                                                [OPERATOR_REMAINDER] = IR_FLOOR_MOD,
                                                [OPERATOR_BIT_AND] = IR_AND,
                                                [OPERATOR_BIT_OR] = IR_OR,
                                                [OPERATOR_BIT_XOR] = IR_XOR,
                                                [OPERATOR_SHIFT_LEFT] = IR_SHL,
                                                [OPERATOR_SHIFT_RIGHT] = IR_SHR};
    IrBuilder *b = l->w.b;
    motif_scalar type = ir_scalar(ir_type(b, x));
    if (op == OPERATOR_POWER)
        return scalar_is_float(type) ? float_power(b, x, y) : integer_power(b, x, y);
    if (scalar_is_float(type) && (op == OPERATOR_FLOOR_DIVIDE || op == OPERATOR_REMAINDER))
        return float_divmod(b, op, x, y);
    if (type == MOTIF_BOOL && op <= OPERATOR_MULTIPLY)
        return ir_binary(b, op == OPERATOR_ADD ? IR_OR : IR_AND, x, y);
    if (l->is_c && op == OPERATOR_REMAINDER)
        return ir_binary(b, IR_REM, x, y);
    if (l->is_c && op >= OPERATOR_SHIFT_LEFT)
        y = ir_with(b, IR_AND, y, 8 * scalar_size(type) - 1);
    return ir_binary(b, ops[op], x, y);
}

static const Type *arithmetic_type(Lowerer *l, Operator op, const Type *x, const Type *y) {
    bool integers = !scalar_is_float(x->scalar) && !scalar_is_float(y->scalar);
    if (!integers && (op >= OPERATOR_BIT_AND || (l->is_c && op == OPERATOR_REMAINDER)))
        refuse(l, "'%s' needs integers, and is given %s%s", operator_spelling(op),
               type_text(l, scalar_is_float(x->scalar) ? x : y),
               op == OPERATOR_REMAINDER
                   ? "; use fmod()"
                   : advice_for_float(
                         l, op == OPERATOR_BIT_XOR && !l->is_c ? "; a power is written '**'" : ""));
    if (l->is_c && op >= OPERATOR_SHIFT_LEFT)
        return type_promote(l, x, type_like(l, y, x->scalar));
    if (!l->is_c && integers && op == OPERATOR_DIVIDE)
        return x->weak && y->weak
                   ? type_weak(true)
                   : type_promote(l, type_like(l, x, MOTIF_F32), type_like(l, y, MOTIF_F32));
    const Type *type = type_promote(l, x, y);
    bool logical = op == OPERATOR_ADD || op == OPERATOR_MULTIPLY ||
                   (op >= OPERATOR_BIT_AND && op <= OPERATOR_BIT_XOR);
    return type && type->scalar == MOTIF_BOOL && !logical ? type_like(l, type, MOTIF_I32) : type;
}

static bool is_matrix_product(Lowerer *l, Operator op, const Type *x, const Type *y) {
    if (op != OPERATOR_MULTIPLY || !l->is_c || x->kind == TYPE_SCALAR || y->kind == TYPE_SCALAR)
        return op == OPERATOR_MATMUL;
    return x->kind == TYPE_MATRIX || y->kind == TYPE_MATRIX || x->kind == TYPE_QUATERNION;
}

// Any other value is returned as it is.
static Value python_bool_as_integer(Lowerer *l, Value x) {
    return x.is_python_bool ? value_integer(known_truth(l, x.parts[0])) : x;
}

static Value python_bool_binary(Lowerer *l, Operator op, Value x, Value y) {
    Value result = value_binary(l, op, python_bool_as_integer(l, x), python_bool_as_integer(l, y));
    bool is_logical = op >= OPERATOR_BIT_AND && op <= OPERATOR_BIT_XOR;
    return is_logical && x.is_python_bool && y.is_python_bool
               ? value_python_bool(l, value_truth(l, result))
               : result;
}

Value value_binary(Lowerer *l, Operator op, Value x, Value y) {
    if (x.type->kind == TYPE_POINTER || y.type->kind == TYPE_POINTER)
        return pointer_binary(l, op, x, y);
    if (!type_is_number(x.type) || !type_is_number(y.type) || op >= OPERATOR_IS)
        return object_binary(l, op, x, y);
    if (op == OPERATOR_MULTIPLY && x.type->kind == TYPE_QUATERNION &&
        y.type->kind == TYPE_QUATERNION)
        return quaternion_product(l, x, y);
    if (is_matrix_product(l, op, x.type, y.type))
        return value_matmul(l, x, y);
    if (!l->is_c && ((x.is_python_bool && (y.is_python_bool || y.type->weak)) ||
                     (x.type->weak && y.is_python_bool)))
        return python_bool_binary(l, op, x, y);
    if (value_is_literal(x) && value_is_literal(y))
        return literal_binary(l, op, x, y);
    if (op >= OPERATOR_EQUAL)
        return compare(l, op, x, y);
    const Type *type = arithmetic_type(l, op, x.type, y.type);
    if (!type)
        refuse_operands(l, op, x, y);
    Value deferred = deferred_arithmetic(l, type, op, x, y);
    if (deferred.type)
        return deferred;
    const IrValue *p = value_cast(l, x, type).parts, *q = value_cast(l, y, type).parts;
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = scalar_arithmetic(l, op, p[i], q[i]);
    return value_of(l, type, parts);
}

static Value literal_unary(Operator op, Value x) {
    if (op == OPERATOR_PLUS)
        return x;
    if (scalar_is_float(x.type->scalar))
        return value_real(-x.real);
    return value_integer(op == OPERATOR_NEGATE ? -x.integer : ~x.integer);
}

Value value_unary(Lowerer *l, Operator op, Value x) {
    if (op == OPERATOR_NOT && l->is_c && x.type->kind == TYPE_VECTOR)
        return compare(l, OPERATOR_EQUAL, x, value_integer(0));
    if (op == OPERATOR_NOT)
        return value_scalar(l, ir_unary(l->w.b, IR_NOT, value_truth(l, x)));
    if (!type_is_number(x.type) || (op == OPERATOR_INVERT && scalar_is_float(x.type->scalar)))
        refuse(l, "'%s' does not apply to %s", operator_spelling(op), type_text(l, x.type));
    x = l->is_c ? x : python_bool_as_integer(l, x);
    if (value_is_literal(x))
        return literal_unary(op, x);
    Value deferred =
        op == OPERATOR_NEGATE ? deferred_arithmetic(l, x.type, op, x, value_void()) : (Value){0};
    if (deferred.type)
        return deferred;
    if (l->is_c)
        x = value_cast(l, x, type_promote(l, x.type, x.type));
    else if (x.type->scalar == MOTIF_BOOL && op != OPERATOR_INVERT)
        x = value_cast(l, x, type_like(l, x.type, MOTIF_I32));
    return op == OPERATOR_PLUS ? x : value_map(l, op == OPERATOR_NEGATE ? IR_NEG : IR_NOT, &x, 1);
}
