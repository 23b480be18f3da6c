// Makes types, lays them out as C does, and names them.
#include "front/image.h"

#include "base/integer.h"

#include <string.h>

const Type *type_static(TypeKind kind) {
    static const Type types[] = {[TYPE_VOID] = {TYPE_VOID, .alignment = 1},
                                 [TYPE_STRING] = {TYPE_STRING, .alignment = 1},
                                 [TYPE_TYPE] = {TYPE_TYPE, .alignment = 1},
                                 [TYPE_FUNCTION] = {TYPE_FUNCTION, .alignment = 1},
                                 [TYPE_NAMESPACE] = {TYPE_NAMESPACE, .alignment = 1},
                                 [TYPE_CONSTANT] = {TYPE_CONSTANT, .alignment = 1}};
    return &types[kind];
}

const Type *type_void(void) {
    return type_static(TYPE_VOID);
}

const Type *type_c_bool(void) {
    static const Type type = {TYPE_SCALAR, MOTIF_BOOL, 1, 1, .parts = 1, .size = 1, .alignment = 1};
    return &type;
}

const Type *type_weak(bool is_float) {
    static const Type types[] = {{TYPE_SCALAR, MOTIF_I32, 1, 1, true, 1, 4, 4},
                                 {TYPE_SCALAR, MOTIF_F32, 1, 1, true, 1, 4, 4}};
    return &types[is_float];
}

Type *type_copy(Lowerer *l, const Type *type) {
    return arena_copy(l->arena, type, sizeof *type);
}

// OpenCL pads three scalars to four and aligns a vector to its size. NumPy does neither.
static const Type *new_number(Lowerer *l, TypeKind kind, motif_scalar scalar, uint32_t rows,
                              uint32_t columns) {
    Type type = {
        kind, scalar, rows, columns, .parts = rows * columns, .alignment = scalar_size(scalar)};
    type.size = type.parts * type.alignment;
    if (l->module->language == MOTIF_LANGUAGE_C && !l->module->plain_layout && kind != TYPE_MATRIX)
        type.size = type.alignment = (uint32_t)power_of_two_above(type.size);
    return type_copy(l, &type);
}

const Type *type_vector(Lowerer *l, motif_scalar scalar, uint32_t length) {
    if (length > IR_MAX_LANES)
        refuse(l, "a vector has at most %d elements", IR_MAX_LANES);
    const Type **known = &l->numbers[scalar][length];
    if (!*known)
        *known = new_number(l, length > 1 ? TYPE_VECTOR : TYPE_SCALAR, scalar, 1, length);
    return *known;
}

const Type *type_scalar(Lowerer *l, motif_scalar scalar) {
    return type_vector(l, scalar, 1);
}

const Type *type_matrix(Lowerer *l, motif_scalar scalar, uint32_t rows, uint32_t columns) {
    return new_number(l, TYPE_MATRIX, scalar, rows, columns);
}

const Type *type_quaternion(Lowerer *l) {
    return new_number(l, TYPE_QUATERNION, MOTIF_F32, 1, 4);
}

const Type *type_like(Lowerer *l, const Type *type, motif_scalar scalar) {
    if (type->scalar == scalar && !type->weak)
        return type;
    return type->kind == TYPE_MATRIX ? type_matrix(l, scalar, type->rows, type->columns)
                                     : type_vector(l, scalar, type->columns);
}

static void contain(Lowerer *l, Type *type, const Type *inner) {
    type->depth = (uint32_t)max_of(type->depth, inner->depth + 1);
    if (type->depth > MAX_TYPE_DEPTH)
        refuse(l, "this type is nested more than %d deep", MAX_TYPE_DEPTH);
}

static uint32_t checked_size(Lowerer *l, Integer bytes) {
    if (bytes > MAX_ARRAY_BYTES)
        refuse(l, "this is larger than the limit of %d MB for one array or struct; use a buffer",
               MAX_ARRAY_BYTES >> 20);
    return (uint32_t)bytes;
}

const Type *type_array(Lowerer *l, const Type *element, uint64_t length) {
    if (element->image)
        refuse(l, "an image can only be a parameter");
    if (!element->size)
        refuse(l, "an array cannot hold %s, which has no size", type_text(l, element));
    Type type = {TYPE_ARRAY,
                 .size = checked_size(l, (Integer)element->size * length),
                 .alignment = element->alignment,
                 .element = element,
                 .length = (uint32_t)length,
                 .has_array = true};
    type.parts = element->parts * type.length;
    contain(l, &type, element);
    return type_copy(l, &type);
}

