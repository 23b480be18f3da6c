// Matrix products. NumPy's rules for vectors and batches reduce both operands to stacks of matrices
// that are dense along one axis, which the kernels read in place. Any other layout is copied first.
#include "library/expression.h"

#include "base/integer.h"
#include "base/scalar.h"
#include "base/setting.h"

// An operand with a unit axis added to a vector, and broadcast over the product's batch axes.
static motif_view as_stack(const motif_view *view, int side, const motif_view *batch) {
    motif_view stack = *view;
    uint32_t own = view->rank > 2 ? view->rank - 2 : 0, rank = batch->rank;
    stack.rank = rank + 2;
    stack.strided = true;
    for (uint32_t axis = 0; axis < rank; axis++) {
        bool has = axis + own >= rank && view->shape[axis + own - rank] > 1;
        stack.shape[axis] = batch->shape[axis];
        stack.strides[axis] = has ? view->strides[axis + own - rank] : 0;
    }
    for (int axis = 0; axis < 2; axis++) {
        bool added = view->rank == 1 && axis == side;
        uint32_t from = view->rank == 1 ? 0 : own + axis;
        stack.shape[rank + axis] = added ? 1 : view->shape[from];
        stack.strides[rank + axis] = added ? 0 : view->strides[from];
    }
    return stack;
}

static motif_view batch_of(motif_view view) {
    view.rank = max_of(view.rank, 2) - 2;
    return view;
}

static motif_status find_batch(const motif_view *a, const motif_view *b, motif_view *batch) {
    motif_view other = batch_of(*b);
    *batch = batch_of(*a);
    if (!a->rank || !b->rank || length_from_end(a, 1) != length_from_end(b, 1 + (b->rank > 1)) ||
        !broadcast_shape(batch, &other))
        return error_set(MOTIF_ERROR_VALUE, "arrays of shapes %s and %s have no matrix product",
                         view_shape_label(a).text, view_shape_label(b).text);
    return MOTIF_OK;
}

static motif_status describe_result(const motif_view *a, const motif_view *b, motif_scalar scalar,
                                    motif_view *result) {
    if (a->scalar != b->scalar || a->scalar == MOTIF_VOID)
        return error_set(MOTIF_ERROR_TYPE,
                         "a matrix product takes numbers of one type, not %s and %s",
                         view_type_label(a).text, view_type_label(b).text);
    bool widens = scalar == MOTIF_F32 && number_for(a->scalar) == MOTIF_F32;
    if (scalar && scalar != a->scalar && !widens)
        return error_set(MOTIF_ERROR_TYPE,
                         "a product of %s has that type; only one of 16-bit floats may be f32",
                         scalar_name(a->scalar));
    TRY(find_batch(a, b, result));
    result->scalar = scalar ?: a->scalar;
    if (a->rank > 1)
        result->shape[result->rank++] = length_from_end(a, 2);
    if (b->rank > 1)
        result->shape[result->rank++] = length_from_end(b, 1);
    TRY(view_complete(result, result));
    return check_count("a product", result);
}

// Element [batch, row, column] is at batch * step + row * lead + column, unless it is transposed.
typedef struct {
    motif_array *flat;
    int64_t rows, columns, step, lead;
    bool transposed;
} Factor;

static bool describe(const motif_view *stack, Factor *factor) {
    const int64_t *shape = stack->shape + stack->rank - 2,
                  *strides = stack->strides + stack->rank - 2;
    int64_t size = stack->item_size, step = 0;
    *factor = (Factor){NULL, shape[0], shape[1]};
    if (!view_count(stack))
        return true;
    bool transposed = shape[1] > 1 && strides[1] != size;
    int along = !transposed;
    motif_view batch = batch_of(*stack);
    if (view_count(&batch) > 1 && !view_even_stride(&batch, &step))
        return false;
    int64_t lead = shape[!along] > 1 ? strides[!along] : shape[along] * size;
    *factor = (Factor){NULL, shape[0], shape[1], step / size, lead / size, transposed};
    return (shape[along] <= 1 || strides[along] == size) && step >= 0 && lead >= 0 &&
           (step | lead) % size == 0 && view_span(stack).end / size <= INT32_MAX;
}

static motif_status flatten(motif_array *array, const motif_view *stack, Factor *factor) {
    int64_t count = view_count(stack) ? view_span(stack).end / stack->item_size : 0;
    motif_view flat = motif_flat(NULL, stack->scalar, count);
    return motif_array_reinterpret(array, 0, &flat, &factor->flat);
}

