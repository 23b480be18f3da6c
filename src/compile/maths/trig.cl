// Sine, cosine and tangent. The argument is reduced by a multiple k of pi / 2: an even one for the
// sine and an odd one for the cosine, so that one polynomial over half a turn serves both.
#include "wide.cl"

#define PI (2.0 * HALF_PI_1)
// Up to here a few parts of pi / 2 are enough.
#define NEAR_LIMIT (FUSED ? BY_WIDTH(0x1p15, 0x1p30) : BY_WIDTH(0x1p12, 0x1p20))

constant word two_over_pi[] = {TWO_OVER_PI_WORDS};

typedef struct {
    real r;
    word steps; // only its lowest bit counts
} Angle;

static word bits_from(word first, word second, word skipped) {
    return first << skipped | second >> 1 >> (BITS - 1 - skipped);
}

// Payne and Hanek's reduction: multiplies by just those bits of 2 / pi that give the product modulo
// 4, in fixed point. A step is 2^`step_shift` quarter turns, and k is `offset` more than whole
// steps.
static Angle reduce_far(real a, int step_shift, int offset) {
    word mantissa = (as_word(a) & (IMPLICIT_BIT - 1)) | IMPLICIT_BIT;
    int field = (int)(as_word(at_least(a, NEAR_LIMIT)) >> FRACTION_BITS) & (2 * BIAS + 1);
    uint first = field - BIAS - FRACTION_BITS - 2 + BITS, at = first / BITS;
    word skipped = first % BITS;
    word upper = bits_from(two_over_pi[at], two_over_pi[at + 1], skipped);
    word middle = bits_from(two_over_pi[at + 1], two_over_pi[at + 2], skipped);
    word lower = bits_from(two_over_pi[at + 2], two_over_pi[at + 3], skipped);
    word partial = mantissa * middle, low = partial + __motif_mul_high(mantissa, lower);
    word high = mantissa * upper + __motif_mul_high(mantissa, middle) + (word)(low < partial);

    // With `low` taken as signed, a small remainder has no leading ones to cancel.
    high += (low >> (BITS - 1)) - ((word)offset << (BITS - 2));
    int point = BITS - 2 + step_shift;
    word steps = (high + ((word)1 << (point - 1))) >> point;
    sword rest = (sword)(high - (steps << point));
    real coarse = (real)rest;
    real fine = madd((real)(sword)low, power_of_two(-BITS), (real)(rest - (sword)coarse));
    Wide r = wide_product(ordered_sum(coarse, fine), (Wide){HALF_PI_1, HALF_PI_2});
    return (Angle){madd(r.high + r.low, power_of_two(2 - BITS), a - a), steps};
}

static real subtract_quarter_turns(real a, real k) {
#if FUSED
    return madd(k, -HALF_PI_3, madd(k, -HALF_PI_2, madd(k, -HALF_PI_1, a)));
#else
    real r = a - k * SHORT_HALF_PI_1 - k * SHORT_HALF_PI_2 - k * SHORT_HALF_PI_3;
#if BITS == 32
    return r - k * SHORT_HALF_PI_4 - k * SHORT_HALF_PI_5;
#else
    return r - k * SHORT_HALF_PI_4;
#endif
#endif
}

static Angle reduce(real a, int step_shift, int offset) {
    real step = (real)(1 << step_shift), per_step = 0.6366197723675814 / step;
    real shifted = offset ? madd(a, per_step, -0.5) + SHIFTER : madd(a, per_step, SHIFTER);
    real k = (shifted - SHIFTER) * step;
    Angle angle = {subtract_quarter_turns(a, offset ? k + 1.0 : k), as_word(shifted)};
    if (unlikely(a > NEAR_LIMIT))
        angle = reduce_far(a, step_shift, offset);
    return angle;
}

// For |r| <= pi / 2. Rounding must not carry it past 1, which callers give to asin and sqrt.
static real small_sin(real r) {
    real z = r * r;
    return at_most(at_least(madd(r * z, SIN_POLYNOMIAL(z), r), -1.0), 1.0);
}

// For |r| <= pi / 4, and that many quarter turns on.
static real small_tan(Angle angle) {
    real z = angle.r * angle.r, t = madd(angle.r * z, TAN_POLYNOMIAL(z), angle.r);
    return choose((angle.steps & 1) != 0, -1.0 / t, t);
}

real maths_sin(real x) {
    Angle angle = reduce(magnitude(x), 1, 0);
    return flip(small_sin(angle.r), as_word(x) ^ angle.steps << (BITS - 1));
}

real maths_cos(real x) {
    Angle angle = reduce(magnitude(x), 1, 1);
    real value = flip(small_sin(angle.r), ~angle.steps << (BITS - 1));
    return choose(x * x < 0.5 * EPSILON, 1.0, value);
}

real maths_tan(real x) {
    return flip(small_tan(reduce(magnitude(x), 0, 0)), as_word(x));
}

// |x| less a whole number of steps, which is exact; `r` is still in half turns.
static Angle reduce_half_turns(real x, real step) {
    real a = magnitude(x), within = madd(__motif_floor(0.5 * a), -2.0, a);
    real shifted = madd(within, 1.0 / step, SHIFTER);
    return (Angle){madd(shifted - SHIFTER, -step, within), as_word(shifted)};
}

static real radians_of(real half_turns) {
    return madd(half_turns, PI, half_turns * (2.0 * HALF_PI_2));
}

// A zero stays positive.
static real after_half_turns(real value, word steps) {
    return choose(value == 0.0, 0.0, flip(value, steps << (BITS - 1)));
}

real maths_sinpi(real x) {
    Angle angle = reduce_half_turns(x, 1.0);
    real value = choose(magnitude(angle.r) == 0.5, 2.0 * angle.r, small_sin(radians_of(angle.r)));
    return flip(after_half_turns(value, angle.steps), as_word(x));
}

real maths_cospi(real x) {
    Angle angle = reduce_half_turns(x, 1.0);
    return after_half_turns(sinpi(0.5 - magnitude(angle.r)), angle.steps);
}

real maths_tanpi(real x) {
    Angle angle = reduce_half_turns(x, 0.5);
    // OpenCL's signs at zeros and poles: +0, +inf, -0, -inf round the circle.
    real at_axis = flip(choose((angle.steps & 1) != 0, INF, 0.0), angle.steps << (BITS - 2));
    return flip(
        choose(angle.r == 0.0, at_axis, small_tan((Angle){radians_of(angle.r), angle.steps})),
        as_word(x));
}
