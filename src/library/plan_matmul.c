// Chooses among the ways to multiply matrices, by their type and sizes.
#include "library/planning.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "base/template.h"

enum { THREADS = 256 };
// A multiprocessor wants this many results to work on, and a slice at least this many terms.
enum { RESULTS_PER_UNIT = 16384, SLICE_DEPTH = 64, MOST_SLICES = 128 };
enum { SHORT_REST = 32 }; // terms after the last slice that need no launch of their own
enum { DOT_SUMS = 4, SHORTEST_DOT = 32 }; // for a product with a vector on a CPU

// The copies for tiles: their groups, each item's turns, and the multiple that they pad to.
enum { COPY_ITEMS = 128, COPY_STEPS = 8, PADDING = 32, FLAG_WORDS = 4 };
enum { COPY_SPAN = 4 * COPY_ITEMS * COPY_STEPS };
// Splitting pays for itself from these sizes on, and padding from the last.
enum { SPLIT_SIDE = 256, SPLIT_WORK = 768 * 768 * 768 + 1, PAD_WORK = 1 << 26 };
// The plain loop is slower on rows that are not aligned, and so gives way sooner.
enum { RAGGED_SPLIT_WORK = 730 * 730 * 730 };
// Below these, tiles are mostly empty, or too few for so long a sum.
enum { TILE_WORK = 1 << 18, TILE_THINNEST = 8, FEW_TILES = 4, LONG_SUM = 1024 };
enum { WIDE_TILE_BYTES = 144 << 10 }; // of shared memory, for three strips

typedef struct {
    Planning *p;
    Formula batches, m, n, k;
    uint32_t items, side; // of a tile
    bool has_wide_tiles;
} Product;

static void write_text(Planning *p) {
    const Recipe *recipe = p->recipe;
    plan_begin_text(p, THREADS);
    TEMPLATE(&p->source, "library/prelude.in", "epilogue", "sum",
             kernel_type_name(number_for(recipe->form.factor)), "product",
             kernel_type_name(recipe->form.payload), "factor",
             kernel_type_name(recipe->form.factor), "epilogue",
             recipe->epilogue ?: "return product;");
    plan_define_number(p, "LOGICAL", recipe->form.factor == MOTIF_BOOL);
    plan_define_number(p, "BATCHED", recipe->form.batched);
    plan_define_number(p, "A_TRANSPOSED", recipe->form.transposed[0]);
    plan_define_number(p, "B_TRANSPOSED", recipe->form.transposed[1]);
    if (p->on_cpu)
        plan_define_number(p, "DOTS", DOT_SUMS);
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
    slices = F_WITH(p, MAX, F_WITH(p, MIN, slices, MOST_SLICES), 1);
    // A number that does not divide the sum evenly gives way to a power of two, which often does.
    Formula power = FORMULA_TRUE;
    for (int64_t count = 2; count <= MOST_SLICES; count *= 2)
        power = plan_select(p, F_WITH(p, LE, slices, count - 1), power, plan_constant(p, count));
    Formula even = F_WITH(p, EQ, F(p, MOD, t->k, F_WITH(p, MUL, slices, 16)), 0);
    return plan_select(p, F_WITH(p, LE, t->k, 4 * SLICE_DEPTH), FORMULA_TRUE,
                       plan_select(p, even, slices, power));
}

static void multiply_in_slices(const Product *t, Formula when, Formula whole) {
    Planning *p = t->p;
    // Slices start at multiples of four if the rows may, so that loads can be wide.
    Formula depth = F(p, DIV, t->k, whole);
    depth = F(p, SUB, depth,
              plan_select(p, F_WITH(p, EQ, F_WITH(p, MOD, t->k, 4), 0), F_WITH(p, MOD, depth, 4),
                          FORMULA_FALSE));
    Formula covered = F(p, MUL, whole, depth), rest = F(p, SUB, t->k, covered);
    Formula extra = F(p, NOT, F_WITH(p, LE, rest, SHORT_REST), 0);
    Formula slices = F(p, ADD, whole, extra), results = F(p, MUL, t->m, t->n);
    plan_scratch(p, "parts", number_for(p->recipe->form.factor),
                 F(p, MUL, when, F(p, MUL, slices, results)));
    plan_number(p, "first", FORMULA_FALSE);
    plan_number(p, "start", FORMULA_FALSE);
    plan_number(p, "depth", depth);
    plan_launch(p, "multiply_slices", when, t->n, t->m, whole);
    plan_number(p, "first", whole);
    plan_number(p, "start", covered);
    plan_number(p, "depth", rest);
    plan_launch(p, "multiply_slices", F(p, AND, when, extra), t->n, t->m, FORMULA_TRUE);
    plan_number(p, "results", results);
    plan_number(p, "slices", slices);
    Formula done = F(p, OR, extra, F_WITH(p, EQ, rest, 0));
    plan_launch(p, "add_slices", F(p, AND, when, done), results, FORMULA_TRUE, FORMULA_TRUE);
    plan_launch(p, "add_slices_and_rest", F(p, AND, when, F(p, NOT, done, 0)), results,
                FORMULA_TRUE, FORMULA_TRUE);
}

