// Control flow, and the instructions that concern one work-item alone.
#include "backend/check/machine.h"

#include "ir/evaluate.h"

#include <string.h>

// What a tame op gives when its promise is broken, so that a wrong proof shows.
enum { POISON = 0x5eadbeef };
enum { STEPS_BETWEEN_INTERRUPTS = 1 << 22 };

static void run_region(Machine *m, IrRegion region, Items *active);

static void evaluate(Machine *m, IrValue value, Items active) {
    const IrInst *inst = &m->function->insts[value];
    motif_scalar type = ir_scalar(inst->type);
    motif_scalar from = ir_scalar(m->function->insts[inst->args[0]].type);
    uint32_t lanes = ir_lanes(inst->type);
    EACH_ITEM (item, active) {
        for (uint32_t lane = 0; lane < lanes; lane++) {
            uint64_t args[3] = {0};
            for (uint32_t i = 0; i < inst->count && i < COUNT_OF(args); i++)
                args[i] = lanes > 1 ? lane_of(m, inst->args[i], item, lane)
                                    : m->values[inst->args[i]][item];
            m->values[value][item * lanes + lane] =
                inst->flags & IR_TAME && !ir_is_tame(inst->op, type, from, args)
                    ? scalar_wrap(type, POISON)
                    : ir_evaluate(inst->op, type, from, args);
        }
    }
}

static uint64_t vector_lane(const Machine *m, const IrInst *inst, Item item, uint32_t lane) {
    const IrValue *args = inst->args;
    uint32_t width = ir_lanes(m->function->insts[args[0]].type);
    uint64_t bits = 0;
    switch (inst->op) {
    case IR_SPLAT: return lane_of(m, args[0], item, 0);
    case IR_PACK: return lane_of(m, args[lane], item, 0);
    case IR_EXTRACT: return lane_of(m, args[0], item, lane_of(m, args[1], item, 0) % width);
    case IR_PERMUTE:
        bits = lane_of(m, args[2], item, lane) % (2 * (uint64_t)width);
        return lane_of(m, args[bits / width], item, bits % width);
    case IR_MASK_BITS:
        for (uint32_t i = 0; i < width; i++)
            bits |= lane_of(m, args[0], item, i) << i;
        return bits;
    default:
        arena_fail(m->arena, MOTIF_ERROR_INTERNAL, "the interpreter cannot run '%s'",
                   ir_ops[inst->op].spelling);
    }
}

// Gives `count` neighbouring values those of a list, as if all at once.
static void hand_over(Machine *m, IrValue to, const IrValue *from, uint32_t count, Item item) {
    uint64_t *held = m->values[IR_NONE], *next = held;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t lane = 0; lane < ir_lanes(m->function->insts[from[i]].type); lane++)
            *next++ = lanes_of(m, from[i], item)[lane];
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t lane = 0; lane < ir_lanes(m->function->insts[from[i]].type); lane++)
            lanes_of(m, to + i, item)[lane] = *held++;
}

static void yield_to(Machine *m, IrValue to, IrValue yield, Items active) {
    const IrInst *inst = &m->function->insts[yield];
    EACH_ITEM (item, active) {
        hand_over(m, to, inst->args, inst->count, item);
    }
}

static bool waits(const IrFunction *function, IrRegion region) {
    IR_EACH_IN (value, function, region)
        if (ir_has_trait(function, value, TRAIT_ORDERS))
            return true;
    return false;
}

static void run_if(Machine *m, IrValue branch, Items active) {
    const IrFunction *function = m->function;
    const uint64_t *condition = m->values[function->insts[branch].args[0]];
    IrRegion regions[] = {ir_else_region(function, branch), ir_region(function, branch)};
    // Items that take a side with no barrier finish it before the others go past theirs.
    uint64_t first = waits(function, regions[0]);
    for (uint64_t i = 0; i < 2; i++) {
        Items *taking = &m->subsets[branch];
        taking->count = 0;
        EACH_ITEM (item, active) {
            if (condition[item] == (first ^ i))
                taking->items[taking->count++] = item;
        }
        run_region(m, regions[first ^ i], taking);
        yield_to(m, ir_result_of(function, branch, 0), regions[first ^ i].yield, *taking);
    }
}

static void run_break(Machine *m, const IrInst *exit, Items *active) {
    Items before = *active;
    active->count = 0;
    EACH_ITEM (item, before) {
        if (m->values[exit->args[0]][item])
            hand_over(m, ir_result_of(m->function, exit->parent, 0), exit->args + 1,
                      exit->count - 1, item);
        else
            active->items[active->count++] = item;
    }
}

// Lets go the items whose counter has reached its end.
static void count_turn(Machine *m, IrValue loop, Items *active, bool first) {
    const IrFunction *function = m->function;
    const IrInst *inst = &function->insts[loop];
    uint64_t *counter = m->values[ir_counter_of(loop)];
    Items before = *active;
    active->count = 0;
    EACH_ITEM (item, before) {
        counter[item] = first ? m->values[inst->args[FOR_BEGIN]][item] : counter[item] + 1;
        if ((int64_t)counter[item] < (int64_t)m->values[inst->args[FOR_END]][item])
            active->items[active->count++] = item;
    }
}

