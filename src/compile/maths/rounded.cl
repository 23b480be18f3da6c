// Correctly rounded division, square root and fused multiply-add, for targets whose own are not.
#include "parts.cl"
#include "wide.cl"

// A result is certain if it survives this much more than the correction that it seems to need.
#define MARGIN (1.0 + 0x1p-18)
// Products of numbers above it lose no bits to underflow.
#define MODERATE BY_WIDTH(0x1p-70, 0x1p-900)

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

real maths_div(real a, real b) {
#if HAS_FMA
    real inverse = estimate_reciprocal(b), estimate = a * inverse;
    real q = __motif_fma(__motif_fma(-b, estimate, a), inverse, estimate);
    bool certain = __motif_fma(__motif_fma(-b, q, a), inverse * MARGIN, q) == q &&
                   magnitude(a) > MODERATE && magnitude(q) > MODERATE && magnitude(b) < 0x1p126;
    bool is_zero = a == 0.0 && estimate == 0.0;
    q = choose(is_zero, estimate, q);
    if (unlikely(!certain && !is_zero))
        q = divide_in_integers(a, b);
    return q;
#else
    return divide_in_integers(a, b);
#endif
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
#if HAS_FMA
    real inverse = estimate_rsqrt(a), estimate = a * inverse, slope = 0.5 * inverse;
    real root = __motif_fma(__motif_fma(-estimate, estimate, a), slope, estimate);
    bool certain = __motif_fma(__motif_fma(-root, root, a), slope * MARGIN, root) == root &&
                   a > 0x1p-70 && a < 0x1p126;
    root = choose(a == 0.0, a, root);
    if (unlikely(!certain && a != 0.0))
        root = sqrt_in_integers(a);
    return root;
#else
    return sqrt_in_integers(a);
#endif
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
