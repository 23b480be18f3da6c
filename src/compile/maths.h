// The maths library, which is written in the C kernel language under maths/.
#pragma once

#include "opt/passes.h"

// The library as one unit's options and target select it: the context for maths_find.
void *maths_library(IrUnit *unit);
HelperFinder maths_find;
