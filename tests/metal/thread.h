// What a running kernel and the double share.
#pragma once

typedef struct {
    unsigned x, y, z;
} Triple;

enum { MEET_BARRIER, MEET_SHUFFLE, MEET_BALLOT };

typedef struct {
    unsigned kind;
    unsigned place; // the line of the kernel
    unsigned value, lane;
} Meeting;

// The members are named after MSL's attributes.
typedef struct Thread {
    Triple thread_position_in_grid, thread_position_in_threadgroup, threadgroup_position_in_grid;
    unsigned thread_index_in_simdgroup;
    // Returns once the others have come, with the shuffled value or the votes.
    unsigned (*meet)(struct Thread *self, Meeting meeting);
} Thread;
