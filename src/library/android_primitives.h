#pragma once

#include <motif/kernel.h>

// The primitives that an Android module carries, under the names that MotifPrimitives.kt calls.
motif_status android_primitives(motif_program **program);
