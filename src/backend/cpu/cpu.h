// What the CPU back end offers beyond the table in backend.h: instruction sets, the C compiler,
// and the parts of its table that the `check` device shares.
#pragma once

#include "backend/backend.h"

enum { CPU_MAX_BINDINGS = 1024 };

// --- isa.c

// "portable", "avx2", "avx512" or "neon".
const char *cpu_isa_name(CpuIsa isa);
// Whether this processor and its operating system run such code.
bool cpu_runs(CpuIsa isa);
// The best that runs here, unless MOTIF_CPU_ISA names another that does.
motif_status cpu_choose_isa(CpuIsa *isa);
Target cpu_target(CpuIsa isa, uint32_t threads);

// --- compiler.c

// Builds host C into a shared object, with $CC or else `cc`. The status is MOTIF_ERROR_DEVICE if,
// and only if, there is no compiler to run; `program_create` passes it on. The code states its own
// instruction set, which need only belong to the compiler's architecture.
motif_status cpu_compile(Arena *arena, const Artifact *artifact, Bytes *object);
// Loads such an object. The handle is for dlclose().
motif_status cpu_load(Arena *arena, const char *name, Bytes object, void **handle,
                      CpuEntry **entry);

// --- device.c

motif_status cpu_open(uint32_t index, BackendDevice **out);
void cpu_close(BackendDevice *handle);
motif_status cpu_memory_create(BackendDevice *device, MemoryKind kind, uint64_t bytes,
                               Memory *memory);
void cpu_memory_destroy(BackendDevice *handle, Memory *memory);
motif_status cpu_queue_create(BackendDevice *device, BackendQueue **out);
void cpu_queue_destroy(BackendQueue *queue);
