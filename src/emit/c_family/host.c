// Host C, with the vector extensions that gcc and clang share, and no system headers.
//
// What C has no operator for is spelled motif_OP_TYPE, as in motif_sqrt_f32x16. Once the code is
// printed, each such name is bound to the closest macro that the instruction set's prelude has, or
// else to the general one in host.in, which is right for any type.
#include "base/embedded.h"
#include "emit/c_family/printer.h"

#include <stdlib.h>
#include <string.h>

#define PREFIX "motif_"

enum { VECTORS = T_VECTORS_ONLY, SCALARS = T_SCALARS_ONLY, T_NUMBER = T_INTEGER | T_FLOAT };

enum { SHORT_LOOP_TURNS = 64 };

#define ATOMIC(combine, types, pattern) {IR_ATOMIC, types, pattern, 0, 1 << COMBINE_##combine}

static const Spelling spellings[] = {
    {IR_GROUP_ID, T_I32, "motif_group_$x"},
    {IR_FENCE, T_ANY, "__atomic_thread_fence(__ATOMIC_SEQ_CST)"},

    {IR_SPLAT, T_BOOL, "motif_mask_splat($T, $0)"},
    {IR_SPLAT, T_ANY, "motif_splat($T, $0)"},
    {IR_PACK, T_NUMBER, "(($T){$*})"},
    {IR_EXTRACT, T_BOOL, "motif_mask_lane_$f($*)"},
    {IR_EXTRACT, T_ANY, "motif_lane($*)"},
    {IR_PERMUTE, T_BOOL, "motif_mask_permute_$t($*)"},
    {IR_PERMUTE, T_ANY, "motif_permute_$t($*)"},
    {IR_MASK_BITS, T_ANY, "motif_mask_bits_$f($0)"},

    {IR_NOT, T_BOOL | VECTORS, "($T)~$0"},
    {IR_EQ, T_BOOL | VECTORS, "($T)~($0 ^ $1)", T_BOOL},
    {IR_NE, T_BOOL | VECTORS, "$0 ^ $1", T_BOOL},
    {IR_LT, T_BOOL | VECTORS, "~$0 & $1", T_BOOL},
    {IR_LE, T_BOOL | VECTORS, "($T)~($0 & ~$1)", T_BOOL},
    {IR_EQ, T_BOOL | VECTORS, "motif_eq_$f($*)"},
    {IR_NE, T_BOOL | VECTORS, "motif_ne_$f($*)"},
    {IR_LT, T_BOOL | VECTORS, "motif_lt_$f($*)"},
    {IR_LE, T_BOOL | VECTORS, "motif_le_$f($*)"},
    {IR_SELECT, T_BOOL, "($0 & $1) | (~$0 & $2)", T_BOOL | VECTORS},
    {IR_SELECT, T_ANY, "motif_select_$t($*)", T_BOOL | VECTORS},

    {IR_MIN, T_INTEGER | SCALARS, "$0 < $1 ? $0 : $1"},
    {IR_MAX, T_INTEGER | SCALARS, "$0 > $1 ? $0 : $1"},
    {IR_MIN, T_INTEGER, "motif_min_$t($*)"},
    {IR_MAX, T_INTEGER, "motif_max_$t($*)"},
    {IR_ABS, T_SIGNED | VECTORS, "motif_max_$t($0, -$0)"},
    {IR_DIV, T_INTEGER | VECTORS, "motif_div_$t($*)"},
    {IR_REM, T_INTEGER | VECTORS, "$0 - motif_div_$t($0, $1) * $1"},
    {IR_MUL_HIGH, T_INTEGER, "motif_mul_high_$t($*)"},
    {IR_POPCOUNT, T_INTEGER, "motif_popcount_$t($0)"},
    {IR_CLZ, T_INTEGER, "motif_clz_$t($0)"},

    {IR_ABS, T_FLOAT, "motif_fabs_$t($0)"},
    {IR_FMA, T_FLOAT, "motif_fma_$t($*)"},
    {IR_SQRT, T_FLOAT, "motif_sqrt_$t($0)"},
    {IR_FLOOR, T_FLOAT, "motif_floor_$t($0)"},
    {IR_CEIL, T_FLOAT, "motif_ceil_$t($0)"},
    {IR_TRUNC, T_FLOAT, "motif_trunc_$t($0)"},
    {IR_ROUND, T_FLOAT, "motif_rint_$t($0)"},
    {IR_FAST_RSQRT, T_FLOAT, "motif_rsqrt_$t($0)"},
    {IR_FAST_SQRT, T_FLOAT, "motif_sqrt_$t($0)"},
    {IR_FAST_DIV, T_FLOAT, "$0 / $1"},

    {IR_CONVERT, T_ANY | VECTORS, "__builtin_convertvector($0, $T)"},
    {IR_BITCAST, T_ANY | VECTORS, "($T)$0"},
    {IR_BITCAST, T_ANY, "motif_bitcast($T, $f, $0)"},
    {IR_HALF_PACK, T_ANY, "motif_half_pack_$f($0)"},
    {IR_HALF_UNPACK, T_ANY, "motif_half_unpack_$t($0)"},

    ATOMIC(ADD, T_INTEGER, "__atomic_fetch_add(&$0, $1, __ATOMIC_RELAXED)"),
    ATOMIC(AND, T_INTEGER, "__atomic_fetch_and(&$0, $1, __ATOMIC_RELAXED)"),
    ATOMIC(OR, T_INTEGER, "__atomic_fetch_or(&$0, $1, __ATOMIC_RELAXED)"),
    ATOMIC(XOR, T_INTEGER, "__atomic_fetch_xor(&$0, $1, __ATOMIC_RELAXED)"),
    ATOMIC(MIN, T_INTEGER, "motif_atomic_extreme($T, <, &$0, $1)"),
    ATOMIC(MAX, T_INTEGER, "motif_atomic_extreme($T, >, &$0, $1)"),
    ATOMIC(EXCHANGE, T_INTEGER, "__atomic_exchange_n(&$0, $1, __ATOMIC_RELAXED)"),
    ATOMIC(COMPARE_EXCHANGE, T_INTEGER, "motif_atomic_swap_if($T, &$0, $1, $2)"),
    ATOMIC(LOAD, T_INTEGER, "__atomic_load_n(&$0, __ATOMIC_RELAXED)"),
    ATOMIC(STORE, T_INTEGER, "__atomic_store_n(&$0, $1, __ATOMIC_RELAXED)"),
    {0}};

