// The words of the command line, and its help.
#include "cli/command.h"
#include "cli/cli.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// Every option has a letter, though only those in SHORT_OPTIONS can be given by it.
#define SHORT_OPTIONS "-:D:I:o:t:k:d:h"
#define SOURCE_OPTIONS "DImln"

static const struct option options[] = {{"define", 1, NULL, 'D'},
                                        {"include", 1, NULL, 'I'},
                                        {"output", 1, NULL, 'o'},
                                        {"target", 1, NULL, 't'},
                                        {"kernel", 1, NULL, 'k'},
                                        {"device", 1, NULL, 'd'},
                                        {"format", 1, NULL, 'f'},
                                        {"package", 1, NULL, 'p'},
                                        {"size", 1, NULL, 's'},
                                        {"grid", 1, NULL, 'g'},
                                        {"arg", 1, NULL, 'a'},
                                        {"math", 1, NULL, 'm'},
                                        {"local-size", 1, NULL, 'l'},
                                        {"json", 0, NULL, 'j'},
                                        {"optimized", 0, NULL, 'O'},
                                        {"no-optimize", 0, NULL, 'n'},
                                        {"clear", 0, NULL, 'c'},
                                        {"help", 0, NULL, 'h'},
                                        {0}};

typedef struct {
    const char *name;
    Verb *run;
    bool takes_files;
    const char *letters; // of its options
    const char *usage, *purpose, *details, *example;
} VerbInfo;

#define TRIAL_OPTIONS                                                                              \
    "  -d, --device NAME  such as cpu or vulkan:1; may be repeated\n"                              \
    "  --size N           the value of each integer, and the length of each axis (1024)\n"         \
    "  --arg NAME=VALUE   a number, or a buffer's shape such as 512x512; may be repeated\n"        \
    "  --grid XxY         where the kernel's guards do not give it\n"

static const VerbInfo verbs[] = {
    {"devices", list_devices, false, "j", "[--json]",
     "List the devices, and why any back end is missing", "", "--json"},
    {"emit", emit_code, true, SOURCE_OPTIONS "ktoO", "FILE --target T [-o OUT]",
     "Print or write generated code",
     "  -t, --target T     glsl, spirv, ptx, cuda, opencl, metal, c or ir\n"
     "  --optimized        what really runs, and not the kernel as written\n"
     "  -o, --output OUT   a file, instead of standard output\n",
     "kernels.py --target glsl --kernel vecadd"},
    {"check", check_files, true, SOURCE_OPTIONS, "FILE...", "Report errors as file:line:column", "",
     "kernels.py filters.cl -D RADIUS=3"},
    {"build", build_files, true, SOURCE_OPTIONS "ktofp", "FILE... --format F -o OUT",
     "Compile ahead of time",
     "  --format F         archive (a .motif file; the default), c (OUT.h and OUT.c), or android "
     "(a\n"
     "                     Gradle library module in the folder OUT)\n"
     "  --package NAME     the Kotlin package, or the prefix of the C functions\n"
     "  -t, --target T     only this of cpu, spirv, ptx, opencl and metal; may be repeated\n",
     "kernels.py --format c -o build/kernels"},
    {"inspect", inspect_files, true, SOURCE_OPTIONS "k", "FILE...",
     "List the kernels of a file, and the code in an archive", "", "kernels.motif"},
    {"explain", explain_kernels, true, SOURCE_OPTIONS "kdsag", "FILE",
     "Describe each kernel's schedule", TRIAL_OPTIONS, "matmul.cl --size 4096 --device cuda"},
    {"bench", bench_kernels, true, SOURCE_OPTIONS "kdsag", "FILE",
     "Time each kernel on each device", TRIAL_OPTIONS, "blur.py --size 2048 --arg radius=3"},
    {"cache", manage_cache, false, "c", "[--clear]", "Show the cache's place and size, or empty it",
     "", "--clear"}};

enum { VERB_COUNT = sizeof verbs / sizeof *verbs };

