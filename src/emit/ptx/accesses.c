// Memories, addresses, and the loads, stores and atomics on them. A buffer's addresses have 64
// bits, so it may be of any size, and shared memory's have 32.
#include "base/integer.h"
#include "emit/ptx/ptx.h"

enum { WIDEST_ACCESS = 16, LARGEST_FOLDED_OFFSET = 1 << 22, BYTES_PER_LINE = 24 };

// A register, and the constant that the instruction itself adds.
typedef struct {
    const char *base;
    int64_t offset;
} Address;

static const char *const space_names[SPACE_COUNT] = {"global", "shared", "local", "global",
                                                     "global"};

static const char *bound_pointer(Ptx *ptx, uint32_t binding) {
    const char *pointer = ptx_register(ptx, MOTIF_U64);
    ptx_line(ptx, "ld.param.u64 %s, [$binding%u]", pointer, binding);
    ptx_line(ptx, "cvta.to.global.u64 %s, %s", pointer, pointer);
    return pointer;
}

static void declare_table(Text *module, const IrMemory *table, uint32_t number) {
    text_format(module, ".global .align 16 .b8 $memory%u[%u] = {", number, table->bytes);
    for (uint32_t i = 0; i < table->bytes; i++)
        text_format(module, "%s%s%u", i ? "," : "", i % BYTES_PER_LINE ? " " : "\n    ",
                    ((const uint8_t *)table->data)[i]);
    text_put(module, "};\n\n");
}

static const char *memory_base(Ptx *ptx, Text *module, uint32_t number) {
    const IrMemory *memory = &ptx->function->memories.items[number];
    if (ir_is_bound(memory))
        return bound_pointer(ptx, ptx->interface->places[number]);
    const char *base = ptx_register(ptx, memory->space == SPACE_SHARED ? MOTIF_U32 : MOTIF_U64);
    if (memory->space == SPACE_SHARED) {
        ptx_line(ptx, "mov.u32 %s, $shared", base);
        return base;
    }
    if (memory->space == SPACE_TABLE)
        declare_table(module, memory, number);
    else
        ptx_line(ptx, ".local .align 16 .b8 $memory%u[%u]", number, memory->bytes);
    ptx_line(ptx, "mov.u64 %s, $memory%u", base, number);
    return base;
}

void ptx_declare_memories(Ptx *ptx, Text *module) {
    uint32_t shared_bytes = ptx->interface->shared_bytes;
    int alignment = WIDEST_ACCESS;
    EACH (memory, ptx->function->memories)
        alignment = (int)max_of(alignment, memory->alignment);
    if (shared_bytes > PTX_STATIC_SHARED_BYTES)
        text_format(module, ".extern .shared .align %d .b8 $shared[];\n\n", alignment);
    else if (shared_bytes)
        ptx_line(ptx, ".shared .align %d .b8 $shared[%u]", alignment, shared_bytes);

    ptx_find_sums(ptx);
    ptx->bases = NEW_ARRAY(ptx->arena, const char *, ptx->function->memories.count);
    IR_EACH (value, ptx->function) {
        const IrInst *inst = &ptx->function->insts[value];
        if (ir_ops[inst->op].rule == RULE_ACCESS && !ptx->bases[inst->access.memory] &&
            !ptx->sums[inst->access.memory])
            ptx->bases[inst->access.memory] = memory_base(ptx, module, inst->access.memory);
    }
}

Operand ptx_uniform(Ptx *ptx, IrValue fact) {
    const Interface *interface = ptx->interface;
    const Uniform *uniform = &interface->uniforms.items[interface->uniform_of[fact]];
    const char *type = ptx_bits_type(uniform->scalar), *word = ptx_register(ptx, uniform->scalar);
    if (interface->uniforms_in_buffer)
        ptx_line(ptx, "ld.global.nc.%s %s, [%s+%u]", type, word,
                 bound_pointer(ptx, interface->bindings.count - 1), uniform->offset);
    else
        ptx_line(ptx, "ld.param.%s %s, [$uniforms+%u]", type, word, uniform->offset);
    if (ir_scalar(ptx->function->insts[fact].type) != MOTIF_BOOL)
        return (Operand){{word}};
    const char *truth = ptx_register(ptx, MOTIF_BOOL);
    ptx_line(ptx, "setp.ne.%s %s, %s, 0", type, truth, word);
    return (Operand){{truth}};
}

