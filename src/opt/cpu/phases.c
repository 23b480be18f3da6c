// Splits a kernel at its barriers. A *phase* is a run of instructions with no barrier in it, and is
// swept over the whole tile before the next begins. The constructs that hold barriers go the same
// way for every item, so they are built once, around the sweeps.
//
// A value that outlives its phase is computed again where that is cheap, and otherwise waits in an
// array with a place for each item.
#include "base/integer.h"
#include "opt/cpu/tiles.h"

#include <string.h>

enum { MOST_RECOMPUTED = 24 };

// A yield, a break or the start of a loop gives `from` to `to`.
typedef struct {
    IrValue from, to;
} Handover;

typedef struct {
    IrValue holder; // the instruction that follows the phase, and may hand values over
    IrRegion run;
} Phase;

typedef struct {
    Sweep sweep;
    Vectoriser *v;
    const IrFunction *from;
    IrBuilder *b;
    // For each old value:
    bool *holds_barrier;
    uint8_t *cost;   // of computing it again; more than MOST_RECOMPUTED if it cannot be
    IrValue *held;   // its value outside all sweeps, if it is a projection that the tile agrees on
    IrValue *phase;  // the first instruction of its phase
    uint32_t *array; // 1 + the memory that it waits in, or 0
    uint32_t *fetched; // the copy of a phase that last fetched it
    uint32_t copy;
    Phase current;
    Vectoriser *turned; // with the axes of lanes and rows exchanged, once it is needed
} Phases;

static void build_region(Phases *p, IrRegion region);

static const IrInst *inst_at(const Phases *p, IrValue old) {
    return &p->from->insts[old];
}

static bool is_outer_projection(const Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    return ir_op_is(inst->op, TRAIT_PROJECTION) && p->holds_barrier[inst->args[0]];
}

static bool is_held(const Phases *p, IrValue old) {
    return is_outer_projection(p, old) &&
           (inst_at(p, old)->op == IR_COUNTER || !(p->v->variances.of[old] & VARIES_IN_GROUP));
}

static bool ends_phase(const Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    bool leaves = inst->op == IR_YIELD || inst->op == IR_BREAK;
    return p->holds_barrier[old] || (leaves && (!inst->parent || p->holds_barrier[inst->parent]));
}

static uint32_t handover_count(const Phases *p, IrValue holder) {
    const IrInst *inst = inst_at(p, holder);
    switch (inst->op) {
    case IR_FOR:
    case IR_LOOP: return ir_carry_count(inst);
    case IR_BREAK: return inst->count - 1;
    case IR_YIELD: return inst->count;
    default: return 0;
    }
}

static Handover handover_of(const Phases *p, IrValue holder, uint32_t number) {
    const IrInst *inst = inst_at(p, holder);
    IrValue from = inst->args[inst->count - handover_count(p, holder) + number];
    if (inst->op == IR_FOR || inst->op == IR_LOOP)
        return (Handover){from, ir_carry_of(p->from, holder, number)};
    bool ends = inst->op == IR_BREAK || inst_at(p, inst->parent)->op == IR_IF;
    return (Handover){from, ends ? ir_result_of(p->from, inst->parent, number)
                                 : ir_carry_of(p->from, inst->parent, number)};
}

// --- Which values wait, and where.

static motif_scalar stored_as(IrType type) {
    return type == MOTIF_BOOL ? MOTIF_I32 : ir_scalar(type);
}

static void give_array(Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    if (p->array[old] || p->cost[old] <= MOST_RECOMPUTED)
        return;
    if (inst->op == IR_RESULT && is_outer_projection(p, old) &&
        inst_at(p, inst->args[0])->op == IR_FOR) {
        IrValue carry = ir_carry_of(p->from, inst->args[0], (uint32_t)inst->imm);
        give_array(p, carry);
        p->array[old] = p->array[carry];
        return;
    }
    motif_scalar scalar = stored_as(inst->type);
    IrMemory memory = {inst->name ? inst->name : "kept", SPACE_SHARED, scalar,
                       .bytes = tile_items(p->sweep.tiling) * scalar_size(scalar)};
    p->array[old] = 1 + ir_add_memory(p->b, memory);
}

