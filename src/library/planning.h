// Making a recipe's plan for a target: first its kernels' text, then its steps. A step's kernel
// takes its arguments by name, from the sequence's parameters and from what the planner has named
// since.
#pragma once

#include "library/recipe.h"
#include "runtime/sequence.h"

typedef struct {
    Arena *arena;
    const Recipe *recipe;
    const Target *target;
    Plan *plan;
    Text source;
    Map operands;
    // A spec's own parameters differ from the recipe's. These may be left as zeros.
    Map counts;                     // how many scalars each holds
    const char *const *input_types; // as the kernels declare them
    bool checked;                   // the text has a user's indices in it

    bool on_cpu;             // then a group is one vector of lanes
    bool looks_back;         // a group may wait for the groups before it
    uint32_t threads, width; // of a group, and of a team (kernels/group.cl)
    uint8_t resident_groups; // as in motif_options
    uint32_t run;            // how many neighbouring elements a work-item reads at once
} Planning;

Planning plan_begin(Arena *arena, const Target *target, Plan *plan); // with no recipe as yet

// --- The text.

void plan_define(Planning *p, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
void plan_define_number(Planning *p, const char *name, int64_t value);
void include_kernels(Text *text, const char *name); // a file of kernels/
void plan_include(Planning *p, const char *name);
// Defines INPUTS, PASSED, Element and element().
void plan_inputs(Planning *p);
// Sets the shape of a group, and writes that and the recipe's inputs.
void plan_begin_text(Planning *p, uint32_t threads);
void plan_compile(Planning *p);

// --- The steps.

#define F(p, op, a, b) formula(&(p)->plan->formulas, FORMULA_##op, a, b)
#define F_WITH(p, op, a, constant) formula_with(&(p)->plan->formulas, FORMULA_##op, a, constant)

Formula plan_constant(Planning *p, int64_t value);
Formula plan_divide_up(Planning *p, Formula a, Formula b);
Formula plan_select(Planning *p, Formula condition, Formula then, Formula otherwise);
Formula plan_size(Planning *p, const char *name);  // the value of an i32 parameter
Formula plan_count(Planning *p, const char *name); // the length of a buffer parameter
Formula plan_length(Planning *p);                  // how many items the input has
// How many tiles each group should take, so that there are enough groups to fill the device.
Formula plan_tiles_per_group(Planning *p, Formula elements, uint32_t tile, uint32_t most);

void plan_require(Planning *p, Formula condition, const char *requirement);
void plan_parameter(Planning *p, const char *name, uint32_t index);
void plan_scratch(Planning *p, const char *name, motif_scalar scalar, Formula count);
void plan_number(Planning *p, const char *name, Formula value);
void plan_alias(Planning *p, const char *name, const char *other);
void plan_zero(Planning *p, const char *name, Formula when);
// Each axis is in work-items.
void plan_launch(Planning *p, const char *kernel, Formula when, Formula x, Formula y, Formula z);
void plan_groups(Planning *p, const char *kernel, Formula when, Formula groups);

// --- The primitives.

// What a reduction or a scan combines, from kernels/combine.cl.
typedef struct {
    motif_scalar word;
    uint32_t parts;
} ValueLayout;

// Whichever of the following the recipe asks for, once its parameters are named.
void plan_recipe(Planning *p);
void plan_reduce(Planning *p);
void plan_scan(Planning *p);
void plan_sort(Planning *p);
void plan_histogram(Planning *p);
void plan_matmul(Planning *p);
