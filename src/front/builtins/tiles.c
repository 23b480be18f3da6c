// Tiles (ir/tile.h). In a kernel a tile is the work-item's own share of it, as a private array.
#include "front/memory.h"

#include "base/integer.h"
#include "ir/assume.h"

enum { LEAST_SIDE = 16, LONGEST_SIDE = 256, LARGEST_GROUP = 512, LARGEST_SHARE = 128 };
enum { LARGEST_TILE = 1 << 15 };

static uint16_t group_items(Lowerer *l) {
    const uint32_t *size = l->options.local_size;
    if (!is_power_of_two(size[0]) || size[0] < TILE_TEAM || size[0] > LARGEST_GROUP ||
        size[1] > 1 || size[2] > 1)
        refuse(l, "a kernel with tiles must state its %s: 32, 64, 128, 256 or 512 along one axis",
               l->is_c ? "reqd_work_group_size" : "local_size");
    return (uint16_t)size[0];
}

static uint16_t side_of(Lowerer *l, Value side) {
    int64_t length = value_known_integer(l, side, "a tile's side", LEAST_SIDE, LONGEST_SIDE);
    if (!is_power_of_two(length))
        refuse(l, "a tile's side is a power of two, and not %d", (int)length);
    return (uint16_t)length;
}

static Value lower_tile(Lowerer *l, const Call *call) {
    IrBuilder *b = l->w.b;
    TileShape shape = {side_of(l, call->args[0]), side_of(l, call->args[1]), group_items(l)};
    uint32_t share = tile_share(shape);
    if (shape.rows < tile_band_rows(shape))
        refuse(l, "in a group of %u work-items a tile has at least %u rows", shape.items,
               tile_band_rows(shape));
    if (share > LARGEST_SHARE || share * shape.items > LARGEST_TILE)
        refuse(l, "in a group of %u work-items a tile has at most %d elements", shape.items,
               (int)min_of(LARGEST_SHARE * shape.items, LARGEST_TILE));
    require_workgroup(l);
    l->w.axes = (uint32_t)max_of(l->w.axes, 1);

    const Type *element = type_scalar(l, MOTIF_F32), *type = type_array(l, element, share);
    uint32_t storage = storage_for(l, slot_for(l, call->node, call->builtin),
                                   l->w.assigning ?: "tile", SPACE_PRIVATE, type);
    l->storages.items[storage].tile = shape;
    l->storages.items[storage].description.tile_items = shape.items;
    variables_note_renewal(l, storage);
    for (uint32_t i = 0; i < share; i++)
        ir_store(b, ir_elements(b, storage_memory(l, storage)), ir_i32(b, i), IR_NONE,
                 ir_float(b, MOTIF_F32, 0));
    return l->is_c ? load(l, reference_to_storage(l, type, storage))
                   : view_of_array(l, element, storage, &share, 1);
}

// The storage that a pointer or view certainly leads to, or 0.
static uint32_t only_target(const Type *type) {
    bool leads = type->kind == TYPE_VIEW || type->kind == TYPE_POINTER;
    return leads && type->target_count == 1 ? type->targets[0] : 0;
}

typedef struct {
    TileShape shape;
    IrAccess sums;
} Tile;

static Tile tile_of(Lowerer *l, const Call *call, Value value) {
    uint32_t storage = only_target(value.type);
    uint64_t start;
    if (!l->storages.items[storage].tile.rows ||
        (ir_is_constant(l->w.b, value.parts[VIEW_INDEX], &start) && start))
        refuse(l, "%s() needs one whole tile, as tile() gives it, and is given %s", call->name,
               type_text(l, value.type));
    return (Tile){l->storages.items[storage].tile, ir_elements(l->w.b, storage_memory(l, storage))};
}

static Value matrix_of(Lowerer *l, const Call *call, Value value) {
    const Type *type = value.type;
    if (type->kind != TYPE_VIEW || type->length != 2 || type->element->kind != TYPE_SCALAR)
        refuse(l, "%s() needs %s, and is given %s", call->name,
               l->is_c ? "a tile_view()" : "an array of numbers with two axes", type_text(l, type));
    return value;
}

static IrValue stride_of(Value matrix, uint32_t axis) {
    return matrix.parts[VIEW_AXES + 2 * axis + 1];
}

// One that is out of range has been reported, and is empty.
static IrValue length_of(IrBuilder *b, Value matrix, uint32_t axis) {
    return ir_select(b, matrix.parts[VIEW_VALID], view_length(matrix, axis), ir_i32(b, 0));
}

