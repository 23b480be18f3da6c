// Strided copies and fills within one device. A few long runs are copy commands; many short ones
// are a kernel, which the optimiser tiles like any other.
#include "runtime/array.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "runtime/builtin.h"
#include "runtime/deferred.h"
#include "runtime/recording.h"

#include <string.h>

enum {
    FEW_RUNS = 64,
    KERNEL_RANK = 3,
    SEED_BYTES = 4096,
    LONG_FILL = 1 << 20,
    LONG_COPY = 1 << 22
};

static motif_status copy_bytes(const motif_array *to, int64_t to_offset, const motif_array *from,
                               int64_t from_offset, int64_t bytes, motif_queue *queue) {
    Command command = {
        COMMAND_COPY,
        .copy = {allocation_range(from->allocation, from->offset + from_offset, bytes),
                 allocation_range(to->allocation, to->offset + to_offset, bytes)}};
    return queue_submit(queue, &command, NULL);
}

static motif_status copy_by_commands(const CopyPlan *plan, motif_array *to, motif_array *from,
                                     motif_queue *queue) {
    CopyCursor at = {0};
    do
        TRY(copy_bytes(to, at.to, from, at.from, plan->run, queue));
    while (copy_advance(plan, plan->rank, &at));
    return MOTIF_OK;
}

// The widest unsigned type, up to 32 bits, that every address and run is a multiple of.
static motif_scalar word_for(const CopyPlan *plan, const motif_array *to, const motif_array *from) {
    uint64_t bits = 4 | (uint64_t)plan->run | array_range(to).address | array_range(from).address;
    for (uint32_t axis = 0; axis < plan->rank; axis++)
        bits |= (uint64_t)(plan->to[axis] | plan->from[axis]);
    return scalar_integer(1U << __builtin_ctzll(bits), false);
}

// The plan's axes from `outer` on, and the words of a run if there are several, as three axes.
static motif_view inner_view(const CopyPlan *plan, uint32_t outer, const int64_t *strides,
                             motif_scalar word) {
    motif_view view = {.scalar = word, .rank = KERNEL_RANK, .strided = true, .shape = {1, 1, 1}};
    uint32_t axis = KERNEL_RANK;
    if (plan->run > scalar_size(word)) {
        view.shape[--axis] = plan->run / scalar_size(word);
        view.strides[axis] = scalar_size(word);
    }
    for (uint32_t from = plan->rank; from-- > outer;) {
        view.shape[--axis] = plan->shape[from];
        view.strides[axis] = strides[from];
    }
    view_complete(&view, &view);
    return view;
}

static motif_status copy_by_kernel(motif_kernel *kernel, const CopyPlan *plan, motif_array *to,
                                   motif_array *from, motif_queue *queue) {
    motif_scalar word = word_for(plan, to, from);
    uint32_t outer = max_of(0, (int64_t)plan->rank + (plan->run > scalar_size(word)) - KERNEL_RANK);
    motif_view to_view = inner_view(plan, outer, plan->to, word);
    motif_view from_view = inner_view(plan, outer, plan->from, word);
    motif_launch_config config = {.grid_rank = KERNEL_RANK,
                                  .grid = {to_view.shape[2], to_view.shape[1], to_view.shape[0]},
                                  .queue = queue};
    CopyCursor at = {0};
    do {
        motif_array into = array_borrow(to->allocation, to->offset + at.to, &to_view);
        motif_array out_of = array_borrow(from->allocation, from->offset + at.from, &from_view);
        motif_argument arguments[] = {motif_buffer(&into), motif_buffer(&out_of)};
        TRY(motif_launch(kernel, arguments, 2, &config));
    } while (copy_advance(plan, outer, &at));
    return MOTIF_OK;
}

motif_status array_copy_apart(motif_array *to, motif_array *from, motif_queue *queue) {
    CopyPlan plan = copy_plan(&to->view, &from->view);
    if (plan.rank > 0 && queue->device->info.host && !queue->recording) {
        motif_array into = array_borrow_all(to), out_of = array_borrow_all(from);
        return view_copy(&into.view, &out_of.view);
    }
    uint64_t words = max_of((int64_t)array_range(to).bytes, (int64_t)array_range(from).bytes) /
                     scalar_size(word_for(&plan, to, from));
    motif_kernel *kernel = NULL;
    int64_t bytes = view_bytes(&to->view);
    bool slow = queue->device->details.copies_slowly && bytes >= LONG_COPY;
    if ((slow || bytes / plan.run > FEW_RUNS) && words <= INT32_MAX)
        TRY(builtin_kernel("copy", &kernel));
    return kernel ? copy_by_kernel(kernel, &plan, to, from, queue)
                  : copy_by_commands(&plan, to, from, queue);
}

