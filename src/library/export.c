// motif_export(): chooses a format, and writes the files that it makes.
#include "export/export.h"

#include "library/android_primitives.h"

#include <string.h>

static void export_plain_archive(Export *job) {
    Archive archive = export_archive(job->arena, &job->request);
    PUSH(job->arena, job->files,
         (OutputFile){job->config->path, export_bytes(job->arena, &archive)});
}

static void export_android_with_primitives(Export *job) {
    arena_check(job->arena, android_primitives(&job->primitives));
    export_android(job);
}

static const struct {
    const char *name;
    void (*make)(Export *job);
} formats[] = {{"archive", export_plain_archive},
               {"c", export_c},
               {"android", export_android_with_primitives}};

static void choose_families(Export *job) {
    static const char *const all[] = {"cpu", "spirv", "ptx", "opencl", "metal", NULL};
    LIST(TargetFamily) families = {0};
    for (const char *const *name = job->config->targets ?: all; *name; name++)
        PUSH(job->arena, families, export_family(job->arena, *name));
    job->request.families = families.items;
    job->request.family_count = families.count;
    job->request.lenient = !job->config->targets;
}

static void run(Arena *arena, void *context) {
    Export *job = context;
    const char *name = job->config->format ?: "archive";
    size_t format = 0;
    while (strcmp(formats[format].name, name) != 0)
        if (++format == COUNT_OF(formats))
            arena_fail(arena, MOTIF_ERROR_VALUE,
                       "there is no format called '%s'; choose from archive, c and android", name);
    job->arena = arena;
    choose_families(job);
    formats[format].make(job);
    export_write(job);
}

motif_status motif_export(motif_kernel *const *kernels, uint32_t count,
                          const motif_export_config *config) {
    if (!config || !config->path || !*config->path)
        return error_set(MOTIF_ERROR_VALUE, "exporting needs a path to write to");
    for (uint32_t i = 0; i < count; i++)
        if (motif_kernel_describe(kernels[i])->stage)
            return error_set(MOTIF_ERROR_VALUE,
                             "cannot export '%s': only compute kernels are compiled ahead of time",
                             motif_kernel_describe(kernels[i])->name);
    Export job = {.config = config, .request = {kernels, count, .machine_code = true}};
    motif_status status = arena_run_once(run, &job);
    motif_program_release(job.primitives);
    return status;
}
