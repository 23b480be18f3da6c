// Opening devices, and the back end's table.
#include "backend/vulkan/queue.h"

#include "backend/vulkan/texture.h"
#include "base/integer.h"

#include <stdlib.h>

static motif_status enumerate(DeviceInfo *infos, uint32_t capacity, uint32_t *count) {
    VkPhysicalDevice handles[MAX_ADAPTERS];
    TRY(adapter_list(handles, count));
    *count = min_of(*count, capacity);
    for (uint32_t i = 0; i < *count; i++) {
        Adapter adapter;
        TRY(adapter_describe(handles[i], &adapter));
        infos[i] = adapter.info;
    }
    return MOTIF_OK;
}

static motif_status create_device(Device *device, VkPhysicalDevice handle) {
    Adapter *adapter = &device->adapter;
    TRY(adapter_describe(handle, adapter));
    const float priorities[MAX_LANES] = {0};
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter->family,
                                      .queueCount = min_of(adapter->queues.queueCount, MAX_LANES),
                                      .pQueuePriorities = priorities};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               &adapter->features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queues,
                               .enabledExtensionCount = adapter->extension_count,
                               .ppEnabledExtensionNames = adapter->extensions};
    VkDevice created;
    TRY(vulkan_check(vulkan->CreateDevice(handle, &info, NULL, &created), "open the device"));
    device->handle = created;
    device->lane_count = queues.queueCount;
    for (uint32_t i = 0; i < device->lane_count; i++) {
        vulkan->GetDeviceQueue(created, adapter->family, i, &device->lanes[i].handle);
        pthread_mutex_init(&device->lanes[i].lock, NULL);
    }
    TRY(vulkan_samplers_create(device));
    return vulkan_memory_create((BackendDevice *)device, MEMORY_DEVICE, 16, &device->nothing);
}

static void close_device(BackendDevice *opened) {
    Device *device = (Device *)opened;
    if (device->nothing.handle)
        vulkan_memory_destroy(opened, &device->nothing);
    vulkan_release_idle_blocks(device);
    vulkan_samplers_destroy(device);
    if (device->handle)
        vulkan->DestroyDevice(device->handle, NULL);
    for (uint32_t i = 0; i < device->lane_count; i++)
        pthread_mutex_destroy(&device->lanes[i].lock);
    pthread_mutex_destroy(&device->heap_lock);
    free(device);
}

static motif_status open_device(uint32_t index, BackendDevice **opened) {
    VkPhysicalDevice handles[MAX_ADAPTERS];
    uint32_t count;
    TRY(adapter_list(handles, &count));
    if (index >= count)
        return error_set(MOTIF_ERROR_DEVICE, "Vulkan device %u has gone", index);
    Device *device = calloc(1, sizeof *device);
    if (!device)
        return error_out_of_memory();
    pthread_mutex_init(&device->heap_lock, NULL);
    motif_status status = create_device(device, handles[index]);
    if (status == MOTIF_OK)
        *opened = (BackendDevice *)device;
    else
        close_device((BackendDevice *)device);
    return status;
}

const Backend vulkan_backend = {
    .name = "vulkan",
    .needs_barriers = true,
    .enumerate = enumerate,
    .open = open_device,
    .close = close_device,
    .memory_create = vulkan_memory_create,
    .memory_destroy = vulkan_memory_destroy,
    .program_create = vulkan_program_create,
    .program_binary = vulkan_program_binary,
    .program_destroy = vulkan_program_destroy,
    .queue_create = vulkan_queue_create,
    .queue_destroy = vulkan_queue_destroy,
    .submit = vulkan_submit,
    .mark = vulkan_mark,
    .completed = vulkan_completed,
    .wait = vulkan_wait,
    .wait_for = vulkan_wait_for,
    .timer_create = vulkan_timer_create,
    .timer_read = vulkan_timer_read,
    .timer_destroy = vulkan_timer_destroy,
    .graph_create = vulkan_graph_create,
    .graph_run = vulkan_graph_run,
    .graph_destroy = vulkan_graph_destroy,
    .textures = &vulkan_textures,
};
