// An array is a view into an allocation.
#pragma once

#include "runtime/allocation.h"
#include "runtime/view.h"

#include <motif/image.h>

// All zeros for an array that is not an image's.
typedef struct {
    motif_format format;
    motif_image_kind kind;
    uint32_t levels;
} ImageForm;

struct motif_array {
    _Atomic uint32_t references;
    Allocation *allocation;
    int64_t offset; // of the first element, in bytes
    motif_view view;
    ImageForm image;
};

static inline motif_device *array_device(const motif_array *array) {
    return array->allocation->tracked.device;
}

// A view that lives in the caller's variable and borrows the allocation, for calls that do not keep
// it. `layout` is complete and within the allocation; its `data` is ignored.
motif_array array_borrow(Allocation *allocation, int64_t offset, const motif_view *layout);
// The same as an array of its own.
motif_status array_over(Allocation *allocation, int64_t offset, const motif_view *layout,
                        motif_array **result);
// Borrows all of a settled array. Unlike a once lazy array's own view, this one has an address.
static inline motif_array array_borrow_all(const motif_array *array) {
    return array_borrow(array->allocation, array->offset, &array->view);
}
// A new dense array of `like`'s type and shape, with unspecified contents.
motif_status array_like(motif_device *device, const motif_view *like, motif_array **array);

// Gives a new array its items, or zeros if they have no address. It is never recorded, and it
// waits, so that any queue may use the array next.
motif_status array_initialise(motif_array *array, const motif_view *items);

// The bytes that hold every item.
Range array_range(const motif_array *array);
bool arrays_overlap(const motif_array *a, const motif_array *b);

// Like motif_array_read(), but it leaves a kernel's fault for the queue's next wait. The views have
// one shape.
motif_status array_download(motif_array *array, const motif_view *to, motif_queue *queue);
// Copies between arrays of one shape on the queue's device, which are not empty and do not overlap.
motif_status array_copy_apart(motif_array *to, motif_array *from, motif_queue *queue);
