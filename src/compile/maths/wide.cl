// Numbers of twice the precision, held as the sum of two.
#pragma once
#include "real.cl"

typedef struct {
    real high, low;
} Wide;

static Wide exact_sum(real a, real b) {
    real sum = a + b, b_share = sum - a;
    return (Wide){sum, (a - (sum - b_share)) + (b - b_share)};
}

// For |a| >= |b|, or a = 0.
static Wide ordered_sum(real a, real b) {
    real sum = a + b;
    return (Wide){sum, b - (sum - a)};
}

static real upper_half(real x) {
    real spread = x * BY_WIDTH(4097.0, 134217729.0);
    return spread - (spread - x);
}

// Exact, unless something nears overflow or underflow.
static Wide exact_product(real a, real b) {
    real product = a * b;
#if FUSED
    return (Wide){product, __motif_fma(a, b, -product)};
#else
    real a1 = upper_half(a), a2 = a - a1, b1 = upper_half(b), b2 = b - b1;
    return (Wide){product, a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2};
#endif
}

static Wide wide_sum(Wide a, Wide b) {
    Wide sum = exact_sum(a.high, b.high);
    return (Wide){sum.high, sum.low + (a.low + b.low)};
}

static Wide wide_product(Wide a, Wide b) {
    Wide product = exact_product(a.high, b.high);
    return (Wide){product.high, madd(a.high, b.low, madd(a.low, b.high, product.low))};
}

static Wide wide_times(Wide a, real b) {
    Wide product = exact_product(a.high, b);
    return (Wide){product.high, madd(a.low, b, product.low)};
}

static Wide wide_quotient(Wide a, Wide b) {
    real inverse = 1.0 / b.high, quotient = a.high * inverse;
    Wide back = wide_times(b, quotient);
    return (Wide){quotient, (a.high - back.high - back.low + a.low) * inverse};
}
