// Cache entries. The key is everything that a variant's code depends on but the launch: the build,
// the device, its driver, the level of speculation and the kernel's IR. It is stored whole and
// compared, and its hash only names the files. A key has a few slots, and a launch takes the first
// whose condition and preference it meets.
#include "jit/cache.h"

#include "artifact/codec.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/setting.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_ENTRY_BYTES = 256 << 20 };

const FileKind cache_entry_kind = {"\x89MOTIFC\n", 1, "a cache entry"};

typedef struct {
    Launch *launch;
    Speculation speculation;
    const Loaded *storing;

    const char *folder;
    Bytes key;
    uint64_t hash;

    // The entry that was last read, and whether it serves the launch.
    const char *path;
    Arena arena;
    Bytes file, binary;
    Artifact artifact;
    bool serves;

    Loaded *loaded;
} Lookup;

static void make_key(Arena *arena, Lookup *lookup) {
    const Launch *launch = lookup->launch;
    const motif_device *device = launch->device;
    const motif_options *options = &launch->kernel->info.options;
    Text key = {.arena = arena};
    text_format(&key, "%s\n%s\n%s\n%s\n%d %d %d %d %u %u %u\n", embedded_build_id,
                device->info.backend, device->info.name, device->info.driver, lookup->speculation,
                options->math, options->no_optimize, options->no_checks, options->local_size[0],
                options->local_size[1], options->local_size[2]);
    text_append(&key, &device->details.target, sizeof(Target));
    text_put(&key, ((const Lowered *)launch->instance->details)->text);
    lookup->key = text_bytes(&key);
    lookup->hash = hash_bytes(key.data, key.size);
    lookup->folder = cache_folder(arena);
}

static void read_entry(Arena *arena, void *context) {
    Lookup *lookup = context;
    Codec codec = codec_unseal(arena, lookup->file, &cache_entry_kind);
    Bytes key = codec_peek_bytes(&codec);
    codec_expect(&codec,
                 key.size == lookup->key.size && memcmp(key.data, lookup->key.data, key.size) == 0,
                 "key");
    lookup->artifact = (Artifact){0};
    codec_artifact(&codec, &lookup->artifact, lookup->launch->instance->signature);
    lookup->binary = codec_peek_bytes(&codec);
    Fit fit;
    arena_check(arena, launch_fit(lookup->launch, &lookup->artifact, 0, &fit));
    lookup->serves = fit >= (lookup->speculation == SPECULATE_NOTHING ? FIT_RIGHT : FIT_PREFERRED);
}

// Leaves `path` at the entry that serves the launch, else at a free or damaged slot, else at any.
static void search(Arena *arena, Lookup *lookup) {
    make_key(arena, lookup);
    const char *vacant = NULL;
    for (uint32_t slot = 0; slot < VARIANTS_PER_LEVEL; slot++) {
        lookup->path = cache_entry_path(arena, lookup->folder, lookup->hash, slot);
        arena_release(&lookup->arena);
        bool sound = access(lookup->path, F_OK) == 0 &&
                     file_read(arena, lookup->path, MAX_ENTRY_BYTES, &lookup->file) == MOTIF_OK &&
                     arena_run(&lookup->arena, read_entry, lookup) == MOTIF_OK;
        if (lookup->serves)
            return;
        if (!sound && !vacant)
            vacant = lookup->path;
    }
    lookup->path = vacant ? vacant
                          : cache_entry_path(arena, lookup->folder, lookup->hash,
                                             cache_random() % VARIANTS_PER_LEVEL);
}

static void load(Arena *arena, void *context) {
    Lookup *lookup = context;
    search(arena, lookup);
    if (!lookup->serves)
        return;
    Loadable loadable = {lookup->launch->instance->signature->name, &lookup->artifact,
                         lookup->speculation, lookup->binary, .arena = &lookup->arena};
    arena_check(arena, loaded_create(lookup->launch->device, &loadable, &lookup->loaded));
    utimensat(AT_FDCWD, lookup->path, NULL, 0); // trimming takes the least recently used
}

// These settings change the code, and are no part of the key.
static bool schedule_is_forced(void) {
    return setting("MOTIF_SCHEDULE") || setting("MOTIF_TILES") || setting("MOTIF_CHECK_SCHEDULED");
}

// Someone who asks for the compiler's dumps wants it to run.
Loaded *cache_load(Launch *launch, Speculation speculation) {
    Lookup lookup = {launch, speculation};
    if (!setting("MOTIF_DUMP_DIR") && !schedule_is_forced())
        arena_run_once(load, &lookup);
    arena_release(&lookup.arena);
    return lookup.loaded;
}

static void store(Arena *arena, void *context) {
    Lookup *lookup = context;
    search(arena, lookup);
    const Loaded *variant = lookup->storing;
    const Backend *backend = variant->device->backend;
    Artifact artifact = variant->artifact;
    Bytes binary = backend->program_binary ? backend->program_binary(variant->program) : (Bytes){0};
    Codec codec = codec_writer(arena);
    codec_bytes(&codec, &lookup->key);
    codec_artifact(&codec, &artifact, lookup->launch->instance->signature);
    codec_bytes(&codec, &binary);
    Bytes file = codec_seal(&codec, &cache_entry_kind);
    arena_check(arena, file_replace(lookup->path, file));
    cache_trim(arena, lookup->folder, file.size);
}

void cache_store(Launch *launch, const Loaded *variant) {
    Lookup lookup = {launch, variant->grade, variant};
    if (variant->runner == variant->device && !schedule_is_forced())
        arena_run_once(store, &lookup);
    arena_release(&lookup.arena);
}
