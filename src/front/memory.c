// Storages, and loads, stores and atomics through references. A value is accessed scalar by scalar.
#include "front/memory.h"

#include "base/integer.h"
#include "front/image.h"
#include "ir/assume.h"

#include <string.h>

// An array of more scalars than this is cleared by a loop.
enum { MAX_UNROLLED_ZEROS = 64 };

uint32_t common_divisor(uint32_t a, uint32_t b) {
    return b ? common_divisor(b, a % b) : a;
}

Type *type_aimed(Lowerer *l, const Type *type, uint32_t storage, uint32_t unit) {
    Type *aimed = type_copy(l, type);
    aimed->targets = arena_copy(l->arena, &storage, sizeof storage);
    aimed->target_count = 1;
    aimed->unit = unit;
    return aimed;
}

uint32_t storage_new(Lowerer *l, Storage storage) {
    PUSH(l->arena, l->storages, storage);
    return l->storages.count - 1;
}

uint32_t storage_memory(Lowerer *l, uint32_t number) {
    Storage *storage = &l->storages.items[number];
    if (storage->walk != l->walks) {
        const Type *type = storage->element;
        while (type->kind == TYPE_ARRAY || (type->kind == TYPE_STRUCT && type->length) ||
               (type->kind == TYPE_TUPLE && type->length))
            type = type->element ? type->element : type->fields[0].type;
        storage->description.scalar = type->scalar ? type->scalar : MOTIF_I32;
        storage->memory = ir_add_memory(l->w.b, storage->description);
        storage->walk = l->walks;
    }
    return storage->memory;
}

uint32_t storage_for(Lowerer *l, Slot *slot, const char *name, IrSpace space, const Type *type) {
    if (space == SPACE_PRIVATE && type->size > MAX_PRIVATE_BYTES)
        refuse(l, "'%s' takes %u bytes, and the limit for a private array is %d; use a buffer",
               name, type->size, MAX_PRIVATE_BYTES);
    if (space == SPACE_SHARED)
        require_workgroup(l);
    if (!slot->storage)
        slot->storage = storage_new(l, (Storage){0});
    Storage *storage = &l->storages.items[slot->storage];
    if (!storage->element || !type_equal(storage->element, type))
        *storage = (Storage){{name, space, .bytes = (uint32_t)max_of(type->size, 1)}, type};
    return slot->storage;
}

uint32_t storage_table(Lowerer *l, const char *name, const Type *type, const void *data) {
    MapValue *known = map_insert(l->arena, &l->tables, data, type->size);
    if (!known->number)
        known->number = storage_new(
            l, (Storage){{name, SPACE_TABLE, .bytes = type->size, .data = data}, type, true});
    return (uint32_t)known->number;
}

bool value_to_bytes(Lowerer *l, Value value, void *bytes) {
    const Leaf *leaves = type_leaves(l, value.type);
    const IrValue *parts = value_parts(l, value);
    for (uint32_t i = 0; i < value.type->parts; i++) {
        uint64_t bits;
        if (!ir_is_constant(l->w.b, parts[i], &bits))
            return false;
        scalar_store(leaves[i].scalar, (char *)bytes + leaves[i].offset, bits);
    }
    return true;
}

Value reference_to(Lowerer *l, const Type *type, Reference reference) {
    return (Value){type, .reference = arena_copy(l->arena, &reference, sizeof reference)};
}

Value reference_to_storage(Lowerer *l, const Type *type, uint32_t storage) {
    static const AddressSpace spaces[SPACE_COUNT] = {ADDRESS_GLOBAL, ADDRESS_LOCAL, ADDRESS_PRIVATE,
                                                     ADDRESS_CONSTANT};
    IrBuilder *b = l->w.b;
    const Storage *whole = &l->storages.items[storage];
    Type pointer = {TYPE_POINTER, .space = spaces[whole->description.space],
                    .read_only = whole->read_only};
    Reference reference = {type_aimed(l, &pointer, storage, type->size), ir_i32(b, storage)};
    reference.index = ir_i32(b, 0);
    reference.valid = ir_bool(b, true);
    return reference_to(l, type, reference);
}

Value reference_within(Lowerer *l, Value whole, const Type *type, uint32_t offset) {
    Reference reference = *whole.reference;
    reference.offset += offset;
    reference.lanes = NULL;
    reference.slot = NULL;
    return reference_to(l, type, reference);
}

