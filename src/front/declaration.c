// Declarations and compound literals, with their initialisers.
#include "front/memory.h"

#include "base/integer.h"

#include <string.h>

// An initialiser, as the values that it gives and their places. The rest is zero.
typedef struct {
    uint32_t offset;
    const Type *type;
    Value value;
} Entry;

typedef struct {
    LIST(Entry) entries;
    uint32_t end;          // of them all
    Map unions;            // by place and type, 1 + the member that each was last given
    const Node *evaluated; // an item is evaluated once, though it may be tried at several depths
    Value value;
} Initialiser;

typedef struct {
    const NodeList *items;
    uint32_t next;
    // What is left of the next item, after the designators that were followed.
    const Node *designated;
} Cursor;

static void add_entry(Lowerer *l, Initialiser *out, Entry entry) {
    PUSH(l->arena, out->entries, entry);
    out->end = (uint32_t)max_of(out->end, entry.offset + entry.type->size);
}

// What is initialised anew loses all that it was given before.
static void start_afresh(Lowerer *l, Initialiser *out, const Type *type, uint32_t offset) {
    if (offset >= out->end)
        return;
    uint32_t kept = 0, end = offset + type->size;
    bool is_within_one = false;
    l->w.steps += out->entries.count / 256;
    EACH (entry, out->entries) {
        uint32_t its_end = entry->offset + entry->type->size;
        if (entry->offset >= offset && its_end <= end)
            continue;
        is_within_one |= entry->offset < end && its_end > offset;
        out->entries.items[kept++] = *entry;
    }
    out->entries.count = kept;
    const Leaf *leaves = is_within_one ? type_leaves(l, type) : NULL;
    for (uint32_t i = 0; leaves && i < type->parts; i++) {
        const Type *scalar = type_scalar(l, leaves[i].scalar);
        add_entry(l, out, (Entry){offset + leaves[i].offset, scalar, value_zero(l, scalar)});
    }
}

static void choose_member(Lowerer *l, Initialiser *out, const Type *type, uint32_t offset,
                          uint32_t index) {
    const uint64_t key[] = {offset, (uintptr_t)type};
    MapValue *last = map_insert(l->arena, &out->unions, key, sizeof key);
    if (last->number && last->number != index + 1)
        start_afresh(l, out, type, offset);
    last->number = index + 1;
}

static uint32_t member_count(const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return type->length ? type->length : MAX_ARRAY_BYTES / type->element->size;
    return type->kind == TYPE_STRUCT ? type->length : type->parts;
}

static Field member_at(Lowerer *l, const Type *type, uint32_t index) {
    if (type->kind == TYPE_STRUCT)
        return type->fields[index];
    const Type *element = type->kind == TYPE_ARRAY ? type->element : type_scalar(l, type->scalar);
    return (Field){.type = element, .offset = index * element->size};
}

// The field of that name, or the anonymous one that it is within. If none, the number of fields.
static uint32_t field_holding(const Type *type, const char *name) {
    uint32_t i = 0;
    for (const Field *field = type->fields; i < type->length; i++, field++)
        if (field->name ? !strcmp(field->name, name)
                        : field_holding(field->type, name) < field->type->length)
            break;
    return i;
}

// Returns the member that the next designator leads to, and moves the cursor on to the rest.
static uint32_t follow_designator(Lowerer *l, const Type *type, const Node *designator,
                                  Cursor *cursor) {
    walk_move(l, designator->at);
    cursor->designated = designator->b;
    if (!designator->name && type->kind == TYPE_ARRAY)
        return (uint32_t)value_known_integer(l, lower_value(l, designator->a), "this index", 0,
                                             member_count(type) - 1);
    uint32_t index = designator->name && type->kind == TYPE_STRUCT
                         ? field_holding(type, designator->name)
                         : type->length;
    if (index == type->length)
        refuse(l, "%s has no such member", type_text(l, type));
    if (!type->fields[index].name)
        cursor->designated = designator;
    return index;
}

static const Node *next_item(const Cursor *cursor) {
    if (cursor->designated)
        return cursor->designated;
    return cursor->next < cursor->items->count ? cursor->items->items[cursor->next] : NULL;
}

static uint32_t fill_one(Lowerer *l, Initialiser *out, const Type *type, uint32_t offset,
                         Cursor *cursor);

