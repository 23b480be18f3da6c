// A separable convolution: down the columns with the weights B, and then along the rows with C. A
// row has `samples` Items, and one channel's are STEP apart. A group filters ROWS rows down into
// local memory and then along from there, so the image is read and written once.
#ifndef READ_C
#define READ_C READ_B
#define WIDTH_OF_C WIDTH_OF_B
#endif
#define SIZES LABEL("in rows") int height, LABEL("in a row") int samples
#define ALL PARAMETERS, SIZES
#define SAME PASSED, height, samples

void check_radius(PARAMETERS) {
#ifdef RADIUS
    assert(WIDTH_OF_B == 2 * RADIUS + 1 && WIDTH_OF_C == WIDTH_OF_B &&
           "a separable convolution has 2 * radius + 1 weights");
#endif
}

Item sample_in_row(ALL, int y, int x) {
    Item item = FROM_A(READ_A(0, place_for(y, height), x));
    return EDGE == ZERO && !is_within(y, height) ? (Item)0 : item;
}

typedef struct {
    Item window[ROWS], sums[ROWS];
} Column;

void take_tap(ALL, Column *column, int tap, int first, int x) {
    EACH(k, ROWS - 1) column->window[k] = column->window[k + 1];
    column->window[ROWS - 1] = sample_in_row(SAME, first + tap + ROWS - 1, x);
    EACH(k, ROWS) column->sums[k] += column->window[k] * (Number)READ_B(0, 0, tap);
}

// Each of a column's samples is read once, and passes through a window of ROWS.
void filter_down(ALL, local Item *rows, int top, int x, bool inside) {
    Column column = {0};
    int first = top - (WIDTH_OF_B >> 1), at = inside ? x : sample_for(x, samples);
    EACH(k, ROWS - 1) column.window[k + 1] = sample_in_row(SAME, first + k, at);
    if (inside) {
        EACH(tap, WIDTH_OF_B) take_tap(SAME, &column, tap, first, at);
    } else {
        _Pragma("nounroll") for (int tap = 0; tap < WIDTH_OF_B; tap++)
            take_tap(SAME, &column, tap, first, at);
    }
    bool present = inside || EDGE != ZERO || is_within(x, samples);
    EACH(k, ROWS) rows[k * SPAN] = present ? column.sums[k] : (Item)0;
}

// An item takes BLOCK samples that are a group's width apart, since their taps then share loads.
void filter_along(ALL, local const Item *row, int y, int x, int end, bool whole) {
    Item sums[BLOCK];
    EACH(k, BLOCK) sums[k] = 0;
    EACH(tap, WIDTH_OF_C) {
        EACH(k, BLOCK) sums[k] += row[k * THREADS + tap * STEP] * (Number)READ_C(0, 0, tap);
    }
    if (whole) {
        EACH(k, BLOCK) WRITE_RESULT(0, y, x + k * THREADS, TO_RESULT(sums[k]));
    } else {
        EACH(k, BLOCK) if (x + k * THREADS < end) WRITE_RESULT(0, y, x + k * THREADS, TO_RESULT(sums[k]));
    }
}

__attribute__((reqd_work_group_size(THREADS, 1, 1)))
NAMED kernel void separable(ALL, LABEL("in a tile") int stride) {
    local Item rows[ROWS * SPAN];
    check_radius(PASSED);
    int item = get_local_id(0), top = get_group_id(1) * ROWS, first = get_group_id(0) * stride;
    int count = min(stride, samples - first), halo = (WIDTH_OF_C - 1) * STEP;
    // The last block of samples along a row is filtered whole, though only a part is written.
    int staged = min((count + THREADS * BLOCK - 1) / (THREADS * BLOCK) * (THREADS * BLOCK), stride) + halo;
    for (int at = 0; at < staged; at += THREADS) {
        int start = first - (WIDTH_OF_C >> 1) * STEP + at, x = start + item;
        if (start >= 0 && start + THREADS <= samples)
            filter_down(SAME, rows + at + item, top, x, true);
        else
            filter_down(SAME, rows + at + item, top, x, false);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < min(ROWS, height - top); k++)
        for (int at = 0; at < count; at += THREADS * BLOCK)
            if (BLOCK > 1 || at + item < count)
                filter_along(SAME, rows + k * SPAN + at + item, top + k, first + at + item,
                             first + count, BLOCK == 1 || at + THREADS * BLOCK <= count);
}

#define BETWEEN LABEL("between passes") global Item *between, LABEL("top row") int top

LABEL("first pass") kernel void whole_columns(ALL, BETWEEN) {
    check_radius(PASSED);
    int x = get_global_id(0), y = get_global_id(1);
    Item sum = 0;
    for (int tap = 0; tap < WIDTH_OF_B; tap++)
        sum += sample_in_row(SAME, top + y + tap - (WIDTH_OF_B >> 1), x) * (Number)READ_B(0, 0, tap);
    between[y * samples + x] = sum;
}

LABEL("second pass") kernel void whole_rows(ALL, BETWEEN) {
    int x = get_global_id(0), y = get_global_id(1);
    Item sum = 0;
    for (int tap = 0; tap < WIDTH_OF_C; tap++) {
        int at = x + (tap - (WIDTH_OF_C >> 1)) * STEP;
        Item item = between[y * samples + sample_for(at, samples)];
        sum += (EDGE == ZERO && !is_within(at, samples) ? (Item)0 : item) * (Number)READ_C(0, 0, tap);
    }
    WRITE_RESULT(0, top + y, x, TO_RESULT(sum));
}
