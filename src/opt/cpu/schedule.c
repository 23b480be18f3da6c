// Chooses how a kernel runs on a CPU: which axis lies along the lanes, how many vectors and rows a
// bundle has, how large a tile is, and whether panels are packed. The choice is plain data, made
// from the survey, the launch's size class and the register file.
#include "base/integer.h"
#include "ir/assume.h"
#include "ir/rewrite.h"
#include "ir/verify.h"
#include "opt/collectives.h"
#include "opt/cpu/pack.h"
#include "opt/cpu/survey.h"
#include "opt/passes.h"
#include "opt/transform.h"

enum {
    MOST_ROWS = 8,
    MOST_RUNS = 16, // of memory, walked at once; more push each other out of the caches
    // In instructions. The C compiler's time grows with these.
    MOST_BUNDLED = 1200,
    MOST_UNROLLED = 400,
    MOST_REPEATED = 500,
    SHORT_BODY = 16,
    // In work-items.
    LARGE_LAUNCH = 1 << 14,
    LIGHT_TILE = 2048,
    LIGHT_ROWS = 4,
    SQUARE_TILE = 128,
    PACKED_LENGTH = 64,
    PACKED_ROWS = 264,
    FEW_PACKED_ROWS = 48,
    // Of a panel, which should stay in the second-level cache.
    STRIP_BYTES = 256 << 10,
    // With panels, each item of a tile has its own private memory, and not just each of a bundle.
    MOST_PACKED_PRIVATE_BYTES = 256
};

// What `tune` may try instead of the schedule's own choice.
typedef enum {
    AS_CHOSEN,
    ONE_VECTOR,
    HALF_THE_PARTS,
    TWICE_THE_VECTORS,
    MORE_ROWS,
    OTHER_STRIPS,
    NO_PANELS,
    OTHER_AXIS,
    ALTERNATIVE_COUNT
} Alternative;

typedef struct {
    IrUnit *unit;
    Alternative alternative;
    Tiling tiling;
    Survey survey;
    uint32_t strip; // 0 for no panels
} Schedule;

static bool uses_subgroups(const IrFunction *function) {
    IR_EACH (value, function)
        if (is_collective(function->insts[value].op))
            return true;
    return false;
}

// Whether a size is at least this, for launches like the one at hand.
static bool reaches(const Schedule *s, Formula size, int64_t least) {
    FormulaTable *table = &s->unit->formulas;
    return ir_prefer(s->unit, formula(table, FORMULA_LE, formula_constant(table, least), size),
                     true);
}

static bool extent_reaches(const Schedule *s, uint32_t axis, int64_t length) {
    if (s->tiling.whole_groups)
        return s->tiling.tile[axis] >= length;
    return reaches(s, domain_extent(s->unit, &s->tiling.domain, axis), length);
}

// Of the size chosen so far, which at first is one work-item.
static Formula tile_count(const Schedule *s) {
    FormulaTable *table = &s->unit->formulas;
    Formula count = FORMULA_TRUE;
    for (uint32_t axis = 0; axis < 3; axis++) {
        Formula along = formula_divide_up(table, domain_extent(s->unit, &s->tiling.domain, axis),
                                          formula_constant(table, s->tiling.tile[axis]));
        count = formula(table, FORMULA_MUL, count, along);
    }
    return count;
}

static bool has_axis(const Schedule *s, const IrFunction *function, uint32_t axis) {
    return s->tiling.whole_groups ? s->tiling.tile[axis] > 1
                                  : find_id(function, IR_GLOBAL_ID, axis);
}

// --- The bundle.

// How much of a vector an axis leaves empty.
static double waste(const Schedule *s, uint32_t axis) {
    uint32_t lanes = s->tiling.bundle.lanes;
    return extent_reaches(s, axis, lanes / 2) ? 1
           : extent_reaches(s, axis, 2)       ? lanes / 4.0 + 1
                                              : lanes;
}

// With `along_x`, only the axis of the rows is chosen.
static void choose_axes(Schedule *s, const IrFunction *function, bool along_x) {
    Variances variances = variance_analyse(function);
    uint32_t axes = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        axes += has_axis(s, function, axis);
    double best = 0;
    for (uint32_t lane = 0; lane < (along_x ? 1U : 3U); lane++)
        for (uint32_t row = 0; row < 3; row++) {
            if (row == lane || (axes && !along_x && !has_axis(s, function, lane)) ||
                (axes > 1 ? !has_axis(s, function, row) : row != (lane == 0)))
                continue;
            Survey found = survey(function, &variances, lane, row);
            double cost = (1 + found.size / 8.0 + found.accesses - found.row_shared / 2) *
                          (axes > 1 ? waste(s, lane) : 1);
            cost = s->alternative == OTHER_AXIS ? 1 / cost : cost;
            if (best == 0 || cost < best) {
                best = cost;
                s->survey = found;
                s->tiling.bundle.lane_axis = lane;
                s->tiling.bundle.row_axis = row;
            }
        }
}

