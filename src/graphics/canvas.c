// Canvases, and what they have in common with windows: a device that draws, and dense images.
#include "graphics/graphics.h"

#include "runtime/deferred.h"

#include <stdlib.h>

motif_status graphics_of(motif_device **device, const GraphicsBackend **graphics) {
    static const GraphicsBackend *const tables[] = {
#ifdef MOTIF_WITH_VULKAN
        &vulkan_graphics,
#endif
#ifdef MOTIF_WITH_METAL
        &metal_graphics,
#endif
        NULL};
    if (!*device)
        TRY(device_default(device));
    for (size_t i = 0; (*graphics = tables[i]); i++)
        if ((*device)->backend == tables[i]->backend)
            return device_open(*device);
    error_set(MOTIF_ERROR_DEVICE, "%s cannot draw or show a window; use a vulkan or metal device",
              (*device)->id);
    return MOTIF_ERROR_DEVICE;
}

motif_status picture_of(motif_image *image, const char *role, bool writing, Picture *picture) {
    motif_image_info info = motif_image_describe(image);
    const motif_array *array = motif_image_array(image);
    if (info.kind != MOTIF_IMAGE_2D)
        return error_set(MOTIF_ERROR_TYPE, "%s takes only 2D images", role);
    uint32_t alignment = info.format == MOTIF_DEPTH16 ? 4 : motif_format_bytes(info.format);
    if (array->view.strided || array->offset % alignment)
        return error_set(MOTIF_ERROR_VALUE,
                         "%s needs an image whose texels are dense and aligned to %u bytes; for a "
                         "part of one, use a viewport or a copy",
                         role, alignment);
    TRY(array_settle(array, writing));
    *picture = (Picture){array_range(array), info.format, info.width, info.height};
    return MOTIF_OK;
}

static motif_status check_format(const motif_canvas *canvas, uint32_t index, motif_format format) {
    motif_encoding encoding = motif_format_encoding(format);
    const char *name = motif_format_name(format);
    if (index == DEPTH_ATTACHMENT && encoding != MOTIF_ENCODING_DEPTH)
        return error_set(MOTIF_ERROR_TYPE, "depth is kept in depth16 or depth32f, not %s", name);
    if (index != DEPTH_ATTACHMENT && encoding == MOTIF_ENCODING_DEPTH)
        return error_set(MOTIF_ERROR_TYPE, "a canvas cannot keep colors in %s", name);
    if (canvas->format.samples > 1 && encoding >= MOTIF_ENCODING_UINT)
        return error_set(MOTIF_ERROR_VALUE, "%u samples cannot be averaged into an image of %s",
                         canvas->format.samples, name);
    return MOTIF_OK;
}

static motif_status attach(motif_canvas *canvas, uint32_t index, motif_image *image) {
    Picture picture = {0};
    const motif_array *array = motif_image_array(image);
    TRY(picture_of(image, "a canvas", false, &picture));
    TRY(check_format(canvas, index, picture.format));
    if (array->view.read_only)
        return error_set(MOTIF_ERROR_VALUE, "a canvas cannot draw into a read-only image");
    if (!canvas->width) {
        canvas->width = picture.width;
        canvas->height = picture.height;
        canvas->tracked.device = array_device(array);
    }
    if (picture.width != canvas->width || picture.height != canvas->height)
        return error_set(MOTIF_ERROR_VALUE, "a canvas's images differ in size: %u x %u and %u x %u",
                         canvas->width, canvas->height, picture.width, picture.height);
    if (array_device(array) != canvas->tracked.device)
        return error_set(MOTIF_ERROR_VALUE, "a canvas's images are on both %s and %s",
                         canvas->tracked.device->id, array_device(array)->id);
    for (uint32_t i = 0; i < canvas->format.color_count; i++)
        if (arrays_overlap(array, motif_image_array(canvas->images[i])))
            return error_set(MOTIF_ERROR_VALUE, "two of a canvas's images overlap");
    canvas->images[index] = motif_image_retain(image);
    canvas->format.formats[index] = picture.format;
    canvas->tracked.bytes += picture.array.bytes * canvas->format.samples;
    return MOTIF_OK;
}

static motif_status fill(motif_canvas *canvas, const motif_canvas_config *config) {
    CanvasFormat *format = &canvas->format;
    format->samples = config->samples ?: 1;
    for (uint32_t i = 0; i < MOTIF_MAX_COLORS && config->colors[i]; format->color_count = ++i)
        TRY(attach(canvas, i, config->colors[i]));
    if (config->depth_image)
        TRY(attach(canvas, DEPTH_ATTACHMENT, config->depth_image));
    else if (config->depth)
        format->formats[DEPTH_ATTACHMENT] = MOTIF_DEPTH32F;
    if (!canvas->width)
        return error_set(MOTIF_ERROR_VALUE, "a canvas needs at least one image");
    TRY(graphics_of(&canvas->tracked.device, &canvas->graphics));
    return canvas->graphics->canvas_create(canvas->tracked.device->handle, format, canvas->width,
                                           canvas->height, &canvas->handle);
}

static void release_images(motif_canvas *canvas) {
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        motif_image_release(canvas->images[i]);
}

static void destroy(Tracked *tracked) {
    motif_canvas *canvas = (motif_canvas *)tracked;
    canvas->graphics->canvas_destroy(canvas->handle);
    free(canvas);
}

motif_status motif_canvas_create(const motif_canvas_config *config, motif_canvas **result) {
    motif_canvas *canvas = malloc(sizeof *canvas);
    if (!canvas)
        return error_out_of_memory();
    *canvas = (motif_canvas){{.destroy = destroy}, 1};
    motif_status status = fill(canvas, config);
    if (status == MOTIF_OK) {
        *result = canvas;
        return MOTIF_OK;
    }
    release_images(canvas);
    free(canvas);
    return status;
}

void motif_canvas_release(motif_canvas *canvas) {
    if (!canvas || --canvas->references > 0)
        return;
    motif_pipeline_release(canvas->restorer);
    release_images(canvas);
    tracked_retire(&canvas->tracked);
}
