// The gamma function and its logarithm.
#include "exp_core.cl"
#include "wide_log.cl"

// e^exponent * above / below. The factors are exact, so poles and factorials come out right.
typedef struct {
    Wide exponent, above, below;
} Gamma;

#define WIDE(x) ((Wide){x, 0.0})
#define NEGATED(x) ((Wide){-(x).high, -(x).low})

// log(gamma(2 + t)), for |t| <= 1 / 2.
static Wide log_gamma_near_two(real t) {
    return wide_times(ordered_sum(DIGAMMA_2_1, madd(t, GAMMA_POLYNOMIAL(t), DIGAMMA_2_2)), t);
}

static Wide stirling(real x) {
    real inverse = 1.0 / x;
    Wide rest = ordered_sum(LOG_ROOT_TAU_1,
                            madd(inverse, STIRLING_POLYNOMIAL(inverse * inverse), LOG_ROOT_TAU_2));
    return wide_sum(wide_sum(wide_product(wide_log(x), ordered_sum(x, -0.5)), WIDE(-x)), rest);
}

// For x > -1 / 2.
static Gamma gamma_by_steps(real x) {
    real n = __motif_round(x), t = x - n;
    if (x > 11.5)
        return (Gamma){stirling(x), WIDE(1.0), WIDE(1.0)};
    Gamma gamma = {log_gamma_near_two(t), WIDE(1.0), WIDE(choose(n < 2.0, x, 1.0))};
    if (n < 1.0)
        gamma.below = ordered_sum(x, x * x);
    for (real k = 2.0; k < n; k += 1.0)
        gamma.above = wide_times(gamma.above, t + k);
    return gamma;
}

// By reflection, in which pi t / sin(pi t) = gamma(2 + t) gamma(2 - t) / (1 - t^2).
static Gamma gamma_of(real x) {
    bool reflects = x <= -0.5;
    Gamma gamma = gamma_by_steps(choose(reflects, -x, x));
    if (!reflects)
        return gamma;
    real n = __motif_round(x), t = x - n,
         sign = choose(__motif_trunc(0.5 * n) == 0.5 * n, -1.0, 1.0);
    Wide sine = wide_sum(log_gamma_near_two(t), log_gamma_near_two(-t));
    Wide poles = wide_product(exact_product(1.0 + t, 1.0 - t), exact_product(sign * t, x));
    return (Gamma){wide_sum(sine, NEGATED(gamma.exponent)), gamma.below,
                   wide_product(gamma.above, poles)};
}

static bool is_pole(real x) {
    return x <= 0.0 && __motif_trunc(x) == x;
}

real maths_tgamma(real x) {
    Gamma gamma = gamma_of(at_most(x, 200.0));
    Wide exponent = exact_sum(gamma.exponent.high, gamma.exponent.low);
    Power power = split_wide_exp(exponent.high, exponent.low);
    Wide ratio =
        wide_quotient(wide_product(ordered_sum(1.0, power.excess), gamma.above), gamma.below);
    real value = choose(is_pole(x), NOT_A_NUMBER, scale(ratio.high + ratio.low, power.n));
    return choose(magnitude(x) < 0.25 * EPSILON, 1.0 / x, value);
}

static Wide log_of_magnitude(Wide x) {
    Wide logarithm = wide_log(magnitude(x.high));
    return (Wide){logarithm.high, logarithm.low + x.low / x.high};
}

real maths_lgamma(real x) {
    Gamma gamma = gamma_of(at_most(x, 0x1p60));
    Wide below = log_of_magnitude(gamma.below);
    Wide sum = wide_sum(wide_sum(gamma.exponent, log_of_magnitude(gamma.above)), NEGATED(below));
    real value = choose(x > 0x1p60, x * (log(x) - 1.0), sum.high + sum.low);
    return choose(is_pole(x), INF, value);
}

int maths_gamma_sign(real x) {
    real floor = __motif_floor(x);
    return choose(is_pole(x), 0,
                  choose(x < 0.0 && __motif_trunc(0.5 * floor) != 0.5 * floor, -1, 1));
}