static uint32_t register_count(const Schedule *s) {
    CpuIsa isa = (CpuIsa)s->unit->target.version;
    return isa == ISA_AVX512 || isa == ISA_NEON ? 32 : 16;
}

static uint32_t power_of_two_below(int64_t a) {
    return (uint32_t)power_of_two_above((uint64_t)max_of(a, 1) + 1) / 2;
}

// With loads to share, as many accumulators as the registers hold. Otherwise, enough independent
// work to cover the latency of one item's.
static void choose_parts(Schedule *s, bool has_rows) {
    const Survey *found = &s->survey;
    BundleSize *size = &s->tiling.bundle;
    uint32_t registers = register_count(s) * 3 / 4;
    uint32_t most = (uint32_t)max_of(MOST_BUNDLED / (found->size + 1), 1);
    if (found->serial)
        return;
    if (has_rows && found->loops && found->row_shared > 1 && !found->parts_ways) {
        uint32_t parts = (uint32_t)min_of(registers / max_of(found->carried, 1), most);
        size->vectors = found->lane_shared <= 1 ? 1 : parts >= 16 ? 4 : parts >= 4 ? 2 : 1;
        size->rows = (uint32_t)min_of(max_of(parts / size->vectors, 1), MOST_ROWS);
    } else if (has_rows && found->crosswise && most >= size->lanes) {
        size->rows = size->lanes;
    } else if (has_rows && found->taps >= 9) {
        size->rows = power_of_two_below(min_of(4, most));
        size->vectors = most >= 8 ? 2 : 1;
    } else if (found->walk && !found->parts_ways) {
        bool waits_for_memory = size->lanes >= MOST_RUNS && found->size <= 2 * SHORT_BODY;
        size->vectors = waits_for_memory ? 1 : power_of_two_below(min_of(most, 2));
    } else if (found->loops) {
        uint32_t each = (uint32_t)max_of(found->live, found->size > SHORT_BODY ? 3 : 1);
        uint32_t parts = power_of_two_below(min_of(registers / each, most));
        // A compact bundle's items are more alike, and so leave a loop closer together.
        *(has_rows && found->parts_ways ? &size->rows : &size->vectors) = parts;
    } else if (s->tiling.whole_groups ||
               (found->size > SHORT_BODY && reaches(s, tile_count(s), LARGE_LAUNCH))) {
        size->vectors = power_of_two_below(min_of(most, found->size > 2 * SHORT_BODY ? 4 : 2));
    }
}

static void try_alternative(Schedule *s, bool has_rows) {
    BundleSize *size = &s->tiling.bundle;
    bool room = size->rows * size->vectors * 2 <= MAX_PARTS;
    uint32_t *larger = size->rows > size->vectors ? &size->rows : &size->vectors;
    if (s->alternative == ONE_VECTOR)
        size->rows = size->vectors = 1;
    if (s->alternative == HALF_THE_PARTS)
        *larger = (uint32_t)divide_up(*larger, 2);
    if (s->alternative == TWICE_THE_VECTORS) {
        size->vectors *= 2;
        size->rows /= room ? 1 : 2;
    }
    if (s->alternative == MORE_ROWS && has_rows) {
        size->rows *= 2;
        size->vectors /= room ? 1 : 2;
    }
}

// A row shorter than the bundle would be all edge. With one axis, the vectors of a long loop are
// better spread over the threads.
static void fit_to_extents(Schedule *s, bool has_rows) {
    BundleSize *size = &s->tiling.bundle;
    const uint32_t *group = s->tiling.whole_groups ? s->tiling.tile : NULL;
    int64_t spread = group || has_rows ? 1 : s->unit->target.compute_units;
    while (size->vectors > 1 && (s->survey.loops || group) &&
           !extent_reaches(s, size->lane_axis, spread * size->vectors * size->lanes)) {
        uint32_t fit = group ? power_of_two_below(group[size->lane_axis] / size->lanes)
                             : (uint32_t)divide_up(size->vectors, 4);
        if (has_rows)
            size->rows = (uint32_t)min_of(size->rows * size->vectors / fit, MOST_ROWS);
        size->vectors = fit;
    }
    if (group)
        size->rows = power_of_two_below(min_of(size->rows, group[size->row_axis]));
}

