// Compression for archives. A kernel's variants repeat each other at distances of up to megabytes,
// so this is LZ77 with no limit on distance, and small enough for the runtime to carry. The format
// is in docs/archive.md.
#pragma once

#include "base/arena.h"

Bytes bytes_pack(Arena *arena, Bytes plain);
// The result's data is NULL if `packed` is malformed.
Bytes bytes_unpack(Arena *arena, Bytes packed);
