// The plans of sorting. The passes of a radix sort go to spare arrays and back, and there is always
// an even number of them, so the output may be the input.
#include "library/planning.h"

#include "base/integer.h"
#include "base/scalar.h"

#include <math.h>

// Vulkan has no way to ask for fewer registers, and so more groups at once; its tiles are larger.
enum {
    THREADS = 256,
    KEYS_PER_ITEM = 24,
    MORE_KEYS = 36,
    LOOKS = 4,
    LEAST_CHUNK = 1 << 15,
    COUNTED_TILES = 32
};

enum { MERGED_CHUNK = 1 << 15, LEAST_MERGING_WIDTH = 8 };
// A window has two copies of its keys and two of its positions, so with four an argsort's scratch
// is the size of its result.
enum { WINDOWS = 4, MOST_UNWINDOWED = 1 << 17, SPAN_UNIT = 512, CPU_TEAMS = 64, GPU_TEAMS = 8192 };

typedef struct {
    Planning *p;
    uint32_t digit_bits, passes, keys_per_item;
    uint32_t shortest; // a shorter input goes through the network
    Formula count, long_input, pieces;
} Sorting;

static void define_keys(Planning *p) {
    motif_scalar key = p->recipe->form.element, bits = scalar_integer(scalar_size(key), false);
    const char *suffix = scalar_size(key) == 8 ? "ul" : "u";
    uint64_t ones = scalar_highest(bits);
    plan_define(p, "Key", "%s", kernel_type_name(key));
    plan_define(p, "Order", "%s", kernel_type_name(number_for(bits)));
    plan_define(p, "KEY_BITS", key == MOTIF_BOOL ? "(%s)" : "as_%s", kernel_type_name(bits));
    plan_define_number(p, "KEY_BYTES", scalar_size(key));
    plan_define(p, "AS_KEY", "as_%s", kernel_type_name(key));
    plan_define(p, "KEY_ONES", "%llu%s", (unsigned long long)ones, suffix);
    plan_define(p, "KEY_SIGN", "%llu%s",
                scalar_is_float(key) || scalar_is_signed(key) ? ones / 2 + 1ULL : 0, suffix);
    plan_define_number(p, "DESCENDING", p->recipe->form.descending);
    uint64_t last = p->recipe->form.descending ? scalar_lowest(key) : scalar_highest(key);
    plan_define(p, "LAST_KEY", scalar_is_float(key) ? "NAN" : "%llu%s",
                (unsigned long long)scalar_wrap(bits, last), suffix);
    if (scalar_is_float(key)) {
        plan_define(p, "FLOAT_KEYS", " ");
        plan_define(p, "KEY_INFINITY", "%llu%s", (unsigned long long)float_to_bits(key, INFINITY),
                    suffix);
    }
    if (p->recipe->form.payload)
        plan_define(p, "Payload", "%s", kernel_type_name(p->recipe->form.payload));
    if (p->recipe->form.numbers_keys)
        plan_define(p, "NUMBERS_KEYS", " ");
}

// A device may give each small element a whole word of shared memory.
static Sorting choose_sizes(Planning *p) {
    const Recipe *recipe = p->recipe;
    uint32_t key = scalar_size(recipe->form.element),
             shared = min_of(p->target->max_shared_bytes, 48 << 10);
    uint32_t pair =
        max_of(key, 4) + (recipe->form.payload ? max_of(scalar_size(recipe->form.payload), 4) : 0);
    bool wide = p->on_cpu || (p->width >= 16 && p->threads >= 256 && shared >= 32 << 10);
    Sorting s = {p, wide ? 8 : max_of(4, __builtin_ctz(p->width)),
                 .shortest = p->on_cpu ? 32 : 1024};
    s.passes = round_up(divide_up(8 * (int64_t)key, s.digit_bits), 2);
    uint32_t counts = (p->threads / p->width + 2) << s.digit_bits;
    s.keys_per_item = min_of(p->target->format == CODE_SPIRV ? MORE_KEYS : KEYS_PER_ITEM,
                             (shared - 4 * counts - 4 * p->threads) / (pair * p->threads));
    while (s.shortest * (pair + 12) > shared)
        s.shortest /= 2;
    return s;
}

