// Python's buffers and arrays. Each index is checked against its own axis as it is applied.
#include "front/memory.h"

IrValue view_length(Value view, uint32_t axis) {
    return view.parts[VIEW_AXES + 2 * axis];
}

static IrValue *whole_view(Lowerer *l, const Type *type, uint32_t storage, IrValue origin) {
    IrValue *parts = new_parts(l, type->parts);
    parts[VIEW_TARGET] = ir_i32(l->w.b, storage);
    parts[VIEW_INDEX] = origin;
    parts[VIEW_VALID] = ir_bool(l->w.b, true);
    return parts;
}

Value view_of_parameter(Lowerer *l, const Type *type, uint32_t storage) {
    uint32_t parameter = l->storages.items[storage].description.parameter;
    IrValue *parts = whole_view(l, type, storage, fact(l, FORMULA_ORIGIN, parameter, 0));
    for (uint32_t axis = 0; axis < type->length; axis++) {
        parts[VIEW_AXES + 2 * axis] = fact(l, FORMULA_SHAPE, parameter, axis);
        parts[VIEW_AXES + 2 * axis + 1] = fact(l, FORMULA_STRIDE, parameter, axis);
    }
    return value_of(l, type_aimed(l, type, storage, type->unit), parts);
}

Value view_of_array(Lowerer *l, const Type *element, uint32_t storage, const uint32_t *shape,
                    uint32_t rank) {
    const Type *type = type_aimed(l, type_view(l, element, rank), storage, element->size);
    IrValue *parts = whole_view(l, type, storage, ir_i32(l->w.b, 0));
    for (uint32_t axis = rank, stride = 1; axis--; stride *= shape[axis]) {
        parts[VIEW_AXES + 2 * axis] = ir_i32(l->w.b, shape[axis]);
        parts[VIEW_AXES + 2 * axis + 1] = ir_i32(l->w.b, stride);
    }
    return value_of(l, type, parts);
}

Value view_transposed(Lowerer *l, Value view) {
    IrValue *parts = parts_copy(l, view);
    for (uint32_t i = 0, rank = view.type->length; i < 2 * rank; i++)
        parts[VIEW_AXES + i] = view.parts[VIEW_AXES + 2 * (rank - 1 - i / 2) + i % 2];
    return value_of(l, view.type, parts);
}

static IrValue integer_operand(Lowerer *l, Value index) {
    if (index.type->kind != TYPE_SCALAR || scalar_is_float(index.type->scalar))
        refuse(l, "an index must be an integer, but this is %s%s", type_text(l, index.type),
               scalar_is_float(index.type->scalar)
                   ? advice_for_float(l, "; divide with '//', or convert with int()")
                   : "");
    if (index.type->weak || index.type->scalar < MOTIF_I32)
        index = value_cast(l, index, type_scalar(l, MOTIF_I32));
    return index.parts[0];
}

IrValue checked_index(Lowerer *l, Value index, IrValue length, const char *name, IrValue *valid) {
    IrBuilder *b = l->w.b;
    IrValue given = integer_operand(l, index), narrow = ir_convert(b, MOTIF_I32, given);
    Integer known;
    bool wraps = !l->is_c && scalar_is_signed(index.type->scalar) &&
                 !(value_is_known_integer(l, index, &known) && known >= 0);
    *valid = ir_binary(b, IR_AND, *valid, check_bound(l, given, length, name, wraps));
    return wraps ? ir_binary(b, IR_WRAP, narrow, length) : narrow;
}

IrValue index_saturated(IrBuilder *b, IrValue index) {
    if (ir_type(b, index) == MOTIF_I64)
        index = ir_with(b, IR_MAX, index, INT32_MIN);
    if (ir_type(b, index) > MOTIF_I32)
        index = ir_with(b, IR_MIN, index, INT32_MAX);
    return ir_convert(b, MOTIF_I32, index);
}

