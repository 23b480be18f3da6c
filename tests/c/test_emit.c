// Every op of the table, at every type that it takes, is spelled or lowered for every emitter. With
// MOTIF_DUMP_CODE set, the code is left there for the validators.
#include "testing.h"

#include "compile/compile.h"
#include "ir/builder.h"
#include "ir/text.h"
#include "ir/verify.h"

#include <string.h>

static const char heading[] = "kernel \"every_op\" axes 1 workgroup local_size 64 1 1\n"
                              "parameter \"a\" buffer u64 rank 1 dense\n"
                              "parameter \"n\" value i32 rank 0\n"
                              "$2 = scalar 1 0 i32\n"
                              "site print \"every_op\" 1 \"%d\" i32\n"
                              "site bounds \"every_op\" 1 \"a\" i32 i32\n"
                              "@0 = buffer u64 \"a\" parameter 0\n"
                              "@1 = shared u64 \"s\" bytes 65536\n"
                              "yield\n";

typedef struct {
    IrBuilder *b;
    CodeFormat format;
    uint32_t features;
    uint32_t memory, slots;
    bool seen[IR_OP_COUNT];
} Sampler;

// A place of its own for each input and output, so that nothing folds.
static IrAccess next_slot(Sampler *s, IrType type) {
    motif_scalar scalar = ir_scalar(type);
    return (IrAccess){s->memory, 32, (int32_t)(s->slots++ % 200 * 32), scalar,
                      ir_lanes(type) > 1 ? ir_lanes(type) * scalar_size(scalar) : 0};
}

static IrValue input(Sampler *s, IrType type) {
    return ir_load(s->b, type, next_slot(s, type), ir_id(s->b, IR_LOCAL_ID, 0), IR_NONE);
}

static void output(Sampler *s, IrValue value) {
    ir_store(s->b, next_slot(s, ir_type(s->b, value)), ir_id(s->b, IR_GLOBAL_ID, 0), IR_NONE,
             value);
}

static void add(Sampler *s, IrInst inst) {
    IrValue value = ir_emit(s->b, inst);
    if (value && ir_type(s->b, value))
        output(s, value);
}

static bool has_type(const Sampler *s, motif_scalar scalar) {
    return scalar != MOTIF_F64 || s->features & HAS_F64;
}

static bool takes(IrOp op, motif_scalar scalar) {
    switch (ir_ops[op].rule) {
    case RULE_NUMBER: return scalar != MOTIF_BOOL;
    case RULE_INTEGER: return scalar_is_integer(scalar) && (op != IR_WRAP || scalar == MOTIF_I32);
    case RULE_FLOAT:
        return ir_op_is(op, TRAIT_APPROXIMATE) ? scalar == MOTIF_F32 : scalar_is_float(scalar);
    case RULE_BITS: return !scalar_is_float(scalar);
    case RULE_SAME:
    case RULE_COMPARE: return scalar != MOTIF_BOOL || op == IR_EQ || op == IR_NE;
    default: return false;
    }
}

static void add_arithmetic(Sampler *s, motif_scalar scalar) {
    for (IrOp op = 0; op < IR_OP_COUNT; op++) {
        bool gpu_only = op >= IR_FAST_EXP2 && op <= IR_FAST_COS;
        if (!takes(op, scalar) || op == IR_DERIVATIVE || (gpu_only && s->format == CODE_C))
            continue;
        IrValue args[] = {input(s, scalar), input(s, scalar), input(s, scalar)};
        add(s, (IrInst){.op = op, .count = ir_ops[op].operands, .args = args});
    }
    add(s, (IrInst){.op = IR_SELECT,
                    IR_ARGS(input(s, MOTIF_BOOL), input(s, scalar), input(s, scalar))});
    add(s,
        (IrInst){IR_SUBGROUP_SHUFFLE, 0, scalar, IR_ARGS(input(s, scalar), input(s, MOTIF_I32))});
    for (motif_scalar to = MOTIF_BOOL; to < MOTIF_SCALAR_COUNT; to++) {
        if (has_type(s, to))
            output(s, ir_convert(s->b, to, input(s, scalar)));
        if (has_type(s, to) && scalar_size(to) == scalar_size(scalar) && to != MOTIF_BOOL &&
            scalar != MOTIF_BOOL)
            output(s, ir_bitcast(s->b, to, input(s, scalar)));
    }
}

static void add_atomics(Sampler *s, motif_scalar scalar) {
    if (scalar_size(scalar) < 4 || (scalar_size(scalar) == 8 && !(s->features & HAS_ATOMIC_64)))
        return;
    for (IrCombine combine = 0; combine < COMBINE_COUNT; combine++) {
        if (scalar_is_float(scalar) && combine >= COMBINE_AND && combine <= COMBINE_XOR)
            continue;
        IrValue expected = combine == COMBINE_COMPARE_EXCHANGE ? input(s, scalar) : IR_NONE;
        output(s,
               ir_atomic(s->b, combine, next_slot(s, scalar), input(s, MOTIF_I32),
                         combine % 2 ? IR_NONE : input(s, MOTIF_BOOL), input(s, scalar), expected));
    }
}