const char *targets_name(Lowerer *l, const Type *type) {
    Text text = {.arena = l->arena};
    for (uint32_t i = 0; i < type->target_count; i++)
        text_format(&text, "%s%s", i ? " or " : "",
                    l->storages.items[type->targets[i]].description.name);
    return type->target_count ? text_string(&text) : l->storages.items[0].description.name;
}

IrValue check_bound(Lowerer *l, IrValue index, IrValue length, const char *name, bool wraps) {
    IrBuilder *b = l->w.b;
    uint64_t at, limit;
    if (l->options.no_checks ||
        (ir_is_constant(b, index, &at) && ir_is_constant(b, length, &limit) && at < limit))
        return ir_bool(b, true);
    uint32_t site = site_here(l, SITE_BOUNDS, name, (IrValue[]){index, length}, 2);
    return ir_emit(b, (IrInst){.op = IR_BOUND,
                               .flags = wraps ? IR_WRAPS : 0,
                               .type = MOTIF_BOOL,
                               IR_ARGS(index, length),
                               .imm = site});
}

static IrValue aims_at(Lowerer *l, const Reference *reference, uint32_t storage) {
    if (reference->through->target_count == 1)
        return ir_bool(l->w.b, true);
    return ir_with(l->w.b, IR_EQ, reference->target, storage);
}

static uint32_t part_offset(const Reference *reference, const Leaf *leaves, uint32_t part) {
    return reference->offset + (reference->lanes
                                    ? reference->lanes[part] * scalar_size(leaves[part].scalar)
                                    : leaves[part].offset);
}

static uint32_t extent_of(Value place) {
    const Reference *reference = place.reference;
    uint32_t end = reference->lanes ? 0 : place.type->size;
    for (uint32_t i = 0; reference->lanes && i < place.type->parts; i++)
        end = (uint32_t)max_of(end, (reference->lanes[i] + 1) * scalar_size(place.type->scalar));
    return reference->offset + end;
}

// How many values of `extent` bytes, `unit` bytes apart, a storage holds.
static IrValue storage_length(Lowerer *l, const Storage *storage, uint32_t unit, uint32_t extent) {
    FormulaTable *table = &l->w.b->unit->formulas;
    const IrMemory *memory = &storage->description;
    if (!storage->element || memory->bytes)
        return ir_i32(l->w.b, memory->bytes < extent ? 0 : (memory->bytes - extent) / unit + 1);
    if (memory->space == SPACE_BUFFER && unit == storage->element->size && extent <= unit)
        return fact(l, FORMULA_SHAPE, memory->parameter, 0);
    Formula bytes =
        memory->space == SPACE_BUFFER
            ? formula_with(table, FORMULA_MUL, formula(table, FORMULA_SHAPE, memory->parameter, 0),
                           storage->element->size)
            : formula(table, FORMULA_BYTES, memory->parameter, 0);
    Formula length = formula_with(
        table, FORMULA_DIV, formula_with(table, FORMULA_ADD, bytes, (int64_t)unit - extent), unit);
    length =
        formula_with(table, FORMULA_MIN, formula_with(table, FORMULA_MAX, length, 0), INT32_MAX);
    return ir_fact(l->w.b, MOTIF_I32, length);
}

// A buffer follows strides only while it is indexed by whole elements, and alone.
static IrValue strided_index(Lowerer *l, Value place, IrValue index) {
    const Type *through = place.reference->through;
    uint32_t real_targets = through->target_count - (through->target_count && !through->targets[0]);
    for (uint32_t i = 0; i < through->target_count; i++) {
        Storage *storage = &l->storages.items[through->targets[i]];
        if (!storage->element || storage->description.space != SPACE_BUFFER || storage->dense)
            continue;
        if (real_targets > 1 || through->unit != storage->element->size ||
            extent_of(place) > through->unit) {
            storage->dense = l->w.changed = true;
            continue;
        }
        IrValue step = ir_binary(l->w.b, IR_MUL, index,
                                 fact(l, FORMULA_STRIDE, storage->description.parameter, 0));
        return ir_binary(l->w.b, IR_ADD, fact(l, FORMULA_ORIGIN, storage->description.parameter, 0),
                         step);
    }
    return index;
}

