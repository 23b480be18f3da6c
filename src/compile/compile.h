// The compiler, from source to artifact. Everything here runs under arena_run().
#pragma once

#include "artifact/artifact.h"
#include "front/front.h"

// A kernel, lowered and tidied for no target in particular, with its signature complete. It is not
// changed by compiling, so it serves any number of jobs while its arena and its module's last.
// ir_print() of it holds all that its code depends on, helpers and captured values included.
const IrFunction *compile_kernel(Arena *arena, const Module *module, uint32_t kernel,
                                 const motif_options *options, const motif_name *arguments);

typedef struct {
    Target target;
    Speculation speculation;
    const LaunchFacts *sample; // the artifact's condition holds for it; NULL ahead of time
    // The kernel as written: dense buffers, no checks, no tiling, and whole groups with no guard.
    bool as_written;
    // 0 for the optimiser's own choice of schedule, or the number of one of its alternatives.
    uint32_t schedule;
    bool ragged;                       // for sizes and addresses that are multiples of nothing
    uint32_t first_set, first_binding; // of the buffers, in a shader as written
    // With no sample, for launches whose sliding windows (a radius, taps) are this wide.
    uint32_t window;
} VariantRequest;

typedef struct {
    Artifact artifact;          // may point into the kernel's arena
    const IrFunction *function; // what the emitter was given
    uint32_t schedule_count;    // how many values `schedule` can take for this launch
} Variant;

Variant compile_variant(Arena *arena, const IrFunction *kernel, const VariantRequest *request);

// A typical device of this format, for emitting with none at hand.
Target compile_typical_target(CodeFormat format);
