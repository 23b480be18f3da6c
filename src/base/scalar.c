#include "base/scalar.h"

#include <float.h>
#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "devices and hosts are little-endian");

#define SCALAR(id, text, bytes) [id] = {text, id, 1, 1, bytes, bytes, 0, NULL}
static const motif_type types[MOTIF_SCALAR_COUNT] = {
    SCALAR(MOTIF_VOID, "void", 0), SCALAR(MOTIF_BOOL, "bool", 1), SCALAR(MOTIF_I8, "i8", 1),
    SCALAR(MOTIF_U8, "u8", 1),     SCALAR(MOTIF_I16, "i16", 2),   SCALAR(MOTIF_U16, "u16", 2),
    SCALAR(MOTIF_I32, "i32", 4),   SCALAR(MOTIF_U32, "u32", 4),   SCALAR(MOTIF_I64, "i64", 8),
    SCALAR(MOTIF_U64, "u64", 8),   SCALAR(MOTIF_F16, "f16", 2),   SCALAR(MOTIF_F32, "f32", 4),
    SCALAR(MOTIF_F64, "f64", 8),   SCALAR(MOTIF_BF16, "bf16", 2)};

const motif_type *scalar_type(motif_scalar scalar) {
    return &types[scalar];
}

const char *scalar_name(motif_scalar scalar) {
    return types[scalar].name;
}

motif_scalar scalar_integer(uint32_t size, bool is_signed) {
    return (motif_scalar)(MOTIF_I8 + 2 * __builtin_ctz(size) + !is_signed);
}

uint64_t scalar_highest(motif_scalar scalar) {
    uint64_t ones = UINT64_MAX >> ((64 - 8 * scalar_size(scalar)) & 63);
    return scalar == MOTIF_BOOL ? 1 : ones >> scalar_is_signed(scalar);
}

uint64_t scalar_lowest(motif_scalar scalar) {
    return scalar_is_signed(scalar) ? ~scalar_highest(scalar) : 0;
}

uint64_t scalar_wrap(motif_scalar scalar, uint64_t bits) {
    uint32_t spare = (64 - 8 * scalar_size(scalar)) & 63;
    if (scalar_is_signed(scalar))
        return (uint64_t)((int64_t)(bits << spare) >> spare);
    return scalar == MOTIF_BOOL ? bits & 1 : bits << spare >> spare;
}

uint64_t scalar_load(motif_scalar scalar, const void *from) {
    uint64_t bits = 0;
    // Constant sizes make these single moves on the launch path.
    switch (scalar_size(scalar)) {
    case 1: memcpy(&bits, from, 1); break;
    case 2: memcpy(&bits, from, 2); break;
    case 4: memcpy(&bits, from, 4); break;
    default: memcpy(&bits, from, 8); break;
    }
    return scalar == MOTIF_BOOL ? bits != 0 : scalar_wrap(scalar, bits);
}

void scalar_store(motif_scalar scalar, void *to, uint64_t bits) {
    switch (scalar_size(scalar)) {
    case 1: memcpy(to, &bits, 1); break;
    case 2: memcpy(to, &bits, 2); break;
    case 4: memcpy(to, &bits, 4); break;
    default: memcpy(to, &bits, 8); break;
    }
}

static double half_to_double(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double magnitude = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint64_t double_to_half(double value) {
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return sign | 0x7e00;
    if (magnitude >= 65520)
        return sign | 0x7c00;
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    // A significand that rounds up to 2048 carries into the exponent, as it should.
    uint64_t significand = (uint64_t)nearbyint(ldexp(magnitude, 10 - exponent));
    return sign | (((uint64_t)(exponent + 14) << 10) + significand);
}

typedef union {
    uint32_t bits;
    float value;
} Single;

typedef union {
    uint64_t bits;
    double value;
} Double;

// Rounding to eight digits first leaves the conversion to f32 nothing to do but overflow.
static uint64_t double_to_bf16(double value) {
    if (isfinite(value)) {
        int exponent = fabs(value) < 0x1p-126 ? -126 : ilogb(value);
        value = ldexp(nearbyint(ldexp(value, 7 - exponent)), exponent - 7);
    }
    return (Single){.value = (float)value}.bits >> 16;
}

double float_from_bits(motif_scalar scalar, uint64_t bits) {
    if (scalar == MOTIF_BF16)
        return (Single){.bits = (uint32_t)bits << 16}.value;
    if (scalar == MOTIF_F32)
        return (Single){.bits = (uint32_t)bits}.value;
    return scalar == MOTIF_F64 ? (Double){.bits = bits}.value : half_to_double(bits);
}

uint64_t float_to_bits(motif_scalar scalar, double value) {
    if (scalar == MOTIF_BF16)
        return double_to_bf16(value);
    if (scalar == MOTIF_F32)
        return (Single){.value = (float)value}.bits;
    return scalar == MOTIF_F64 ? (Double){.value = value}.bits : double_to_half(value);
}

uint64_t integer_to_float_bits(motif_scalar scalar, uint64_t integer, bool is_signed) {
    enum { SPARE = (1 << (64 - DBL_MANT_DIG)) - 1 };
    bool negative = is_signed && (int64_t)integer < 0;
    uint64_t size = negative ? -integer : integer;
    // The bits that a double has no room for leave a trace above them, which breaks a false tie.
    if (scalar != MOTIF_F64 && size >> DBL_MANT_DIG)
        size = (size | ((size & SPARE) + SPARE)) & ~(uint64_t)SPARE;
    return float_to_bits(scalar, negative ? -(double)size : (double)size);
}

motif_scalar scalar_promote(motif_scalar a, motif_scalar b) {
    motif_scalar high = a > b ? a : b, low = a > b ? b : a;
    if (high == MOTIF_BF16 && scalar_is_float(low))
        return low == MOTIF_F16 ? MOTIF_F32 : low;
    if (!scalar_is_integer(high) || scalar_is_signed(high) || !scalar_is_signed(low))
        return high;
    return high == MOTIF_U64 ? MOTIF_VOID : scalar_integer(2 * scalar_size(high), true);
}
