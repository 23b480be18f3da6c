// Sorting and selection.
#include "library/feed.h"

#include "runtime/view.h"

static motif_status begin_sort(Feed *feed, motif_array *keys, bool descending) {
    TRY(feed_read(feed, keys, NULL, false));
    if (feed->view.rank != 1)
        return error_set(MOTIF_ERROR_VALUE, "a sort takes an array of one axis, not of shape %s",
                         view_shape_label(&feed->view).text);
    feed->recipe.form.descending = descending;
    return MOTIF_OK;
}

static motif_status sort(Feed *feed, motif_array *keys, motif_array *values, bool descending,
                         motif_array **sorted_keys, motif_array **sorted_values) {
    TRY(begin_sort(feed, keys, descending));
    if (!values) {
        TRY(feed_add_result(feed, feed->view, feed->view.scalar, sorted_keys));
        return feed_launch(feed, sorted_keys);
    }
    const motif_view *view = motif_array_view(values);
    if (view->scalar == MOTIF_VOID || view->rank != 1 || view->shape[0] != feed->count)
        return error_set(MOTIF_ERROR_VALUE,
                         "a sort of %lld keys takes as many numbers as values, not %s of shape %s",
                         (long long)feed->count, view_type_label(view).text,
                         view_shape_label(view).text);
    feed->recipe.form.payload = view->scalar;
    feed_add(feed, motif_buffer(values));
    TRY(feed_add_result(feed, feed->view, feed->view.scalar, sorted_keys));
    motif_status status = feed_add_result(feed, feed->view, view->scalar, sorted_values);
    return keep_if(status ?: feed_launch(feed, sorted_values), sorted_keys);
}

motif_status motif_sort(motif_array *keys, motif_array *values, bool descending,
                        motif_array **sorted_keys, motif_array **sorted_values) {
    return WITH_FEED(PRIMITIVE_SORT, keys,
                     sort(&feed, keys, values, descending, sorted_keys, sorted_values));
}

static motif_status argsort(Feed *feed, motif_array *keys, bool descending,
                            motif_array **positions) {
    TRY(begin_sort(feed, keys, descending));
    feed->recipe.form.payload = MOTIF_I32;
    feed->recipe.form.numbers_keys = true;
    TRY(feed_add_result(feed, feed->view, MOTIF_I32, positions));
    return feed_launch(feed, positions);
}

motif_status motif_argsort(motif_array *keys, bool descending, motif_array **positions) {
    return WITH_FEED(PRIMITIVE_SORT, keys, argsort(&feed, keys, descending, positions));
}

static motif_status select_into(Feed *feed, int32_t *count) {
    motif_array *found;
    motif_view view = motif_flat(count, MOTIF_I32, 1);
    TRY(feed_add_result(feed, view, MOTIF_I32, &found));
    if (feed->recipe.form.shaped)
        feed_add(feed, motif_int(feed->count));
    TRY(feed_launch(feed, &found));
    motif_status status = motif_array_read(found, &view, NULL);
    motif_array_release(found);
    return status;
}

// The result is the start of an array with room for every element, unless that wastes most of it.
static motif_status trim(motif_array *all, int64_t count, motif_array **result) {
    motif_array *start;
    TRY(motif_array_slice(all, 0, 0, count, 1, &start));
    *result = start;
    if (count >= motif_array_view(all)->shape[0] / 4)
        return MOTIF_OK;
    motif_status status = motif_array_clone(start, NULL, result);
    motif_array_release(start);
    return status;
}

static motif_status select_elements(Feed *feed, motif_array *array, motif_array *mask,
                                    motif_array **result) {
    motif_array *all;
    int32_t count = 0;
    TRY(feed_read(feed, array, mask, true));
    feed->recipe.form.result = MOTIF_I32;
    TRY(feed_add_result(feed, (motif_view){.rank = 1, .shape = {feed->count}}, feed->view.scalar,
                        &all));
    motif_status status = feed->count ? select_into(feed, &count) : MOTIF_OK;
    status = status ?: trim(all, count, result);
    motif_array_release(all);
    return status;
}

motif_status motif_select(motif_array *array, motif_array *mask, motif_array **result) {
    return WITH_FEED(PRIMITIVE_SELECT, array, select_elements(&feed, array, mask, result));
}
