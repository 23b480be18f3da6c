// Render and blit encoders. The double's device is always idle, so they do their work at once,
// after whatever their command buffer already holds.
#include "drawing.h"

#include <string.h>

typedef struct {
    struct ObjcObject object;
    Id commands; // NULL once it has ended
    DrawState state;
} Encoder;

static void free_encoder(Id self) {
    REQUIRE(!((Encoder *)self)->commands, "an encoder is released without endEncoding");
}

static Encoder *new_encoder(Class class, Id commands, Selector selector) {
    Encoder *encoder = make(class, sizeof *encoder, free_encoder);
    commands_begin_encoding(commands, selector);
    encoder->commands = commands;
    return (Encoder *)autorelease(&encoder->object);
}

static DrawState *state_of(Id self) {
    REQUIRE(((Encoder *)self)->commands, "an encoder is used after endEncoding");
    return &((Encoder *)self)->state;
}

static void METHOD(end_encoding) {
    state_of(self);
    commands_end_encoding(((Encoder *)self)->commands);
    ((Encoder *)self)->commands = NULL;
}

// --- Blits.

static Id METHOD(blit_encoder) {
    return &new_encoder(CLASS_BLIT_ENCODER, self, selector)->object;
}

static void copy(const Texture *texture, MtlSize size, Id buffer, NSUInteger offset, NSUInteger row,
                 bool to_texture) {
    NSUInteger bytes = texel_bytes(texture->format);
    REQUIRE(texture->samples == 1 && offset % bytes == 0 && row % bytes == 0 &&
                size.width <= texture->width && size.height <= texture->height && size.depth == 1,
            "a copy is multisampled, misaligned or too large");
    for (NSUInteger y = 0; y < size.height; y++)
        for (NSUInteger x = 0; x < size.width; x++) {
            void *stored = buffer_bytes(buffer, offset + y * row + x * bytes, bytes);
            double *texel = texture->texels[y * texture->width + x];
            if (to_texture)
                texel_read(texture->format, stored, texel);
            else
                texel_write(texture->format, stored, texel);
        }
}

static void METHOD(copy_to_texture, Id buffer, NSUInteger offset, NSUInteger row, NSUInteger image,
                   MtlSize size, Id texture, NSUInteger slice, NSUInteger level, MtlOrigin origin) {
    REQUIRE(state_of(self) && !(image | slice | level | origin.x | origin.y), "a copy is partial");
    copy(as(CLASS_TEXTURE, texture), size, buffer, offset, row, true);
}

static void METHOD(copy_to_buffer, Id texture, NSUInteger slice, NSUInteger level, MtlOrigin origin,
                   MtlSize size, Id buffer, NSUInteger offset, NSUInteger row, NSUInteger image) {
    REQUIRE(state_of(self) && !(image | slice | level | origin.x | origin.y), "a copy is partial");
    copy(as(CLASS_TEXTURE, texture), size, buffer, offset, row, false);
}

static void METHOD(present, Id drawable) {
    Descriptor *layer = as(CLASS_LAYER, drawable);
    release(layer->resolve);
    layer->resolve = retain(layer->texture);
}

// --- Rendering.

static Descriptor *attachment_at(const Descriptor *pass, int index) {
    return index < COLOR_SLOTS ? pass->colors[index] : pass->depth;
}

static Id METHOD(render_encoder, Id descriptor) {
    Encoder *encoder = new_encoder(CLASS_RENDER_ENCODER, self, selector);
    encoder->state.pass = (Descriptor *)retain(as(CLASS_PASS_DESCRIPTOR, descriptor));
    for (int i = 0; i <= COLOR_SLOTS; i++) {
        const Descriptor *attachment = attachment_at(encoder->state.pass, i);
        const Texture *t = (Texture *)attachment->texture;
        for (size_t at = 0; t && attachment->load == 2 && at < t->width * t->height * t->samples;
             at++)
            memcpy(t->texels[at], attachment->clear, sizeof attachment->clear);
    }
    return &encoder->object;
}

