// A bundle is built an instruction at a time, so all its parts' loads come before any use of them,
// and C compilers allocate registers in the order that they are given. This moves each load down to
// its first use, and with it any op that only combines values which stay in registers anyway.
#include "ir/rewrite.h"
#include "opt/cpu/tiles.h"
#include "opt/transform.h"

typedef struct {
    IrValue *first_use; // the instruction of the same region before which a value is needed
    IrValue *waiting;   // for each instruction, the first value that has moved down to it
    IrValue *next;      // and for each of those, the one after
    bool *moved;
} Order;

static bool is_source(const IrInst *inst) {
    return inst->op == IR_LOAD || inst->op == IR_SPLAT;
}

static bool only_adds_pressure(const IrFunction *function, const IrInst *inst) {
    if (is_source(inst) || !ir_op_is(inst->op, TRAIT_PURE) || ir_lanes(inst->type) == 1)
        return is_source(inst);
    for (uint32_t i = 0; i < inst->count; i++) {
        const IrInst *operand = &function->insts[inst->args[i]];
        if (operand->parent == inst->parent && !is_source(operand) && operand->op != IR_CONST)
            return false;
    }
    return true;
}

// `barred` is the next instruction that may write memory.
static IrValue place_of(const IrFunction *function, const Order *order, IrValue value,
                        IrValue barred) {
    const IrInst *inst = &function->insts[value];
    IrValue use = order->first_use[value];
    if (!use || !only_adds_pressure(function, inst) || function->insts[use].op == IR_YIELD ||
        (inst->op == IR_LOAD && use > barred && !memory_is_constant(function, inst->access.memory)))
        return value;
    return use;
}

static void note_use(const IrFunction *function, Order *order, IrValue value, IrValue at) {
    while (at && function->insts[at].parent != function->insts[value].parent)
        at = function->insts[at].parent;
    if (!order->first_use[value] || at < order->first_use[value])
        order->first_use[value] = at;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Order *order = r->context;
    for (IrValue value = order->waiting[old]; value; value = order->next[value])
        r->map[value] = ir_copy(r, value);
    return order->moved[old] ? IR_NONE : ir_copy(r, old);
}

IrFunction *order_for_registers(const IrFunction *function) {
    Arena *arena = function->unit->arena;
    Order order = {
        NEW_ARRAY(arena, IrValue, function->count), NEW_ARRAY(arena, IrValue, function->count),
        NEW_ARRAY(arena, IrValue, function->count), NEW_ARRAY(arena, bool, function->count)};
    IrValue barred = function->count;
    for (IrValue value = function->count - 1; value; value--) {
        const IrInst *inst = &function->insts[value];
        IrValue at = place_of(function, &order, value, barred);
        order.moved[value] = at != value;
        if (at != value) {
            order.next[value] = order.waiting[at];
            order.waiting[at] = value;
        }
        for (uint32_t i = 0; !ir_op_is(inst->op, TRAIT_PROJECTION) && i < inst->count; i++)
            note_use(function, &order, inst->args[i], at);
        barred = ir_op_is(inst->op, TRAIT_WRITES | TRAIT_ORDERS) ? value : barred;
    }
    return ir_rewrite(function, visit, &order);
}
