// The exact remainders of division.
#include "parts.cl"

typedef struct {
    real rest;
    uint quotient; // its low bits
} Division;

// Long division of positive numbers, up to 18 bits at a time. Each digit is estimated in floating
// point, and the remainder that it leaves is small enough to be found in wrapping integers.
static Division divide_whole(real a, real b) {
    Parts x = unpack(a), y = unpack(b);
    word rest = whole(x.mantissa), divisor = whole(y.mantissa);
    real inverse = estimate_reciprocal(y.mantissa) * EPSILON;
    bool divides = a >= b && a < INF && b > 0.0;
    int left = choose(divides, (int)(x.exponent - y.exponent), 0);
    uint quotient = 0;
    do {
        int bits = min(left, 18);
        word digit = unshift((real)(sword)rest * inverse * power_of_two(bits) + SHIFTER);
        rest = (rest << bits) - digit * divisor;
        bool over = (sword)rest < 0;
        rest += choose(over, divisor, 0);
        quotient = (quotient << bits) + (uint)digit - (uint)over;
        left -= bits;
    } while (left > 0);
    real otherwise = choose(a < b, a, NOT_A_NUMBER);
    return (Division){choose(divides, pack((real)(sword)rest * EPSILON, y.exponent), otherwise),
                      choose(divides, quotient, 0)};
}

// With the quotient rounded to nearest, and to even at a tie.
static Division divide_nearest(real a, real b) {
    Division division = divide_whole(a, b);
    real other = b - division.rest;
    bool up = other < division.rest || (other == division.rest && (division.quotient & 1));
    return (Division){choose(up, -other, division.rest), division.quotient + (uint)up};
}

real maths_fmod(real x, real y) {
    return flip(divide_whole(magnitude(x), magnitude(y)).rest, as_word(x));
}

real maths_remainder(real x, real y) {
    return flip(divide_nearest(magnitude(x), magnitude(y)).rest, as_word(x));
}

int maths_remainder_quotient(real x, real y) {
    int quotient = divide_nearest(magnitude(x), magnitude(y)).quotient & 127;
    return choose((as_sword(x) ^ as_sword(y)) < 0, -quotient, quotient);
}
