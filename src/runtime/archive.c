// Opens archives, and picks among their variants.
#include "runtime/archive.h"

#include "base/file.h"
#include "runtime/launch.h"

enum { MAX_ARCHIVE_BYTES = 1 << 30 };

static bool version_runs(const Target *code, const Target *device) {
    if (code->format != CODE_C)
        return code->version <= device->version;
    return code->version == device->version || code->version == ISA_PORTABLE ||
           (code->version == ISA_AVX2 && device->version == ISA_AVX512);
}

bool archive_runs_on(const Artifact *artifact, const Target *device) {
    const Target *code = &artifact->target;
    uint32_t needed = code->features & ~(uint32_t)HAS_FAST_SHARED;
    if (code->format != device->format || !version_runs(code, device))
        return false;
    // What a CPU's code does is fixed by its instruction set.
    if (code->format == CODE_C)
        return true;
    return artifact_fits(artifact, device) && !(needed & ~device->features) &&
           (!(needed & HAS_SUBGROUPS) || code->subgroup_size == device->subgroup_size) &&
           code->binding_alignment && device->binding_alignment &&
           code->binding_alignment % device->binding_alignment == 0 &&
           (!device->max_loop_turns || code->max_loop_turns == device->max_loop_turns);
}

static bool is_usable(const ArchivedVariant *variant, const Target *device) {
    return !variant->left_out && archive_runs_on(&variant->artifact, device);
}

static motif_status load_variant(Launch *launch, const ArchivedVariant *variant, Loaded **result) {
    Instance *instance = launch->instance;
    for (*result = instance->variants; *result; *result = (*result)->next)
        if ((*result)->origin == variant && (*result)->device == launch->device)
            return MOTIF_OK;
    Loaded *loaded;
    Loadable loadable = {instance->signature->name, &variant->artifact, variant->optimised,
                         variant->binary, variant->entry};
    TRY(variant->pipeline_file
            ? archive_load_stored(launch->device, &loadable, variant->pipeline_file, &loaded)
            : loaded_create(launch->device, &loadable, &loaded));
    loaded->origin = variant;
    PUBLISH(instance->variants, loaded);
    *result = loaded;
    return MOTIF_OK;
}

static motif_status lack_code(const ArchivedKernel *kernel, const motif_device *device) {
    return error_set(MOTIF_ERROR_DEVICE, "the archive has no code for '%s' that %s (%s) can run",
                     kernel->signature.name, device->id, device->info.name);
}

static motif_status choose_variant(Launch *launch, Loaded **result) {
    const ArchivedKernel *kernel = launch->instance->details;
    const Artifact *plainest = NULL;
    EACH (variant, kernel->variants) {
        if (!is_usable(variant, &launch->device->details.target))
            continue;
        plainest = &variant->artifact;
        Fit fit;
        TRY(launch_fit(launch, &variant->artifact, 0, &fit));
        if (fit != FIT_WRONG)
            return load_variant(launch, variant, result);
    }
    if (!plainest)
        return lack_code(kernel, launch->device);
    TRY(launch_blame_buffer(launch, plainest));
    return error_set(MOTIF_ERROR_VALUE,
                     "%s(): the archive has no variant for this launch; a local size, or the size "
                     "of local memory, is fixed when a kernel is built",
                     kernel->signature.name);
}

static const Provider provider = {.variant = choose_variant};

static bool plan_is_usable(const ArchivedPlan *plan, const Target *device) {
    bool usable = plan->format == device->format;
    EACH (kernel, plan->kernels)
        EACH (variant, kernel->variants)
            usable &= is_usable(variant, device);
    return usable;
}

motif_status archive_check_device(const motif_program *program, const motif_device *device) {
    EACH (kernel, archive_of(program)->kernels) {
        bool usable = false;
        EACH (variant, kernel->variants)
            usable |= is_usable(variant, &device->details.target);
        EACH (plan, kernel->plans)
            usable |= plan_is_usable(plan, &device->details.target);
        if (!usable)
            return lack_code(kernel, device);
    }
    return MOTIF_OK;
}