static uint8_t cost_of(const Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    if (ir_op_is(inst->op, TRAIT_LEAF) || is_held(p, old))
        return 0;
    if (inst->op == IR_RESULT && is_outer_projection(p, old) &&
        inst_at(p, inst->args[0])->op == IR_FOR &&
        is_held(p, ir_carry_of(p->from, inst->args[0], (uint32_t)inst->imm)))
        return 0;
    int64_t cost = ir_op_is(inst->op, TRAIT_PURE) ? 1 : UINT8_MAX;
    for (uint32_t i = 0; i < inst->count; i++)
        cost += p->cost[inst->args[i]];
    return (uint8_t)min_of(cost, UINT8_MAX);
}

bool *find_barriers(const IrFunction *function) {
    bool *holds = NEW_ARRAY(function->unit->arena, bool, function->count);
    for (IrValue value = function->count - 1; value; value--) {
        holds[value] |= function->insts[value].op == IR_BARRIER;
        holds[function->insts[value].parent] |= holds[value];
    }
    return holds;
}

static void plan_arrays(Phases *p) {
    IrValue phase = 1;
    IR_EACH (old, p->from) {
        const IrInst *inst = inst_at(p, old);
        p->cost[old] = cost_of(p, old);
        p->phase[old] = is_outer_projection(p, old) ? IR_NONE : phase;
        if (!p->phase[old])
            give_array(p, old);
        bool ends = ends_phase(p, old);
        uint32_t handed = ends ? inst->count - handover_count(p, old) : inst->count;
        for (uint32_t i = 0; !ir_op_is(inst->op, TRAIT_PROJECTION) && i < inst->count; i++) {
            bool outside = ends && (i < handed || is_held(p, handover_of(p, old, i - handed).to));
            if (outside || p->phase[inst->args[i]] != phase)
                give_array(p, inst->args[i]);
        }
        phase = ends ? old + 1 : phase;
    }
}

// --- One phase.

static IrValue load_kept(Phases *p, IrValue old, uint32_t part, uint32_t lanes) {
    IrType type = inst_at(p, old)->type;
    IrValue kept = ir_load(p->b, ir_vector(stored_as(type), lanes),
                           ir_elements(p->b, p->array[old] - 1), p->v->items[part], IR_NONE);
    return ir_convert(p->b, ir_scalar(type), kept);
}

static void keep(Phases *p, IrValue to, uint32_t part, IrValue vector) {
    ir_store(p->b, ir_elements(p->b, p->array[to] - 1), p->v->items[part], IR_NONE,
             ir_convert(p->b, stored_as(inst_at(p, to)->type), vector));
}

// Defines a value of an earlier phase for the bundle in hand.
static void fetch(Phases *p, IrValue old) {
    Vectoriser *v = p->v;
    const IrInst *inst = inst_at(p, old);
    if (p->fetched[old] == p->copy)
        return;
    p->fetched[old] = p->copy;
    if (!p->held[old] && !p->array[old]) {
        for (uint32_t i = 0; i < inst->count; i++)
            fetch(p, inst->args[i]);
        vectorise_value(v, old);
        return;
    }
    EACH_LEADER (part, v, old) {
        IrValue first = p->held[old] ? p->held[old] : load_kept(p, old, part, 1);
        bool whole = !p->held[old] && !is_uniform(v, old);
        define(v, old, part, whole ? load_kept(p, old, part, v->size.lanes) : first, first);
    }
    share_with_followers(v, old);
}

static bool moves(const Phases *p, Handover handover) {
    return p->array[handover.to] && p->array[handover.to] != p->array[handover.from];
}

