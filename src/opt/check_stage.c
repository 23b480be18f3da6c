// Refuses what would be undefined in a vertex or fragment function: writes to buffers, since the
// hardware may run it any number of times, and derivatives that a neighbouring pixel may not reach.
#include "opt/passes.h"

#include "ir/stage.h"

// For each value, whether neighbouring pixels may disagree on it; for a construct, on how they pass
// through it.
static bool *find_divergence(const IrFunction *function) {
    bool *diverges = NEW_ARRAY(function->unit->arena, bool, function->count);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        bool found = inst->op == IR_STAGE_INPUT || inst->op == IR_CARRY || inst->op == IR_RESULT ||
                     (inst->op == IR_LOAD &&
                      function->memories.items[inst->access.memory].space == SPACE_PRIVATE);
        // What a loop carries is judged apart from how many turns it takes.
        uint32_t steering = inst->op == IR_FOR     ? FOR_INITIAL
                            : inst->op == IR_LOOP  ? 0
                            : inst->op == IR_BREAK ? 1
                                                   : inst->count;
        for (uint32_t i = 0; i < steering; i++)
            found |= diverges[inst->args[i]];
        diverges[inst->op == IR_BREAK ? inst->parent : value] |= found;
    }
    return diverges;
}

static bool follows_discard(const IrFunction *function, IrValue value) {
    IrValue end = value;
    for (IrValue outer = value; (outer = function->insts[outer].parent);)
        if (function->insts[outer].op != IR_IF)
            end = function->insts[outer].last;
    while (end && function->insts[end].op != IR_DISCARD)
        end--;
    return end;
}

static void check_derivative(const IrFunction *function, const bool *diverges, IrValue value) {
    Position at = function->insts[value].position;
    if (follows_discard(function, value))
        fail_at(function->unit->arena, at,
                "a derivative needs the neighbouring pixels, which discard() may have ended; take "
                "it before");
    for (IrValue outer = value; (outer = function->insts[outer].parent);)
        if (diverges[outer])
            fail_at(function->unit->arena, at,
                    "a derivative needs the neighbouring pixels, which may not all get here; take "
                    "it before any branch, loop or return that differs between pixels");
}

void check_stage(const IrFunction *function) {
    const bool *diverges = find_divergence(function);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (inst->op == IR_DERIVATIVE)
            check_derivative(function, diverges, value);
        if (!ir_op_is(inst->op, TRAIT_WRITES))
            continue;
        const IrMemory *memory = &function->memories.items[inst->access.memory];
        if (memory->space == SPACE_BUFFER)
            fail_at(function->unit->arena, inst->position,
                    "a %s can only read its buffers; write to '%s' in a kernel",
                    stage_name(function->unit->signature.stage.kind), memory->name);
    }
}