static const struct {
    uint32_t vector_bytes;
    const char *preludes[2];
} isas[ISA_COUNT] = {
    [ISA_PORTABLE] = {16, {"emit/c_family/host_portable.in"}},
    [ISA_AVX2] = {32, {"emit/c_family/host_x86.in", "emit/c_family/host_avx2.in"}},
    [ISA_AVX512] = {64, {"emit/c_family/host_x86.in", "emit/c_family/host_avx512.in"}},
    [ISA_NEON] = {16, {"emit/c_family/host_neon.in"}},
};

static const char *vector_name(Printer *printer, IrType type) {
    if (ir_lanes(type) == 1)
        return NULL;
    declare_once(printer, arena_format(printer->arena, "motif_vectors(%u)", ir_lanes(type)));
    return ir_type_name(printer->arena, type);
}

// --- Accesses.

static Expr call_macro(Printer *printer, const char *op, IrType type, const Expr *operands,
                       uint32_t count) {
    const char *pattern = arena_format(printer->arena, PREFIX "%s_$t($*)", op);
    type_name(printer, type);
    return spell(printer, pattern, type, operands, count);
}

#define CALL_MACRO(printer, op, type, ...)                                                         \
    call_macro(printer, op, type, (Expr[]){__VA_ARGS__}, COUNT_OF(((Expr[]){__VA_ARGS__})))

// Between the integers in memory and the wider ones in registers, by way of 32 bits.
static Expr resize(Printer *printer, Expr vector, motif_scalar to) {
    motif_scalar from = ir_scalar(vector.type);
    IrType words = ir_like(vector.type, scalar_is_signed(from) ? MOTIF_I32 : MOTIF_U32);
    if (from == to)
        return vector;
    if (scalar_size(from) < 4) {
        vector = CALL_MACRO(printer, "widen", vector.type, vector);
        vector.type = words;
        return resize(printer, vector, to);
    }
    if (scalar_size(to) >= 4)
        return apply_unary(printer, IR_CONVERT, ir_like(words, to), vector);
    return CALL_MACRO(printer, "narrow", ir_like(words, to),
                      resize(printer, vector, ir_scalar(words)));
}

