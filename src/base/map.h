// A hash table from byte strings to numbers or pointers, in an arena.
#pragma once

#include "base/arena.h"

typedef union {
    uint64_t number;
    void *pointer;
} MapValue;

// A zeroed Map is empty.
typedef struct {
    struct MapEntry *entries;
    uint32_t count, capacity;
} Map;

// NULL if the key is absent. The pointer lasts until the next insertion.
MapValue *map_find(const Map *map, const void *key, size_t size);
// Adds a copy of the key, with a zero value, if it is absent.
MapValue *map_insert(Arena *arena, Map *map, const void *key, size_t size);

// The same for NUL-terminated keys and pointer values; an absent key gives NULL.
void *map_get(const Map *map, const char *key);
void map_set(Arena *arena, Map *map, const char *key, void *pointer);

// 64-bit FNV-1a. Stored files hold these hashes, so the function is fixed.
uint64_t hash_bytes(const void *data, size_t size);
