// Emitters spell a lowered function in a target's language; they make no decisions. They can rely
// on this:
// - The function is mapped, and has no op with the LOWERED trait, and none that the target's
//   features rule out. Every op that has a tame form is tame.
// - Values are bool or 32 or 64 bits wide. Narrower integers exist only in memory.
// - On a GPU, vectors of 2 or 4 lanes are only loaded, stored, packed, and extracted at constant
//   lanes, and such an access is aligned to its whole size. Predicates have one lane.
// - A barrier is reached by all of a group's threads together.
// - An access's stride and offset are multiples of the size of its `stored` scalar, and the
//   remainder of a binding's alignment has been added to its index.
// - Without HAS_TYPED_ALIASES, every access to a shared, private or table memory stores that
//   memory's scalar, though it may be wide.
//
// Float ops are never fused or reassociated by the target's own compiler.
#pragma once

#include "artifact/artifact.h"
#include "ir/ir.h"

// How the function's memories and facts reach the code. It has the order and offsets that the
// artifact states.
typedef struct {
    const char *entry; // a valid symbol in every target language
    LIST(Binding) bindings;
    LIST(Uniform) uniforms; // their formulas are the unit's
    uint32_t uniform_bytes;
    bool uniforms_in_buffer; // the last binding is BINDING_UNIFORMS
    uint32_t shared_bytes;

    // For each memory: the number of its binding, or its offset among the group's shared memory
    // (a multiple of 16, or of 64 on a CPU). A memory that is never accessed has neither.
    uint32_t *places;
    uint32_t *uniform_of; // for each FACT instruction, its index in `uniforms`

    // The code is for people: it binds every buffer and scalar parameter in order, used or not. It
    // may still have CALLs to the maths library, which are spelled as the language's own.
    bool as_written;
    uint32_t first_set, first_binding; // of such code in GLSL and SPIR-V
} Interface;

Interface interface_of(const IrFunction *function, bool as_written);
// The number of the binding that an IR_SAMPLE uses.
uint32_t interface_texture(const Interface *interface, IrSample sample);

Bytes emit_spirv(const IrFunction *function, const Interface *interface);
Bytes emit_ptx(const IrFunction *function, const Interface *interface);
// GLSL, CUDA C, OpenCL C, MSL or host C, as the unit's target says.
Bytes emit_c_family(const IrFunction *function, const Interface *interface);
// Whether that dialect has a function of its own for this call to the maths library.
bool c_family_has_function(CodeFormat format, const char *callee, IrType type);
