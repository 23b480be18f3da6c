// An op on each channel of each element, or a body.
#ifndef BODY

#if COLUMNS == 1
#define CHANNEL(item, k) (item)
#define EACH_CHANNEL(F) F(0)
#else
#define CHANNEL(item, k) (item)[k]
#endif
#if COLUMNS == 2
#define EACH_CHANNEL(F) (Item)(F(0), F(1))
#elif COLUMNS == 3
#define EACH_CHANNEL(F) (Item)(F(0), F(1), F(2))
#elif COLUMNS == 4
#define EACH_CHANNEL(F) (Item)(F(0), F(1), F(2), F(3))
#endif

#ifndef P0
#define P0 (Item)0
#endif
#ifndef P1
#define P1 (Item)0
#endif
#ifndef P2
#define P2 (Item)0
#endif
#ifndef P3
#define P3 (Item)0
#endif

// To a negative power, the whole part of the true result.
Number whole_power(Number base, Number exponent) {
    if (exponent < 0)
        return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
    Number product = 1;
    for (; exponent; exponent >>= 1, base *= base)
        product *= exponent & 1 ? base : 1;
    return product;
}

Number weigh(Item pixel, Number p0, Number p1, Number p2, Number p3) {
    Number sum = pixel[0] * p0 + pixel[1] * p1;
#if COLUMNS > 2
    sum += pixel[2] * p2;
#endif
#if COLUMNS > 3
    sum += pixel[3] * p3;
#endif
    return sum;
}

Number apply(Number a, Number b, Number p0, Number p1, Number p2, Number p3, Item pixel, int i) {
    return OP;
}

#define APPLY(k) apply(CHANNEL(a, k), CHANNEL(b, k), CHANNEL(P0, k), CHANNEL(P1, k), CHANNEL(P2, k), CHANNEL(P3, k), a, i)
#endif

NAMED kernel void elementwise(PARAMETERS) {
    OWN_PLACE;
    if (IN_DOMAIN) {
        int i = INDEX;
#ifdef BODY
        BODY(z, y, x, i);
#else
        Item a = FROM_A(READ_A(z, y, x)), b = a;
#ifdef READ_B
        b = FROM_B(READ_B(z, y, x));
#endif
        WRITE_RESULT(z, y, x, TO_RESULT(EACH_CHANNEL(APPLY)));
#endif
    }
}
