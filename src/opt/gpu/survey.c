#include "opt/gpu/survey.h"

#include "base/integer.h"

#include <stdlib.h>

// A short loop has constant bounds, and is small enough to unroll with all that it holds.
enum { SHORT_TURNS = 32, SHORT_NEST = 256 };

static bool loops_on_written_memory(const IrFunction *f) {
    IrValue loop_end = IR_NONE;
    IR_EACH (value, f) {
        const IrInst *inst = &f->insts[value];
        if (inst->op == IR_LOOP)
            loop_end = max_of(loop_end, inst->last);
        if (value < loop_end && inst->op == IR_LOAD &&
            f->memories.items[inst->access.memory].space == SPACE_BUFFER &&
            !memory_is_constant(f, inst->access.memory))
            return true;
    }
    return false;
}

Survey survey_of(const IrFunction *function) {
    Arena *arena = function->unit->arena;
    Forms *forms = affine_analyse(function);
    Survey survey = {function,
                     forms,
                     affine_variances(forms),
                     NEW_ARRAY(arena, uint32_t, function->count),
                     NEW_ARRAY(arena, IrValue, function->count),
                     NEW_ARRAY(arena, bool, function->count),
                     loops_on_written_memory(function)};
    for (uint32_t axis = 0; axis < 3; axis++)
        survey.ids[axis] = find_id(function, IR_GLOBAL_ID, axis);
    for (IrValue value = function->count - 1; value; value--) {
        const IrInst *inst = &function->insts[value];
        uint32_t *nest = &survey.nest[value];
        int64_t turns = LONG_LOOP;
        if (inst->op == IR_FOR || inst->op == IR_LOOP) {
            constant_turns(function, value, &turns);
            int64_t total = turns * max_of(*nest, 1);
            *nest = turns <= SHORT_TURNS && total <= SHORT_NEST ? total : LONG_LOOP;
        }
        survey.nest[inst->parent] = max_of(survey.nest[inst->parent], *nest);
        survey.is_data[value] |= !ir_op_is(inst->op, TRAIT_PURE) && inst->op != IR_LOAD;
        uint32_t first_data = ir_ops[inst->op].rule == RULE_ACCESS ? ACCESS_VALUE : 0;
        for (uint32_t i = 0; i < inst->count; i++) {
            survey.user[inst->args[i]] = max_of(survey.user[inst->args[i]], value);
            survey.is_data[inst->args[i]] |= survey.is_data[value] && i >= first_data;
        }
    }
    return survey;
}

bool is_strip_loop(const Survey *survey, IrValue loop) {
    const IrFunction *f = survey->function;
    if (f->insts[loop].op != IR_FOR || survey->nest[loop] != LONG_LOOP)
        return false;
    IR_EACH_IN (value, f, ir_region(f, loop))
        if (survey->nest[value] == LONG_LOOP)
            return false;
    return true;
}

IrValue kept_value(const Survey *survey, IrValue load) {
    const IrInst *inst = &survey->function->insts[load];
    const IrInst *user = &survey->function->insts[survey->user[load]];
    bool widened = inst->op == IR_LOAD && inst->uses == 1 && user->op == IR_CONVERT &&
                   user->parent == inst->parent && scalar_size(inst->type) < 4 &&
                   scalar_size(user->type) == 4;
    return widened ? survey->user[load] : load;
}

// Indices and the loads that they feed mostly vanish, into offsets and into each other.
int64_t instruction_block_cost(const Survey *survey, IrValue value, const uint32_t items[3]) {
    const IrInst *inst = &survey->function->insts[value];
    if (inst->op == IR_LOAD || !survey->is_data[value] ||
        (inst->op == IR_CONVERT && kept_value(survey, inst->args[0]) == value))
        return 0;
    int64_t cost = instruction_cost(inst);
    for (uint32_t axis = 0; axis < 3; axis++)
        if (survey->variances->of[value] & VARIES_AXIS(axis) || ir_op_is(inst->op, TRAIT_EFFECT))
            cost *= items[axis];
    return cost;
}

int64_t block_cost(const Survey *survey, IrRegion region, const uint32_t items[3]) {
    const IrFunction *f = survey->function;
    int64_t total = 1, turns;
    IR_EACH_IN (value, f, region) {
        const IrInst *inst = &f->insts[value];
        int64_t cost = instruction_block_cost(survey, value, items);
        if (ir_op_is(inst->op, TRAIT_CONSTRUCT))
            cost = block_cost(survey, ir_region(f, value), items);
        if (inst->op == IR_IF)
            cost += block_cost(survey, ir_else_region(f, value), items);
        if (survey->nest[value] != LONG_LOOP && constant_turns(f, value, &turns))
            cost *= turns;
        total += cost;
    }
    return total;
}

int64_t byte_stride(const Survey *survey, const IrInst *access, IrValue variable) {
    Step step = affine_step(survey->forms, access->args[ACCESS_INDEX], variable);
    int64_t stride;
    if (step.kind == STEP_IRREGULAR || !affine_is_constant(step.stride, &stride))
        return FAR_APART;
    return min_of(min_of(llabs(stride), FAR_APART) * access->access.stride, FAR_APART);
}