Value reference_checked(Lowerer *l, Value place) {
    if (!place.reference || place.reference->valid)
        return place;
    IrBuilder *b = l->w.b;
    Reference reference = *place.reference;
    const Type *through = reference.through;
    IrValue length = ir_i32(b, 0);
    for (uint32_t i = 0; i < through->target_count; i++) {
        IrValue own = storage_length(l, &l->storages.items[through->targets[i]],
                                     (uint32_t)max_of(through->unit, 1), extent_of(place));
        length = ir_select(b, aims_at(l, &reference, through->targets[i]), own, length);
    }
    reference.valid = check_bound(l, reference.index, length, targets_name(l, through), false);
    reference.index = strided_index(l, place, ir_convert(b, MOTIF_I32, reference.index));
    return reference_to(l, place.type, reference);
}

// One scalar in one storage.
typedef struct {
    const Storage *storage;
    IrAccess access;
    IrValue index, predicate;
    // The bytes that can be accessed at once, which is fewer if it may be misaligned.
    uint32_t piece;
} Cell;

// False if the reference cannot be into that target.
static bool find_cell(Lowerer *l, const Reference *reference, uint32_t target, Leaf leaf,
                      Cell *cell) {
    IrBuilder *b = l->w.b;
    uint32_t number = reference->through->targets[target], size = scalar_size(leaf.scalar);
    IrValue predicate = ir_binary(b, IR_AND, reference->valid, aims_at(l, reference, number));
    if (!number || !known_truth(l, predicate))
        return false;
    IrAccess access = {storage_memory(l, number), reference->through->unit, (int32_t)leaf.offset,
                       leaf.scalar};
    *cell = (Cell){&l->storages.items[number], access, reference->index, predicate};
    uint64_t index;
    uint32_t step =
        ir_is_constant(b, cell->index, &index) ? (uint32_t)index * access.stride : access.stride;
    cell->piece = common_divisor(common_divisor(size, step), leaf.offset);
    const IrMemory *memory = &cell->storage->description;
    // A pointer that counts in parts of an element could wrap round, into the wrong element.
    if (memory->space == SPACE_BUFFER && access.stride < cell->storage->element->size)
        ir_require_countable(b->unit, memory, FORMULA_FALSE, access.stride);
    return true;
}

static IrAccess piece_access(const Cell *cell, uint32_t at) {
    IrAccess access = cell->access;
    access.offset += (int32_t)at;
    access.stored = scalar_integer(cell->piece, false);
    return access;
}

static IrValue load_cell(IrBuilder *b, const Cell *cell) {
    motif_scalar scalar = cell->access.stored, bits = scalar_integer(scalar_size(scalar), false);
    const IrMemory *memory = &cell->storage->description;
    uint64_t index;
    if (memory->data && ir_is_constant(b, cell->index, &index) && index < memory->bytes) {
        uint64_t at = index * cell->access.stride + cell->access.offset;
        if (at + scalar_size(scalar) <= memory->bytes && ir_is_constant(b, cell->predicate, NULL))
            return ir_bits(b, scalar, scalar_load(scalar, (const char *)memory->data + at));
    }
    if (cell->piece == scalar_size(scalar))
        return ir_load(b, scalar, cell->access, cell->index, cell->predicate);
    IrValue whole = ir_bits(b, bits, 0);
    for (uint32_t at = 0; at < scalar_size(scalar); at += cell->piece) {
        IrAccess access = piece_access(cell, at);
        IrValue piece =
            ir_convert(b, bits, ir_load(b, access.stored, access, cell->index, cell->predicate));
        whole = ir_binary(b, IR_OR, whole, ir_with(b, IR_SHL, piece, 8 * at));
    }
    return ir_bitcast(b, scalar, whole);
}

static void store_cell(IrBuilder *b, const Cell *cell, IrValue value) {
    uint32_t size = scalar_size(cell->access.stored);
    if (cell->piece == size) {
        ir_store(b, cell->access, cell->index, cell->predicate, value);
        return;
    }
    IrValue bits = ir_bitcast(b, scalar_integer(size, false), value);
    for (uint32_t at = 0; at < size; at += cell->piece) {
        IrAccess access = piece_access(cell, at);
        ir_store(b, access, cell->index, cell->predicate,
                 ir_convert(b, access.stored, ir_with(b, IR_SHR, bits, 8 * at)));
    }
}

