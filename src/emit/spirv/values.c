// Pure ops. Most are one instruction, chosen by the kind of their operands.
#include "emit/spirv/emitter.h"

#include <spirv/unified1/GLSL.std.450.h>

// A spelling is a core opcode, or with this bit an instruction of GLSL.std.450.
enum { EXTENDED = 1 << 15 };
#define GLSL(name) (EXTENDED | GLSLstd450##name)

typedef struct {
    uint16_t real, with_sign, without_sign, truth;
} Spelling;

static const Spelling spellings[IR_OP_COUNT] = {
    [IR_ADD] = {SpvOpFAdd, SpvOpIAdd, SpvOpIAdd},
    [IR_SUB] = {SpvOpFSub, SpvOpISub, SpvOpISub},
    [IR_MUL] = {SpvOpFMul, SpvOpIMul, SpvOpIMul},
    [IR_DIV] = {SpvOpFDiv},
    [IR_NEG] = {SpvOpFNegate, SpvOpSNegate, SpvOpSNegate},
    [IR_ABS] = {GLSL(FAbs), GLSL(SAbs), SpvOpCopyObject},
    [IR_MIN] = {GLSL(NMin), GLSL(SMin), GLSL(UMin)},
    [IR_MAX] = {GLSL(NMax), GLSL(SMax), GLSL(UMax)},
    [IR_FMA] = {GLSL(Fma)},
    [IR_SQRT] = {GLSL(Sqrt)},
    [IR_FLOOR] = {GLSL(Floor)},
    [IR_CEIL] = {GLSL(Ceil)},
    [IR_TRUNC] = {GLSL(Trunc)},
    [IR_ROUND] = {GLSL(RoundEven)},
    [IR_FAST_RSQRT] = {GLSL(InverseSqrt)},
    [IR_FAST_SQRT] = {GLSL(Sqrt)},
    [IR_FAST_DIV] = {SpvOpFDiv},
    [IR_FAST_EXP2] = {GLSL(Exp2)},
    [IR_FAST_LOG2] = {GLSL(Log2)},
    [IR_FAST_SIN] = {GLSL(Sin)},
    [IR_FAST_COS] = {GLSL(Cos)},
    [IR_AND] = {0, SpvOpBitwiseAnd, SpvOpBitwiseAnd, SpvOpLogicalAnd},
    [IR_OR] = {0, SpvOpBitwiseOr, SpvOpBitwiseOr, SpvOpLogicalOr},
    [IR_XOR] = {0, SpvOpBitwiseXor, SpvOpBitwiseXor, SpvOpLogicalNotEqual},
    [IR_NOT] = {0, SpvOpNot, SpvOpNot, SpvOpLogicalNot},
    [IR_SHL] = {0, SpvOpShiftLeftLogical, SpvOpShiftLeftLogical},
    [IR_SHR] = {0, SpvOpShiftRightArithmetic, SpvOpShiftRightLogical},
    [IR_POPCOUNT] = {0, SpvOpBitCount, SpvOpBitCount},
    [IR_EQ] = {SpvOpFOrdEqual, SpvOpIEqual, SpvOpIEqual, SpvOpLogicalEqual},
    [IR_NE] = {SpvOpFUnordNotEqual, SpvOpINotEqual, SpvOpINotEqual, SpvOpLogicalNotEqual},
    [IR_LT] = {SpvOpFOrdLessThan, SpvOpSLessThan, SpvOpULessThan},
    [IR_LE] = {SpvOpFOrdLessThanEqual, SpvOpSLessThanEqual, SpvOpULessThanEqual},
    [IR_SELECT] = {.truth = SpvOpSelect},
    [IR_PACK] = {SpvOpCompositeConstruct, SpvOpCompositeConstruct, SpvOpCompositeConstruct,
                 SpvOpCompositeConstruct},
};

static SpvId apply(SpirvEmitter *e, uint32_t spelling, IrType type, Words operands) {
    if (!(spelling & EXTENDED))
        return spirv_op(e, (SpvOp)spelling, type, operands);
    uint32_t words[5] = {e->glsl, spelling & ~EXTENDED};
    for (uint32_t i = 0; i < operands.count; i++)
        words[2 + i] = operands.items[i];
    return spirv_op(e, SpvOpExtInst, type, (Words){words, 2 + operands.count});
}

static SpvId exact(SpirvEmitter *e, SpvId id) {
    spirv_decorate(e->m, WORDS(id, SpvDecorationNoContraction));
    return id;
}

static IrType unsigned_like(IrType type) {
    return ir_like(type, scalar_integer(scalar_size(ir_scalar(type)), false));
}

SpvId spirv_bitcast(SpirvEmitter *e, IrType to, IrType from, SpvId value) {
    return to == from ? value : spirv_op(e, SpvOpBitcast, to, WORDS(value));
}

SpvId spirv_resize(SpirvEmitter *e, IrType to, IrType from, SpvId value) {
    uint32_t size = scalar_size(ir_scalar(from)), new_size = scalar_size(ir_scalar(to));
    if (size == new_size)
        return spirv_bitcast(e, to, from, value);
    // Only OpSConvert may give a signed type, and it truncates as well as OpUConvert does.
    if (scalar_is_signed(ir_scalar(new_size < size ? to : from)))
        return spirv_op(e, SpvOpSConvert, to, WORDS(value));
    IrType plain = unsigned_like(to);
    return spirv_bitcast(e, to, plain, spirv_op(e, SpvOpUConvert, plain, WORDS(value)));
}

