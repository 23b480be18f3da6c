// Windows. A picture goes into an image of its own format, which is stretched over the next image
// of the swapchain. The swapchain is made again whenever the surface's size has changed.
#include "backend/vulkan/graphics/graphics.h"

#include "base/integer.h"

#include <stdlib.h>

enum { MAX_FRAMES = 16, MAX_FORMATS = 128 };

// clang-format off
#define WINDOW_FUNCTIONS(X)                                                                        \
    X(DestroySurfaceKHR) X(GetPhysicalDeviceSurfaceSupportKHR)                                     \
    X(GetPhysicalDeviceSurfaceCapabilitiesKHR) X(GetPhysicalDeviceSurfaceFormatsKHR)               \
    X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) X(AcquireNextImageKHR)   \
    X(QueuePresentKHR) X(QueueWaitIdle) X(CmdBlitImage)
// clang-format on

typedef struct {
#define X(name) PFN_vk##name name;
    WINDOW_FUNCTIONS(X)
#undef X
    Device *device;
    VkSurfaceKHR surface;
    VkSurfaceFormatKHR format;
    VkFence acquired;
    Lane *lane; // that presented last, or NULL
    Image picture;

    VkSwapchainKHR swapchain; // null when it has to be made
    VkExtent2D size;
    VkImage frames[MAX_FRAMES];
    VkSemaphore drawn[MAX_FRAMES];
} Window;

motif_status vulkan_window_instance(BackendDevice *device, void **instance) {
    (void)device;
    *instance = vulkan->instance;
    if (!vulkan->has_surfaces)
        return error_set(MOTIF_ERROR_DEVICE, "no Vulkan driver here has VK_KHR_surface");
    return MOTIF_OK;
}

// A picture's bytes are shown as they are, so the swapchain must not encode them again.
static motif_status choose_format(Window *window) {
    VkSurfaceFormatKHR formats[MAX_FORMATS];
    uint32_t count = MAX_FORMATS;
    VkResult result = window->GetPhysicalDeviceSurfaceFormatsKHR(window->device->adapter.handle,
                                                                 window->surface, &count, formats);
    TRY(vulkan_check(result < 0 ? result : VK_SUCCESS, "list a window's formats"));
    for (uint32_t i = 0; i < count; i++) {
        window->format = formats[i];
        if (formats[i].format == VK_FORMAT_B8G8R8A8_UNORM ||
            formats[i].format == VK_FORMAT_R8G8B8A8_UNORM)
            return MOTIF_OK;
    }
    return error_set(MOTIF_ERROR_DEVICE, "the window lacks the formats rgba8 and bgra8");
}

static motif_status fill(Window *window) {
    const Adapter *adapter = &window->device->adapter;
    VkBool32 supported = false;
    if (adapter->presents && adapter->queues.queueFlags & VK_QUEUE_GRAPHICS_BIT)
        window->GetPhysicalDeviceSurfaceSupportKHR(adapter->handle, adapter->family,
                                                   window->surface, &supported);
    if (!supported)
        return error_set(MOTIF_ERROR_DEVICE, "%s cannot show anything in this window",
                         adapter->info.name);
    TRY(choose_format(window));
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return vulkan_check(
        vulkan->CreateFence(window->device->handle, &fence, NULL, &window->acquired),
        "prepare a fence");
}

motif_status vulkan_window_create(BackendDevice *device, uint64_t surface,
                                  BackendWindow **created) {
    Window *window = malloc(sizeof *window);
    if (!window)
        return error_out_of_memory();
#define X(name) (PFN_vk##name) vulkan->find(vulkan->instance, "vk" #name),
    *window = (Window){WINDOW_FUNCTIONS(X)(Device *) device, (VkSurfaceKHR)surface};
#undef X
    motif_status status = fill(window);
    if (status == MOTIF_OK)
        *created = (BackendWindow *)window;
    else
        vulkan_window_destroy((BackendWindow *)window);
    return status;
}

static void await_frames(Window *window) {
    if (!window->lane)
        return;
    pthread_mutex_lock(&window->lane->lock);
    window->QueueWaitIdle(window->lane->handle);
    pthread_mutex_unlock(&window->lane->lock);
}

