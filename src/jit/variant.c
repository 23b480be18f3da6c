// Compiles variants on demand. A kernel gets a few on each device that are specialised on values,
// then a few on shapes alone, and after that makes do with what it has or with the plain one. So a
// size that changes at every launch costs a bounded number of compilations.
#include "jit/jit.h"

#include "artifact/codec.h"
#include "jit/cache.h"
#include "runtime/output.h"

typedef struct {
    Launch *launch;
    VariantRequest request;
    Arena kept;
    Artifact artifact;
    uint32_t schedule_count;
} Compiling;

static void compile(Arena *arena, void *context) {
    Compiling *job = context;
    const Instance *instance = job->launch->instance;
    Variant variant = compile_variant(arena, instance->function, &job->request);
    job->schedule_count = variant.schedule_count;
    job->artifact = artifact_keep(arena, variant.artifact, instance->signature, &job->kept);
    job->artifact.stage = variant.artifact.stage;
}

static motif_status compile_for(motif_device *runner, Compiling *job, Loaded **variant) {
    Launch *launch = job->launch;
    job->request.target = runner->details.target;
    Loadable loadable = {launch->instance->signature->name, &job->artifact,
                         job->request.speculation, .runner = runner, .arena = &job->kept};
    motif_status status = arena_run_once(compile, job);
    if (status == MOTIF_OK)
        status = loaded_create(launch->device, &loadable, variant);
    arena_release(&job->kept);
    return status;
}

motif_status jit_compile(Launch *launch, Speculation speculation, uint32_t schedule,
                         Loaded **variant, uint32_t *schedule_count) {
    motif_device *device = launch->device, *interpreter;
    Compiling job = {launch,
                     {.speculation = speculation, .sample = &launch->facts, .schedule = schedule}};
    motif_status status = compile_for(device, &job, variant);
    if (status == MOTIF_ERROR_DEVICE && device->details.target.format == CODE_C) {
        if (!atomic_exchange(&device->interprets, true))
            output_warn("%s. Until then kernels on %s are interpreted, which is very slow",
                        motif_last_error()->message, device->id);
        TRY(motif_device_get("check", &interpreter));
        status = compile_for(interpreter, &job, variant);
    }
    *schedule_count = job.schedule_count;
    return status;
}

motif_status jit_compile_fitting(Launch *launch, Speculation speculation, Loaded **variant) {
    uint32_t schedule_count;
    TRY(jit_compile(launch, speculation, 0, variant, &schedule_count));
    motif_status status = launch_require_fit(launch, *variant);
    if (status != MOTIF_OK)
        loaded_destroy(*variant);
    return status;
}

static Speculation affordable(const Launch *launch) {
    uint32_t counts[SPECULATE_VALUES + 1] = {0};
    for (const Loaded *each = launch->instance->variants; each; each = each->next)
        counts[each->grade] += each->device == launch->device && !each->displaced;
    return counts[SPECULATE_VALUES] < VARIANTS_PER_LEVEL   ? SPECULATE_VALUES
           : counts[SPECULATE_SHAPES] < VARIANTS_PER_LEVEL ? SPECULATE_SHAPES
                                                           : SPECULATE_NOTHING;
}

// Another thread may have made the same variant meanwhile, and a copy would use up the budget.
static void publish(Launch *launch, Loaded *fresh, Loaded **variant) {
    Fit fit;
    do {
        fresh->next = launch->instance->variants;
        if (launch_search(launch, variant, &fit) == MOTIF_OK && fit == FIT_PREFERRED) {
            loaded_destroy(fresh);
            return;
        }
    } while (!atomic_compare_exchange_weak(&launch->instance->variants, &fresh->next, fresh));
    *variant = fresh;
}

motif_status jit_variant(Launch *launch, Loaded **variant) {
    Speculation speculation = affordable(launch);
    if (speculation == SPECULATE_NOTHING && *variant)
        return MOTIF_OK;
    Loaded *fresh = cache_load(launch, speculation);
    if (!fresh) {
        TRY(jit_compile_fitting(launch, speculation, &fresh));
        cache_store(launch, fresh);
    }
    publish(launch, fresh, variant);
    return MOTIF_OK;
}
