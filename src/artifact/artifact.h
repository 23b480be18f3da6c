// An artifact is one compiled variant of a kernel: its code, how to launch it, and the conditions
// under which it is right. It is all that passes from the compiler to the runtime.
#pragma once

#include "artifact/formula.h"
#include "artifact/report.h"
#include "artifact/target.h"

typedef enum {
    BINDING_PARAMETER, // the buffer passed for `parameter`
    BINDING_REPORT,    // the queue's report buffer
    BINDING_UNIFORMS,  // the block of uniforms, where it is over Target.max_uniform_bytes
    BINDING_TEXTURE    // the image passed for `parameter`, which is also bound as a buffer
} BindingKind;

// What a texture's linear filter finds past its edges.
typedef enum { EDGE_CLAMP, EDGE_REPEAT, EDGE_MIRROR, EDGE_COUNT } TextureEdge;

typedef struct {
    BindingKind kind;
    uint32_t parameter;
    bool read, written;
    TextureEdge edge;
} Binding;

// The value of `formula`, stored as `scalar` (32 or 64 bits wide) at `offset` of the block.
typedef struct {
    Formula formula;
    motif_scalar scalar;
    uint32_t offset;
} Uniform;

// The code takes its bindings in order, and then the block of uniforms:
//   SPIR-V   set 0, binding N; the block is the push constants
//   PTX      a 64-bit pointer for each binding, then the block, which is aligned to 8
//   OpenCL   a global pointer for each binding, then the block as one struct
//   Metal    buffer N; the block is the buffer after the last binding
//   host C   see CpuEntry
// An empty block is not passed.
typedef struct {
    const char *entry; // the code's symbol
    Target target;
    Bytes code;

    FormulaTable formulas;
    Formula condition;  // the code is right for the launches where this holds
    Formula preference; // and where this holds too, the compiler has nothing better
    Formula groups[3];  // how many groups to dispatch
    Formula work;       // roughly how many instructions one group runs
    uint32_t local_size[3];
    uint32_t shared_bytes; // the code declares its shared memory itself, except in host C

    LIST(Binding) bindings;
    LIST(Uniform) uniforms;
    uint32_t uniform_bytes;
    LIST(Site) sites;

    const char *explanation; // the schedule, in words

    // The two stages of a draw share the push constants, so their targets allow half each. A
    // fragment function has the second half, and set 1. This is never stored.
    motif_stage stage;
} Artifact;

static inline bool artifact_binds_uniforms(const Artifact *artifact) {
    return artifact->bindings.count && LAST(artifact->bindings).kind == BINDING_UNIFORMS;
}

// Whether its groups, shared memory, bindings and uniforms are within a device's limits.
bool artifact_fits(const Artifact *artifact, const Target *device);

// PTX can declare no more shared memory than this. Beyond it, the launch supplies it all.
enum { PTX_STATIC_SHARED_BYTES = 48 << 10 };

// Runs the groups numbered from `first` up to `end`, of a dispatch of groups[0] by groups[1] by
// groups[2] with axis 0 fastest. `shared` is `shared_bytes` of scratch memory, aligned to 64.
// Long loops call `stop(context)` now and then, and if it is true the code returns at once.
typedef void CpuEntry(void *const *bindings, const void *uniforms, void *shared,
                      const uint32_t *groups, uint64_t first, uint64_t end, bool (*stop)(void *),
                      void *context);
