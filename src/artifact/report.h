// How a running kernel reports a fault or prints: it writes records into a buffer of 32-bit words
// that its queue owns, and that the runtime reads after a wait. The layout is part of the archive
// format.
#pragma once

#include <motif/types.h>

enum {
    REPORT_FAULTED,      // exchanged for 1; the work-item that saw 0 writes the fault's record
    REPORT_PRINTED,      // words of printed records claimed so far, those that did not fit included
    REPORT_FAULT_RECORD, // room for one record
    REPORT_PRINT_RECORDS = 64,
    REPORT_WORDS = 1 << 18
};

// A record is the launch's ticket, the index of a Site, and then that site's values: two words
// (low first) for a 64-bit type, one for any other, and f16 as f32. A print that does not fit
// writes nothing, so a zero ticket ends the records.
enum { RECORD_TICKET, RECORD_SITE, RECORD_VALUES };

typedef enum {
    SITE_BOUNDS,     // `text` names the array, and its axis if it has several; index, then length
    SITE_ASSERT,     // `text` is a format for the message
    SITE_PRINT,      // `text` is a format
    SITE_LOOP_LIMIT, // the driver ended a loop early (Target.max_loop_turns)
} SiteKind;

// Formats are printf's, without length modifiers, since `types` gives the widths. One conversion
// is added: %v writes a value of any type as Python would.
typedef struct {
    SiteKind kind;
    const char *file;
    uint32_t line;
    const char *text;
    uint32_t value_count;
    const motif_scalar *types;
} Site;
