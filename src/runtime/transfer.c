// Moves items between the host and arrays, and between devices. Back ends move only dense ranges,
// so anything strided passes through a dense copy on one side.
#include "runtime/array.h"

#include "runtime/deferred.h"
#include "runtime/recording.h"

#include <stdlib.h>

// Downloading the gaps between items beats gathering on the device, up to this many bytes of them.
enum { CHEAP_GAPS = 1 << 20 };

static motif_status transfer(CommandKind kind, Range range, void *host, motif_queue *queue) {
    Command command = {kind, .transfer = {range, host}};
    return queue_submit(queue, &command, NULL);
}

// A host device's back end shares a long dense copy among its threads.
static bool is_for_this_thread(const motif_view *a, const motif_view *b, const motif_queue *queue) {
    return queue->device->info.host && !queue->recording &&
           (a->strided || b->strided || views_overlap(a, b));
}

// A driver cannot move a pinned array's bytes to or from an overlapping part of its own mapping.
static bool maps_onto(const motif_array *array, const motif_view *host) {
    if (!array->allocation->memory.mapped)
        return false;
    motif_view own = array->view;
    own.data = (char *)array->allocation->memory.mapped + array->offset;
    return views_overlap(&own, host);
}

static motif_status upload_to_dense(motif_array *array, const motif_view *from,
                                    motif_queue *queue) {
    if (!from->strided && !maps_onto(array, from))
        return transfer(COMMAND_UPLOAD, array_range(array), from->data, queue);
    motif_view packed = view_dense(from, malloc((size_t)view_bytes(from)));
    if (!packed.data)
        return error_out_of_memory();
    motif_status status = view_copy(&packed, from);
    if (status == MOTIF_OK)
        status = upload_to_dense(array, &packed, queue);
    free(packed.data);
    return status;
}

static motif_status upload(motif_array *array, const motif_view *from, motif_queue *queue) {
    if (view_count(from) == 0)
        return MOTIF_OK;
    if (is_for_this_thread(&array->view, from, queue))
        return view_copy(&array->view, from);
    if (!array->view.strided)
        return upload_to_dense(array, from, queue);
    motif_array *dense;
    TRY(array_like(queue->device, from, &dense));
    motif_status status = upload_to_dense(dense, from, queue);
    if (status == MOTIF_OK)
        status = motif_array_copy(array, dense, queue);
    motif_array_release(dense);
    return status;
}

static motif_status download_range(Range range, void *host, motif_queue *queue) {
    TRY(transfer(COMMAND_DOWNLOAD, range, host, queue));
    return queue_settle(queue);
}

static motif_status download_span(motif_array *array, const motif_view *to, motif_queue *queue) {
    Range range = array_range(array);
    char *bytes = malloc((size_t)range.bytes);
    if (!bytes)
        return error_out_of_memory();
    motif_view mirror = array->view;
    mirror.data = bytes - view_span(&mirror).first;
    motif_status status = download_range(range, bytes, queue);
    if (status == MOTIF_OK)
        status = view_copy(to, &mirror);
    free(bytes);
    return status;
}

motif_status array_download(motif_array *array, const motif_view *to, motif_queue *queue) {
    if (view_count(to) == 0)
        return queue_settle(queue);
    if (is_for_this_thread(&array->view, to, queue))
        return view_copy(to, &array->view);
    if (!array->view.strided && !to->strided && !maps_onto(array, to))
        return download_range(array_range(array), to->data, queue);
    if ((int64_t)array_range(array).bytes <= 2 * view_bytes(to) + CHEAP_GAPS)
        return download_span(array, to, queue);
    motif_array *dense;
    TRY(array_like(queue->device, to, &dense));
    motif_status status = array_copy_apart(dense, array, queue);
    if (status == MOTIF_OK)
        status = array_download(dense, to, queue);
    motif_array_release(dense);
    return status;
}

static motif_status complete_host(const motif_view *given, motif_view *view) {
    TRY(view_complete(given, view));
    if (!view->data && view_count(view))
        return error_set(MOTIF_ERROR_VALUE, "the host's items have no address");
    return MOTIF_OK;
}

