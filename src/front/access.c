// Members and subscripts: fields, swizzles, methods, and elements of everything that has them.
#include "front/image.h"

#include <ctype.h>
#include <string.h>

// A constant tuple of more items than this is indexed as a table.
enum { MAX_SELECTED_ITEMS = 4 };

// A field or an element that starts at this part and this byte of the whole.
static Value piece_of(Lowerer *l, Value whole, const Type *type, uint32_t part, uint32_t offset) {
    if (whole.reference)
        return reference_within(l, whole, type, offset);
    Value piece = value_from_parts(l, type, whole.parts + part);
    return type->kind == TYPE_POINTER ? pointer_escaped(l, piece) : piece;
}

static Value swizzled(Lowerer *l, Value vector, const uint8_t *chosen, uint32_t count) {
    const Type *type = type_vector(l, vector.type->scalar, count);
    if (!vector.reference) {
        IrValue *parts = new_parts(l, count);
        for (uint32_t i = 0; i < count; i++)
            parts[i] = vector.parts[chosen[i]];
        return value_of(l, type, parts);
    }
    Reference reference = *reference_within(l, vector, type, 0).reference;
    uint8_t *lanes = arena_alloc(l->arena, count, 1);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = vector.reference->lanes ? vector.reference->lanes[chosen[i]] : chosen[i];
    reference.lanes = lanes;
    vector.reference = reference.alternative;
    if (vector.reference)
        reference.alternative = swizzled(l, vector, chosen, count).reference;
    return reference_to(l, type, reference);
}

static uint32_t lettered_lanes(const char *name, const char *letters, uint8_t *lanes) {
    uint32_t count = 0;
    for (; name[count] && count < IR_MAX_LANES; count++) {
        const char *letter =
            strchr(letters, *letters == '0' ? tolower((unsigned char)name[count]) : name[count]);
        if (!letter)
            return 0;
        lanes[count] = (uint8_t)(letter - letters);
    }
    return name[count] ? 0 : count;
}

// OpenCL's own: s0 to sF, and halves. Those take three elements as four, and the missing one
// repeats another, since a store goes by the first mention of an element.
static uint32_t opencl_lanes(const char *name, uint32_t length, uint8_t *lanes) {
    static const char *const halves[] = {"lo", "hi", "even", "odd"};
    uint32_t count = (length + 1) / 2;
    for (uint32_t half = 0; half < COUNT_OF(halves); half++) {
        if (strcmp(name, halves[half]) != 0)
            continue;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t lane = half < 2 ? half * count + i : 2 * i + half - 2;
            lanes[i] = (uint8_t)(lane < length ? lane : lanes[0]);
        }
        return count;
    }
    return tolower((unsigned char)*name) == 's'
               ? lettered_lanes(name + 1, "0123456789abcdef", lanes)
               : 0;
}

static bool find_swizzle(Lowerer *l, Value vector, const char *name, Value *result) {
    uint8_t lanes[IR_MAX_LANES] = {0};
    uint32_t count = lettered_lanes(name, "xyzw", lanes);
    count = count ? count : lettered_lanes(name, "rgba", lanes);
    count = count || !l->is_c ? count : opencl_lanes(name, vector.type->columns, lanes);
    for (uint32_t i = 0; i < count; i++)
        if (lanes[i] >= vector.type->columns)
            refuse(l, "'.%s' is past the end of %s", name, type_text(l, vector.type));
    if (count)
        *result = swizzled(l, vector, lanes, count);
    return count;
}

// C can index an array or read a union only where it stands in memory.
static Value in_memory(Lowerer *l, const Node *site, Value value) {
    if (value.reference || !value.type->has_array)
        return value;
    Value place = reference_to_storage(
        l, value.type,
        storage_for(l, slot_for(l, site, NULL), "temporary", SPACE_PRIVATE, value.type));
    store(l, place, value);
    return place;
}

