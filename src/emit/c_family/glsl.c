// GLSL 450 for Vulkan. It has no pointers, so a buffer that is accessed as several types is
// declared once for each, at one binding.
#include "emit/c_family/printer.h"

static const Spelling spellings[] = {
    {IR_GLOBAL_ID, T_U32, "gl_GlobalInvocationID.$x"},
    {IR_LOCAL_ID, T_U32, "gl_LocalInvocationID.$x"},
    {IR_GROUP_ID, T_U32, "gl_WorkGroupID.$x"},

    {IR_MUL_HIGH, T_INT32, "motif_mul_high_$t($0, $1)"},
    {IR_ABS, T_SIGNED | T_FLOAT, "abs($0)"},
    {IR_MIN, T_ANY, "min($0, $1)"},
    {IR_MAX, T_ANY, "max($0, $1)"},
    {IR_FMA, T_FLOAT, "fma($0, $1, $2)"},
    {IR_SQRT, T_FLOAT, "sqrt($0)"},
    {IR_FLOOR, T_FLOAT, "floor($0)"},
    {IR_CEIL, T_FLOAT, "ceil($0)"},
    {IR_TRUNC, T_FLOAT, "trunc($0)"},
    {IR_ROUND, T_FLOAT, "roundEven($0)"},
    {IR_FAST_RSQRT, T_F32, "inversesqrt($0)"},
    {IR_FAST_SQRT, T_F32, "sqrt($0)"},
    {IR_FAST_DIV, T_F32, "$0 / $1"},
    {IR_FAST_EXP2, T_F32, "exp2($0)"},
    {IR_FAST_LOG2, T_F32, "log2($0)"},
    {IR_FAST_SIN, T_F32, "sin($0)"},
    {IR_FAST_COS, T_F32, "cos($0)"},
    {IR_POPCOUNT, T_I32, "bitCount($0)"},
    {IR_POPCOUNT, T_U32, "uint(bitCount($0))"},
    {IR_CLZ, T_INT32, "$T(31 - findMSB(uint($0)))"},

    {IR_CONVERT, T_ANY, "$T($0)"},
    {IR_BITCAST, T_INTEGER, "$T($0)", T_INTEGER},
    {IR_BITCAST, T_I32, "floatBitsToInt($0)"},
    {IR_BITCAST, T_U32, "floatBitsToUint($0)"},
    {IR_BITCAST, T_I64, "doubleBitsToInt64($0)"},
    {IR_BITCAST, T_U64, "doubleBitsToUint64($0)"},
    {IR_BITCAST, T_F32, "intBitsToFloat($0)", T_I32},
    {IR_BITCAST, T_F32, "uintBitsToFloat($0)"},
    {IR_BITCAST, T_F64, "int64BitsToDouble($0)", T_I64},
    {IR_BITCAST, T_F64, "uint64BitsToDouble($0)"},
    {IR_SPLAT, T_ANY, "$T($0)"},
    {IR_PACK, T_ANY, "$T($*)"},
    {IR_EXTRACT, T_ANY, "$0.$x"},

    {IR_ATOMIC, T_INT32, "atomic$c($0, $1)", .combines = C_FETCH | C_EXCHANGE | C_STORE},
    {IR_ATOMIC, T_INT32, "atomicCompSwap($0, $2, $1)", .combines = C_COMPARE_EXCHANGE},
    {IR_ATOMIC, T_INT32, "atomicOr($0, $T(0))", .combines = C_LOAD},
    {IR_ATOMIC, T_INT64, "motif_atomic_64(atomic$c($0, $1))",
     .combines = C_FETCH | C_EXCHANGE | C_STORE},
    {IR_ATOMIC, T_INT64, "motif_atomic_64(atomicCompSwap($0, $2, $1))",
     .combines = C_COMPARE_EXCHANGE},
    {IR_ATOMIC, T_INT64, "motif_atomic_64(atomicOr($0, $T(0)))", .combines = C_LOAD},
    {IR_FENCE, T_ANY, "memoryBarrier()"},
    {IR_BARRIER, T_ANY, "groupMemoryBarrier(); barrier()", .flags = IR_GLOBAL},
    {IR_BARRIER, T_ANY, "barrier()"},
    {0}};

