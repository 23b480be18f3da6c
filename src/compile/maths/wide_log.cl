// The logarithm with about ten more bits than the type has, which is what an exponent needs.
#pragma once
#include "log_core.cl"
#include "wide.cl"

// For a positive, finite x: log(1 + f) = 2 (s + s^3 / 3 + ...), where s = f / (2 + f).
static Wide wide_log(real x) {
    Reduced y = reduce_log(x);
    Wide s = wide_quotient((Wide){y.f, -0.0}, ordered_sum(2.0, y.f));
    Wide square = exact_product(s.high, s.high);
    real z = square.high;
    Wide series = ordered_sum(THIRD_1, madd(z, WIDE_LOG_POLYNOMIAL(z), THIRD_2));
    Wide rest = wide_product(wide_times(square, s.high), series);
    Wide atanh = ordered_sum(s.high, rest.high);
    real low = atanh.low + (rest.low + madd(s.low, madd(z, z, z), s.low));
    Wide sum = ordered_sum(y.n * LN2_1, 2.0 * atanh.high);
    return ordered_sum(sum.high, madd(y.n, LN2_2, madd(2.0, low, sum.low)));
}
