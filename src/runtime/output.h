// What the library says to the user, through motif_set_output(). No lock may be held.
#pragma once

#include "base/arena.h"

#include <motif/compiler.h>

void output_print(const char *text, size_t size);
void output_warn(const char *format, ...) PRINTF_LIKE(1, 2);
// A copy that the library's caller frees.
motif_status output_copy(Bytes bytes, motif_text *text);
