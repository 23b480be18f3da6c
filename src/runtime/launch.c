// The launch path, from motif_launch() to the queue.
#include "runtime/launch.h"

#include "base/scalar.h"
#include "runtime/queue.h"
#include "runtime/recording.h"
#include "runtime/sequence.h"
#include "runtime/texture.h"

#include <stdlib.h>
#include <string.h>

motif_status launch_device(const motif_kernel *kernel, const motif_argument *arguments,
                           uint32_t count, const motif_launch_config *config,
                           motif_device **device) {
    *device = config->device ? config->device : config->queue ? config->queue->device : NULL;
    if (kernel->info.stage)
        return error_set(MOTIF_ERROR_TYPE, "%s() cannot be launched: draw with it, in a pipeline",
                         kernel->info.name);
    for (uint32_t i = 0; !*device && i < count; i++)
        if (arguments[i].kind == MOTIF_ARGUMENT_ARRAY && arguments[i].array)
            *device = array_device(arguments[i].array);
    if (*device)
        return MOTIF_OK;
    TRY(device_default(device));
    const char *backend = kernel->program->backend;
    return backend && strcmp((*device)->info.backend, backend) != 0
               ? motif_device_get(backend, device)
               : MOTIF_OK;
}

static motif_status reserve(Launch *launch, size_t count) {
    if (count <= launch->capacity)
        return MOTIF_OK;
    int64_t *values = malloc(count * sizeof *values);
    if (!values)
        return error_out_of_memory();
    launch_end(launch);
    launch->values = values;
    launch->capacity = count;
    return MOTIF_OK;
}

motif_status launch_evaluate(Launch *launch, const FormulaTable *table) {
    TRY(reserve(launch, table->nodes.count));
    formula_evaluate(table, &launch->facts, launch->values);
    return MOTIF_OK;
}

void launch_end(Launch *launch) {
    if (launch->values != launch->near_values)
        free(launch->values);
}

static motif_status infer_grid(Launch *launch) {
    const Signature *signature = launch->instance->signature;
    TRY(launch_evaluate(launch, &signature->formulas));
    if (signature->grid_known == FORMULA_FALSE || !launch->values[signature->grid_known])
        return error_set(MOTIF_ERROR_TYPE,
                         "%s(): the grid is not certain from the kernel's guards or its buffers' "
                         "shapes; pass grid=",
                         signature->name);
    for (int axis = 0; axis < 3; axis++) {
        int64_t length = launch->values[signature->grid[axis]];
        launch->facts.grid[axis] = length < 0 ? 0 : length;
    }
    return MOTIF_OK;
}

static motif_status set_grid(Launch *launch, const motif_launch_config *config) {
    const char *name = launch->kernel->info.name;
    if (config->grid_rank > 3)
        return error_set(MOTIF_ERROR_VALUE, "%s(): a grid has at most 3 axes, not %u", name,
                         config->grid_rank);
    for (uint32_t axis = 0; axis < 3; axis++)
        launch->facts.grid[axis] = axis < config->grid_rank ? config->grid[axis] : 1;
    if (config->grid_rank == 0 && !config->grid_array)
        TRY(infer_grid(launch));
    for (uint32_t axis = 0; axis < 3; axis++)
        if ((uint64_t)launch->facts.grid[axis] > INT32_MAX)
            return error_set(MOTIF_ERROR_VALUE,
                             "%s(): axis %u of the grid is %lld; it must be from 0 to %d", name,
                             axis, (long long)launch->facts.grid[axis], INT32_MAX);
    return MOTIF_OK;
}

static motif_status set_local_size(Launch *launch, const uint32_t *given) {
    int64_t *size = launch->facts.local_size;
    if (!(given[0] | given[1] | given[2]))
        return MOTIF_OK;
    const char *name = launch->kernel->info.name;
    if (given[0] == 0)
        return error_set(MOTIF_ERROR_VALUE, "%s(): a local size cannot start with 0", name);
    for (int axis = 0; axis < 3; axis++)
        size[axis] = given[axis] ? given[axis] : 1;
    if (!launch->device)
        return MOTIF_OK;
    const motif_limits *limits = &launch->device->info.limits;
    const uint32_t *most = limits->max_local_size;
    if (size[0] > most[0] || size[1] > most[1] || size[2] > most[2] ||
        (double)size[0] * (double)size[1] * (double)size[2] > limits->max_group_items)
        return error_set(MOTIF_ERROR_VALUE,
                         "%s(): the local size (%u, %u, %u) is too large for %s, which allows "
                         "(%u, %u, %u) and %u items in all",
                         name, given[0], (uint32_t)size[1], (uint32_t)size[2], launch->device->id,
                         most[0], most[1], most[2], limits->max_group_items);
    return MOTIF_OK;
}

