// A kernel's generated code.
#include "jit/jit.h"

#include "runtime/output.h"
#include "runtime/sequence.h"

#include <stdlib.h>
#include <string.h>

static motif_status format_named(const char *name, CodeFormat *format) {
    static const char *const names[CODE_FORMAT_COUNT] = {
        [CODE_IR] = "ir",     [CODE_C] = "c",           [CODE_SPIRV] = "spirv",
        [CODE_PTX] = "ptx",   [CODE_OPENCL] = "opencl", [CODE_METAL] = "metal",
        [CODE_GLSL] = "glsl", [CODE_CUDA] = "cuda"};
    for (*format = 0; name && *format < CODE_FORMAT_COUNT; ++*format)
        if (strcmp(names[*format], name) == 0)
            return MOTIF_OK;
    return error_set(MOTIF_ERROR_VALUE,
                     "there is no target called '%s'; choose from glsl, spirv, ptx, cuda, opencl, "
                     "metal, c and ir",
                     name ? name : "");
}

typedef struct {
    const Instance *instance;
    VariantRequest request;
    motif_text *code;
} Emitting;

static void emit(Arena *arena, void *context) {
    const Emitting *job = context;
    Variant variant = compile_variant(arena, job->instance->function, &job->request);
    arena_check(arena, output_copy(variant.artifact.code, job->code));
}

static motif_status emit_for_launch(motif_kernel *kernel, const motif_emit_config *config,
                                    Emitting *job) {
    motif_launch_config settings = config->launch;
    // Code as written is the same for any grid.
    if (!config->optimized && !settings.grid_rank)
        settings = (motif_launch_config){1, {1}};
    Launch launch;
    motif_status status =
        launch_begin(&launch, kernel, NULL, config->arguments, config->argument_count, &settings);
    if (status == MOTIF_OK) {
        job->instance = launch.instance;
        job->request.sample = config->optimized ? &launch.facts : NULL;
        status = arena_run_once(emit, job);
    }
    launch_end(&launch);
    return status;
}

typedef struct {
    const char *name;
    const Plan *plan;
    motif_emit_config config;
    bool is_text;
    motif_text step, *code;
} EmittingSteps;

static void emit_steps(Arena *arena, void *context) {
    EmittingSteps *job = context;
    Text text = {arena};
    Map seen = {0};
    EACH (step, job->plan->steps) {
        if (!step->kernel || map_insert(arena, &seen, &step->kernel, sizeof step->kernel)->number++)
            continue;
        if (text.size && !job->is_text)
            arena_fail(
                arena, MOTIF_ERROR_VALUE,
                "'%s' is a sequence of several kernels, and SPIR-V modules cannot be joined; "
                "emit a text target, or export an archive",
                job->name);
        arena_check(arena, motif_emit(step->kernel, &job->config, &job->step));
        text_put(&text, text.size ? "\n" : "");
        text_append(&text, job->step.data, job->step.size);
        free(job->step.data);
        job->step.data = NULL;
    }
    arena_check(arena, output_copy(text_bytes(&text), job->code));
}

// Each of the plan's kernels in turn, for any launch.
static motif_status emit_sequence(const motif_kernel *kernel, const motif_emit_config *config,
                                  Target target, motif_text *code) {
    Planned *planned;
    TRY(planned_create(kernel->instances->sequence, &target, &planned));
    planned->plan.program->first_set = kernel->program->first_set;
    planned->plan.program->first_binding = kernel->program->first_binding;
    EmittingSteps job = {
        kernel->info.name,
        &planned->plan,
        {config->target, config->optimized, .launch.device = config->launch.device},
        target.format != CODE_SPIRV,
        .code = code};
    motif_status status = arena_run_once(emit_steps, &job);
    free(job.step.data);
    planned_destroy(planned);
    return status;
}

motif_status motif_emit(motif_kernel *kernel, const motif_emit_config *config, motif_text *code) {
    CodeFormat format;
    TRY(format_named(config->target, &format));
    const motif_device *device = config->launch.device;
    bool runs_it = device && device->details.target.format == format;
    Emitting job = {kernel->instances,
                    {.target = runs_it ? device->details.target : compile_typical_target(format),
                     .speculation = config->argument_count ? SPECULATE_VALUES : SPECULATE_SHAPES,
                     .as_written = !config->optimized,
                     .first_set = kernel->program->first_set,
                     .first_binding = kernel->program->first_binding},
                    code};
    if (kernel_is_sequence(kernel))
        return emit_sequence(kernel, config, job.request.target, code);
    TRY(jit_require_source(kernel, "emit"));
    if (config->argument_count)
        return emit_for_launch(kernel, config, &job);
    if (kernel->generic)
        TRY(jit_instance(kernel, NULL, 0, (Instance **)&job.instance));
    return arena_run_once(emit, &job);
}
