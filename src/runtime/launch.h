// A launch on its way to a queue: its arguments checked and reduced to facts, then a variant chosen
// by those facts, then a command. It lives on the stack, and a warm one allocates nothing.
#pragma once

#include "runtime/array.h"
#include "runtime/program.h"

enum { NEAR_VALUES = 512 };

struct Launch {
    Instance *instance;
    motif_kernel *kernel;
    motif_device *device; // NULL if it is only being compiled for
    LaunchFacts facts;
    // Some buffer cannot be used where it is, and has the facts that a dense copy would have.
    bool needs_staging;

    int64_t *values; // of the formulas that were last evaluated
    size_t capacity;

    // For each parameter:
    ArgumentFacts arguments[MOTIF_MAX_PARAMETERS];
    const Memory *memories[MOTIF_MAX_PARAMETERS];
    uint64_t numbers[MOTIF_MAX_PARAMETERS];
    bool addressable[MOTIF_MAX_PARAMETERS]; // kernels can follow the buffer's strides

    int64_t near_values[NEAR_VALUES];
};

// The device that a launch is for; a vertex or fragment function is refused. `config` is not NULL,
// here and below.
motif_status launch_device(const motif_kernel *kernel, const motif_argument *arguments,
                           uint32_t count, const motif_launch_config *config,
                           motif_device **device);
// Replaces a grid array, if there is one, by its lengths. `queue` may be NULL.
motif_status launch_read_grid(motif_queue *queue, motif_launch_config *config);
// Checks the arguments and the grid, and sets the facts. Call launch_end() even if it fails.
motif_status launch_begin(Launch *launch, motif_kernel *kernel, motif_device *device,
                          const motif_argument *arguments, uint32_t count,
                          const motif_launch_config *config);
void launch_end(Launch *launch);

// Sets `values`.
motif_status launch_evaluate(Launch *launch, const FormulaTable *table);

typedef enum { FIT_WRONG, FIT_RIGHT, FIT_PREFERRED } Fit;

// Evaluates an artifact's formulas into `values`.
motif_status launch_fit(Launch *launch, const Artifact *artifact, uint32_t ticket, Fit *fit);
// After FIT_WRONG: fails, naming the buffer, if the size or the address of one is the cause.
motif_status launch_blame_buffer(const Launch *launch, const Artifact *artifact);
// Evaluates a variant's formulas, and fails unless it may run.
motif_status launch_require_fit(Launch *launch, const Loaded *variant);
// The best of the loaded variants, or NULL. A preferred one is the last that was evaluated.
motif_status launch_search(Launch *launch, Loaded **variant, Fit *fit);
// The variant to run, which is loaded if need be, and is the last that was evaluated.
motif_status launch_choose(Launch *launch, Loaded **variant);
// Submits the variant that was last evaluated.
motif_status launch_dispatch(Launch *launch, const Loaded *variant, motif_queue *queue,
                             bool (*interrupted)(void));

// motif_launch() once the queue is known.
motif_status launch_on(motif_queue *queue, motif_kernel *kernel, const motif_argument *arguments,
                       uint32_t count, const motif_launch_config *config);

// Parts of the above.
motif_status launch_bind(Launch *launch, uint32_t index, const motif_argument *argument);
motif_status launch_bind_buffer(Launch *launch, uint32_t index, const motif_argument *argument);
// For a kernel that has an `overlap` rule, once every argument is bound.
motif_status launch_part_overlaps(Launch *launch);
motif_image_info launch_image(const Launch *launch, uint32_t index);
motif_status launch_refuse(const Launch *launch, uint32_t index, motif_status status,
                           const char *format, ...) PRINTF_LIKE(4, 5);
motif_status launch_staged(const Launch *launch, motif_queue *queue,
                           const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config);
motif_status launch_check_grid_array(const motif_launch_config *config);

// A buffer's copy will be in an allocation of its own.
static inline void launch_needs_copy(Launch *launch, uint32_t index) {
    launch->needs_staging = true;
    launch->arguments[index].allocation = &launch->arguments[index];
    launch->arguments[index].address = 0;
}

static inline bool argument_is_buffer(const motif_argument *argument) {
    return argument->kind == MOTIF_ARGUMENT_HOST || argument->kind == MOTIF_ARGUMENT_DEVICE ||
           (argument->kind == MOTIF_ARGUMENT_ARRAY && argument->array);
}

// It is complete only for an array.
static inline const motif_view *argument_view(const motif_argument *argument) {
    return argument->kind == MOTIF_ARGUMENT_ARRAY ? &argument->array->view : &argument->host;
}
