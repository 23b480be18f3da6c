// GLSL to SPIR-V by the shaderc library, for a build that can run no glslangValidator: a phone's.
// It takes macros, but has no files to include.
#include "jit/shader.h"

#ifdef MOTIF_WITH_SHADERC
#include <shaderc/shaderc.h>
#include <string.h>

typedef struct {
    shaderc_compilation_result_t result;
    GlslOutcome *outcome;
} Keeping;

static void keep(Arena *arena, void *context) {
    const Keeping *job = context;
    size_t size = shaderc_result_get_length(job->result);
    if (shaderc_result_get_compilation_status(job->result) == shaderc_compilation_status_success)
        job->outcome->module =
            (Bytes){arena_copy(arena, shaderc_result_get_bytes(job->result), size), size};
    else
        job->outcome->refusal = arena_string(arena, shaderc_result_get_error_message(job->result));
}

static void set_options(shaderc_compile_options_t options, const motif_source *source) {
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_1);
    shaderc_compile_options_set_suppress_warnings(options);
    for (const char *const *define = source->defines; define && *define; define++) {
        size_t size = strcspn(*define, "=");
        const char *value = (*define)[size] ? *define + size + 1 : "1";
        shaderc_compile_options_add_macro_definition(options, *define, size, value, strlen(value));
    }
}

GlslOutcome glsl_translate(Arena *arena, const motif_source *source, Bytes text) {
    GlslOutcome outcome = {.place = "shader.comp:"};
    Keeping job = {.outcome = &outcome};
    shaderc_compiler_t compiler = shaderc_compiler_initialize();
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    if (compiler && options) {
        set_options(options, source);
        job.result = shaderc_compile_into_spv(
            compiler, text.data, text.size, shaderc_compute_shader, "shader.comp", "main", options);
    }
    motif_status status = job.result ? arena_run(arena, keep, &job) : error_out_of_memory();
    shaderc_result_release(job.result);
    shaderc_compile_options_release(options);
    shaderc_compiler_release(compiler);
    arena_check(arena, status);
    return outcome;
}
#endif
