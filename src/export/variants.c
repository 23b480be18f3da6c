// For each target a kernel gets an optimised variant for round sizes and aligned arrays, another
// for ragged ones if that differs, and a plain one for the launches that meet neither's condition.
// A kernel with a sliding window first gets the optimised ones for each small, odd width.
// A sequence gets the target's plan, and those variants of each kernel in it.
#include "export/variants.h"

#include "compile/compile.h"

#include <string.h>

// Only narrow windows are bound by memory, and gain from aligned accesses.
enum { NARROWEST_WINDOW = 3, WIDEST_ROUND_WINDOW = 5, WIDEST_WINDOW = 15 };

typedef struct {
    Arena *arena;
    const Instance *instance;
    VariantRequest request;
    ArchivedVariant variants[WIDEST_WINDOW + 3];
    uint32_t count;
} Compiling;

// What is shipped does not name the folders of the machine that built it.
static void keep(Arena *scratch, Compiling *job, Artifact artifact, bool optimised) {
    artifact = artifact_keep(scratch, artifact, job->instance->signature, job->arena);
    EACH (site, artifact.sites) {
        const char *slash = strrchr(site->file, '/');
        site->file = slash ? slash + 1 : site->file;
    }
    job->variants[job->count++] = (ArchivedVariant){optimised, artifact};
}

