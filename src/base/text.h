// A growing string of text or bytes in an arena.
#pragma once

#include "base/arena.h"

// Start one as (Text){.arena = arena}. Once anything is appended, `data` ends with a NUL.
typedef struct {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Text;

void text_append(Text *text, const void *data, size_t size);
void text_put(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_format_with(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_repeat(Text *text, char character, size_t count);
void text_code_point(Text *text, uint32_t code); // as UTF-8
// The shortest decimal that reads back as `value` in the floating type `scalar`, with a point or
// an exponent. Infinities and NaN are "inf", "-inf" and "nan".
void text_float(Text *text, double value, motif_scalar scalar);
// A C string literal that holds exactly `string`, whatever bytes it has.
void text_quote(Text *text, const char *string);

// Whether a byte of UTF-8 is other than a character's first.
static inline bool utf8_continues(char byte) {
    return (byte & 0xc0) == 0x80;
}

// Never NULL.
const char *text_string(const Text *text);
Bytes text_bytes(const Text *text);
