// Decides which values are written where they are used, and learns where each is last read, so
// that a later value can take over its variable.
#include "emit/c_family/printer.h"

bool wants_precise(const Printer *printer, IrType type) {
    return printer->dialect->needs_precise && scalar_is_float(ir_scalar(type)) &&
           printer->function->unit->options.math != MOTIF_MATH_FAST;
}

// The instruction at which an operand of `user` is read. A FOR reads its end on every turn.
static IrValue read_at(const IrFunction *function, const Usage *usage, IrValue user,
                       uint32_t number) {
    const IrInst *inst = &function->insts[user];
    return inst->op == IR_FOR && number == FOR_END ? inst->last : usage[user].statement;
}

static bool hands_on(const IrInst *user, uint32_t number) {
    return user->op == IR_YIELD || user->op == IR_LOOP || (user->op == IR_BREAK && number > 0) ||
           (user->op == IR_FOR && number >= FOR_INITIAL);
}

// `writes` counts the instructions before each one that may change memory.
static bool may_inline(const Printer *printer, const Usage *usage, const uint32_t *writes,
                       IrValue user, uint32_t number) {
    const IrInst *insts = printer->function->insts;
    IrValue value = insts[user].args[number];
    IrValue at = read_at(printer->function, usage, user, number);
    const IrInst *inst = &insts[value];
    bool handed_on = hands_on(&insts[user], number);
    if (inst->uses != 1 || (inst->name && printer->interface->as_written && !handed_on))
        return false;
    if (printer->dialect->vectors_in_order && ir_lanes(inst->type) > 1 && value + 1 != user)
        return false;
    if (inst->op == IR_LOAD)
        return inst->parent == insts[at].parent && writes[at] == writes[value];
    if (!ir_op_is(inst->op, TRAIT_PURE | TRAIT_LEAF))
        return false;
    bool reaches_variable =
        handed_on || insts[user].op == IR_STORE || insts[user].type == inst->type;
    if (wants_precise(printer, inst->type) && !reaches_variable)
        return false;
    return usage[value].loop == usage[at].loop || printer->interface->as_written;
}

static uint32_t *count_writes(const Printer *printer) {
    const IrFunction *function = printer->function;
    uint32_t *writes = NEW_ARRAY(printer->arena, uint32_t, function->count + 1);
    IR_EACH (value, function)
        writes[value + 1] =
            writes[value] + ir_op_is(function->insts[value].op, TRAIT_WRITES | TRAIT_ORDERS);
    return writes;
}

Usage *find_usage(const Printer *printer) {
    const IrFunction *function = printer->function;
    const IrInst *insts = function->insts;
    const uint32_t *writes = count_writes(printer);
    Usage *usage = NEW_ARRAY(printer->arena, Usage, function->count);
    IR_EACH (value, function) {
        IrValue parent = insts[value].parent;
        usage[value].loop = parent && insts[parent].op != IR_IF ? parent : usage[parent].loop;
        usage[value].statement = value;
        usage[value].inlined = insts[value].op == IR_CONST || insts[value].op == IR_FACT;
    }
    for (IrValue user = function->count - 1; user > 0; user--) {
        if (ir_op_is(insts[user].op, TRAIT_PROJECTION))
            continue;
        for (uint32_t i = 0; i < insts[user].count; i++) {
            Usage *read = &usage[insts[user].args[i]];
            IrValue at = read_at(function, usage, user, i);
            read->last_read = at > read->last_read ? at : read->last_read;
            if (may_inline(printer, usage, writes, user, i)) {
                read->inlined = true;
                read->statement = at;
            }
        }
    }
    return usage;
}
