// The radix sort for GPUs: one pass for each digit, lowest first. A group ranks its tile's keys,
// gathers them by digit in shared memory, and writes each digit's keys out together. It learns where
// they go from the tiles before it: by looking back, or from a table that two more launches make.
//
// `states` starts with the count of each digit in each pass, and goes on with RADIX words a tile.
#define SORT_TILE (THREADS * KEYS_PER_ITEM)
#define COUNTS_PER_ITEM (RADIX / WIDTH)

int state_of(int tile, int digit) {
    return (PASSES + tile) * RADIX + digit;
}

void count_key(local uint *counts, Key key) {
    EACH(pass, PASSES) atomic_add(counts + pass * RADIX + digit_of(key, pass * DIGIT_BITS), 1);
}

GROUP_KERNEL count_digits(global const Key *keys, global uint *states, int count, int tiles) {
    local uint counts[PASSES * RADIX];
    for (int i = own_item(); i < PASSES * RADIX; i += THREADS)
        counts[i] = 0;
    wait_for_group();
    int start = get_group_id(0) * tiles * 16 * THREADS, left = min(count - start, tiles * 16 * THREADS);
    int whole = left / (16 * THREADS);
    for (int tile = 0; tile < whole; tile++) {
        Key held[16];
        EACH(k, 16) held[k] = keys[start + ((tile * 4 + k / 4) * THREADS + own_item()) * 4 + k % 4];
        EACH(k, 16) count_key(counts, held[k]);
    }
    for (int i = whole * 16 * THREADS + own_item(); i < left; i += THREADS)
        count_key(counts, keys[start + i]);
    wait_for_group();
    for (int i = own_item(); i < PASSES * RADIX; i += THREADS)
        atomic_add(states + i, counts[i]);
}

GROUP_KERNEL count_tiles(global const Key *keys, global uint *states, int count, int pass) {
    local uint counts[RADIX];
    int start = get_group_id(0) * SORT_TILE;
    if (own_item() < RADIX)
        counts[own_item()] = 0;
    wait_for_group();
    for (int i = own_item(); i < min(count - start, SORT_TILE); i += THREADS)
        atomic_add(counts + digit_of(keys[start + i], pass * DIGIT_BITS), 1);
    wait_for_group();
    if (own_item() < RADIX)
        states[state_of(get_group_id(0), own_item())] = counts[own_item()];
}

// A group turns one digit's count in each tile into the place where that tile's keys start.
GROUP_KERNEL place_tiles(global uint *states, int tiles, int pass) {
    int digit = get_group_id(0);
    uint place = group_reduce(own_item() < digit ? states[pass * RADIX + own_item()] : 0, "sum");
    for (int first = 0; first < tiles; first += THREADS) {
        int tile = first + own_item();
        uint own = tile < tiles ? states[state_of(tile, digit)] : 0;
        uint below = group_scan(own, "sum", 1);
        if (tile < tiles)
            states[state_of(tile, digit)] = place + below;
        place += group_reduce(own, "sum");
    }
}

// A state is a count under a tag of two bits. Each pass has the two tags that follow the last
// pass's, so what that left behind reads as nothing yet.
#define TAG(pass, complete) ((uint)(2 * (pass) + 1 + (complete)) << 30)
#define COUNT_BITS 0x3fffffffu

uint keys_before(global uint *states, int digit, int pass) {
    uint before = 0;
    for (int tile = get_group_id(0) - 1; tile >= 0;) {
        uint seen[LOOKS];
        EACH(k, LOOKS) seen[k] = atomic_load(states + state_of(max(tile - k, 0), digit));
        bool going = true;
        EACH(k, LOOKS) {
            bool own = (seen[k] & ~COUNT_BITS) == TAG(pass, 0), complete = (seen[k] & ~COUNT_BITS) == TAG(pass, 1);
            before += going & (own | complete) ? seen[k] & COUNT_BITS : 0;
            tile = going & complete ? -1 : tile - (going & own);
            going &= own;
        }
    }
    return before;
}

// A key's place among those of its digit in its team, whose counts it adds to.
int rank_in_team(local int *counts, int counter) {
    if (WIDTH == 1)
        return counts[counter]++;
    uint peers = ~0u >> (32 - WIDTH);
    EACH(bit, DIGIT_BITS) {
        bool set = counter & 1 << bit;
        uint lanes = lanes_where(set);
        peers &= set ? lanes : ~lanes;
    }
    int leader = 31 - clz(peers), below = count_below(peers), earlier = 0;
    // Vulkan's compilers are slow after a branch here, so the other lanes add to spare counters.
    if (SPARE_COUNTERS)
        earlier = atomic_add(counts + (own_lane() == leader ? counter : TEAMS * RADIX + own_lane()), below + 1);
    else if (own_lane() == leader)
        earlier = atomic_add(counts + counter, below + 1);
    return FROM_LANE(earlier, leader) + below;
}

