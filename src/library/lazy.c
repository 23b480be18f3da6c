// Lazy arrays: the type and shape of an operation's result, and computing it when that is needed.
#include "library/expression.h"

#include "base/scalar.h"

#include <motif/lazy.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ElementOp *op;
    const motif_argument *operands;
    motif_device *device;
    motif_view view;     // of the result
    motif_scalar common; // what the operands become
} Application;

static motif_status broadcast(motif_view *into, const motif_view *other) {
    if (!broadcast_shape(into, other))
        return error_set(MOTIF_ERROR_VALUE, "the shapes %s and %s cannot be broadcast together",
                         view_shape_label(into).text, view_shape_label(other).text);
    return MOTIF_OK;
}

static motif_status check_operand(Application *a, const motif_argument *operand) {
    if (operand->kind >= MOTIF_ARGUMENT_BOOL && operand->kind <= MOTIF_ARGUMENT_FLOAT)
        return MOTIF_OK;
    if (operand->kind != MOTIF_ARGUMENT_ARRAY || !operand->array || !operand->array->view.scalar)
        return error_set(MOTIF_ERROR_TYPE, "%s takes numbers, and arrays of numbers", a->op->name);
    motif_device *device = array_device(operand->array);
    if (a->device && a->device != device)
        return error_set(MOTIF_ERROR_VALUE, "the operands of %s are on %s and %s; move one of them",
                         a->op->name, a->device->id, device->id);
    a->device = device;
    return broadcast(&a->view, &operand->array->view);
}

// MOTIF_VOID for a number that takes its type from the others.
static motif_scalar own_type(const motif_argument *operand) {
    return operand->kind == MOTIF_ARGUMENT_ARRAY  ? operand->array->view.scalar
           : operand->kind == MOTIF_ARGUMENT_BOOL ? MOTIF_BOOL
                                                  : operand->scalar;
}

static motif_status find_common_type(Application *a) {
    ElementRule rule = a->op->rule;
    bool real = rule == TAKES_REALS || rule == TESTS, whole = false;
    a->common = MOTIF_BOOL;
    for (uint32_t i = rule == CHOOSES; i < a->op->operands; i++) {
        motif_scalar own = own_type(&a->operands[i]),
                     joined = own ? scalar_promote(a->common, own) : a->common;
        real |= a->operands[i].kind == MOTIF_ARGUMENT_FLOAT;
        whole |= !own;
        if (!joined && rule != COMPARES)
            return error_set(MOTIF_ERROR_TYPE, "%s of u64 and a signed type needs a conversion",
                             a->op->name);
        a->common = joined ?: MOTIF_U64;
    }
    if (!scalar_is_float(a->common) && real)
        a->common = MOTIF_F32;
    if (a->common == MOTIF_BOOL && whole)
        a->common = MOTIF_I32;
    if ((a->common == MOTIF_BOOL && (rule == TAKES_NUMBERS || rule == TAKES_INTEGERS)) ||
        (scalar_is_float(a->common) && (rule == TAKES_BITS || rule == TAKES_INTEGERS)))
        return error_set(MOTIF_ERROR_TYPE, "%s is not defined for %s", a->op->name,
                         scalar_name(a->common));
    return MOTIF_OK;
}

static bool fits(motif_scalar scalar, const motif_argument *number) {
    bool negative = number->kind == MOTIF_ARGUMENT_INT && number->integer < 0;
    return negative ? number->integer >= (int64_t)scalar_lowest(scalar)
                    : (uint64_t)number->integer <= scalar_highest(scalar);
}

static motif_status number_term(const Application *a, const motif_argument *number, Term *term) {
    static atomic_uint serials;
    uint32_t serial = serials++;
    motif_scalar scalar = own_type(number) ?: a->common;
    *term = (Term){.bits = (uint64_t)number->integer, .kind = TERM_NUMBER};
    memcpy(term->operands, &serial, sizeof serial);
    if (scalar_is_float(scalar))
        term->bits =
            number->kind == MOTIF_ARGUMENT_FLOAT
                ? float_to_bits(scalar, number->real)
                : integer_to_float_bits(scalar, term->bits, number->kind != MOTIF_ARGUMENT_UINT);
    else if (!fits(scalar, number) && a->op->rule == COMPARES)
        scalar = fits(MOTIF_I32, number)   ? MOTIF_I32
                 : fits(MOTIF_I64, number) ? MOTIF_I64
                                           : MOTIF_U64;
    else if (!fits(scalar, number))
        return error_set(MOTIF_ERROR_VALUE,
                         number->kind == MOTIF_ARGUMENT_UINT ? "%llu does not fit in %s"
                                                             : "%lld does not fit in %s",
                         (long long)number->integer, scalar_name(scalar));
    term->scalar = scalar;
    return MOTIF_OK;
}

