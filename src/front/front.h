// The front ends: Python and C source to IR. Errors fail the job with a place and a caret.
#pragma once

#include "ir/ir.h"

// Parsed source. It is not changed by lowering, so it serves any number of jobs, at once if need
// be, for as long as its arena lasts.
typedef struct Module Module;

// Copies what it keeps of `source`, except the resolver's scope.
const Module *front_parse(Arena *arena, const motif_source *source);

// A kernel as it is declared.
typedef struct {
    const char *name;
    motif_options options; // the source's, overridden by its own decorator or attributes
    uint32_t parameter_count;
    // Names, kinds, types and defaults. What is read or written is only known after lowering.
    const motif_parameter *parameters;
    motif_stage stage;
} KernelDeclaration;

uint32_t front_kernel_count(const Module *module);
KernelDeclaration front_kernel(Arena *arena, const Module *module, uint32_t kernel);

// Lowers a kernel to a new unit, which may point into the module. `arguments` is NULL, or has an
// entry for each parameter: the type of a generic one, such as `motif.Buffer[motif.f32, 2]`, or the
// value of a constant one. A generic parameter that is given anything but a type is a constant.
//
// In the result:
// - The signature is complete but for `read`, `written` and the grid, and has no generic parameter.
//   Each buffer parameter has a memory, used or not.
// - Calls are inlined, except those to the maths library. Vectors and structs are scalars.
// - A variable may still be a private memory of its own, accessed at constant indices.
// - A buffer's element is at index ORIGIN + i * STRIDE(0) + j * STRIDE(1)..., with each of i and j
//   under its own BOUND (and WRAP, in Python). A `dense` parameter uses neither fact.
// - global_size is the GRID fact, and local_size the LOCAL_SIZE fact. In a workgroup kernel
//   global_size and group_count are formulas of the two, which round the grid up to whole groups.
IrFunction *front_lower(Arena *arena, const Module *module, uint32_t kernel,
                        const motif_options *options, const motif_name *arguments);

// Lowers a C function whose parameters are scalars to a helper function, or returns NULL if the
// module has none of that name. Its results are the scalars of what it returns, and nothing in it
// is checked for bounds.
IrFunction *front_lower_helper(Arena *arena, const Module *module, const char *name);
