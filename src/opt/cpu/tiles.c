// The loops around the bundles. Along a row, whole bundles come first and need no masks; single
// masked vectors finish it. Rows that do not fill a bundle are likewise taken one at a time.
#include "opt/cpu/tiles.h"

#include "base/integer.h"
#include "opt/transform.h"

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): it cannot see that the three axes differ

static uint32_t outer_axis(BundleSize size) {
    return 3 - size.lane_axis - size.row_axis;
}

static uint32_t row_length(const Tiling *tiling) {
    return (uint32_t)round_up(tiling->tile[tiling->bundle.lane_axis], tiling->bundle.lanes);
}

uint32_t tile_items(const Tiling *tiling) {
    BundleSize size = tiling->bundle;
    return row_length(tiling) * tiling->tile[size.row_axis] * tiling->tile[outer_axis(size)];
}

void sweep_place(const Sweep *sweep, BundleSize size, const IrValue *local) {
    Vectoriser *v = sweep->v;
    IrBuilder *b = v->b;
    v->size = size;
    v->parts = size.rows * size.vectors;
    v->masks.some = true;
    for (uint32_t axis = 0; axis < 3; axis++)
        v->local[axis] = local[axis];
    uint32_t length = row_length(sweep->tiling);
    IrValue row = ir_with(b, IR_MUL, local[outer_axis(size)], sweep->tiling->tile[size.row_axis]);
    row = ir_binary(b, IR_ADD, row, local[size.row_axis]);
    IrValue first = ir_binary(b, IR_ADD, ir_with(b, IR_MUL, row, length), local[size.lane_axis]);
    EACH_PART (part, v) {
        uint32_t past = part / size.vectors * length + part % size.vectors * size.lanes;
        v->masks.of[part] = ir_bool(b, true);
        v->items[part] =
            sweep->numbers_items ? ir_with(b, IR_ADD, first, past) : ir_i32(b, part * size.lanes);
    }
}

// Steps of one size along an axis.
typedef struct {
    IrValue begin, count;
    uint32_t size;
} Steps;

static Steps whole_steps(IrBuilder *b, IrValue begin, IrValue end, uint32_t size) {
    IrValue length = ir_binary(b, IR_SUB, end, begin);
    return (Steps){begin, ir_tame(b, IR_DIV, length, ir_i32(b, size)), size};
}

static IrValue after_steps(IrBuilder *b, Steps steps, IrValue count) {
    return ir_binary(b, IR_ADD, steps.begin, ir_with(b, IR_MUL, count, steps.size));
}

// Gives the place of each step, or IR_NONE if there are sure to be none.
static IrValue open_steps(IrBuilder *b, Steps steps) {
    if (steps.count == ir_i32(b, 0))
        return IR_NONE;
    if (steps.count == ir_i32(b, 1))
        return steps.begin;
    IrValue counter = ir_for(b, ir_i32(b, 0), steps.count, NULL, 0, NULL);
    ir_flag_construct(b, IR_ROLLED);
    return after_steps(b, steps, counter);
}

static void close_steps(IrBuilder *b, Steps steps) {
    if (steps.count != ir_i32(b, 1))
        ir_end_loop(b, NULL, NULL);
}

// With an `end`, the lanes from there on are masked.
static void build_bundle(const Sweep *sweep, BundleSize size, IrValue *local, IrValue at,
                         IrValue end) {
    Vectoriser *v = sweep->v;
    local[size.lane_axis] = at;
    sweep_place(sweep, size, local);
    if (end) {
        IrValue inside = ir_binary(v->b, IR_LT, lane_numbers(v), ir_binary(v->b, IR_SUB, end, at));
        EACH_PART (part, v)
            v->masks.of[part] = inside;
    }
    sweep->build(v, sweep->context);
}

// Returns where the bundles end.
static IrValue sweep_whole_bundles(const Sweep *sweep, BundleSize size, IrValue *local,
                                   IrValue begin) {
    IrBuilder *b = sweep->v->b;
    Steps whole = whole_steps(b, begin, sweep->box.end[size.lane_axis], size.vectors * size.lanes);
    IrValue at = open_steps(b, whole);
    if (at) {
        build_bundle(sweep, size, local, at, IR_NONE);
        close_steps(b, whole);
    }
    return after_steps(b, whole, whole.count);
}

