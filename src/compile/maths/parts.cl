// Takes numbers apart and puts them together, subnormal ones included.
#pragma once
#include "real.cl"

typedef struct {
    real mantissa; // from 1 up to 2, with the number's sign
    sword exponent;
} Parts;

// Neither zero, nor infinite, nor NaN.
static bool is_ordinary(real x) {
    return magnitude(x) > 0.0 && magnitude(x) < INF;
}

// For an ordinary number.
static Parts unpack(real x) {
    bool tiny = magnitude(x) < LEAST_NORMAL;
    word bits = as_word(choose(tiny, x * (1.0 / EPSILON), x));
    sword field = (sword)((bits & ~SIGN) >> FRACTION_BITS);
    return (Parts){as_real((bits & (SIGN | (IMPLICIT_BIT - 1))) | ONE_BITS),
                   field - choose(tiny, BIAS + FRACTION_BITS, BIAS)};
}

static real pack(real mantissa, sword exponent) {
    return scale(mantissa, clamp(exponent, (sword)(4 - 2 * BIAS), (sword)(2 * BIAS - 4)));
}

// A positive mantissa in units of EPSILON, and back.
static word whole(real mantissa) {
    return as_word(mantissa) - (ONE_BITS - IMPLICIT_BIT);
}
static real from_whole(word units) {
    return as_real(units + (ONE_BITS - IMPLICIT_BIT));
}

// Within a few units in the last place, for x within the normal range of an f32.
static real estimate_reciprocal(real x) {
    real y = __motif_fast_div(1.0f, (float)x);
#if BITS == 64
    y = madd(madd(-x, y, 1.0), y, y);
    y = madd(madd(-x, y, 1.0), y, y);
#endif
    return y;
}