// An atomic cannot go piece by piece. Of each `period` indices one at most is aligned, so the cell
// is made to count periods, and any other index is a fault.
static void align_cell(Lowerer *l, Cell *cell) {
    IrBuilder *b = l->w.b;
    IrAccess *access = &cell->access;
    uint32_t size = scalar_size(access->stored), phase = 0;
    uint32_t period = size / common_divisor(size, access->stride);
    while (phase < period && (phase * access->stride + access->offset) % size)
        phase++;
    IrValue aligned = ir_with(b, IR_EQ, ir_with(b, IR_AND, cell->index, period - 1), phase);
    if (phase == period || !known_truth(l, aligned))
        refuse(l, "this atomic's address is not a multiple of its %u bytes", size);
    emit_fault_unless(l, ir_binary(b, IR_OR, aligned, ir_unary(b, IR_NOT, cell->predicate)),
                      "an atomic's address is not a multiple of its size");
    cell->predicate = ir_binary(b, IR_AND, cell->predicate, aligned);
    cell->index = ir_with(b, IR_FLOOR_DIV, cell->index, period);
    access->offset += (int32_t)(phase * access->stride);
    access->stride *= period;
}

static bool is_read_only(const Storage *storage) {
    return storage->read_only;
}

static bool is_private(const Storage *storage) {
    return storage->description.space == SPACE_PRIVATE;
}

// What to do to each scalar: a store, an atomic or with neither a load.
typedef struct {
    const IrValue *values, *expected;
    bool is_atomic;
    IrCombine combine;
} Operation;

static IrValue apply(Lowerer *l, const Operation *operation, Cell *cell, uint32_t part) {
    if (!operation->values)
        return load_cell(l->w.b, cell);
    if (is_read_only(cell->storage) || (operation->is_atomic && is_private(cell->storage))) {
        emit_fault_unless(l, ir_unary(l->w.b, IR_NOT, cell->predicate),
                          is_private(cell->storage) ? "an atomic on private memory"
                                                    : "a write to constant data");
        return IR_NONE;
    }
    if (!operation->is_atomic) {
        store_cell(l->w.b, cell, operation->values[part]);
        return IR_NONE;
    }
    if (cell->piece != scalar_size(cell->access.stored))
        align_cell(l, cell);
    return ir_atomic(l->w.b, operation->combine, cell->access, cell->index, cell->predicate,
                     operation->values[part],
                     operation->expected ? operation->expected[part] : IR_NONE);
}

// A texel is accessed whole.
static void access_texel(Lowerer *l, const Reference *first, const Type *type, Operation operation,
                         IrValue *parts) {
    if (operation.is_atomic)
        refuse(l, "an image has no atomics; pass its array as a buffer");
    for (const Reference *reference = first; reference; reference = reference->alternative)
        for (uint32_t i = 0; i < reference->through->target_count; i++) {
            uint32_t storage = reference->through->targets[i];
            IrValue predicate =
                ir_binary(l->w.b, IR_AND, reference->valid, aims_at(l, reference, storage));
            image_access(l, reference, storage, predicate, type, operation.values, parts);
        }
}

// Applies an operation wherever the reference may lead, and returns the parts that were read.
static const IrValue *access_parts(Lowerer *l, Value place, Operation operation) {
    const Reference *first = reference_checked(l, place).reference;
    const Leaf *leaves = type_leaves(l, place.type);
    IrValue *parts = new_parts(l, place.type->parts);
    if (first && first->through->image) {
        access_texel(l, first, place.type, operation, parts);
        first = NULL;
    }
    for (uint32_t i = 0; i < place.type->parts; i++) {
        for (const Reference *reference = first; reference; reference = reference->alternative) {
            Leaf leaf = {leaves[i].scalar, part_offset(reference, leaves, i)};
            Cell cell;
            for (uint32_t target = 0; target < reference->through->target_count; target++) {
                IrValue read = find_cell(l, reference, target, leaf, &cell)
                                   ? apply(l, &operation, &cell, i)
                                   : IR_NONE;
                if (read)
                    parts[i] = parts[i] ? ir_select(l->w.b, cell.predicate, read, parts[i]) : read;
            }
        }
        if (!parts[i] && (!operation.values || operation.is_atomic))
            parts[i] = ir_bits(l->w.b, leaves[i].scalar, 0);
    }
    return parts;
}

