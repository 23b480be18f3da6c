// A load's footprint: all that one group reads through it, during one strip of a loop or during the
// whole kernel. The index depends on some variables, which are ids and loop counters. Those that it
// only ever adds together, as a stencil does, share a dimension; each other has its own. The
// footprint is the box of those dimensions, whatever the index then does with them.
#pragma once

#include "opt/gpu/schedule.h"
#include "opt/gpu/survey.h"

enum { MAX_VARIABLES = 8 };

typedef struct {
    IrValue value; // a GLOBAL_ID or a COUNTER
    uint32_t count;
    uint32_t dimension;
    int64_t weight; // how far along the dimension a step of the variable goes
} Variable;

typedef struct {
    uint32_t lead; // the variable of weight 1 that walks the dimension when it is copied
    uint32_t size;
    uint32_t pitch; // in shared memory
    int64_t stride; // in the buffer, in bytes; huge unless it is a constant
} Dimension;

typedef struct {
    IrValue load;
    IrValue value; // what is kept: the load, or the conversion that is its only user
    IrValue loop;  // whose strips it is staged for; IR_NONE if it is staged at the start
    Variable variables[MAX_VARIABLES];
    Dimension dimensions[MAX_VARIABLES]; // by their stride
    uint32_t variable_count, dimension_count;
    LIST(IrValue) slice; // what computes the index from the variables, operands first

    uint32_t width;  // neighbours that a thread copies at once,
    Formula aligned; // if this holds
    uint32_t elements, bytes;
    bool shared;      // several threads read each element
    bool overlapping; // which they do by reading their neighbours' too
    bool scattered;   // neighbouring lanes read far apart, where the copy would not
} Footprint;

typedef LIST(Footprint) Footprints;

// Of the loads that gain from shared memory under this schedule.
Footprints find_footprints(const Survey *survey, const Domain *domain, const Schedule *schedule);
// What rules it out under every schedule, or NULL.
const char *why_not_staged(const Survey *survey, IrValue load);
// How many values each thread copies.
uint32_t footprint_share(const Footprint *footprint, uint32_t threads);
// The last index that is within the buffer, counted in runs of the footprint's width.
Formula footprint_last_index(const IrFunction *function, const Footprint *footprint);
