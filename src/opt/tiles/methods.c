// The loop over a product's strips: with no matrix units, with a subgroup's, and with NVIDIA's.
// Each ends with a barrier, after which the shared memory is free.
#include "opt/tiles/product.h"

#include "base/integer.h"

// Matrix units truncate their sums, so in a `rounded` product they only ever sum this many terms.
enum { ROUNDED_TERMS = 128 };
enum { SLAB_PADDING = 4 };

// Opens a loop over runs of `terms` terms, and gives the number of the run.
static IrValue each_run(const Product *p, uint32_t terms, IrValue *carries, uint32_t count) {
    IrBuilder *b = p->b;
    IrValue last =
        ir_tame(b, IR_SHR, ir_with(b, IR_SUB, p->total_depth, 1), ir_i32(b, __builtin_ctz(terms)));
    IrValue run = ir_for(b, ir_i32(b, 0), ir_with(b, IR_ADD, last, 1), carries, count, carries);
    ir_flag_construct(b, IR_ROLLED);
    return run;
}

static IrValue element_of(const Product *p, IrAccess sums, uint32_t element) {
    return ir_load(p->b, MOTIF_F32, sums, ir_i32(p->b, element), IR_NONE);
}

static void set_element(const Product *p, IrAccess sums, uint32_t element, IrValue value) {
    ir_store(p->b, sums, ir_i32(p->b, element), IR_NONE, value);
}

static void add_to_element(const Product *p, uint32_t element, IrValue value) {
    set_element(p, p->sums, element,
                ir_binary(p->b, IR_ADD, element_of(p, p->sums, element), value));
}

void multiply_portably(const Product *p) {
    IrBuilder *b = p->b;
    IrValue zero = ir_i32(b, 0);
    bool fuses = b->unit->target.features & HAS_FMA && b->unit->options.math != MOTIF_MATH_EXACT;
    stage_strip(p, ir_with(b, IR_MUL, each_run(p, p->depth, NULL, 0), p->depth), zero);
    ir_barrier(b, 0);
    IrValue deep = ir_for(b, zero, ir_i32(b, p->depth), NULL, 0, NULL);
    ir_flag_construct(b, IR_ROLLED);
    for (uint32_t i = 0; i < tile_share(p->shape); i++) {
        IrValue row = panel_word(p, &p->panels[0], tile_row(b, p->shape, ir_i32(b, i)), deep);
        IrValue column = panel_word(p, &p->panels[1], tile_column(b, p->shape, ir_i32(b, i)), deep);
        IrValue x = ir_load(b, MOTIF_F32, p->staging, row, IR_NONE);
        IrValue y = ir_load(b, MOTIF_F32, p->staging, column, IR_NONE);
        if (fuses)
            set_element(p, p->sums, i, ir_fma(b, x, y, element_of(p, p->sums, i)));
        else
            add_to_element(p, i, ir_binary(b, IR_MUL, x, y));
    }
    ir_end_loop(b, NULL, NULL);
    ir_barrier(b, 0);
    ir_end_loop(b, NULL, NULL);
}

// --- With matrix units.

typedef struct {
    const Product *p;
    MatrixForm form;
    IrAccess sums;      // the units' own
    IrValue origins[2]; // of what this item multiplies, in each panel
} Units;

static Units units_for(const Product *p, uint32_t rows, uint32_t columns, uint32_t side) {
    IrBuilder *b = p->b;
    uint32_t sums = ir_add_memory(
        b, (IrMemory){"sums", SPACE_PRIVATE, MOTIF_F32, .bytes = 4 * tile_share(p->shape)});
    MatrixForm form = {0};
    form.staging = p->staging.memory;
    form.units = p->units;
    form.rows = rows;
    form.columns = columns;
    form.side = side;
    form.depth = p->depth;
    form.left_along_depth = p->panels[0].along_depth;
    form.right_along_depth = p->panels[1].along_depth;
    form.is_bf16 = p->panels[0].source.stored == MOTIF_BF16;
    form.left_pitch = p->panels[0].pitch;
    form.right_pitch = p->panels[1].pitch;
    return (Units){p, form, ir_elements(b, sums)};
}

// `second` may be IR_NONE.
static void command(const Units *u, IrOp op, IrValue first, IrValue second) {
    IrValue args[] = {ir_i32(u->p->b, 0), IR_NONE, first, second};
    ir_emit(u->p->b, (IrInst){op, .count = ir_ops[op].operands, args, u->form.bits, u->sums});
}

static void multiply_stage(const Units *u, IrValue stage) {
    IrBuilder *b = u->p->b;
    command(u, IR_MATRIX_MULTIPLY, ir_binary(b, IR_ADD, stage, u->origins[0]),
            ir_binary(b, IR_ADD, stage, u->origins[1]));
}

