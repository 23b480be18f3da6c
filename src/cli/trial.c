// Arguments for a kernel that the command runs. Integers and axes are --size, floats are 1, and
// buffers hold zeros. A flat buffer gets that many elements, or its square or cube if the kernel
// then indexes out of bounds, which does no harm. The usual size is never cubed: that would take
// gigabytes for each buffer of a kernel that is merely one element out.
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_SIZE = 1024, LOCAL_BYTES = 4096 };

uint32_t read_sizes(const char *text, int64_t *sizes) {
    for (uint32_t count = 0; count < 3; count++) {
        char *end;
        sizes[count] = strtoll(text, &end, 10);
        if (end == text || sizes[count] < 1 || sizes[count] > INT32_MAX || !strchr("x,", *end))
            return 0;
        if (!*end)
            return count + 1;
        text = end + 1;
    }
    return 0;
}

// The text after "name=", or NULL.
static const char *value_in(const char *word, const char *name) {
    size_t size = strlen(name);
    return strncmp(word, name, size) == 0 && word[size] == '=' ? word + size + 1 : NULL;
}

static const char *given_value(const Request *request, const char *name) {
    const char *value = NULL;
    for (const char **word = request->values; *word; word++)
        value = value_in(*word, name) ?: value;
    return value;
}

typedef struct {
    const Request *request;
    Trial *trial;
    int64_t size;
    int64_t flat, most_flat; // the length of a flat buffer, and how far that may grow
} Maker;

static int make_buffer(const Maker *m, const motif_parameter *parameter, const char *given,
                       motif_argument *argument) {
    const motif_type *type = parameter->type;
    bool whole = type->field_count || type->rows * type->columns > 1;
    motif_view view = {.scalar = whole ? MOTIF_VOID : type->scalar,
                       .item_size = type->size,
                       .rank = parameter->rank};
    for (uint32_t axis = 0; axis < view.rank; axis++)
        view.shape[axis] = view.rank == 1 ? m->flat : m->size;
    view.rank = given ? read_sizes(given, view.shape) : view.rank;
    if (!view.rank)
        return complain(MISUSED, "'%s' is a buffer, so give its shape, as in %s=512x512",
                        parameter->name, parameter->name);
    if (parameter->image) { // of four 8-bit channels
        view.scalar = type->scalar == MOTIF_I32 ? MOTIF_I8 : MOTIF_U8;
        view.item_size = 1;
        view.shape[0] = parameter->image == MOTIF_IMAGE_CUBE ? 6 : view.shape[0];
        view.rank = view.rank < MOTIF_MAX_RANK ? view.rank + 1 : view.rank;
        view.shape[view.rank - 1] = 4;
    }
    motif_array *array;
    if (motif_array_create(m->trial->config.device, &view, MOTIF_MEMORY_DEVICE, &array) != MOTIF_OK)
        return report_failure();
    *argument = motif_buffer(array);
    return motif_array_fill(array, NULL, NULL) == MOTIF_OK ? SUCCEEDED : report_failure();
}

static int read_number(const char *name, const char *given, motif_argument *argument) {
    char *end;
    *argument = motif_int(strtoll(given, &end, strncmp(given, "0x", 2) ? 10 : 16));
    if (*end)
        *argument = motif_float(strtod(given, &end));
    return *end || end == given ? complain(MISUSED, "'%s' takes a number, not '%s'", name, given)
                                : SUCCEEDED;
}

static int make_argument(const Maker *m, const motif_parameter *parameter,
                         motif_argument *argument) {
    const char *given = given_value(m->request, parameter->name);
    const motif_type *type = parameter->type;
    *argument = motif_argument_of(MOTIF_ARGUMENT_DEFAULT);
    if (parameter->kind == MOTIF_PARAMETER_BUFFER)
        return make_buffer(m, parameter, given, argument);
    if (given)
        return read_number(parameter->name, given, argument);
    if (parameter->kind == MOTIF_PARAMETER_LOCAL)
        *argument = motif_int(LOCAL_BYTES);
    if (parameter->kind != MOTIF_PARAMETER_VALUE || parameter->default_value)
        return SUCCEEDED;
    if (type->field_count || type->rows * type->columns > 1)
        *argument = motif_bytes(m->trial->zeros, type->size);
    else
        *argument =
            type->scalar >= MOTIF_F16 ? motif_float(1) : motif_int(type->size >= 4 ? m->size : 1);
    return SUCCEEDED;
}

