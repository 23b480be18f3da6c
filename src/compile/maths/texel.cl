// The channels of images. Decoding takes the low `width` bits of a word to the bits of a float or an
// integer, and encoding gives those low bits and no others. Encoding rounds to nearest even,
// saturates, and takes NaN as 0.
#include "real.cl"

static uint ones(int width) {
    return ~0u >> (32 - width);
}
static int extended(uint word, int width) {
    return as_int(word << (32 - width)) >> (32 - width);
}
static uint rounded(float x, int width) {
    return as_uint(x + (float)SHIFTER) & ones(width);
}
static float fraction(uint word, int width) {
    return (float)as_int(word & ones(width)) * choose(width == 8, 1.0f / 255, 1.0f / 65535);
}
static float saturated(float x) {
    return at_most(choose(x > 0, x, 0.0f), 1);
}

uint maths_decode_unorm(uint word, int width) {
    return as_uint(fraction(word, width));
}
uint maths_encode_unorm(uint value, int width) {
    return rounded(saturated(as_float(value)) * (float)as_int(ones(width)), width);
}

uint maths_decode_snorm(uint word, int width) {
    float x = (float)extended(word, width) * choose(width == 8, 1.0f / 127, 1.0f / 32767);
    return as_uint(at_least(x, -1));
}
uint maths_encode_snorm(uint value, int width) {
    float x = flip(saturated(magnitude(as_float(value))), value);
    return rounded(x * (float)as_int(ones(width - 1)), width);
}

uint maths_decode_srgb(uint word, int width) {
    float x = fraction(word, width), base = madd(x - 1, 1 / 1.055f, 1.0f);
    float curve = choose(x == 1, 1.0f, base * base * FROM_SRGB_POLYNOMIAL(x - 0.5f));
    return as_uint(choose(x <= 0.04045f, x * (1 / 12.92f), curve));
}

// With x = m / 2^n, the power 5/12 of m comes from a polynomial, and that of 2^-n from the bits of n.
uint maths_encode_srgb(uint value, int width) {
    float x = saturated(as_float(value));
    uint n = BIAS - (as_uint(x) >> FRACTION_BITS);
    float power = TO_SRGB_POLYNOMIAL(as_float((as_uint(x) & (IMPLICIT_BIT - 1)) | ONE_BITS) - 1);
    power = choose(n & 1, power * 0.749153538f, power);
    power = choose(n & 2, power * 0.561231024f, power);
    power = choose(n & 4, power * 0.314980262f, power);
    power = choose(n & 8, power * 0.099212566f, power);
    return rounded(choose(x <= 0.0031308f, (12.92f * 255) * x, power - 0.055f * 255), width);
}

uint maths_decode_float(uint word, int width) {
    return choose(width == 16, as_uint(__motif_half_unpack(word)), word);
}
uint maths_encode_float(uint value, int width) {
    return choose(width == 16, __motif_half_pack(as_float(value)), value);
}

uint maths_decode_uint(uint word, int width) {
    return word & ones(width);
}
uint maths_encode_uint(uint value, int width) {
    return min(value, ones(width));
}

uint maths_decode_sint(uint word, int width) {
    return as_uint(extended(word, width));
}
uint maths_encode_sint(uint value, int width) {
    int most = as_int(ones(width - 1));
    return as_uint(clamp(as_int(value), ~most, most)) & ones(width);
}

uint maths_decode_depth(uint word, int width) {
    return choose(width == 16, maths_decode_unorm(word, 16), word);
}
uint maths_encode_depth(uint value, int width) {
    return choose(width == 16, maths_encode_unorm(value, 16), value);
}
