// Metal's part of drawing. Textures have Metal's own hazard tracking, as buffers do.
#pragma once

#include "backend/graphics.h"
#include "backend/metal/device.h"

struct BackendCanvas {
    Id device;
    CanvasFormat format;
    uint32_t width, height;
    Id textures[ATTACHMENT_COUNT];
    Id averages[ATTACHMENT_COUNT]; // of several samples
};

struct BackendPipeline {
    Id state, depth;
    NsUInteger primitive, cull;
};

motif_status metal_submit_pass(BackendQueue *queue, const Pass *pass);
motif_status metal_present(BackendQueue *queue, BackendWindow *window, const Picture *picture);

enum { METAL_MAX_TEXTURE_SIZE = 16384 };
