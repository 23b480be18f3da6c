// What a primitive reads: a recipe's inputs, with the arguments for them.
#pragma once

#include "library/recipe.h"

enum { MAX_OTHER_ARGUMENTS = 12 };

typedef struct {
    Recipe recipe;
    motif_device *device;
    motif_view view; // the shape and type of the elements
    int64_t count;
    motif_argument arguments[MAX_INPUTS + MAX_OTHER_ARGUMENTS];
    uint32_t argument_count;
} Feed;

// Starts a recipe whose elements are an array's, in row-major order.
motif_status feed_begin(Feed *feed, Primitive primitive, motif_array *array);
// Gives a selection its mask, which has the elements' shape.
motif_status feed_mask(Feed *feed, motif_array *mask);

// Adds the sequence's next argument.
void feed_add(Feed *feed, motif_argument argument);
// Makes a new array, and adds it.
motif_status feed_add_result(Feed *feed, motif_view like, motif_scalar scalar,
                             motif_array **result);
// On failure, these two release `result` and set it to NULL.
motif_status keep_if(motif_status status, motif_array **result);
motif_status feed_launch(Feed *feed, motif_array **result);
