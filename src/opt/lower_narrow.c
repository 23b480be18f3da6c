// Values narrower than 32 bits become 32-bit ones. An integer is held extended by its own sign, and
// a float as its bits in a u32; each op is done at 32 bits and its result narrowed again. A float
// has over twice their digits, so the second rounding changes nothing.
#include "opt/passes.h"

#include "ir/rewrite.h"

enum { HALF_SIGN = 0x8000 };

static bool is_narrow(IrType type) {
    motif_scalar scalar = ir_scalar(type);
    return scalar > MOTIF_BOOL && scalar_size(scalar) < 4;
}

static IrType holder_of(IrType type) {
    if (!is_narrow(type))
        return type;
    return ir_like(type, scalar_is_signed(ir_scalar(type)) ? MOTIF_I32 : MOTIF_U32);
}

static motif_scalar in_memory(motif_scalar scalar) {
    return scalar == MOTIF_BOOL ? MOTIF_U8 : scalar_is_short_float(scalar) ? MOTIF_U16 : scalar;
}

static int64_t width_of(motif_scalar scalar) {
    return 8 * (int64_t)scalar_size(scalar);
}

static IrValue low_bits(IrBuilder *b, IrValue x, motif_scalar narrow) {
    return ir_with(b, IR_AND, x, (1 << width_of(narrow)) - 1);
}

// The holder of an integer's low bits, as a `narrow`.
static IrValue cut(IrBuilder *b, IrValue x, motif_scalar narrow) {
    int64_t spare = 32 - width_of(narrow);
    x = ir_convert(b, ir_scalar(holder_of(narrow)), x);
    if (!scalar_is_signed(narrow))
        return low_bits(b, x, narrow);
    return ir_with(b, IR_SHR, ir_with(b, IR_SHL, x, spare), spare);
}

// An inexact result is made odd, so that rounding it again cannot meet a false tie.
static IrValue round_to_odd(IrBuilder *b, IrValue x) {
    IrValue single = ir_convert(b, MOTIF_F32, x);
    IrValue size = ir_unary(b, IR_ABS, x);
    IrValue rounded = ir_unary(b, IR_ABS, ir_convert(b, MOTIF_F64, single));
    IrValue above = ir_binary(b, IR_LT, size, rounded), below = ir_binary(b, IR_LT, rounded, size);
    IrValue bits =
        ir_binary(b, IR_SUB, ir_bitcast(b, MOTIF_U32, single), ir_convert(b, MOTIF_U32, above));
    IrValue inexact = ir_convert(b, MOTIF_U32, ir_binary(b, IR_OR, above, below));
    return ir_bitcast(b, MOTIF_F32, ir_binary(b, IR_OR, bits, inexact));
}

// The same for an integer, which then converts to f32 exactly. Each 14 bits by which it is too long
// for that are dropped, which leaves at least the 8 digits of a bf16 and 3 more.
static IrValue shorten_to_odd(IrBuilder *b, IrValue x, motif_scalar from) {
    IrValue size = scalar_is_signed(from) ? ir_unary(b, IR_ABS, x) : x;
    IrValue dropped = ir_int(b, ir_type(b, x), 0);
    for (int64_t count = 14; count + 10 < width_of(from); count += 14) {
        IrValue is_long = ir_with(b, IR_NE, ir_with(b, IR_SHR, size, count + 10), 0);
        dropped =
            ir_select(b, is_long, ir_int(b, ir_type(b, x), ((int64_t)1 << count) - 1), dropped);
    }
    IrValue inexact = ir_binary(b, IR_ADD, ir_binary(b, IR_AND, x, dropped), dropped);
    return ir_binary(b, IR_AND, ir_binary(b, IR_OR, x, inexact), ir_unary(b, IR_NOT, dropped));
}

// An f32 that rounds to `to` as x does. An integer that f32 cannot hold is beyond f16's range.
static IrValue to_single(IrBuilder *b, IrValue x, motif_scalar from, motif_scalar to) {
    if (from == MOTIF_F64)
        return round_to_odd(b, x);
    if (to == MOTIF_BF16 && scalar_is_integer(from) && !is_narrow(from))
        x = shorten_to_odd(b, x, from);
    return ir_convert(b, MOTIF_F32, x);
}

static IrValue widen_float(IrBuilder *b, IrValue bits, motif_scalar from) {
    if (from == MOTIF_F16)
        return ir_unary(b, IR_HALF_UNPACK, bits);
    return ir_bitcast(b, MOTIF_F32, ir_with(b, IR_SHL, bits, 16));
}

static IrValue narrow_float(IrBuilder *b, IrValue x, motif_scalar to) {
    if (to == MOTIF_F16)
        return ir_unary(b, IR_HALF_PACK, x);
    IrValue bits = ir_bitcast(b, MOTIF_U32, x), upper = ir_with(b, IR_SHR, bits, 16);
    IrValue to_even = ir_with(b, IR_ADD, ir_with(b, IR_AND, upper, 1), 0x7fff);
    IrValue is_number = ir_with(b, IR_LE, ir_with(b, IR_AND, bits, INT32_MAX), 0x7f800000);
    return ir_select(b, is_number, ir_with(b, IR_SHR, ir_binary(b, IR_ADD, bits, to_even), 16),
                     ir_with(b, IR_OR, upper, 0x40));
}

