// Arrays: shaped, strided views of a device's memory. An array's shape never changes. Views of one
// allocation share it, and it lasts until the last of them is released.
#ifndef MOTIF_ARRAY_H
#define MOTIF_ARRAY_H

#include <motif/queue.h>

typedef struct motif_array motif_array;

// Where an array's items lie. Element [i, j] is at data + i * strides[0] + j * strides[1].
typedef struct motif_view {
    void *data;
    motif_scalar scalar; // MOTIF_VOID for records, such as structs
    uint32_t item_size;  // of a record, in bytes; 0 for a scalar's own size
    uint32_t rank;
    bool strided; // if not, `strides` is ignored and the items are dense, in row-major order
    bool read_only;
    int64_t shape[MOTIF_MAX_RANK];
    int64_t strides[MOTIF_MAX_RANK]; // in bytes, of any sign
} motif_view;

// A view of `count` scalars in a row.
static inline motif_view motif_flat(const void *data, motif_scalar scalar, int64_t count) {
    motif_view view = {(void *)data, scalar, 0, 1, false, false, {count}, {0}};
    return view;
}

typedef enum motif_memory {
    MOTIF_MEMORY_DEVICE, // the fastest for kernels
    MOTIF_MEMORY_HOST    // pinned and mapped: the host and kernels can both reach it
} motif_memory;

// A dense array with the type and shape of `like`, on `device` or else the default one. If
// `like->data` is set, those host items are copied in; if not, its contents are unspecified.
MOTIF_API motif_status motif_array_create(motif_device *device, const motif_view *like,
                                          motif_memory memory, motif_array **array);
// An array over memory that Motif does not own, on a device that has `pointers`. `release` may be
// NULL. It is called once, from any thread, when no array or queued work uses the memory; it is not
// called if this fails.
MOTIF_API motif_status motif_array_wrap(motif_device *device, const motif_view *view,
                                        void (*release)(void *context), void *context,
                                        motif_array **array);
MOTIF_API motif_array *motif_array_retain(motif_array *array);
MOTIF_API void motif_array_release(motif_array *array);

MOTIF_API motif_device *motif_array_device(const motif_array *array);
// `item_size` and `strides` are always filled in, and `strided` is false if it is dense. `data` is
// the device's address if the device has `pointers`, and is NULL otherwise, or for a lazy array.
MOTIF_API const motif_view *motif_array_view(const motif_array *array);

// Views. Indices count from 0, and one out of range is a MOTIF_ERROR_INDEX.

// Keeps `count` positions of an axis, from `start`, `step` apart. The step may be negative.
MOTIF_API motif_status motif_array_slice(motif_array *array, uint32_t axis, int64_t start,
                                         int64_t count, int64_t step, motif_array **view);
// Keeps one position, and drops the axis.
MOTIF_API motif_status motif_array_index(motif_array *array, uint32_t axis, int64_t index,
                                         motif_array **view);
// The view's axis N is the array's axes[N]. NULL reverses them.
MOTIF_API motif_status motif_array_permute(motif_array *array, const uint32_t *axes,
                                           motif_array **view);
// One length may be -1. Where strides cannot express the new shape, the result is a copy.
MOTIF_API motif_status motif_array_reshape(motif_array *array, uint32_t rank, const int64_t *shape,
                                           motif_array **view);
// Any type, shape and strides within the array's allocation, from `offset` bytes after the array's
// first element. `layout->data` is ignored.
MOTIF_API motif_status motif_array_reinterpret(motif_array *array, int64_t offset,
                                               const motif_view *layout, motif_array **view);

// Transfers. Both sides have one type, and either one shape or, if one is flat, one number of
// items. Slice an array to reach a part of it. Only the items are written, never the gaps between.

// The host's items may change as soon as this returns.
MOTIF_API motif_status motif_array_write(motif_array *array, const motif_view *from,
                                         motif_queue *queue);
// Waits, and reports a kernel's fault if there was one. With no queue, it follows the work of every
// queue that has used the array.
MOTIF_API motif_status motif_array_read(motif_array *array, const motif_view *to,
                                        motif_queue *queue);
// The arrays may overlap, and may be on different devices.
MOTIF_API motif_status motif_array_copy(motif_array *to, motif_array *from, motif_queue *queue);
// A new dense array with the same contents, on `device` or else on the array's own.
MOTIF_API motif_status motif_array_clone(motif_array *array, motif_device *device,
                                         motif_array **clone);
// Sets every item to the `item_size` bytes at `item`, or to zero if that is NULL.
MOTIF_API motif_status motif_array_fill(motif_array *array, const void *item, motif_queue *queue);

// Waits for every queue that has used the array.
MOTIF_API motif_status motif_array_synchronize(motif_array *array);
// Waits likewise, and gives the first element's host address, which lasts as the array does. The
// array must be in MOTIF_MEMORY_HOST or on a host device.
MOTIF_API motif_status motif_array_map(motif_array *array, void **data);
// The first element's address on a device that has `pointers`, for code outside Motif to read or
// write in the order of the array's queue. Lazy operations on the array are then done at once.
MOTIF_API motif_status motif_array_share(motif_array *array, void **address);

#endif