static void declare_steps(motif_program *program, const void *context) {
    const ArchivedPlan *plan = context;
    EACH (kernel, plan->kernels)
        program_declare_fixed(program, &kernel->signature, kernel->options, kernel);
}

static void choose_plan(Arena *arena, const void *recipe, const Target *target, Plan *plan) {
    const ArchivedKernel *sequence = recipe;
    EACH (stored, sequence->plans) {
        if (!plan_is_usable(stored, target))
            continue;
        *plan = stored->plan;
        arena_check(arena, program_create(&provider, declare_steps, stored, &plan->program));
        plan->steps.items = arena_copy(arena, plan->steps.items, plan->steps.count * sizeof(Step));
        for (uint32_t i = 0; i < plan->steps.count; i++)
            if (stored->kernel_of[i])
                plan->steps.items[i].kernel =
                    plan->program->declared.items[stored->kernel_of[i] - 1];
        return;
    }
    arena_fail(arena, MOTIF_ERROR_DEVICE,
               "the archive has no code for '%s' that this device can run",
               sequence->signature.name);
}

typedef struct {
    const char *name;
    Bytes bytes;
    motif_entry *const *entries; // NULL unless it is linked
    uint32_t entry_count;
    motif_program **program;
} Opening;

static void link_entries(Arena *arena, const Archive *archive, const Opening *opening) {
    VariantList variants = archive_variants(arena, archive, CODE_C);
    if (variants.count != opening->entry_count)
        arena_fail(arena, MOTIF_ERROR_VALUE, "the archive has %u CPU variants, not %u",
                   variants.count, opening->entry_count);
    for (uint32_t i = 0; i < variants.count; i++) {
        variants.items[i]->entry = opening->entries[i];
        variants.items[i]->left_out = !opening->entries[i];
    }
}

static void read_archive(motif_program *program, const void *context) {
    const Opening *opening = context;
    Codec codec = codec_reader(&program->arena, opening->bytes);
    Archive *archive = NEW(&program->arena, Archive);
    codec_archive(&codec, archive);
    if (opening->entries)
        link_entries(&program->arena, archive, opening);
    program->details = archive;
    EACH (kernel, archive->kernels) {
        if (kernel->plans.count)
            sequence_declare(program, &kernel->signature, choose_plan, kernel);
        else
            program_declare_fixed(program, &kernel->signature, kernel->options, kernel);
        LAST(program->declared)->overlap = kernel->overlap;
    }
}

// The unpacked body is needed only while it is read.
static void unseal(Arena *arena, void *context) {
    Opening *opening = context;
    Codec body = codec_unseal(arena, opening->bytes, &archive_kind);
    opening->bytes = (Bytes){body.at, (size_t)(body.end - body.at)};
    arena_check(arena, program_create(&provider, read_archive, opening, opening->program));
}

static motif_status open_archive(Opening opening, motif_program **program) {
    opening.program = program;
    motif_status status = arena_run_once(unseal, &opening);
    if (status != MOTIF_ERROR_FILE)
        return status;
    return error_set(status, "cannot open %s: %s", opening.name, motif_last_error()->message);
}

motif_status motif_archive_link(const void *data, size_t size, motif_entry *const *entries,
                                uint32_t count, motif_program **program) {
    return open_archive((Opening){"the archive", {data, size}, entries, count}, program);
}

motif_status motif_archive_open(const void *data, size_t size, motif_program **program) {
    return motif_archive_link(data, size, NULL, 0, program);
}

typedef struct {
    const char *path;
    motif_program **program;
} Loading;

static void load(Arena *arena, void *context) {
    const Loading *loading = context;
    Opening opening = {arena_format(arena, "'%s'", loading->path)};
    arena_check(arena, file_read(arena, loading->path, MAX_ARCHIVE_BYTES, &opening.bytes));
    arena_check(arena, open_archive(opening, loading->program));
}

motif_status motif_archive_load(const char *path, motif_program **program) {
    return arena_run_once(load, &(Loading){path, program});
}

const Archive *archive_of(const motif_program *program) {
    return program->provider == &provider ? program->details : NULL;
}
