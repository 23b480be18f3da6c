// Control flow for a bundle. Where its items part ways, both sides of a branch run under masks, and
// a loop turns until the last of them has left it.
//
// Lanes that are not running compute on with whatever they have. Only their effects are masked, so
// a carried value is never blended: a lane's results are set aside at the moment that it leaves.
#include "opt/cpu/bundle.h"

#include <string.h>

// A side of a branch with more instructions than this is skipped when no lane takes it.
enum { MOST_UNGUARDED = 12 };

static IrValue combine_masks(Vectoriser *v, IrOp op, IrValue a, IrValue b) {
    uint64_t bits;
    if (ir_is_constant(v->b, a, &bits))
        return (bits != 0) == (op == IR_AND) ? b : a;
    if (ir_is_constant(v->b, b, &bits))
        return (bits != 0) == (op == IR_AND) ? a : b;
    uint32_t lanes = ir_type(v->b, a) == ir_type(v->b, b) ? 1 : v->size.lanes;
    return ir_binary(v->b, op, ir_splat(v->b, a, lanes), ir_splat(v->b, b, lanes));
}

IrValue mask_and(Vectoriser *v, IrValue a, IrValue b) {
    return combine_masks(v, IR_AND, a, b);
}

IrValue mask_any(Vectoriser *v, IrValue mask) {
    if (ir_lanes(ir_type(v->b, mask)) == 1)
        return mask;
    IrInst as_bits = {.op = IR_MASK_BITS, .type = MOTIF_U32, IR_ARGS(mask)};
    return ir_with(v->b, IR_NE, ir_emit(v->b, as_bits), 0);
}

// Of the parts whose leader for `old` is `leader`; with no `old`, of all.
static IrValue mask_union(Vectoriser *v, IrValue old, uint32_t leader) {
    IrValue mask = v->masks.of[leader];
    EACH_PART (part, v)
        if (v->masks.of[part] != mask && (!old || leader_of(v, old, part) == leader))
            mask = combine_masks(v, IR_OR, mask, v->masks.of[part]);
    return mask;
}

static IrValue any_running(Vectoriser *v) {
    return mask_any(v, mask_union(v, IR_NONE, 0));
}

IrValue mask_for(Vectoriser *v, IrValue old, uint32_t part) {
    IrValue mask = mask_union(v, old, part);
    if (!is_uniform(v, old) && ir_lanes(ir_type(v->b, mask)) > 1)
        return mask;
    return v->masks.some && mask == mask_union(v, IR_NONE, 0) ? ir_bool(v->b, true)
                                                              : mask_any(v, mask);
}

static Slots slots_for(Vectoriser *v, IrValue target, uint32_t count) {
    Slots slots = {target, count};
    for (uint32_t i = 0; i < count; i++)
        EACH_LEADER (part, v, target + i) {
            PUSH(v->b->arena, slots.list, (Slot){i, part, false});
            if (v->shapes[target + i].kind == SHAPE_LINEAR)
                PUSH(v->b->arena, slots.list, (Slot){i, part, true});
        }
    return slots;
}

static Slots result_slots(Vectoriser *v, IrValue construct) {
    return slots_for(v, old_inst(v, construct)->last + 1, ir_result_count(v->from, construct));
}

static IrValue *new_values(Vectoriser *v, uint32_t count) {
    return NEW_ARRAY(v->b->arena, IrValue, count);
}

// The new values that hand old `sources` to the targets.
static IrValue *slots_collect(Vectoriser *v, const Slots *slots, const IrValue *sources) {
    IrValue *values = new_values(v, slots->list.count), *next = values;
    EACH (slot, slots->list) {
        IrValue source = sources[slot->number];
        *next++ = slot->first || is_uniform(v, slots->target + slot->number)
                      ? lanes_of(v, source, slot->part)->first
                      : vector_of(v, source, slot->part);
    }
    return values;
}

static void slots_define(Vectoriser *v, const Slots *slots, const IrValue *values) {
    EACH (slot, slots->list) {
        IrValue target = slots->target + slot->number;
        if (slot->first)
            lanes_of(v, target, slot->part)->first = *values++;
        else
            define(v, target, slot->part, *values++, IR_NONE);
    }
    for (uint32_t i = 0; i < slots->targets; i++)
        share_with_followers(v, slots->target + i);
}

static IrValue *slots_zero(Vectoriser *v, const Slots *slots) {
    IrValue *values = new_values(v, slots->list.count), *next = values;
    EACH (slot, slots->list) {
        IrValue target = slots->target + slot->number;
        uint32_t lanes = slot->first || is_uniform(v, target) ? 1 : v->size.lanes;
        *next++ = ir_bits(v->b, ir_vector(old_inst(v, target)->type, lanes), 0);
    }
    return values;
}

static IrValue *build_region(Vectoriser *v, IrRegion region, const Slots *slots) {
    vectorise_region(v, region);
    return slots_collect(v, slots, old_inst(v, region.yield)->args);
}

