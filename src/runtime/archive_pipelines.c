// Stores what Vulkan drivers make of an archive's SPIR-V. This only ever saves time: the back end
// checks what it is given, and a file that cannot be read or written is a miss.
#include "runtime/archive.h"

#include "base/file.h"
#include "base/map.h"

#include <string.h>

enum { MAX_PIPELINE_BYTES = 1 << 26 };

typedef struct {
    const Archive *archive;
    const char *folder;
} Naming;

static void name_files(Arena *arena, void *context) {
    const Naming *job = context;
    VariantList variants = archive_variants(arena, job->archive, CODE_SPIRV);
    EACH (variant, variants) {
        Bytes code = (*variant)->artifact.code;
        (*variant)->pipeline_file =
            arena_format(arena, "%s/%016llx.pipeline", job->folder,
                         (unsigned long long)hash_bytes(code.data, code.size));
    }
}

motif_status motif_archive_store_pipelines(motif_program *program, const char *folder) {
    Naming job = {archive_of(program), folder};
    if (!job.archive || !folder || !*folder)
        return error_set(MOTIF_ERROR_VALUE, "storing pipelines takes an archive and a folder");
    return arena_run(&program->arena, name_files, &job);
}

typedef struct {
    motif_device *device;
    Loadable loadable;
    const char *path;
    Loaded **loaded;
} Loading;

static void load(Arena *arena, void *context) {
    Loading *job = context;
    Bytes *stored = &job->loadable.binary;
    if (file_read(arena, job->path, MAX_PIPELINE_BYTES, stored) != MOTIF_OK)
        *stored = (Bytes){0};
    arena_check(arena, loaded_create(job->device, &job->loadable, job->loaded));
    Bytes made = job->device->backend->program_binary((*job->loaded)->program);
    if (made.size && (made.size != stored->size || memcmp(made.data, stored->data, made.size) != 0))
        file_replace(job->path, made);
}

motif_status archive_load_stored(motif_device *device, const Loadable *loadable, const char *path,
                                 Loaded **loaded) {
    return arena_run_once(load, &(Loading){device, *loadable, path, loaded});
}
