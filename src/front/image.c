// The types of images, their levels, and accesses to texels. An access moves all four channels as
// 32-bit values, and lower_images later applies the format. Sampling is in builtins/sampler.py.in.
#include "front/image.h"

#include "artifact/artifact.h"
#include "base/embedded.h"

#include <string.h>

enum { CHANNELS = 4 };

const Type *type_image(Lowerer *l, const Type *texel, motif_image_kind kind, bool read_only) {
    Type *type = type_copy(l, type_view(l, texel, image_rank(kind)));
    type->image = kind;
    type->read_only = read_only;
    type->size = 4 * ++type->parts;
    return type;
}

const char *image_type_text(Lowerer *l, const Type *type) {
    static const char *const c_names[IMAGE_KIND_COUNT] = {"",         "1d",       "2d",  "3d",
                                                          "1d_array", "2d_array", "cube"};
    if (l->is_c)
        return arena_format(l->arena, "image%s_t", c_names[type->image]);
    return arena_format(l->arena, "%s[%s, \"%s\"]", type->read_only ? "Texture" : "Image",
                        type_text(l, type->element), motif_image_kind_name(type->image));
}

static motif_image_kind kind_of(Lowerer *l, Value given) {
    if (given.type->kind != TYPE_STRING)
        return (motif_image_kind)value_known_integer(l, given, "an image's number of axes", 1, 3);
    if (!image_kind_named(given.string))
        refuse(l, "an image's kind is \"1d\", \"2d\", \"3d\", \"1d_array\", \"array\" or \"cube\"");
    return image_kind_named(given.string);
}

const Type *image_type_subscripted(Lowerer *l, const Type *type, Value arguments) {
    bool several = arguments.type->kind == TYPE_TUPLE;
    if (several && arguments.type->length != 2)
        refuse(l, "an image's type is Image[texel] or Image[texel, kind]");
    const Type *texel = value_as_type(l, several ? arguments.items[0] : arguments);
    if ((texel->kind != TYPE_SCALAR && texel->kind != TYPE_VECTOR) ||
        scalar_size(texel->scalar) != 4)
        refuse(l,
               "a kernel sees a texel as f32, i32 or u32, or a vector of them, and not as %s; the "
               "image's own format says how it is stored",
               type_text(l, texel));
    return type_image(l, texel, several ? kind_of(l, arguments.items[1]) : type->image,
                      type->read_only);
}

// --- Sizes and levels.

// A fact of whichever parameter the image is.
static IrValue image_fact(Lowerer *l, Value image, FormulaOp op) {
    IrValue chosen = IR_NONE;
    for (uint32_t i = 0; i < image.type->target_count; i++) {
        uint32_t storage = image.type->targets[i];
        IrValue own = fact(l, op, l->storages.items[storage].description.parameter, 0);
        chosen = chosen
                     ? ir_select(l->w.b, ir_with(l->w.b, IR_EQ, image.parts[VIEW_TARGET], storage),
                                 own, chosen)
                     : own;
    }
    return chosen ? chosen : ir_i32(l->w.b, 0);
}

Value image_of_parameter(Lowerer *l, Value view) {
    IrValue *parts = parts_copy(l, view);
    parts[view.type->parts - 1] = image_fact(l, view, FORMULA_LEVELS);
    return value_of(l, view.type, parts);
}

Value image_format(Lowerer *l, Value image) {
    return value_scalar(l, image_fact(l, image, FORMULA_FORMAT));
}

Value image_levels(Lowerer *l, Value image) {
    return value_scalar(l, image.parts[image.type->parts - 1]);
}

// The view's axis for x, y or z, or -1.
static int view_axis(motif_image_kind kind, uint32_t axis) {
    if (axis < image_axes(kind))
        return (int)(image_rank(kind) - 1 - axis);
    return axis == 2 && image_rank(kind) > image_axes(kind) ? 0 : -1;
}

Value image_size(Lowerer *l, Value image, uint32_t axis) {
    int own = view_axis(image.type->image, axis);
    return value_scalar(l, own < 0 ? ir_i32(l->w.b, 1) : view_length(image, (uint32_t)own));
}

