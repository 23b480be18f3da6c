#include "compile/dump.h"

#include "base/file.h"
#include "base/setting.h"

#include <inttypes.h>

static void dump_code(Arena *arena, const char *folder, const Artifact *artifact) {
    static const char *const suffixes[CODE_FORMAT_COUNT] = {"ir", "c",     "spv",  "ptx",
                                                            "cl", "metal", "comp", "cu"};
    Bytes code = artifact->code;
    const char *path =
        arena_format(arena, "%s/%s-%016" PRIx64 ".%s", folder, artifact->entry,
                     hash_bytes(code.data, code.size), suffixes[artifact->target.format]);
    arena_check(arena, file_replace(path, code));
}

typedef struct {
    const IrFunction *kernel;
    VariantRequest request;
} Foreign;

static void compile_foreign(Arena *arena, void *context) {
    const Foreign *foreign = context;
    compile_variant(arena, foreign->kernel, &foreign->request);
}

// What the interpreter runs is also dumped in the two languages that need no device to be checked,
// unless they refuse it.
static void dump_foreign_code(Arena *arena, const IrFunction *kernel, VariantRequest request) {
    static const CodeFormat formats[] = {CODE_PTX, CODE_GLSL};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        request.target = compile_typical_target(formats[i]);
        request.as_written = formats[i] == CODE_GLSL;
        request.speculation = SPECULATE_VALUES;
        if (arena_run_once(compile_foreign, &(Foreign){kernel, request}) == MOTIF_ERROR_INTERNAL)
            arena_unwind(arena);
    }
}

void dump_variant(Arena *arena, const IrFunction *kernel, const VariantRequest *request,
                  const Artifact *artifact) {
    const char *folder = setting("MOTIF_DUMP_CODE");
    if (!folder)
        return;
    dump_code(arena, folder, artifact);
    if (request->target.format == CODE_IR && request->sample)
        dump_foreign_code(arena, kernel, *request);
}
