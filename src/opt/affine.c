// The arithmetic of affine forms, and their way to formulas and back to instructions.
#include "opt/affine.h"

#include "base/integer.h"

#include <stdlib.h>

// Past these a form is of no use to anyone, and the limits keep its arithmetic exact.
enum { MAX_TERMS = 24, MAX_FACTS = 4, MAX_FORMULA_DEPTH = 8 };
#define MAX_MULTIPLE ((int64_t)1 << 56)

static const Affine unknown = {.unknown = true};

static bool comes_before(const Term *a, const Term *b) {
    return a->atom != b->atom ? a->atom < b->atom : a->factor < b->factor;
}

// *sum += a * b, unless that is too large.
static bool accumulate(int64_t *sum, int64_t a, int64_t b) {
    int64_t product;
    return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(*sum, product, sum) &&
           *sum > -MAX_MULTIPLE && *sum < MAX_MULTIPLE;
}

static Affine single(IrUnit *unit, Term term) {
    if (!term.multiple || (!term.atom && term.factor == FORMULA_TRUE))
        return affine_constant(term.multiple);
    return (Affine){.terms = arena_copy(unit->arena, &term, sizeof term), .count = 1};
}

Affine affine_atom(IrUnit *unit, IrValue atom) {
    return single(unit, (Term){1, FORMULA_TRUE, atom});
}

Affine affine_add(IrUnit *unit, Affine a, int64_t scale, Affine b) {
    if (a.unknown || b.unknown || !accumulate(&a.constant, scale, b.constant))
        return unknown;
    if (!b.count || !scale)
        return a;
    Term terms[2 * MAX_TERMS];
    uint32_t count = 0;
    for (uint32_t i = 0, j = 0; i < a.count || j < b.count;) {
        bool left = j == b.count || (i < a.count && !comes_before(&b.terms[j], &a.terms[i]));
        bool right = i == a.count || (j < b.count && !comes_before(&a.terms[i], &b.terms[j]));
        Term term = left ? a.terms[i++] : (Term){0, b.terms[j].factor, b.terms[j].atom};
        if (right && !accumulate(&term.multiple, scale, b.terms[j++].multiple))
            return unknown;
        if (term.multiple)
            terms[count++] = term;
    }
    if (count > MAX_TERMS)
        return unknown;
    a.terms = arena_copy(unit->arena, terms, count * sizeof(Term));
    a.count = count;
    return a;
}

typedef struct {
    Formula facts[2 * MAX_FACTS];
    uint32_t count;
} Product;

// Keeps the facts in order, so that equal products are one formula.
static void gather_facts(const FormulaTable *table, Formula factor, Product *product) {
    FormulaNode node = table->nodes.items[factor];
    if (node.op == FORMULA_MUL) {
        gather_facts(table, node.a, product);
        gather_facts(table, node.b, product);
    } else if (factor != FORMULA_TRUE) {
        uint32_t at = product->count++;
        for (; at > 0 && product->facts[at - 1] > factor; at--)
            product->facts[at] = product->facts[at - 1];
        product->facts[at] = factor;
    }
}

static Affine multiply_terms(IrUnit *unit, Term a, Term b) {
    Product product = {0};
    gather_facts(&unit->formulas, a.factor, &product);
    gather_facts(&unit->formulas, b.factor, &product);
    Term term = {0, FORMULA_TRUE, a.atom ? a.atom : b.atom};
    if (product.count > MAX_FACTS || !accumulate(&term.multiple, a.multiple, b.multiple))
        return unknown;
    for (uint32_t i = 0; i < product.count; i++)
        term.factor = formula(&unit->formulas, FORMULA_MUL, term.factor, product.facts[i]);
    return single(unit, term);
}

Affine affine_multiply(IrUnit *unit, Affine a, Affine b) {
    if (a.unknown || b.unknown || (!affine_is_uniform(a) && !affine_is_uniform(b)))
        return unknown;
    Affine sum = affine_add(unit, affine_constant(0), a.constant, b);
    a.constant = 0;
    sum = affine_add(unit, sum, b.constant, a);
    for (uint32_t i = 0; i < a.count; i++)
        for (uint32_t j = 0; j < b.count && !sum.unknown; j++)
            sum = affine_add(unit, sum, 1, multiply_terms(unit, a.terms[i], b.terms[j]));
    return sum;
}

