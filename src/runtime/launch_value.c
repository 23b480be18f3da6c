// Checks the arguments that are not buffers, and turns them into facts.
#include "runtime/launch.h"

#include "base/scalar.h"

#include <stdio.h>

motif_status launch_refuse(const Launch *launch, uint32_t index, motif_status status,
                           const char *format, ...) {
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return error_set(status, "%s(): argument '%s' %s", launch->kernel->info.name,
                     launch->instance->signature->parameters[index].name, reason);
}

static const char *describe(const motif_argument *argument) {
    switch (argument->kind) {
    case MOTIF_ARGUMENT_BOOL: return "a bool";
    case MOTIF_ARGUMENT_INT:
    case MOTIF_ARGUMENT_UINT: return "an integer";
    case MOTIF_ARGUMENT_FLOAT: return "a float";
    case MOTIF_ARGUMENT_BYTES: return "a vector or struct";
    case MOTIF_ARGUMENT_NAME: return "a function or other object";
    default: return argument_is_buffer(argument) ? "an array" : "NULL";
    }
}

static motif_status refuse_kind(const Launch *launch, uint32_t index, const char *wanted,
                                const motif_argument *argument) {
    const motif_type *type = launch->instance->signature->parameters[index].type;
    return launch_refuse(launch, index, MOTIF_ERROR_TYPE, "must be %s%s, not %s", wanted,
                         type ? type->name : "memory", describe(argument));
}

static bool is_integer(const motif_argument *argument) {
    return argument->kind >= MOTIF_ARGUMENT_BOOL && argument->kind <= MOTIF_ARGUMENT_UINT;
}

static motif_status bind_integer(Launch *launch, uint32_t index, motif_scalar scalar,
                                 const motif_argument *argument) {
    uint64_t bits = (uint64_t)argument->integer;
    bool negative = argument->kind == MOTIF_ARGUMENT_INT && argument->integer < 0;
    if (argument->kind == MOTIF_ARGUMENT_BOOL)
        bits = bits != 0;
    if (scalar_is_float(scalar))
        bits = integer_to_float_bits(scalar, bits, negative);
    else if (negative ? (int64_t)bits < (int64_t)scalar_lowest(scalar)
                      : bits > scalar_highest(scalar))
        return launch_refuse(launch, index, MOTIF_ERROR_VALUE,
                             "is %s%llu, which does not fit in %s", negative ? "-" : "",
                             (unsigned long long)(negative ? -bits : bits), scalar_name(scalar));
    launch->numbers[index] = bits;
    return MOTIF_OK;
}

static motif_status bind_value(Launch *launch, uint32_t index, const motif_type *type,
                               const motif_argument *argument) {
    if (argument->kind == MOTIF_ARGUMENT_BYTES) {
        launch->arguments[index].value = argument->bytes.data;
        if (argument->bytes.size == type->size && argument->bytes.data)
            return MOTIF_OK;
        return launch_refuse(launch, index, MOTIF_ERROR_TYPE, "has %zu bytes, but %s has %u",
                             argument->bytes.data ? argument->bytes.size : 0, type->name,
                             type->size);
    }
    launch->arguments[index].value = &launch->numbers[index];
    bool is_scalar = reflects_scalar(type);
    if (is_scalar && is_integer(argument))
        return bind_integer(launch, index, type->scalar, argument);
    if (!is_scalar || argument->kind != MOTIF_ARGUMENT_FLOAT || !scalar_is_float(type->scalar))
        return refuse_kind(launch, index, "", argument);
    launch->numbers[index] = float_to_bits(type->scalar, argument->real);
    return MOTIF_OK;
}

static motif_status bind_local(Launch *launch, uint32_t index, const motif_argument *argument) {
    if (!is_integer(argument))
        return refuse_kind(launch, index, "a size in bytes of local ", argument);
    uint32_t most = launch->device ? launch->device->info.limits.max_shared_bytes : INT32_MAX;
    if (argument->integer < 0 || argument->integer > most)
        return launch_refuse(launch, index, MOTIF_ERROR_VALUE,
                             "asks for %lld bytes of local memory, and the device has %u",
                             (long long)argument->integer, most);
    launch->arguments[index] = (ArgumentFacts){.bytes = argument->integer};
    return MOTIF_OK;
}

motif_status launch_bind(Launch *launch, uint32_t index, const motif_argument *argument) {
    const motif_parameter *parameter = &launch->instance->signature->parameters[index];
    launch->addressable[index] = true;
    if (parameter->kind == MOTIF_PARAMETER_CONSTANT)
        return MOTIF_OK;
    if (!argument || argument->kind == MOTIF_ARGUMENT_DEFAULT) {
        launch->arguments[index].value = parameter->default_value;
        if (parameter->kind == MOTIF_PARAMETER_VALUE && parameter->default_value)
            return MOTIF_OK;
        return launch_refuse(launch, index, MOTIF_ERROR_TYPE, "is missing");
    }
    if (parameter->kind == MOTIF_PARAMETER_VALUE)
        return bind_value(launch, index, parameter->type, argument);
    if (parameter->kind == MOTIF_PARAMETER_LOCAL)
        return bind_local(launch, index, argument);
    if (!argument_is_buffer(argument))
        return refuse_kind(launch, index, parameter->image ? "an image of " : "an array of ",
                           argument);
    return launch_bind_buffer(launch, index, argument);
}
