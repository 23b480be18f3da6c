// Textures are objects over the texels where they lie, so there is no copy for another library's
// writes to leave behind. The hardware can do that for one level of a 2D image, if it is aligned.
#include "backend/cuda/device.h"
#include "base/scalar.h"

#include <stdlib.h>

static bool can_filter(BackendDevice *device, const motif_image_info *image, uint64_t address) {
    const int *limits = device->texture_limits;
    uint64_t pitch = (uint64_t)image->width * motif_format_bytes(image->format);
    bool is_odd_srgb = image->format == MOTIF_R8_SRGB || image->format == MOTIF_RG8_SRGB;
    return image->kind == MOTIF_IMAGE_2D && image->levels == 1 && !is_odd_srgb &&
           image->width <= (uint32_t)limits[TEXTURE_WIDTH] &&
           image->height <= (uint32_t)limits[TEXTURE_HEIGHT] &&
           pitch <= (uint64_t)limits[TEXTURE_PITCH] && address % limits[TEXTURE_ALIGNMENT] == 0 &&
           pitch % limits[TEXTURE_PITCH_ALIGNMENT] == 0;
}

void cuda_read_texture_limits(BackendDevice *device) {
    static const unsigned names[TEXTURE_LIMIT_COUNT] = {
        K_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH,
        K_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT,
        K_CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH,
        K_CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, K_CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT};
    for (int i = 0; i < TEXTURE_LIMIT_COUNT; i++)
        if (cu.DeviceGetAttribute(&device->texture_limits[i], names[i], device->ordinal) ||
            device->texture_limits[i] < 1)
            device->texture_limits[TEXTURE_WIDTH] = 0;
}

static motif_status create(BackendDevice *device, const motif_image_info *image, Range texels,
                           Memory *texture) {
    static const uint8_t formats[MOTIF_SCALAR_COUNT] = {
        [MOTIF_U8] = K_CU_AD_FORMAT_UNSIGNED_INT8, [MOTIF_U16] = K_CU_AD_FORMAT_UNSIGNED_INT16,
        [MOTIF_I8] = K_CU_AD_FORMAT_SIGNED_INT8,   [MOTIF_I16] = K_CU_AD_FORMAT_SIGNED_INT16,
        [MOTIF_F16] = K_CU_AD_FORMAT_HALF,         [MOTIF_F32] = K_CU_AD_FORMAT_FLOAT};
    static const uint8_t modes[EDGE_COUNT] = {K_CU_TR_ADDRESS_MODE_CLAMP, K_CU_TR_ADDRESS_MODE_WRAP,
                                              K_CU_TR_ADDRESS_MODE_MIRROR};
    CuTexture *objects = calloc(EDGE_COUNT, sizeof *objects);
    if (!objects)
        return error_out_of_memory();
    *texture = (Memory){objects, .bytes = texels.bytes};
    CuResource resource = {K_CU_RESOURCE_TYPE_PITCH2D,
                           texels.address,
                           formats[motif_format_scalar(image->format)],
                           motif_format_channels(image->format),
                           image->width,
                           image->height,
                           (size_t)image->width * motif_format_bytes(image->format)};
    CUDA_ENTER(device->context);
    for (int edge = 0; edge < EDGE_COUNT; edge++) {
        CuSampling sampling = {{modes[edge], modes[edge], modes[edge]},
                               K_CU_TR_FILTER_MODE_LINEAR,
                               K_CU_TRSF_NORMALIZED_COORDINATES};
        sampling.flags |= image->format == MOTIF_RGBA8_SRGB ? K_CU_TRSF_SRGB : 0;
        CUDA_TRY(cu.TexObjectCreate(&objects[edge], (const void *)&resource,
                                    (const void *)&sampling, NULL),
                 "make a texture");
    }
    return MOTIF_OK;
}

static void destroy(BackendDevice *device, Memory *texture) {
    CUDA_ENTER(device->context);
    CuTexture *objects = texture->handle;
    for (int edge = 0; edge < EDGE_COUNT; edge++)
        if (objects[edge])
            cu.TexObjectDestroy(objects[edge]);
    free(objects);
}

const Textures cuda_textures = {false, can_filter, create, destroy};
