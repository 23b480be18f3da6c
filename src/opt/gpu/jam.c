#include "opt/gpu/jam.h"

#include "opt/masks.h"

static const IrInst *old_inst(const Jam *jam, IrValue old) {
    return &jam->from->insts[old];
}

uint32_t jam_place(const Jam *jam, uint32_t item, uint32_t axis) {
    for (const uint32_t *before = jam->block.order; *before != axis; before++)
        item /= jam->block.items[*before];
    return item % jam->block.items[axis];
}

uint32_t jam_leader(const Jam *jam, uint32_t item, IrValue old) {
    uint32_t leader = 0;
    for (uint32_t i = 3; i-- > 0;) {
        uint32_t axis = jam->block.order[i];
        bool varies = jam->variances.of[old] & VARIES_AXIS(axis);
        leader = leader * jam->block.items[axis] + (varies ? jam_place(jam, item, axis) : 0);
    }
    return leader;
}

// An item outside the domain must not steer a construct, even if it is alone in its block.
bool jam_is_together(const Jam *jam, IrValue construct) {
    for (uint32_t axis = 0; axis < 3; axis++)
        if ((jam->block.items[axis] > 1 || jam->block.active[axis]) &&
            jam->variances.of[construct] & VARIES_AXIS(axis))
            return false;
    return old_inst(jam, construct)->op != IR_LOOP;
}

// --- Items outside the domain. One of them still has the right value for whatever varies only
// along axes on which it is inside, since some item in the domain computes the same. The group
// relies on that: its threads all steer by such values, and all share in its copies.

typedef struct {
    const Jam *jam;
    uint32_t item;
    Variance inside; // the axes that the branches around have already tested
} Masking;

static IrValue is_inside(const Jam *jam, uint32_t item, Variance axes) {
    IrValue active = ir_bool(jam->b, true);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (jam->block.active[axis] && axes & VARIES_AXIS(axis))
            active = ir_binary(jam->b, IR_AND, active,
                               jam->block.active[axis][jam_place(jam, item, axis)]);
    return active;
}

// The axes on which an item must be inside the domain to run an instruction.
static Variance axes_needed(const Jam *jam, IrValue old) {
    const IrInst *inst = old_inst(jam, old);
    bool is_own = inst->op == IR_STORE &&
                  jam->from->memories.items[inst->access.memory].space == SPACE_PRIVATE;
    bool is_seen = ir_op_is(inst->op, TRAIT_EFFECT) && inst->op != IR_BOUND && !is_own;
    return is_seen ? VARIES_WITH_ITEM : jam->variances.of[old];
}

static IrValue copy_masked(IrRewriter *r, IrValue old) {
    Masking *m = r->context;
    IrOp op = ir_old(r, old)->op;
    if (ir_op_is(op, TRAIT_PURE) || op == IR_BREAK)
        return ir_copy(r, old);
    Variance outer = m->inside, needed = axes_needed(m->jam, old);
    IrValue mask = is_inside(m->jam, m->item, needed & ~outer);
    if (mask == ir_bool(r->b, true))
        return ir_copy(r, old);
    if (ir_ops[op].rule == RULE_ACCESS)
        return copy_predicated(r, old, mask);
    m->inside |= needed;
    IrValue value = copy_in_branch(r, old, mask);
    m->inside = outer;
    return value;
}

// --- The block's instructions.

// The values that an instruction gives: its RESULTs, or itself.
static IrRegion outputs_of(const Jam *jam, IrValue old) {
    const IrInst *inst = old_inst(jam, old);
    if (inst->type != MOTIF_VOID)
        return (IrRegion){old, old + 1};
    return (IrRegion){inst->last + 1, inst->last + 1 + ir_result_count(jam->from, old)};
}

static void copy_plain(Jam *jam, IrValue old) {
    const IrInst *inst = old_inst(jam, old);
    bool for_each = ir_op_is(inst->op, TRAIT_EFFECT | TRAIT_CONSTRUCT);
    IrRegion outputs = outputs_of(jam, old);
    for (uint32_t item = 0; item < jam->count; item++) {
        IrRewriter *r = &jam->copies[item];
        uint32_t leader = for_each ? item : jam_leader(jam, item, old);
        if (leader != item)
            for (IrValue value = outputs.first; value < outputs.yield; value++)
                r->map[value] = jam->copies[leader].map[value];
        else if (inst->op == IR_GLOBAL_ID)
            r->map[old] = jam->block.ids[inst->imm][jam_place(jam, item, (uint32_t)inst->imm)];
        else
            ir_rewrite_value(r, old);
    }
}

// A construct has one carried value or result for each item that leads in it. `slots` is the first
// of the old ones, which follow each other; `values` has the old value that goes into each.
static Carried gather(const Jam *jam, IrValue slots, const IrValue *values, uint32_t count) {
    Carried carried = {NEW_ARRAY(jam->b->arena, IrValue, (size_t)count * jam->count)};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t item = 0; item < jam->count; item++)
            if (jam_leader(jam, item, slots + i) == item)
                carried.values[carried.count++] = jam->copies[item].map[values[i]];
    return carried;
}

static void scatter(Jam *jam, IrValue slots, IrValue targets, uint32_t count,
                    const IrValue *values) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t item = 0; item < jam->count; item++) {
            uint32_t leader = jam_leader(jam, item, slots + i);
            jam->copies[item].map[targets + i] =
                leader == item ? ir_name(jam->b, *values++, old_inst(jam, targets + i)->name)
                               : jam->copies[leader].map[targets + i];
        }
    }
}