motif_status motif_array_write(motif_array *array, const motif_view *given, motif_queue *queue) {
    TRY(array_settle(array, true));
    motif_array to = array_borrow_all(array);
    motif_view from;
    TRY(complete_host(given, &from));
    TRY(views_match(&to.view, &from));
    TRY(queue_resolve(array_device(array), queue, &queue));
    return upload(&to, &from, queue);
}

motif_status motif_array_read(motif_array *array, const motif_view *given, motif_queue *queue) {
    TRY(array_settle(array, false));
    motif_array from = array_borrow_all(array);
    motif_view to;
    TRY(complete_host(given, &to));
    TRY(views_match(&to, &from.view));
    bool follows_all = !queue;
    TRY(queue_resolve(array_device(array), queue, &queue));
    TRY(queue_require_running(queue, "read an array within"));
    TRY(deferred_before_wait(queue->device));
    uint64_t others = array->allocation->tracked.queues & ~((uint64_t)1 << queue->slot);
    if (follows_all && others)
        TRY(queues_synchronize(queue->device, others));
    TRY(array_download(&from, &to, queue));
    return queue->device->info.host ? MOTIF_OK : queue_deliver(queue);
}

static motif_status copy_through_host(motif_array *to, motif_array *from, motif_queue *writer,
                                      motif_queue *reader) {
    motif_view between = view_dense(&from->view, malloc((size_t)view_bytes(&from->view)));
    if (!between.data)
        return error_out_of_memory();
    motif_status status = motif_array_read(from, &between, reader);
    if (status == MOTIF_OK)
        status = upload(to, &between, writer);
    free(between.data);
    return status;
}

// The given queue may be on either device.
static motif_status copy_across(motif_array *to, motif_array *from, motif_queue *queue) {
    motif_queue *reader = queue && queue->device == array_device(from) ? queue : NULL, *writer;
    TRY(queue_resolve(array_device(to), reader ? NULL : queue, &writer));
    TRY(queue_require_running(writer, "copy between devices within"));
    if (array_device(to)->info.host)
        return motif_array_read(from, &to->view, reader);
    if (!array_device(from)->info.host)
        return copy_through_host(to, from, writer, reader);
    TRY(queue_resolve(array_device(from), reader, &reader));
    TRY(queue_require_running(reader, "copy between devices within"));
    return upload(to, &from->view, writer);
}

static motif_status copy_overlapping(motif_array *to, motif_array *from, motif_queue *queue) {
    motif_array *between;
    TRY(array_like(queue->device, &from->view, &between));
    motif_status status = array_copy_apart(between, from, queue);
    if (status == MOTIF_OK)
        status = array_copy_apart(to, between, queue);
    motif_array_release(between);
    return status;
}

motif_status motif_array_copy(motif_array *destination, motif_array *source, motif_queue *queue) {
    TRY(array_settle(source, false));
    TRY(array_settle(destination, true));
    motif_array to = array_borrow_all(destination), from = array_borrow_all(source);
    TRY(views_match(&to.view, &from.view));
    if (view_count(&to.view) == 0)
        return MOTIF_OK;
    if (array_device(&to) != array_device(&from))
        return copy_across(&to, &from, queue);
    TRY(queue_resolve(array_device(&to), queue, &queue));
    if (recording_wants_call(queue)) {
        const motif_argument arguments[] = {motif_buffer(&to), motif_buffer(&from)};
        return recording_call(queue, &(Call){CALL_COPY, arguments, 2});
    }
    return arrays_overlap(&to, &from) ? copy_overlapping(&to, &from, queue)
                                      : array_copy_apart(&to, &from, queue);
}

motif_status motif_array_clone(motif_array *array, motif_device *device, motif_array **result) {
    motif_array *clone;
    TRY(array_like(device ? device : array_device(array), &array->view, &clone));
    motif_status status = motif_array_copy(clone, array, NULL);
    if (status == MOTIF_OK)
        *result = clone;
    else
        motif_array_release(clone);
    return status;
}
