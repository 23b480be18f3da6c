// The logarithm's argument, as 2^n (1 + f) with 1 + f within a factor of sqrt(2) of 1.
#pragma once
#include "real.cl"

typedef struct {
    real n, f;
} Reduced;

// Where the logarithm is not finite, n is that logarithm and f is some small number.
static Reduced reduce_log(real x) {
    real adjustment = -0.0;
    if (unlikely(as_word(x) - IMPLICIT_BIT >= as_word(INF) - IMPLICIT_BIT)) {
        real outside = choose(x == 0.0, -INF, choose(x < 0.0, NOT_A_NUMBER, x));
        adjustment = choose(x > 0.0 && x < INF, (real)-FRACTION_BITS, outside);
        x *= 1.0 / EPSILON;
    }
    word above = as_word(x) - as_word(0.7071067811865476);
    real m = as_real((above & (IMPLICIT_BIT - 1)) + as_word(0.7071067811865476));
    return (Reduced){(real)((int)(above >> (BITS - 32)) >> BY_WIDTH(23, 20)) + adjustment, m - 1.0};
}