static void name_arrays(const Sorting *s) {
    Planning *p = s->p;
    const Recipe *recipe = p->recipe;
    Formula spare = plan_select(p, s->long_input, s->count, FORMULA_FALSE);
    plan_alias(p, "keys", "in0");
    if (recipe->form.in_place)
        plan_alias(p, "sorted_keys", "keys");
    if (recipe->form.in_place && recipe->form.payload)
        plan_alias(p, "sorted_values", "values");
    if (recipe->form.numbers_keys)
        plan_scratch(p, "sorted_keys", recipe->form.element, s->count);
    else
        plan_require(p, F(p, EQ, plan_count(p, "sorted_keys"), s->count),
                     "the result must be as long as the input");
    plan_scratch(p, "spare_keys", recipe->form.element, spare);
    plan_alias(p, "final_keys", "sorted_keys");
    if (!recipe->form.payload)
        return;
    if (recipe->form.numbers_keys)
        plan_alias(p, "values", "sorted_values");
    else
        plan_require(p, F(p, EQ, plan_count(p, "values"), s->count),
                     "there must be a value for each key");
    plan_require(p, F(p, EQ, plan_count(p, "sorted_values"), plan_length(p)),
                 "a place for each value");
    plan_scratch(p, "spare_values", recipe->form.payload, spare);
    plan_alias(p, "final_values", "sorted_values");
}

static void begin_pass(Planning *p, uint32_t pass) {
    static const char *const kinds[] = {"keys", "values"};
    plan_number(p, "pass", plan_constant(p, pass));
    if (pass)
        plan_number(p, "numbering", FORMULA_FALSE);
    for (int i = 0; i < 1 + (p->recipe->form.payload != MOTIF_VOID); i++) {
        const char *sorted = arena_format(p->arena, "sorted_%s", kinds[i]);
        if (pass)
            plan_alias(p, kinds[i], sorted);
        plan_alias(p, sorted,
                   arena_format(p->arena, "%s_%s", pass % 2 ? "final" : "spare", kinds[i]));
    }
}

// --- Merging.

// Equal integers cannot be told apart. Equal floats can, and their order is taken from the input.
static bool can_merge(const Planning *p) {
    motif_scalar key = p->recipe->form.element;
    return p->on_cpu && p->width >= LEAST_MERGING_WIDTH && !p->recipe->form.payload &&
           scalar_size(key) >= 4 && !(scalar_is_float(key) && p->recipe->form.in_place);
}

// Chunks are half as long where that makes the number of passes even.
static void plan_merging(const Sorting *s) {
    Planning *p = s->p;
    Formula chunk = plan_constant(p, MERGED_CHUNK);
    for (int64_t most = 1LL << 30, odd = 0; most >= MERGED_CHUNK; most /= 2, odd ^= 1)
        chunk = plan_select(p, F_WITH(p, LE, s->count, most),
                            plan_constant(p, odd ? MERGED_CHUNK : MERGED_CHUNK / 2), chunk);
    Formula chunks = plan_divide_up(p, s->count, chunk);
    plan_number(p, "chunk", chunk);
    plan_groups(p, "sort_chunks", FORMULA_TRUE, chunks);
    plan_alias(p, "keys", "final_keys");
    for (uint32_t pass = 0; (int64_t)MERGED_CHUNK << pass <= INT32_MAX; pass++) {
        Formula run = F_WITH(p, MUL, chunk, 1LL << pass);
        begin_pass(p, pass);
        plan_number(p, "run", run);
        plan_groups(p, "merge_runs", F(p, NOT, F(p, LE, s->count, run), 0), chunks);
    }
    if (scalar_is_float(p->recipe->form.element))
        plan_groups(p, "restore_ties", F(p, LE, FORMULA_TRUE, s->count), FORMULA_TRUE);
}

// --- Radix sorts.

