#include "backend/vulkan/image.h"

#include "base/integer.h"

// Vulkan numbers each family of formats in one order of encodings.
VkFormat vulkan_format(motif_format format) {
    static const uint8_t first[3][3] = {
        {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8A8_UNORM},
        {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16B16A16_UNORM},
        {VK_FORMAT_R32_UINT - 4, VK_FORMAT_R32G32_UINT - 4, VK_FORMAT_R32G32B32A32_UINT - 4}};
    static const uint8_t step[] = {[MOTIF_ENCODING_SNORM] = 1,
                                   [MOTIF_ENCODING_UINT] = 4,
                                   [MOTIF_ENCODING_SINT] = 5,
                                   [MOTIF_ENCODING_SRGB] = 6,
                                   [MOTIF_ENCODING_FLOAT] = 6};
    uint32_t channels = motif_format_channels(format);
    if (motif_format_encoding(format) == MOTIF_ENCODING_DEPTH)
        return format == MOTIF_DEPTH16 ? VK_FORMAT_D16_UNORM : VK_FORMAT_D32_SFLOAT;
    return (VkFormat)(first[motif_format_bytes(format) / channels / 2][channels / 2] +
                      step[motif_format_encoding(format)]);
}

VkFormatFeatureFlags vulkan_format_features(const Device *device, motif_format format) {
    VkFormatProperties properties;
    vulkan->GetPhysicalDeviceFormatProperties(device->adapter.handle, vulkan_format(format),
                                              &properties);
    return properties.optimalTilingFeatures;
}

static motif_status check_support(const Device *device, const VkImageCreateInfo *info,
                                  motif_format format) {
    const char *name = motif_format_name(format), *hardware = device->adapter.info.name;
    VkImageFormatProperties most;
    if (vulkan->GetPhysicalDeviceImageFormatProperties(device->adapter.handle, info->format,
                                                       info->imageType, info->tiling, info->usage,
                                                       info->flags, &most) != VK_SUCCESS)
        return error_set(MOTIF_ERROR_VALUE, "%s lacks the format %s for this use", hardware, name);
    VkExtent3D size = info->extent, limit = most.maxExtent;
    if (size.width > limit.width || size.height > limit.height || size.depth > limit.depth ||
        info->arrayLayers > most.maxArrayLayers)
        return error_set(MOTIF_ERROR_VALUE,
                         "an image of %u x %u is too large for %s, which takes %u x %u in %s",
                         size.width, size.height, hardware, limit.width, limit.height, name);
    if (!is_power_of_two(info->samples) || !(most.sampleCounts & info->samples))
        return error_set(MOTIF_ERROR_VALUE, "%s lacks %u samples in %s; the most that it has is %u",
                         hardware, info->samples, name,
                         1U << (31 - __builtin_clz(most.sampleCounts)));
    return MOTIF_OK;
}

static motif_status add_memory(Device *device, Image *image) {
    const char *action = "allocate an image";
    VkMemoryRequirements needs;
    vulkan->GetImageMemoryRequirements(device->handle, image->handle, &needs);
    VkMemoryAllocateInfo info = {
        VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
        .memoryTypeIndex =
            vulkan_memory_type(&device->adapter, needs.memoryTypeBits, MEMORY_DEVICE)};
    VkDeviceMemory memory;
    if (vulkan->AllocateMemory(device->handle, &info, NULL, &memory) != VK_SUCCESS) {
        pthread_mutex_lock(&device->heap_lock);
        vulkan_release_idle_blocks(device);
        pthread_mutex_unlock(&device->heap_lock);
        TRY(vulkan_check(vulkan->AllocateMemory(device->handle, &info, NULL, &memory), action));
    }
    image->memory = memory;
    return vulkan_check(vulkan->BindImageMemory(device->handle, image->handle, memory, 0), action);
}

