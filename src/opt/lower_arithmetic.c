// Hardware disagrees at the edges of division, shifts, conversions and float minima. Here each is
// built from ops whose operands stay where all hardware agrees.
#include "opt/passes.h"

#include "base/integer.h"
#include "ir/rewrite.h"

#include <math.h>

static motif_scalar scalar_of(const IrBuilder *b, IrValue x) {
    return ir_scalar(ir_type(b, x));
}

static int64_t width_of(const IrBuilder *b, IrValue x) {
    return 8 * (int64_t)scalar_size(scalar_of(b, x));
}

static IrValue as_unsigned(IrBuilder *b, IrValue x) {
    return ir_convert(b, scalar_integer(scalar_size(scalar_of(b, x)), false), x);
}

static IrValue zero_like(IrBuilder *b, IrValue x) {
    return ir_bits(b, ir_type(b, x), 0);
}

// All ones for a negative value, else zeros.
static IrValue sign_of(IrBuilder *b, IrValue x) {
    return ir_with(b, IR_SHR, x, width_of(b, x) - 1);
}

static IrValue with_sign(IrBuilder *b, IrValue x, IrValue sign) {
    return ir_binary(b, IR_SUB, ir_binary(b, IR_XOR, x, sign), sign);
}

// --- Division.

// Every other target's compiler turns a division by a constant into a product by itself.
static bool multiplies_instead(const IrUnit *unit, motif_scalar scalar) {
    return unit->target.format == CODE_PTX && scalar_size(scalar) == 4;
}

// Granlund and Montgomery's method, for a u32 and a divisor that is no power of two. Up to 2^31,
// which a signed value's size is, the reciprocal needs no 33rd bit.
static IrValue times_reciprocal(IrBuilder *b, IrValue x, uint64_t divisor, bool small) {
    int bits = 64 - __builtin_clzll(divisor);
    uint64_t scaled = small ? (uint64_t)1 << (31 + bits) : (((uint64_t)1 << bits) - divisor) << 32;
    IrValue high = ir_with(b, IR_MUL_HIGH, x, (int64_t)(scaled / divisor + 1));
    if (!small)
        high = ir_binary(b, IR_ADD, high, ir_with(b, IR_SHR, ir_binary(b, IR_SUB, x, high), 1));
    return ir_with(b, IR_SHR, high, bits - 1);
}

// Of the operands as unsigned numbers; the result has their type.
static IrValue divide_unsigned(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    motif_scalar scalar = scalar_of(b, x);
    uint64_t divisor;
    x = as_unsigned(b, x);
    y = as_unsigned(b, y);
    if (ir_is_constant(b, y, &divisor) && is_power_of_two(divisor))
        return ir_convert(b, scalar,
                          op == IR_DIV ? ir_with(b, IR_SHR, x, __builtin_ctzll(divisor))
                                       : ir_with(b, IR_AND, x, (int64_t)(divisor - 1)));
    if (ir_is_constant(b, y, &divisor) && divisor && multiplies_instead(b->unit, scalar)) {
        IrValue quotient = times_reciprocal(b, x, divisor, scalar_is_signed(scalar));
        IrValue rest = ir_binary(b, IR_SUB, x, ir_binary(b, IR_MUL, quotient, y));
        return ir_convert(b, scalar, op == IR_DIV ? quotient : rest);
    }
    IrValue result = ir_tame(b, op, x, ir_with(b, IR_MAX, y, 1));
    if (op == IR_DIV)
        result = ir_select(b, ir_with(b, IR_EQ, y, 0), zero_like(b, y), result);
    return ir_convert(b, scalar, result);
}

static IrValue divide(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    if (!scalar_is_signed(scalar_of(b, x)))
        return divide_unsigned(b, op, x, y);
    IrValue size = divide_unsigned(b, op, ir_unary(b, IR_ABS, x), ir_unary(b, IR_ABS, y));
    return with_sign(b, size, sign_of(b, op == IR_DIV ? ir_binary(b, IR_XOR, x, y) : x));
}

// Below zero, x // y is ~(~x // y) for a positive y.
static IrValue floor_by_constant(IrBuilder *b, IrOp op, IrValue x, IrValue y, uint64_t divisor) {
    if (is_power_of_two(divisor))
        return op == IR_FLOOR_DIV ? ir_with(b, IR_SHR, x, __builtin_ctzll(divisor))
                                  : ir_with(b, IR_AND, x, (int64_t)divisor - 1);
    IrValue sign = sign_of(b, x);
    IrValue quotient = divide_unsigned(b, IR_DIV, ir_binary(b, IR_XOR, x, sign), y);
    quotient = ir_binary(b, IR_XOR, quotient, sign);
    return op == IR_FLOOR_DIV ? quotient
                              : ir_binary(b, IR_SUB, x, ir_binary(b, IR_MUL, quotient, y));
}

