// What the sorts share: the order of keys, and the network that sorts a short input in one group.

// A number whose unsigned order is the keys'. Both zeros are equal, and NaN is last either way.
Order order_of(Key key) {
#if defined(FLOAT_KEYS)
    Order bits = KEY_BITS(key), size = bits & (KEY_SIGN - 1);
    if (size > KEY_INFINITY)
        return KEY_SIGN | (KEY_SIGN - 1);
    Order order = bits > KEY_SIGN ? KEY_SIGN - size : KEY_SIGN + size;
#else
    Order order = KEY_BITS(key) ^ KEY_SIGN;
#endif
    return DESCENDING ? order ^ KEY_ONES : order;
}

int digit_of(Key key, int shift) {
    return PASSES * DIGIT_BITS > 8 * sizeof(Order) && shift >= 8 * sizeof(Order) ? 0 : (order_of(key) >> shift) & (RADIX - 1);
}

// With no payload to read, the first pass of a short argsort numbers the keys.
#if defined(NUMBERS_KEYS)
#define PAYLOADS global const Payload *values, global Payload *sorted_values, int numbering,
#define SAME_PAYLOADS values, sorted_values, numbering,
#define PAYLOAD_AT(i) (numbering ? (i) : values[i])
#elif defined(Payload)
#define PAYLOADS global const Payload *values, global Payload *sorted_values,
#define SAME_PAYLOADS values, sorted_values,
#define PAYLOAD_AT(i) values[i]
#else
#define PAYLOADS
#define SAME_PAYLOADS
#endif

// Positions break ties, which makes the network stable, and the padding sorts last.
GROUP_KERNEL sort_short(global const Key *keys, global Key *sorted_keys, PAYLOADS int count, int padded) {
    local Order orders[SHORT];
    local int positions[SHORT];
    for (int i = own_item(); i < padded; i += THREADS) {
        orders[i] = i < count ? order_of(keys[i]) : ~(Order)0;
        positions[i] = i;
    }
    for (int block = 2; block <= padded; block *= 2) {
        for (int gap = block / 2; gap > 0; gap /= 2) {
            wait_for_group();
            for (int pair = own_item(); pair < padded / 2; pair += THREADS) {
                int i = 2 * pair - (pair & (gap - 1)), j = i + gap;
                Order a = orders[i], b = orders[j];
                int p = positions[i], q = positions[j];
                if ((a == b ? q < p : b < a) == !(i & block)) {
                    orders[i] = b, positions[i] = q;
                    orders[j] = a, positions[j] = p;
                }
            }
        }
    }
    wait_for_group();
    // All is read before any is written, since the output may be the input.
    local Key moved_keys[SHORT];
    for (int i = own_item(); i < count; i += THREADS)
        moved_keys[i] = keys[positions[i]];
#ifdef Payload
    local Payload moved_values[SHORT];
    for (int i = own_item(); i < count; i += THREADS)
        moved_values[i] = PAYLOAD_AT(positions[i]);
#endif
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (int i = own_item(); i < count; i += THREADS) {
        sorted_keys[i] = moved_keys[i];
#ifdef Payload
        sorted_values[i] = moved_values[i];
#endif
    }
}
