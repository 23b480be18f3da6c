// The error function and its complement.
#include "exp_core.cl"
#include "wide.cl"

// For |x| <= 1.
static real small_erf(real x) {
    real excess = ERF_POLYNOMIAL(x * x);
    // Unfused, x * excess could be flushed as a subnormal where the result is not one.
    return FUSED ? madd(x, excess, x) : x * (1.0 + excess);
}

real maths_erf(real x) {
    real a = at_most(magnitude(x), BY_WIDTH(4.0, 6.0));
    Power rest = split_exp(ERF_TAIL_POLYNOMIAL(a - 1.5));
    real whole = power_of_two(rest.n), far = madd(rest.excess, -whole, 1.0 - whole);
    return flip(choose(a < 1.0, small_erf(a), far), as_word(x));
}

// (1 + 2 a) e^(a^2) erfc(a) stays close to 1, and is smooth in q all the way to infinity.
real maths_erfc(real x) {
    real a = at_most(magnitude(x), BY_WIDTH(10.5, 28.0)), q = (a - 3.0) / (a + 3.0);
    Wide square = exact_product(a, a);
    Power fall = split_wide_exp(-square.high, -square.low);
    Wide above = wide_product(ordered_sum(1.0, fall.excess), ordered_sum(1.0, ERFC_POLYNOMIAL(q)));
    Wide ratio = wide_quotient(above, exact_sum(1.0, a + a));
    real far = scale(ratio.high + ratio.low, fall.n);
    return choose(a < 0.4375, 1.0 - small_erf(x), choose(x < 0.0, 2.0 - far, far));
}
