// Chooses a schedule. For each kind of reuse there is a list of tile shapes, best first, and the
// first that the kernel, the device and the launch's size allow is taken. The rest are the
// alternatives that tuning tries. Sizes are only ever compared with thresholds, so a kernel has few
// variants.
#include "opt/gpu/profile.h"

#include "base/integer.h"
#include "opt/gpu/explain.h"
#include "opt/passes.h"

enum {
    SMALL_LAUNCH = 1 << 21, // instructions in all; below this the launch itself costs more
    MAX_SHARE = 72,         // registers for a thread's share of the footprints
    MAX_BLOCK_COST = 1024,  // instructions, before unrolling; a long loop repays more around it
    MAX_LOOPING_BLOCK_COST = 3072,
    MAX_SHARED_BYTES = 48 << 10,
    RARE_GROWTH = 4, // rare branches may make a block this many times as long
    SHORTEST_STRIP = 16
};

// What a shape does, and what it calls for.
enum {
    STAGED = 1 << 0,
    AHEAD = 1 << 1 | STAGED,
    ALIGNED = 1 << 2, // runs along the lanes can be accessed at once
    LOOPS = 1 << 3,
    NO_LOOPS = 1 << 4,
    LIGHT = 1 << 5, // a whole strip can be unrolled
    STREAMS = 1 << 6,
    SPARE = 1 << 7 // it is only tried by tuning
};

// Threads, items and runs are along the profile's axes, and zero stands for one.
typedef struct {
    Reuse reuse;
    uint32_t flags;
    uint16_t threads[3];
    uint8_t items[3], run[3];
    uint16_t strip, unroll;
    uint8_t waves;  // in halves: the least number of groups for each multiprocessor
    uint8_t window; // the least that it suits
} Shape;

enum { OWN_RUN = 255 }; // as many items as the profile's run

// A shape with no waves serves at any size, and its threads are fitted to a thin domain.
static const Shape shapes[] = {
    {REUSE_TWO_AXES, AHEAD, {16, 8, 2}, {4, 8, 2}, {4, 4, 2}, 4, 1200, 3, .window = 4},
    {REUSE_TWO_AXES, AHEAD | LIGHT, {16, 8}, {8, 16}, {4, 4}, 8, 1300, 3},
    {REUSE_TWO_AXES, AHEAD | LIGHT, {16, 16}, {8, 8}, {4, 4}, 8, 800, 3},
    {REUSE_TWO_AXES, STAGED | SPARE, {16, 16}, {8, 8}, {4, 4}, 16, 1100, 3},
    {REUSE_TWO_AXES, AHEAD | SPARE, {16, 8}, {8, 8}, {4, 4}, 16, 1100, 2},
    {REUSE_TWO_AXES, AHEAD, {16, 16}, {4, 8}, {4, 4}, 16, 1100, 2},
    {REUSE_TWO_AXES, AHEAD, {16, 16}, {4, 4}, {4, 4}, 16, 1100, 2},
    {REUSE_TWO_AXES, AHEAD, {16, 8}, {4, 4}, {4, 4}, 32, 1100, 2},
    {REUSE_TWO_AXES, AHEAD, {4, 32}, {4, 4}, {4, 4}, 16, 1100, 2},
    {REUSE_TWO_AXES, AHEAD, {8, 16}, {4, 2}, {4, 2}, 32, 1100, 2},
    {REUSE_TWO_AXES, AHEAD, {16, 8}, {2, 2}, {2, 2}, 32, 256, 2},
    {REUSE_TWO_AXES, AHEAD, {16, 16}, {1}, {1}, 32, 256},
    {REUSE_TWO_AXES, 0, {16, 8}, {4, 4}, {4, 4}, 4, 256, 2},
    {REUSE_TWO_AXES, 0, {16, 8}, {2, 2}, {2, 2}, 4, 256, 2},

    {REUSE_ONE_AXIS, AHEAD, {128}, {2}, {2}, 128, 600, 8},
    {REUSE_ONE_AXIS, AHEAD | SPARE, {64}, {4}, {4}, 128, 600, 8},
    {REUSE_ONE_AXIS, AHEAD | STREAMS, {64}, {1}, {1}, 64, 16},
    {REUSE_ONE_AXIS, AHEAD, {128}, {1}, {1}, 128, 256, 2},
    {REUSE_ONE_AXIS, AHEAD, {64}, {1}, {1}, 64, 256},
    {REUSE_ONE_AXIS, 0, {128}, {4}, {4}, 4, 256, 4},

    {REUSE_WINDOWS, STAGED, {32, 8}, {4, 4}, {4, 4}, 8, 4096, 2, .window = 64},
    {REUSE_WINDOWS, STAGED, {32, 8}, {4, 2}, {4, 2}, 8, 4096, 2, .window = 64},
    {REUSE_WINDOWS, STAGED, {128}, {8}, {8}, 64, 1100, 2, .window = 64},
    {REUSE_WINDOWS, STAGED, {32, 8}, {1}, {1}, 32, 512, .window = 64},
    {REUSE_WINDOWS, 0, {32, 4}, {4, 4}, {4, 4}, 4, 1100, 8, .window = 16},
    {REUSE_WINDOWS, 0, {32, 8}, {4, 2}, {4, 2}, 4, 1100, 8},
    {REUSE_WINDOWS, STAGED | SPARE, {32, 4}, {4, 4}, {4, 4}, 4, 1100, 8},
    {REUSE_WINDOWS, SPARE, {64, 4}, {1, 8}, {1, 8}, 4, 1100, 8},

    {REUSE_ROWS, STAGED | NO_LOOPS, {128}, {2}, {2}, 0, 2048, 8},
    {REUSE_ROWS, AHEAD, {128}, {1}, {1}, 32, 1100, 8},
    {REUSE_ROWS, AHEAD | LOOPS, {32}, {1}, {1}, 64, 16},
    {REUSE_ROWS, STAGED | NO_LOOPS, {32}, {1}, {1}, 0, 1100},

    {REUSE_CROSSWISE, STAGED, {32, 8}, {2, 8}, {1}, 8, 256, 4},
    {REUSE_CROSSWISE, STAGED, {32, 8}, {1, 4}, {1}, 8, 256, 1},
    {REUSE_CROSSWISE, 0, {32, 8}, {1, 8}, {1, 8}, 8, 256, 2},

    {REUSE_NONE, ALIGNED | NO_LOOPS, {256}, {OWN_RUN}, {OWN_RUN}, 0, 512, 4},
    {REUSE_NONE, NO_LOOPS, {256}, {4}, {1}, 0, 512, 4},
    {REUSE_NONE, ALIGNED | NO_LOOPS, {256}, {2}, {2}, 0, 512, 4},
    {REUSE_NONE, LOOPS, {256}, {1}, {1}, 8, 256, 8},
    {REUSE_NONE, LOOPS | AHEAD | STREAMS, {64}, {1}, {1}, 64, 16},
    {REUSE_NONE, LOOPS, {32}, {1}, {1}, 128, 256},
};

