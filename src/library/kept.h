// The programs that the library has made, kept for the next call. Only so many stay.
#pragma once

#include "base/arena.h"

#include <motif/kernel.h>

// A piece of a key; NULL is empty.
Bytes key_of_text(const char *text);

typedef motif_status ProgramMaker(const void *context, motif_program **program);

// The program for a key, which is given in pieces; `make` is called if there is none. The caller
// releases it.
motif_status kept_program(const Bytes *key, uint32_t pieces, ProgramMaker *make,
                          const void *context, motif_program **program);