// Gives `parts` the sizes and dense strides of a level, and returns how many texels it has.
static IrValue shape_level(Lowerer *l, Value image, IrValue level, IrValue *parts) {
    IrBuilder *b = l->w.b;
    uint32_t layers = image.type->length - image_axes(image.type->image);
    IrValue texels = ir_i32(b, 1);
    for (uint32_t axis = image.type->length; axis--;) {
        IrValue length = view_length(image, axis);
        if (axis >= layers)
            length = ir_with(b, IR_MAX, ir_tame(b, IR_SHR, length, level), 1);
        parts[VIEW_AXES + 2 * axis] = length;
        parts[VIEW_AXES + 2 * axis + 1] = texels;
        texels = ir_binary(b, IR_MUL, texels, length);
    }
    return texels;
}

// A level past the last is taken as the last.
static Value level_within(Lowerer *l, Value image, IrValue level, IrValue valid) {
    IrBuilder *b = l->w.b;
    IrValue *parts = parts_copy(l, image), *last = &parts[image.type->parts - 1];
    IrValue is_first = ir_with(b, IR_EQ, level, 0), origin;
    if (known_truth(l, is_first) != 1) {
        level = ir_with(b, IR_MAX, ir_binary(b, IR_MIN, level, ir_with(b, IR_SUB, *last, 1)), 0);
        is_first = ir_with(b, IR_EQ, level, 0);
        IrValue earlier = ir_for(b, ir_i32(b, 0), level, &parts[VIEW_INDEX], 1, &origin);
        origin = ir_binary(b, IR_ADD, origin, shape_level(l, image, earlier, parts));
        ir_end_loop(b, &origin, &parts[VIEW_INDEX]);
        shape_level(l, image, level, parts);
        for (uint32_t at = VIEW_AXES + 1; at < image.type->parts; at += 2)
            parts[at] = ir_select(b, is_first, image.parts[at], parts[at]);
    }
    parts[VIEW_VALID] = ir_binary(b, IR_AND, parts[VIEW_VALID], valid);
    *last = ir_i32(b, 1);
    return value_of(l, image.type, parts);
}

// Coordinates and levels never count from the end.
static IrValue checked_position(Lowerer *l, Value index, IrValue length, const char *name,
                                IrValue *valid) {
    bool is_c = l->is_c;
    l->is_c = true;
    IrValue position = checked_index(l, index, length, name, valid);
    l->is_c = is_c;
    return position;
}

Value image_level(Lowerer *l, Value image, Value level) {
    Integer known;
    IrValue valid = ir_bool(l->w.b, true), position = ir_i32(l->w.b, 0);
    if (!value_is_known_integer(l, level, &known) || known != 0)
        position = checked_position(
            l, level, image_levels(l, image).parts[0],
            arena_format(l->arena, "the levels of %s", targets_name(l, image.type)), &valid);
    return level_within(l, image, position, valid);
}

// --- Texels.

void image_access(Lowerer *l, const Reference *reference, uint32_t storage, IrValue predicate,
                  const Type *type, const IrValue *values, IrValue *parts) {
    IrBuilder *b = l->w.b;
    const Type *texel = reference->through->element;
    Storage *image = &l->storages.items[storage];
    l->w.changed |=
        l->module->language == MOTIF_LANGUAGE_C && !(image->seen_as >> texel->scalar & 1);
    image->seen_as |= 1U << texel->scalar;
    IrAccess access = {storage_memory(l, storage), 4 * CHANNELS, 0, MOTIF_U32};
    IrValue old = IR_NONE, channels[CHANNELS];
    if (!values || reference->lanes)
        old = ir_load(b, ir_vector(MOTIF_U32, CHANNELS), access, reference->index, predicate);
    for (uint32_t i = 0; i < CHANNELS; i++)
        channels[i] = old ? ir_extract(b, old, i)
                          : ir_bitcast(b, MOTIF_U32, ir_int(b, texel->scalar, i == CHANNELS - 1));
    for (uint32_t i = 0; i < type->parts; i++) {
        IrValue *channel = &channels[reference->lanes ? reference->lanes[i] : i];
        if (values)
            *channel = ir_bitcast(b, MOTIF_U32, values[i]);
        else if (parts[i])
            parts[i] = ir_select(b, predicate, ir_bitcast(b, texel->scalar, *channel), parts[i]);
        else
            parts[i] = ir_bitcast(b, texel->scalar, *channel);
    }
    if (values)
        ir_store(b, access, reference->index, predicate, ir_pack(b, channels, CHANNELS));
}

