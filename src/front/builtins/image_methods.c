// The attributes and methods of an image in Python.
#include "front/image.h"

#include <string.h>

static bool is_given(const Call *call, uint32_t number) {
    return number < call->count && call->args[number].type->kind != TYPE_VOID;
}

static Value argument(Lowerer *l, const Call *call, uint32_t number, const char *name) {
    if (!is_given(call, number))
        refuse(l, "%s() is missing the argument '%s'", call->name, name);
    return call->args[number];
}

static bool is_word(Value value, const char *word) {
    return value.type->kind == TYPE_STRING && !strcmp(value.string, word);
}

static int address_of(Lowerer *l, Value given) {
    static const char *const modes[] = {"clamp", "zero", "repeat", "mirror"};
    for (int i = 0; i < (int)COUNT_OF(modes); i++)
        if (is_word(given, modes[i]))
            return MOTIF_SAMPLE_CLAMP + 2 * i;
    refuse(l, "address is \"clamp\", \"repeat\", \"mirror\" or \"zero\"");
}

static int filter_of(Lowerer *l, const Call *call, uint32_t number) {
    bool has_floats = scalar_is_float(call->args[0].type->element->scalar);
    bool linear = is_given(call, number) ? is_word(call->args[number], "linear") : has_floats;
    if (is_given(call, number) && !linear && !is_word(call->args[number], "nearest"))
        refuse(l, "filter is \"linear\" or \"nearest\"");
    if (linear && !has_floats)
        refuse(l, "integers cannot be filtered; sample them with filter=\"nearest\"");
    return linear ? MOTIF_SAMPLE_LINEAR : MOTIF_SAMPLE_NEAREST;
}

static Value lower_level(Lowerer *l, const Call *call) {
    return image_level(l, call->args[0], argument(l, call, 1, "level"));
}

static Value chosen_level(Lowerer *l, const Call *call, uint32_t number) {
    return is_given(call, number) ? image_level(l, call->args[0], call->args[number])
                                  : call->args[0];
}

static Value lower_read(Lowerer *l, const Call *call) {
    Value image = chosen_level(l, call, 3), at = argument(l, call, 1, "at");
    if (!is_given(call, 2))
        return load(l, image_texel(l, image, at));
    return image_read(l, call->node, image, at, value_integer(address_of(l, call->args[2])));
}

static Value lower_write(Lowerer *l, const Call *call) {
    store(l, image_texel(l, chosen_level(l, call, 3), argument(l, call, 1, "at")),
          argument(l, call, 2, "value"));
    return value_void();
}

static Value lower_sample(Lowerer *l, const Call *call) {
    int sampler = MOTIF_SAMPLE_NORMALIZED | filter_of(l, call, 2) |
                  (is_given(call, 3) ? address_of(l, call->args[3]) : MOTIF_SAMPLE_CLAMP);
    return image_sample(l, call->node, call->args[0], argument(l, call, 1, "at"),
                        value_integer(sampler), is_given(call, 4) ? call->args[4] : value_real(0));
}

static const Builtin methods[] = {
    {"level", lower_level, 2, 2, .parameters = "image level"},
    {"read", lower_read, 2, 4, .parameters = "image at address level"},
    {"write", lower_write, 3, 4, .parameters = "image at value level"},
    {"sample", lower_sample, 2, 5, .parameters = "image at filter address level"},
    {NULL}};

// `shape` has x last, as subscripts do, and `size` has it first, as coordinates do.
static Value lengths_of(Lowerer *l, Value image, bool x_first) {
    uint32_t rank = image.type->length;
    Value *lengths = NEW_ARRAY(l->arena, Value, rank);
    for (uint32_t axis = 0; axis < rank; axis++)
        lengths[x_first ? rank - 1 - axis : axis] = value_scalar(l, view_length(image, axis));
    return value_tuple(l, lengths, rank);
}

Value image_member(Lowerer *l, Value image, const char *name) {
    static const char *const sizes[] = {"width", "height", "depth"};
    if (l->is_c)
        refuse(l, "an image has no members in C; use get_image_width() and its like");
    for (uint32_t axis = 0; axis < COUNT_OF(sizes); axis++)
        if (!strcmp(name, sizes[axis]))
            return image_size(l, image, axis);
    if (!strcmp(name, "shape") || !strcmp(name, "size"))
        return lengths_of(l, image, !strcmp(name, "size"));
    if (!strcmp(name, "levels"))
        return image_levels(l, image);
    if (!strcmp(name, "ndim"))
        return value_integer(image.type->length);
    if (!strcmp(name, "dtype"))
        return value_type(image.type->element);
    const Builtin *method = builtin_in(methods, name);
    if (!method)
        refuse(l,
               "an image has no '%s'; it has width, height, depth, levels, size, shape, ndim and "
               "dtype, and read(), write(), sample() and level()",
               name);
    return value_method(l, (Function){.builtin = method, .name = name}, image);
}
