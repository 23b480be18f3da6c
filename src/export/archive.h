// Compiles kernels ahead of time, into an archive. Everything here runs under arena_run().
#pragma once

#include "runtime/archive.h"

typedef struct {
    const char *name;     // "spirv", "ptx", "opencl", "metal" or "cpu"
    LIST(Target) targets; // the most capable first
} TargetFamily;

// The devices that an archive covers under this name.
TargetFamily export_family(Arena *arena, const char *name);

typedef struct {
    motif_kernel *const *kernels;
    uint32_t kernel_count;
    const TargetFamily *families;
    uint32_t family_count;
    bool lenient;      // a family that cannot run a kernel is a warning, while some other can
    bool machine_code; // run the C compiler, for the instruction sets of this architecture
    bool compact;      // most of a sequence's kernels get only the variant that serves every launch
} ExportRequest;

// It points into the kernels' programs.
Archive export_archive(Arena *arena, const ExportRequest *request);
void export_machine_code(Arena *arena, const Archive *archive);
// The archive as a file's contents.
Bytes export_bytes(Arena *arena, Archive *archive);
