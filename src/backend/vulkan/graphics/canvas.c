// Canvases, and the back end's table. A canvas has one render pass, which loads and stores
// everything, so that a long pass can end with one command buffer and go on in the next.
#include "backend/vulkan/graphics/graphics.h"

#include <stdlib.h>

static motif_status check_limits(const Canvas *canvas) {
    const Adapter *adapter = &canvas->device->adapter;
    const VkPhysicalDeviceLimits *limits = &adapter->properties.limits;
    if (!(adapter->queues.queueFlags & VK_QUEUE_GRAPHICS_BIT))
        return error_set(MOTIF_ERROR_DEVICE, "%s only computes, and cannot draw",
                         adapter->info.name);
    if (canvas->size.width > limits->maxFramebufferWidth ||
        canvas->size.height > limits->maxFramebufferHeight)
        return error_set(MOTIF_ERROR_VALUE,
                         "a canvas of %u x %u is too large for %s, which takes %u x %u",
                         canvas->size.width, canvas->size.height, adapter->info.name,
                         limits->maxFramebufferWidth, limits->maxFramebufferHeight);
    return MOTIF_OK;
}

static motif_status create_images(Canvas *canvas, uint32_t index) {
    ImageShape shape = {canvas->format.formats[index], VK_IMAGE_VIEW_TYPE_2D, canvas->size.width,
                        canvas->size.height,
                        .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    bool depth = index == DEPTH_ATTACHMENT;
    if (canvas->format.samples > 1 && !depth)
        TRY(vulkan_image_create(canvas->device, shape, &canvas->averages[index]));
    shape.samples = canvas->format.samples;
    shape.usage |=
        depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    return vulkan_image_create(canvas->device, shape, &canvas->images[index]);
}

static motif_status fill(Canvas *canvas) {
    TRY(check_limits(canvas));
    VkAttachmentDescription attachments[ATTACHMENT_COUNT];
    VkAttachmentReference references[ATTACHMENT_COUNT];
    VkImageView views[ATTACHMENT_COUNT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++) {
        if (!canvas->format.formats[i])
            continue;
        TRY(create_images(canvas, i));
        attachments[count] =
            (VkAttachmentDescription){.format = vulkan_format(canvas->format.formats[i]),
                                      .samples = (VkSampleCountFlagBits)canvas->format.samples,
                                      .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
                                      .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
        references[i] = (VkAttachmentReference){count, VK_IMAGE_LAYOUT_GENERAL};
        views[count++] = canvas->images[i].view;
    }
    const char *action = "make a canvas";
    VkDevice device = canvas->device->handle;
    VkSubpassDescription subpass = {.colorAttachmentCount = canvas->format.color_count,
                                    .pColorAttachments = references};
    if (canvas->format.formats[DEPTH_ATTACHMENT])
        subpass.pDepthStencilAttachment = &references[DEPTH_ATTACHMENT];
    VkRenderPassCreateInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = count, .pAttachments = attachments,
                                   .subpassCount = 1, .pSubpasses = &subpass};
    TRY(vulkan_check(vulkan->CreateRenderPass(device, &pass, NULL, &canvas->render_pass), action));
    VkFramebufferCreateInfo frame = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                     .renderPass = canvas->render_pass,
                                     .attachmentCount = count,
                                     .pAttachments = views,
                                     .width = canvas->size.width,
                                     .height = canvas->size.height,
                                     .layers = 1};
    return vulkan_check(vulkan->CreateFramebuffer(device, &frame, NULL, &canvas->framebuffer),
                        action);
}

motif_status vulkan_canvas_create(BackendDevice *device, const CanvasFormat *format, uint32_t width,
                                  uint32_t height, BackendCanvas **created) {
    Canvas *canvas = malloc(sizeof *canvas);
    if (!canvas)
        return error_out_of_memory();
    *canvas = (Canvas){(Device *)device, *format, {width, height}};
    motif_status status = fill(canvas);
    if (status == MOTIF_OK)
        *created = (BackendCanvas *)canvas;
    else
        vulkan_canvas_destroy((BackendCanvas *)canvas);
    return status;
}

void vulkan_canvas_destroy(BackendCanvas *created) {
    Canvas *canvas = (Canvas *)created;
    vulkan->DestroyFramebuffer(canvas->device->handle, canvas->framebuffer, NULL);
    vulkan->DestroyRenderPass(canvas->device->handle, canvas->render_pass, NULL);
    for (uint32_t i = 0; i < ATTACHMENT_COUNT; i++)
        vulkan_image_destroy(canvas->device, &canvas->images[i]);
    for (uint32_t i = 0; i < MOTIF_MAX_COLORS; i++)
        vulkan_image_destroy(canvas->device, &canvas->averages[i]);
    free(canvas);
}

const GraphicsBackend vulkan_graphics = {
    .backend = &vulkan_backend,
    .canvas_create = vulkan_canvas_create,
    .canvas_destroy = vulkan_canvas_destroy,
    .pipeline_create = vulkan_pipeline_create,
    .pipeline_destroy = vulkan_pipeline_destroy,
    .submit_pass = vulkan_submit_pass,
    .window_instance = vulkan_window_instance,
    .window_create = vulkan_window_create,
    .present = vulkan_present,
    .window_destroy = vulkan_window_destroy,
};
