// The merge sort for CPUs with wide vectors, for 32-bit integers with no payload. A group is one
// vector. It sorts a chunk in the cache, and then each pass merges pairs of runs, a chunk to a group.
//
// Keys are held as ranks, which fall as keys rise, so that the 0 of a missing one sorts last.
#define HELD 8 // vectors in a block
#define BLOCK (HELD * WIDTH)
#define RANK_BITS (KEY_SIGN ^ (DESCENDING ? 0 : KEY_ONES))

// Orders the pairs of a block whose places differ by the bits of `partner`.
void exchange(uint *x, int partner) {
    int across = partner / WIDTH, within = partner % WIDTH;
    EACH(k, HELD) {
        if (across && k > (k ^ across))
            continue;
        uint own = x[k], other = x[k ^ across];
        other = within ? FROM_LANE(other, own_lane() ^ within) : other;
        uint high = max(own, other), low = min(own, other);
        if (across) {
            x[k] = high;
            x[k ^ across] = within ? FROM_LANE(low, own_lane() ^ within) : low;
        } else {
            x[k] = own_lane() & 1 << doublings(within) ? low : high;
        }
    }
}

// Sorts each piece of 2^steps ranks, given that it falls and then rises.
#define FINISH(x, steps) EACH(step, steps) exchange(x, 1 << ((steps) - 1 - step))

// The loads of a whole block need no masks.
#define READ(x, rank, left)                                                                        \
    if ((left) >= BLOCK) {                                                                         \
        EACH(k, HELD) x[k] = rank(k * WIDTH + own_lane());                                         \
    } else {                                                                                       \
        EACH(k, HELD) x[k] = k * WIDTH + own_lane() < (left) ? rank(k * WIDTH + own_lane()) : 0;   \
    }

// The next block of a merge is the greater of each pair, with one run's next block turned around.
// Returns how many came from the first run.
int merge_block(uint *x, const uint *y) {
    int taken = 0;
    EACH(k, HELD) {
        uint other = FROM_LANE(y[HELD - 1 - k], own_lane() ^ (WIDTH - 1));
        taken += popcount(lanes_where(x[k] >= other));
        x[k] = max(x[k], other);
    }
    FINISH(x, doublings(BLOCK));
    return taken;
}

GROUP_KERNEL sort_chunks(global const Key *keys, global Key *sorted_keys, int count, int chunk) {
    local uint ranks[2 * MERGED_CHUNK];
    int start = get_group_id(0) * chunk, length = min(count - start, chunk), from = 0;
    int padded = (length + BLOCK - 1) & -BLOCK;
    uint x[HELD], y[HELD];
    for (int at = 0; at < padded; at += BLOCK) {
#define KEY_RANK(i) (as_uint(keys[start + at + i]) ^ RANK_BITS)
        READ(x, KEY_RANK, length - at)
        EACH(level, doublings(BLOCK)) {
            exchange(x, (2 << level) - 1);
            FINISH(x, level);
        }
        EACH(k, HELD) ranks[at + k * WIDTH + own_lane()] = x[k];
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
                EACH(k, HELD) ranks[(from ^ MERGED_CHUNK) + at + k * WIDTH + own_lane()] = x[k];
            }
        }
    }
    wait_for_group();
    for (int at = 0; at < length; at += WIDTH)
        if (own_lane() < length - at)
            sorted_keys[start + at + own_lane()] = ranks[from + at + own_lane()] ^ RANK_BITS;
}

GROUP_KERNEL merge_runs(global const Key *keys, global Key *sorted_keys, int count, int chunk, int run) {
    int start = get_group_id(0) * chunk, length = min(count - start, chunk);
    int pair = start & ~(run + (run - 1)), first = min(count - pair, run);
    int second = min(count - pair - first, run), before = start - pair;
#define FIRST_KEY(i) (as_uint(keys[pair + a + i]) ^ RANK_BITS)
#define SECOND_KEY(i) (as_uint(keys[pair + first + b + (i)]) ^ RANK_BITS)

    // How many of the keys before this chunk come from the first run.
    int a = max(before - second, 0), b = 0;
    for (int most = min(before, first); a < most;) {
        int step = (most - a) / 2;
        if (FIRST_KEY(step) >= SECOND_KEY(before - 1 - a - step))
            a += step + 1;
        else
            most = a + step;
    }
    uint x[HELD], y[HELD];
    for (int at = 0; at < length; at += BLOCK) {
        b = before + at - a;
        READ(x, FIRST_KEY, first - a)
        READ(y, SECOND_KEY, second - b)
        a = min(merge_block(x, y), first - a) + a;
        if (length - at >= BLOCK) {
            EACH(k, HELD) sorted_keys[start + at + k * WIDTH + own_lane()] = x[k] ^ RANK_BITS;
        } else {
            EACH(k, HELD) if (k * WIDTH + own_lane() < length - at)
                sorted_keys[start + at + k * WIDTH + own_lane()] = x[k] ^ RANK_BITS;
        }
    }
}
