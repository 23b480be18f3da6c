// Textures: what a device's samplers need beside an image's memory. Each is made when a kernel
// first filters the image, and kept with the image's allocation. One that holds a copy of the
// texels is loaded again, ahead of the dispatch that samples it, if anything has written that
// allocation.
//
// A texture is an allocation itself, so queues order it and keep it alive as they do any other.
#pragma once

#include "runtime/allocation.h"
#include "runtime/loaded.h"

// Gives the range to bind, with a reference to its allocation. Queues are not ordered with each
// other, so each `owner` has textures of its own.
motif_status texture_acquire(Range texels, const motif_image_info *image, const motif_queue *owner,
                             Range *range);
// Lets go of an allocation's textures.
void textures_drop(Allocation *allocation);

// Whether a bound texture is out of date. If so, the caller submits `load`.
bool texture_needs_load(Range range, const motif_queue *queue, Command *load);
// Whether the code samples textures that are copies.
bool textures_are_loaded(const Loaded *code);

// Follows every submission that writes an allocation.
static inline void textures_note_write(Allocation *allocation) {
    if (allocation->sampled)
        allocation->writes++;
}
