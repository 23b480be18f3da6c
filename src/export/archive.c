// For each target a kernel gets an optimised variant for round sizes and aligned arrays, another
// for ragged ones if that differs, and a plain one for the launches that meet neither's condition.
#include "export/archive.h"

#include "backend/cpu/cpu.h"
#include "compile/compile.h"
#include "runtime/output.h"
#include "runtime/program.h"

#include <motif/compiler.h>

#include <string.h>

// One target's variants.
typedef struct {
    uint32_t count;
    ArchivedVariant variants[3];
} Rung;

typedef struct {
    Arena *arena; // the archive's
    const ExportRequest *request;
    const Instance *instance;
    ArchivedKernel *kernel;
    Target target;
    Rung latest;
} Building;

static bool belongs_to_this_architecture(CpuIsa isa) {
#if defined(__x86_64__)
    return isa != ISA_NEON;
#else
    return cpu_runs(isa);
#endif
}

static void keep(Arena *scratch, Building *job, Artifact artifact, bool optimised) {
    job->latest.variants[job->latest.count++] = (ArchivedVariant){
        optimised, artifact_keep(scratch, artifact, job->instance->signature, job->arena)};
}

static bool same_bytes(Bytes a, Bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

// Only the artifacts outlast the compiler's arena, so memory does not grow with the targets.
static void compile(Arena *scratch, void *context) {
    Building *job = context;
    const IrFunction *function = job->instance->function;
    VariantRequest request = {job->target, SPECULATE_SHAPES};
    Artifact round = compile_variant(scratch, function, &request).artifact;
    request.ragged = true;
    Artifact ragged = compile_variant(scratch, function, &request).artifact;
    request.speculation = SPECULATE_NOTHING;
    Artifact plain = compile_variant(scratch, function, &request).artifact;

    // There is no compiler to make a better variant, so each is preferred unless an earlier is
    // right.
    round.preference = ragged.preference = FORMULA_TRUE;
    job->latest.count = 0;
    if (!same_bytes(round.code, ragged.code)) {
        keep(scratch, job, round, true);
        Formula *copies = NEW_ARRAY(scratch, Formula, round.formulas.nodes.count);
        Formula better = formula_import(&ragged.formulas, &round.formulas, round.condition, copies);
        ragged.preference = formula(&ragged.formulas, FORMULA_NOT, better, 0);
    }
    keep(scratch, job, ragged, true);
    keep(scratch, job, plain, false);
}

static Bytes without_target(const Building *job, Artifact artifact) {
    artifact.target = (Target){artifact.target.format, artifact.target.version};
    artifact.explanation = "";
    Codec writer = codec_writer(job->arena);
    codec_artifact(&writer, &artifact, job->instance->signature);
    return text_bytes(&writer.written);
}

// Whether `later` is the same code, and runs wherever `earlier` does.
static bool makes_redundant(const Building *job, const Rung *later, const Rung *earlier) {
    bool same = later->count == earlier->count;
    for (uint32_t i = 0; same && i < later->count; i++) {
        const Artifact *a = &later->variants[i].artifact, *b = &earlier->variants[i].artifact;
        same = same_bytes(a->code, b->code) && archive_runs_on(a, &b->target) &&
               same_bytes(without_target(job, *a), without_target(job, *b));
    }
    return same;
}

// A target that lacks what the kernel needs is left out, if another of its family has it.
static void add_family(Building *job, const TargetFamily *family) {
    uint32_t first = job->kernel->variants.count;
    const char *refusal = NULL;
    LIST(Rung) rungs = {0};
    EACH (target, family->targets) {
        job->target = *target;
        motif_status status = arena_run_once(compile, job);
        if (status == MOTIF_ERROR_COMPILE) {
            refusal = refusal ? refusal : arena_string(job->arena, motif_last_error()->message);
            continue;
        }
        arena_check(job->arena, status);
        while (rungs.count && makes_redundant(job, &job->latest, &LAST(rungs)))
            rungs.count--;
        PUSH(job->arena, rungs, job->latest);
    }
    EACH (rung, rungs)
        for (uint32_t i = 0; i < rung->count; i++)
            PUSH(job->arena, job->kernel->variants, rung->variants[i]);
    if (job->kernel->variants.count > first)
        return;
    const char *message = arena_format(job->arena, "'%s' cannot be built for %s: %s",
                                       job->kernel->signature.name, family->name, refusal);
    bool last_chance =
        first == 0 && family == &job->request->families[job->request->family_count - 1];
    if (!job->request->lenient || last_chance)
        arena_fail(job->arena, MOTIF_ERROR_COMPILE, "%s", message);
    output_warn("%s", message);
}

static void add_machine_code(Arena *arena, ArchivedKernel *kernel) {
    EACH (variant, kernel->variants) {
        const Target *target = &variant->artifact.target;
        if (target->format == CODE_C && belongs_to_this_architecture(target->version))
            arena_check(arena, cpu_compile(arena, &variant->artifact, &variant->binary));
    }
}

static ArchivedKernel build_kernel(Arena *arena, const ExportRequest *request,
                                   const motif_kernel *source) {
    const char *name = source->info.name;
    if (source->generic)
        arena_fail(arena, MOTIF_ERROR_TYPE,
                   "'%s' cannot be built ahead of time: give each parameter a type, and none Const",
                   name);
    const Instance *instance = source->instances;
    if (!instance->function)
        arena_fail(arena, MOTIF_ERROR_VALUE, "'%s' was not compiled from source here", name);
    ArchivedKernel kernel = {source->info.options, *instance->signature};
    Building job = {arena, request, instance, &kernel};
    for (uint32_t i = 0; i < request->family_count; i++)
        add_family(&job, &request->families[i]);
    if (request->machine_code)
        add_machine_code(arena, &kernel);
    return kernel;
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
    return archive;
}

Bytes export_bytes(Arena *arena, Archive *archive) {
    Codec writer = codec_writer(arena);
    codec_archive(&writer, archive);
    return codec_seal(&writer, &archive_kind);
}
