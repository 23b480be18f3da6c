// Programs, their kernels, and launches. A program comes from motif_compile() or from an archive,
// and owns its kernels: they last until it is released.
#ifndef MOTIF_KERNEL_H
#define MOTIF_KERNEL_H

#include <motif/array.h>
#include <motif/source.h>

#define MOTIF_MAX_PARAMETERS 128

typedef struct motif_program motif_program;
typedef struct motif_kernel motif_kernel;

typedef struct motif_kernel_info {
    const char *name;
    motif_options options;
    uint32_t parameter_count;
    // If any is generic or constant, the kernel is compiled for each kind of argument that it is
    // launched with, and `read` and `written` are not filled in.
    const motif_parameter *parameters;
    motif_stage stage;
} motif_kernel_info;

// Opens a `.motif` archive, from a file or from bytes that it does not keep.
MOTIF_API motif_status motif_archive_load(const char *path, motif_program **program);
MOTIF_API motif_status motif_archive_open(const void *data, size_t size, motif_program **program);

// For generated code, which has compiled an archive's host C into the program. There is an entry
// for each CPU variant, in the archive's order: its function, or NULL if it was left out.
typedef void motif_entry(void *const *bindings, const void *uniforms, void *shared,
                         const uint32_t *groups, uint64_t first, uint64_t end, bool (*stop)(void *),
                         void *context);
MOTIF_API motif_status motif_archive_link(const void *data, size_t size,
                                          motif_entry *const *entries, uint32_t count,
                                          motif_program **program);

// Keeps what a Vulkan driver makes of an archive's kernels in a folder, which must exist and be
// private, so that later runs start faster. Call it before the program's first launch.
MOTIF_API motif_status motif_archive_store_pipelines(motif_program *program, const char *folder);

MOTIF_API motif_program *motif_program_retain(motif_program *program);
// The last release waits for the program's queued launches.
MOTIF_API void motif_program_release(motif_program *program);
// The kernels in the order of the source; then NULL.
MOTIF_API motif_kernel *motif_program_kernel_at(const motif_program *program, uint32_t index);
// A NULL name finds a program's only kernel. The kernel is not released.
MOTIF_API motif_status motif_program_kernel(const motif_program *program, const char *name,
                                            motif_kernel **kernel);
MOTIF_API const motif_kernel_info *motif_kernel_describe(const motif_kernel *kernel);

typedef enum motif_argument_kind {
    MOTIF_ARGUMENT_DEFAULT, // the parameter's default
    // Numbers convert to the parameter's scalar type. An integer must fit, and a float is refused
    // where an integer is wanted. An integer also gives a local parameter's size in bytes.
    MOTIF_ARGUMENT_BOOL, // in `integer`
    MOTIF_ARGUMENT_INT,
    MOTIF_ARGUMENT_UINT, // `integer` holds the bits of a uint64_t
    MOTIF_ARGUMENT_FLOAT,
    MOTIF_ARGUMENT_BYTES, // a value of any type, laid out as the parameter's type is
    MOTIF_ARGUMENT_ARRAY,
    // Host memory. A host device uses it in place. For any other it is copied in, and copied back
    // if the kernel writes it, and the launch returns when that is done.
    MOTIF_ARGUMENT_HOST,
    MOTIF_ARGUMENT_NAME, // only `name`: a constant that is not a number, or a function
    // In `host`, memory of a device that has `pointers`. Nothing is retained, so it must stay valid
    // in the order of the launch's queue.
    MOTIF_ARGUMENT_DEVICE
} motif_argument_kind;

typedef struct motif_argument {
    motif_argument_kind kind;
    // The type of a number that is passed for a generic parameter; by default bool, i32 or f32.
    motif_scalar scalar;
    // Optional. For a generic parameter, its type where the argument cannot show it (a vector, a
    // struct). For a constant one, its value. Equal texts and scopes must mean the same thing for
    // as long as the program lasts.
    const motif_name *name;
    union {
        int64_t integer;
        double real;
        struct {
            const void *data;
            size_t size;
        } bytes;
        motif_array *array;
        motif_view host;
    };
} motif_argument;

static inline motif_argument motif_argument_of(motif_argument_kind kind) {
    motif_argument argument = {kind, MOTIF_VOID, NULL, {0}};
    return argument;
}

static inline motif_argument motif_int(int64_t value) {
    motif_argument argument = motif_argument_of(MOTIF_ARGUMENT_INT);
    argument.integer = value;
    return argument;
}

static inline motif_argument motif_float(double value) {
    motif_argument argument = motif_argument_of(MOTIF_ARGUMENT_FLOAT);
    argument.real = value;
    return argument;
}

static inline motif_argument motif_bytes(const void *data, size_t size) {
    motif_argument argument = motif_argument_of(MOTIF_ARGUMENT_BYTES);
    argument.bytes.data = data;
    argument.bytes.size = size;
    return argument;
}

static inline motif_argument motif_buffer(motif_array *array) {
    motif_argument argument = motif_argument_of(MOTIF_ARGUMENT_ARRAY);
    argument.array = array;
    return argument;
}

static inline motif_argument motif_host(const void *data, motif_scalar scalar, int64_t count) {
    motif_argument argument = motif_argument_of(MOTIF_ARGUMENT_HOST);
    argument.host = motif_flat(data, scalar, count);
    return argument;
}

typedef struct motif_launch_config {
    uint32_t grid_rank;     // how many axes `grid` has; 0 infers the grid, where that is certain
    int64_t grid[3];        // in work-items
    uint32_t local_size[3]; // a zero after the first is 1
    motif_device *device;   // by default the queue's, else the arrays', else the default device
    motif_queue *queue;
    // Instead of `grid`: one to three i32 or u32 lengths that earlier work leaves on the device.
    // The launch, or each run of its graph, waits for that work.
    motif_array *grid_array;
    // Optional. A host device asks this now and then during a long kernel, or many runs of its
    // graph, on the calling thread, and abandons the rest if it is true. Work that it gives the
    // launch's queue runs at once.
    bool (*interrupted)(void);
} motif_launch_config;

// Runs a kernel, compiling it first if need be. The arguments are in parameter order, and those
// past `count` take their defaults. `config` may be NULL. Without host memory among the arguments,
// the launch is asynchronous except on a host device.
//
// A buffer of vectors or matrices takes scalars with the element's axes last, or flat; a buffer of
// structs takes records of its size. A flat buffer takes any array whose items are evenly spaced.
MOTIF_API motif_status motif_launch(motif_kernel *kernel, const motif_argument *arguments,
                                    uint32_t count, const motif_launch_config *config);

#endif
