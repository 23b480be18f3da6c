// What the profiler needs of timers beyond the public functions.
#pragma once

#include "runtime/queue.h"

// By the host's monotonic clock.
double seconds_now(void);
// Starts or stops a timer whose queue is locked.
motif_status timer_stamp(motif_timer *timer, bool stop);
// motif_timer_read(), but that a kernel's fault is kept for the next wait.
motif_status timer_await(motif_timer *timer, double *seconds);
