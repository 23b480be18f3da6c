// Packed panels. When every row of a tile reads the same vectors in a loop, those are first copied,
// a strip of turns at a time, into scratch memory where they lie one after another.
#pragma once

#include "opt/cpu/tiles.h"

// 0 if pack_panels would change nothing; 2 if it would also pack the scalars that a row shares,
// which it does where those of one turn lie far from those of the next; otherwise 1.
uint32_t panel_sides(const IrFunction *function, BundleSize size);
// The result has local ids and barriers, and is right only for this tiling.
IrFunction *pack_panels(const IrFunction *function, const Tiling *tiling, uint32_t strip);