static motif_status set_no_grid(Launch *launch, const motif_launch_config *config) {
    if (config->grid_rank || config->grid_array || config->local_size[0])
        return error_set(MOTIF_ERROR_TYPE,
                         "%s() sizes its own launches, and takes no grid or local size",
                         launch->kernel->info.name);
    for (int axis = 0; axis < 3; axis++)
        launch->facts.grid[axis] = 1;
    return MOTIF_OK;
}

motif_status launch_begin(Launch *launch, motif_kernel *kernel, motif_device *device,
                          const motif_argument *arguments, uint32_t count,
                          const motif_launch_config *config) {
    launch->kernel = kernel;
    launch->device = device;
    launch->facts = (LaunchFacts){launch->arguments};
    launch->needs_staging = false;
    launch->values = launch->near_values;
    launch->capacity = NEAR_VALUES;
    uint32_t parameters = kernel->info.parameter_count;
    if (count > parameters)
        return error_set(MOTIF_ERROR_TYPE, "%s() takes %u argument%s, not %u", kernel->info.name,
                         parameters, parameters == 1 ? "" : "s", count);
    launch->instance = kernel->instances;
    if (kernel->generic)
        TRY(kernel->program->provider->instance(kernel, arguments, count, &launch->instance));
    for (uint32_t i = 0; i < parameters; i++)
        TRY(launch_bind(launch, i, i < count ? &arguments[i] : NULL));
    if (kernel->overlap && device)
        TRY(launch_part_overlaps(launch));
    if (launch->instance->sequence)
        return set_no_grid(launch, config);
    TRY(set_local_size(launch, config->local_size));
    return set_grid(launch, config);
}

// The block of uniforms is built after the values.
static motif_status fit_with(Launch *launch, const Artifact *artifact, uint32_t ticket,
                             const FormulaMemo *memo, Fit *fit) {
    const FormulaTable *table = &artifact->formulas;
    launch->facts.ticket = ticket;
    TRY(reserve(launch, (size_t)table->nodes.count + artifact->uniform_bytes / 8 + 1));
    if (memo)
        formula_evaluate_again(table, memo, &launch->facts, launch->values);
    else
        formula_evaluate(table, &launch->facts, launch->values);
    *fit = !launch->values[artifact->condition]   ? FIT_WRONG
           : launch->values[artifact->preference] ? FIT_PREFERRED
                                                  : FIT_RIGHT;
    return MOTIF_OK;
}

motif_status launch_fit(Launch *launch, const Artifact *artifact, uint32_t ticket, Fit *fit) {
    return fit_with(launch, artifact, ticket, NULL, fit);
}

motif_status launch_require_fit(Launch *launch, const Loaded *variant) {
    Fit fit;
    TRY(launch_fit(launch, &variant->artifact, variant->ticket, &fit));
    if (fit != FIT_WRONG)
        return MOTIF_OK;
    TRY(launch_blame_buffer(launch, &variant->artifact));
    return error_set(MOTIF_ERROR_VALUE,
                     "%s(): this launch is beyond what %s can run: its grid or its local size is "
                     "too large",
                     launch->kernel->info.name, launch->device->id);
}

static motif_status fit_loaded(Launch *launch, Loaded *code, Fit *fit) {
    bool remembers = code->memo_ready;
    TRY(fit_with(launch, &code->artifact, code->ticket, remembers ? &code->memo : NULL, fit));
    if (!remembers && *fit == FIT_PREFERRED && !atomic_exchange(&code->memo_claimed, true)) {
        code->memo = formula_memo(&code->artifact.formulas, launch->values, code->memo_room);
        code->memo_ready = true;
    }
    return MOTIF_OK;
}

