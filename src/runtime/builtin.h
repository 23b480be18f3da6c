// The few kernels that the runtime launches for itself: "self_test" and "copy". The compiler
// supplies them. Where there is none the runtime makes do with copy commands.
#pragma once

#include <motif/kernel.h>

// Sets `kernel` to NULL if this build has no such kernel.
motif_status builtin_kernel(const char *name, motif_kernel **kernel);
