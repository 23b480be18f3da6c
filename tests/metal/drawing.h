// What the double's drawing classes hand to its rasteriser.
#pragma once

#include "double.h"

enum { COLOR_SLOTS = 8 };

// Each sample is four numbers, which are rounded to the format only when they are copied out.
typedef struct {
    struct ObjcObject object;
    NsUInteger format, width, height, samples;
    double (*texels)[4];
} Texture;

// Every kind of descriptor, and the states and layers that are made from them.
typedef struct Descriptor {
    struct ObjcObject object;
    NsUInteger format, width, height, type, samples, usage, storage, depth_format;
    NsUInteger source[2], destination[2], operation[2]; // for colors, and for alpha
    NsUInteger compare, load, store;
    bool blends, writes_depth, framebuffer_only;
    double clear[4];
    Id vertex, fragment, texture, resolve, device;
    struct Descriptor *colors[COLOR_SLOTS], *depth;
} Descriptor;

// A render encoder's state at a draw.
typedef struct {
    Descriptor *pass, *pipeline, *depth;
    NsUInteger cull, winding;
    MtlViewport viewport;
    MtlScissor scissor;
    Id buffers[2][BUFFER_SLOTS];
    NsUInteger offsets[2][BUFFER_SLOTS];

    NsUInteger primitive, index_size, index_offset, words_offset;
    Id indices, words;
    uint32_t count, instances, first;
} DrawState;

// --- texels.c

NsUInteger texel_bytes(NsUInteger format);
// What a fragment function must give: 'f', 'u' or 'i'.
char texel_kind(NsUInteger format);
void texel_read(NsUInteger format, const void *bytes, double *texel);
void texel_write(NsUInteger format, void *bytes, const double *texel);

// --- raster.c

void raster_draw(const DrawState *state);
