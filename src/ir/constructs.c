// Building branches and loops. A construct that needs no control flow dissolves into its parent.
#include "ir/building.h"

// Up to this many cheap instructions are computed on both paths rather than branched around.
enum { SPECULATED_INSTRUCTIONS = 6 };
// A condition may be a chain as long as the kernel, which every branch on it would walk again.
enum { LEARNED_DEPTH = 64 };

static Frame *frame_of(const IrBuilder *b) {
    return &LAST(b->state->frames);
}

static Region *region_at(const IrBuilder *b, RegionId id) {
    return &b->state->regions.items[id];
}

static Node *node_of(const IrBuilder *b, IrValue value) {
    return &b->state->nodes.items[value];
}

static IrValue open_construct(IrBuilder *b, IrInst inst) {
    IrValue construct = building_add(b, &inst);
    RegionId region = building_open(b, construct);
    node_of(b, construct)->regions[0] = region;
    PUSH(b->arena, b->state->frames,
         (Frame){construct, region, inst.op == IR_IF ? frame_of(b)->loop : construct});
    return construct;
}

static void close_region(IrBuilder *b, const IrValue *yields, uint32_t count) {
    IrValue yield = building_add(b, &(IrInst){IR_YIELD, .count = count, .args = yields});
    Region *region = region_at(b, frame_of(b)->region);
    region->yield = yield;
    region->open = false;
}

static const IrValue *yields_of(const IrBuilder *b, RegionId region) {
    return ir_inst(b, region_at(b, region)->yield)->args;
}

// Moves a closed region's instructions to the end of the open one.
static void dissolve(IrBuilder *b, RegionId region) {
    for (IrValue value = region_at(b, region)->first, next; value; value = next) {
        next = node_of(b, value)->next;
        building_link(b, frame_of(b)->region, value);
    }
}

static void keep(IrBuilder *b, IrValue construct, const IrValue *like, uint32_t count,
                 IrValue *results) {
    RegionId region = frame_of(b)->region;
    building_link(b, region, construct);
    for (uint32_t i = 0; i < count; i++) {
        results[i] =
            building_add(b, &(IrInst){IR_RESULT, 0, ir_type(b, like[i]), IR_ARGS(construct), i});
        building_link(b, region, results[i]);
    }
}

void ir_flag_construct(IrBuilder *b, uint8_t flags) {
    b->function->insts[frame_of(b)->construct].flags |= flags;
}

// Notes that a condition has this value for the rest of the open region.
static void learn(IrBuilder *b, IrValue condition, bool truth, int depth) {
    const IrInst *inst = ir_inst(b, condition);
    Node *node = node_of(b, condition);
    if (inst->op == IR_CONST || (node->known_in && region_at(b, node->known_in)->open))
        return;
    node->known_in = frame_of(b)->region;
    node->truth = truth;
    if (depth > 0 && (inst->op == IR_NOT || inst->op == (truth ? IR_AND : IR_OR)))
        for (uint32_t i = 0; i < inst->count; i++)
            learn(b, inst->args[i], inst->op == IR_NOT ? !truth : truth, depth - 1);
}

// --- Branches.

void ir_if(IrBuilder *b, IrValue condition) {
    condition = building_known(b, condition);
    open_construct(b, (IrInst){IR_IF, IR_ARGS(condition)});
    learn(b, condition, true, LEARNED_DEPTH);
}

void ir_else(IrBuilder *b, const IrValue *yields, uint32_t count) {
    close_region(b, yields, count);
    IrValue branch = frame_of(b)->construct;
    RegionId region = building_open(b, branch);
    region_at(b, region)->depth--;
    frame_of(b)->region = node_of(b, branch)->regions[1] = region;
    learn(b, ir_inst(b, branch)->args[0], false, LEARNED_DEPTH);
}

static bool is_cheap(IrOp op) {
    return ir_op_is(op, TRAIT_PURE) && !ir_op_is(op, TRAIT_LOWERED) && op != IR_DIV &&
           op != IR_REM && op != IR_SQRT;
}

static bool is_better_selected(const IrBuilder *b, IrValue branch) {
    uint32_t budget = ir_inst(b, branch)->flags & IR_UNLIKELY ? 0 : SPECULATED_INSTRUCTIONS;
    for (int side = 0; side < 2; side++)
        for (IrValue value = region_at(b, node_of(b, branch)->regions[side])->first; value;
             value = node_of(b, value)->next)
            if (!is_cheap(ir_inst(b, value)->op) || budget-- == 0)
                return false;
    return true;
}

void ir_end_if(IrBuilder *b, const IrValue *yields, uint32_t count, IrValue *results) {
    IrValue branch = frame_of(b)->construct, condition = ir_inst(b, branch)->args[0];
    if (!node_of(b, branch)->regions[1])
        ir_else(b, yields, count);
    close_region(b, yields, count);
    b->state->frames.count--;

    RegionId first = node_of(b, branch)->regions[0], second = node_of(b, branch)->regions[1];
    const IrValue *then = yields_of(b, first), *otherwise = yields_of(b, second);
    uint64_t taken;
    if (ir_is_constant(b, condition, &taken)) {
        dissolve(b, taken ? first : second);
        for (uint32_t i = 0; i < count; i++)
            results[i] = taken ? then[i] : otherwise[i];
    } else if (is_better_selected(b, branch)) {
        dissolve(b, first);
        dissolve(b, second);
        for (uint32_t i = 0; i < count; i++)
            results[i] = ir_select(b, condition, then[i], otherwise[i]);
    } else {
        keep(b, branch, then, count, results);
        for (uint32_t i = 0; i < count; i++)
            if (then[i] == otherwise[i])
                results[i] = then[i];
    }
}

