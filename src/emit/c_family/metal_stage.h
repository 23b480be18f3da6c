// The Metal dialect's hooks for vertex and fragment functions.
#pragma once

#include "emit/c_family/printer.h"

bool metal_stage_instruction(Printer *printer, IrValue value, Expr *result);
void metal_stage_outline(Printer *printer, Parameters buffers);
