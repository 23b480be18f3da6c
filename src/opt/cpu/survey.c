#include "opt/cpu/survey.h"

#include "base/integer.h"
#include "opt/cpu/tiles.h"
#include "opt/transform.h"

#include <stdlib.h>

enum { USUAL_TURNS = 64, FEW_TURNS = 16, MOST_REPEATS = 256, SMALL_STEP = 8 };
// In units of a consecutive load.
enum { PACKED_COST = 2, TRANSPOSED_COST = 6, SCATTERED_COST = 24 };

typedef struct {
    const IrFunction *function;
    const Variances *variances;
    Shape *along, *down;
    double *weights;   // how often each instruction runs
    uint32_t *repeats; // and how many copies of it unrolling would make
    bool *waits;       // whether a construct holds a barrier, so that it is outside the bundle
    uint32_t *taps;    // for each memory
    Survey found;
} Surveyor;

static void weigh(Surveyor *s, IrValue value) {
    IrValue parent = s->function->insts[value].parent;
    const IrInst *construct = &s->function->insts[parent];
    double weight = parent ? s->weights[parent] : 1;
    int64_t turns = 1, repeats = parent ? s->repeats[parent] : 1;
    if (parent && construct->op == IR_IF) {
        weight *= !(construct->flags & IR_UNLIKELY && value <= construct->middle);
    } else if (parent && !s->waits[parent]) {
        bool fixed = constant_turns(s->function, parent, &turns);
        weight *= (double)(fixed ? turns : USUAL_TURNS);
        repeats *= fixed && turns <= FEW_TURNS ? turns : 1;
        s->found.loops |= weight > 0 && (!fixed || turns > FEW_TURNS || repeats > MOST_REPEATS);
    }
    s->weights[value] = weight;
    s->repeats[value] = (uint32_t)min_of(repeats, UINT16_MAX);
}

static void survey_access(Surveyor *s, IrValue value) {
    const IrInst *inst = &s->function->insts[value];
    Shape along = s->along[inst->args[ACCESS_INDEX]], down = s->down[inst->args[ACCESS_INDEX]];
    bool by_lane = along.kind != SHAPE_UNIFORM, by_row = down.kind != SHAPE_UNIFORM;
    bool reads = inst->op == IR_LOAD && memory_is_constant(s->function, inst->access.memory);
    int64_t step, row_step;
    bool near = access_step(inst->access, along, &step) && llabs(step) <= SMALL_STEP;
    double cost = near ? (double)max_of(llabs(step), 1) : SCATTERED_COST,
           weight = s->weights[value];
    if (!near && reads && inst->parent) {
        const IrInst *parent = &s->function->insts[inst->parent];
        cost = by_row ? TRANSPOSED_COST : PACKED_COST;
        if (parent->op == IR_FOR && !parent->parent && weight > SMALL_STEP &&
            s->variances->of[value] & s->variances->turns[inst->parent])
            s->found.walk = inst->parent;
    }
    if (!near && reads && down.kind == SHAPE_LINEAR && access_step(inst->access, down, &row_step) &&
        row_step == 1 && !inst->parent) {
        s->found.crosswise = true;
        cost = TRANSPOSED_COST;
    }
    s->found.accesses += weight * cost;
    if (inst->op != IR_LOAD)
        return;
    s->found.row_shared += by_lane && !by_row ? weight : 0;
    s->found.lane_shared += by_row && !by_lane ? weight : 0;
    if (by_lane && by_row && near && weight > 0)
        s->found.taps =
            (uint32_t)max_of(s->found.taps, s->taps[inst->access.memory] += s->repeats[value]);
}

static bool needs_vector(const Surveyor *s, IrValue value) {
    return s->along[value].kind > SHAPE_LINEAR && s->function->insts[value].type != MOTIF_VOID;
}

static void survey_loop(Surveyor *s, IrValue loop) {
    const IrInst *insts = s->function->insts;
    bool *counted = NEW_ARRAY(s->function->unit->arena, bool, s->function->count);
    for (IrValue value = loop + 1; value < insts[loop].last; value++) {
        s->found.carried += insts[value].op == IR_CARRY && needs_vector(s, value);
        for (uint32_t i = 0; i < insts[value].count; i++) {
            IrValue operand = insts[value].args[i];
            s->found.live += operand < loop && !counted[operand] && needs_vector(s, operand);
            counted[operand] = true;
        }
    }
    s->found.parts_ways = s->along[loop].kind != SHAPE_UNIFORM;
    s->found.live +=
        s->found.carried + (s->found.parts_ways ? ir_result_count(s->function, loop) : 0);
}

Survey survey(const IrFunction *function, const Variances *variances, uint32_t lane_axis,
              uint32_t row_axis) {
    Arena *arena = function->unit->arena;
    Surveyor s = {function,
                  variances,
                  shapes_along(function, variances, lane_axis),
                  shapes_along(function, variances, row_axis),
                  NEW_ARRAY(arena, double, function->count),
                  NEW_ARRAY(arena, uint32_t, function->count),
                  find_barriers(function),
                  NEW_ARRAY(arena, uint32_t, function->memories.count)};
    IrValue busiest = IR_NONE;
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        weigh(&s, value);
        s.found.size += instruction_cost(inst) > 0;
        if (s.weights[value] == 0)
            continue;
        if (ir_ops[inst->op].rule == RULE_ACCESS)
            survey_access(&s, value);
        s.found.wide |= needs_vector(&s, value) && scalar_size(ir_scalar(inst->type)) == 8;
        s.found.serial |= inst->op == IR_ATOMIC || inst->op == IR_PRINT;
        if (inst->parent && function->insts[inst->parent].op != IR_IF && !s.waits[inst->parent] &&
            (!busiest || s.weights[value] > s.weights[busiest]))
            busiest = value;
    }
    if (busiest)
        survey_loop(&s, function->insts[busiest].parent);
    return s.found;
}
