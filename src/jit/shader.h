// Users' own compute shaders, as GLSL text or SPIR-V modules. docs/shaders.md gives the rules.
#pragma once

#include "artifact/artifact.h"
#include "artifact/signature.h"

#include <motif/kernel.h>

// A module, with its bindings renumbered as the Vulkan back end wants them.
typedef struct {
    Signature signature;
    Artifact artifact; // its condition says only that the buffers are long enough
    bool loops;
} Shader;

motif_status shader_compile(const motif_source *source, motif_program **program);

typedef struct {
    Bytes module;
    const char *refusal; // the compiler's complaints, if there is no module
    const char *place;   // what comes before a line's number in them
} GlslOutcome;

// These run under arena_run(). The last trusts nothing in the module.
GlslOutcome glsl_translate(Arena *arena, const motif_source *source, Bytes text);
Bytes shader_from_glsl(Arena *arena, const motif_source *source);
Shader shader_reflect(Arena *arena, Bytes module, const char *file);
