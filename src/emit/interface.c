// How a function's memories and facts reach its code, which every emitter and the artifact share.
#include "emit/emit.h"

#include "base/integer.h"
#include "emit/naming.h"

enum { LONGEST_ENTRY = 100 };

// The suffix keeps it clear of every language's own words.
static const char *entry_of(const IrUnit *unit) {
    const char *name = plain_name(unit->arena, unit->signature.name, LONGEST_ENTRY);
    bool needs_letter = !*name || (*name >= '0' && *name <= '9');
    return arena_format(unit->arena, "%s%s_kernel", needs_letter ? "k" : "", name);
}

static void bind(Interface *interface, const IrFunction *function, uint32_t number) {
    const IrMemory *memory = &function->memories.items[number];
    interface->places[number] = interface->bindings.count;
    PUSH(function->unit->arena, interface->bindings,
         (Binding){memory->space == SPACE_REPORT ? BINDING_REPORT : BINDING_PARAMETER,
                   memory->parameter, memory->read, memory->written});
}

uint32_t interface_texture(const Interface *interface, IrSample sample) {
    uint32_t number = 0;
    for (const Binding *each = interface->bindings.items; number < interface->bindings.count;
         number++)
        if (each[number].kind == BINDING_TEXTURE && each[number].parameter == sample.parameter &&
            each[number].edge == sample.edge)
            break;
    return number;
}

static bool binds_parameter(const Interface *interface, uint32_t parameter) {
    EACH (binding, interface->bindings)
        if (binding->kind == BINDING_PARAMETER && binding->parameter == parameter)
            return true;
    return false;
}

static void place_textures(Interface *interface, const IrFunction *function) {
    Arena *arena = function->unit->arena;
    IR_EACH (value, function) {
        IrSample sample = ir_sample_of(function->insts[value].imm);
        if (function->insts[value].op != IR_SAMPLE ||
            interface_texture(interface, sample) < interface->bindings.count)
            continue;
        if (!binds_parameter(interface, sample.parameter))
            PUSH(arena, interface->bindings, (Binding){BINDING_PARAMETER, sample.parameter, true});
        PUSH(arena, interface->bindings,
             (Binding){BINDING_TEXTURE, sample.parameter, true, false, sample.edge});
    }
}

static void place_memories(Interface *interface, const IrFunction *function) {
    const IrUnit *unit = function->unit;
    int64_t shared = 0, alignment = unit->target.format == CODE_C ? 64 : 16;
    for (uint32_t i = 0; i < function->memories.count; i++) {
        const IrMemory *memory = &function->memories.items[i];
        bool used = memory->read || memory->written;
        if (used ? ir_is_bound(memory) : interface->as_written && memory->space == SPACE_BUFFER)
            bind(interface, function, i);
        if (memory->space == SPACE_SHARED && used) {
            shared = min_of(round_up(shared, max_of(memory->alignment, 1)), INT32_MAX);
            interface->places[i] = (uint32_t)shared;
            shared = min_of(shared + round_up(memory->bytes, alignment), INT32_MAX);
        }
    }
    interface->shared_bytes = (uint32_t)shared;
}

static motif_scalar as_uniform(motif_scalar scalar) {
    return scalar_size(scalar) >= 4 ? scalar : scalar_is_signed(scalar) ? MOTIF_I32 : MOTIF_U32;
}

static uint32_t add_uniform(Interface *interface, Arena *arena, Formula f, motif_scalar scalar) {
    scalar = as_uniform(scalar);
    for (uint32_t i = 0; i < interface->uniforms.count; i++)
        if (interface->uniforms.items[i].formula == f &&
            interface->uniforms.items[i].scalar == scalar)
            return i;
    uint32_t offset = (uint32_t)round_up(interface->uniform_bytes, scalar_size(scalar));
    interface->uniform_bytes = offset + scalar_size(scalar);
    PUSH(arena, interface->uniforms, (Uniform){f, scalar, offset});
    return interface->uniforms.count - 1;
}

static void add_scalars(Interface *interface, IrUnit *unit, uint32_t parameter,
                        const motif_type *type, uint32_t offset) {
    for (const motif_field *field = type->fields; field && field < type->fields + type->field_count;
         field++)
        for (uint32_t i = 0; i < max_of(field->count, 1); i++)
            add_scalars(interface, unit, parameter, field->type,
                        offset + field->offset + i * field->type->size);
    for (uint32_t i = 0; type->scalar != MOTIF_VOID && i < type->rows * type->columns; i++) {
        uint32_t at = offset + i / type->columns * (type->size / type->rows) +
                      i % type->columns * scalar_size(type->scalar);
        add_uniform(interface, unit->arena,
                    formula_scalar(&unit->formulas, parameter, at, type->scalar), type->scalar);
    }
}

static void place_facts(Interface *interface, const IrFunction *function) {
    IrUnit *unit = function->unit;
    for (uint32_t i = 0; interface->as_written && i < unit->signature.parameter_count; i++)
        if (unit->signature.parameters[i].kind == MOTIF_PARAMETER_VALUE)
            add_scalars(interface, unit, i, unit->signature.parameters[i].type, 0);
    // The wide ones go first, so that there is no padding.
    for (uint32_t size = 8; size >= 4; size /= 2) {
        IR_EACH (value, function) {
            const IrInst *inst = &function->insts[value];
            if (inst->op == IR_FACT && scalar_size(as_uniform(ir_scalar(inst->type))) == size)
                interface->uniform_of[value] =
                    add_uniform(interface, unit->arena, (Formula)inst->imm, ir_scalar(inst->type));
        }
    }
    // Languages that take the block as a struct pad it to its widest member.
    EACH (uniform, interface->uniforms)
        interface->uniform_bytes =
            (uint32_t)round_up(interface->uniform_bytes, scalar_size(uniform->scalar));
    interface->uniforms_in_buffer = interface->uniform_bytes > unit->target.max_uniform_bytes;
    if (interface->uniforms_in_buffer)
        PUSH(unit->arena, interface->bindings, (Binding){BINDING_UNIFORMS, .read = true});
}

Interface interface_of(const IrFunction *function, bool as_written) {
    const IrUnit *unit = function->unit;
    Interface interface = {.entry = entry_of(unit),
                           .places = NEW_ARRAY(unit->arena, uint32_t, function->memories.count),
                           .uniform_of = NEW_ARRAY(unit->arena, uint32_t, function->count),
                           .as_written = as_written};
    place_memories(&interface, function);
    if (!as_written)
        place_textures(&interface, function);
    place_facts(&interface, function);
    if (interface.shared_bytes > unit->target.max_shared_bytes)
        fail_at(unit->arena, unit->position,
                "%s needs %u bytes of shared memory, and this device has %u", unit->signature.name,
                interface.shared_bytes, unit->target.max_shared_bytes);
    if (!as_written && interface.bindings.count > unit->target.max_bindings)
        fail_at(unit->arena, unit->position,
                "%s needs %u buffers (those for its reports and its scalars included), and this "
                "device binds at most %u",
                unit->signature.name, interface.bindings.count, unit->target.max_bindings);
    return interface;
}
