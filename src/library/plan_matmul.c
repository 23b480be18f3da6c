// Chooses among the ways to multiply matrices, by their type and sizes.
#include "library/planning.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "base/template.h"

enum { THREADS = 256 };
// A multiprocessor wants this many results to work on, and a slice at least this many terms.
enum { RESULTS_PER_UNIT = 4096, SLICE_DEPTH = 64, MOST_SLICES = 128 };

typedef struct {
    Planning *p;
    Formula batches, m, n, k;
} Product;

static void write_text(Planning *p) {
    const Recipe *recipe = p->recipe;
    plan_begin_text(p, THREADS);
    TEMPLATE(&p->source, "library/prelude.in", "epilogue", "sum",
             kernel_type_name(number_for(recipe->form.element)), "product",
             kernel_type_name(recipe->form.payload), "result",
             kernel_type_name(recipe->form.result), "epilogue",
             recipe->epilogue ?: "return product;");
    plan_define_number(p, "LOGICAL", recipe->form.element == MOTIF_BOOL);
    plan_define_number(p, "BATCHED", recipe->form.batched);
    plan_define_number(p, "A_TRANSPOSED", recipe->form.transposed[0]);
    plan_define_number(p, "B_TRANSPOSED", recipe->form.transposed[1]);
    plan_include(p, "matmul");
}

// 1 where one item for each result is enough.
static Formula slices_wanted(const Product *t) {
    Planning *p = t->p;
    if (p->on_cpu || p->recipe->form.batched)
        return FORMULA_TRUE;
    Formula room = plan_constant(p, (int64_t)p->target->compute_units * RESULTS_PER_UNIT);
    Formula slices =
        F(p, MIN, F(p, DIV, room, F(p, MUL, t->m, t->n)), F_WITH(p, DIV, t->k, SLICE_DEPTH));
    return plan_select(p, F_WITH(p, LE, t->k, 4 * SLICE_DEPTH), FORMULA_TRUE,
                       F_WITH(p, MAX, F_WITH(p, MIN, slices, MOST_SLICES), 1));
}

static void multiply_in_slices(const Product *t, Formula when, Formula wanted) {
    Planning *p = t->p;
    Formula depth = F_WITH(p, MUL, F_WITH(p, DIV, F(p, DIV, t->k, wanted), 16), 16);
    Formula whole = F(p, DIV, t->k, depth), rest = F(p, MOD, t->k, depth);
    Formula slices = plan_divide_up(p, t->k, depth), results = F(p, MUL, t->m, t->n);
    plan_scratch(p, "parts", number_for(p->recipe->form.element),
                 F(p, MUL, when, F(p, MUL, slices, results)));
    plan_number(p, "first", FORMULA_FALSE);
    plan_number(p, "start", FORMULA_FALSE);
    plan_number(p, "depth", depth);
    plan_launch(p, "multiply_slices", when, t->n, t->m, whole);
    plan_number(p, "first", whole);
    plan_number(p, "start", F(p, SUB, t->k, rest));
    plan_number(p, "depth", rest);
    plan_launch(p, "multiply_slices", F(p, AND, when, F(p, LE, FORMULA_TRUE, rest)), t->n, t->m,
                FORMULA_TRUE);
    plan_number(p, "results", results);
    plan_number(p, "slices", slices);
    plan_launch(p, "add_slices", when, results, FORMULA_TRUE, FORMULA_TRUE);
}

static void multiply_plainly(const Product *t, Formula when) {
    Planning *p = t->p;
    Formula slices = slices_wanted(t), whole = F_WITH(p, EQ, slices, 1);
    plan_launch(p, "multiply", F(p, AND, when, whole), t->n, t->m, t->batches);
    if (whole != FORMULA_TRUE)
        multiply_in_slices(t, F(p, AND, when, F(p, NOT, whole, 0)), slices);
}

void plan_matmul(Planning *p) {
    write_text(p);
    plan_compile(p);
    Product t = {p, plan_size(p, "batches"), plan_size(p, "m"), plan_size(p, "n"),
                 plan_size(p, "k")};
    multiply_plainly(&t, FORMULA_TRUE);
}