// The first `count` items of a dense array, all equal to `item`.
static motif_status write_repeated(motif_array *array, const void *item, int64_t count,
                                   motif_queue *queue) {
    motif_view items = array->view;
    items.data = (void *)item;
    items.rank = 1;
    items.shape[0] = count;
    items.strides[0] = 0;
    items.strided = true;
    motif_view layout = view_dense(&items, NULL);
    motif_array start = array_borrow(array->allocation, array->offset, &layout);
    return motif_array_write(&start, &items, queue);
}

// Back ends fill only with a byte, so a few items are written and then doubled.
static motif_status fill_by_doubling(motif_array *array, const void *item, motif_queue *queue) {
    int64_t count = view_count(&array->view), size = array->view.item_size;
    int64_t done = min_of(count, divide_up(SEED_BYTES, size));
    TRY(write_repeated(array, item, done, queue));
    for (; done < count; done *= 2)
        TRY(copy_bytes(array, done * size, array, 0, min_of(done, count - done) * size, queue));
    return MOTIF_OK;
}

static bool is_one_byte(const uint8_t *item, const motif_view *view) {
    return !item || memcmp(item, item + 1, view->item_size - 1) == 0;
}

static motif_status fill_dense(motif_array *array, const uint8_t *item, motif_queue *queue) {
    if (!is_one_byte(item, &array->view))
        return fill_by_doubling(array, item, queue);
    Command command = {COMMAND_FILL, .fill = {array_range(array), item ? *item : 0}};
    return queue_submit(queue, &command, NULL);
}

// Copies from one filled row or item, which is broadcast over the other axes.
static motif_status fill_by_copy(motif_array *array, const void *item, motif_queue *queue) {
    motif_view layout = array->view;
    uint32_t last = layout.rank - 1;
    bool dense_rows = layout.strided && layout.strides[last] == layout.item_size;
    motif_view row = {.scalar = layout.scalar,
                      .item_size = layout.item_size,
                      .rank = 1,
                      .shape = {dense_rows ? layout.shape[last] : 1}};
    motif_array *seed;
    TRY(array_like(queue->device, &row, &seed));
    layout.strided = true;
    memset(layout.strides, 0, sizeof layout.strides);
    layout.strides[last] = dense_rows ? layout.item_size : 0;
    view_complete(&layout, &layout);
    motif_array broadcast = array_borrow(seed->allocation, 0, &layout);
    motif_status status = fill_dense(seed, item, queue);
    if (status == MOTIF_OK)
        status = array_copy_apart(array, &broadcast, queue);
    motif_array_release(seed);
    return status;
}

motif_status motif_array_fill(motif_array *array, const void *item, motif_queue *queue) {
    TRY(array_settle(array, true));
    if (array->view.read_only)
        return error_set(MOTIF_ERROR_VALUE, "cannot fill a read-only array");
    TRY(queue_resolve(array_device(array), queue, &queue));
    if (view_count(&array->view) == 0)
        return MOTIF_OK;
    if (recording_wants_call(queue)) {
        motif_array items = array_borrow_all(array);
        const motif_argument arguments[] = {motif_buffer(&items),
                                            motif_bytes(item, items.view.item_size)};
        return recording_call(queue, &(Call){CALL_FILL, arguments, item ? 2 : 1});
    }
    // On a GPU one kernel is several times faster than doubling.
    const motif_view *view = &array->view;
    motif_kernel *kernel = NULL;
    if (!queue->device->info.host && !is_one_byte(item, view) && view->item_size <= 4 &&
        view_bytes(view) >= LONG_FILL && view_bytes(view) <= INT32_MAX)
        TRY(builtin_kernel("copy", &kernel));
    return view->strided || kernel ? fill_by_copy(array, item, queue)
                                   : fill_dense(array, item, queue);
}
