// The classes that describe drawing, and what a device makes of them: textures, states and layers.
#include "drawing.h"

#include <stdlib.h>
#include <string.h>

static void free_descriptor(Id self) {
    Descriptor *d = (Descriptor *)self;
    Id held[] = {d->vertex, d->fragment, d->texture, d->resolve, d->device, (Id)d->depth};
    for (size_t i = 0; i < sizeof held / sizeof(Id); i++)
        release(held[i]);
    for (int i = 0; i < COLOR_SLOTS; i++)
        release((Id)d->colors[i]);
}

Id descriptor_new(Class class) {
    Descriptor *d = make(class, sizeof *d, free_descriptor);
    d->type = 2;
    d->samples = 1;
    d->compare = 7;
    d->framebuffer_only = true;
    bool pass = class == CLASS_PASS_DESCRIPTOR;
    for (int i = 0; i < COLOR_SLOTS && (pass || class == CLASS_PIPELINE_DESCRIPTOR); i++)
        d->colors[i] = (Descriptor *)descriptor_new(pass ? CLASS_ATTACHMENT : CLASS_BLENDING);
    d->depth = pass ? (Descriptor *)descriptor_new(CLASS_ATTACHMENT) : NULL;
    return &d->object;
}

#define NUMBER(name, Type, field)                                                                  \
    static void METHOD(name, Type value) {                                                         \
        ((Descriptor *)self)->field = value;                                                       \
    }
#define OBJECT(name, CLASS, field)                                                                 \
    static void METHOD(name, Id value) {                                                           \
        release(((Descriptor *)self)->field);                                                      \
        ((Descriptor *)self)->field = value ? retain(as(CLASS, value)) : NULL;                     \
    }
NUMBER(set_format, NSUInteger, format)
NUMBER(set_width, NSUInteger, width)
NUMBER(set_height, NSUInteger, height)
NUMBER(set_texture_type, NSUInteger, type)
NUMBER(set_samples, NSUInteger, samples)
NUMBER(set_usage, NSUInteger, usage)
NUMBER(set_storage, NSUInteger, storage)
NUMBER(set_depth_format, NSUInteger, depth_format)
NUMBER(set_blending, BOOL, blends)
NUMBER(set_source_rgb, NSUInteger, source[0])
NUMBER(set_source_alpha, NSUInteger, source[1])
NUMBER(set_destination_rgb, NSUInteger, destination[0])
NUMBER(set_destination_alpha, NSUInteger, destination[1])
NUMBER(set_rgb_operation, NSUInteger, operation[0])
NUMBER(set_alpha_operation, NSUInteger, operation[1])
NUMBER(set_depth_test, NSUInteger, compare)
NUMBER(set_depth_write, BOOL, writes_depth)
NUMBER(set_load, NSUInteger, load)
NUMBER(set_store, NSUInteger, store)
NUMBER(set_clear_depth, double, clear[0])
NUMBER(set_framebuffer_only, BOOL, framebuffer_only)
OBJECT(set_vertex_function, CLASS_FUNCTION, vertex)
OBJECT(set_fragment_function, CLASS_FUNCTION, fragment)
OBJECT(set_texture, CLASS_TEXTURE, texture)
OBJECT(set_resolve_texture, CLASS_TEXTURE, resolve)
OBJECT(set_device, CLASS_DEVICE, device)

static void METHOD(set_clear_color, MtlClearColor color) {
    memcpy(((Descriptor *)self)->clear, &color, sizeof color);
}

// A descriptor stands for its own array of attachments.
static Id METHOD(colors) {
    return self;
}

static Id METHOD(subscript, NSUInteger index) {
    REQUIRE(index < COLOR_SLOTS, "there is no attachment %lu", index);
    return (Id)((Descriptor *)self)->colors[index];
}

static Id METHOD(depth) {
    return (Id)((Descriptor *)self)->depth;
}

static BOOL METHOD(has_samples, NSUInteger count) {
    return (BOOL)(count == 1 || count == 4);
}

static BOOL METHOD(resolves_32_bits) {
    return true;
}

static void free_texture(Id self) {
    free((void *)((Texture *)self)->texels);
}

static Id texture_like(const Descriptor *d) {
    REQUIRE(d->width - 1 < 16384 && d->height - 1 < 16384 && texel_bytes(d->format),
            "a texture is %lu by %lu", d->width, d->height);
    size_t count = d->width * d->height * d->samples;
    Texture *texture = make(CLASS_TEXTURE, sizeof *texture, free_texture);
    texture->format = d->format;
    texture->width = d->width;
    texture->height = d->height;
    texture->samples = d->samples;
    texture->texels = malloc(count * sizeof *texture->texels);
    memset((void *)texture->texels, 0xff, count * sizeof *texture->texels); // NaN
    return &texture->object;
}

static Id METHOD(new_texture, Id descriptor) {
    const Descriptor *d = as(CLASS_TEXTURE_DESCRIPTOR, descriptor);
    REQUIRE(d->samples == (d->type == 4 ? 4 : 1), "%lu samples in type %lu", d->samples, d->type);
    REQUIRE(d->usage & 4 && d->storage == 2, "an attachment is not a private render target");
    return texture_like(d);
}

