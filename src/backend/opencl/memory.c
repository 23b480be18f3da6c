// Each allocation is one buffer. Drivers are slow to make and free them, so recently freed ones are
// kept for requests of the same size.
#include "backend/opencl/device.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

// Drivers use host memory in place only if it starts on a page.
enum { PAGE = 4096, GRAIN = 256 };

static cl_mem take_idle(OpenclDevice *device, uint32_t number) {
    IdleBuffer *idle = &device->idle[number], taken = *idle;
    memmove(idle, idle + 1, (--device->idle_count - number) * sizeof *idle);
    device->idle_bytes -= taken.size;
    return taken.buffer;
}

void opencl_release_idle(OpenclDevice *device) {
    pthread_mutex_lock(&device->lock);
    while (device->idle_count)
        opencl->ReleaseMemObject(take_idle(device, 0));
    pthread_mutex_unlock(&device->lock);
}

static cl_mem reuse(OpenclDevice *device, uint64_t size) {
    cl_mem buffer = NULL;
    pthread_mutex_lock(&device->lock);
    for (uint32_t i = device->idle_count; !buffer && i-- > 0;)
        if (device->idle[i].size == size)
            buffer = take_idle(device, i);
    pthread_mutex_unlock(&device->lock);
    return buffer;
}

static motif_status create_on_host(OpenclDevice *device, uint64_t size, Memory *memory) {
    if (posix_memalign(&memory->mapped, PAGE, size) != 0)
        return error_out_of_memory();
    cl_int result;
    memory->handle =
        opencl->CreateBuffer(device->context, CL_MEM_USE_HOST_PTR, size, memory->mapped, &result);
    if (result != CL_SUCCESS)
        free(memory->mapped);
    return opencl_check(result, "allocate memory");
}

motif_status opencl_memory_create(BackendDevice *opened, MemoryKind kind, uint64_t bytes,
                                  Memory *memory) {
    OpenclDevice *device = (OpenclDevice *)opened;
    uint64_t size = round_up(bytes, GRAIN);
    *memory = (Memory){.bytes = bytes};
    if (kind == MEMORY_HOST)
        return create_on_host(device, size, memory);
    memory->handle = reuse(device, size);
    if (memory->handle)
        return MOTIF_OK;
    // Some drivers find memory only at a buffer's first use, too late to make room for it.
    if (size > device->info.memory_bytes / 16)
        opencl_release_idle(device);
    cl_int result;
    memory->handle = opencl->CreateBuffer(device->context, CL_MEM_READ_WRITE, size, NULL, &result);
    return opencl_check(result, "allocate memory");
}

void opencl_memory_destroy(BackendDevice *opened, Memory *memory) {
    OpenclDevice *device = (OpenclDevice *)opened;
    uint64_t size = round_up(memory->bytes, GRAIN);
    uint64_t limit =
        device->info.kind == MOTIF_DEVICE_DISCRETE ? device->info.memory_bytes / 8 : 128 << 20;
    if (memory->mapped || size > limit) {
        opencl->ReleaseMemObject(memory->handle);
        free(memory->mapped);
        return;
    }
    pthread_mutex_lock(&device->lock);
    while (device->idle_count == IDLE_BUFFERS || device->idle_bytes + size > limit)
        opencl->ReleaseMemObject(take_idle(device, 0));
    device->idle[device->idle_count++] = (IdleBuffer){memory->handle, size};
    device->idle_bytes += size;
    pthread_mutex_unlock(&device->lock);
}