// Takes items for the members of an aggregate, and returns how many members that reached. One that
// has no braces of its own stops when it is full, or at a designator.
static uint32_t fill_members(Lowerer *l, Initialiser *out, const Type *type, uint32_t offset,
                             Cursor *cursor, bool braced) {
    uint32_t reached = 0, index = 0;
    for (const Node *item; (item = next_item(cursor));
         reached = (uint32_t)max_of(reached, ++index)) {
        if (item->kind == NODE_DESIGNATED && (braced || cursor->designated)) {
            index = follow_designator(l, type, item, cursor);
        } else if (item->kind == NODE_DESIGNATED || index >= member_count(type) ||
                   (type_is_union(type) && index)) {
            walk_move(l, item->at);
            if (braced)
                refuse(l, "this is one item more than %s holds", type_text(l, type));
            break;
        }
        if (type_is_union(type))
            choose_member(l, out, type, offset, index);
        Field member = member_at(l, type, index);
        fill_one(l, out, member.type, offset + member.offset, cursor);
    }
    return reached;
}

// An array of stated length may have no room for the final zero.
static uint32_t fill_characters(Lowerer *l, Initialiser *out, const Type *type, uint32_t offset,
                                Value text) {
    if (text.string_size > member_count(type))
        refuse(l, "this string is longer than %s", type_text(l, type));
    uint32_t count = (uint32_t)min_of((int64_t)text.string_size + 1, member_count(type));
    l->w.steps += count;
    for (uint32_t i = 0; i < count; i++)
        add_entry(l, out,
                  (Entry){offset + i, type->element,
                          value_scalar(l, ir_bits(l->w.b, MOTIF_U8, (uint8_t)text.string[i]))});
    return count;
}

static uint32_t fill_one(Lowerer *l, Initialiser *out, const Type *type, uint32_t offset,
                         Cursor *cursor) {
    const Node *item = next_item(cursor);
    bool is_leaf = type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
    if (item->kind != NODE_BRACES && item->kind != NODE_DESIGNATED && out->evaluated != item) {
        out->value = lower_value(l, item);
        out->evaluated = item;
    }
    TypeKind given = out->evaluated == item ? out->value.type->kind : TYPE_VOID;
    bool is_text = given == TYPE_STRING && type->kind == TYPE_ARRAY && type->element->size == 1;
    bool is_whole = out->evaluated == item && (is_leaf || type_is_number(type) ||
                                               (type->definition && out->value.type == type));
    if (item->kind != NODE_BRACES && !is_text && !is_whole)
        return fill_members(l, out, type, offset, cursor, false);
    cursor->next++;
    cursor->designated = NULL;
    if (is_whole) {
        add_entry(l, out, (Entry){offset, type, out->value});
        return 1;
    }
    start_afresh(l, out, type, offset);
    if (is_text)
        return fill_characters(l, out, type, offset, out->value);
    Cursor inner = {&item->list};
    if (type->kind == TYPE_ARRAY && type->element->size == 1 && item->list.count == 1 &&
        item->list.items[0]->kind == NODE_STRING)
        return fill_one(l, out, type, offset, &inner);
    if (!is_leaf)
        return fill_members(l, out, type, offset, &inner, true);
    Position outer = walk_enter(l, item);
    if (item->list.count > 1 || (item->list.count && item->list.items[0]->kind == NODE_DESIGNATED))
        refuse(l, "%s takes one value", type_text(l, type));
    uint32_t count = item->list.count ? fill_one(l, out, type, offset, &inner) : 0;
    walk_leave(l, outer);
    return count;
}

// Completes the type of an array that states no length.
static Initialiser lower_initialiser(Lowerer *l, const Type **type, Node *node) {
    Initialiser out = {0};
    if ((*type)->image)
        refuse(l, "an image can only be a parameter, or a copy of one");
    if (node && node->kind != NODE_BRACES && node->kind != NODE_STRING &&
        (*type)->kind == TYPE_ARRAY)
        refuse(l, "an array is initialised by a list in braces");
    uint32_t count = node ? fill_one(l, &out, *type, 0, &(Cursor){&(NodeList){&node, 1}}) : 0;
    if ((*type)->kind == TYPE_ARRAY && !(*type)->length)
        *type = type_array(l, (*type)->element, count);
    if (!(*type)->size)
        refuse(l, "the size of %s is not known", type_text(l, *type));
    return out;
}

