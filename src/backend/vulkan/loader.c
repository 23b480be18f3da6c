#include "backend/vulkan/loader.h"

#include "base/arena.h"
#include "base/symbols.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __APPLE__
#define REMEDY "install MoltenVK"
#else
#define REMEDY "install libvulkan1 and the GPU's driver, or mesa-vulkan-drivers"
#endif

static struct {
    pthread_once_t once;
    VulkanLoader loader;
    motif_status status;
    char failure[512];
} loaded = {.once = PTHREAD_ONCE_INIT};

const VulkanLoader *const vulkan = &loaded.loader;

motif_status vulkan_check(VkResult result, const char *action) {
    const char *cause = "the driver failed";
    motif_status status = MOTIF_ERROR_DEVICE;
    switch (result) {
    case VK_SUCCESS: return MOTIF_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        cause = "out of host memory";
        status = MOTIF_ERROR_MEMORY;
        break;
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        cause = "out of device memory";
        status = MOTIF_ERROR_MEMORY;
        break;
    case VK_ERROR_DEVICE_LOST: cause = "the device was lost"; break;
    case VK_ERROR_INCOMPATIBLE_DRIVER: cause = "no driver supports Vulkan 1.1"; break;
    case VK_ERROR_LAYER_NOT_PRESENT: cause = "a layer that was asked for is missing"; break;
    default: break;
    }
    return error_set(status, "Vulkan could not %s: %s (VkResult %d)", action, cause, result);
}

bool vulkan_lists(const VkExtensionProperties *extensions, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

#define GLOBAL_FUNCTION(find, name) ((PFN_##name)find(NULL, #name))

static motif_status create_instance(VulkanLoader *loader) {
    // An application may want a window later. Mesa connects to each kind of display that is
    // enabled, and complains of one that is absent.
    static const struct {
        const char *extension, *display;
    } surfaces[] = {{"VK_KHR_surface"},
                    {"VK_EXT_metal_surface"},
                    {"VK_KHR_android_surface"},
                    {"VK_KHR_xcb_surface", "DISPLAY"},
                    {"VK_KHR_xlib_surface", "DISPLAY"},
                    {"VK_KHR_wayland_surface", "WAYLAND_DISPLAY"}};
    PFN_vkGetInstanceProcAddr find = loader->find;
    if (!GLOBAL_FUNCTION(find, vkEnumerateInstanceVersion))
        return error_set(MOTIF_ERROR_DEVICE, "the Vulkan loader is older than 1.1");
    VkExtensionProperties extensions[64];
    uint32_t count = COUNT_OF(extensions);
    if (GLOBAL_FUNCTION(find, vkEnumerateInstanceExtensionProperties)(NULL, &count, extensions) < 0)
        count = 0;
    // Without this the loader hides drivers that sit on another API, as MoltenVK does.
    const char *enabled[1 + COUNT_OF(surfaces)] = {VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME};
    bool portable = vulkan_lists(extensions, count, enabled[0]);
    uint32_t enabled_count = portable;
    for (size_t i = 0; i < COUNT_OF(surfaces); i++)
        if (vulkan_lists(extensions, count, surfaces[i].extension) &&
            (!surfaces[i].display || getenv(surfaces[i].display)))
            enabled[enabled_count++] = surfaces[i].extension;
    loader->has_surfaces = vulkan_lists(extensions, count, surfaces[0].extension);
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Motif",
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
        .flags = portable ? VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR : 0,
        .enabledExtensionCount = enabled_count, .ppEnabledExtensionNames = enabled};
    return vulkan_check(GLOBAL_FUNCTION(find, vkCreateInstance)(&info, NULL, &loader->instance),
                        "start");
}

static motif_status open_loader(VulkanLoader *loader) {
    static const char *const libraries[] = {
#ifdef __APPLE__
        "libvulkan.1.dylib",
        "/opt/homebrew/lib/libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "libMoltenVK.dylib",
        "/opt/homebrew/lib/libMoltenVK.dylib",
        "/usr/local/lib/libMoltenVK.dylib",
#else
        "libvulkan.so.1", "libvulkan.so",
#endif
        NULL};
    static const Symbol functions[] = {
#define X(name) {"vk" #name, offsetof(VulkanLoader, name)},
        VULKAN_FUNCTIONS(X)
#undef X
    };
    TRY(symbols_load(libraries, &(Symbol){"vkGetInstanceProcAddr"}, 1, (void *)&loader->find));
    TRY(create_instance(loader));
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        PFN_vkVoidFunction function = loader->find(loader->instance, functions[i].name);
        if (!function)
            return error_set(MOTIF_ERROR_DEVICE, "the Vulkan loader lacks %s", functions[i].name);
        memcpy((char *)loader + functions[i].offset, (const void *)&function, sizeof function);
    }
    return MOTIF_OK;
}

static void load_once(void) {
    loaded.status = open_loader(&loaded.loader);
    if (loaded.status != MOTIF_OK)
        snprintf(loaded.failure, sizeof loaded.failure, "%s", motif_last_error()->message);
}

motif_status vulkan_load(void) {
    pthread_once(&loaded.once, load_once);
    if (loaded.status != MOTIF_OK)
        return error_set(MOTIF_ERROR_DEVICE, "%s; " REMEDY, loaded.failure);
    return MOTIF_OK;
}
