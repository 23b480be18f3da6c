// Encodes a pass: arrays are copied into the canvas, the draws run, and the results are copied out.
#include "backend/metal/graphics/graphics.h"

static motif_status copy(BackendQueue *queue, const Picture *picture, Id texture, bool to_texture) {
    Id blit = SEND(queue->commands, blit_encoder), buffer = picture->array.memory->handle;
    if (!blit)
        return metal_failure(NULL, "make an encoder");
    MtlSize size = {picture->width, picture->height, 1};
    NsUInteger row = size.width * motif_format_bytes(picture->format), at = picture->array.address;
    if (to_texture)
        SEND(blit, copy_to_texture, buffer, at, row, 0, size, texture, 0, 0, (MtlOrigin){0});
    else
        SEND(blit, copy_to_buffer, texture, 0, 0, (MtlOrigin){0}, size, buffer, at, row, 0);
    SEND(blit, end_encoding);
    return MOTIF_OK;
}

static motif_status copy_attachments(BackendQueue *queue, const Pass *pass, bool loading) {
    const BackendCanvas *canvas = pass->canvas;
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        const Attachment *each = &pass->attachments[i];
        Picture picture = {each->array, canvas->format.formats[i], canvas->width, canvas->height};
        if (loading ? each->array.bytes && !each->clear : each->store)
            TRY(copy(queue, &picture, canvas->averages[i] ?: canvas->textures[i], loading));
    }
    return MOTIF_OK;
}

static void describe_attachment(Id descriptor, const Pass *pass, uint32_t index, bool last) {
    const Attachment *given = &pass->attachments[index];
    const double *v = given->value;
    bool depth = index == DEPTH_ATTACHMENT;
    Id attachment =
        depth ? SEND(descriptor, depth) : SEND(SEND(descriptor, colors), subscript, index);
    Id average = last && given->store ? pass->canvas->averages[index] : NULL;
    bool kept = !last || given->store || !given->array.bytes;
    SEND(attachment, set_texture, pass->canvas->textures[index]);
    SEND(attachment, set_resolve_texture, average);
    SEND(attachment, set_load, given->clear ? MTL_CLEAR : MTL_LOAD);
    SEND(attachment, set_store, average ? MTL_RESOLVE : kept ? MTL_STORE : MTL_DISCARD);
    if (depth)
        SEND(attachment, set_clear_depth, v[0]);
    else
        SEND(attachment, set_clear_color, (MtlClearColor){v[0], v[1], v[2], v[3]});
}

static void issue(Id encoder, const Draw *draw) {
    NsUInteger primitive = draw->pipeline->primitive, type = draw->index_size == 4;
    Id words = draw->indirect.bytes ? draw->indirect.memory->handle : NULL;
    if (draw->indices && words)
        SEND(encoder, draw_indexed_indirect, primitive, type, draw->indices->handle, 0, words,
             draw->indirect.address);
    else if (draw->indices)
        SEND(encoder, draw_indexed, primitive, draw->count, type, draw->indices->handle,
             (NsUInteger)draw->first * draw->index_size, draw->instances);
    else if (words)
        SEND(encoder, draw_indirect, primitive, words, draw->indirect.address);
    else
        SEND(encoder, draw, primitive, draw->first, draw->count, draw->instances);
}

static motif_status encode_draw(BackendQueue *queue, Id encoder, const Draw *draw) {
    motif_rectangle v = draw->viewport, s = draw->scissor;
    SEND(encoder, set_render_pipeline, draw->pipeline->state);
    SEND(encoder, set_depth_state, draw->pipeline->depth);
    SEND(encoder, set_cull, draw->pipeline->cull);
    SEND(encoder, set_viewport, (MtlViewport){v.x, v.y, v.width, v.height, 0, 1});
    SEND(encoder, set_scissor, (MtlScissor){s.x, s.y, s.width, s.height});
    for (int i = 0; i < STAGE_COUNT; i++)
        TRY(metal_bind(queue, encoder, &draw->stages[i]));
    issue(encoder, draw);
    return MOTIF_OK;
}

// Metal clears only as an encoder starts, so a draw that restores samples has one of its own.
static motif_status render(BackendQueue *queue, const Pass *pass, bool restoring) {
    OWNED Id descriptor = SEND(objc.get_class("MTLRenderPassDescriptor"), new);
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        if (pass->canvas->textures[i])
            describe_attachment(descriptor, pass, i, !restoring);
    Id encoder = SEND(queue->commands, render_encoder, descriptor);
    if (!encoder)
        return metal_failure(NULL, "make an encoder");
    SEND(encoder, set_winding, MTL_COUNTER_CLOCKWISE);
    motif_status status = MOTIF_OK;
    uint32_t end = restoring ? 1 : pass->draw_count;
    for (uint32_t i = pass->restores && !restoring; i < end && status == MOTIF_OK; i++)
        status = encode_draw(queue, encoder, &pass->draws[i]);
    SEND(encoder, end_encoding);
    return status;
}

motif_status metal_submit_pass(BackendQueue *queue, const Pass *pass) {
    AUTORELEASE_POOL;
    TRY(metal_open_commands(queue));
    metal_close_encoder(queue);
    TRY(pass->restores ? render(queue, pass, true) : copy_attachments(queue, pass, true));
    TRY(render(queue, pass, false));
    TRY(copy_attachments(queue, pass, false));
    metal_commit(queue);
    return MOTIF_OK;
}

// The layer stretches its drawable to its own size.
motif_status metal_present(BackendQueue *queue, BackendWindow *window, const Picture *picture) {
    AUTORELEASE_POOL;
    if (picture->width > METAL_MAX_TEXTURE_SIZE || picture->height > METAL_MAX_TEXTURE_SIZE)
        return error_set(MOTIF_ERROR_VALUE, "an image of %u x %u is too large for Metal to show",
                         picture->width, picture->height);
    metal_commit(queue); // so that the device works while this waits for the display
    SEND((Id)window, set_drawable_size, (CgSize){picture->width, picture->height});
    Id drawable = SEND((Id)window, next_drawable);
    if (!drawable) // the window is hidden
        return MOTIF_OK;
    TRY(metal_open_commands(queue));
    TRY(copy(queue, picture, SEND(drawable, texture), true));
    SEND(queue->commands, present, drawable);
    metal_commit(queue);
    return MOTIF_OK;
}
