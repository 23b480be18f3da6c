// The general transformations that the GPU's and the CPU's schedules share. Each takes a function
// that is not mapped, keeps the order of every work-item's arithmetic, and says what it did through
// ir_explain. A schedule starts like this:
//
//     function = isolate_domain(function, &domain);
//     function = keep_in_registers(flatten_branches(function), &domain);
//
// and then repeats the body over its work-items. specialise has already made the small
// scalars that bound loops constant.
#pragma once

#include "opt/range.h"

// How many ids the domain has on an axis.
Formula domain_extent(IrUnit *unit, const Domain *domain, uint32_t axis);

// For a grid kernel. Removes the guards around the whole body that only compare an id with facts of
// the launch. The result must be run for exactly the ids in `domain`. If the kernel splits its one
// id into a row and a column, those become axes 1 and 0 of the domain, so ask the result, and not
// the signature, which ids it has.
IrFunction *isolate_domain(IrFunction *function, Domain *domain);

// Finds the box within `domain` where the clamps and tests that only matter near its edges have
// their usual outcome, and returns the function without them, which is right in that box. If there
// are none it returns `function`, and `interior` is the domain.
IrFunction *isolate_interior(IrFunction *function, const Domain *domain, Domain *interior);

// Turns short branches that differ between work-items into selections and predicated accesses.
IrFunction *flatten_branches(IrFunction *function);
// Turns short branches that only compute into selections, and selections into minima and maxima.
IrFunction *select_values(IrFunction *function);

// Moves loads that a loop does not change out of it, and keeps an element that a loop updates in a
// carried value. A NULL domain is the whole grid.
IrFunction *keep_in_registers(IrFunction *function, const Domain *domain);
enum { MAX_CELLS = 64 }; // how many elements it keeps for one loop

// Unrolls loops with constant bounds, innermost first, while a loop comes to at most `budget`
// instructions. IR_UNROLL and IR_ROLLED are honoured. The function may be mapped.
IrFunction *unroll_loops(IrFunction *function, uint32_t budget);

// Whether a function that is being built may grow by this many instructions for the sake of speed.
static inline bool has_room_for(const IrBuilder *b, int64_t instructions) {
    return b->function->count + instructions < IR_MAX_INSTRUCTIONS / 8;
}

// Rebuilds scalar i32 arithmetic from its affine forms, so that equal indices become one value, and
// neighbouring ones differ only in the access's offset. After unrolling or jamming, this is what
// lets the builder reuse loads. The function may be mapped.
IrFunction *normalise_indices(IrFunction *function);
// The same, but offsets stay as they are.
IrFunction *simplify_indices(IrFunction *function);

// Of the private memory that a work-item uses.
int64_t private_bytes(const IrFunction *function);

// Whether nothing writes the memory while the kernel runs.
bool memory_is_constant(const IrFunction *function, uint32_t memory);

// Whether the memory may be written by the instruction, or by any within it.
bool may_write(const IrFunction *function, IrValue value, uint32_t memory);
// Whether accesses to two memories may touch the same bytes.
bool memories_overlap(const IrFunction *function, uint32_t a, uint32_t b);

// A step of specialise: makes a clipped window a whole one, with a test inside.
IrFunction *unclip_windows(IrFunction *function);
// The last step of specialise: removes the checks and special cases that ranges rule out.
IrFunction *remove_checks(IrFunction *function);

// Roughly how many instructions one work-item runs.
Formula item_work(const IrFunction *function);
// Roughly how many machine instructions one instruction becomes, without its regions.
uint32_t instruction_cost(const IrInst *inst);
// A FOR's end less its begin; unknown for any other instruction.
Affine loop_turns(Forms *forms, const IrFunction *function, IrValue loop);
