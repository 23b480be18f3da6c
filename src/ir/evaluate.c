// What each pure op gives. Every device must agree with this file.
#include "ir/evaluate.h"

#include <math.h>

bool ir_can_evaluate(IrOp op) {
    return ir_op_is(op, TRAIT_PURE) && !ir_op_is(op, TRAIT_LEAF) && ir_ops[op].rule != RULE_FREE;
}

static bool is_negative(motif_scalar type, uint64_t x) {
    return scalar_is_signed(type) && (int64_t)x < 0;
}

static bool is_less(motif_scalar type, uint64_t x, uint64_t y) {
    return scalar_is_signed(type) ? (int64_t)x < (int64_t)y : x < y;
}

static uint64_t magnitude(motif_scalar type, uint64_t x) {
    return is_negative(type, x) ? -x : x;
}

static uint64_t multiply_high(motif_scalar type, uint64_t x, uint64_t y) {
    if (scalar_size(type) < 8)
        return x * y >> 8 * scalar_size(type);
    uint64_t middle = (x >> 32) * (uint32_t)y + ((uint64_t)(uint32_t)x * (uint32_t)y >> 32);
    uint64_t other = (y >> 32) * (uint32_t)x + (uint32_t)middle;
    uint64_t high = (x >> 32) * (y >> 32) + (middle >> 32) + (other >> 32);
    return high - (is_negative(type, x) ? y : 0) - (is_negative(type, y) ? x : 0);
}

static uint64_t divide(IrOp op, motif_scalar type, uint64_t x, uint64_t y) {
    if (y == 0)
        return 0;
    bool signs_differ = is_negative(type, x) != is_negative(type, y);
    uint64_t quotient = magnitude(type, x) / magnitude(type, y);
    if (signs_differ)
        quotient = -quotient;
    if ((op == IR_FLOOR_DIV || op == IR_FLOOR_MOD) && signs_differ && quotient * y != x)
        quotient--;
    return op == IR_DIV || op == IR_FLOOR_DIV ? quotient : x - quotient * y;
}

static uint64_t integer_op(IrOp op, motif_scalar type, const uint64_t *args) {
    uint64_t x = args[0], y = ir_ops[op].operands > 1 ? args[1] : 0;
    uint32_t width = 8 * scalar_size(type), spare = (64 - width) & 63;
    switch (op) {
    case IR_ADD: return x + y;
    case IR_SUB: return x - y;
    case IR_MUL: return x * y;
    case IR_MUL_HIGH: return multiply_high(type, x, y);
    case IR_NEG: return -x;
    case IR_ABS: return magnitude(type, x);
    case IR_MIN: return is_less(type, y, x) ? y : x;
    case IR_MAX: return is_less(type, x, y) ? y : x;
    case IR_AND: return x & y;
    case IR_OR: return x | y;
    case IR_XOR: return x ^ y;
    case IR_NOT: return ~x;
    case IR_SHL: return y < width ? x << y : 0;
    case IR_SHR:
        if (is_negative(type, x))
            return y < width ? ~(~x >> y) : UINT64_MAX;
        return y < width ? x >> y : 0;
    case IR_POPCOUNT: return (uint64_t)__builtin_popcountll(x << spare);
    case IR_CLZ: return x ? (uint64_t)__builtin_clzll(x << spare) : width;
    case IR_CTZ: return x ? (uint64_t)__builtin_ctzll(x) : width;
    case IR_WRAP: return is_negative(type, x) ? x + y : x;
    default: return divide(op, type, x, y);
    }
}

static double smaller(double x, double y) {
    return x == y ? (signbit(x) ? x : y) : x < y || isnan(y) ? x : y;
}

