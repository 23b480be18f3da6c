// Spells the ops that compute. Float arithmetic always names its rounding, because the assembler
// may fuse a product into a sum only where neither does.
#include "emit/ptx/ptx.h"
#include "emit/spelling.h"

#include <inttypes.h>
#include <string.h>

// In a pattern, $d is the result and $0 to $2 are the operands; $t and $b are the result's type and
// its untyped form, and $f is operand 0's type; $x is the axis `imm` and $n the group's size along
// it; $m is the mask of members.
static const Spelling spellings[] = {
    {IR_GLOBAL_ID, T_I32,
     "{ .reg .b32 g, l; mov.u32 g, %ctaid.$x; mov.u32 l, %tid.$x; mad.lo.s32 $d, g, $n, l; }"},
    {IR_LOCAL_ID, T_I32, "mov.u32 $d, %tid.$x;"},
    {IR_GROUP_ID, T_I32, "mov.u32 $d, %ctaid.$x;"},
    {IR_SUBGROUP_LANE, T_I32, "mov.u32 $d, %laneid;"},

    {IR_ADD, T_INTEGER, "add.$t $d, $0, $1;"},
    {IR_ADD, T_FLOAT, "add.rn.$t $d, $0, $1;"},
    {IR_SUB, T_INTEGER, "sub.$t $d, $0, $1;"},
    {IR_SUB, T_FLOAT, "sub.rn.$t $d, $0, $1;"},
    {IR_MUL, T_INTEGER, "mul.lo.$t $d, $0, $1;"},
    {IR_MUL, T_FLOAT, "mul.rn.$t $d, $0, $1;"},
    {IR_MUL_HIGH, T_INTEGER, "mul.hi.$t $d, $0, $1;"},
    {IR_DIV, T_INT32, "div.u32 $d, $0, $1;"}, // tame operands are not negative
    {IR_DIV, T_INT64, "div.u64 $d, $0, $1;"},
    {IR_DIV, T_FLOAT, "div.rn.$t $d, $0, $1;"},
    {IR_REM, T_INT32, "rem.u32 $d, $0, $1;"},
    {IR_REM, T_INT64, "rem.u64 $d, $0, $1;"},
    {IR_NEG, T_INTEGER, "sub.$t $d, 0, $0;"},
    {IR_NEG, T_FLOAT, "neg.$t $d, $0;"},
    {IR_ABS, T_UNSIGNED, "mov.$b $d, $0;"},
    {IR_ABS, T_SIGNED | T_FLOAT, "abs.$t $d, $0;"},
    {IR_MIN, T_INTEGER | T_FLOAT, "min.$t $d, $0, $1;"},
    {IR_MAX, T_INTEGER | T_FLOAT, "max.$t $d, $0, $1;"},
    {IR_FMA, T_FLOAT, "fma.rn.$t $d, $0, $1, $2;"},
    {IR_SQRT, T_FLOAT, "sqrt.rn.$t $d, $0;"},
    {IR_FLOOR, T_FLOAT, "cvt.rmi.$t.$t $d, $0;"},
    {IR_CEIL, T_FLOAT, "cvt.rpi.$t.$t $d, $0;"},
    {IR_TRUNC, T_FLOAT, "cvt.rzi.$t.$t $d, $0;"},
    {IR_ROUND, T_FLOAT, "cvt.rni.$t.$t $d, $0;"},
    {IR_FAST_RSQRT, T_F32, "rsqrt.approx.ftz.f32 $d, $0;"},
    {IR_FAST_SQRT, T_F32, "sqrt.approx.ftz.f32 $d, $0;"},
    {IR_FAST_DIV, T_F32, "div.approx.ftz.f32 $d, $0, $1;"},
    {IR_FAST_EXP2, T_F32, "ex2.approx.ftz.f32 $d, $0;"},
    {IR_FAST_LOG2, T_F32, "lg2.approx.ftz.f32 $d, $0;"},
    {IR_FAST_SIN, T_F32, "sin.approx.ftz.f32 $d, $0;"},
    {IR_FAST_COS, T_F32, "cos.approx.ftz.f32 $d, $0;"},

    {IR_AND, T_ANY, "and.$b $d, $0, $1;"},
    {IR_OR, T_ANY, "or.$b $d, $0, $1;"},
    {IR_XOR, T_ANY, "xor.$b $d, $0, $1;"},
    {IR_NOT, T_ANY, "not.$b $d, $0;"},
    {IR_SHL, T_INT32, "shl.b32 $d, $0, $1;"},
    {IR_SHL, T_INT64, "{ .reg .b32 n; cvt.u32.u64 n, $1; shl.b64 $d, $0, n; }"},
    {IR_SHR, T_INT32, "shr.$t $d, $0, $1;"},
    {IR_SHR, T_INT64, "{ .reg .b32 n; cvt.u32.u64 n, $1; shr.$t $d, $0, n; }"},
    {IR_POPCOUNT, T_INT32, "popc.b32 $d, $0;"},
    {IR_POPCOUNT, T_INT64, "{ .reg .b32 n; popc.b64 n, $0; cvt.u64.u32 $d, n; }"},
    {IR_CLZ, T_INT32, "clz.b32 $d, $0;"},
    {IR_CLZ, T_INT64, "{ .reg .b32 n; clz.b64 n, $0; cvt.u64.u32 $d, n; }"},
    {IR_EQ, T_BOOL, "xor.pred $d, $0, $1; not.pred $d, $d;", T_BOOL},
    {IR_NE, T_BOOL, "xor.pred $d, $0, $1;", T_BOOL},
    {IR_LT, T_BOOL, "not.pred $d, $0; and.pred $d, $d, $1;", T_BOOL},
    {IR_LE, T_BOOL, "not.pred $d, $0; or.pred $d, $d, $1;", T_BOOL},
    // For Hopper, CUDA 13.0's assembler makes max(min(x, c), 0) one instruction, however it is
    // spelled, and wrongly takes a flag of that for a signed test of equality with x or c.
    {IR_EQ, T_BOOL, "setp.eq.u32 $d, $0, $1;", T_I32},
    {IR_NE, T_BOOL, "setp.ne.u32 $d, $0, $1;", T_I32},
    {IR_EQ, T_BOOL, "setp.eq.$f $d, $0, $1;"},
    {IR_NE, T_BOOL, "setp.neu.$f $d, $0, $1;", T_FLOAT},
    {IR_NE, T_BOOL, "setp.ne.$f $d, $0, $1;"},
    {IR_LT, T_BOOL, "setp.lt.$f $d, $0, $1;"},
    {IR_LE, T_BOOL, "setp.le.$f $d, $0, $1;"},
    {IR_SELECT, T_BOOL, "mov.pred $d, $2; @$0 mov.pred $d, $1;"},
    {IR_SELECT, T_ANY, "selp.$t $d, $1, $2, $0;"},

    // Conversions to integers saturate, but only from f32 to 32 bits does NaN become 0.
    {IR_CONVERT, T_INT32, "cvt.rzi.$t.f32 $d, $0;", T_F32},
    {IR_CONVERT, T_INTEGER, "cvt.rzi.$t.$f $d, $0;", T_FLOAT, .flags = IR_TAME},
    {IR_CONVERT, T_INTEGER,
     "{ .reg .pred n; cvt.rzi.$t.$f $d, $0; setp.nan.$f n, $0, $0; selp.$t $d, 0, $d, n; }",
     T_FLOAT},
    {IR_CONVERT, T_INTEGER, "cvt.$t.$f $d, $0;"},
    {IR_CONVERT, T_F64, "cvt.f64.f32 $d, $0;", T_F32},
    {IR_CONVERT, T_FLOAT, "cvt.rn.$t.$f $d, $0;"},
    {IR_BITCAST, T_ANY, "mov.$b $d, $0;"},
    {IR_HALF_PACK, T_U32, "{ .reg .b16 h; cvt.rn.f16.f32 h, $0; cvt.u32.u16 $d, h; }"},
    {IR_HALF_UNPACK, T_F32, "{ .reg .b16 h; cvt.u16.u32 h, $0; cvt.f32.f16 $d, h; }"},

    {IR_BARRIER, T_ANY, "bar.sync 0;"},
    {IR_SUBGROUP_SHUFFLE, T_INT32 | T_F32, "shfl.sync.idx.b32 $d, $0, $1, 31, $m;"},
    {IR_SUBGROUP_BALLOT, T_U32, "vote.sync.ballot.b32 $d, $0, $m;"},
    {0}};