static void run_loop(Machine *m, IrValue loop, Items active) {
    const IrFunction *function = m->function;
    const IrInst *inst = &function->insts[loop];
    IrValue carries = ir_carry_of(function, loop, 0);
    Items *turning = &m->subsets[loop];
    memcpy(turning->items, active.items, active.count * sizeof(Item));
    turning->count = active.count;
    EACH_ITEM (item, active) {
        hand_over(m, carries, ir_initial_values(inst), ir_carry_count(inst), item);
    }
    for (bool first = true; turning->count; first = false) {
        if (inst->op == IR_FOR)
            count_turn(m, loop, turning, first);
        run_region(m, ir_region(function, loop), turning);
        yield_to(m, carries, inst->last, *turning);
    }
    for (uint32_t i = 0; inst->op == IR_FOR && i < ir_carry_count(inst); i++) {
        EACH_ITEM (item, active) {
            hand_over(m, ir_result_of(function, loop, i), &(IrValue){carries + i}, 1, item);
        }
    }
}

static void run_instruction(Machine *m, IrValue value, Items *active) {
    const IrInst *inst = &m->function->insts[value];
    if (ir_can_evaluate(inst->op)) {
        evaluate(m, value, *active);
    } else if (ir_ops[inst->op].rule == RULE_ACCESS) {
        machine_access(m, value, *active);
    } else if (inst->op == IR_IF) {
        run_if(m, value, *active);
    } else if (ir_op_is(inst->op, TRAIT_CONSTRUCT)) {
        run_loop(m, value, *active);
    } else if (inst->op == IR_BREAK) {
        run_break(m, inst, active);
    } else if (inst->op == IR_BARRIER) {
        machine_barrier(m, value, *active);
    } else if (inst->op == IR_FENCE) {
        m->fence = ++m->time;
    } else if (ir_op_is(inst->op, TRAIT_CONVERGENT)) {
        machine_collective(m, value, *active);
    } else if (!ir_op_is(inst->op, TRAIT_LEAF | TRAIT_PROJECTION)) {
        EACH_ITEM (item, *active) {
            for (uint32_t lane = 0; lane < ir_lanes(inst->type); lane++)
                lanes_of(m, value, item)[lane] = vector_lane(m, inst, item, lane);
        }
    }
}

static void run_region(Machine *m, IrRegion region, Items *active) {
    m->steps += (uint64_t)(region.yield - region.first + 1) * active->count;
    if (m->steps > STEPS_BETWEEN_INTERRUPTS) {
        m->steps = 0;
        if (m->command->dispatch.interrupted && m->command->dispatch.interrupted())
            arena_fail(m->arena, MOTIF_ERROR_INTERRUPTED, "%s was interrupted",
                       m->function->unit->signature.name);
    }
    IR_EACH_IN (value, m->function, region)
        if (active->count)
            run_instruction(m, value, active);
}

static uint64_t leaf_value(const Machine *m, const IrInst *inst, uint32_t fact, Item item,
                           uint32_t lane) {
    const uint32_t *size = m->function->layout.local_size;
    uint32_t width = m->function->unit->target.subgroup_size, axis = inst->imm % 3;
    uint32_t local[] = {item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
    motif_scalar scalar = ir_scalar(inst->type);
    switch (inst->op) {
    case IR_FACT:
        return scalar_wrap(scalar, scalar_load(scalar_size(scalar) == 8 ? MOTIF_U64 : MOTIF_U32,
                                               (const char *)m->command->dispatch.uniforms + fact));
    case IR_GLOBAL_ID:
        return scalar_wrap(scalar, (uint64_t)m->group[axis] * size[axis] + local[axis]);
    case IR_LOCAL_ID: return local[axis];
    case IR_GROUP_ID: return m->group[axis];
    case IR_SUBGROUP_LANE: return item % width;
    case IR_SUBGROUP_SIZE: return width;
    case IR_LANES: return lane;
    default: return inst->imm;
    }
}

static void set_leaves(Machine *m, const uint32_t *facts, bool all) {
    const IrInst *insts = m->function->insts;
    for (IrValue value = 1; ir_op_is(insts[value].op, TRAIT_LEAF); value++) {
        if (!all && insts[value].op != IR_GLOBAL_ID && insts[value].op != IR_GROUP_ID)
            continue;
        for (uint32_t item = 0; item < m->items; item++)
            for (uint32_t lane = 0; lane < ir_lanes(insts[value].type); lane++)
                lanes_of(m, value, item)[lane] =
                    leaf_value(m, &insts[value], facts[value], item, lane);
    }
}

static void make_room(Machine *m) {
    const IrFunction *function = m->function;
    m->values = NEW_ARRAY(m->arena, uint64_t *, function->count);
    m->subsets = NEW_ARRAY(m->arena, Items, function->count);
    size_t all_lanes = 0;
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        all_lanes += ir_lanes(inst->type);
        if (inst->type != MOTIF_VOID)
            m->values[value] =
                NEW_ARRAY(m->arena, uint64_t, (size_t)m->items *ir_lanes(inst->type));
        if (ir_op_is(inst->op, TRAIT_CONSTRUCT))
            m->subsets[value].items = NEW_ARRAY(m->arena, Item, m->items);
    }
    // Instruction 0 lends its place to values on their way from a yield.
    m->values[IR_NONE] = NEW_ARRAY(m->arena, uint64_t, all_lanes);
}

void machine_run(Machine *m, const uint32_t *facts) {
    const uint32_t *groups = m->command->dispatch.groups;
    Items all = {NEW_ARRAY(m->arena, Item, m->items), m->items};
    for (uint32_t item = 0; item < m->items; item++)
        all.items[item] = item;
    make_room(m);
    set_leaves(m, facts, true);
    uint32_t *group = m->group;
    for (group[2] = 0; group[2] < groups[2]; group[2]++) {
        for (group[1] = 0; group[1] < groups[1]; group[1]++) {
            for (group[0] = 0; group[0] < groups[0]; group[0]++) {
                set_leaves(m, facts, false);
                machine_begin_group(m);
                run_region(m, ir_body(m->function), &all);
                m->first_item += m->items;
            }
        }
    }
}
