#include "base/map.h"

#include <string.h>

typedef struct MapEntry {
    const void *key;
    uint32_t size, hash;
    MapValue value;
} MapEntry;

uint64_t hash_bytes(const void *data, size_t size) {
    const uint8_t *bytes = data;
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

static uint32_t hash_key(const void *key, size_t size) {
    uint64_t hash = hash_bytes(key, size);
    return (uint32_t)(hash ^ hash >> 32);
}

// The entry that holds the key, or the empty one where it belongs.
static MapEntry *probe(const Map *map, const void *key, size_t size, uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key ||
            (entry->hash == hash && entry->size == size && memcmp(entry->key, key, size) == 0))
            return entry;
    }
}

static void grow(Arena *arena, Map *map) {
    Map grown = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 16};
    grown.entries = NEW_ARRAY(arena, MapEntry, grown.capacity);
    for (uint32_t i = 0; i < map->capacity; i++) {
        const MapEntry *entry = &map->entries[i];
        if (entry->key)
            *probe(&grown, entry->key, entry->size, entry->hash) = *entry;
    }
    *map = grown;
}

MapValue *map_find(const Map *map, const void *key, size_t size) {
    if (!map->count)
        return NULL;
    MapEntry *entry = probe(map, key, size, hash_key(key, size));
    return entry->key ? &entry->value : NULL;
}

MapValue *map_insert(Arena *arena, Map *map, const void *key, size_t size) {
    if (map->count >= map->capacity / 2)
        grow(arena, map);
    uint32_t hash = hash_key(key, size);
    MapEntry *entry = probe(map, key, size, hash);
    if (!entry->key) {
        *entry = (MapEntry){arena_copy(arena, key, size), (uint32_t)size, hash, {0}};
        map->count++;
    }
    return &entry->value;
}

void *map_get(const Map *map, const char *key) {
    const MapValue *value = map_find(map, key, strlen(key));
    return value ? value->pointer : NULL;
}

void map_set(Arena *arena, Map *map, const char *key, void *pointer) {
    map_insert(arena, map, key, strlen(key))->pointer = pointer;
}
