// Declarations that several dialects write alike: arrays, uniforms and parameter lists.
#include "base/integer.h"
#include "emit/c_family/printer.h"

#include <string.h>

enum { LINE_LENGTH = 100, VALUES_PER_LINE = 6 };

const char *aliasing_type(Printer *printer, motif_scalar scalar) {
    const char *name = arena_format(printer->arena, "motif_any_%s", scalar_name(scalar));
    declare_once(printer, arena_format(printer->arena, "typedef %s __attribute__((may_alias)) %s;",
                                       type_name(printer, scalar), name));
    return name;
}

static void print_table_data(Printer *printer, const IrMemory *table, motif_scalar scalar) {
    uint32_t size = scalar_size(scalar);
    Text line = {.arena = printer->arena};
    printer->depth++;
    for (uint32_t at = 0; at < table->bytes; at += size) {
        uint8_t bytes[sizeof(uint64_t)] = {0};
        memcpy(bytes, (const char *)table->data + at, min_of(size, table->bytes - at));
        Expr value = literal(printer, scalar, scalar_load(scalar, bytes));
        bool last = at + size >= table->bytes;
        text_format(&line, "%s%s%s", line.size ? " " : "", value.text, last ? "" : ",");
        if (last || (at / size + 1) % VALUES_PER_LINE == 0) {
            print_line(printer, "%s", line.data);
            line.size = 0;
        }
    }
    printer->depth--;
}

// For each memory, whether it is accessed in vectors.
static const bool *find_wide_accesses(const IrFunction *function) {
    bool *wide = NEW_ARRAY(function->unit->arena, bool, function->memories.count);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (ir_ops[inst->op].rule == RULE_ACCESS && ir_lanes(ir_data_type(function, inst)) > 1)
            wide[inst->access.memory] = true;
    }
    return wide;
}

void print_arrays(Printer *printer, IrSpace space, const char *qualifiers) {
    const bool *wide = find_wide_accesses(printer->function);
    for (uint32_t i = 0; i < printer->function->memories.count; i++) {
        const IrMemory *memory = &printer->function->memories.items[i];
        const Array *array = &printer->arrays[i];
        if (memory->space != space || !array->name)
            continue;
        bool aligned = !printer->dialect->no_pointers && wide[i];
        bool precise = space != SPACE_TABLE && wants_precise(printer, array->scalar);
        uint32_t count = (uint32_t)max_of(divide_up(memory->bytes, scalar_size(array->scalar)), 1);
        print_line(printer, "%s%s%s %s[%u]%s%s", precise ? "precise " : "", qualifiers,
                   type_name(printer, array->scalar), array->name, count,
                   aligned ? " __attribute__((aligned(16)))" : "",
                   space == SPACE_TABLE ? " = {" : ";");
        if (space == SPACE_TABLE) {
            print_table_data(printer, memory, array->scalar);
            text_put(&printer->out, "};\n\n");
        }
    }
}

void print_uniform_fields(Printer *printer) {
    const Interface *interface = printer->interface;
    uint32_t *at_word = NEW_ARRAY(printer->arena, uint32_t, interface->uniform_bytes / 4 + 1);
    uint32_t end = 0;
    for (uint32_t i = 0; i < interface->uniforms.count; i++) {
        at_word[interface->uniforms.items[i].offset / 4] = i + 1;
        end = (uint32_t)max_of(end, interface->uniforms.items[i].offset + 4);
    }
    // A driver may insist that the struct is exactly as large as the block that it is given.
    end = interface->as_written ? end : interface->uniform_bytes;
    for (uint32_t offset = 0; offset < end; offset += 4) {
        if (!at_word[offset / 4]) {
            print_line(printer, "int motif_padding%u;", offset);
            continue;
        }
        uint32_t number = at_word[offset / 4] - 1;
        motif_scalar scalar = interface->uniforms.items[number].scalar;
        print_line(printer, "%s %s;", type_name(printer, scalar), printer->uniform_names[number]);
        offset += scalar_size(scalar) - 4;
    }
}

