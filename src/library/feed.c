#include "library/feed.h"

#include "runtime/view.h"

#include <string.h>

static void add_input(Feed *feed, motif_array *array) {
    Recipe *recipe = &feed->recipe;
    recipe->form.inputs[recipe->form.input_count++] =
        (Input){motif_array_view(array)->scalar, true};
    feed_add(feed, motif_buffer(array));
}

motif_status feed_begin(Feed *feed, Primitive primitive, motif_array *array) {
    feed->view = *motif_array_view(array);
    feed->device = motif_array_device(array);
    feed->count = view_count(&feed->view);
    feed->argument_count = 0;
    feed->recipe = (Recipe){{primitive, .element = feed->view.scalar}};
    if (feed->view.scalar == MOTIF_VOID)
        return error_set(MOTIF_ERROR_TYPE, "a primitive takes an array of numbers, not of records");
    add_input(feed, array);
    return MOTIF_OK;
}

motif_status feed_mask(Feed *feed, motif_array *mask) {
    const motif_view *view = motif_array_view(mask);
    if (view->scalar != MOTIF_BOOL)
        return error_set(MOTIF_ERROR_TYPE, "a mask is an array of bool, not of %s",
                         view_type_label(view).text);
    if (view->rank != feed->view.rank ||
        memcmp(view->shape, feed->view.shape, view->rank * sizeof *view->shape) != 0)
        return error_set(MOTIF_ERROR_VALUE, "the mask has shape %s, and the array %s",
                         view_shape_label(view).text, view_shape_label(&feed->view).text);
    add_input(feed, mask);
    feed->recipe.mask = "return in1[i];";
    return MOTIF_OK;
}

void feed_add(Feed *feed, motif_argument argument) {
    feed->arguments[feed->argument_count++] = argument;
}

motif_status feed_add_result(Feed *feed, motif_view like, motif_scalar scalar,
                             motif_array **result) {
    motif_view view = {.scalar = scalar, .rank = like.rank};
    memcpy(view.shape, like.shape, sizeof view.shape);
    TRY(motif_array_create(feed->device, &view, MOTIF_MEMORY_DEVICE, result));
    feed_add(feed, motif_buffer(*result));
    return MOTIF_OK;
}

motif_status keep_if(motif_status status, motif_array **result) {
    if (status != MOTIF_OK) {
        motif_array_release(*result);
        *result = NULL;
    }
    return status;
}

motif_status feed_launch(Feed *feed, motif_array **result) {
    return keep_if(
        recipe_launch(&feed->recipe, feed->device, feed->arguments, feed->argument_count), result);
}
