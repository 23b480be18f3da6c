// Evaluating formulas. This runs on every launch.
#include "artifact/formula.h"

#include "base/integer.h"
#include "base/scalar.h"

#include <string.h>

static const struct {
    const char *spelling;
    uint32_t operands;
} ops[] = {
#define X(name, spelling, operands) {spelling, operands},
    FORMULA_OPS(X)
#undef X
};

const char *formula_spelling(FormulaOp op) {
    return ops[op].spelling;
}

uint32_t formula_operand_count(FormulaOp op) {
    return ops[op].operands;
}

static bool is_end(int64_t a) {
    return a == INT64_MAX || a == INT64_MIN;
}

static int64_t end_toward(bool negative) {
    return negative ? INT64_MIN : INT64_MAX;
}

static int64_t add(int64_t a, int64_t b) {
    int64_t sum;
    if (is_end(a) || is_end(b))
        return is_end(a) ? a : b;
    return __builtin_add_overflow(a, b, &sum) ? end_toward(a < 0) : sum;
}

static int64_t multiply(int64_t a, int64_t b) {
    int64_t product;
    bool overflows = __builtin_mul_overflow(a, b, &product);
    if (overflows || (product != 0 && (is_end(a) || is_end(b))))
        return end_toward((a < 0) != (b < 0));
    return product;
}

static int64_t divide(int64_t a, int64_t b) {
    if (b == 0)
        return 0;
    if (is_end(a))
        return end_toward((a < 0) != (b < 0));
    if (b > 0 && is_power_of_two((uint64_t)b))
        return a >> __builtin_ctzll((uint64_t)b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static int64_t modulo(int64_t a, int64_t b) {
    if (b > 0 && is_power_of_two((uint64_t)b))
        return a & (b - 1);
    int64_t rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline __attribute__((always_inline)) int64_t evaluate(const FormulaNode *node,
                                                              const LaunchFacts *facts,
                                                              const int64_t *values) {
    uint32_t a = node->a, b = node->b;
    switch ((FormulaOp)node->op) {
    case FORMULA_SCALAR:
        return (int64_t)scalar_load(node->c, (const char *)facts->arguments[a].value + b);
    case FORMULA_SHAPE: return facts->arguments[a].shape[b];
    case FORMULA_STRIDE: return facts->arguments[a].stride[b];
    case FORMULA_ORIGIN: return facts->arguments[a].origin;
    case FORMULA_BYTES: return facts->arguments[a].bytes;
    case FORMULA_ADDRESS: return (int64_t)facts->arguments[a].address;
    case FORMULA_REPEATS: return facts->arguments[a].repeats;
    case FORMULA_FORMAT: return facts->arguments[a].format;
    case FORMULA_LEVELS: return facts->arguments[a].levels;
    case FORMULA_FILTERS: return facts->arguments[a].filters;
    case FORMULA_DISJOINT: return facts_disjoint(&facts->arguments[a], &facts->arguments[b]);
    case FORMULA_GRID: return facts->grid[a];
    case FORMULA_LOCAL_SIZE: return facts->local_size[a];
    case FORMULA_TICKET: return facts->ticket;
    case FORMULA_ADD: return add(values[a], values[b]);
    case FORMULA_SUB: return add(values[a], multiply(values[b], -1));
    case FORMULA_MUL: return multiply(values[a], values[b]);
    case FORMULA_DIV: return divide(values[a], values[b]);
    case FORMULA_MOD: return modulo(values[a], values[b]);
    case FORMULA_MIN: return min_of(values[a], values[b]);
    case FORMULA_MAX: return max_of(values[a], values[b]);
    case FORMULA_EQ: return values[a] == values[b];
    case FORMULA_LE: return values[a] <= values[b];
    case FORMULA_AND: return values[a] && values[b];
    case FORMULA_OR: return values[a] || values[b];
    case FORMULA_NOT: return !values[a];
    case FORMULA_SELECT: return values[a] ? values[b] : values[node->c];
    default: return node->value;
    }
}

int64_t formula_evaluate_node(const FormulaNode *node, const LaunchFacts *facts,
                              const int64_t *values) {
    return evaluate(node, facts, values);
}

static void evaluate_from(uint32_t first, const FormulaTable *table, const LaunchFacts *facts,
                          int64_t *values) {
    for (uint32_t i = first; i < table->nodes.count; i++)
        values[i] = evaluate(&table->nodes.items[i], facts, values);
}

void formula_evaluate(const FormulaTable *table, const LaunchFacts *facts, int64_t *values) {
    evaluate_from(0, table, facts, values);
}

size_t formula_memo_bytes(const FormulaTable *table) {
    return table->nodes.count * (sizeof(int64_t) + sizeof(uint32_t) + sizeof(bool));
}

FormulaMemo formula_memo(const FormulaTable *table, const int64_t *values, int64_t *room) {
    uint32_t count = table->nodes.count;
    FormulaMemo memo = {memcpy(room, values, count * sizeof *values), (uint32_t *)(room + count)};
    memo.used = (bool *)(memo.facts + count);
    for (uint32_t i = 0; i < count; i++) {
        const FormulaNode *node = &table->nodes.items[i];
        const uint32_t operands[] = {node->a, node->b, node->c};
        for (uint32_t k = 0; k < COUNT_OF(operands) && k < ops[node->op].operands; k++)
            memo.used[operands[k]] = true;
        if (node->op != FORMULA_CONSTANT && !ops[node->op].operands)
            memo.facts[memo.fact_count++] = i;
    }
    return memo;
}

void formula_evaluate_again(const FormulaTable *table, const FormulaMemo *memo,
                            const LaunchFacts *facts, int64_t *values) {
    memcpy(values, memo->values, table->nodes.count * sizeof *values);
    for (const uint32_t *fact = memo->facts; fact < memo->facts + memo->fact_count; fact++) {
        int64_t value = evaluate(&table->nodes.items[*fact], facts, values);
        if (value == memo->values[*fact])
            continue;
        values[*fact] = value;
        if (memo->used[*fact]) {
            evaluate_from(*fact + 1, table, facts, values);
            return;
        }
    }
}
