// An arena owns everything that one job allocates, so a job that fails just leaves: arena_fail()
// and a failed allocation unwind to the innermost arena_run(), and nothing leaks. Code that runs
// under arena_run() therefore never checks an allocation, and holds no lock, file or heap block
// across a call that may fail.
#pragma once

#include "base/error.h"

#include <setjmp.h>

// A zeroed Arena is empty and ready.
typedef struct Arena {
    struct ArenaBlock *blocks;
    char *next, *limit;
    size_t total;
    jmp_buf *escape;
} Arena;

typedef struct {
    const void *data;
    size_t size;
} Bytes;

void arena_release(Arena *arena);

// Calls `job`, in the C locale and the standard floating-point mode, so that numbers read, fold and
// print the same everywhere. Runs may nest.
motif_status arena_run(Arena *arena, void (*job)(Arena *arena, void *context), void *context);
// The same in a new arena, which is then released.
motif_status arena_run_once(void (*job)(Arena *arena, void *context), void *context);

_Noreturn void arena_fail(Arena *arena, motif_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
// Unwinds with the failure that was already recorded.
_Noreturn void arena_unwind(Arena *arena);
void arena_check(Arena *arena, motif_status status);

// Zeroed, and aligned for any scalar.
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
// The copy is followed by a NUL, so that it serves for pieces of text too.
void *arena_copy(Arena *arena, const void *data, size_t size) __attribute__((returns_nonnull));
char *arena_string(Arena *arena, const char *string);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_format_with(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// A growing array in an arena. Zeroed, it is empty. Growing moves the items, and leaves the old
// ones readable.
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

void *list_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t size);

// The item is evaluated first, so it may itself push to the list.
#define PUSH(arena, list, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(list).items) pushed_ = __VA_ARGS__;                                           \
        if ((list).count >= (list).capacity)                                                       \
            (list).items = (__typeof__((list).items))list_grow(arena, (const void *)(list).items,  \
                                                               (list).count, &(list).capacity,     \
                                                               sizeof pushed_);                    \
        (list).items[(list).count++] = pushed_;                                                    \
    } while (0)

#define LAST(list) ((list).items[(list).count - 1])

// Loops with `item` pointing at each item of a list that the loop does not grow.
#define EACH(item, list)                                                                           \
    for (__typeof__(&*(list).items) item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)
