// Makes values, takes them apart and converts them.
#include "front/memory.h"

#include <math.h>
#include <string.h>

IrValue *new_parts(Lowerer *l, uint32_t count) {
    return NEW_ARRAY(l->arena, IrValue, count);
}

IrValue *parts_copy(Lowerer *l, Value value) {
    return arena_copy(l->arena, value.parts, value.type->parts * sizeof(IrValue));
}

Value value_void(void) {
    return (Value){type_void()};
}

Value value_of(Lowerer *l, const Type *type, const IrValue *parts) {
    l->w.steps += type->parts / 4; // wide values count toward the limit on a kernel's size
    return (Value){type, parts};
}

Value value_scalar(Lowerer *l, IrValue scalar) {
    return (Value){type_scalar(l, ir_scalar(ir_type(l->w.b, scalar))),
                   arena_copy(l->arena, &scalar, sizeof scalar)};
}

Value value_integer(Integer integer) {
    return (Value){type_weak(false), .integer = integer};
}

Value value_real(double real) {
    return (Value){type_weak(true), .real = real};
}

Value value_python_bool(Lowerer *l, IrValue truth) {
    Value value = value_scalar(l, truth);
    value.is_python_bool = !l->is_c && ir_is_constant(l->w.b, truth, NULL);
    return value;
}

Value value_type(const Type *type) {
    return (Value){type_static(TYPE_TYPE), .named = type};
}

Value value_string(const char *string, size_t size) {
    return (Value){type_static(TYPE_STRING), .string = string, .string_size = size};
}

