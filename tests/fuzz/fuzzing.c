#include "fuzzing.h"

#include "base/scalar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void require(motif_status status) {
    if (status == MOTIF_OK)
        return;
    fprintf(stderr, "%s\n", motif_last_error()->message);
    abort();
}

bool accepted(motif_status status) {
    if (status == MOTIF_ERROR_INTERNAL || !motif_last_error()->message[0])
        require(status);
    return status == MOTIF_OK;
}

static motif_argument any_argument(const motif_parameter *parameter) {
    static _Alignas(64) const char zeros[1 << 16];
    const motif_type *type = parameter->type;
    if (!type || type->size > sizeof zeros / 16 || parameter->kind == MOTIF_PARAMETER_LOCAL)
        return motif_int(256);
    if (parameter->kind != MOTIF_PARAMETER_BUFFER)
        return parameter->default_value ? motif_argument_of(MOTIF_ARGUMENT_DEFAULT)
                                        : motif_bytes(zeros, type->size);
    motif_argument buffer = motif_host(zeros, type->scalar, 16);
    buffer.host.item_size = type->scalar ? 0 : type->size;
    for (; buffer.host.rank < parameter->rank; buffer.host.rank++)
        buffer.host.shape[buffer.host.rank] = 1;
    return buffer;
}

motif_status begin_any_launch(Launch *launch, motif_kernel *kernel, motif_device *device) {
    static motif_argument arguments[MOTIF_MAX_PARAMETERS];
    const motif_kernel_info *info = &kernel->info;
    for (uint32_t i = 0; i < info->parameter_count; i++)
        arguments[i] = any_argument(&info->parameters[i]);
    motif_launch_config config = {0};
    motif_status status =
        launch_begin(launch, kernel, device, arguments, info->parameter_count, &config);
    if (accepted(status))
        return status;
    launch_end(launch);
    config = (motif_launch_config){1, {16}};
    return launch_begin(launch, kernel, device, arguments, info->parameter_count, &config);
}

void rehearse(Launch *launch, const Artifact *artifact) {
    Fit fit;
    if (!accepted(launch_fit(launch, artifact, 1, &fit)))
        return;
    char *block = malloc(artifact->uniform_bytes);
    EACH (uniform, artifact->uniforms)
        memcpy(block + uniform->offset, &launch->values[uniform->formula],
               scalar_size(uniform->scalar));
    free(block);
    const motif_parameter *parameters = launch->instance->signature->parameters;
    EACH (binding, artifact->bindings)
        if (binding->kind == BINDING_PARAMETER &&
            parameters[binding->parameter].kind != MOTIF_PARAMETER_BUFFER)
            abort();
}