static void store(const Descriptor *attachment) {
    const Texture *from = (Texture *)attachment->texture, *to = (Texture *)attachment->resolve;
    size_t pixels = from->width * from->height;
    REQUIRE((attachment->store >= 2) == (to != NULL) && (!to || from->samples == 4),
            "a store action does not suit its textures");
    for (size_t at = 0; to && at < pixels; at++)
        for (int i = 0; i < 4; i++)
            to->texels[at][i] = (from->texels[4 * at][i] + from->texels[4 * at + 1][i] +
                                 from->texels[4 * at + 2][i] + from->texels[4 * at + 3][i]) /
                                4;
    if (attachment->store % 2 == 0)
        memset((void *)from->texels, 0xff, pixels * from->samples * sizeof *from->texels);
}

static void METHOD(end_rendering) {
    DrawState *state = state_of(self);
    for (int i = 0; i <= COLOR_SLOTS; i++)
        if (attachment_at(state->pass, i)->texture)
            store(attachment_at(state->pass, i));
    for (int slot = 0; slot < 2 * BUFFER_SLOTS; slot++)
        release(state->buffers[slot % 2][slot / 2]);
    release((Id)state->pass);
    end_encoding(self, selector);
}

static void METHOD(set_render_pipeline, Id pipeline) {
    DrawState *state = state_of(self);
    state->pipeline = as(CLASS_PIPELINE_DESCRIPTOR, pipeline);
    for (int i = 0; i <= COLOR_SLOTS; i++) {
        const Texture *texture = (Texture *)attachment_at(state->pass, i)->texture;
        NSUInteger format =
            i < COLOR_SLOTS ? state->pipeline->colors[i]->format : state->pipeline->depth_format;
        REQUIRE(texture ? texture->format == format && texture->samples == state->pipeline->samples
                        : !format,
                "a pipeline does not suit attachment %d", i);
    }
}

static void METHOD(set_depth_state, Id depth) {
    DrawState *state = state_of(self);
    state->depth = as(CLASS_DEPTH_DESCRIPTOR, depth);
    REQUIRE(state->pass->depth->texture ||
                (state->depth->compare == 7 && !state->depth->writes_depth),
            "depth is used, and has no attachment");
}

static void METHOD(set_cull, NSUInteger mode) {
    state_of(self)->cull = mode;
}

static void METHOD(set_winding, NSUInteger winding) {
    state_of(self)->winding = winding;
}

static void METHOD(set_viewport, MtlViewport viewport) {
    state_of(self)->viewport = viewport;
}

static void METHOD(set_scissor, MtlScissor scissor) {
    state_of(self)->scissor = scissor;
}

static void METHOD(set_buffer, Id buffer, NSUInteger offset, NSUInteger index) {
    DrawState *state = state_of(self);
    int stage = strstr(selector->name, "Fragment") != NULL;
    REQUIRE(index < BUFFER_SLOTS && offset % 16 == 0 && buffer_bytes(buffer, offset, 1),
            "a binding is misplaced");
    retain(buffer);
    release(state->buffers[stage][index]);
    state->buffers[stage][index] = buffer;
    state->offsets[stage][index] = offset;
}

static void METHOD(set_bytes, const void *bytes, NSUInteger length, NSUInteger index) {
    Id buffer = buffer_of_bytes(bytes, length);
    set_buffer(self, selector, buffer, 0, index);
    release(buffer);
}

static void METHOD(draw, NSUInteger primitive, NSUInteger first, NSUInteger count,
                   NSUInteger instances) {
    DrawState state = *state_of(self);
    REQUIRE(count && instances, "a draw is empty");
    state.primitive = primitive;
    state.first = first;
    state.count = count;
    state.instances = instances;
    raster_draw(&state);
}

