// The plans of reductions, scans and selection, and the operators that they share.
#include "library/planning.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "base/template.h"

enum { THREADS = 256, PER_ITEM = 16, GPU_TILES = 16, CPU_TILES = 128, SPAN = 256 };

// --- Operators.

static const char *extreme_of(Planning *p, motif_scalar number, bool highest) {
    if (scalar_is_float(number))
        return highest ? "INFINITY" : "-INFINITY";
    uint64_t bits = highest ? scalar_highest(number) : scalar_lowest(number);
    if (scalar_size(number) == 4)
        return arena_format(p->arena, "%uu", (uint32_t)bits);
    return arena_format(p->arena, "%lluul", (unsigned long long)bits);
}

static void define_plain(Planning *p, Operation operation, motif_scalar number) {
    static const struct {
        const char *expression, *identity;
    } plain[] = {[OPERATION_SUM] = {"a + b", "0"},    [OPERATION_MEAN] = {"a + b", "0"},
                 [OPERATION_PROD] = {"a * b", "1"},   [OPERATION_MIN] = {"minimum(a, b)"},
                 [OPERATION_MAX] = {"maximum(a, b)"}, [OPERATION_AND] = {"a & b", "-1"},
                 [OPERATION_OR] = {"a | b", "0"},     [OPERATION_XOR] = {"a ^ b", "0"}};
    bool selects = p->recipe->form.primitive == PRIMITIVE_SELECT;
    plan_define(p, "PLAIN_OPERATOR", "%s", plain[operation].expression);
    const char *identity =
        plain[operation].identity ?: extreme_of(p, number, operation == OPERATION_MIN);
    // Adding +0 would lose the sign of a running sum that is -0.
    if (operation == OPERATION_SUM && scalar_is_float(number) &&
        p->recipe->form.primitive == PRIMITIVE_SCAN && !p->recipe->form.exclusive)
        identity = "-0.0f";
    plan_define(p, "IDENTITY", "%s", identity);
    plan_define(p, "LIFTED", "%s", selects ? "is_chosen" : "element");
}

static void define_user(Planning *p) {
    const Recipe *recipe = p->recipe;
    const char *type = kernel_type_name(recipe->form.element);
    uint32_t components = recipe->form.components;
    plan_define_number(p, "COMPONENTS", components);
    plan_define(p, "ORDERED", " ");
    TEMPLATE(&p->source, "library/prelude.in", "operator", "type",
             components > 1 ? arena_format(p->arena, "%s%u", type, components) : type, "expression",
             recipe->user.function ? arena_format(p->arena, "%s(a, b)", recipe->user.function)
                                   : recipe->user.op);
}

static motif_scalar number_of(const Recipe *recipe) {
    motif_scalar element = recipe->form.element;
    if (recipe->form.primitive == PRIMITIVE_SELECT)
        return MOTIF_I32;
    bool averages = recipe->form.operation == OPERATION_MEAN;
    return averages && scalar_size(element) == 8 ? MOTIF_F64 : number_for(element);
}

static ValueLayout plan_combining(Planning *p) {
    const Recipe *recipe = p->recipe;
    Operation operation = recipe->form.operation;
    motif_scalar number = number_of(recipe), result = recipe->form.result;
    ValueLayout layout = {scalar_integer(scalar_size(number), false), 2};
    plan_define(p, "Number", "%s", kernel_type_name(number));
    plan_define(p, "Word", "%s", kernel_type_name(layout.word));
    plan_define(p, "Result", "%s", kernel_type_name(result));
    plan_define(p, "TO_NUMBER", "as_%s", kernel_type_name(number));
    plan_define(p, "TO_WORD", "as_%s", kernel_type_name(layout.word));
    if (operation == OPERATION_MEAN)
        plan_define(p, "MEAN", " ");
    if (recipe->form.keeps_winner)
        plan_define(p, "KEEPS_WINNER", " ");

    if (operation == OPERATION_USER) {
        define_user(p);
        layout.parts = recipe->form.components + 1U;
    } else if (operation == OPERATION_ARGMIN || operation == OPERATION_ARGMAX) {
        plan_define(p, "BEATS", "%s", operation == OPERATION_ARGMIN ? "<" : ">");
        plan_define(p, "HOLDS", "%s", operation == OPERATION_ARGMIN ? "<=" : ">=");
        plan_define(p, "IDENTITY", "%s", extreme_of(p, number, operation == OPERATION_ARGMIN));
    } else if (scalar_is_integer(number) &&
               (operation == OPERATION_MEAN || scalar_size(result) > scalar_size(number))) {
        plan_define(p, "WIDE_SUM", " ");
    } else {
        define_plain(p, operation, number);
        layout.parts = 1;
    }
    plan_define_number(p, "PARTS", layout.parts);
    plan_define_number(p, "RUNS", PER_ITEM / p->run);
    plan_include(p, "combine");
    return layout;
}

