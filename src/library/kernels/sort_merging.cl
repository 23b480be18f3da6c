// The merge sort for CPUs with wide vectors, for keys of 32 or 64 bits with no payload. A group is
// one vector. It sorts a chunk in the cache, and then each pass merges pairs of runs, a chunk to a
// group.
//
// Until the last pass keys are held as ranks, which fall as keys rise, so that the 0 of a missing one
// sorts last.
#define HELD 8 // vectors in a block
#define BLOCK (HELD * WIDTH)

// A lane has 32 bits, so a longer rank is held as two words.
#if KEY_BYTES == 8
typedef uint2 Rank;
Rank split(Order rank) { return (Rank)((uint)rank, (uint)(rank >> 32)); }
Order joined(Rank rank) { return (Order)rank.y << 32 | rank.x; }
Rank rank_in(Rank rank, int lane) { return (Rank)(FROM_LANE(rank.x, lane), FROM_LANE(rank.y, lane)); }
uint deciding(Rank a, Rank b) { return a.y == b.y ? a.x : a.y; }
bool leads(Rank a, Rank b) { return deciding(a, b) >= deciding(b, a); }
Rank higher(Rank a, Rank b) { return leads(a, b) ? a : b; }
Rank lower(Rank a, Rank b) { return leads(a, b) ? b : a; }
Rank either(bool low, Rank a, Rank b) {
    uint turn = low ? ~0u : 0;
    return (deciding(a, b) ^ turn) >= (deciding(b, a) ^ turn) ? a : b;
}
#else
typedef uint Rank;
#define split(rank) (rank)
#define joined(rank) (rank)
#define rank_in FROM_LANE
#define leads(a, b) ((a) >= (b))
#define higher max
#define lower min
#define either(low, a, b) ((low) ? min(a, b) : max(a, b))
#endif

Key key_of(Order rank) {
    Order order = DESCENDING ? rank : ~rank;
#ifdef FLOAT_KEYS
    return AS_KEY(rank == 0 ? KEY_ONES : order >= KEY_SIGN ? order - KEY_SIGN : -order);
#else
    return order ^ KEY_SIGN;
#endif
}

#define STORED(rank, last) ((last) ? key_of(rank) : AS_KEY(rank))

// Orders the pairs of a block whose places differ by the bits of `partner`.
void exchange(Rank *x, int partner) {
    int across = partner / WIDTH, within = partner % WIDTH;
    EACH(k, HELD) {
        if (across && k > (k ^ across))
            continue;
        Rank own = x[k], other = x[k ^ across];
        other = within ? rank_in(other, own_lane() ^ within) : other;
        if (across) {
            x[k] = higher(own, other);
            x[k ^ across] = within ? rank_in(lower(own, other), own_lane() ^ within) : lower(own, other);
        } else {
            x[k] = either((own_lane() & 1 << doublings(within)) != 0, own, other);
        }
    }
}

// Sorts each piece of 2^steps ranks, given that it falls and then rises.
#define FINISH(x, steps) EACH(step, steps) exchange(x, 1 << ((steps) - 1 - step))

// The loads of a whole block need no masks.
#define READ(x, rank, left)                                                                        \
    if ((left) >= BLOCK) {                                                                         \
        EACH(k, HELD) x[k] = split(rank(k * WIDTH + own_lane()));                                  \
    } else {                                                                                       \
        EACH(k, HELD) x[k] = split(k * WIDTH + own_lane() < (left) ? rank(k * WIDTH + own_lane()) : 0); \
    }

// The next block of a merge is the greater of each pair, with one run's next block turned around.
// Returns how many came from the first run.
int merge_block(Rank *x, const Rank *y) {
    int taken = 0;
    EACH(k, HELD) {
        Rank other = rank_in(y[HELD - 1 - k], own_lane() ^ (WIDTH - 1));
        taken += popcount(lanes_where(leads(x[k], other)));
        x[k] = higher(x[k], other);
    }
    FINISH(x, doublings(BLOCK));
    return taken;
}