static bool find_field(Lowerer *l, Value whole, const char *name, Value *result) {
    uint32_t part = 0;
    for (const Field *field = whole.type->fields; field < whole.type->fields + whole.type->length;
         field++) {
        bool is_anonymous = !field->name && field->type->kind == TYPE_STRUCT;
        if (is_anonymous &&
            find_field(l, piece_of(l, whole, field->type, part, field->offset), name, result))
            return true;
        if (field->name && !strcmp(field->name, name)) {
            *result = piece_of(l, whole, field->type, part, field->offset);
            return true;
        }
        part += field->type->parts;
    }
    return false;
}

// NumPy's reductions, as methods of arrays, vectors and matrices.
static bool find_reduction(Lowerer *l, Value whole, const char *name, Value *result) {
    static const char *const methods[] = {"sum", "prod", "mean", "min", "max", "dot"};
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (!strcmp(name, methods[i])) {
            *result = value_method(l, *library_member(l, "numpy", name).function, load(l, whole));
            return true;
        }
    return false;
}

static Value view_member(Lowerer *l, Value view, const char *name) {
    uint32_t rank = view.type->length;
    Value *shape = NEW_ARRAY(l->arena, Value, rank);
    for (uint32_t axis = 0; axis < rank; axis++)
        shape[axis] = value_scalar(l, view_length(view, axis));
    if (!strcmp(name, "shape"))
        return value_tuple(l, shape, rank);
    if (!strcmp(name, "ndim"))
        return value_integer(rank);
    if (!strcmp(name, "dtype"))
        return value_type(view.type->element);
    if (!strcmp(name, "T"))
        return view_transposed(l, view);
    Value method;
    if (find_reduction(l, view, name, &method))
        return method;
    if (strcmp(name, "size") != 0)
        refuse(l,
               "a buffer has no '%s'; it has shape, size, ndim, dtype and T, and sum(), prod(), "
               "mean(), min(), max() and dot()",
               name);
    for (uint32_t axis = 1; axis < rank; axis++)
        shape[0] = value_binary(l, OPERATOR_MULTIPLY, shape[0], shape[axis]);
    return shape[0];
}

static bool find_member(Lowerer *l, const Node *node, Value base, Value *result) {
    const char *name = node->name;
    switch (base.type->kind) {
    case TYPE_NAMESPACE: *result = namespace_member(l, base.namespace, name); return true;
    case TYPE_VIEW:
        *result = (base.type->image ? image_member : view_member)(l, load(l, base), name);
        return true;
    case TYPE_STRUCT:
        return find_field(l, in_memory(l, node, base), name, result) ||
               (!l->is_c &&
                find_method(l, node, base.type, variable_lend(l, node->a, base), name, result));
    case TYPE_TYPE:
        *result = base; // NumPy's a.dtype.type
        return base.named->definition ? find_method(l, node, base.named, base, name, result)
                                      : !strcmp(name, "type");
    case TYPE_VECTOR:
    case TYPE_QUATERNION: return find_swizzle(l, base, name, result);
    case TYPE_MATRIX: *result = value_transpose(l, load(l, base)); return !strcmp(name, "T");
    case TYPE_POINTER: refuse(l, "this is a pointer; write '->%s'", name);
    default: return false;
    }
}

static _Noreturn void refuse_member(Lowerer *l, Value base, const char *name) {
    Text advice = {.arena = l->arena};
    for (uint32_t i = 0; base.type->kind == TYPE_STRUCT && i < base.type->length && i < 16; i++)
        text_format(&advice, "%s%s", i ? ", " : "; its fields are ",
                    base.type->fields[i].name ? base.type->fields[i].name : "...");
    if (base.type->kind == TYPE_TUPLE)
        text_put(&advice,
                 "; a list in a kernel is a tuple, and an array is motif.private(type, length)");
    if (value_is_literal(base) && !strcmp(name, "value"))
        text_put(&advice, "; in a kernel an enum member is its value");
    if (base.type->kind == TYPE_STRING)
        text_put(&advice, "; give print an f-string");
    refuse(l, "%s has no '%s'%s",
           type_text(l, base.type->kind == TYPE_TYPE ? base.named : base.type), name,
           text_string(&advice));
}