Schedule plain_schedule(const IrFunction *function) {
    Schedule s = {{0, 1, 2}, .items = {1, 1, 1}, .run = {1, 1, 1}};
    usual_local_size(function->unit, s.threads);
    for (uint32_t axis = 0; axis < 3 && function->layout.local_size[0]; axis++)
        s.threads[axis] = function->layout.local_size[axis];
    // An axis that was divided into rows shares its threads with them.
    uint32_t rows = function->unit->signature.axes;
    if (rows && rows < 3 && find_id(function, IR_GLOBAL_ID, rows) && s.threads[rows - 1] % 8 == 0) {
        s.threads[rows - 1] /= 8;
        s.threads[rows] *= 8;
    }
    return s;
}

static IrUnit *unit_of(const Profile *p) {
    return p->survey.function->unit;
}

static bool is_at_most(const Profile *p, uint32_t axis, int64_t size) {
    IrUnit *unit = unit_of(p);
    Formula extent = domain_extent(unit, p->domain, axis);
    return ir_prefer(unit, formula_with(&unit->formulas, FORMULA_LE, extent, size), false);
}

// Threads that an axis is too short for move to the next one, down to `fewest`.
static void fit_to_domain(const Profile *p, Schedule *s, uint32_t fewest) {
    for (uint32_t i = 0; i < 2 && p->rank > 1; i++) {
        uint32_t axis = p->axes[i], next = p->axes[i + 1 < p->rank ? i + 1 : 0];
        while (s->threads[axis] > fewest && is_at_most(p, axis, schedule_tile(s, axis) / 2)) {
            s->threads[axis] /= 2;
            s->threads[next] *= 2;
        }
    }
}

static void fit_to_device(const Target *target, Schedule *s) {
    for (uint32_t i = 0; i < 3; i++)
        while (s->threads[s->order[i]] > target->max_local_size[i])
            s->threads[s->order[i]] /= 2;
    for (uint32_t i = 3; i-- > 0;)
        while (schedule_threads(s) > target->max_group_items && s->threads[s->order[i]] > 1)
            s->threads[s->order[i]] /= 2;
}

