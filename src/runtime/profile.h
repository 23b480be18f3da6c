// A profile's contents, and how queues add to the one that is running.
#pragma once

#include "runtime/timer.h"

#include <motif/profile.h>

// One command.
typedef struct {
    uint32_t row, queue_slot;
    double queued; // seconds after the profile started
    double seconds;
    motif_timer *timer; // until `seconds` is known
} Interval;

struct motif_profile {
    Arena arena;
    double started;
    uint32_t users; // threads that are adding to it
    Map row_numbers;
    LIST(motif_profile_row) rows;
    LIST(Interval) intervals;
    uint32_t claimed; // the intervals before this are read, or some thread is reading them

    // Once it has stopped:
    const motif_profile_row *sorted_rows;
    const char *table;
};

extern motif_profile *_Atomic running_profile;

static inline bool profile_is_running(void) {
    return atomic_load_explicit(&running_profile, memory_order_relaxed);
}

// A job in the profile's arena, which sorts its rows and then writes its table.
void profile_summarise(Arena *arena, void *context);

// queue_submit(), timed if a profile is still running.
motif_status profile_submit(motif_queue *queue, Command *command, const Loaded *code);
