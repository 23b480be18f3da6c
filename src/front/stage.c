// Vertex and fragment functions. The struct that passes between them is split into scalars, which
// fill slots in order, so two functions that agree on the struct agree on the slots.
#include "front/stage.h"

#include "ir/stage.h"

#include <string.h>

static IrValue read_slot(Lowerer *l, uint32_t slot, motif_scalar scalar) {
    return ir_emit(l->w.b, (IrInst){.op = IR_STAGE_INPUT, .type = scalar, .imm = slot});
}

static void write_slot(Lowerer *l, uint32_t slot, IrValue value) {
    ir_emit(l->w.b, (IrInst){.op = IR_STAGE_OUTPUT, IR_ARGS(value), .imm = slot});
}

static bool is_floats(const Type *type, uint32_t count) {
    return type->kind <= TYPE_VECTOR && type->scalar == MOTIF_F32 && type->parts == count;
}

static bool is_called(const Field *field, const char *name) {
    return field->name && !strcmp(field->name, name);
}

bool stage_is_input(const Type *type) {
    for (uint32_t i = 0; type && type->kind == TYPE_STRUCT && i < type->length; i++)
        if (is_called(&type->fields[i], "position"))
            return true;
    return false;
}

// The first slot of a field that the rasteriser itself reads, or 0.
static uint32_t fixed_slot(Lowerer *l, const Field *field) {
    bool position = is_called(field, "position");
    if (!position && !is_called(field, "point_size"))
        return 0;
    if (!is_floats(field->type, position ? 4 : 1))
        refuse(l, "the field '%s' must be a %s, and is %s", field->name,
               position ? "float4" : "float", type_text(l, field->type));
    return position ? SLOT_POSITION : SLOT_POINT_SIZE;
}

// Gives the next slots to the struct's floats, or to its integers, and returns how many vectors
// they fill.
static uint32_t place_varyings(Lowerer *l, const Type *type, bool floats, uint32_t first_vector,
                               uint32_t *slots) {
    const Leaf *leaves = type_leaves(l, type);
    uint32_t count = 0, part = 0;
    for (const Field *field = type->fields; field < type->fields + type->length; field++) {
        uint32_t fixed = fixed_slot(l, field);
        for (uint32_t i = 0; i < field->type->parts; i++, part++) {
            if (scalar_size(leaves[part].scalar) > 4 || field->type->kind == TYPE_POINTER)
                refuse(l, "'%s' cannot pass between stages, which take numbers of up to 32 bits",
                       field->name);
            if (fixed)
                slots[part] = fixed + i;
            else if (scalar_is_float(leaves[part].scalar) == floats)
                slots[part] = SLOT_VARYING + 4 * first_vector + count++;
        }
    }
    return (count + 3) / 4;
}

// A slot for each of the struct's parts.
static const uint32_t *slots_of(Lowerer *l, const Type *type) {
    StageSignature *stage = &l->w.b->unit->signature.stage;
    uint32_t *slots = NEW_ARRAY(l->arena, uint32_t, type->parts);
    if (type_is_union(type))
        refuse(l, "a union cannot pass between stages");
    stage->varyings = type_reflect(l, type);
    stage->smooth_vectors = place_varyings(l, type, true, 0, slots);
    stage->flat_vectors = place_varyings(l, type, false, stage->smooth_vectors, slots);
    if (stage->smooth_vectors + stage->flat_vectors > MAX_VARYING_VECTORS)
        refuse(l, "%s is too large to pass between stages: the limit is %d numbers",
               type_text(l, type), 4 * MAX_VARYING_VECTORS);
    return slots;
}

static motif_scalar slot_scalar(motif_scalar scalar) {
    return scalar_is_float(scalar) ? MOTIF_F32 : MOTIF_I32;
}

Value stage_input(Lowerer *l, const Type *type) {
    const uint32_t *slots = slots_of(l, type);
    const Leaf *leaves = type_leaves(l, type);
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = slots[i] == SLOT_POINT_SIZE
                       ? ir_float(l->w.b, MOTIF_F32, 0)
                       : ir_convert(l->w.b, leaves[i].scalar,
                                    read_slot(l, slots[i], slot_scalar(leaves[i].scalar)));
    return value_of(l, type, parts);
}

static void output_vertex(Lowerer *l, Value result) {
    static const uint32_t position[] = {SLOT_POSITION, SLOT_POSITION + 1, SLOT_POSITION + 2,
                                        SLOT_POSITION + 3};
    if (!is_floats(result.type, 4) && !stage_is_input(result.type))
        refuse(l,
               "a vertex function returns a float4, or a struct with a float4 called 'position', "
               "and this returns %s",
               type_text(l, result.type));
    const uint32_t *slots = result.type->kind == TYPE_STRUCT ? slots_of(l, result.type) : position;
    const IrValue *parts = value_parts(l, result);
    IrValue size = ir_float(l->w.b, MOTIF_F32, 1);
    for (uint32_t i = 0; i < result.type->parts; i++) {
        IrValue part =
            ir_convert(l->w.b, slot_scalar(ir_scalar(ir_type(l->w.b, parts[i]))), parts[i]);
        if (slots[i] == SLOT_POINT_SIZE)
            size = ir_binary(l->w.b, IR_MAX, part, size); // devices differ below 1
        else
            write_slot(l, slots[i], part);
    }
    write_slot(l, SLOT_POINT_SIZE, size);
}

