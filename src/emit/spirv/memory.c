// Variables, and accesses to them. SPIR-V has no pointer casts, but several variables may share a
// binding, so a buffer is declared once for each type that it is accessed as. Other memory is one
// array of its own scalar.
#include "emit/spirv/emitter.h"

#include "emit/naming.h"

enum { WIDEST_BYTES = 16 }; // which every binding is aligned to

static const SpvStorageClass storage_classes[SPACE_COUNT] = {
    [SPACE_BUFFER] = SpvStorageClassStorageBuffer, [SPACE_SHARED] = SpvStorageClassWorkgroup,
    [SPACE_PRIVATE] = SpvStorageClassFunction,     [SPACE_TABLE] = SpvStorageClassPrivate,
    [SPACE_REPORT] = SpvStorageClassStorageBuffer,
};

static const IrMemory *memory_at(const SpirvEmitter *e, uint32_t memory) {
    return &e->function->memories.items[memory];
}

static uint32_t type_size(IrType type) {
    return scalar_size(ir_scalar(type)) * ir_lanes(type);
}

// What one pointer of this access leads to: all of its data, or else one lane.
static IrType element_of(const SpirvEmitter *e, const IrInst *inst) {
    IrType whole = ir_like(ir_data_type(e->function, inst), inst->access.stored);
    bool wide = ir_is_bound(memory_at(e, inst->access.memory)) && type_size(whole) <= WIDEST_BYTES;
    return wide ? whole : ir_scalar(whole);
}

static SpirvView *find_view(SpirvEmitter *e, uint32_t memory, IrType element) {
    const uint32_t key[] = {memory, element};
    MapValue *number = map_insert(e->m->arena, &e->view_numbers, key, sizeof key);
    if (!number->number) {
        PUSH(e->m->arena, e->views, (SpirvView){memory, element});
        number->number = e->views.count;
    }
    return &e->views.items[number->number - 1];
}

static SpvId declare_block(SpirvModule *m, Words members, const char *name) {
    SpvId block = spirv_define(m, SECTION_GLOBALS, SpvOpTypeStruct, 0, members);
    spirv_decorate(m, WORDS(block, SpvDecorationBlock));
    spirv_name(m, block, name);
    return block;
}

static void decorate_member(SpirvModule *m, Words operands) {
    spirv_put(m, SECTION_DECORATIONS, SpvOpMemberDecorate, operands);
}

SpvId spirv_declare_binding(SpirvEmitter *e, SpvStorageClass storage, SpvId type,
                            uint32_t binding) {
    SpirvModule *m = e->m;
    if (m->version < 0x103)
        spirv_extension(m, "SPV_KHR_storage_buffer_storage_class");
    SpvId variable = spirv_variable(m, storage, type, 0);
    spirv_decorate(m, WORDS(variable, SpvDecorationDescriptorSet,
                            e->interface->first_set + (spirv_stage(e) == MOTIF_STAGE_FRAGMENT)));
    spirv_decorate(m, WORDS(variable, SpvDecorationBinding, e->interface->first_binding + binding));
    return variable;
}

// Whether the kernel might reach this buffer's bytes through another parameter too.
static bool may_overlap(const SpirvEmitter *e, const IrMemory *memory) {
    if (memory->space != SPACE_BUFFER || memory->distinct || e->interface->as_written)
        return false;
    EACH (other, e->function->memories)
        if (other != memory && other->space == SPACE_BUFFER && !other->distinct &&
            (other->written || (memory->written && other->read)))
            return true;
    return false;
}

static bool has_other_views(const SpirvEmitter *e, const SpirvView *view) {
    EACH (other, e->views)
        if (other != view && other->memory == view->memory)
            return true;
    return false;
}

static SpvId declare_buffer(SpirvEmitter *e, const SpirvView *view, bool ordered) {
    SpirvModule *m = e->m;
    const IrMemory *memory = memory_at(e, view->memory);
    SpvId array = spirv_define(m, SECTION_GLOBALS, SpvOpTypeRuntimeArray, 0,
                               WORDS(spirv_type(m, view->element)));
    spirv_decorate(m, WORDS(array, SpvDecorationArrayStride, type_size(view->element)));
    SpvId block = declare_block(m, WORDS(array), NULL);
    decorate_member(m, WORDS(block, 0, SpvDecorationOffset, 0));
    SpvId variable = spirv_declare_binding(e, SpvStorageClassStorageBuffer, block,
                                           e->interface->places[view->memory]);

    bool overlaps = may_overlap(e, memory);
    if (!memory->written && !overlaps)
        decorate_member(m, WORDS(block, 0, SpvDecorationNonWritable));
    if (ordered && !e->has_matrices && (overlaps || (memory->written && memory->read)))
        decorate_member(m, WORDS(block, 0, SpvDecorationCoherent));
    if (overlaps || (memory->written && has_other_views(e, view)))
        spirv_decorate(m, WORDS(variable, SpvDecorationAliased));
    else if (!e->interface->as_written)
        spirv_decorate(m, WORDS(variable, SpvDecorationRestrict));
    return variable;
}

