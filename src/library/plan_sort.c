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

typedef struct {
    Planning *p;
    uint32_t digit_bits, passes, keys_per_item,
        shortest; // a shorter input goes through the network
    Formula count, long_input;
} Sorting;

static void define_keys(Planning *p) {
    motif_scalar key = p->recipe->form.element, bits = scalar_integer(scalar_size(key), false);
    const char *suffix = scalar_size(key) == 8 ? "ul" : "u";
    uint64_t ones = scalar_highest(bits);
    plan_define(p, "Key", "%s", kernel_type_name(key));
    plan_define(p, "Order", "%s", kernel_type_name(number_for(bits)));
    plan_define(p, "KEY_BITS", key == MOTIF_BOOL ? "(%s)" : "as_%s", kernel_type_name(bits));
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
    bool given_values = recipe->form.payload && !recipe->form.numbers_keys;
    plan_alias(p, "keys", "in0");
    if (recipe->form.in_place)
        plan_alias(p, "sorted_keys", "keys");
    if (recipe->form.in_place && given_values)
        plan_alias(p, "sorted_values", "values");
    if (given_values)
        plan_require(p, F(p, EQ, plan_count(p, "values"), s->count),
                     "there must be a value for each key");
    if (recipe->form.numbers_keys) {
        plan_scratch(p, "sorted_keys", recipe->form.element, s->count);
        plan_alias(p, "values", "sorted_values");
    } else {
        plan_require(p, F(p, EQ, plan_count(p, "sorted_keys"), s->count),
                     "the result must be as long as the input");
    }
    plan_scratch(p, "spare_keys", recipe->form.element, spare);
    plan_alias(p, "final_keys", "sorted_keys");
    if (recipe->form.payload) {
        plan_require(p, F(p, EQ, plan_count(p, "sorted_values"), s->count),
                     "a place for each value");
        plan_scratch(p, "spare_values", recipe->form.payload, spare);
        plan_alias(p, "final_values", "sorted_values");
    }
}

static void begin_pass(Planning *p, uint32_t pass) {
    static const char *const kinds[] = {"keys", "values"};
    plan_number(p, "pass", plan_constant(p, pass));
    for (int i = 0; i < 1 + (p->recipe->form.payload != MOTIF_VOID); i++) {
        const char *sorted = arena_format(p->arena, "sorted_%s", kinds[i]);
        if (pass)
            plan_alias(p, kinds[i], sorted);
        plan_alias(p, sorted,
                   arena_format(p->arena, "%s_%s", pass % 2 ? "final" : "spare", kinds[i]));
    }
}

static void plan_chunks(const Sorting *s) {
    Planning *p = s->p;
    Formula chunk =
        F_WITH(p, MAX,
               plan_divide_up(p, s->count, plan_constant(p, 2 * (int64_t)p->target->compute_units)),
               LEAST_CHUNK);
    Formula chunks = plan_divide_up(p, s->count, chunk);
    plan_scratch(p, "states", MOTIF_U32, F_WITH(p, MUL, chunks, 1 << s->digit_bits));
    plan_number(p, "chunk", chunk);
    for (uint32_t pass = 0; pass < s->passes; pass++) {
        begin_pass(p, pass);
        plan_launch(p, "count_chunk", s->long_input, chunks, FORMULA_TRUE, FORMULA_TRUE);
        plan_launch(p, "move_chunk", s->long_input, chunks, FORMULA_TRUE, FORMULA_TRUE);
    }
}

// Where equal keys cannot be told apart, a sort need not be stable.
static bool can_merge(const Planning *p) {
    motif_scalar key = p->recipe->form.element;
    return p->on_cpu && p->width >= LEAST_MERGING_WIDTH && !p->recipe->form.payload &&
           (key == MOTIF_I32 || key == MOTIF_U32);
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
}

static void plan_tiles(const Sorting *s) {
    Planning *p = s->p;
    int64_t radix = 1 << s->digit_bits;
    Formula tiles =
        plan_divide_up(p, s->count, plan_constant(p, (int64_t)p->threads * s->keys_per_item));
    // Looking back leaves 30 bits for a count.
    Formula looking = F(p, AND, s->long_input,
                        p->looks_back ? F_WITH(p, LE, s->count, (1 << 30) - 1) : FORMULA_FALSE);
    Formula tabled = F(p, AND, s->long_input, F(p, NOT, looking, 0));
    Formula words = F_WITH(p, MUL, F_WITH(p, ADD, tiles, s->passes), radix);
    plan_scratch(p, "states", MOTIF_U32, plan_select(p, s->long_input, words, FORMULA_FALSE));
    plan_zero(p, "states", s->long_input);

    Formula counted = plan_tiles_per_group(p, s->count, 16 * p->threads, COUNTED_TILES);
    plan_number(p, "tiles", counted);
    plan_groups(p, "count_digits", s->long_input,
                plan_divide_up(p, s->count, F_WITH(p, MUL, counted, 16 * (int64_t)p->threads)));
    plan_number(p, "tiles", tiles);
    for (uint32_t pass = 0; pass < s->passes; pass++) {
        begin_pass(p, pass);
        plan_groups(p, "move_looking_back", looking, tiles);
        plan_groups(p, "count_tiles", tabled, tiles);
        plan_groups(p, "place_tiles", tabled, plan_constant(p, radix));
        plan_groups(p, "move_by_table", tabled, tiles);
    }
}

void plan_sort(Planning *p) {
    plan_begin_text(p, THREADS);
    Sorting s = choose_sizes(p);
    p->resident_groups =
        p->recipe->form.payload || scalar_size(p->recipe->form.element) == 8 ? 3 : 4;
    define_keys(p);
    plan_define_number(p, "DIGIT_BITS", s.digit_bits);
    plan_define_number(p, "RADIX", 1 << s.digit_bits);
    plan_define_number(p, "PASSES", s.passes);
    plan_define_number(p, "KEYS_PER_ITEM", s.keys_per_item);
    plan_define_number(p, "SPARE_COUNTERS", p->target->format == CODE_SPIRV ? p->width : 0);
    plan_define_number(p, "LOOKS", LOOKS);
    plan_define_number(p, "SHORT", s.shortest);
    if (p->looks_back)
        plan_define(p, "LOOKS_BACK", " ");
    plan_define_number(p, "MERGED_CHUNK", MERGED_CHUNK);
    plan_include(p, "sort");
    plan_include(p, can_merge(p) ? "sort_merging" : p->on_cpu ? "sort_chunks" : "sort_tiles");
    plan_compile(p);

    s.count = plan_length(p);
    s.long_input = F(p, NOT, F_WITH(p, LE, s.count, s.shortest), 0);
    name_arrays(&s);
    Formula padded = plan_constant(p, s.shortest);
    for (int64_t size = s.shortest / 2; size >= 16; size /= 2)
        padded = plan_select(p, F_WITH(p, LE, s.count, size), plan_constant(p, size), padded);
    plan_number(p, "count", s.count);
    if (can_merge(p)) {
        plan_merging(&s);
        return;
    }
    plan_number(p, "padded", padded);
    plan_groups(p, "sort_short", F(p, NOT, s.long_input, 0), FORMULA_TRUE);
    (p->on_cpu ? plan_chunks : plan_tiles)(&s);
}
