// Images, in both languages. An image is a view with an axis for each index of a texel, x last, and
// with one more part for its number of levels. Its element is what the kernel sees of a texel.
#pragma once

#include "base/image.h"
#include "front/memory.h"

const Type *type_image(Lowerer *l, const Type *texel, motif_image_kind kind, bool read_only);
const char *image_type_text(Lowerer *l, const Type *type);
// Image[texel] and Image[texel, kind].
const Type *image_type_subscripted(Lowerer *l, const Type *type, Value arguments);
// Completes the view of an image parameter.
Value image_of_parameter(Lowerer *l, Value view);
Value image_member(Lowerer *l, Value image, const char *name);
// The size along x, y or z. Layers count as z, and an axis that the image lacks has size 1.
Value image_size(Lowerer *l, Value image, uint32_t axis);
Value image_levels(Lowerer *l, Value image);
Value image_format(Lowerer *l, Value image);
// One level, checked, as an image of its own.
Value image_level(Lowerer *l, Value image, Value level);

// Loads the parts of a texel, or of a swizzle of one, from one of the reference's targets. With
// `values`, stores those instead.
void image_access(Lowerer *l, const Reference *reference, uint32_t storage, IrValue predicate,
                  const Type *type, const IrValue *values, IrValue *parts);

// In these the coordinates are a number, a vector or a tuple, with x first.

// A reference to a texel, which is checked.
Value image_texel(Lowerer *l, Value image, Value at);
// The texel at whole coordinates, which the sampler's address mode brings within the image.
Value image_read(Lowerer *l, const Node *site, Value image, Value at, Value sampler);
Value image_sample(Lowerer *l, const Node *site, Value image, Value at, Value sampler, Value level);
