// Turns constructs into branches.
//
// The lanes of a warp need not meet again after a branch, so the set that happens to be active says
// nothing about who takes part in a shuffle or a vote. Where there are any, the mask of the lanes
// that reach each point is kept in a register, and the instruction waits for those.
#include "emit/ptx/ptx.h"

enum { WARP_SIZE = 32 };

static void emit_region(Ptx *ptx, IrRegion region, uint32_t exit);

static bool is_warp_op(IrOp op) {
    return op == IR_SUBGROUP_SHUFFLE || op == IR_SUBGROUP_BALLOT;
}

static bool all_uniform(const Ptx *ptx, const IrValue *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!ptx->warp_uniform[values[i]])
            return false;
    return true;
}

// Whether this is the number of a warp within its group, or a multiple of warps.
static bool counts_warps(const IrFunction *function, const IrInst *inst) {
    if (inst->op != IR_SHR || function->layout.local_size[0] % WARP_SIZE)
        return false;
    const IrInst *id = &function->insts[inst->args[0]], *shift = &function->insts[inst->args[1]];
    return id->op == IR_LOCAL_ID && shift->op == IR_CONST && shift->imm >= 5;
}

static bool is_warp_uniform(const Ptx *ptx, const IrInst *inst) {
    if (inst->op == IR_COUNTER)
        return ptx->warp_uniform[ptx->function->insts[inst->args[0]].args[FOR_BEGIN]];
    if (inst->op == IR_CONST || inst->op == IR_FACT || inst->op == IR_GROUP_ID ||
        counts_warps(ptx->function, inst))
        return true;
    return ir_op_is(inst->op, TRAIT_PURE) && !ir_op_is(inst->op, TRAIT_LEAF) &&
           all_uniform(ptx, inst->args, inst->count);
}

// Whether the construct holds a warp op, and may part a warp's lanes. With a barrier it cannot.
static bool tracks_members(const Ptx *ptx, IrValue construct, bool is_uniform) {
    bool found = false;
    for (IrValue value = construct; !is_uniform && value < ptx->function->insts[construct].last;
         value++) {
        if (ptx->function->insts[value].op == IR_BARRIER)
            return false;
        found |= is_warp_op(ptx->function->insts[value].op);
    }
    return found;
}

static void start_members(Ptx *ptx) {
    const char *members = ptx_register(ptx, MOTIF_U32);
    ptx_line(ptx, "mov.b32 %s, %s", members, ptx->members);
    ptx->members = members;
}

// Keeps the members for which the condition holds; `sense` is "" or "!".
static void narrow_members(Ptx *ptx, const char *sense, const char *condition) {
    ptx_line(ptx, "vote.sync.ballot.b32 %s, %s%s, %s", ptx->members, sense, condition,
             ptx->members);
}

static void define_results(Ptx *ptx, IrValue construct) {
    for (uint32_t i = 0; i < ir_result_count(ptx->function, construct); i++) {
        IrValue result = ir_result_of(ptx->function, construct, i);
        ptx->values[result] = ptx_registers(ptx, ptx->function->insts[result].type);
    }
}

static void give_results(Ptx *ptx, IrValue construct, const IrValue *values) {
    for (uint32_t i = 0; i < ir_result_count(ptx->function, construct); i++) {
        IrValue result = ir_result_of(ptx->function, construct, i);
        ptx_move(ptx, ptx->function->insts[result].type, ptx->values[result],
                 ptx->values[values[i]]);
    }
}

static void emit_if(Ptx *ptx, IrValue branch) {
    const IrFunction *function = ptx->function;
    const IrInst *inst = &function->insts[branch];
    const char *condition = ptx_operand(ptx, inst, 0), *outer = ptx->members;
    bool tracked = tracks_members(ptx, branch, ptx->warp_uniform[inst->args[0]]);
    uint32_t otherwise = ptx_new_label(ptx), done = ptx_new_label(ptx);
    define_results(ptx, branch);
    if (tracked) {
        start_members(ptx);
        narrow_members(ptx, "", condition);
    }
    ptx_line(ptx, "@!%s bra $L%u", condition, otherwise);
    emit_region(ptx, ir_region(function, branch), 0);
    give_results(ptx, branch, function->insts[inst->middle].args);
    ptx_line(ptx, "bra $L%u", done);

    ptx_place_label(ptx, otherwise);
    if (tracked)
        ptx_line(ptx, "xor.b32 %s, %s, %s", ptx->members, ptx->members, outer);
    emit_region(ptx, ir_else_region(function, branch), 0);
    give_results(ptx, branch, function->insts[inst->last].args);
    ptx_place_label(ptx, done);
    ptx->members = outer;
}

static void start_carries(Ptx *ptx, IrValue loop) {
    const IrInst *inst = &ptx->function->insts[loop];
    for (uint32_t i = 0; i < ir_carry_count(inst); i++) {
        IrValue carry = ir_carry_of(ptx->function, loop, i);
        IrType type = ptx->function->insts[carry].type;
        ptx->values[carry] = ptx_registers(ptx, type);
        ptx_move(ptx, type, ptx->values[carry], ptx->values[ir_initial_values(inst)[i]]);
    }
}

// Whether the value's registers may be a carried value's, which the next turn's values replace.
static bool may_be_carried(const IrInst *inst) {
    return inst->op == IR_CARRY || inst->op == IR_PACK || inst->op == IR_SPLAT ||
           inst->op == IR_EXTRACT;
}

