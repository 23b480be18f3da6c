// Building expressions out of arrays, and out of the expressions that those stand for.
#include "library/expression.h"

#include "base/integer.h"
#include "runtime/device.h"

#include <string.h>

// A primitive binds its results, its scratch and its reports too.
enum { OTHER_BINDINGS = 4, LEAST_ARRAYS = 3 };

void expression_begin(Expression *expression, const motif_device *device) {
    int64_t spare = (int64_t)device->info.limits.max_buffers - OTHER_BINDINGS;
    expression->array_count = expression->number_count = expression->term_count = 0;
    expression->array_limit = min_of(max_of(spare, LEAST_ARRAYS), MAX_ARRAYS);
    expression->product = (Product){0};
}

void expression_release(Expression *expression) {
    for (uint32_t i = 0; i < expression->array_count; i++)
        motif_array_release(expression->arrays[i]);
    motif_array_release(expression->product.factors[0]);
    motif_array_release(expression->product.factors[1]);
}

int expression_add(Expression *expression, Term term) {
    for (uint32_t i = 0; i < expression->term_count; i++)
        if (memcmp(&expression->terms[i], &term, sizeof term) == 0)
            return (int)i;
    if (expression->term_count == MAX_TERMS ||
        (term.kind == TERM_NUMBER && expression->number_count++ == MAX_NUMBERS))
        return -1;
    expression->terms[expression->term_count] = term;
    return (int)expression->term_count++;
}

bool same_array(const motif_array *a, const motif_array *b) {
    return a->allocation == b->allocation && a->offset == b->offset &&
           a->view.scalar == b->view.scalar && same_shape(&a->view, &b->view) &&
           memcmp(a->view.strides, b->view.strides, a->view.rank * sizeof *a->view.strides) == 0;
}

int64_t length_from_end(const motif_view *view, uint32_t back) {
    return back <= view->rank ? view->shape[view->rank - back] : 1;
}

bool broadcast_shape(motif_view *into, const motif_view *other) {
    motif_view joined = {.rank = max_of(into->rank, other->rank)};
    for (uint32_t back = 1; back <= joined.rank; back++) {
        int64_t a = length_from_end(into, back), b = length_from_end(other, back);
        if (a != b && a != 1 && b != 1)
            return false;
        joined.shape[joined.rank - back] = a == 1 ? b : a;
    }
    *into = joined;
    return true;
}

static int add_array(Expression *expression, motif_array *array) {
    uint32_t at = 0;
    while (at < expression->array_count && !same_array(expression->arrays[at], array))
        at++;
    if (at == expression->array_limit)
        return -1;
    if (at == expression->array_count)
        expression->arrays[expression->array_count++] = motif_array_retain(array);
    return expression_add(expression,
                          (Term){.bits = at, .kind = TERM_ARRAY, .scalar = array->view.scalar});
}

// A product is costly, so it goes into one chain only, and only where each element is used once.
static bool take_product(Expression *expression, Lazy *lazy, const motif_view *shape) {
    const Product *product = &lazy->expression.product;
    if (!product->multiply || product->origin == expression->product.origin)
        return true;
    if (!shape || !same_shape(shape, &lazy->deferred.view) || expression->product.multiply ||
        lazy->product_taken)
        return false;
    lazy->product_taken = true;
    expression->product = *product;
    motif_array_retain(product->factors[0]);
    motif_array_retain(product->factors[1]);
    return true;
}

static int merge(Expression *expression, const Expression *from) {
    int numbers[MAX_TERMS], term = 0;
    for (uint32_t i = 0; i < from->term_count && term >= 0; i++) {
        Term next = from->terms[i];
        for (uint32_t k = 0; next.kind == TERM_OP && k < next.op->operands; k++)
            next.operands[k] = numbers[next.operands[k]];
        numbers[i] = term = next.kind == TERM_ARRAY ? add_array(expression, from->arrays[next.bits])
                                                    : expression_add(expression, next);
    }
    return term;
}

// Kernels step through an array by whole elements.
static bool has_whole_strides(const motif_array *array) {
    uint64_t bits = array_range(array).address;
    for (uint32_t axis = 0; axis < array->view.rank; axis++)
        bits |= (uint64_t)array->view.strides[axis];
    return bits % array->view.item_size == 0;
}

motif_status expression_take(Expression *expression, motif_array *array, bool may_fuse,
                             const motif_view *shape, int *term) {
    Lazy *lazy = may_fuse ? (Lazy *)deferred_lock(array) : NULL;
    bool fused = lazy && take_product(expression, lazy, shape);
    if (fused)
        *term = merge(expression, &lazy->expression);
    if (lazy)
        deferred_unlock(&lazy->deferred);
    if (fused)
        return MOTIF_OK;
    TRY(array_settle(array, false));
    motif_array *dense = NULL;
    if (!has_whole_strides(array))
        TRY(motif_array_clone(array, NULL, &dense));
    *term = add_array(expression, dense ?: array);
    motif_array_release(dense);
    return MOTIF_OK;
}