static IrValue integer_of(Lowerer *l, const Call *call, uint32_t number) {
    if (!type_is_integer(call->args[number].type))
        refuse(l, "%s() needs an integer here, and is given %s", call->name,
               type_text(l, call->args[number].type));
    return value_cast(l, call->args[number], type_scalar(l, MOTIF_I32)).parts[0];
}

static Value lower_place(Lowerer *l, const Call *call) {
    TileShape shape = tile_of(l, call, call->args[0]).shape;
    IrValue element = integer_of(l, call, 1);
    return value_scalar(l, (call->builtin->data ? tile_column : tile_row)(l->w.b, shape, element));
}

static Value lower_length(Lowerer *l, const Call *call) {
    return value_scalar(l, ir_i32(l->w.b, tile_share(tile_of(l, call, call->args[0]).shape)));
}

// Where an element of the tile lies in a matrix. Past the matrix's edge it is nowhere.
static Value element_in(Lowerer *l, Value matrix, TileShape shape, IrValue element) {
    IrBuilder *b = l->w.b;
    IrValue place[] = {tile_row(b, shape, element), tile_column(b, shape, element)};
    Reference reference = {matrix.type, matrix.parts[VIEW_TARGET], matrix.parts[VIEW_INDEX],
                           .valid = ir_bool(b, true)};
    for (uint32_t axis = 0; axis < 2; axis++) {
        IrValue inside = ir_binary(b, IR_LT, place[axis], length_of(b, matrix, axis));
        reference.valid = ir_binary(b, IR_AND, reference.valid, inside);
        reference.index = ir_binary(b, IR_ADD, reference.index,
                                    ir_binary(b, IR_MUL, place[axis], stride_of(matrix, axis)));
    }
    return reference_to(l, matrix.type->element, reference);
}

static Value lower_transfer(Lowerer *l, const Call *call) {
    IrBuilder *b = l->w.b;
    Tile tile = tile_of(l, call, call->args[0]);
    Value matrix = matrix_of(l, call, call->args[1]);
    for (uint32_t i = 0; i < tile_share(tile.shape); i++) {
        IrValue element = ir_i32(b, i);
        Value place = element_in(l, matrix, tile.shape, element);
        if (call->builtin->data == IR_STORE)
            store(l, place, value_scalar(l, ir_load(b, MOTIF_F32, tile.sums, element, IR_NONE)));
        else
            ir_store(b, tile.sums, element, IR_NONE,
                     ir_convert(b, MOTIF_F32, load(l, place).parts[0]));
    }
    return value_void();
}

static IrValue operand_of(Lowerer *l, Value matrix, uint32_t extent_axis) {
    IrBuilder *b = l->w.b;
    uint32_t storage = only_target(matrix.type);
    if (!storage || l->storages.items[storage].description.space == SPACE_PRIVATE)
        refuse(l, "an operand of tile_multiply() lies in one buffer or one shared array");
    IrAccess access = {storage_memory(l, storage), matrix.type->unit, 0,
                       matrix.type->element->scalar};
    return ir_emit(
        b, (IrInst){IR_TILE_OPERAND, 0, MOTIF_I32,
                    IR_ARGS(matrix.parts[VIEW_INDEX], length_of(b, matrix, extent_axis),
                            stride_of(matrix, extent_axis), stride_of(matrix, !extent_axis)),
                    .access = access});
}

static Value lower_multiply(Lowerer *l, const Call *call) {
    IrBuilder *b = l->w.b;
    Tile tile = tile_of(l, call, call->args[0]);
    Value left = matrix_of(l, call, call->args[1]), right = matrix_of(l, call, call->args[2]);
    motif_scalar scalar = left.type->element->scalar;
    if (scalar != right.type->element->scalar || !scalar_is_short_float(scalar))
        refuse(l,
               "tile_multiply() takes two matrices of f16 or two of bf16, and is given %s and %s",
               scalar_name(scalar), scalar_name(right.type->element->scalar));
    tile.shape.rounded =
        call->count > 3 && value_known_integer(l, call->args[3], "'rounded'", 0, 1);
    IrValue a = operand_of(l, left, 0), c = operand_of(l, right, 1);
    IrValue depth = ir_binary(b, IR_MIN, length_of(b, left, 1), length_of(b, right, 0));
    ir_emit(b, (IrInst){IR_TILE_MULTIPLY, IR_ARGS(ir_i32(b, 0), IR_NONE, a, c, depth),
                        tile_shape_bits(tile.shape), tile.sums});
    return value_void();
}

