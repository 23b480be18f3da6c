#include "library/feed.h"

#include "library/expression.h"

#include <string.h>

// The arguments are too many to clear at each call.
void feed_begin(Feed *feed, Primitive primitive, const motif_array *like) {
    memset(feed, 0, offsetof(Feed, arguments));
    fusion_begin();
    feed->view = like->view;
    feed->device = array_device(like);
    feed->count = view_count(&feed->view);
    feed->recipe.form.primitive = primitive;
    feed->recipe.form.element = feed->view.scalar;
}

void feed_end(Feed *feed) {
    for (uint32_t i = 0; i < feed->held_count; i++)
        motif_array_release(feed->held[i]);
    arena_release(&feed->arena);
    fusion_end();
}

uint32_t feed_input(Feed *feed, Input input, motif_argument argument) {
    feed->recipe.form.inputs[feed->recipe.form.input_count] = input;
    feed_add(feed, argument);
    return feed->recipe.form.input_count++;
}

motif_status check_count(const char *what, const motif_view *view) {
    if (view_count(view) > INT32_MAX)
        return error_set(MOTIF_ERROR_VALUE, "%s of shape %s is over the limit of %d elements", what,
                         view_shape_label(view).text, INT32_MAX);
    return MOTIF_OK;
}

static motif_status check_mask(const Feed *feed, const motif_view *mask) {
    if (mask->scalar != MOTIF_BOOL)
        return error_set(MOTIF_ERROR_TYPE, "a mask is an array of bool, not of %s",
                         view_type_label(mask).text);
    if (!same_shape(mask, &feed->view))
        return error_set(MOTIF_ERROR_VALUE, "the mask has shape %s, and the array %s",
                         view_shape_label(mask).text, view_shape_label(&feed->view).text);
    return MOTIF_OK;
}

static bool is_plain(const motif_array *array) {
    return !array || (!array->allocation->pending && !array->view.strided);
}

// Leaves the feed as it was if the two do not fit in one expression.
static motif_status read_fused(Feed *feed, motif_array *array, motif_array *mask) {
    Expression expression;
    int element, chosen = -1;
    expression_begin(&expression, feed->device);
    motif_status status = expression_take(&expression, array, true, NULL, &element);
    if (status == MOTIF_OK && mask)
        status = expression_take(&expression, mask, true, NULL, &chosen);
    if (status == MOTIF_OK && element >= 0 && (!mask || chosen >= 0))
        status = expression_feed(&expression, element, chosen, feed);
    expression_release(&expression);
    return status;
}

motif_status feed_read(Feed *feed, motif_array *array, motif_array *mask, bool may_fuse) {
    if (feed->view.scalar == MOTIF_VOID)
        return error_set(MOTIF_ERROR_TYPE, "a primitive takes an array of numbers, not of records");
    TRY(check_count("an input", &feed->view));
    if (mask)
        TRY(check_mask(feed, &mask->view));
    if (may_fuse && feed->count && !(is_plain(array) && is_plain(mask)))
        TRY(read_fused(feed, array, mask));
    if (feed->recipe.element)
        return MOTIF_OK;
    feed_input(feed, (Input){feed->view.scalar, true}, motif_buffer(array));
    if (mask) {
        feed_input(feed, (Input){MOTIF_BOOL, true}, motif_buffer(mask));
        feed->recipe.mask = "return in1[i];";
    }
    return MOTIF_OK;
}

void feed_add(Feed *feed, motif_argument argument) {
    feed->arguments[feed->argument_count++] = argument;
}

motif_view shaped_like(const motif_view *like, motif_scalar scalar) {
    motif_view view = {.scalar = scalar, .rank = like->rank};
    memcpy(view.shape, like->shape, sizeof view.shape);
    return view;
}

motif_status feed_add_result(Feed *feed, motif_view like, motif_scalar scalar,
                             motif_array **result) {
    motif_view view = shaped_like(&like, scalar);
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