Value lower_member(Lowerer *l, const Node *node) {
    Value base = lower_operand(l, node->a), result;
    if (find_member(l, node, base, &result))
        return result;
    if (type_is_number(base.type) && !strcmp(node->name, "dtype"))
        return value_type(type_scalar(l, base.type->scalar));
    if (type_is_number(base.type) && !l->is_c && find_reduction(l, base, node->name, &result))
        return result;
    const Builtin *method = type_is_number(base.type) && !l->is_c ? builtin_find(node->name) : NULL;
    if (method && method->least) // v.cross(w), q.conjugate()
        return value_method(l, (Function){.builtin = method, .name = node->name}, load(l, base));
    refuse_member(l, base, node->name);
}

static uint32_t item_count(Lowerer *l, const Type *type) {
    if (type->kind == TYPE_TUPLE)
        return type->length;
    if (!type_is_number(type) || type->kind == TYPE_SCALAR)
        refuse(l, "%s has no items%s", type_text(l, type),
               type->kind == TYPE_VIEW ? " that are known while compiling; loop over it"
               : l->is_c || type->kind != TYPE_SCALAR
                   ? ""
                   : "; a parameter that takes an array is annotated Buffer");
    return type->kind == TYPE_MATRIX ? type->rows : type->columns;
}

static Value item_at(Lowerer *l, Value whole, uint32_t index) {
    const Type *type = whole.type;
    if (type->kind == TYPE_TUPLE)
        return whole.items[index];
    if (type->kind != TYPE_MATRIX)
        return swizzled(l, whole, &(uint8_t){(uint8_t)index}, 1);
    uint8_t lanes[IR_MAX_LANES] = {0};
    for (uint32_t i = 0; i < type->columns; i++)
        lanes[i] = (uint8_t)(index * type->columns + i);
    return swizzled(l, whole, lanes, type->columns);
}

const Value *value_items(Lowerer *l, Value value, uint32_t *count) {
    value = value_plain(l, value);
    *count = item_count(l, value.type);
    Value *items = NEW_ARRAY(l->arena, Value, *count);
    for (uint32_t i = 0; i < *count; i++)
        items[i] = item_at(l, value, i);
    l->w.steps += *count;
    return items;
}

Value row_as_tuple(Lowerer *l, const Node *site, Value value, uint32_t count) {
    if (value.type->kind != TYPE_VIEW || l->is_c)
        return value;
    return call_written(l, site, "items_of_row", (Value[]){value, value_integer(count)}, 2);
}

static const Type *common_item_type(Lowerer *l, Value whole) {
    uint32_t count = item_count(l, whole.type);
    const Type *type = count ? item_at(l, whole, 0).type : NULL;
    for (uint32_t i = 1; type && i < count; i++)
        type = type_join(l, type, item_at(l, whole, i).type);
    if (!type || !type->size)
        refuse(l,
               "the items of %s have no one type, so the index must be a constant; or loop with "
               "'for x in items'",
               type_text(l, whole.type));
    return type;
}

static Value table_item(Lowerer *l, Value tuple, const Type *type, IrValue index, IrValue valid) {
    const Type *table = type_array(l, type, tuple.type->length);
    char *bytes = arena_alloc(l->arena, table->size, 1);
    for (uint32_t i = 0; i < table->length; i++)
        value_to_bytes(l, value_cast(l, tuple.items[i], type), bytes + i * type->size);
    l->w.steps += table->parts;
    Reference reference =
        *reference_to_storage(l, type, storage_table(l, "table", table, bytes)).reference;
    reference.index = index;
    reference.valid = valid;
    return load(l, reference_to(l, type, reference));
}

