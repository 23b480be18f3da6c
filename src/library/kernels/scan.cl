// Scans, and selection, which is a scan of counts that stores the chosen elements instead. A team
// takes RUNS runs of WIDTH * RUN values, so that its lanes read together and its values stay in
// registers. A tile gets the total before it from look_back.cl, or else from two earlier passes.
#define SCAN_PER_ITEM (SCAN_RUNS * RUN)
#define SCAN_TILE (THREADS * SCAN_PER_ITEM)

typedef struct {
    Value values[SCAN_PER_ITEM];
#ifdef SELECTS
    Element elements[SCAN_PER_ITEM];
    bool chosen[SCAN_PER_ITEM];
#endif
} Tile;

int place_in_tile(int k) {
    return ((own_team() * SCAN_RUNS + k / RUN) * WIDTH + own_lane()) * RUN + k % RUN;
}

void load_tile(Tile *tile, bool whole, int start, int left, SOURCE) {
    EACH(k, SCAN_PER_ITEM) {
        int place = place_in_tile(k);
        bool present = whole || place < left;
        tile->values[k] = present ? fetch(start + place, 0, SAME_SOURCE) : identity();
#ifdef SELECTS
        tile->chosen[k] = tile->values[k].part[0];
        tile->elements[k] = first && present ? element(start + place, PASSED) : 0;
#endif
    }
}

// Gives the total of the lanes below, and sets that of all.
Value scan_lanes(bool first, Value x, Value *total) {
#ifdef SELECTS
    if (first) {
        uint lanes = lanes_where(x.part[0]);
        *total = pack(popcount(lanes));
        return pack(count_below(lanes));
    }
#endif
    EACH(step, doublings(WIDTH)) {
        Value below = from_lane(x, own_lane() - (1 << step));
        x = choose(own_lane() >= 1 << step, combine(below, x), x);
    }
    *total = from_lane(x, WIDTH - 1);
    return choose(own_lane() > 0, from_lane(x, own_lane() - 1), identity());
}

// Scans a team's values in place, and gives their total.
Value scan_team(Tile *tile, bool first, bool exclusive) {
    Value before = identity();
    EACH(run, SCAN_RUNS) {
        Value *x = tile->values + run * RUN, total;
        EACH(k, RUN - 1) x[k + 1] = combine(x[k], x[k + 1]);
        Value below = scan_lanes(first, x[RUN - 1], &total);
        below = run ? combine(before, below) : below;
        before = run ? combine(before, total) : total;
        EACH(back, RUN) {
            int k = RUN - 1 - back;
            x[k] = !exclusive ? combine(below, x[k]) : k ? combine(below, x[k - 1]) : below;
        }
    }
    return before;
}

// Gives the total of the teams before this one, and turns `total` from the team's into the group's.
Value scan_teams(Value *total, local Value *slots) {
    Value before = identity();
    if (TEAMS == 1)
        return before;
    if (own_lane() == 0)
        slots[own_team()] = *total;
    wait_for_group();
    if (TEAMS <= 16) {
        *total = slots[0];
        EACH(team, TEAMS - 1) {
            before = choose(team < own_team(), *total, before);
            *total = combine(*total, slots[team + 1]);
        }
    } else {
        EACH(step, doublings(TEAMS)) {
            if (own_lane() == 0 && own_team() >> step & 1)
                slots[own_team()] = combine(slots[(own_team() >> step << step) - 1], slots[own_team()]);
            wait_for_group();
        }
        before = own_team() ? slots[own_team() - 1] : before;
        *total = slots[TEAMS - 1];
    }
    wait_for_group();
    return before;
}

#ifdef SELECTS
#define RESULTS global Element *out, global Result *found
#define SAME_RESULTS out, found
#else
#define RESULTS global Result *out
#define SAME_RESULTS out
#endif

void store_tile(const Tile *tile, bool whole, Value before, int start, int left, bool first,
                global Word *partials, RESULTS) {
    EACH(k, SCAN_PER_ITEM) {
        int place = place_in_tile(k);
        Value x = combine(before, tile->values[k]);
        if (!whole && place >= left)
            continue;
        if (!first)
            write_value(partials, start + place, x);
#ifdef SELECTS
        else if (tile->chosen[k])
            out[x.part[0]] = tile->elements[k];
#else
        else
            finish(x, out, start + place, 0);
#endif
    }
}

// Scans one tile, and gives the total up to its end.
#ifdef LOOKS_BACK
#define CARRY global ulong *states, local Value *window
#define SAME_CARRY states, window
#else
#define CARRY Value before
#define SAME_CARRY before
#endif

Value scan_tile(int start, int count, CARRY, local Value *slots, SOURCE,
                global Word *partials, RESULTS) {
    Tile tile;
    int left = count - start;
    if (left >= SCAN_TILE)
        load_tile(&tile, true, start, left, SAME_SOURCE);
    else
        load_tile(&tile, false, start, left, SAME_SOURCE);
    Value total = scan_team(&tile, first, EXCLUSIVE || !first);
    Value in_tile = scan_teams(&total, slots);
#ifdef LOOKS_BACK
    Value before = look_back(states, total, window);
#endif
    if (left >= SCAN_TILE)
        store_tile(&tile, true, combine(before, in_tile), start, left, first, partials, SAME_RESULTS);
    else
        store_tile(&tile, false, combine(before, in_tile), start, left, first, partials, SAME_RESULTS);
    total = combine(before, total);
#ifdef SELECTS
    if (first && left <= SCAN_TILE && own_item() == 0)
        *found = total.part[0];
#endif
    return total;
}

#ifdef LOOKS_BACK

GROUP_KERNEL scan_input(INPUTS, int count, global ulong *states, RESULTS) {
    local Value slots[TEAMS], window[WINDOW];
    global Word *none = (global Word *)states;
    scan_tile(get_group_id(0) * SCAN_TILE, count, states, window, slots, true, none, PASSED, none, SAME_RESULTS);
}

#else

// A group scans a stretch of `span` values, one tile after another.
void scan_stretch(Value before, int count, int span, local Value *slots, SOURCE, global Word *partials, RESULTS) {
    int start = get_group_id(0) * span, tiles = (min(count - start, span) - 1) / SCAN_TILE + 1;
    for (int tile = 0; tile < tiles; tile++)
        before = scan_tile(start + tile * SCAN_TILE, count, before, slots, SAME_SOURCE, partials, SAME_RESULTS);
}

GROUP_KERNEL scan_partials(INPUTS, int count, global Word *partials, RESULTS) {
    local Value slots[TEAMS];
    scan_stretch(identity(), count, count, slots, false, partials, PASSED, partials, SAME_RESULTS);
}

GROUP_KERNEL scan_input(INPUTS, int count, int tiles, global Word *partials, RESULTS) {
    local Value slots[TEAMS];
    Value before = get_group_id(0) ? read_value(partials, get_group_id(0)) : identity();
    scan_stretch(before, count, tiles * TILE, slots, true, partials, PASSED, partials, SAME_RESULTS);
}

#endif
