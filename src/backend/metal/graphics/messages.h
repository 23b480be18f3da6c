// The methods that drawing adds to METAL_MESSAGES, with their structs and constants.
#pragma once

typedef struct {
    unsigned long x, y, z;
} MtlOrigin;

typedef struct {
    double red, green, blue, alpha;
} MtlClearColor;

typedef struct {
    double x, y, width, height, near, far;
} MtlViewport;

typedef struct {
    unsigned long x, y, width, height;
} MtlScissor;

typedef struct {
    double width, height;
} CgSize;

enum { MTL_FORMAT_BGRA8 = 80, MTL_FORMAT_DEPTH16 = 250, MTL_FORMAT_DEPTH32F = 252 };
enum { MTL_TEXTURE_MULTISAMPLE = 4, MTL_USAGE_RENDER_TARGET = 4, MTL_MODE_PRIVATE = 2 };
enum { MTL_LOAD = 1, MTL_CLEAR };
enum { MTL_DISCARD, MTL_STORE, MTL_RESOLVE };
enum { MTL_POINT, MTL_LINE, MTL_LINE_STRIP, MTL_TRIANGLE, MTL_TRIANGLE_STRIP };
enum { MTL_CULL_NONE, MTL_CULL_FRONT, MTL_CULL_BACK };
enum { MTL_ZERO, MTL_ONE, MTL_SOURCE_ALPHA = 4, MTL_ONE_MINUS_SOURCE_ALPHA, MTL_DESTINATION };
enum { MTL_ADD, MTL_MIN = 3, MTL_MAX };
enum { MTL_COUNTER_CLOCKWISE = 1, MTL_FAMILY_APPLE_2 = 1002 };