void print_uniform_struct(Printer *printer) {
    if (!printer->interface->uniforms.count)
        return;
    print_open(printer, "struct motif_params");
    print_uniform_fields(printer);
    printer->depth--;
    text_put(&printer->out, "};\n\n");
}

const IrMemory *bound_memory(const Printer *printer, uint32_t binding) {
    for (uint32_t i = 0; i < printer->function->memories.count; i++)
        if (printer->arrays[i].name == printer->binding_names[binding])
            return &printer->function->memories.items[i];
    return NULL;
}

motif_scalar bound_scalar(const Printer *printer, uint32_t binding) {
    const IrMemory *memory = bound_memory(printer, binding);
    if (memory)
        return printer->arrays[memory - printer->function->memories.items].scalar;
    const Binding *unused = &printer->interface->bindings.items[binding];
    const motif_parameter *parameters = printer->function->unit->signature.parameters;
    bool is_word = unused->kind == BINDING_PARAMETER &&
                   scalar_size(parameters[unused->parameter].type->scalar) == 4;
    return is_word ? parameters[unused->parameter].type->scalar : MOTIF_U32;
}

const char *pointer_declaration(Printer *printer, uint32_t binding, const char *restrict_word) {
    const IrMemory *memory = bound_memory(printer, binding);
    const char *qualifier = printer->dialect->qualifiers[SPACE_BUFFER];
    motif_scalar scalar = bound_scalar(printer, binding);
    bool distinct = memory && memory->distinct;
    bool overlaps = memory && !distinct && !printer->interface->as_written;
    bool restricted = distinct && restrict_word;
    return arena_format(printer->arena, "%s%s%s *%s%s%s", qualifier ? qualifier : "",
                        memory && memory->written ? "" : "const ",
                        overlaps ? aliasing_type(printer, scalar) : type_name(printer, scalar),
                        restricted ? restrict_word : "", restricted ? " " : "",
                        printer->binding_names[binding]);
}

// Adds what belongs to one of the kernel's parameters, or with UINT32_MAX what belongs to none.
static void add_parameters_of(Printer *printer, Parameters *list, uint32_t parameter,
                              const char *restrict_word) {
    const Interface *interface = printer->interface;
    for (uint32_t i = 0; i < interface->bindings.count; i++) {
        const Binding *binding = &interface->bindings.items[i];
        uint32_t owner = binding->kind == BINDING_PARAMETER ? binding->parameter : UINT32_MAX;
        if (owner == parameter && binding->kind != BINDING_UNIFORMS)
            PUSH(printer->arena, *list, pointer_declaration(printer, i, restrict_word));
    }
    for (uint32_t i = 0; i < interface->uniforms.count; i++) {
        const Uniform *uniform = &interface->uniforms.items[i];
        const FormulaNode *node = &printer->function->unit->formulas.nodes.items[uniform->formula];
        if ((node->op == FORMULA_SCALAR ? node->a : UINT32_MAX) == parameter)
            PUSH(printer->arena, *list,
                 arena_format(printer->arena, "%s %s", type_name(printer, uniform->scalar),
                              printer->uniform_names[i]));
    }
}

Parameters written_parameters(Printer *printer, const char *restrict_word) {
    Parameters list = {0};
    for (uint32_t i = 0; i < printer->function->unit->signature.parameter_count; i++)
        add_parameters_of(printer, &list, i, restrict_word);
    add_parameters_of(printer, &list, UINT32_MAX, restrict_word);
    printer->uniform_prefix = "";
    return list;
}

void print_signature(Printer *printer, const char *head, Parameters parameters) {
    const char *last_line = strrchr(head, '\n');
    size_t length = strlen(last_line ? last_line : head) + 2;
    EACH (parameter, parameters)
        length += strlen(*parameter) + 2;
    bool folded = length > LINE_LENGTH;
    Text list = {.arena = printer->arena};
    for (uint32_t i = 0; i < parameters.count; i++)
        text_format(&list, "%s%s%s", i ? "," : "", folded ? "\n        " : (i ? " " : ""),
                    parameters.items[i]);
    print_open(printer, "%s(%s)", head, text_string(&list));
}
