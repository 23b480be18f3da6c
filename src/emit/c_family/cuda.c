// CUDA C, to read or to paste into another program; the `cuda` device itself takes PTX.
#include "emit/c_family/printer.h"

static const Spelling spellings[] = {
    {IR_GLOBAL_ID, T_U32, "blockIdx.$x * blockDim.$x + threadIdx.$x"},
    {IR_LOCAL_ID, T_U32, "threadIdx.$x"},
    {IR_GROUP_ID, T_U32, "blockIdx.$x"},
    {IR_SUBGROUP_LANE, T_I32, "motif_lane()"},

    // nvcc fuses a plain product into a sum, but never one of these.
    {IR_MUL, T_F32, "__fmul_rn($0, $1)"},
    {IR_MUL, T_F64, "__dmul_rn($0, $1)"},
    {IR_MUL_HIGH, T_I32, "__mulhi($0, $1)"},
    {IR_MUL_HIGH, T_U32, "__umulhi($0, $1)"},
    {IR_ABS, T_FLOAT, "fabs($0)"},
    {IR_MIN, T_ANY, "min($0, $1)"},
    {IR_MAX, T_ANY, "max($0, $1)"},
    {IR_FMA, T_FLOAT, "fma($0, $1, $2)"},
    {IR_SQRT, T_FLOAT, "sqrt($0)"},
    {IR_FLOOR, T_FLOAT, "floor($0)"},
    {IR_CEIL, T_FLOAT, "ceil($0)"},
    {IR_TRUNC, T_FLOAT, "trunc($0)"},
    {IR_ROUND, T_FLOAT, "rint($0)"},
    {IR_FAST_RSQRT, T_F32, "rsqrtf($0)"},
    {IR_FAST_SQRT, T_F32, "sqrtf($0)"},
    {IR_FAST_DIV, T_F32, "__fdividef($0, $1)"},
    {IR_FAST_EXP2, T_F32, "exp2f($0)"},
    {IR_FAST_LOG2, T_F32, "__log2f($0)"},
    {IR_FAST_SIN, T_F32, "__sinf($0)"},
    {IR_FAST_COS, T_F32, "__cosf($0)"},
    {IR_POPCOUNT, T_INT32, "($T)__popc($0)"},
    {IR_CLZ, T_INT32, "($T)__clz($0)"},

    {IR_BITCAST, T_I32, "__float_as_int($0)", T_F32},
    {IR_BITCAST, T_U32, "__float_as_uint($0)", T_F32},
    {IR_BITCAST, T_INT64, "($T)__double_as_longlong($0)", T_F64},
    {IR_BITCAST, T_F32, "__int_as_float($0)", T_I32},
    {IR_BITCAST, T_F32, "__uint_as_float($0)"},
    {IR_BITCAST, T_F64, "__longlong_as_double($0)"},
    {IR_HALF_PACK, T_U32, "motif_half_pack($0)"},
    {IR_HALF_UNPACK, T_F32, "motif_half_unpack($0)"},
    {IR_SPLAT, T_ANY, "motif_splat<$T>($0)"},
    {IR_PACK, T_ANY, "make_$T($*)"},
    {IR_EXTRACT, T_ANY, "$0.$x"},

    {IR_ATOMIC, T_I64, "($T)atomic$c(($U *)&$0, $1)", .combines = C_ADD | C_BITWISE | C_EXCHANGE},
    {IR_ATOMIC, T_I64, "($T)atomicCAS(($U *)&$0, $2, $1)", .combines = C_COMPARE_EXCHANGE},
    {IR_ATOMIC, T_INTEGER, "atomic$c(&$0, $1)", .combines = C_FETCH | C_EXCHANGE},
    {IR_ATOMIC, T_INTEGER, "atomicCAS(&$0, $2, $1)", .combines = C_COMPARE_EXCHANGE},
    {IR_ATOMIC, T_FLOAT, "atomicAdd(&$0, $1)", .combines = C_ADD},
    {IR_ATOMIC, T_ANY, "*(volatile $T *)&$0", .combines = C_LOAD},
    {IR_ATOMIC, T_ANY, "*(volatile $T *)&$0 = $1", .combines = C_STORE},
    {IR_FENCE, T_ANY, "__threadfence()"},
    {IR_BARRIER, T_ANY, "__syncthreads()"},
    {IR_SUBGROUP_SHUFFLE, T_ANY, "__shfl_sync(__activemask(), $0, $1)"},
    {IR_SUBGROUP_BALLOT, T_U32, "__ballot_sync(__activemask(), $0)"},
    {0}};

static void outline(Printer *printer) {
    print_arrays(printer, SPACE_TABLE, "__device__ const ");
    const char *head =
        arena_format(printer->arena, "extern \"C\" __global__ void __launch_bounds__(%u)\n%s",
                     ir_group_items(printer->function), printer->interface->entry);
    print_signature(printer, head, written_parameters(printer, "__restrict__"));
    print_arrays(printer, SPACE_SHARED, "__shared__ ");
    print_arrays(printer, SPACE_PRIVATE, "");
    print_body(printer);
    print_close(printer);
}

const Dialect cuda_dialect = {
    .spellings = spellings,
    .prelude = "emit/c_family/cuda.in",
    .reserved = "emit/c_family/cuda_reserved.in",
    .scalars = {"void", "bool", "signed char", "unsigned char", "short", "unsigned short", "int",
                "unsigned", "long long", "unsigned long long", NULL, "float", "double"},
    .vectors = {[MOTIF_I32] = "int", "uint", "longlong", "ulonglong", NULL, "float", "double"},
    .suffixes = {[MOTIF_U32] = "u", [MOTIF_I64] = "ll", [MOTIF_U64] = "ull", [MOTIF_F32] = "f"},
    .combines = {"Add", NULL, "Min", "Max", "And", "Or", "Xor", "Exch"},
    .unroll = "#pragma unroll",
    .no_unroll = "#pragma unroll 1",
    .functions = C99_FUNCTIONS " expm1 log1p erf hypot",
    .function_types = T_FLOAT,
    .outline = outline};
