// A physical device: what it can do, and what to switch on when it is opened. Motif needs Vulkan
// 1.1 and nothing optional, and uses what else it finds.
#pragma once

#include "backend/backend.h"
#include "backend/vulkan/matrices.h"

enum { MAX_ADAPTERS = 32, MAX_BINDINGS = 128, MAX_ENABLED_EXTENSIONS = 24 };

// Holds pointers into itself, so it is never copied.
typedef struct {
    VkPhysicalDevice handle;
    DeviceInfo info;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t family; // of the queues
    VkQueueFamilyProperties queues;
    bool pins_subgroups; // a pipeline that depends on the subgroup size has to ask for it
    bool presents;       // it has swapchains
    uint64_t work_limit; // in instructions: a submission that runs longer may lose the device

    const char *extensions[MAX_ENABLED_EXTENSIONS];
    uint32_t extension_count;
    VkPhysicalDeviceFeatures2 features; // the head of a chain of those below
    VkPhysicalDevice16BitStorageFeatures storage_16;
    VkPhysicalDevice8BitStorageFeatures storage_8;
    VkPhysicalDeviceShaderAtomicInt64Features atomic_64;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
    VkPhysicalDeviceSubgroupSizeControlFeatures size_control;
    VkPhysicalDeviceShaderFloat16Int8Features small_floats;
    VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
    MatrixFeatures matrices;
} Adapter;

// The devices that Motif can use, of which there is at least one.
motif_status adapter_list(VkPhysicalDevice handles[MAX_ADAPTERS], uint32_t *count);
motif_status adapter_describe(VkPhysicalDevice handle, Adapter *adapter);
