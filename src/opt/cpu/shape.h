// How a value changes from one SIMD lane to the next, when neighbouring lanes hold work-items that
// are neighbours along one axis.
#pragma once

#include "opt/variance.h"

typedef enum {
    SHAPE_UNSET,
    SHAPE_UNIFORM, // one scalar serves every lane
    SHAPE_LINEAR,  // an integer whose low 32 bits grow by `stride`
    SHAPE_LIKELY,  // mostly so, as a clamped or wrapped index does
    SHAPE_VARYING
} ShapeKind;

typedef struct {
    ShapeKind kind;
    int32_t stride;
} Shape;

enum { NO_AXIS = 3 };

// A shape for each instruction. With NO_AXIS there is one lane, and all is uniform.
Shape *shapes_along(const IrFunction *function, const Variances *variances, uint32_t axis);
// Whether the addresses of an access's lanes are a whole number of scalars apart, and how many.
bool access_step(IrAccess access, Shape index, int64_t *step);
