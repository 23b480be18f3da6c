// Compiles MSL into pipelines. The system keeps a cache of its own, so there is no binary to store.
#include "backend/metal/device.h"

#include <stdlib.h>
#include <string.h>

// Fast maths is on unless it is turned off. The math mode came with macOS 15, as did MSL 3.2 and
// its fences, and replaces the older switch.
static Id new_options(void) {
    Id options = SEND(objc.get_class("MTLCompileOptions"), new);
    if (SEND(options, responds, objc.selectors.set_math_mode)) {
        SEND(options, set_math_mode, MTL_MATH_SAFE);
        SEND(options, set_math_functions, MTL_FUNCTIONS_PRECISE);
        SEND(options, set_language, MTL_LANGUAGE_3_2);
    } else {
        SEND(options, set_fast_math, false);
        SEND(options, set_language, MTL_LANGUAGE_2_4);
    }
    return options;
}

static motif_status new_function(Id device, Bytes source, const char *entry, Id *function) {
    AUTORELEASE_POOL;
    Id error = NULL;
    OWNED Id text = objc_new_string(source.data, source.size);
    OWNED Id name = objc_new_string(entry, strlen(entry));
    OWNED Id options = new_options();
    if (!text || !name)
        return metal_failure(NULL, "read a kernel's text");
    OWNED Id library = SEND(device, new_library, text, options, &error);
    if (!library)
        return metal_failure(error, "compile a kernel");
    *function = SEND(library, new_function, name);
    return *function ? MOTIF_OK : metal_failure(NULL, "find a kernel");
}

motif_status metal_pipeline(Id device, Bytes source, const char *entry, uint32_t group_items,
                            Id *made) {
    AUTORELEASE_POOL;
    Id error = NULL;
    OWNED Id function = NULL;
    TRY(new_function(device, source, entry, &function));
    OWNED Id pipeline = SEND(device, new_pipeline, function, &error);
    if (!pipeline)
        return metal_failure(error, "build a kernel");
    NsUInteger most = SEND(pipeline, max_threads);
    if (most < group_items)
        return error_set(MOTIF_ERROR_COMPILE,
                         "%s has groups of %u work-items, and this device runs it with at most %lu",
                         entry, group_items, most);
    *made = SEND(pipeline, retain);
    return MOTIF_OK;
}

motif_status metal_program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                  BackendProgram **made) {
    (void)binary;
    BackendProgram *program = calloc(1, sizeof *program);
    if (!program)
        return error_out_of_memory();
    program->artifact = artifact;
    const uint32_t *size = artifact->local_size;
    motif_status status =
        artifact->stage
            ? new_function(device->device, artifact->code, artifact->entry, &program->pipeline)
            : metal_pipeline(device->device, artifact->code, artifact->entry,
                             size[0] * size[1] * size[2], &program->pipeline);
    if (status != MOTIF_OK) {
        free(program);
        return status;
    }
    *made = program;
    return MOTIF_OK;
}

void metal_program_destroy(BackendDevice *device, BackendProgram *program) {
    (void)device;
    AUTORELEASE_POOL;
    SEND(program->pipeline, release);
    free(program);
}