// clang-format off
#define METAL_GRAPHICS_MESSAGES(X)                                                                 \
    X(has_samples, "supportsTextureSampleCount:", ObjcBool, NsUInteger)                            \
    X(resolves_32_bits, "supports32BitMSAA", ObjcBool)                                             \
    X(new_texture, "newTextureWithDescriptor:", Id, Id)                                            \
    X(new_render_pipeline, "newRenderPipelineStateWithDescriptor:error:", Id, Id, Id *)            \
    X(new_depth_state, "newDepthStencilStateWithDescriptor:", Id, Id)                              \
    X(set_format, "setPixelFormat:", void, NsUInteger)                                             \
    X(set_width, "setWidth:", void, NsUInteger)                                                    \
    X(set_height, "setHeight:", void, NsUInteger)                                                  \
    X(set_texture_type, "setTextureType:", void, NsUInteger)                                       \
    X(set_samples, "setSampleCount:", void, NsUInteger)                                            \
    X(set_usage, "setUsage:", void, NsUInteger)                                                    \
    X(set_storage, "setStorageMode:", void, NsUInteger)                                            \
    X(set_vertex_function, "setVertexFunction:", void, Id)                                         \
    X(set_fragment_function, "setFragmentFunction:", void, Id)                                     \
    X(set_raster_samples, "setRasterSampleCount:", void, NsUInteger)                               \
    X(set_depth_format, "setDepthAttachmentPixelFormat:", void, NsUInteger)                        \
    X(colors, "colorAttachments", Id)                                                              \
    X(depth, "depthAttachment", Id)                                                                \
    X(subscript, "objectAtIndexedSubscript:", Id, NsUInteger)                                      \
    X(set_blending, "setBlendingEnabled:", void, ObjcBool)                                         \
    X(set_source_rgb, "setSourceRGBBlendFactor:", void, NsUInteger)                                \
    X(set_destination_rgb, "setDestinationRGBBlendFactor:", void, NsUInteger)                      \
    X(set_rgb_operation, "setRgbBlendOperation:", void, NsUInteger)                                \
    X(set_source_alpha, "setSourceAlphaBlendFactor:", void, NsUInteger)                            \
    X(set_destination_alpha, "setDestinationAlphaBlendFactor:", void, NsUInteger)                  \
    X(set_alpha_operation, "setAlphaBlendOperation:", void, NsUInteger)                            \
    X(set_depth_test, "setDepthCompareFunction:", void, NsUInteger)                                \
    X(set_depth_write, "setDepthWriteEnabled:", void, ObjcBool)                                    \
    X(set_texture, "setTexture:", void, Id)                                                        \
    X(set_resolve_texture, "setResolveTexture:", void, Id)                                         \
    X(set_load, "setLoadAction:", void, NsUInteger)                                                \
    X(set_store, "setStoreAction:", void, NsUInteger)                                              \
    X(set_clear_color, "setClearColor:", void, MtlClearColor)                                      \
    X(set_clear_depth, "setClearDepth:", void, double)                                             \
    X(render_encoder, "renderCommandEncoderWithDescriptor:", Id, Id)                               \
    X(set_render_pipeline, "setRenderPipelineState:", void, Id)                                    \
    X(set_depth_state, "setDepthStencilState:", void, Id)                                          \
    X(set_cull, "setCullMode:", void, NsUInteger)                                                  \
    X(set_winding, "setFrontFacingWinding:", void, NsUInteger)                                     \
    X(set_viewport, "setViewport:", void, MtlViewport)                                             \
    X(set_scissor, "setScissorRect:", void, MtlScissor)                                            \
    X(set_vertex_buffer, "setVertexBuffer:offset:atIndex:", void, Id, NsUInteger, NsUInteger)      \
    X(set_fragment_buffer, "setFragmentBuffer:offset:atIndex:", void, Id, NsUInteger, NsUInteger)  \
    X(set_vertex_bytes, "setVertexBytes:length:atIndex:", void, const void *, NsUInteger,          \
      NsUInteger)                                                                                  \
    X(set_fragment_bytes, "setFragmentBytes:length:atIndex:", void, const void *, NsUInteger,      \
      NsUInteger)                                                                                  \
    X(draw, "drawPrimitives:vertexStart:vertexCount:instanceCount:", void, NsUInteger, NsUInteger, \
      NsUInteger, NsUInteger)                                                                      \
    X(draw_indirect, "drawPrimitives:indirectBuffer:indirectBufferOffset:", void, NsUInteger, Id,  \
      NsUInteger)                                                                                  \
    X(draw_indexed,                                                                                \
      "drawIndexedPrimitives:indexCount:indexType:indexBuffer:indexBufferOffset:instanceCount:",   \
      void, NsUInteger, NsUInteger, NsUInteger, Id, NsUInteger, NsUInteger)                        \
    X(draw_indexed_indirect,                                                                       \
      "drawIndexedPrimitives:indexType:indexBuffer:indexBufferOffset:indirectBuffer:"              \
      "indirectBufferOffset:", void, NsUInteger, NsUInteger, Id, NsUInteger, Id, NsUInteger)       \
    X(blit_encoder, "blitCommandEncoder", Id)                                                      \
    X(copy_to_texture,                                                                             \
      "copyFromBuffer:sourceOffset:sourceBytesPerRow:sourceBytesPerImage:sourceSize:toTexture:"    \
      "destinationSlice:destinationLevel:destinationOrigin:", void, Id, NsUInteger, NsUInteger,    \
      NsUInteger, MtlSize, Id, NsUInteger, NsUInteger, MtlOrigin)                                  \
    X(copy_to_buffer,                                                                              \
      "copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:toBuffer:"                  \
      "destinationOffset:destinationBytesPerRow:destinationBytesPerImage:", void, Id, NsUInteger,  \
      NsUInteger, MtlOrigin, MtlSize, Id, NsUInteger, NsUInteger, NsUInteger)                      \
    X(set_device, "setDevice:", void, Id)                                                          \
    X(set_framebuffer_only, "setFramebufferOnly:", void, ObjcBool)                                 \
    X(set_drawable_size, "setDrawableSize:", void, CgSize)                                         \
    X(next_drawable, "nextDrawable", Id)                                                           \
    X(texture, "texture", Id)                                                                      \
    X(present, "presentDrawable:", void, Id)
// clang-format on
