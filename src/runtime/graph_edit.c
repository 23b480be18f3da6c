// Changing a graph's arguments. The calls are recorded afresh, so that each is checked and given
// its variant as any launch is, and the new recording replaces the old only if all of them pass.
#include "runtime/graph.h"

#include "runtime/deferred.h"
#include "runtime/image.h"
#include "runtime/launch.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t launch;
    const char *parameter;
    const motif_argument *argument;

    const motif_array *old_array, *new_array;

    uint32_t changes;
} Edit;

// A call with room for its changes.
typedef struct {
    Call call;
    motif_argument arguments[MOTIF_MAX_PARAMETERS];
    motif_array arrays[MOTIF_MAX_PARAMETERS], grid_array;
    motif_array *copies[MOTIF_MAX_PARAMETERS];
    uint32_t copy_count;
} Draft;

static bool is_users_launch(const Call *call) {
    return call->kernel && !call->kernel->program->builtin;
}

motif_kernel *motif_graph_kernel(const motif_graph *graph, uint32_t launch) {
    EACH (call, graph->recording.calls)
        if (is_users_launch(call) && launch-- == 0)
            return call->kernel;
    return NULL;
}

// Moves a view that lies within the old array to the same place in the new one.
static motif_array *move_array(Edit *edit, motif_array *array, motif_array *room) {
    const motif_array *from = edit->old_array, *to = edit->new_array;
    if (!from)
        return array;
    Range range = image_range(array), whole = image_range(from);
    if (!range.memory || range.memory != whole.memory || range.address < whole.address ||
        range.address + range.bytes > whole.address + whole.bytes)
        return array;
    *room = array_borrow(to->allocation, to->offset + array->offset - from->offset, &array->view);
    room->image = array->image;
    room->view.read_only = to->view.read_only;
    edit->changes++;
    return room;
}

static bool is_array(const motif_argument *argument) {
    return argument->kind == MOTIF_ARGUMENT_ARRAY && argument->array;
}

static void edit_call(Edit *edit, Draft *draft, bool chosen) {
    Call *call = &draft->call;
    for (uint32_t i = 0; i < call->count; i++) {
        motif_argument *argument = &draft->arguments[i];
        *argument = call->arguments[i];
        if (is_array(argument))
            argument->array = move_array(edit, argument->array, &draft->arrays[i]);
        if (chosen && strcmp(call->kernel->info.parameters[i].name, edit->parameter) == 0) {
            *argument = *edit->argument;
            edit->changes++;
        }
    }
    call->arguments = draft->arguments;
    if (call->config.grid_array)
        call->config.grid_array = move_array(edit, call->config.grid_array, &draft->grid_array);
}

static bool overlap(const Call *call, uint32_t a, uint32_t b) {
    const motif_argument *arguments = call->arguments;
    return is_array(&arguments[a]) && is_array(&arguments[b]) &&
           arrays_overlap(arguments[a].array, arguments[b].array);
}

static bool is_newly_overwritten(const Call *old, const Call *call, uint32_t input) {
    const motif_parameter *parameters = call->kernel->info.parameters;
    for (uint32_t i = 0; !parameters[input].written && i < call->count; i++)
        if (parameters[i].written && overlap(call, i, input) && !overlap(old, i, input))
            return true;
    return false;
}

// A library operation reads all of its operands before it writes. It saw to that for the arrays
// that it was recorded with, so an operand that a change puts under its result is copied first.
static motif_status part_operands(const Call *old, Draft *draft, motif_queue *queue) {
    for (uint32_t i = 0; i < old->count; i++) {
        if (!is_newly_overwritten(old, &draft->call, i))
            continue;
        motif_array **copy = &draft->copies[draft->copy_count++];
        *copy = NULL;
        TRY(image_duplicate(draft->arguments[i].array, queue, copy));
        draft->arguments[i].array = *copy;
    }
    return MOTIF_OK;
}

