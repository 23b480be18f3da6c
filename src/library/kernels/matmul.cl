// Matrix products as the plain loop, which the optimiser tiles. Every result, by any path, leaves
// through `finish`.
#define FACTORS global const Factor *a, global const Factor *b
#define SIZES int m, int n, int k
#define STRIDES int a_step, int a_lead, int b_step, int b_lead
#define A(batch, row, i) a[(batch) * a_step + (A_TRANSPOSED ? (i) * a_lead + (row) : (row) * a_lead + (i))]
#define B(batch, i, column) b[(batch) * b_step + (B_TRANSPOSED ? (column) * b_lead + (i) : (i) * b_lead + (column))]

void finish(global Result *out, int i, Sum sum, INPUTS) {
    out[i] = epilogue(i, (Product)sum, PASSED);
}

#if LOGICAL
#define ADD_PRODUCT(sum, x, y) sum |= x & y
#define ADD(sum, x) sum |= x
#else
#define ADD_PRODUCT(sum, x, y) sum += (Sum)x * (Sum)y
#define ADD(sum, x) sum += x
#endif

#define WHOLE_PRODUCT                                                                              \
    int column = get_global_id(0), row = get_global_id(1), batch = BATCHED ? get_global_id(2) : 0; \
    Sum sum = 0;                                                                                   \
    for (int i = 0; i < k; i++)                                                                    \
        ADD_PRODUCT(sum, A(batch, row, i), B(batch, i, column));                                   \
    finish(out, (batch * m + row) * n + column, sum, PASSED)

kernel void multiply(INPUTS, FACTORS, global Result *out, SIZES, STRIDES) {
    WHOLE_PRODUCT;
}

#ifdef DOTS
// With a vector, a CPU is bound by memory. A group takes one result, and reads both operands in order.
GROUP_KERNEL multiply_along(INPUTS, FACTORS, global Result *out, SIZES, STRIDES) {
    int result = get_group_id(0), batch = BATCHED ? get_group_id(1) : 0;
    global const Factor *x = a + batch * a_step + result / n * a_lead, *y = b + batch * b_step + result % n * b_lead;
    Sum sums[DOTS] = {0};
    int whole = k / (DOTS * THREADS);
    for (int step = 0; step < whole; step++) {
        int i = step * DOTS * THREADS + own_item();
        EACH(j, DOTS) ADD_PRODUCT(sums[j], x[i + j * THREADS], y[i + j * THREADS]);
    }
    for (int left = k % (DOTS * THREADS); left > 0; left -= THREADS)
        if (own_item() < left)
            ADD_PRODUCT(sums[0], x[k - left + own_item()], y[k - left + own_item()]);
    EACH(j, DOTS - 1) ADD(sums[0], sums[j + 1]);
    EACH(step, doublings(WIDTH)) ADD(sums[0], FROM_LANE(sums[0], own_lane() ^ 1 << step));
    if (own_item() == 0)
        finish(out, batch * m * n + result, sums[0], PASSED);
}
#endif

// Too few results to fill a GPU are summed in slices of `depth` terms, from number `first` on.
kernel void multiply_slices(FACTORS, global Sum *parts, int m, int n, STRIDES, int first, int start,
                            int depth) {
    int column = get_global_id(0), row = get_global_id(1), slice = get_global_id(2);
    Sum sum = 0;
    for (int i = 0; i < depth; i++)
        ADD_PRODUCT(sum, A(0, row, start + slice * depth + i), B(0, start + slice * depth + i, column));
    parts[((first + slice) * m + row) * n + column] = sum;
}

Sum sum_of_slices(global const Sum *parts, int results, int slices) {
    Sum sum = 0;
    for (int slice = 0; slice < slices; slice++)
        ADD(sum, parts[slice * results + get_global_id(0)]);
    return sum;
}

kernel void add_slices(INPUTS, global const Sum *parts, global Result *out, int results, int slices) {
    finish(out, get_global_id(0), sum_of_slices(parts, results, slices), PASSED);
}

// The same, with the few terms from `start` on, which no slice has.
kernel void add_slices_and_rest(INPUTS, FACTORS, global const Sum *parts, global Result *out, SIZES,
                                STRIDES, int results, int slices, int start) {
    int result = get_global_id(0);
    Sum sum = sum_of_slices(parts, results, slices);
    for (int i = start; i < k; i++)
        ADD_PRODUCT(sum, A(0, result / n, i), B(0, i, result % n));
    finish(out, result, sum, PASSED);
}
