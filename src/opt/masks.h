// Copying an instruction so that it only takes effect where a mask holds, and elsewhere gives zero.
#pragma once

#include "ir/rewrite.h"

// For an access, whose predicate takes the mask in.
IrValue copy_predicated(IrRewriter *r, IrValue old, IrValue mask);
// For any instruction, which goes into a branch. A construct's regions are visited.
IrValue copy_in_branch(IrRewriter *r, IrValue old, IrValue mask);
// A zero for each result of an old construct.
IrValue *zero_results(IrRewriter *r, IrValue construct);
