// Brings the many spellings of a counted loop to one: a FOR, in whose counter every other value
// that grows by a fixed step is expressed. What depends on there being no overflow is only done
// where a launch condition can rule it out, so specialise runs this a second time.
#include "opt/passes.h"

#include "ir/rewrite.h"
#include "opt/transform.h"

#include <stdlib.h>

enum { MAX_HEADER = 64 };

typedef struct {
    const IrFunction *f;
    Ranges *ranges;
    Forms *forms;
} Counting;

// A LOOP that goes on while `moving` is below `limit`, or above it if the step is negative.
typedef struct {
    IrValue exit, moving, limit, first;
    int64_t step;
    bool strict;
} Count;

// What a carried value grows by in each turn, if that is the same for all turns.
static Affine step_of(const Counting *c, IrValue loop, uint32_t number) {
    const IrFunction *f = c->f;
    IrValue carry = ir_carry_of(f, loop, number), next = f->insts[f->insts[loop].last].args[number];
    IrType type = f->insts[carry].type;
    Affine step = affine_add(f->unit, affine_of(c->forms, next), -1, affine_of(c->forms, carry));
    step.unknown |=
        ir_lanes(type) > 1 || !scalar_is_integer(type) || scalar_size(ir_scalar(type)) < 4 ||
        (step.count && (scalar_size(type) == 8 || step.terms[step.count - 1].atom > loop));
    return step;
}

// The one BREAK of a loop, if all that comes before it can be repeated without harm.
static IrValue only_exit(const IrFunction *f, IrValue loop) {
    IrValue exit = IR_NONE;
    IR_EACH_IN (value, f, ir_region(f, loop)) {
        IrOp op = f->insts[value].op;
        if (op == IR_BREAK && exit)
            return IR_NONE;
        if (op == IR_BREAK)
            exit = value;
        else if (!exit && !ir_op_is(op, TRAIT_PURE | TRAIT_PROJECTION) && op != IR_LOAD &&
                 op != IR_BOUND)
            return IR_NONE;
    }
    return exit;
}

static bool is_invariant(const IrFunction *f, IrValue loop, IrValue value, int *budget) {
    const IrInst *inst = &f->insts[value];
    if (value < loop)
        return true;
    if (--*budget < 0 || inst->op == IR_CARRY ||
        (inst->op == IR_LOAD && may_write(f, loop, inst->access.memory)))
        return false;
    for (uint32_t i = 0; i < inst->count; i++)
        if (!is_invariant(f, loop, inst->args[i], budget))
            return false;
    return true;
}

// Whether `moving` is a carried value that runs toward `limit`, in the direction of `sign`.
static bool find_step(const Counting *c, IrValue loop, Count *count, int sign) {
    const IrFunction *f = c->f;
    const IrInst *inst = &f->insts[count->moving];
    if (inst->op == IR_CONVERT && scalar_is_integer(inst->type) &&
        scalar_size(inst->type) == scalar_size(f->insts[inst->args[0]].type))
        inst = &f->insts[inst->args[0]];
    if (inst->op != IR_CARRY || inst->args[0] != loop)
        return false;
    count->first = ir_initial_values(&f->insts[loop])[inst->imm];
    return affine_is_constant(step_of(c, loop, (uint32_t)inst->imm), &count->step) &&
           count->step * sign > 0 && llabs(count->step) < 1 << 30 &&
           is_invariant(f, loop, count->limit, &(int){MAX_HEADER});
}

static bool find_count(const Counting *c, IrValue loop, Count *count) {
    const IrFunction *f = c->f;
    IrValue exit = only_exit(f, loop);
    if (!exit)
        return false;
    const IrInst *test = &f->insts[f->insts[exit].args[0]];
    bool goes_on = test->op == IR_NOT; // where the comparison holds
    if (goes_on)
        test = &f->insts[test->args[0]];
    if (test->op != IR_LT && test->op != IR_LE)
        return false;
    IrValue low = test->args[!goes_on], high = test->args[goes_on];
    bool strict = (test->op == IR_LT) == goes_on;
    *count = (Count){exit, low, high, .strict = strict};
    if (find_step(c, loop, count, 1))
        return true;
    *count = (Count){exit, high, low, .strict = strict};
    return find_step(c, loop, count, -1);
}

