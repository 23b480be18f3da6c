// The provider that compiles kernels when they are launched.
#pragma once

#include "compile/compile.h"
#include "runtime/launch.h"

#include <motif/compiler.h>

// What a generic or constant parameter was given, as far as the compiler cares.
typedef struct {
    enum { GIVEN_NOTHING, GIVEN_NAME, GIVEN_BUFFER, GIVEN_IMAGE, GIVEN_SCALAR, GIVEN_NUMBER } what;
    motif_argument_kind kind; // of a number
    motif_scalar scalar;
    uint32_t rank; // or an image's kind
    int64_t bits;
    motif_name name;
} Given;

// An Instance's details.
typedef struct {
    const char *text;   // its IR, which holds all that its code depends on
    const Given *given; // for each parameter of a generic kernel
} Lowered;

extern const Provider jit_provider;

// Fails unless the kernel was compiled from source. `action` is as in "emit".
motif_status jit_require_source(const motif_kernel *kernel, const char *action);
// Lowers the kernel, and adds the instance to it. `given` is NULL unless the kernel is generic.
motif_status jit_lower(motif_kernel *kernel, const Given *given, Instance **result);
motif_status jit_instance(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                          Instance **instance);
// Copies what was given, and spells it for the front end.
const motif_name *given_keep(Arena *arena, const Given *given, uint32_t count, Lowered *lowered);

// A kernel of an embedded Python file. `program` keeps it, for as long as the process lasts.
motif_status jit_builtin(motif_program *_Atomic *program, const char *path, const char *name,
                         motif_kernel **kernel);

motif_status jit_variant(Launch *launch, Loaded **variant);
// Compiles and loads a variant for this launch, which is not yet one of its kernel's.
motif_status jit_compile(Launch *launch, Speculation speculation, uint32_t schedule,
                         Loaded **variant, uint32_t *schedule_count);
// The same with the optimiser's own schedule. It fails if the launch is beyond even that variant,
// so that no place among the kernel's is spent on it.
motif_status jit_compile_fitting(Launch *launch, Speculation speculation, Loaded **variant);
