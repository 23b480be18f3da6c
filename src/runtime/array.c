// Making arrays, and views of them.
#include "runtime/array.h"

#include "runtime/deferred.h"
#include "runtime/queue.h"

#include <stdlib.h>

motif_array array_borrow(Allocation *allocation, int64_t offset, const motif_view *layout) {
    motif_array array = {1, allocation, offset, *layout};
    bool pointers = allocation->tracked.device->info.pointers && !allocation->pending;
    array.view.data = pointers ? (void *)(uintptr_t)(allocation->memory.address + offset) : NULL;
    return array;
}

motif_status array_over(Allocation *allocation, int64_t offset, const motif_view *layout,
                        motif_array **result) {
    motif_array *array = malloc(sizeof *array);
    if (!array)
        return error_out_of_memory();
    *array = array_borrow(allocation_retain(allocation), offset, layout);
    *result = array;
    return MOTIF_OK;
}

static motif_status allocate(motif_device *device, const motif_view *like, MemoryKind kind,
                             motif_array **array) {
    motif_view layout = view_dense(like, NULL);
    Allocation *allocation;
    TRY(allocation_create(device, kind, (uint64_t)view_bytes(&layout), &allocation));
    motif_status status = array_over(allocation, 0, &layout, array);
    allocation_release(allocation);
    return status;
}

motif_status array_like(motif_device *device, const motif_view *like, motif_array **array) {
    return allocate(device, like, MEMORY_DEVICE, array);
}

motif_status array_initialise(motif_array *array, const motif_view *items) {
    motif_queue *queue;
    TRY(queue_resolve(array_device(array), NULL, &queue));
    if (queue->recording)
        queue = queue->device->default_queue;
    TRY(items->data ? motif_array_write(array, items, queue)
                    : motif_array_fill(array, NULL, queue));
    return queue->device->info.host ? MOTIF_OK : queue_settle(queue);
}

motif_status motif_array_create(motif_device *device, const motif_view *like, motif_memory memory,
                                motif_array **result) {
    motif_view view;
    TRY(view_complete(like, &view));
    TRY(device_resolve(&device));
    motif_array *array;
    TRY(allocate(device, &view, memory == MOTIF_MEMORY_HOST ? MEMORY_HOST : MEMORY_DEVICE, &array));
    motif_status status = view.data ? array_initialise(array, &view) : MOTIF_OK;
    if (status == MOTIF_OK)
        *result = array;
    else
        motif_array_release(array);
    return status; // NOLINT(clang-analyzer-unix.Malloc): it cannot follow the reference count
}

motif_status motif_array_wrap(motif_device *device, const motif_view *given,
                              void (*release)(void *context), void *context, motif_array **array) {
    motif_view view;
    TRY(view_complete(given, &view));
    if (!view.data && view_count(&view))
        return error_set(MOTIF_ERROR_VALUE, "the memory to wrap has no address");
    TRY(device_resolve(&device));
    Span span = view_span(&view);
    Allocation *allocation;
    TRY(allocation_wrap(device, (void *)((uintptr_t)view.data + (uintptr_t)span.first),
                        (uint64_t)(span.end - span.first), &allocation));
    motif_status status = array_over(allocation, -span.first, &view, array);
    if (status == MOTIF_OK) {
        allocation->release = release;
        allocation->context = context;
    }
    allocation_release(allocation);
    return status;
}

motif_array *motif_array_retain(motif_array *array) {
    atomic_fetch_add_explicit(&array->references, 1, memory_order_relaxed);
    return array;
}

void motif_array_release(motif_array *array) {
    if (!array || --array->references > 0)
        return;
    allocation_release(array->allocation);
    free(array);
}

motif_device *motif_array_device(const motif_array *array) {
    return array_device(array);
}

const motif_view *motif_array_view(const motif_array *array) {
    return &array->view;
}