Value load(Lowerer *l, Value place) {
    if (!place.reference)
        return place;
    if (place.type->kind == TYPE_ARRAY)
        return pointer_to(l, reference_within(l, place, place.type->element, 0));
    Value value = value_from_parts(l, place.type, access_parts(l, place, (Operation){0}));
    if (place.reference->slot)
        return deferred_variable(l, place.reference->slot, value);
    return place.type->kind == TYPE_POINTER ? pointer_escaped(l, value) : value;
}

// Whether an access is refused for where it leads. A pointer that was kept in a struct may lead
// wherever any such pointer does, so unless all its targets are unfit it is checked when it runs.
static bool leads_to(Lowerer *l, const Type *through, bool (*is_unfit)(const Storage *)) {
    uint32_t unfit = 0;
    for (uint32_t i = 0; i < through->target_count; i++)
        unfit += through->targets[i] && is_unfit(&l->storages.items[through->targets[i]]);
    return unfit && (through->kind != TYPE_POINTER || unfit == through->target_count);
}

static void check_writable(Lowerer *l, Value place) {
    if (!place.reference || place.type->kind == TYPE_ARRAY)
        refuse(l, "this %s cannot be assigned to%s", type_text(l, place.type),
               place.type->kind == TYPE_VIEW || place.type->kind == TYPE_ARRAY
                   ? "; assign to each element, with an index for every axis"
                   : "");
    const Type *through = place.reference->through;
    bool read_only = through->read_only || leads_to(l, through, is_read_only);
    if (read_only && through->image)
        refuse(l, "'%s' is a Texture, which is only read; make it an Image to write it",
               targets_name(l, through));
    if (read_only)
        refuse(l, "'%s' is const here, so it cannot be written", targets_name(l, through));
}

// An element that a swizzle names twice gets the first of its two values.
static const IrValue *first_mentions(Lowerer *l, Value value, const uint8_t *lanes) {
    IrValue *parts = new_parts(l, value.type->parts);
    for (uint32_t i = 0; i < value.type->parts; i++)
        parts[i] = value.parts[(const uint8_t *)memchr(lanes, lanes[i], i + 1) - lanes];
    return parts;
}

Value store(Lowerer *l, Value place, Value value) {
    check_writable(l, place);
    value = value_convert(l, value, place.type);
    bool escapes = place.type->kind == TYPE_POINTER && !place.reference->slot;
    const IrValue *parts = place.reference->lanes && l->is_c
                               ? first_mentions(l, value, place.reference->lanes)
                               : value_parts(l, escapes ? pointer_escaping(l, value) : value);
    access_parts(l, place, (Operation){parts});
    return value;
}

void store_zeros(Lowerer *l, uint32_t storage, const Type *type) {
    IrBuilder *b = l->w.b;
    if (type->parts <= MAX_UNROLLED_ZEROS) {
        access_parts(l, reference_to_storage(l, type, storage),
                     (Operation){value_parts(l, value_zero(l, type))});
        return;
    }
    IrAccess access = ir_elements(b, storage_memory(l, storage));
    if (type->size % access.stride)
        access = (IrAccess){access.memory, 1, 0, MOTIF_U8};
    IrValue zero = ir_i32(b, 0),
            counter = ir_for(b, zero, ir_i32(b, type->size / access.stride), NULL, 0, NULL);
    ir_store(b, access, counter, IR_NONE, ir_bits(b, access.stored, 0));
    ir_end_loop(b, NULL, NULL);
}

Value reference_atomic(Lowerer *l, IrCombine combine, Value place, Value value, Value expected) {
    const Type *type = place.type;
    if (!place.reference || !type_is_number(type) || scalar_size(type->scalar) < 4)
        refuse(l, "an atomic works on one element of 32 or 64 bits, and this is %s",
               type_text(l, type));
    if (scalar_is_float(type->scalar) && combine >= COMBINE_AND && combine <= COMBINE_XOR)
        refuse(l, "a bitwise atomic needs integers, and this is %s", type_text(l, type));
    if (leads_to(l, place.reference->through, is_private))
        refuse(l, "'%s' belongs to one work-item, so it needs no atomics",
               targets_name(l, place.reference->through));
    if (combine != COMBINE_LOAD)
        check_writable(l, place);
    const IrValue *values =
        (combine == COMBINE_LOAD ? value_zero(l, type) : value_convert(l, value, type)).parts;
    const IrValue *compared =
        combine == COMBINE_COMPARE_EXCHANGE ? value_convert(l, expected, type).parts : NULL;
    return value_of(l, type, access_parts(l, place, (Operation){values, compared, true, combine}));
}