static void add_wide_accesses(Sampler *s, motif_scalar scalar) {
    if (scalar_size(scalar) < 4 || s->format == CODE_C)
        return;
    IrValue wide = input(s, ir_vector(scalar, 4));
    output(s, ir_pack(s->b, (IrValue[]){ir_extract(s->b, wide, 3), ir_int(s->b, scalar, 1)}, 2));
    output(s, ir_splat(s->b, ir_extract(s->b, wide, 1), 4));
}

static void add_control(Sampler *s) {
    IrBuilder *b = s->b;
    IrValue pair[] = {input(s, MOTIF_I32), ir_fact(b, MOTIF_I32, 2)};
    IrValue counter = ir_for(b, ir_i32(b, 0), input(s, MOTIF_I32), pair, 2, pair);
    ir_if(b, input(s, MOTIF_BOOL));
    add(s, (IrInst){IR_SUBGROUP_BALLOT, 0, MOTIF_U32, IR_ARGS(input(s, MOTIF_BOOL))});
    ir_else(b, &counter, 1);
    ir_end_if(b, &pair[0], 1, &pair[0]);
    ir_end_loop(b, (IrValue[]){pair[1], pair[0]}, pair);
    ir_loop(b, pair, 1, pair);
    ir_break(b, ir_binary(b, IR_LT, pair[0], input(s, MOTIF_I32)), pair, 1);
    ir_end_loop(b, (IrValue[]){ir_with(b, IR_MUL, pair[0], 3)}, pair);
    output(s, pair[0]);
}

static void add_the_rest(Sampler *s) {
    static const IrOp ids[] = {IR_GROUP_ID, IR_SUBGROUP_LANE, IR_SUBGROUP_SIZE};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        output(s, ir_id(s->b, ids[i], 0));
    IrValue number = input(s, MOTIF_I32);
    add(s, (IrInst){IR_HALF_PACK, 0, MOTIF_U32, IR_ARGS(input(s, MOTIF_F32))});
    add(s, (IrInst){IR_HALF_UNPACK, 0, MOTIF_F32, IR_ARGS(input(s, MOTIF_U32))});
    add(s, (IrInst){IR_BOUND, 0, MOTIF_BOOL, IR_ARGS(number, ir_i32(s->b, 9)), 1});
    add(s, (IrInst){IR_FAULT, IR_ARGS(number, number), 1});
    add(s, (IrInst){IR_PRINT, IR_ARGS(number), 0});
    add(s, (IrInst){IR_PREFETCH, IR_ARGS(number, ir_bool(s->b, true)),
                    .access = next_slot(s, MOTIF_U32)});
    add(s, (IrInst){IR_FENCE});
    ir_barrier(s->b, IR_GLOBAL);
    output(s, ir_call(s->b, MOTIF_F32, "exp", (IrValue[]){input(s, MOTIF_F32)}, 1));
}

static void compile_sample(Arena *arena, Sampler *s, motif_scalar scalar) {
    IrFunction *empty = ir_parse(arena, heading);
    empty->memories.items[1].bytes = 8192;
    s->b = ir_builder_like(empty);
    if (scalar == MOTIF_VOID) {
        add_control(s);
        add_the_rest(s);
    } else {
        add_arithmetic(s, scalar);
    }
    for (s->memory = 0; s->memory < 2; s->memory++) {
        add_atomics(s, scalar);
        add_wide_accesses(s, scalar);
    }
    s->memory = 0;
    const IrFunction *kernel = ir_finish(s->b, NULL, 0);
    ir_verify(kernel, "sampling");
    IR_EACH (value, kernel)
        s->seen[kernel->insts[value].op] = true;
    for (int as_written = 0; as_written < 2; as_written++) {
        VariantRequest request = {compile_typical_target(s->format), .as_written = as_written};
        Artifact artifact = compile_variant(arena, kernel, &request).artifact;
        assert_true(artifact.code.size > 0);
    }
}

ARENA_TEST(every_op_is_spelled_or_lowered) {
    // Only helpers have parameters, and only the CPU's own schedule makes the next three. The rest
    // belong to vertex and fragment functions, and to devices that have samplers.
    static const IrOp never_in_kernels[] = {IR_PARAM,     IR_LANES,       IR_PERMUTE,
                                            IR_MASK_BITS, IR_STAGE_INPUT, IR_STAGE_OUTPUT,
                                            IR_DISCARD,   IR_DERIVATIVE,  IR_SAMPLE};
    Sampler s = {0};
    for (size_t i = 0; i < COUNT_OF(never_in_kernels); i++)
        s.seen[never_in_kernels[i]] = true;
    for (s.format = CODE_C; s.format < CODE_FORMAT_COUNT; s.format++) {
#ifndef MOTIF_WITH_SPIRV
        if (s.format == CODE_SPIRV)
            continue;
#endif
        s.features = compile_typical_target(s.format).features;
        for (motif_scalar scalar = MOTIF_VOID; scalar < MOTIF_SCALAR_COUNT; scalar++)
            if (has_type(&s, scalar))
                compile_sample(arena, &s, scalar);
    }
    // tests/test_tiles.py has the ops of tiles, which only make sense together.
    for (IrOp op = 0; op < IR_OP_COUNT; op++)
        if (!s.seen[op] && (op < IR_TILE_OPERAND || op > IR_MATRIX_STORE))
            fail_msg("no sample has %s", ir_ops[op].spelling);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_op_is_spelled_or_lowered)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