// No API tells how many registers a thread may have, but they go with the size of shared memory:
// 255 on desktop GPUs, and about half that or less elsewhere.
static uint32_t carried_limit(const Target *target) {
    if (target->max_shared_bytes >= MAX_SHARED_BYTES)
        return target->subgroup_size == 32 ? 128 : 64;
    return target->max_shared_bytes >= 32 << 10 ? 64 : 32;
}

static uint32_t count_of(const Profile *p, uint32_t listed) {
    return listed == OWN_RUN ? p->run : max_of(listed, 1);
}

static int64_t turn_cost(const Profile *p, const Schedule *s) {
    return block_cost(&p->survey, ir_region(p->survey.function, p->loop), s->items);
}

static Schedule schedule_of(const Profile *p, const Shape *shape) {
    Schedule s = {{p->axes[0], p->axes[1], p->axes[2]},
                  {1, 1, 1},
                  .unroll = shape->unroll,
                  .strip = shape->strip,
                  .stage = shape->flags & STAGED,
                  .streams = shape->flags & STREAMS,
                  .ahead = (shape->flags & AHEAD) == AHEAD};
    for (uint32_t i = 0; i < 3; i++) {
        s.threads[p->axes[i < p->rank ? i : 0]] *= max_of(shape->threads[i], 1);
        s.items[p->axes[i]] = count_of(p, shape->items[i]);
        s.run[p->axes[i]] = count_of(p, shape->run[i]);
    }
    if (p->loop) // four turns at a time read shared memory 16 bytes wide
        s.unroll = max_of(s.unroll, min_of(4 * turn_cost(p, &s), MAX_BLOCK_COST / 2));
    s.resident = p->resident && p->resident * schedule_items(&s) <= MAX_CELLS;
    return s;
}

static bool footprints_fit(const Profile *p, const Schedule *s) {
    Footprints prints = find_footprints(&p->survey, p->domain, s);
    uint64_t bytes = 0, share = 0;
    EACH (print, prints) {
        bytes += (uint64_t)print->bytes << (print->loop && s->ahead);
        share += footprint_share(print, schedule_threads(s));
    }
    return prints.count && share <= MAX_SHARE &&
           bytes <= (uint64_t)min_of(unit_of(p)->target.max_shared_bytes, MAX_SHARED_BYTES);
}

// Shortens the strips until the footprints fit, or else does without the second buffer.
static bool fit_footprints(const Profile *p, Schedule *s) {
    while (!footprints_fit(p, s)) {
        if (!p->loop || (s->strip <= 2 && !s->ahead))
            return false;
        if (s->strip > 8 || !s->ahead)
            s->strip /= 2;
        else
            s->ahead = false;
    }
    return true;
}

// Rare branches only count once they make the code much longer.
static int64_t rolled_cost(const Profile *p, const Schedule *s) {
    const IrFunction *f = p->survey.function;
    int64_t usual = 0, all = 0;
    IrValue rare_until = IR_NONE;
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        int64_t own = instruction_block_cost(&p->survey, value, s->items);
        all += own;
        usual += value < rare_until ? 0 : own;
        if (inst->op == IR_IF && inst->flags & IR_UNLIKELY)
            rare_until = max_of(rare_until, inst->middle);
    }
    return max_of(usual, all / RARE_GROWTH);
}

static bool kernel_allows(const Profile *p, const Shape *shape, const Schedule *s) {
    uint32_t items = schedule_items(s);
    if ((shape->reuse != p->reuse && shape->reuse != REUSE_NONE) ||
        shape->flags & (p->loop ? NO_LOOPS : LOOPS) || (shape->items[1] && p->rank < 2) ||
        (shape->items[2] && p->rank < 3) || (s->streams && !p->streams))
        return false;
    if (p->loop && items > 1 && turn_cost(p, s) > MAX_BLOCK_COST)
        return false;
    if (shape->flags & LIGHT && p->loop && s->strip * turn_cost(p, s) > s->unroll)
        return false;
    bool loses_residents = p->resident && p->resident <= MAX_CELLS && !s->resident;
    return items == 1 ||
           (!p->obstacle && !loses_residents &&
            rolled_cost(p, s) <= (p->loop ? MAX_LOOPING_BLOCK_COST : MAX_BLOCK_COST) &&
            items * max_of(p->carried, 1) <= carried_limit(&unit_of(p)->target));
}

static bool fills_device(const Profile *p, const Schedule *s, uint32_t waves) {
    IrUnit *unit = unit_of(p);
    FormulaTable *table = &unit->formulas;
    Formula groups = FORMULA_TRUE, enough = FORMULA_TRUE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        Formula extent = domain_extent(unit, p->domain, axis);
        Formula tile = formula_constant(table, schedule_tile(s, axis));
        groups = formula(table, FORMULA_MUL, groups, formula_divide_up(table, extent, tile));
        Formula most = formula_constant(table, schedule_tile(s, axis) * 3 / 4);
        enough = both(unit, enough, formula(table, FORMULA_LE, most, extent));
    }
    // Nine tenths of a wave does as well as a whole one.
    Formula least = formula_constant(table, (int64_t)unit->target.compute_units * waves * 9 / 20);
    return ir_prefer(unit, both(unit, enough, formula(table, FORMULA_LE, least, groups)), true);
}

