// A pass gathers its draws, and reaches its queue whole when it ends.
#pragma once

#include "graphics/graphics.h"
#include "runtime/recording.h"

// What a Draw keeps alive, and what it still needs done. The arrays may be NULL.
typedef struct {
    motif_pipeline *pipeline;
    const Loaded *code[STAGE_COUNT];
    motif_array *indices, *counts, *words;
} Held;

// A dense array that a stage reads in place of one whose strides it cannot follow.
typedef struct {
    motif_array *copy, *original;
} StandIn;

struct motif_pass {
    motif_canvas *canvas;
    motif_pass_config config; // with its queue resolved
    bool restores;            // as in Pass

    // Stages are launched on `collector`, which runs nothing, and keeps each one's buffers and
    // uniforms in `recording`. The lists are in that recording's arena.
    motif_queue collector;
    Recording recording;
    LIST(Draw) draws;
    LIST(Held) held;
    LIST(StandIn) stand_ins; // they are filled when the pass ends
};

void held_release(const Held *held);