static void choose_lanes(Schedule *s) {
    BundleSize *size = &s->tiling.bundle;
    uint32_t row = s->tiling.whole_groups ? s->tiling.tile[size->lane_axis] : size->lanes;
    if (row == 1)
        size->lanes = 1;
    else if (s->survey.wide || row <= size->lanes / 2)
        size->lanes = (uint32_t)divide_up(size->lanes, 2);
}

static void choose_bundle(Schedule *s, const IrFunction *function) {
    bool subgroups = uses_subgroups(function), plain = s->unit->options.no_optimize;
    choose_axes(s, function, subgroups || plain);
    if (!subgroups)
        choose_lanes(s);
    s->tiling.always_masked = plain || s->survey.size > MOST_REPEATED;
    if (plain || s->tiling.bundle.lanes == 1)
        return;
    bool has_rows = !subgroups && has_axis(s, function, s->tiling.bundle.row_axis);
    choose_parts(s, has_rows);
    try_alternative(s, has_rows);
    fit_to_extents(s, has_rows);
}

// --- The tile.

static bool choose_packed_tile(Schedule *s, const IrFunction *function) {
    BundleSize size = s->tiling.bundle;
    if (size.rows == 1 || s->tiling.interior || s->alternative == NO_PANELS ||
        private_bytes(function) > MOST_PACKED_PRIVATE_BYTES || s->survey.row_shared <= 1 ||
        !extent_reaches(s, size.row_axis, 3 * (int64_t)size.rows))
        return false;
    uint32_t sides = panel_sides(function, size);
    if (!sides)
        return false;
    uint32_t *length = &s->tiling.tile[size.lane_axis], *height = &s->tiling.tile[size.row_axis];
    *length = (uint32_t)round_up(sides > 1 ? 4 * PACKED_LENGTH : PACKED_LENGTH,
                                 size.lanes * size.vectors);
    *height = (uint32_t)round_up(PACKED_ROWS, size.rows);
    if (!reaches(s, tile_count(s), 2 * (int64_t)s->unit->target.compute_units))
        *height = (uint32_t)round_up(FEW_PACKED_ROWS, size.rows);
    s->strip =
        STRIP_BYTES / *length / (s->survey.wide ? 8 : 4) / (s->alternative == OTHER_STRIPS ? 4 : 1);
    return true;
}

// Where items have loops, one bundle is work enough.
static void choose_tile(Schedule *s, const IrFunction *function) {
    BundleSize size = s->tiling.bundle;
    if (choose_packed_tile(s, function))
        return;
    uint32_t length = s->survey.crosswise ? SQUARE_TILE : s->survey.loops ? 1 : LIGHT_TILE;
    uint32_t height = s->survey.crosswise ? SQUARE_TILE : s->survey.loops ? 1 : LIGHT_ROWS;
    s->tiling.tile[size.lane_axis] = (uint32_t)round_up(length, size.lanes * size.vectors);
    if (has_axis(s, function, size.row_axis))
        s->tiling.tile[size.row_axis] = (uint32_t)round_up(height, size.rows);
}

static void explain(const Schedule *s) {
    BundleSize size = s->tiling.bundle;
    const uint32_t *tile = s->tiling.tile;
    if (s->alternative != AS_CHOSEN)
        ir_explain(s->unit, "schedule %u of %u", s->alternative + 1, ALTERNATIVE_COUNT);
    if (size.lanes == 1)
        ir_explain(s->unit, "work-items run one at a time");
    else
        ir_explain(s->unit, "axis %u lies along vectors of %u lanes, %u at a time", size.lane_axis,
                   size.lanes, size.vectors);
    if (size.rows > 1)
        ir_explain(s->unit,
                   "%u rows along axis %u run together, and share what they have in common",
                   size.rows, size.row_axis);
    if (s->tiling.interior)
        ir_explain(s->unit,
                   "the interior runs without the clamps and tests that only the border needs");
    if (s->survey.serial)
        ir_explain(s->unit, "atomics and prints take the lanes one at a time");
    ir_explain(s->unit, "a thread takes %s of %u x %u x %u work-items at a time",
               s->tiling.whole_groups ? "a group" : "a tile", tile[0], tile[1], tile[2]);
}

static IrFunction *with_rolled_loop(const IrFunction *function, IrValue loop) {
    Arena *arena = function->unit->arena;
    IrFunction *copy = arena_copy(arena, function, sizeof *function);
    copy->insts = arena_copy(arena, function->insts, function->count * sizeof(IrInst));
    copy->insts[loop].flags |= IR_ROLLED;
    return copy;
}

