// The exponential, as e^x = 2^n e^r with |r| <= log(2) / 2.
#pragma once
#include "real.cl"

// Beyond it every result has overflowed or vanished, and within it n fits scale().
#define EXP_LIMIT BY_WIDTH(160.0, 1000.0)

// (1 + excess) * 2^n
typedef struct {
    real excess;
    sword n;
} Power;

static real within_limit(real x, real limit) {
    return at_most(at_least(x, -limit), limit);
}
static real small_expm1(real r) {
    return madd(r * r, EXP_POLYNOMIAL(r), r);
}
static real value_of(Power power) {
    return scale(1.0 + power.excess, power.n);
}

static Power split_exp(real x) {
    real shifted = madd(x, LOG2_E_1, SHIFTER), n = shifted - SHIFTER;
    return (Power){small_expm1(madd(n, -LN2_2, madd(n, -LN2_1, x))), unshift(shifted)};
}

// Of high + low. It errs by less than half a unit before value_of() rounds, so a result that the
// type can hold comes out exactly.
static Power split_wide_exp(real high, real low) {
    low = choose(magnitude(high) < EXP_LIMIT, low, 0.0);
    high = within_limit(high, EXP_LIMIT);
    real shifted = madd(high, LOG2_E_1, SHIFTER), n = shifted - SHIFTER;
    real coarse = madd(n, -LN2_1, high), fine = madd(n, -LN2_2, low), r = coarse + fine;
    real lost = fine - (r - coarse);
    return (Power){r + madd(r * r, EXP_POLYNOMIAL(r), madd(lost, r, lost)), unshift(shifted)};
}
