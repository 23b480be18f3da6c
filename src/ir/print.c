// Writing a function and its unit as text, one declaration or instruction to a line.
#include "ir/spellings.h"
#include "ir/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void put_string(Text *text, const char *string) {
    text_put(text, " \"");
    for (const char *c = string ? string : ""; *c; c++)
        if (*c == '"' || *c == '\\' || (unsigned char)*c < ' ')
            text_format(text, "\\%02x", *c);
        else
            text_append(text, c, 1);
    text_put(text, "\"");
}

static void put_triple(Text *text, const char *word, const uint32_t *values) {
    if (values[0] || values[1] || values[2])
        text_format(text, " %s %u %u %u", word, values[0], values[1], values[2]);
}

static void print_heading(Text *text, const IrUnit *unit) {
    const Signature *signature = &unit->signature;
    text_put(text, "kernel");
    put_string(text, signature->name);
    text_format(text, " axes %u math %s%s%s%s", signature->axes, math_words[unit->options.math],
                signature->workgroup ? " workgroup" : "",
                unit->options.no_optimize ? " no_optimize" : "",
                unit->options.no_checks ? " no_checks" : "");
    put_triple(text, "local_size", signature->local_size);
    if (unit->options.resident_groups)
        text_format(text, " resident_groups %u", unit->options.resident_groups);
    text_put(text, "\n");
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const motif_parameter *parameter = &signature->parameters[i];
        const motif_type *type = parameter->type ? parameter->type : scalar_type(MOTIF_VOID);
        text_put(text, "parameter");
        put_string(text, parameter->name);
        text_format(text, " %s %s", parameter_words[parameter->kind], scalar_name(type->scalar));
        if (type != scalar_type(type->scalar))
            text_format(text, " layout %u %u %u %u", type->rows, type->columns, type->size,
                        type->alignment);
        text_format(text, " rank %u%s", parameter->rank, parameter->dense ? " dense" : "");
        text_format(text, parameter->image ? " image %d\n" : "\n", (int)parameter->image);
    }
}

static void print_formulas(Text *text, const FormulaTable *table) {
    for (Formula f = FORMULA_TRUE + 1; f < table->nodes.count; f++) {
        const FormulaNode *node = &table->nodes.items[f];
        const uint32_t operands[] = {node->a, node->b, node->c};
        uint32_t count = formula_operand_count(node->op);
        text_format(text, "$%u = %s", f, formula_spelling(node->op));
        if (node->op == FORMULA_CONSTANT)
            text_format(text, " %" PRId64, node->value);
        else if (node->op == FORMULA_SCALAR)
            text_format(text, " %u %u %s", node->a, node->b, scalar_name(node->c));
        else if (!count)
            text_format(text, " %u %u", node->a, node->b);
        for (uint32_t i = 0; i < count && i < COUNT_OF(operands); i++)
            text_format(text, " $%u", operands[i]);
        text_put(text, "\n");
    }
}

static void print_site(Text *text, const Site *site) {
    text_format(text, "site %s", site_words[site->kind]);
    put_string(text, site->file);
    text_format(text, " %u", site->line);
    put_string(text, site->text);
    for (uint32_t i = 0; i < site->value_count; i++)
        text_format(text, " %s", scalar_name(site->types[i]));
    text_put(text, "\n");
}

