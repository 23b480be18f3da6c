// An artifact that is ready to run on one device.
#pragma once

#include "runtime/device.h"

typedef struct Loaded Loaded;

struct Loaded {
    Artifact artifact;
    motif_device *device;
    motif_device *runner; // the same, or the interpreter where it stands in for a C compiler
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

    // Of the first launch that preferred it. It is written once, so launches read it with no lock.
    _Atomic bool memo_claimed, memo_ready;
    FormulaMemo memo;
    int64_t memo_room[];
};

typedef struct {
    const char *name;
    const Artifact *artifact;
    uint32_t grade;
    // The rest is optional.
    Bytes binary;    // as for the back end
    CpuEntry *entry; // instead of any code
    motif_device *runner;
    Arena *arena; // is taken over, on success
} Loadable;

motif_status loaded_create(motif_device *device, const Loadable *loadable, Loaded **result);
// No queued work uses it, and its reports have been collected.
void loaded_destroy(Loaded *loaded);
// NULL if there is none.
const Loaded *loaded_by_ticket(motif_device *device, uint32_t ticket);
