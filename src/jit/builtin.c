// The kernels behind array operations. Each program is parsed when it is first needed, and lasts as
// long as the process.
#include "runtime/builtin.h"

#include "base/embedded.h"
#include "jit/jit.h"
#include "runtime/image.h"

#include <motif/compiler.h>

static motif_status compile_once(motif_program *_Atomic *place, const char *path) {
    motif_source source = {embedded_text(path), .language = MOTIF_LANGUAGE_PYTHON,
                           .file = "<motif>"};
    motif_program *program, *none = NULL;
    TRY(motif_compile(&source, &program));
    program->builtin = true;
    if (!atomic_compare_exchange_strong(place, &none, program))
        motif_program_release(program);
    return MOTIF_OK;
}

motif_status jit_builtin(motif_program *_Atomic *program, const char *path, const char *name,
                         motif_kernel **kernel) {
    if (!*program)
        TRY(compile_once(program, path));
    return motif_program_kernel(*program, name, kernel);
}

motif_status builtin_kernel(const char *name, motif_kernel **kernel) {
    static motif_program *_Atomic program;
    return jit_builtin(&program, "jit/builtin.py.in", name, kernel);
}

static motif_status generate_level(motif_kernel *kernel, motif_image *image, uint32_t level,
                                   motif_queue *queue) {
    motif_image *larger = NULL, *smaller = NULL;
    motif_status status = motif_image_level(image, level - 1, &larger);
    if (status == MOTIF_OK)
        status = motif_image_level(image, level, &smaller);
    if (status == MOTIF_OK) {
        motif_launch_config config = {image_rank(image->array.image.kind), .queue = queue};
        bool even = config.grid_rank > 1;
        for (uint32_t axis = 0, back = config.grid_rank - 1; axis < config.grid_rank; axis++) {
            config.grid[axis] = smaller->array.view.shape[back - axis];
            even &= axis > 1 || larger->array.view.shape[back - axis] == 2 * config.grid[axis];
        }
        motif_argument arguments[] = {motif_image_argument(larger), motif_image_argument(smaller),
                                      motif_int(even)};
        status = motif_launch(kernel, arguments, COUNT_OF(arguments), &config);
    }
    motif_image_release(larger);
    motif_image_release(smaller);
    return status;
}

motif_status motif_image_generate_levels(motif_image *image, motif_queue *queue) {
    static motif_program *_Atomic program;
    ImageForm form = image->array.image;
    if (form.levels > 1 && format_value_scalar(form.format) != MOTIF_F32)
        return error_set(MOTIF_ERROR_TYPE, "%s holds integers, which cannot be averaged",
                         motif_format_name(form.format));
    motif_kernel *kernel;
    TRY(jit_builtin(&program, "jit/levels.py.in", "halve", &kernel));
    for (uint32_t level = 1; level < form.levels; level++)
        TRY(generate_level(kernel, image, level, queue));
    return MOTIF_OK;
}
