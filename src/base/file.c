#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static motif_status fail_to(const char *action, const char *path) {
    return error_set(errno == ENOMEM ? MOTIF_ERROR_MEMORY : MOTIF_ERROR_FILE, "cannot %s '%s': %s",
                     action, path, strerror(errno));
}

motif_status file_read(Arena *arena, const char *path, size_t limit, Bytes *contents) {
    struct stat about;
    if (stat(path, &about) != 0)
        return fail_to("read", path);
    if (!S_ISREG(about.st_mode))
        return error_set(MOTIF_ERROR_FILE, "cannot read '%s': it is not a regular file", path);
    if ((uint64_t)about.st_size > limit)
        return error_set(MOTIF_ERROR_FILE, "cannot read '%s': it is over %zu bytes long", path,
                         limit);
    // Allocating may unwind, so it comes before the file is opened.
    char *data = arena_alloc(arena, (size_t)about.st_size + 1, 1);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_to("read", path);
    *contents = (Bytes){data, fread(data, 1, (size_t)about.st_size, file)};
    motif_status status = ferror(file) ? fail_to("read", path) : MOTIF_OK;
    fclose(file);
    return status;
}

static bool write_new(const char *path, Bytes contents) {
    FILE *file = fopen(path, "wbxe");
    if (!file)
        return false;
    bool written = fwrite(contents.data, 1, contents.size, file) == contents.size;
    return fclose(file) == 0 && written;
}

motif_status file_replace(const char *path, Bytes contents) {
    // Renaming would put a plain file in the place of a device, a pipe or a link.
    struct stat about;
    char target[PATH_MAX];
    bool exists = stat(path, &about) == 0;
    if (exists && !S_ISREG(about.st_mode))
        return error_set(MOTIF_ERROR_FILE, "cannot write '%s': it is not a regular file", path);
    if (exists && realpath(path, target))
        path = target;
    // The process, the thread's stack and the time make the name unique. mkstemp would ignore the
    // user's umask.
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char temporary[PATH_MAX + 64];
    snprintf(temporary, sizeof temporary, "%s.%x-%zx-%lx.tmp", path, (unsigned)getpid(),
             (size_t)&now, (unsigned long)now.tv_nsec);
    if (write_new(temporary, contents) && rename(temporary, path) == 0)
        return MOTIF_OK;
    motif_status status = fail_to("write", path);
    unlink(temporary);
    return status;
}

void file_make_parents(char *path, unsigned mode) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}
