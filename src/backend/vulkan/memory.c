// Memory. Drivers allocate slowly, and may allow as few as 4096 allocations, so Motif takes large
// blocks, each covered by one buffer, and hands out parts of them. A block that empties is kept
// for the next request, until too much lies idle or memory runs short.
#include "backend/vulkan/device.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

enum { GRAIN = 256, SMALLEST_BLOCK = 4 << 20, LARGEST_SHARED_BLOCK = 64 << 20 };

typedef struct {
    uint64_t start, end;
} Hole;

struct Block {
    Block *next;
    Heap *heap;
    VkDeviceMemory memory;
    VkBuffer buffer;
    char *mapped;
    uint64_t size;
    uint32_t live;
    // In order and never adjacent. There is always room for live + 1, so freeing cannot fail.
    Hole *holes;
    uint32_t hole_count, hole_capacity;
};

VkBuffer vulkan_buffer(const Memory *memory) {
    return ((const Block *)memory->handle)->buffer;
}

static uint64_t footprint(uint64_t bytes) {
    return round_up(max_of(bytes, 1), GRAIN);
}

static void destroy_block(Device *device, Block *block) {
    vulkan->DestroyBuffer(device->handle, block->buffer, NULL);
    vulkan->FreeMemory(device->handle, block->memory, NULL);
    free(block->holes);
    free(block);
}

// Of the types with these properties, Vulkan lists first the one with the fewest others.
static uint32_t find_type(const Adapter *adapter, uint32_t allowed, VkMemoryPropertyFlags wanted) {
    uint32_t type = 0;
    while (type < adapter->memory.memoryTypeCount &&
           (!(allowed >> type & 1) || wanted & ~adapter->memory.memoryTypes[type].propertyFlags))
        type++;
    return type;
}

// Vulkan promises every buffer a device-local type and a coherent one. A cached one is far faster
// for the host to read.
uint32_t vulkan_memory_type(const Adapter *adapter, uint32_t allowed, MemoryKind kind) {
    if (kind == MEMORY_DEVICE)
        return find_type(adapter, allowed, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    VkMemoryPropertyFlags coherent =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t cached = find_type(adapter, allowed, coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return cached < adapter->memory.memoryTypeCount ? cached
                                                    : find_type(adapter, allowed, coherent);
}

static motif_status fill_block(Device *device, MemoryKind kind, Block *block) {
    const char *action = "allocate memory";
    VkBufferCreateInfo buffer = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = block->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    TRY(vulkan_check(vulkan->CreateBuffer(device->handle, &buffer, NULL, &block->buffer), action));
    VkMemoryRequirements needs;
    vulkan->GetBufferMemoryRequirements(device->handle, block->buffer, &needs);
    VkMemoryAllocateInfo info = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex = vulkan_memory_type(&device->adapter, needs.memoryTypeBits, kind)};
    VkDeviceMemory memory;
    TRY(vulkan_check(vulkan->AllocateMemory(device->handle, &info, NULL, &memory), action));
    block->memory = memory;
    TRY(vulkan_check(vulkan->BindBufferMemory(device->handle, block->buffer, memory, 0), action));
    if (kind == MEMORY_DEVICE)
        return MOTIF_OK;
    return vulkan_check(
        vulkan->MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, (void **)&block->mapped),
        "map memory");
}

static motif_status add_block(Device *device, MemoryKind kind, uint64_t size) {
    Block *block = malloc(sizeof *block);
    if (!block)
        return error_out_of_memory();
    Heap *heap = &device->heaps[kind];
    *block = (Block){.next = heap->blocks, .heap = heap, .size = size, .hole_capacity = 2};
    block->holes = calloc(block->hole_capacity, sizeof(Hole));
    motif_status status = block->holes ? fill_block(device, kind, block) : error_out_of_memory();
    if (status != MOTIF_OK || !block->holes) {
        destroy_block(device, block);
        return status;
    }
    block->holes[block->hole_count++] = (Hole){0, size};
    heap->blocks = block;
    heap->bytes += size;
    heap->idle_bytes += size;
    return MOTIF_OK;
}

static void trim(Device *device, Heap *heap, uint64_t keep) {
    for (Block **link = &heap->blocks; *link && heap->idle_bytes > keep;) {
        Block *block = *link;
        if (block->live) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        heap->bytes -= block->size;
        heap->idle_bytes -= block->size;
        destroy_block(device, block);
    }
}

