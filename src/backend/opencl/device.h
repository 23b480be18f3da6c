// An open OpenCL device, and the objects that belong to it.
#pragma once

#include "backend/backend.h"
#include "backend/opencl/loader.h"

#include <pthread.h>

enum { OPENCL_MAX_BINDINGS = 128, IDLE_BUFFERS = 64, MAX_IMAGE_FORMATS = 256 };

typedef struct {
    size_t sizes[3];
    cl_image_format formats[MAX_IMAGE_FORMATS]; // and then zeros
} ImageSupport;

typedef struct {
    cl_mem buffer;
    uint64_t size;
} IdleBuffer;

typedef struct {
    cl_device_id id;
    cl_context context;
    DeviceInfo info;

    pthread_mutex_t lock;
    IdleBuffer idle[IDLE_BUFFERS]; // the oldest first
    uint32_t idle_count;
    uint64_t idle_bytes;

    ImageSupport images[2]; // 2D and 3D
} OpenclDevice;

// Memory.handle is a cl_mem.
motif_status opencl_memory_create(BackendDevice *opened, MemoryKind kind, uint64_t bytes,
                                  Memory *memory);
void opencl_memory_destroy(BackendDevice *opened, Memory *memory);
void opencl_release_idle(OpenclDevice *device);

extern const Textures opencl_textures;
void opencl_read_image_support(OpenclDevice *device);
motif_status opencl_texture_load(cl_command_queue queue, const Memory *texture, Range texels);

typedef struct {
    const Artifact *artifact;
    cl_program program;
    cl_kernel kernel;
    bool prints;
    pthread_mutex_t lock; // a kernel's arguments are its state, until it is enqueued
    void *binary;
    size_t binary_size;
} OpenclProgram;

motif_status opencl_program_create(BackendDevice *opened, const Artifact *artifact, Bytes binary,
                                   BackendProgram **created);
Bytes opencl_program_binary(BackendProgram *created);
void opencl_program_destroy(BackendDevice *device, BackendProgram *created);

motif_status opencl_queue_create(BackendDevice *opened, BackendQueue **created);
void opencl_queue_destroy(BackendQueue *created);
motif_status opencl_submit(BackendQueue *created, const Command *command);
motif_status opencl_mark(BackendQueue *created, Mark *mark);
motif_status opencl_completed(BackendQueue *created, Mark *mark);
motif_status opencl_wait(BackendQueue *created, Mark mark);
motif_status opencl_wait_for(BackendQueue *created, BackendQueue *other, Mark mark);

motif_status opencl_timer_create(BackendDevice *device, BackendTimer **timer);
motif_status opencl_timer_read(BackendDevice *device, BackendTimer *timer, double *seconds);
void opencl_timer_destroy(BackendDevice *device, BackendTimer *timer);