static void release_arguments(Trial *trial) {
    for (; trial->count; trial->count--)
        if (trial->arguments[trial->count - 1].kind == MOTIF_ARGUMENT_ARRAY)
            motif_array_release(trial->arguments[trial->count - 1].array);
}

static motif_status launch_and_wait(motif_kernel *kernel, Trial *trial, int64_t size) {
    motif_launch_config *config = &trial->config;
    motif_status status = motif_launch(kernel, trial->arguments, trial->count, config);
    if (status == MOTIF_ERROR_TYPE && !config->grid_rank) {
        config->grid_rank = 1;
        config->grid[0] = size;
        return launch_and_wait(kernel, trial, size);
    }
    return status == MOTIF_OK ? motif_device_synchronize(config->device) : status;
}

static int check_request(const Request *request, const motif_kernel_info *kernel, Maker *m) {
    int64_t sizes[3] = {USUAL_SIZE};
    motif_launch_config *config = &m->trial->config;
    if (request->size && read_sizes(request->size, sizes) != 1)
        return complain(MISUSED, "--size takes a positive number, not '%s'", request->size);
    m->size = m->flat = sizes[0];
    m->most_flat = m->size;
    for (int power = 1; power < (request->size ? 3 : 2) && m->most_flat * m->size <= INT32_MAX;
         power++)
        m->most_flat *= m->size;
    config->grid_rank = read_sizes(request->grid ?: "", config->grid);
    if (request->grid && !config->grid_rank)
        return complain(MISUSED, "--grid takes sizes such as 640x480, not '%s'", request->grid);
    for (const char **word = request->values; *word; word++) {
        uint32_t at = 0;
        while (at < kernel->parameter_count && !value_in(*word, kernel->parameters[at].name))
            at++;
        if (at == kernel->parameter_count)
            return complain(MISUSED,
                            "'--arg %s' names no parameter of %s; choose a kernel with --kernel",
                            *word, kernel->name);
    }
    return SUCCEEDED;
}

int trial_prepare(const Request *request, motif_kernel *kernel, motif_device *device,
                  Trial *trial) {
    const motif_kernel_info *info = motif_kernel_describe(kernel);
    size_t bytes = 1;
    for (uint32_t i = 0; i < info->parameter_count; i++)
        bytes +=
            info->parameters[i].kind == MOTIF_PARAMETER_VALUE ? info->parameters[i].type->size : 0;
    *trial = (Trial){.config.device = device, .zeros = calloc(bytes, 1)};
    Maker m = {request, trial};
    int status =
        trial->zeros ? check_request(request, info, &m) : complain(FAILED, "out of memory");
    for (; status == SUCCEEDED; m.flat *= m.size) {
        release_arguments(trial);
        for (; status == SUCCEEDED && trial->count < info->parameter_count; trial->count++)
            status =
                make_argument(&m, &info->parameters[trial->count], &trial->arguments[trial->count]);
        if (status != SUCCEEDED || launch_and_wait(kernel, trial, m.size) == MOTIF_OK)
            break;
        if (motif_last_error()->status != MOTIF_ERROR_INDEX || m.flat == m.most_flat) {
            report_failure();
            if (motif_last_error()->status == MOTIF_ERROR_DEVICE)
                return FAILED;
            return complain(
                FAILED, "the arguments of %s are made up; set them with --size, --arg and --grid",
                info->name);
        }
    }
    return status;
}

void trial_describe(const Trial *trial, motif_kernel *kernel) {
    const motif_kernel_info *info = motif_kernel_describe(kernel);
    printf("%s(", info->name);
    for (uint32_t i = 0; i < trial->count; i++) {
        const motif_argument *argument = &trial->arguments[i];
        const motif_view *view =
            argument->kind == MOTIF_ARGUMENT_ARRAY ? motif_array_view(argument->array) : NULL;
        printf("%s%s", i ? ", " : "", info->parameters[i].name);
        for (uint32_t axis = 0; view && axis < view->rank; axis++)
            printf("[%lld]", (long long)view->shape[axis]);
        if (argument->kind == MOTIF_ARGUMENT_INT)
            printf("=%lld", (long long)argument->integer);
        if (argument->kind == MOTIF_ARGUMENT_FLOAT)
            printf("=%g", argument->real);
    }
    for (uint32_t axis = 0; axis < trial->config.grid_rank; axis++)
        printf("%s%lld",
               axis           ? "x"
               : trial->count ? ", grid="
                              : "grid=",
               (long long)trial->config.grid[axis]);
    puts(")");
}

void trial_release(Trial *trial) {
    release_arguments(trial);
    free(trial->zeros);
}
