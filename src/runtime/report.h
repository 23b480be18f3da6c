// A queue's report buffer (artifact/report.h), and turning its records into text and errors.
#pragma once

#include "runtime/device.h"

// What kernels printed, and the first fault, since the user last heard.
typedef struct Findings Findings;

// Zeroed, it is ready. It is guarded by its queue's lock.
typedef struct {
    Memory memory; // made when a kernel first needs it
    Findings *findings;
} Report;

motif_status report_range(Report *report, motif_device *device, Range *range);
void report_after_fork(Report *report);
void report_release(Report *report, motif_device *device);

static inline bool report_is_written(const Report *report) {
    const _Atomic uint32_t *words = report->memory.mapped;
    return words && (words[REPORT_FAULTED] || words[REPORT_PRINTED]);
}

// Moves the buffer's records into the findings. No kernel of the queue is running.
void report_collect(Report *report, motif_device *device);
// NULL if there are none.
Findings *report_take(Report *report);
// Prints and frees the findings, and fails with `earlier` or else their fault. No lock is held.
motif_status findings_deliver(Findings *findings, motif_status earlier);

// Between these two, which nest, a host device keeps what this thread's kernels report. So a graph
// or a sequence goes on after a fault, as it does on a GPU. The second is findings_deliver().
void findings_hold(void);
motif_status findings_let_go(motif_status earlier);
// For a host device: collects and takes the findings, or gives NULL if they are held.
Findings *report_take_at_once(Report *report, motif_device *device);

// Appends a site's format with a record's values.
void report_format(Text *text, const Site *site, const uint32_t *values);