Range array_range(const motif_array *array) {
    Span span = view_span(&array->view);
    return allocation_range(array->allocation, array->offset + span.first, span.end - span.first);
}

bool arrays_overlap(const motif_array *a, const motif_array *b) {
    return ranges_overlap(array_range(a), array_range(b));
}

static motif_status derive(motif_array *array, int64_t offset, motif_view *layout,
                           motif_array **view) {
    TRY(view_complete(layout, layout));
    return array_over(array->allocation, array->offset + offset, layout, view);
}

static motif_status check_position(const motif_view *view, uint32_t axis, int64_t index) {
    if (index < 0 || index >= view->shape[axis])
        return error_set(MOTIF_ERROR_INDEX,
                         "index %lld is out of bounds for axis %u, whose length is %lld",
                         (long long)index, axis, (long long)view->shape[axis]);
    return MOTIF_OK;
}

static motif_status check_axis(const motif_view *view, uint32_t axis) {
    if (axis >= view->rank)
        return error_set(MOTIF_ERROR_INDEX, "an array of shape %s has no axis %u",
                         view_shape_label(view).text, axis);
    return MOTIF_OK;
}

// An empty array has no items to move among, so its views stay where it is.
static int64_t offset_along(const motif_view *view, uint32_t axis, int64_t index) {
    return view_count(view) ? index * view->strides[axis] : 0;
}

motif_status motif_array_slice(motif_array *array, uint32_t axis, int64_t start, int64_t count,
                               int64_t step, motif_array **view) {
    motif_view layout = array->view;
    TRY(check_axis(&layout, axis));
    int64_t last = 0;
    if (count < 0 || step == 0 || __builtin_mul_overflow(count - 1, step, &last) ||
        __builtin_add_overflow(start, last, &last))
        return error_set(MOTIF_ERROR_VALUE, "a slice cannot have %lld items that are %lld apart",
                         (long long)count, (long long)step);
    if (count > 0) {
        TRY(check_position(&layout, axis, start));
        TRY(check_position(&layout, axis, last));
    }
    int64_t offset = count ? offset_along(&layout, axis, start) : 0;
    layout.shape[axis] = count;
    layout.strides[axis] *= count > 1 ? step : 1;
    layout.strided = true;
    return derive(array, offset, &layout, view);
}

motif_status motif_array_index(motif_array *array, uint32_t axis, int64_t index,
                               motif_array **view) {
    motif_view layout = array->view;
    TRY(check_axis(&layout, axis));
    TRY(check_position(&layout, axis, index));
    int64_t offset = offset_along(&layout, axis, index);
    for (layout.rank--; axis < layout.rank; axis++) {
        layout.shape[axis] = layout.shape[axis + 1];
        layout.strides[axis] = layout.strides[axis + 1];
    }
    layout.strided = true;
    return derive(array, offset, &layout, view);
}

motif_status motif_array_permute(motif_array *array, const uint32_t *axes, motif_array **view) {
    motif_view layout = array->view;
    uint32_t seen = 0;
    for (uint32_t to = 0; to < layout.rank; to++) {
        uint32_t from = axes ? axes[to] : layout.rank - 1 - to;
        TRY(check_axis(&array->view, from));
        if (seen >> from & 1)
            return error_set(MOTIF_ERROR_VALUE, "axis %u is named twice", from);
        seen |= 1U << from;
        layout.shape[to] = array->view.shape[from];
        layout.strides[to] = array->view.strides[from];
    }
    layout.strided = true;
    return derive(array, 0, &layout, view);
}