// --- Loops.

static IrValue project(IrBuilder *b, IrOp op, IrType type, uint32_t number) {
    IrValue value =
        building_add(b, &(IrInst){op, 0, type, IR_ARGS(frame_of(b)->construct), number});
    building_link(b, frame_of(b)->region, value);
    return value;
}

static void make_carries(IrBuilder *b, const IrValue *initial, uint32_t count, IrValue *carries) {
    frame_of(b)->first_carry = b->function->count;
    for (uint32_t i = 0; i < count; i++)
        carries[i] = project(b, IR_CARRY, ir_type(b, initial[i]), i);
}

// A FOR's number of turns, or -1 if it is not known.
static int64_t constant_turns(const IrBuilder *b, const IrInst *loop) {
    uint64_t begin, end;
    if (loop->args[FOR_BEGIN] == loop->args[FOR_END])
        return 0;
    if (!ir_is_constant(b, loop->args[FOR_BEGIN], &begin) ||
        !ir_is_constant(b, loop->args[FOR_END], &end))
        return -1;
    return (int64_t)end > (int64_t)begin ? (int64_t)(end - begin) : 0;
}

IrValue ir_for(IrBuilder *b, IrValue begin, IrValue end, const IrValue *initial, uint32_t count,
               IrValue *carries) {
    IrValue *args = NEW_ARRAY(b->arena, IrValue, FOR_INITIAL + count);
    args[FOR_BEGIN] = begin;
    args[FOR_END] = end;
    for (uint32_t i = 0; i < count; i++)
        args[FOR_INITIAL + i] = initial[i];
    IrValue loop = open_construct(b, (IrInst){IR_FOR, .count = FOR_INITIAL + count, .args = args});
    if (constant_turns(b, ir_inst(b, loop)) == 1) {
        for (uint32_t i = 0; i < count; i++)
            carries[i] = initial[i];
        return begin;
    }
    IrValue counter = project(b, IR_COUNTER, MOTIF_I32, 0);
    make_carries(b, initial, count, carries);
    return counter;
}

void ir_loop(IrBuilder *b, const IrValue *initial, uint32_t count, IrValue *carries) {
    open_construct(b, (IrInst){IR_LOOP, .count = count, .args = initial});
    make_carries(b, initial, count, carries);
}

void ir_break(IrBuilder *b, IrValue condition, const IrValue *results, uint32_t count) {
    IrValue *args = NEW_ARRAY(b->arena, IrValue, 1 + count);
    args[0] = building_known(b, condition);
    for (uint32_t i = 0; i < count; i++)
        args[1 + i] = results[i];
    frame_of(b)->exit = args + 1;
    frame_of(b)->exit_count = count;
    if (args[0] == ir_bool(b, false))
        return;
    frame_of(b)->breaks = true;
    IrValue exit = building_add(b, &(IrInst){IR_BREAK, .count = 1 + count, .args = args});
    building_link(b, frame_of(b)->region, exit);
    learn(b, args[0], false, LEARNED_DEPTH);
}

// Marks the carried values that every turn leaves as they began.
static void find_invariants(IrBuilder *b, const Frame *frame) {
    const IrInst *loop = ir_inst(b, frame->construct);
    const IrValue *initial = ir_initial_values(loop), *next = yields_of(b, frame->region);
    for (uint32_t i = 0; i < ir_carry_count(loop); i++) {
        IrValue carry = frame->first_carry + i;
        if (next[i] == carry || next[i] == initial[i])
            node_of(b, carry)->same_as = initial[i];
    }
}

static void end_for(IrBuilder *b, const Frame *frame, IrValue *results) {
    const IrInst *loop = ir_inst(b, frame->construct);
    const IrValue *initial = ir_initial_values(loop);
    uint32_t count = ir_carry_count(loop);
    int64_t turns = constant_turns(b, loop);
    if (turns == 0 || turns == 1) {
        if (turns)
            dissolve(b, frame->region);
        for (uint32_t i = 0; i < count; i++)
            results[i] = turns ? yields_of(b, frame->region)[i] : initial[i];
        return;
    }
    find_invariants(b, frame);
    keep(b, frame->construct, initial, count, results);
    for (uint32_t i = 0; i < count; i++)
        if (node_of(b, frame->first_carry + i)->same_as)
            results[i] = initial[i];
}

void ir_end_loop(IrBuilder *b, const IrValue *next, IrValue *results) {
    Frame frame = *frame_of(b);
    close_region(b, next, ir_carry_count(ir_inst(b, frame.construct)));
    b->state->frames.count--;
    if (ir_inst(b, frame.construct)->op == IR_FOR) {
        end_for(b, &frame, results);
        return;
    }
    find_invariants(b, &frame);
    keep(b, frame.construct, frame.exit, frame.breaks ? frame.exit_count : 0, results);
    // Nothing after a loop that never ends is reached, so any value serves.
    for (uint32_t i = 0; !frame.breaks && i < frame.exit_count; i++)
        results[i] = ir_bits(b, ir_type(b, frame.exit[i]), 0);
}
