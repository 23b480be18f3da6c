#include "library/kept.h"

#include "runtime/program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SETS = 64, WAYS = 8 };

typedef struct {
    uint64_t hash;
    char *key; // each piece after its size
    size_t size;
    motif_program *program;
} Entry;

// Within a set, the most recently used comes first.
static Entry sets[SETS][WAYS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void drop_lock(void) {
    pthread_mutex_unlock(&lock);
}

static void guard_forks(void) {
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

Bytes key_of_text(const char *text) {
    return (Bytes){text, text ? strlen(text) : 0};
}

static motif_status join(const Bytes *key, uint32_t pieces, Entry *entry) {
    for (uint32_t i = 0; i < pieces; i++)
        entry->size += sizeof key[i].size + key[i].size;
    char *at = entry->key = calloc(1, entry->size + sizeof(uint64_t));
    if (!at)
        return error_out_of_memory();
    for (uint32_t i = 0; i < pieces; at += sizeof key[i].size + key[i].size, i++) {
        memcpy(at, &key[i].size, sizeof key[i].size);
        if (key[i].size)
            memcpy(at + sizeof key[i].size, key[i].data, key[i].size);
    }
    for (size_t i = 0; i < entry->size; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, entry->key + i, sizeof word);
        entry->hash = (entry->hash ^ entry->hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
    }
    return MOTIF_OK;
}

// Puts an entry first in its set, and returns the one that was at `way`.
static Entry promote(Entry entry, size_t way) {
    Entry *set = sets[(entry.hash >> 32) % SETS], before = set[way];
    memmove(set + 1, set, way * sizeof *set);
    set[0] = entry;
    return before;
}

static motif_program *find(const Entry *wanted) {
    const Entry *set = sets[(wanted->hash >> 32) % SETS];
    for (size_t way = 0; way < WAYS; way++)
        if (set[way].program && set[way].hash == wanted->hash && set[way].size == wanted->size &&
            memcmp(set[way].key, wanted->key, wanted->size) == 0)
            return motif_program_retain(promote(set[way], way).program);
    return NULL;
}

motif_status kept_program(const Bytes *key, uint32_t pieces, ProgramMaker *make,
                          const void *context, motif_program **program) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Entry entry = {0};
    pthread_once(&once, guard_forks);
    TRY(join(key, pieces, &entry));
    take_lock();
    *program = find(&entry);
    drop_lock();
    motif_status status = *program ? MOTIF_OK : make(context, &entry.program);
    if (status == MOTIF_OK && entry.program) {
        entry.program->library = true;
        *program = motif_program_retain(entry.program);
        take_lock();
        entry = promote(entry, WAYS - 1);
        drop_lock();
        motif_program_release(entry.program);
    }
    free(entry.key);
    return status;
}
