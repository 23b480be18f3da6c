// Roots other than the square root, which is an op.
#include "parts.cl"

real maths_rsqrt(real x) {
    return 1.0 / __motif_sqrt(x);
}

// Newton's steps toward m^(-1/3) need no division.
static real refine_inverse_cbrt(real r, real m) {
    return madd(madd(m * r, -r * r, 1.0), r * THIRD_1, r);
}

real maths_cbrt(real x) {
    Parts parts = unpack(magnitude(x));
    int raised = (int)parts.exponent + 3 * 400, third = (raised * 21846) >> 16;
    real m = parts.mantissa * power_of_two(raised - 3 * third);
    real r = refine_inverse_cbrt(CBRT_POLYNOMIAL(m), m);
#if BITS == 64
    r = refine_inverse_cbrt(r, m);
#endif
    real y = m * (r * r);
    y = madd(madd(y * y, -y, m), r * r * THIRD_1, y);
    return choose(is_ordinary(x), flip(y * power_of_two(third - 400), as_word(x)), x);
}

real maths_hypot(real x, real y) {
    real a = magnitude(x), b = magnitude(y), larger = at_least(a, b);
    // Scaled so that neither square overflows, and the larger keeps all its bits.
    sword shift = choose(larger > power_of_two(BIAS / 3), -BIAS * 3 / 4,
                         choose(larger < power_of_two(-BIAS / 3), BIAS * 3 / 4, 0));
    real u = a * power_of_two(shift), v = b * power_of_two(shift);
    return choose(a == INF || b == INF, INF,
                  __motif_sqrt(madd(u, u, v * v)) * power_of_two(-shift));
}
