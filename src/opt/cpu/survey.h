// What a kernel's instructions would cost with one axis along the lanes and another along the rows.
// Instructions count for more the deeper they lie in loops, and not at all in unlikely branches.
#pragma once

#include "opt/cpu/shape.h"

typedef struct {
    double accesses;    // the cost of all its loads and stores
    double row_shared;  // of the vector loads that every row of a bundle would share
    double lane_shared; // of the scalar loads that differ only by row
    uint32_t size;      // its instructions
    uint32_t taps;      // the most loads from one memory that differ along both axes
    uint32_t live;      // the vectors that a part holds throughout the busiest loop
    uint32_t carried;   // how many of those the loop changes
    IrValue walk;       // the last loop that walks a run of memory for each lane, or IR_NONE
    bool loops;         // it has a loop that will not be unrolled
    bool parts_ways;    // lanes leave its busiest loop at different times
    bool wide;          // it computes on vectors of 64-bit values
    bool serial;        // it has atomics or prints, which take lanes one at a time
    bool crosswise;     // a load is scattered along the lanes and consecutive along the rows
} Survey;

Survey survey(const IrFunction *function, const Variances *variances, uint32_t lane_axis,
              uint32_t row_axis);
