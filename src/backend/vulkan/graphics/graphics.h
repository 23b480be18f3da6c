// Vulkan's part of drawing: canvases, pipelines, passes and windows.
#pragma once

#include "backend/graphics.h"
#include "backend/vulkan/image.h"
#include "backend/vulkan/queue.h"

typedef struct {
    Device *device;
    CanvasFormat format;
    VkExtent2D size;
    Image images[ATTACHMENT_COUNT];
    Image averages[MOTIF_MAX_COLORS]; // of several samples
    VkRenderPass render_pass;
    VkFramebuffer framebuffer;
    bool prepared; // its images have their layout
} Canvas;

typedef struct {
    VkPipelineLayout layout;
    VkPipeline handle;
} Pipeline;

// Where a stage's push constants start.
static inline uint32_t push_offset(const Program *program) {
    const Artifact *artifact = program->artifact;
    return artifact->stage == MOTIF_STAGE_FRAGMENT ? artifact->target.max_uniform_bytes : 0;
}

motif_status vulkan_canvas_create(BackendDevice *device, const CanvasFormat *format, uint32_t width,
                                  uint32_t height, BackendCanvas **created);
void vulkan_canvas_destroy(BackendCanvas *created);

motif_status vulkan_pipeline_create(BackendCanvas *canvas, const motif_pipeline_config *state,
                                    BackendProgram *const *stages, BackendPipeline **created);
void vulkan_pipeline_destroy(BackendDevice *device, BackendPipeline *created);

motif_status vulkan_submit_pass(BackendQueue *queue, const Pass *pass);

motif_status vulkan_window_instance(BackendDevice *device, void **instance);
motif_status vulkan_window_create(BackendDevice *device, uint64_t surface, BackendWindow **created);
motif_status vulkan_present(BackendQueue *queue, BackendWindow *created, const Picture *picture);
void vulkan_window_destroy(BackendWindow *created);
