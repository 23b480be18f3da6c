// How a tile learns the total of all before it in a single pass, on a device where a group may wait
// for earlier ones. Each tile publishes its own total, and then its total with all before it.
//
// A tile always adds the later totals, one by one, to the nearest complete one. So whichever that is,
// the additions are the same, and a float scan gives the same bits on every run.
#define WINDOW (THREADS < 128 ? THREADS : 128)
#define HALVES (PARTS * (int)sizeof(Word) / 4)

enum { NOTHING, OWN_TOTAL, COMPLETE };

// Every 32 bits of a value carry the state with them, so no fence is needed.
void publish(global ulong *states, int tile, Value x, uint state) {
    EACH(k, HALVES) {
        uint bits = sizeof(Word) == 4 ? x.part[k] : (ulong)x.part[k / 2] >> (k % 2 * 32);
        atomic_store(states + tile * HALVES + k, (ulong)state << 32 | bits);
    }
}

uint peek(global ulong *states, int tile, Value *x) {
    uint state = NOTHING;
    EACH(k, PARTS) x->part[k] = 0;
    EACH(k, HALVES) {
        ulong word = atomic_load(states + tile * HALVES + k);
        state = k == 0 || state == word >> 32 ? word >> 32 : NOTHING;
        if (sizeof(Word) == 4)
            x->part[k] = word;
        else
            x->part[k / 2] |= (word & 0xffffffff) << (k % 2 * 32);
    }
    return state;
}

// How many tiles lie between this one and the nearest that is complete.
int wait_for_window(global ulong *states, int tile, local Value *window) {
    int nearest;
    do {
        uint state = OWN_TOTAL;
        if (own_item() < min(tile, WINDOW)) {
            Value x;
            state = peek(states, tile - 1 - own_item(), &x);
            window[own_item()] = x;
        }
        nearest = group_reduce(state == OWN_TOTAL ? INT_MAX : 2 * own_item() + (state == NOTHING), "min");
    } while (nearest & 1);
    wait_for_group();
    return nearest >> 1;
}

Value look_back(global ulong *states, Value total, local Value *window) {
    int tile = get_group_id(0);
    Value before = identity();
    if (tile > 0) {
        if (own_item() == 0)
            publish(states, tile, total, OWN_TOTAL);
        if (own_item() >= tile && own_item() < WINDOW)
            window[own_item()] = identity();
        int between = wait_for_window(states, tile, window);
        before = window[between];
        // In blocks, so that the reads need not wait for the additions.
        for (int block = (between - 1) & -16; block >= 0; block -= 16) {
            EACH(k, 16) {
                Value next = window[block + 15 - k];
                before = choose(block + 15 - k < between, combine(before, next), before);
            }
        }
    }
    if (own_item() == 0)
        publish(states, tile, combine(before, total), COMPLETE);
    return before;
}
