// What every C test includes.
#pragma once

#include "base/arena.h"

#include <cmocka.h>

// Runs `job` in an arena of its own, and fails the test with Motif's message if the job fails.
void run_job(void (*job)(Arena *arena, void *context), void *context);

// Defines a cmocka test whose body has an `arena`.
#define ARENA_TEST(name)                                                                           \
    static void name##_job(Arena *arena, void *context);                                           \
    static void name(void **state) {                                                               \
        run_job(name##_job, (void *)state);                                                        \
    }                                                                                              \
    static void name##_job(Arena *arena, __attribute__((unused)) void *context)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != MOTIF_OK)                                                                    \
            fail_msg("%s", motif_last_error()->message);                                           \
    } while (0)
