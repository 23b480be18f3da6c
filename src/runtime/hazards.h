// Places barriers: a command needs one if it overlaps a command since the last barrier, and either
// of them writes there.
#pragma once

#include "runtime/loaded.h"

#include <motif/kernel.h>

enum {
    MAX_BINDINGS = MOTIF_MAX_PARAMETERS + 2,
    MAX_TOUCHES = MAX_BINDINGS,
    MAX_HAZARDS = 2 * MAX_TOUCHES
};

typedef struct {
    Range range;
    bool written;
} Touch;

// Lists the memory that a command reads or writes, and returns how many ranges that is. `code`
// is a dispatch's. The report buffer is left out, since kernels share it through atomics.
uint32_t command_touches(const Command *command, const Loaded *code, Touch *touches);

// What was touched since the last barrier. Zeroed, it is empty.
typedef struct {
    uint32_t count;
    Touch touches[MAX_HAZARDS];
} Hazards;

// Adds a command's touches, and returns whether it needs a barrier.
bool hazards_add(Hazards *hazards, const Touch *touches, uint32_t count);
// Makes the next command need a barrier whatever it touches.
void hazards_forget(Hazards *hazards);