static void print_memory(Text *text, uint32_t number, const IrMemory *memory) {
    text_format(text, "@%u = %s %s", number, space_words[memory->space],
                scalar_name(memory->scalar));
    put_string(text, memory->name);
    if (memory->space == SPACE_BUFFER || (memory->space == SPACE_SHARED && !memory->bytes))
        text_format(text, " parameter %u", memory->parameter);
    if (memory->bytes)
        text_format(text, " bytes %u", memory->bytes);
    if (memory->distinct)
        text_put(text, " distinct");
    if (memory->space == SPACE_TABLE)
        text_put(text, " data x");
    for (uint32_t i = 0; memory->space == SPACE_TABLE && i < memory->bytes; i++) {
        uint8_t byte = ((const uint8_t *)memory->data)[i];
        text_append(text, (char[]){"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]},
                    2);
    }
    text_put(text, "\n");
}

static void print_constant(Text *text, motif_scalar scalar, uint64_t bits) {
    text_put(text, " ");
    if (!scalar_is_float(scalar))
        text_format(text, scalar_is_signed(scalar) ? "%" PRId64 : "%" PRIu64, bits);
    else if (isnan(float_from_bits(scalar, bits)))
        text_format(text, "bits %" PRIu64, bits);
    else
        text_float(text, float_from_bits(scalar, bits), scalar);
}

static void print_immediate(Text *text, const IrUnit *unit, const IrInst *inst) {
    if (inst->op == IR_CONST)
        print_constant(text, ir_scalar(inst->type), inst->imm);
    else if (inst->op == IR_FACT)
        text_format(text, " $%" PRIu64, inst->imm);
    else if (inst->op == IR_CALL)
        put_string(text, ir_callee(unit, inst));
    else if (takes_combine(inst->op))
        text_format(text, " %s", ir_combine_spelling((IrCombine)inst->imm));
    else if (inst->imm)
        text_format(text, " %" PRIu64, inst->imm);
}

static void print_access(Text *text, const IrAccess *access) {
    text_format(text, " @%u %s stride %u", access->memory, scalar_name(access->stored),
                access->stride);
    if (access->offset)
        text_format(text, " offset %d", access->offset);
    if (access->alignment)
        text_format(text, " align %u", access->alignment);
}

static void print_instruction(Text *text, const IrFunction *function, IrValue value) {
    const IrInst *inst = &function->insts[value];
    if (inst->type != MOTIF_VOID || inst->uses)
        text_format(text, "%%%u = ", value);
    text_put(text, ir_ops[inst->op].spelling);
    if (inst->type != MOTIF_VOID)
        text_format(text, " %s", ir_type_name(text->arena, inst->type));
    print_immediate(text, function->unit, inst);
    if (ir_ops[inst->op].rule == RULE_ACCESS || inst->op == IR_TILE_OPERAND)
        print_access(text, &inst->access);
    for (uint32_t i = 0; i < inst->count; i++)
        text_format(text, " %%%u", inst->args[i]);
    for (uint32_t i = 0; i < COUNT_OF(flag_words); i++)
        if (inst->flags >> i & 1)
            text_format(text, " %s", flag_words[i]);
    if (inst->name) {
        text_put(text, " name");
        put_string(text, inst->name);
    }
}

// The places that the `check` device may have to name.
static void print_position(Text *text, const IrInst *inst, const char **file) {
    if (!inst->position.file || (ir_ops[inst->op].rule != RULE_ACCESS && inst->op != IR_BARRIER))
        return;
    text_format(text, " line %u", inst->position.line);
    if (strcmp(*file, inst->position.file->name) != 0) {
        text_put(text, " file");
        put_string(text, *file = inst->position.file->name);
    }
}

const char *ir_print(const IrFunction *function) {
    Arena *arena = function->unit->arena;
    const IrUnit *unit = function->unit;
    const IrLayout *layout = &function->layout;
    Text text = {.arena = arena};
    print_heading(&text, unit);
    print_formulas(&text, &unit->formulas);
    EACH (site, unit->sites)
        print_site(&text, site);
    for (uint32_t i = 0; i < function->memories.count; i++)
        print_memory(&text, i, &function->memories.items[i]);
    if (layout->mapped || layout->local_size[0]) {
        text_put(&text, "layout");
        put_triple(&text, "local_size", layout->local_size);
        if (layout->mapped)
            text_format(&text, " groups $%u $%u $%u", layout->groups[0], layout->groups[1],
                        layout->groups[2]);
        text_put(&text, "\n");
    }
    uint32_t *depths = NEW_ARRAY(arena, uint32_t, function->count);
    const char *file = "";
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        depths[value] = inst->parent ? depths[inst->parent] + 1 : 0;
        text_repeat(&text, ' ', 2 * (size_t)depths[value]);
        print_instruction(&text, function, value);
        print_position(&text, inst, &file);
        text_put(&text, "\n");
    }
    return text_string(&text);
}