static IrValue divide_down(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    uint64_t divisor;
    if (ir_is_constant(b, y, &divisor) && (int64_t)divisor > 0)
        return floor_by_constant(b, op, x, y, divisor);
    IrValue quotient = divide(b, IR_DIV, x, y), zero = zero_like(b, x);
    IrValue rest = ir_binary(b, IR_SUB, x, ir_binary(b, IR_MUL, quotient, y));
    rest = ir_select(b, ir_with(b, IR_EQ, y, 0), zero, rest);
    IrValue step =
        ir_select(b, ir_with(b, IR_NE, rest, 0), sign_of(b, ir_binary(b, IR_XOR, x, y)), zero);
    return op == IR_FLOOR_DIV ? ir_binary(b, IR_ADD, quotient, step)
                              : ir_binary(b, IR_ADD, rest, ir_binary(b, IR_AND, y, step));
}

// --- Bits.

static IrValue shift(IrBuilder *b, IrOp op, IrValue x, IrValue count) {
    int64_t most = width_of(b, x) - 1;
    IrValue held = ir_convert(b, scalar_of(b, x), ir_with(b, IR_MIN, as_unsigned(b, count), most));
    IrValue shifted = ir_tame(b, op, x, held);
    if (op == IR_SHR && scalar_is_signed(scalar_of(b, x)))
        return shifted;
    return ir_select(b, ir_binary(b, IR_EQ, held, count), shifted, zero_like(b, x));
}

static IrValue low_half(IrBuilder *b, IrValue x) {
    return ir_convert(b, MOTIF_U32, x);
}

static IrValue high_half(IrBuilder *b, IrValue x) {
    return low_half(b, ir_with(b, IR_SHR, as_unsigned(b, x), 32));
}

// Only PTX counts the bits of 64-bit values, or gives the top of their product.
static bool needs_halves(const IrBuilder *b, IrValue x) {
    return width_of(b, x) == 64 && b->unit->target.format != CODE_PTX;
}

static IrValue count_bits(IrBuilder *b, IrOp op, IrValue x) {
    if (!needs_halves(b, x))
        return ir_unary(b, op, x);
    IrValue high = ir_unary(b, op, high_half(b, x));
    IrValue sum = ir_binary(b, IR_ADD, high, ir_unary(b, op, low_half(b, x)));
    if (op == IR_CLZ)
        sum = ir_select(b, ir_with(b, IR_EQ, high, 32), sum, high);
    return ir_convert(b, scalar_of(b, x), sum);
}

static IrValue trailing_zeros(IrBuilder *b, IrValue x) {
    IrValue below = ir_binary(b, IR_AND, ir_unary(b, IR_NOT, x), ir_with(b, IR_SUB, x, 1));
    return count_bits(b, IR_POPCOUNT, below);
}

static IrValue product_plus(IrBuilder *b, IrValue x, IrValue y, IrValue addend) {
    IrValue product =
        ir_binary(b, IR_MUL, ir_convert(b, MOTIF_U64, x), ir_convert(b, MOTIF_U64, y));
    return ir_binary(b, IR_ADD, product, ir_convert(b, MOTIF_U64, addend));
}

static IrValue multiply_high(IrBuilder *b, IrValue x, IrValue y) {
    if (!needs_halves(b, x))
        return ir_binary(b, IR_MUL_HIGH, x, y);
    IrValue x0 = low_half(b, x), x1 = high_half(b, x), y0 = low_half(b, y), y1 = high_half(b, y);
    IrValue middle = product_plus(b, x1, y0, ir_binary(b, IR_MUL_HIGH, x0, y0));
    IrValue other = product_plus(b, x0, y1, low_half(b, middle));
    IrValue high = ir_binary(b, IR_ADD, product_plus(b, x1, y1, high_half(b, middle)),
                             ir_with(b, IR_SHR, other, 32));
    high = ir_convert(b, scalar_of(b, x), high);
    if (!scalar_is_signed(scalar_of(b, x)))
        return high;
    high = ir_binary(b, IR_SUB, high, ir_binary(b, IR_AND, sign_of(b, x), y));
    return ir_binary(b, IR_SUB, high, ir_binary(b, IR_AND, sign_of(b, y), x));
}

// --- Floats.

static IrValue saturate(IrBuilder *b, IrType type, IrValue x) {
    motif_scalar to = ir_scalar(type);
    double end = ldexp(1, 8 * (int)scalar_size(to) - scalar_is_signed(to));
    IrValue low = ir_float(b, ir_type(b, x), scalar_is_signed(to) ? -end : 0);
    IrValue result = ir_emit(b, (IrInst){IR_CONVERT, IR_TAME, type, IR_ARGS(x)});
    IrValue under = ir_select(b, ir_binary(b, IR_LT, x, low), ir_bits(b, type, scalar_lowest(to)),
                              ir_bits(b, type, 0));
    result = ir_select(b, ir_binary(b, IR_LE, low, x), result, under);
    return ir_select(b, ir_binary(b, IR_LE, ir_float(b, ir_type(b, x), end), x),
                     ir_bits(b, type, scalar_highest(to)), result);
}