// Channels that are left out are 0, and alpha is 1.
static void output_color(Lowerer *l, const Type *type, const IrValue *parts) {
    StageSignature *stage = &l->w.b->unit->signature.stage;
    if (type->kind < TYPE_SCALAR || type->kind > TYPE_VECTOR || type->parts > 4 ||
        type->scalar == MOTIF_BOOL || scalar_size(type->scalar) > 4)
        refuse(l,
               "a fragment function returns a color of one to four numbers of up to 32 bits for "
               "each image, and not %s",
               type_text(l, type));
    if (stage->color_count == MOTIF_MAX_COLORS)
        refuse(l, "a fragment function returns at most %d colors", MOTIF_MAX_COLORS);
    motif_scalar scalar = scalar_is_float(type->scalar)    ? MOTIF_F32
                          : scalar_is_signed(type->scalar) ? MOTIF_I32
                                                           : MOTIF_U32;
    for (uint32_t i = 0; i < 4; i++)
        write_slot(l, SLOT_COLOR + 4 * stage->color_count + i,
                   i < type->parts ? ir_convert(l->w.b, scalar, parts[i])
                                   : ir_int(l->w.b, scalar, i == 3));
    stage->colors[stage->color_count++] = scalar;
}

static void output_depth(Lowerer *l, const Type *type, const IrValue *parts) {
    if (!is_floats(type, 1))
        refuse(l, "the field 'depth' must be a float, and is %s", type_text(l, type));
    IrValue above = ir_binary(l->w.b, IR_MAX, *parts, ir_float(l->w.b, MOTIF_F32, 0));
    write_slot(l, SLOT_DEPTH, ir_binary(l->w.b, IR_MIN, above, ir_float(l->w.b, MOTIF_F32, 1)));
    l->w.b->unit->signature.stage.writes_depth = true;
}

static void output_fragment(Lowerer *l, Value result) {
    const Type *type = result.type;
    if (type->kind == TYPE_VOID)
        return;
    const IrValue *parts = type_is_static(type) ? NULL : value_parts(l, result);
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_TUPLE) {
        output_color(l, type, parts);
        return;
    }
    for (const Field *field = type->fields; field < type->fields + type->length; field++) {
        if (is_called(field, "depth"))
            output_depth(l, field->type, parts);
        else
            output_color(l, field->type, parts);
        parts += field->type->parts;
    }
}

void stage_output(Lowerer *l, Value result) {
    (l->stage == MOTIF_STAGE_VERTEX ? output_vertex : output_fragment)(l, value_harden(l, result));
}

void stage_forbid(Lowerer *l, const char *what) {
    if (l->stage)
        refuse(l, "a %s has no %s", stage_name(l->stage), what);
}

static void require_stage(Lowerer *l, const Call *call, motif_stage stage) {
    if (l->stage != stage)
        refuse(l, "%s() belongs in a %s, and this is a %s", call->name, stage_name(stage),
               stage_name(l->stage));
}

static Value lower_slot(Lowerer *l, const Call *call) {
    uint32_t slot = call->builtin->data;
    bool is_id = slot <= SLOT_INSTANCE_ID;
    require_stage(l, call, is_id ? MOTIF_STAGE_VERTEX : MOTIF_STAGE_FRAGMENT);
    if (slot <= SLOT_FRONT_FACING)
        return value_scalar(l, read_slot(l, slot, is_id ? MOTIF_I32 : MOTIF_BOOL));
    uint32_t count = slot == SLOT_POSITION ? 4 : 2;
    IrValue *parts = new_parts(l, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = read_slot(l, slot + i, MOTIF_F32);
    return value_of(l, type_vector(l, MOTIF_F32, count), parts);
}

static Value lower_discard(Lowerer *l, const Call *call) {
    require_stage(l, call, MOTIF_STAGE_FRAGMENT);
    ir_emit(l->w.b, (IrInst){.op = IR_DISCARD});
    return value_void();
}

enum { ALONG_X, ALONG_Y, WIDTH };

static IrValue derivative(IrBuilder *b, IrValue x, uint32_t which) {
    if (which != WIDTH)
        return ir_emit(b, (IrInst){.op = IR_DERIVATIVE, IR_ARGS(x), .imm = which});
    IrValue across = ir_unary(b, IR_ABS, derivative(b, x, ALONG_X));
    return ir_binary(b, IR_ADD, across, ir_unary(b, IR_ABS, derivative(b, x, ALONG_Y)));
}

static Value lower_derivative(Lowerer *l, const Call *call) {
    require_stage(l, call, MOTIF_STAGE_FRAGMENT);
    const Type *type = type_like(l, values_unify_float(l, call->args, 1), MOTIF_F32);
    const IrValue *given = value_parts(l, value_cast(l, call->args[0], type));
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = derivative(l->w.b, given[i], call->builtin->data);
    return value_of(l, type, parts);
}

const Builtin stage_builtins[] = {{"vertex_id", lower_slot, 0, 0, SLOT_VERTEX_ID},
                                  {"instance_id", lower_slot, 0, 0, SLOT_INSTANCE_ID},
                                  {"front_facing", lower_slot, 0, 0, SLOT_FRONT_FACING},
                                  {"fragment_coord", lower_slot, 0, 0, SLOT_POSITION},
                                  {"point_coord", lower_slot, 0, 0, SLOT_POINT_COORD},
                                  {"discard", lower_discard, 0, 0},
                                  {"dfdx", lower_derivative, 1, 1, ALONG_X, "x"},
                                  {"dfdy", lower_derivative, 1, 1, ALONG_Y, "x"},
                                  {"fwidth", lower_derivative, 1, 1, WIDTH, "x"},
                                  {NULL}};
