// Opens archives, and picks among their variants.
#include "runtime/archive.h"

#include "base/file.h"
#include "runtime/launch.h"

enum { MAX_ARCHIVE_BYTES = 1 << 30 };

// The first byte is not text, and the line ends show a transfer that rewrote them.
const FileKind archive_kind = {"\x89MOTIF\r\n", 1, "a Motif archive"};

static void codec_kernel(Codec *codec, ArchivedKernel *kernel) {
    for (int axis = 0; axis < 3; axis++)
        CODEC_FIELD(codec, kernel->options.local_size[axis], UINT32_MAX);
    CODEC_FIELD(codec, kernel->options.math, MOTIF_MATH_FAST);
    CODEC_FIELD(codec, kernel->options.no_optimize, 1);
    CODEC_FIELD(codec, kernel->options.no_checks, 1);
    codec_signature(codec, &kernel->signature);
    CODEC_ARRAY(codec, kernel->variants.items, kernel->variants.count);
    EACH (variant, kernel->variants) {
        CODEC_FIELD(codec, variant->optimised, 1);
        codec_artifact(codec, &variant->artifact, &kernel->signature);
        codec_bytes(codec, &variant->binary);
    }
}

void codec_archive(Codec *codec, Archive *archive) {
    codec_string(codec, &archive->writer);
    CODEC_ARRAY(codec, archive->kernels.items, archive->kernels.count);
    EACH (kernel, archive->kernels)
        codec_kernel(codec, kernel);
    codec_expect(codec, codec->at == codec->end, "length");
}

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

static motif_status load_variant(Launch *launch, const ArchivedVariant *variant, Loaded **result) {
    Instance *instance = launch->instance;
    for (*result = instance->variants; *result; *result = (*result)->next)
        if ((*result)->origin == variant && (*result)->device == launch->device)
            return MOTIF_OK;
    Loaded *loaded;
    Loadable loadable = {instance->signature->name, &variant->artifact, variant->optimised,
                         variant->binary, variant->entry};
    TRY(loaded_create(launch->device, &loadable, &loaded));
    loaded->origin = variant;
    PUBLISH(instance->variants, loaded);
    *result = loaded;
    return MOTIF_OK;
}

static motif_status choose_variant(Launch *launch, Loaded **result) {
    const ArchivedKernel *kernel = launch->instance->details;
    bool has_code = false;
    EACH (variant, kernel->variants) {
        if (variant->left_out ||
            !archive_runs_on(&variant->artifact, &launch->device->details.target))
            continue;
        has_code = true;
        Fit fit;
        TRY(launch_fit(launch, &variant->artifact, 0, &fit));
        if (fit != FIT_WRONG)
            return load_variant(launch, variant, result);
    }
    if (has_code)
        return error_set(MOTIF_ERROR_VALUE,
                         "%s(): the archive has no variant for this launch; a local size, or the "
                         "size of local memory, is fixed when a kernel is built",
                         kernel->signature.name);
    return error_set(MOTIF_ERROR_DEVICE, "the archive has no code for '%s' that %s (%s) can run",
                     kernel->signature.name, launch->device->id, launch->device->info.name);
}

static const Provider provider = {.variant = choose_variant};

typedef struct {
    const char *name;
    Bytes bytes;
    motif_entry *const *entries; // NULL unless it is linked
    uint32_t entry_count;
} Opening;

static void link_entries(const Codec *codec, Archive *archive, const Opening *opening) {
    uint32_t used = 0;
    EACH (kernel, archive->kernels)
        EACH (variant, kernel->variants)
            if (variant->artifact.target.format == CODE_C && used++ < opening->entry_count) {
                variant->entry = opening->entries[used - 1];
                variant->left_out = !variant->entry;
            }
    if (used != opening->entry_count)
        arena_fail(codec->arena, MOTIF_ERROR_VALUE, "the archive has %u CPU variants, not %u", used,
                   opening->entry_count);
}

static void read_archive(motif_program *program, const void *context) {
    const Opening *opening = context;
    Codec codec = codec_unseal(&program->arena, opening->bytes, &archive_kind);
    Archive *archive = NEW(&program->arena, Archive);
    codec_archive(&codec, archive);
    if (opening->entries)
        link_entries(&codec, archive, opening);
    program->details = archive;
    EACH (kernel, archive->kernels)
        program_declare_fixed(program, &kernel->signature, kernel->options, kernel);
}

static motif_status open_archive(Opening opening, motif_program **program) {
    motif_status status = program_create(&provider, read_archive, &opening, program);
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
