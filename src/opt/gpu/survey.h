// What every schedule needs to know of a function: the shape of its loops, what they cost, and how
// its addresses move.
#pragma once

#include "opt/transform.h"

typedef struct {
    const IrFunction *function;
    Forms *forms;
    const Variances *variances;
    uint32_t *nest; // for a loop: the turns of the longest nest that it heads, or LONG_LOOP
    IrValue *user;  // for each value, its last
    bool *is_data;  // whether it is needed for more than addresses
    bool polls;     // a LOOP reads a buffer that the kernel may write
    IrValue ids[3]; // the GLOBAL_ID along each axis, or IR_NONE
} Survey;

enum { LONG_LOOP = 1 << 30 };

Survey survey_of(const IrFunction *function);
// A long FOR, with only short ones within it.
bool is_strip_loop(const Survey *survey, IrValue loop);
// Roughly how many instructions a region's arithmetic comes to for a block, with short loops
// unrolled.
int64_t block_cost(const Survey *survey, IrRegion region, const uint32_t items[3]);
int64_t instruction_block_cost(const Survey *survey, IrValue value, const uint32_t items[3]);

// The conversion that widens a narrow load, if that is its only user, or else the load.
IrValue kept_value(const Survey *survey, IrValue load);
// How far a load's address moves with a variable, in bytes; FAR_APART unless that is a constant.
int64_t byte_stride(const Survey *survey, const IrInst *access, IrValue variable);
enum { FAR_APART = 1 << 30 };
