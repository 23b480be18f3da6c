// An artifact that is ready to run on one device.
#pragma once

#include "runtime/device.h"

typedef struct Loaded Loaded;

struct Loaded {
    Artifact artifact;
    motif_device *device;
    BackendProgram *program;
    uint32_t ticket;
    const char *name; // the kernel's
    Arena arena;      // holds the artifact, unless something that outlasts this does

    // Among its kernel's variants:
    Loaded *next;
    uint32_t grade;         // higher is more specialised; 0 is the plain one, the last resort
    const void *origin;     // the provider's own
    _Atomic bool displaced; // by a tuned variant

    Loaded *next_on_device, **link;
};

// Takes over `arena`, which may be empty, if it succeeds. `binary` is as for the back end.
motif_status loaded_create(motif_device *device, const char *name, const Artifact *artifact,
                           Bytes binary, Arena *arena, Loaded **loaded);
// No queued work uses it, and its reports have been collected.
void loaded_destroy(Loaded *loaded);
// NULL if there is none.
const Loaded *loaded_by_ticket(motif_device *device, uint32_t ticket);
