// Programs and kernels, wherever their code comes from.
//
//     program -> kernels -> instances (one for each kind of argument) -> variants (Loaded)
//
// The lists only grow until the program is released, and each item is complete before it is linked
// in, so a launch reads them with no lock and nothing is compiled under one.
#pragma once

#include "artifact/signature.h"
#include "runtime/loaded.h"

#include <motif/kernel.h>

typedef struct Launch Launch;
typedef struct Instance Instance;
typedef struct Sequence Sequence;

// A kernel whose parameters all have types.
struct Instance {
    const Signature *signature;
    Loaded *_Atomic variants;
    Loaded *_Atomic latest; // the one to try first
    Instance *next;
    Arena arena;
    const void *function; // its IR, for the compiler's wing; NULL in an archive
    const void *details;  // the provider's own

    // A sequence has a plan for each device, and no variants.
    const Sequence *sequence;
    struct Planned *_Atomic plans;
};

// Where a program's code comes from: the compiler, an archive, or a user's shader.
typedef struct {
    // The instance of a generic kernel for these arguments.
    motif_status (*instance)(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                             Instance **instance);
    // Called when no loaded variant is both right and preferred for a launch. `variant` comes in as
    // the best one that is right, or NULL, and goes out as the one to run.
    motif_status (*variant)(Launch *launch, Loaded **variant);
} Provider;

// What becomes of a buffer that is only read, where it shares memory with one that is written. The
// values are part of the archive format.
typedef enum {
    OVERLAP_AS_WRITTEN, // nothing: the kernel's loads see its stores
    OVERLAP_COPIED,     // a copy stands in for it
    // The same, unless each shared item has one place in both. Two that are written must be so.
    OVERLAP_IN_STEP
} Overlap;

struct motif_kernel {
    motif_kernel_info info;
    motif_program *program;
    uint32_t index; // in the source
    bool generic;   // if not, it has exactly one instance
    Overlap overlap;
    Instance *_Atomic instances;
    motif_kernel *next;
};

struct motif_program {
    _Atomic uint32_t references;
    const Provider *provider;
    const void *details;               // the provider's own
    const char *backend;               // the only one that can run it, or NULL
    bool builtin;                      // the runtime launches it for itself
    bool library;                      // it is a primitive or an elementwise operation
    uint32_t first_set, first_binding; // where emitted shaders have their buffers
    Arena arena;                       // grows only until the program is handed out
    LIST(motif_kernel *) declared;
    motif_kernel *_Atomic kernels; // those, and those with other options
};

// Makes a program, which `fill` completes as a job in the program's arena.
motif_status program_create(const Provider *provider,
                            void (*fill)(motif_program *program, const void *context),
                            const void *context, motif_program **result);

// A kernel that is in no list yet. It is destroyed with its instances.
motif_status kernel_create(motif_program *program, uint32_t index, motif_kernel **kernel);
void kernel_destroy(motif_kernel *kernel);
// Adds a new kernel to a program that is being filled.
motif_kernel *program_declare(motif_program *program);
// The same for a kernel that is already compiled, with its one instance.
void program_declare_fixed(motif_program *program, const Signature *signature,
                           motif_options options, const void *details);
motif_status instance_create(Instance **instance);
void instance_destroy(Instance *instance);
// Work does not note which code it uses, so before code is destroyed this waits for the whole
// device.
void device_settle(motif_device *device);

// Links a complete item at the head of one of those lists.
#define PUBLISH(head, item)                                                                        \
    do                                                                                             \
        (item)->next = (head);                                                                     \
    while (!atomic_compare_exchange_weak(&(head), &(item)->next, item))
