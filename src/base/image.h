// The geometry of each kind of image, which the compiler and the runtime agree on.
#pragma once

#include <motif/image.h>

enum { IMAGE_KIND_COUNT = MOTIF_IMAGE_CUBE + 1 };

// MOTIF_IMAGE_NONE if there is none of that name.
motif_image_kind image_kind_named(const char *name);
// How many indices name a texel.
uint32_t image_rank(motif_image_kind kind);
// How many of them, from x on, are filtered and halved. Any other counts layers.
uint32_t image_axes(motif_image_kind kind);

// Whether a kernel sees the channels as MOTIF_F32, MOTIF_I32 or MOTIF_U32.
motif_scalar format_value_scalar(motif_format format);
// The format of an array that states none, or MOTIF_FORMAT_DEFAULT if there is no such format.
motif_format format_for(motif_scalar scalar, int64_t channels, bool integer);
