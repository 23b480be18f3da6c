// An open device, and the objects that belong to it: memory, programs and timers.
#pragma once

#include "backend/vulkan/adapter.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_LANES = 4 };

// A hardware queue. Motif's queues are dealt out among them.
typedef struct {
    VkQueue handle;
    pthread_mutex_t lock;
} Lane;

typedef struct Block Block;

// The blocks of one MemoryKind.
typedef struct {
    Block *blocks;
    uint64_t bytes, idle_bytes; // of them all, and of those with nothing in them
} Heap;

typedef struct {
    Adapter adapter;
    VkDevice handle;
    Lane lanes[MAX_LANES];
    uint32_t lane_count;
    atomic_uint queues_made;
    pthread_mutex_t heap_lock;
    Heap heaps[MEMORY_HOST + 1];
    Memory nothing; // what an empty range is bound to
    VkSampler samplers[EDGE_COUNT];
} Device;

motif_status vulkan_memory_create(BackendDevice *opened, MemoryKind kind, uint64_t bytes,
                                  Memory *memory);
void vulkan_memory_destroy(BackendDevice *opened, Memory *memory);
// The buffer in which Memory.address is an offset.
VkBuffer vulkan_buffer(const Memory *memory);
// The best of the `allowed` memory types.
uint32_t vulkan_memory_type(const Adapter *adapter, uint32_t allowed, MemoryKind kind);
void vulkan_release_idle_blocks(Device *device); // with the heaps to the caller alone

typedef struct {
    const Artifact *artifact;
    VkShaderStageFlagBits stage;
    VkDescriptorSetLayout set_layout;
    // A vertex or fragment function keeps its module, and has no pipeline or layout of its own.
    VkShaderModule module;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    uint32_t push_bytes; // 0 if there are no uniforms, or they are in a buffer
    void *binary;
    size_t binary_size;
} Program;

motif_status vulkan_program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                   BackendProgram **created);
Bytes vulkan_program_binary(BackendProgram *created);
void vulkan_program_destroy(BackendDevice *device, BackendProgram *created);

typedef struct {
    VkQueryPool stamps; // the start and the stop
} Timer;

motif_status vulkan_timer_create(BackendDevice *opened, BackendTimer **created);
motif_status vulkan_timer_read(BackendDevice *opened, BackendTimer *timer, double *seconds);
void vulkan_timer_destroy(BackendDevice *device, BackendTimer *timer);