void vulkan_release_idle_blocks(Device *device) {
    for (size_t kind = 0; kind < COUNT_OF(device->heaps); kind++)
        trim(device, &device->heaps[kind], 0);
}

// Blocks grow with the heap, so a small program stays small.
static motif_status grow(Device *device, MemoryKind kind, uint64_t size) {
    uint64_t usual =
        min_of(max_of(device->heaps[kind].bytes, SMALLEST_BLOCK), LARGEST_SHARED_BLOCK);
    if (add_block(device, kind, size > usual / 2 ? size : usual) == MOTIF_OK)
        return MOTIF_OK;
    vulkan_release_idle_blocks(device);
    return add_block(device, kind, size);
}

static Hole *find_hole(Heap *heap, uint64_t size, Block **owner) {
    for (Block *block = heap->blocks; block; block = block->next) {
        // A small array must not pin a huge block.
        if (block->size > LARGEST_SHARED_BLOCK && size < block->size / 4 * 3)
            continue;
        for (uint32_t i = 0; i < block->hole_count; i++)
            if (block->holes[i].end - block->holes[i].start >= size) {
                *owner = block;
                return &block->holes[i];
            }
    }
    return NULL;
}

static void remove_hole(Block *block, Hole *hole) {
    memmove(hole, hole + 1, (block->holes + --block->hole_count - hole) * sizeof *hole);
}

static motif_status take(Block *block, size_t hole_number, Memory *memory) {
    if (block->live + 2 > block->hole_capacity) {
        Hole *holes = realloc(block->holes, 2 * sizeof *holes * block->hole_capacity);
        if (!holes)
            return error_out_of_memory();
        block->holes = holes;
        block->hole_capacity *= 2;
    }
    Hole *hole = &block->holes[hole_number];
    memory->handle = block;
    memory->address = hole->start;
    memory->mapped = block->mapped ? block->mapped + hole->start : NULL;
    hole->start += footprint(memory->bytes);
    if (hole->start == hole->end)
        remove_hole(block, hole);
    if (block->live++ == 0)
        block->heap->idle_bytes -= block->size;
    return MOTIF_OK;
}

static motif_status allocate(Device *device, MemoryKind kind, Memory *memory) {
    Block *block = NULL;
    Hole *hole = find_hole(&device->heaps[kind], footprint(memory->bytes), &block);
    if (hole)
        return take(block, hole - block->holes, memory);
    TRY(grow(device, kind, footprint(memory->bytes)));
    return take(device->heaps[kind].blocks, 0, memory);
}

motif_status vulkan_memory_create(BackendDevice *opened, MemoryKind kind, uint64_t bytes,
                                  Memory *memory) {
    Device *device = (Device *)opened;
    *memory = (Memory){.bytes = bytes};
    pthread_mutex_lock(&device->heap_lock);
    motif_status status = allocate(device, kind, memory);
    pthread_mutex_unlock(&device->heap_lock);
    return status;
}

static void give_back(Block *block, Hole freed) {
    Hole *next = block->holes, *end = block->holes + block->hole_count;
    for (Hole *limit = end; next < limit;) {
        Hole *middle = next + (limit - next) / 2;
        if (middle->start < freed.start)
            next = middle + 1;
        else
            limit = middle;
    }
    bool joins_previous = next > block->holes && next[-1].end == freed.start;
    bool joins_next = next < end && next->start == freed.end;
    if (joins_previous) {
        next[-1].end = joins_next ? next->end : freed.end;
        if (joins_next)
            remove_hole(block, next);
    } else if (joins_next) {
        next->start = freed.start;
    } else {
        memmove(next + 1, next, (end - next) * sizeof *next);
        *next = freed;
        block->hole_count++;
    }
}

void vulkan_memory_destroy(BackendDevice *opened, Memory *memory) {
    Device *device = (Device *)opened;
    Block *block = memory->handle;
    pthread_mutex_lock(&device->heap_lock);
    give_back(block, (Hole){memory->address, memory->address + footprint(memory->bytes)});
    if (--block->live == 0) {
        const DeviceInfo *info = &device->adapter.info;
        bool own_memory = info->kind == MOTIF_DEVICE_DISCRETE && !block->mapped;
        block->heap->idle_bytes += block->size;
        trim(device, block->heap, own_memory ? info->memory_bytes / 8 : 2 * LARGEST_SHARED_BLOCK);
    }
    pthread_mutex_unlock(&device->heap_lock);
}
