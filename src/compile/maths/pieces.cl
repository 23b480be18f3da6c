// The functions that take a number apart, or pick between numbers. All are exact.
#include "parts.cl"

real maths_ldexp(real x, int n) {
    Parts parts = unpack(x);
    return choose(is_ordinary(x), pack(parts.mantissa, parts.exponent + clamp(n, -4096, 4096)), x);
}

real maths_frexp_fraction(real x) {
    return choose(is_ordinary(x), 0.5 * unpack(x).mantissa, x);
}
int maths_frexp_exponent(real x) {
    return choose(is_ordinary(x), (int)unpack(x).exponent + 1, 0);
}

int maths_ilogb(real x) {
    return choose(is_ordinary(x), (int)unpack(x).exponent, choose(x == 0.0, FP_ILOGB0, INT_MAX));
}

real maths_logb(real x) {
    return choose(is_ordinary(x), (real)unpack(x).exponent, choose(x == 0.0, -INF, magnitude(x)));
}

real maths_modf_fraction(real x) {
    real a = magnitude(x);
    return flip(choose(a == INF, 0.0, a - __motif_trunc(a)), as_word(x));
}

real maths_fract(real x) {
    real fraction = at_most(x - __motif_floor(x), 1.0 - 0.5 * EPSILON);
    return choose(x == 0.0 || magnitude(x) == INF, flip(0.0, as_word(x)), fraction);
}

real maths_round(real x) {
    return flip(__motif_trunc(magnitude(x) + (0.5 - 0.25 * EPSILON)), as_word(x));
}

real maths_fdim(real x, real y) {
    return choose(x <= y, 0.0, x - y);
}

real maths_maxmag(real x, real y) {
    real a = magnitude(x), b = magnitude(y);
    return choose(a > b, x, choose(b > a, y, __motif_max(x, y)));
}

real maths_minmag(real x, real y) {
    real a = magnitude(x), b = magnitude(y);
    return choose(a < b, x, choose(b < a, y, __motif_min(x, y)));
}
