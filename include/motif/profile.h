// Profiles: the time that each kernel, copy and fill takes, by its device's own clock. A profile
// covers the work that any thread queues while it runs, and one runs at a time.
#ifndef MOTIF_PROFILE_H
#define MOTIF_PROFILE_H

#include <motif/device.h>

typedef struct motif_profile motif_profile;

MOTIF_API motif_status motif_profile_start(motif_profile **profile);
// Waits for the work that it timed. A kernel's fault is left for the next wait on its queue.
MOTIF_API motif_status motif_profile_stop(motif_profile *profile);
// Stops it first, if need be.
MOTIF_API void motif_profile_release(motif_profile *profile);

// One kernel's launches on one device.
typedef struct motif_profile_row {
    const char *name; // or "(copy)", "(fill)", "(upload)" or "(download)"
    motif_device *device;
    uint64_t calls;
    double seconds; // in all
    double least_seconds, most_seconds;
} motif_profile_row;

// The rest need a profile that has stopped, and what they give lasts as it does.

// The rows, with the most time first.
MOTIF_API motif_status motif_profile_rows(motif_profile *profile, const motif_profile_row **rows,
                                          uint32_t *count);
// The same as text.
MOTIF_API motif_status motif_profile_table(motif_profile *profile, const char **table);
// Writes each call in the Trace Event format, as JSON, which Perfetto opens.
MOTIF_API motif_status motif_profile_save(motif_profile *profile, const char *path);

#endif