// Splits an index into `*rest` plus a small constant.
static int64_t constant_term(const IrFunction *function, IrValue index, IrValue *rest) {
    const IrInst *sum = &function->insts[index];
    *rest = index;
    for (uint32_t i = 0; sum->op == IR_ADD && i < 2; i++) {
        const IrInst *term = &function->insts[sum->args[i]];
        if (term->op == IR_CONST) {
            *rest = sum->args[!i];
            return (int64_t)term->imm;
        }
    }
    return 0;
}

// The address is in range, so a sum with a positive constant has not wrapped. With a negative one
// the other term may have, unless it is taken as unsigned, which is right if the index is not
// negative: that is, if the access adds nothing to it.
static Address address_of(Ptx *ptx, const IrInst *inst) {
    const IrAccess *access = &inst->access;
    bool is_shared = ptx->function->memories.items[access->memory].space == SPACE_SHARED;
    Address address = {ptx->bases[access->memory], access->offset};
    address.offset += is_shared ? ptx->interface->places[access->memory] : 0;

    IrValue index = inst->args[ACCESS_INDEX], rest;
    const IrInst *index_inst = &ptx->function->insts[index];
    bool is_constant = index_inst->op == IR_CONST;
    int64_t term =
        is_constant ? (int64_t)index_inst->imm : constant_term(ptx->function, index, &rest);
    int64_t folded = address.offset + term * access->stride;
    bool folds = folded > -LARGEST_FOLDED_OFFSET && folded < LARGEST_FOLDED_OFFSET &&
                 (term >= 0 || is_shared || is_constant || access->offset <= 0);
    address.offset = folds ? folded : address.offset;
    if (folds && is_constant)
        return address;

    const char *base = address.base, *scaled = ptx->values[folds ? rest : index].lanes[0];
    address.base = ptx_register(ptx, is_shared ? MOTIF_U32 : MOTIF_U64);
    ptx_line(ptx, "mad.%s %s, %s, %u, %s",
             is_shared           ? "lo.s32"
             : folds && term < 0 ? "wide.u32"
                                 : "wide.s32",
             address.base, scaled, access->stride, base);
    return address;
}

static const char *bracketed(Ptx *ptx, Address address, uint32_t further) {
    int64_t offset = address.offset + further;
    return offset ? arena_format(ptx->arena, "[%s+%lld]", address.base, (long long)offset)
                  : arena_format(ptx->arena, "[%s]", address.base);
}

// "@%p1 ", or "" for an access that always happens.
static const char *guard_of(Ptx *ptx, const IrInst *inst) {
    if (ir_is_unguarded(ptx->function, inst))
        return "";
    return arena_format(ptx->arena, "@%s ", ptx_operand(ptx, inst, ACCESS_PREDICATE));
}

// A load or a store of `data`, in pieces as wide as the hardware has.
static void transfer(Ptx *ptx, const IrInst *inst, IrType type, Operand data) {
    const IrMemory *memory = &ptx->function->memories.items[inst->access.memory];
    bool unchanging = memory->space == SPACE_TABLE ||
                      (memory->space == SPACE_BUFFER && memory->distinct && !memory->written);
    uint32_t size = scalar_size(inst->access.stored);
    uint32_t width = (uint32_t)min_of(ir_lanes(type), WIDEST_ACCESS / size);
    const char *form =
        arena_format(ptx->arena, "%s%s%s.%s", space_names[memory->space], unchanging ? ".nc" : "",
                     width == 4 ? ".v4" : (width == 2 ? ".v2" : ""), ptx_type(inst->access.stored));
    const char *guard = guard_of(ptx, inst);
    Address address = address_of(ptx, inst);
    for (uint32_t lane = 0; lane < ir_lanes(type) && lane + width <= PTX_MAX_LANES; lane += width) {
        const char *place = bracketed(ptx, address, lane * size);
        const char *registers =
            width > 1 ? ptx_list(ptx, data.lanes + lane, width) : data.lanes[lane];
        if (inst->op == IR_LOAD)
            ptx_line(ptx, "%sld.%s %s, %s", guard, form, registers, place);
        else
            ptx_line(ptx, "%sst.%s %s, %s", guard, form, place, registers);
    }
}

