// The verbs that read kernels and run none: check, emit, build and inspect.
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// The kernels of the request's files, or those of them that it names.
typedef struct {
    motif_program **programs;
    motif_kernel **kernels;
    uint32_t program_count, count;
} Selection;

static motif_status load(const Request *request, const char *file, motif_program **program) {
    motif_source settings = {.defines = request->defines,
                             .include_dirs = request->include_dirs,
                             .options = request->options};
    return motif_load(file, &settings, program);
}

static const char *name_of(const motif_kernel *kernel) {
    return motif_kernel_describe(kernel)->name;
}

// A vertex or fragment function has to be named, as it can only be emitted.
static bool is_wanted(const Request *request, const motif_kernel *kernel) {
    for (const char **name = request->kernels; *name; name++)
        if (strcmp(*name, name_of(kernel)) == 0)
            return true;
    return !*request->kernels && !motif_kernel_describe(kernel)->stage;
}

// On failure the list is as it was.
static bool make_room(void *list, uint32_t count) {
    void *grown = realloc(*(void **)list, (count + 1) * sizeof(void *));
    if (grown)
        *(void **)list = grown;
    return grown;
}

static int add_file(const Request *request, const char *file, Selection *s) {
    if (!make_room((void *)&s->programs, s->program_count))
        return complain(FAILED, "out of memory");
    if (load(request, file, &s->programs[s->program_count]) != MOTIF_OK)
        return report_failure();
    const motif_program *program = s->programs[s->program_count++];
    motif_kernel *kernel;
    for (uint32_t i = 0; (kernel = motif_program_kernel_at(program, i)) != NULL; i++) {
        if (!make_room((void *)&s->kernels, s->count))
            return complain(FAILED, "out of memory");
        if (is_wanted(request, kernel))
            s->kernels[s->count++] = kernel;
    }
    return SUCCEEDED;
}

// Release the selection even if this fails.
static int select_kernels(const Request *request, Selection *s) {
    *s = (Selection){0};
    for (const char **file = request->files; *file; file++)
        if (add_file(request, *file, s) != SUCCEEDED)
            return FAILED;
    for (const char **name = request->kernels; *name; name++) {
        uint32_t at = 0;
        while (at < s->count && strcmp(name_of(s->kernels[at]), *name) != 0)
            at++;
        if (at == s->count)
            return complain(FAILED, "there is no kernel called '%s'; `motif inspect` lists them",
                            *name);
    }
    return s->count ? SUCCEEDED : complain(FAILED, "'%s' has no kernel", *request->files);
}

static void selection_release(Selection *s) {
    for (uint32_t i = 0; i < s->program_count; i++)
        motif_program_release(s->programs[i]);
    free((void *)s->programs);
    free((void *)s->kernels);
}

int for_each_kernel(const Request *request, int (*act)(const Request *, motif_kernel *)) {
    Selection selection;
    int status = select_kernels(request, &selection);
    for (uint32_t i = 0; status == SUCCEEDED && i < selection.count; i++)
        status = act(request, selection.kernels[i]);
    selection_release(&selection);
    return status;
}

int check_files(const Request *request) {
    int status = SUCCEEDED;
    for (const char **file = request->files; *file; file++) {
        motif_program *program = NULL;
        if (load(request, *file, &program) != MOTIF_OK)
            status = report_failure();
        motif_program_release(program);
    }
    return status;
}

static int write_code(const char *path, motif_text code) {
    FILE *file = path ? fopen(path, "wb") : stdout;
    bool written = file && fwrite(code.data, 1, code.size, file) == code.size;
    if (file && path)
        written &= fclose(file) == 0;
    return written ? SUCCEEDED
                   : complain(FAILED, "cannot write '%s': %s", path ?: "the code", strerror(errno));
}

static bool writes_an_input(const Request *request) {
    struct stat output, input;
    if (!request->output || stat(request->output, &output) != 0)
        return false;
    for (const char **file = request->files; *file; file++)
        if (stat(*file, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return true;
    return false;
}

static int emit_kernel(const Request *request, motif_kernel *kernel) {
    motif_text code;
    if (motif_emit(kernel, &(motif_emit_config){*request->targets, request->optimized}, &code) !=
        MOTIF_OK)
        return report_failure();
    int status = write_code(request->output, code);
    motif_free(code.data);
    return status;
}

int emit_code(const Request *request) {
    if (!request->targets[0] || request->targets[1])
        return complain(MISUSED,
                        "emit needs one --target: glsl, spirv, ptx, cuda, opencl, metal, c or ir");
    if (writes_an_input(request))
        return complain(MISUSED, "'%s' is the source, and is left alone; choose another path",
                        request->output);
    Selection s;
    int status = select_kernels(request, &s);
    if (status == SUCCEEDED && s.count > 1 &&
        (request->output || strcmp(*request->targets, "spirv") == 0))
        status = complain(
            MISUSED,
            "a file of code holds one kernel, and there are %u; choose one, as in --kernel %s",
            s.count, name_of(s.kernels[0]));
    for (uint32_t i = 0; status == SUCCEEDED && i < s.count; i++) {
        fputs(i ? "\n" : "", stdout);
        status = emit_kernel(request, s.kernels[i]);
    }
    selection_release(&s);
    return status;
}

int build_files(const Request *request) {
    if (!request->output)
        return complain(MISUSED, "build needs -o and a path to write to");
    motif_export_config config = {request->format, request->output,
                                  *request->targets ? request->targets : NULL, request->package};
    Selection s;
    int status = select_kernels(request, &s);
    if (status == SUCCEEDED && motif_export(s.kernels, s.count, &config) != MOTIF_OK)
        status = report_failure();
    selection_release(&s);
    return status;
}

static void print_parameter(const motif_parameter *parameter) {
    const char *type = parameter->type ? parameter->type->name : "";
    fputs(parameter->name, stdout);
    switch (parameter->kind) {
    case MOTIF_PARAMETER_VALUE: printf(": %s", type); break;
    case MOTIF_PARAMETER_LOCAL: printf(": local %s", type); break;
    case MOTIF_PARAMETER_CONSTANT: fputs(": Const", stdout); break;
    case MOTIF_PARAMETER_BUFFER:
        if (parameter->image)
            printf(": Image[%s, \"%s\"]", type, motif_image_kind_name(parameter->image));
        else
            printf(parameter->rank > 1 ? ": Buffer[%s, %u]" : ": Buffer[%s]", type,
                   parameter->rank);
        if (parameter->read || parameter->written) // a generic kernel's are not known
            printf(" %s%s", parameter->read ? "in" : "", parameter->written ? "out" : "");
        break;
    default: break;
    }
}

static void print_signature(const motif_kernel_info *kernel) {
    printf("%s(", kernel->name);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        fputs(i ? ", " : "", stdout);
        print_parameter(&kernel->parameters[i]);
    }
    puts(")");
}

int inspect_files(const Request *request) {
    Selection s;
    int status = select_kernels(request, &s);
    for (uint32_t i = 0; status == SUCCEEDED && i < s.count; i++)
        print_signature(motif_kernel_describe(s.kernels[i]));
    for (uint32_t i = 0; status == SUCCEEDED && i < s.program_count; i++) {
        motif_text contents;
        if (motif_archive_describe(s.programs[i], &contents) == MOTIF_OK) {
            printf("\n%s", contents.data);
            motif_free(contents.data);
        }
    }
    selection_release(&s);
    return status;
}
