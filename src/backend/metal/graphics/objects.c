// Canvases, pipelines and windows, and the back end's table. A window is its CAMetalLayer.
#include "backend/metal/graphics/graphics.h"

#include <stdlib.h>

// Metal numbers each family of formats in one order of encodings.
static NsUInteger pixel_format(motif_format format) {
    static const uint8_t first[3][3] = {{10, 30, 70}, {20, 60, 110}, {50, 100, 120}};
    static const uint8_t step[] = {[MOTIF_ENCODING_SRGB] = 1,
                                   [MOTIF_ENCODING_SNORM] = 2,
                                   [MOTIF_ENCODING_UINT] = 3,
                                   [MOTIF_ENCODING_SINT] = 4,
                                   [MOTIF_ENCODING_FLOAT] = 5};
    uint32_t channels = motif_format_channels(format);
    if (motif_format_encoding(format) == MOTIF_ENCODING_DEPTH)
        return format == MOTIF_DEPTH16 ? MTL_FORMAT_DEPTH16 : MTL_FORMAT_DEPTH32F;
    return first[motif_format_bytes(format) / channels / 2][channels / 2] +
           step[motif_format_encoding(format)];
}

// Metal ends the process for what it lacks, so it is asked first.
static motif_status check_support(const BackendCanvas *canvas, motif_format format) {
    Id device = canvas->device;
    const char *hardware = SEND(SEND(device, name), utf8), *name = motif_format_name(format);
    uint32_t samples = canvas->format.samples;
    bool wide = format >= MOTIF_R32F && format <= MOTIF_RGBA32F;
    if (canvas->width > METAL_MAX_TEXTURE_SIZE || canvas->height > METAL_MAX_TEXTURE_SIZE)
        return error_set(MOTIF_ERROR_VALUE,
                         "a canvas of %u x %u is too large for %s, which takes %d on each side",
                         canvas->width, canvas->height, hardware, METAL_MAX_TEXTURE_SIZE);
    if ((format == MOTIF_R8_SRGB || format == MOTIF_RG8_SRGB) &&
        !SEND(device, is_family, MTL_FAMILY_APPLE_2))
        return error_set(MOTIF_ERROR_VALUE, "%s lacks the format %s for this use", hardware, name);
    if (samples > 1 &&
        (!SEND(device, has_samples, samples) || (wide && !SEND(device, resolves_32_bits))))
        return error_set(MOTIF_ERROR_VALUE, "%s lacks %u samples in %s", hardware, samples, name);
    return MOTIF_OK;
}

static motif_status new_texture(const BackendCanvas *canvas, motif_format format, uint32_t samples,
                                Id *texture) {
    OWNED Id descriptor = SEND(objc.get_class("MTLTextureDescriptor"), new);
    SEND(descriptor, set_format, pixel_format(format));
    SEND(descriptor, set_width, canvas->width);
    SEND(descriptor, set_height, canvas->height);
    SEND(descriptor, set_samples, samples);
    if (samples > 1)
        SEND(descriptor, set_texture_type, MTL_TEXTURE_MULTISAMPLE);
    SEND(descriptor, set_usage, MTL_USAGE_RENDER_TARGET);
    SEND(descriptor, set_storage, MTL_MODE_PRIVATE);
    *texture = SEND(canvas->device, new_texture, descriptor);
    return *texture ? MOTIF_OK : error_set(MOTIF_ERROR_MEMORY, "Metal could not allocate an image");
}

static motif_status fill_canvas(BackendCanvas *canvas) {
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        motif_format format = canvas->format.formats[i];
        if (!format)
            continue;
        TRY(check_support(canvas, format));
        TRY(new_texture(canvas, format, canvas->format.samples, &canvas->textures[i]));
        if (canvas->format.samples > 1 && i != DEPTH_ATTACHMENT)
            TRY(new_texture(canvas, format, 1, &canvas->averages[i]));
    }
    return MOTIF_OK;
}

static void destroy_canvas(BackendCanvas *canvas) {
    AUTORELEASE_POOL;
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        SEND(canvas->textures[i], release);
        SEND(canvas->averages[i], release);
    }
    free(canvas);
}

static motif_status create_canvas(BackendDevice *device, const CanvasFormat *format, uint32_t width,
                                  uint32_t height, BackendCanvas **made) {
    AUTORELEASE_POOL;
    BackendCanvas *canvas = malloc(sizeof *canvas);
    if (!canvas)
        return error_out_of_memory();
    *canvas = (BackendCanvas){device->device, *format, width, height};
    motif_status status = fill_canvas(canvas);
    if (status == MOTIF_OK)
        *made = canvas;
    else
        destroy_canvas(canvas);
    return status;
}

