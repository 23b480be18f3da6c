// What every file of the maths library starts from. A function is written once, for `real`, and a
// file is read with these defined:
//
//     BITS      32 or 64. The f32 library uses no 64-bit type.
//     HAS_FMA   the target has a fused multiply-add
//     FUSED     and it may be used where it changes a result
//
// maths_NAME is the function that the IR calls NAME. Nothing here is fused or reassociated unless
// it asks to be, and a main path has no branch that is not marked as unlikely.
#pragma once

#if BITS == 32
#include "constants_f32.cl"
typedef float real;
typedef uint word;
typedef int sword;
#define as_real as_float
#define as_word as_uint
#define as_sword as_int
#define BY_WIDTH(f32, f64) (f32)
#else
#include "constants_f64.cl"
typedef double real;
typedef ulong word;
typedef long sword;
#define as_real as_double
#define as_word as_ulong
#define as_sword as_long
#define BY_WIDTH(f32, f64) (f64)
#endif

#define FRACTION_BITS BY_WIDTH(23, 52)
#define BIAS BY_WIDTH(127, 1023)
#define EPSILON BY_WIDTH(0x1p-23, 0x1p-52)
#define LEAST_NORMAL BY_WIDTH(0x1p-126, 0x1p-1022)
#define SIGN ((word)1 << (BITS - 1))
#define IMPLICIT_BIT ((word)1 << FRACTION_BITS)
#define ONE_BITS ((word)BIAS << FRACTION_BITS)
#define INF ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)
// Adding it rounds a small number to a whole one, and leaves that in the sum's low bits.
#define SHIFTER BY_WIDTH(0x1.8p23, 0x1.8p52)

#define unlikely(condition) __builtin_expect(condition, 0)
#define choose __motif_select
#define magnitude __motif_abs
// Its coefficients start with the constant term.
#define polynomial(...) __motif_polynomial(FUSED, __VA_ARGS__)
#if FUSED
#define madd __motif_fma
#else
#define madd(a, b, c) ((a) * (b) + (c))
#endif

// A NaN passes through these two.
static real at_most(real x, real limit) {
    return choose(limit < x, limit, x);
}
static real at_least(real x, real limit) {
    return choose(x < limit, limit, x);
}

// Negates x if the sign bit of `bits` is set.
static real flip(real x, word bits) {
    return as_real(as_word(x) ^ (bits & SIGN));
}
static sword unshift(real shifted) {
    return as_sword(shifted) - as_sword(SHIFTER);
}
static real power_of_two(sword n) {
    return as_real((word)(n + BIAS) << FRACTION_BITS);
}

// x * 2^n, rounded once, for x near 1 and |n| < 2 * BIAS - 2.
static real scale(real x, sword n) {
    return x * power_of_two(n >> 1) * power_of_two(n - (n >> 1));
}
