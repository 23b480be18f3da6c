// Runs the system's C compiler, and loads what it makes. Both work in a private temporary folder.
// A shared object is named after its kernel, and that is the name that profilers show; with
// MOTIF_DUMP_DIR set it is loaded from there and kept, so that they can read its code too.
#include "backend/cpu/cpu.h"

#include "base/file.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { MAX_OBJECT_BYTES = 1 << 28, MAX_LOG_BYTES = 1 << 24 };

// The paths are planned before the folder is made, so that nothing unwinds past it.
typedef struct {
    char *folder, *source, *object, *log;
} Workspace;

typedef LIST(const char *) Words;

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && value[strspn(value, " \t")] ? value : otherwise;
}

static Workspace workspace_plan(Arena *arena, const char *name) {
    const char *parent = setting("MOTIF_DUMP_DIR", setting("TMPDIR", "/tmp"));
    char *folder = arena_format(arena, "%s%s/motif-XXXXXX", *parent == '/' ? "" : "./", parent);
    return (Workspace){folder, arena_format(arena, "%s/%.100s.c", folder, name),
                       arena_format(arena, "%s/%.100s.so", folder, name),
                       arena_format(arena, "%s/log", folder)};
}

static motif_status workspace_open(Workspace *space) {
    if (!mkdtemp(space->folder))
        return error_set(MOTIF_ERROR_FILE, "cannot make the folder '%s' for a CPU kernel: %s",
                         space->folder, strerror(errno));
    size_t length = strlen(space->folder);
    char *paths[] = {space->source, space->object, space->log};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        memcpy(paths[i], space->folder, length); // NOLINT(bugprone-not-null-terminated-result)
    return MOTIF_OK;
}

static void workspace_close(const Workspace *space) {
    if (setting("MOTIF_DUMP_DIR", NULL))
        return;
    unlink(space->source);
    unlink(space->object);
    unlink(space->log);
    rmdir(space->folder);
}

static void add_words(Arena *arena, Words *words, const char *text) {
    char *rest = NULL;
    for (char *word = strtok_r(arena_string(arena, text), " \t", &rest); word;
         word = strtok_r(NULL, " \t", &rest))
        PUSH(arena, *words, word);
}

static Words command_for(Arena *arena, CpuIsa isa, const Workspace *space) {
    Words words = {0};
    const char *compiler = setting("CC", "cc");
    if (strchr(compiler, '/') && access(compiler, X_OK) == 0)
        PUSH(arena, words, compiler); // a path, which may have spaces
    else
        add_words(arena, &words, compiler); // such as "ccache gcc"
    add_words(arena, &words,
              "-O2 -w -pipe -shared -fPIC -fwrapv -fno-strict-aliasing -ffp-contract=off "
              "-fno-math-errno -fno-tree-vectorize -fno-stack-protector -o");
    PUSH(arena, words, space->object);
    PUSH(arena, words, space->source);
#ifndef __APPLE__
    // Searching the C library is half of the time that a small kernel takes to build.
    add_words(arena, &words, isa == ISA_PORTABLE ? "-nostdlib -lm -lgcc" : "-nostdlib -lgcc");
#else
    (void)isa;
#endif
    PUSH(arena, words, NULL);
    return words;
}

// Sets `failed` if the compiler ran and refused.
static motif_status run_compiler(Words command, const Workspace *space, bool *failed) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, space->log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, command.items[0], &actions, NULL, (char *const *)command.items,
                             environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return error_set(error == ENOMEM || error == EAGAIN ? MOTIF_ERROR_MEMORY
                                                            : MOTIF_ERROR_DEVICE,
                         "cannot run the C compiler '%s': %s. Install gcc or clang, or name one "
                         "in CC",
                         command.items[0], strerror(error));
    // A program that ignores SIGCHLD gets no status, and then the object's absence tells.
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *failed = status != 0 || access(space->object, F_OK) != 0;
    return MOTIF_OK;
}

typedef struct {
    const Artifact *artifact;
    Workspace space;
    Words command;
    Bytes object;
} Build;

static void build_in_workspace(Arena *arena, void *context) {
    Build *build = context;
    bool failed = false;
    arena_check(arena, file_replace(build->space.source, build->artifact->code));
    arena_check(arena, run_compiler(build->command, &build->space, &failed));
    if (failed) {
        Bytes log;
        arena_check(arena, file_read(arena, build->space.log, MAX_LOG_BYTES, &log));
        arena_fail(arena, MOTIF_ERROR_COMPILE, "the C compiler '%s' failed on %s:\n%.2000s",
                   build->command.items[0], build->artifact->entry, (const char *)log.data);
    }
    arena_check(arena, file_read(arena, build->space.object, MAX_OBJECT_BYTES, &build->object));
}

motif_status cpu_compile(Arena *arena, const Artifact *artifact, Bytes *object) {
    Build build = {.artifact = artifact, .space = workspace_plan(arena, artifact->entry)};
    build.command = command_for(arena, (CpuIsa)artifact->target.version, &build.space);
    TRY(workspace_open(&build.space));
    motif_status status = arena_run(arena, build_in_workspace, &build);
    workspace_close(&build.space);
    *object = build.object;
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
    Workspace space = workspace_plan(arena, name);
    TRY(workspace_open(&space));
    motif_status status = file_replace(space.object, object);
    if (status == MOTIF_OK)
        status = open_object(space.object, name, handle, entry);
    workspace_close(&space);
    return status;
}
