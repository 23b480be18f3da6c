// A kernel's guards: the comparisons of an id with facts of the launch, outside which it does
// nothing. They are found by their effect, so an `if`, an early return and a flag are all the same.
#pragma once

#include "opt/range.h"

// multiple * id + rest >= 0, for the global id along `axis`.
typedef struct {
    uint32_t axis;
    int64_t multiple;
    Affine rest;
} Edge;

typedef struct {
    IrValue test;
    bool outcome; // inside the edge
    Edge edge;    // its rest is uniform
} KernelGuard;

typedef LIST(KernelGuard) KernelGuards;

// With `outputs_only`, what a work-item does to the group's memory, and its failed bounds checks,
// count as nothing.
KernelGuards find_kernel_guards(const IrFunction *function, Forms *forms, bool outputs_only);

// Splits a form that has one global id, with a constant coefficient.
bool edge_of(const IrFunction *function, Affine form, Edge *edge);
// The first id inside an edge whose multiple is positive, or else the first id beyond it.
Formula edge_position(IrUnit *unit, Edge edge);
void domain_clip(IrUnit *unit, Domain *domain, Edge edge);