static bool counts_as_a_for(const IrFunction *f, const Count *count) {
    return count->strict && count->step == 1 && f->insts[count->moving].type == MOTIF_I32;
}

// That the count neither wraps around before it passes its limit, nor takes 2^31 turns.
static bool assume_no_overflow(const Counting *c, const Count *count) {
    IrUnit *unit = c->f->unit;
    int64_t low = scalar_is_signed(c->f->insts[count->moving].type) ? INT32_MIN : 0;
    int64_t stride = llabs(count->step), beyond = stride - count->strict;
    Affine first = affine_of(c->forms, count->first), limit = affine_of(c->forms, count->limit);
    Affine distance = affine_add(unit, limit, -1, first);
    Formula needs = range_within(c->ranges, first, low, INT32_MAX, count->exit);
    needs = both(unit, needs,
                 range_within(c->ranges, limit, low + (count->step < 0 ? beyond : 0),
                              INT32_MAX - (count->step > 0 ? beyond : 0), count->exit));
    needs = both(unit, needs,
                 range_within(c->ranges, distance, -INT32_MAX + (count->step < 0 ? stride : 0),
                              INT32_MAX - (count->step > 0 ? stride : 0), count->exit));
    return ir_assume(unit, needs);
}

static IrValue count_turns(IrRewriter *r, const Count *count) {
    IrBuilder *b = r->b;
    IrValue first = ir_convert(b, MOTIF_I32, r->map[count->first]);
    IrValue limit = ir_convert(b, MOTIF_I32, r->map[count->limit]);
    IrValue distance =
        count->step > 0 ? ir_binary(b, IR_SUB, limit, first) : ir_binary(b, IR_SUB, first, limit);
    int64_t stride = llabs(count->step);
    distance = ir_with(b, IR_ADD, distance, stride - count->strict);
    return stride == 1 ? distance : ir_with(b, IR_FLOOR_DIV, distance, stride);
}

static void set_carries(IrRewriter *r, IrValue loop, const IrValue *carries) {
    for (uint32_t i = 0; i < ir_carry_count(ir_old(r, loop)); i++)
        r->map[ir_carry_of(r->from, loop, i)] = carries[i];
}

static void rewrite_header(IrRewriter *r, IrValue loop, IrValue exit, const IrValue *carries) {
    set_carries(r, loop, carries);
    IR_EACH_IN (value, r->from, ((IrRegion){loop + 1, exit}))
        if (!ir_op_is(ir_old(r, value)->op, TRAIT_PROJECTION))
            ir_rewrite_value(r, value);
}

// Replaces each carried value that has a fixed step with its value on the counter's turn. There
// may be over 2^31 turns, so they are counted in the value's own type.
static void express_in_turns(IrRewriter *r, IrValue loop, IrValue begin, IrValue counter,
                             IrValue *carries) {
    IrBuilder *b = r->b;
    for (uint32_t i = 0; i < ir_carry_count(ir_old(r, loop)); i++) {
        Affine step = step_of(r->context, loop, i);
        if (step.unknown)
            continue;
        IrValue first = r->map[ir_initial_values(ir_old(r, loop))[i]];
        IrType type = ir_type(b, first);
        IrValue size = step.count ? ir_convert(b, type, affine_emit(b, step, r->map))
                                  : ir_int(b, type, step.constant);
        motif_scalar wide = scalar_integer(scalar_size(type), true);
        IrValue turns =
            ir_binary(b, IR_SUB, ir_convert(b, wide, counter), ir_convert(b, wide, begin));
        IrValue grown = ir_binary(b, IR_MUL, ir_convert(b, type, turns), size);
        carries[i] = ir_binary(b, IR_ADD, first, grown);
    }
}

