// What the library says to the user, through motif_set_output(). No lock may be held.
#pragma once

#include "base/arena.h"

void output_print(const char *text, size_t size);
void output_warn(const char *format, ...) PRINTF_LIKE(1, 2);
