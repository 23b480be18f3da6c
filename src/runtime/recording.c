#include "runtime/recording.h"

#include "runtime/deferred.h"
#include "runtime/launch.h"
#include "runtime/texture.h"

#include <string.h>

typedef struct {
    Recording *recording;
    Recorded step;
    Call call;
} Entry;

static void hold(Recording *recording, Allocation *allocation) {
    PUSH(&recording->arena, recording->allocations, allocation);
    allocation_retain(allocation);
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
}

// The host's bytes are taken now, and each run copies them from there.
static motif_status add_upload(motif_queue *queue, const Command *upload) {
    Range to = upload->transfer.range;
    Allocation *kept;
    TRY(allocation_create(queue->device, MEMORY_HOST, to.bytes, &kept));
    memcpy(kept->memory.mapped, upload->transfer.host, to.bytes);
    motif_view bytes = motif_flat(NULL, MOTIF_U8, (int64_t)to.bytes);
    bytes = view_dense(&bytes, NULL);
    motif_array from = array_borrow(kept, 0, &bytes);
    motif_array into =
        array_borrow(allocation_of(to.memory), (int64_t)(to.address - to.memory->address), &bytes);
    motif_status status = motif_array_copy(&into, &from, queue);
    allocation_release(kept);
    return status;
}

motif_status recording_add(motif_queue *queue, const Command *command, const Loaded *code) {
    if (command->kind == COMMAND_UPLOAD)
        return add_upload(queue, command);
    Recording *recording = queue->recording;
    return arena_run(&recording->arena, keep_step, &(Entry){recording, {*command, code}});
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
    call.count = call.kernel ? call.kernel->info.parameter_count : call.count;
    motif_argument *arguments = NEW_ARRAY(arena, motif_argument, call.count);
    for (uint32_t i = 0; i < entry->call.count; i++)
        arguments[i] = keep_argument(recording, call.arguments[i]);
    call.arguments = arguments;
    if (call.config.grid_array)
        call.config.grid_array = keep_array(recording, call.config.grid_array);
    PUSH(arena, recording->calls, call);
    recording->finished_steps = recording->steps.count;
    if (call.kernel)
        motif_program_retain(call.kernel->program);
    recording->interrupted = call.config.interrupted ?: recording->interrupted;
    recording->reads_grids |= call.config.grid_array != NULL;
}

static motif_status check_launch(const Call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        if (call->arguments[i].kind == MOTIF_ARGUMENT_HOST ||
            call->arguments[i].kind == MOTIF_ARGUMENT_DEVICE)
            return error_set(MOTIF_ERROR_VALUE,
                             "%s(): a graph can keep only Motif's arrays, and argument %u is other "
                             "memory",
                             call->kernel->info.name, i + 1);
    if (!call->config.grid_array)
        return MOTIF_OK;
    TRY(launch_check_grid_array(&call->config));
    return array_settle(call->config.grid_array, false);
}

motif_status recording_call(motif_queue *queue, const Call *call) {
    Recording *recording = queue->recording;
    if (call->kernel)
        TRY(check_launch(call));
    recording->within_call = true;
    motif_status status = call_repeat(call, queue);
    recording->within_call = false;
    if (status == MOTIF_OK)
        status = arena_run(&recording->arena, keep_call, &(Entry){recording, .call = *call});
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
    const motif_argument *arguments = call->arguments;
    if (call->kind == CALL_COPY)
        return motif_array_copy(arguments[0].array, arguments[1].array, queue);
    if (call->kind == CALL_FILL)
        return motif_array_fill(arguments[0].array,
                                call->count > 1 ? arguments[1].bytes.data : NULL, queue);
    motif_launch_config config = call->config;
    config.queue = queue;
    return motif_launch(call->kernel, arguments, call->count, &config);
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