// Reads, or with `data` writes, a vector of the stored scalar at an address for each lane.
static Expr access_by_lane(Printer *printer, IrValue value, IrType type, Expr on, Expr *data) {
    IrAccess access = inst_of(printer, value)->access;
    Expr base = SPELL(printer, "(char *)$0 + $1", 0, atom(printer->arrays[access.memory].name, 0),
                      literal(printer, MOTIF_I32, (uint64_t)(int64_t)access.offset));
    if (ir_lanes(on.type) == 1)
        on = apply_unary(printer, IR_SPLAT, ir_like(type, MOTIF_BOOL), on);
    Expr operands[] = {base, operand(printer, value, ACCESS_INDEX),
                       literal(printer, MOTIF_U32, access.stride), on, data ? *data : on};
    bool scaled = access.stride == scalar_size(access.stored);
    const char *op = data ? (scaled ? "scatter" : "store_lanes") : scaled ? "gather" : "load_lanes";
    return call_macro(printer, op, type, operands, data ? 5 : 4);
}

static Expr access_vector(Printer *printer, IrValue value, IrType type, Expr *data) {
    const IrInst *inst = inst_of(printer, value);
    Expr on = operand(printer, value, ACCESS_PREDICATE);
    if (ir_lanes(inst_of(printer, inst->args[ACCESS_INDEX])->type) > 1)
        return access_by_lane(printer, value, type, on, data);
    Expr place = SPELL(printer, "&$0", 0, access_place(printer, value, 0));
    if (ir_lanes(on.type) > 1)
        return data ? CALL_MACRO(printer, "store", type, place, on, *data)
                    : CALL_MACRO(printer, "load", type, place, on);
    bool always = ir_is_unguarded(printer->function, inst);
    place = SPELL(printer, "*($T_at *)$0", type, place);
    if (data)
        return SPELL(printer, always ? "$1 = $2" : "if ($0) $1 = $2", type, on, place, *data);
    return always ? place : SPELL(printer, "$0 ? $1 : ($T){0}", type, on, place);
}

static bool print_vector_access(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = inst_of(printer, value);
    IrType type = ir_data_type(printer->function, inst);
    IrType stored = ir_like(type, inst->access.stored);
    if (ir_lanes(type) == 1)
        return false;
    if (inst->op == IR_LOAD) {
        *result = resize(printer, access_vector(printer, value, stored, NULL), ir_scalar(type));
    } else {
        Expr data = operand(printer, value, ACCESS_VALUE);
        data = hold(printer, resize(printer, data, inst->access.stored));
        print_line(printer, "%s;", access_vector(printer, value, stored, &data).text);
    }
    return true;
}

// --- Instructions that depend on more than their types.

static Expr lane_numbers(Printer *printer, IrType type) {
    Expr lanes[IR_MAX_LANES];
    for (uint32_t i = 0; i < ir_lanes(type); i++)
        lanes[i] = literal(printer, ir_scalar(type), i);
    return apply(printer, &(IrInst){.op = IR_PACK, .type = type, .count = ir_lanes(type)}, lanes);
}

// `a < b ? a : b` and its mirror are one instruction on x86, NaN and signed zeros included.
static bool print_extreme(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = inst_of(printer, value), *test = inst_of(printer, inst->args[0]);
    if (test->op != IR_LT || ir_lanes(test->type) == 1 || ir_scalar(inst->type) == MOTIF_BOOL)
        return false;
    bool least = test->args[0] == inst->args[1] && test->args[1] == inst->args[2];
    if (!least && (test->args[0] != inst->args[2] || test->args[1] != inst->args[1]))
        return false;
    *result = CALL_MACRO(printer, least ? "min" : "max", inst->type, operand(printer, value, 1),
                         operand(printer, value, 2));
    return true;
}

// A tame dividend is not negative, but a shift's count in a lane that is unused may be anything.
static bool print_tame(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = inst_of(printer, value);
    bool shifts = inst->op == IR_SHL || inst->op == IR_SHR;
    motif_scalar scalar = ir_scalar(inst->type);
    if (!scalar_is_integer(scalar) || shifts == (inst_of(printer, inst->args[1])->op == IR_CONST))
        return false;
    const char *pattern = inst->op == IR_SHL   ? "$0 << ($1 & $2)"
                          : inst->op == IR_SHR ? "$0 >> ($1 & $2)"
                          : inst->op == IR_DIV ? "($T)(($U)$0 / ($U)$1)"
                                               : "($T)(($U)$0 % ($U)$1)";
    *result =
        SPELL(printer, pattern, inst->type, operand(printer, value, 0), operand(printer, value, 1),
              literal(printer, MOTIF_I32, 8 * scalar_size(scalar) - 1));
    return true;
}

