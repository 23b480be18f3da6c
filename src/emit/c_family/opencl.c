// OpenCL C 1.2.
#include "emit/c_family/printer.h"

static const Spelling spellings[] = {
    {IR_GLOBAL_ID, T_I32, "(int)get_global_id($i)"},
    {IR_LOCAL_ID, T_I32, "(int)get_local_id($i)"},
    {IR_GROUP_ID, T_I32, "(int)get_group_id($i)"},

    {IR_MUL_HIGH, T_INTEGER, "mul_hi($0, $1)"},
    {IR_ABS, T_FLOAT, "fabs($0)"},
    {IR_MIN, T_FLOAT, "fmin($0, $1)"},
    {IR_MAX, T_FLOAT, "fmax($0, $1)"},
    {IR_MIN, T_INTEGER, "min($0, $1)"},
    {IR_MAX, T_INTEGER, "max($0, $1)"},
    {IR_FMA, T_FLOAT, "fma($0, $1, $2)"},
    {IR_SQRT, T_FLOAT, "sqrt($0)"},
    {IR_FLOOR, T_FLOAT, "floor($0)"},
    {IR_CEIL, T_FLOAT, "ceil($0)"},
    {IR_TRUNC, T_FLOAT, "trunc($0)"},
    {IR_ROUND, T_FLOAT, "rint($0)"},
    {IR_FAST_RSQRT, T_F32, "rsqrt($0)"}, // native_rsqrt has no bound on its error
    {IR_FAST_SQRT, T_F32, "native_sqrt($0)"},
    {IR_FAST_DIV, T_F32, "native_divide($0, $1)"},
    {IR_FAST_EXP2, T_F32, "native_exp2($0)"},
    {IR_FAST_LOG2, T_F32, "native_log2($0)"},
    {IR_FAST_SIN, T_F32, "native_sin($0)"},
    {IR_FAST_COS, T_F32, "native_cos($0)"},
    {IR_POPCOUNT, T_INTEGER, "popcount($0)"},
    {IR_CLZ, T_INTEGER, "clz($0)"},

    {IR_CONVERT, T_INTEGER, "($T)$0", T_FLOAT, .flags = IR_TAME},
    {IR_CONVERT, T_INTEGER, "$0 == $0 ? convert_$T_sat($0) : 0", T_FLOAT},
    {IR_BITCAST, T_FLOAT, "as_$T($0)"},
    {IR_BITCAST, T_INTEGER, "as_$T($0)", T_FLOAT},
    {IR_HALF_PACK, T_U32, "motif_half_pack($0)"},
    {IR_HALF_UNPACK, T_F32, "motif_half_unpack($0)"},
    {IR_SPLAT, T_ANY, "($T)($0)"},
    {IR_PACK, T_ANY, "($T)($*)"},
    {IR_EXTRACT, T_ANY, "$0.$x"},

    {IR_ATOMIC, T_INT32, "atomic_$c(&$0, $1)", .combines = C_FETCH | C_EXCHANGE},
    {IR_ATOMIC, T_INT32, "atomic_cmpxchg(&$0, $2, $1)", .combines = C_COMPARE_EXCHANGE},
    {IR_ATOMIC, T_INT64, "atom_$c(&$0, $1)", .combines = C_FETCH | C_EXCHANGE},
    {IR_ATOMIC, T_INT64, "atom_cmpxchg(&$0, $2, $1)", .combines = C_COMPARE_EXCHANGE},
    {IR_ATOMIC, T_INT32, "motif_load(atomic_add, (volatile $A $T *)&$0)", .combines = C_LOAD},
    {IR_ATOMIC, T_INT64, "motif_load(atom_add, (volatile $A $T *)&$0)", .combines = C_LOAD},
    {IR_ATOMIC, T_INT32, "motif_store(atomic_xchg, (volatile $A $T *)&$0, $1)",
     .combines = C_STORE},
    {IR_ATOMIC, T_INT64, "motif_store(atom_xchg, (volatile $A $T *)&$0, $1)", .combines = C_STORE},
    {IR_FENCE, T_ANY, "motif_fence()"},
    {IR_BARRIER, T_ANY, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)", .flags = IR_GLOBAL},
    {IR_BARRIER, T_ANY, "barrier(CLK_LOCAL_MEM_FENCE)"},

    // Only NVIDIA's devices are said to have these, and the prelude reaches them by inline PTX.
    {IR_SUBGROUP_LANE, T_I32, "motif_lane()"},
    {IR_SUBGROUP_SHUFFLE, T_ANY, "as_$T(motif_shuffle(as_uint($0), $1))"},
    {IR_SUBGROUP_BALLOT, T_U32, "$i ? 0u : motif_ballot($0)"},
    {IR_ATOMIC, T_F32, "motif_atomic_add(&$0, $1)", .combines = C_ADD},
    {0}};

static const char *image_declaration(Printer *printer, uint32_t binding) {
    uint32_t parameter = printer->interface->bindings.items[binding].parameter;
    return arena_format(printer->arena, "read_only image%ud_t %s",
                        printer->function->unit->signature.parameters[parameter].rank,
                        printer->binding_names[binding]);
}

