#pragma once

#include "ir/ir.h"

// Fails the job with MOTIF_ERROR_INTERNAL, naming `pass`, if the function breaks a rule of the IR.
void ir_verify(const IrFunction *function, const char *pass);

// Returns the function, after verifying it if MOTIF_VERIFY is set. If MOTIF_DUMP_DIR is set, its
// text is also written to a file there. Every pass's result goes through this.
IrFunction *ir_after(const char *pass, IrFunction *function);
// Replaces the variable `function` by what a pass makes of it.
#define RUN(pass, ...) (function = ir_after(#pass, pass(function, ##__VA_ARGS__)))
