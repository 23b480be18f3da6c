// One kernel's code for one target. Everything here runs under arena_run(), and what it returns is
// in `arena`, while the compiler's own memory is freed as it goes.
#pragma once

#include "export/archive.h"

// These return MOTIF_ERROR_COMPILE if the target cannot run the kernel.
motif_status export_variants(Arena *arena, const motif_kernel *source, Target target,
                             ArchivedKernel *kernel);
motif_status export_plan(Arena *arena, const motif_kernel *sequence, Target target, bool compact,
                         ArchivedPlan *plan);

// Whether `later` has the same code, and runs wherever `earlier` does.
bool export_supersedes(Arena *arena, const ArchivedKernel *later, const ArchivedKernel *earlier);
