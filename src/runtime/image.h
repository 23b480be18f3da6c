// An image is an array that has a form. The array's view is its first level.
#pragma once

#include "base/image.h"
#include "runtime/array.h"

struct motif_image {
    motif_array array;
};

// Completes `form`, whose kind is set, for a complete view of channels, and gives the same memory
// as a view of whole texels. `integer` says what a default format makes of 8- and 16-bit items.
motif_status image_texels(const motif_view *channels, bool integer, ImageForm *form,
                          motif_view *texels);
// Whether kernels can reach the texels where they are, if the first is at this address.
bool image_addressable(const motif_view *channels, const motif_view *texels, uint64_t address);
// `shape` is that of the texels.
motif_image_info image_info(ImageForm form, const int64_t *shape);
// The bytes of the levels after the first; 0 for a plain array.
int64_t image_tail_bytes(const motif_array *array);
// array_range(), with those.
Range image_range(const motif_array *array);
// A dense copy of a settled array, with its form and levels. The caller releases it, even if this
// fails.
motif_status image_duplicate(const motif_array *array, motif_queue *queue, motif_array **copy);