int complain(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("motif: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return status;
}

// A compile error starts with its own place, which editors look for.
int report_failure(void) {
    const motif_error *error = motif_last_error();
    fflush(stdout);
    if (error->status != MOTIF_ERROR_COMPILE || !error->line)
        return complain(FAILED, "%s", error->message);
    size_t size = strlen(error->message);
    fprintf(stderr, "%s%s", error->message, error->message[size - 1] == '\n' ? "" : "\n");
    return FAILED;
}

static int help(FILE *to) {
    fputs("Usage: motif VERB [FILE...] [OPTION...]\n\n", to);
    for (const VerbInfo *verb = verbs; verb < verbs + VERB_COUNT; verb++)
        fprintf(to, "  %-9s%s\n", verb->name, verb->purpose);
    fputs("\nExamples:\n", to);
    for (const VerbInfo *verb = verbs; verb < verbs + VERB_COUNT; verb++)
        fprintf(to, "  motif %s %s\n", verb->name, verb->example);
    fputs(
        "\n`motif VERB --help` lists a verb's options, and `motif --version` gives the version.\n",
        to);
    return to == stdout ? SUCCEEDED : MISUSED;
}

static int verb_help(const VerbInfo *verb) {
    printf("Usage: motif %s %s\n%s.\n\n%s", verb->name, verb->usage, verb->purpose, verb->details);
    if (strchr(verb->letters, 'k'))
        puts("  -k, --kernel NAME  only this kernel; may be repeated");
    if (verb->takes_files)
        puts("  -D NAME=VALUE      define a macro or a constant\n"
             "  -I DIR             look for includes here too\n"
             "  --math M           default, exact or fast\n"
             "  --local-size XxY   the size of a group\n"
             "  --no-optimize      one work-item per thread or lane, and no tiling\n\n"
             "A FILE is Python (.py), OpenCL C (.cl, .c), GLSL (.comp), SPIR-V (.spv) or an "
             "archive (.motif).");
    printf("Example: motif %s %s\n", verb->name, verb->example);
    return SUCCEEDED;
}

static void add(const char **list, const char *word) {
    while (*list)
        list++;
    *list = word;
}

static int set_math(Request *request, const char *word) {
    static const char *const names[] = {"default", "exact", "fast"};
    for (motif_math math = MOTIF_MATH_DEFAULT; math <= MOTIF_MATH_FAST; math++) {
        if (strcmp(word, names[math]) == 0) {
            request->options.math = math;
            return SUCCEEDED;
        }
    }
    return complain(MISUSED, "--math takes default, exact or fast, not '%s'", word);
}

static int set_local_size(Request *request, const char *word) {
    int64_t sizes[3];
    uint32_t count = read_sizes(word, sizes);
    for (uint32_t axis = 0; axis < 3; axis++)
        request->options.local_size[axis] = axis < count ? (uint32_t)sizes[axis] : 1;
    return count ? SUCCEEDED
                 : complain(MISUSED, "--local-size takes sizes such as 16x16, not '%s'", word);
}

static int set_option(Request *request, int letter, const char *word) {
    switch (letter) {
    case 'D': add(request->defines, word); break;
    case 'I': add(request->include_dirs, word); break;
    case 't': add(request->targets, word); break;
    case 'k': add(request->kernels, word); break;
    case 'd': add(request->devices, word); break;
    case 'a': add(request->values, word); break;
    case 'o': request->output = word; break;
    case 'f': request->format = word; break;
    case 'p': request->package = word; break;
    case 's': request->size = word; break;
    case 'g': request->grid = word; break;
    case 'j': request->json = true; break;
    case 'O': request->optimized = true; break;
    case 'n': request->options.no_optimize = true; break;
    case 'c': request->clear = true; break;
    case 'm': return set_math(request, word);
    case 'l': return set_local_size(request, word);
    default: add(request->files, word);
    }
    return SUCCEEDED;
}

static int run_verb(const VerbInfo *verb, int count, const char *const *words, Request *request) {
    optind = 0;
    for (int letter, at = 1;
         (letter = getopt_long(count, (char *const *)words, SHORT_OPTIONS, options, NULL)) != -1;
         at = optind) {
        if (letter == 'h')
            return verb_help(verb);
        if (letter == ':')
            return complain(MISUSED, "%s needs a value", words[at]);
        if (letter == 1 ? !verb->takes_files : !strchr(verb->letters, letter))
            return complain(MISUSED, "%s does not take '%s'; see `motif %s --help`", verb->name,
                            words[at], verb->name);
        if (set_option(request, letter, optarg) != SUCCEEDED)
            return MISUSED;
    }
    while (optind < count)
        add(request->files, words[optind++]);
    if (verb->takes_files && !*request->files)
        return complain(MISUSED, "%s needs a file, as in `motif %s %s`", verb->name, verb->name,
                        verb->example);
    return verb->run(request);
}

static int start_verb(const VerbInfo *verb, int count, const char *const *words) {
    Request request = {0};
    const char ***lists[] = {&request.files,   &request.defines, &request.include_dirs,
                             &request.targets, &request.kernels, &request.devices,
                             &request.values};
    size_t list_count = sizeof lists / sizeof *lists;
    const char **room = (const char **)calloc(list_count * count, sizeof *room);
    if (!room)
        return complain(FAILED, "out of memory");
    for (size_t i = 0; i < list_count; i++)
        *lists[i] = room + i * count;
    int status = run_verb(verb, count, words, &request);
    free((void *)room);
    return status;
}

static int dispatch(int count, const char *const *words) {
    if (count < 2)
        return help(stderr);
    if (strcmp(words[1], "help") == 0)
        return dispatch(3, (const char *[]){*words, count > 2 ? words[2] : "--help", "--help"});
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0)
        return help(stdout);
    if (strcmp(words[1], "--version") == 0)
        return printf("motif %s\n", motif_version()) < 0;
    for (const VerbInfo *verb = verbs; verb < verbs + VERB_COUNT; verb++)
        if (strcmp(words[1], verb->name) == 0)
            return start_verb(verb, count - 1, words + 1);
    return complain(MISUSED, "there is no verb '%s'; see `motif --help`", words[1]);
}

int motif_command(int count, const char *const *words) {
    motif_set_output(NULL, NULL);
    int status = dispatch(count, words);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(FAILED, "cannot write to standard output");
    return status;
}
