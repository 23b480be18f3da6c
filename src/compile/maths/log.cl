// The logarithms, and the inverse hyperbolic functions that are made of them.
#include "log_core.cl"

// log(1 + f) - f
static real log_shortfall(real f) {
#if BITS == 32
    return f * f * LOG_POLYNOMIAL(f);
#else
    // log(1 + f) = 2 atanh(s), whose series is short enough to pay for the division.
    real s = f / (2.0 + f), z = s * s;
    return s * madd(z + z, LOG_POLYNOMIAL(z), -f);
#endif
}

static real natural_log(Reduced x) {
    return madd(x.n, LN2_1 + LN2_2, x.f + log_shortfall(x.f));
}

// log(1 + f) (high + low)
static real scaled_log(real f, real high, real low) {
    return madd(f, high, madd(log_shortfall(f), high, f * low));
}

real maths_log(real x) {
    return natural_log(reduce_log(x));
}

real maths_log2(real x) {
    Reduced y = reduce_log(x);
    return y.n + scaled_log(y.f, LOG2_E_1, LOG2_E_2);
}

real maths_log10(real x) {
    Reduced y = reduce_log(x);
    // LOG10_2_2 may be negative, and infinity must not meet its opposite.
    real finite = at_most(at_least(y.n, -2000.0), 2000.0);
    return madd(y.n, LOG10_2_1, madd(finite, LOG10_2_2, scaled_log(y.f, LOG10_E_1, LOG10_E_2)));
}

// Of 1 + x, with what that sum loses put back.
static Reduced reduce_log1p(real x) {
    real sum = 1.0 + x;
    Reduced y = reduce_log(sum);
    y.f += choose(magnitude(y.n) < 64.0, (x - (sum - 1.0)) * power_of_two(unshift(SHIFTER - y.n)),
                  0.0);
    return y;
}

real maths_log1p(real x) {
    return choose(x == 0.0, x, natural_log(reduce_log1p(x)));
}

// log(1 + excess), or log(2 a) where a is so large that its square might overflow.
static real log_of_twice_or(real a, real excess) {
    bool large = a > 0x1p56;
    Reduced y = reduce_log1p(choose(large, a, excess));
    y.n += choose(large, 1.0, 0.0);
    return natural_log(y);
}

real maths_asinh(real x) {
    real a = magnitude(x), z = a * a;
    return flip(log_of_twice_or(a, a + z / (1.0 + __motif_sqrt(1.0 + z))), as_word(x));
}

real maths_acosh(real x) {
    real t = choose(x < 1.0, NOT_A_NUMBER, x - 1.0);
    return log_of_twice_or(x, t + __motif_sqrt(madd(t, t, t + t)));
}

real maths_atanh(real x) {
    real a = magnitude(x), ratio = (a + a) / (1.0 - a);
    real excess = choose(a < 0.5, madd(ratio, a, a + a), ratio);
    return flip(0.5 * natural_log(reduce_log1p(excess)), as_word(x));
}
