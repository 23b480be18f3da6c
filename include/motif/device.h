// Devices. They last as long as the process, so they are never released. Any function but
// motif_device_describe() takes NULL for the default one.
#ifndef MOTIF_DEVICE_H
#define MOTIF_DEVICE_H

#include <motif/types.h>

typedef struct motif_device motif_device;

typedef enum motif_device_kind {
    MOTIF_DEVICE_CPU,
    MOTIF_DEVICE_SOFTWARE, // a GPU driver that runs on the CPU
    MOTIF_DEVICE_INTEGRATED,
    MOTIF_DEVICE_DISCRETE
} motif_device_kind;

typedef struct motif_limits {
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    uint32_t compute_units; // multiprocessors, or threads on a CPU
    uint32_t subgroup_size;
    uint32_t max_group_items;
    uint32_t max_local_size[3];
    uint32_t max_shared_bytes;
    uint32_t max_buffers; // in one kernel
} motif_limits;

typedef struct motif_device_info {
    const char *id;      // what motif_device_get() takes: "cuda:0"
    const char *backend; // "cuda"
    uint32_t index;      // among its back end's devices
    const char *name;    // the hardware's
    const char *driver;
    motif_device_kind kind;
    bool host;     // kernels use host memory in place, and a launch is complete when it returns
    bool pointers; // arrays have plain addresses, which other libraries can use
    motif_limits limits;
    const char *const *features; // what it does natively ("f64", "subgroups"), ending with NULL
} motif_device_info;

typedef struct motif_memory_usage {
    uint64_t bytes; // of the device's live allocations, and of those that queued work still uses
    uint64_t peak_bytes;
    uint64_t allocations; // how many hold those bytes
} motif_memory_usage;

MOTIF_API const char *motif_version(void);

// The back ends in order of preference, whether this build and machine have them or not; then NULL.
MOTIF_API const char *motif_backend_name(uint32_t index);
// Loads a back end's driver and lists its devices. If it has none, the error says why.
MOTIF_API motif_status motif_backend_devices(const char *backend, motif_device *const **devices,
                                             uint32_t *count);

// `name` is "cpu", "cuda", "vulkan", "opencl", "metal" or "check", with an optional ":N"; without
// one it is that back end's best device. A named device never falls back to another.
//
// NULL is the default device: that of the thread's current queue; else the one that MOTIF_DEVICE
// names; else the best real GPU that passes a self-test; else "cpu".
MOTIF_API motif_status motif_device_get(const char *name, motif_device **device);
MOTIF_API const motif_device_info *motif_device_describe(const motif_device *device);
// Waits for all of its queues, and reports a kernel's fault if there was one.
MOTIF_API motif_status motif_device_synchronize(motif_device *device);
// Waits for the work of every software device. Such a driver compiles kernels on threads of this
// process, and crashes if the process exits meanwhile.
MOTIF_API void motif_before_exit(void);
// It first frees the scratch memory that queues keep for primitives.
MOTIF_API motif_memory_usage motif_device_memory(motif_device *device);

typedef enum motif_output_kind {
    MOTIF_OUTPUT_PRINT,  // what a kernel printed; by default it goes to stdout
    MOTIF_OUTPUT_WARNING // such as a broken GPU that was passed over; by default, to stderr
} motif_output_kind;

typedef void motif_output(void *context, motif_output_kind kind, const char *text, size_t size);

// Sets where the whole process's output goes, or with NULL restores the default. Kernels' prints
// are delivered by the call that next waits for their queue.
MOTIF_API void motif_set_output(motif_output *output, void *context);

#endif
