// Powers, as e^(y log x) with the product carried in twice the precision.
#include "exp_core.cl"
#include "wide_log.cl"

// For a positive, finite a.
static real raise(real a, Wide y) {
    y.high = within_limit(y.high, 0x1p70);
    Wide exponent = wide_product(wide_log(a), y);
    return value_of(split_wide_exp(exponent.high, exponent.low));
}

// Makes x^y of the value that raise() gave for |x|, whatever x and y are.
static real for_any_base(real value, real x, real y, bool negative_allowed, bool odd) {
    if (unlikely(!(x > 0.0 && x < INF) || y != y)) {
        real a = magnitude(x);
        value = choose(a == 0.0 || a == INF, choose((a == 0.0) == (y < 0.0), INF, 0.0), value);
        value = choose(odd, flip(value, as_word(x)), value);
        value = choose(x != x || y != y || (x < 0.0 && a < INF && !negative_allowed), NOT_A_NUMBER,
                       value);
        value = choose(x == 1.0 || y == 0.0, 1.0, value);
    }
    return value;
}

static Wide wide_integer(int n) {
    return exact_sum((real)(n & ~255), (real)(n & 255));
}

real maths_pow(real x, real y) {
    bool is_whole = __motif_trunc(y) == y, odd = is_whole && __motif_trunc(0.5 * y) != 0.5 * y;
    real value = for_any_base(raise(magnitude(x), (Wide){y, 0.0}), x, y, is_whole, odd);
    // With a constant exponent, this leaves only the product.
    return choose(y == 2.0, x * x, value);
}

real maths_pown(real x, int n) {
    return choose(n == 2, x * x,
                  for_any_base(raise(magnitude(x), wide_integer(n)), x, (real)n, true, n & 1));
}

real maths_powr(real x, real y) {
    bool undefined = !(x >= 0.0) || y != y || (y == 0.0 && (x == 0.0 || x == INF)) ||
                     (x == 1.0 && magnitude(y) == INF);
    return choose(undefined, NOT_A_NUMBER, pow(magnitude(x), y));
}

real maths_rootn(real x, int n) {
    real value = raise(magnitude(x), wide_quotient((Wide){1.0, 0.0}, wide_integer(n)));
    bool undefined = n == 0 || (x < 0.0 && !(n & 1));
    return choose(undefined, NOT_A_NUMBER, for_any_base(value, x, (real)n, true, n & 1));
}