// --- Reductions.

typedef struct {
    Planning *p;
    ValueLayout layout;
    Formula outer, inner;
    Formula count; // of the values that are left along the axis
    Formula when;
} Passes;

static uint32_t most_tiles(const Planning *p) {
    return p->on_cpu ? CPU_TILES : GPU_TILES;
}

static Formula begin_pass(Passes *passes, Formula span) {
    Planning *p = passes->p;
    Formula parts = plan_divide_up(p, passes->count, span), last = F_WITH(p, LE, parts, 1);
    Formula words = F_WITH(p, MUL, F(p, MUL, parts, F(p, MUL, passes->outer, passes->inner)),
                           passes->layout.parts);
    plan_number(p, "count", passes->count);
    plan_number(p, "last", last);
    plan_scratch(p, "partials", passes->layout.word,
                 plan_select(p, F(p, AND, passes->when, F(p, NOT, last, 0)), words, FORMULA_FALSE));
    return parts;
}

static void end_pass(Passes *passes, Formula parts) {
    Planning *p = passes->p;
    plan_alias(p, "earlier", "partials");
    passes->count = parts;
    passes->when = F(p, AND, passes->when, F(p, NOT, F_WITH(p, LE, parts, 1), 0));
}

// Three passes cover any length, since a stretch can have thousands of values.
static void plan_rows(Passes passes) {
    Planning *p = passes.p;
    uint32_t tile = p->threads * PER_ITEM;
    for (int pass = 0; pass < 3; pass++) {
        Formula tiles =
            pass ? F_WITH(p, MIN, plan_divide_up(p, passes.count, plan_constant(p, tile)),
                          most_tiles(p))
                 : plan_tiles_per_group(p, F(p, MUL, passes.count, passes.outer), tile,
                                        most_tiles(p));
        Formula parts = begin_pass(&passes, F_WITH(p, MUL, tiles, tile));
        plan_number(p, "tiles", tiles);
        // A single row is aligned whatever its length.
        plan_number(p, "pitch",
                    plan_select(p, F_WITH(p, LE, passes.outer, 1), FORMULA_FALSE, passes.count));
        plan_launch(p, pass ? "reduce_partials" : "reduce_input", passes.when,
                    F_WITH(p, MUL, parts, p->threads), passes.outer, FORMULA_TRUE);
        end_pass(&passes, parts);
    }
}

static void plan_columns(Passes passes) {
    Planning *p = passes.p;
    for (int64_t covered = 1; covered <= INT32_MAX; covered *= SPAN) {
        Formula parts = begin_pass(&passes, plan_constant(p, SPAN));
        plan_launch(p, covered > 1 ? "reduce_partial_columns" : "reduce_input_columns", passes.when,
                    passes.inner, parts, passes.outer);
        end_pass(&passes, parts);
    }
}

