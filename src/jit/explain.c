// A launch's schedule, in words.
#include "jit/jit.h"

#include "runtime/output.h"
#include "runtime/queue.h"
#include "runtime/sequence.h"

#include <stdlib.h>

static void explain_variant(Text *text, Launch *launch) {
    Loaded *variant = NULL;
    arena_check(text->arena, launch_choose(launch, &variant));
    const Artifact *artifact = &variant->artifact;
    const int64_t *grid = launch->facts.grid, *values = launch->values;
    text_format(text, "%s on %s (%s), over a grid of %lld x %lld x %lld\n", variant->name,
                launch->device->id, launch->device->info.name, (long long)grid[0],
                (long long)grid[1], (long long)grid[2]);
    text_format(text, "%lld x %lld x %lld groups of %u x %u x %u threads, with %u shared bytes\n",
                (long long)values[artifact->groups[0]], (long long)values[artifact->groups[1]],
                (long long)values[artifact->groups[2]], artifact->local_size[0],
                artifact->local_size[1], artifact->local_size[2], artifact->shared_bytes);
    if (launch->needs_staging)
        text_put(text,
                 "Some arguments are copied at each launch, since they are host memory, "
                 "have strides that the kernel cannot follow, or lie under a spec's result.\n");
    text_put(text, artifact->explanation);
}

typedef struct {
    Text text;
    uint32_t steps;
    const char *latest; // that step's explanation
} Steps;

static void add_step(Arena *arena, void *context) {
    (void)arena;
    Steps *steps = context;
    text_format(&steps->text, "\nStep %u: %s", ++steps->steps, steps->latest);
}

// The sequence holds scratch memory meanwhile, so a failure returns, and does not unwind.
static motif_status explain_step(void *context, motif_kernel *kernel,
                                 const motif_argument *arguments, uint32_t count,
                                 const motif_launch_config *config) {
    Steps *steps = context;
    motif_text explanation = {0};
    if (kernel)
        TRY(motif_explain(kernel, arguments, count, config, &explanation));
    steps->latest = kernel ? explanation.data : "an array is filled with zeros\n";
    motif_status status = arena_run(steps->text.arena, add_step, steps);
    free(explanation.data);
    return status;
}

typedef struct {
    const motif_argument *arguments;
    uint32_t count;
    motif_launch_config config;
    motif_text *explanation;
    Launch launch;
} Explaining;

static void explain(Arena *arena, void *context) {
    Explaining *job = context;
    Launch *launch = &job->launch;
    Steps steps = {{arena}};
    if (launch->instance->sequence) {
        text_format(&steps.text, "%s is a sequence of launches.\n", launch->kernel->info.name);
        arena_check(arena, queue_resolve(launch->device, job->config.queue, &job->config.queue));
        arena_check(arena, sequence_visit(launch, job->arguments, job->count, &job->config,
                                          explain_step, &steps));
    } else {
        explain_variant(&steps.text, launch);
    }
    arena_check(arena, output_copy(text_bytes(&steps.text), job->explanation));
}

motif_status motif_explain(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config, motif_text *explanation) {
    Explaining job = {arguments, count, config ? *config : (motif_launch_config){0}, explanation};
    motif_device *device;
    TRY(launch_device(kernel, arguments, count, &job.config, &device));
    TRY(launch_read_grid(job.config.queue, &job.config));
    motif_status status = launch_begin(&job.launch, kernel, device, arguments, count, &job.config);
    if (status == MOTIF_OK)
        status = arena_run_once(explain, &job);
    launch_end(&job.launch);
    return status;
}