static motif_scalar first_scalar(const Ptx *ptx, const IrInst *inst) {
    return inst->count ? ir_scalar(ptx->function->insts[inst->args[0]].type) : MOTIF_VOID;
}

static const char *field(Ptx *ptx, char name, const IrInst *inst, const char *result) {
    static const char *const axes[] = {"x", "y", "z"};
    switch (name) {
    case 'd': return result;
    case 't': return ptx_type(inst->type);
    case 'b': return ptx_bits_type(inst->type);
    case 'f': return ptx_type(first_scalar(ptx, inst));
    case 'x': return axes[inst->imm];
    case 'n': return arena_format(ptx->arena, "%u", ptx->function->layout.local_size[inst->imm]);
    case 'm': return ptx->members;
    default: return ptx_operand(ptx, inst, name - '0');
    }
}

static Operand spell(Ptx *ptx, const IrInst *inst) {
    const char *pattern = spelling_find(spellings, inst, first_scalar(ptx, inst));
    if (!pattern || ir_lanes(inst->type) > 1)
        arena_fail(ptx->arena, MOTIF_ERROR_INTERNAL, "%s of %u %s has no spelling in PTX",
                   ir_ops[inst->op].spelling, ir_lanes(inst->type),
                   scalar_name(ir_scalar(inst->type)));
    Operand result = inst->type ? ptx_registers(ptx, inst->type) : (Operand){0};
    text_put(&ptx->code, "    ");
    for (const char *mark; (mark = strchr(pattern, '$')); pattern = mark + 2) {
        text_append(&ptx->code, pattern, mark - pattern);
        text_put(&ptx->code, field(ptx, mark[1], inst, result.lanes[0]));
    }
    text_put(&ptx->code, pattern);
    text_put(&ptx->code, "\n");
    return result;
}