static bool needs_guard(const Vectoriser *v, IrRegion region) {
    for (IrValue old = region.first; old < region.yield; old++) {
        IrOp op = old_inst(v, old)->op;
        if (op == IR_FOR || op == IR_LOOP || ir_op_is(op, TRAIT_EFFECT))
            return true;
    }
    return region.yield - region.first > MOST_UNGUARDED;
}

static IrValue *build_side(Vectoriser *v, IrValue old, bool then, const Slots *results) {
    const IrInst *inst = old_inst(v, old);
    IrRegion region = then ? ir_region(v->from, old) : ir_else_region(v->from, old);
    Masks outer = v->masks;
    EACH_PART (part, v) {
        IrValue taken = lanes_of(v, inst->args[0], part)->value;
        v->masks.of[part] =
            mask_and(v, outer.of[part], then ? taken : ir_unary(v->b, IR_NOT, taken));
    }
    bool unlikely = then && (inst->flags & IR_UNLIKELY);
    v->masks.some = unlikely || needs_guard(v, region);
    if (v->masks.some) {
        ir_if(v->b, any_running(v));
        ir_flag_construct(v->b, unlikely ? IR_UNLIKELY : 0);
    }
    IrValue *values = build_region(v, region, results);
    if (v->masks.some) {
        ir_else(v->b, values, results->list.count);
        ir_end_if(v->b, slots_zero(v, results), results->list.count, values);
    }
    v->masks = outer;
    return values;
}

static IrValue blend(Vectoriser *v, IrValue mask, IrValue then, IrValue otherwise) {
    bool scalar = ir_lanes(ir_type(v->b, then)) == 1;
    return ir_select(v->b, scalar ? mask_any(v, mask) : mask, then, otherwise);
}

void vectorise_if(Vectoriser *v, IrValue old) {
    const IrInst *inst = old_inst(v, old);
    Slots results = result_slots(v, old);
    uint32_t count = results.list.count;
    IrValue *values;
    if (diverges(v, inst->args[0])) {
        values = build_side(v, old, true, &results);
        IrValue *others = build_side(v, old, false, &results);
        for (uint32_t i = 0; i < count; i++) {
            IrValue taken = lanes_of(v, inst->args[0], results.list.items[i].part)->value;
            values[i] = blend(v, taken, values[i], others[i]);
        }
    } else {
        ir_if(v->b, lanes_of(v, inst->args[0], 0)->value);
        ir_flag_construct(v->b, inst->flags);
        values = build_region(v, ir_region(v->from, old), &results);
        ir_else(v->b, values, count);
        ir_end_if(v->b, build_region(v, ir_else_region(v->from, old), &results), count, values);
    }
    slots_define(v, &results, values);
}

IrValue *vectorise_turn(Vectoriser *v, IrValue loop, const Slots *carries, IrValue counter,
                        const IrValue *values) {
    EACH_PART (part, v)
        define(v, ir_counter_of(loop), part, counter, IR_NONE);
    slots_define(v, carries, values);
    return build_region(v, ir_region(v->from, loop), carries);
}

static void build_counted_loop(Vectoriser *v, IrValue old, const Slots *carries) {
    const IrInst *inst = old_inst(v, old);
    IrValue *values = slots_collect(v, carries, ir_initial_values(inst));
    if (!loop_in_blocks(v, old, carries, values)) {
        IrValue counter =
            ir_for(v->b, lanes_of(v, inst->args[FOR_BEGIN], 0)->value,
                   lanes_of(v, inst->args[FOR_END], 0)->value, values, carries->list.count, values);
        ir_flag_construct(v->b, inst->flags);
        ir_end_loop(v->b, vectorise_turn(v, old, carries, counter, values), values);
    }
    slots_define(v, carries, values);
    for (uint32_t i = 0; i < carries->targets; i++)
        EACH_PART (part, v) {
            Lanes last = *lanes_of(v, carries->target + i, part);
            define(v, ir_result_of(v->from, old, i), part, last.value, last.first);
        }
}

// A general loop carries: its counter, if it was a FOR, and its own values; then, if the bundle
// parts in it, the results of the lanes that have left, and each part's mask.
typedef struct {
    IrValue old;
    bool parted;
    Slots carries, results;
    IrValue *state, *kept, *masks;
    uint32_t count;
} Loop;

static void leave(Vectoriser *v, Loop *loop, const IrValue *conditions, const IrValue *sources) {
    uint32_t count = loop->results.list.count;
    IrValue *values = slots_collect(v, &loop->results, sources);
    // Lanes that stay are blended too, and again later; that keeps it off the condition's path.
    for (uint32_t i = 0; loop->parted && i < count; i++) {
        Slot slot = loop->results.list.items[i];
        IrValue running = mask_union(v, loop->results.target + slot.number, slot.part);
        values[i] = blend(v, running, values[i], loop->kept[i]);
    }
    bool together = ir_lanes(ir_type(v->b, conditions[0])) == 1;
    EACH_PART (part, v)
        together &= conditions[part] == conditions[0];
    if (together) {
        ir_break(v->b, conditions[0], values, count);
        return;
    }
    memcpy(loop->kept, values, count * sizeof *values);
    EACH_PART (part, v)
        v->masks.of[part] =
            mask_and(v, v->masks.of[part], ir_unary(v->b, IR_NOT, conditions[part]));
    ir_break(v->b, ir_unary(v->b, IR_NOT, any_running(v)), values, count);
}

