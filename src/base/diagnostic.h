// Places in kernel source, and the compile errors that point at them.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name;
    const char *text; // with "\n" line ends; NULL if it is not at hand
    uint32_t first_line;
} SourceFile;

// A zeroed Position is nowhere.
typedef struct {
    const SourceFile *file;
    uint32_t line;   // from 1, within the whole file
    uint32_t column; // from 1, in bytes
} Position;

// Appends "file:line:column: kind: message", then the line with a caret under the column.
void diagnostic_write(Text *text, Position at, const char *kind, const char *message);

// Fails the job with MOTIF_ERROR_COMPILE. `notes` is further diagnostics, or "".
_Noreturn void diagnostic_fail(Arena *arena, Position at, const char *message, const char *notes);
_Noreturn void fail_at(Arena *arena, Position at, const char *format, ...) PRINTF_LIKE(3, 4);
