// A long argsort has room to sort only one of WINDOWS equal windows of its result at a time. It finds
// the keys that will stand where the windows meet, a byte at a time, and puts each position in a
// class: below a splitter, equal to it, and so on. Since a class keeps its positions in order, each
// window then holds the right ones, even where equal keys are cut in two.
#define SPLITTERS (WINDOWS - 1)
#define CLASSES (2 * SPLITTERS + 1)
#define BYTE_SHIFT (8 * (KEY_BYTES - 1 - pass))

// Of the splitters whose known bytes are this order's, the first; SPLITTERS if there is none.
int splitter_near(Order order, const Order *known, int pass) {
    int near = SPLITTERS;
    EACH(k, SPLITTERS) near = (order ^ known[SPLITTERS - 1 - k]) >> BYTE_SHIFT >> 8 ? near : SPLITTERS - 1 - k;
    return near;
}

// Each pass has its own splitters and counts, which start as zeros.
#define READ_SPLITTERS(pass)                                                                       \
    Order known[SPLITTERS];                                                                        \
    EACH(k, SPLITTERS) known[k] = splitters[(pass) * SPLITTERS + k]

GROUP_KERNEL count_near_splitters(global const Key *in0, global const Order *splitters, global int *tallies,
                                  int length, int span, int pass) {
    local int counts[SPLITTERS * 256];
    READ_SPLITTERS(pass);
    for (int i = own_item(); i < SPLITTERS * 256; i += THREADS)
        counts[i] = 0;
    wait_for_group();
    int start = get_group_id(0) * TEAMS * span, left = min(length - start, TEAMS * span);
    for (int at = 0; at < left; at += THREADS) {
        Order order = at + own_item() < left ? order_of(in0[start + at + own_item()]) : 0;
        int near = splitter_near(order, known, pass);
        if (at + own_item() < left && near < SPLITTERS)
            atomic_add(counts + near * 256 + (int)(order >> BYTE_SHIFT & 255), 1);
    }
    wait_for_group();
    for (int i = own_item(); i < SPLITTERS * 256; i += THREADS)
        if (counts[i])
            atomic_add(tallies + pass * SPLITTERS * 256 + i, counts[i]);
}

// `below` has how many keys are known to come before each splitter.
kernel void extend_splitters(global Order *splitters, global const int *tallies, global int *below, int count,
                             int pass) {
    READ_SPLITTERS(pass);
    int own = get_global_id(0), seen = pass ? below[own] : 0, passed = seen, byte = 0;
    Order order = splitters[pass * SPLITTERS + own];
    int first = (pass * SPLITTERS + splitter_near(order, known, pass)) * 256;
    for (int i = 0; i < 256; i++) {
        seen += tallies[first + i];
        byte += seen <= (own + 1) * count;
        passed = seen <= (own + 1) * count ? seen : passed;
    }
    below[own] = passed;
    splitters[(pass + 1) * SPLITTERS + own] = order | (Order)byte << BYTE_SHIFT;
}

// A team goes through `span` keys. It counts each class, or moves their positions to `places`.
void classify(bool moves, int *places, global const Key *in0, global const Order *splitters,
              global Payload *positions, int length, int span, int team) {
    READ_SPLITTERS(KEY_BYTES);
    int start = team * span, left = min(length - start, span);
    for (int at = 0; at < left; at += WIDTH) {
        bool present = at + own_lane() < left;
        Order order = present ? order_of(in0[start + at + own_lane()]) : 0;
        int class = present ? 0 : CLASSES, to = 0;
        EACH(k, SPLITTERS) class += (order > known[k]) + (order >= known[k]);
        EACH(k, CLASSES) {
            uint lanes = lanes_where(class == k);
            to = class == k ? places[k] + count_below(lanes) : to;
            places[k] += popcount(lanes);
        }
        if (moves && present)
            positions[to] = start + at + own_lane();
    }
}

#define CLASSIFYING global const Key *in0, global const Order *splitters, global int *table, global Payload *positions, int length, int span
#define OWN_TEAM int team = get_group_id(0) * TEAMS + own_team(), teams = get_num_groups(0) * TEAMS

GROUP_KERNEL count_classes(CLASSIFYING) {
    OWN_TEAM, counts[CLASSES] = {0};
    classify(false, counts, in0, splitters, positions, length, span, team);
    if (own_lane() == 0)
        EACH(k, CLASSES) table[k * teams + team] = counts[k];
}

GROUP_KERNEL place_classes(global int *table, int entries) {
    for (int first = 0, place = 0; first < entries; first += THREADS) {
        int at = first + own_item(), own = at < entries ? table[at] : 0, below = group_scan(own, "sum", 1);
        if (at < entries)
            table[at] = place + below;
        place += group_reduce(own, "sum");
    }
}

GROUP_KERNEL move_classes(CLASSIFYING) {
    OWN_TEAM, places[CLASSES];
    EACH(k, CLASSES) places[k] = table[k * teams + team];
    classify(true, places, in0, splitters, positions, length, span, team);
}

kernel void open_window(global const Key *in0, global const Payload *positions, global Key *final_keys,
                        global Payload *final_values, int start) {
    int i = get_global_id(0), position = positions[start + i];
    final_keys[i] = in0[position];
    final_values[i] = position;
}

kernel void close_window(global const Payload *final_values, global Payload *positions, int start) {
    positions[start + get_global_id(0)] = final_values[get_global_id(0)];
}
