#include "base/workspace.h"

#include "base/file.h"
#include "base/setting.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __GLIBC__
extern char **environ;
#endif

enum { MAX_OUTPUT_BYTES = 1 << 28, MAX_LOG_BYTES = 1 << 24 };

Workspace workspace_plan(Arena *arena, const char *input_name, const char *output_name) {
    const char *parent = setting("MOTIF_DUMP_DIR") ?: setting("TMPDIR") ?: "/tmp";
    char *folder = arena_format(arena, "%s%s/motif-XXXXXX", *parent == '/' ? "" : "./", parent);
    return (Workspace){folder, arena_format(arena, "%s/%s", folder, input_name),
                       arena_format(arena, "%s/%s", folder, output_name),
                       arena_format(arena, "%s/log", folder)};
}

motif_status workspace_open(Workspace *space) {
    if (!mkdtemp(space->folder))
        return error_set(MOTIF_ERROR_FILE, "cannot make the temporary folder '%s': %s",
                         space->folder, strerror(errno));
    size_t length = strlen(space->folder);
    char *paths[] = {space->input, space->output, space->log};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        memcpy(paths[i], space->folder, length); // NOLINT(bugprone-not-null-terminated-result)
    return MOTIF_OK;
}

void workspace_close(const Workspace *space) {
    if (setting("MOTIF_DUMP_DIR"))
        return;
    unlink(space->input);
    unlink(space->output);
    unlink(space->log);
    rmdir(space->folder);
}

#ifdef MOTIF_NO_SPAWN // a phone has no compilers to run
motif_status workspace_translate(Arena *arena, Translation *translation) {
    (void)arena, (void)translation;
    return error_set(MOTIF_ERROR_DEVICE, "this build starts no programs");
}
#else
static motif_status run(const char *const *command, const Workspace *space, bool *failed) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, space->log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOMEM || error == EAGAIN)
        return error_set(MOTIF_ERROR_MEMORY, "cannot start '%s': %s", command[0], strerror(error));
    if (error)
        return error_set(MOTIF_ERROR_DEVICE, "%s", strerror(error));
    // A program that ignores SIGCHLD gets no status, and then the output's absence tells.
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *failed = status != 0 || access(space->output, F_OK) != 0;
    return MOTIF_OK;
}

static void translate(Arena *arena, void *context) {
    Translation *job = context;
    bool failed = false;
    Bytes log;
    arena_check(arena, file_replace(job->space.input, job->input));
    arena_check(arena, run(job->command, &job->space, &failed));
    if (!failed) {
        arena_check(arena, file_read(arena, job->space.output, MAX_OUTPUT_BYTES, &job->output));
        return;
    }
    arena_check(arena, file_read(arena, job->space.log, MAX_LOG_BYTES, &log));
    job->refusal = log.data;
}

motif_status workspace_translate(Arena *arena, Translation *translation) {
    TRY(workspace_open(&translation->space));
    motif_status status = arena_run(arena, translate, translation);
    workspace_close(&translation->space);
    return status;
}
#endif