static IrValue convert(IrBuilder *b, const IrInst *inst, motif_scalar from) {
    motif_scalar to = ir_scalar(inst->type);
    IrValue x = inst->args[0];
    if (scalar_is_short_float(from))
        x = widen_float(b, x, from);
    if (scalar_is_short_float(to))
        return narrow_float(b, to_single(b, x, from, to), to);
    if (!is_narrow(to))
        return ir_emit(b, (IrInst){IR_CONVERT, inst->flags, to, IR_ARGS(x)});
    if (!scalar_is_float(from))
        return cut(b, x, to);
    x = ir_emit(b, (IrInst){IR_CONVERT, inst->flags, MOTIF_I32, IR_ARGS(x)});
    x = ir_with(b, IR_MAX, x, (int64_t)scalar_lowest(to));
    return ir_convert(b, ir_scalar(holder_of(to)),
                      ir_with(b, IR_MIN, x, (int64_t)scalar_highest(to)));
}

static IrValue float_op(IrBuilder *b, IrInst inst, motif_scalar narrow) {
    if (inst.op == IR_NEG || inst.op == IR_ABS)
        return inst.op == IR_NEG ? ir_with(b, IR_XOR, inst.args[0], HALF_SIGN)
                                 : ir_with(b, IR_AND, inst.args[0], HALF_SIGN - 1);
    IrValue *args = (IrValue *)inst.args;
    for (uint32_t i = 0; i < inst.count; i++)
        args[i] = widen_float(b, args[i], narrow);
    IrValue result = ir_emit(b, inst);
    return ir_ops[inst.op].rule == RULE_COMPARE ? result : narrow_float(b, result, narrow);
}

static IrValue integer_op(IrBuilder *b, IrInst inst, motif_scalar narrow) {
    IrValue x = inst.args[0];
    switch (inst.op) {
    case IR_MUL_HIGH:
        return ir_with(b, IR_SHR, ir_binary(b, IR_MUL, x, inst.args[1]), width_of(narrow));
    case IR_POPCOUNT: return ir_unary(b, IR_POPCOUNT, low_bits(b, x, narrow));
    case IR_CLZ:
        return ir_with(b, IR_SUB, ir_unary(b, IR_CLZ, low_bits(b, x, narrow)),
                       32 - width_of(narrow));
    case IR_CTZ: return ir_unary(b, IR_CTZ, ir_with(b, IR_OR, x, 1 << width_of(narrow)));
    case IR_MIN:
    case IR_MAX:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_SHR:
    case IR_REM:
    case IR_FLOOR_MOD: return ir_emit(b, inst);
    default: return cut(b, ir_emit(b, inst), narrow);
    }
}

static IrValue access(IrBuilder *b, IrInst inst) {
    bool truth = inst.access.stored == MOTIF_BOOL;
    IrValue *args = (IrValue *)inst.args;
    if (inst.op == IR_ATOMIC && scalar_is_short_float(inst.access.stored) &&
        inst.imm < COMBINE_EXCHANGE)
        fail_at(b->arena, b->position,
                "there is no atomic arithmetic on 16-bit floats: use an f32 buffer");
    inst.access.stored = in_memory(inst.access.stored);
    inst.type = truth ? ir_like(inst.type, MOTIF_U32) : holder_of(inst.type);
    for (uint32_t i = ACCESS_VALUE; truth && i < inst.count; i++)
        args[i] = ir_convert(b, MOTIF_U32, args[i]);
    IrValue result = ir_emit(b, inst);
    return truth && result && ir_type(b, result) ? ir_convert(b, MOTIF_BOOL, result) : result;
}

static IrValue leaf(IrBuilder *b, IrInst inst) {
    bool truth = inst.type == MOTIF_BOOL;
    inst.type = truth ? MOTIF_U32 : holder_of(inst.type);
    IrValue value = ir_emit(b, inst);
    return truth ? ir_convert(b, MOTIF_BOOL, value) : value;
}

static bool concerns(const IrFunction *function, const IrInst *inst) {
    if (ir_ops[inst->op].rule == RULE_ACCESS)
        return is_narrow(inst->access.stored) || inst->access.stored == MOTIF_BOOL;
    if (ir_ops[inst->op].rule == RULE_CONTROL || inst->op == IR_CALL)
        return false;
    return is_narrow(inst->type) || (inst->op == IR_FACT && inst->type == MOTIF_BOOL) ||
           (inst->count && is_narrow(function->insts[inst->args[0]].type));
}

static IrValue visit(IrRewriter *r, IrValue old) {
    if (!concerns(r->from, ir_old(r, old)))
        return ir_copy(r, old);
    IrBuilder *b = r->b;
    IrInst inst = ir_translate(r, old);
    if (!inst.count)
        return leaf(b, inst);
    motif_scalar from = ir_scalar(ir_old(r, ir_old(r, old)->args[0])->type);
    IrRule rule = ir_ops[inst.op].rule;
    if (rule == RULE_ACCESS)
        return access(b, inst);
    if (inst.op == IR_CONVERT)
        return convert(b, &inst, from);
    if (inst.op == IR_BITCAST)
        return cut(b, inst.args[0], in_memory(ir_scalar(inst.type)));
    if (rule == RULE_FREE || rule == RULE_SELECT ||
        (rule == RULE_COMPARE && !scalar_is_float(from))) {
        inst.type = holder_of(inst.type);
        return ir_emit(b, inst);
    }
    return scalar_is_float(from) ? float_op(b, inst, from) : integer_op(b, inst, from);
}

IrFunction *lower_narrow(IrFunction *function) {
    IR_EACH (value, function) {
        if (concerns(function, &function->insts[value])) {
            function = ir_rewrite(function, visit, NULL);
            break;
        }
    }
    EACH (memory, function->memories)
        memory->scalar = in_memory(memory->scalar);
    return function;
}