static void describe_color(Id color, motif_format format, motif_blend blend) {
    static const struct {
        uint8_t source, destination, operation;
    } modes[] = {[MOTIF_BLEND_ALPHA] = {MTL_ONE, MTL_ONE_MINUS_SOURCE_ALPHA},
                 [MOTIF_BLEND_PREMULTIPLIED] = {MTL_ONE, MTL_ONE_MINUS_SOURCE_ALPHA},
                 [MOTIF_BLEND_ADD] = {MTL_ONE, MTL_ONE},
                 [MOTIF_BLEND_MULTIPLY] = {MTL_DESTINATION, MTL_ZERO},
                 [MOTIF_BLEND_MIN] = {MTL_ONE, MTL_ONE, MTL_MIN},
                 [MOTIF_BLEND_MAX] = {MTL_ONE, MTL_ONE, MTL_MAX}};
    SEND(color, set_format, pixel_format(format));
    SEND(color, set_blending, (ObjcBool)(blend != MOTIF_BLEND_NONE));
    SEND(color, set_source_rgb,
         blend == MOTIF_BLEND_ALPHA ? MTL_SOURCE_ALPHA : modes[blend].source);
    SEND(color, set_source_alpha, modes[blend].source);
    SEND(color, set_destination_rgb, modes[blend].destination);
    SEND(color, set_destination_alpha, modes[blend].destination);
    SEND(color, set_rgb_operation, modes[blend].operation);
    SEND(color, set_alpha_operation, modes[blend].operation);
}

// The tests are in Metal's order.
static Id new_depth_state(Id device, const motif_pipeline_config *state) {
    OWNED Id descriptor = SEND(objc.get_class("MTLDepthStencilDescriptor"), new);
    SEND(descriptor, set_depth_test, state->depth_test ?: MOTIF_DEPTH_ALWAYS);
    SEND(descriptor, set_depth_write, (ObjcBool)(state->depth_test && !state->depth_read_only));
    return SEND(device, new_depth_state, descriptor);
}

static motif_status create_pipeline(BackendCanvas *canvas, const motif_pipeline_config *state,
                                    BackendProgram *const *stages, BackendPipeline **made) {
    static const uint8_t primitives[] = {MTL_TRIANGLE, MTL_TRIANGLE_STRIP, MTL_LINE, MTL_LINE_STRIP,
                                         MTL_POINT};
    static const uint8_t culls[] = {MTL_CULL_NONE, MTL_CULL_BACK, MTL_CULL_FRONT};
    AUTORELEASE_POOL;
    const CanvasFormat *format = &canvas->format;
    OWNED Id descriptor = SEND(objc.get_class("MTLRenderPipelineDescriptor"), new);
    SEND(descriptor, set_vertex_function, stages[VERTEX]->pipeline);
    SEND(descriptor, set_fragment_function, stages[FRAGMENT]->pipeline);
    SEND(descriptor, set_raster_samples, format->samples);
    for (uint32_t i = 0; i < format->color_count; i++)
        describe_color(SEND(SEND(descriptor, colors), subscript, i), format->formats[i],
                       state->blend);
    if (format->formats[DEPTH_ATTACHMENT])
        SEND(descriptor, set_depth_format, pixel_format(format->formats[DEPTH_ATTACHMENT]));
    Id error = NULL;
    OWNED Id built = SEND(canvas->device, new_render_pipeline, descriptor, &error);
    OWNED Id depth = new_depth_state(canvas->device, state);
    if (!built || !depth)
        return metal_failure(error, "build a pipeline");
    *made = malloc(sizeof **made);
    if (!*made)
        return error_out_of_memory();
    **made = (BackendPipeline){SEND(built, retain), SEND(depth, retain),
                               primitives[state->primitive], culls[state->cull]};
    return MOTIF_OK;
}

static void destroy_pipeline(BackendDevice *device, BackendPipeline *pipeline) {
    (void)device;
    AUTORELEASE_POOL;
    SEND(pipeline->state, release);
    SEND(pipeline->depth, release);
    free(pipeline);
}

static motif_status window_instance(BackendDevice *device, void **instance) {
    *instance = device->device;
    return MOTIF_OK;
}

static motif_status create_window(BackendDevice *device, uint64_t surface, BackendWindow **window) {
    AUTORELEASE_POOL;
    Id layer = SEND((Id)surface, retain);
    SEND(layer, set_device, device->device);
    SEND(layer, set_format, MTL_FORMAT_BGRA8);
    SEND(layer, set_framebuffer_only, false);
    *window = (BackendWindow *)layer;
    return MOTIF_OK;
}

static void destroy_window(BackendWindow *window) {
    AUTORELEASE_POOL;
    SEND((Id)window, release);
}

const GraphicsBackend metal_graphics = {
    .backend = &metal_backend,
    .shows_only_bgra = true,
    .canvas_create = create_canvas,
    .canvas_destroy = destroy_canvas,
    .pipeline_create = create_pipeline,
    .pipeline_destroy = destroy_pipeline,
    .submit_pass = metal_submit_pass,
    .window_instance = window_instance,
    .window_create = create_window,
    .present = metal_present,
    .window_destroy = destroy_window,
};
