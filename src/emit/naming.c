#include "emit/naming.h"

bool is_word_character(char c) {
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}

const char *plain_name(Arena *arena, const char *wish, size_t limit) {
    Text text = {.arena = arena};
    bool gap = false;
    for (const uint8_t *at = (const uint8_t *)wish; *at && text.size < limit; at++) {
        if (*at < 0x80 && (*at == '_' || !is_word_character((char)*at))) {
            gap = text.size > 0;
            continue;
        }
        text_append(&text, "_", gap);
        gap = false;
        if (*at < 0x80) {
            text_append(&text, at, 1);
            continue;
        }
        uint32_t point = *at & (*at >= 0xf0 ? 0x07 : *at >= 0xe0 ? 0x0f : 0x1f);
        while (utf8_continues((char)at[1]))
            point = point << 6 | (*++at & 0x3f);
        text_format(&text, "u%04X", point);
    }
    return text_string(&text);
}

// Appends the way from a value of `type` to the scalar at `offset`, as in "_position_x".
static void put_member(Text *text, const motif_type *type, uint32_t offset) {
    while (type->field_count) {
        const motif_field *field = &type->fields[type->field_count - 1];
        while (field > type->fields && field->offset > offset)
            field--;
        offset -= field->offset;
        type = field->type;
        text_format(text, "_%s", field->name);
        if (field->count)
            text_format(text, "%u", offset / type->size);
        offset %= type->size;
    }
    uint32_t number = offset / scalar_size(type->scalar);
    if (type->rows > 1 || type->columns > 4)
        text_format(text, "_%u", number);
    else if (type->columns > 1)
        text_format(text, "_%c", "xyzw"[number & 3]);
}

const char *uniform_name(const IrUnit *unit, Formula formula) {
    const FormulaNode *node = &unit->formulas.nodes.items[formula];
    const char *fact = formula_spelling(node->op);
    if (node->op == FORMULA_GRID || node->op == FORMULA_LOCAL_SIZE)
        return arena_format(unit->arena, "%s_%c", fact, "xyz"[node->a]);
    bool of_image = node->op == FORMULA_FORMAT || node->op == FORMULA_LEVELS;
    if (!of_image && (node->op < FORMULA_SCALAR || node->op > FORMULA_REPEATS))
        return node->op == FORMULA_TICKET ? fact : "derived";

    const motif_parameter *parameter = &unit->signature.parameters[node->a];
    Text text = {.arena = unit->arena};
    text_put(&text, parameter->name);
    if (node->op == FORMULA_SCALAR)
        put_member(&text, parameter->type, node->b);
    else if (node->op == FORMULA_SHAPE && parameter->rank == 1)
        text_put(&text, "_length");
    else if (node->op <= FORMULA_STRIDE)
        text_format(&text, "_%s%u", fact, node->b);
    else
        text_format(&text, "_%s", fact);
    return text_string(&text);
}