static Id METHOD(new_render_pipeline, Id descriptor, __attribute__((unused)) Id *error) {
    const Descriptor *d = as(CLASS_PIPELINE_DESCRIPTOR, descriptor);
    const Shader *fragment = function_shader(d->fragment);
    REQUIRE(shader_count(function_shader(d->vertex), "\nvertex ") &&
                shader_count(fragment, "\nfragment "),
            "a pipeline's functions are of the wrong kinds");
    REQUIRE(d->depth_format || !shader_count(fragment, "[[depth("), "depth has no attachment");
    for (int i = 0; i < COLOR_SLOTS; i++)
        REQUIRE(!d->colors[i]->blends || texel_kind(d->colors[i]->format) == 'f',
                "integers are blended");
    return retain(descriptor);
}

static Id METHOD(new_depth_state, Id descriptor) {
    return retain(as(CLASS_DEPTH_DESCRIPTOR, descriptor));
}

// --- Layers. One stands for its own drawable.

static void METHOD(set_drawable_size, CgSize size) {
    ((Descriptor *)self)->width = (NSUInteger)size.width;
    ((Descriptor *)self)->height = (NSUInteger)size.height;
}

static Id METHOD(next_drawable) {
    Descriptor *layer = (Descriptor *)self;
    REQUIRE(layer->device && layer->format == 80 && !layer->framebuffer_only,
            "a layer cannot be copied to");
    release(layer->texture);
    layer->texture = texture_like(layer);
    return autorelease(retain(self));
}

static Id METHOD(texture) {
    return ((Descriptor *)self)->texture;
}

EXPORT Id double_new_layer(void);
// The bytes that the layer was last given to show.
EXPORT void double_read_layer(Id layer, char *bytes);

Id double_new_layer(void) {
    return descriptor_new(CLASS_LAYER);
}

void double_read_layer(Id layer, char *bytes) {
    const Texture *shown = as(CLASS_TEXTURE, ((Descriptor *)as(CLASS_LAYER, layer))->resolve);
    for (size_t i = 0; i < shown->width * shown->height; i++)
        texel_write(shown->format, bytes + 4 * i, shown->texels[i]);
}

const struct ObjcSelector descriptor_methods[] = {
    SAME(DEVICE, "supportsTextureSampleCount:", has_samples),
    SAME(DEVICE, "supports32BitMSAA", resolves_32_bits),
    SAME(DEVICE, "newTextureWithDescriptor:", new_texture),
    SAME(DEVICE, "newRenderPipelineStateWithDescriptor:error:", new_render_pipeline),
    SAME(DEVICE, "newDepthStencilStateWithDescriptor:", new_depth_state),
    SAME(TEXTURE_DESCRIPTOR, "setPixelFormat:", set_format),
    SAME(TEXTURE_DESCRIPTOR, "setWidth:", set_width),
    SAME(TEXTURE_DESCRIPTOR, "setHeight:", set_height),
    SAME(TEXTURE_DESCRIPTOR, "setTextureType:", set_texture_type),
    SAME(TEXTURE_DESCRIPTOR, "setSampleCount:", set_samples),
    SAME(TEXTURE_DESCRIPTOR, "setUsage:", set_usage),
    SAME(TEXTURE_DESCRIPTOR, "setStorageMode:", set_storage),
    SAME(PIPELINE_DESCRIPTOR, "setVertexFunction:", set_vertex_function),
    SAME(PIPELINE_DESCRIPTOR, "setFragmentFunction:", set_fragment_function),
    ROW(PIPELINE_DESCRIPTOR, "setRasterSampleCount:", set_samples, set_raster_samples),
    SAME(PIPELINE_DESCRIPTOR, "setDepthAttachmentPixelFormat:", set_depth_format),
    SAME(PIPELINE_DESCRIPTOR, "colorAttachments", colors),
    SAME(PIPELINE_DESCRIPTOR, "objectAtIndexedSubscript:", subscript),
    SAME(BLENDING, "setPixelFormat:", set_format),
    SAME(BLENDING, "setBlendingEnabled:", set_blending),
    SAME(BLENDING, "setSourceRGBBlendFactor:", set_source_rgb),
    SAME(BLENDING, "setDestinationRGBBlendFactor:", set_destination_rgb),
    SAME(BLENDING, "setRgbBlendOperation:", set_rgb_operation),
    SAME(BLENDING, "setSourceAlphaBlendFactor:", set_source_alpha),
    SAME(BLENDING, "setDestinationAlphaBlendFactor:", set_destination_alpha),
    SAME(BLENDING, "setAlphaBlendOperation:", set_alpha_operation),
    SAME(DEPTH_DESCRIPTOR, "setDepthCompareFunction:", set_depth_test),
    SAME(DEPTH_DESCRIPTOR, "setDepthWriteEnabled:", set_depth_write),
    SAME(PASS_DESCRIPTOR, "colorAttachments", colors),
    SAME(PASS_DESCRIPTOR, "objectAtIndexedSubscript:", subscript),
    SAME(PASS_DESCRIPTOR, "depthAttachment", depth),
    SAME(ATTACHMENT, "setTexture:", set_texture),
    SAME(ATTACHMENT, "setResolveTexture:", set_resolve_texture),
    SAME(ATTACHMENT, "setLoadAction:", set_load),
    SAME(ATTACHMENT, "setStoreAction:", set_store),
    SAME(ATTACHMENT, "setClearColor:", set_clear_color),
    SAME(ATTACHMENT, "setClearDepth:", set_clear_depth),
    SAME(LAYER, "setDevice:", set_device),
    SAME(LAYER, "setPixelFormat:", set_format),
    SAME(LAYER, "setFramebufferOnly:", set_framebuffer_only),
    SAME(LAYER, "setDrawableSize:", set_drawable_size),
    SAME(LAYER, "nextDrawable", next_drawable),
    SAME(LAYER, "texture", texture),
    {0}};
