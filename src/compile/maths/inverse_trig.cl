// The inverse sine, cosine and tangent.
#include "real.cl"

// k pi / 2 + x
static real after_quarter_turns(real k, real x) {
    return madd(k, HALF_PI_1, madd(k, HALF_PI_2, x));
}

// asin(a) up to one half, and beyond it acos(a) = 2 asin(sqrt((1 - a) / 2)).
static real nearer_angle(real a) {
    bool small = a <= 0.5;
    real z = choose(small, a * a, madd(a, -0.5, 0.5));
    real s = choose(small, a, 2.0 * __motif_sqrt(z));
    return madd(s * z, ASIN_POLYNOMIAL(z), s);
}

real maths_asin(real x) {
    real a = magnitude(x), angle = nearer_angle(a);
    return flip(choose(a <= 0.5, angle, after_quarter_turns(1.0, -angle)), as_word(x));
}

real maths_acos(real x) {
    real a = magnitude(x), angle = flip(nearer_angle(a), as_word(x));
    bool small = a <= 0.5;
    return after_quarter_turns(choose(small, 1.0, choose(x < 0.0, 2.0, 0.0)),
                               choose(small, -angle, angle));
}

// For 0 <= t <= 1.
static real small_atan(real t) {
    real z = t * t;
    return madd(t * z, ATAN_POLYNOMIAL(z), t);
}

real maths_atan(real x) {
    real a = magnitude(x), angle = small_atan(choose(a > 1.0, 1.0 / a, a));
    return flip(choose(a > 1.0, after_quarter_turns(1.0, -angle), angle), as_word(x));
}

real maths_atan2(real y, real x) {
    real rise = magnitude(y), run = magnitude(x);
    bool steep = rise > run, backward = as_sword(x) < 0;
    real t = choose(steep, run, rise) / choose(steep, rise, run);
    // Equal sides may be two zeros or two infinities.
    real angle = small_atan(choose(rise == run, choose(run == 0.0, 0.0, 1.0), t));
    real k = choose(steep, 1.0, choose(backward, 2.0, 0.0));
    return flip(after_quarter_turns(k, choose(steep != backward, -angle, angle)), as_word(y));
}

real maths_asinpi(real x) {
    return asin(x) / (2.0 * HALF_PI_1);
}
real maths_acospi(real x) {
    return acos(x) / (2.0 * HALF_PI_1);
}
real maths_atanpi(real x) {
    return atan(x) / (2.0 * HALF_PI_1);
}
real maths_atan2pi(real y, real x) {
    return atan2(y, x) / (2.0 * HALF_PI_1);
}