static void drop_swapchain(Window *window) {
    await_frames(window);
    if (window->swapchain)
        window->DestroySwapchainKHR(window->device->handle, window->swapchain, NULL);
    window->swapchain = VK_NULL_HANDLE;
    for (int i = 0; i < MAX_FRAMES; i++) {
        vulkan->DestroySemaphore(window->device->handle, window->drawn[i], NULL);
        window->drawn[i] = VK_NULL_HANDLE;
    }
}

void vulkan_window_destroy(BackendWindow *created) {
    Window *window = (Window *)created;
    drop_swapchain(window);
    vulkan_image_destroy(window->device, &window->picture);
    vulkan->DestroyFence(window->device->handle, window->acquired, NULL);
    window->DestroySurfaceKHR(vulkan->instance, window->surface, NULL);
    free(window);
}

static VkResult make_swapchain(Window *window, const VkSurfaceCapabilitiesKHR *surface) {
    VkDevice device = window->device->handle;
    VkCompositeAlphaFlagsKHR alphas = surface->supportedCompositeAlpha;
    VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = window->surface,
        .minImageCount = min_of(surface->minImageCount + 1, surface->maxImageCount ?: MAX_FRAMES),
        .imageFormat = window->format.format,
        .imageColorSpace = window->format.colorSpace,
        .imageExtent = window->size,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        .preTransform = surface->supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR
                            ? VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR
                            : surface->currentTransform,
        .compositeAlpha = (VkCompositeAlphaFlagBitsKHR)(alphas & -alphas), // opaque if it can be
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
        .clipped = true};
    VkSwapchainKHR swapchain;
    VkResult result = window->CreateSwapchainKHR(device, &info, NULL, &swapchain);
    if (result != VK_SUCCESS)
        return result;
    window->swapchain = swapchain;
    uint32_t count = 0;
    window->GetSwapchainImagesKHR(device, swapchain, &count, NULL);
    count = min_of(count, MAX_FRAMES);
    result = window->GetSwapchainImagesKHR(device, swapchain, &count, window->frames);
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = vulkan->CreateSemaphore(device, &semaphore, NULL, &window->drawn[i]);
    return result;
}

// VK_NOT_READY means that the window has no area. On Wayland it has no size of its own, and takes
// the picture's.
static VkResult acquire(Window *window, const Picture *picture, uint32_t *frame) {
    VkDevice device = window->device->handle;
    VkSurfaceCapabilitiesKHR surface;
    VkResult result = window->GetPhysicalDeviceSurfaceCapabilitiesKHR(
        window->device->adapter.handle, window->surface, &surface);
    VkExtent2D size = surface.currentExtent;
    if (result != VK_SUCCESS || !size.width || !size.height)
        return result ?: VK_NOT_READY;
    if (size.width == UINT32_MAX)
        size = (VkExtent2D){min_of(max_of(picture->width, surface.minImageExtent.width),
                                   surface.maxImageExtent.width),
                            min_of(max_of(picture->height, surface.minImageExtent.height),
                                   surface.maxImageExtent.height)};
    if (!window->swapchain || size.width != window->size.width ||
        size.height != window->size.height) {
        drop_swapchain(window);
        window->size = size;
        result = make_swapchain(window, &surface);
    }
    if (result == VK_SUCCESS)
        result = window->AcquireNextImageKHR(device, window->swapchain, UINT64_MAX, VK_NULL_HANDLE,
                                             window->acquired, frame);
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) {
        drop_swapchain(window);
        return result;
    }
    result = vulkan->WaitForFences(device, 1, &window->acquired, true, UINT64_MAX);
    return result ?: vulkan->ResetFences(device, 1, &window->acquired);
}

