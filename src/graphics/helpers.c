// The kernels and stages that drawing uses for itself.
#include "graphics/graphics.h"

#include "base/embedded.h"
#include "library/kept.h"

#include <motif/compiler.h>

static motif_status compile(const void *path, motif_program **program) {
    motif_source source = {embedded_text(path), .language = MOTIF_LANGUAGE_PYTHON, .file = path};
    return motif_compile(&source, program);
}

static motif_status helpers(motif_program **program) {
    static const char path[] = "graphics/helpers.py.in";
    return kept_program(&(Bytes){path, sizeof path}, 1, compile, path, program);
}

motif_status helper_launch(const char *name, const motif_argument *arguments, uint32_t count,
                           const motif_launch_config *config) {
    motif_program *program;
    motif_kernel *kernel;
    TRY(helpers(&program));
    motif_status status = motif_program_kernel(program, name, &kernel)
                              ?: motif_launch(kernel, arguments, count, config);
    motif_program_release(program);
    return status;
}

motif_status helper_restorer(motif_pipeline **pipeline) {
    motif_program *program;
    motif_pipeline_config config = {0};
    TRY(helpers(&program));
    motif_program_kernel(program, "cover", &config.vertex);
    motif_program_kernel(program, "restore", &config.fragment);
    motif_status status = motif_pipeline_create(&config, pipeline);
    motif_program_release(program);
    return status;
}
