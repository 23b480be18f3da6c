// Stands in front of the Vulkan loader, to behave as phones' drivers do and lavapipe does not. Its
// pipeline caches have contents, and it prints the size of each that it is given. With
// IDLE_DRIVER set, it runs no kernel and reports nothing wrong. With LEAST_DRIVER, it takes the
// four buffers to a kernel that Vulkan guarantees.
#include <vulkan/vulkan_core.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_BYTES = 100 };

static PFN_vkCreatePipelineCache real_create_cache;
static PFN_vkGetPhysicalDeviceProperties2 real_describe;

static VkResult create_cache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkPipelineCache *cache) {
    fprintf(stderr, "given a cache of %zu bytes\n", info->initialDataSize);
    return real_create_cache(device, &(VkPipelineCacheCreateInfo){info->sType}, allocator, cache);
}

static VkResult get_cache(VkDevice device, VkPipelineCache cache, size_t *size, void *data) {
    (void)device, (void)cache;
    *size = CACHE_BYTES;
    if (data)
        memset(data, 'c', CACHE_BYTES);
    return VK_SUCCESS;
}

static void describe(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *about) {
    real_describe(device, about);
    about->properties.limits.maxPerStageDescriptorStorageBuffers = 4;
}

static void skip_dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    (void)commands, (void)x, (void)y, (void)z;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    PFN_vkGetInstanceProcAddr find =
        (PFN_vkGetInstanceProcAddr)dlsym(dlopen("libvulkan.so", RTLD_NOW), "vkGetInstanceProcAddr");
    if (strcmp(name, "vkCreatePipelineCache") == 0) {
        real_create_cache = (PFN_vkCreatePipelineCache)find(instance, name);
        return (PFN_vkVoidFunction)create_cache;
    }
    if (strcmp(name, "vkGetPhysicalDeviceProperties2") == 0 && getenv("LEAST_DRIVER")) {
        real_describe = (PFN_vkGetPhysicalDeviceProperties2)find(instance, name);
        return (PFN_vkVoidFunction)describe;
    }
    if (strcmp(name, "vkGetPipelineCacheData") == 0)
        return (PFN_vkVoidFunction)get_cache;
    if (strcmp(name, "vkCmdDispatch") == 0 && getenv("IDLE_DRIVER"))
        return (PFN_vkVoidFunction)skip_dispatch;
    return find(instance, name);
}