// Turns each team's count of each digit into the place in the tile where those keys start.
void place_teams(local int *counts) {
    int own[COUNTS_PER_ITEM], place = 0;
#define SLOT(k) ((uint)(own_item() * COUNTS_PER_ITEM + k) % TEAMS * RADIX + (uint)(own_item() * COUNTS_PER_ITEM + k) / TEAMS)
    EACH(k, COUNTS_PER_ITEM) place += own[k] = counts[SLOT(k)];
    place = group_scan(place, "sum", 1);
    EACH(k, COUNTS_PER_ITEM) {
        counts[SLOT(k)] = place;
        place += own[k];
    }
}

// A tile has many keys of one digit in a row, so each is written at its place in the tile plus this.
void find_shifts(bool looks_back, global uint *states, local int *shifts, int start, int own, int pass) {
    int digit = own_item();
    global uint *state = states + state_of(get_group_id(0), digit);
    uint before = 0;
    if (looks_back && get_group_id(0) == 0)
        before = group_scan(digit < RADIX ? states[pass * RADIX + digit] : 0, "sum", 1);
    if (digit >= RADIX)
        return;
    before += looks_back ? keys_before(states, digit, pass) : *state;
    if (looks_back)
        atomic_store(state, TAG(pass, 1) | ((before + own) & COUNT_BITS));
    shifts[digit] = before - start;
}

#define MOVING global const Key *keys, global Key *sorted_keys, PAYLOADS global uint *states, int count, int pass

int place_of_key(int k) {
    return (own_team() * KEYS_PER_ITEM + k) * WIDTH + own_lane();
}

// Only the last tile needs its accesses guarded, so the others get a copy of the loop without.
#define EACH_PRESENT(k, place, statement)                                                          \
    if (left >= SORT_TILE) {                                                                       \
        EACH(k, KEYS_PER_ITEM) statement;                                                          \
    } else {                                                                                       \
        EACH(k, KEYS_PER_ITEM) if (place < left) statement;                                        \
    }

#ifdef Payload
#define MOVED local Key *moved_keys, local Payload *moved_values
#define SAME_MOVED moved_keys, moved_values
#define DECLARE_MOVED local Key moved_keys[SORT_TILE]; local Payload moved_values[SORT_TILE]
#else
#define MOVED local Key *moved_keys
#define SAME_MOVED moved_keys
#define DECLARE_MOVED local Key moved_keys[SORT_TILE]
#endif

void write_out(int place, int shift, local int *shifts, MOVED, PAYLOADS global Key *sorted_keys) {
    Key key = moved_keys[place];
    int to = shifts[digit_of(key, shift)] + place;
    sorted_keys[to] = key;
#ifdef Payload
    sorted_values[to] = moved_values[place];
#endif
}

// The padding is the key that sorts last, so it stays at the end of the last tile.
void move_tile(bool looks_back, local int *counts, local int *shifts, MOVED, MOVING) {
    int start = get_group_id(0) * SORT_TILE, left = count - start, shift = pass * DIGIT_BITS;
    Key held[KEYS_PER_ITEM];
    int places[KEYS_PER_ITEM];
    EACH(k, KEYS_PER_ITEM) held[k] = LAST_KEY;
    EACH_PRESENT(k, place_of_key(k), held[k] = keys[start + place_of_key(k)])
    EACH(k, COUNTS_PER_ITEM) counts[k * THREADS + own_item()] = 0;
    wait_for_group();
    // A key's rank shares a register with the number of its counter.
    EACH(k, KEYS_PER_ITEM) {
        int counter = own_team() * RADIX + digit_of(held[k], shift);
        places[k] = rank_in_team(counts, counter) + (counter << 16);
    }
    wait_for_group();
    place_teams(counts);
    wait_for_group();

    int digit = min(own_item(), RADIX - 1), first = counts[digit];
    int own = (digit < RADIX - 1 ? counts[digit + 1] : SORT_TILE) - first;
    // The first tile's complete count has the lower digits in it too, so no one may go past it.
    if (looks_back && own_item() < RADIX && get_group_id(0) > 0)
        atomic_store(states + state_of(get_group_id(0), digit), TAG(pass, 0) | own);
    EACH(k, KEYS_PER_ITEM) {
        places[k] = (places[k] & 0xffff) + counts[places[k] >> 16];
        moved_keys[places[k]] = held[k];
    }
#ifdef Payload
    EACH_PRESENT(k, place_of_key(k), moved_values[places[k]] = PAYLOAD_AT(start + place_of_key(k)))
#endif
    find_shifts(looks_back, states, shifts, first, own, pass);
    wait_for_group();
    EACH_PRESENT(k, k * THREADS + own_item(),
                 write_out(k * THREADS + own_item(), shift, shifts, SAME_MOVED, SAME_PAYLOADS sorted_keys))
}

#define MOVER(name, looks_back)                                                                    \
    GROUP_KERNEL name(MOVING) {                                                                    \
        local int counts[TEAMS * RADIX + SPARE_COUNTERS], shifts[RADIX];                           \
        DECLARE_MOVED;                                                                             \
        move_tile(looks_back, counts, shifts, SAME_MOVED, keys, sorted_keys,                       \
                  SAME_PAYLOADS states, count, pass);                                              \
    }

MOVER(move_by_table, false)
#ifdef LOOKS_BACK
MOVER(move_looking_back, true)
#endif
