// Primitives: reductions, scans, sorting, selection and histograms, for arrays of numbers of any
// length. Each runs on the array's device, in the thread's current queue, and gives a new array.
// All but motif_select() are asynchronous. docs/primitives.md gives the types of the results.
#ifndef MOTIF_PRIMITIVES_H
#define MOTIF_PRIMITIVES_H

#include <motif/image.h>

// How two items combine. It must be associative, and need not be commutative.
typedef struct motif_operator {
    // "sum" (the default), "prod", "min", "max", "and", "or" or "xor"; for a reduction also "mean",
    // "argmin" or "argmax"; or else an expression of `a` and `b` in the C kernel language.
    const char *op;
    // For an operator of your own: 2, 3 or 4 makes each item a vector, along the last axis.
    uint32_t components;
    // One item: the reduction of nothing, and the start of an exclusive scan. It may be NULL where
    // neither arises, or a named operator has its own.
    const void *identity;

    // Instead of `op`, the name of a Python function. Equal scopes must mean the same function.
    const char *function;
    motif_resolver resolve;
    void *scope;
} motif_operator;

#define MOTIF_ALL_AXES INT32_MIN

// Combines the items along an axis, which counts from the end if it is negative, or all of them.
MOTIF_API motif_status motif_reduce(motif_array *array, const motif_operator *op, int32_t axis,
                                    motif_array **result);
// Each item of the flattened array, combined with all before it; or if `exclusive`, only those.
MOTIF_API motif_status motif_scan(motif_array *array, const motif_operator *op, bool exclusive,
                                  motif_array **result);

// A stable sort of a flat array, with NaN last. `values` and `sorted_values` may both be NULL.
MOTIF_API motif_status motif_sort(motif_array *keys, motif_array *values, bool descending,
                                  motif_array **sorted_keys, motif_array **sorted_values);
// The positions of the keys in that order.
MOTIF_API motif_status motif_argsort(motif_array *keys, bool descending, motif_array **positions);

// The elements where `mask` is true, in order. It waits, since it must learn how many there are.
MOTIF_API motif_status motif_select(motif_array *array, motif_array *mask, motif_array **result);

// How many elements fall in each of `bins` equal parts of a range. Only the last includes its end.
MOTIF_API motif_status motif_histogram(motif_array *array, int64_t bins, double low, double high,
                                       motif_array **counts);

// The matrix product, with NumPy's rules for vectors and for batches. The operands have one type,
// and so does the result if `scalar` is MOTIF_VOID. For 16-bit floats it may be MOTIF_F32.
MOTIF_API motif_status motif_matmul(motif_array *a, motif_array *b, motif_scalar scalar,
                                    motif_array **result);

// What lies beyond the ends of `a b c`.
typedef enum motif_edge {
    MOTIF_EDGE_CLAMP,  // a a | a b c | c c
    MOTIF_EDGE_WRAP,   // b c | a b c | a b
    MOTIF_EDGE_MIRROR, // b a | a b c | c b
    MOTIF_EDGE_ZERO
} motif_edge;

// How each element of a result follows from those around it. Give weights, an expression or a
// function.
typedef struct motif_filter {
    // An array, or host memory. The weight at half of each length is the centre's; none is flipped.
    motif_argument weights;
    // For two axes, flat `weights` apply down the columns and then these along the rows. By default
    // they are the same.
    motif_argument across;
    motif_edge edge;
    motif_scalar result; // by default, the type of an element times a weight

    // In the C kernel language, where at(dx), at(dy, dx) or at(dz, dy, dx) is a neighbour.
    const char *expression;
    // The name of a Python function that takes `at`. Equal scopes must mean the same function.
    const char *function;
    motif_resolver resolve;
    void *scope;
} motif_filter;

// Filters an array of one to three axes.
MOTIF_API motif_status motif_stencil(motif_array *array, const motif_filter *filter,
                                     motif_array **result);
// Filters each channel of an array of (height, width) or (height, width, channels).
MOTIF_API motif_status motif_convolve2d(motif_array *array, const motif_filter *filter,
                                        motif_array **result);
// The same for the first level of a 2D image, giving one of its format. sRGB is filtered as light.
MOTIF_API motif_status motif_convolve2d_image(motif_image *image, const motif_filter *filter,
                                              motif_image **result);

#endif
