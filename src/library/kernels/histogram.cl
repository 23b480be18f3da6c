// Counting values into equal bins. A product guesses the bin, and the bins' own edges settle it, so
// that rounding cannot move a value. `edges` has the least value of each bin, and then the greatest
// value of the last. No value can reach the bins after `highest`.
#define BINNING global const Number *edges, int bins, int highest, Guess origin, Guess scale

// -1 if the value is in none.
int bin_of(Number x, BINNING) {
    if (!(x >= edges[0] && x <= edges[bins]))
        return -1;
    int bin = clamp((int)(((Guess)x - origin) * scale), 0, highest);
    while (x < edges[bin])
        bin--;
    while (bin < highest && x >= edges[bin + 1])
        bin++;
    return bin;
}

#define EACH_OWN(i) for (int i = own_item(); i < min(count - (int)get_group_id(0) * span, span); i += THREADS)
#define OWN_BIN(i) bin_of(element(get_group_id(0) * span + i, PASSED), edges, bins, highest, origin, scale)

GROUP_KERNEL count_in_group(INPUTS, BINNING, int count, int span, global int *out) {
    local int counts[LOCAL_BINS];
    for (int bin = own_item(); bin < bins; bin += THREADS)
        counts[bin] = 0;
    wait_for_group();
    EACH_OWN(i) {
        int bin = OWN_BIN(i);
        if (bin >= 0)
            atomic_add(counts + bin, 1);
    }
    wait_for_group();
    for (int bin = own_item(); bin < bins; bin += THREADS)
        if (counts[bin])
            atomic_add(out + bin, counts[bin]);
}

GROUP_KERNEL count_directly(INPUTS, BINNING, int count, int span, global int *out) {
    EACH_OWN(i) {
        int bin = OWN_BIN(i);
        if (bin >= 0)
            atomic_add(out + bin, 1);
    }
}