const Type *type_pointer(Lowerer *l, const Type *element, AddressSpace space, bool read_only) {
    if (element->image)
        refuse(l, "an image is passed as it is, and never through a pointer");
    Type type = {TYPE_POINTER,
                 .parts = POINTER_PARTS,
                 .size = 4 * POINTER_PARTS,
                 .alignment = 4,
                 .element = element,
                 .space = space,
                 .read_only = read_only || space == ADDRESS_CONSTANT};
    contain(l, &type, element);
    return type_copy(l, &type);
}

const Type *type_view(Lowerer *l, const Type *element, uint32_t rank) {
    uint32_t parts = VIEW_AXES + 2 * rank;
    return type_copy(l, &(Type){TYPE_VIEW, .parts = parts, .size = 4 * parts, .alignment = 4,
                                .element = element, .length = rank, .unit = element->size});
}

// A union's parts are plain words.
static uint32_t union_word(const Type *type) {
    return (uint32_t)min_of(type->alignment, 4);
}

void type_lay_out(Lowerer *l, Type *type, Field *fields, uint32_t count,
                  const uint32_t *alignments) {

    uint32_t end = 0;
    type->alignment = (uint32_t)max_of(type->alignment, 1);
    for (uint32_t i = 0; i < count; i++) {
        const Type *inner = fields[i].type;
        uint32_t alignment = alignments ? alignments[i] : inner->alignment;
        fields[i].offset = type_is_union(type) ? 0 : (uint32_t)round_up(end, alignment);
        end = checked_size(l, max_of(end, fields[i].offset + inner->size));
        type->alignment = (uint32_t)max_of(type->alignment, alignment);
        type->parts += inner->parts;
        type->has_array |= inner->has_array || type_is_union(type);
        contain(l, type, inner);
    }
    type->fields = fields;
    type->length = count;
    type->size = (uint32_t)round_up(end, type->alignment);
    if (type_is_union(type))
        type->parts = type->size / union_word(type);
}

const Type *type_tuple(Lowerer *l, const Type *const *items, uint32_t count) {
    Type *type = type_copy(l, &(Type){TYPE_TUPLE});
    Field *fields = NEW_ARRAY(l->arena, Field, count);
    uint64_t weight = 1;
    for (uint32_t i = 0; i < count; i++) {
        fields[i].type = items[i];
        weight += max_of(items[i]->weight, 1);
    }
    if (weight > MAX_TUPLE_VALUES)
        refuse(l, "a tuple holds at most %d values; use a buffer", MAX_TUPLE_VALUES);
    type->weight = (uint32_t)weight;
    type_lay_out(l, type, fields, count, NULL);
    return type;
}

bool type_equal(const Type *a, const Type *b) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->scalar != b->scalar || a->weak != b->weak || a->rows != b->rows ||
        a->columns != b->columns || a->length != b->length || a->definition != b->definition ||
        a->unit != b->unit || a->image != b->image || a->target_count != b->target_count)
        return false;
    if (a->target_count &&
        memcmp(a->targets, b->targets, a->target_count * sizeof *a->targets) != 0)
        return false;
    for (uint32_t i = 0; a->kind == TYPE_TUPLE && i < a->length; i++)
        if (!type_equal(a->fields[i].type, b->fields[i].type))
            return false;
    return a->element && b->element ? type_equal(a->element, b->element) : a->element == b->element;
}

const char *scalar_c_name(motif_scalar scalar) {
    static const char *const words[MOTIF_SCALAR_COUNT] = {
        "void", "bool", "char",  "uchar", "short", "ushort", "int",
        "uint", "long", "ulong", "half",  "float", "double", "bfloat"};
    return words[scalar];
}

static const char *number_name(Lowerer *l, const Type *type) {
    const char *word = scalar_c_name(type->scalar);
    switch (type->kind) {
    case TYPE_VECTOR: return arena_format(l->arena, "%s%u", word, type->columns);
    case TYPE_MATRIX: return arena_format(l->arena, "%s%ux%u", word, type->rows, type->columns);
    case TYPE_QUATERNION: return "quat";
    default: return l->is_c || type->weak ? word : scalar_name(type->scalar);
    }
}