// Bits of the item's number: (item / unit % count) * scale, for powers of two.
static IrValue digit(const Product *p, uint32_t unit, uint32_t count, int64_t scale) {
    IrBuilder *b = p->b;
    IrValue shifted = ir_tame(b, IR_SHR, p->item, ir_i32(b, __builtin_ctz(unit)));
    return ir_with(b, IR_MUL, ir_with(b, IR_AND, shifted, count - 1), scale);
}

bool subgroup_block(const Product *p, uint32_t block[2]) {
    uint32_t width = p->b->unit->target.subgroup_size;
    block[0] = p->shape.rows;
    block[1] = p->shape.columns;
    for (uint32_t count = p->shape.items / width; count > 1; count /= 2)
        block[block[1] > block[0]] /= 2;
    return width <= p->shape.items && min_of(block[0], block[1]) >= p->side;
}

static uint32_t slab_pitch(const Product *p, const uint32_t *block) {
    return p->shape.columns / block[1] * p->side + SLAB_PADDING;
}

uint32_t subgroup_slab_words(const Product *p) {
    uint32_t block[2];
    subgroup_block(p, block);
    return p->shape.rows * slab_pitch(p, block);
}

// SPIR-V does not say which item has which element of a fragment, so the sums reach the tile
// through shared memory: a slab at a time, which has one column of each subgroup's fragments.
static void hand_over(Units u, const uint32_t *block, IrValue row, IrValue across) {
    const Product *p = u.p;
    IrBuilder *b = p->b;
    uint32_t pitch = u.form.left_pitch = slab_pitch(p, block);
    IrValue corner =
        ir_binary(b, IR_ADD, ir_with(b, IR_MUL, row, pitch), ir_with(b, IR_MUL, across, p->side));
    for (uint32_t slab = 0; slab < u.form.columns; slab++) {
        command(&u, IR_MATRIX_STORE, ir_i32(b, slab), corner);
        ir_barrier(b, 0);
        for (uint32_t i = 0; i < tile_share(p->shape); i++) {
            uint32_t eights = i % (p->shape.columns / 2) / 4 * 8;
            if (eights % block[1] / p->side != slab)
                continue;
            IrValue word =
                ir_binary(b, IR_ADD, tile_column(b, p->shape, ir_i32(b, i % 4)),
                          ir_with(b, IR_MUL, tile_row(b, p->shape, ir_i32(b, i)), pitch));
            word = ir_with(b, IR_ADD, word, eights / block[1] * p->side + eights % p->side);
            add_to_element(
                p, i, ir_bitcast(b, MOTIF_F32, ir_load(b, MOTIF_U32, p->staging, word, IR_NONE)));
        }
        ir_barrier(b, 0);
    }
}

// Two stages, and two more strips on their way through registers.
void multiply_in_subgroups(const Product *p) {
    IrBuilder *b = p->b;
    uint32_t block[2], width = b->unit->target.subgroup_size;
    subgroup_block(p, block);
    Units u = units_for(p, block[0] / p->side, block[1] / p->side, p->side);
    uint32_t abreast = p->shape.columns / block[1];
    IrValue zero = ir_i32(b, 0), across = digit(p, width, abreast, 1);
    IrValue row = digit(p, width * abreast, p->shape.rows / block[0], block[0]);
    u.origins[0] = panel_word(p, &p->panels[0], row, zero);
    u.origins[1] = panel_word(p, &p->panels[1], ir_with(b, IR_MUL, across, block[1]), zero);
    command(&u, IR_MATRIX_GATHER, zero, IR_NONE);
    deposit_strip(p, zero, zero, fetch_strip(p, zero));
    IrValue *waiting = fetch_strip(p, ir_i32(b, p->depth));
    ir_barrier(b, 0);

    uint32_t terms = p->shape.rounded ? ROUNDED_TERMS : 2 * p->depth;
    IrValue first = ir_with(b, IR_MUL, each_run(p, terms, waiting, strip_chunks(p)), terms);
    for (uint32_t strip = 0; strip < terms / p->depth; strip++) {
        IrValue next = ir_with(b, IR_ADD, first, (int64_t)(strip + 1) * p->depth);
        IrValue *later = fetch_strip(p, ir_with(b, IR_ADD, next, p->depth));
        multiply_stage(&u, ir_i32(b, (int64_t)(strip % 2) * p->stage_words));
        deposit_strip(p, next, ir_i32(b, (int64_t)((strip + 1) % 2) * p->stage_words), waiting);
        waiting = later;
        ir_barrier(b, 0);
    }
    if (p->shape.rounded)
        command(&u, IR_MATRIX_GATHER, ir_i32(b, 1), IR_NONE);
    ir_end_loop(b, waiting, waiting);
    if (!p->shape.rounded)
        command(&u, IR_MATRIX_GATHER, ir_i32(b, 1), IR_NONE);
    hand_over(u, block, row, across);
}

