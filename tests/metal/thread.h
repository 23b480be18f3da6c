// What a running kernel and the double share.
#pragma once

typedef struct {
    unsigned x, y, z;
} Triple;

enum { MEET_BARRIER, MEET_SHUFFLE, MEET_BALLOT };
enum { MAX_DERIVATIVES = 16 };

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

    // Of a vertex or fragment function.
    unsigned vertex_id, instance_id, front_facing, discarded;
    float point[2];
    const void *stage_in;
    void *result;
    // The operands of its derivatives so far, those of its neighbour on each axis, and whether it
    // comes after that neighbour (1) or before (-1).
    unsigned derivatives;
    float operands[MAX_DERIVATIVES], neighbours[2][MAX_DERIVATIVES], signs[2];
} Thread;
