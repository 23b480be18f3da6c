// Textures are OpenCL images, which are loaded from the buffers that hold texels. OpenCL 1.2 has no
// levels, cubes or sRGB, and drivers disagree about layers, so these are plain 2D and 3D images.
#include "backend/opencl/device.h"

static cl_mem_object_type type_of(motif_image_kind kind) {
    return kind == MOTIF_IMAGE_3D ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
}

static cl_image_format format_of(motif_format format) {
    static const cl_channel_order orders[] = {[1] = CL_R, CL_RG, [4] = CL_RGBA};
    static const cl_channel_type types[MOTIF_SCALAR_COUNT] = {
        [MOTIF_U8] = CL_UNORM_INT8,   [MOTIF_U16] = CL_UNORM_INT16, [MOTIF_I8] = CL_SNORM_INT8,
        [MOTIF_I16] = CL_SNORM_INT16, [MOTIF_F16] = CL_HALF_FLOAT,  [MOTIF_F32] = CL_FLOAT};
    return (cl_image_format){orders[motif_format_channels(format)],
                             types[motif_format_scalar(format)]};
}

// What a driver does not answer stays zero, as it is on a device with no images.
void opencl_read_image_support(OpenclDevice *device) {
    static const cl_device_info limits[2][3] = {
        {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE2D_MAX_HEIGHT},
        {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}};
    for (int solid = 0; solid < 2; solid++) {
        ImageSupport *support = &device->images[solid];
        opencl->GetSupportedImageFormats(device->context, CL_MEM_READ_ONLY,
                                         type_of(solid ? MOTIF_IMAGE_3D : MOTIF_IMAGE_2D),
                                         MAX_IMAGE_FORMATS, support->formats, NULL);
        for (int axis = 0; axis < 3; axis++)
            opencl->GetDeviceInfo(device->id, limits[solid][axis], sizeof(size_t),
                                  &support->sizes[axis], NULL);
    }
}

// Some drivers refuse a 3D image of one slice.
static bool can_filter(BackendDevice *device, const motif_image_info *image, uint64_t address) {
    (void)address;
    bool solid = image->kind == MOTIF_IMAGE_3D && image->depth > 1;
    const ImageSupport *support = &((OpenclDevice *)device)->images[solid];
    if ((!solid && image->kind != MOTIF_IMAGE_2D) || image->levels > 1 ||
        motif_format_encoding(image->format) == MOTIF_ENCODING_SRGB ||
        image->width > support->sizes[0] || image->height > support->sizes[1] ||
        image->depth > support->sizes[2])
        return false;
    cl_image_format wanted = format_of(image->format);
    for (const cl_image_format *each = support->formats;
         each < support->formats + MAX_IMAGE_FORMATS && each->image_channel_order; each++)
        if (each->image_channel_order == wanted.image_channel_order &&
            each->image_channel_data_type == wanted.image_channel_data_type)
            return true;
    return false;
}

static motif_status create(BackendDevice *device, const motif_image_info *image, Range texels,
                           Memory *texture) {
    cl_image_format format = format_of(image->format);
    cl_image_desc shape = {type_of(image->kind), image->width, image->height, image->depth};
    cl_int result;
    *texture = (Memory){opencl->CreateImage(((OpenclDevice *)device)->context, CL_MEM_READ_ONLY,
                                            &format, &shape, NULL, &result),
                        .bytes = texels.bytes};
    return opencl_check(result, "make an image");
}

static void destroy(BackendDevice *device, Memory *texture) {
    (void)device;
    opencl->ReleaseMemObject(texture->handle);
}

const Textures opencl_textures = {true, can_filter, create, destroy};

motif_status opencl_texture_load(cl_command_queue queue, const Memory *texture, Range texels) {
    static const cl_image_info sizes[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
    size_t origin[3] = {0}, region[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        opencl->GetImageInfo(texture->handle, sizes[axis], sizeof(size_t), &region[axis], NULL);
    region[2] += !region[2];
    return opencl_check(opencl->EnqueueCopyBufferToImage(queue, texels.memory->handle,
                                                         texture->handle, texels.address, origin,
                                                         region, 0, NULL, NULL),
                        "load an image");
}
