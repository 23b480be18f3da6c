// The passes, in the order that src/compile/pipeline.c runs them. Each returns a new function, or
// the one that it was given if it has nothing to do. They read the target, the options and the
// launch at hand from the function's unit.
#pragma once

#include "ir/ir.h"

// --- Before there is a target.

// Turns private memory that is only accessed at constant indices into values.
IrFunction *promote_private(IrFunction *function);
// Turns a LOOP that counts up to an invariant bound into a FOR, and tidies branches and flags.
IrFunction *simplify_control(IrFunction *function);
// Sets the signature's grid formulas, where the guards or the stores make the grid certain.
void infer_grid(const IrFunction *function);
// Fails the compile if a vertex or fragment function does what the hardware leaves undefined.
void check_stage(const IrFunction *function);

// --- For one target and launch.

// Turns images into buffers of words, with calls that convert their channels.
IrFunction *lower_images(IrFunction *function);
// Fixes the local size of a workgroup kernel (or of one whose user chose it) in the layout, and the
// sizes of shared memory given at launch. No LOCAL_SIZE fact remains.
IrFunction *settle_groups(IrFunction *function);
// 256 work-items over the kernel's axes, or as many of them as the target takes.
void usual_local_size(const IrUnit *unit, uint32_t *size);
// Turns a * b + c into FMA, where the options and the target allow. Emitters never let a driver
// fuse, so the choice does not depend on the schedule or the driver.
IrFunction *fuse_multiply_add(IrFunction *function);
// Under launch conditions: makes strides constant, marks buffers distinct, removes the bounds
// checks that affine ranges settle, and marks ops tame.
IrFunction *specialise(IrFunction *function);
// Turns products of tiles into loops, on the target's matrix units where it has them.
IrFunction *lower_tiles(IrFunction *function);
// Turns group reductions and scans, and the subgroup operations that the target lacks, into shared
// memory and barriers. Then moves every barrier to where the whole group reaches it together.
IrFunction *lower_collectives(IrFunction *function);

// Gives the maths library's helper function for a call, or NULL if there is none. It is scalar.
typedef const IrFunction *HelperFinder(void *context, const char *callee, const IrType *types,
                                       uint32_t count);
// Inlines the maths library: for calls, and for the float ops that the target lacks.
IrFunction *lower_maths(IrFunction *function, HelperFinder *find, void *context);

// Chooses a schedule and applies it, for a GPU. The result is mapped.
IrFunction *schedule_for_gpu(IrFunction *function);
// After it, merges neighbouring accesses into wide ones.
IrFunction *widen_accesses(IrFunction *function);
// Chooses and applies a schedule for a CPU. The result is mapped with one thread to a group, which
// loops over vectors of work-items; it has no LOCAL_ID, GLOBAL_ID or convergent op. From here on,
// every pass takes ops and calls of any number of lanes.
IrFunction *schedule_for_cpu(IrFunction *function);

// --- Down to what emitters spell; emit/emit.h lists what is left.

IrFunction *lower_reports(IrFunction *function); // BOUND, FAULT and PRINT
IrFunction *lower_narrow(IrFunction *function);  // 8- and 16-bit values, and bools in memory
IrFunction *lower_memory(IrFunction *function);  // to accesses and atomics that the target has
// Reports a fault if the driver has cut a loop short (Target.max_loop_turns).
IrFunction *check_loop_limit(IrFunction *function);
// To tame ops that the target has. In text that people read, division may be left to the printer.
IrFunction *lower_arithmetic(IrFunction *function, bool keeps_division);