// How far the last of `length` elements is from the first, as a u32 that stops at INT32_MAX.
static IrValue reach_of(IrBuilder *b, IrValue length, IrValue stride) {
    IrValue steps = ir_bitcast(b, MOTIF_U32, ir_with(b, IR_SUB, length, 1));
    stride = ir_bitcast(b, MOTIF_U32, stride);
    IrValue fits = ir_with(b, IR_EQ, ir_binary(b, IR_MUL_HIGH, steps, stride), 0);
    return ir_select(b, fits, ir_with(b, IR_MIN, ir_binary(b, IR_MUL, steps, stride), INT32_MAX),
                     ir_int(b, MOTIF_U32, INT32_MAX));
}

static IrValue check_corners(Lowerer *l, Value pointer, const IrValue *axes) {
    IrBuilder *b = l->w.b;
    IrValue reach =
        ir_binary(b, IR_ADD, reach_of(b, axes[0], axes[1]), reach_of(b, axes[2], axes[3]));
    IrValue corners[] = {ir_i32(b, 0),
                         ir_bitcast(b, MOTIF_I32, ir_with(b, IR_MIN, reach, INT32_MAX))};
    IrValue valid = ir_bool(b, true), empty = ir_bool(b, false);
    ir_if(b, ir_binary(b, IR_LT, corners[0], ir_binary(b, IR_MIN, axes[0], axes[2])));
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        Value corner =
            reference_checked(l, pointer_target(l, pointer, value_scalar(l, corners[i])));
        valid = ir_binary(b, IR_AND, valid, corner.reference->valid);
    }
    ir_else(b, &valid, 1);
    ir_end_if(b, &empty, 1, &valid);
    return valid;
}

// C's way to name a matrix: (pointer, rows, columns, row stride, column stride).
static Value lower_view(Lowerer *l, const Call *call) {
    Value pointer = call->args[0];
    const Type *from = pointer.type;
    uint32_t storage = only_target(from);
    if (from->kind != TYPE_POINTER || !storage || from->element->kind != TYPE_SCALAR ||
        from->unit != from->element->size ||
        l->storages.items[storage].element->alignment < from->unit)
        refuse(l, "tile_view() needs a pointer to whole numbers of its own type in one array");
    if (l->storages.items[storage].description.space == SPACE_BUFFER) {
        l->w.changed |= !l->storages.items[storage].dense;
        l->storages.items[storage].dense = true;
    }
    Type *type = type_aimed(l, type_view(l, from->element, 2), storage, from->unit);
    type->read_only = from->read_only;
    IrValue *parts = new_parts(l, type->parts), *axes = parts + VIEW_AXES;
    parts[VIEW_TARGET] = pointer.parts[POINTER_TARGET];
    parts[VIEW_INDEX] = ir_convert(l->w.b, MOTIF_I32, pointer.parts[POINTER_INDEX]);
    axes[0] = integer_of(l, call, 1);
    axes[1] = integer_of(l, call, 3);
    axes[2] = integer_of(l, call, 2);
    axes[3] = call->count > 4 ? integer_of(l, call, 4) : ir_i32(l->w.b, 1);
    parts[VIEW_VALID] =
        l->options.no_checks ? ir_bool(l->w.b, true) : check_corners(l, pointer, axes);
    return value_of(l, type, parts);
}

static Value lower_transposed(Lowerer *l, const Call *call) {
    return view_transposed(l, matrix_of(l, call, call->args[0]));
}

const Builtin tile_builtins[] = {{"tile", lower_tile, 2, 2, 0, "rows columns"},
                                 {"tile_length", lower_length, 1, 1, 0, "tile"},
                                 {"tile_row", lower_place, 2, 2, 0, "tile element"},
                                 {"tile_column", lower_place, 2, 2, 1, "tile element"},
                                 {"tile_load", lower_transfer, 2, 2, IR_LOAD, "tile matrix"},
                                 {"tile_store", lower_transfer, 2, 2, IR_STORE, "tile matrix"},
                                 {"tile_multiply", lower_multiply, 3, 4, 0, "tile a b rounded"},
                                 {"tile_transposed", lower_transposed, 1, 1, 0, "matrix"},
                                 {"tile_view", lower_view, 4, 5},
                                 {NULL}};