// Spreads coordinates over x, y and z, with a layer as z. C gives three in a vector of four.
static void spread(Lowerer *l, Value image, Value at, bool whole, Value *xyz) {
    motif_image_kind kind = image.type->image;
    uint32_t count = 1, rank = image_rank(kind);
    const Value *items = at.type->kind == TYPE_SCALAR ? &at : value_items(l, at, &count);
    if (count != rank && !(l->is_c && rank == 3 && count == 4))
        refuse(l, "%s takes %u coordinate%s, but is given %u", type_text(l, image.type), rank,
               rank == 1 ? "" : "s", count);
    xyz[0] = xyz[1] = xyz[2] = value_integer(0);
    for (uint32_t i = 0; i < rank; i++) {
        if (items[i].type->kind != TYPE_SCALAR || (whole && scalar_is_float(items[i].type->scalar)))
            refuse(l, "a coordinate here must be %s, but this is %s",
                   whole ? "an integer" : "a number", type_text(l, items[i].type));
        xyz[i < image_axes(kind) ? i : 2] = items[i];
    }
}

static Value texel_at(Lowerer *l, Value image, const IrValue *xyz, IrValue valid) {
    IrBuilder *b = l->w.b;
    IrValue index = image.parts[VIEW_INDEX];
    for (uint32_t axis = 3; axis--;) {
        int own = view_axis(image.type->image, axis);
        if (own >= 0)
            index =
                ir_binary(b, IR_ADD, index,
                          ir_binary(b, IR_MUL, xyz[axis], image.parts[VIEW_AXES + 2 * own + 1]));
    }
    return reference_to(l, image.type->element,
                        (Reference){image.type, image.parts[VIEW_TARGET], index,
                                    .valid = ir_binary(b, IR_AND, image.parts[VIEW_VALID], valid)});
}

Value image_texel(Lowerer *l, Value image, Value at) {
    static const char *const sizes[] = {"width", "height", "depth"};
    Value given[3];
    IrValue xyz[3] = {0}, valid = ir_bool(l->w.b, true);
    spread(l, image, at, true, given);
    for (uint32_t axis = 3; axis--;)
        if (view_axis(image.type->image, axis) >= 0)
            xyz[axis] = checked_position(
                l, given[axis], image_size(l, image, axis).parts[0],
                arena_format(l->arena, "the %s of %s", sizes[axis], targets_name(l, image.type)),
                &valid);
    return texel_at(l, image, xyz, valid);
}

// --- The sampler, and the two things that it cannot do in the language: it holds every coordinate
// within the image itself, so they have no checks.

