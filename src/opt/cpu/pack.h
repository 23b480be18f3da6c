// Packed panels. When every row of a tile reads the same vectors in a loop, those are first copied,
// a strip of turns at a time, into scratch memory where they lie one after another.
#pragma once

#include "opt/cpu/tiles.h"

// Whether the kernel has a loop that pack_panels would change.
bool can_pack(const IrFunction *function, BundleSize size);
// The result has local ids and barriers, and is right only for this tiling.
IrFunction *pack_panels(const IrFunction *function, const Tiling *tiling, uint32_t strip);
