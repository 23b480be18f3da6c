// Correctly rounded division, square root and fused multiply-add, for targets whose own are not.
// Each has a short path in floating point, and a general one for when that cannot be certain.
#include "parts.cl"
#include "wide.cl"

// Products of numbers above it lose no bits to underflow.
#define MODERATE BY_WIDTH(0x1p-70, 0x1p-900)

typedef struct {
    real value;
    bool certain;
} Rounded;

// The correction is itself a little off, so the sum must round the same way on either side of it.
static Rounded corrected(real estimate, real correction) {
    real value = madd(correction, 1.0 + 0x1p-18, estimate);
    return (Rounded){value, value == madd(correction, 1.0 - 0x1p-18, estimate)};
}

// c - a b, rounded once, where the two nearly cancel.
static real less_product(real c, real a, real b) {
#if HAS_FMA
    return __motif_fma(-a, b, c);
#else
    Wide product = exact_product(a, b);
    return c - product.high - product.low;
#endif
}

static bool suits_estimate(real x) {
    return x > 0x1p-70 && x < 0x1p126;
}

// Packs a mantissa that has been rounded once. A subnormal result rounds it again, and there a tie
// goes the way of `side`: 1 if the true magnitude is above the mantissa's, -1 if below.
static real pack_rounded(real mantissa, sword exponent, sword side) {
    sword lost = 1 - BIAS - exponent;
    if (unlikely(lost > 0)) {
        bool tie = lost <= FRACTION_BITS + 1 && whole(magnitude(mantissa)) << (BITS - lost) == SIGN;
        mantissa = as_real(as_word(mantissa) + choose(tie, side, 0));
    }
    return pack(mantissa, exponent);
}

// The floor of x, or a neighbour of it if x is all but whole.
static word rough_floor(real x) {
    return unshift(x - 0.5 + SHIFTER);
}

// An estimate leaves a remainder that is small enough to be found in wrapping integers.
static real divide_in_integers(real a, real b) {
    Parts x = unpack(magnitude(a)), y = unpack(magnitude(b));
    word doubled = x.mantissa < y.mantissa, divisor = whole(y.mantissa);
    real inverse = estimate_reciprocal(y.mantissa);
    word q = whole(x.mantissa * inverse) + (doubled << FRACTION_BITS);
    sword rest = (whole(x.mantissa) << (FRACTION_BITS + doubled)) - q * divisor;
    word step = rough_floor((real)rest * inverse * EPSILON);
    step += (word)(2 * (rest - (sword)(step * divisor)) > (sword)divisor);
    rest -= step * divisor;
    real quotient = pack_rounded(from_whole(q + step), x.exponent - y.exponent - (sword)doubled,
                                 clamp(rest, (sword)-1, (sword)1));
    if (unlikely(!is_ordinary(a) || !is_ordinary(b))) {
        real inverse_of_b = choose(b == 0.0, INF, choose(magnitude(b) == INF, 0.0, magnitude(b)));
        quotient = magnitude(a) * inverse_of_b;
    }
    return flip(quotient, as_word(a) ^ as_word(b));
}

// Here and in the square root, zeros are told apart behind the branch, so only they pay for it.
real maths_div(real a, real b) {
    real inverse = estimate_reciprocal(b), estimate = a * inverse;
    Rounded q = corrected(estimate, less_product(a, estimate, b) * inverse);
    bool certain = q.certain && magnitude(a) > MODERATE && magnitude(estimate) > MODERATE &&
                   suits_estimate(magnitude(b));
    real quotient = q.value;
    if (unlikely(!certain)) {
        quotient = estimate;
        if (unlikely(a != 0.0 || estimate != 0.0))
            quotient = divide_in_integers(a, b);
    }
    return quotient;
}

static real estimate_rsqrt(real x) {
    real y = __motif_fast_rsqrt((float)x);
#if BITS == 64
    y = madd(madd(-x * y, y, 1.0), 0.5 * y, y);
    y = madd(madd(-x * y, y, 1.0), 0.5 * y, y);
#endif
    return y;
}

static real sqrt_in_integers(real a) {
    Parts x = unpack(magnitude(a));
    word odd = x.exponent & 1, square = whole(x.mantissa) << (FRACTION_BITS + odd);
    real m = x.mantissa * power_of_two(odd), inverse = estimate_rsqrt(m);
    word q = whole(m * inverse);
    q += rough_floor((real)(sword)(square - q * q) * inverse * (0.5 * EPSILON));
    q += (word)((sword)(square - q * q) > (sword)q);
    real root = from_whole(q) * power_of_two(x.exponent >> 1);
    return choose(a < 0.0, NOT_A_NUMBER, choose(is_ordinary(a), root, a));
}

real maths_sqrt(real a) {
    real inverse = estimate_rsqrt(a), estimate = a * inverse;
    Rounded s = corrected(estimate, less_product(a, estimate, estimate) * (0.5 * inverse));
    real root = s.value;
    if (unlikely(!(s.certain && suits_estimate(a)))) {
        root = a;
        if (unlikely(a != 0.0))
            root = sqrt_in_integers(a);
    }
    return root;
}

static sword side_of(Wide x) {
    return choose(x.low == 0.0, 0, ((as_sword(x.high) ^ as_sword(x.low)) >> (BITS - 1)) | 1);
}

// Boldo and Melquiond's method: with the small terms rounded to odd, the last sum rounds right.
static Wide multiply_add(real a, real b, real c) {
    Wide product = exact_product(a, b), sum = exact_sum(c, product.high);
    Wide small = exact_sum(sum.low, product.low);
    word bits = as_word(small.high);
    return exact_sum(sum.high, as_real(bits + choose((bits & 1) == 0, side_of(small), 0)));
}

static real multiply_add_scaled(real a, real b, real c) {
    Parts x = unpack(a), y = unpack(b), z = unpack(c);
    sword exponent = x.exponent + y.exponent, gap = z.exponent - exponent;
    real addend = z.mantissa * power_of_two(clamp(gap, (sword)(-2 * BITS), (sword)BITS));
    Wide sum = multiply_add(x.mantissa, y.mantissa, choose(c == 0.0, 0.0, addend));
    Parts result = unpack(sum.high);
    real value = pack_rounded(result.mantissa, exponent + result.exponent, side_of(sum));
    value = choose(sum.high == 0.0, 0.0, value);
    value = choose(c != 0.0 && (gap > BITS || !is_ordinary(c)), c, value);
    return choose(is_ordinary(a) && is_ordinary(b), value, a * b + c);
}

real maths_fma(real a, real b, real c) {
    real value = multiply_add(a, b, c).high;
    if (unlikely(!(magnitude(a) > MODERATE && magnitude(b) > MODERATE &&
                   magnitude(a * b) > MODERATE && magnitude(value) < INF)))
        value = multiply_add_scaled(a, b, c);
    return value;
}
