// A matrix product in two steps. Between them the caller may give the recipe an epilogue, with
// inputs of its own from `in2` on and another type of result.
#pragma once

#include "library/feed.h"

// The product's shape and type. `scalar` is as for motif_matmul().
motif_status matmul_result(const motif_view *a, const motif_view *b, motif_scalar scalar,
                           motif_view *result);
motif_status matmul_begin(Feed *feed, motif_array *a, motif_array *b, motif_scalar scalar);
motif_status matmul_launch(Feed *feed, motif_array *a, motif_array *b, motif_array **result);