static SpvId table_contents(SpirvModule *m, const IrMemory *memory, SpvId type, uint32_t count) {
    if (count > SPIRV_MAX_OPERANDS)
        arena_fail(m->arena, MOTIF_ERROR_COMPILE,
                   "a constant table on Vulkan holds at most %d words, and '%s' has %u; pass it as "
                   "a buffer",
                   SPIRV_MAX_OPERANDS, memory->name ? memory->name : "table", count);
    SpvId *items = NEW_ARRAY(m->arena, SpvId, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *item = (const char *)memory->data + i * scalar_size(memory->scalar);
        items[i] = spirv_constant(m, memory->scalar, scalar_load(memory->scalar, item));
    }
    return spirv_declare(m, SpvOpConstantComposite, type, (Words){items, count});
}

static SpvId declare_array(SpirvModule *m, const IrMemory *memory) {
    uint32_t count = memory->bytes / scalar_size(memory->scalar);
    SpvId element = spirv_type(m, memory->scalar);
    SpvId type =
        spirv_declare(m, SpvOpTypeArray, 0, WORDS(element, spirv_u32(m, count ? count : 1)));
    SpvId initial = memory->data && count ? table_contents(m, memory, type, count) : 0;
    return spirv_variable(m, storage_classes[memory->space], type, initial);
}

static void declare_uniforms(SpirvEmitter *e) {
    SpirvModule *m = e->m;
    const Interface *interface = e->interface;
    uint32_t count = interface->uniforms.count;
    SpvId *members = NEW_ARRAY(m->arena, SpvId, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = spirv_type(m, interface->uniforms.items[i].scalar);
    SpvId block = declare_block(m, (Words){members, count}, "Arguments");
    bool second = spirv_stage(e) == MOTIF_STAGE_FRAGMENT && !interface->uniforms_in_buffer;
    uint32_t first = second ? e->function->unit->target.max_uniform_bytes : 0;
    for (uint32_t i = 0; i < count; i++) {
        const Uniform *uniform = &interface->uniforms.items[i];
        spirv_name_member(m, block, i, uniform_name(e->function->unit, uniform->formula));
        decorate_member(m, WORDS(block, i, SpvDecorationOffset, first + uniform->offset));
        if (interface->uniforms_in_buffer)
            decorate_member(m, WORDS(block, i, SpvDecorationNonWritable));
    }
    e->uniforms = interface->uniforms_in_buffer
                      ? spirv_declare_binding(e, SpvStorageClassStorageBuffer, block,
                                              interface->bindings.count - 1)
                      : spirv_variable(m, SpvStorageClassPushConstant, block, 0);
}

void spirv_declare_interface(SpirvEmitter *e) {
    const IrFunction *f = e->function;
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        if (inst->op == IR_LOAD || inst->op == IR_STORE || inst->op == IR_ATOMIC)
            find_view(e, inst->access.memory, element_of(e, inst));
    }
    if (e->interface->as_written)
        EACH (memory, f->memories)
            if (memory->space == SPACE_BUFFER && !memory->read && !memory->written)
                find_view(e, memory - f->memories.items, MOTIF_U32);
    bool ordered = ir_orders_buffers(f);
    EACH (view, e->views) {
        const IrMemory *memory = memory_at(e, view->memory);
        view->variable =
            ir_is_bound(memory) ? declare_buffer(e, view, ordered) : declare_array(e->m, memory);
        spirv_name(e->m, view->variable, memory->name);
    }
    if (e->interface->uniforms.count)
        declare_uniforms(e);
}

static SpvId chain(SpirvEmitter *e, SpvStorageClass storage, IrType element, Words path) {
    SpvId pointer = spirv_pointer(e->m, storage, spirv_type(e->m, element));
    return spirv_define(e->m, SECTION_CODE, SpvOpAccessChain, pointer, path);
}