Value item_as(Lowerer *l, Value whole, const Type *type, IrValue index, IrValue valid) {
    uint32_t count = item_count(l, whole.type);
    if (whole.type->kind == TYPE_TUPLE && count > MAX_SELECTED_ITEMS && value_is_constant(l, whole))
        return table_item(l, whole, type, index, valid);
    Value chosen = value_cast(l, item_at(l, whole, 0), type);
    for (uint32_t i = 1; i < count; i++)
        chosen = value_select(l, ir_with(l->w.b, IR_EQ, index, i),
                              value_cast(l, item_at(l, whole, i), type), chosen);
    if (type->kind != TYPE_VIEW)
        return value_select(l, valid, chosen, value_zero(l, type));
    IrValue *parts = parts_copy(l, chosen);
    parts[VIEW_VALID] = ir_binary(l->w.b, IR_AND, parts[VIEW_VALID], valid);
    return value_of(l, type, parts);
}

static Value column_of(Lowerer *l, Value rows, uint32_t column) {
    Value *items = NEW_ARRAY(l->arena, Value, rows.type->length);
    for (uint32_t i = 0; i < rows.type->length; i++)
        items[i] = rows.items[i].items[column];
    return value_tuple(l, items, rows.type->length);
}

// A row with Python numbers is chosen column by column, so that each of them stays weak.
static Value item_at_run_time(Lowerer *l, Value whole, IrValue index, IrValue valid) {
    const Type *type = common_item_type(l, whole);
    if (type->kind == TYPE_TUPLE && type_harden(l, type) != type) {
        Value *items = NEW_ARRAY(l->arena, Value, type->length);
        for (uint32_t i = 0; i < type->length; i++)
            items[i] = item_at_run_time(l, column_of(l, whole, i), index, valid);
        return value_tuple(l, items, type->length);
    }
    Value deferred = deferred_item(l, type, whole, index, valid);
    return deferred.type ? deferred : item_as(l, whole, type_harden(l, type), index, valid);
}

// A vector's or matrix's item, where it stands in memory, at an index that is only known at run
// time.
static Value item_in_place(Lowerer *l, Value whole, IrValue index, IrValue valid) {
    Value result = {0};
    for (uint32_t i = 0; i < item_count(l, whole.type); i++) {
        Value item = item_at(l, whole, i);
        IrValue chosen = ir_binary(l->w.b, IR_AND, valid, ir_with(l->w.b, IR_EQ, index, i));
        for (const Reference *each = item.reference; each; each = each->alternative) {
            Reference reference = *each;
            reference.valid = ir_binary(l->w.b, IR_AND, each->valid, chosen);
            reference.alternative = result.reference;
            result = reference_to(l, item.type, reference);
        }
    }
    return result;
}

Value value_index(Lowerer *l, Value base, Value index) {
    uint32_t count = item_count(l, base.type);
    Integer known;
    if (value_is_known_integer(l, index, &known)) {
        known += known < 0 && !l->is_c ? count : 0;
        if (known < 0 || known >= count)
            refuse(l, "this index is outside the %u items of %s", count, type_text(l, base.type));
        return item_at(l, base, (uint32_t)known);
    }
    IrValue valid = ir_bool(l->w.b, true);
    const char *name = base.type->kind == TYPE_TUPLE
                           ? "a tuple"
                           : arena_format(l->arena, "a %s", type_text(l, base.type));
    IrValue at = checked_index(l, index, ir_i32(l->w.b, count), name, &valid);
    if (base.reference)
        return item_in_place(l, reference_checked(l, base), at, valid);
    return item_at_run_time(l, base, at, valid);
}

static Value slice_of(Lowerer *l, Value whole, const Subscript *slice) {
    IrValue axis[] = {ir_i32(l->w.b, item_count(l, whole.type)), ir_i32(l->w.b, 1)};
    IrValue start = slice_axis(l, slice, axis);
    int64_t known[3];
    for (uint32_t i = 0; i < 3; i++)
        known[i] = value_known_integer(l, value_scalar(l, i < 2 ? axis[i] : start),
                                       "a bound of this slice", INT32_MIN, INT32_MAX);
    uint32_t count = (uint32_t)known[0];
    int64_t step = known[1], first = known[2];
    if (whole.type->kind == TYPE_TUPLE) {
        Value *items = NEW_ARRAY(l->arena, Value, count);
        for (uint32_t i = 0; i < count; i++)
            items[i] = whole.items[first + i * step];
        return value_tuple(l, items, count);
    }
    if (whole.type->kind == TYPE_MATRIX || count < 2)
        refuse(l, "a slice of %s must be a vector of at least two elements",
               type_text(l, whole.type));
    uint8_t lanes[IR_MAX_LANES] = {0};
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = (uint8_t)(first + i * step);
    return swizzled(l, whole, lanes, count);
}