static void build_phase(Vectoriser *v, void *context) {
    Phases *p = context;
    Phase phase = p->current;
    p->copy++;
    for (IrValue old = phase.run.first; old <= phase.holder; old++) {
        const IrInst *inst = inst_at(p, old);
        for (uint32_t i = 0; !ir_op_is(inst->op, TRAIT_PROJECTION) && i < inst->count; i++)
            if (inst->args[i] < phase.run.first)
                fetch(p, inst->args[i]);
    }
    vectorise_region(v, phase.run);
    IR_EACH_IN (old, p->from, phase.run)
        for (uint32_t part = 0; p->array[old] && part < v->parts; part++)
            keep(p, old, part, vector_of(v, old, part));
    for (uint32_t i = 0; i < handover_count(p, phase.holder); i++) {
        Handover handover = handover_of(p, phase.holder, i);
        for (uint32_t part = 0; moves(p, handover) && part < v->parts; part++)
            keep(p, handover.to, part, vector_of(v, handover.from, part));
    }
}

// The axes along which the phase does different things. It need not be repeated along the others.
static Variance phase_variance(const Phases *p, Phase phase, bool *has_effect) {
    const Variances *variances = &p->v->variances;
    Variance variance = 0;
    for (uint32_t i = 0; i < handover_count(p, phase.holder); i++)
        variance |= moves(p, handover_of(p, phase.holder, i)) ? VARIES_IN_GROUP : 0;
    for (IrValue old = phase.run.first; old < phase.holder; old++) {
        const IrInst *inst = inst_at(p, old);
        bool acts =
            ir_op_is(inst->op, TRAIT_EFFECT) && inst->op != IR_YIELD && inst->op != IR_BREAK;
        if (inst->op == IR_STORE && !p->v->privates[inst->access.memory].bytes)
            variance |= variances->of[old] | variances->control[old];
        else if (acts || p->array[old])
            variance |= VARIES_IN_GROUP;
        *has_effect |= acts;
    }
    *has_effect |= variance != 0;
    return variance;
}

// Whether the phase reads nothing that is laid out by lanes.
static bool stands_alone(const Phases *p, Phase phase) {
    for (IrValue old = phase.run.first; old <= phase.holder; old++) {
        const IrInst *inst = inst_at(p, old);
        if (inst->op == IR_LOAD && p->v->privates[inst->access.memory].bytes)
            return false;
        for (uint32_t i = 0; i < inst->count; i++)
            if (p->array[inst->args[i]])
                return false;
    }
    return true;
}

// A phase that differs only from row to row has the rows along its lanes.
static void turn_sweep(Phases *p, Sweep *sweep) {
    BundleSize size = sweep->largest;
    sweep->largest = (BundleSize){size.row_axis, size.lane_axis, size.lanes, size.vectors, 1};
    if (!p->turned) {
        p->turned = vectoriser_start(p->from, p->b, sweep->largest);
        memcpy(p->turned->group, p->v->group, sizeof p->v->group);
        memcpy(p->turned->origin, p->v->origin, sizeof p->v->origin);
    }
    sweep->v = p->v = p->turned;
}

static void sweep_phase(Phases *p, Phase phase) {
    bool has_effect = false;
    Variance variance = phase_variance(p, phase, &has_effect);
    Sweep sweep = p->sweep;
    if (!has_effect)
        return;
    if (!(variance & VARIES_LOCAL(sweep.largest.lane_axis)) &&
        variance & VARIES_LOCAL(sweep.largest.row_axis) && stands_alone(p, phase))
        turn_sweep(p, &sweep);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (axis != sweep.largest.lane_axis && !(variance & VARIES_LOCAL(axis)))
            sweep.box.end[axis] = ir_i32(p->b, 1);
    p->current = phase;
    sweep_box(&sweep);
    p->v = p->sweep.v;
}

// --- Between phases.

// What the tile's first item has for a value, which the others agree with.
static IrValue outside(Phases *p, IrValue old) {
    BundleSize size = p->sweep.largest;
    size.rows = size.vectors = 1;
    sweep_place(&p->sweep, size, p->sweep.box.begin);
    p->copy++;
    fetch(p, old);
    const Lanes *lanes = lanes_of(p->v, old, 0);
    return lanes->first ? lanes->first : ir_extract(p->b, lanes->value, 0);
}