static motif_argument truth_of(const motif_argument *number) {
    bool holds = number->kind == MOTIF_ARGUMENT_FLOAT ? number->real != 0 : number->integer != 0;
    return (motif_argument){MOTIF_ARGUMENT_BOOL, .integer = holds};
}

// `last` is -1 if the expression has no room.
static motif_status build(const Application *a, bool may_fuse, Expression *expression, int *last) {
    Term result = {a->op, .kind = TERM_OP, .scalar = a->view.scalar,
                   .operand_scalar = a->op->rule == COMPARES ? MOTIF_VOID : a->common};
    expression_begin(expression, a->device);
    for (uint32_t i = 0; i < a->op->operands; i++) {
        const motif_argument *operand = &a->operands[i];
        Term number;
        if (operand->kind == MOTIF_ARGUMENT_ARRAY) {
            TRY(expression_take(expression, operand->array, may_fuse, &a->view, last));
        } else {
            motif_argument given = a->op->rule == CHOOSES && i == 0 ? truth_of(operand) : *operand;
            TRY(number_term(a, &given, &number));
            *last = expression_add(expression, number);
        }
        if (*last < 0)
            return MOTIF_OK;
        result.operands[i] = *last;
    }
    *last = expression_add(expression, result);
    return MOTIF_OK;
}

static motif_status compute(Deferred *deferred, motif_array *result) {
    const Lazy *lazy = (Lazy *)deferred;
    const Product *product = &lazy->expression.product;
    if (product->multiply && lazy->expression.term_count == 1)
        return product->multiply(product->factors[0], product->factors[1], NULL, result);
    Feed feed;
    feed_begin(&feed, PRIMITIVE_MAP, result);
    motif_status status = expression_feed(&lazy->expression, lazy->result, -1, &feed);
    if (status == MOTIF_OK && product->multiply) {
        status = product->multiply(product->factors[0], product->factors[1], &feed, result);
    } else if (status == MOTIF_OK) {
        feed_add(&feed, motif_buffer(result));
        feed_add(&feed, motif_int(feed.count));
        status = recipe_launch(&feed.recipe, feed.device, feed.arguments, feed.argument_count);
    }
    feed_end(&feed);
    return status;
}

// The expression's references become the deferred's.
static motif_status defer(Lazy *lazy, motif_device *device, const motif_view *like,
                          motif_array **result) {
    const Expression *expression = &lazy->expression;
    Deferred *deferred = &lazy->deferred;
    *deferred = (Deferred){compute};
    for (uint32_t i = 0; i < expression->array_count; i++)
        deferred->sources[deferred->source_count++] = expression->arrays[i];
    for (int i = 0; expression->product.multiply && i < 2; i++)
        deferred->sources[deferred->source_count++] = expression->product.factors[i];
    lazy->product_taken = false;
    return deferred_create(deferred, device, like, result);
}

static void discard(Lazy *lazy) {
    expression_release(&lazy->expression);
    free(lazy);
}

static motif_status express(const Application *a, Lazy **made) {
    Lazy *lazy = *made = malloc(sizeof *lazy);
    if (!lazy)
        return error_out_of_memory();
    motif_status status = build(a, true, &lazy->expression, &lazy->result);
    if (status == MOTIF_OK && lazy->result < 0) {
        expression_release(&lazy->expression);
        status = build(a, false, &lazy->expression, &lazy->result);
    }
    if (status != MOTIF_OK)
        discard(lazy);
    return status;
}

