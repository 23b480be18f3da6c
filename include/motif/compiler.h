// What needs the compiler, and so is in libmotif and not in libmotif-runtime.
#ifndef MOTIF_COMPILER_H
#define MOTIF_COMPILER_H

#include <motif/kernel.h>

// Parses and checks every kernel of the source. Code for a device is made at a kernel's first
// launch there, or found in the cache. A resolver's scopes must last as long as the program; the
// resolver is called here, and by launches that bring a generic kernel new types.
MOTIF_API motif_status motif_compile(const motif_source *source, motif_program **program);
// The same for a file: `.py`, `.cl` or `.c`, `.comp` or `.spv`, or a `.motif` archive. `settings`
// may be NULL; only its defines, include_dirs and options are used.
MOTIF_API motif_status motif_load(const char *path, const motif_source *settings,
                                  motif_program **program);

// The kernel with exactly these options. The result belongs to the same program.
MOTIF_API motif_status motif_kernel_with_options(motif_kernel *kernel, const motif_options *options,
                                                 motif_kernel **result);

// Text or bytes that the caller frees with motif_free(). A NUL follows them.
typedef struct motif_text {
    char *data;
    size_t size;
} motif_text;

MOTIF_API void motif_free(void *data);

typedef struct motif_emit_config {
    const char *target; // "glsl", "spirv", "ptx", "cuda", "opencl", "metal", "c" or "ir"
    bool optimized;     // what really runs, and not the kernel as written
    // Optional: a launch to compile for. A generic kernel needs the arguments. No driver is loaded.
    const motif_argument *arguments;
    uint32_t argument_count;
    motif_launch_config launch; // its device, if it runs `target`, gives the limits
} motif_emit_config;

MOTIF_API motif_status motif_emit(motif_kernel *kernel, const motif_emit_config *config,
                                  motif_text *code);

// In words: this launch's schedule, the checks that remain, and why a step did not apply.
MOTIF_API motif_status motif_explain(motif_kernel *kernel, const motif_argument *arguments,
                                     uint32_t count, const motif_launch_config *config,
                                     motif_text *explanation);

typedef struct motif_trial {
    uint32_t schedule, schedule_count; // schedule 0 is the optimiser's own choice
    double seconds;                    // of one launch
    const char *explanation;
    uint32_t best; // so far
    double best_seconds;
} motif_trial;

// Returns false to stop, keeping the best so far.
typedef bool motif_progress(void *context, const motif_trial *trial);

// Times the candidate schedules for this launch, on copies of its arguments. Launches like it then
// use the fastest, in this process and, through the cache, in later ones. `progress` may be NULL.
MOTIF_API motif_status motif_tune(motif_kernel *kernel, const motif_argument *arguments,
                                  uint32_t count, const motif_launch_config *config,
                                  motif_progress *progress, void *context);

typedef struct motif_export_config {
    // "archive" (the default) writes a `.motif` file. "c" writes NAME.h and NAME.c, with a typed
    // function for each kernel, where the path is NAME or either of those.
    // "android" writes a Gradle library module in the folder at the path (docs/android.md).
    const char *format;
    const char *path;
    // Any of "spirv", "ptx", "opencl", "metal" and "cpu", ending with NULL. NULL means them all,
    // with a warning for each that a kernel cannot be built for.
    const char *const *targets;
    // What generated C names start with, by default the file's own name; or the Kotlin package.
    const char *package;
} motif_export_config;

// Compiles kernels ahead of time, and makes the path's folders. Earlier output is replaced only on
// success, and a file that is not earlier output is a MOTIF_ERROR_FILE.
MOTIF_API motif_status motif_export(motif_kernel *const *kernels, uint32_t count,
                                    const motif_export_config *config);
// In words: who wrote an archive, and the code that it has for each kernel.
MOTIF_API motif_status motif_archive_describe(const motif_program *program,
                                              motif_text *description);

typedef struct motif_cache_info {
    char directory[4096]; // MOTIF_CACHE_DIR, or `motif` in the user's cache folder
    uint64_t entries, bytes, limit_bytes;
} motif_cache_info;

MOTIF_API motif_status motif_cache_describe(motif_cache_info *info);
MOTIF_API motif_status motif_cache_clear(void);

#endif
