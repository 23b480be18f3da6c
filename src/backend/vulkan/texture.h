// Filtering images with the device's samplers.
#pragma once

#include "backend/vulkan/device.h"

extern const Textures vulkan_textures;

void vulkan_texture_load(VkCommandBuffer commands, const Memory *texture, Range texels);
VkDescriptorImageInfo vulkan_texture_describe(const Device *device, const Memory *texture,
                                              TextureEdge edge);

motif_status vulkan_samplers_create(Device *device);
void vulkan_samplers_destroy(Device *device);

static inline VkDescriptorType vulkan_descriptor_type(const Binding *binding) {
    return binding->kind == BINDING_TEXTURE ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
                                            : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}
