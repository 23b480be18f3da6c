// Runs the system's C compiler, and loads what it makes. Both work in a private temporary folder.
// A shared object is named after its kernel, and that is the name that profilers show; with
// MOTIF_DUMP_DIR set it is loaded from there and kept, so that they can read its code too.
#include "backend/cpu/cpu.h"

#include "base/file.h"
#include "base/workspace.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONG_CODE_BYTES = 128 << 10 };

typedef LIST(const char *) Words;

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && value[strspn(value, " \t")] ? value : otherwise;
}

static Workspace workspace_for(Arena *arena, const char *name) {
    return workspace_plan(arena, arena_format(arena, "%.100s.c", name),
                          arena_format(arena, "%.100s.so", name));
}

static void add_words(Arena *arena, Words *words, const char *text) {
    char *rest = NULL;
    for (char *word = strtok_r(arena_string(arena, text), " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest))
        PUSH(arena, *words, word);
}

static Words command_for(Arena *arena, const Artifact *artifact, const Workspace *space) {
    Words words = {0};
    const char *compiler = setting("CC", "cc");
    if (strchr(compiler, '/') && access(compiler, X_OK) == 0)
        PUSH(arena, words, compiler); // a path, which may have spaces
    else
        add_words(arena, &words, compiler); // such as "ccache gcc"
    // At -O2 a compiler's time grows much faster than the code does. gcc needs the second
    // option to clear the upper halves of the registers when a kernel returns.
    add_words(arena, &words,
              artifact->code.size < LONG_CODE_BYTES ? "-O2" : "-O1 -fexpensive-optimizations");
    add_words(arena, &words,
              "-w -pipe -shared -fPIC -fwrapv -fno-strict-aliasing -ffp-contract=off "
              "-fno-math-errno -fno-tree-vectorize -fno-stack-protector -DMOTIF_HAS_OPTIONS -o");
    PUSH(arena, words, space->output);
    PUSH(arena, words, space->input);
#ifndef __APPLE__
    // Searching the C library is half of the time that a small kernel takes to build.
    add_words(arena, &words,
              artifact->target.version == ISA_PORTABLE ? "-nostdlib -lm -lgcc" : "-nostdlib -lgcc");
#endif
    PUSH(arena, words, NULL);
    return words;
}

motif_status cpu_compile(Arena *arena, const Artifact *artifact, Bytes *object) {
    Translation job = {workspace_for(arena, artifact->entry), .input = artifact->code};
    job.command = command_for(arena, artifact, &job.space).items;
    motif_status status = workspace_translate(arena, &job);
    if (status == MOTIF_ERROR_DEVICE)
        return error_set(
            status, "cannot run the C compiler '%s': %s. Install gcc or clang, or name one in CC",
            job.command[0], motif_last_error()->message);
    if (job.refusal)
        return error_set(MOTIF_ERROR_COMPILE, "the C compiler '%s' failed on %s:\n%.2000s",
                         job.command[0], artifact->entry, job.refusal);
    *object = job.output;
    return status;
}

static motif_status open_object(const char *path, const char *name, void **handle,
                                CpuEntry **entry) {
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = *handle ? dlsym(*handle, name) : NULL;
    memcpy((void *)entry, (const void *)&symbol, sizeof symbol);
    if (symbol)
        return MOTIF_OK;
    error_set(MOTIF_ERROR_FILE,
              "cannot load the CPU kernel %s: %s. TMPDIR must name a folder that may hold programs",
              name, dlerror());
    if (*handle)
        dlclose(*handle);
    *handle = NULL;
    return MOTIF_ERROR_FILE;
}

motif_status cpu_load(Arena *arena, const char *name, Bytes object, void **handle,
                      CpuEntry **entry) {
    if (strchr(name, '/'))
        return error_set(MOTIF_ERROR_FILE, "'%s' is not the name of a CPU kernel", name);
    Workspace space = workspace_for(arena, name);
    TRY(workspace_open(&space));
    motif_status status = file_replace(space.output, object);
    if (status == MOTIF_OK)
        status = open_object(space.output, name, handle, entry);
    workspace_close(&space);
    return status;
}
