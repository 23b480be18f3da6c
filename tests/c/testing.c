#include "testing.h"

void run_job(void (*job)(Arena *arena, void *context), void *context) {
    Arena arena = {0};
    motif_status status = arena_run(&arena, job, context);
    arena_release(&arena);
    assert_ok(status);
}
