// The kernels behind array operations. Each program is parsed when it is first needed, and lasts as
// long as the process.
#include "runtime/builtin.h"

#include "base/embedded.h"
#include "jit/jit.h"

#include <motif/compiler.h>

#include <stdio.h>

static motif_status compile_once(motif_program *_Atomic *place, const char *text) {
    motif_source source = {.text = text, .language = MOTIF_LANGUAGE_PYTHON, .file = "<motif>"};
    motif_program *program, *none = NULL;
    TRY(motif_compile(&source, &program));
    program->builtin = true;
    if (!atomic_compare_exchange_strong(place, &none, program))
        motif_program_release(program);
    return MOTIF_OK;
}

motif_status builtin_kernel(const char *name, motif_kernel **kernel) {
    static motif_program *_Atomic program;
    if (!program)
        TRY(compile_once(&program, embedded_text("jit/builtin.py.in")));
    return motif_program_kernel(program, name, kernel);
}

static motif_status converter(motif_scalar scalar, motif_kernel **kernel) {
    static motif_program *_Atomic programs[MOTIF_SCALAR_COUNT];
    if (!programs[scalar]) {
        char text[512];
        snprintf(text, sizeof text, embedded_text("jit/convert.py.in"), scalar_name(scalar));
        TRY(compile_once(&programs[scalar], text));
    }
    return motif_program_kernel(programs[scalar], NULL, kernel);
}

static motif_status convert_into(motif_array *to, motif_array *from) {
    motif_kernel *kernel;
    TRY(converter(to->view.scalar, &kernel));
    int64_t count = view_count(&to->view);
    motif_array *flat[2] = {NULL, NULL};
    motif_status status = motif_array_reshape(to, 1, &count, &flat[0]);
    if (status == MOTIF_OK)
        status = motif_array_reshape(from, 1, &count, &flat[1]);
    motif_argument arguments[] = {motif_buffer(flat[0]), motif_buffer(flat[1])};
    if (status == MOTIF_OK)
        status = motif_launch(kernel, arguments, 2, &(motif_launch_config){1, {count}});
    motif_array_release(flat[0]);
    motif_array_release(flat[1]);
    return status;
}

motif_status motif_array_convert(motif_array *array, motif_scalar scalar, motif_array **converted) {
    if (!array->view.scalar || scalar <= MOTIF_VOID || scalar >= MOTIF_SCALAR_COUNT)
        return error_set(MOTIF_ERROR_TYPE, "only scalars can be converted, and only to scalars");
    if (scalar == array->view.scalar)
        return motif_array_clone(array, NULL, converted);
    motif_view like = array->view;
    like.scalar = scalar;
    like.item_size = 0;
    motif_array *result;
    TRY(array_like(array_device(array), &like, &result));
    motif_status status = convert_into(result, array);
    if (status == MOTIF_OK)
        *converted = result;
    else
        motif_array_release(result);
    return status;
}
