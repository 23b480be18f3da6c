// A SPIR-V module, through reflection and the checks of a launch. No driver sees it.
#include "fuzzing.h"

#include "jit/shader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    motif_source source = {size ? (const char *)data : "", size, MOTIF_LANGUAGE_SPIRV};
    motif_program *program;
    if (!accepted(motif_compile(&source, &program)))
        return 0;
    motif_kernel *kernel = motif_program_kernel_at(program, 0);
    const Shader *shader = kernel->instances->details;
    Launch launch;
    if (accepted(begin_any_launch(&launch, kernel, NULL)))
        rehearse(&launch, &shader->artifact);
    launch_end(&launch);
    motif_program_release(program);
    return 0;
}
