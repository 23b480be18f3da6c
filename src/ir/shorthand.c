// Short ways to say ir_emit.
#include "ir/builder.h"

bool ir_is_constant(const IrBuilder *b, IrValue value, uint64_t *bits) {
    return ir_constant_of(b->function, value, bits);
}

IrValue ir_bits(IrBuilder *b, IrType type, uint64_t bits) {
    return ir_emit(b, (IrInst){IR_CONST, .type = type, .imm = scalar_wrap(ir_scalar(type), bits)});
}

IrValue ir_int(IrBuilder *b, IrType type, int64_t value) {
    motif_scalar scalar = ir_scalar(type);
    if (scalar_is_float(scalar))
        return ir_bits(b, type, integer_to_float_bits(scalar, (uint64_t)value, true));
    return ir_bits(b, type, scalar == MOTIF_BOOL ? value != 0 : (uint64_t)value);
}

IrValue ir_float(IrBuilder *b, IrType type, double value) {
    return ir_bits(b, type, float_to_bits(ir_scalar(type), value));
}

IrValue ir_i32(IrBuilder *b, int64_t value) {
    return ir_int(b, MOTIF_I32, value);
}

IrValue ir_bool(IrBuilder *b, bool value) {
    return ir_bits(b, MOTIF_BOOL, value);
}

IrValue ir_fact(IrBuilder *b, IrType type, Formula fact) {
    return ir_emit(b, (IrInst){IR_FACT, .type = type, .imm = fact});
}

IrValue ir_id(IrBuilder *b, IrOp op, uint32_t axis) {
    return ir_emit(b, (IrInst){op, .imm = axis});
}

IrValue ir_unary(IrBuilder *b, IrOp op, IrValue x) {
    return ir_emit(b, (IrInst){op, IR_ARGS(x)});
}

IrValue ir_binary(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    return ir_emit(b, (IrInst){op, IR_ARGS(x, y)});
}

IrValue ir_tame(IrBuilder *b, IrOp op, IrValue x, IrValue y) {
    return ir_emit(b, (IrInst){op, IR_TAME, IR_ARGS(x, y)});
}

IrValue ir_with(IrBuilder *b, IrOp op, IrValue x, int64_t constant) {
    return ir_binary(b, op, x, ir_int(b, ir_type(b, x), constant));
}

IrValue ir_fma(IrBuilder *b, IrValue x, IrValue y, IrValue z) {
    return ir_emit(b, (IrInst){IR_FMA, IR_ARGS(x, y, z)});
}

IrValue ir_select(IrBuilder *b, IrValue condition, IrValue then, IrValue otherwise) {
    return ir_emit(b, (IrInst){IR_SELECT, IR_ARGS(condition, then, otherwise)});
}

IrValue ir_convert(IrBuilder *b, motif_scalar to, IrValue x) {
    return ir_emit(b, (IrInst){IR_CONVERT, .type = to, IR_ARGS(x)});
}

IrValue ir_bitcast(IrBuilder *b, motif_scalar to, IrValue x) {
    return ir_emit(b, (IrInst){IR_BITCAST, .type = to, IR_ARGS(x)});
}

IrValue ir_splat(IrBuilder *b, IrValue x, uint32_t lanes) {
    IrType type = ir_type(b, x);
    if (lanes == 1 || ir_lanes(type) > 1)
        return x;
    return ir_emit(b, (IrInst){IR_SPLAT, .type = ir_vector(ir_scalar(type), lanes), IR_ARGS(x)});
}

IrValue ir_pack(IrBuilder *b, const IrValue *lanes, uint32_t count) {
    return ir_emit(b, (IrInst){IR_PACK, .count = count, .args = lanes});
}

IrValue ir_extract(IrBuilder *b, IrValue vector, uint32_t lane) {
    return ir_binary(b, IR_EXTRACT, vector, ir_i32(b, lane));
}

IrAccess ir_elements(const IrBuilder *b, uint32_t memory) {
    motif_scalar scalar = b->function->memories.items[memory].scalar;
    return (IrAccess){.memory = memory, .stride = scalar_size(scalar), .stored = scalar};
}

IrValue ir_load(IrBuilder *b, IrType type, IrAccess access, IrValue index, IrValue predicate) {
    return ir_emit(b, (IrInst){IR_LOAD, .type = type, IR_ARGS(index, predicate), .access = access});
}

void ir_store(IrBuilder *b, IrAccess access, IrValue index, IrValue predicate, IrValue value) {
    ir_emit(b, (IrInst){IR_STORE, IR_ARGS(index, predicate, value), .access = access});
}

IrValue ir_atomic(IrBuilder *b, IrCombine combine, IrAccess access, IrValue index,
                  IrValue predicate, IrValue value, IrValue expected) {
    IrValue args[] = {index, predicate, value, expected};
    return ir_emit(b, (IrInst){IR_ATOMIC, .count = combine == COMBINE_COMPARE_EXCHANGE ? 4 : 3,
                               .args = args, .imm = combine, .access = access});
}

IrValue ir_atomic_outcome(IrBuilder *b, IrCombine combine, IrValue old, IrValue value,
                          IrValue expected) {
    if (combine <= COMBINE_XOR)
        return ir_binary(b, ir_combine_op(combine), old, value);
    if (combine != COMBINE_COMPARE_EXCHANGE)
        return combine == COMBINE_LOAD ? old : value;
    motif_scalar bits = scalar_integer(scalar_size(ir_scalar(ir_type(b, old))), false);
    IrValue found = ir_bitcast(b, bits, old), wanted = ir_bitcast(b, bits, expected);
    return ir_select(b, ir_binary(b, IR_EQ, found, wanted), value, old);
}

void ir_barrier(IrBuilder *b, uint8_t flags) {
    ir_emit(b, (IrInst){IR_BARRIER, flags});
}