static motif_status prepare_picture(Window *window, const Picture *picture) {
    // Read as plain bytes, sRGB is not decoded on the way.
    motif_format format = motif_format_encoding(picture->format) == MOTIF_ENCODING_SRGB
                              ? picture->format - MOTIF_R8_SRGB + MOTIF_R8
                              : picture->format;
    const ImageShape *old = &window->picture.shape;
    if (old->format == format && old->width == picture->width && old->height == picture->height)
        return MOTIF_OK;
    if (!(vulkan_format_features(window->device, format) & VK_FORMAT_FEATURE_BLIT_SRC_BIT))
        return error_set(MOTIF_ERROR_VALUE, "%s cannot show the format %s",
                         window->device->adapter.info.name, motif_format_name(format));
    await_frames(window);
    vulkan_image_destroy(window->device, &window->picture);
    ImageShape shape = {format, VK_IMAGE_VIEW_TYPE_2D, picture->width, picture->height,
                        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    motif_status status = vulkan_image_create(window->device, shape, &window->picture);
    if (status != MOTIF_OK)
        vulkan_image_destroy(window->device, &window->picture);
    return status;
}

static void record_frame(VkCommandBuffer commands, Window *window, const Picture *picture,
                         VkImage frame) {
    const Image *image = &window->picture;
    vulkan_full_barrier(commands);
    vulkan_image_reset(commands, image);
    vulkan_image_load(commands, image, 0, picture->array);
    vulkan_full_barrier(commands);
    vulkan_transition(commands, frame, image->whole, VK_IMAGE_LAYOUT_UNDEFINED,
                      VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    VkImageSubresourceLayers all = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
    VkImageBlit blit = {all,
                        {{0}, {(int32_t)picture->width, (int32_t)picture->height, 1}},
                        all,
                        {{0}, {(int32_t)window->size.width, (int32_t)window->size.height, 1}}};
    bool smooth = vulkan_format_features(window->device, image->shape.format) &
                  VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
    window->CmdBlitImage(commands, image->handle, VK_IMAGE_LAYOUT_GENERAL, frame,
                         VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &blit,
                         smooth ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
    vulkan_transition(commands, frame, image->whole, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
                      VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
}

// The frame's commands are already submitted to the lane.
static VkResult show(Window *window, uint32_t frame) {
    VkSubmitInfo signal = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = 1,
                           .pSignalSemaphores = &window->drawn[frame]};
    VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,       .waitSemaphoreCount = 1,
                             .pWaitSemaphores = &window->drawn[frame], .swapchainCount = 1,
                             .pSwapchains = &window->swapchain,        .pImageIndices = &frame};
    pthread_mutex_lock(&window->lane->lock);
    VkResult result = vulkan->QueueSubmit(window->lane->handle, 1, &signal, VK_NULL_HANDLE);
    if (result == VK_SUCCESS)
        result = window->QueuePresentKHR(window->lane->handle, &info);
    pthread_mutex_unlock(&window->lane->lock);
    if (result == VK_ERROR_OUT_OF_DATE_KHR)
        drop_swapchain(window);
    return result;
}

// A frame that finds the window in the middle of a resize is left out.
static motif_status check_frame(VkResult result) {
    bool harmless =
        result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR || result == VK_NOT_READY;
    return vulkan_check(harmless ? VK_SUCCESS : result, "show a picture");
}

motif_status vulkan_present(BackendQueue *queue, BackendWindow *created, const Picture *picture) {
    Window *window = (Window *)created;
    Recorder *recorder = vulkan_queue_recorder(queue);
    if (window->lane != vulkan_queue_lane(queue))
        await_frames(window);
    window->lane = vulkan_queue_lane(queue);
    TRY(prepare_picture(window, picture));
    TRY(vulkan_queue_flush(queue)); // so that the device works while this waits for the display
    uint32_t frame = 0;
    VkResult result = acquire(window, picture, &frame);
    if (result == VK_ERROR_OUT_OF_DATE_KHR)
        result = acquire(window, picture, &frame);
    if (result != VK_SUCCESS)
        return check_frame(result);
    TRY(recorder_reserve(recorder, (Load){.commands = 1}));
    record_frame(recorder->open->commands, window, picture, window->frames[frame]);
    TRY(vulkan_queue_flush(queue));
    return check_frame(show(window, frame));
}
