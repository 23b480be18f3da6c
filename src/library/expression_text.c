// An expression as kernel text. C finds element `i` of each array, and Python combines them.
#include "library/expression.h"

#include "base/scalar.h"

#include <string.h>

// The result's axes, joined wherever every array steps evenly across two. The last comes first.
typedef struct {
    uint32_t rank;
    int64_t lengths[MOTIF_MAX_RANK];
    int64_t strides[MAX_ARRAYS][MOTIF_MAX_RANK]; // in elements
} Walk;

static int64_t stride_from_end(const motif_view *view, uint32_t back) {
    if (length_from_end(view, back + 1) == 1)
        return 0;
    return view->strides[view->rank - 1 - back] / view->item_size;
}

static void plan_walk(const Expression *e, const motif_view *result, Walk *walk) {
    walk->rank = 0;
    for (uint32_t back = 0; back < result->rank; back++) {
        int64_t length = result->shape[result->rank - 1 - back];
        uint32_t at = walk->rank;
        bool joins = at > 0;
        if (length == 1)
            continue;
        for (uint32_t k = 0; k < e->array_count; k++) {
            walk->strides[k][at] = stride_from_end(&e->arrays[k]->view, back);
            joins =
                joins && walk->strides[k][at] == walk->strides[k][at - 1] * walk->lengths[at - 1];
        }
        if (joins)
            walk->lengths[at - 1] *= length;
        else
            walk->lengths[walk->rank++] = length;
    }
}

// Writes a pattern with a number for each '#', and a string for each '$'. This text is written anew
// each time that an expression is computed, and printf() would take longer than a small launch.
static void put(Text *text, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    for (size_t plain; (plain = strcspn(pattern, "#$")), pattern[plain]; pattern += plain + 1) {
        text_append(text, pattern, plain);
        if (pattern[plain] == '$') {
            text_put(text, va_arg(values, const char *));
            continue;
        }
        char digits[10], *end = digits + sizeof digits, *first = end;
        for (uint32_t rest = va_arg(values, uint32_t); rest || first == end; rest /= 10)
            *--first = (char)('0' + rest % 10);
        text_append(text, first, end - first);
    }
    text_put(text, pattern);
    va_end(values);
}

static uint32_t add_size(Feed *feed, int64_t value) {
    return feed_input(feed, (Input){MOTIF_I32}, motif_int(value));
}

static void write_coordinates(Text *text, const Walk *walk, Feed *feed) {
    text_put(text, "int rest = i; ");
    for (uint32_t axis = 0; axis + 1 < walk->rank; axis++) {
        uint32_t length = add_size(feed, walk->lengths[axis]);
        put(text, "int at# = rest % in#; rest /= in#; ", axis, length, length);
    }
    put(text, "int at# = rest; ", walk->rank ? walk->rank - 1 : 0);
}

static bool is_in_order(const Walk *walk, const int64_t *strides) {
    int64_t dense = 1;
    for (uint32_t axis = 0; axis < walk->rank; dense *= walk->lengths[axis++])
        if (strides[axis] != dense)
            return false;
    return true;
}

// The kernel gets all the memory that the array spans, as a flat buffer.
static void write_element(Text *text, const Walk *walk, const int64_t *strides, motif_array *array,
                          Feed *feed) {
    Span span = view_span(&array->view);
    int64_t size = array->view.item_size;
    motif_view flat = motif_flat(NULL, array->view.scalar, (span.end - span.first) / size);
    motif_array *spanned;
    arena_check(text->arena, motif_array_reinterpret(array, span.first, &flat, &spanned));
    feed->held[feed->held_count++] = spanned;
    put(text, "in#[", feed_input(feed, (Input){array->view.scalar, true}, motif_buffer(spanned)));
    if (is_in_order(walk, strides)) {
        text_put(text, "i]");
        return;
    }
    for (uint32_t axis = 0; axis < walk->rank; axis++)
        if (strides[axis] == 1)
            put(text, "at# + ", axis);
        else if (strides[axis])
            put(text, "at# * in# + ", axis, add_size(feed, strides[axis]));
    if (span.first)
        put(text, "in#]", add_size(feed, -span.first / size));
    else
        text_put(text, "0]");
}

static void write_operand(Text *text, const Expression *e, const Term *term, uint32_t k) {
    uint32_t operand = term->operands[k];
    bool as_it_is = !term->operand_scalar || e->terms[operand].scalar == term->operand_scalar ||
                    (term->op->rule == CHOOSES && k == 0);
    if (as_it_is)
        put(text, "t#", operand);
    else
        put(text, "motif.$(t#)", scalar_name(term->operand_scalar), operand);
}

static void write_op(Text *text, const Expression *e, uint32_t number) {
    static const char *const lists[] = {"", "($0)", "($0, $1)", "($0, $1, $2)"};
    const Term *term = &e->terms[number];
    put(text, "    t# = motif.$($$", number, scalar_name(term->scalar),
        term->op->python ? "" : "motif.", term->op->python ? "" : term->op->name);
    for (const char *at = term->op->python ?: lists[term->op->operands]; *at; at++)
        if (*at == '$')
            write_operand(text, e, term, (uint32_t)(*++at - '0'));
        else
            text_append(text, at, 1);
    text_put(text, ")\n");
}

static void write_leaf(Text *call, const Expression *e, const Term *term, const Walk *walk,
                       Feed *feed) {
    if (term->kind == TERM_ARRAY) {
        write_element(call, walk, walk->strides[term->bits], e->arrays[term->bits], feed);
    } else if (term->kind == TERM_PRODUCT) {
        text_put(call, "product");
    } else {
        const uint64_t *bits = arena_copy(call->arena, &term->bits, sizeof term->bits);
        put(call, "in#",
            feed_input(feed, (Input){term->scalar}, motif_bytes(bits, scalar_size(term->scalar))));
    }
}

typedef struct {
    const Expression *expression;
    int element, mask;
    Feed *feed;
} Writing;

static void write_all(Arena *arena, void *context) {
    const Writing *job = context;
    const Expression *e = job->expression;
    Feed *feed = job->feed;
    Text call = {arena}, python = {arena}, body = {arena};
    Walk walk;
    plan_walk(e, &feed->view, &walk);
    write_coordinates(&call, &walk, feed);
    text_put(&call, "return fused(");
    text_put(&python, "def fused(");
    for (uint32_t i = 0; i < e->term_count; i++) {
        if (e->terms[i].kind == TERM_OP) {
            write_op(&body, e, i);
        } else {
            write_leaf(&call, e, &e->terms[i], &walk, feed);
            text_put(&call, ", ");
            put(&python, "t#, ", i);
        }
    }
    put(&python, "masking):\n$", text_string(&body));
    if (job->mask >= 0) {
        put(&python, "    if masking:\n        return motif.$(t#)\n",
            scalar_name(e->terms[job->element].scalar), job->mask);
        Text mask = {arena};
        put(&mask, "$true);", text_string(&call));
        feed->recipe.mask = text_string(&mask);
    }
    put(&python, "    return t#\n", job->element);
    text_put(&call, "false);");
    feed->recipe.element = text_string(&call);
    feed->recipe.python = text_string(&python);
    feed->recipe.form.shaped = true;
}

motif_status expression_feed(const Expression *expression, int element, int mask, Feed *feed) {
    return arena_run(&feed->arena, write_all, &(Writing){expression, element, mask, feed});
}
