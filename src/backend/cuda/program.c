// Builds PTX with the driver's linker, which unlike its loader hands back the cubin for the cache.
#include "backend/cuda/device.h"

#include <stdlib.h>
#include <string.h>

enum { LOG_BYTES = 2048 };

// The driver reads PTX up to a NUL, so copies have one.
static motif_status copy_bytes(const void *data, size_t size, Bytes *copy) {
    char *bytes = calloc(size + 1, 1);
    if (!bytes)
        return error_out_of_memory();
    *copy = (Bytes){memcpy(bytes, data, size), size};
    return MOTIF_OK;
}

static motif_status link_ptx(CuLink link, const Artifact *artifact, Bytes *cubin) {
    Bytes text = {0};
    TRY(copy_bytes(artifact->code.data, artifact->code.size, &text));
    CuResult result = cu.LinkAddData(link, K_CU_JIT_INPUT_PTX, (void *)text.data, text.size + 1,
                                     artifact->entry, 0, NULL, NULL);
    void *image = NULL;
    size_t size = 0;
    result = result ? result : cu.LinkComplete(link, &image, &size);
    free((void *)text.data);
    CUDA_TRY(result, "build a kernel");
    return copy_bytes(image, size, cubin);
}

static motif_status assemble(const Artifact *artifact, Bytes *cubin) {
    char log[LOG_BYTES] = "";
    unsigned options[] = {K_CU_JIT_ERROR_LOG_BUFFER, K_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                          K_CU_JIT_TARGET};
    void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1),
                      (void *)(uintptr_t)K_CU_TARGET_COMPUTE_90A};
    // Hopper's own instructions are only taken for a target that is asked for by name.
    static const char hopper[] = ".version 8.0\n.target sm_90a";
    bool named = artifact->code.size > strlen(hopper) &&
                 !memcmp(artifact->code.data, hopper, strlen(hopper));
    CuLink link;
    CUDA_TRY(cu.LinkCreate(COUNT_OF(options) - !named, options, values, &link),
             "start its compiler");
    motif_status status = link_ptx(link, artifact, cubin);
    cu.LinkDestroy(link);
    return status != MOTIF_OK && *log
               ? error_set(status, "%s\n%s", motif_last_error()->message, log)
               : status;
}

static motif_status load(BackendProgram *program, Bytes binary) {
    const Artifact *artifact = program->artifact;
    if (binary.size && !cu.ModuleLoadData(&program->module, binary.data)) {
        TRY(copy_bytes(binary.data, binary.size, &program->cubin));
    } else {
        program->module = NULL;
        TRY(assemble(artifact, &program->cubin));
        CUDA_TRY(cu.ModuleLoadData(&program->module, program->cubin.data), "load a kernel");
    }
    CUDA_TRY(cu.ModuleGetFunction(&program->function, program->module, artifact->entry),
             "find a kernel");
    if (artifact->shared_bytes > PTX_STATIC_SHARED_BYTES) {
        program->dynamic_shared_bytes = artifact->shared_bytes;
        CUDA_TRY(cu.FuncSetAttribute(program->function,
                                     K_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     (int)artifact->shared_bytes),
                 "give a kernel its shared memory");
    }
    return MOTIF_OK;
}

motif_status cuda_program_create(BackendDevice *device, const Artifact *artifact, Bytes binary,
                                 BackendProgram **made) {
    CUDA_ENTER(device->context);
    BackendProgram *program = calloc(1, sizeof *program);
    if (!program)
        return error_out_of_memory();
    program->artifact = artifact;
    motif_status status = load(program, binary);
    if (status != MOTIF_OK) {
        cuda_program_destroy(device, program);
        return status;
    }
    *made = program;
    return MOTIF_OK;
}

Bytes cuda_program_binary(BackendProgram *program) {
    return program->cubin;
}

void cuda_program_destroy(BackendDevice *device, BackendProgram *program) {
    CUDA_ENTER(device->context);
    if (program->module)
        cu.ModuleUnload(program->module);
    free((void *)program->cubin.data);
    free(program);
}
