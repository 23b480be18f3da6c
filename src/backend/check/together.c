// Operations across a subgroup or a group. Values combine in the order that lower_collectives uses
// for math="exact", so that the same bits come out.
#include "backend/check/machine.h"

#include "base/integer.h"
#include "ir/evaluate.h"

static uint64_t combine(const IrInst *inst, uint64_t x, uint64_t y) {
    motif_scalar scalar = ir_scalar(inst->type);
    return ir_evaluate(ir_combine_op_for(inst->imm, scalar), scalar, scalar, (uint64_t[]){x, y});
}

static void reduce(const IrInst *inst, uint64_t *slots, uint32_t count) {
    for (uint32_t left = count, half; left > 1; left = half) {
        half = (uint32_t)power_of_two_above(left) / 2;
        for (uint32_t i = 0; i < left - half; i++)
            slots[i] = combine(inst, slots[i], slots[i + half]);
    }
    for (uint32_t i = 1; i < count; i++)
        slots[i] = slots[0];
}

static void scan(const IrInst *inst, uint64_t *slots, uint32_t count) {
    for (uint32_t half = 1; half < count; half *= 2)
        for (uint32_t i = half; i < count; i++)
            if (i & half)
                slots[i] = combine(inst, slots[(i & -half) - 1], slots[i]);
    if (inst->flags & IR_EXCLUSIVE)
        for (uint32_t i = count; i-- > 0;)
            slots[i] = i ? slots[i - 1] : ir_combine_identity(inst->imm, ir_scalar(inst->type));
}

static void ballot(const IrInst *inst, uint64_t *slots, uint32_t count) {
    uint64_t bits = 0;
    for (uint64_t i = 32 * inst->imm; i < count && i < 32 * inst->imm + 32; i++)
        bits |= slots[i] << i % 32;
    for (uint32_t i = 0; i < count; i++)
        slots[i] = bits;
}

// `members` are the running items among the `width` from `first` on.
static void run_among(Machine *m, IrValue value, Items members, uint32_t first, uint32_t width) {
    const IrInst *inst = &m->function->insts[value];
    bool combines = ir_ops[inst->op].rule == RULE_SAME;
    uint64_t slots[MOST_ITEMS] = {0};
    for (uint32_t i = 0; combines && i < width; i++)
        slots[i] = ir_combine_identity(inst->imm, ir_scalar(inst->type));
    EACH_ITEM (item, members) {
        slots[item - first] = m->values[inst->args[0]][item];
    }
    if (inst->op == IR_SUBGROUP_BALLOT)
        ballot(inst, slots, width);
    else if (combines)
        (inst->op == IR_GROUP_SCAN || inst->op == IR_SUBGROUP_SCAN ? scan : reduce)(inst, slots,
                                                                                    width);
    EACH_ITEM (item, members) {
        uint64_t from =
            inst->op == IR_SUBGROUP_SHUFFLE ? m->values[inst->args[1]][item] % width : item - first;
        m->values[value][item] = slots[from];
    }
}

void machine_collective(Machine *m, IrValue value, Items active) {
    IrOp op = m->function->insts[value].op;
    uint32_t width = op == IR_GROUP_REDUCE || op == IR_GROUP_SCAN
                         ? m->items
                         : m->function->unit->target.subgroup_size;
    for (uint32_t at = 0; at < active.count;) {
        Items members = {active.items + at, 0};
        uint32_t first = active.items[at] / width * width;
        while (at < active.count && active.items[at] < first + width)
            at++, members.count++;
        run_among(m, value, members, first, width);
    }
}