static void sweep_row(const Sweep *sweep, BundleSize size, IrValue *local) {
    IrBuilder *b = sweep->v->b;
    IrValue begin = sweep->box.begin[size.lane_axis], end = sweep->box.end[size.lane_axis];
    uint64_t length;
    bool even = size.lanes == 1 || (ir_is_constant(b, ir_binary(b, IR_SUB, end, begin), &length) &&
                                    length % size.lanes == 0);
    // Whole bundles start at a multiple of the lanes, where accesses are most likely aligned.
    IrValue aligned =
        ir_with(b, IR_AND, ir_with(b, IR_ADD, begin, size.lanes - 1), -(int64_t)size.lanes);
    aligned = aligned == begin ? begin : ir_binary(b, IR_MIN, aligned, end);
    IrValue rest = aligned;
    if (size.vectors > 1 || (!even && !sweep->always_masked))
        rest = sweep_whole_bundles(sweep, size, local, aligned);

    // What lies before them takes one more turn of the loop over what lies after.
    size.vectors = 1;
    Steps steps = whole_steps(b, rest, ir_with(b, IR_ADD, end, size.lanes - 1), size.lanes);
    IrValue has_head = ir_binary(b, IR_LT, begin, aligned),
            past = after_steps(b, steps, steps.count);
    steps.count = ir_binary(b, IR_ADD, steps.count, ir_convert(b, MOTIF_I32, has_head));
    IrValue at = open_steps(b, steps);
    if (!at)
        return;
    IrValue is_head = ir_binary(b, IR_AND, has_head, ir_binary(b, IR_EQ, at, past));
    build_bundle(sweep, size, local, ir_select(b, is_head, begin, at),
                 even ? IR_NONE : ir_select(b, is_head, aligned, end));
    close_steps(b, steps);
}

// Returns the first row that is left.
static IrValue sweep_rows(const Sweep *sweep, BundleSize size, IrValue *local, IrValue begin) {
    IrBuilder *b = sweep->v->b;
    Steps rows = whole_steps(b, begin, sweep->box.end[size.row_axis], size.rows);
    local[size.row_axis] = open_steps(b, rows);
    if (local[size.row_axis]) {
        sweep_row(sweep, size, local);
        close_steps(b, rows);
    }
    return after_steps(b, rows, rows.count);
}

void sweep_box(const Sweep *sweep) {
    IrBuilder *b = sweep->v->b;
    BundleSize size = sweep->largest;
    uint32_t outer = outer_axis(size);
    Steps planes = whole_steps(b, sweep->box.begin[outer], sweep->box.end[outer], 1);
    IrValue local[3] = {0};
    local[outer] = open_steps(b, planes);
    if (!local[outer])
        return;
    IrValue rest = sweep_rows(sweep, size, local, sweep->box.begin[size.row_axis]);
    if (size.rows > 1) {
        size.rows = 1;
        sweep_rows(sweep, size, local, rest);
    }
    close_steps(b, planes);
}

static void build_body(Vectoriser *v, void *context) {
    (void)context;
    vectorise_region(v, ir_body(v->from));
}

// Tiles that are neighbours along the lanes are dispatched one after another.
static uint32_t dispatch_axis(const Tiling *tiling, uint32_t axis) {
    BundleSize size = tiling->bundle;
    return tiling->whole_groups ? axis : axis == size.lane_axis ? 0 : axis == size.row_axis ? 1 : 2;
}

static IrValue local_bound(const Vectoriser *v, uint32_t axis, Formula bound, IrValue least,
                           IrValue most) {
    IrValue local = ir_binary(v->b, IR_SUB, ir_fact(v->b, MOTIF_I32, bound), v->origin[axis]);
    local = ir_binary(v->b, IR_MIN, local, most);
    return least ? ir_binary(v->b, IR_MAX, local, least) : local;
}

static Sweep start_sweep(const IrFunction *function, IrBuilder *b, const Tiling *tiling,
                         BundleSize size) {
    Vectoriser *v = vectoriser_start(function, b, size);
    Sweep sweep = {v, tiling, .largest = size, .always_masked = tiling->always_masked,
                   .build = build_body};
    FormulaTable *formulas = &b->unit->formulas;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t length = tiling->tile[axis], hardware = dispatch_axis(tiling, axis);
        Formula begin = tiling->domain.begin[axis], end = tiling->domain.end[axis];
        Formula extent = domain_extent(b->unit, &tiling->domain, axis);
        b->function->layout.groups[hardware] =
            formula_divide_up(formulas, extent, formula_constant(formulas, length));
        v->group[axis] = ir_id(b, IR_GROUP_ID, hardware);
        v->origin[axis] = ir_binary(b, IR_ADD, ir_fact(b, MOTIF_I32, begin),
                                    ir_with(b, IR_MUL, v->group[axis], length));
        sweep.box.begin[axis] = ir_i32(b, 0);
        sweep.box.end[axis] = ir_i32(b, length);
        if (!tiling->whole_groups && length > 1)
            sweep.box.end[axis] = local_bound(v, axis, end, IR_NONE, sweep.box.end[axis]);
    }
    sweep.numbers_items = ir_has_op(function, IR_BARRIER);
    lay_out_privates(v, sweep.numbers_items ? tile_items(tiling)
                                            : size.rows * size.vectors * size.lanes);
    return sweep;
}

