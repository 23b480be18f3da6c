// Mesa's lavapipe 22 silently ends a kernel's loops after so many turns in all. This makes the
// kernel report a fault when that has happened.
#include "opt/passes.h"

#include "opt/masks.h"
#include "opt/reports.h"

// That driver also gives an item that left a loop early the value that its lane computed on the
// loop's last turn, unless the loop has several ways out that give different values. So each loop
// gets one more, which is never taken.
static IrValue add_exit(IrRewriter *r, IrValue old) {
    IrValue loop = ir_old(r, old)->parent;
    if (loop && ir_old(r, loop)->op == IR_LOOP &&
        old == ir_carry_of(r->from, loop, ir_carry_count(ir_old(r, loop)))) {
        const IrValue *zeros = zero_results(r, loop);
        ir_break(r->b, ir_with(r->b, IR_EQ, build_ticket(r->b), 0), zeros,
                 ir_result_count(r->from, loop));
    }
    return ir_copy(r, old);
}

// Once the driver's count of turns is spent, it ends every loop after one turn. So a last loop
// of a few turns, which the driver cannot count beforehand, shows whether it was.
IrFunction *check_loop_limit(IrFunction *function) {
    IrUnit *unit = function->unit;
    if (!unit->target.max_loop_turns ||
        !(ir_has_op(function, IR_FOR) || ir_has_op(function, IR_LOOP)))
        return function;
    IrBuilder *b = ir_builder_like(function);
    IrRewriter r = ir_rewriter(function, b, add_exit, NULL);
    ir_rewrite_region(&r, ir_body(function));

    IrValue turns =
        ir_convert(b, MOTIF_I32, ir_with(b, IR_OR, ir_with(b, IR_AND, build_ticket(b), 1), 2));
    IrValue marks = ir_i32(b, 1);
    ir_for(b, ir_i32(b, 0), turns, &marks, 1, &marks);
    ir_flag_construct(b, IR_ROLLED);
    marks = ir_with(b, IR_MUL, marks, 3);
    ir_end_loop(b, &marks, &marks);

    const SourceFile *file = unit->position.file;
    Site site = {SITE_LOOP_LIMIT, file ? file->name : "", unit->position.line};
    ir_if(b, ir_with(b, IR_LT, marks, 9));
    ir_flag_construct(b, IR_UNLIKELY);
    build_fault(b, ir_add_site(unit, site), NULL, 0);
    ir_end_if(b, NULL, 0, NULL);
    return ir_finish(b, NULL, 0);
}
