// What a lazy array stands for: a short list of terms over arrays that are already computed. Each
// has its own whole list, so a chain that grows too long is simply computed and begun again.
#pragma once

#include "library/feed.h"
#include "runtime/deferred.h"

enum { MAX_TERMS = 64, MAX_NUMBERS = 24, MAX_ARRAYS = MAX_DEFERRED_SOURCES - 2 };

typedef enum {
    TAKES_ANY,
    TAKES_NUMBERS,
    TAKES_REALS, // integers become f32
    TAKES_BITS,  // integers or bools
    TAKES_INTEGERS,
    COMPARES,
    TESTS,   // like TAKES_REALS, and gives a bool
    CHOOSES, // its first operand is the condition
    CONVERTS
} ElementRule;

typedef struct {
    const char *name;
    uint8_t operands;
    ElementRule rule;
    const char *python; // over $0, $1 and $2; NULL for `motif.name($0, ...)`
} ElementOp;

// NULL if there is none. For a type's name it is the conversion, and `to` is set.
const ElementOp *element_op(const char *name, motif_scalar *to);

typedef enum { TERM_ARRAY, TERM_NUMBER, TERM_PRODUCT, TERM_OP } TermKind;

// Equal terms have equal bytes.
typedef struct {
    const ElementOp *op;
    uint64_t bits; // a number's; or which of the arrays it is
    uint8_t kind, scalar;
    uint8_t operand_scalar; // what the operands are converted to first; MOTIF_VOID leaves them
    // For a number these bytes are a serial number instead. So two that happen to be equal are not
    // joined, and a kernel's text never depends on their values.
    uint8_t operands[5];
} Term;

// Computes a product of two arrays into `result`. With an `epilogue`, element i of the result is
// what the recipe's `element` text returns, given the product's own element as `product`.
typedef motif_status Multiplier(motif_array *a, motif_array *b, Feed *epilogue,
                                motif_array *result);

typedef struct {
    Multiplier *multiply; // NULL unless it has a TERM_PRODUCT
    motif_array *factors[2];
    uint32_t origin; // tells one product from another
} Product;

typedef struct {
    motif_array *arrays[MAX_ARRAYS];
    uint32_t array_count, array_limit, number_count, term_count;
    Product product;
    Term terms[MAX_TERMS];
} Expression;

typedef struct {
    Deferred deferred;
    Expression expression;
    int result;         // its last term
    bool product_taken; // by a later array
} Lazy;

// Whether they are the same items, in the same order.
bool same_array(const motif_array *a, const motif_array *b);
// The last axis is number 1, and one that the view lacks has length 1.
int64_t length_from_end(const motif_view *view, uint32_t back);
// Leaves in `into` only the shape that the two broadcast to. If there is none, it changes nothing.
bool broadcast_shape(motif_view *into, const motif_view *other);

void expression_begin(Expression *expression, const motif_device *device);
// These give the term's number, which is an earlier one's if they are equal, or -1 if there is no
// room.
int expression_add(Expression *expression, Term term);
// Takes in what a pending array stands for, if `may_fuse`, or else the array itself. It adds a
// reference to each array that is new to the expression. A product is taken only if `shape` is its
// own.
motif_status expression_take(Expression *expression, motif_array *array, bool may_fuse,
                             const motif_view *shape, int *term);
void expression_release(Expression *expression);

// Gives a feed the inputs and the text for these terms, broadcast to its view. `mask` may be -1.
motif_status expression_feed(const Expression *expression, int element, int mask, Feed *feed);

// A lazy array for a product, into which later elementwise operations fuse.
motif_status lazy_product(Multiplier *multiply, motif_array *a, motif_array *b,
                          const motif_view *like, motif_array **result);
