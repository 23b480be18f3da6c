// What follows the key in a cache entry. It is stored with the right key and checksum, and then
// looked up for a launch on `check`, whose code is IR text: so this covers the IR's reader too.
#include "fuzzing.h"

#include "base/file.h"
#include "jit/cache.h"

#include <glob.h>
#include <stdlib.h>

static Arena lasting;
static Launch launch;
static const char *path;
static Bytes key;

static void find_entry(Arena *arena, void *context) {
    (void)context;
    glob_t found;
    if (glob(arena_format(arena, "%s/*-0*", cache_folder(arena)), 0, NULL, &found) != 0)
        arena_fail(arena, MOTIF_ERROR_FILE, "the kernel was not cached");
    path = arena_string(arena, found.gl_pathv[0]);
    globfree(&found);
    Bytes file;
    arena_check(arena, file_read(arena, path, 1 << 20, &file));
    Codec reader = codec_unseal(arena, file, &cache_entry_kind);
    key = codec_peek_bytes(&reader);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    if (!getenv("MOTIF_CACHE_DIR"))
        require(error_set(MOTIF_ERROR_VALUE, "set MOTIF_CACHE_DIR to a folder to empty"));
    motif_device *device;
    motif_program *program;
    Loaded *variant;
    require(motif_cache_clear());
    require(motif_device_get("check", &device));
    require(motif_load(KERNEL, NULL, &program));
    require(begin_any_launch(&launch, motif_program_kernel_at(program, 0), device));
    require(launch_choose(&launch, &variant));
    require(arena_run(&lasting, find_entry, NULL));
    return 0;
}

static void store(Arena *arena, void *context) {
    const Bytes *rest = context;
    Codec writer = codec_writer(arena);
    codec_bytes(&writer, &key);
    text_append(&writer.written, rest->data, rest->size);
    arena_check(arena, file_replace(path, codec_seal(&writer, &cache_entry_kind)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    require(arena_run_once(store, &(Bytes){data, size}));
    Loaded *loaded = cache_load(&launch, SPECULATE_VALUES);
    if (loaded) {
        rehearse(&launch, &loaded->artifact);
        loaded_destroy(loaded);
    }
    return 0;
}