// A bound of a slice, held within `low` and `high` as Python holds it.
static IrValue slice_bound(Lowerer *l, Value bound, IrValue length, IrValue low, IrValue high) {
    IrBuilder *b = l->w.b;
    IrValue given = index_saturated(b, integer_operand(l, bound));
    IrValue wrapped =
        ir_select(b, ir_with(b, IR_LT, given, 0), ir_binary(b, IR_ADD, given, length), given);
    return ir_binary(b, IR_MIN, ir_binary(b, IR_MAX, wrapped, low), high);
}

IrValue slice_axis(Lowerer *l, const Subscript *slice, IrValue *axis) {
    IrBuilder *b = l->w.b;
    int64_t step =
        slice->step.type->kind == TYPE_VOID
            ? 1
            : value_known_integer(l, slice->step, "a slice's step", -INT32_MAX, INT32_MAX);
    if (!step)
        refuse(l, "a slice's step cannot be zero");
    IrValue low = ir_i32(b, step > 0 ? 0 : -1), high = ir_binary(b, IR_ADD, axis[0], low);
    IrValue start = step > 0 ? low : high, stop = step > 0 ? high : low;
    if (slice->index.type->kind != TYPE_VOID)
        start = slice_bound(l, slice->index, axis[0], low, high);
    if (slice->stop.type->kind != TYPE_VOID)
        stop = slice_bound(l, slice->stop, axis[0], low, high);
    IrValue span = ir_with(
        b, IR_MAX, ir_binary(b, IR_SUB, step > 0 ? stop : start, step > 0 ? start : stop), 0);
    axis[0] =
        ir_with(b, IR_ADD,
                ir_with(b, IR_FLOOR_DIV, ir_with(b, IR_SUB, span, 1), step > 0 ? step : -step), 1);
    axis[1] = ir_with(b, IR_MUL, axis[1], step);
    return start;
}

Value view_subscript(Lowerer *l, Value view, const Subscript *subscripts, uint32_t count) {
    IrBuilder *b = l->w.b;
    const Type *type = view.type;
    const char *name = targets_name(l, type);
    for (uint32_t i = 0; type->image && i < type->length; i++)
        if (count != type->length || subscripts[i].is_slice)
            refuse(l, "'%s' is an image, so it takes exactly %u ind%s and no slice", name,
                   type->length, type->length > 1 ? "ices" : "ex");
    if (count > type->length)
        refuse(l,
               "'%s' has %u ax%cs, but is given %u indices; a buffer with more is declared "
               "Buffer[%s, %u]",
               name, type->length, type->length > 1 ? 'e' : 'i', count, type_text(l, type->element),
               count);
    IrValue *parts = parts_copy(l, view);
    uint32_t rank = 0;
    for (uint32_t i = 0; i < type->length; i++) {
        IrValue *axis = &parts[VIEW_AXES + 2 * rank];
        IrValue stride = view.parts[VIEW_AXES + 2 * i + 1], start = ir_i32(b, 0);
        axis[0] = view_length(view, i);
        axis[1] = stride;
        if (i < count && subscripts[i].is_slice)
            start = slice_axis(l, &subscripts[i], axis);
        else if (i < count)
            start = checked_index(
                l, subscripts[i].index, axis[0],
                type->length > 1 ? arena_format(l->arena, "axis %u of %s", i, name) : name,
                &parts[VIEW_VALID]);
        rank += i >= count || subscripts[i].is_slice;
        parts[VIEW_INDEX] =
            ir_binary(b, IR_ADD, parts[VIEW_INDEX], ir_binary(b, IR_MUL, start, stride));
    }
    if (!rank)
        return reference_to(
            l, type->element,
            (Reference){type, parts[VIEW_TARGET], parts[VIEW_INDEX], .valid = parts[VIEW_VALID]});
    Type *rest = type_copy(l, type_view(l, type->element, rank));
    type_merge_targets(l, rest, type);
    return value_of(l, rest, parts);
}