SpvId spirv_fact(SpirvEmitter *e, IrValue fact) {
    uint32_t member = e->interface->uniform_of[fact];
    motif_scalar stored = e->interface->uniforms.items[member].scalar;
    SpvStorageClass storage = e->interface->uniforms_in_buffer ? SpvStorageClassStorageBuffer
                                                               : SpvStorageClassPushConstant;
    SpvId pointer = chain(e, storage, stored, WORDS(e->uniforms, spirv_u32(e->m, member)));
    SpvId value = spirv_op(e, SpvOpLoad, stored, WORDS(pointer));
    IrType type = e->function->insts[fact].type;
    if (type != MOTIF_BOOL)
        return spirv_bitcast(e, type, stored, value);
    return spirv_op(e, SpvOpINotEqual, type, WORDS(value, spirv_constant(e->m, stored, 0)));
}

static SpvId index_with(SpirvEmitter *e, SpvOp op, SpvId index, int64_t constant) {
    if (constant == (op == SpvOpIMul))
        return index;
    return spirv_op(e, op, MOTIF_I32, WORDS(index, spirv_constant(e->m, MOTIF_I32, constant)));
}

// The access's address, in units of `size` bytes. Constant steps stay outside any shift, where a
// driver can fold them into the instruction.
static SpvId address_in(SpirvEmitter *e, const IrInst *inst, uint32_t size) {
    IrAccess access = inst->access;
    uint32_t unit = size;
    while (access.stride % unit || access.offset % (int32_t)unit)
        unit /= 2;
    int32_t inner = access.offset & (int32_t)(size - 1);
    SpvId index =
        index_with(e, SpvOpIMul, spirv_operand(e, inst, ACCESS_INDEX), access.stride / unit);
    index = index_with(e, SpvOpIAdd, index, inner / (int32_t)unit);
    index = index_with(e, SpvOpShiftRightArithmetic, index, __builtin_ctz(size / unit));
    return index_with(e, SpvOpIAdd, index, (access.offset - inner) / (int32_t)size);
}

// Fills in a pointer to the whole of an access's data, or one to each lane, and says how many.
static uint32_t find_pointers(SpirvEmitter *e, const IrInst *inst, SpvId *pointers) {
    const IrMemory *memory = memory_at(e, inst->access.memory);
    IrType element = element_of(e, inst);
    SpvId variable = find_view(e, inst->access.memory, element)->variable;
    uint32_t count = ir_lanes(ir_data_type(e->function, inst)) / ir_lanes(element);
    // Counting in whole accesses first shows a driver that the lanes are aligned neighbours.
    uint32_t run = ir_is_bound(memory) ? 1 : count;
    SpvId first = index_with(e, SpvOpIMul, address_in(e, inst, type_size(element) * run), run);
    for (uint32_t i = 0; i < count; i++) {
        SpvId index = index_with(e, SpvOpIAdd, first, i);
        pointers[i] = chain(e, storage_classes[memory->space], element,
                            ir_is_bound(memory) ? WORDS(variable, spirv_u32(e->m, 0), index)
                                                : WORDS(variable, index));
    }
    return count;
}

SpvId spirv_shared_word(SpirvEmitter *e, uint32_t memory, SpvId index, uint32_t offset) {
    index = index_with(e, SpvOpIAdd, index, offset);
    return chain(e, SpvStorageClassWorkgroup, MOTIF_U32,
                 WORDS(find_view(e, memory, MOTIF_U32)->variable, index));
}

// Whether an access must say that barriers apply to it. That is its last operand.
static bool says_shared(const SpirvEmitter *e, const IrInst *inst) {
    const IrMemory *memory = memory_at(e, inst->access.memory);
    return e->has_matrices && memory->space != SPACE_PRIVATE &&
           (memory->written || may_overlap(e, memory));
}

static SpvId load(SpirvEmitter *e, const IrInst *inst, const SpvId *pointers, uint32_t count) {
    IrType element = element_of(e, inst), part = ir_like(element, ir_scalar(inst->type));
    SpvId parts[IR_MAX_LANES];
    for (uint32_t i = 0; i < count; i++) {
        Words operands = WORDS(pointers[i], SpvMemoryAccessNonPrivatePointerMask);
        operands.count -= !says_shared(e, inst);
        parts[i] = spirv_resize(e, part, element, spirv_op(e, SpvOpLoad, element, operands));
    }
    if (count == 1)
        return parts[0];
    return spirv_op(e, SpvOpCompositeConstruct, inst->type, (Words){parts, count});
}

