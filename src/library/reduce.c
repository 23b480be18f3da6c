// Reductions and scans: checking the operator, and the shape and type of the result.
#include "library/feed.h"

#include "base/scalar.h"
#include "runtime/view.h"

#include <math.h>
#include <string.h>

// Drops the last axis of the feed's view, if that holds an item's components.
static motif_status take_components(Feed *feed, uint32_t components) {
    motif_view *view = &feed->view;
    feed->recipe.form.components = components ?: 1;
    if (components <= 1)
        return MOTIF_OK;
    if (components > 4 || !view->rank || view->shape[view->rank - 1] != components ||
        view->scalar == MOTIF_BOOL)
        return error_set(MOTIF_ERROR_VALUE,
                         "an operator on vectors of %u needs 2, 3 or 4 numbers along the last "
                         "axis, and the shape is %s",
                         components, view_shape_label(view).text);
    view->rank--;
    feed->count /= components;
    return MOTIF_OK;
}

static motif_status begin(Feed *feed, motif_array *array, const motif_operator *op) {
    TRY(feed_read(feed, array, NULL, !op->function));
    Operation operation = op->function ? OPERATION_USER : operation_named(op->op ?: "sum");
    feed->recipe.form.operation = operation;
    if (operation == OPERATION_USER) {
        feed->recipe.user = *op;
        return take_components(feed, op->components);
    }
    if (op->components > 1)
        return error_set(
            MOTIF_ERROR_VALUE,
            "'%s' takes numbers, not vectors; reduce along an axis, or write the operator",
            op->op ?: "sum");
    feed->recipe.user.identity = operation < OPERATION_MEAN ? op->identity : NULL;
    if (operation >= OPERATION_MEAN && feed->recipe.form.primitive == PRIMITIVE_SCAN)
        return error_set(MOTIF_ERROR_VALUE, "there is no scan by '%s'", op->op);
    if (operation >= OPERATION_AND && operation <= OPERATION_XOR &&
        scalar_is_float(feed->view.scalar))
        return error_set(MOTIF_ERROR_TYPE, "'%s' takes integers or bools, not %s", op->op,
                         scalar_name(feed->view.scalar));
    return MOTIF_OK;
}

static motif_scalar result_of(const Recipe *recipe) {
    motif_scalar element = recipe->form.element;
    bool real = scalar_is_float(element);
    switch (recipe->form.operation) {
    case OPERATION_ARGMIN:
    case OPERATION_ARGMAX: return MOTIF_I32;
    case OPERATION_MEAN: return real ? element : scalar_size(element) == 8 ? MOTIF_F64 : MOTIF_F32;
    case OPERATION_SUM:
        if (!real && recipe->form.primitive == PRIMITIVE_REDUCE)
            return scalar_integer(8, scalar_is_signed(number_for(element)));
        return real ? element : number_for(element);
    case OPERATION_PROD: return real ? element : number_for(element);
    default: return element;
    }
}

// The components go back after the axes of `view`.
static motif_status add_result(Feed *feed, motif_view view, motif_array **result) {
    Recipe *recipe = &feed->recipe;
    if (recipe->form.components > 1)
        view.shape[view.rank++] = recipe->form.components;
    recipe->form.result = result_of(recipe);
    return feed_add_result(feed, view, recipe->form.result, result);
}

// What no items at all combine to, if there is such a thing.
static bool find_identity(const Recipe *recipe, uint64_t *identity) {
    motif_scalar scalar = recipe->form.result;
    bool real = scalar_is_float(scalar), scans = recipe->form.primitive == PRIMITIVE_SCAN;
    if (recipe->user.identity) {
        *identity = scalar_load(recipe->form.element, recipe->user.identity);
        return true;
    }
    switch (recipe->form.operation) {
    case OPERATION_PROD: *identity = real ? float_to_bits(scalar, 1) : 1; return true;
    case OPERATION_AND: *identity = scalar_wrap(scalar, UINT64_MAX); return true;
    case OPERATION_MEAN: *identity = float_to_bits(scalar, NAN); return true;
    case OPERATION_MIN:
        *identity = real ? float_to_bits(scalar, INFINITY) : scalar_highest(scalar);
        return scans;
    case OPERATION_MAX:
        *identity = real ? float_to_bits(scalar, -INFINITY) : scalar_lowest(scalar);
        return scans;
    default: *identity = 0; return recipe->form.operation < OPERATION_MEAN;
    }
}