static void METHOD(draw_indirect, NSUInteger primitive, Id words, NSUInteger offset) {
    DrawState state = *state_of(self);
    REQUIRE(offset % 4 == 0, "an indirect draw is misaligned");
    state.primitive = primitive;
    state.words = as(CLASS_BUFFER, words);
    state.words_offset = offset;
    raster_draw(&state);
}

static void use_indices(Id self, NSUInteger size, Id indices, NSUInteger offset) {
    DrawState *state = state_of(self);
    REQUIRE(!size || offset % size == 0, "indices are misaligned");
    state->index_size = size;
    state->indices = indices;
    state->index_offset = offset;
}

static void METHOD(draw_indexed, NSUInteger primitive, NSUInteger count, NSUInteger type,
                   Id indices, NSUInteger offset, NSUInteger instances) {
    use_indices(self, 2 << type, indices, offset);
    draw(self, selector, primitive, 0, count, instances);
    use_indices(self, 0, NULL, 0);
}

static void METHOD(draw_indexed_indirect, NSUInteger primitive, NSUInteger type, Id indices,
                   NSUInteger offset, Id words, NSUInteger words_offset) {
    use_indices(self, 2 << type, indices, offset);
    draw_indirect(self, selector, primitive, words, words_offset);
    use_indices(self, 0, NULL, 0);
}

const struct ObjcSelector encoder_methods[] = {
    SAME(COMMANDS, "blitCommandEncoder", blit_encoder),
    SAME(COMMANDS, "renderCommandEncoderWithDescriptor:", render_encoder),
    SAME(COMMANDS, "presentDrawable:", present),
    SAME(BLIT_ENCODER,
         "copyFromBuffer:sourceOffset:sourceBytesPerRow:sourceBytesPerImage:sourceSize:toTexture:"
         "destinationSlice:destinationLevel:destinationOrigin:",
         copy_to_texture),
    SAME(BLIT_ENCODER,
         "copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:toBuffer:"
         "destinationOffset:destinationBytesPerRow:destinationBytesPerImage:",
         copy_to_buffer),
    SAME(BLIT_ENCODER, "endEncoding", end_encoding),
    ROW(RENDER_ENCODER, "endEncoding", end_rendering, end_encoding),
    SAME(RENDER_ENCODER, "setRenderPipelineState:", set_render_pipeline),
    SAME(RENDER_ENCODER, "setDepthStencilState:", set_depth_state),
    SAME(RENDER_ENCODER, "setCullMode:", set_cull),
    SAME(RENDER_ENCODER, "setFrontFacingWinding:", set_winding),
    SAME(RENDER_ENCODER, "setViewport:", set_viewport),
    SAME(RENDER_ENCODER, "setScissorRect:", set_scissor),
    ROW(RENDER_ENCODER, "setVertexBuffer:offset:atIndex:", set_buffer, set_vertex_buffer),
    ROW(RENDER_ENCODER, "setFragmentBuffer:offset:atIndex:", set_buffer, set_fragment_buffer),
    ROW(RENDER_ENCODER, "setVertexBytes:length:atIndex:", set_bytes, set_vertex_bytes),
    ROW(RENDER_ENCODER, "setFragmentBytes:length:atIndex:", set_bytes, set_fragment_bytes),
    SAME(RENDER_ENCODER, "drawPrimitives:vertexStart:vertexCount:instanceCount:", draw),
    SAME(RENDER_ENCODER, "drawPrimitives:indirectBuffer:indirectBufferOffset:", draw_indirect),
    SAME(RENDER_ENCODER,
         "drawIndexedPrimitives:indexCount:indexType:indexBuffer:indexBufferOffset:instanceCount:",
         draw_indexed),
    SAME(RENDER_ENCODER,
         "drawIndexedPrimitives:indexType:indexBuffer:indexBufferOffset:indirectBuffer:"
         "indirectBufferOffset:",
         draw_indexed_indirect),
    {0}};
