// Whole files, read and replaced. Failures are MOTIF_ERROR_FILE, with the path and the cause.
#pragma once

#include "base/arena.h"

// Refuses anything but a regular file of at most `limit` bytes. A NUL follows the contents.
motif_status file_read(Arena *arena, const char *path, size_t limit, Bytes *contents);

// Replaces the file in one step: a reader, or a crash, sees the old contents or the new.
motif_status file_replace(const char *path, Bytes contents);

// Makes the folders before each slash of a path, which it leaves as it was. A failure shows when
// they are used.
void file_make_parents(char *path, unsigned mode);
