// Building formulas, with the folding that keeps them short enough to test on every launch.
#include "artifact/formula.h"

static Formula intern(FormulaTable *table, FormulaNode node) {
    MapValue *slot = map_insert(table->arena, &table->known, &node, sizeof node);
    if (!slot->number) {
        PUSH(table->arena, table->nodes, node);
        slot->number = table->nodes.count;
    }
    return (Formula)slot->number - 1;
}

Formula formula_constant(FormulaTable *table, int64_t value) {
    return intern(table, (FormulaNode){.op = FORMULA_CONSTANT, .value = value});
}

FormulaTable formula_table(Arena *arena) {
    FormulaTable table = {.arena = arena};
    formula_constant(&table, 0);
    formula_constant(&table, 1);
    return table;
}

bool formula_is_constant(const FormulaTable *table, Formula f, int64_t *value) {
    const FormulaNode *node = &table->nodes.items[f];
    if (value)
        *value = node->value;
    return node->op == FORMULA_CONSTANT;
}

static bool commutes(FormulaOp op) {
    return op == FORMULA_ADD || op == FORMULA_MUL || op == FORMULA_MIN || op == FORMULA_MAX ||
           op == FORMULA_EQ || op == FORMULA_AND || op == FORMULA_OR;
}

static bool folds(const FormulaTable *table, FormulaNode node, int64_t *result) {
    uint32_t count = formula_operand_count(node.op);
    const Formula operands[] = {node.a, node.b, node.c};
    int64_t values[3] = {0};
    for (uint32_t i = 0; i < count && i < COUNT_OF(operands); i++)
        if (!formula_is_constant(table, operands[i], &values[i]))
            return false;
    *result = count ? formula_evaluate_node(&(FormulaNode){node.op, 0, 1, 2}, NULL, values) : 0;
    return count > 0;
}

enum { NO_FORMULA = -1 };

static int64_t identity(const FormulaTable *table, FormulaNode node) {
    const Formula zero = FORMULA_FALSE, one = FORMULA_TRUE, a = node.a, b = node.b;
    const int64_t none = NO_FORMULA;
    switch ((FormulaOp)node.op) {
    case FORMULA_ADD: return b == zero ? a : none;
    case FORMULA_SUB: return b == zero ? a : a == b ? zero : none;
    case FORMULA_MUL:
    case FORMULA_DIV: return b == one ? a : b == zero ? zero : none;
    case FORMULA_MOD: return b == one ? zero : none;
    case FORMULA_MIN:
    case FORMULA_MAX: return a == b ? a : none;
    case FORMULA_EQ:
    case FORMULA_LE: return a == b ? one : none;
    case FORMULA_AND: return a == b || b == one ? a : b == zero ? zero : none;
    case FORMULA_OR: return a == b || b == zero ? a : b == one ? one : none;
    case FORMULA_NOT:
        return table->nodes.items[a].op == FORMULA_NOT ? table->nodes.items[a].a : none;
    case FORMULA_SELECT: return a == one || b == node.c ? b : a == zero ? node.c : none;
    default: return none;
    }
}

// A constant goes second, and otherwise the older operand first.
static bool out_of_order(const FormulaTable *table, FormulaNode node) {
    return !formula_is_constant(table, node.b, NULL) &&
           (formula_is_constant(table, node.a, NULL) || node.a > node.b);
}

Formula formula_add_node(FormulaTable *table, FormulaNode node) {
    int64_t value;
    if (folds(table, node, &value))
        return formula_constant(table, value);
    if (commutes(node.op) && out_of_order(table, node))
        node = (FormulaNode){.op = node.op, .a = node.b, .b = node.a};
    int64_t same = identity(table, node);
    return same == NO_FORMULA ? intern(table, node) : (Formula)same;
}

Formula formula(FormulaTable *table, FormulaOp op, uint32_t a, uint32_t b) {
    return formula_add_node(table, (FormulaNode){.op = op, .a = a, .b = b});
}

Formula formula_scalar(FormulaTable *table, uint32_t parameter, uint32_t offset,
                       motif_scalar type) {
    return intern(table, (FormulaNode){FORMULA_SCALAR, parameter, offset, type});
}

Formula formula_select(FormulaTable *table, Formula condition, Formula then, Formula otherwise) {
    return formula_add_node(table, (FormulaNode){FORMULA_SELECT, condition, then, otherwise});
}

Formula formula_with(FormulaTable *table, FormulaOp op, Formula a, int64_t constant) {
    return formula(table, op, a, formula_constant(table, constant));
}

Formula formula_divide_up(FormulaTable *table, Formula a, Formula b) {
    Formula slack = formula_with(table, FORMULA_SUB, b, 1);
    return formula(table, FORMULA_DIV, formula(table, FORMULA_ADD, a, slack), b);
}

// A chain of formulas may be as long as the kernel, so this keeps its own stack.
Formula formula_import(FormulaTable *table, const FormulaTable *from, Formula f, Formula *copies) {
    LIST(Formula) waiting = {0};
    for (Formula next = f; !copies[f];) {
        FormulaNode node = from->nodes.items[next];
        Formula *operands[] = {&node.a, &node.b, &node.c};
        uint32_t count = formula_operand_count(node.op), i = 0;
        for (; i < count && i < COUNT_OF(operands) && copies[*operands[i]]; i++)
            *operands[i] = copies[*operands[i]] - 1;
        if (i < count && i < COUNT_OF(operands)) {
            PUSH(table->arena, waiting, next);
            next = *operands[i];
        } else {
            copies[next] = formula_add_node(table, node) + 1;
            next = waiting.count ? waiting.items[--waiting.count] : f;
        }
    }
    return copies[f] - 1;
}
