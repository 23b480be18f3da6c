// Drawing, above the back ends' table: everything is validated here.
#pragma once

#include "backend/graphics.h"
#include "runtime/launch.h"
#include "runtime/queue.h"

typedef struct Built Built;

struct motif_pipeline {
    _Atomic uint32_t references;
    motif_pipeline_config config;
    Built *_Atomic built; // one for each pair of variants and format of canvas; it only grows
};

struct motif_canvas {
    Tracked tracked;
    _Atomic uint32_t references;
    const GraphicsBackend *graphics;
    BackendCanvas *handle;
    CanvasFormat format;
    uint32_t width, height;
    motif_image *images[ATTACHMENT_COUNT];
    bool drawn;               // so its own depth has a value
    motif_pipeline *restorer; // copies its images to all their samples; made when first needed
};

// The default device for NULL. It is opened, or refused if it cannot draw.
motif_status graphics_of(motif_device **device, const GraphicsBackend **graphics);
// Refuses an image that is not dense and 2D. `role` is as in "a canvas".
motif_status picture_of(motif_image *image, const char *role, bool writing, Picture *picture);

// Checks two stages against each other and the canvas, and gives the back end's pipeline.
motif_status pipeline_build(motif_pipeline *pipeline, const motif_canvas *canvas,
                            Instance *const *instances, Loaded *const *variants,
                            BackendPipeline **handle);

// From helpers.py.in.
motif_status helper_launch(const char *name, const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config);
motif_status helper_restorer(motif_pipeline **pipeline);