static motif_status consider(Launch *launch, Loaded *candidate, Loaded **best, Fit *best_fit) {
    if (candidate->device != launch->device)
        return MOTIF_OK;
    Fit fit;
    TRY(fit_loaded(launch, candidate, &fit));
    if (fit == FIT_PREFERRED && (candidate->grade == 0 || candidate->displaced))
        fit = FIT_RIGHT;
    if (fit > *best_fit || (fit == FIT_RIGHT && candidate->grade > (*best)->grade)) {
        *best = candidate;
        *best_fit = fit;
    }
    return MOTIF_OK;
}

motif_status launch_search(Launch *launch, Loaded **variant, Fit *fit) {
    Instance *instance = launch->instance;
    Loaded *latest = instance->latest;
    *variant = NULL;
    *fit = FIT_WRONG;
    if (latest)
        TRY(consider(launch, latest, variant, fit));
    for (Loaded *each = instance->variants; each && *fit != FIT_PREFERRED; each = each->next)
        if (each != latest)
            TRY(consider(launch, each, variant, fit));
    if (*fit == FIT_PREFERRED && *variant != latest)
        atomic_store_explicit(&instance->latest, *variant, memory_order_release);
    return MOTIF_OK;
}

motif_status launch_choose(Launch *launch, Loaded **variant) {
    Fit fit;
    TRY(launch_search(launch, variant, &fit));
    if (fit == FIT_PREFERRED)
        return MOTIF_OK;
    TRY(launch->kernel->program->provider->variant(launch, variant));
    return launch_require_fit(launch, *variant);
}

static const void *pack_uniforms(Launch *launch, const Artifact *artifact) {
    char *block = (char *)(launch->values + artifact->formulas.nodes.count);
    EACH (uniform, artifact->uniforms) {
        const int64_t *value = &launch->values[uniform->formula];
        if (scalar_size(uniform->scalar) == 8)
            memcpy(block + uniform->offset, value, 8);
        else
            memcpy(block + uniform->offset, value, 4);
    }
    return block;
}

static Range binding_range(const Launch *launch, const Binding *binding) {
    if (binding->kind != BINDING_PARAMETER && binding->kind != BINDING_TEXTURE)
        return (Range){0};
    const ArgumentFacts *facts = &launch->arguments[binding->parameter];
    return (Range){facts->bytes ? launch->memories[binding->parameter] : NULL, facts->address,
                   (uint64_t)facts->bytes};
}

// Replaces the range of a parameter's texels by a texture's own, which the caller releases.
static motif_status bind_texture(const Launch *launch, uint32_t parameter, motif_queue *queue,
                                 Range *range) {
    if (!launch->arguments[parameter].filters)
        return launch_refuse(launch, parameter, MOTIF_ERROR_VALUE, "cannot be filtered here");
    motif_image_info image = launch_image(launch, parameter);
    return texture_acquire(*range, &image, queue->destination ? queue->destination : queue, range);
}

static motif_status bind_and_submit(const Launch *launch, const Loaded *variant, motif_queue *queue,
                                    Command *command) {
    Range ranges[MAX_BINDINGS];
    const Memory *textures[MAX_BINDINGS];
    uint32_t texture_count = 0;
    motif_status status = MOTIF_OK;
    for (uint32_t i = 0; status == MOTIF_OK && i < variant->artifact.bindings.count; i++) {
        const Binding *binding = &variant->artifact.bindings.items[i];
        ranges[i] = binding_range(launch, binding);
        if (binding->kind != BINDING_TEXTURE)
            continue;
        status = bind_texture(launch, binding->parameter, queue, &ranges[i]);
        if (status == MOTIF_OK)
            textures[texture_count++] = ranges[i].memory;
    }
    command->dispatch.bindings = ranges;
    if (status == MOTIF_OK)
        status = queue_submit(queue, command, variant);
    command->dispatch.bindings = NULL;
    while (texture_count)
        allocation_release(allocation_of(textures[--texture_count]));
    return status;
}

