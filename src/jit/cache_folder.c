// The cache's folder: where it is, who may write to it, and how large it grows. Entries hold code
// that is run, so they are in a folder of their own that only this user can write.
#include "jit/cache.h"

#include "base/file.h"
#include "base/setting.h"

#include <motif/compiler.h>

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_MEGABYTES = 256 };

typedef struct {
    const char *path;
    uint64_t bytes;
    time_t used;
} Entry;

typedef struct {
    LIST(Entry) entries;
    uint64_t bytes;
} Listing;

static char *root_folder(Arena *arena) {
    const char *chosen = setting("MOTIF_CACHE_DIR"), *caches = setting("XDG_CACHE_HOME");
    const char *home = setting("HOME");
    if (chosen)
        return arena_string(arena, chosen);
    if (caches && *caches == '/')
        return arena_format(arena, "%s/motif", caches);
    if (!home)
        arena_fail(arena, MOTIF_ERROR_FILE, "there is no cache: set HOME or MOTIF_CACHE_DIR");
    return arena_format(arena, "%s/.cache/motif", home);
}

static char *entries_folder(Arena *arena) {
    return arena_format(arena, "%s/kernels", root_folder(arena));
}

static uint64_t limit_bytes(void) {
    const char *chosen = setting("MOTIF_CACHE_MB");
    uint64_t megabytes = chosen ? strtoull(chosen, NULL, 10) : 0;
    return (megabytes && megabytes <= UINT32_MAX ? megabytes : DEFAULT_MEGABYTES) << 20;
}

const char *cache_folder(Arena *arena) {
    char *folder = entries_folder(arena);
    if (access(folder, F_OK) != 0)
        file_make_parents(arena_format(arena, "%s/", folder), 0700);
    struct stat about;
    if (lstat(folder, &about) != 0 || !S_ISDIR(about.st_mode) || about.st_uid != geteuid() ||
        about.st_mode & (S_IWGRP | S_IWOTH))
        arena_fail(arena, MOTIF_ERROR_FILE, "'%s' is not a private folder", folder);
    return folder;
}

const char *cache_entry_path(Arena *arena, const char *folder, uint64_t hash, uint32_t slot) {
    return arena_format(arena, "%s/%016llx-%u.kernel", folder, (unsigned long long)hash, slot);
}

uint32_t cache_random(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint32_t)(hash_bytes(&now, sizeof now) >> 32);
}

typedef struct {
    DIR *open;
    const char *folder;
    Listing listing;
} Reading;

// Files that a killed process left half written have such names too.
static void read_folder(Arena *arena, void *context) {
    Reading *reading = context;
    for (struct dirent *file; (file = readdir(reading->open));) {
        const char *path = arena_format(arena, "%s/%s", reading->folder, file->d_name);
        struct stat about;
        if (fnmatch("*-[0-9].kernel*", file->d_name, 0) != 0 || stat(path, &about) != 0)
            continue;
        Entry entry = {path, (uint64_t)about.st_size, about.st_mtime};
        PUSH(arena, reading->listing.entries, entry);
        reading->listing.bytes += entry.bytes;
    }
}

static Listing list_entries(Arena *arena, const char *folder) {
    Reading reading = {opendir(folder), folder};
    if (!reading.open && errno != ENOENT)
        arena_fail(arena, MOTIF_ERROR_FILE, "cannot read '%s': %s", folder, strerror(errno));
    if (reading.open) {
        motif_status status = arena_run(arena, read_folder, &reading);
        closedir(reading.open);
        arena_check(arena, status);
    }
    return reading.listing;
}

static int by_use(const void *a, const void *b) {
    time_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
    return (first > second) - (first < second);
}

// Listing the folder at every write would take time in proportion to its size, and processes share
// no counter. So it is listed by chance, once for each 128th of the limit that is written, and
// trimmed well before it is full.
void cache_trim(Arena *arena, const char *folder, size_t added) {
    uint64_t limit = limit_bytes();
    if (cache_random() % (limit / 128) >= added)
        return;
    Listing listing = list_entries(arena, folder);
    if (listing.bytes <= limit / 8 * 7)
        return;
    qsort(listing.entries.items, listing.entries.count, sizeof(Entry), by_use);
    EACH (entry, listing.entries)
        if (listing.bytes > limit / 4 * 3 && unlink(entry->path) == 0)
            listing.bytes -= entry->bytes;
}

static void describe(Arena *arena, void *context) {
    motif_cache_info *info = context;
    Listing listing = list_entries(arena, entries_folder(arena));
    snprintf(info->directory, sizeof info->directory, "%s", root_folder(arena));
    info->entries = listing.entries.count;
    info->bytes = listing.bytes;
    info->limit_bytes = limit_bytes();
}

motif_status motif_cache_describe(motif_cache_info *info) {
    return arena_run_once(describe, info);
}

static void clear(Arena *arena, void *context) {
    (void)context;
    Listing listing = list_entries(arena, entries_folder(arena));
    EACH (entry, listing.entries)
        if (unlink(entry->path) != 0 && errno != ENOENT)
            arena_fail(arena, MOTIF_ERROR_FILE, "cannot remove '%s': %s", entry->path,
                       strerror(errno));
}

motif_status motif_cache_clear(void) {
    return arena_run_once(clear, NULL);
}
