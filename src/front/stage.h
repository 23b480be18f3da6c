// Vertex and fragment functions: what they take from the rasteriser and give to it.
#pragma once

#include "front/lowerer.h"

// Whether a fragment function's first parameter, of this type, is the vertex function's result.
bool stage_is_input(const Type *type);
Value stage_input(Lowerer *l, const Type *type);
// Sends a function's result to its slots, and describes it in the signature.
void stage_output(Lowerer *l, Value result);
// Refuses `what`, such as "barriers", unless a compute kernel is being lowered.
void stage_forbid(Lowerer *l, const char *what);