static SpvId convert(SpirvEmitter *e, IrType to, IrType from, SpvId value) {
    bool to_float = scalar_is_float(ir_scalar(to)), from_float = scalar_is_float(ir_scalar(from));
    if (!to_float && !from_float)
        return spirv_resize(e, to, from, value);
    SpvOp op = SpvOpFConvert;
    if (!from_float)
        op = scalar_is_signed(ir_scalar(from)) ? SpvOpConvertSToF : SpvOpConvertUToF;
    else if (!to_float)
        op = scalar_is_signed(ir_scalar(to)) ? SpvOpConvertFToS : SpvOpConvertFToU;
    return exact(e, spirv_op(e, op, to, WORDS(value))); // or Mesa cancels a trip there and back
}

// Tame operands are not negative, and unsigned division is the cheaper and never traps.
static SpvId divide(SpirvEmitter *e, const IrInst *inst) {
    IrType plain = unsigned_like(inst->type);
    SpvId x = spirv_bitcast(e, plain, inst->type, spirv_operand(e, inst, 0));
    SpvId y = spirv_bitcast(e, plain, inst->type, spirv_operand(e, inst, 1));
    SpvId result = spirv_op(e, inst->op == IR_DIV ? SpvOpUDiv : SpvOpUMod, plain, WORDS(x, y));
    return spirv_bitcast(e, inst->type, plain, result);
}

static SpvId multiply_high(SpirvEmitter *e, const IrInst *inst) {
    SpvId half = spirv_type(e->m, inst->type);
    SpvId pair = spirv_declare(e->m, SpvOpTypeStruct, 0, WORDS(half, half));
    SpvOp op = scalar_is_signed(inst->type) ? SpvOpSMulExtended : SpvOpUMulExtended;
    SpvId product = spirv_define(e->m, SECTION_CODE, op, pair,
                                 WORDS(spirv_operand(e, inst, 0), spirv_operand(e, inst, 1)));
    return spirv_op(e, SpvOpCompositeExtract, inst->type, WORDS(product, 1));
}

static SpvId leading_zeros(SpirvEmitter *e, IrType type, SpvId x) {
    SpvId highest = apply(e, GLSL(FindUMsb), type, WORDS(x)); // -1 for 0
    return spirv_op(e, SpvOpISub, type, WORDS(spirv_constant(e->m, type, 31), highest));
}

static SpvId half_pack(SpirvEmitter *e, SpvId x) {
    SpvId pair = spirv_op(e, SpvOpCompositeConstruct, ir_vector(MOTIF_F32, 2),
                          WORDS(x, spirv_constant(e->m, MOTIF_F32, 0)));
    SpvId bits = apply(e, GLSL(PackHalf2x16), MOTIF_U32, WORDS(pair));
    // If NVIDIA's driver sees these bits unpacked again, it skips the rounding.
    return spirv_op(e, SpvOpBitwiseOr, MOTIF_U32, WORDS(bits, spirv_hidden_zero(e)));
}

static SpvId half_unpack(SpirvEmitter *e, SpvId x) {
    SpvId pair = apply(e, GLSL(UnpackHalf2x16), ir_vector(MOTIF_F32, 2), WORDS(x));
    return spirv_op(e, SpvOpCompositeExtract, MOTIF_F32, WORDS(pair, 0));
}

static SpvId splat(SpirvEmitter *e, IrType type, SpvId x) {
    return spirv_op(e, SpvOpCompositeConstruct, type,
                    (Words){(SpvId[]){x, x, x, x}, ir_lanes(type)});
}

static SpvId from_table(SpirvEmitter *e, const IrInst *inst) {
    motif_scalar kind = inst->count ? ir_scalar(spirv_operand_type(e, inst, 0)) : MOTIF_VOID;
    const Spelling *row = &spellings[inst->op];
    uint32_t spelling = kind == MOTIF_BOOL       ? row->truth
                        : scalar_is_float(kind)  ? row->real
                        : scalar_is_signed(kind) ? row->with_sign
                                                 : row->without_sign;
    if (!spelling)
        arena_fail(e->m->arena, MOTIF_ERROR_INTERNAL, "SPIR-V cannot spell %s of %s",
                   ir_ops[inst->op].spelling, scalar_name(kind));
    SpvId operands[IR_MAX_LANES];
    for (uint32_t i = 0; i < inst->count; i++)
        operands[i] = spirv_operand(e, inst, i);
    SpvId id = apply(e, spelling, inst->type, (Words){operands, inst->count});
    return scalar_is_float(kind) && inst->type == kind ? exact(e, id) : id;
}

SpvId spirv_pure(SpirvEmitter *e, const IrInst *inst) {
    SpvId x = inst->count ? spirv_operand(e, inst, 0) : 0;
    IrType from = inst->count ? spirv_operand_type(e, inst, 0) : MOTIF_VOID;
    switch (inst->op) {
    case IR_DIV:
    case IR_REM: return scalar_is_float(inst->type) ? from_table(e, inst) : divide(e, inst);
    case IR_MUL_HIGH: return multiply_high(e, inst);
    case IR_CLZ: return leading_zeros(e, inst->type, x);
    case IR_CONVERT: return convert(e, inst->type, from, x);
    case IR_BITCAST: return spirv_bitcast(e, inst->type, from, x);
    case IR_HALF_PACK: return half_pack(e, x);
    case IR_HALF_UNPACK: return half_unpack(e, x);
    case IR_SPLAT: return splat(e, inst->type, x);
    case IR_EXTRACT:
        return spirv_op(e, SpvOpCompositeExtract, inst->type,
                        WORDS(x, e->function->insts[inst->args[1]].imm % ir_lanes(from)));
    default: return from_table(e, inst);
    }
}
