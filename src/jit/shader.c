// The provider for users' own shaders. A shader has one variant for each device.
#include "jit/shader.h"

#include "runtime/launch.h"
#include "runtime/output.h"

static motif_status check_device(const Shader *shader, const motif_device *device) {
    const Artifact *artifact = &shader->artifact;
    const Target *target = &device->details.target;
    const char *name = shader->signature.name;
    uint32_t missing = artifact->target.features & ~target->features;
    if (target->format != CODE_SPIRV)
        return error_set(MOTIF_ERROR_DEVICE,
                         "%s(): a GLSL or SPIR-V shader runs only on a vulkan device, not on %s",
                         name, device->id);
    if (missing)
        return error_set(MOTIF_ERROR_DEVICE, "%s(): the shader uses %s, which %s lacks", name,
                         missing & HAS_F64 ? "f64" : "i64", device->id);
    if (!artifact_fits(artifact, target))
        return error_set(
            MOTIF_ERROR_DEVICE,
            "%s(): the shader's local size, buffers or push constants are beyond the limits of %s",
            name, device->id);
    return MOTIF_OK;
}

// Motif's own code can start anywhere in a binding, but a shader starts at the first byte.
static motif_status check_launch(Launch *launch, const Shader *shader) {
    const uint32_t *size = shader->artifact.local_size;
    uint32_t alignment = launch->device->details.target.binding_alignment;
    for (int axis = 0; launch->facts.local_size[0] && axis < 3; axis++)
        if (launch->facts.local_size[axis] != size[axis])
            return error_set(MOTIF_ERROR_VALUE, "%s(): the shader's local size is (%u, %u, %u)",
                             shader->signature.name, size[0], size[1], size[2]);
    EACH (binding, shader->artifact.bindings)
        if (binding->kind == BINDING_PARAMETER &&
            launch->arguments[binding->parameter].address % alignment)
            return launch_refuse(launch, binding->parameter, MOTIF_ERROR_VALUE,
                                 "starts part of the way into its array; a shader's buffer must "
                                 "start at a multiple of %u bytes",
                                 alignment);
    Fit fit;
    TRY(launch_fit(launch, &shader->artifact, 0, &fit));
    if (fit == FIT_WRONG)
        return error_set(MOTIF_ERROR_VALUE,
                         "%s(): an array is shorter than the block that the shader declares for it",
                         shader->signature.name);
    return MOTIF_OK;
}

// The variant is never preferred, so every launch comes here to be checked.
static motif_status choose_variant(Launch *launch, Loaded **result) {
    const Shader *shader = launch->instance->details;
    TRY(check_device(shader, launch->device));
    TRY(check_launch(launch, shader));
    if (*result)
        return MOTIF_OK;
    Artifact artifact = shader->artifact;
    artifact.target = launch->device->details.target;
    if (shader->loops && artifact.target.max_loop_turns)
        output_warn(
            "the driver of %s silently ends a shader's loops after %u turns in all, and Motif "
            "cannot check a shader of your own for that",
            launch->device->id, artifact.target.max_loop_turns);
    TRY(loaded_create(launch->device, &(Loadable){shader->signature.name, &artifact}, result));
    PUBLISH(launch->instance->variants, *result);
    return MOTIF_OK;
}

static const Provider provider = {.variant = choose_variant};

static void fill(motif_program *program, const void *context) {
    const motif_source *source = context;
    Arena *arena = &program->arena;
    Bytes module = source->language == MOTIF_LANGUAGE_GLSL ? shader_from_glsl(arena, source)
                                                           : (Bytes){source->text, source->size};
    Shader *shader = NEW(arena, Shader);
    *shader = shader_reflect(arena, module, source->file ?: "the shader");
    program->backend = "vulkan";
    const uint32_t *size = shader->artifact.local_size;
    program_declare_fixed(program, &shader->signature, (motif_options){{size[0], size[1], size[2]}},
                          shader);
}

motif_status shader_compile(const motif_source *source, motif_program **program) {
    return program_create(&provider, fill, source, program);
}
