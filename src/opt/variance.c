// Variance only grows, so the analysis sweeps the function until nothing changes.
#include "opt/variance.h"

#include "base/integer.h"

#define VARIES_WITH_GROUP (VARIES_WITH_ITEM & ~VARIES_IN_GROUP)
#define DEEPEST_TURNS ((Variance)1 << 63)

// Memories are told apart by a bit each, which some share. Buffers that may overlap have the first.
typedef uint64_t MemorySet;

typedef struct {
    const IrFunction *function;
    const bool *guarded;
    Variances v;
    MemorySet *writes; // for each construct
    Variance *stored;  // for each memory
    bool changed;
} Analysis;

static MemorySet memory_bit(const IrFunction *function, uint32_t number) {
    const IrMemory *memory = &function->memories.items[number];
    return memory->space == SPACE_BUFFER && !memory->distinct ? 1 : (MemorySet)2 << number % 63;
}

static void find_loops_and_writes(Analysis *a) {
    const IrFunction *function = a->function;
    MemorySet common = 0;
    for (uint32_t i = 0; i < function->memories.count; i++)
        if (function->memories.items[i].written &&
            function->memories.items[i].space != SPACE_PRIVATE)
            common |= memory_bit(function, i);
    for (IrValue value = function->count - 1; value; value--) {
        const IrInst *inst = &function->insts[value];
        if (ir_op_is(inst->op, TRAIT_WRITES))
            a->writes[value] = memory_bit(function, inst->access.memory);
        if (ir_op_is(inst->op, TRAIT_ORDERS))
            a->writes[value] = common;
        a->writes[inst->parent] |= a->writes[value];
    }
    uint8_t *depths = NEW_ARRAY(function->unit->arena, uint8_t, function->count);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        bool loops = inst->op == IR_FOR || inst->op == IR_LOOP;
        depths[value] = (uint8_t)min_of(depths[inst->parent] + loops, 58);
        if (loops)
            a->v.turns[value] = (Variance)32 << depths[value];
    }
}

static void grow(Analysis *a, Variance *variance, Variance more) {
    a->changed |= (more & ~*variance) != 0;
    *variance |= more;
}

static Variance of_operands(const Analysis *a, const IrInst *inst, uint32_t count) {
    Variance variance = 0;
    for (uint32_t i = 0; i < count; i++)
        variance |= a->v.of[inst->args[i]];
    return variance;
}

static Variance turns_around(const Analysis *a, IrValue value, MemorySet writing) {
    Variance variance = 0;
    while ((value = a->function->insts[value].parent) != IR_NONE)
        if (!writing || a->writes[value] & writing)
            variance |= a->v.turns[value];
    return variance;
}

static Variance of_contents(const Analysis *a, IrValue load) {
    uint32_t number = a->function->insts[load].access.memory;
    IrSpace space = a->function->memories.items[number].space;
    return turns_around(a, load, memory_bit(a->function, number)) |
           (space == SPACE_PRIVATE ? a->stored[number] & VARIES_WITH_ITEM : 0) |
           (space == SPACE_SHARED ? VARIES_WITH_GROUP : 0);
}

static Variance of_result(const Analysis *a, IrValue producer, uint32_t number) {
    const IrInst *insts = a->function->insts, *inst = &insts[producer];
    Variance variance = a->v.of[producer];
    if (inst->op == IR_IF)
        variance |=
            a->v.of[insts[inst->middle].args[number]] | a->v.of[insts[inst->last].args[number]];
    if (inst->op == IR_FOR)
        variance |= a->v.of[ir_carry_of(a->function, producer, number)];
    if (inst->op == IR_LOOP)
        IR_EACH_IN (value, a->function, ir_region(a->function, producer))
            if (insts[value].op == IR_BREAK)
                variance |= a->v.of[insts[value].args[1 + number]];
    return variance & ~(a->v.turns[producer] & ~DEEPEST_TURNS);
}

