// A sequence is a kernel that runs as a few launches, over scratch arrays of its own: a reduction,
// a scan, a sort. To callers it is like any other kernel, except that it takes no grid. What it
// does on one kind of device is plain data, a plan, so that it can be stored in an archive.
#pragma once

#include "runtime/program.h"

typedef enum { OPERAND_PARAMETER, OPERAND_SCRATCH, OPERAND_NUMBER } OperandKind;

typedef struct {
    OperandKind kind;
    uint32_t index; // of the sequence's parameter, of a scratch array, or of a Formula
} Operand;

// A flat array that lasts for one launch of the sequence. Its contents start unspecified.
typedef struct {
    motif_scalar scalar;
    Formula count;
} ScratchArray;

typedef struct {
    motif_kernel *kernel; // NULL fills the one operand with zeros
    Formula when;
    Formula grid[3];
    LIST(Operand) operands; // one for each of the kernel's parameters
} Step;

// Its formulas are over the facts of the sequence's own arguments.
typedef struct {
    motif_program *program; // owns the steps' kernels, and is released with the plan
    FormulaTable formulas;
    Formula valid; // if not, the launch fails with MOTIF_ERROR_VALUE and `requirement`
    const char *requirement;
    LIST(ScratchArray) scratch;
    LIST(Step) steps;
} Plan;

// Makes the plan for a target, as a job in `arena`. The plan comes in zeroed, and its program is
// released even if the job fails.
typedef void Planner(Arena *arena, const void *recipe, const Target *target, Plan *plan);

// Adds a sequence to a program that is being filled. The signature and the recipe are in the
// program's arena. The planner is called once for each device, and for each target of an export.
void sequence_declare(motif_program *program, const Signature *signature, Planner *planner,
                      const void *recipe);
// The provider of such a program.
extern const Provider sequence_provider;

// --- For the runtime, and for what emits, explains and exports.

static inline bool kernel_is_sequence(const motif_kernel *kernel) {
    return !kernel->generic && kernel->instances->sequence;
}

struct Sequence {
    Planner *planner;
    const void *recipe;
};

// A plan with the memory that it lives in.
typedef struct Planned {
    Plan plan;
    Arena arena;
    const motif_device *device; // if it is one of an instance's
    struct Planned *next;
} Planned;

motif_status planned_create(const Sequence *sequence, const Target *target, Planned **planned);
// NULL is ignored.
void planned_destroy(Planned *planned);

// One step's launch. A NULL kernel is a fill.
typedef motif_status StepVisitor(void *context, motif_kernel *kernel,
                                 const motif_argument *arguments, uint32_t count,
                                 const motif_launch_config *config);

// Goes through the steps of a launch that has begun, and whose `config` names its queue. A NULL
// visitor runs them.
motif_status sequence_visit(Launch *launch, const motif_argument *arguments, uint32_t count,
                            const motif_launch_config *config, StepVisitor *visit, void *context);
