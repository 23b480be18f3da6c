// The hardware's own kind of image, for what a buffer cannot do: to be drawn into, filtered or
// shown. It is always in the general layout.
#pragma once

#include "backend/vulkan/recording.h"

#include <motif/image.h>

// Sizes and counts that are 0 are 1, and the default view is 1D.
typedef struct {
    motif_format format;
    VkImageViewType view;
    uint32_t width, height, depth, layers, levels, samples;
    VkImageUsageFlags usage;
} ImageShape;

// Zeroed, it is none.
typedef struct {
    ImageShape shape;
    VkImageSubresourceRange whole;
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view; // null if it is only for transfers
} Image;

VkFormat vulkan_format(motif_format format);
VkFormatFeatureFlags vulkan_format_features(const Device *device, motif_format format);

// Refuses by name a format, size or sample count that the device lacks. Destroy it even so.
motif_status vulkan_image_create(Device *device, ImageShape shape, Image *image);
void vulkan_image_destroy(Device *device, Image *image);

// Orders every kind of work on both sides of it.
void vulkan_full_barrier(VkCommandBuffer commands);
// Likewise, while changing the layout of some of an image.
void vulkan_transition(VkCommandBuffer commands, VkImage image, VkImageSubresourceRange range,
                       VkImageLayout from, VkImageLayout to);
// Makes an image usable, with unspecified contents.
void vulkan_image_reset(VkCommandBuffer commands, const Image *image);
// Between a whole level and dense texels, which are aligned to their size and to 4 for depth.
void vulkan_image_load(VkCommandBuffer commands, const Image *image, uint32_t level, Range texels);
void vulkan_image_store(VkCommandBuffer commands, const Image *image, uint32_t level, Range texels);
