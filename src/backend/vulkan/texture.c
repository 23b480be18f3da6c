// Textures are images in the device's own layout, which are loaded from the buffers that hold
// texels.
#include "backend/vulkan/texture.h"

#include "backend/vulkan/image.h"
#include "base/image.h"
#include "base/integer.h"

#include <stdlib.h>

// Depth is filtered as the colour that has the same bits.
static motif_format filtered_as(motif_format format) {
    return format == MOTIF_DEPTH16 ? MOTIF_R16 : format == MOTIF_DEPTH32F ? MOTIF_R32F : format;
}

static bool can_filter(BackendDevice *opened, const motif_image_info *image, uint64_t address) {
    const Device *device = (Device *)opened;
    const VkPhysicalDeviceLimits *limits = &device->adapter.properties.limits;
    const uint32_t sides[] = {limits->maxImageDimension1D, limits->maxImageDimension2D,
                              limits->maxImageDimension3D};
    uint32_t side = image->kind == MOTIF_IMAGE_CUBE ? limits->maxImageDimensionCube
                                                    : sides[image_axes(image->kind) - 1];
    VkFormatFeatureFlags needed =
        VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
    return image->width <= side && image->height <= side &&
           image->depth <= (image->kind == MOTIF_IMAGE_3D ? side : limits->maxImageArrayLayers) &&
           address % motif_format_bytes(image->format) == 0 &&
           (vulkan_format_features(device, filtered_as(image->format)) & needed) == needed;
}

static motif_status create(BackendDevice *device, const motif_image_info *image, Range texels,
                           Memory *texture) {
    static const VkImageViewType views[IMAGE_KIND_COUNT] = {
        [MOTIF_IMAGE_2D] = VK_IMAGE_VIEW_TYPE_2D,
        [MOTIF_IMAGE_3D] = VK_IMAGE_VIEW_TYPE_3D,
        [MOTIF_IMAGE_1D_ARRAY] = VK_IMAGE_VIEW_TYPE_1D_ARRAY,
        [MOTIF_IMAGE_2D_ARRAY] = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        [MOTIF_IMAGE_CUBE] = VK_IMAGE_VIEW_TYPE_CUBE};
    bool solid = image->kind == MOTIF_IMAGE_3D;
    *texture = (Memory){calloc(1, sizeof(Image)), .bytes = texels.bytes};
    if (!texture->handle)
        return error_out_of_memory();
    ImageShape shape = {filtered_as(image->format),
                        views[image->kind],
                        image->width,
                        image->height,
                        solid ? image->depth : 1,
                        solid ? 1 : image->depth,
                        image->levels,
                        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    return vulkan_image_create((Device *)device, shape, texture->handle);
}

static void destroy(BackendDevice *device, Memory *texture) {
    vulkan_image_destroy((Device *)device, texture->handle);
    free(texture->handle);
}

const Textures vulkan_textures = {true, can_filter, create, destroy};

void vulkan_texture_load(VkCommandBuffer commands, const Memory *texture, Range texels) {
    const Image *image = texture->handle;
    const ImageShape *shape = &image->shape;
    vulkan_image_reset(commands, image);
    for (uint32_t level = 0; level < shape->levels; level++) {
        vulkan_image_load(commands, image, level, texels);
        texels.address += max_of(shape->width >> level, 1) * max_of(shape->height >> level, 1) *
                          max_of(shape->depth >> level, 1) * shape->layers *
                          motif_format_bytes(shape->format);
    }
}

VkDescriptorImageInfo vulkan_texture_describe(const Device *device, const Memory *texture,
                                              TextureEdge edge) {
    return (VkDescriptorImageInfo){device->samplers[edge], ((const Image *)texture->handle)->view,
                                   VK_IMAGE_LAYOUT_GENERAL};
}

motif_status vulkan_samplers_create(Device *device) {
    static const VkSamplerAddressMode modes[EDGE_COUNT] = {VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                                           VK_SAMPLER_ADDRESS_MODE_REPEAT,
                                                           VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT};
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        VkSamplerCreateInfo info = {
            VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR,
            .minFilter = VK_FILTER_LINEAR,         .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
            .addressModeU = modes[edge],           .addressModeV = modes[edge],
            .addressModeW = modes[edge],           .maxLod = VK_LOD_CLAMP_NONE};
        VkSampler sampler;
        TRY(vulkan_check(vulkan->CreateSampler(device->handle, &info, NULL, &sampler),
                         "make a sampler"));
        device->samplers[edge] = sampler;
    }
    return MOTIF_OK;
}

void vulkan_samplers_destroy(Device *device) {
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        if (device->samplers[edge])
            vulkan->DestroySampler(device->handle, device->samplers[edge], NULL);
}