static void print_buffer(Printer *printer, uint32_t binding, motif_scalar scalar,
                         const char *name) {
    const IrMemory *memory = bound_memory(printer, binding);
    bool written = memory && memory->written;
    // Where there are fences, what other work-items write must not be served from a stale cache.
    const char *access = !written                               ? "readonly "
                         : ir_orders_buffers(printer->function) ? "coherent "
                                                                : "";
    print_line(printer, "layout(set = %u, binding = %u) %sbuffer %s { %s%s %s[]; };",
               printer->interface->first_set, printer->interface->first_binding + binding, access,
               claim_name(printer, arena_format(printer->arena, "%s_block", name)),
               written && wants_precise(printer, scalar) ? "precise " : "",
               type_name(printer, scalar), name);
}

static void print_views(Printer *printer) {
    IR_EACH (value, printer->function) {
        const IrInst *inst = &printer->function->insts[value];
        if (ir_ops[inst->op].rule != RULE_ACCESS || inst->op == IR_PREFETCH)
            continue;
        Array *array = &printer->arrays[inst->access.memory];
        const IrMemory *memory = &printer->function->memories.items[inst->access.memory];
        motif_scalar scalar = moved_scalar(printer, inst);
        if (!ir_is_bound(memory) || scalar == array->scalar || array->views[scalar])
            continue;
        array->views[scalar] = claim_name(
            printer, arena_format(printer->arena, "%s_%s", array->name, scalar_name(scalar)));
        print_buffer(printer, printer->interface->places[inst->access.memory], scalar,
                     array->views[scalar]);
    }
}

static void print_uniform_block(Printer *printer) {
    const Interface *interface = printer->interface;
    if (!interface->uniforms.count)
        return;
    text_put(&printer->out, "\n");
    const char *name = claim_name(printer, "Params");
    if (interface->uniforms_in_buffer)
        print_open(printer, "layout(set = %u, binding = %u) readonly buffer %s",
                   interface->first_set, interface->first_binding + interface->bindings.count - 1,
                   name);
    else
        print_open(printer, "layout(push_constant) uniform %s", name);
    print_uniform_fields(printer);
    printer->depth--;
    print_line(printer, "};");
}

static void outline(Printer *printer) {
    const uint32_t *size = printer->function->layout.local_size;
    text_format(&printer->out, "layout(local_size_x = %u", size[0]);
    if (size[1] > 1 || size[2] > 1)
        text_format(&printer->out, ", local_size_y = %u", size[1]);
    if (size[2] > 1)
        text_format(&printer->out, ", local_size_z = %u", size[2]);
    text_put(&printer->out, ") in;\n\n");

    for (uint32_t i = 0; i < printer->interface->bindings.count; i++)
        if (printer->interface->bindings.items[i].kind != BINDING_UNIFORMS &&
            !glsl_declare_image(printer, i))
            print_buffer(printer, i, bound_scalar(printer, i), printer->binding_names[i]);
    print_views(printer);
    print_uniform_block(printer);
    end_paragraph(&printer->out);
    print_arrays(printer, SPACE_TABLE, "const ");
    print_arrays(printer, SPACE_SHARED, "shared ");
    end_paragraph(&printer->out);

    print_open(printer, "void main()");
    print_arrays(printer, SPACE_PRIVATE, "");
    print_body(printer);
    print_close(printer);
}

const Dialect glsl_dialect = {
    .spellings = spellings,
    .prelude = "emit/c_family/glsl.in",
    .reserved = "emit/c_family/glsl_reserved.in",
    .scalars = {"void", "bool", "int8_t", "uint8_t", "int16_t", "uint16_t", "int", "uint",
                "int64_t", "uint64_t", "float16_t", "float", "double"},
    .vectors = {[MOTIF_I32] = "ivec", "uvec", "i64vec", "u64vec", "f16vec", "vec", "dvec"},
    .suffixes = {[MOTIF_U32] = "u", [MOTIF_I64] = "l", [MOTIF_U64] = "ul", [MOTIF_F64] = "lf"},
    .combines = {"Add", NULL, "Min", "Max", "And", "Or", "Xor", "Exchange",
                 [COMBINE_STORE] = "Exchange"},
    // Not pow, which GLSL leaves undefined for a negative base.
    .functions = "sin cos tan asin acos atan atan2=atan sinh cosh tanh asinh acosh atanh "
                 "exp exp2 log log2 rsqrt=inversesqrt",
    .function_types = T_F32,
    .wraps = true,
    .no_pointers = true,
    .needs_precise = true,
    .instruction = glsl_image_instruction,
    .outline = outline};
