// A short window that is clipped to an array, as in range(max(x - r, 0), min(x + r + 1, n)),
// becomes the whole window with a test inside. Then every work-item takes the same turns, and away
// from the edges the test goes too.
#include "opt/transform.h"

#include "ir/rewrite.h"

enum { LONGEST_WINDOW = 32 };

typedef struct {
    const IrFunction *f;
    Ranges *ranges;
    Forms *forms;
    bool changed;
} Unclipper;

// The loop takes min(last, high) - max(first, low) + extra turns.
typedef struct {
    IrValue start; // the maximum
    IrValue first, low, last, high;
    int64_t extra;
    Affine turns; // without the clipping
} Window;

static bool find_ends(const Unclipper *u, IrValue loop, IrValue *start, IrValue *stop) {
    Affine turns = loop_turns(u->forms, u->f, loop);
    if (turns.unknown || turns.count != 2)
        return false;
    const Term *added = &turns.terms[turns.terms[0].multiple != 1];
    const Term *taken = &turns.terms[turns.terms[0].multiple == 1];
    *start = taken->atom;
    *stop = added->atom;
    const IrInst *max = &u->f->insts[*start], *min = &u->f->insts[*stop];
    return added->multiple == 1 && taken->multiple == -1 && added->factor == FORMULA_TRUE &&
           taken->factor == FORMULA_TRUE && max->op == IR_MAX && min->op == IR_MIN &&
           max->type == MOTIF_I32 && min->type == MOTIF_I32;
}

static bool find_window(const Unclipper *u, IrValue loop, Window *w) {
    IrValue start, stop;
    if (!find_ends(u, loop, &start, &stop))
        return false;
    const IrValue *lows = u->f->insts[start].args, *highs = u->f->insts[stop].args;
    bool low_first = affine_is_uniform(affine_of(u->forms, lows[0]));
    bool high_first = affine_is_uniform(affine_of(u->forms, highs[0]));
    *w = (Window){start,
                  lows[low_first],
                  lows[!low_first],
                  highs[high_first],
                  highs[!high_first],
                  loop_turns(u->forms, u->f, loop).constant};
    w->turns = affine_add(u->f->unit, affine_plus(affine_of(u->forms, w->last), w->extra), -1,
                          affine_of(u->forms, w->first));
    return affine_is_uniform(w->turns) && !affine_is_uniform(affine_of(u->forms, w->first));
}

static bool assume_short_and_exact(const Unclipper *u, IrValue loop, const Window *w) {
    IrUnit *unit = u->f->unit;
    const IrValue *bounds = u->f->insts[loop].args;
    const IrValue values[] = {bounds[FOR_BEGIN], bounds[FOR_END], w->first, w->last, w->high};
    Formula needs = range_within(u->ranges, w->turns, 0, LONGEST_WINDOW, loop);
    for (uint32_t i = 0; i < COUNT_OF(values); i++)
        needs = both(unit, needs, range_exact(u->ranges, values[i], loop));
    for (uint32_t i = 0; i < 2; i++) {
        Affine end = affine_plus(affine_of(u->forms, i ? w->high : w->last), w->extra);
        needs = both(unit, needs, range_within(u->ranges, end, INT32_MIN, INT32_MAX, loop));
    }
    return (unit->sample || unit->window || !w->turns.count) && ir_assume(unit, needs);
}

static void build_window(IrRewriter *r, IrValue loop, const Window *w) {
    IrBuilder *b = r->b;
    const IrInst *inst = ir_old(r, loop);
    uint32_t count = ir_carry_count(inst);
    IrValue *carries = ir_map_values(r, ir_initial_values(inst), count);
    IrValue turn =
        ir_for(b, ir_i32(b, 0), affine_emit(b, w->turns, r->map), carries, count, carries);
    ir_flag_construct(b, inst->flags);
    IrValue at = ir_binary(b, IR_ADD, r->map[w->first], turn);
    IrValue below = ir_binary(b, IR_LT, at, ir_with(b, IR_ADD, r->map[w->high], w->extra));
    IrValue *next = arena_copy(b->arena, carries, count * sizeof(IrValue));
    ir_if(b, ir_binary(b, IR_AND, ir_binary(b, IR_LE, r->map[w->low], at), below));
    IrValue shift = ir_binary(b, IR_SUB, ir_operand(r, loop, FOR_BEGIN), r->map[w->start]);
    ir_rewrite_turn(r, loop, ir_binary(b, IR_ADD, at, shift), next);
    ir_else(b, next, count);
    ir_end_if(b, carries, count, next);
    ir_end_loop(b, next, next);
    ir_map_results(r, loop, next);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Unclipper *u = r->context;
    Window window;
    if (!find_window(u, old, &window) || !assume_short_and_exact(u, old, &window))
        return ir_copy(r, old);
    build_window(r, old, &window);
    u->changed = true;
    return IR_NONE;
}

IrFunction *unclip_windows(IrFunction *function) {
    if (function->unit->options.no_optimize || function->unit->signature.workgroup ||
        !ir_has_op(function, IR_FOR) || !ir_has_op(function, IR_MAX))
        return function;
    Ranges *ranges = range_analyse(function, NULL);
    Unclipper u = {function, ranges, range_forms(ranges)};
    IrFunction *result = ir_rewrite(function, visit, &u);
    return u.changed ? simplify_indices(result) : function;
}
