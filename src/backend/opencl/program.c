// Programs, built from OpenCL C or from the binary that an earlier build gave.
#include "backend/opencl/device.h"

#include <stdlib.h>

// Takes over the program that `created` is, or reports why there is none.
static cl_int build(const OpenclDevice *device, OpenclProgram *program, cl_program created,
                    cl_int result) {
    if (program->program)
        opencl->ReleaseProgram(program->program);
    program->program = created;
    // Without -w, some drivers print warnings themselves.
    const char *options = program->artifact->target.features & HAS_EXACT_DIVIDE
                              ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                              : "-cl-std=CL1.2 -w";
    if (result == CL_SUCCESS)
        result = opencl->BuildProgram(created, 1, &device->id, options, NULL, NULL);
    if (result == CL_SUCCESS)
        program->kernel = opencl->CreateKernel(created, program->artifact->entry, &result);
    return result;
}

static bool build_from_binary(const OpenclDevice *device, OpenclProgram *program, Bytes binary) {
    const unsigned char *contents = binary.data;
    cl_int result;
    cl_program created = opencl->CreateProgramWithBinary(device->context, 1, &device->id,
                                                         &binary.size, &contents, NULL, &result);
    return build(device, program, created, result) == CL_SUCCESS;
}

static motif_status report_log(const OpenclDevice *device, const OpenclProgram *program) {
    size_t size = 0;
    opencl->GetProgramBuildInfo(program->program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return error_out_of_memory();
    opencl->GetProgramBuildInfo(program->program, device->id, CL_PROGRAM_BUILD_LOG, size, log,
                                NULL);
    error_set(MOTIF_ERROR_COMPILE, "the OpenCL driver could not build '%s':\n%s",
              program->artifact->entry, log);
    free(log);
    return MOTIF_ERROR_COMPILE;
}

static motif_status build_from_source(const OpenclDevice *device, OpenclProgram *program) {
    const char *text = program->artifact->code.data;
    cl_int result;
    cl_program created = opencl->CreateProgramWithSource(device->context, 1, &text,
                                                         &program->artifact->code.size, &result);
    result = build(device, program, created, result);
    return result == CL_BUILD_PROGRAM_FAILURE ? report_log(device, program)
                                              : opencl_check(result, "build a kernel");
}

motif_status opencl_program_create(BackendDevice *opened, const Artifact *artifact, Bytes binary,
                                   BackendProgram **created) {
    const OpenclDevice *device = (OpenclDevice *)opened;
    OpenclProgram *program = calloc(1, sizeof *program);
    if (!program)
        return error_out_of_memory();
    program->artifact = artifact;
    pthread_mutex_init(&program->lock, NULL);
    EACH (site, artifact->sites)
        program->prints |= site->kind == SITE_PRINT;
    motif_status status = binary.size && build_from_binary(device, program, binary)
                              ? MOTIF_OK
                              : build_from_source(device, program);
    if (status == MOTIF_OK)
        *created = (BackendProgram *)program;
    else
        opencl_program_destroy(opened, (BackendProgram *)program);
    return status;
}

static void fetch_binary(OpenclProgram *program) {
    size_t size = 0;
    opencl->GetProgramInfo(program->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    program->binary = size ? malloc(size) : NULL;
    if (program->binary &&
        opencl->GetProgramInfo(program->program, CL_PROGRAM_BINARIES, sizeof program->binary,
                               (void *)&program->binary, NULL) == CL_SUCCESS)
        program->binary_size = size;
}

// Fetched on demand, since a driver may compile again to give it.
Bytes opencl_program_binary(BackendProgram *created) {
    OpenclProgram *program = (OpenclProgram *)created;
    pthread_mutex_lock(&program->lock);
    if (!program->binary)
        fetch_binary(program);
    pthread_mutex_unlock(&program->lock);
    return (Bytes){program->binary, program->binary_size};
}

void opencl_program_destroy(BackendDevice *device, BackendProgram *created) {
    OpenclProgram *program = (OpenclProgram *)created;
    (void)device;
    if (program->kernel)
        opencl->ReleaseKernel(program->kernel);
    if (program->program)
        opencl->ReleaseProgram(program->program);
    pthread_mutex_destroy(&program->lock);
    free(program->binary);
    free(program);
}
