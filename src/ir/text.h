// The IR's text form, which docs/ir.md describes. It holds everything in a kernel and its unit
// that a later pass can see, so it also serves as the cache key.
#pragma once

#include "ir/ir.h"

const char *ir_print(const IrFunction *function);
// Goes through the builder, so the result is folded.
IrFunction *ir_parse(Arena *arena, const char *text);

// In the user's terms, such as "n <= len(a)".
void ir_describe_formula(Text *text, const IrUnit *unit, Formula formula);