static Value optional_value(Lowerer *l, const Node *node) {
    return node ? lower_value(l, node) : value_void();
}

static Subscript lower_subscript(Lowerer *l, const Node *node) {
    Subscript subscript = {node->kind == NODE_SLICE};
    subscript.index = optional_value(l, subscript.is_slice ? node->a : node);
    if (subscript.is_slice) {
        subscript.stop = optional_value(l, node->b);
        subscript.step = optional_value(l, node->c);
    }
    return subscript;
}

static Value python_index(Lowerer *l, const Node *node, Value base) {
    LIST(Subscript) subscripts = {0};
    bool several = node->b->kind == NODE_TUPLE;
    for (uint32_t i = 0; i < (several ? node->b->list.count : 1); i++) {
        Subscript each = lower_subscript(l, several ? node->b->list.items[i] : node->b);
        each.index = value_plain(l, each.index);
        bool spreads =
            !each.is_slice &&
            (each.index.type->kind == TYPE_TUPLE || each.index.type->kind == TYPE_VECTOR) &&
            !several;
        if (spreads && base.type->image && each.index.type->kind == TYPE_VECTOR)
            refuse(l, "an image's subscripts are [y, x]; with a vector, use read() and write()");
        uint32_t count = 1;
        const Value *items = spreads ? value_items(l, each.index, &count) : &each.index;
        for (uint32_t j = 0; j < count; j++)
            PUSH(l->arena, subscripts, (Subscript){each.is_slice, items[j], each.stop, each.step});
    }
    if (base.type->kind == TYPE_VIEW)
        return view_subscript(l, base, subscripts.items, subscripts.count);
    EACH (each, subscripts) {
        if (each->is_slice && each + 1 < subscripts.items + subscripts.count)
            refuse(l, "only the last subscript of %s can be a slice; a column is %s",
                   type_text(l, base.type),
                   base.type->kind == TYPE_MATRIX ? "m.T[c]" : "[row[c] for row in rows]");
        base = each->is_slice ? slice_of(l, base, each) : value_index(l, base, each->index);
    }
    return base;
}

static Value c_index(Lowerer *l, const Node *node, Value base) {
    Value index = lower_value(l, node->b);
    Integer known;
    if (index.type->kind == TYPE_POINTER)
        return pointer_target(l, index, load(l, base));
    if (base.type->kind == TYPE_VIEW)
        return view_subscript(l, load(l, base), &(Subscript){.index = index}, 1);
    if (type_is_number(base.type))
        return value_index(l, base, index);
    if (base.type->kind == TYPE_ARRAY && value_is_known_integer(l, index, &known) && known >= 0 &&
        known < base.type->length)
        return reference_within(l, base, base.type->element,
                                (uint32_t)known * base.type->element->size);
    return pointer_target(l, load(l, base), index);
}

Value lower_index(Lowerer *l, const Node *node, bool is_target) {
    Value base = lower_operand(l, node->a);
    if (l->is_c)
        return c_index(l, node, base);
    if (base.type->kind == TYPE_TYPE)
        return subscript_type(l, base.named, lower_value(l, node->b));
    if (is_target && base.type->kind == TYPE_TUPLE)
        refuse(l, "a tuple or a list cannot be changed in a kernel; make an array with "
                  "motif.private(type, length)");
    return python_index(l, node, type_is_number(base.type) ? base : value_plain(l, load(l, base)));
}
