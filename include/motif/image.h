// Images: arrays of texels in a format, which kernels read, write and sample (docs/images.md).
//
// On every device an image is an ordinary array of channels, with the shape ([layers or depth,]
// [height,] width, channels). Its smaller levels follow it in memory, each dense. So transfers,
// views, graphs and ordering are those of arrays.
#ifndef MOTIF_IMAGE_H
#define MOTIF_IMAGE_H

#include <motif/kernel.h>

typedef struct motif_image motif_image;

// What a stored channel means.
typedef enum motif_encoding {
    MOTIF_ENCODING_UNORM = 1, // an unsigned integer that stands for 0 to 1
    MOTIF_ENCODING_SNORM,     // a signed one, for -1 to 1
    MOTIF_ENCODING_SRGB,      // as UNORM, with sRGB's curve on all but alpha
    MOTIF_ENCODING_FLOAT,
    MOTIF_ENCODING_UINT,
    MOTIF_ENCODING_SINT,
    MOTIF_ENCODING_DEPTH // UNORM in 16 bits, and FLOAT in 32
} motif_encoding;

// The hexadecimal digits are the encoding, the bytes in a channel and the number of channels.
// clang-format off
typedef enum motif_format {
    MOTIF_FORMAT_DEFAULT,
    MOTIF_R8 = 0x111,        MOTIF_RG8 = 0x112,        MOTIF_RGBA8 = 0x114,
    MOTIF_R16 = 0x121,       MOTIF_RG16 = 0x122,       MOTIF_RGBA16 = 0x124,
    MOTIF_R8_SNORM = 0x211,  MOTIF_RG8_SNORM = 0x212,  MOTIF_RGBA8_SNORM = 0x214,
    MOTIF_R16_SNORM = 0x221, MOTIF_RG16_SNORM = 0x222, MOTIF_RGBA16_SNORM = 0x224,
    MOTIF_R8_SRGB = 0x311,   MOTIF_RG8_SRGB = 0x312,   MOTIF_RGBA8_SRGB = 0x314,
    MOTIF_R16F = 0x421,      MOTIF_RG16F = 0x422,      MOTIF_RGBA16F = 0x424,
    MOTIF_R32F = 0x441,      MOTIF_RG32F = 0x442,      MOTIF_RGBA32F = 0x444,
    MOTIF_R8UI = 0x511,      MOTIF_RG8UI = 0x512,      MOTIF_RGBA8UI = 0x514,
    MOTIF_R16UI = 0x521,     MOTIF_RG16UI = 0x522,     MOTIF_RGBA16UI = 0x524,
    MOTIF_R32UI = 0x541,     MOTIF_RG32UI = 0x542,     MOTIF_RGBA32UI = 0x544,
    MOTIF_R8I = 0x611,       MOTIF_RG8I = 0x612,       MOTIF_RGBA8I = 0x614,
    MOTIF_R16I = 0x621,      MOTIF_RG16I = 0x622,      MOTIF_RGBA16I = 0x624,
    MOTIF_R32I = 0x641,      MOTIF_RG32I = 0x642,      MOTIF_RGBA32I = 0x644,
    MOTIF_DEPTH16 = 0x721,   MOTIF_DEPTH32F = 0x741
} motif_format;
// clang-format on

static inline motif_encoding motif_format_encoding(motif_format format) {
    return (motif_encoding)(format >> 8);
}

static inline uint32_t motif_format_channels(motif_format format) {
    return format & 15;
}

// Of one texel.
static inline uint32_t motif_format_bytes(motif_format format) {
    return (format >> 4 & 15) * motif_format_channels(format);
}

// As in "rgba8_srgb". NULL for a number that is no format.
MOTIF_API const char *motif_format_name(motif_format format);
MOTIF_API motif_status motif_format_find(const char *name, motif_format *format);
// The type of a stored channel.
MOTIF_API motif_scalar motif_format_scalar(motif_format format);

// As Python spells it: "2d", "array", "cube".
MOTIF_API const char *motif_image_kind_name(motif_image_kind kind);

// A sampler_t argument is an integer: one of each of these three groups, with OpenCL's values.
enum {
    MOTIF_SAMPLE_TEXELS = 0, // coordinates count texels
    MOTIF_SAMPLE_NORMALIZED = 1,

    MOTIF_SAMPLE_CLAMP = 2,
    MOTIF_SAMPLE_ZERO = 4,
    MOTIF_SAMPLE_REPEAT = 6,
    MOTIF_SAMPLE_MIRROR = 8,

    MOTIF_SAMPLE_NEAREST = 0x10,
    MOTIF_SAMPLE_LINEAR = 0x20
};

#define MOTIF_ALL_LEVELS UINT32_MAX

typedef struct motif_image_info {
    uint32_t width, height;
    uint32_t depth;        // or the number of layers; a cube has six: +x, -x, +y, -y, +z, -z
    motif_format format;   // by default MOTIF_RGBA8
    motif_image_kind kind; // by default 1D, 2D or 3D, as the sizes that are not 0 say
    // Each level halves the one before, rounding down, on every axis but the layers. By default 1.
    uint32_t levels;
} motif_image_info;

// On `device`, or else the default one. `texels` is the first level, dense; the rest, or all of it
// if that is NULL, starts as zero.
MOTIF_API motif_status motif_image_create(motif_device *device, const motif_image_info *info,
                                          const void *texels, motif_image **image);
// An image of one level that shares an array's memory; the array may be a slice, and may leave out
// the axis of a single channel. By default it is 2D, and the format follows from the array: 8- and
// 16-bit integers are normalised.
MOTIF_API motif_status motif_image_wrap(motif_array *array, motif_format format,
                                        motif_image_kind kind, motif_image **image);
MOTIF_API motif_image *motif_image_retain(motif_image *image);
MOTIF_API void motif_image_release(motif_image *image);

// Every field is filled in; a size that the kind lacks is 1.
MOTIF_API motif_image_info motif_image_describe(const motif_image *image);
// The channels of the first level, to transfer, slice or pass as a buffer. The array is not
// released, and lasts as the image does.
MOTIF_API motif_array *motif_image_array(motif_image *image);
// One level as an image of its own, which shares the memory.
MOTIF_API motif_status motif_image_level(motif_image *image, uint32_t level, motif_image **view);
// Fills each smaller level with the average of the one before. It needs the compiler.
MOTIF_API motif_status motif_image_generate_levels(motif_image *image, motif_queue *queue);

// An image parameter also takes a plain array or host memory, as motif_image_wrap() would, except
// that a kernel that reads or writes integers finds them not normalised.
static inline motif_argument motif_image_argument(motif_image *image) {
    return motif_buffer(image ? motif_image_array(image) : NULL);
}

#endif
