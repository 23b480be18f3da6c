#include "base/image.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/scalar.h"

#include <string.h>

static const struct {
    const char *name;
    uint8_t rank, axes;
} kinds[IMAGE_KIND_COUNT] = {{""},          {"1d", 1, 1},       {"2d", 2, 2},
                             {"3d", 3, 3},  {"1d_array", 2, 1}, {"array", 3, 2},
                             {"cube", 3, 2}};

#define FAMILY(bits, suffix)                                                                       \
    {MOTIF_R##bits, "r" suffix}, {MOTIF_RG##bits, "rg" suffix}, {                                  \
        MOTIF_RGBA##bits, "rgba" suffix                                                            \
    }

static const struct {
    uint16_t format;
    char name[14];
} formats[] = {FAMILY(8, "8"),
               FAMILY(16, "16"),
               FAMILY(8_SNORM, "8_snorm"),
               FAMILY(16_SNORM, "16_snorm"),
               FAMILY(8_SRGB, "8_srgb"),
               FAMILY(16F, "16f"),
               FAMILY(32F, "32f"),
               FAMILY(8UI, "8ui"),
               FAMILY(16UI, "16ui"),
               FAMILY(32UI, "32ui"),
               FAMILY(8I, "8i"),
               FAMILY(16I, "16i"),
               FAMILY(32I, "32i"),
               {MOTIF_DEPTH16, "depth16"},
               {MOTIF_DEPTH32F, "depth32f"}};

const char *motif_image_kind_name(motif_image_kind kind) {
    return (unsigned)kind < IMAGE_KIND_COUNT ? kinds[kind].name : NULL;
}

motif_image_kind image_kind_named(const char *name) {
    for (motif_image_kind kind = MOTIF_IMAGE_1D; kind <= MOTIF_IMAGE_CUBE; kind++)
        if (strcmp(kinds[kind].name, name) == 0)
            return kind;
    return MOTIF_IMAGE_NONE;
}

uint32_t image_rank(motif_image_kind kind) {
    return kinds[kind].rank;
}

uint32_t image_axes(motif_image_kind kind) {
    return kinds[kind].axes;
}

const char *motif_format_name(motif_format format) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].format == format)
            return formats[i].name;
    return NULL;
}

motif_status motif_format_find(const char *name, motif_format *format) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0) {
            *format = formats[i].format;
            return MOTIF_OK;
        }
    return error_set(MOTIF_ERROR_VALUE,
                     "there is no image format '%s'; a format is r, rg or rgba followed by 8, 16, "
                     "8_snorm, 16_snorm, 8_srgb, 16f, 32f, 8ui, 16ui, 32ui, 8i, 16i or 32i; or "
                     "depth16 or depth32f",
                     name);
}

motif_scalar motif_format_scalar(motif_format format) {
    motif_encoding encoding = motif_format_encoding(format);
    uint32_t bytes = format >> 4 & 15;
    if (encoding == MOTIF_ENCODING_FLOAT || format == MOTIF_DEPTH32F)
        return bytes == 2 ? MOTIF_F16 : MOTIF_F32;
    return scalar_integer(bytes,
                          encoding == MOTIF_ENCODING_SNORM || encoding == MOTIF_ENCODING_SINT);
}

motif_scalar format_value_scalar(motif_format format) {
    motif_encoding encoding = motif_format_encoding(format);
    return encoding == MOTIF_ENCODING_UINT   ? MOTIF_U32
           : encoding == MOTIF_ENCODING_SINT ? MOTIF_I32
                                             : MOTIF_F32;
}

motif_format format_for(motif_scalar scalar, int64_t channels, bool integer) {
    if (scalar <= MOTIF_BOOL || scalar_size(scalar) > 4 || channels < 1 || channels == 3 ||
        channels > 4)
        return MOTIF_FORMAT_DEFAULT;
    uint32_t encoding = scalar_is_float(scalar)               ? MOTIF_ENCODING_FLOAT
                        : integer || scalar_size(scalar) == 4 ? MOTIF_ENCODING_UINT
                                                              : MOTIF_ENCODING_UNORM;
    encoding += !scalar_is_float(scalar) && scalar_is_signed(scalar);
    motif_format format = encoding << 8 | scalar_size(scalar) << 4 | (uint32_t)channels;
    return motif_format_scalar(format) == scalar ? format : MOTIF_FORMAT_DEFAULT;
}