static bool suits_launch(const Profile *p, const Shape *shape, Schedule *s) {
    IrUnit *unit = unit_of(p);
    if (shape->flags & SPARE || p->window < shape->window ||
        (shape->flags & STAGED && !(unit->target.features & HAS_FAST_SHARED)) ||
        (shape->flags & ALIGNED && !ir_prefer(unit, profile_alignment(p), true)))
        return false;
    Affine turns = loop_turns(p->survey.forms, p->survey.function, p->loop);
    while (
        s->strip > SHORTEST_STRIP && affine_is_uniform(turns) &&
        !ir_prefer(unit, uniform_not_negative(unit, affine_plus(turns, -(int64_t)s->strip)), true))
        s->strip /= 2;
    if (!shape->waves || shape->reuse == REUSE_NONE)
        fit_to_domain(p, s, shape->waves ? 4 : 1);
    return !shape->waves || fills_device(p, s, shape->waves);
}

static bool make_schedule(const Profile *p, const Shape *shape, bool for_launch, Schedule *s) {
    *s = schedule_of(p, shape);
    if (!kernel_allows(p, shape, s) || (for_launch && !suits_launch(p, shape, s)))
        return false;
    fit_to_device(&unit_of(p)->target, s);
    return !s->stage || fit_footprints(p, s);
}

static Schedule one_item_each(const Profile *p) {
    const Shape flat = {.threads = {256}, .unroll = 64};
    const Shape square = {.threads = {32, 8}, .unroll = 64};
    const Shape patch = {.threads = {8, 32}, .unroll = 64};
    // Items that are near each other tend to take the same paths.
    Schedule s = schedule_of(p, p->rank < 2 ? &flat : p->obstacle && !p->reuse ? &patch : &square);
    fit_to_domain(p, &s, 1);
    fit_to_device(&unit_of(p)->target, &s);
    return s;
}

static bool launch_is_small(const IrFunction *function, const Domain *domain) {
    IrUnit *unit = function->unit;
    Formula work = item_work(function);
    for (uint32_t axis = 0; axis < 3; axis++)
        work = formula(&unit->formulas, FORMULA_MUL, work, domain_extent(unit, domain, axis));
    return ir_prefer(unit, formula_with(&unit->formulas, FORMULA_LE, work, SMALL_LAUNCH), false);
}

static bool first_that_suits(const Profile *p, Schedule *s) {
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++)
        if (make_schedule(p, shape, true, s))
            return true;
    return false;
}

// With staging the lanes follow the stores. If nothing is staged after all, the loads have a say.
static Schedule own_choice(Profile *p) {
    Schedule s;
    bool found = first_that_suits(p, &s);
    if ((!found || !s.stage) && p->rank > 1) {
        Profile unstaged = profile_of(p->survey.function, p->domain, false);
        if (unstaged.axes[0] != p->axes[0]) {
            *p = unstaged;
            found = first_that_suits(p, &s);
        }
    }
    return found ? s : one_item_each(p);
}

// Schedule 1 does nothing, and the rest are the shapes that the kernel allows, at any size.
static Schedule alternative(const Profile *p) {
    IrUnit *unit = unit_of(p);
    Schedule chosen = plain_schedule(p->survey.function), s;
    unit->schedule_count = 2;
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++)
        if (make_schedule(p, shape, false, &s) && unit->schedule_count++ == unit->schedule)
            chosen = s;
    if (unit->schedule)
        ir_explain(unit, "this is schedule %u of %u", unit->schedule + 1, unit->schedule_count);
    return chosen;
}

Schedule choose_schedule(const IrFunction *function, const Domain *domain) {
    IrUnit *unit = function->unit;
    bool small = launch_is_small(function, domain);
    if (small && !unit->schedule) {
        ir_explain(unit, "one work-item to a thread, since the launch is small");
        return plain_schedule(function);
    }
    Profile p = profile_of(function, domain, unit->target.features & HAS_FAST_SHARED);
    Schedule s = alternative(&p);
    if (!unit->schedule)
        s = own_choice(&p);
    else if (!small) // a tuned variant is for the sizes that the optimiser's own would be for
        first_that_suits(&p, &(Schedule){0});
    explain_schedule(&p, &s);
    return s;
}
