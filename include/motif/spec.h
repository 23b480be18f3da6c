// Specs: kernels that are declared, and not written (docs/specs.md).
//
//     motif_spec gain = {MOTIF_SPEC_ELEMENTWISE, .bindings = {{"signal", MOTIF_INOUT}},
//                        .constants = {{"gain"}}, .op = "scale"};
#ifndef MOTIF_SPEC_H
#define MOTIF_SPEC_H

#include <motif/primitives.h>

#define MOTIF_MAX_SPEC_BINDINGS 16
#define MOTIF_MAX_SPEC_CONSTANTS 32

typedef enum motif_spec_template {
    MOTIF_SPEC_ELEMENTWISE,
    MOTIF_SPEC_REDUCTION,
    MOTIF_SPEC_SCAN,
    MOTIF_SPEC_STENCIL,
    MOTIF_SPEC_CONVOLVE2D,
    MOTIF_SPEC_SORT,
    MOTIF_SPEC_GEOMETRY_EMIT
} motif_spec_template;

typedef enum motif_direction { MOTIF_IN, MOTIF_OUT, MOTIF_INOUT } motif_direction;

// A type is "f32" and the like, or is written in the C kernel language: "uint", "float3", "struct
// Vertex { float2 at; uchar4 colour; }". It has no padding beyond what its scalars need, so a
// float3 takes 12 bytes.
typedef struct motif_spec_binding {
    const char *name;
    motif_direction direction;
    const char *type; // by default f32; for an image float4, or else int4 or uint4
    uint32_t rank;    // a buffer's axes, up to 3; by default as many as the op needs
    bool image;       // a 2D image; one that is only read is a texture
} motif_spec_binding;

typedef struct motif_spec_constant {
    const char *name;
    const char *type; // by default f32
} motif_spec_constant;

typedef struct motif_spec {
    motif_spec_template kind;
    // The kernel's parameters. Each list ends at the first entry that has no name.
    motif_spec_binding bindings[MOTIF_MAX_SPEC_BINDINGS];
    motif_spec_constant constants[MOTIF_MAX_SPEC_CONSTANTS];
    const char *op;
    const char *body; // statements in the C kernel language; see MOTIF_KERNEL
    motif_edge edge;  // of a stencil or a convolution
    uint32_t workgroup[3];
    uint32_t start_set, start_binding; // where the emitted GLSL and SPIR-V have their bindings
    const char *name;                  // of the kernel; by default the op's or the template's
} motif_spec;

// Makes a program of one kernel, motif_program_kernel_at(program, 0), which needs no grid. A spec
// that makes no sense is a MOTIF_ERROR_VALUE, and a bad body or type a MOTIF_ERROR_COMPILE.
MOTIF_API motif_status motif_spec_build(const motif_spec *spec, motif_program **program);

#endif
