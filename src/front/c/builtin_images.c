// OpenCL's image functions, with the levels of cl_khr_mipmap_image.
#include "front/c/builtins.h"

#include "front/image.h"

static Value image_argument(Lowerer *l, const Call *call) {
    if (!call->args[0].type->image)
        refuse(l, "argument 1 of %s must be an image, not %s", call->name,
               type_text(l, call->args[0].type));
    return call->args[0];
}

// C's images have no texel type until a function names one.
static Value seen_as(Lowerer *l, const Call *call) {
    Value image = image_argument(l, call);
    motif_scalar scalar = call->builtin->data == MOTIF_F16 ? MOTIF_F32 : call->builtin->data;
    Type *type = type_copy(l, image.type);
    type->element = type_vector(l, scalar, 4);
    return value_of(l, type, image.parts);
}

static Value read_texel(Lowerer *l, const Call *call) {
    Value image = seen_as(l, call);
    if (call->count == 2)
        return load(l, image_texel(l, image, c_number_argument(l, call, 1)));
    Value sampler = call->args[1], at = c_number_argument(l, call, 2);
    if (!type_is_integer(sampler.type))
        refuse(l, "argument 2 of %s must be a sampler, not %s", call->name,
               type_text(l, sampler.type));
    Value level = call->count > 3 ? c_number_argument(l, call, 3) : value_integer(0);
    if (scalar_is_float(at.type->scalar))
        return image_sample(l, call->node, image, at, sampler, level);
    return image_read(l, call->node, image_level(l, image, level), at, sampler);
}

static Value lower_read(Lowerer *l, const Call *call) {
    return value_cast(l, read_texel(l, call), type_vector(l, call->builtin->data, 4));
}

static Value lower_write(Lowerer *l, const Call *call) {
    Value image = seen_as(l, call);
    if (call->count > 3)
        image = image_level(l, image, call->args[2]);
    Value texel =
        value_convert(l, call->args[call->count - 1], type_vector(l, call->builtin->data, 4));
    store(l, image_texel(l, image, c_number_argument(l, call, 1)),
          value_cast(l, texel, image.type->element));
    return value_void();
}

static Value lower_length(Lowerer *l, const Call *call) {
    return image_size(l, image_argument(l, call), call->builtin->data);
}

static Value lower_array_size(Lowerer *l, const Call *call) {
    return value_cast(l, lower_length(l, call), type_scalar(l, MOTIF_U32));
}

static Value lower_dimensions(Lowerer *l, const Call *call) {
    Value image = image_argument(l, call);
    Value sizes[] = {image_size(l, image, 0), image_size(l, image, 1), image_size(l, image, 2),
                     value_integer(0)};
    uint32_t count = image.type->image == MOTIF_IMAGE_3D ? 4 : 2;
    return value_construct(l, type_vector(l, MOTIF_I32, count), sizes, count);
}

static Value lower_levels(Lowerer *l, const Call *call) {
    return image_levels(l, image_argument(l, call));
}

typedef struct {
    uint16_t mask, format, answer;
} Answer;

// The answer of the last row that the format matches.
static Value look_up(Lowerer *l, const Call *call, const Answer *rows, size_t count) {
    IrBuilder *b = builder_of(l);
    IrValue format = image_format(l, image_argument(l, call)).parts[0], answer = ir_i32(b, 0);
    for (const Answer *row = rows; row < rows + count; row++)
        answer = ir_select(b, ir_with(b, IR_EQ, ir_with(b, IR_AND, format, row->mask), row->format),
                           ir_i32(b, row->answer), answer);
    return value_scalar(l, answer);
}

static Value lower_channel_order(Lowerer *l, const Call *call) {
    static const Answer orders[] = {{0xf, 1, 0x10b0},
                                    {0xf, 2, 0x10b2},
                                    {0xf, 4, 0x10b5},
                                    {0xf00, 0x700, 0x10bd},
                                    {0xfff, MOTIF_RGBA8_SRGB, 0x10c1}};
    return look_up(l, call, orders, COUNT_OF(orders));
}

static Value lower_channel_type(Lowerer *l, const Call *call) {
    static const Answer types[] = {
        {0xff0, 0x210, 0x10d0}, {0xff0, 0x220, 0x10d1}, {0xff0, 0x110, 0x10d2},
        {0xff0, 0x310, 0x10d2}, {0xff0, 0x120, 0x10d3}, {0xff0, 0x720, 0x10d3},
        {0xff0, 0x610, 0x10d7}, {0xff0, 0x620, 0x10d8}, {0xff0, 0x640, 0x10d9},
        {0xff0, 0x510, 0x10da}, {0xff0, 0x520, 0x10db}, {0xff0, 0x540, 0x10dc},
        {0xff0, 0x420, 0x10dd}, {0xff0, 0x440, 0x10de}, {0xff0, 0x740, 0x10de}};
    return look_up(l, call, types, COUNT_OF(types));
}

const Builtin c_image_builtins[] = {{"read_imagef", lower_read, 2, 4, MOTIF_F32},
                                    {"read_imageh", lower_read, 2, 4, MOTIF_F16},
                                    {"read_imagei", lower_read, 2, 4, MOTIF_I32},
                                    {"read_imageui", lower_read, 2, 4, MOTIF_U32},
                                    {"write_imagef", lower_write, 3, 4, MOTIF_F32},
                                    {"write_imageh", lower_write, 3, 4, MOTIF_F16},
                                    {"write_imagei", lower_write, 3, 4, MOTIF_I32},
                                    {"write_imageui", lower_write, 3, 4, MOTIF_U32},
                                    {"get_image_width", lower_length, 1, 1, 0},
                                    {"get_image_height", lower_length, 1, 1, 1},
                                    {"get_image_depth", lower_length, 1, 1, 2},
                                    {"get_image_array_size", lower_array_size, 1, 1, 2},
                                    {"get_image_dim", lower_dimensions, 1, 1},
                                    {"get_image_num_mip_levels", lower_levels, 1, 1},
                                    {"get_image_channel_order", lower_channel_order, 1, 1},
                                    {"get_image_channel_data_type", lower_channel_type, 1, 1},
                                    {NULL}};
