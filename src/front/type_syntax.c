// Types as source spells them: Python's annotations and classes, and C's declarators and sizeof.
#include "front/image.h"

#include "base/integer.h"

const Type *value_as_type(Lowerer *l, Value value) {
    if (value.type->kind == TYPE_VOID)
        return value.type;
    if (value.type->kind != TYPE_TYPE)
        refuse(l, "expected a type such as f32 or Buffer[i32], but this is %s",
               type_text(l, value.type));
    return value.named;
}

const Type *element_type(Lowerer *l, Value value) {
    const Type *type = value_as_type(l, value);
    if (!type_is_number(type) && type->kind != TYPE_STRUCT)
        refuse(l, "an element is a number, a vector, a matrix or a struct, and not %s",
               type_text(l, type));
    return type;
}

Value subscript_type(Lowerer *l, const Type *type, Value arguments) {
    bool several = arguments.type->kind == TYPE_TUPLE;
    if (type->kind == TYPE_CONSTANT) {
        Type *constant = type_copy(l, type);
        constant->element = arguments.type->kind == TYPE_TYPE ? arguments.named : NULL;
        return value_type(constant);
    }
    if (type->image)
        return value_type(image_type_subscripted(l, type, arguments));
    if (type->kind != TYPE_VIEW || (several && arguments.type->length != 2))
        refuse(l, "only Buffer[element], Buffer[element, axes] and Const[type] take arguments");
    int64_t rank = several ? value_known_integer(l, arguments.items[1], "a buffer's number of axes",
                                                 1, MOTIF_MAX_RANK)
                           : 1;
    return value_type(
        type_view(l, element_type(l, several ? arguments.items[0] : arguments), (uint32_t)rank));
}

// The greatest of those that are stated.
static uint32_t stated_alignment(Lowerer *l, const Node *node) {
    int64_t greatest = 1;
    for (; node; node = node->a) {
        int64_t bytes = value_known_integer(l, lower_value(l, node->b), "an alignment", 1, 1 << 12);
        if (!is_power_of_two(bytes))
            refuse(l, "an alignment must be a power of two");
        greatest = max_of(greatest, bytes);
    }
    return (uint32_t)greatest;
}

static uint32_t alignment_of(Lowerer *l, const Type *type, const Node *of_typedef) {
    return of_typedef ? stated_alignment(l, of_typedef) : type->alignment;
}

static Field lower_field(Lowerer *l, const Node *member, const Namespace *namespace) {
    Position outer = walk_enter(l, member);
    const Type *type =
        l->is_c ? lower_type(l, member->a)
                : element_type(l, declared_value(l, namespace, member->name, ':', member->a));
    if (type->image)
        refuse(l, "an image can only be a parameter");
    if (!type->size)
        refuse(l, "this field's type has no size; a struct cannot hold itself");
    walk_leave(l, outer);
    return (Field){member->name, type, .declaration = member};
}

static uint32_t field_alignment(Lowerer *l, const Node *definition, Field field) {
    bool packed = (definition->flags | field.declaration->flags) & FLAG_PACKED;
    int64_t bytes = packed ? 1 : alignment_of(l, field.type, field.declaration->c);
    EACH (stated, field.declaration->attributes)
        bytes = max_of(bytes, stated_alignment(l, *stated));
    return (uint32_t)(definition->integer ? min_of(bytes, (int64_t)definition->integer) : bytes);
}

static const Type *struct_type(Lowerer *l, const Node *definition, const Namespace *namespace) {
    MapValue *known =
        map_insert(l->arena, &l->structs, (const void *)&definition, sizeof definition);
    Type *type = known->pointer;
    // One that an earlier walk left unfinished is laid out again.
    if (type && (type->size || type->walk == l->walks))
        return type;
    type = known->pointer = type ? type : NEW(l->arena, Type);
    *type = (Type){TYPE_STRUCT, .definition = definition, .namespace = namespace, .walk = l->walks,
                   .alignment = 1};
    Field *fields = NEW_ARRAY(l->arena, Field, definition->list.count);
    uint32_t *alignments = NEW_ARRAY(l->arena, uint32_t, definition->list.count), count = 0;
    for (uint32_t i = 0; i < definition->list.count; i++) {
        const Node *member = definition->list.items[i];
        if (member->kind == NODE_DECLARE) {
            fields[count] = lower_field(l, member, namespace);
            alignments[count] = field_alignment(l, definition, fields[count]);
            count++;
        }
    }
    type->alignment = stated_alignment(l, definition->a);
    type_lay_out(l, type, fields, count, alignments);
    return type;
}

