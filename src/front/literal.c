// Arithmetic on two Python numbers, done as Python does it: integers exactly, and floats in double.
// Division by zero and wild shifts give what they give at run time.
#include "front/lowerer.h"

#include <math.h>

// Far above any type, and far enough below the end of Integer that sums need no check.
enum { LITERAL_BITS = 120 };

static Integer in_range(Lowerer *l, Integer x, bool overflowed) {
    Integer limit = (Integer)1 << LITERAL_BITS;
    if (overflowed || x > limit || x < -limit)
        refuse(l, "this integer is too large for any type; make it a float");
    return x;
}

static Integer product(Lowerer *l, Integer x, Integer y) {
    return fabs((double)x * (double)y) > ldexp(1, LITERAL_BITS) ? in_range(l, 0, true) : x * y;
}

static Integer power(Lowerer *l, Integer x, Integer y) {
    Integer result = 1;
    for (; y; y >>= 1) {
        result = y & 1 ? product(l, result, x) : result;
        x = y > 1 ? product(l, x, x) : x;
    }
    return result;
}

static Integer floor_quotient(Integer x, Integer y) {
    return y ? x / y - (x % y && (x < 0) != (y < 0)) : 0;
}

static Integer integer_result(Lowerer *l, Operator op, Integer x, Integer y) {
    switch (op) {
    case OPERATOR_ADD: return in_range(l, x + y, false);
    case OPERATOR_SUBTRACT: return in_range(l, x - y, false);
    case OPERATOR_MULTIPLY: return product(l, x, y);
    case OPERATOR_FLOOR_DIVIDE: return floor_quotient(x, y);
    case OPERATOR_REMAINDER: return y ? x - floor_quotient(x, y) * y : 0;
    case OPERATOR_POWER: return power(l, x, y);
    case OPERATOR_BIT_AND: return x & y;
    case OPERATOR_BIT_OR: return x | y;
    case OPERATOR_BIT_XOR: return x ^ y;
    case OPERATOR_SHIFT_LEFT: return y < 0 || !x ? 0 : product(l, x, power(l, 2, y));
    default: return x >> (y < 0 || y > LITERAL_BITS ? LITERAL_BITS + 1 : y);
    }
}

static double floor_remainder(double x, double y) {
    double rest = fmod(x, y);
    return rest == 0 ? copysign(0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

static double real_result(Lowerer *l, Operator op, double x, double y) {
    switch (op) {
    case OPERATOR_ADD: return x + y;
    case OPERATOR_SUBTRACT: return x - y;
    case OPERATOR_MULTIPLY: return x * y;
    case OPERATOR_DIVIDE: return x / y;
    case OPERATOR_FLOOR_DIVIDE: return y == 0 ? x / y : round((x - floor_remainder(x, y)) / y);
    case OPERATOR_REMAINDER: return floor_remainder(x, y);
    case OPERATOR_POWER: return pow(x, y);
    default: refuse(l, "'%s' needs integers, and is given a float", operator_spelling(op));
    }
}

static bool holds(Operator op, bool less, bool equal, bool greater) {
    switch (op) {
    case OPERATOR_EQUAL: return equal;
    case OPERATOR_NOT_EQUAL: return !equal;
    case OPERATOR_LESS: return less;
    case OPERATOR_LESS_EQUAL: return less || equal;
    case OPERATOR_GREATER: return greater;
    default: return greater || equal;
    }
}

Value literal_binary(Lowerer *l, Operator op, Value x, Value y) {
    bool integers = type_is_integer(x.type) && type_is_integer(y.type);
    double a = literal_real(x), b = literal_real(y);
    if (op >= OPERATOR_EQUAL) {
        bool truth = integers ? holds(op, x.integer < y.integer, x.integer == y.integer,
                                      y.integer < x.integer)
                              : holds(op, a < b, a == b, b < a);
        return value_python_bool(l, ir_bool(l->w.b, truth));
    }
    if (integers && op != OPERATOR_DIVIDE && (op != OPERATOR_POWER || y.integer >= 0))
        return value_integer(integer_result(l, op, x.integer, y.integer));
    return value_real(real_result(l, op, a, b));
}