static IrValue first_carry(IrValue loop) {
    return ir_counter_of(loop) + 1;
}

Carried jam_enter_loop(Jam *jam, IrValue loop) {
    const IrInst *inst = old_inst(jam, loop);
    return gather(jam, first_carry(loop), ir_initial_values(inst), ir_carry_count(inst));
}

void jam_turn(Jam *jam, IrValue loop, IrValue counter, Carried carried) {
    const IrInst *inst = old_inst(jam, loop), *yield = old_inst(jam, inst->last);
    for (uint32_t item = 0; item < jam->count; item++)
        jam->copies[item].map[ir_counter_of(loop)] = counter;
    scatter(jam, first_carry(loop), first_carry(loop), yield->count, carried.values);
    jam_region(jam, ir_region(jam->from, loop));
    Carried next = gather(jam, first_carry(loop), yield->args, yield->count);
    for (uint32_t i = 0; i < next.count; i++)
        carried.values[i] = next.values[i];
}

void jam_leave_loop(Jam *jam, IrValue loop, Carried carried) {
    scatter(jam, first_carry(loop), old_inst(jam, loop)->last + 1, ir_result_count(jam->from, loop),
            carried.values);
}

static void copy_loop(Jam *jam, IrValue loop) {
    const IrRewriter *r = &jam->copies[0];
    Carried carried = jam_enter_loop(jam, loop);
    IrValue counter = ir_for(jam->b, ir_operand(r, loop, FOR_BEGIN), ir_operand(r, loop, FOR_END),
                             carried.values, carried.count, carried.values);
    ir_flag_construct(jam->b, old_inst(jam, loop)->flags);
    jam_turn(jam, loop, ir_name(jam->b, counter, old_inst(jam, ir_counter_of(loop))->name),
             carried);
    ir_end_loop(jam->b, carried.values, carried.values);
    jam_leave_loop(jam, loop, carried);
}

static Carried copy_side(Jam *jam, IrValue branch, IrRegion region) {
    const IrInst *yield = old_inst(jam, region.yield);
    jam_region(jam, region);
    return gather(jam, old_inst(jam, branch)->last + 1, yield->args, yield->count);
}

// Builds the other side, given what the first one yields.
static void finish_branch(Jam *jam, IrValue branch, Carried yields) {
    IrValue results = old_inst(jam, branch)->last + 1;
    ir_else(jam->b, yields.values, yields.count);
    yields = copy_side(jam, branch, ir_else_region(jam->from, branch));
    ir_end_if(jam->b, yields.values, yields.count, yields.values);
    scatter(jam, results, results, ir_result_count(jam->from, branch), yields.values);
}

static void copy_branch(Jam *jam, IrValue branch) {
    ir_if(jam->b, ir_operand(&jam->copies[0], branch, 0));
    ir_flag_construct(jam->b, old_inst(jam, branch)->flags);
    finish_branch(jam, branch, copy_side(jam, branch, ir_region(jam->from, branch)));
}

// The block tests once whether any item needs a rare branch, so its usual path is straight code.
static void copy_rare_branch(Jam *jam, IrValue branch) {
    IrBuilder *b = jam->b;
    IrValue results = old_inst(jam, branch)->last + 1, any = ir_bool(b, false);
    uint32_t count = ir_result_count(jam->from, branch);
    IrValue *own = NEW_ARRAY(b->arena, IrValue, count);
    for (uint32_t i = 0; i < count; i++)
        own[i] = results + i;
    for (uint32_t item = 0; item < jam->count; item++)
        any = ir_binary(b, IR_OR, any, ir_operand(&jam->copies[item], branch, 0));
    ir_if(b, any);
    ir_flag_construct(b, IR_UNLIKELY);
    copy_plain(jam, branch);
    finish_branch(jam, branch, gather(jam, results, own, count));
}

static bool is_rare_branch(const Jam *jam, IrValue old) {
    const IrInst *inst = old_inst(jam, old);
    return inst->op == IR_IF && inst->flags & IR_UNLIKELY && inst->last == inst->middle + 1;
}

void jam_region(Jam *jam, IrRegion region) {
    IR_EACH_IN (old, jam->from, region) {
        const IrInst *inst = old_inst(jam, old);
        jam->b->position = inst->position;
        if (ir_op_is(inst->op, TRAIT_PROJECTION) || jam->visit(jam, old))
            continue;
        bool together = ir_op_is(inst->op, TRAIT_CONSTRUCT) && jam_is_together(jam, old);
        if (!together && jam->count > 1 && is_rare_branch(jam, old))
            copy_rare_branch(jam, old);
        else if (!together)
            copy_plain(jam, old);
        else if (inst->op == IR_FOR)
            copy_loop(jam, old);
        else
            copy_branch(jam, old);
    }
}

Jam *jam_start(const IrFunction *from, IrBuilder *b, Block block, JamVisitor *visit,
               void *context) {
    Jam *jam = NEW(b->arena, Jam);
    uint32_t count = block.items[0] * block.items[1] * block.items[2];
    *jam = (Jam){from,  b,      variance_analyse(from),
                 block, count,  NEW_ARRAY(b->arena, IrRewriter, count),
                 visit, context};
    Masking *maskings = NEW_ARRAY(b->arena, Masking, count);
    for (uint32_t item = 0; item < count; item++) {
        maskings[item] = (Masking){jam, item};
        jam->copies[item] = ir_rewriter(from, b, copy_masked, &maskings[item]);
    }
    return jam;
}