typedef LIST(IrValue) Values;

static Values handed_outside(Phases *p, IrValue holder) {
    uint32_t most = handover_count(p, holder);
    Values values = {NEW_ARRAY(p->b->arena, IrValue, most), 0, most};
    for (uint32_t i = 0; i < handover_count(p, holder); i++) {
        Handover handover = handover_of(p, holder, i);
        if (is_held(p, handover.to))
            PUSH(p->b->arena, values, outside(p, handover.from));
    }
    return values;
}

static void hold(Phases *p, IrValue first, uint32_t count, const IrValue *values) {
    for (IrValue old = first; old < first + count; old++)
        if (is_held(p, old))
            p->held[old] = *values++;
}

static void build_outer_if(Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    ir_if(p->b, outside(p, inst->args[0]));
    build_region(p, ir_region(p->from, old));
    Values values = handed_outside(p, inst->middle);
    ir_else(p->b, values.items, values.count);
    build_region(p, ir_else_region(p->from, old));
    values = handed_outside(p, inst->last);
    ir_end_if(p->b, values.items, values.count, values.items);
    hold(p, inst->last + 1, ir_result_count(p->from, old), values.items);
}

static void build_outer_loop(Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    Values values = handed_outside(p, old);
    if (inst->op == IR_FOR) {
        IrValue begin = outside(p, inst->args[FOR_BEGIN]), end = outside(p, inst->args[FOR_END]);
        p->held[ir_counter_of(old)] =
            ir_for(p->b, begin, end, values.items, values.count, values.items);
    } else {
        ir_loop(p->b, values.items, values.count, values.items);
    }
    hold(p, ir_carry_of(p->from, old, 0), ir_carry_count(inst), values.items);
    build_region(p, ir_region(p->from, old));
    uint32_t count = ir_result_count(p->from, old);
    IrValue *results = NEW_ARRAY(p->b->arena, IrValue, count);
    ir_end_loop(p->b, handed_outside(p, inst->last).items, results);
    for (uint32_t i = 0; i < count; i++) {
        IrValue result = ir_result_of(p->from, old, i);
        if (is_held(p, inst->op == IR_FOR ? ir_carry_of(p->from, old, i) : result))
            p->held[result] = *results++;
    }
}

static void build_holder(Phases *p, IrValue old) {
    const IrInst *inst = inst_at(p, old);
    if (inst->op == IR_IF) {
        build_outer_if(p, old);
    } else if (inst->op == IR_BREAK) {
        Values values = handed_outside(p, old);
        ir_break(p->b, outside(p, inst->args[0]), values.items, values.count);
    } else if (inst->op == IR_FOR || inst->op == IR_LOOP) {
        build_outer_loop(p, old);
    }
}

static void build_region(Phases *p, IrRegion region) {
    IrValue first = region.first;
    for (IrValue old = first; old <= region.yield; old = inst_at(p, old)->last + 1) {
        if (is_outer_projection(p, old)) {
            first = old + 1;
        } else if (ends_phase(p, old)) {
            sweep_phase(p, (Phase){old, {first, old}});
            build_holder(p, old);
            first = inst_at(p, old)->last + 1;
        }
    }
}

void sweep_in_phases(Sweep sweep) {
    const IrFunction *from = sweep.v->from;
    Arena *arena = from->unit->arena;
    Phases p = {sweep,
                sweep.v,
                from,
                sweep.v->b,
                find_barriers(from),
                NEW_ARRAY(arena, uint8_t, from->count),
                NEW_ARRAY(arena, IrValue, from->count),
                NEW_ARRAY(arena, IrValue, from->count),
                NEW_ARRAY(arena, uint32_t, from->count),
                NEW_ARRAY(arena, uint32_t, from->count)};
    p.sweep.build = build_phase;
    p.sweep.context = &p;
    plan_arrays(&p);
    build_region(&p, ir_body(from));
}
