// Records a pass: arrays are copied into the canvas, the draws run, and the results are copied out.
#include "backend/vulkan/graphics/graphics.h"

#include "base/integer.h"

// A guess, in instructions, which decides how soon a pass is submitted.
enum { PIXEL_WORK = 256 };

static void prepare_images(VkCommandBuffer commands, Canvas *canvas) {
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        if (canvas->images[i].handle)
            vulkan_image_reset(commands, &canvas->images[i]);
        if (i < MOTIF_MAX_COLORS && canvas->averages[i].handle)
            vulkan_image_reset(commands, &canvas->averages[i]);
    }
    canvas->prepared = true;
}

static void load_attachments(VkCommandBuffer commands, const Pass *pass) {
    Canvas *canvas = (Canvas *)pass->canvas;
    bool loaded = false;
    vulkan_full_barrier(commands);
    if (!canvas->prepared)
        prepare_images(commands, canvas);
    for (uint32_t i = 0; i < ATTACHMENT_COUNT && !pass->restores; i++) {
        const Attachment *attachment = &pass->attachments[i];
        if (!attachment->clear && attachment->array.bytes) {
            vulkan_image_load(commands, &canvas->images[i], 0, attachment->array);
            loaded = true;
        }
    }
    if (loaded)
        vulkan_full_barrier(commands);
}

static void store_attachments(VkCommandBuffer commands, const Pass *pass) {
    const Canvas *canvas = (Canvas *)pass->canvas;
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        const Image *image = &canvas->images[i];
        if (!pass->attachments[i].store)
            continue;
        if (i < MOTIF_MAX_COLORS && canvas->format.samples > 1) {
            VkImageSubresourceLayers all = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};
            VkImageResolve region = {.srcSubresource = all,
                                     .dstSubresource = all,
                                     .extent = {canvas->size.width, canvas->size.height, 1}};
            vulkan->CmdResolveImage(commands, image->handle, VK_IMAGE_LAYOUT_GENERAL,
                                    canvas->averages[i].handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                                    &region);
            vulkan_full_barrier(commands);
            image = &canvas->averages[i];
        }
        vulkan_image_store(commands, image, 0, pass->attachments[i].array);
    }
}

static void enter(VkCommandBuffer commands, const Canvas *canvas) {
    VkRenderPassBeginInfo info = {
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, .renderPass = canvas->render_pass,
        .framebuffer = canvas->framebuffer, .renderArea.extent = canvas->size};
    vulkan->CmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
}

static void leave(VkCommandBuffer commands) {
    vulkan->CmdEndRenderPass(commands);
    vulkan_full_barrier(commands);
}

// Depth is where the first float is.
static VkClearValue clear_value(motif_format format, const double *value) {
    motif_encoding encoding = motif_format_encoding(format);
    VkClearValue clear;
    for (int i = 0; i < 4; i++) {
        if (encoding == MOTIF_ENCODING_UINT || encoding == MOTIF_ENCODING_SINT)
            clear.color.uint32[i] = (uint32_t)(int64_t)value[i];
        else
            clear.color.float32[i] = (float)value[i];
    }
    return clear;
}

static void clear_attachments(VkCommandBuffer commands, const Pass *pass) {
    const Canvas *canvas = (Canvas *)pass->canvas;
    VkClearRect whole = {.rect.extent = canvas->size, .layerCount = 1};
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        if (!pass->attachments[i].clear)
            continue;
        VkClearAttachment clear = {
            canvas->images[i].whole.aspectMask, i % MOTIF_MAX_COLORS,
            clear_value(canvas->format.formats[i], pass->attachments[i].value)};
        vulkan->CmdClearAttachments(commands, 1, &clear, 1, &whole);
    }
}

// A viewport of negative height makes y point up.
static void set_rectangles(VkCommandBuffer commands, const Draw *draw) {
    motif_rectangle v = draw->viewport, s = draw->scissor;
    VkViewport viewport = {(float)v.x, (float)(v.y + v.height), (float)v.width, (float)-v.height, 0,
                           1};
    vulkan->CmdSetViewport(commands, 0, 1, &viewport);
    vulkan->CmdSetScissor(commands, 0, 1, &(VkRect2D){{s.x, s.y}, {s.width, s.height}});
}

static void issue(VkCommandBuffer commands, const Draw *draw) {
    if (draw->indices)
        vulkan->CmdBindIndexBuffer(commands, vulkan_buffer(draw->indices), 0,
                                   draw->index_size == 2 ? VK_INDEX_TYPE_UINT16
                                                         : VK_INDEX_TYPE_UINT32);
    if (draw->indirect.bytes)
        (draw->indices ? vulkan->CmdDrawIndexedIndirect : vulkan->CmdDrawIndirect)(
            commands, vulkan_buffer(draw->indirect.memory), draw->indirect.address, 1, 0);
    else if (draw->indices)
        vulkan->CmdDrawIndexed(commands, draw->count, draw->instances, draw->first, 0, 0);
    else
        vulkan->CmdDraw(commands, draw->count, draw->instances, draw->first, 0);
}

static motif_status record_draw(Recorder *recorder, const Draw *draw) {
    const Pipeline *pipeline = (Pipeline *)draw->pipeline;
    VkCommandBuffer commands = recorder->open->commands;
    vulkan->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->handle);
    for (uint32_t i = 0; i < STAGE_COUNT; i++) {
        const Program *program = (Program *)draw->stages[i].dispatch.program;
        if (program->artifact->bindings.count)
            TRY(recorder_bind(recorder, &draw->stages[i], pipeline->layout));
        if (program->push_bytes)
            vulkan->CmdPushConstants(commands, pipeline->layout, program->stage,
                                     push_offset(program), program->push_bytes,
                                     draw->stages[i].dispatch.uniforms);
    }
    set_rectangles(commands, draw);
    issue(commands, draw);
    return MOTIF_OK;
}

static Load load_of(const Draw *draw) {
    Load load = {.commands = STAGE_COUNT};
    for (int i = 0; i < STAGE_COUNT; i++)
        load.descriptors += ((Program *)draw->stages[i].dispatch.program)->artifact->bindings.count;
    return load;
}

static motif_status record_draws(Recorder *recorder, const Pass *pass) {
    motif_status status = MOTIF_OK;
    enter(recorder->open->commands, (Canvas *)pass->canvas);
    if (!pass->restores)
        clear_attachments(recorder->open->commands, pass);
    for (const Draw *draw = pass->draws; !status && draw < pass->draws + pass->draw_count; draw++) {
        bool full = !recorder_has_room(recorder, load_of(draw));
        if (full)
            leave(recorder->open->commands);
        TRY(recorder_reserve(recorder, load_of(draw)));
        if (full)
            enter(recorder->open->commands, (Canvas *)pass->canvas);
        status = record_draw(recorder, draw);
        if (pass->restores && draw == pass->draws)
            clear_attachments(recorder->open->commands, pass);
    }
    leave(recorder->open->commands);
    return status;
}

motif_status vulkan_submit_pass(BackendQueue *queue, const Pass *pass) {
    Recorder *recorder = vulkan_queue_recorder(queue);
    VkExtent2D size = ((Canvas *)pass->canvas)->size;
    TRY(recorder_reserve(recorder,
                         (Load){1, .work = (uint64_t)size.width * size.height * PIXEL_WORK}));
    load_attachments(recorder->open->commands, pass);
    TRY(record_draws(recorder, pass));
    store_attachments(recorder->open->commands, pass);
    return vulkan_queue_nudge(queue);
}