// Sets a dense layout of the given shape, working out a length of -1.
static motif_status settle_shape(motif_view *layout, uint32_t rank, const int64_t *shape) {
    const motif_view old = *layout;
    int64_t *open = NULL;
    layout->rank = rank;
    layout->strided = false;
    for (uint32_t axis = 0; axis < rank && axis < MOTIF_MAX_RANK; axis++) {
        bool opens = shape[axis] == -1 && !open;
        layout->shape[axis] = opens ? 1 : shape[axis];
        open = opens ? &layout->shape[axis] : open;
    }
    TRY(view_complete(layout, layout));
    int64_t known = view_count(layout);
    if (open)
        *open = known && view_count(&old) % known == 0 ? view_count(&old) / known : -1;
    if (open ? *open < 0 : known != view_count(&old))
        return error_set(MOTIF_ERROR_VALUE, "cannot reshape %s into %s",
                         view_shape_label(&old).text, view_shape_label(layout).text);
    return view_complete(layout, layout);
}

// Strides can express the new shape if each new axis lies within one evenly spaced stretch of the
// old axes. A plan for copying the array onto itself lists those stretches.
static bool restride(const motif_view *old, motif_view *layout) {
    CopyPlan plan = copy_plan(old, old);
    int64_t left = plan.run / old->item_size, stride = old->item_size;
    for (uint32_t axis = layout->rank; axis-- > 0;) {
        if (left == 1 && plan.rank > 0) {
            left = plan.shape[--plan.rank];
            stride = plan.to[plan.rank];
        }
        if (left % layout->shape[axis] != 0)
            return false;
        layout->strides[axis] = stride;
        stride *= layout->shape[axis];
        left /= layout->shape[axis];
    }
    layout->strided = true;
    return true;
}

motif_status motif_array_reshape(motif_array *array, uint32_t rank, const int64_t *shape,
                                 motif_array **view) {
    motif_view layout = array->view;
    TRY(settle_shape(&layout, rank, shape));
    if (!array->view.strided || restride(&array->view, &layout))
        return derive(array, 0, &layout, view);
    motif_array *copy;
    TRY(motif_array_clone(array, NULL, &copy));
    layout.read_only = false;
    motif_status status = derive(copy, 0, &layout, view);
    motif_array_release(copy);
    return status;
}

motif_status motif_array_reinterpret(motif_array *array, int64_t offset, const motif_view *given,
                                     motif_array **view) {
    motif_view layout;
    TRY(view_complete(given, &layout));
    layout.read_only |= array->view.read_only;
    Span span = view_span(&layout);
    int64_t bytes = (int64_t)array->allocation->tracked.bytes;
    if (offset < -array->offset - span.first || offset > bytes - array->offset - span.end)
        return error_set(MOTIF_ERROR_INDEX, "the view reaches outside the array's %lld bytes",
                         (long long)bytes);
    return derive(array, offset, &layout, view);
}

motif_status motif_array_synchronize(motif_array *array) {
    TRY(array_settle(array, false));
    TRY(deferred_before_wait(array_device(array)));
    return queues_synchronize(array_device(array), array->allocation->tracked.queues);
}

motif_status motif_array_map(motif_array *array, void **data) {
    Allocation *allocation = array->allocation;
    motif_queue *queue;
    TRY(queue_resolve(array_device(array), NULL, &queue));
    TRY(queue_require_running(queue, "map an array within"));
    TRY(array_settle(array, true));
    if (!allocation->memory.mapped && allocation->tracked.bytes)
        return error_set(MOTIF_ERROR_VALUE,
                         "the host cannot reach this array on %s; create it in host memory",
                         array_device(array)->id);
    TRY(motif_array_synchronize(array));
    allocation->exposed = true;
    *data = (void *)((uintptr_t)allocation->memory.mapped + (uintptr_t)array->offset);
    return MOTIF_OK;
}

motif_status motif_array_share(motif_array *array, void **address) {
    Allocation *allocation = array->allocation;
    if (!array_device(array)->info.pointers)
        return error_set(MOTIF_ERROR_VALUE, "arrays on %s have no addresses",
                         array_device(array)->id);
    TRY(array_settle(array, true));
    allocation->exposed = true;
    *address = (void *)(uintptr_t)(allocation->memory.address + (uint64_t)array->offset);
    return MOTIF_OK;
}
