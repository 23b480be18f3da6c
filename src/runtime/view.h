// The geometry of strided items, wherever they are, and copying them on the host. Except where it
// says otherwise, every view here is complete: view_complete() has checked it and filled it in.
#pragma once

#include "base/error.h"

#include <motif/array.h>

// The bytes from `first` up to `end` hold every item. Both count from the first element.
typedef struct {
    int64_t first, end;
} Span;

// Checks a user's view, and sets `item_size`, `strides` and `strided`. The two may be the same.
motif_status view_complete(const motif_view *given, motif_view *view);
// The same shape, writable and in row-major order at `data`.
motif_view view_dense(const motif_view *view, void *data);

int64_t view_count(const motif_view *view);
int64_t view_bytes(const motif_view *view); // of the items, without gaps
Span view_span(const motif_view *view);
// Whether two indices may name one item.
bool view_repeats(const motif_view *view);
// Whether the items are evenly spaced in row-major order, and if so how many bytes apart.
bool view_even_stride(const motif_view *view, int64_t *stride);
// Whether the spans of two views of one address space meet.
bool views_overlap(const motif_view *a, const motif_view *b);

typedef struct {
    char text[256];
} Label;

Label view_shape_label(const motif_view *view); // "(2, 3)"
Label view_type_label(const motif_view *view);  // "f32", or "12-byte records"

bool same_shape(const motif_view *a, const motif_view *b);
// Checks that items can be copied, and gives both views one shape if one of them is flat.
motif_status views_match(motif_view *to, motif_view *from);

// A copy, as the fewest loops around the longest run of bytes that is dense on both sides.
typedef struct {
    uint32_t rank;
    int64_t run;
    int64_t shape[MOTIF_MAX_RANK], to[MOTIF_MAX_RANK], from[MOTIF_MAX_RANK];
} CopyPlan;

// The views have one shape, and are not empty.
CopyPlan copy_plan(const motif_view *to, const motif_view *from);

// A position within a plan's first `rank` axes. Zeroed, it is the first.
typedef struct {
    int64_t index[MOTIF_MAX_RANK];
    int64_t to, from; // offsets in bytes
} CopyCursor;

// Returns false after the last position.
bool copy_advance(const CopyPlan *plan, uint32_t rank, CopyCursor *cursor);

// Copies between views of host memory that have one shape. They may overlap.
motif_status view_copy(const motif_view *to, const motif_view *from);
