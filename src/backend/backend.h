// The table that every back end fills in. The runtime validates everything above it, so a back end
// trusts its arguments. It also keeps objects alive until the work that uses them is complete, and
// makes one call at a time on a queue, except that `wait` and `completed` may come from any thread
// at any time. Every other function may be called from several threads at once.
#pragma once

#include "artifact/artifact.h"

#include <motif/device.h>
#include <motif/image.h>

// Each back end casts its own objects to and from these.
typedef struct BackendDevice BackendDevice;
typedef struct BackendQueue BackendQueue;
typedef struct BackendProgram BackendProgram;
typedef struct BackendTimer BackendTimer;
typedef struct BackendGraph BackendGraph;

typedef struct {
    char name[128];
    char driver[128]; // changes whenever stored binaries stop being valid
    motif_device_kind kind;
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes;
    Target target;
    bool copies_slowly; // a long COMMAND_COPY takes several times as long as a kernel does
} DeviceInfo;

typedef enum {
    MEMORY_DEVICE, // the fastest for kernels
    MEMORY_HOST    // mapped and coherent, and kernels can reach it too, atomics included
} MemoryKind;

// An allocation. It starts at a multiple of 256 bytes and is padded to a multiple of 16.
typedef struct {
    void *handle;     // the back end's own
    uint64_t address; // a device pointer, or the offset in a block that `handle` leads to
    void *mapped;     // NULL unless the host can reach it
    uint64_t bytes;
} Memory;

typedef struct {
    const Memory *memory; // NULL for an empty range, and for a bare pointer in a dispatch
    uint64_t address;     // Memory.address plus an offset, or that pointer
    uint64_t bytes;
} Range;

typedef enum {
    COMMAND_DISPATCH,
    COMMAND_COPY, // the ranges do not overlap
    COMMAND_FILL,
    COMMAND_UPLOAD,   // the host's bytes may change once `submit` returns
    COMMAND_DOWNLOAD, // the host's bytes are there once a later mark is complete
    COMMAND_TIMESTAMP
} CommandKind;

// Commands are never empty. What they point to need only last for the call.
typedef struct {
    CommandKind kind;
    // It conflicts with a command since the last barrier, and so follows all earlier commands.
    bool barrier;
    union {
        struct {
            BackendProgram *program;
            // One for each of the artifact's bindings. The back end rounds an address down to the
            // artifact's binding alignment. It supplies BINDING_UNIFORMS itself, from `uniforms`.
            const Range *bindings;
            const void *uniforms;
            uint32_t groups[3];
            uint64_t work; // roughly how many instructions one group runs
            // May be NULL. A host back end asks it on the submitting thread, after each 50 ms or so
            // of a dispatch, and if it is true abandons the rest: MOTIF_ERROR_INTERRUPTED.
            // It may itself submit to the queue.
            bool (*interrupted)(void);
        } dispatch;
        struct {
            Range from, to;
            bool to_texture; // loads all of a texture
        } copy;
        struct {
            Range to; // at any byte address
            uint8_t byte;
        } fill;
        struct {
            Range range;
            void *host;
        } transfer;
        struct {
            BackendTimer *timer;
            bool stop;
        } timestamp;
    };
} Command;

// A point in a queue's work. A queue's marks count up from 1.
typedef uint64_t Mark;

// A back end's hardware samplers. A texture is a Memory with a `handle` of the back end's own.
typedef struct {
    bool copied; // it holds a copy of the texels; otherwise it reads them where they are
    // For dense texels at this address.
    bool (*can_filter)(BackendDevice *device, const motif_image_info *image, uint64_t address);
    // If it fails after setting the handle, the texture is still destroyed.
    motif_status (*create)(BackendDevice *device, const motif_image_info *image, Range texels,
                           Memory *texture);
    void (*destroy)(BackendDevice *device, Memory *texture);
} Textures;

typedef struct {
    const char *name;
    // Kernels use host pointers in place, and `submit` has finished the work when it returns. Such
    // a back end leaves everything from `mark` on NULL, and is sent no timestamps.
    bool host;
    bool flat_addresses; // Memory.address is a pointer that is unique on the device
    bool needs_barriers; // otherwise commands run in order, and Command.barrier is not computed

    // Loads the driver, and describes up to `capacity` devices. With none, it fails with the reason
    // and the remedy. The runtime keeps the answer, and calls these two on one thread at a time.
    motif_status (*enumerate)(DeviceInfo *infos, uint32_t capacity, uint32_t *count);
    motif_status (*open)(uint32_t index, BackendDevice **device);
    void (*close)(BackendDevice *device);

    motif_status (*memory_create)(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                                  Memory *memory);
    void (*memory_destroy)(BackendDevice *device, Memory *memory);

    // The artifact outlives the program. `binary` is empty, or what `program_binary` gave for this
    // artifact under this driver; if it is refused, the code is built afresh.
    motif_status (*program_create)(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                   BackendProgram **program);
    // Optional: a program whose host code is already linked into the process.
    motif_status (*program_link)(const Artifact *artifact, CpuEntry *entry,
                                 BackendProgram **program);
    // Optional. What is worth storing to create this program faster; it lasts as the program does.
    Bytes (*program_binary)(BackendProgram *program);
    void (*program_destroy)(BackendDevice *device, BackendProgram *program);

    motif_status (*queue_create)(BackendDevice *device, BackendQueue **queue);
    // Optional: a queue in another library's stream, which it never destroys; any queue's stream.
    motif_status (*queue_adopt)(BackendDevice *device, void *stream, BackendQueue **queue);
    void *(*queue_stream)(BackendQueue *queue);
    // With `queue_adopt`: whether that library is recording the stream's work into a graph.
    bool (*queue_is_captured)(BackendQueue *queue);
    void (*queue_destroy)(BackendQueue *queue);
    // May hold commands back to batch them, until the next mark at the latest.
    motif_status (*submit)(BackendQueue *queue, const Command *command);

    // Starts all the work submitted so far, and names its end.
    motif_status (*mark)(BackendQueue *queue, Mark *mark);
    // The latest mark that is complete, without blocking.
    motif_status (*completed)(BackendQueue *queue, Mark *mark);
    motif_status (*wait)(BackendQueue *queue, Mark mark);
    // Holds `queue`'s later work until a mark of another queue of the same device is complete.
    motif_status (*wait_for)(BackendQueue *queue, BackendQueue *other, Mark mark);

    motif_status (*timer_create)(BackendDevice *device, BackendTimer **timer);
    // The time between its start and stop timestamps, which are complete.
    motif_status (*timer_read)(BackendDevice *device, BackendTimer *timer, double *seconds);
    void (*timer_destroy)(BackendDevice *device, BackendTimer *timer);

    // Optional: dispatches, copies and fills, prepared once. A run is ordered after all earlier
    // work on the queue and before all later work. Without these the runtime submits them again.
    motif_status (*graph_create)(BackendQueue *queue, const Command *commands, uint32_t count,
                                 BackendGraph **graph);
    motif_status (*graph_run)(BackendQueue *queue, BackendGraph *graph);
    void (*graph_destroy)(BackendDevice *device, BackendGraph *graph);

    const Textures *textures; // optional
} Backend;

// The build defines MOTIF_WITH_CPU and so on for the back ends that it includes.
extern const Backend cpu_backend, cuda_backend, vulkan_backend, opencl_backend, metal_backend,
    check_backend;
