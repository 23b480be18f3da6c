// Functions of bits: counting, reinterpreting, packing, and random numbers.
#include "front/lowerer.h"

static Value lower_count(Lowerer *l, const Call *call) {
    Value x = value_harden(l, call->args[0]);
    if (!scalar_is_integer(x.type->scalar))
        refuse(l, "%s() needs an integer, and is given %s", call->name, type_text(l, x.type));
    return value_map(l, call->builtin->data, &x, 1);
}

static Value lower_bitcast(Lowerer *l, const Call *call) {
    return value_bitcast(l, call->args[0], value_as_type(l, call->args[1]));
}

// A packing's data is the scalar that each element becomes.
static const Type *packed_type(Lowerer *l, const Call *call) {
    return type_vector(l, call->builtin->data, 4 / scalar_size(call->builtin->data));
}

static Value lower_pack(Lowerer *l, const Call *call) {
    const Type *packed = packed_type(l, call);
    Value x = value_construct(l, type_like(l, packed, MOTIF_F32), call->args, call->count);
    if (packed->scalar != MOTIF_F16) {
        Value range[3] = {x, value_real(-scalar_is_signed(packed->scalar)), value_real(1)};
        x = value_binary(l, OPERATOR_MULTIPLY, builtin_call(l, "clamp", range, 3),
                         value_real((double)scalar_highest(packed->scalar)));
        x = value_map(l, IR_ROUND, &x, 1);
    }
    return value_bitcast(l, value_cast(l, x, packed), type_scalar(l, MOTIF_U32));
}

static Value lower_unpack(Lowerer *l, const Call *call) {
    const Type *packed = packed_type(l, call);
    Value x = value_bitcast(l, value_convert(l, call->args[0], type_scalar(l, MOTIF_U32)), packed);
    x = value_cast(l, x, type_like(l, packed, MOTIF_F32));
    if (packed->scalar == MOTIF_F16)
        return x;
    x = value_binary(l, OPERATOR_DIVIDE, x, value_real((double)scalar_highest(packed->scalar)));
    return scalar_is_signed(packed->scalar)
               ? builtin_call(l, "fmax", (Value[]){x, value_real(-1)}, 2)
               : x;
}

// The low and high words of an integer, as if it had 64 bits.
static void split(Lowerer *l, Value x, IrValue *words) {
    IrBuilder *b = l->w.b;
    if (!type_is_integer(x.type))
        refuse(l, "random() takes an integer seed and an integer index, and is given %s",
               type_text(l, x.type));
    if (value_is_literal(x))
        x = value_cast(l, x, type_scalar(l, x.integer < 0 ? MOTIF_I64 : MOTIF_U64));
    IrValue whole = value_parts(l, x)[0];
    words[0] = ir_convert(b, MOTIF_U32, whole);
    words[1] = ir_convert(b, MOTIF_U32, ir_with(b, IR_SHR, whole, 32));
}

// Philox 2x32 with ten rounds (Salmon and others, 2011): the index is the counter, and the seed,
// folded to 32 bits, the key. The top 24 bits of the first word make the fraction.
static Value lower_random(Lowerer *l, const Call *call) {
    enum { ROUNDS = 10 };
    const uint32_t multiplier = 0xd256d193, key_step = 0x9e3779b9;
    IrBuilder *b = l->w.b;
    IrValue seed[2], x[2];
    split(l, call->args[0], seed);
    split(l, call->args[1], x);
    IrValue key = ir_binary(b, IR_XOR, seed[0], ir_with(b, IR_MUL, seed[1], multiplier));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        IrValue high = ir_with(b, IR_MUL_HIGH, x[0], multiplier),
                low = ir_with(b, IR_MUL, x[0], multiplier);
        x[0] = ir_binary(
            b, IR_XOR, ir_binary(b, IR_XOR, high, ir_with(b, IR_ADD, key, round * key_step)), x[1]);
        x[1] = low;
    }
    IrValue top = ir_convert(b, MOTIF_F32, ir_convert(b, MOTIF_I32, ir_with(b, IR_SHR, x[0], 8)));
    return value_scalar(l, ir_binary(b, IR_MUL, top, ir_float(b, MOTIF_F32, 0x1p-24)));
}

const Builtin bit_builtins[] = {{"popcount", lower_count, 1, 1, IR_POPCOUNT, "x"},
                                {"clz", lower_count, 1, 1, IR_CLZ, "x"},
                                {"ctz", lower_count, 1, 1, IR_CTZ, "x"},
                                {"bitcast", lower_bitcast, 2, 2, 0, "x type"},
                                {"pack_unorm4x8", lower_pack, 1, 1, MOTIF_U8, "v"},
                                {"pack_snorm4x8", lower_pack, 1, 1, MOTIF_I8, "v"},
                                {"pack_unorm2x16", lower_pack, 1, 1, MOTIF_U16, "v"},
                                {"pack_snorm2x16", lower_pack, 1, 1, MOTIF_I16, "v"},
                                {"pack_half2x16", lower_pack, 1, 1, MOTIF_F16, "v"},
                                {"unpack_unorm4x8", lower_unpack, 1, 1, MOTIF_U8, "packed"},
                                {"unpack_snorm4x8", lower_unpack, 1, 1, MOTIF_I8, "packed"},
                                {"unpack_unorm2x16", lower_unpack, 1, 1, MOTIF_U16, "packed"},
                                {"unpack_snorm2x16", lower_unpack, 1, 1, MOTIF_I16, "packed"},
                                {"unpack_half2x16", lower_unpack, 1, 1, MOTIF_F16, "packed"},
                                {"random", lower_random, 2, 2, 0, "seed index"},
                                {NULL}};