static Value lower_fetch(Lowerer *l, const Call *call) {
    IrValue xyz[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        xyz[axis] = value_parts(l, call->args[1 + axis])[0];
    return load(l, texel_at(l, call->args[0], xyz, value_truth(l, call->args[4])));
}

static Value lower_nearest_level(Lowerer *l, const Call *call) {
    return level_within(l, call->args[0], value_parts(l, call->args[1])[0], ir_bool(l->w.b, true));
}

static Value call_sampler(Lowerer *l, const Node *site, const char *name, Value image,
                          const Value *xyz, Value sampler, Value level) {
    static const Builtin fetch = {"fetch", lower_fetch, 5, 5},
                         nearest_level = {"level", lower_nearest_level, 2, 2};
    motif_image_kind kind = image.type->image;
    Value *facts = NEW_ARRAY(l->arena, Value, 4);
    facts[0] = value_function(l, (Function){.builtin = &fetch, .name = fetch.name});
    facts[1] = value_function(l, (Function){.builtin = &nearest_level, .name = nearest_level.name});
    facts[2] = value_integer(kind == MOTIF_IMAGE_CUBE ? 0 : image_axes(kind));
    facts[3] = value_integer(scalar_is_float(image.type->element->scalar));
    Value args[] = {value_tuple(l, facts, 4),
                    image,
                    xyz[0],
                    xyz[1],
                    xyz[2],
                    value_cast(l, sampler, type_scalar(l, MOTIF_I32)),
                    level};
    Value function = library_function(l, embedded_text("front/builtins/sampler.py.in"), name);
    return call_value(l, function, site, args, NULL, COUNT_OF(args));
}

Value image_read(Lowerer *l, const Node *site, Value image, Value at, Value sampler) {
    Value xyz[3];
    spread(l, image, at, true, xyz);
    for (uint32_t axis = 0; axis < 3; axis++)
        xyz[axis] = value_scalar(l, index_saturated(l->w.b, value_parts(l, xyz[axis])[0]));
    return call_sampler(l, site, "read", image, xyz, sampler, value_integer(0));
}

// The edge of a sampler that hardware can stand in for, or -1. Nearest texels stay exact.
static int hardware_edge(Lowerer *l, Value image, Value sampler) {
    Integer bits;
    if (!value_is_known_integer(l, sampler, &bits) || !(bits & MOTIF_SAMPLE_LINEAR) ||
        image.type->element->scalar != MOTIF_F32 || image.type->target_count != 1 ||
        image_levels(l, image).parts[0] != image_fact(l, image, FORMULA_LEVELS))
        return -1;
    switch ((int)bits & (MOTIF_SAMPLE_REPEAT | MOTIF_SAMPLE_MIRROR)) {
    case MOTIF_SAMPLE_ZERO: return -1;
    case MOTIF_SAMPLE_REPEAT: return EDGE_REPEAT;
    case MOTIF_SAMPLE_MIRROR: return EDGE_MIRROR;
    default: return EDGE_CLAMP;
    }
}

static IrValue *sample_in_hardware(Lowerer *l, Value image, const Value *xyz, Value sampler,
                                   IrValue level) {
    IrBuilder *b = l->w.b;
    motif_image_kind kind = image.type->image;
    Integer bits = 0;
    value_is_known_integer(l, sampler, &bits);
    IrValue args[] = {xyz[0].parts[0], xyz[1].parts[0], xyz[2].parts[0], level};
    for (uint32_t axis = 0; axis < image_axes(kind) && kind != MOTIF_IMAGE_CUBE; axis++)
        if (!(bits & MOTIF_SAMPLE_NORMALIZED))
            args[axis] = ir_binary(b, IR_DIV, args[axis],
                                   ir_convert(b, MOTIF_F32, image_size(l, image, axis).parts[0]));
    IrSample sample = {l->storages.items[image.type->targets[0]].description.parameter, kind,
                       hardware_edge(l, image, sampler)};
    IrValue texel = ir_emit(b, (IrInst){.op = IR_SAMPLE,
                                        .type = ir_vector(MOTIF_F32, CHANNELS),
                                        .count = COUNT_OF(args),
                                        .args = args,
                                        .imm = ir_sample_bits(sample)});
    IrValue *parts = new_parts(l, CHANNELS);
    for (uint32_t i = 0; i < CHANNELS; i++)
        parts[i] = ir_extract(b, texel, i);
    return parts;
}

// Both ways are built, and lower_images chooses.
Value image_sample(Lowerer *l, const Node *site, Value image, Value at, Value sampler,
                   Value level) {
    const Type *real = type_scalar(l, MOTIF_F32);
    Value xyz[3];
    spread(l, image, at, false, xyz);
    for (uint32_t axis = 0; axis < 3; axis++)
        xyz[axis] = value_cast(l, xyz[axis], real);
    level = value_cast(l, level, real);
    bool is_first = known_truth(l, ir_with(l->w.b, IR_LE, level.parts[0], 0)) == 1;
    const char *name = is_first ? "sample" : "sample_levels";
    if (hardware_edge(l, image, sampler) < 0)
        return call_sampler(l, site, name, image, xyz, sampler, level);
    const Type *texel = image.type->element;
    ir_if(l->w.b, ir_with(l->w.b, IR_NE, image_fact(l, image, FORMULA_FILTERS), 0));
    IrValue *parts = sample_in_hardware(l, image, xyz, sampler, level.parts[0]);
    ir_else(l->w.b, parts, texel->parts);
    block_open(l);
    const IrValue *own = value_parts(l, call_sampler(l, site, name, image, xyz, sampler, level));
    block_close(l);
    ir_end_if(l->w.b, own, texel->parts, parts);
    return value_of(l, texel, parts);
}