// Emits a loop's region from the label that it returns, and sets the next turn's values.
static uint32_t emit_turn(Ptx *ptx, IrValue loop, uint32_t exit) {
    const IrInst *insts = ptx->function->insts, *yield = &insts[insts[loop].last];
    uint32_t top = ptx_new_label(ptx);
    ptx_place_label(ptx, top);
    if (insts[loop].flags & IR_ROLLED)
        ptx_line(ptx, ".pragma \"nounroll\"");
    emit_region(ptx, ir_region(ptx->function, loop), exit);

    Operand *next = NEW_ARRAY(ptx->arena, Operand, yield->count);
    for (uint32_t i = 0; i < yield->count; i++) {
        const IrInst *given = &insts[yield->args[i]];
        Operand value = ptx->values[yield->args[i]];
        next[i] = may_be_carried(given) ? ptx_registers(ptx, given->type) : value;
        ptx_move(ptx, given->type, next[i], value);
    }
    for (uint32_t i = 0; i < yield->count; i++)
        ptx_move(ptx, insts[yield->args[i]].type, ptx->values[ir_carry_of(ptx->function, loop, i)],
                 next[i]);
    return top;
}

static const char *test_counter(Ptx *ptx, IrValue loop, bool tracked) {
    const char *more = ptx_register(ptx, MOTIF_BOOL);
    ptx_line(ptx, "setp.lt.s32 %s, %s, %s", more, ptx->values[ir_counter_of(loop)].lanes[0],
             ptx_operand(ptx, &ptx->function->insts[loop], FOR_END));
    if (tracked)
        narrow_members(ptx, "", more);
    return more;
}

static void emit_for(Ptx *ptx, IrValue loop) {
    const IrFunction *function = ptx->function;
    const IrInst *inst = &function->insts[loop];
    const char *outer = ptx->members;
    bool tracked = tracks_members(ptx, loop, all_uniform(ptx, inst->args, FOR_INITIAL));
    Operand counter = ptx->values[ir_counter_of(loop)] = ptx_registers(ptx, MOTIF_I32);
    ptx_move(ptx, MOTIF_I32, counter, ptx->values[inst->args[FOR_BEGIN]]);
    start_carries(ptx, loop);
    if (tracked)
        start_members(ptx);

    uint32_t done = ptx_new_label(ptx);
    ptx_line(ptx, "@!%s bra $L%u", test_counter(ptx, loop, tracked), done);
    uint32_t top = emit_turn(ptx, loop, 0);
    ptx_line(ptx, "add.s32 %s, %s, 1", counter.lanes[0], counter.lanes[0]);
    ptx_line(ptx, "@%s bra $L%u", test_counter(ptx, loop, tracked), top);
    ptx_place_label(ptx, done);
    for (uint32_t i = 0; i < ir_result_count(function, loop); i++)
        ptx->values[ir_result_of(function, loop, i)] = ptx->values[ir_carry_of(function, loop, i)];
    ptx->members = outer;
}

static void emit_loop(Ptx *ptx, IrValue loop) {
    const char *outer = ptx->members;
    define_results(ptx, loop);
    start_carries(ptx, loop);
    ptx->tracked[loop] = tracks_members(ptx, loop, false);
    if (ptx->tracked[loop])
        start_members(ptx);
    uint32_t done = ptx_new_label(ptx);
    ptx_line(ptx, "bra $L%u", emit_turn(ptx, loop, done));
    ptx_place_label(ptx, done);
    ptx->members = outer;
}

// Nothing in the loop reads its results, so they may be set whether or not it ends here.
static void emit_break(Ptx *ptx, const IrInst *inst, uint32_t exit) {
    const char *condition = ptx_operand(ptx, inst, 0);
    give_results(ptx, inst->parent, inst->args + 1);
    if (ptx->tracked[inst->parent])
        narrow_members(ptx, "!", condition);
    ptx_line(ptx, "@%s bra $L%u", condition, exit);
}

// `exit` is the label after the LOOP whose region this is.
static void emit_region(Ptx *ptx, IrRegion region, uint32_t exit) {
    IR_EACH_IN (value, ptx->function, region) {
        const IrInst *inst = &ptx->function->insts[value];
        if (inst->op == IR_IF)
            emit_if(ptx, value);
        else if (inst->op == IR_FOR)
            emit_for(ptx, value);
        else if (inst->op == IR_LOOP)
            emit_loop(ptx, value);
        else if (inst->op == IR_BREAK)
            emit_break(ptx, inst, exit);
        else if (ir_ops[inst->op].rule == RULE_ACCESS)
            ptx->values[value] = ptx_access(ptx, value);
        else if (!ir_op_is(inst->op, TRAIT_PROJECTION))
            ptx->values[value] = ptx_operation(ptx, value);
    }
}

void ptx_body(Ptx *ptx) {
    const IrFunction *function = ptx->function;
    ptx->warp_uniform = NEW_ARRAY(ptx->arena, bool, function->count);
    ptx->tracked = NEW_ARRAY(ptx->arena, bool, function->count);
    bool has_warp_op = false;
    IR_EACH (value, function) {
        ptx->warp_uniform[value] = is_warp_uniform(ptx, &function->insts[value]);
        has_warp_op |= is_warp_op(function->insts[value].op);
    }
    // A warp starts with all of its lanes together, though a group's last may have fewer.
    ptx->members = "-1";
    if (has_warp_op && ir_group_items(function) % WARP_SIZE) {
        ptx->members = ptx_register(ptx, MOTIF_U32);
        ptx_line(ptx, "activemask.b32 %s", ptx->members);
    }
    emit_region(ptx, ir_body(function), 0);
    ptx_line(ptx, "ret");
}
