// Copying one function's instructions into a builder, with substitutions.
#include "ir/rewrite.h"

#include <string.h>

IrRewriter ir_rewriter(const IrFunction *from, IrBuilder *b, IrVisitor *visit, void *context) {
    return (IrRewriter){from, b, NEW_ARRAY(b->arena, IrValue, from->count), visit, context};
}

IrFunction *ir_rewrite(const IrFunction *function, IrVisitor *visit, void *context) {
    IrRewriter r = ir_rewriter(function, ir_builder_like(function), visit, context);
    IrValue *results = ir_rewrite_region(&r, ir_body(function));
    return ir_finish(r.b, results, function->insts[function->count - 1].count);
}

IrValue *ir_map_values(IrRewriter *r, const IrValue *old, uint32_t count) {
    IrValue *values = NEW_ARRAY(r->b->arena, IrValue, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = r->map[old[i]];
    return values;
}

// A helper from another unit takes the place of its call, and its names mean nothing to the user.
static bool is_own(const IrRewriter *r) {
    return r->from->unit == r->b->unit;
}

static void replace(IrRewriter *r, IrValue old, IrValue value) {
    r->map[old] = value && is_own(r) ? ir_name(r->b, value, ir_old(r, old)->name) : value;
}

void ir_map_results(IrRewriter *r, IrValue producer, const IrValue *results) {
    uint32_t count = ir_result_count(r->from, producer);
    for (uint32_t i = 0; i < count; i++)
        replace(r, ir_result_of(r->from, producer, i), results[i]);
}

void ir_rewrite_value(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    if (ir_op_is(inst->op, TRAIT_PROJECTION) || inst->op == IR_YIELD)
        return;
    if (is_own(r))
        r->b->position = inst->position;
    replace(r, old, r->visit ? r->visit(r, old) : ir_copy(r, old));
}

IrValue *ir_rewrite_region(IrRewriter *r, IrRegion region) {
    IR_EACH_IN (old, r->from, region)
        ir_rewrite_value(r, old);
    const IrInst *yield = ir_old(r, region.yield);
    return ir_map_values(r, yield->args, yield->count);
}

void ir_rewrite_turn(IrRewriter *r, IrValue loop, IrValue counter, IrValue *carries) {
    uint32_t count = ir_carry_count(ir_old(r, loop));
    if (counter)
        replace(r, ir_counter_of(loop), counter);
    for (uint32_t i = 0; i < count; i++)
        replace(r, ir_carry_of(r->from, loop, i), carries[i]);
    const IrValue *next = ir_rewrite_region(r, ir_region(r->from, loop));
    for (uint32_t i = 0; i < count; i++)
        carries[i] = next[i];
}

IrInst ir_translate(IrRewriter *r, IrValue old) {
    const IrInst *from = ir_old(r, old);
    IrInst inst = {
        from->op,  from->flags, from->type, from->count, ir_map_values(r, from->args, from->count),
        from->imm, from->access};
    if (r->memories && ir_ops[inst.op].rule == RULE_ACCESS)
        inst.access.memory = r->memories[inst.access.memory];
    return inst;
}

static void copy_if(IrRewriter *r, IrValue old) {
    IrValue condition = ir_operand(r, old, 0);
    IrRegion then = ir_region(r->from, old), otherwise = ir_else_region(r->from, old);
    uint32_t count = ir_result_count(r->from, old);
    uint64_t taken;
    if (ir_is_constant(r->b, condition, &taken)) {
        ir_map_results(r, old, ir_rewrite_region(r, taken ? then : otherwise));
        return;
    }
    ir_if(r->b, condition);
    ir_flag_construct(r->b, ir_old(r, old)->flags);
    ir_else(r->b, ir_rewrite_region(r, then), count);
    IrValue *results = ir_rewrite_region(r, otherwise);
    ir_end_if(r->b, results, count, results);
    ir_map_results(r, old, results);
}

static bool never_turns(const IrBuilder *b, IrValue begin, IrValue end) {
    uint64_t first, last;
    return ir_is_constant(b, begin, &first) && ir_is_constant(b, end, &last) &&
           (int64_t)last <= (int64_t)first;
}

static void copy_loop(IrRewriter *r, IrValue old) {
    const IrInst *loop = ir_old(r, old);
    uint32_t count = ir_carry_count(loop);
    IrValue *carries = ir_map_values(r, ir_initial_values(loop), count), counter = IR_NONE;
    if (loop->op == IR_FOR) {
        IrValue begin = ir_operand(r, old, FOR_BEGIN), end = ir_operand(r, old, FOR_END);
        if (never_turns(r->b, begin, end)) {
            ir_map_results(r, old, carries);
            return;
        }
        counter = ir_for(r->b, begin, end, carries, count, carries);
    } else {
        ir_loop(r->b, carries, count, carries);
    }
    ir_flag_construct(r->b, loop->flags);
    ir_rewrite_turn(r, old, counter, carries);
    IrValue *results = NEW_ARRAY(r->b->arena, IrValue, ir_result_count(r->from, old));
    ir_end_loop(r->b, carries, results);
    ir_map_results(r, old, results);
}

static IrValue copy_call(IrRewriter *r, IrValue old) {
    IrInst call = ir_translate(r, old);
    return ir_call(r->b, call.type, ir_callee(r->from->unit, &call), call.args, call.count);
}

IrValue ir_copy(IrRewriter *r, IrValue old) {
    switch (ir_old(r, old)->op) {
    case IR_IF: copy_if(r, old); return IR_NONE;
    case IR_FOR:
    case IR_LOOP: copy_loop(r, old); return IR_NONE;
    case IR_CALL: return copy_call(r, old);
    case IR_BREAK: {
        IrInst exit = ir_translate(r, old);
        ir_break(r->b, exit.args[0], exit.args + 1, exit.count - 1);
        return IR_NONE;
    }
    default: return ir_emit(r->b, ir_translate(r, old));
    }
}

// --- Inlining.

static IrValue visit_helper(IrRewriter *r, IrValue old) {
    const IrValue *args = r->context;
    return ir_old(r, old)->op == IR_PARAM ? args[ir_old(r, old)->imm] : ir_copy(r, old);
}

// Every copy of a helper shares its tables.
static uint32_t adopt_memory(IrBuilder *b, const IrMemory *memory) {
    for (uint32_t i = 0; memory->space == SPACE_TABLE && i < b->function->memories.count; i++) {
        const IrMemory *own = &b->function->memories.items[i];
        if (own->space == SPACE_TABLE && own->bytes == memory->bytes &&
            own->scalar == memory->scalar && memcmp(own->data, memory->data, own->bytes) == 0)
            return i;
    }
    return ir_add_memory(b, *memory);
}

// Gives the builder the memories that the helper uses, and returns their numbers there.
static uint32_t *adopt_memories(IrBuilder *b, const IrFunction *helper) {
    uint32_t *numbers = NEW_ARRAY(b->arena, uint32_t, helper->memories.count);
    for (uint32_t i = 0; i < helper->memories.count; i++) {
        const IrMemory *memory = &helper->memories.items[i];
        if (memory->read || memory->written)
            numbers[i] = adopt_memory(b, memory);
    }
    return numbers;
}

IrValue *ir_inline(IrBuilder *b, const IrFunction *helper, const IrValue *args) {
    IrRewriter r = ir_rewriter(helper, b, visit_helper, (void *)args);
    r.memories = adopt_memories(b, helper);
    return ir_rewrite_region(&r, ir_body(helper));
}
