// Launch conditions. A variant is compiled for the launch at hand, the unit's `sample`. A pass that
// wants something to be true (an index in range, an aligned address, a large grid) asks to assume
// it. If it holds for the sample it joins the variant's condition, which the runtime tests before
// every launch; if not, the pass does without. Ahead of time there is no sample, and whatever is
// not plainly false is assumed, since the plain variant is there for the other launches.
#pragma once

#include "ir/ir.h"

// Whether the pass may rely on `fact`. If not, launches where it does hold will prefer a variant
// of their own.
bool ir_assume(IrUnit *unit, Formula fact);
// What ir_assume would answer, recording nothing.
bool ir_could_assume(IrUnit *unit, Formula fact);
// For choices that affect only speed, such as a size class: whether `fact` holds for the sample
// (`otherwise` if there is none). Launches that differ will prefer a variant of their own.
bool ir_prefer(IrUnit *unit, Formula fact, bool otherwise);
// The value at the sample, recording nothing.
int64_t ir_sample(IrUnit *unit, Formula value, int64_t otherwise);
// Makes `fact` a condition whatever the unit's speculation, for what no variant can do without.
void ir_require(IrUnit *unit, Formula fact);
// For code that counts a buffer's bytes in an i32, `size` at a time, from `before` bytes ahead of
// it.
void ir_require_countable(IrUnit *unit, const IrMemory *buffer, Formula before, uint32_t size);

// Adds a line to the variant's explanation.
void ir_explain(IrUnit *unit, const char *format, ...) PRINTF_LIKE(2, 3);