motif_status vulkan_image_create(Device *device, ImageShape shape, Image *image) {
    const char *action = "make an image";
    bool depth = motif_format_encoding(shape.format) == MOTIF_ENCODING_DEPTH;
    VkImageCreateInfo info = {
        VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = shape.view == VK_IMAGE_VIEW_TYPE_CUBE ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = shape.view <= VK_IMAGE_VIEW_TYPE_3D         ? (VkImageType)shape.view
                     : shape.view == VK_IMAGE_VIEW_TYPE_1D_ARRAY ? VK_IMAGE_TYPE_1D
                                                                 : VK_IMAGE_TYPE_2D,
        .format = vulkan_format(shape.format),
        .extent = {shape.width, shape.height ?: 1, shape.depth ?: 1},
        .mipLevels = shape.levels ?: 1,
        .arrayLayers = shape.layers ?: 1,
        .samples = (VkSampleCountFlagBits)(shape.samples ?: 1),
        .usage = shape.usage};
    *image = (Image){shape,
                     {depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0,
                      info.mipLevels, 0, info.arrayLayers}};
    TRY(check_support(device, &info, shape.format));
    VkImage handle;
    TRY(vulkan_check(vulkan->CreateImage(device->handle, &info, NULL, &handle), action));
    image->handle = handle;
    TRY(add_memory(device, image));
    if (!(shape.usage & ~(VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT)))
        return MOTIF_OK;
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = handle,
                                  .viewType = shape.view, .format = info.format,
                                  .subresourceRange = image->whole};
    return vulkan_check(vulkan->CreateImageView(device->handle, &view, NULL, &image->view), action);
}

void vulkan_image_destroy(Device *device, Image *image) {
    vulkan->DestroyImageView(device->handle, image->view, NULL);
    vulkan->DestroyImage(device->handle, image->handle, NULL);
    vulkan->FreeMemory(device->handle, image->memory, NULL);
    *image = (Image){0};
}

enum {
    EVERY_STAGE = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
    EVERY_ACCESS = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT
};

void vulkan_full_barrier(VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               EVERY_ACCESS};
    vulkan->CmdPipelineBarrier(commands, EVERY_STAGE, EVERY_STAGE, 0, 1, &barrier, 0, NULL, 0,
                               NULL);
}

void vulkan_transition(VkCommandBuffer commands, VkImage image, VkImageSubresourceRange range,
                       VkImageLayout from, VkImageLayout to) {
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = EVERY_ACCESS,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = range};
    vulkan->CmdPipelineBarrier(commands, EVERY_STAGE, EVERY_STAGE, 0, 0, NULL, 0, NULL, 1,
                               &barrier);
}

void vulkan_image_reset(VkCommandBuffer commands, const Image *image) {
    vulkan_transition(commands, image->handle, image->whole, VK_IMAGE_LAYOUT_UNDEFINED,
                      VK_IMAGE_LAYOUT_GENERAL);
}

static VkBufferImageCopy region_of(const Image *image, uint32_t level, Range texels) {
    const ImageShape *shape = &image->shape;
    return (VkBufferImageCopy){
        texels.address,
        .imageSubresource = {image->whole.aspectMask, level, 0, image->whole.layerCount},
        .imageExtent = {shape->width >> level ?: 1, shape->height >> level ?: 1,
                        shape->depth >> level ?: 1}};
}

void vulkan_image_load(VkCommandBuffer commands, const Image *image, uint32_t level, Range texels) {
    VkBufferImageCopy region = region_of(image, level, texels);
    vulkan->CmdCopyBufferToImage(commands, vulkan_buffer(texels.memory), image->handle,
                                 VK_IMAGE_LAYOUT_GENERAL, 1, &region);
}

void vulkan_image_store(VkCommandBuffer commands, const Image *image, uint32_t level,
                        Range texels) {
    VkBufferImageCopy region = region_of(image, level, texels);
    vulkan->CmdCopyImageToBuffer(commands, image->handle, VK_IMAGE_LAYOUT_GENERAL,
                                 vulkan_buffer(texels.memory), 1, &region);
}
