// A loop becomes a loop over strips, each of which is a copy, a barrier, and the strip's turns.
// The copy does not depend on the row, so phases.c runs it once for the tile.
//
// Only loads that every turn makes are copied, and only for the tile's own items, so the copy reads
// nothing that the kernel would not.
#include "opt/cpu/pack.h"

#include "base/integer.h"
#include "ir/assume.h"
#include "ir/rewrite.h"
#include "opt/transform.h"

enum { LEAST_TURNS = 24, MOST_PANELS = 4 };

typedef struct {
    IrValue load;
    uint32_t axis; // the one that it differs along
    uint32_t memory;
} Panel;

typedef struct {
    const IrFunction *from;
    Variances variances;
    Forms *forms;
    BundleSize size;
    const uint32_t *tile;
    uint32_t strip;

    // The loop in hand.
    Panel panels[MOST_PANELS];
    uint32_t count;
    bool *feeds;  // for each old value, whether a panel's index is computed from it
    IrValue turn; // within the strip, while its turns are being built
} Packer;

// The axis of the panel that a load should have, or NO_AXIS.
static uint32_t panel_axis(const Packer *p, IrValue loop, IrValue load) {
    const IrInst *inst = &p->from->insts[load];
    Variance variance = p->variances.of[load];
    bool by_lane = variance & VARIES_LOCAL(p->size.lane_axis);
    bool by_row = variance & VARIES_LOCAL(p->size.row_axis);
    if (by_lane == by_row || !(variance & p->variances.turns[loop]) ||
        !can_load_early(p->from, loop, inst, NULL))
        return NO_AXIS;
    if (by_lane)
        return p->size.lane_axis;
    IrValue index = inst->args[ACCESS_INDEX],
            row = find_id(p->from, IR_GLOBAL_ID, p->size.row_axis);
    bool lies_across = affine_steps_by_one(p->forms, index, row) &&
                       !affine_steps_by_one(p->forms, index, ir_counter_of(loop));
    return lies_across ? p->size.row_axis : NO_AXIS;
}

static bool find_panels(Packer *p, IrValue loop) {
    IrUnit *unit = p->from->unit;
    Affine turns = loop_turns(p->forms, p->from, loop);
    p->count = 0;
    if (p->from->insts[loop].parent || !affine_is_uniform(turns) ||
        p->variances.of[loop] & VARIES_WITH_ITEM)
        return false;
    IR_EACH_IN (value, p->from, ir_region(p->from, loop))
        if (p->count < MOST_PANELS) {
            p->panels[p->count] = (Panel){value, panel_axis(p, loop, value)};
            p->count += p->panels[p->count].axis != NO_AXIS;
        }
    Formula count = affine_formula(unit, turns);
    FormulaTable *table = &unit->formulas;
    return p->count &&
           ir_prefer(unit, formula(table, FORMULA_LE, formula_constant(table, LEAST_TURNS), count),
                     true) &&
           ir_assume(unit, formula(table, FORMULA_AND,
                                   formula_with(table, FORMULA_LE, count, INT32_MAX / 2),
                                   formula(table, FORMULA_LE, FORMULA_FALSE, count)));
}

static uint32_t panel_width(const Packer *p, const Panel *panel) {
    return (uint32_t)round_up(p->tile[panel->axis], p->size.lanes);
}

static IrValue place_in_panel(IrRewriter *r, const Panel *panel, IrValue turn) {
    return ir_binary(r->b, IR_ADD, ir_with(r->b, IR_MUL, turn, panel_width(r->context, panel)),
                     ir_id(r->b, IR_LOCAL_ID, panel->axis));
}

static void copy_strip(IrRewriter *r, IrValue loop, uint32_t axis, IrValue first, IrValue turns) {
    Packer *p = r->context;
    IrBuilder *b = r->b;
    IrValue turn = ir_for(b, ir_i32(b, 0), turns, NULL, 0, NULL);
    r->map[ir_counter_of(loop)] = ir_binary(b, IR_ADD, first, turn);
    IR_EACH_IN (old, r->from, ir_region(r->from, loop))
        if (p->feeds[old])
            r->map[old] = ir_copy(r, old);
    for (const Panel *panel = p->panels; panel < p->panels + p->count; panel++)
        if (panel->axis == axis)
            ir_store(b, ir_elements(b, panel->memory), place_in_panel(r, panel, turn), IR_NONE,
                     ir_copy(r, panel->load));
    ir_end_loop(b, NULL, NULL);
    ir_barrier(b, 0);
}