static bool has_border(const Tiling *tiling, uint32_t axis) {
    return tiling->inner.begin[axis] != tiling->domain.begin[axis] ||
           tiling->inner.end[axis] != tiling->domain.end[axis];
}

// Sweeps what lies before and after `inner` along some axes, with one copy of the body. Each
// border stops short of those along the axes in `done`, to which these are added.
static void sweep_borders(Sweep sweep, Box inner, const uint32_t *axes, uint32_t count,
                          uint32_t *done) {
    IrBuilder *b = sweep.v->b;
    Box whole = sweep.box;
    IrValue side = ir_for(b, ir_i32(b, 0), ir_i32(b, 2 * (int64_t)count), NULL, 0, NULL);
    ir_flag_construct(b, IR_ROLLED);
    for (uint32_t number = 0; number < 2 * count; number++) {
        uint32_t across = axes[number / 2];
        IrValue chosen = number ? ir_with(b, IR_EQ, side, number) : ir_bool(b, true);
        for (uint32_t axis = 0; axis < 3; axis++) {
            const Box *limits = *done >> axis & 1 ? &inner : &whole;
            IrValue begin = axis == across && number % 2 ? inner.end[axis] : limits->begin[axis];
            IrValue end = axis == across && number % 2 == 0 ? inner.begin[axis] : limits->end[axis];
            sweep.box.begin[axis] = ir_select(b, chosen, begin, sweep.box.begin[axis]);
            sweep.box.end[axis] = ir_select(b, chosen, end, sweep.box.end[axis]);
        }
        *done |= number % 2 << across;
    }
    sweep_box(&sweep);
    ir_end_loop(b, NULL, NULL);
}

// The borders at the ends of rows are a few items wide, and irregular, so they are run as scalars.
static void sweep_with_interior(const IrFunction *function, IrBuilder *b, const Tiling *tiling) {
    BundleSize size = tiling->bundle;
    Sweep inside = start_sweep(tiling->interior, b, tiling, size);
    for (uint32_t axis = 0; axis < 3; axis++) {
        IrValue *begin = &inside.box.begin[axis], *end = &inside.box.end[axis];
        if (!has_border(tiling, axis))
            continue;
        *begin = local_bound(inside.v, axis, tiling->inner.begin[axis], *begin, *end);
        *end = local_bound(inside.v, axis, tiling->inner.end[axis], *begin, *end);
    }
    sweep_box(&inside);

    uint32_t across[2], count = 0, done = 0;
    for (uint32_t axis = 0; axis < 3 && count < 2; axis++)
        if (axis != size.lane_axis && has_border(tiling, axis))
            across[count++] = axis;
    size.rows = size.vectors = 1;
    if (count) {
        Sweep rows = start_sweep(function, b, tiling, size);
        rows.always_masked = true;
        sweep_borders(rows, inside.box, across, count, &done);
    }
    size.lanes = 1;
    if (has_border(tiling, size.lane_axis))
        sweep_borders(start_sweep(function, b, tiling, size), inside.box, &size.lane_axis, 1,
                      &done);
}

IrFunction *map_to_tiles(const IrFunction *function, const Tiling *tiling) {
    IrBuilder *b = ir_builder_like(function);
    b->function->layout.mapped = true;
    for (uint32_t axis = 0; axis < 3; axis++)
        b->function->layout.local_size[axis] = 1;
    if (tiling->interior) {
        sweep_with_interior(function, b, tiling);
    } else {
        Sweep sweep = start_sweep(function, b, tiling, tiling->bundle);
        if (sweep.numbers_items)
            sweep_in_phases(sweep);
        else
            sweep_box(&sweep);
    }
    return ir_finish(b, NULL, 0);
}

// NOLINTEND(clang-analyzer-security.ArrayBound)
