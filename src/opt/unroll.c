// Full unrolling of loops with constant bounds.
#include "opt/transform.h"

#include "base/integer.h"
#include "ir/rewrite.h"

// What the user asks to have unrolled may be this large.
enum { ASKED_BUDGET = 1 << 14 };

typedef struct {
    uint32_t budget;
    bool *unrolled;
} Unrolling;

// Returns the size of a region once its loops are unrolled.
static int64_t decide(const IrFunction *f, IrRegion region, const Unrolling *u) {
    int64_t size = 0, turns;
    IR_EACH_IN (value, f, region) {
        const IrInst *inst = &f->insts[value];
        int64_t own = instruction_cost(inst);
        if (ir_op_is(inst->op, TRAIT_CONSTRUCT))
            own += decide(f, ir_region(f, value), u);
        if (inst->op == IR_IF)
            own += decide(f, ir_else_region(f, value), u);
        if (constant_turns(f, value, &turns) && !(inst->flags & IR_ROLLED) &&
            own * turns <=
                (inst->flags & IR_UNROLL ? max_of(ASKED_BUDGET, u->budget) : u->budget)) {
            u->unrolled[value] = true;
            own *= turns;
        }
        size += own;
    }
    return size;
}

// The bounds of a loop that the user asked to have unrolled may follow from an outer one's counter.
static bool now_constant(const IrRewriter *r, IrValue old, int64_t *turns) {
    const IrInst *inst = ir_old(r, old);
    uint64_t begin, end;
    if (inst->op != IR_FOR || !(inst->flags & IR_UNROLL) ||
        !ir_is_constant(r->b, ir_operand(r, old, FOR_BEGIN), &begin) ||
        !ir_is_constant(r->b, ir_operand(r, old, FOR_END), &end))
        return false;
    *turns = (int64_t)(end - begin);
    return *turns * (inst->last - old) <= ASKED_BUDGET;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Unrolling *u = r->context;
    const IrInst *inst = ir_old(r, old);
    int64_t turns;
    bool wanted =
        (u->unrolled[old] && constant_turns(r->from, old, &turns)) || now_constant(r, old, &turns);
    if (!wanted || !has_room_for(r->b, turns * (inst->last - old)))
        return ir_copy(r, old);
    IrValue *carries = ir_map_values(r, ir_initial_values(inst), ir_carry_count(inst));
    for (int64_t turn = 0; turn < turns; turn++)
        ir_rewrite_turn(r, old, ir_with(r->b, IR_ADD, ir_operand(r, old, FOR_BEGIN), turn),
                        carries);
    ir_map_results(r, old, carries);
    return IR_NONE;
}

IrFunction *unroll_loops(IrFunction *function, uint32_t budget) {
    Unrolling u = {budget, NEW_ARRAY(function->unit->arena, bool, function->count)};
    decide(function, ir_body(function), &u);
    IR_EACH (value, function)
        if (u.unrolled[value])
            return ir_rewrite(function, visit, &u);
    return function;
}