static Expr sampled(Printer *printer, IrValue value) {
    static const char *const edges[EDGE_COUNT] = {"CLAMP_TO_EDGE", "REPEAT", "MIRRORED_REPEAT"};
    const IrInst *inst = &printer->function->insts[value];
    IrSample sample = ir_sample_of(inst->imm);
    const char *sampler = arena_format(printer->arena, "motif_%s", edges[sample.edge]);
    declare_once(printer, arena_format(printer->arena,
                                       "constant sampler_t %s = CLK_NORMALIZED_COORDS_TRUE | "
                                       "CLK_FILTER_LINEAR | CLK_ADDRESS_%s;",
                                       sampler, edges[sample.edge]));
    return SPELL(printer,
                 sample.kind == MOTIF_IMAGE_3D ? "read_imagef($0, $1, (float4)($2, $3, $4, 0))"
                                               : "read_imagef($0, $1, (float2)($2, $3))",
                 inst->type,
                 atom(printer->binding_names[interface_texture(printer->interface, sample)], 0),
                 atom(sampler, 0), operand(printer, value, 0), operand(printer, value, 1),
                 operand(printer, value, 2));
}

static bool may_be_clamped(const IrInst *insts, IrValue value) {
    while (insts[value].op == IR_CONVERT || insts[value].op == IR_BITCAST)
        value = insts[value].args[0];
    IrOp op = insts[value].op;
    return op == IR_MIN || op == IR_MAX || op == IR_SELECT || op == IR_RESULT;
}

// NVIDIA's assembler can get such a test wrong unless it is unsigned (see ptx/operations.c), and
// only inline PTX keeps it so.
static bool equates_clamped_word(const IrInst *insts, const IrInst *inst) {
    return (inst->op == IR_EQ || inst->op == IR_NE) &&
           T_INT32 >> ir_scalar(insts[inst->args[0]].type) & 1 &&
           (may_be_clamped(insts, inst->args[0]) || may_be_clamped(insts, inst->args[1]));
}

static bool instruction(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = &printer->function->insts[value];
    if (inst->op == IR_SAMPLE) {
        *result = sampled(printer, value);
    } else if (!printer->interface->as_written &&
               equates_clamped_word(printer->function->insts, inst)) {
        // In a variable, or its negation would be spelled afresh.
        const char *pattern = inst->op == IR_EQ ? "motif_equal($*)" : "!motif_equal($*)";
        *result = hold(printer, SPELL(printer, pattern, MOTIF_BOOL, operand(printer, value, 0),
                                      operand(printer, value, 1)));
    }
    return result->text;
}

// In the order that artifact.h gives.
static Parameters launch_parameters(Printer *printer) {
    const Interface *interface = printer->interface;
    Parameters list = {0};
    for (uint32_t i = 0; i < interface->bindings.count - interface->uniforms_in_buffer; i++)
        PUSH(printer->arena, list,
             interface->bindings.items[i].kind == BINDING_TEXTURE
                 ? image_declaration(printer, i)
                 : pointer_declaration(printer, i, "restrict"));
    print_uniform_struct(printer);
    if (interface->uniforms_in_buffer) {
        PUSH(printer->arena, list, "global const struct motif_params *restrict params");
        printer->uniform_prefix = "params->";
    } else if (interface->uniforms.count) {
        PUSH(printer->arena, list, "struct motif_params params");
    }
    return list;
}

static void outline(Printer *printer) {
    const uint32_t *size = printer->function->layout.local_size;
    print_arrays(printer, SPACE_TABLE, "constant ");
    Parameters parameters = printer->interface->as_written ? written_parameters(printer, "restrict")
                                                           : launch_parameters(printer);
    print_line(printer, "__attribute__((reqd_work_group_size(%u, %u, %u)))", size[0], size[1],
               size[2]);
    print_signature(printer,
                    arena_format(printer->arena, "kernel void %s", printer->interface->entry),
                    parameters);
    print_arrays(printer, SPACE_SHARED, "local ");
    print_arrays(printer, SPACE_PRIVATE, "");
    print_body(printer);
    print_close(printer);
}

const Dialect opencl_dialect = {
    .spellings = spellings,
    .prelude = "emit/c_family/opencl.in",
    .reserved = "emit/c_family/opencl_reserved.in",
    .scalars = OPENCL_TYPE_NAMES,
    .vectors = OPENCL_TYPE_NAMES,
    .suffixes = {[MOTIF_U32] = "u", [MOTIF_I64] = "L", [MOTIF_U64] = "UL", [MOTIF_F32] = "f"},
    .qualifiers = {"global ", "local ", "private ", "constant ", "global "},
    .combines = {"add", NULL, "min", "max", "and", "or", "xor", "xchg"},
    .uniform_prefix = "params.",
    .unroll = "#pragma unroll",
    .no_unroll = "#pragma unroll 1",
    .functions = C99_FUNCTIONS " expm1 log1p erf hypot",
    .function_types = T_FLOAT,
    .instruction = instruction,
    .outline = outline};
