// Finds the maths library's functions. Only the file that defines one is parsed, and only that
// function is lowered. maths/real.cl says how the files are written.
#include "compile/maths.h"

#include "base/embedded.h"
#include "base/map.h"
#include "front/c/preprocess.h"
#include "front/front.h"

#define FOLDER "compile/maths/"
#define NATIVE "native_"

typedef struct {
    IrUnit *unit;
    Map modules[2], functions[2]; // by name, for f32 and for f64
} Library;

void *maths_library(IrUnit *unit) {
    Library *library = NEW(unit->arena, Library);
    library->unit = unit;
    return library;
}

// The library calls its own functions by their plain names, so only a definition has the prefix.
static const EmbeddedFile *file_defining(Arena *arena, const char *function) {
    const char *head = arena_format(arena, "%s(", function);
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (strncmp(file->path, FOLDER, strlen(FOLDER)) == 0 && strstr(file->text, head))
            return file;
    return NULL;
}

static const Module *module_of(Library *library, const EmbeddedFile *file, bool is_f64) {
    const IrUnit *unit = library->unit;
    const Module *module = map_get(&library->modules[is_f64], file->path);
    if (module)
        return module;
    bool has_fma = unit->target.features & HAS_FMA;
    const char *defines[] = {
        is_f64 ? "BITS=64" : "BITS=32", has_fma ? "HAS_FMA=1" : "HAS_FMA=0",
        has_fma && unit->options.math != MOTIF_MATH_EXACT ? "FUSED=1" : "FUSED=0", NULL};
    module = front_parse(
        unit->arena, &(motif_source){.text = file->text,
                                     .file = arena_format(unit->arena, C_EMBEDDED "%s", file->path),
                                     .defines = defines});
    map_set(unit->arena, &library->modules[is_f64], file->path, (void *)module);
    return module;
}

static const IrFunction *function_named(Library *library, const char *name, bool is_f64) {
    Arena *arena = library->unit->arena;
    IrFunction *function = map_get(&library->functions[is_f64], name);
    const EmbeddedFile *file = function ? NULL : file_defining(arena, name);
    if (file) {
        function = front_lower_helper(arena, module_of(library, file, is_f64), name);
        function = simplify_control(promote_private(function));
        map_set(arena, &library->functions[is_f64], name, function);
    }
    return function;
}

static bool may_approximate(const IrUnit *unit, bool asked) {
    bool is_gpu = unit->target.format != CODE_C && unit->target.format != CODE_IR;
    return is_gpu && (unit->options.math == MOTIF_MATH_FAST ||
                      (asked && unit->options.math != MOTIF_MATH_EXACT));
}

const IrFunction *maths_find(void *context, const char *callee, const IrType *types,
                             uint32_t count) {
    Library *library = context;
    Arena *arena = library->unit->arena;
    bool is_f64 = count && types[0] == MOTIF_F64,
         asked = strncmp(callee, NATIVE, strlen(NATIVE)) == 0;
    callee += asked ? strlen(NATIVE) : 0;
    const IrFunction *function = NULL;
    if (!is_f64 && may_approximate(library->unit, asked))
        function =
            function_named(library, arena_format(arena, "maths_" NATIVE "%s", callee), false);
    return function ? function
                    : function_named(library, arena_format(arena, "maths_%s", callee), is_f64);
}