// A walk stays a loop, since transpose.c then does better than a gather for each turn.
static IrFunction *unrolled(const Schedule *s, IrFunction *function) {
    BundleSize size = s->tiling.bundle;
    if (s->unit->options.no_optimize)
        return function;
    uint32_t budget =
        (uint32_t)min_of(MOST_UNROLLED, 2 * MOST_BUNDLED / (size.rows * size.vectors));
    if (s->survey.walk)
        function = with_rolled_loop(function, s->survey.walk);
    return ir_after("unroll_loops", normalise_indices(unroll_loops(function, budget)));
}

static IrFunction *schedule_grid(Schedule *s, IrFunction *function) {
    Tiling *tiling = &s->tiling;
    RUN(isolate_domain, &tiling->domain);
    IrFunction *inner = function;
    if (!s->unit->options.no_optimize) {
        function = keep_in_registers(flatten_branches(function), &tiling->domain);
        inner = isolate_interior(ir_after("keep_in_registers", function), &tiling->domain,
                                 &tiling->inner);
        tiling->interior = inner == function ? NULL : ir_after("isolate_interior", inner);
    }
    choose_bundle(s, inner);
    choose_tile(s, inner);
    if (s->strip)
        return ir_after("pack_panels", pack_panels(function, tiling, s->strip));
    IrFunction *flat = unrolled(s, inner);
    if (flat->count > inner->count)
        flat = keep_in_registers(flat, tiling->interior ? &tiling->inner : &tiling->domain);
    tiling->interior = tiling->interior ? flat : NULL;
    return tiling->interior ? function : flat;
}

// --- Workgroup kernels.

static IrValue flatten_id(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    const uint32_t *size = r->from->layout.local_size;
    if (inst->op != IR_LOCAL_ID && inst->op != IR_GLOBAL_ID)
        return ir_copy(r, old);
    IrBuilder *b = r->b;
    uint32_t axis = (uint32_t)inst->imm, before = axis == 2 ? size[0] * size[1]
                                                  : axis    ? size[0]
                                                            : 1;
    IrValue id = ir_tame(b, IR_DIV, ir_id(b, IR_LOCAL_ID, 0), ir_i32(b, before));
    id = ir_tame(b, IR_REM, id, ir_i32(b, size[axis]));
    IrValue origin = ir_with(b, IR_MUL, ir_id(b, IR_GROUP_ID, axis), size[axis]);
    return inst->op == IR_LOCAL_ID ? id : ir_binary(b, IR_ADD, origin, id);
}

// A subgroup is items that are consecutive in the group, whichever rows they are in.
static IrFunction *make_one_row(Schedule *s, const IrFunction *function) {
    FormulaTable *table = &s->unit->formulas;
    const uint32_t *size = function->layout.local_size;
    for (uint32_t axis = 0; axis < 3; axis++) {
        Formula *end = &s->tiling.domain.end[axis];
        s->tiling.tile[axis] = axis ? 1 : ir_group_items(function);
        *end = formula_divide_up(table, *end, formula_constant(table, size[axis]));
        *end = formula_with(table, FORMULA_MUL, *end, s->tiling.tile[axis]);
    }
    return ir_rewrite(function, flatten_id, NULL);
}

static IrFunction *schedule_groups(Schedule *s, IrFunction *function) {
    const uint32_t *size = function->layout.local_size;
    s->tiling.domain = whole_grid(s->unit);
    for (uint32_t axis = 0; axis < 3; axis++)
        s->tiling.tile[axis] = size[axis];
    if (size[0] % s->tiling.bundle.lanes && size[1] * size[2] > 1 && uses_subgroups(function))
        function = make_one_row(s, function);
    choose_bundle(s, function);
    return function;
}

IrFunction *schedule_for_cpu(IrFunction *function) {
    IrUnit *unit = function->unit;
    unit->schedule_count = unit->options.no_optimize ? 1 : ALTERNATIVE_COUNT;
    Schedule s = {unit,
                  (Alternative)(unit->schedule % unit->schedule_count),
                  {{0, 1, unit->target.subgroup_size, 1, 1}, {1, 1, 1}, unit->signature.workgroup}};
    function = s.tiling.whole_groups ? schedule_groups(&s, function) : schedule_grid(&s, function);
    explain(&s);
    RUN(map_to_tiles, &s.tiling);
    return unit->options.no_optimize
               ? function
               : order_for_registers(prefetch_streams(normalise_indices(function)));
}