static bool instruction(Printer *printer, IrValue value, Expr *result) {
    const IrInst *inst = inst_of(printer, value);
    switch (inst->op) {
    case IR_LOAD:
    case IR_STORE: return print_vector_access(printer, value, result);
    case IR_PREFETCH:
        print_line(printer, "__builtin_prefetch(&%s);", access_place(printer, value, 0).text);
        return true;
    case IR_SELECT: return print_extreme(printer, value, result);
    case IR_SHL:
    case IR_SHR:
    case IR_DIV:
    case IR_REM: return print_tame(printer, value, result);
    case IR_LANES: *result = lane_numbers(printer, inst->type); return true;
    default: return false;
    }
}

// --- Stopping.

static bool is_short(const IrFunction *function, const IrInst *loop) {
    uint64_t begin, end;
    return ir_constant_of(function, loop->args[FOR_BEGIN], &begin) &&
           ir_constant_of(function, loop->args[FOR_END], &end) &&
           (int64_t)(end - begin) <= SHORT_LOOP_TURNS;
}

static bool counts_turns(const Printer *printer, const IrInst *inst) {
    return !printer->interface->as_written &&
           (inst->op == IR_LOOP || (inst->op == IR_FOR && !is_short(printer->function, inst)));
}

// A FOR's turns are all counted before its first, which leaves its body as it is.
static void count_turns(Printer *printer, IrValue loop) {
    const IrInst *inst = inst_of(printer, loop);
    if (!counts_turns(printer, inst))
        return;
    if (inst->op == IR_FOR)
        print_line(printer, "motif_count_turns(%s, %s);", operand(printer, loop, FOR_BEGIN).text,
                   operand(printer, loop, FOR_END).text);
    else
        print_line(printer, "motif_count_turns(0, 1);");
}

static void declare_turns(Printer *printer) {
    IR_EACH (value, printer->function) {
        if (counts_turns(printer, inst_of(printer, value))) {
            print_line(printer, "i64 motif_turns = motif_turns_between_polls;");
            return;
        }
    }
}

// --- Binding the typed names to macros.

// The type that a name ends with, as in "_f32x16" or "_u64", or MOTIF_VOID.
static IrType type_suffix(const char *suffix) {
    for (motif_scalar scalar = MOTIF_BOOL; scalar < MOTIF_SCALAR_COUNT; scalar++) {
        size_t length = strlen(scalar_name(scalar));
        if (strncmp(suffix + 1, scalar_name(scalar), length) == 0)
            return ir_vector(
                scalar, suffix[1 + length] ? (uint32_t)strtoul(suffix + 2 + length, NULL, 10) : 1);
    }
    return MOTIF_VOID;
}

// From the most particular: for the type, for its width and lanes, and then for any vector that
// fills a register, of that scalar or of that width.
static const char *closest_macro(Printer *printer, const char *op, IrType type) {
    Arena *arena = printer->arena;
    CpuIsa isa = (CpuIsa)printer->function->unit->target.version;
    const char *scalar = scalar_name(ir_scalar(type));
    uint32_t lanes = ir_lanes(type), bits = 8 * scalar_size(ir_scalar(type));
    bool native = lanes * bits >= 128 && lanes * bits <= 8 * isas[isa].vector_bytes;
    const char *names[] = {arena_format(arena, "isa_%s_%sx%u", op, scalar, lanes),
                           arena_format(arena, "isa_%s_%ux%u", op, bits, lanes),
                           arena_format(arena, "isa_%s_%s", op, scalar),
                           arena_format(arena, "isa_%s_%u", op, bits)};
    for (size_t i = 0; i < (native ? 4U : 2U); i++)
        if (find_word(printer->prelude, names[i]))
            return names[i];
    return arena_format(arena, "%s_%s", lanes > 1 ? "any" : "one", op);
}