static void leave_at_end(Vectoriser *v, Loop *loop) {
    IrValue counter = ir_counter_of(loop->old), end = old_inst(v, loop->old)->args[FOR_END];
    IrValue done[MAX_PARTS] = {0}, *carried = new_values(v, loop->results.targets);
    uint32_t lanes = is_uniform(v, loop->old) ? 1 : v->size.lanes;
    EACH_PART (part, v)
        done[part] = ir_binary(v->b, IR_LE, ir_splat(v->b, lanes_of(v, end, part)->value, lanes),
                               ir_splat(v->b, lanes_of(v, counter, part)->value, lanes));
    for (uint32_t i = 0; i < loop->results.targets; i++)
        carried[i] = ir_carry_of(v->from, loop->old, i);
    leave(v, loop, done, carried);
}

// What the old loop hands to its carried values, with `counter` in front if it is a FOR.
static IrValue *hand_over(Vectoriser *v, const Loop *loop, IrValue counter, const IrValue *rest) {
    uint32_t extra = old_inst(v, loop->old)->op == IR_FOR;
    IrValue *sources = new_values(v, loop->carries.targets);
    for (uint32_t i = 0; i < loop->carries.targets; i++)
        sources[i] = i < extra ? counter : rest[i - extra];
    return slots_collect(v, &loop->carries, sources);
}

static void set_state(Vectoriser *v, Loop *loop, const IrValue *carried) {
    memcpy(loop->state, carried, loop->carries.list.count * sizeof *carried);
    for (uint32_t part = 0; loop->parted && part < v->parts; part++)
        loop->masks[part] = ir_splat(v->b, v->masks.of[part], v->size.lanes);
}

static void build_turn(Vectoriser *v, Loop *loop) {
    const IrInst *inst = old_inst(v, loop->old);
    if (inst->op == IR_FOR)
        leave_at_end(v, loop);
    IR_EACH_IN (old, v->from, ir_region(v->from, loop->old)) {
        const IrInst *step = old_inst(v, old);
        IrValue conditions[MAX_PARTS] = {0};
        if (step->op != IR_BREAK) {
            vectorise_value(v, old);
            continue;
        }
        EACH_PART (part, v)
            conditions[part] = lanes_of(v, step->args[0], part)->value;
        leave(v, loop, conditions, step->args + 1);
    }
    IrValue *next = hand_over(v, loop, ir_counter_of(loop->old), old_inst(v, inst->last)->args);
    for (uint32_t i = 0; inst->op == IR_FOR && i < loop->carries.list.count; i++)
        if (loop->carries.list.items[i].number == 0)
            next[i] = ir_with(v->b, IR_ADD, next[i], 1);
    set_state(v, loop, next);
}

static void build_general_loop(Vectoriser *v, IrValue old) {
    const IrInst *inst = old_inst(v, old);
    bool counted = inst->op == IR_FOR;
    Loop loop = {old, diverges(v, old), slots_for(v, old + 1, ir_carry_count(inst) + counted),
                 result_slots(v, old)};
    uint32_t carried = loop.carries.list.count, results = loop.results.list.count;
    loop.count = carried + (loop.parted ? results + v->parts : 0);
    loop.state = new_values(v, carried + results + v->parts);
    loop.kept = loop.state + carried;
    loop.masks = loop.kept + results;
    memcpy(loop.kept, slots_zero(v, &loop.results), results * sizeof(IrValue));
    IrValue begin = counted ? inst->args[FOR_BEGIN] : IR_NONE;
    set_state(v, &loop, hand_over(v, &loop, begin, ir_initial_values(inst)));

    Masks outer = v->masks;
    ir_loop(v->b, loop.state, loop.count, loop.state);
    ir_flag_construct(v->b, inst->flags & IR_ROLLED);
    slots_define(v, &loop.carries, loop.state);
    if (loop.parted)
        memcpy(v->masks.of, loop.masks, v->parts * sizeof(IrValue));
    build_turn(v, &loop);
    IrValue *values = new_values(v, results);
    ir_end_loop(v->b, loop.state, values);
    slots_define(v, &loop.results, values);
    v->masks = outer;
}

void vectorise_loop(Vectoriser *v, IrValue old) {
    const IrInst *inst = old_inst(v, old);
    if (inst->op == IR_LOOP || diverges(v, old)) {
        build_general_loop(v, old);
        return;
    }
    Slots carries = slots_for(v, ir_counter_of(old) + 1, ir_carry_count(inst));
    build_counted_loop(v, old, &carries);
}
