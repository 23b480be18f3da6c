// Formulas in the user's own terms, for explanations.
#include "ir/text.h"

#include <inttypes.h>

typedef struct {
    const char *symbol;
    int precedence;
} Infix;

static const Infix infixes[FORMULA_OP_COUNT] = {
    [FORMULA_OR] = {" or ", 1}, [FORMULA_AND] = {" and ", 2}, [FORMULA_EQ] = {" == ", 3},
    [FORMULA_LE] = {" <= ", 3}, [FORMULA_ADD] = {" + ", 4},   [FORMULA_SUB] = {" - ", 4},
    [FORMULA_MUL] = {" * ", 5}, [FORMULA_DIV] = {" // ", 5},  [FORMULA_MOD] = {" % ", 5}};

static void describe_fact(Text *text, const IrUnit *unit, const FormulaNode *node) {
    if (node->op == FORMULA_CONSTANT) {
        text_format(text, "%" PRId64, node->value);
        return;
    }
    if (node->op >= FORMULA_GRID && node->op <= FORMULA_TICKET) {
        text_format(text, "%s[%u]", formula_spelling(node->op), node->a);
        return;
    }
    const motif_parameter *parameters = unit->signature.parameters, *first = &parameters[node->a];
    if (node->op == FORMULA_SCALAR)
        text_format(text, node->b ? "%s (at byte %u)" : "%s", first->name, node->b);
    else if (node->op == FORMULA_SHAPE && first->rank <= 1)
        text_format(text, "len(%s)", first->name);
    else if (node->op == FORMULA_SHAPE || node->op == FORMULA_STRIDE)
        text_format(text, "%s.%s[%u]", first->name, formula_spelling(node->op), node->b);
    else if (node->op == FORMULA_DISJOINT)
        text_format(text, "disjoint(%s, %s)", first->name, parameters[node->b].name);
    else
        text_format(text, "%s(%s)", formula_spelling(node->op), first->name);
}

// Shared parts are written out each time, so a long formula is cut short. Each level takes a
// little of the room that is left, which bounds the depth too.
static void describe(Text *text, const IrUnit *unit, Formula f, int context, int64_t limit) {
    const FormulaNode *node = &unit->formulas.nodes.items[f];
    const Formula operands[] = {node->a, node->b, node->c};
    uint32_t count = formula_operand_count(node->op);
    Infix infix = infixes[node->op];
    limit -= 4;
    if ((int64_t)text->size > limit) {
        text_put(text, "...");
    } else if (!count) {
        describe_fact(text, unit, node);
    } else if (infix.symbol) {
        text_put(text, infix.precedence < context ? "(" : "");
        describe(text, unit, node->a, infix.precedence, limit);
        text_put(text, infix.symbol);
        describe(text, unit, node->b, infix.precedence + (infix.precedence > 2), limit);
        text_put(text, infix.precedence < context ? ")" : "");
    } else {
        text_put(text, formula_spelling(node->op));
        for (uint32_t i = 0; i < count && i < COUNT_OF(operands); i++) {
            text_put(text, i ? ", " : "(");
            describe(text, unit, operands[i], 0, limit);
        }
        text_put(text, ")");
    }
}

void ir_describe_formula(Text *text, const IrUnit *unit, Formula formula) {
    describe(text, unit, formula, 0, (int64_t)text->size + 2000);
}
