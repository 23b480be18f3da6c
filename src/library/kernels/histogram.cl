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

#ifdef ON_CPU

// A CPU's lanes cannot count together. They note a batch of slots, which one of them then counts in
// several tables, so that a run of equal values does not wait on one counter. A byte is its own slot,
// and finds its bin at the end; any other value's slot is one more than its bin. Bytes that are in
// memory already need no noting.
#define BATCH 1024
#define TABLES 4
#define SLOTS (OF_BYTES ? 256 : LOCAL_BINS + 1)
#define NOTED(i) (READS_BYTES ? (int)element(start + first + (i), PASSED) & 255 : noted[i])

GROUP_KERNEL count_in_group(INPUTS, BINNING, int count, int span, global int *out) {
    local int counts[TABLES][SLOTS], noted[BATCH];
    int start = get_group_id(0) * span, left = min(count - start, span), slots = OF_BYTES ? 256 : bins + 1;
    for (int slot = own_item(); slot < slots; slot += THREADS)
        EACH(k, TABLES) counts[k][slot] = 0;
    for (int first = 0; first < left; first += BATCH) {
        int length = min(left - first, BATCH);
        wait_for_group();
        for (int at = 0; at < length && !READS_BYTES; at += THREADS) {
            int i = first + at + own_item();
            if (at + own_item() < length)
                noted[at + own_item()] = OF_BYTES ? (int)element(start + i, PASSED) & 255 : OWN_BIN(i) + 1;
        }
        wait_for_group();
        if (own_item() == 0) {
            for (int i = 0; i < length / TABLES; i++)
                EACH(k, TABLES) counts[k][NOTED(TABLES * i + k)]++;
            for (int i = length & -TABLES; i < length; i++)
                counts[0][NOTED(i)]++;
        }
    }
    wait_for_group();
    for (int slot = own_item(); slot < slots; slot += THREADS) {
        int bin = OF_BYTES ? bin_of((Element)slot, edges, bins, highest, origin, scale) : slot - 1, total = 0;
        EACH(k, TABLES) total += counts[k][slot];
        if (total && bin >= 0)
            atomic_add(out + bin, total);
    }
}

#else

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

#endif

GROUP_KERNEL count_directly(INPUTS, BINNING, int count, int span, global int *out) {
    EACH_OWN(i) {
        int bin = OWN_BIN(i);
        if (bin >= 0)
            atomic_add(out + bin, 1);
    }
}
