// Source text in LANGUAGE, through the parser and the whole compiler. No real file is read: every
// include and import finds what follows the input's first form feed.
#include "fuzzing.h"

#include <stdlib.h>
#include <string.h>

static Bytes other_file;

int fake_access(const char *path, int mode) __asm__("__wrap_access");
motif_status fake_read(Arena *arena, const char *path, size_t limit,
                       Bytes *contents) __asm__("__wrap_file_read");

int fake_access(const char *path, int mode) {
    (void)path, (void)mode;
    return other_file.data ? 0 : -1;
}

motif_status fake_read(Arena *arena, const char *path, size_t limit, Bytes *contents) {
    (void)limit;
    if (!other_file.data)
        return error_set(MOTIF_ERROR_FILE, "there is no '%s'", path);
    *contents = (Bytes){arena_copy(arena, other_file.data, other_file.size), other_file.size};
    return MOTIF_OK;
}

// The input's length picks the target, so that each run compiles once.
static void emit(motif_kernel *kernel, size_t choice) {
    static const char *const targets[] = {"ptx", "c", "spirv", "opencl", "metal", "glsl", "cuda"};
    motif_emit_config config = {targets[choice % COUNT_OF(targets)], choice % 4 != 0};
    motif_text code;
    if (accepted(motif_emit(kernel, &config, &code)))
        motif_free(code.data);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    return setenv("MOTIF_VERIFY", "1", 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *split = memchr(data, '\f', size);
    size_t own = split ? (size_t)(split - data) : size;
    other_file = split ? (Bytes){split + 1, size - own - 1} : (Bytes){0};
    motif_source source = {own ? (const char *)data : "", own, LANGUAGE, "input"};
    motif_program *program;
    if (!accepted(motif_compile(&source, &program)))
        return 0;
    if (program->declared.count)
        emit(LAST(program->declared), size);
    motif_program_release(program);
    return 0;
}
