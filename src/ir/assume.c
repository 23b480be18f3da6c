#include "ir/assume.h"

static int64_t sampled(IrUnit *unit, Formula f) {
    while (unit->sampled.count <= f) {
        const FormulaNode *node = &unit->formulas.nodes.items[unit->sampled.count];
        PUSH(unit->arena, unit->sampled,
             formula_evaluate_node(node, unit->sample, unit->sampled.items));
    }
    return unit->sampled.items[f];
}

int64_t ir_sample(IrUnit *unit, Formula value, int64_t otherwise) {
    int64_t constant;
    if (formula_is_constant(&unit->formulas, value, &constant))
        return constant;
    return unit->sample ? sampled(unit, value) : otherwise;
}

// A fact's parts may be shared, and their chain as long as the kernel, so each is visited once and
// without recursion.
static void conjoin(FormulaTable *table, Formula *all, Map *known, Formula fact) {
    LIST(Formula) parts = {0};
    PUSH(table->arena, parts, fact);
    while (parts.count) {
        Formula part = parts.items[--parts.count];
        FormulaNode node = table->nodes.items[part];
        if (map_insert(table->arena, known, &part, sizeof part)->number++)
            continue;
        if (node.op == FORMULA_AND) {
            PUSH(table->arena, parts, node.b);
            PUSH(table->arena, parts, node.a);
        } else {
            *all = formula(table, FORMULA_AND, *all, part);
        }
    }
}

void ir_require(IrUnit *unit, Formula fact) {
    conjoin(&unit->formulas, &unit->condition, &unit->required, fact);
}

void ir_require_countable(IrUnit *unit, const IrMemory *buffer, Formula before, uint32_t size) {
    FormulaTable *formulas = &unit->formulas;
    Formula bytes = formula(formulas, FORMULA_BYTES, buffer->parameter, 0);
    Formula end = formula(formulas, FORMULA_ADD, before, bytes);
    ir_require(unit, formula_with(formulas, FORMULA_LE, end, (int64_t)size << 31));
}

bool ir_could_assume(IrUnit *unit, Formula fact) {
    if (unit->speculation == SPECULATE_NOTHING && !formula_is_constant(&unit->formulas, fact, NULL))
        return false;
    return ir_sample(unit, fact, true) != 0;
}

bool ir_prefer(IrUnit *unit, Formula fact, bool otherwise) {
    bool holds = ir_sample(unit, fact, otherwise) != 0;
    if (unit->sample && unit->speculation != SPECULATE_NOTHING)
        conjoin(&unit->formulas, &unit->preference, &unit->preferred,
                holds ? fact : formula(&unit->formulas, FORMULA_NOT, fact, 0));
    return holds;
}

bool ir_assume(IrUnit *unit, Formula fact) {
    if (!ir_could_assume(unit, fact)) {
        ir_prefer(unit, fact, false);
        return false;
    }
    ir_require(unit, fact);
    return true;
}

void ir_explain(IrUnit *unit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_with(&unit->explanation, format, arguments);
    va_end(arguments);
    text_put(&unit->explanation, "\n");
}
