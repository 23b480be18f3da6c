// Builds each kernel for each target of each family.
#include "export/archive.h"

#include "export/variants.h"
#include "runtime/output.h"

typedef struct {
    Arena *arena;
    const motif_kernel *source;
    LIST(ArchivedKernel) rungs; // one target's variants each
    ArchivedKernel kernel;
    bool compact;
} Building;

static motif_status add_target(Building *job, Target target) {
    if (kernel_is_sequence(job->source)) {
        ArchivedPlan plan;
        TRY(export_plan(job->arena, job->source, target, job->compact, &plan));
        PUSH(job->arena, job->kernel.plans, plan);
        return MOTIF_OK;
    }
    ArchivedKernel rung;
    TRY(export_variants(job->arena, job->source, target, &rung));
    while (job->rungs.count && export_supersedes(job->arena, &rung, &LAST(job->rungs)))
        job->rungs.count--;
    PUSH(job->arena, job->rungs, rung);
    return MOTIF_OK;
}

// A target that lacks what the kernel needs is left out. Returns why, if they all are.
static const char *add_family(Building *job, const TargetFamily *family) {
    const char *refusal = NULL;
    bool built = false;
    EACH (target, family->targets) {
        motif_status status = add_target(job, *target);
        built |= status == MOTIF_OK;
        if (status != MOTIF_ERROR_COMPILE)
            arena_check(job->arena, status);
        else if (!refusal)
            refusal =
                arena_format(job->arena, "'%s' cannot be built for %s: %s", job->source->info.name,
                             family->name, motif_last_error()->message);
    }
    return built ? NULL : refusal;
}

static ArchivedKernel build_kernel(Arena *arena, const ExportRequest *request,
                                   const motif_kernel *source) {
    Building job = {arena, source, .compact = request->compact};
    uint32_t refusals = 0;
    for (uint32_t i = 0; i < request->family_count; i++) {
        const char *refusal = add_family(&job, &request->families[i]);
        if (refusal && (!request->lenient || ++refusals == request->family_count))
            arena_fail(arena, MOTIF_ERROR_COMPILE, "%s", refusal);
        if (refusal)
            output_warn("%s", refusal);
    }
    job.kernel.options = source->info.options;
    job.kernel.overlap = source->overlap;
    job.kernel.signature = *source->instances->signature;
    if (kernel_is_sequence(source))
        job.kernel.signature.formulas = formula_table(arena); // it has no grid to infer
    EACH (rung, job.rungs)
        EACH (variant, rung->variants)
            PUSH(arena, job.kernel.variants, *variant);
    return job.kernel;
}

Archive export_archive(Arena *arena, const ExportRequest *request) {
    if (request->kernel_count == 0 || request->family_count == 0)
        arena_fail(arena, MOTIF_ERROR_VALUE, "an archive needs a kernel and a target");
    Archive archive = {"Motif " MOTIF_VERSION};
    Map names = {0};
    for (uint32_t i = 0; i < request->kernel_count; i++) {
        motif_kernel *kernel = request->kernels[i];
        if (map_get(&names, kernel->info.name))
            arena_fail(arena, MOTIF_ERROR_VALUE, "two kernels are called '%s'", kernel->info.name);
        map_set(arena, &names, kernel->info.name, kernel);
        PUSH(arena, archive.kernels, build_kernel(arena, request, kernel));
    }
    if (request->machine_code)
        export_machine_code(arena, &archive);
    return archive;
}

Bytes export_bytes(Arena *arena, Archive *archive) {
    Codec writer = codec_writer(arena);
    codec_archive(&writer, archive);
    return codec_seal(&writer, &archive_kind);
}
