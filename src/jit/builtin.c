// The kernels behind array operations. Each program is parsed when it is first needed, and lasts as
// long as the process.
#include "runtime/builtin.h"

#include "base/embedded.h"
#include "jit/jit.h"

#include <motif/compiler.h>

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