// Registers for the result, which are 0 if the access does not happen.
static Operand result_registers(Ptx *ptx, const IrInst *inst) {
    Operand result = ptx_registers(ptx, inst->type);
    if (*guard_of(ptx, inst))
        ptx_move(ptx, inst->type, result, (Operand){{"0", "0", "0", "0"}});
    return result;
}

static void store(Ptx *ptx, const IrInst *inst) {
    IrType type = ir_data_type(ptx->function, inst);
    Operand data = ptx->values[inst->args[ACCESS_VALUE]];
    for (uint32_t lane = 0; lane < ir_lanes(type); lane++) {
        if (*data.lanes[lane] == '%')
            continue;
        Operand held = ptx_registers(ptx, ir_scalar(type));
        ptx_move(ptx, ir_scalar(type), held, (Operand){{data.lanes[lane]}});
        data.lanes[lane] = held.lanes[0];
    }
    transfer(ptx, inst, type, data);
}

// The hardware's f32 sum in a buffer takes subnormals as zero. That changes nothing unless the
// addend is below 2^-100, and those few are added here, by compare-and-swap.
static void add_tiny_float(Ptx *ptx, const char *place, const char *old, const char *value,
                           uint32_t done) {
    const char *sum = ptx_register(ptx, MOTIF_F32), *found = ptx_register(ptx, MOTIF_F32);
    const char *test = ptx_register(ptx, MOTIF_BOOL);
    uint32_t usual = ptx_new_label(ptx), again = ptx_new_label(ptx);
    ptx_line(ptx, "abs.f32 %s, %s", sum, value);
    ptx_line(ptx, "setp.geu.f32 %s, %s, 0f0D800000", test, sum);
    ptx_line(ptx, "@%s bra $L%u", test, usual);
    ptx_line(ptx, "ld.volatile.global.f32 %s, %s", found, place);
    ptx_place_label(ptx, again);
    ptx_line(ptx, "mov.b32 %s, %s", old, found);
    ptx_line(ptx, "add.rn.f32 %s, %s, %s", sum, old, value);
    ptx_line(ptx, "setp.ne.b32 %s, %s, %s", test, sum, old);
    ptx_line(ptx, "@%s atom.global.cas.b32 %s, %s, %s, %s", test, found, place, old, sum);
    ptx_line(ptx, "setp.ne.b32 %s, %s, %s", test, found, old);
    ptx_line(ptx, "@%s bra $L%u", test, again);
    ptx_line(ptx, "bra $L%u", done);
    ptx_place_label(ptx, usual);
}

static const char *atomic_form(Ptx *ptx, const IrInst *inst) {
    static const char *const names[COMBINE_COUNT] = {"add", NULL,  "min",  "max", "and",
                                                     "or",  "xor", "exch", "cas"};
    bool on_bits = inst->imm >= COMBINE_AND;
    bool is_float = scalar_is_float(inst->type);
    if (!names[inst->imm] || (is_float && !on_bits && inst->imm != COMBINE_ADD))
        arena_fail(ptx->arena, MOTIF_ERROR_INTERNAL, "PTX has no atomic %s of %s",
                   ir_combine_spelling(inst->imm), scalar_name(inst->type));
    motif_scalar scalar =
        inst->imm == COMBINE_ADD && inst->type == MOTIF_I64 ? MOTIF_U64 : inst->type;
    return arena_format(ptx->arena, "%s.%s", names[inst->imm],
                        on_bits ? ptx_bits_type(scalar) : ptx_type(scalar));
}