// How to do an op on each half of a vector that fills two registers, or NULL.
static const char *halving_macro(const Printer *printer, const char *op, IrType type) {
    static const char *const ways[][2] = {{"twice_unary", "sqrt floor ceil trunc rint"},
                                          {"twice_binary", "min max"},
                                          {"twice_ternary", "fma"},
                                          {"twice_compare", "eq ne lt le"},
                                          {"twice_select", "select"},
                                          {"twice_load", "load"},
                                          {"twice_store", "store"}};
    uint32_t native = isas[printer->function->unit->target.version].vector_bytes;
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (ir_lanes(type) * scalar_size(ir_scalar(type)) > native && find_word(ways[i][1], op))
            return ways[i][0];
    return NULL;
}

static void bind_macro(Printer *printer, const char *name) {
    const char *suffix = strrchr(name, '_');
    IrType type = type_suffix(suffix);
    if (!type || map_insert(printer->arena, &printer->declared, name, strlen(name))->number++)
        return;
    const char *op = name + strlen(PREFIX);
    op = arena_copy(printer->arena, op, (size_t)(suffix - op));
    const char *halving = halving_macro(printer, op, type), *scalar = scalar_name(ir_scalar(type));
    IrType part = halving ? ir_vector(ir_scalar(type), ir_lanes(type) / 2) : type;
    const char *macro = closest_macro(printer, op, part);
    type_name(printer, part);
    if (halving)
        text_format(&printer->declarations, "#define %s(...) %s(%s, %s, %u, %u, __VA_ARGS__)\n",
                    name, halving, macro, scalar, ir_lanes(type), ir_lanes(part));
    else
        text_format(&printer->declarations, "#define %s(...) %s(%s, %u, __VA_ARGS__)\n", name,
                    macro, scalar, ir_lanes(type));
}

static void bind_macros(Printer *printer, const char *code) {
    for (const char *at = code; *at; at += word_length(at) + !word_length(at))
        if (strncmp(at, PREFIX, strlen(PREFIX)) == 0 && at[word_length(at)] == '(')
            bind_macro(printer, arena_copy(printer->arena, at, word_length(at)));
}

// --- The outline.

static void print_pointers(Printer *printer) {
    const Interface *interface = printer->interface;
    if (interface->uniforms.count)
        print_line(printer, "const struct motif_params motif_params = "
                            "*(const struct motif_params *)motif_uniforms;");
    for (uint32_t i = 0; i < interface->bindings.count; i++)
        if (interface->bindings.items[i].kind != BINDING_UNIFORMS)
            print_line(printer, "%s = motif_bindings[%u];",
                       pointer_declaration(printer, i, "restrict"), i);
    for (uint32_t i = 0; i < printer->function->memories.count; i++) {
        const Array *array = &printer->arrays[i];
        if (array->name && printer->function->memories.items[i].space == SPACE_SHARED)
            print_line(printer, "%s *%s = (void *)((char *)motif_shared + %u);",
                       type_name(printer, array->scalar), array->name, interface->places[i]);
    }
}

static void outline(Printer *printer) {
    const char *const *preludes = isas[printer->function->unit->target.version].preludes;
    for (int i = 0; i < 2 && preludes[i]; i++)
        printer->prelude =
            arena_format(printer->arena, "%s%s", printer->prelude, embedded_text(preludes[i]));
    declare_once(printer, "motif_vectors(4)"); // some scalar ops borrow a vector
    print_uniform_struct(printer);
    print_arrays(printer, SPACE_TABLE, "static const ");
    print_open(printer, "motif_entry(%s)", printer->interface->entry);
    size_t start = printer->out.size;
    print_pointers(printer);
    declare_turns(printer);
    print_open(printer, "motif_each_group");
    print_body(printer);
    print_close(printer);
    print_close(printer);
    bind_macros(printer, printer->out.data + start);
}

const Dialect host_dialect = {
    .spellings = spellings,
    .prelude = "emit/c_family/host.in",
    .reserved = "emit/c_family/host_reserved.in",
    .scalars = {"void", "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "u16", "f32",
                "f64"},
    .suffixes = {[MOTIF_U32] = "u", [MOTIF_I64] = "ll", [MOTIF_U64] = "ull", [MOTIF_F32] = "f"},
    .uniform_prefix = "motif_params.",
    .no_unroll = "#pragma GCC unroll 1",
    .wraps = true,
    .vectors_in_order = true,
    .outline = outline,
    .instruction = instruction,
    .type_name = vector_name,
    .count_turns = count_turns,
};
