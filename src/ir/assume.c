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

// `all` is a chain, each link of which adds one part, and is newer than its parts.
static bool includes(const FormulaTable *table, Formula all, Formula fact) {
    const FormulaNode *nodes = table->nodes.items;
    while (all > fact && nodes[all].op == FORMULA_AND) {
        Formula a = nodes[all].a, b = nodes[all].b;
        if (a == fact || b == fact)
            return true;
        all = nodes[a].op == FORMULA_AND ? a : b;
    }
    return all == fact;
}

// A fact may be a chain as long as the kernel, so this keeps its own stack.
static void conjoin(FormulaTable *table, Formula *all, Formula fact) {
    LIST(Formula) parts = {0};
    PUSH(table->arena, parts, fact);
    while (parts.count) {
        Formula part = parts.items[--parts.count];
        FormulaNode node = table->nodes.items[part];
        if (includes(table, *all, part))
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
    conjoin(&unit->formulas, &unit->condition, fact);
}

bool ir_could_assume(IrUnit *unit, Formula fact) {
    if (unit->speculation == SPECULATE_NOTHING && !formula_is_constant(&unit->formulas, fact, NULL))
        return false;
    return ir_sample(unit, fact, true) != 0;
}

bool ir_prefer(IrUnit *unit, Formula fact, bool otherwise) {
    bool holds = ir_sample(unit, fact, otherwise) != 0;
    if (unit->sample && unit->speculation != SPECULATE_NOTHING)
        conjoin(&unit->formulas, &unit->preference,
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
