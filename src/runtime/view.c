#include "runtime/view.h"

#include "base/integer.h"
#include "base/scalar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Far beyond any memory, and small enough that sums of spans and offsets cannot overflow.
static const int64_t max_bytes = (int64_t)1 << 56;

static bool product_fits(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product) && *product <= max_bytes &&
           *product >= -max_bytes;
}

static motif_status check_item_size(const motif_view *view) {
    if (view->scalar == MOTIF_VOID && view->item_size == 0)
        return error_set(MOTIF_ERROR_TYPE, "an array needs a scalar type or an item size");
    if (view->scalar && view->item_size && view->item_size != scalar_size(view->scalar))
        return error_set(MOTIF_ERROR_TYPE, "an item of %s is not %u bytes long",
                         scalar_name(view->scalar), view->item_size);
    return MOTIF_OK;
}

motif_status view_complete(const motif_view *given, motif_view *view) {
    if ((unsigned)given->scalar >= MOTIF_SCALAR_COUNT)
        return error_set(MOTIF_ERROR_TYPE, "%d is not a scalar type", (int)given->scalar);
    if (given->rank > MOTIF_MAX_RANK)
        return error_set(MOTIF_ERROR_VALUE, "an array can have at most %d axes, not %u",
                         MOTIF_MAX_RANK, given->rank);
    TRY(check_item_size(given));
    *view = *given;
    if (view->scalar)
        view->item_size = scalar_size(view->scalar);
    bool has_strides = view->strided, empty = false;
    view->strided = false;
    int64_t dense = view->item_size, reach;
    for (uint32_t axis = view->rank; axis-- > 0;) {
        int64_t length = view->shape[axis];
        if (length < 0)
            return error_set(MOTIF_ERROR_VALUE, "the shape %s has a negative length",
                             view_shape_label(view).text);
        if (!has_strides || length <= 1)
            view->strides[axis] = dense;
        view->strided |= view->strides[axis] != dense;
        empty |= length == 0;
        if (!product_fits(dense, max_of(length, 1), &dense) ||
            !product_fits(view->strides[axis], length, &reach))
            return error_set(MOTIF_ERROR_MEMORY, "an array of shape %s is too large",
                             view_shape_label(view).text);
    }
    if (empty && view->strided) {
        view->strided = false;
        return view_complete(view, view);
    }
    return MOTIF_OK;
}

motif_view view_dense(const motif_view *view, void *data) {
    motif_view dense = *view;
    dense.data = data;
    dense.strided = dense.read_only = false;
    view_complete(&dense, &dense);
    return dense;
}

int64_t view_count(const motif_view *view) {
    int64_t count = 1;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        count *= view->shape[axis];
    return count;
}

int64_t view_bytes(const motif_view *view) {
    return view_count(view) * view->item_size;
}

Span view_span(const motif_view *view) {
    if (!view->strided)
        return (Span){0, view_bytes(view)};
    Span span = {0, view->item_size};
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        int64_t reach = (view->shape[axis] - 1) * view->strides[axis];
        *(reach < 0 ? &span.first : &span.end) += reach;
    }
    return span;
}

// No item repeats if each axis steps over all that the finer axes cover.
bool view_repeats(const motif_view *view) {
    for (uint32_t axis = 0; view->strided && axis < view->rank; axis++) {
        int64_t step = llabs(view->strides[axis]), covered = view->item_size;
        for (uint32_t other = 0; other < view->rank; other++)
            if (other != axis && llabs(view->strides[other]) <= step)
                covered += (view->shape[other] - 1) * llabs(view->strides[other]);
        if (view->shape[axis] > 1 && step < covered)
            return true;
    }
    return false;
}

bool view_even_stride(const motif_view *view, int64_t *stride) {
    *stride = view->item_size;
    int64_t count = 1, expected;
    for (uint32_t axis = view->rank; view->strided && axis-- > 0;) {
        if (view->shape[axis] == 1)
            continue;
        if (count == 1)
            *stride = view->strides[axis];
        else if (!product_fits(*stride, count, &expected) || view->strides[axis] != expected)
            return false;
        count *= view->shape[axis];
    }
    return true;
}

bool views_overlap(const motif_view *a, const motif_view *b) {
    Span of_a = view_span(a), of_b = view_span(b);
    int64_t apart = (int64_t)((uint64_t)(uintptr_t)b->data - (uintptr_t)a->data);
    return of_a.end > of_a.first && of_b.end > of_b.first && apart < of_a.end - of_b.first &&
           apart > of_a.first - of_b.end;
}

Label view_shape_label(const motif_view *view) {
    Label label = {"("};
    size_t size = 1;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        size += (size_t)snprintf(label.text + size, sizeof label.text - size, "%s%lld",
                                 axis ? ", " : "", (long long)view->shape[axis]);
    snprintf(label.text + size, sizeof label.text - size, "%s", view->rank == 1 ? ",)" : ")");
    return label;
}

Label view_type_label(const motif_view *view) {
    Label label;
    if (view->scalar)
        snprintf(label.text, sizeof label.text, "%s", scalar_name(view->scalar));
    else
        snprintf(label.text, sizeof label.text, "%u-byte records", view->item_size);
    return label;
}

bool same_shape(const motif_view *a, const motif_view *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static motif_status shape_like(motif_view *flat, const motif_view *shaped) {
    int64_t stride = flat->strides[0];
    flat->rank = shaped->rank;
    for (uint32_t axis = shaped->rank; axis-- > 0;) {
        flat->shape[axis] = shaped->shape[axis];
        flat->strides[axis] = stride;
        stride *= shaped->shape[axis];
    }
    return view_complete(flat, flat);
}

motif_status views_match(motif_view *to, motif_view *from) {
    if (to->scalar != from->scalar || to->item_size != from->item_size)
        return error_set(MOTIF_ERROR_TYPE, "cannot copy %s into an array of %s",
                         view_type_label(from).text, view_type_label(to).text);
    if (to->read_only)
        return error_set(MOTIF_ERROR_VALUE, "cannot copy into a read-only array");
    if (same_shape(to, from))
        return MOTIF_OK;
    if (view_count(to) != view_count(from) || (to->rank != 1 && from->rank != 1))
        return error_set(MOTIF_ERROR_VALUE, "cannot copy shape %s into shape %s",
                         view_shape_label(from).text, view_shape_label(to).text);
    return to->rank == 1 ? shape_like(to, from) : shape_like(from, to);
}