// Sets the first `count` items of a result.
static motif_status fill_with_identity(const Recipe *recipe, motif_array *result, int64_t count) {
    uint64_t identity;
    if (!find_identity(recipe, &identity))
        return error_set(MOTIF_ERROR_VALUE, "%s, and this operator has no identity",
                         recipe->form.primitive == PRIMITIVE_SCAN
                             ? "an exclusive scan starts with the identity"
                             : "there is nothing to reduce");
    motif_view items = {.item_size =
                            scalar_size(recipe->form.result) * (recipe->form.components ?: 1),
                        .rank = 1,
                        .shape = {count}};
    motif_array *first;
    TRY(motif_array_reinterpret(result, 0, &items, &first));
    motif_status status =
        motif_array_fill(first, recipe->form.components ? recipe->user.identity : &identity, NULL);
    motif_array_release(first);
    return status;
}

// Sees the items as (outer, length, inner) around an axis, and takes that axis out of the view.
static motif_status split(Feed *feed, int32_t axis, int64_t *sizes) {
    motif_view *view = &feed->view;
    int32_t rank = (int32_t)view->rank;
    sizes[0] = sizes[2] = 1;
    sizes[1] = feed->count;
    view->rank = 0;
    if (axis == MOTIF_ALL_AXES)
        return MOTIF_OK;
    if (axis < -rank || axis >= rank)
        return error_set(MOTIF_ERROR_VALUE, "an array of %d axes has no axis %d", rank, axis);
    axis += axis < 0 ? rank : 0;
    sizes[1] = view->shape[axis];
    for (int32_t i = 0; i < rank; i++)
        if (i != axis)
            sizes[i < axis ? 0 : 2] *= view->shape[view->rank++] = view->shape[i];
    return MOTIF_OK;
}

static motif_status reduce(Feed *feed, motif_array *array, const motif_operator *op, int32_t axis,
                           motif_array **result) {
    int64_t sizes[3];
    TRY(begin(feed, array, op ?: &(motif_operator){0}));
    TRY(split(feed, axis, sizes));
    TRY(add_result(feed, feed->view, result));
    if (feed->count == 0)
        return sizes[1] ? MOTIF_OK
                        : keep_if(fill_with_identity(&feed->recipe, *result, sizes[0] * sizes[2]),
                                  result);
    feed->recipe.form.shaped |= sizes[1] != feed->count;
    for (size_t i = 0; feed->recipe.form.shaped && i < COUNT_OF(sizes); i++)
        feed_add(feed, motif_int(sizes[i]));
    return feed_launch(feed, result);
}

motif_status motif_reduce(motif_array *array, const motif_operator *op, int32_t axis,
                          motif_array **result) {
    return WITH_FEED(PRIMITIVE_REDUCE, array, reduce(&feed, array, op, axis, result));
}

static motif_status scan(Feed *feed, motif_array *array, const motif_operator *op, bool exclusive,
                         motif_array **result) {
    TRY(begin(feed, array, op ?: &(motif_operator){0}));
    TRY(add_result(feed, (motif_view){.rank = 1, .shape = {feed->count}}, result));
    if (feed->count == 0)
        return MOTIF_OK;
    feed->recipe.form.exclusive = exclusive;
    if (feed->recipe.form.shaped)
        feed_add(feed, motif_int(feed->count));
    TRY(feed_launch(feed, result));
    // The kernels' own identity serves, unless the result's type is narrower than they compute in.
    bool started = feed->recipe.form.operation != OPERATION_USER && !feed->recipe.user.identity &&
                   scalar_size(feed->recipe.form.result) >= 4;
    return exclusive && !started ? keep_if(fill_with_identity(&feed->recipe, *result, 1), result)
                                 : MOTIF_OK;
}

motif_status motif_scan(motif_array *array, const motif_operator *op, bool exclusive,
                        motif_array **result) {
    return WITH_FEED(PRIMITIVE_SCAN, array, scan(&feed, array, op, exclusive, result));
}
