// The GPU's half of the optimiser, from top to bottom.
#include "opt/gpu/schedule.h"

#include "ir/verify.h"
#include "opt/gpu/dispatch.h"
#include "opt/passes.h"

// Unrolling is worth more where it lets an array live in registers.
enum { UNROLL_BUDGET = 256, UNROLL_BUDGET_FOR_ARRAYS = 2048 };

static IrFunction *unroll_for_arrays(IrFunction *function) {
    RUN(unroll_loops, UNROLL_BUDGET_FOR_ARRAYS);
    return RUN(promote_private);
}

static IrFunction *schedule_workgroups(IrFunction *function) {
    ir_explain(function->unit, "a workgroup kernel keeps its groups and its structure");
    if (!function->unit->options.no_optimize) {
        RUN(keep_in_registers, NULL);
        if (private_bytes(function))
            function = unroll_for_arrays(function);
        else
            RUN(unroll_loops, UNROLL_BUDGET);
    }
    return dispatch_workgroups(function);
}

IrFunction *schedule_for_gpu(IrFunction *function) {
    IrUnit *unit = function->unit;
    unit->schedule_count = 1;
    if (unit->signature.workgroup)
        return schedule_workgroups(function);
    Domain domain = whole_grid(unit);
    Schedule schedule = plain_schedule(function);
    if (unit->options.no_optimize) {
        ir_explain(unit, "one work-item to a thread, since optimize=False");
        return apply_schedule(function, &domain, &schedule);
    }
    RUN(isolate_domain, &domain);
    RUN(flatten_branches);
    RUN(keep_in_registers, &domain);
    if (private_bytes(function))
        function = unroll_for_arrays(function);
    if (unit->speculation == SPECULATE_NOTHING)
        ir_explain(unit, "one work-item to a thread, since this variant serves every launch");
    else
        schedule = choose_schedule(function, &domain);
    RUN(apply_schedule, &domain, &schedule);
    return schedule.resident ? keep_in_registers(function, NULL) : function;
}