static IrValue beats(IrBuilder *b, IrOp op, IrOp compare, IrValue x, IrValue y) {
    return op == IR_MIN ? ir_binary(b, compare, x, y) : ir_binary(b, compare, y, x);
}

static IrValue float_extreme(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    motif_scalar scalar = scalar_of(b, x);
    uint64_t bits;
    if (ir_is_constant(b, y, &bits) && !isnan(float_from_bits(scalar, bits))) {
        // Against the zero that loses a tie, a tie goes to x.
        bool loses = bits == float_to_bits(scalar, op == IR_MIN ? 0.0 : -0.0);
        return ir_select(b, beats(b, op, loses ? IR_LE : IR_LT, x, y), x, y);
    }
    IrValue keeps = ir_binary(b, IR_OR, beats(b, op, IR_LT, x, y), ir_binary(b, IR_NE, y, y));
    IrValue result = ir_select(b, keeps, x, y), tie;
    if (scalar == MOTIF_F64 && !(b->unit->target.features & HAS_I64)) {
        tie = op == IR_MAX ? ir_binary(b, IR_ADD, x, y)
                           : ir_unary(b, IR_NEG, ir_binary(b, IR_SUB, ir_unary(b, IR_NEG, x), y));
        tie = ir_select(b, ir_with(b, IR_EQ, x, 0), tie, x);
    } else {
        motif_scalar word = scalar_integer(scalar_size(scalar), false);
        tie = ir_bitcast(b, scalar,
                         ir_binary(b, op == IR_MIN ? IR_OR : IR_AND, ir_bitcast(b, word, x),
                                   ir_bitcast(b, word, y)));
    }
    return ir_select(b, ir_binary(b, IR_EQ, x, y), tie, result);
}

// --- The pass.

static bool needs_lowering(const IrFunction *function, const IrInst *inst, bool keeps_division) {
    uint32_t features = function->unit->target.features;
    motif_scalar scalar = ir_scalar(inst->type);
    uint64_t divisor;
    switch (inst->op) {
    case IR_DIV:
    case IR_REM:
        return scalar_is_integer(scalar) && !keeps_division &&
               (!(inst->flags & IR_TAME) ||
                (ir_constant_of(function, inst->args[1], &divisor) &&
                 (is_power_of_two(divisor) || multiplies_instead(function->unit, scalar))));
    case IR_SHL:
    case IR_SHR: return !(inst->flags & IR_TAME);
    case IR_MIN:
    case IR_MAX: return scalar_is_float(scalar) && !(features & HAS_FLOAT_MIN_MAX);
    case IR_CONVERT:
        return scalar_is_integer(scalar) && !(inst->flags & IR_TAME) &&
               !(features & HAS_SATURATION) &&
               scalar_is_float(ir_scalar(function->insts[inst->args[0]].type));
    case IR_POPCOUNT:
    case IR_CLZ:
    case IR_MUL_HIGH: return scalar_size(scalar) == 8;
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD: return !keeps_division;
    default: return inst->op == IR_CTZ || inst->op == IR_WRAP;
    }
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    if (!needs_lowering(r->from, inst, *(const bool *)r->context))
        return ir_copy(r, old);
    IrBuilder *b = r->b;
    IrOp op = inst->op;
    IrValue x = ir_operand(r, old, 0), y = ir_operand(r, old, inst->count - 1);
    switch (op) {
    case IR_DIV:
    case IR_REM: return (inst->flags & IR_TAME ? divide_unsigned : divide)(b, op, x, y);
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD: return divide_down(b, op, x, y);
    case IR_SHL:
    case IR_SHR: return shift(b, op, x, y);
    case IR_MIN:
    case IR_MAX: return float_extreme(b, op, x, y);
    case IR_CONVERT: return saturate(b, inst->type, x);
    case IR_POPCOUNT:
    case IR_CLZ: return count_bits(b, op, x);
    case IR_CTZ: return trailing_zeros(b, x);
    case IR_MUL_HIGH: return multiply_high(b, x, y);
    default: return ir_select(b, ir_with(b, IR_LT, x, 0), ir_binary(b, IR_ADD, x, y), x);
    }
}

IrFunction *lower_arithmetic(IrFunction *function, bool keeps_division) {
    IR_EACH (value, function)
        if (needs_lowering(function, &function->insts[value], keeps_division))
            return ir_rewrite(function, visit, &keeps_division);
    return function;
}