static motif_status prepare(Application *a, const char *op, const motif_argument *operands,
                            uint32_t count) {
    motif_scalar to = MOTIF_VOID;
    *a = (Application){element_op(op, &to), operands};
    if (!a->op)
        return error_set(MOTIF_ERROR_VALUE, "arrays have no operation called '%s'", op);
    if (count != a->op->operands)
        return error_set(MOTIF_ERROR_TYPE, "%s takes %u operands, not %u", op, a->op->operands,
                         count);
    for (uint32_t i = 0; i < count; i++)
        TRY(check_operand(a, &operands[i]));
    if (!a->device)
        return error_set(MOTIF_ERROR_TYPE, "one of the operands of %s must be an array", op);
    TRY(find_common_type(a));
    a->view.scalar = a->op->rule == CONVERTS                           ? to
                     : a->op->rule == COMPARES || a->op->rule == TESTS ? MOTIF_BOOL
                                                                       : a->common;
    TRY(view_complete(&a->view, &a->view));
    return check_count("a result", &a->view);
}

motif_status motif_array_apply(const char *op, const motif_argument *operands, uint32_t count,
                               motif_array **result) {
    Application a;
    Lazy *lazy;
    TRY(prepare(&a, op, operands, count));
    fusion_begin();
    motif_status status = express(&a, &lazy) ?: defer(lazy, a.device, &a.view, result);
    fusion_end();
    return status;
}

static int kind_of(motif_scalar scalar) {
    return scalar_is_float(scalar) ? 3 : scalar_is_signed(scalar) ? 2 : scalar != MOTIF_BOOL;
}

static motif_status fit_destination(Application *a, const motif_array *out) {
    motif_scalar scalar = a->view.scalar;
    TRY(broadcast(&a->view, &out->view));
    if (!same_shape(&a->view, &out->view))
        return error_set(MOTIF_ERROR_VALUE, "the result has shape %s, and the array %s",
                         view_shape_label(&a->view).text, view_shape_label(&out->view).text);
    if (!out->view.scalar || kind_of(scalar) > kind_of(out->view.scalar))
        return error_set(MOTIF_ERROR_TYPE, "the result is %s, and the array %s",
                         scalar_name(scalar), view_type_label(&out->view).text);
    a->view = view_dense(&out->view, NULL);
    return check_count("a result", &a->view);
}

// One kernel serves if each element of `out` is read only by the work-item that writes it.
static bool can_write_over(const Expression *expression, const motif_array *out) {
    bool can = !out->view.strided && !out->view.read_only && view_count(&out->view) &&
               !expression->product.multiply;
    for (uint32_t i = 0; i < expression->array_count; i++) {
        const motif_array *source = expression->arrays[i];
        can &= array_device(source) == array_device(out) &&
               (same_array(source, out) || !arrays_overlap(source, out));
    }
    return can;
}

static motif_status compute_into(const Application *a, motif_array *out) {
    Lazy *lazy;
    motif_array *result;
    TRY(express(a, &lazy));
    if (can_write_over(&lazy->expression, out)) {
        motif_status status = compute(&lazy->deferred, out);
        discard(lazy);
        return status;
    }
    TRY(defer(lazy, a->device, &a->view, &result));
    motif_status status = motif_array_copy(out, result, NULL);
    motif_array_release(result);
    return status;
}

motif_status motif_array_apply_into(const char *op, const motif_argument *operands, uint32_t count,
                                    motif_array *out) {
    Application a;
    TRY(prepare(&a, op, operands, count));
    TRY(fit_destination(&a, out));
    TRY(array_settle(out, true));
    fusion_begin();
    motif_status status = compute_into(&a, out);
    fusion_end();
    return status;
}

motif_status lazy_product(Multiplier *multiply, motif_array *a, motif_array *b,
                          const motif_view *like, motif_array **result) {
    static atomic_uint serials;
    motif_view view;
    TRY(view_complete(like, &view));
    TRY(array_settle(a, false));
    TRY(array_settle(b, false));
    Lazy *lazy = malloc(sizeof *lazy);
    if (!lazy)
        return error_out_of_memory();
    expression_begin(&lazy->expression, array_device(a));
    lazy->expression.product =
        (Product){multiply, {motif_array_retain(a), motif_array_retain(b)}, ++serials};
    lazy->result =
        expression_add(&lazy->expression, (Term){.kind = TERM_PRODUCT, .scalar = view.scalar});
    return defer(lazy, array_device(a), &view, result);
}
