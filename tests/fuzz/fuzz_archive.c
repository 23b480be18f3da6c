// The body of an archive, which is given a right header and checksum so that the reader sees it.
// What opens is described, and made ready to launch. Its code, which only a driver reads, is not
// run.
#include "fuzzing.h"

#include "artifact/packing.h"
#include "runtime/archive.h"

#include <stdlib.h>
#include <string.h>

static void rehearse_kernel(motif_kernel *kernel) {
    const ArchivedKernel *archived = kernel->instances->details;
    Launch launch;
    if (accepted(begin_any_launch(&launch, kernel, NULL)) && !kernel->instances->sequence)
        EACH (variant, archived->variants) {
            archive_runs_on(&variant->artifact, &archived->variants.items[0].artifact.target);
            rehearse(&launch, &variant->artifact);
        }
    launch_end(&launch);
}

static void open_as(Arena *arena, const Bytes *body, bool packed) {
    Codec writer = codec_writer(arena);
    text_append(&writer.written, body->data, body->size);
    Bytes file = codec_seal(
        &writer, &(FileKind){archive_kind.magic, archive_kind.version, .packed = packed});
    motif_program *program;
    if (!accepted(motif_archive_open(file.data, file.size, &program)))
        return;
    motif_text description;
    require(motif_archive_describe(program, &description));
    motif_free(description.data);
    EACH (kernel, program->declared)
        rehearse_kernel(*kernel);
    motif_program_release(program);
}

// The bytes stand for the contents, and then for their compressed form.
static void open_sealed(Arena *arena, void *context) {
    const Bytes *body = context;
    open_as(arena, body, true);
    open_as(arena, body, false);
    if (body->size % 64 != 0)
        return; // packing is slow
    Bytes again = bytes_unpack(arena, bytes_pack(arena, *body));
    if (!again.data || again.size != body->size || memcmp(again.data, body->data, again.size) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    motif_program *program;
    if (accepted(motif_archive_open(data, size, &program)))
        motif_program_release(program);
    require(arena_run_once(open_sealed, &(Bytes){data, size}));
    return 0;
}