// A double has over twice a float's digits, so rounding these results again is harmless.
static double float_op(IrOp op, motif_scalar type, const uint64_t *args) {
    double x = float_from_bits(type, args[0]);
    double y = ir_ops[op].operands > 1 ? float_from_bits(type, args[1]) : 0;
    switch (op) {
    case IR_ADD: return x + y;
    case IR_SUB: return x - y;
    case IR_MUL: return x * y;
    case IR_DIV:
    case IR_FAST_DIV: return x / y;
    case IR_MIN: return smaller(x, y);
    case IR_MAX: return -smaller(-x, -y);
    case IR_FMA: {
        double z = float_from_bits(type, args[2]);
        return type == MOTIF_F64 ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z);
    }
    case IR_FLOOR: return floor(x);
    case IR_CEIL: return ceil(x);
    case IR_TRUNC: return trunc(x);
    case IR_ROUND: return nearbyint(x);
    case IR_FAST_RSQRT: return 1 / sqrt(x);
    case IR_FAST_EXP2: return exp2(x);
    case IR_FAST_LOG2: return log2(x);
    case IR_FAST_SIN: return sin(x);
    case IR_FAST_COS: return cos(x);
    default: return sqrt(x);
    }
}

static bool compare(IrOp op, motif_scalar type, uint64_t x, uint64_t y) {
    bool less = is_less(type, x, y), equal = x == y;
    if (scalar_is_float(type)) {
        less = float_from_bits(type, x) < float_from_bits(type, y);
        equal = float_from_bits(type, x) == float_from_bits(type, y);
    }
    return op == IR_EQ ? equal : op == IR_NE ? !equal : less || (op == IR_LE && equal);
}

static bool fits(motif_scalar type, double x) {
    double end = ldexp(1, 8 * (int)scalar_size(type) - scalar_is_signed(type));
    return trunc(x) < end && trunc(x) >= (scalar_is_signed(type) ? -end : 0);
}

static uint64_t convert_float(motif_scalar to, double x) {
    if (scalar_is_float(to))
        return float_to_bits(to, x);
    if (to == MOTIF_BOOL)
        return x != 0;
    if (fits(to, x))
        return x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
    return isnan(x) ? 0 : x < 0 ? scalar_lowest(to) : scalar_highest(to);
}

static uint64_t convert(motif_scalar to, motif_scalar from, uint64_t x) {
    if (scalar_is_float(from))
        return convert_float(to, float_from_bits(from, x));
    if (!scalar_is_float(to))
        return to == MOTIF_BOOL ? x != 0 : scalar_wrap(to, x);
    return integer_to_float_bits(to, x, scalar_is_signed(from));
}

uint64_t ir_evaluate(IrOp op, motif_scalar type, motif_scalar from, const uint64_t *args) {
    switch (op) {
    case IR_SELECT: return args[0] ? args[1] : args[2];
    case IR_CONVERT: return convert(type, from, args[0]);
    case IR_BITCAST: return scalar_wrap(type, args[0]);
    case IR_HALF_PACK: return convert(MOTIF_F16, MOTIF_F32, args[0]);
    case IR_HALF_UNPACK: return convert(MOTIF_F32, MOTIF_F16, args[0] & 0xffff);
    case IR_EQ:
    case IR_NE:
    case IR_LT:
    case IR_LE: return compare(op, from, args[0], args[1]);
    default: break;
    }
    if (!scalar_is_float(type))
        return scalar_wrap(type, integer_op(op, type, args));
    uint64_t sign = float_to_bits(type, -0.0);
    if (op == IR_NEG || op == IR_ABS)
        return op == IR_NEG ? args[0] ^ sign : args[0] & ~sign;
    return float_to_bits(type, float_op(op, type, args));
}

bool ir_is_tame(IrOp op, motif_scalar type, motif_scalar from, const uint64_t *args) {
    if (!scalar_is_integer(type))
        return true;
    switch (op) {
    case IR_DIV:
    case IR_REM:
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD: return !is_negative(type, args[0]) && is_less(type, 0, args[1]);
    case IR_SHL:
    case IR_SHR: return args[1] < 8 * (uint64_t)scalar_size(type);
    case IR_CONVERT: return !scalar_is_float(from) || fits(type, float_from_bits(from, args[0]));
    default: return true;
    }
}
