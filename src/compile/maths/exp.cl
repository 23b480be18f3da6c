// The exponentials, and the hyperbolic functions that are made of them.
#include "exp_core.cl"

real maths_exp(real x) {
    return value_of(split_exp(within_limit(x, EXP_LIMIT)));
}

real maths_exp2(real x) {
    x = within_limit(x, EXP_LIMIT * 1.25);
    real shifted = x + SHIFTER;
    return value_of(
        (Power){small_expm1((x - (shifted - SHIFTER)) * (LN2_1 + LN2_2)), unshift(shifted)});
}

real maths_exp10(real x) {
    x = within_limit(x, EXP_LIMIT * 0.375);
    real shifted = madd(x, 3.321928094887362, SHIFTER), n = shifted - SHIFTER;
    real r = madd(n, -LOG10_2_2, madd(n, -LOG10_2_1, x));
    return value_of((Power){small_expm1(r * 2.302585092994046), unshift(shifted)});
}

real maths_expm1(real x) {
    Power power = split_exp(at_most(at_least(x, -40.0), BY_WIDTH(89.0, 710.0)));
    // 2^n itself may overflow where the result does not.
    real part = power_of_two(power.n - 1);
    return choose(magnitude(x) < EPSILON, x, 2.0 * madd(power.excess, part, part - 0.5));
}

real maths_sigmoid(real x) {
    real small = value_of(split_exp(at_least(-magnitude(x), -EXP_LIMIT)));
    return choose(x < 0.0, small, 1.0) / (1.0 + small);
}

static real half_exp(real a) {
    Power power = split_exp(at_most(a, EXP_LIMIT));
    return scale(1.0 + power.excess, power.n - 1);
}

real maths_sinh(real x) {
    real a = magnitude(x), z = a * a, rising = half_exp(a);
    return flip(choose(a < 1.0, madd(a * z, SINH_POLYNOMIAL(z), a), rising - 0.25 / rising),
                as_word(x));
}

real maths_cosh(real x) {
    real rising = half_exp(magnitude(x));
    return rising + 0.25 / rising;
}

real maths_tanh(real x) {
    real a = at_most(magnitude(x), 20.0);
    Power power = split_exp(a + a);
    real whole = power_of_two(power.n), less_one = madd(power.excess, whole, whole - 1.0);
    return flip(less_one / (less_one + 2.0), as_word(x));
}
