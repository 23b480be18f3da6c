#include "base/arena.h"

#include "base/float_mode.h"

#include <locale.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// AddressSanitizer knows only of whole blocks, so it is told which of their bytes are in use.
#ifdef MOTIF_WITH_ASAN
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, size)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size)
enum { RED_ZONE };
#endif

enum { FIRST_BLOCK = 16 << 10, LARGEST_BLOCK = 4 << 20, ALIGNMENT = 16 };

typedef struct ArenaBlock {
    struct ArenaBlock *previous;
    alignas(ALIGNMENT) char data[];
} ArenaBlock;

void arena_release(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    *arena = (Arena){0};
}

static bool completes(Arena *arena, void (*job)(Arena *, void *), void *context) {
    if (_setjmp(*arena->escape))
        return false;
    job(arena, context);
    return true;
}

motif_status arena_run(Arena *arena, void (*job)(Arena *, void *), void *context) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return error_out_of_memory();
    locale_t callers = uselocale(plain);
    uint64_t mode = float_mode_exchange(FLOAT_MODE_STANDARD);
    jmp_buf *outer = arena->escape, escape;
    arena->escape = &escape;
    bool completed = completes(arena, job, context);
    arena->escape = outer;
    float_mode_exchange(mode);
    uselocale(callers);
    freelocale(plain);
    return completed ? MOTIF_OK : motif_last_error()->status;
}

motif_status arena_run_once(void (*job)(Arena *, void *), void *context) {
    Arena arena = {0};
    motif_status status = arena_run(&arena, job, context);
    arena_release(&arena);
    return status;
}

void arena_unwind(Arena *arena) {
    _longjmp(*arena->escape, 1);
}

void arena_fail(Arena *arena, motif_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error_set_with(status, format, arguments);
    va_end(arguments);
    arena_unwind(arena);
}

void arena_check(Arena *arena, motif_status status) {
    if (status != MOTIF_OK)
        arena_unwind(arena);
}

static _Noreturn void out_of_memory(Arena *arena) {
    error_out_of_memory();
    arena_unwind(arena);
}

static void add_block(Arena *arena, size_t needed) {
    size_t size = arena->total < LARGEST_BLOCK ? arena->total + FIRST_BLOCK : LARGEST_BLOCK;
    if (size < needed)
        size = needed;
    ArenaBlock *block = malloc(sizeof *block + size);
    if (!block)
        out_of_memory(arena);
    ASAN_POISON_MEMORY_REGION(block->data, size);
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->next = block->data;
    arena->limit = block->data + size;
    arena->total += size;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        out_of_memory(arena);
    size_t padded = (bytes + RED_ZONE + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->next || padded > (size_t)(arena->limit - arena->next))
        add_block(arena, padded);
    void *memory = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memset(memory, 0, bytes);
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *string) {
    return arena_copy(arena, string, strlen(string));
}

char *arena_format_with(Arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *string = arena_alloc(arena, size, 1);
    vsnprintf(string, size, format, arguments);
    return string;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_format_with(arena, format, arguments);
    va_end(arguments);
    return string;
}

void *list_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t size) {
    if (count > UINT32_MAX / 2)
        out_of_memory(arena);
    uint32_t larger = count < 4 ? 8 : count * 2;
    void *grown = arena_alloc(arena, larger, size);
    *capacity = larger;
    return count ? memcpy(grown, items, count * size) : grown;
}