static Affine expand(IrUnit *unit, Formula f, uint32_t depth) {
    FormulaNode node = unit->formulas.nodes.items[f];
    if (node.op == FORMULA_CONSTANT)
        return affine_add(unit, affine_constant(0), 1, affine_constant(node.value));
    if (node.op != FORMULA_ADD && node.op != FORMULA_SUB && node.op != FORMULA_MUL)
        return single(unit, (Term){1, f, IR_NONE});
    if (depth == MAX_FORMULA_DEPTH)
        return unknown;
    Affine a = expand(unit, node.a, depth + 1), b = expand(unit, node.b, depth + 1);
    if (node.op == FORMULA_MUL)
        return affine_multiply(unit, a, b);
    return affine_add(unit, a, node.op == FORMULA_ADD ? 1 : -1, b);
}

Affine affine_from_formula(IrUnit *unit, Formula f) {
    return expand(unit, f, 0);
}

bool affine_is_uniform(Affine a) {
    return !a.unknown && (!a.count || !a.terms[a.count - 1].atom);
}

bool affine_is_constant(Affine a, int64_t *constant) {
    if (constant)
        *constant = a.constant;
    return !a.unknown && !a.count;
}

bool affine_equal(Affine a, Affine b) {
    if (a.unknown || b.unknown || a.count != b.count || a.constant != b.constant)
        return false;
    for (uint32_t i = 0; i < a.count; i++) {
        const Term *x = &a.terms[i], *y = &b.terms[i];
        if (x->multiple != y->multiple || x->factor != y->factor || x->atom != y->atom)
            return false;
    }
    return true;
}

Affine affine_coefficient(IrUnit *unit, Affine a, IrValue atom) {
    Affine sum = {.constant = atom ? 0 : a.constant, .unknown = a.unknown};
    for (const Term *term = a.terms; a.count--; term++)
        if (term->atom == atom)
            sum = affine_add(unit, sum, 1, single(unit, (Term){term->multiple, term->factor}));
    return sum;
}

Formula affine_formula(IrUnit *unit, Affine a) {
    FormulaTable *table = &unit->formulas;
    Formula sums[2] = {FORMULA_FALSE, FORMULA_FALSE}; // what is added, and what is subtracted
    for (uint32_t i = 0; i < a.count; i++) {
        Term term = a.terms[i];
        Formula part = formula_with(table, FORMULA_MUL, term.factor, llabs(term.multiple));
        sums[term.multiple < 0] = formula(table, FORMULA_ADD, sums[term.multiple < 0], part);
    }
    Formula total = formula_with(table, FORMULA_ADD, sums[0], a.constant);
    return formula(table, FORMULA_SUB, total, sums[1]);
}

Formula affine_divisible(IrUnit *unit, Affine a, int64_t divisor) {
    FormulaTable *table = &unit->formulas;
    Formula all = !a.unknown && a.constant % divisor == 0;
    for (uint32_t i = 0; i < a.count; i++) {
        Term term = a.terms[i];
        int64_t missing = divisor / min_of(divisor, term.multiple & -term.multiple);
        Formula rest = formula_with(table, FORMULA_MOD, term.factor, missing);
        all = formula(table, FORMULA_AND, all, formula(table, FORMULA_EQ, rest, FORMULA_FALSE));
    }
    return unit->ragged ? all == FORMULA_TRUE : all;
}

// Multiplies facts in the kernel, since a uniform for each product could fill the push constants.
static IrValue emit_factor(IrBuilder *b, Term term) {
    Product product = {0};
    gather_facts(&b->unit->formulas, term.factor, &product);
    IrValue value = ir_i32(b, 1);
    for (uint32_t i = 0; i < product.count; i++)
        value = ir_binary(b, IR_MUL, value, ir_fact(b, MOTIF_I32, product.facts[i]));
    return ir_with(b, IR_MUL, value, (int32_t)term.multiple);
}

IrValue affine_emit(IrBuilder *b, Affine a, const IrValue *map) {
    // Older values first, so that the sum of what a loop leaves unchanged can be hoisted, but the
    // uniform terms last, so that neighbouring rows share the rest.
    Term terms[MAX_TERMS];
    uint32_t count = 0;
    for (; count < a.count; count++) {
        Term term = a.terms[count];
        term.atom = term.atom ? ir_convert(b, MOTIF_I32, map[term.atom]) : UINT32_MAX;
        uint32_t at = count;
        for (; at > 0 && comes_before(&term, &terms[at - 1]); at--)
            terms[at] = terms[at - 1];
        terms[at] = term;
    }
    IrValue sum = ir_i32(b, 0);
    for (uint32_t i = 0; i < count; i++) {
        Term term = terms[i];
        IrOp op = term.multiple < 0 ? IR_SUB : IR_ADD;
        term.multiple = llabs(term.multiple);
        IrValue part = emit_factor(b, term);
        if (term.atom != UINT32_MAX)
            part = ir_binary(b, IR_MUL, term.atom, part);
        sum = ir_binary(b, op, sum, part);
    }
    return ir_with(b, IR_ADD, sum, (int32_t)a.constant);
}