// Builds an old loop as a FOR, and returns its last carried values. An old FOR's counter is the new
// one plus `shift`; an old LOOP's body is taken without its `exit`.
static IrValue *build_for(IrRewriter *r, IrValue loop, IrValue begin, IrValue end, IrValue shift,
                          IrValue exit) {
    IrBuilder *b = r->b;
    const IrInst *inst = ir_old(r, loop);
    uint32_t count = ir_carry_count(inst);
    IrValue *carries = ir_map_values(r, ir_initial_values(inst), count);
    b->position = inst->position;
    IrValue counter = ir_for(b, begin, end, carries, count, carries);
    ir_flag_construct(b, inst->flags);
    express_in_turns(r, loop, begin, counter, carries);
    if (exit) {
        rewrite_header(r, loop, exit, carries);
        carries = ir_rewrite_region(r, (IrRegion){exit + 1, inst->last});
    } else {
        ir_name(b, counter, ir_old(r, ir_counter_of(loop))->name);
        ir_rewrite_turn(r, loop, ir_binary(b, IR_ADD, counter, shift), carries);
    }
    ir_end_loop(b, carries, carries);
    return carries;
}

static bool convert_loop(IrRewriter *r, IrValue loop) {
    Count count;
    if (!find_count(r->context, loop, &count))
        return false;
    bool direct = counts_as_a_for(r->from, &count);
    if (!direct && !assume_no_overflow(r->context, &count))
        return false;
    const IrInst *inst = ir_old(r, loop), *exit = ir_old(r, count.exit);
    rewrite_header(r, loop, count.exit,
                   ir_map_values(r, ir_initial_values(inst), ir_carry_count(inst)));
    IrValue begin = direct ? ir_convert(r->b, MOTIF_I32, r->map[count.first]) : ir_i32(r->b, 0);
    IrValue end = direct ? r->map[count.limit] : count_turns(r, &count);
    rewrite_header(r, loop, count.exit, build_for(r, loop, begin, end, IR_NONE, count.exit));
    ir_map_results(r, loop, ir_map_values(r, exit->args + 1, exit->count - 1));
    return true;
}

// A window such as range(x - r, x + r + 1) takes the same turns for every item, counted from zero.
static bool is_window(const Counting *c, IrValue loop) {
    IrUnit *unit = c->f->unit;
    const IrValue *bounds = c->f->insts[loop].args;
    Affine turns = loop_turns(c->forms, c->f, loop);
    if (affine_is_uniform(affine_of(c->forms, bounds[FOR_BEGIN])) || !affine_is_uniform(turns))
        return false;
    Formula exact = both(unit, range_exact(c->ranges, bounds[FOR_BEGIN], loop),
                         range_exact(c->ranges, bounds[FOR_END], loop));
    Formula fits = range_within(c->ranges, turns, INT32_MIN, INT32_MAX, loop);
    return ir_assume(unit, both(unit, exact, fits));
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Counting *c = r->context;
    IrOp op = ir_old(r, old)->op;
    if (op == IR_LOOP && convert_loop(r, old))
        return IR_NONE;
    int64_t turns;
    if (op != IR_FOR || (constant_turns(c->f, old, &turns) && turns < 2))
        return ir_copy(r, old);
    IrValue begin = ir_operand(r, old, FOR_BEGIN), end = ir_operand(r, old, FOR_END);
    IrValue zero = ir_i32(r->b, 0);
    if (is_window(c, old)) {
        end = affine_emit(r->b, loop_turns(c->forms, c->f, old), r->map);
        ir_map_results(r, old, build_for(r, old, zero, end, begin, IR_NONE));
    } else {
        ir_map_results(r, old, build_for(r, old, begin, end, zero, IR_NONE));
    }
    return IR_NONE;
}

IrFunction *simplify_control(IrFunction *function) {
    function = select_values(function);
    if (!ir_has_op(function, IR_LOOP) && !ir_has_op(function, IR_FOR))
        return function;
    Ranges *ranges = range_analyse(function, NULL);
    return ir_rewrite(function, visit, &(Counting){function, ranges, range_forms(ranges)});
}