static void add_panels(IrRewriter *r, IrValue loop) {
    Packer *p = r->context;
    for (Panel *panel = p->panels; panel < p->panels + p->count; panel++) {
        const IrInst *load = ir_old(r, panel->load);
        const char *name = r->from->memories.items[load->access.memory].name;
        IrMemory memory = {name, SPACE_SHARED, load->type,
                           .bytes = p->strip * panel_width(p, panel) * scalar_size(load->type)};
        panel->memory = ir_add_memory(r->b, memory);
        can_load_early(r->from, loop, load, p->feeds);
        ir_explain(r->b->unit, "%s is packed into a panel of %u by %u for the loop at line %u",
                   name, p->strip, p->tile[panel->axis], ir_old(r, loop)->position.line);
    }
}

static void build_strips(IrRewriter *r, IrValue loop) {
    Packer *p = r->context;
    IrBuilder *b = r->b;
    const IrInst *inst = ir_old(r, loop);
    uint32_t count = ir_carry_count(inst);
    IrValue *carries = ir_map_values(r, ir_initial_values(inst), count);
    IrValue begin = ir_operand(r, loop, FOR_BEGIN), end = ir_operand(r, loop, FOR_END);
    IrValue all = ir_select(b, ir_binary(b, IR_LT, begin, end), ir_binary(b, IR_SUB, end, begin),
                            ir_i32(b, 0));
    IrValue strips = ir_tame(b, IR_DIV, ir_with(b, IR_ADD, all, p->strip - 1), ir_i32(b, p->strip));
    // With one strip, the carried values never wait in memory.
    Formula turn_count = affine_formula(b->unit, loop_turns(p->forms, r->from, loop));
    if (b->unit->sample &&
        ir_assume(b->unit, formula_with(&b->unit->formulas, FORMULA_LE, turn_count, p->strip)))
        strips = ir_i32(b, 1);

    IrValue done =
        ir_with(b, IR_MUL, ir_for(b, ir_i32(b, 0), strips, carries, count, carries), p->strip);
    IrValue first = ir_binary(b, IR_ADD, begin, done);
    IrValue turns = ir_with(b, IR_MIN, ir_binary(b, IR_SUB, all, done), p->strip);
    ir_barrier(b, 0);
    copy_strip(r, loop, p->size.lane_axis, first, turns);
    copy_strip(r, loop, p->size.row_axis, first, turns);
    p->turn = ir_for(b, ir_i32(b, 0), turns, carries, count, carries);
    ir_rewrite_turn(r, loop, ir_binary(b, IR_ADD, first, p->turn), carries);
    p->turn = IR_NONE;
    ir_end_loop(b, carries, carries);
    ir_end_loop(b, carries, carries);
    ir_map_results(r, loop, carries);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Packer *p = r->context;
    for (const Panel *panel = p->panels; p->turn && panel < p->panels + p->count; panel++)
        if (panel->load == old)
            return ir_load(r->b, ir_old(r, old)->type, ir_elements(r->b, panel->memory),
                           place_in_panel(r, panel, p->turn), IR_NONE);
    if (p->turn || ir_old(r, old)->op != IR_FOR || !find_panels(p, old))
        return ir_copy(r, old);
    add_panels(r, old);
    build_strips(r, old);
    return IR_NONE;
}

static Packer start_packer(const IrFunction *function, BundleSize size) {
    return (Packer){function, variance_analyse(function), affine_analyse(function), size,
                    .feeds = NEW_ARRAY(function->unit->arena, bool, function->count)};
}

uint32_t panel_sides(const IrFunction *function, BundleSize size) {
    Packer p = start_packer(function, size);
    uint32_t sides = 0;
    IR_EACH_IN (value, function, ir_body(function))
        if (function->insts[value].op == IR_FOR && find_panels(&p, value))
            for (uint32_t i = 0; i < p.count; i++)
                sides = (uint32_t)max_of(sides, p.panels[i].axis == size.row_axis ? 2 : 1);
    return sides;
}

IrFunction *pack_panels(const IrFunction *function, const Tiling *tiling, uint32_t strip) {
    Packer p = start_packer(function, tiling->bundle);
    p.tile = tiling->tile;
    p.strip = strip;
    return ir_rewrite(function, visit, &p);
}
