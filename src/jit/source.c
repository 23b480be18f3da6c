// Programs from source text.
#include "jit/jit.h"

#include "base/file.h"
#include "ir/text.h"
#include "jit/shader.h"
#include "runtime/sequence.h"

#include <motif/compiler.h>

#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 64 << 20 };

const Provider jit_provider = {jit_instance, jit_variant};

motif_status jit_require_source(const motif_kernel *kernel, const char *action) {
    if (kernel->program->provider == &jit_provider)
        return MOTIF_OK;
    return error_set(
        MOTIF_ERROR_VALUE, "cannot %s '%s': %s", action, kernel->info.name,
        kernel_is_sequence(kernel)
            ? "it is a sequence of launches, which chooses its own schedule and options"
            : "it was not compiled from source here");
}

typedef struct {
    const motif_kernel *kernel;
    const Given *given;
    Instance *instance;
} Lowering;

static void lower(Arena *arena, void *context) {
    const Lowering *job = context;
    const motif_kernel *kernel = job->kernel;
    Lowered *lowered = NEW(arena, Lowered);
    const motif_name *names =
        job->given ? given_keep(arena, job->given, kernel->info.parameter_count, lowered) : NULL;
    const IrFunction *function = compile_kernel(arena, kernel->program->details, kernel->index,
                                                &kernel->info.options, names);
    lowered->text = ir_print(function);
    job->instance->function = function;
    job->instance->signature = &function->unit->signature;
    job->instance->details = lowered;
}

motif_status jit_lower(motif_kernel *kernel, const Given *given, Instance **result) {
    Instance *instance;
    TRY(instance_create(&instance));
    motif_status status = arena_run(&instance->arena, lower, &(Lowering){kernel, given, instance});
    if (status != MOTIF_OK) {
        instance_destroy(instance);
        return status;
    }
    PUBLISH(kernel->instances, instance);
    *result = instance;
    return MOTIF_OK;
}

// A kernel that is not generic is lowered at once, which finds its errors and what it writes.
static motif_status complete_kernel(motif_kernel *kernel) {
    if (kernel->generic)
        return MOTIF_OK;
    Instance *instance;
    TRY(jit_lower(kernel, NULL, &instance));
    kernel->info.parameters = instance->signature->parameters;
    return MOTIF_OK;
}

static void declare_kernel(motif_program *program, KernelDeclaration declared) {
    motif_kernel *kernel = program_declare(program);
    kernel->info = (motif_kernel_info){declared.name, declared.options, declared.parameter_count,
                                       declared.parameters, declared.stage};
    for (uint32_t i = 0; i < declared.parameter_count; i++)
        kernel->generic |= declared.parameters[i].kind >= MOTIF_PARAMETER_CONSTANT;
    arena_check(&program->arena, complete_kernel(kernel));
}

static void parse(motif_program *program, const void *source) {
    const Module *module = front_parse(&program->arena, source);
    program->details = module;
    for (uint32_t i = 0; i < front_kernel_count(module); i++)
        declare_kernel(program, front_kernel(&program->arena, module, i));
}

static motif_status check_options(const motif_options *options) {
    if ((unsigned)options->math > MOTIF_MATH_FAST)
        return error_set(MOTIF_ERROR_VALUE, "%d is not a motif_math", (int)options->math);
    return MOTIF_OK;
}

motif_status motif_compile(const motif_source *source, motif_program **program) {
    if (!source->text)
        return error_set(MOTIF_ERROR_VALUE, "the source has no text");
    TRY(check_options(&source->options));
    if (source->language == MOTIF_LANGUAGE_GLSL || source->language == MOTIF_LANGUAGE_SPIRV)
        return shader_compile(source, program);
    return program_create(&jit_provider, parse, source, program);
}

static bool ends_with(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

typedef struct {
    motif_source source;
    motif_program **program;
} Loading;

static void load(Arena *arena, void *context) {
    Loading *loading = context;
    Bytes text;
    arena_check(arena, file_read(arena, loading->source.file, MAX_FILE_BYTES, &text));
    loading->source.text = text.data;
    loading->source.size = text.size;
    arena_check(arena, motif_compile(&loading->source, loading->program));
}

motif_status motif_load(const char *path, const motif_source *settings, motif_program **program) {
    if (ends_with(path, ".motif"))
        return motif_archive_load(path, program);
    static const struct {
        const char *suffix;
        motif_language language;
    } kinds[] = {{".py", MOTIF_LANGUAGE_PYTHON}, {".cl", MOTIF_LANGUAGE_C},
                 {".c", MOTIF_LANGUAGE_C},       {".comp", MOTIF_LANGUAGE_GLSL},
                 {".glsl", MOTIF_LANGUAGE_GLSL}, {".spv", MOTIF_LANGUAGE_SPIRV}};
    size_t kind = 0;
    while (!ends_with(path, kinds[kind].suffix))
        if (++kind == COUNT_OF(kinds))
            return error_set(MOTIF_ERROR_VALUE,
                             "cannot load '%s': its name must end with .py, .cl, .c, .comp, .glsl, "
                             ".spv or .motif",
                             path);
    motif_source source = {.language = kinds[kind].language, .file = path};
    if (settings) {
        source.defines = settings->defines;
        source.include_dirs = settings->include_dirs;
        source.options = settings->options;
    }
    return arena_run_once(load, &(Loading){source, program});
}

static bool same_options(const motif_options *a, const motif_options *b) {
    return memcmp(a->local_size, b->local_size, sizeof a->local_size) == 0 && a->math == b->math &&
           a->no_optimize == b->no_optimize && a->no_checks == b->no_checks &&
           a->resident_groups == b->resident_groups;
}

motif_status motif_kernel_with_options(motif_kernel *kernel, const motif_options *options,
                                       motif_kernel **result) {
    motif_program *program = kernel->program;
    for (*result = program->kernels; *result; *result = (*result)->next)
        if ((*result)->index == kernel->index && same_options(&(*result)->info.options, options))
            return MOTIF_OK;
    TRY(jit_require_source(kernel, "change the options of"));
    TRY(check_options(options));
    motif_kernel *other;
    TRY(kernel_create(program, kernel->index, &other));
    other->info = kernel->info;
    other->info.options = *options;
    other->generic = kernel->generic;
    other->overlap = kernel->overlap;
    motif_status status = complete_kernel(other);
    if (status != MOTIF_OK) {
        kernel_destroy(other);
        return status;
    }
    PUBLISH(program->kernels, other);
    *result = other;
    return MOTIF_OK;
}

void motif_free(void *data) {
    free(data);
}
