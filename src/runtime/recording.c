#include "runtime/recording.h"

#include "runtime/deferred.h"
#include "runtime/launch.h"
#include "runtime/queue.h"
#include "runtime/texture.h"

#include <string.h>

typedef struct {
    Recording *recording;
    Recorded step;
    Call call;
    uint32_t count; // of the call's arguments
} Entry;

static void hold(Recording *recording, Allocation *allocation) {
    PUSH(&recording->arena, recording->allocations, allocation);
    allocation_retain(allocation);
}

static void add_call(Recording *recording, Call call) {
    PUSH(&recording->arena, recording->calls, call);
    recording->finished_steps = recording->steps.count;
}

static void keep_step(Arena *arena, void *context) {
    Entry *entry = context;
    Recording *recording = entry->recording;
    Command *command = &entry->step.command;
    const Loaded *code = entry->step.code;
    Touch touches[MAX_TOUCHES];
    for (uint32_t i = command_touches(command, code, touches); i-- > 0;)
        hold(recording, allocation_of(touches[i].range.memory));
    if (code) {
        recording->loads_textures |= textures_are_loaded(code);
        command->dispatch.bindings = arena_copy(arena, command->dispatch.bindings,
                                                code->artifact.bindings.count * sizeof(Range));
        command->dispatch.uniforms =
            arena_copy(arena, command->dispatch.uniforms, code->artifact.uniform_bytes);
    }
    PUSH(arena, recording->steps, entry->step);
    if (!recording->within_call)
        add_call(recording, (Call){.command = *command});
}

// The host's bytes are taken now, and each run copies them from there.
static motif_status add_upload(motif_queue *queue, const Command *upload) {
    Range to = upload->transfer.range;
    Allocation *kept;
    TRY(allocation_create(queue->device, MEMORY_HOST, to.bytes, &kept));
    memcpy(kept->memory.mapped, upload->transfer.host, to.bytes);
    Command copy = {COMMAND_COPY, .copy = {allocation_range(kept, 0, (int64_t)to.bytes), to}};
    motif_status status = recording_add(queue, &copy, NULL);
    allocation_release(kept);
    return status;
}

motif_status recording_add(motif_queue *queue, const Command *command, const Loaded *code) {
    if (command->kind == COMMAND_UPLOAD)
        return add_upload(queue, command);
    Recording *recording = queue->recording;
    uint32_t steps = recording->steps.count;
    motif_status status =
        arena_run(&recording->arena, keep_step, &(Entry){recording, {*command, code}});
    if (status != MOTIF_OK)
        recording->steps.count = steps;
    return status;
}

static motif_array *keep_array(Recording *recording, const motif_array *array) {
    hold(recording, array->allocation);
    motif_array *kept = NEW(&recording->arena, motif_array);
    *kept = array_borrow_all(array);
    kept->image = array->image;
    return kept;
}

static motif_argument keep_argument(Recording *recording, motif_argument argument) {
    Arena *arena = &recording->arena;
    if (argument.kind == MOTIF_ARGUMENT_ARRAY && argument.array)
        argument.array = keep_array(recording, argument.array);
    if (argument.kind == MOTIF_ARGUMENT_BYTES)
        argument.bytes.data = arena_copy(arena, argument.bytes.data, argument.bytes.size);
    if (argument.name) {
        motif_name *name = arena_copy(arena, argument.name, sizeof *name);
        name->text = name->text ? arena_string(arena, name->text) : NULL;
        name->file = name->file ? arena_string(arena, name->file) : NULL;
        argument.name = name;
    }
    return argument;
}

static void keep_call(Arena *arena, void *context) {
    Entry *entry = context;
    Recording *recording = entry->recording;
    Call call = entry->call;
    motif_argument *arguments = NEW_ARRAY(arena, motif_argument, call.kernel->info.parameter_count);
    for (uint32_t i = 0; i < entry->count; i++)
        arguments[i] = keep_argument(recording, call.arguments[i]);
    call.arguments = arguments;
    if (call.config.grid_array)
        call.config.grid_array = keep_array(recording, call.config.grid_array);
    add_call(recording, call);
    motif_program_retain(call.kernel->program);
    recording->interrupted = call.config.interrupted ?: recording->interrupted;
    recording->reads_grids |= call.config.grid_array != NULL;
}

motif_status recording_launch(motif_queue *queue, motif_kernel *kernel,
                              const motif_argument *arguments, uint32_t count,
                              const motif_launch_config *config) {
    Recording *recording = queue->recording;
    if (recording->within_call)
        return launch_on(queue, kernel, arguments, count, config);
    for (uint32_t i = 0; i < count; i++)
        if (arguments[i].kind == MOTIF_ARGUMENT_HOST || arguments[i].kind == MOTIF_ARGUMENT_DEVICE)
            return error_set(MOTIF_ERROR_VALUE,
                             "%s(): a graph can keep only Motif's arrays, and argument %u is other "
                             "memory",
                             kernel->info.name, i + 1);
    if (config->grid_array) {
        TRY(launch_check_grid_array(config));
        TRY(array_settle(config->grid_array, false));
    }
    recording->within_call = true;
    motif_status status = launch_on(queue, kernel, arguments, count, config);
    recording->within_call = false;
    Entry entry = {recording, .call = {kernel, arguments, *config}, .count = count};
    if (status == MOTIF_OK)
        status = arena_run(&recording->arena, keep_call, &entry);
    if (status != MOTIF_OK)
        recording->steps.count = recording->finished_steps;
    return status;
}

bool recording_swap_within_call(motif_queue *queue, bool within_call) {
    bool before = queue->recording && queue->recording->within_call;
    if (queue->recording)
        queue->recording->within_call = within_call;
    return before;
}

motif_status call_repeat(const Call *call, motif_queue *queue) {
    Command command = call->command;
    if (!call->kernel)
        return queue_submit(queue, &command, NULL);
    motif_launch_config config = call->config;
    config.queue = queue;
    return motif_launch(call->kernel, call->arguments, call->kernel->info.parameter_count, &config);
}

void recording_clear(Recording *recording) {
    EACH (allocation, recording->allocations)
        allocation_release(*allocation);
    EACH (call, recording->calls)
        if (call->kernel)
            motif_program_release(call->kernel->program);
    arena_release(&recording->arena);
    *recording = (Recording){0};
}
