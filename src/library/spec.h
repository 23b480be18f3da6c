// A spec that has been checked: what each of its bindings and constants is for, and the types that
// it computes in. spec_check.c makes one, spec_text.c writes its kernels, and spec_plans.c plans
// those that are sequences.
#pragma once

#include "base/text.h"
#include "runtime/sequence.h"

#include <motif/spec.h>

typedef enum {
    OP_COMPARES = 1 << 0,  // it only compares, so its result's type does not affect it
    OP_CHANNELS = 1 << 1,  // it mixes a vector's channels
    OP_INDEXES = 1 << 2,   // p0 is a radius or a channel, and so does not affect its type
    OP_WEIGHTS = 1 << 3,   // its second operand is the weights
    OP_SEPARABLE = 1 << 4, // and any third one the weights along a row
    OP_EIGHT = 1 << 5,     // a stencil of the eight neighbours
    OP_PLACES = 1 << 6,    // a reduction that gives the winner's index too
    OP_REVERSES = 1 << 7
} OpTrait;

enum { CONSTANT_PER_CHANNEL = 255 };

typedef struct {
    motif_spec_template kind;
    const char *name;
    uint8_t operands, constants;
    // Its expression for floats and for integers, in the terms of its template's kernel. The second
    // is NULL if it makes no sense for them.
    const char *real, *whole;
    uint32_t traits; // OpTrait bits
} SpecOp;

const char *spec_template_name(motif_spec_template kind);
// Refuses a name that the template has no op of.
const SpecOp *spec_find_op(Arena *arena, motif_spec_template kind, const char *name);

// A binding or a constant.
typedef struct {
    const char *name;  // the user's
    const char *local; // in generated text
    uint32_t index;    // among the kernel's parameters
    const char *type_text;
    const motif_type *type;
    bool readable, writable; // neither, for a constant
    bool image;
    uint32_t rank; // 0 for a constant
    bool pitched;  // flat, with rows of `samples` elements
    bool used;     // by the op
} Port;

// What the primitives ask for beyond a spec.
typedef struct {
    bool sized_by_weights;  // their shape is the window's, and there is no radius
    const char *expression; // a stencil's value, in the place of a body
    const char *function;
    motif_resolver resolve;
    void *scope;
    uint32_t step; // for two axes, how many channels a row's elements take turns in; 0 for 1
} SpecExtras;

typedef struct {
    Arena *arena;
    motif_spec given; // its `name` and `body` are the arena's
    SpecExtras extras;
    const SpecOp *op; // NULL for a body alone
    LIST(Port) ports; // the bindings, and then the constants
    uint32_t binding_count;

    Port *operands[3]; // the readable bindings in order, as far as they are used
    Port *result;
    Port *tally;         // max_index's index, geometry_emit's counter, or a sort's payload
    motif_scalar number; // what an op computes in,
    uint32_t columns;    // for each of so many channels
} Spec;

#define spec_refuse(spec, ...)                                                                     \
    arena_fail((spec)->arena, MOTIF_ERROR_VALUE, "this %s spec %s",                                \
               spec_template_name((spec)->given.kind), arena_format((spec)->arena, __VA_ARGS__))

// --- spec.c

motif_status spec_build(const motif_spec *given, const SpecExtras *extras, motif_program **program);

// --- spec_check.c

// Gives the ports their roles, and the op its types.
void spec_check(Spec *spec);
// As in a Python kernel, but i64 for u64 with a signed type. One of them may be MOTIF_VOID.
motif_scalar spec_promote(motif_scalar a, motif_scalar b);

static inline bool spec_is(const Spec *spec, uint32_t traits) {
    return spec->op && spec->op->traits & traits;
}

static inline bool spec_combines(const Spec *spec) {
    return spec->given.kind == MOTIF_SPEC_REDUCTION || spec->given.kind == MOTIF_SPEC_SCAN;
}

// --- spec_text.c

// How a kernel declares the port: "global const __Type0 *".
const char *port_declared(Arena *arena, const Port *port);
const char *spec_vector_name(Arena *arena, motif_scalar scalar, uint32_t columns);
void spec_write_types(Text *text, const Spec *spec);
// The types, and the body as a function. Nothing that either defines affects the text that follows.
void spec_write_users_text(Text *text, const Spec *spec);
// Defines READ_role and the other macros of spec.in for a binding.
void spec_write_role(Text *text, const char *role, const Port *port);
// The body's arguments before its place, each with a comma.
const char *spec_body_arguments(Arena *arena, const Spec *spec);
// The user's text, the macros that the kernels are written in, and a file of kernels/.
void spec_write_source(Text *text, const Spec *spec, const char *kernels);

// --- spec_plans.c

// NULL if the spec is one ordinary kernel. It is given the Spec.
Planner *spec_planner(const Spec *spec);
