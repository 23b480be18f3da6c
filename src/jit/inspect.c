// A kernel's generated code, and its schedule in words.
#include "jit/jit.h"

#include <motif/compiler.h>

#include <stdlib.h>
#include <string.h>

motif_status jit_copy_out(Bytes bytes, motif_text *text) {
    char *data = malloc(bytes.size + 1);
    if (!data)
        return error_out_of_memory();
    memcpy(data, bytes.data, bytes.size);
    data[bytes.size] = '\0';
    *text = (motif_text){data, bytes.size};
    return MOTIF_OK;
}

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
    arena_check(arena, jit_copy_out(variant.artifact.code, job->code));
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

motif_status motif_emit(motif_kernel *kernel, const motif_emit_config *config, motif_text *code) {
    CodeFormat format;
    TRY(format_named(config->target, &format));
    TRY(jit_require_source(kernel, "emit"));
    const motif_device *device = config->launch.device;
    bool runs_it = device && device->details.target.format == format;
    Emitting job = {kernel->instances,
                    {.target = runs_it ? device->details.target : compile_typical_target(format),
                     .speculation = config->argument_count ? SPECULATE_VALUES : SPECULATE_SHAPES,
                     .as_written = !config->optimized},
                    code};
    if (config->argument_count)
        return emit_for_launch(kernel, config, &job);
    if (kernel->generic)
        TRY(jit_instance(kernel, NULL, 0, (Instance **)&job.instance));
    return arena_run_once(emit, &job);
}

typedef struct {
    Launch launch;
    motif_text *explanation;
} Explaining;

static void explain(Arena *arena, void *context) {
    Explaining *job = context;
    Launch *launch = &job->launch;
    Loaded *variant;
    arena_check(arena, launch_choose(launch, &variant));
    const Artifact *artifact = &variant->artifact;
    const int64_t *grid = launch->facts.grid, *values = launch->values;
    Text text = {.arena = arena};
    text_format(&text, "%s on %s (%s), over a grid of %lld x %lld x %lld\n", variant->name,
                launch->device->id, launch->device->info.name, (long long)grid[0],
                (long long)grid[1], (long long)grid[2]);
    text_format(&text, "%lld x %lld x %lld groups of %u x %u x %u threads, with %u shared bytes\n",
                (long long)values[artifact->groups[0]], (long long)values[artifact->groups[1]],
                (long long)values[artifact->groups[2]], artifact->local_size[0],
                artifact->local_size[1], artifact->local_size[2], artifact->shared_bytes);
    if (launch->needs_staging)
        text_put(&text, "Some arguments are copied at each launch, since they are host memory or "
                        "have strides that the kernel cannot follow.\n");
    text_put(&text, artifact->explanation);
    arena_check(arena, jit_copy_out(text_bytes(&text), job->explanation));
}

motif_status motif_explain(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config, motif_text *explanation) {
    motif_launch_config settings = config ? *config : (motif_launch_config){0};
    motif_device *device;
    TRY(launch_device(kernel, arguments, count, &settings, &device));
    Explaining job;
    job.explanation = explanation;
    motif_status status = launch_begin(&job.launch, kernel, device, arguments, count, &settings);
    if (status == MOTIF_OK)
        status = arena_run_once(explain, &job);
    launch_end(&job.launch);
    return status;
}
