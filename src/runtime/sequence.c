// Runs sequences. The arguments have been checked and staged once, for the whole sequence, and each
// step is then an ordinary launch.
#include "runtime/sequence.h"

#include "runtime/launch.h"
#include "runtime/queue.h"
#include "runtime/scratch.h"

#include <stdlib.h>

// A sequence has no variants of its own.
const Provider sequence_provider = {0};

void sequence_declare(motif_program *program, const Signature *signature, Planner *planner,
                      const void *recipe) {
    Sequence *sequence =
        arena_copy(&program->arena, &(Sequence){planner, recipe}, sizeof *sequence);
    program_declare_fixed(program, signature, (motif_options){0}, NULL);
    LAST(program->declared)->instances->sequence = sequence;
}

typedef struct {
    const Sequence *sequence;
    const Target *target;
    Plan *plan;
} Planning;

static void make_plan(Arena *arena, void *context) {
    const Planning *job = context;
    job->sequence->planner(arena, job->sequence->recipe, job->target, job->plan);
    if (job->plan->scratch.count > MAX_SCRATCH)
        arena_fail(arena, MOTIF_ERROR_INTERNAL, "a plan has over %d scratch arrays", MAX_SCRATCH);
}

motif_status planned_create(const Sequence *sequence, const Target *target, Planned **planned) {
    Planned *made = calloc(1, sizeof *made);
    if (!made)
        return error_out_of_memory();
    motif_status status =
        arena_run(&made->arena, make_plan, &(Planning){sequence, target, &made->plan});
    if (status == MOTIF_OK)
        *planned = made;
    else
        planned_destroy(made);
    return status;
}

void planned_destroy(Planned *planned) {
    if (!planned)
        return;
    motif_program_release(planned->plan.program);
    arena_release(&planned->arena);
    free(planned);
}

static motif_status plan_for(const Launch *launch, Planned **planned) {
    Instance *instance = launch->instance;
    for (*planned = instance->plans; *planned; *planned = (*planned)->next)
        if ((*planned)->device == launch->device)
            return MOTIF_OK;
    TRY(planned_create(instance->sequence, &launch->device->details.target, planned));
    (*planned)->device = launch->device;
    // A step may be staged by itself, or take one argument as both its input and its result.
    EACH (step, (*planned)->plan.steps)
        if (step->kernel)
            step->kernel->overlap = launch->kernel->overlap;
    PUBLISH(instance->plans, *planned);
    return MOTIF_OK;
}

typedef struct {
    const Launch *launch;
    const Plan *plan;
    const motif_argument *arguments;
    uint32_t count;
    motif_launch_config config;
    Allocation nothing; // what an empty scratch array views
    motif_array scratch[MAX_SCRATCH];
} Run;

static motif_status find_scratch(Run *run, ScratchSet *set) {
    for (uint32_t i = 0; i < run->plan->scratch.count; i++) {
        const ScratchArray *wanted = &run->plan->scratch.items[i];
        motif_view view = motif_flat(NULL, wanted->scalar, run->launch->values[wanted->count]);
        TRY(view_complete(&view, &view));
        Allocation *block = &run->nothing;
        if (view.shape[0]) {
            TRY(queue_require_uncaptured(run->config.queue, "work that needs scratch arrays"));
            TRY(scratch_take(set, (uint64_t)view_bytes(&view), &block));
        }
        run->scratch[i] = array_borrow(block, 0, &view);
    }
    return MOTIF_OK;
}

static motif_argument argument_for(Run *run, Operand operand) {
    uint32_t index = operand.index;
    if (operand.kind == OPERAND_NUMBER)
        return motif_int(run->launch->values[index]);
    if (operand.kind == OPERAND_SCRATCH)
        return motif_buffer(&run->scratch[index]);
    if (index < run->count && run->arguments[index].kind != MOTIF_ARGUMENT_DEFAULT)
        return run->arguments[index];
    const motif_parameter *parameter = &run->launch->instance->signature->parameters[index];
    return motif_bytes(parameter->default_value, parameter->type ? parameter->type->size : 0);
}

static motif_status clear(const motif_argument *argument, motif_queue *queue) {
    if (argument->kind == MOTIF_ARGUMENT_ARRAY)
        return motif_array_fill(argument->array, NULL, queue);
    motif_array *array;
    TRY(motif_array_wrap(queue->device, &argument->host, NULL, NULL, &array));
    motif_status status = motif_array_fill(array, NULL, queue);
    motif_array_release(array);
    return status;
}

static motif_status run_step(void *context, motif_kernel *kernel, const motif_argument *arguments,
                             uint32_t count, const motif_launch_config *config) {
    (void)context;
    if (!kernel && (count != 1 || !argument_is_buffer(arguments)))
        return error_set(MOTIF_ERROR_INTERNAL, "a plan fills something that is not one array");
    return kernel ? launch_on(config->queue, kernel, arguments, count, config)
                  : clear(arguments, config->queue);
}

static motif_status visit_steps(Run *run, StepVisitor *visit, void *context) {
    const int64_t *values = run->launch->values;
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    EACH (step, run->plan->steps) {
        if (!values[step->when])
            continue;
        for (uint32_t i = 0; i < step->operands.count; i++)
            arguments[i] = argument_for(run, step->operands.items[i]);
        run->config.grid_rank = step->kernel && !kernel_is_sequence(step->kernel) ? 3 : 0;
        for (int axis = 0; axis < 3; axis++)
            run->config.grid[axis] = values[step->grid[axis]];
        TRY(visit(context, step->kernel, arguments, step->operands.count, &run->config));
    }
    return MOTIF_OK;
}

motif_status sequence_visit(Launch *launch, const motif_argument *arguments, uint32_t count,
                            const motif_launch_config *config, StepVisitor *visit, void *context) {
    Planned *planned;
    TRY(plan_for(launch, &planned));
    const Plan *plan = &planned->plan;
    TRY(launch_evaluate(launch, &plan->formulas));
    if (!launch->values[plan->valid])
        return error_set(MOTIF_ERROR_VALUE, "%s(): %s", launch->kernel->info.name,
                         plan->requirement && *plan->requirement ? plan->requirement
                                                                 : "its arguments do not agree");
    Run run; // too large to zero at each launch
    run.launch = launch;
    run.plan = plan;
    run.arguments = arguments;
    run.count = count;
    run.config = *config;
    run.nothing = (Allocation){{launch->device}, 1};
    ScratchSet *set;
    TRY(scratch_borrow(config->queue, &set));
    findings_hold();
    motif_status status = find_scratch(&run, set);
    if (status == MOTIF_OK)
        status = visit_steps(&run, visit ? visit : run_step, context);
    scratch_give_back(config->queue, set);
    return findings_let_go(status);
}