void plan_reduce(Planning *p) {
    bool shaped = p->recipe->form.shaped;
    plan_begin_text(p, THREADS);
    Passes passes = {p,           plan_combining(p), FORMULA_TRUE, FORMULA_TRUE, plan_length(p),
                     FORMULA_TRUE};
    if (shaped)
        plan_define_number(p, "SPAN", SPAN);
    plan_include(p, "reduce");
    plan_compile(p);

    Formula filled = F(p, LE, FORMULA_TRUE, plan_count(p, "out"));
    if (p->recipe->form.keeps_winner)
        filled = F(p, AND, filled, F(p, LE, FORMULA_TRUE, plan_count(p, "winner")));
    plan_require(p, F(p, AND, filled, F(p, LE, FORMULA_TRUE, passes.count)),
                 "neither the input nor the result may be empty");
    if (shaped) {
        passes.outer = plan_size(p, "outer");
        passes.inner = plan_size(p, "inner");
        Formula long_rows = F(p, OR, F_WITH(p, LE, passes.outer, 1),
                              F(p, LE, plan_constant(p, p->threads), passes.count));
        passes.when = F(p, AND, F_WITH(p, EQ, passes.inner, 1), long_rows);
    }
    plan_number(p, "length", passes.count);
    plan_rows(passes);
    passes.when = F(p, NOT, passes.when, 0);
    if (shaped)
        plan_columns(passes);
}

// --- Scans.

static void plan_looking_back(Planning *p, ValueLayout layout, Formula count, uint32_t tile) {
    Formula tiles = plan_divide_up(p, count, plan_constant(p, tile));
    plan_scratch(p, "states", MOTIF_U64,
                 F_WITH(p, MUL, tiles, layout.parts * scalar_size(layout.word) / 4));
    plan_zero(p, "states", FORMULA_TRUE);
    plan_groups(p, "scan_input", FORMULA_TRUE, tiles);
}

static void plan_reduce_then_scan(Planning *p, ValueLayout layout, Formula count) {
    uint32_t tile = p->threads * PER_ITEM;
    Formula tiles = plan_tiles_per_group(p, count, tile, most_tiles(p));
    Formula parts = plan_divide_up(p, count, F_WITH(p, MUL, tiles, tile));
    Formula several = F(p, NOT, F_WITH(p, LE, parts, 1), 0);
    plan_scratch(p, "partials", layout.word,
                 plan_select(p, several, F_WITH(p, MUL, parts, layout.parts), FORMULA_FALSE));
    plan_number(p, "tiles", tiles);
    plan_number(p, "pitch", FORMULA_FALSE);
    plan_number(p, "last", FORMULA_FALSE);
    plan_number(p, "length", count);
    plan_alias(p, "results", "out");
    plan_alias(p, "out", p->recipe->form.primitive == PRIMITIVE_SELECT ? "found" : "results");
    plan_groups(p, "reduce_input", several, parts);
    plan_alias(p, "out", "results");
    plan_number(p, "count", parts);
    plan_groups(p, "scan_partials", several, FORMULA_TRUE);
    plan_number(p, "count", count);
    plan_groups(p, "scan_input", FORMULA_TRUE, parts);
}

void plan_scan(Planning *p) {
    const Recipe *recipe = p->recipe;
    bool selects = recipe->form.primitive == PRIMITIVE_SELECT;
    plan_begin_text(p, selects ? 2 * THREADS : THREADS);
    ValueLayout layout = plan_combining(p);
    // A tile must hold enough to cover the wait for the tiles before it, and fit in registers.
    bool roomy = p->looks_back && !selects && layout.parts * scalar_size(layout.word) == 4;
    uint32_t per_item = p->on_cpu          ? 4
                        : roomy            ? 2 * PER_ITEM
                        : layout.parts > 2 ? PER_ITEM / 2
                                           : PER_ITEM;
    p->resident_groups = layout.parts * scalar_size(layout.word) == 4 ? 1024 / p->threads : 0;
    plan_define_number(p, "SCAN_RUNS", per_item / p->run);
    plan_define_number(p, "EXCLUSIVE", recipe->form.exclusive || selects);
    if (selects)
        plan_define(p, "SELECTS", " ");
    if (p->looks_back)
        plan_define(p, "LOOKS_BACK", " ");
    plan_include(p, p->looks_back ? "look_back" : "reduce");
    plan_include(p, "scan");
    plan_compile(p);

    Formula count = plan_length(p);
    plan_require(
        p,
        F(p, LE, F_WITH(p, MUL, count, max_of(recipe->form.components, 1)), plan_count(p, "out")),
        "the result must be as long as the input");
    plan_number(p, "count", count);
    if (p->looks_back)
        plan_looking_back(p, layout, count, p->threads * per_item);
    else
        plan_reduce_then_scan(p, layout, count);
}
