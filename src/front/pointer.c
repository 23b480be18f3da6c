// C's pointers: a storage, and an index that counts units of so many bytes. The unit starts as the
// size of an element, and shrinks only when a cast or the address of a field calls for it.
#include "front/memory.h"

#include "base/integer.h"

static Value make_pointer(Lowerer *l, const Type *type, IrValue target, IrValue index) {
    IrValue parts[POINTER_PARTS] = {target, index};
    return value_of(l, type, arena_copy(l->arena, parts, sizeof parts));
}

static uint32_t element_size(const Type *element) {
    return (uint32_t)max_of(element->size, 1);
}

// The index in another unit, which divides this one.
static IrValue index_in(Lowerer *l, Value pointer, uint32_t unit) {
    uint32_t factor = unit ? pointer.type->unit / unit : 0;
    return ir_with(l->w.b, IR_MUL, pointer.parts[POINTER_INDEX], factor);
}

// To an `element` at byte index * unit + offset.
static Value aimed(Lowerer *l, const Type *through, const Type *element, IrValue target,
                   IrValue index, uint32_t offset) {
    IrBuilder *b = l->w.b;
    Type *type = type_copy(l, type_pointer(l, element, through->space, through->read_only));
    type->targets = through->targets;
    type->target_count = through->target_count;
    if (!through->unit) // it is null
        return make_pointer(l, type, target, index);
    uint64_t known;
    if (ir_is_constant(b, index, &known) && known <= MAX_ARRAY_BYTES / through->unit) {
        uint32_t bytes = (uint32_t)known * through->unit + offset;
        type->unit = common_divisor(element->size ? element->size : through->unit, bytes);
        return make_pointer(l, type, target, ir_i32(b, bytes / type->unit));
    }
    type->unit = common_divisor(common_divisor(through->unit, element->size), offset);
    index = ir_with(b, IR_MUL, index, through->unit / type->unit);
    return make_pointer(l, type, target, ir_with(b, IR_ADD, index, offset / type->unit));
}

// An index that no i32 holds becomes one that is out of every range.
static IrValue narrowed(IrBuilder *b, IrValue index) {
    IrValue narrow = ir_convert(b, MOTIF_I32, index);
    if (ir_type(b, index) == MOTIF_I32)
        return index;
    IrValue fits = ir_binary(b, IR_EQ, ir_convert(b, MOTIF_I64, narrow), index);
    return ir_select(b, fits, narrow, ir_i32(b, INT32_MIN));
}

Value pointer_to(Lowerer *l, Value place) {
    const Reference *reference = place.reference;
    if (!reference || reference->alternative || (reference->lanes && place.type->parts > 1))
        refuse(l, "this has no address; put it in a variable first");
    if (reference->slot && place.type->kind == TYPE_POINTER)
        reference->slot->escapes = l->w.changed = true;
    uint32_t offset =
        reference->offset + (reference->lanes ? reference->lanes[0] * place.type->size : 0);
    return aimed(l, reference->through, place.type, reference->target,
                 narrowed(l->w.b, reference->index), offset);
}

Value string_as_pointer(Lowerer *l, Value value) {
    if (value.type->kind != TYPE_STRING)
        return value;
    const Type *type = type_array(l, type_scalar(l, MOTIF_I8), value.string_size + 1);
    l->w.steps += type->size / 64;
    return load(l, reference_to_storage(l, type, storage_table(l, "a string", type, value.string)));
}

Value pointer_cast(Lowerer *l, Value pointer, const Type *element) {
    if (pointer.type->kind != TYPE_POINTER)
        refuse(l, "expected a pointer, but this is %s", type_text(l, pointer.type));
    return aimed(l, pointer.type, element, pointer.parts[POINTER_TARGET],
                 pointer.parts[POINTER_INDEX], 0);
}

Value pointer_target(Lowerer *l, Value pointer, Value elements) {
    IrBuilder *b = l->w.b;
    pointer = string_as_pointer(l, pointer);
    if (pointer.type->kind != TYPE_POINTER)
        refuse(l, "expected a pointer or an array, but this is %s%s", type_text(l, pointer.type),
               pointer.type->kind == TYPE_STRUCT ? "; its fields follow a '.'" : "");
    if (elements.type->kind != TYPE_SCALAR || scalar_is_float(elements.type->scalar))
        refuse(l, "an index must be an integer, but this is %s", type_text(l, elements.type));
    const Type *element = pointer.type->element;
    if (pointer.type->unit && element_size(element) % pointer.type->unit) {
        Type *finer = type_copy(l, pointer.type);
        finer->unit = common_divisor(finer->unit, element_size(element));
        pointer = make_pointer(l, finer, pointer.parts[POINTER_TARGET],
                               index_in(l, pointer, finer->unit));
    }
    motif_scalar scalar = scalar_size(elements.type->scalar) == 8 ? MOTIF_I64 : MOTIF_I32;
    IrValue step = value_cast(l, elements, type_scalar(l, scalar)).parts[0];
    step = ir_with(b, IR_MUL, step,
                   pointer.type->unit ? element_size(element) / pointer.type->unit : 0);
    IrValue index = ir_binary(b, IR_ADD, ir_convert(b, scalar, pointer.parts[POINTER_INDEX]), step);
    return reference_to(l, element,
                        (Reference){pointer.type, pointer.parts[POINTER_TARGET], index});
}

