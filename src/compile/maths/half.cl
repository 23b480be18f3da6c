// Conversion between f32 and the bits of an f16, for targets whose own is missing or truncates.
#include "real.cl"

#define EXPONENT_GAP ((127 - 15) << 23)

uint maths_half_pack(float x) {
    float a = magnitude(x);
    uint bits = as_uint(a);
    uint normal = (bits - EXPONENT_GAP + 0xfff + (bits >> 13 & 1)) >> 13;
    // The last place of a sum with one half is that of a subnormal f16.
    uint subnormal = as_uint(a + 0.5f) - as_uint(0.5f);
    uint packed = choose(a < 0x1p-14f, subnormal, choose(a != a, 0x7e00, min(normal, 0x7c00u)));
    return packed | (as_uint(x) >> 16 & 0x8000);
}

float maths_half_unpack(uint packed) {
    uint bits = packed & 0x7fff;
    float normal = as_float((bits << 13) + choose(bits >= 0x7c00, 2 * EXPONENT_GAP, EXPONENT_GAP));
    return flip(choose(bits < 0x400, (float)bits * 0x1p-24f, normal), packed << 16);
}