// Then the whole group takes part in a subgroup's operations, in lockstep.
static bool is_one_vector(const IrFunction *function) {
    const Target *target = &function->unit->target;
    return target->format == CODE_C && function->layout.local_size[0] &&
           ir_group_items(function) <= target->subgroup_size;
}

static Variance of_instruction(const Analysis *a, IrValue value) {
    const IrInst *insts = a->function->insts, *inst = &insts[value];
    IrValue parent = inst->parent;
    switch (inst->op) {
    case IR_GLOBAL_ID: return VARIES_AXIS(inst->imm);
    case IR_LOCAL_ID: return VARIES_LOCAL(inst->imm);
    case IR_GROUP_ID: return VARIES_GROUP(inst->imm);
    case IR_SUBGROUP_LANE: return VARIES_IN_GROUP;
    case IR_FOR: return of_operands(a, inst, FOR_INITIAL);
    case IR_LOOP: return 0;
    case IR_COUNTER: return a->v.turns[parent] | a->v.of[insts[parent].args[FOR_BEGIN]];
    case IR_CARRY:
        return a->v.turns[parent] | a->v.of[ir_initial_values(&insts[parent])[inst->imm]] |
               a->v.of[insts[insts[parent].last].args[inst->imm]];
    case IR_RESULT: return of_result(a, inst->args[0], (uint32_t)inst->imm);
    case IR_LOAD: return of_operands(a, inst, inst->count) | of_contents(a, value);
    case IR_GROUP_REDUCE: return VARIES_WITH_GROUP | turns_around(a, value, 0);
    case IR_TILE_MULTIPLY:
    case IR_MATRIX_MULTIPLY:
        a->stored[inst->access.memory] |= VARIES_WITH_ITEM;
        return of_operands(a, inst, inst->count);
    case IR_BARRIER: return 0;
    case IR_SUBGROUP_BALLOT:
    case IR_SUBGROUP_REDUCE:
    case IR_SUBGROUP_SHUFFLE:
        return (is_one_vector(a->function) ? VARIES_WITH_GROUP : VARIES_WITH_ITEM) |
               (inst->count > 1 ? a->v.of[inst->args[1]] : 0) | turns_around(a, value, 0);
    default:
        if (inst->op == IR_ATOMIC || ir_op_is(inst->op, TRAIT_CONVERGENT))
            return VARIES_WITH_ITEM | turns_around(a, value, 0);
        return of_operands(a, inst, inst->count);
    }
}

static void sweep(Analysis *a) {
    IR_EACH (value, a->function) {
        const IrInst *inst = &a->function->insts[value];
        Variance *of = a->v.of, *control = a->v.control;
        control[value] = control[inst->parent] | of[inst->parent];
        Variance variance = of_instruction(a, value);
        if (a->guarded && a->guarded[value])
            variance |= control[value] & VARIES_IN_GROUP;
        grow(a, &of[value], variance);
        if (inst->op == IR_BREAK)
            grow(a, &of[inst->parent],
                 of[inst->args[0]] & ~(a->v.turns[inst->parent] & ~DEEPEST_TURNS));
        if (ir_op_is(inst->op, TRAIT_WRITES))
            grow(a, &a->stored[inst->access.memory], variance | control[value]);
    }
}

Variances variance_analyse_guarded(const IrFunction *function, const bool *guarded) {
    Arena *arena = function->unit->arena;
    Analysis a = {function,
                  guarded,
                  {NEW_ARRAY(arena, Variance, function->count),
                   NEW_ARRAY(arena, Variance, function->count),
                   NEW_ARRAY(arena, Variance, function->count)},
                  NEW_ARRAY(arena, MemorySet, function->count),
                  NEW_ARRAY(arena, Variance, function->memories.count)};
    find_loops_and_writes(&a);
    do {
        a.changed = false;
        sweep(&a);
    } while (a.changed);
    return a.v;
}

Variances variance_analyse(const IrFunction *function) {
    return variance_analyse_guarded(function, NULL);
}
