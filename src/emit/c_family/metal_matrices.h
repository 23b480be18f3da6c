// Metal's SIMD-group matrices, for the MATRIX_ ops. They round as any f32 sum does, so their sums
// are their totals too.
#pragma once

#include "emit/c_family/printer.h"

// Declares the private memories, of which some may be such matrices.
void metal_private_arrays(Printer *printer);
// Whether it is a MATRIX_ op, which is then printed.
bool metal_matrix_instruction(Printer *printer, IrValue value);