// Whether one operand is a vector, and both lie along the sum.
static Formula takes_dots(const Product *t) {
    Planning *p = t->p;
    if (!p->on_cpu || p->recipe->form.transposed[0])
        return FORMULA_FALSE;
    Formula thin = p->recipe->form.transposed[1] ? F_WITH(p, EQ, F(p, MIN, t->m, t->n), 1)
                                                 : F(p, AND, F_WITH(p, EQ, t->n, 1),
                                                     F_WITH(p, EQ, plan_size(p, "b_lead"), 1));
    return F(p, AND, F(p, AND, thin, F(p, LE, plan_constant(p, SHORTEST_DOT), t->k)),
             F_WITH(p, LE, F(p, MAX, t->m, t->n), INT32_MAX / p->threads));
}

static void multiply_plainly(const Product *t, Formula when) {
    Planning *p = t->p;
    Formula dots = takes_dots(t);
    plan_launch(p, "multiply_along", F(p, AND, when, dots),
                F_WITH(p, MUL, F(p, MUL, t->m, t->n), p->threads), t->batches, FORMULA_TRUE);
    when = F(p, AND, when, F(p, NOT, dots, 0));
    Formula slices = slices_wanted(t), whole = F_WITH(p, EQ, slices, 1);
    plan_launch(p, "multiply", F(p, AND, when, whole), t->n, t->m, t->batches);
    if (whole != FORMULA_TRUE)
        multiply_in_slices(t, F(p, AND, when, F(p, NOT, whole, 0)), slices);
}

// --- On tiles.

static Formula at_least(Planning *p, Formula value, int64_t least) {
    return F(p, LE, plan_constant(p, least), value);
}

static Formula parts_of(Planning *p, Formula length, int64_t part) {
    return plan_divide_up(p, length, plan_constant(p, part));
}

static Formula padded(Planning *p, Formula length) {
    return F_WITH(p, MUL, parts_of(p, length, PADDING), PADDING);
}

static Formula work_of(const Product *t) {
    return F(t->p, MUL, F(t->p, MUL, t->batches, t->k), F(t->p, MUL, t->m, t->n));
}

// In one batch.
static Formula tiles_of(const Product *t, uint32_t columns) {
    return F(t->p, MUL, parts_of(t->p, t->m, t->side), parts_of(t->p, t->n, columns));
}

// An operand as it lies in memory, and the size of its padded copy.
typedef struct {
    const char *name;
    bool along; // its lines run along the sum
    Formula step, lead, lines, length, batches, padded_count;
} Lines;

static const char *own_name(Planning *p, const Lines *x, const char *what) {
    return arena_format(p->arena, "%s_%s", x->name, what);
}

static Lines lines_of(const Product *t, int side) {
    Planning *p = t->p;
    Lines x = {side ? "b" : "a", p->recipe->form.transposed[side] == side};
    Formula extent = side ? t->n : t->m;
    x.step = plan_size(p, own_name(p, &x, "step"));
    x.lead = plan_size(p, own_name(p, &x, "lead"));
    x.lines = x.along ? extent : t->k;
    x.length = x.along ? t->k : extent;
    x.batches = plan_select(p, F_WITH(p, EQ, x.step, 0), FORMULA_TRUE, t->batches);
    x.padded_count = F(p, MUL, x.batches, F(p, MUL, padded(p, x.lines), padded(p, x.length)));
    return x;
}

// `depths` is how many times as deep as its operand a copy is.
static Formula copies_fit(Planning *p, const Lines *x, int depths) {
    return F_WITH(p, LE, F(p, MAX, x[0].padded_count, x[1].padded_count), INT32_MAX / depths);
}

static void launch_copy(Planning *p, const char *kernel, Formula when, const Lines *x, bool along) {
    Formula lines = padded(p, x->lines), length = padded(p, x->length);
    plan_alias(p, "x", x->name);
    plan_number(p, "step", x->step);
    plan_number(p, "lead", x->lead);
    plan_number(p, "lines", x->lines);
    plan_number(p, "length", x->length);
    plan_number(p, "padded_lines", lines);
    plan_number(p, "padded_length", length);
    plan_launch(p, kernel, when,
                F_WITH(p, MUL, lines, along ? COPY_ITEMS : COPY_ITEMS / COPY_STEPS),
                parts_of(p, length, along ? COPY_SPAN : 4 * COPY_ITEMS), x->batches);
}

