#include "library/planning.h"

#include "base/scalar.h"

enum { THREADS = 256, LOCAL_BINS = 4096, PER_ITEM = 16, TILES = 128, CHUNKS_PER_CORE = 4 };

void plan_histogram(Planning *p) {
    motif_scalar number = number_for(p->recipe->form.element);
    plan_begin_text(p, THREADS);
    plan_define(p, "Number", "%s", kernel_type_name(number));
    plan_define(p, "Guess", "%s", number == MOTIF_F64 ? "double" : "float");
    plan_define_number(p, "LOCAL_BINS", LOCAL_BINS);
    bool of_bytes = scalar_size(p->recipe->form.element) == 1;
    plan_define_number(p, "OF_BYTES", of_bytes);
    plan_define_number(p, "READS_BYTES", of_bytes && !p->recipe->element);
    if (p->on_cpu)
        plan_define(p, "ON_CPU", " ");
    plan_include(p, "histogram");
    plan_compile(p);

    uint32_t tile = p->threads * PER_ITEM;
    Formula count = plan_length(p), bins = plan_count(p, "out"),
            few = F_WITH(p, LE, bins, LOCAL_BINS);
    Formula span = F_WITH(p, MUL, plan_tiles_per_group(p, count, tile, TILES), tile);
    if (p->on_cpu) // each group ends with an atomic for every bin
        span = F(p, MAX, span,
                 F_WITH(p, DIV, count, CHUNKS_PER_CORE * (int64_t)p->target->compute_units));
    plan_require(p, F(p, EQ, plan_count(p, "edges"), F_WITH(p, ADD, bins, 1)),
                 "there must be one more edge than bins");
    plan_number(p, "count", count);
    plan_number(p, "span", span);
    plan_number(p, "bins", bins);
    plan_zero(p, "out", FORMULA_TRUE);
    plan_groups(p, "count_in_group", few, plan_divide_up(p, count, span));
    plan_groups(p, "count_directly", F(p, NOT, few, 0), plan_divide_up(p, count, span));
}
