// What a primitive reads: a recipe's inputs, with the arguments for them.
#pragma once

#include "library/recipe.h"

enum { MAX_OTHER_ARGUMENTS = 12, MAX_HELD = 8 };

typedef struct {
    Recipe recipe;
    motif_device *device;
    motif_view view; // the shape and type of the elements
    int64_t count;

    // What the recipe and the arguments point into.
    Arena arena;
    motif_array *held[MAX_HELD];
    uint32_t held_count;

    uint32_t argument_count;
    motif_argument arguments[MAX_INPUTS + MAX_OTHER_ARGUMENTS];
} Feed;

// Starts a recipe, as yet with no inputs, for elements like an array's. feed_end() must follow.
void feed_begin(Feed *feed, Primitive primitive, const motif_array *like);
void feed_end(Feed *feed);

// Gives it the array's elements in row-major order, and for a selection a mask of that shape. With
// `may_fuse`, what they are computed from may take their place, and the recipe is then `shaped`.
motif_status feed_read(Feed *feed, motif_array *array, motif_array *mask, bool may_fuse);
// Adds an input, and gives its number.
uint32_t feed_input(Feed *feed, Input input, motif_argument argument);

// Adds the sequence's next argument.
void feed_add(Feed *feed, motif_argument argument);
// Makes a new array, and adds it.
motif_status feed_add_result(Feed *feed, motif_view like, motif_scalar scalar,
                             motif_array **result);

// A new array's view, with the shape of another.
motif_view shaped_like(const motif_view *like, motif_scalar scalar);
// Kernels count elements in an i32, and a broadcast view may have more than its memory does.
motif_status check_count(const char *what, const motif_view *view);

// On failure, these two release `result` and set it to NULL.
motif_status keep_if(motif_status status, motif_array **result);
motif_status feed_launch(Feed *feed, motif_array **result);

// Runs a step between the beginning and the end of a feed, which it knows as `feed`.
#define WITH_FEED(primitive, like, step)                                                           \
    __extension__({                                                                                \
        Feed feed;                                                                                 \
        feed_begin(&feed, primitive, like);                                                        \
        motif_status fed = step;                                                                   \
        feed_end(&feed);                                                                           \
        fed;                                                                                       \
    })
