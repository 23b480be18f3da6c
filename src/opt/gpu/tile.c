// Carries out a schedule. Blocks that lie in the interior of the domain run with no tests at all.
// The rest run their items one by one; but where loads are staged, every thread must reach the
// barriers, so there all items run, and those outside the domain are masked.
#include "opt/gpu/tile.h"

#include "base/integer.h"
#include "opt/gpu/dispatch.h"
#include "opt/gpu/explain.h"

enum { ALIGNED_START = 32 }; // a domain that starts at id 1 still has aligned warps

typedef struct {
    Tile tile;
    IrBuilder *b;
    const Schedule *schedule;
    IrFunction *function;
    const Domain *domain;
} Tiler;

static Formula count_tiles(const Tiler *t, uint32_t axis, Formula start) {
    FormulaTable *table = &t->b->unit->formulas;
    Formula begin = t->domain->begin[axis], end = t->domain->end[axis];
    Formula size = formula_constant(table, schedule_tile(t->schedule, axis));
    Formula tiles = formula_divide_up(table, formula(table, FORMULA_SUB, end, start), size);
    if (begin == FORMULA_FALSE)
        return tiles;
    return formula_select(table, formula(table, FORMULA_LE, end, begin), FORMULA_FALSE, tiles);
}

static Dispatch place_tile(Tiler *t, bool staged) {
    IrBuilder *b = t->b;
    const Schedule *s = t->schedule;
    FormulaTable *table = &b->unit->formulas;
    Formula starts[3], tiles[3];
    uint32_t threads[3];
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t axis = s->order[i];
        int64_t unit = i || staged ? 1 : min_of(ALIGNED_START, schedule_tile(s, axis));
        Formula units = formula_with(table, FORMULA_DIV, t->domain->begin[axis], unit);
        starts[i] = formula_with(table, FORMULA_MUL, units, unit);
        tiles[i] = count_tiles(t, axis, starts[i]);
        threads[i] = s->threads[axis];
    }
    Dispatch dispatch = dispatch_begin(b, threads, tiles);
    t->tile.thread = ir_i32(b, 0);
    for (uint32_t i = 3; i-- > 0;) {
        uint32_t axis = s->order[i];
        IrValue local = threads[i] > 1 ? ir_id(b, IR_LOCAL_ID, i) : ir_i32(b, 0);
        IrValue before = ir_with(b, IR_MUL, dispatch.group[i], schedule_tile(s, axis));
        t->tile.origin[axis] = ir_binary(b, IR_ADD, before, ir_fact(b, MOTIF_I32, starts[i]));
        t->tile.first[axis] = ir_with(b, IR_MUL, local, s->run[axis]);
        t->tile.thread =
            ir_binary(b, IR_ADD, ir_with(b, IR_MUL, t->tile.thread, threads[i]), local);
    }
    return dispatch;
}

static IrValue first_id(const Tiler *t, uint32_t axis) {
    return ir_binary(t->b, IR_ADD, t->tile.origin[axis], t->tile.first[axis]);
}

// Whether the ids from `low` to `low + span` are in the box. An id past the domain may have wrapped
// around, so they are compared as unsigned.
static IrValue is_within(const Tiler *t, const Domain *box, uint32_t axis, IrValue low,
                         uint32_t span) {
    IrBuilder *b = t->b;
    bool exact = schedule_tile(t->schedule, axis) == 1; // the tiles cover the domain and no more
    low = ir_convert(b, MOTIF_U32, low);
    IrValue within = ir_bool(b, true);
    if (!exact || box->end[axis] != t->domain->end[axis])
        within = ir_binary(b, IR_LT, ir_with(b, IR_ADD, low, span),
                           ir_fact(b, MOTIF_U32, box->end[axis]));
    if (box->begin[axis] == FORMULA_FALSE || (exact && box->begin[axis] == t->domain->begin[axis]))
        return within;
    return ir_binary(b, IR_AND, within,
                     ir_binary(b, IR_LE, ir_fact(b, MOTIF_U32, box->begin[axis]), low));
}

static IrValue block_is_within(const Tiler *t, const Domain *box) {
    IrValue within = ir_bool(t->b, true);
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t span = item_offset(t->schedule, axis, t->schedule->items[axis] - 1);
        within = ir_binary(t->b, IR_AND, within, is_within(t, box, axis, first_id(t, axis), span));
    }
    return within;
}

static IrValue tile_is_within(const Tiler *t, const Domain *box) {
    IrValue within = ir_bool(t->b, true);
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t span = schedule_tile(t->schedule, axis) - 1;
        within =
            ir_binary(t->b, IR_AND, within, is_within(t, box, axis, t->tile.origin[axis], span));
    }
    return within;
}

static Block whole_block(const Tiler *t) {
    Block block = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        IrValue *ids = NEW_ARRAY(t->b->arena, IrValue, t->schedule->items[axis]);
        for (uint32_t i = 0; i < t->schedule->items[axis]; i++)
            ids[i] = ir_with(t->b, IR_ADD, first_id(t, axis), item_offset(t->schedule, axis, i));
        block.items[axis] = t->schedule->items[axis];
        block.ids[axis] = ids;
        block.order[axis] = t->schedule->order[axis];
    }
    return block;
}

