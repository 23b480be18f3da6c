// Metal's pixel formats. The last digit of a color format's number is its encoding.
#include "drawing.h"

#include "base/scalar.h"

#include <math.h>
#include <string.h>

enum { UNORM, SRGB, SNORM, UINT, SINT, FLOAT };

typedef struct {
    NsUInteger channels, bytes, encoding;
} Layout;

static Layout layout_of(NsUInteger format) {
    static const uint8_t families[][2] = {[1] = {1, 1},  [2] = {1, 2}, [3] = {2, 1}, [5] = {1, 4},
                                          [6] = {2, 2},  [7] = {4, 1}, [8] = {4, 1}, [10] = {2, 4},
                                          [11] = {4, 2}, [12] = {4, 4}};
    if (format == 250 || format == 252)
        return format == 250 ? (Layout){1, 2, UNORM} : (Layout){1, 4, FLOAT};
    REQUIRE(format < 126 && families[format / 10][0] && format % 10 <= FLOAT, "no format %lu",
            format);
    return (Layout){families[format / 10][0], families[format / 10][1], format % 10};
}

NsUInteger texel_bytes(NsUInteger format) {
    return layout_of(format).channels * layout_of(format).bytes;
}

char texel_kind(NsUInteger format) {
    return "fffuif"[layout_of(format).encoding];
}

static motif_scalar scalar_of(Layout layout) {
    if (layout.encoding == FLOAT)
        return layout.bytes == 2 ? MOTIF_F16 : MOTIF_F32;
    return scalar_integer(layout.bytes, layout.encoding == SNORM || layout.encoding == SINT);
}

static double largest(Layout layout) {
    return layout.encoding >= UINT
               ? 1
               : exp2(8.0 * (double)layout.bytes - (layout.encoding == SNORM)) - 1;
}

void texel_read(NsUInteger format, const void *bytes, double *texel) {
    Layout layout = layout_of(format);
    for (NsUInteger i = 0; i < layout.channels; i++) {
        uint64_t bits = scalar_load(scalar_of(layout), (const char *)bytes + i * layout.bytes);
        double x = layout.encoding == FLOAT ? float_from_bits(scalar_of(layout), bits)
                                            : (double)(int64_t)bits / largest(layout);
        if (layout.encoding == SRGB && i < 3)
            x = x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
        texel[i] = x;
    }
}

void texel_write(NsUInteger format, void *bytes, const double *texel) {
    Layout layout = layout_of(format);
    for (NsUInteger i = 0; i < layout.channels; i++) {
        double x = texel[i];
        if (layout.encoding < UINT)
            x = fmin(fmax(x, layout.encoding == SNORM ? -1 : 0), 1);
        if (layout.encoding == SRGB && i < 3)
            x = x <= 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1 / 2.4) - 0.055;
        uint64_t bits = layout.encoding == FLOAT ? float_to_bits(scalar_of(layout), x)
                                                 : (uint64_t)llrint(x * largest(layout));
        memcpy((char *)bytes + i * layout.bytes, &bits, layout.bytes);
    }
}