static void describe_operands(const Product *t, const Lines *operands) {
    Planning *p = t->p;
    plan_number(p, "stored_m", t->m);
    plan_number(p, "stored_n", t->n);
    plan_number(p, "stored_k", t->k);
    for (const Lines *x = operands; x < operands + 2; x++) {
        plan_number(p, own_name(p, x, "step"), x->step);
        plan_number(p, own_name(p, x, "lead"), x->lead);
    }
}

static void describe_copies(const Product *t, const Lines *operands, int depths) {
    Planning *p = t->p;
    plan_number(p, "stored_m", padded(p, t->m));
    plan_number(p, "stored_n", padded(p, t->n));
    plan_number(p, "stored_k", padded(p, t->k));
    for (const Lines *x = operands; x < operands + 2; x++) {
        Formula step = F_WITH(p, MUL, F(p, DIV, x->padded_count, x->batches), depths);
        plan_number(p, own_name(p, x, "step"),
                    plan_select(p, F_WITH(p, EQ, x->step, 0), FORMULA_FALSE, step));
        plan_number(p, own_name(p, x, "lead"),
                    F_WITH(p, MUL, padded(p, x->length), x->along ? depths : 1));
    }
}

static void launch_tiles(const Product *t, const char *kernel, Formula when, uint32_t columns) {
    plan_launch(t->p, kernel, when, F_WITH(t->p, MUL, tiles_of(t, columns), t->items), t->batches,
                FORMULA_TRUE);
}

// Wide tiles are faster, if they leave few multiprocessors idle.
static void launch_best_tiles(const Product *t, Formula when) {
    Planning *p = t->p;
    Formula wide = FORMULA_FALSE;
    if (t->has_wide_tiles) {
        Formula narrow_rounds =
            parts_of(p, F(p, MUL, t->batches, tiles_of(t, t->side)), p->target->compute_units);
        Formula wide_rounds =
            parts_of(p, F(p, MUL, t->batches, tiles_of(t, 2 * t->side)), p->target->compute_units);
        wide = F(p, LE, F_WITH(p, MUL, wide_rounds, 5), F_WITH(p, MUL, narrow_rounds, 3));
    }
    launch_tiles(t, "multiply_wide_tiles", F(p, AND, when, wide), 2 * t->side);
    launch_tiles(t, "multiply_tiles", F(p, AND, when, F(p, NOT, wide, 0)), t->side);
}

static Formula is_ragged(Planning *p, const Lines *x) {
    uint32_t parameter = p->recipe->form.input_count + (*x->name == 'b');
    Formula rest = F_WITH(p, MOD, F(p, ADDRESS, parameter, 0), 16);
    const Formula lengths[] = {x->step, x->lead, x->length};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        rest = F(p, ADD, rest, F_WITH(p, MOD, lengths[i], 8));
    return at_least(p, rest, 1);
}

static Formula either_is_ragged(Planning *p, const Lines *operands) {
    return F(p, OR, is_ragged(p, operands), is_ragged(p, operands + 1));
}

static void multiply_halves(const Product *t) {
    Planning *p = t->p;
    Lines operands[] = {lines_of(t, 0), lines_of(t, 1)};
    Formula enough = F(p, OR, at_least(p, F(p, MUL, t->batches, tiles_of(t, t->side)), FEW_TILES),
                       F_WITH(p, LE, t->k, LONG_SUM));
    Formula tiles = F(p, AND, F(p, AND, enough, at_least(p, work_of(t), TILE_WORK)),
                      at_least(p, F(p, MIN, t->m, t->n), TILE_THINNEST));
    Formula pays = at_least(p, work_of(t), p->recipe->form.always_tiles ? 1 : PAD_WORK);
    tiles = p->recipe->form.always_tiles ? pays : tiles;
    Formula pads = F(p, AND, F(p, AND, F(p, AND, tiles, pays), copies_fit(p, operands, 1)),
                     either_is_ragged(p, operands));
    multiply_plainly(t, F(p, NOT, tiles, 0));
    describe_operands(t, operands);
    launch_best_tiles(t, F(p, AND, tiles, F(p, NOT, pads, 0)));
    for (const Lines *x = operands; x < operands + 2; x++) {
        plan_scratch(p, "copy", p->recipe->form.factor, F(p, MUL, pads, x->padded_count));
        launch_copy(p, "pad", pads, x, false);
        plan_alias(p, x->name, "copy");
    }
    describe_copies(t, operands, 1);
    launch_best_tiles(t, pads);
}