static const char *tuple_name(Lowerer *l, const Type *type) {
    if (type->weight > 8)
        return arena_format(l->arena, "a tuple of %u values", type->length);
    Text text = {.arena = l->arena};
    for (uint32_t i = 0; i < type->length; i++)
        text_format(&text, "%s%s", i ? ", " : "", type_text(l, type->fields[i].type));
    return arena_format(l->arena, "tuple[%s]", text_string(&text));
}

const char *type_text(Lowerer *l, const Type *type) {
    static const char *const spaces[] = {"", "private ", "global ", "local ", "constant "};
    const char *element = type->element ? type_text(l, type->element) : "";
    switch (type->kind) {
    case TYPE_VOID: return l->is_c ? "void" : "None";
    case TYPE_STRUCT: return type->definition->name ? type->definition->name : "struct";
    case TYPE_TUPLE: return tuple_name(l, type);
    case TYPE_ARRAY: return arena_format(l->arena, "%s[%u]", element, type->length);
    case TYPE_POINTER: return arena_format(l->arena, "%s%s *", spaces[type->space], element);
    case TYPE_VIEW:
        if (type->image)
            return image_type_text(l, type);
        return arena_format(l->arena, type->length > 1 ? "Buffer[%s, %u]" : "Buffer[%s]", element,
                            type->length);
    case TYPE_STRING: return "a string";
    case TYPE_TYPE: return "a type";
    case TYPE_FUNCTION: return "a function";
    case TYPE_NAMESPACE: return "a module or object";
    case TYPE_CONSTANT: return "Const";
    default: return number_name(l, type);
    }
}

static Leaf *put_leaves(const Type *type, uint32_t offset, Leaf *next) {
    if (type->kind == TYPE_ARRAY) {
        for (uint32_t i = 0; i < type->length; i++)
            next = put_leaves(type->element, offset + i * type->element->size, next);
    } else if (type->fields && !type_is_union(type)) {
        for (uint32_t i = 0; i < type->length; i++)
            next = put_leaves(type->fields[i].type, offset + type->fields[i].offset, next);
    } else {
        motif_scalar scalar = type_is_number(type)  ? type->scalar
                              : type_is_union(type) ? scalar_integer(union_word(type), false)
                                                    : MOTIF_I32;
        for (uint32_t i = 0; i < type->parts; i++)
            *next++ = (Leaf){type->kind == TYPE_VIEW && i == VIEW_VALID ? MOTIF_BOOL : scalar,
                             offset + i * scalar_size(scalar)};
    }
    return next;
}

const Leaf *type_leaves(Lowerer *l, const Type *type) {
    if (type->parts > MAX_PARTS)
        refuse(l, "%s has more than %d scalars, which is too many to copy at once",
               type_text(l, type), MAX_PARTS);
    MapValue *known = map_insert(l->arena, &l->leaves, (const void *)&type, sizeof type);
    if (!known->pointer)
        put_leaves(type, 0, known->pointer = NEW_ARRAY(l->arena, Leaf, type->parts));
    return known->pointer;
}

const motif_type *type_reflect(Lowerer *l, const Type *type) {
    if (type->kind == TYPE_SCALAR)
        return scalar_type(type->scalar);
    if (!type->size || (!type_is_number(type) && type->kind != TYPE_STRUCT))
        refuse(l,
               "a kernel cannot be passed %s here; it takes numbers, vectors, matrices and structs "
               "of them",
               type_text(l, type));
    if (++l->w.steps > MAX_WALK_STEPS / 16)
        refuse(l, "the types of the parameters have too many fields");
    motif_field *fields = NEW_ARRAY(l->arena, motif_field, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        const Type *inner = type->fields[i].type;
        uint32_t count = 0;
        for (; inner->kind == TYPE_ARRAY; inner = inner->element)
            count = (count ? count : 1) * inner->length;
        const char *name = type->fields[i].name;
        fields[i] = (motif_field){name ? name : arena_format(l->arena, "anonymous_%u", i),
                                  type_reflect(l, inner), type->fields[i].offset, count};
    }
    motif_type reflected = {type_text(l, type),
                            type->scalar,
                            (uint32_t)max_of(type->rows, 1),
                            (uint32_t)max_of(type->columns, 1),
                            type->size,
                            type->alignment,
                            type->length,
                            type->length ? fields : NULL};
    return arena_copy(l->arena, &reflected, sizeof reflected);
}