// A piece is what one group moves in a pass: a thread's chunk, or a GPU's tile.
static void divide_into_pieces(Sorting *s) {
    Planning *p = s->p;
    Formula piece = plan_constant(p, (int64_t)p->threads * s->keys_per_item);
    if (p->on_cpu) {
        Formula chunks = plan_constant(p, 2 * (int64_t)p->target->compute_units);
        piece = F_WITH(p, MAX, plan_divide_up(p, s->count, chunks), LEAST_CHUNK);
    }
    s->pieces = plan_divide_up(p, s->count, piece);
    Formula words = F_WITH(p, MUL, F_WITH(p, ADD, s->pieces, s->passes), 1 << s->digit_bits);
    plan_scratch(p, "states", MOTIF_U32, plan_select(p, s->long_input, words, FORMULA_FALSE));
    plan_number(p, "chunk", piece);
}

static void plan_chunks(const Sorting *s, Formula when) {
    Planning *p = s->p;
    for (uint32_t pass = 0; pass < s->passes; pass++) {
        begin_pass(p, pass);
        plan_launch(p, "count_chunk", when, s->pieces, FORMULA_TRUE, FORMULA_TRUE);
        plan_launch(p, "move_chunk", when, s->pieces, FORMULA_TRUE, FORMULA_TRUE);
    }
}

static void plan_tiles(const Sorting *s, Formula when) {
    Planning *p = s->p;
    // Looking back leaves 30 bits for a count.
    Formula looking =
        F(p, AND, when, p->looks_back ? F_WITH(p, LE, s->count, (1 << 30) - 1) : FORMULA_FALSE);
    Formula tabled = F(p, AND, when, F(p, NOT, looking, 0));
    plan_zero(p, "states", when);

    Formula counted = plan_tiles_per_group(p, s->count, 16 * p->threads, COUNTED_TILES);
    plan_number(p, "tiles", counted);
    plan_groups(p, "count_digits", when,
                plan_divide_up(p, s->count, F_WITH(p, MUL, counted, 16 * (int64_t)p->threads)));
    plan_number(p, "tiles", s->pieces);
    for (uint32_t pass = 0; pass < s->passes; pass++) {
        begin_pass(p, pass);
        plan_groups(p, "move_looking_back", looking, s->pieces);
        plan_groups(p, "count_tiles", tabled, s->pieces);
        plan_groups(p, "place_tiles", tabled, plan_constant(p, 1 << s->digit_bits));
        plan_groups(p, "move_by_table", tabled, s->pieces);
    }
}

static void plan_passes(const Sorting *s, Formula when) {
    (s->p->on_cpu ? plan_chunks : plan_tiles)(s, when);
}

static void plan_short(const Sorting *s) {
    Planning *p = s->p;
    Formula padded = plan_constant(p, s->shortest);
    for (int64_t size = s->shortest / 2; size >= 16; size /= 2)
        padded = plan_select(p, F_WITH(p, LE, s->count, size), plan_constant(p, size), padded);
    plan_number(p, "padded", padded);
    plan_groups(p, "sort_short", F(p, NOT, s->long_input, 0), FORMULA_TRUE);
}

// --- A long argsort (kernels/sort_windows.cl).

static void share_among_windows(const Sorting *s, Formula when) {
    Planning *p = s->p;
    int64_t bytes = scalar_size(p->recipe->form.element), splitters = WINDOWS - 1;
    int64_t teams = p->threads / p->width;
    Formula length = plan_length(p);
    Formula span = F_WITH(
        p, MUL,
        plan_divide_up(p, length,
                       plan_constant(p, (int64_t)SPAN_UNIT * (p->on_cpu ? CPU_TEAMS : GPU_TEAMS))),
        SPAN_UNIT);
    Formula groups = plan_divide_up(p, length, F_WITH(p, MUL, span, teams));
    Formula entries = F_WITH(p, MUL, groups, teams * (2 * splitters + 1));
    plan_scratch(p, "splitters", bytes == 8 ? MOTIF_U64 : MOTIF_U32,
                 F_WITH(p, MUL, when, (bytes + 1) * splitters));
    plan_scratch(p, "tallies", MOTIF_I32, F_WITH(p, MUL, when, bytes * splitters * 256));
    plan_scratch(p, "table", MOTIF_I32, F(p, MUL, when, entries));
    plan_alias(p, "below", "table");
    plan_number(p, "length", length);
    plan_number(p, "span", span);
    plan_number(p, "entries", entries);
    plan_zero(p, "splitters", when);
    plan_zero(p, "tallies", when);
    for (int64_t pass = 0; pass < bytes; pass++) {
        plan_number(p, "pass", plan_constant(p, pass));
        plan_groups(p, "count_near_splitters", when, groups);
        plan_launch(p, "extend_splitters", when, plan_constant(p, splitters), FORMULA_TRUE,
                    FORMULA_TRUE);
    }
    plan_groups(p, "count_classes", when, groups);
    plan_groups(p, "place_classes", when, FORMULA_TRUE);
    plan_groups(p, "move_classes", when, groups);
}

