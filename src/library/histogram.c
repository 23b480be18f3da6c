// Histograms. The edges are NumPy's, turned into the least value of the elements' own kind that
// reaches each, so that the kernel compares exactly.
#include "library/feed.h"

#include "base/scalar.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_BINS = 1 << 28 };

typedef struct {
    motif_scalar element, number;
    int64_t bins;
    double low, high;
    int64_t highest; // the last bin that an element can reach; -1 if there is none
} Binning;

static double edge_at(const Binning *b, int64_t i) {
    double edge =
        i == b->bins ? b->high : (double)i * ((b->high - b->low) / (double)b->bins) + b->low;
    if (!scalar_is_float(b->element))
        return edge;
    edge = float_from_bits(b->element, float_to_bits(b->element, edge));
    // An end of the range may round to an infinity, which is not within it.
    bool overflowed = i == 0 ? edge == -INFINITY : i == b->bins && edge == INFINITY;
    return overflowed ? copysign(FLT_MAX, edge) : edge;
}

static uint64_t saturated(motif_scalar number, double whole) {
    if (whole >= (double)scalar_highest(number))
        return scalar_highest(number);
    if (whole <= (double)(int64_t)scalar_lowest(number))
        return scalar_lowest(number);
    return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

static void write_edges(Binning *b, char *edges) {
    bool real = scalar_is_float(b->number);
    b->highest = -1;
    for (int64_t i = 0; i <= b->bins; i++) {
        double edge = edge_at(b, i);
        uint64_t bits = real ? float_to_bits(b->number, edge)
                             : saturated(b->number, i < b->bins ? ceil(edge) : floor(edge));
        scalar_store(b->number, edges + i * scalar_size(b->number), bits);
        if (i < b->bins && (real || edge <= (double)scalar_highest(b->number)))
            b->highest = i;
    }
    if (!real && b->high < (double)(int64_t)scalar_lowest(b->number))
        b->highest = -1;
}

static motif_status upload_edges(const Feed *feed, Binning *b, motif_array **edges) {
    char *host = malloc((size_t)(b->bins + 1) * scalar_size(b->number));
    if (!host)
        return error_out_of_memory();
    write_edges(b, host);
    motif_view view = motif_flat(host, b->number, b->bins + 1);
    motif_status status = motif_array_create(feed->device, &view, MOTIF_MEMORY_DEVICE, edges);
    free(host);
    return status;
}

static motif_status count(Feed *feed, const Binning *b, motif_array **counts) {
    TRY(feed_add_result(feed, (motif_view){.rank = 1, .shape = {b->bins}}, MOTIF_I32, counts));
    if (b->highest < 0)
        return keep_if(motif_array_fill(*counts, NULL, NULL), counts);
    feed_add(feed, motif_float(b->low));
    feed_add(feed, motif_float((double)b->bins / (b->high - b->low)));
    feed_add(feed, motif_int(b->highest));
    if (feed->recipe.form.shaped)
        feed_add(feed, motif_int(feed->count));
    return feed_launch(feed, counts);
}

static motif_status histogram(Feed *feed, motif_array *array, int64_t bins, double low, double high,
                              motif_array **counts) {
    if (bins < 1 || bins > MAX_BINS)
        return error_set(MOTIF_ERROR_VALUE, "a histogram has from 1 to %d bins, not %lld", MAX_BINS,
                         (long long)bins);
    if (!(low <= high) || !isfinite(high - low))
        return error_set(MOTIF_ERROR_VALUE,
                         "a histogram's range must be finite and in order, not from %g to %g", low,
                         high);
    motif_array *edges;
    TRY(feed_read(feed, array, NULL, true));
    double margin = low == high ? 0.5 : 0;
    Binning b = {feed->view.scalar, number_for(feed->view.scalar), bins, low - margin,
                 high + margin};
    TRY(upload_edges(feed, &b, &edges));
    feed_add(feed, motif_buffer(edges));
    motif_status status = count(feed, &b, counts);
    motif_array_release(edges);
    return status;
}

motif_status motif_histogram(motif_array *array, int64_t bins, double low, double high,
                             motif_array **counts) {
    return WITH_FEED(PRIMITIVE_HISTOGRAM, array, histogram(&feed, array, bins, low, high, counts));
}
