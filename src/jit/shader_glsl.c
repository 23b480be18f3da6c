// GLSL to SPIR-V, by glslang's own program, so that Motif carries no second compiler.
#include "jit/shader.h"

#include "base/diagnostic.h"
#include "base/workspace.h"

#include <stdlib.h>
#include <string.h>

#ifndef MOTIF_WITH_SHADERC
typedef LIST(const char *) Words;

static void add_each(Arena *arena, Words *words, const char *flag, const char *const *values) {
    for (; values && *values; values++)
        PUSH(arena, *words, arena_format(arena, "%s%s", flag, *values));
}

static Words command_for(Arena *arena, const motif_source *source, const Workspace *space) {
    const char *slash = source->file ? strrchr(source->file, '/') : NULL;
    Words words = {0};
    add_each(arena, &words, "",
             (const char *[]){"glslangValidator", "--quiet", "--target-env", "vulkan1.1", NULL});
    add_each(arena, &words, "-D", source->defines);
    PUSH(arena, words,
         slash ? arena_format(arena, "-I%.*s/", (int)(slash - source->file), source->file) : "-I.");
    add_each(arena, &words, "-I", source->include_dirs);
    PUSH(arena, words, "-o");
    PUSH(arena, words, space->output);
    PUSH(arena, words, space->input);
    PUSH(arena, words, NULL);
    return words;
}

GlslOutcome glsl_translate(Arena *arena, const motif_source *source, Bytes text) {
    Translation job = {workspace_plan(arena, "shader.comp", "shader.spv"), .input = text};
    job.command = command_for(arena, source, &job.space).items;
    motif_status status = workspace_translate(arena, &job);
    if (status == MOTIF_ERROR_DEVICE)
        arena_fail(arena, MOTIF_ERROR_COMPILE,
                   "%s: error: GLSL needs glslangValidator (Debian's package glslang-tools), which "
                   "cannot be run: %s",
                   source->file ?: "<text>", motif_last_error()->message);
    arena_check(arena, status);
    return (GlslOutcome){job.output, job.refusal,
                         arena_format(arena, "ERROR: %s:", job.space.input)};
}
#endif

static _Noreturn void refuse(Arena *arena, const GlslOutcome *outcome, const SourceFile *file) {
    char *at = strstr(outcome->refusal, outcome->place);
    if (!at)
        arena_fail(arena, MOTIF_ERROR_COMPILE, "%s: error: %.2000s", file->name, outcome->refusal);
    uint32_t line = (uint32_t)strtoul(at + strlen(outcome->place), &at, 10);
    at += strspn(at, ": ");
    at += strncmp(at, "error: ", 7) == 0 ? 7 : 0;
    fail_at(arena, (Position){file, line, 1}, "%.*s", (int)strcspn(at, "\r\n"), at);
}

Bytes shader_from_glsl(Arena *arena, const motif_source *source) {
    size_t size = source->size ?: strlen(source->text);
    size_t mark = size >= 3 && memcmp(source->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    SourceFile file = {source->file ?: "<text>",
                       arena_copy(arena, source->text + mark, size - mark), 1};
    GlslOutcome outcome = glsl_translate(arena, source, (Bytes){file.text, size - mark});
    if (outcome.refusal)
        refuse(arena, &outcome, &file);
    return outcome.module;
}
