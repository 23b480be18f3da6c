// The disk cache of variants. It only ever saves time: whatever goes wrong in it is a miss.
#pragma once

#include "artifact/codec.h"
#include "jit/jit.h"

// How many variants a kernel has at one level of speculation, on one device and in the cache.
enum { VARIANTS_PER_LEVEL = 8 };

extern const FileKind cache_entry_kind;

// The stored variant that is preferred for this launch, loaded; or NULL.
Loaded *cache_load(Launch *launch, Speculation speculation);
// Stores a variant, in place of any that this launch would have loaded.
void cache_store(Launch *launch, const Loaded *variant);

// The folder of entries. It is created if need be, and the job fails unless it is private.
const char *cache_folder(Arena *arena);
const char *cache_entry_path(Arena *arena, const char *folder, uint64_t hash, uint32_t slot);
// Keeps the folder within its limit, after an entry of this size was added.
void cache_trim(Arena *arena, const char *folder, size_t added);
// Differs from call to call and from process to process.
uint32_t cache_random(void);
