// The table of a back end that can draw. It is apart from Backend, so that a program that only
// computes links none of it. The rules of backend.h hold here too.
#pragma once

#include "backend/backend.h"

#include <motif/graphics.h>

typedef struct BackendCanvas BackendCanvas;
typedef struct BackendPipeline BackendPipeline;
typedef struct BackendWindow BackendWindow;

enum { DEPTH_ATTACHMENT = MOTIF_MAX_COLORS, ATTACHMENT_COUNT };
enum { VERTEX, FRAGMENT, STAGE_COUNT };

// All that a pipeline depends on of a canvas. It has no padding.
typedef struct {
    uint32_t samples, color_count;
    motif_format formats[ATTACHMENT_COUNT]; // 0 where there is none
} CanvasFormat;

// The hardware draws in images of its own kind, which a pass fills from an array and copies back.
typedef struct {
    Range array;     // dense texels; empty for depth that only the canvas has
    bool clear;      // if not, it starts from the array, or with none as the last pass left it
    double value[4]; // to clear with
    bool store;
} Attachment;

typedef struct {
    BackendPipeline *pipeline;
    Command stages[STAGE_COUNT]; // each stage's program and arguments, as a dispatch has them
    uint32_t first, count, instances;
    const Memory *indices; // or NULL; `first` counts them from address 0
    uint32_t index_size;
    Range indirect;                    // empty, or the words count, instances, first, 0, 0
    motif_rectangle viewport, scissor; // not empty; the scissor is within the canvas
} Draw;

typedef struct {
    BackendCanvas *canvas;
    Attachment attachments[ATTACHMENT_COUNT];
    const Draw *draws;
    uint32_t draw_count;
    // Arrays are not copied into several samples. The first draw does that, before any clearing.
    bool restores;
} Pass;

// Dense texels in memory.
typedef struct {
    Range array;
    motif_format format;
    uint32_t width, height;
} Picture;

typedef struct {
    const Backend *backend;
    bool shows_only_bgra; // `present` is given four bytes to a texel, with blue first

    // These two refuse by name what the device lacks.
    motif_status (*canvas_create)(BackendDevice *device, const CanvasFormat *format, uint32_t width,
                                  uint32_t height, BackendCanvas **canvas);
    // It serves every canvas of this one's format.
    motif_status (*pipeline_create)(BackendCanvas *canvas, const motif_pipeline_config *state,
                                    BackendProgram *const *stages, BackendPipeline **pipeline);
    void (*canvas_destroy)(BackendCanvas *canvas);
    void (*pipeline_destroy)(BackendDevice *device, BackendPipeline *pipeline);
    // A pass and a present follow all earlier work on the queue. The next command has a barrier.
    motif_status (*submit_pass)(BackendQueue *queue, const Pass *pass);

    motif_status (*window_instance)(BackendDevice *device, void **instance);
    motif_status (*window_create)(BackendDevice *device, uint64_t surface, BackendWindow **window);
    motif_status (*present)(BackendQueue *queue, BackendWindow *window, const Picture *picture);
    void (*window_destroy)(BackendWindow *window);
} GraphicsBackend;

// Of a viewport's coordinates. Every Vulkan device takes twice the size of its largest canvas.
enum { MAX_VIEWPORT = 4096 };

extern const GraphicsBackend vulkan_graphics, metal_graphics;
