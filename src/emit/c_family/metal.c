// The Metal Shading Language. The code must be compiled with fast maths turned off.
#include "emit/c_family/metal_matrices.h"
#include "emit/c_family/metal_stage.h"

static const Spelling spellings[] = {
    {IR_GLOBAL_ID, T_U32, "global_id.$x"},
    {IR_LOCAL_ID, T_U32, "local_id.$x"},
    {IR_GROUP_ID, T_U32, "group_id.$x"},
    {IR_SUBGROUP_LANE, T_U32, "simd_lane"},

    {IR_MUL_HIGH, T_INTEGER, "mulhi($0, $1)"},
    {IR_ABS, T_F32, "fabs($0)"},
    {IR_MIN, T_F32, "fmin($0, $1)"},
    {IR_MAX, T_F32, "fmax($0, $1)"},
    {IR_MIN, T_INTEGER, "min($0, $1)"},
    {IR_MAX, T_INTEGER, "max($0, $1)"},
    {IR_FMA, T_F32, "fma($0, $1, $2)"},
    {IR_SQRT, T_F32, "precise::sqrt($0)"},
    {IR_FLOOR, T_F32, "floor($0)"},
    {IR_CEIL, T_F32, "ceil($0)"},
    {IR_TRUNC, T_F32, "trunc($0)"},
    {IR_ROUND, T_F32, "rint($0)"},
    {IR_FAST_RSQRT, T_F32, "fast::rsqrt($0)"},
    {IR_FAST_SQRT, T_F32, "fast::sqrt($0)"},
    {IR_FAST_DIV, T_F32, "fast::divide($0, $1)"},
    {IR_FAST_EXP2, T_F32, "fast::exp2($0)"},
    {IR_FAST_LOG2, T_F32, "fast::log2($0)"},
    {IR_FAST_SIN, T_F32, "fast::sin($0)"},
    {IR_FAST_COS, T_F32, "fast::cos($0)"},
    {IR_DERIVATIVE, T_F32, "dfd$x($0)"},
    {IR_POPCOUNT, T_INTEGER, "popcount($0)"},
    {IR_CLZ, T_INTEGER, "clz($0)"},

    {IR_BITCAST, T_F32, "as_type<$T>($0)"},
    {IR_BITCAST, T_INT32, "as_type<$T>($0)", T_F32},
    {IR_HALF_PACK, T_U32, "(uint)as_type<ushort>((half)$0)"},
    {IR_HALF_UNPACK, T_F32, "(float)as_type<half>((ushort)$0)"},
    {IR_SPLAT, T_ANY, "$T($0)"},
    {IR_PACK, T_ANY, "$T($*)"},
    {IR_EXTRACT, T_ANY, "$0.$x"},

    {IR_ATOMIC, T_INT32, "atomic_$c_explicit(($A atomic_$T *)&$0, $1, memory_order_relaxed)",
     .combines = C_FETCH | C_EXCHANGE | C_STORE},
    {IR_ATOMIC, T_INT32, "atomic_load_explicit(($A atomic_$T *)&$0, memory_order_relaxed)",
     .combines = C_LOAD},
    {IR_ATOMIC, T_INT32, "motif_compare_exchange(($A atomic_$T *)&$0, $2, $1)",
     .combines = C_COMPARE_EXCHANGE},
    {IR_FENCE, T_ANY, "motif_fence()"},
    {IR_BARRIER, T_ANY, "threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device)",
     .flags = IR_GLOBAL},
    {IR_BARRIER, T_ANY, "threadgroup_barrier(mem_flags::mem_threadgroup)"},
    {IR_SUBGROUP_SHUFFLE, T_ANY, "simd_shuffle($0, (ushort)$1)"},
    {IR_SUBGROUP_BALLOT, T_U32, "uint(simd_vote::vote_t(simd_ballot($0)))"},
    {0}};

static const struct {
    IrOp op;
    const char *parameter;
} built_ins[] = {{IR_GLOBAL_ID, "uint3 global_id [[thread_position_in_grid]]"},
                 {IR_LOCAL_ID, "uint3 local_id [[thread_position_in_threadgroup]]"},
                 {IR_GROUP_ID, "uint3 group_id [[threadgroup_position_in_grid]]"},
                 {IR_SUBGROUP_LANE, "uint simd_lane [[thread_index_in_simdgroup]]"}};

static Parameters parameters_of(Printer *printer) {
    const Interface *interface = printer->interface;
    Arena *arena = printer->arena;
    Parameters list = {0};
    uint32_t buffers = interface->bindings.count - interface->uniforms_in_buffer;
    for (uint32_t i = 0; i < buffers; i++)
        PUSH(arena, list,
             arena_format(arena, "%s [[buffer(%u)]]", pointer_declaration(printer, i, NULL), i));
    if (interface->uniforms.count)
        PUSH(arena, list,
             arena_format(arena, "constant motif_params &params [[buffer(%u)]]", buffers));
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (ir_has_op(printer->function, built_ins[i].op))
            PUSH(arena, list, built_ins[i].parameter);
    return list;
}

static void outline(Printer *printer) {
    print_arrays(printer, SPACE_TABLE, "constant ");
    print_uniform_struct(printer);
    if (printer->function->unit->signature.stage.kind) {
        metal_stage_outline(printer, parameters_of(printer));
        return;
    }
    // Without it, a kernel that needs many registers may get smaller groups than it was written
    // for.
    print_line(printer, "[[max_total_threads_per_threadgroup(%u)]]",
               ir_group_items(printer->function));
    print_signature(printer,
                    arena_format(printer->arena, "kernel void %s", printer->interface->entry),
                    parameters_of(printer));
    print_arrays(printer, SPACE_SHARED, "threadgroup ");
    metal_private_arrays(printer);
    print_body(printer);
    print_close(printer);
}

static bool instruction(Printer *printer, IrValue value, Expr *result) {
    return metal_matrix_instruction(printer, value) ||
           metal_stage_instruction(printer, value, result);
}

const Dialect metal_dialect = {
    .spellings = spellings,
    .prelude = "emit/c_family/metal.in",
    .reserved = "emit/c_family/metal_reserved.in",
    .scalars = OPENCL_TYPE_NAMES,
    .vectors = OPENCL_TYPE_NAMES,
    .suffixes = {[MOTIF_U32] = "u", [MOTIF_I64] = "L", [MOTIF_U64] = "UL", [MOTIF_F32] = "f"},
    .qualifiers = {"device ", "threadgroup ", "thread ", "constant ", "device "},
    .combines = {"fetch_add", NULL, "fetch_min", "fetch_max", "fetch_and", "fetch_or", "fetch_xor",
                 "exchange", [COMBINE_STORE] = "store"},
    .uniform_prefix = "params.",
    .unroll = "#pragma clang loop unroll(enable)",
    .no_unroll = "#pragma clang loop unroll(disable)",
    .functions = C99_FUNCTIONS,
    .function_types = T_F32,
    .outline = outline,
    .instruction = instruction};