static const char *immediate(Ptx *ptx, motif_scalar scalar, uint64_t bits) {
    if (scalar == MOTIF_F32)
        return arena_format(ptx->arena, "0f%08" PRIX64, bits);
    if (scalar == MOTIF_F64)
        return arena_format(ptx->arena, "0d%016" PRIX64, bits);
    if (scalar == MOTIF_BOOL) {
        const char *truth = ptx_register(ptx, scalar);
        ptx_line(ptx, "mov.pred %s, %d", truth, bits != 0);
        return truth;
    }
    bool is_small = (int64_t)bits >= INT32_MIN && (int64_t)bits <= INT32_MAX;
    return arena_format(ptx->arena, is_small ? "%" PRId64 : "0x%" PRIx64, bits);
}

static Operand splat(const char *lane) {
    return (Operand){{lane, lane, lane, lane}};
}

Operand ptx_operation(Ptx *ptx, IrValue value) {
    const IrInst *insts = ptx->function->insts, *inst = &insts[value];
    Operand result = {0};
    switch (inst->op) {
    case IR_CONST: return splat(immediate(ptx, ir_scalar(inst->type), inst->imm));
    case IR_FACT: return splat(ptx_uniform(ptx, value).lanes[0]);
    case IR_SAMPLE: return ptx_sample(ptx, inst);
    case IR_SPLAT: return splat(ptx_operand(ptx, inst, 0));
    case IR_PACK:
        for (uint32_t lane = 0; lane < inst->count; lane++)
            result.lanes[lane] = ptx_operand(ptx, inst, lane);
        return result;
    case IR_EXTRACT: {
        uint32_t lane = insts[inst->args[1]].imm % ir_lanes(insts[inst->args[0]].type);
        return splat(ptx->values[inst->args[0]].lanes[lane]);
    }
    case IR_COPY_END: ptx_line(ptx, "cp.async.commit_group"); return result;
    case IR_COPY_WAIT: ptx_wait_for_copies(ptx, inst); return result;
    case IR_FENCE:
        ptx_line(ptx, "%s", ptx->architecture >= 70 ? "fence.acq_rel.gpu" : "membar.gl");
        return result;
    default: return spell(ptx, inst);
    }
}
