// What instructions may do to memory.
#include "opt/transform.h"

int64_t private_bytes(const IrFunction *function) {
    int64_t bytes = 0;
    EACH (memory, function->memories)
        if (memory->space == SPACE_PRIVATE && (memory->read || memory->written))
            bytes += memory->bytes;
    return bytes;
}

bool memories_overlap(const IrFunction *function, uint32_t a, uint32_t b) {
    const IrMemory *x = &function->memories.items[a], *y = &function->memories.items[b];
    return a == b ||
           (x->space == SPACE_BUFFER && y->space == SPACE_BUFFER && !x->distinct && !y->distinct);
}

bool memory_is_constant(const IrFunction *function, uint32_t memory) {
    const IrMemory *own = &function->memories.items[memory];
    if (own->space != SPACE_BUFFER || own->distinct)
        return !own->written;
    for (uint32_t other = 0; other < function->memories.count; other++)
        if (function->memories.items[other].written && memories_overlap(function, memory, other))
            return false;
    return true;
}

bool may_write(const IrFunction *function, IrValue value, uint32_t memory) {
    if (memory_is_constant(function, memory))
        return false;
    bool others_can = function->memories.items[memory].space != SPACE_PRIVATE;
    for (IrValue v = value; v <= function->insts[value].last; v++) {
        const IrInst *inst = &function->insts[v];
        if ((others_can && ir_op_is(inst->op, TRAIT_ORDERS)) ||
            (ir_op_is(inst->op, TRAIT_WRITES) &&
             memories_overlap(function, memory, inst->access.memory)))
            return true;
    }
    return false;
}