Value pointer_add(Lowerer *l, Value pointer, Value elements) {
    const Reference *reference = pointer_target(l, pointer, elements).reference;
    return make_pointer(l, reference->through, reference->target,
                        narrowed(l->w.b, reference->index));
}

Value pointer_load(Lowerer *l, Value pointer) {
    return load(l, pointer_target(l, pointer, value_integer(0)));
}

void pointer_store(Lowerer *l, Value pointer, Value value) {
    store(l, pointer_target(l, pointer, value_integer(0)), value);
}

Value pointer_atomic(Lowerer *l, IrCombine combine, Value pointer, Value value, Value expected) {
    return reference_atomic(l, combine, pointer_target(l, pointer, value_integer(0)), value,
                            expected);
}

static Value null_pointer(Lowerer *l, Value zero, const Type *to) {
    Integer integer;
    if (!value_is_known_integer(l, zero, &integer) || integer)
        refuse(l, "cannot convert %s to a pointer; pointers come from parameters, arrays and '&'",
               type_text(l, zero.type));
    return value_zero(l, type_aimed(l, to, 0, 0));
}

Value pointer_convert(Lowerer *l, Value value, const Type *to) {
    if (to->kind == TYPE_SCALAR && to->scalar == MOTIF_BOOL)
        return value_scalar(l, value_truth(l, value));
    if (to->kind != TYPE_POINTER)
        refuse(l, "cannot convert a pointer to %s; subtract two pointers to get a distance",
               type_text(l, to));
    value = string_as_pointer(l, value);
    if (value.type->kind != TYPE_POINTER)
        value = null_pointer(l, value, to);
    if (to->space && value.type->space &&
        (to->space == ADDRESS_LOCAL) != (value.type->space == ADDRESS_LOCAL) && value.type->unit)
        refuse(l, "cannot convert %s to %s, which is in another address space",
               type_text(l, value.type), type_text(l, to));
    if (to->target_count) // the type of a variable, which already covers the value
        return make_pointer(l, to, value.parts[POINTER_TARGET], index_in(l, value, to->unit));
    if (to->element->size != value.type->element->size)
        value = pointer_cast(l, value, to->element);
    Type *type = type_copy(l, value.type);
    type->element = to->element;
    type->read_only = to->read_only;
    return value_of(l, type, value.parts);
}

void pointers_unify(Lowerer *l, Value *x, Value *y) {
    if (x->type->kind != TYPE_POINTER)
        *x = null_pointer(l, *x, y->type);
    if (y->type->kind != TYPE_POINTER)
        *y = null_pointer(l, *y, x->type);
    const Type *type = type_join(l, x->type, y->type);
    *x = make_pointer(l, type, x->parts[POINTER_TARGET], index_in(l, *x, type->unit));
    *y = make_pointer(l, type, y->parts[POINTER_TARGET], index_in(l, *y, type->unit));
}

Value pointer_binary(Lowerer *l, Operator op, Value x, Value y) {
    IrBuilder *b = l->w.b;
    bool x_points = x.type->kind == TYPE_POINTER, y_points = y.type->kind == TYPE_POINTER;
    if (op == OPERATOR_ADD && x_points != y_points)
        return x_points ? pointer_add(l, x, y) : pointer_add(l, y, x);
    if (op == OPERATOR_SUBTRACT && !y_points)
        return pointer_add(l, x, value_unary(l, OPERATOR_NEGATE, y));
    if (op != OPERATOR_SUBTRACT && op < OPERATOR_EQUAL)
        refuse_operands(l, op, x, y);
    pointers_unify(l, &x, &y);
    Value result = value_binary(l, op, value_scalar(l, x.parts[POINTER_INDEX]),
                                value_scalar(l, y.parts[POINTER_INDEX]));
    if (op == OPERATOR_SUBTRACT)
        return value_scalar(l, ir_with(b, IR_DIV, result.parts[0],
                                       element_size(x.type->element) / max_of(x.type->unit, 1)));
    if (op != OPERATOR_EQUAL && op != OPERATOR_NOT_EQUAL)
        return result;
    IrValue same = ir_binary(b, IR_EQ, x.parts[POINTER_TARGET], y.parts[POINTER_TARGET]);
    return value_scalar(l,
                        ir_select(b, same, result.parts[0], ir_bool(b, op == OPERATOR_NOT_EQUAL)));
}

static void note_escape(Lowerer *l, const Type *type) {
    Type before = l->escaped;
    type_merge_targets(l, &l->escaped, type);
    l->w.changed |=
        before.target_count != l->escaped.target_count || before.unit != l->escaped.unit;
}

Value pointer_escaping(Lowerer *l, Value pointer) {
    note_escape(l, pointer.type);
    return make_pointer(l, pointer.type, pointer.parts[POINTER_TARGET],
                        index_in(l, pointer, l->escaped.unit));
}

Value pointer_escaped(Lowerer *l, Value stored) {
    note_escape(l, type_aimed(l, stored.type, 0, 0));
    Type *type = type_copy(l, stored.type);
    type->targets = l->escaped.targets;
    type->target_count = l->escaped.target_count;
    type->unit = l->escaped.unit;
    return value_of(l, type, stored.parts);
}