// Where the domain is whole runs, a run has one mask, and can still be stored at once.
static Block masked_block(const Tiler *t) {
    IrUnit *unit = t->b->unit;
    Block block = whole_block(t);
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (schedule_tile(t->schedule, axis) == 1)
            continue;
        uint32_t run = axis == t->schedule->order[0] ? t->schedule->run[axis] : 1;
        Affine extent = affine_from_formula(unit, domain_extent(unit, t->domain, axis));
        if (!ir_assume(unit, affine_divisible(unit, extent, run)))
            run = 1;
        IrValue *active = NEW_ARRAY(t->b->arena, IrValue, block.items[axis]);
        for (uint32_t i = 0; i < block.items[axis]; i++)
            active[i] = is_within(t, t->domain, axis, block.ids[axis][i - i % run], 0);
        block.active[axis] = active;
    }
    return block;
}

static IrValue replace_id(IrRewriter *r, IrValue old) {
    const IrValue *ids = r->context;
    return ir_old(r, old)->op == IR_GLOBAL_ID ? ids[ir_old(r, old)->imm] : ir_copy(r, old);
}

static void build_one_by_one(const Tiler *t) {
    IrBuilder *b = t->b;
    const Schedule *s = t->schedule;
    IrValue item = ir_for(b, ir_i32(b, 0), ir_i32(b, schedule_items(s)), NULL, 0, NULL);
    ir_flag_construct(b, IR_ROLLED);
    IrValue ids[3], active = ir_bool(b, true);
    for (uint32_t axis = 0; axis < 3; axis++) {
        IrValue runs = ir_i32(b, s->items[axis] / s->run[axis]), run = ir_i32(b, s->run[axis]);
        ids[axis] = ir_binary(b, IR_ADD, first_id(t, axis), ir_tame(b, IR_REM, item, run));
        item = ir_tame(b, IR_DIV, item, run);
        IrValue skipped =
            ir_with(b, IR_MUL, ir_tame(b, IR_REM, item, runs), s->run[axis] * s->threads[axis]);
        ids[axis] = ir_binary(b, IR_ADD, ids[axis], skipped);
        item = ir_tame(b, IR_DIV, item, runs);
        active = ir_binary(b, IR_AND, active, is_within(t, t->domain, axis, ids[axis], 0));
    }
    ir_if(b, active);
    IrRewriter r = ir_rewriter(t->function, b, replace_id, ids);
    ir_rewrite_region(&r, ir_body(t->function));
    ir_end_if(b, NULL, 0, NULL);
    ir_end_loop(b, NULL, NULL);
}

static void explain_split(const Tiler *t, const IrFunction *inner) {
    if (inner != t->function)
        ir_explain(t->b->unit, "the interior runs without the clamps and tests of the edges");
}

static void build_unstaged(Tiler *t) {
    Domain interior = *t->domain;
    bool several = schedule_items(t->schedule) > 1;
    IrFunction *inner = several ? isolate_interior(t->function, t->domain, &interior) : t->function;
    explain_split(t, inner);
    Survey survey = survey_of(inner);
    ir_if(t->b, block_is_within(t, &interior));
    build_block(&t->tile, &survey, (Footprints){0}, whole_block(t));
    ir_else(t->b, NULL, 0);
    if (several)
        build_one_by_one(t);
    ir_end_if(t->b, NULL, 0, NULL);
}

// Clamps go into the copy and cost little, so only tests around the loads call for a second
// version.
static bool has_guarded_load(const IrFunction *f, Footprints prints) {
    EACH (print, prints)
        if (!ir_constant_of(f, f->insts[print->load].args[ACCESS_PREDICATE], NULL))
            return true;
    return false;
}

// Whether one version's footprints can take over the shared arrays of the other's.
static bool are_alike(const IrFunction *f, Footprints a, const IrFunction *g, Footprints b) {
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++)
        if (f->insts[a.items[i].value].type != g->insts[b.items[i].value].type ||
            !a.items[i].loop != !b.items[i].loop || b.items[i].bytes > a.items[i].bytes)
            return false;
    return a.count == b.count;
}

static bool build_staged_interior(Tiler *t, Footprints outer) {
    Domain interior;
    IrFunction *inner = isolate_interior(t->function, t->domain, &interior);
    Survey survey = survey_of(inner);
    Footprints prints = find_footprints(&survey, t->domain, t->schedule);
    if (inner == t->function || !are_alike(t->function, outer, inner, prints))
        return false;
    explain_split(t, inner);
    EACH (print, prints)
        ir_assume(t->b->unit, print->aligned);
    ir_if(t->b, tile_is_within(t, &interior));
    build_block(&t->tile, &survey, prints, whole_block(t));
    ir_else(t->b, NULL, 0);
    return true;
}

static void build_staged(Tiler *t, const Survey *survey, Footprints prints) {
    EACH (print, prints) {
        ir_assume(t->b->unit, print->aligned);
        explain_footprint(t->function, print);
    }
    bool split = has_guarded_load(t->function, prints) && build_staged_interior(t, prints);
    build_block(&t->tile, survey, prints, masked_block(t));
    if (split)
        ir_end_if(t->b, NULL, 0, NULL);
}

IrFunction *apply_schedule(IrFunction *function, const Domain *domain, const Schedule *schedule) {
    Survey survey = survey_of(function);
    Footprints prints = find_footprints(&survey, domain, schedule);
    IrBuilder *b = ir_builder_like(function);
    Tiler t = {{b, schedule}, b, schedule, function, domain};
    Dispatch dispatch = place_tile(&t, prints.count > 0);
    if (prints.count)
        build_staged(&t, &survey, prints);
    else
        build_unstaged(&t);
    return dispatch_finish(b, dispatch);
}