// The last window may start within the one before, whose keys there are in their places already.
static void plan_windows(const Sorting *s, Formula when) {
    Planning *p = s->p;
    plan_alias(p, "positions", "final_values");
    share_among_windows(s, when);
    plan_scratch(p, "final_values", p->recipe->form.payload, F(p, MUL, when, s->count));
    for (int64_t window = 0; window < WINDOWS; window++) {
        plan_number(
            p, "start",
            F(p, MIN, F_WITH(p, MUL, s->count, window), F(p, SUB, plan_length(p), s->count)));
        plan_launch(p, "open_window", when, s->count, FORMULA_TRUE, FORMULA_TRUE);
        plan_alias(p, "keys", "final_keys");
        plan_alias(p, "values", "final_values");
        plan_passes(s, when);
        plan_launch(p, "close_window", when, s->count, FORMULA_TRUE, FORMULA_TRUE);
    }
}

static void write_text(const Sorting *s) {
    Planning *p = s->p;
    define_keys(p);
    plan_define_number(p, "DIGIT_BITS", s->digit_bits);
    plan_define_number(p, "RADIX", 1 << s->digit_bits);
    plan_define_number(p, "PASSES", s->passes);
    plan_define_number(p, "KEYS_PER_ITEM", s->keys_per_item);
    plan_define_number(p, "SPARE_COUNTERS", p->target->format == CODE_SPIRV ? p->width : 0);
    plan_define_number(p, "LOOKS", LOOKS);
    plan_define_number(p, "SHORT", s->shortest);
    if (p->looks_back)
        plan_define(p, "LOOKS_BACK", " ");
    plan_define_number(p, "MERGED_CHUNK", MERGED_CHUNK);
    plan_define_number(p, "WINDOWS", WINDOWS);
    plan_include(p, "sort");
    plan_include(p, can_merge(p) ? "sort_merging" : p->on_cpu ? "sort_chunks" : "sort_tiles");
    if (p->recipe->form.numbers_keys)
        plan_include(p, "sort_windows");
}

void plan_sort(Planning *p) {
    plan_begin_text(p, THREADS);
    Sorting s = choose_sizes(p);
    p->resident_groups =
        p->recipe->form.payload || scalar_size(p->recipe->form.element) == 8 ? 3 : 4;
    write_text(&s);
    plan_compile(p);

    Formula length = plan_length(p), windowed = FORMULA_FALSE;
    if (p->recipe->form.numbers_keys)
        windowed = F(p, NOT, F_WITH(p, LE, length, MOST_UNWINDOWED), 0);
    s.count =
        plan_select(p, windowed, plan_divide_up(p, length, plan_constant(p, WINDOWS)), length);
    s.long_input = F(p, NOT, F_WITH(p, LE, s.count, s.shortest), 0);
    name_arrays(&s);
    plan_number(p, "count", s.count);
    if (can_merge(p)) {
        plan_merging(&s);
        return;
    }
    plan_number(p, "numbering", FORMULA_TRUE);
    plan_short(&s);
    divide_into_pieces(&s);
    plan_passes(&s, F(p, AND, s.long_input, F(p, NOT, windowed, 0)));
    if (windowed != FORMULA_FALSE)
        plan_windows(&s, windowed);
}