GROUP_KERNEL sort_chunks(global const Key *keys, global Key *sorted_keys, int count, int chunk) {
    local Order ranks[2 * MERGED_CHUNK];
    int start = get_group_id(0) * chunk, length = min(count - start, chunk), from = 0;
    int padded = (length + BLOCK - 1) & -BLOCK;
    Rank x[HELD], y[HELD];
    for (int at = 0; at < padded; at += BLOCK) {
#define KEY_RANK(i) ~order_of(keys[start + at + i])
        READ(x, KEY_RANK, length - at)
        EACH(level, doublings(BLOCK)) {
            exchange(x, (2 << level) - 1);
            FINISH(x, level);
        }
        EACH(k, HELD) ranks[at + k * WIDTH + own_lane()] = joined(x[k]);
    }
    for (int run = BLOCK; run < padded; run *= 2, from ^= MERGED_CHUNK) {
        wait_for_group();
        for (int pair = 0; pair < padded; pair += 2 * run) {
            int middle = min(pair + run, padded), end = min(middle + run, padded);
            for (int at = pair, a = pair; at < end; at += BLOCK) {
                int b = middle + at - a;
#define FIRST_RANK(i) ranks[from + a + i]
#define SECOND_RANK(i) ranks[from + b + i]
                READ(x, FIRST_RANK, middle - a)
                READ(y, SECOND_RANK, end - b)
                a += merge_block(x, y);
                EACH(k, HELD) ranks[(from ^ MERGED_CHUNK) + at + k * WIDTH + own_lane()] = joined(x[k]);
            }
        }
    }
    wait_for_group();
    for (int at = 0; at < length; at += WIDTH)
        if (own_lane() < length - at)
            sorted_keys[start + at + own_lane()] = STORED(ranks[from + at + own_lane()], count <= chunk);
}

GROUP_KERNEL merge_runs(global const Key *keys, global Key *sorted_keys, int count, int chunk, int run) {
    int start = get_group_id(0) * chunk, length = min(count - start, chunk);
    int pair = start & ~(run + (run - 1)), first = min(count - pair, run);
    int second = min(count - pair - first, run), before = start - pair;
    bool last = count - run <= run;
#define FIRST_KEY(i) KEY_BITS(keys[pair + a + i])
#define SECOND_KEY(i) KEY_BITS(keys[pair + first + b + (i)])

    // How many of the keys before this chunk come from the first run.
    int a = max(before - second, 0), b = 0;
    for (int most = min(before, first); a < most;) {
        int step = (most - a) / 2;
        if (FIRST_KEY(step) >= SECOND_KEY(before - 1 - a - step))
            a += step + 1;
        else
            most = a + step;
    }
    Rank x[HELD], y[HELD];
    for (int at = 0; at < length; at += BLOCK) {
        b = before + at - a;
        READ(x, FIRST_KEY, first - a)
        READ(y, SECOND_KEY, second - b)
        a = min(merge_block(x, y), first - a) + a;
        if (length - at >= BLOCK) {
            EACH(k, HELD) sorted_keys[start + at + k * WIDTH + own_lane()] = STORED(joined(x[k]), last);
        } else {
            EACH(k, HELD) if (k * WIDTH + own_lane() < length - at)
                sorted_keys[start + at + k * WIDTH + own_lane()] = STORED(joined(x[k]), last);
        }
    }
}

#ifdef FLOAT_KEYS
int keys_below(global const Key *sorted_keys, int count, Order order) {
    int least = 0;
    for (int most = count; least < most;) {
        int middle = least + (most - least) / 2;
        if (order_of(sorted_keys[middle]) < order)
            least = middle + 1;
        else
            most = middle;
    }
    return least;
}

// Writes the key after `place` if it is `wanted`, and gives the place after all that are.
int append(global Key *sorted_keys, int place, Key key, bool wanted) {
    uint lanes = lanes_where(wanted);
    if (wanted)
        sorted_keys[place + count_below(lanes)] = key;
    return place + popcount(lanes);
}

// Zeros share a rank whatever their signs, and so do NaNs. They are copied from the input in its
// order, which makes the sort stable.
GROUP_KERNEL restore_ties(global const Key *in0, global Key *final_keys, int count) {
    int zeros = keys_below(final_keys, count, order_of(0)), nans = keys_below(final_keys, count, KEY_ONES);
    if (nans == count && zeros == keys_below(final_keys, count, order_of(0) + 1))
        return;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (int at = 0; at <= (count - 1) / WIDTH; at++) {
        Key key = own_lane() < count - at * WIDTH ? in0[at * WIDTH + own_lane()] : 1;
        if (lanes_where(key == 0 || key != key)) {
            zeros = append(final_keys, zeros, key, key == 0);
            nans = append(final_keys, nans, key, key != key);
        }
    }
}
#endif