motif_status launch_dispatch(Launch *launch, const Loaded *variant, motif_queue *queue,
                             bool (*interrupted)(void)) {
    const Artifact *artifact = &variant->artifact;
    Command command = {COMMAND_DISPATCH,
                       .dispatch = {.program = variant->program,
                                    .uniforms = pack_uniforms(launch, artifact),
                                    .work = (uint64_t)launch->values[artifact->work],
                                    .interrupted = interrupted}};
    for (int axis = 0; axis < 3; axis++) {
        int64_t groups = launch->values[artifact->groups[axis]];
        if (groups <= 0)
            return MOTIF_OK;
        if (groups > launch->device->details.target.max_groups[axis])
            return error_set(MOTIF_ERROR_VALUE,
                             "%s(): the grid needs %lld groups on axis %d, and %s allows %u",
                             variant->name, (long long)groups, axis, launch->device->id,
                             launch->device->details.target.max_groups[axis]);
        command.dispatch.groups[axis] = (uint32_t)groups;
    }
    return bind_and_submit(launch, variant, queue, &command);
}

motif_status launch_check_grid_array(const motif_launch_config *config) {
    const motif_view *view = &config->grid_array->view;
    if (config->grid_rank)
        return error_set(MOTIF_ERROR_VALUE, "a launch takes a grid or a grid array, not both");
    if ((view->scalar != MOTIF_I32 && view->scalar != MOTIF_U32) || view_count(view) < 1 ||
        view_count(view) > 3)
        return error_set(MOTIF_ERROR_TYPE,
                         "a grid array holds one to three i32 or u32, not %s of shape %s",
                         view_type_label(view).text, view_shape_label(view).text);
    return MOTIF_OK;
}

// The variant and its launch conditions depend on the grid, so the host has to see it.
motif_status launch_read_grid(motif_queue *queue, motif_launch_config *config) {
    if (!config->grid_array)
        return MOTIF_OK;
    TRY(launch_check_grid_array(config));
    motif_array *array = config->grid_array;
    uint32_t lengths[3];
    motif_view view = motif_flat(lengths, array->view.scalar, view_count(&array->view));
    TRY(motif_array_read(array, &view, queue));
    config->grid_array = NULL;
    config->grid_rank = (uint32_t)view.shape[0];
    for (uint32_t axis = 0; axis < config->grid_rank; axis++)
        config->grid[axis] = (int64_t)scalar_load(view.scalar, &lengths[axis]);
    return MOTIF_OK;
}

static motif_status run(Launch *launch, motif_queue *queue, const motif_argument *arguments,
                        uint32_t count, const motif_launch_config *config) {
    const int64_t *grid = launch->facts.grid;
    if (grid[0] == 0 || grid[1] == 0 || grid[2] == 0)
        return MOTIF_OK;
    if (launch->needs_staging)
        return launch_staged(launch, queue, arguments, count, config);
    if (launch->instance->sequence) {
        motif_launch_config steps = {.queue = queue, .interrupted = config->interrupted};
        return sequence_visit(launch, arguments, count, &steps, NULL, NULL);
    }
    Loaded *variant = NULL;
    TRY(launch_choose(launch, &variant));
    return launch_dispatch(launch, variant, queue, config->interrupted);
}

motif_status launch_on(motif_queue *queue, motif_kernel *kernel, const motif_argument *arguments,
                       uint32_t count, const motif_launch_config *config) {
    Launch launch;
    motif_status status = launch_begin(&launch, kernel, queue->device, arguments, count, config);
    // With a grid array, which only a graph leaves unread, the arguments are just checked.
    if (status == MOTIF_OK && !config->grid_array)
        status = run(&launch, queue, arguments, count, config);
    launch_end(&launch);
    return status;
}

motif_status motif_launch(motif_kernel *kernel, const motif_argument *arguments, uint32_t count,
                          const motif_launch_config *config) {
    static const motif_launch_config defaults;
    if (!config)
        config = &defaults;
    motif_device *device;
    motif_queue *queue;
    TRY(launch_device(kernel, arguments, count, config, &device));
    TRY(queue_resolve(device, config->queue, &queue));
    if (recording_wants_call(queue))
        return recording_call(queue, &(Call){CALL_LAUNCH, arguments, count, kernel, *config});
    if (!config->grid_array || queue->recording)
        return launch_on(queue, kernel, arguments, count, config);
    motif_launch_config known = *config;
    TRY(launch_read_grid(queue, &known));
    return launch_on(queue, kernel, arguments, count, &known);
}
