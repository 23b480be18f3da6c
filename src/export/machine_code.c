// Gives an archive's CPU variants their machine code. The C compiler takes nearly all of a build's
// time, so it runs on every core.
#include "export/archive.h"

#include "backend/cpu/cpu.h"
#include "base/integer.h"

#include <pthread.h>
#include <unistd.h>

enum { MAX_HELPERS = 15 };

typedef struct {
    ArchivedVariant *variant;
    Arena arena; // holds its code until that is collected
} Unit;

typedef struct {
    LIST(Unit) units;
    _Atomic uint32_t next;
} Work;

static bool belongs_to_this_architecture(CpuIsa isa) {
#if defined(__x86_64__)
    return isa != ISA_NEON;
#else
    return cpu_runs(isa);
#endif
}

static void compile(Arena *arena, void *context) {
    ArchivedVariant *variant = ((Unit *)context)->variant;
    arena_check(arena, cpu_compile(arena, &variant->artifact, &variant->binary));
}

static void *take_units(void *context) {
    Work *work = context;
    for (uint32_t at; (at = work->next++) < work->units.count;)
        if (arena_run(&work->units.items[at].arena, compile, &work->units.items[at]) != MOTIF_OK)
            work->next = work->units.count;
    return NULL;
}

// An error stays with its thread, so a unit that has no code is compiled here, to fail again.
static void collect(Arena *arena, void *context) {
    EACH (unit, ((Work *)context)->units) {
        Bytes *binary = &unit->variant->binary;
        if (binary->size)
            binary->data = arena_copy(arena, binary->data, binary->size);
        else
            compile(arena, unit);
    }
}

void export_machine_code(Arena *arena, const Archive *archive) {
    VariantList variants = archive_variants(arena, archive, CODE_C);
    Work work = {0};
    EACH (variant, variants)
        if (belongs_to_this_architecture((*variant)->artifact.target.version))
            PUSH(arena, work.units, (Unit){*variant});
    pthread_t helpers[MAX_HELPERS];
    int64_t wanted =
        min_of(min_of(sysconf(_SC_NPROCESSORS_ONLN), work.units.count) - 1, MAX_HELPERS);
    int64_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, take_units, &work) == 0)
        started++;
    take_units(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
    motif_status status = arena_run(arena, collect, &work);
    EACH (unit, work.units)
        arena_release(&unit->arena);
    arena_check(arena, status);
}