static motif_status take_factor(motif_array *array, int side, const motif_view *batch,
                                Factor *factor) {
    motif_view stack = as_stack(motif_array_view(array), side, batch);
    if (describe(&stack, factor))
        return flatten(array, &stack, factor);
    // A matrix that every batch shares is copied once.
    motif_array *source, *copy;
    bool shared = motif_array_view(array)->rank <= 2;
    TRY(motif_array_reinterpret(array, 0, shared ? motif_array_view(array) : &stack, &source));
    motif_status status = motif_array_clone(source, NULL, &copy);
    motif_array_release(source);
    TRY(status);
    stack = as_stack(motif_array_view(copy), side, batch);
    status =
        describe(&stack, factor)
            ? flatten(copy, &stack, factor)
            : error_set(MOTIF_ERROR_VALUE,
                        "an operand of shape %s has over 2^31 - 1 elements; multiply it in parts",
                        view_shape_label(&stack).text);
    motif_array_release(copy);
    return status;
}

static motif_status launch(Feed *feed, const Factor *a, const Factor *b, int64_t batches,
                           motif_array *result) {
    int64_t m = a->rows;
    // Batches that share their right operand are one tall matrix.
    if (!b->step && !a->transposed && a->step == m * a->lead) {
        m *= batches;
        batches = 1;
    }
    Recipe *recipe = &feed->recipe;
    recipe->form.batched = batches > 1;
    recipe->form.transposed[0] = a->transposed;
    recipe->form.transposed[1] = b->transposed;
    feed_add(feed, motif_buffer(a->flat));
    feed_add(feed, motif_buffer(b->flat));
    feed_add(feed, motif_buffer(result));
    const int64_t sizes[] = {batches, m,       b->columns, a->columns, batches > 1 ? a->step : 0,
                             a->lead, b->step, b->lead};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        feed_add(feed, motif_int(sizes[i]));
    return recipe_launch(recipe, feed->device, feed->arguments, feed->argument_count);
}

// What the feed has so far is the epilogue.
static motif_status multiply(Feed *feed, motif_array *a, motif_array *b, motif_scalar product,
                             motif_array *result) {
    Recipe *recipe = &feed->recipe;
    if (!feed->count)
        return MOTIF_OK;
    if (!recipe->form.input_count) // a kernel's list of them cannot be empty
        feed_input(feed, (Input){MOTIF_I32}, motif_int(0));
    recipe->epilogue = recipe->element;
    recipe->element = "return 0;";
    recipe->form.primitive = PRIMITIVE_MATMUL;
    recipe->form.shaped = false;
    recipe->form.factor = a->view.scalar;
    recipe->form.payload = product;
    recipe->form.always_tiles = setting("MOTIF_MATMUL_TILES");

    motif_view batch;
    Factor left = {0}, right = {0};
    TRY(find_batch(&a->view, &b->view, &batch));
    motif_status status = take_factor(a, 0, &batch, &left);
    status = status ?: take_factor(b, 1, &batch, &right);
    status = status ?: launch(feed, &left, &right, view_count(&batch), result);
    motif_array_release(left.flat);
    motif_array_release(right.flat);
    return status;
}

static motif_status multiply_as(motif_scalar product, motif_array *a, motif_array *b,
                                Feed *epilogue, motif_array *result) {
    return epilogue ? multiply(epilogue, a, b, product, result)
                    : WITH_FEED(PRIMITIVE_MATMUL, result, multiply(&feed, a, b, product, result));
}

static motif_status multiply_alike(motif_array *a, motif_array *b, Feed *epilogue,
                                   motif_array *result) {
    return multiply_as(a->view.scalar, a, b, epilogue, result);
}

static motif_status multiply_to_f32(motif_array *a, motif_array *b, Feed *epilogue,
                                    motif_array *result) {
    return multiply_as(MOTIF_F32, a, b, epilogue, result);
}

motif_status motif_matmul(motif_array *a, motif_array *b, motif_scalar scalar,
                          motif_array **result) {
    motif_view view;
    if (array_device(a) != array_device(b))
        return error_set(MOTIF_ERROR_VALUE, "a matrix product takes arrays on one device");
    TRY(describe_result(&a->view, &b->view, scalar, &view));
    return lazy_product(scalar == MOTIF_F32 ? multiply_to_f32 : multiply_alike, a, b, &view,
                        result);
}
