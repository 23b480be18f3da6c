// The radix sort for CPUs. For each digit, every thread counts a chunk of the keys and then moves it.
#define CHUNK_KERNEL __attribute__((reqd_work_group_size(1, 1, 1))) kernel void

CHUNK_KERNEL count_chunk(global const Key *keys, global uint *states, int count, int chunk, int pass) {
    // Several tables, so that a run of equal digits does not wait on one counter.
    local uint counts[4][RADIX];
    int start = get_group_id(0) * chunk, left = min(count - start, chunk), shift = pass * DIGIT_BITS;
    for (int digit = 0; digit < RADIX; digit++)
        EACH(k, 4) counts[k][digit] = 0;
    for (int i = 0; i < left / 4; i++)
        EACH(k, 4) counts[k][digit_of(keys[start + 4 * i + k], shift)]++;
    for (int i = left & -4; i < left; i++)
        counts[0][digit_of(keys[start + i], shift)]++;
    for (int digit = 0; digit < RADIX; digit++)
        states[get_group_id(0) * RADIX + digit] = counts[0][digit] + counts[1][digit] + counts[2][digit] + counts[3][digit];
}

CHUNK_KERNEL move_chunk(global const Key *keys, global Key *sorted_keys, PAYLOADS global const uint *states,
                        int count, int chunk, int pass) {
    local int places[RADIX];
    int own = get_group_id(0), start = own * chunk, shift = pass * DIGIT_BITS, place = 0;
    for (int digit = 0; digit < RADIX; digit++) {
        for (int other = 0; other < get_num_groups(0); other++) {
            if (other == own)
                places[digit] = place;
            place += states[other * RADIX + digit];
        }
    }
    for (int i = 0; i < min(count - start, chunk); i++) {
        Key key = keys[start + i];
        int to = places[digit_of(key, shift)]++;
        sorted_keys[to] = key;
#ifdef Payload
        sorted_values[to] = PAYLOAD_AT(start + i);
#endif
    }
}
