// Reductions. Each pass turns a stretch of its input into one partial result, and the pass that is
// left with one stretch gives the answer. The order of combining depends only on the sizes.
#define PER_ITEM (RUNS * RUN)
#define TILE (THREADS * PER_ITEM)

#ifdef KEEPS_WINNER
#define OUTPUTS global Element *winner, global Result *out
#define SAME_OUTPUTS winner, out
#else
#define OUTPUTS global Result *out
#define SAME_OUTPUTS out
#endif

void deliver(Value total, int at, bool last, int length, global Word *partials, OUTPUTS) {
    if (!last) {
        write_value(partials, at, total);
        return;
    }
    finish(total, out, at, length);
#ifdef KEEPS_WINNER
    winner[at] = TO_NUMBER(total.part[0]);
#endif
}

// Neighbours read together. Where the order matters, each team takes one unbroken piece.
int place_in_stretch(int tile, int tiles, int k) {
#ifdef ORDERED
    return (own_team() * tiles + tile) * WIDTH * PER_ITEM + (k / RUN * WIDTH + own_lane()) * RUN + k % RUN;
#else
    return tile * TILE + (k / RUN * THREADS + own_item()) * RUN + k % RUN;
#endif
}

#ifdef ORDERED
// Of two lanes `distance` apart, the lower combines their values of `a`, and the upper those of `b`.
Value pair_off(Value a, Value b, int distance, bool whole) {
    bool lower = !(own_lane() & distance);
    Value other = from_lane(choose(lower, b, a), own_lane() ^ distance);
    if (whole)
        other.part[COMPONENTS] = 1;
    return combine(choose(lower, a, other), choose(lower, other, b));
}

// The lanes' first runs come before their second runs, and so on. Every lane gets the total.
Value team_total(Value *runs, bool whole) {
    EACH(step, doublings(WIDTH)) {
        int left = max(RUNS >> step, 1);
        EACH(k, (left + 1) / 2) runs[k] = pair_off(runs[2 * k], runs[min(2 * k + 1, left - 1)], 1 << step, whole);
    }
    // Neighbouring lanes now hold the totals of neighbouring runs.
    Value total = identity();
    EACH(k, max(RUNS / WIDTH, 1)) {
        EACH(step, doublings(min(RUNS, WIDTH))) runs[k] = pair_off(runs[k], runs[k], 1 << step, whole);
        total = combine(total, runs[k]);
    }
    return total;
}
#endif

// Leaves the total of each `count` neighbours among an item's values.
void fold(Value *x, int count) {
    EACH(step, doublings(count)) {
        EACH(k, PER_ITEM >> (step + 1)) x[k] = combine_in_order(x[2 * k], x[2 * k + 1]);
    }
}

Value tile_total(bool whole, int row, int start, int left, int tile, int tiles, SOURCE) {
    Value x[PER_ITEM];
    EACH(k, PER_ITEM) {
        int place = place_in_stretch(tile, tiles, k);
        x[k] = whole || place < left ? fetch(row + start + place, start + place, SAME_SOURCE) : identity();
    }
#ifdef ORDERED
    fold(x, RUN);
    return team_total(x, whole);
#else
    fold(x, PER_ITEM);
    return x[0];
#endif
}

// Item 0 gets the total. Where the order matters, a team's items have theirs already.
Value group_total(Value x, local Value *slots) {
#ifndef ORDERED
    EACH(step, doublings(WIDTH)) x = combine(x, from_lane(x, own_lane() + (1 << step)));
#endif
    EACH(step, doublings(TEAMS)) {
        int span = WIDTH << step;
        if ((own_item() & (2 * span - 1)) == span)
            slots[own_team()] = x;
        wait_for_group();
        if ((own_item() & (2 * span - 1)) == 0)
            x = combine(x, slots[own_team() + (1 << step)]);
    }
    return x;
}

#define ROWS int count, int pitch, int tiles, int last, int length, global Word *partials, OUTPUTS

// A group takes `tiles` tiles of one row of `count` values.
void reduce_rows(local Value *slots, SOURCE, ROWS) {
    int row = get_group_id(1), start = get_group_id(0) * tiles * TILE, left = count - start;
#ifdef ORDERED
    tiles = min((left - 1) / TILE + 1, tiles);
    int whole = left >= tiles * TILE ? tiles : 0, end = tiles;
#else
    int whole = min(left / TILE, tiles), end = min(whole + (left % TILE != 0), tiles);
#endif
    Value total = identity();
    for (int tile = 0; tile < whole; tile++)
        total = combine(total, tile_total(true, row * pitch, start, left, tile, tiles, SAME_SOURCE));
    for (int tile = whole; tile < end; tile++)
        total = combine(total, tile_total(false, row * pitch, start, left, tile, tiles, SAME_SOURCE));
    total = group_total(total, slots);
    if (own_item() == 0)
        deliver(total, row * get_num_groups(0) + get_group_id(0), last, length, partials, SAME_OUTPUTS);
}

GROUP_KERNEL reduce_input(INPUTS, ROWS) {
    local Value slots[TEAMS];
    reduce_rows(slots, true, partials, PASSED, count, pitch, tiles, last, length, partials, SAME_OUTPUTS);
}

GROUP_KERNEL reduce_partials(global const Word *earlier, INPUTS, ROWS) {
    local Value slots[TEAMS];
    reduce_rows(slots, false, earlier, PASSED, count, pitch, tiles, last, length, partials, SAME_OUTPUTS);
}

#ifdef SPAN
#define COLUMNS int count, int inner, int last, int length, global Word *partials, OUTPUTS

// Along the middle axis of three, a work-item takes SPAN values.
void reduce_columns(SOURCE, COLUMNS) {
    int column = get_global_id(0), part = get_global_id(1), block = get_global_id(2);
    Value total = identity();
    for (int k = 0; k < min(count - part * SPAN, SPAN); k++) {
        int position = part * SPAN + k;
        total = combine(total, fetch((block * count + position) * inner + column, position, SAME_SOURCE));
    }
    deliver(total, (block * get_global_size(1) + part) * inner + column, last, length, partials, SAME_OUTPUTS);
}

kernel void reduce_input_columns(INPUTS, COLUMNS) {
    reduce_columns(true, partials, PASSED, count, inner, last, length, partials, SAME_OUTPUTS);
}

kernel void reduce_partial_columns(global const Word *earlier, INPUTS, COLUMNS) {
    reduce_columns(false, earlier, PASSED, count, inner, last, length, partials, SAME_OUTPUTS);
}
#endif
