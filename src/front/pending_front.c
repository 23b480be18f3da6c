#include "front/builtin.h"

__attribute__((weak)) void c_parse(Arena *arena, Module *module, const SourceFile *file,
                                   const motif_source *source) {
    (void)module, (void)source;
    fail_at(arena, (Position){file, 1, 1}, "no C parser");
}

__attribute__((weak)) const Builtin *c_builtin_find(Arena *arena, const char *name) {
    (void)arena;
    (void)name;
    return NULL;
}