static motif_status record_draft(const Call *old, Draft *draft, motif_queue *queue) {
    draft->copy_count = 0;
    motif_status status =
        old->kernel && old->kernel->program->library ? part_operands(old, draft, queue) : MOTIF_OK;
    status = status ?: call_repeat(&draft->call, queue);
    while (draft->copy_count)
        motif_array_release(draft->copies[--draft->copy_count]);
    return status;
}

static motif_status record_again(const Recording *old, Edit *edit, Draft *draft,
                                 motif_queue *queue) {
    uint32_t launch = 0;
    EACH (call, old->calls) {
        draft->call = *call;
        bool chosen = is_users_launch(call) && edit->parameter &&
                      (edit->launch == launch++ || edit->launch == MOTIF_EVERY_LAUNCH);
        edit_call(edit, draft, chosen);
        TRY(record_draft(call, draft, queue));
    }
    if (edit->changes)
        return MOTIF_OK;
    if (!edit->parameter)
        return error_set(MOTIF_ERROR_VALUE, "the graph does not use the array to be replaced");
    if (edit->launch == MOTIF_EVERY_LAUNCH)
        return error_set(MOTIF_ERROR_VALUE, "no launch in the graph has a parameter called '%s'",
                         edit->parameter);
    return error_set(MOTIF_ERROR_VALUE,
                     "launch %u, of the graph's %u, has no parameter called '%s'", edit->launch,
                     launch, edit->parameter);
}

static motif_status apply(motif_graph *graph, Edit edit) {
    Draft *draft = malloc(sizeof *draft);
    if (!draft)
        return error_out_of_memory();
    Recording spare = graph->recording;
    graph->recording = (Recording){0};
    motif_status status = record_again(&spare, &edit, draft, &graph->queue);
    free(draft);
    if (status == MOTIF_OK) {
        graph_invalidate(graph);
        recording_clear(&spare);
    } else {
        recording_clear(&graph->recording);
        graph->recording = spare;
    }
    return status;
}

motif_status motif_graph_set(motif_graph *graph, uint32_t launch, const char *parameter,
                             const motif_argument *argument) {
    TRY(deferred_flush(graph->queue.device, &graph->queue));
    return apply(graph, (Edit){launch, parameter, argument});
}

motif_status motif_graph_replace(motif_graph *graph, motif_array *old_array,
                                 motif_array *new_array) {
    TRY(deferred_flush(graph->queue.device, &graph->queue));
    TRY(array_settle(old_array, false));
    TRY(array_settle(new_array, false));
    const motif_view *was = &old_array->view, *now = &new_array->view;
    if (array_device(new_array) != graph->queue.device)
        return error_set(MOTIF_ERROR_VALUE, "the new array is on %s, but the graph is on %s",
                         array_device(new_array)->id, graph->queue.device->id);
    if (was->scalar != now->scalar || was->item_size != now->item_size)
        return error_set(MOTIF_ERROR_TYPE, "cannot replace an array of %s by one of %s",
                         view_type_label(was).text, view_type_label(now).text);
    if (!same_shape(was, now) ||
        memcmp(was->strides, now->strides, was->rank * sizeof(int64_t)) != 0)
        return error_set(MOTIF_ERROR_VALUE,
                         "the new array, of shape %s, must have the old one's shape %s and strides",
                         view_shape_label(now).text, view_shape_label(was).text);
    if (memcmp(&old_array->image, &new_array->image, sizeof(ImageForm)) != 0)
        return error_set(MOTIF_ERROR_TYPE,
                         "an image can be replaced only by one of its format, kind and levels");
    if ((int64_t)array_range(old_array).bytes > view_bytes(was))
        return error_set(MOTIF_ERROR_VALUE,
                         "an array with gaps between its items can be replaced only by parameter");
    return apply(graph, (Edit){.old_array = old_array, .new_array = new_array});
}