static bool same_bytes(Bytes a, Bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static void yield_to(Arena *arena, Artifact *artifact, const Artifact *better) {
    FormulaTable *table = &artifact->formulas;
    Formula *copies = NEW_ARRAY(arena, Formula, better->formulas.nodes.count);
    Formula serves = formula_import(table, &better->formulas, better->condition, copies);
    artifact->preference =
        formula(table, FORMULA_AND, artifact->preference, formula(table, FORMULA_NOT, serves, 0));
}

static void add_optimised(Arena *scratch, void *context) {
    Compiling *job = context;
    VariantRequest request = job->request;
    request.ragged = request.window > WIDEST_ROUND_WINDOW;
    Variant round = compile_variant(scratch, job->instance->function, &request);
    if (request.window && !round.function->unit->has_window)
        return;
    Artifact ragged = round.artifact;
    if (!request.ragged) {
        request.ragged = true;
        ragged = compile_variant(scratch, job->instance->function, &request).artifact;
    }

    // No compiler will make a better one, so each is preferred unless an earlier one may be right.
    bool follows_windows = job->count && !request.window;
    round.artifact.preference = ragged.preference = follows_windows ? FORMULA_FALSE : FORMULA_TRUE;
    if (!same_bytes(round.artifact.code, ragged.code)) {
        keep(scratch, job, round.artifact, true);
        yield_to(scratch, &ragged, &round.artifact);
    }
    keep(scratch, job, ragged, true);
}

static void add_plain(Arena *scratch, void *context) {
    Compiling *job = context;
    VariantRequest request = {job->request.target, SPECULATE_NOTHING, .ragged = true};
    keep(scratch, job, compile_variant(scratch, job->instance->function, &request).artifact, false);
}

static motif_status add_all(Compiling *job) {
    for (uint32_t width = NARROWEST_WINDOW; width <= WIDEST_WINDOW; width += 2) {
        job->request.window = width;
        TRY(arena_run_once(add_optimised, job));
        if (!job->count)
            break;
    }
    job->request.window = 0;
    TRY(arena_run_once(add_optimised, job));
    return arena_run_once(add_plain, job);
}

motif_status export_variants(Arena *arena, const motif_kernel *source, Target target,
                             ArchivedKernel *kernel) {
    const char *name = source->info.name;
    if (source->generic)
        return error_set(MOTIF_ERROR_TYPE,
                         "'%s' cannot be built ahead of time: give each parameter a type, and none "
                         "Const",
                         name);
    Compiling job = {arena, source->instances, {target, SPECULATE_SHAPES}};
    if (!job.instance->function)
        return error_set(MOTIF_ERROR_VALUE, "'%s' was not compiled from source here", name);
    TRY(add_all(&job));
    *kernel = (ArchivedKernel){source->info.options, *job.instance->signature};
    for (uint32_t i = 0; i < job.count; i++)
        PUSH(arena, kernel->variants, job.variants[i]);
    return MOTIF_OK;
}

typedef struct {
    Arena *arena;
    const Signature *signature;
    const Plan *plan;
    Target target;
    Bytes stored;
    ArchivedPlan *result;
    bool compact;
} Planning;

static void read_plan(Arena *arena, void *context) {
    const Planning *job = context;
    Codec reader = codec_reader(arena, job->stored);
    codec_plan(&reader, job->result, job->signature);
}

// Only the plain variant stays, but for a CPU's passes over the input, which are several times
// faster when optimised. Those keep the variant for ragged sizes too.
static void make_compact(ArchivedKernel *kernel, const Step *step, Target target) {
    bool reads_input = false;
    EACH (operand, step->operands)
        reads_input |= operand->kind == OPERAND_PARAMETER && operand->index == 0;
    uint32_t kept = target.format == CODE_C && reads_input ? 2 : 1;
    kernel->variants.items += kernel->variants.count - kept;
    kernel->variants.count = kept;
    EACH (variant, kernel->variants)
        variant->artifact.preference = FORMULA_TRUE;
}

// It goes through the stored form, since the plan's own program is about to be released.
static void build_plan(Arena *scratch, void *context) {
    Planning *job = context;
    ArchivedPlan archived = {job->target.format, .plan = *job->plan};
    archived.kernel_of = NEW_ARRAY(scratch, uint32_t, job->plan->steps.count);
    Map numbers = {0};
    for (uint32_t i = 0; i < job->plan->steps.count; i++) {
        const motif_kernel *source = job->plan->steps.items[i].kernel;
        MapValue *number = map_insert(scratch, &numbers, &source, sizeof source);
        if (source && !number->number) {
            ArchivedKernel kernel = {0};
            arena_check(scratch, export_variants(scratch, source, job->target, &kernel));
            if (job->compact)
                make_compact(&kernel, &job->plan->steps.items[i], job->target);
            PUSH(scratch, archived.kernels, kernel);
            number->number = archived.kernels.count;
        }
        archived.kernel_of[i] = (uint32_t)number->number;
    }
    Codec writer = codec_writer(scratch);
    codec_plan(&writer, &archived, job->signature);
    job->stored = text_bytes(&writer.written);
    arena_check(scratch, arena_run(job->arena, read_plan, job));
}

motif_status export_plan(Arena *arena, const motif_kernel *sequence, Target target, bool compact,
                         ArchivedPlan *plan) {
    const Instance *instance = sequence->instances;
    Planned *planned;
    TRY(planned_create(instance->sequence, &target, &planned));
    *plan = (ArchivedPlan){0};
    motif_status status =
        arena_run_once(build_plan, &(Planning){arena, instance->signature, &planned->plan, target,
                                               .result = plan, .compact = compact});
    planned_destroy(planned);
    return status;
}

static Bytes without_target(Arena *arena, Artifact artifact, const Signature *signature) {
    artifact.target = (Target){artifact.target.format, artifact.target.version};
    artifact.explanation = "";
    Codec writer = codec_writer(arena);
    codec_artifact(&writer, &artifact, signature);
    return text_bytes(&writer.written);
}

bool export_supersedes(Arena *arena, const ArchivedKernel *later, const ArchivedKernel *earlier) {
    bool same = later->variants.count == earlier->variants.count;
    for (uint32_t i = 0; same && i < later->variants.count; i++) {
        const Artifact *a = &later->variants.items[i].artifact;
        const Artifact *b = &earlier->variants.items[i].artifact;
        same = same_bytes(a->code, b->code) && archive_runs_on(a, &b->target) &&
               same_bytes(without_target(arena, *a, &later->signature),
                          without_target(arena, *b, &later->signature));
    }
    return same;
}