static void initialise(Lowerer *l, Value place, const Initialiser *initialiser) {
    uint32_t given = 0, end = 0;
    bool in_order = !type_is_union(place.type);
    EACH (entry, initialiser->entries) {
        in_order &= entry->offset >= end;
        end = entry->offset + entry->type->size;
        given += entry->type->size;
    }
    if (!in_order || given < place.type->size)
        store_zeros(l, place.reference->through->targets[0], place.type);
    EACH (entry, initialiser->entries)
        store(l, reference_within(l, place, entry->type, entry->offset), entry->value);
}

// A type of NULL if some value is not a constant.
static Value as_table(Lowerer *l, const char *name, const Type *type,
                      const Initialiser *initialiser) {
    char *bytes = arena_alloc(l->arena, type->size, 1);
    l->w.steps += type->size / 64;
    if (type->kind == TYPE_POINTER) // on its own it keeps its targets
        return (Value){0};
    EACH (entry, initialiser->entries) {
        Value value = value_convert(l, entry->value, entry->type);
        if (entry->type->kind == TYPE_POINTER)
            value = pointer_escaping(l, value);
        if (!value_to_bytes(l, value, bytes + entry->offset))
            return (Value){0};
    }
    return reference_to_storage(l, type, storage_table(l, name, type, bytes));
}

Value lower_c_global(Lowerer *l, const Node *declaration) {
    Position outer = walk_enter(l, declaration);
    const Type *type =
        declaration->a ? lower_type(l, declaration->a) : enumerator_type(l, declaration);
    Initialiser initialiser = lower_initialiser(l, &type, declaration->b);
    Value value = as_table(l, declaration->name, type, &initialiser);
    if (!value.type && initialiser.entries.count == 1 && !type->has_array)
        value = value_convert(l, initialiser.entries.items[0].value, type);
    if (!value.type)
        refuse(l, "'%s' must be initialised with constants", declaration->name);
    walk_leave(l, outer);
    return value;
}

static void declare_in_memory(Lowerer *l, const Node *node, Variable *variable) {
    bool is_shared = node->space == ADDRESS_LOCAL;
    if (is_shared && node->b)
        refuse(l, "a local variable cannot have an initialiser; let one work-item assign to it");
    Initialiser initialiser = lower_initialiser(l, &variable->declared, node->b);
    bool is_constant = node->flags & FLAG_CONST || node->space == ADDRESS_CONSTANT;
    variable->value = is_constant && !is_shared
                          ? as_table(l, node->name, variable->declared, &initialiser)
                          : (Value){0};
    if (variable->value.type)
        return;
    Value place = variable_allocate(l, variable, is_shared ? SPACE_SHARED : SPACE_PRIVATE);
    if (!is_shared)
        initialise(l, place, &initialiser);
}

void lower_declaration(Lowerer *l, const Node *node) {
    if (node->flags & FLAG_GLOBAL)
        return;
    Variable *variable = variable_of(l, l->is_c ? node : node->declaration);
    variable->declared = l->is_c
                             ? lower_type(l, node->a)
                             : checked_annotation(l, l->w.frame->namespace, NULL, node->a, true);
    const Type *type = variable->declared;
    if (l->is_c && (type->has_array || (type->image && !node->b) || !type->size ||
                    node->space == ADDRESS_LOCAL || (node->b && node->b->kind == NODE_BRACES)))
        declare_in_memory(l, node, variable);
    else if (node->b || l->is_c)
        variable_assign(l, variable, node->b ? lower_value(l, node->b) : value_zero(l, type));
}

Value lower_cast(Lowerer *l, const Node *node) {
    const Type *type = lower_type(l, node->a);
    if (node->b->kind != NODE_BRACES)
        return value_cast_as_written(l, lower_value(l, node->b), type);
    Initialiser initialiser = lower_initialiser(l, &type, node->b);
    Value place = reference_to_storage(
        l, type, storage_for(l, slot_for(l, node, NULL), "literal", SPACE_PRIVATE, type));
    initialise(l, place, &initialiser);
    return place;
}