static void multiply_split(const Product *t) {
    Planning *p = t->p;
    Lines operands[] = {lines_of(t, 0), lines_of(t, 1)};
    Formula tiles = F(p, MUL, t->batches, tiles_of(t, t->side));
    Formula least = plan_select(p, either_is_ragged(p, operands),
                                plan_constant(p, RAGGED_SPLIT_WORK), plan_constant(p, SPLIT_WORK));
    Formula splits =
        F(p, AND, at_least(p, F(p, MIN, F(p, MIN, t->m, t->n), t->k), SPLIT_SIDE),
          F(p, AND, F(p, LE, least, work_of(t)), at_least(p, tiles, p->target->compute_units / 4)));
    splits = F(p, AND, p->recipe->form.always_tiles ? at_least(p, t->k, 1) : splits,
               copies_fit(p, operands, 2));
    multiply_plainly(t, F(p, NOT, splits, 0));

    Formula rows = F(p, MUL, operands[0].batches, padded(p, t->m));
    Formula owners = F(p, ADD, rows, F(p, MUL, operands[1].batches, padded(p, t->n)));
    plan_scratch(p, "notes", MOTIF_U32,
                 F(p, MUL, splits, F_WITH(p, ADD, F_WITH(p, MUL, owners, 3), FLAG_WORDS)));
    plan_number(p, "owners", owners);
    plan_zero(p, "notes", splits);
    for (const Lines *x = operands; x < operands + 2; x++) {
        plan_scratch(p, "halves", MOTIF_F16, F(p, MUL, splits, F_WITH(p, MUL, x->padded_count, 2)));
        plan_alias(p, own_name(p, x, "halves"), "halves");
        plan_number(p, "first_owner", x == operands ? FORMULA_FALSE : rows);
        Formula is_long = x->along ? at_least(p, x->length, COPY_SPAN + 1) : FORMULA_TRUE;
        launch_copy(p, x->along ? "measure_along" : "measure_across", F(p, AND, splits, is_long), x,
                    x->along);
        launch_copy(p, x->along ? "split_along" : "split_across", splits, x, x->along);
    }
    describe_copies(t, operands, 2);
    // Tiles of half the width, where there is a multiprocessor for each of them.
    Formula narrow = F_WITH(p, LE, tiles, p->target->compute_units / 2);
    launch_tiles(t, "multiply_narrow_split", F(p, AND, splits, narrow), t->side / 2);
    launch_tiles(t, "multiply_split", F(p, AND, splits, F(p, NOT, narrow, 0)), t->side);
    describe_operands(t, operands);
    plan_launch(p, "multiply_if_flagged", splits, t->n, t->m, t->batches);
}

static bool uses_tiles(const Planning *p) {
    const Target *target = p->target;
    motif_scalar factor = p->recipe->form.factor;
    if (number_for(factor) != MOTIF_F32 || p->recipe->form.always_tiles)
        return number_for(factor) == MOTIF_F32;
    if (factor == MOTIF_F32)
        return target->features & HAS_FAST_MATRICES;
    return target->features & HAS_WARP_MATRICES ||
           (factor == MOTIF_F16 && target->features & HAS_MATRICES_16);
}

static void write_tile_text(Product *t, bool splits) {
    Planning *p = t->p;
    bool large = p->target->max_group_items >= 256 && !p->recipe->form.always_tiles;
    t->items = large ? 256 : 128;
    t->side = large ? 128 : 64;
    t->has_wide_tiles = p->target->max_shared_bytes >= WIDE_TILE_BYTES;
    plan_define_number(p, "TILE_ITEMS", t->items);
    plan_define_number(p, "TILE_SIDE", t->side);
    plan_define_number(p, "WIDE_TILES", t->has_wide_tiles);
    plan_define_number(p, "SPLITS", splits);
    plan_define_number(p, "COPY_ITEMS", COPY_ITEMS);
    plan_define_number(p, "STEPS", COPY_STEPS);
    plan_define_number(p, "FLAG_WORDS", FLAG_WORDS);
    plan_include(p, "matmul_tiles");
    if (splits)
        plan_include(p, "matmul_split");
}

void plan_matmul(Planning *p) {
    Product t = {p, plan_size(p, "batches"), plan_size(p, "m"), plan_size(p, "n"),
                 plan_size(p, "k")};
    bool tiles = uses_tiles(p), splits = p->recipe->form.factor == MOTIF_F32;
    write_text(p);
    if (tiles)
        write_tile_text(&t, splits);
    plan_compile(p);
    if (tiles)
        (splits ? multiply_split : multiply_halves)(&t);
    else
        multiply_plainly(&t, FORMULA_TRUE);
}