static Integer enumerated(Lowerer *l, Value value) {
    Integer integer;
    if (!value_is_known_integer(l, value, &integer))
        refuse(l, "an enumerator must be an integer constant");
    return integer;
}

const Type *enumerator_type(Lowerer *l, const Node *declaration) {
    Value value = lower_value(l, declaration->b);
    return integer_fits(enumerated(l, value), MOTIF_I32) ? type_scalar(l, MOTIF_I32) : value.type;
}

// An int, unless it is packed or needs more. It is then the narrowest type that holds its values.
static const Type *enum_type(Lowerer *l, const Node *node) {
    uint64_t known = map_insert(l->arena, &l->structs, (const void *)&node, sizeof node)->number;
    if (known)
        return type_scalar(l, (motif_scalar)known);
    Integer low = 0, high = 0;
    EACH (item, node->list) {
        Integer value = enumerated(l, lower_value(l, (*item)->b));
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    motif_scalar scalar = node->flags & FLAG_PACKED ? scalar_integer(1, low < 0) : MOTIF_I32;
    for (uint32_t size = scalar_size(scalar);
         size <= 8 && !(integer_fits(low, scalar) && integer_fits(high, scalar)); size *= 2)
        scalar = scalar_integer(size, low < 0);
    map_insert(l->arena, &l->structs, (const void *)&node, sizeof node)->number = scalar;
    return type_scalar(l, scalar);
}

static const Type *type_by_kind(Lowerer *l, const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER_TYPE:
        if (node->image)
            return type_image(l, type_vector(l, MOTIF_F32, 4), node->image, false);
        if (node->list.count)
            return enum_type(l, node);
        if (node->flags & FLAG_QUATERNION)
            return type_quaternion(l);
        if (!node->scalar)
            return type_void();
        if (node->scalar == MOTIF_BOOL && node->columns <= 1)
            return type_c_bool();
        return node->rows > 1 ? type_matrix(l, node->scalar, node->rows, node->columns)
                              : type_vector(l, node->scalar, (uint32_t)max_of(node->columns, 1));
    case NODE_POINTER_TYPE:
        return type_pointer(l, lower_type(l, node->a), node->space, node->flags & FLAG_CONST);
    case NODE_VIEW_TYPE: return type_view(l, lower_type(l, node->a), node->rows);
    case NODE_ARRAY_TYPE: {
        const Type *element = lower_type(l, node->a);
        return type_array(l, element,
                          node->b ? value_known_integer(l, lower_value(l, node->b),
                                                        "an array's length", 1, INT32_MAX)
                                  : 0);
    }
    case NODE_STRUCT: return struct_type(l, node, l->w.frame->namespace);
    default: return value_as_type(l, lower_value(l, node));
    }
}

const Type *lower_type(Lowerer *l, const Node *node) {
    Position outer = walk_enter(l, node);
    if (node->kind >= NODE_NUMBER_TYPE && node->kind <= NODE_ARRAY_TYPE)
        walk_move(l, outer); // a typedef's node stands elsewhere
    const Type *type = type_by_kind(l, node);
    walk_leave(l, outer);
    return type;
}

Value lower_size(Lowerer *l, const Node *node) {
    Value operand = lower_unevaluated(l, node->a);
    const Type *type = operand.type->kind == TYPE_TYPE ? operand.named : operand.type;
    if (type == type_scalar(l, MOTIF_BOOL))
        type = type_scalar(l, MOTIF_I32);
    uint32_t size = type->kind == TYPE_STRING ? (uint32_t)operand.string_size + 1 : type->size;
    if (!size || (node->kind == NODE_VEC_STEP && !type_is_number(type)))
        refuse(l, "%s has no size", type_text(l, type));
    if (node->kind == NODE_VEC_STEP)
        return value_scalar(l, ir_i32(l->w.b, size / scalar_size(type->scalar)));
    return value_scalar(l,
                        ir_int(l->w.b, MOTIF_U32,
                               node->kind == NODE_SIZEOF ? size : alignment_of(l, type, node->b)));
}
