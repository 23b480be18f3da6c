#pragma once

#include "ir/ir.h"

// The kernel as someone would write it by hand for the unit's target: on dense buffers, with no
// checks, and with the language's own float division and square root.
IrFunction *keep_as_written(IrFunction *function);
// Gives each work-item a thread, in groups that cover the grid. The kernel's own guard is the only
// one.
IrFunction *map_whole_groups(IrFunction *function);
// For GLSL, in the place of lower_images. NULL if there is no image, or GLSL cannot say all that
// the kernel does with one.
IrFunction *keep_native_images(IrFunction *function);