Value value_tuple(Lowerer *l, const Value *items, uint32_t count) {
    const Type **types = NEW_ARRAY(l->arena, const Type *, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = items[i].type;
    l->w.steps += count;
    return (Value){type_tuple(l, types, count), .items = items};
}

Value value_zero(Lowerer *l, const Type *type) {
    const Leaf *leaves = type_leaves(l, type);
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = ir_bits(l->w.b, leaves[i].scalar, 0);
    return value_from_parts(l, type, parts);
}

Value value_part(Lowerer *l, Value value, uint32_t part) {
    return value.type->kind == TYPE_SCALAR ? value : value_scalar(l, value.parts[part]);
}

const IrValue *value_parts(Lowerer *l, Value value) {
    if (value.parts)
        return value.parts;
    if (value.type->weak)
        return value_harden(l, value).parts;
    if (value.type->kind != TYPE_TUPLE)
        refuse(l, "%s exists only while compiling, so it cannot be chosen or stored at run time",
               type_text(l, value.type));
    IrValue *parts = new_parts(l, value.type->parts), *next = parts;
    for (const Value *item = value.items; item < value.items + value.type->length; item++) {
        memcpy(next, value_parts(l, *item), item->type->parts * sizeof *next);
        next += item->type->parts;
    }
    return parts;
}

Value value_from_parts(Lowerer *l, const Type *type, const IrValue *parts) {
    if (type->kind != TYPE_TUPLE)
        return value_of(l, type, parts);
    Value *items = NEW_ARRAY(l->arena, Value, type->length);
    for (uint32_t i = 0; i < type->length; parts += type->fields[i++].type->parts)
        items[i] = value_from_parts(l, type->fields[i].type, parts);
    l->w.steps += type->length;
    return (Value){type, .items = items};
}

bool value_is_constant(Lowerer *l, Value value) {
    for (uint32_t i = 0; value.type->kind == TYPE_TUPLE && i < value.type->length; i++)
        if (!value_is_constant(l, value.items[i]))
            return false;
    for (uint32_t i = 0; value.parts && i < value.type->parts; i++)
        if (!ir_is_constant(l->w.b, value.parts[i], NULL))
            return false;
    return !value.deferred && !value.reference;
}

double literal_real(Value literal) {
    return scalar_is_float(literal.type->scalar) ? literal.real : (double)literal.integer;
}

uint64_t literal_float_bits(Value literal, motif_scalar scalar) {
    if (scalar_is_float(literal.type->scalar))
        return float_to_bits(scalar, literal.real);
    // The bits that are shifted out leave a trace in the lowest, far below any float's last digit.
    Integer integer = literal.integer;
    int shift = 0;
    for (; integer != (int64_t)integer; shift++)
        integer = integer >> 1 | (integer & 1);
    uint64_t bits = integer_to_float_bits(scalar, (uint64_t)integer, true);
    return float_to_bits(scalar, ldexp(float_from_bits(scalar, bits), shift));
}

bool value_is_known_integer(Lowerer *l, Value value, Integer *integer) {
    uint64_t bits;
    if (value.type->kind != TYPE_SCALAR || scalar_is_float(value.type->scalar))
        return false;
    if (value_is_literal(value)) {
        *integer = value.integer;
        return true;
    }
    if (!value.parts || !ir_is_constant(l->w.b, value.parts[0], &bits))
        return false;
    *integer = scalar_is_signed(value.type->scalar) ? (Integer)(int64_t)bits : (Integer)bits;
    return true;
}

int64_t value_known_integer(Lowerer *l, Value value, const char *what, int64_t low, int64_t high) {
    Integer integer;
    if (!value_is_known_integer(l, value, &integer))
        refuse(l, "%s must be an integer that is known at compile time%s", what,
               l->is_c ? "" : ": a literal, a captured name or a Const[int] parameter");
    if (integer < low || integer > high)
        refuse(l, "%s must be from %lld to %lld", what, (long long)low, (long long)high);
    return (int64_t)integer;
}

bool integer_fits(Integer integer, motif_scalar scalar) {
    return integer >= (int64_t)scalar_lowest(scalar) && integer <= (Integer)scalar_highest(scalar);
}

static IrValue literal_as(Lowerer *l, Value literal, const Type *to) {
    IrBuilder *b = l->w.b;
    double real = literal_real(literal);
    if (to->scalar == MOTIF_BOOL)
        return ir_bool(b, real != 0);
    if (scalar_is_float(literal.type->scalar) && !scalar_is_float(to->scalar))
        return ir_convert(b, to->scalar, ir_float(b, MOTIF_F64, real));
    uint64_t bits = scalar_is_float(to->scalar)
                        ? literal_float_bits(literal, to->scalar)
                        : scalar_wrap(to->scalar, (uint64_t)literal.integer);
    bool fits = scalar_is_float(to->scalar)
                    ? isinf(real) || !isinf(float_from_bits(to->scalar, bits))
                    : integer_fits(literal.integer, to->scalar);
    if (fits || (to->weak && l->w.tentative))
        return ir_bits(b, to->scalar, bits);
    refuse(l,
           scalar_is_float(literal.type->scalar)
               ? "%g does not fit in %s; use a wider type"
               : "%.0f does not fit in %s; convert to a type that holds it, as in u32(x) or i64(x)",
           real, scalar_name(to->scalar));
}

static IrValue part_as(Lowerer *l, Value value, uint32_t part, const Type *to) {
    if (value.deferred)
        return deferred_build(l, value.deferred, to);
    if (!value.parts)
        return literal_as(l, value, to);
    IrValue scalar = value.parts[part];
    if (value.whole && to->scalar >= MOTIF_I64) // what holds more than an int
        scalar = to->scalar == MOTIF_U64 ? ir_convert(l->w.b, MOTIF_I64, value.whole) : value.whole;
    return ir_type(l->w.b, scalar) == to->scalar ? scalar : ir_convert(l->w.b, to->scalar, scalar);
}

static _Noreturn void refuse_conversion(Lowerer *l, const Type *from, const Type *to) {
    refuse(l, "cannot convert %s to %s%s", type_text(l, from), type_text(l, to),
           from->kind == TYPE_VIEW && type_is_number(to) ? "; index it to get one element" : "");
}

static Value cast_number(Lowerer *l, Value value, const Type *to) {
    const Type *from = value.type;
    if (from->kind != TYPE_SCALAR && (from->rows != to->rows || from->columns != to->columns))
        refuse_conversion(l, from, to);
    IrValue *parts = new_parts(l, to->parts);
    for (uint32_t i = 0; i < to->parts; i++)
        parts[i] = i && from->kind == TYPE_SCALAR ? parts[0] : part_as(l, value, i, to);
    return value_of(l, to, parts);
}

static Value convert_items(Lowerer *l, Value tuple, const Type *to) {
    Value *items = NEW_ARRAY(l->arena, Value, to->length);
    for (uint32_t i = 0; i < to->length; i++)
        items[i] = value_convert(l, tuple.items[i], to->fields[i].type);
    return (Value){to, .items = items};
}

Value value_cast(Lowerer *l, Value value, const Type *to) {
    const Type *from = value.type;
    if (from == to && !to->weak && to->kind != TYPE_TUPLE)
        return value;
    if (type_is_number(from) && type_is_number(to))
        return cast_number(l, value, to);
    if (to->kind == TYPE_VOID && l->is_c)
        return value_void();
    if (from->kind == TYPE_POINTER || to->kind == TYPE_POINTER)
        return pointer_convert(l, value, to);
    if (from->kind == TYPE_TUPLE && to->kind == TYPE_TUPLE && from->length == to->length)
        return convert_items(l, value, to);
    if (from->kind == TYPE_TUPLE && type_is_number(to) && to->kind != TYPE_SCALAR)
        return value_construct(l, to, value.items, from->length);
    bool same_view = from->kind == TYPE_VIEW && to->kind == TYPE_VIEW && from->image == to->image &&
                     from->length == to->length && type_equal(from->element, to->element);
    if (!same_view && !type_equal(from, to))
        refuse_conversion(l, from, to);
    value.type = same_view && !to->target_count ? from : to;
    return value;
}

Value value_cast_as_written(Lowerer *l, Value value, const Type *to) {
    if (value.type == type_c_bool() && to->kind == TYPE_VECTOR)
        value = value_unary(l, OPERATOR_NEGATE, value);
    return value_cast(l, value, to);
}

Value value_convert(Lowerer *l, Value value, const Type *to) {
    const Type *from = value.type;
    if (!l->is_c && type_is_number(from) && type_is_number(to) && scalar_is_float(from->scalar) &&
        !scalar_is_float(to->scalar))
        refuse(l, "%s cannot be stored as %s without a cast, since it would lose its fraction%s",
               type_text(l, from), type_text(l, to),
               advice_for_float(l, arena_format(l->arena, "; write %s(...)", type_text(l, to))));
    if (l->is_c && from->kind == TYPE_VECTOR && to->kind == TYPE_VECTOR &&
        from->scalar != to->scalar)
        refuse(l, "%s does not convert to %s by itself; write convert_%s(...)", type_text(l, from),
               type_text(l, to), type_text(l, to));
    return value_cast_as_written(l, value, to);
}

Value value_harden(Lowerer *l, Value value) {
    const Type *hard = type_harden(l, value.type);
    return hard == value.type ? value : value_cast(l, value, hard);
}

// The bits from `offset` on of a row of scalars, as an unsigned integer. Padding is zero.
static IrValue bits_at(Lowerer *l, Value value, uint32_t offset, uint32_t size) {
    IrBuilder *b = l->w.b;
    uint32_t step = scalar_size(value.type->scalar);
    motif_scalar own = scalar_integer(step, false), wanted = scalar_integer(size, false);
    IrValue result = ir_bits(b, wanted, 0);
    for (uint32_t at = offset; at < offset + size && at / step < value.type->parts; at += step) {
        IrValue bits =
            ir_with(b, IR_SHR, ir_bitcast(b, own, value.parts[at / step]), at % step * 8);
        result = ir_binary(b, IR_OR, result,
                           ir_with(b, IR_SHL, ir_convert(b, wanted, bits), (at - offset) * 8));
    }
    return result;
}

Value value_bitcast(Lowerer *l, Value value, const Type *to) {
    if (value_is_literal(value) && type_is_number(to) && !scalar_is_float(value.type->scalar))
        value = value_cast(
            l, value, type_scalar(l, scalar_integer(to->size == 8 ? 8 : 4, value.integer < 0)));
    value = value_harden(l, value);
    const Type *from = value.type;
    if (!type_is_number(from) || !type_is_number(to) || from->size != to->size ||
        from->scalar == MOTIF_BOOL || to->scalar == MOTIF_BOOL)
        refuse(l,
               "the bits of %s (%u bytes) cannot be read as %s (%u bytes); both must be numbers of "
               "one size",
               type_text(l, from), from->size, type_text(l, to), to->size);
    uint32_t size = scalar_size(to->scalar);
    IrValue *parts = new_parts(l, to->parts);
    for (uint32_t i = 0; i < to->parts; i++) {
        bool direct = size == scalar_size(from->scalar) && i < from->parts;
        parts[i] = ir_bitcast(l->w.b, to->scalar,
                              direct ? value.parts[i] : bits_at(l, value, i * size, size));
    }
    return value_of(l, to, parts);
}

static uint32_t gather(Lowerer *l, const Type *type, Value value, IrValue *parts, uint32_t count) {
    if (value.type->kind == TYPE_TUPLE) {
        for (uint32_t i = 0; i < value.type->length; i++)
            count = gather(l, type, value.items[i], parts, count);
        return count;
    }
    if (!type_is_number(value.type))
        refuse_conversion(l, value.type, type);
    for (uint32_t i = 0; i < value.type->parts; i++, count++)
        if (count < type->parts)
            parts[count] = part_as(l, value, i, type);
    return count;
}

Value value_construct(Lowerer *l, const Type *type, const Value *args, uint32_t count) {
    if (!type_is_number(type))
        refuse(l, "%s cannot be made by calling it", type_text(l, type));
    if (!count)
        return value_zero(l, type);
    if (count == 1 && (args[0].type->kind == TYPE_SCALAR || type->kind == TYPE_SCALAR)) {
        Value made = value_cast(l, args[0], type);
        made.is_python_bool = false;
        return made;
    }
    IrValue *parts = new_parts(l, type->parts);
    uint32_t given = 0;
    for (uint32_t i = 0; i < count; i++)
        given = gather(l, type, args[i], parts, given);
    if (given != type->parts)
        refuse(l, "%s takes %u scalar%s, but these arguments hold %u", type_text(l, type),
               type->parts, type->parts > 1 ? "s" : "", given);
    return value_of(l, type, parts);
}

IrValue value_truth(Lowerer *l, Value value) {
    switch (value.type->kind) {
    case TYPE_SCALAR: return part_as(l, value, 0, type_scalar(l, MOTIF_BOOL));
    case TYPE_POINTER: return ir_with(l->w.b, IR_NE, value.parts[POINTER_TARGET], 0);
    case TYPE_TUPLE: return ir_bool(l->w.b, value.type->length);
    case TYPE_STRING: return ir_bool(l->w.b, *value.string);
    default:
        if (l->is_c || !type_is_static(value.type))
            refuse(l, "%s is neither true nor false%s", type_text(l, value.type),
                   type_is_number(value.type) ? "; use any() or all()" : "");
        return ir_bool(l->w.b, value.type->kind != TYPE_VOID);
    }
}

void refuse_mixture(Lowerer *l, const char *problem, const Type *a, const Type *b) {
    const char *advice = "";
    if (a->kind == TYPE_VIEW || b->kind == TYPE_VIEW)
        advice = "; a kernel works on one element at a time, so index the buffer";
    else if (!l->is_c && (a->kind == TYPE_STRING || b->kind == TYPE_STRING))
        advice = "; a kernel makes no strings, so give print an f-string";
    else if (type_is_number(a) && type_is_number(b) &&
             (a->parts == b->parts || a->parts == 1 || b->parts == 1))
        advice = "; convert one to the type of the other";
    refuse(l, "%s %s and %s%s", problem, type_text(l, a), type_text(l, b), advice);
}

const Type *values_unify(Lowerer *l, Value *values, uint32_t count) {
    const Type *type = values[0].type;
    if (count == 1 && !type_is_number(type))
        refuse(l, "expected a number, but this is %s", type_text(l, type));
    for (uint32_t i = 1; i < count; i++) {
        const Type *next = type_is_number(type) ? type_join(l, type, values[i].type) : NULL;
        if (!next)
            refuse_mixture(l, "no type of number holds both", type, values[i].type);
        type = next;
    }
    type = type_harden(l, type);
    for (uint32_t i = 0; i < count; i++)
        values[i] = value_cast(l, values[i], type);
    return type;
}

const Type *values_unify_float(Lowerer *l, Value *values, uint32_t count) {
    motif_scalar scalar = MOTIF_VOID;
    for (uint32_t i = 0; i < count; i++)
        if (scalar_is_float(values[i].type->scalar) && !values[i].type->weak)
            scalar = scalar_promote(scalar ?: values[i].type->scalar, values[i].type->scalar);
    for (uint32_t i = 0; i < count; i++)
        if (type_is_number(values[i].type) &&
            (values[i].type->weak || !scalar_is_float(values[i].type->scalar)))
            values[i] =
                value_cast(l, values[i], type_like(l, values[i].type, scalar ? scalar : MOTIF_F32));
    return values_unify(l, values, count);
}

// So that the Python numbers among them stay weak.
static Value select_items(Lowerer *l, IrValue condition, Value then, Value otherwise) {
    Value *items = NEW_ARRAY(l->arena, Value, then.type->length);
    for (uint32_t i = 0; i < then.type->length; i++)
        items[i] = value_select(l, condition, then.items[i], otherwise.items[i]);
    return value_tuple(l, items, then.type->length);
}

Value value_select(Lowerer *l, IrValue condition, Value then, Value otherwise) {
    if (then.type->kind == TYPE_POINTER || otherwise.type->kind == TYPE_POINTER)
        pointers_unify(l, &then, &otherwise);
    const Type *type = type_join(l, then.type, otherwise.type);
    if (!type)
        refuse_mixture(l, "no one type holds both", then.type, otherwise.type);
    Value deferred = deferred_choice(l, type, condition, then, otherwise);
    if (deferred.type)
        return deferred;
    if (type->kind == TYPE_TUPLE && type_harden(l, type) != type)
        return select_items(l, condition, then, otherwise);
    const IrValue *x = value_parts(l, value_cast(l, then, type));
    const IrValue *y = value_parts(l, value_cast(l, otherwise, type));
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = ir_select(l->w.b, condition, x[i], y[i]);
    return value_from_parts(l, type, parts);
}

static Value map_parts(Lowerer *l, IrOp op, const char *callee, const Value *args, uint32_t count) {
    const Type *type = args[0].type;
    IrValue *parts = new_parts(l, type->parts), *operands = new_parts(l, count);
    for (uint32_t i = 0; i < type->parts; i++) {
        for (uint32_t j = 0; j < count; j++)
            operands[j] = value_parts(l, args[j])[args[j].type->parts > 1 ? i : 0];
        parts[i] = callee ? ir_call(l->w.b, type->scalar, callee, operands, count)
                          : ir_emit(l->w.b, (IrInst){.op = op, .count = count, .args = operands});
    }
    motif_scalar scalar = ir_scalar(ir_type(l->w.b, parts[0]));
    return value_of(l, scalar == type->scalar ? type : type_like(l, type, scalar), parts);
}

Value value_map(Lowerer *l, IrOp op, const Value *args, uint32_t count) {
    return map_parts(l, op, NULL, args, count);
}

Value value_map_call(Lowerer *l, const char *callee, const Value *args, uint32_t count) {
    return map_parts(l, IR_CALL, callee, args, count);
}

Value value_from_truths(Lowerer *l, const Type *compared, const IrValue *truths) {
    Value result = value_of(l, type_like(l, compared, MOTIF_BOOL), truths);
    if (!l->is_c || compared->kind == TYPE_SCALAR)
        return result;
    result = value_cast(
        l, result, type_like(l, compared, scalar_integer(scalar_size(compared->scalar), true)));
    return value_map(l, IR_NEG, &result, 1);
}
