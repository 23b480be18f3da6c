// The kernels and stages that drawing uses for itself.
#include "graphics/graphics.h"

#include "jit/jit.h"

static motif_status helper(const char *name, motif_kernel **kernel) {
    static motif_program *_Atomic program;
    return jit_builtin(&program, "graphics/helpers.py.in", name, kernel);
}

motif_status helper_launch(const char *name, const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config) {
    motif_kernel *kernel;
    TRY(helper(name, &kernel));
    return motif_launch(kernel, arguments, count, config);
}

motif_status helper_restorer(motif_pipeline **pipeline) {
    motif_pipeline_config config = {0};
    TRY(helper("cover", &config.vertex));
    TRY(helper("restore", &config.fragment));
    return motif_pipeline_create(&config, pipeline);
}