static void store(SpirvEmitter *e, const IrInst *inst, const SpvId *pointers, uint32_t count) {
    IrType element = element_of(e, inst),
           part = ir_like(element, ir_scalar(ir_data_type(e->function, inst)));
    for (uint32_t i = 0; i < count; i++) {
        SpvId value = spirv_operand(e, inst, ACCESS_VALUE);
        if (count > 1)
            value = spirv_op(e, SpvOpCompositeExtract, part, WORDS(value, i));
        Words operands = WORDS(pointers[i], spirv_resize(e, element, part, value),
                               SpvMemoryAccessNonPrivatePointerMask);
        operands.count -= !says_shared(e, inst);
        spirv_do(e, SpvOpStore, operands);
    }
}

static SpvOp atomic_op(SpirvModule *m, IrCombine combine, motif_scalar scalar) {
    if (scalar_is_float(scalar)) {
        spirv_require(m,
                      scalar == MOTIF_F32 ? SpvCapabilityAtomicFloat32AddEXT
                                          : SpvCapabilityAtomicFloat64AddEXT,
                      "SPV_EXT_shader_atomic_float_add");
        return SpvOpAtomicFAddEXT;
    }
    switch (combine) {
    case COMBINE_ADD: return SpvOpAtomicIAdd;
    case COMBINE_MIN: return scalar_is_signed(scalar) ? SpvOpAtomicSMin : SpvOpAtomicUMin;
    case COMBINE_MAX: return scalar_is_signed(scalar) ? SpvOpAtomicSMax : SpvOpAtomicUMax;
    case COMBINE_AND: return SpvOpAtomicAnd;
    case COMBINE_OR: return SpvOpAtomicOr;
    case COMBINE_XOR: return SpvOpAtomicXor;
    default: return SpvOpAtomicExchange;
    }
}

static SpvId atomic(SpirvEmitter *e, const IrInst *inst, SpvId pointer) {
    bool shared = memory_at(e, inst->access.memory)->space == SPACE_SHARED;
    SpvId scope = spirv_u32(e->m, shared ? SpvScopeWorkgroup : SpvScopeDevice);
    SpvId relaxed = spirv_u32(e->m, SpvMemorySemanticsMaskNone);
    SpvId value = spirv_operand(e, inst, ACCESS_VALUE);
    if (inst->type == MOTIF_I64 || inst->type == MOTIF_U64)
        spirv_require(e->m, SpvCapabilityInt64Atomics, NULL);
    switch (inst->imm) {
    case COMBINE_LOAD:
        return spirv_op(e, SpvOpAtomicLoad, inst->type, WORDS(pointer, scope, relaxed));
    case COMBINE_STORE:
        spirv_do(e, SpvOpAtomicStore, WORDS(pointer, scope, relaxed, value));
        return spirv_constant(e->m, inst->type, 0);
    case COMBINE_COMPARE_EXCHANGE:
        return spirv_op(e, SpvOpAtomicCompareExchange, inst->type,
                        WORDS(pointer, scope, relaxed, relaxed, value,
                              spirv_operand(e, inst, ACCESS_EXPECTED)));
    default:
        return spirv_op(e, atomic_op(e->m, (IrCombine)inst->imm, inst->type), inst->type,
                        WORDS(pointer, scope, relaxed, value));
    }
}

static SpvId touch(SpirvEmitter *e, const IrInst *inst) {
    SpvId pointers[IR_MAX_LANES] = {0};
    uint32_t count = find_pointers(e, inst, pointers);
    if (inst->op == IR_LOAD)
        return load(e, inst, pointers, count);
    if (inst->op == IR_ATOMIC)
        return atomic(e, inst, pointers[0]);
    store(e, inst, pointers, count);
    return 0;
}

SpvId spirv_access(SpirvEmitter *e, const IrInst *inst) {
    if (ir_is_unguarded(e->function, inst))
        return touch(e, inst);
    SpvId before = e->block, inside = spirv_id(e->m), merge = spirv_id(e->m);
    spirv_do(e, SpvOpSelectionMerge, WORDS(merge, SpvSelectionControlMaskNone));
    spirv_do(e, SpvOpBranchConditional,
             WORDS(spirv_operand(e, inst, ACCESS_PREDICATE), inside, merge));
    spirv_label(e, inside);
    SpvId value = touch(e, inst);
    spirv_do(e, SpvOpBranch, WORDS(merge));
    spirv_label(e, merge);
    if (!value)
        return 0;
    return spirv_op(e, SpvOpPhi, inst->type,
                    WORDS(value, inside, spirv_constant(e->m, inst->type, 0), before));
}