// A warpgroup names the corner of its rows. A warp loads four 8 x 8 matrices at once, and each of
// its lanes names one line of one of them.
static IrValue warp_origin(const Product *p, int side) {
    IrBuilder *b = p->b;
    const Panel *panel = &p->panels[side];
    uint32_t teams = p->shape.items / TILE_TEAM;
    IrValue zero = ir_i32(b, 0);
    if (p->units == UNITS_WARPGROUP)
        return panel_word(
            p, panel, side ? zero : digit(p, 4 * TILE_TEAM, teams / 4, 4 * TILE_TEAM_ROWS), zero);
    IrValue across = digit(p, side ? 16 : 8, 2, 8), deep = digit(p, side ? 8 : 16, 2, 8);
    IrValue *line = panel->along_depth ? &across : &deep;
    *line = ir_binary(b, IR_ADD, *line, digit(p, 1, 8, 1));
    if (!side)
        across = ir_binary(b, IR_ADD, across, digit(p, TILE_TEAM, teams, TILE_TEAM_ROWS));
    return panel_word(p, panel, across, deep);
}

static IrValue stage_after(const Product *p, IrValue stage, uint32_t count) {
    IrBuilder *b = p->b;
    int64_t end = (int64_t)p->stages * p->stage_words;
    stage = ir_with(b, IR_ADD, stage, (int64_t)count * p->stage_words);
    return ir_select(b, ir_with(b, IR_LT, stage, end), stage, ir_with(b, IR_SUB, stage, end));
}

static void end_copies(const Product *p) {
    ir_emit(p->b, (IrInst){IR_COPY_END});
}

static void wait_for_copies(const Product *p, uint32_t unfinished) {
    ir_emit(p->b, (IrInst){IR_COPY_WAIT, .imm = unfinished});
}

static void wait_for_products(const Units *u, uint32_t unfinished) {
    if (u->p->units == UNITS_WARPGROUP)
        command(u, IR_MATRIX_WAIT, ir_i32(u->p->b, unfinished), IR_NONE);
}

static void start_sums(const Units *u) {
    const Product *p = u->p;
    for (uint32_t i = 0; i < tile_share(p->shape); i++)
        set_element(p, u->sums, i,
                    p->shape.rounded ? ir_float(p->b, MOTIF_F32, 0) : element_of(p, p->sums, i));
}

static void finish_sums(const Units *u) {
    const Product *p = u->p;
    wait_for_products(u, 0);
    for (uint32_t i = 0; i < tile_share(p->shape); i++) {
        if (p->shape.rounded)
            add_to_element(p, i, element_of(p, u->sums, i));
        else
            set_element(p, p->sums, i, element_of(p, u->sums, i));
    }
}

// A ring of stages, which copies fill some strips ahead. A warpgroup's product of one strip may
// still be running when the next begins, so it keeps one stage more.
void multiply_in_warps(const Product *p) {
    IrBuilder *b = p->b;
    uint32_t band = tile_band_rows(p->shape), ahead = p->stages - 1 - (p->units == UNITS_WARPGROUP);
    Units u = units_for(p, p->shape.rows / band, p->shape.columns / 8, band);
    u.origins[0] = warp_origin(p, 0);
    u.origins[1] = warp_origin(p, 1);
    IrValue stage = ir_i32(b, 0), early = ir_for(b, stage, ir_i32(b, ahead), NULL, 0, NULL);
    ir_flag_construct(b, IR_ROLLED);
    stage_strip_ahead(p, ir_with(b, IR_MUL, early, p->depth),
                      ir_with(b, IR_MUL, early, p->stage_words));
    end_copies(p);
    ir_end_loop(b, NULL, NULL);
    wait_for_copies(p, ahead - 1);

    uint32_t terms = p->shape.rounded ? ROUNDED_TERMS : p->depth;
    if (!p->shape.rounded)
        start_sums(&u);
    IrValue first = ir_with(b, IR_MUL, each_run(p, terms, &stage, 1), terms);
    if (p->shape.rounded)
        start_sums(&u);
    for (uint32_t strip = 0; strip < terms / p->depth; strip++) {
        ir_barrier(b, 0);
        stage_strip_ahead(p, ir_with(b, IR_ADD, first, (int64_t)(strip + ahead) * p->depth),
                          stage_after(p, stage, ahead));
        end_copies(p);
        multiply_stage(&u, stage);
        wait_for_products(&u, 1);
        wait_for_copies(p, ahead - 1);
        stage = stage_after(p, stage, 1);
    }
    if (p->shape.rounded)
        finish_sums(&u);
    ir_end_loop(b, &stage, &stage);
    if (!p->shape.rounded)
        finish_sums(&u);
    wait_for_copies(p, 0);
    ir_barrier(b, 0);
}
