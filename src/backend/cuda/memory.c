// A pool in front of the driver's allocators, which take from microseconds to milliseconds and wait
// for the whole device whenever they free. Sizes are rounded up to one of eight classes for each
// power of two, and a freed block waits for the next request of its class.
#include "backend/cuda/device.h"
#include "base/integer.h"

#include <stdlib.h>

enum { SMALLEST_BLOCK = 512, CLASS_BITS = 3 };

typedef struct Block {
    struct Block *next;
    MemoryKind kind;
    CuPointer address; // pinned memory has one address for the host and the device
    uint64_t bytes;
} Block;

static uint32_t step_bits(uint64_t bytes) {
    return 63 - __builtin_clzll(bytes) - CLASS_BITS;
}

static uint64_t class_bytes(uint64_t bytes) {
    bytes = max_of((int64_t)bytes, SMALLEST_BLOCK);
    return round_up((int64_t)bytes, (int64_t)1 << step_bits(bytes));
}

static Block **free_list(Pool *pool, uint64_t bytes) {
    uint32_t bits = step_bits(bytes);
    return &pool->free[(bits << CLASS_BITS) + (bytes >> bits) % (1 << CLASS_BITS)];
}

static CuResult allocate(Block *block) {
    if (block->kind == MEMORY_DEVICE)
        return cu.MemAlloc(&block->address, block->bytes);
    void *pointer = NULL;
    CuResult result = cu.MemHostAlloc(&pointer, block->bytes,
                                      K_CU_MEMHOSTALLOC_PORTABLE | K_CU_MEMHOSTALLOC_DEVICEMAP);
    block->address = (uintptr_t)pointer;
    return result;
}

static void release(BackendDevice *device, Block *block) {
    CUDA_ENTER(device->context);
    if (block->kind == MEMORY_DEVICE)
        cu.MemFree(block->address);
    else
        cu.MemFreeHost((void *)(uintptr_t)block->address);
    free(block);
}

static Block *pop(Pool *pool, Block **list) {
    Block *block = *list;
    if (block) {
        *list = block->next;
        pool->bytes -= block->bytes;
    }
    return block;
}

// Releases the largest blocks until the pool holds no more than `bytes`.
static void shrink(BackendDevice *device, Pool *pool, uint64_t bytes) {
    for (uint32_t class = SIZE_CLASSES; pool->bytes > bytes && class-- > 0;)
        while (pool->bytes > bytes && pool->free[class])
            release(device, pop(pool, &pool->free[class]));
}

void cuda_memory_trim(BackendDevice *device) {
    pthread_mutex_lock(&device->lock);
    shrink(device, &device->pools[MEMORY_DEVICE], 0);
    shrink(device, &device->pools[MEMORY_HOST], 0);
    pthread_mutex_unlock(&device->lock);
}

// When memory is short, the pools give theirs up and the block does without its rounding.
static motif_status new_block(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                              Block **made) {
    CUDA_ENTER(device->context);
    Block *block = malloc(sizeof *block);
    if (!block)
        return error_out_of_memory();
    *block = (Block){.kind = kind, .bytes = class_bytes(bytes)};
    CuResult result = allocate(block);
    if (result == K_CUDA_ERROR_OUT_OF_MEMORY) {
        cuda_memory_trim(device);
        block->bytes = round_up(max_of((int64_t)bytes, 1), SMALLEST_BLOCK);
        result = allocate(block);
    }
    if (result) {
        free(block);
        return cuda_failure(result, "allocate memory");
    }
    *made = block;
    return MOTIF_OK;
}

motif_status cuda_memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                                Memory *memory) {
    Pool *pool = &device->pools[kind];
    pthread_mutex_lock(&device->lock);
    Block *block = pop(pool, free_list(pool, class_bytes(bytes)));
    pthread_mutex_unlock(&device->lock);
    if (!block)
        TRY(new_block(device, kind, bytes, &block));
    *memory = (Memory){.handle = block,
                       .address = block->address,
                       .mapped = kind == MEMORY_HOST ? (void *)(uintptr_t)block->address : NULL,
                       .bytes = bytes};
    return MOTIF_OK;
}

void cuda_memory_destroy(BackendDevice *device, Memory *memory) {
    Block *block = memory->handle;
    Pool *pool = &device->pools[block->kind];
    if (block->bytes > pool->limit || block->bytes != class_bytes(block->bytes)) {
        release(device, block);
        return;
    }
    pthread_mutex_lock(&device->lock);
    shrink(device, pool, pool->limit - block->bytes);
    Block **list = free_list(pool, block->bytes);
    block->next = *list;
    *list = block;
    pool->bytes += block->bytes;
    pthread_mutex_unlock(&device->lock);
}