static Operand atomic(Ptx *ptx, const IrInst *inst) {
    IrSpace space = ptx->function->memories.items[inst->access.memory].space;
    const char *name = space_names[space], *bits = ptx_bits_type(inst->type);
    const char *order = ptx->architecture < 70  ? "volatile"
                        : space == SPACE_SHARED ? "relaxed.cta"
                                                : "relaxed.gpu";
    const char *place = bracketed(ptx, address_of(ptx, inst), 0);
    const char *value = ptx_operand(ptx, inst, ACCESS_VALUE), *guard = guard_of(ptx, inst);
    const char *old = result_registers(ptx, inst).lanes[0];
    bool may_flush = inst->imm == COMBINE_ADD && inst->type == MOTIF_F32 && space != SPACE_SHARED;
    uint32_t done = ptx_new_label(ptx);
    if (may_flush && *guard)
        ptx_line(ptx, "@!%sbra $L%u", guard + 1, done);
    if (may_flush)
        add_tiny_float(ptx, place, old, value, done);

    if (inst->imm == COMBINE_LOAD)
        ptx_line(ptx, "%sld.%s.%s.%s %s, %s", guard, order, name, bits, old, place);
    else if (inst->imm == COMBINE_STORE)
        ptx_line(ptx, "%sst.%s.%s.%s %s, %s", guard, order, name, bits, place, value);
    else if (inst->imm == COMBINE_COMPARE_EXCHANGE)
        ptx_line(ptx, "%satom.%s.%s %s, %s, %s, %s", guard, name, atomic_form(ptx, inst), old,
                 place, ptx_operand(ptx, inst, ACCESS_EXPECTED), value);
    else
        ptx_line(ptx, "%satom.%s.%s %s, %s, %s", guard, name, atomic_form(ptx, inst), old, place,
                 value);
    if (may_flush)
        ptx_place_label(ptx, done);
    if (inst->imm == COMBINE_STORE)
        ptx_line(ptx, "mov.%s %s, 0", bits, old);
    return (Operand){{old}};
}

Operand ptx_access(Ptx *ptx, IrValue value) {
    const IrInst *inst = &ptx->function->insts[value];
    Operand result = {0};
    if (ptx->sums[inst->access.memory]) {
        result = ptx_sums_access(ptx, inst);
    } else if (inst->op == IR_COPY_AHEAD) {
        ptx_copy_ahead(ptx, inst, guard_of(ptx, inst), bracketed(ptx, address_of(ptx, inst), 0));
    } else if (inst->op == IR_ATOMIC) {
        result = atomic(ptx, inst);
    } else if (inst->op == IR_LOAD) {
        result = result_registers(ptx, inst);
        transfer(ptx, inst, inst->type, result);
    } else {
        store(ptx, inst);
    }
    return result;
}

Operand ptx_sample(Ptx *ptx, const IrInst *inst) {
    const char *texture = ptx_register(ptx, MOTIF_U64);
    Operand result = ptx_registers(ptx, inst->type);
    IrType pair = ir_vector(MOTIF_F32, 2);
    Operand at = ptx_registers(ptx, pair);
    ptx_move(ptx, pair, at, (Operand){{ptx_operand(ptx, inst, 0), ptx_operand(ptx, inst, 1)}});
    ptx_line(ptx, "ld.param.u64 %s, [$binding%u]", texture,
             interface_texture(ptx->interface, ir_sample_of(inst->imm)));
    ptx_line(ptx, "tex.2d.v4.f32.f32 %s, [%s, %s]", ptx_list(ptx, result.lanes, 4), texture,
             ptx_list(ptx, at.lanes, 2));
    return result;
}
