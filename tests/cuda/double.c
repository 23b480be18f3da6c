// A stand-in for NVIDIA's driver, with 256 MB of memory and no way to run a kernel. A copy happens
// only when something waits for it, so a missing wait gives wrong bytes.
#include "backend/cuda/driver.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MEMORY_BYTES = 256 << 20, MAX_COPIES = 1 << 16 };

struct CUevent_st {
    size_t copies; // those that come before it
};

// All streams are one.
static struct {
    CuPointer to, from;
    size_t size;
} copies[MAX_COPIES];
static size_t queued, done, allocated;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define X(name, version, parameters) CuResult cu##name##version parameters;
CUDA_FUNCTIONS(X)
#undef X

CuResult cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

CuResult cuDeviceGetAttribute(int *value, unsigned attribute, CuDevice device) {
    (void)device;
    *value = attribute == K_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    return 0;
}

CuResult cuDeviceTotalMem_v2(size_t *bytes, CuDevice device) {
    (void)device;
    *bytes = MEMORY_BYTES;
    return 0;
}

CuResult cuMemAlloc_v2(CuPointer *address, size_t bytes) {
    if (allocated + bytes > MEMORY_BYTES)
        return K_CUDA_ERROR_OUT_OF_MEMORY;
    void *memory = aligned_alloc(256, bytes);
    allocated += malloc_usable_size(memory);
    *address = (uintptr_t)memory;
    return 0; // NOLINT(clang-analyzer-unix.Malloc): the address holds it
}

CuResult cuMemFree_v2(CuPointer address) {
    allocated -= malloc_usable_size((void *)(uintptr_t)address);
    free((void *)(uintptr_t)address);
    return 0;
}

CuResult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    (void)flags;
    *memory = aligned_alloc(256, bytes);
    return 0;
}

CuResult cuMemcpyAsync(CuPointer to, CuPointer from, size_t size, CuStream stream) {
    (void)stream;
    pthread_mutex_lock(&lock);
    copies[queued].to = to;
    copies[queued].from = from;
    copies[queued++].size = size;
    pthread_mutex_unlock(&lock);
    return 0;
}

CuResult cuEventCreate(CuEvent *event, unsigned flags) {
    (void)flags;
    *event = calloc(1, sizeof **event);
    return 0;
}

CuResult cuEventRecord(CuEvent event, CuStream stream) {
    (void)stream;
    pthread_mutex_lock(&lock);
    event->copies = queued;
    pthread_mutex_unlock(&lock);
    return 0;
}

CuResult cuEventQuery(CuEvent event) {
    return event->copies <= done ? 0 : K_CUDA_ERROR_NOT_READY;
}

CuResult cuEventSynchronize(CuEvent event) {
    pthread_mutex_lock(&lock);
    for (; done < event->copies; done++)
        memcpy((void *)(uintptr_t)copies[done].to, (void *)(uintptr_t)copies[done].from,
               copies[done].size);
    pthread_mutex_unlock(&lock);
    return 0;
}
