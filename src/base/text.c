#include "base/text.h"

#include "base/scalar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Returns room for `size` more bytes and a NUL.
static char *reserve(Text *text, size_t size) {
    if (text->size + size >= text->capacity) {
        size_t capacity = (text->size + size) * 2 + 64;
        char *data = arena_alloc(text->arena, capacity, 1);
        if (text->size)
            memcpy(data, text->data, text->size);
        text->data = data;
        text->capacity = capacity;
    }
    return text->data + text->size;
}

static void extend(Text *text, size_t size) {
    text->size += size;
    text->data[text->size] = '\0';
}

void text_append(Text *text, const void *data, size_t size) {
    char *room = reserve(text, size);
    if (size)
        memcpy(room, data, size);
    extend(text, size);
}

void text_put(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_repeat(Text *text, char character, size_t count) {
    memset(reserve(text, count), character, count);
    extend(text, count);
}

void text_code_point(Text *text, uint32_t code) {
    int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)((trailing ? 0xff80 >> trailing : 0) | code >> (6 * trailing))};
    for (int i = 1; i <= trailing; i++)
        bytes[i] = (char)(0x80 | (code >> (6 * (trailing - i)) & 0x3f));
    text_append(text, bytes, trailing + 1);
}

void text_format_with(Text *text, const char *format, va_list arguments) {
    char *room = reserve(text, 0);
    size_t available = text->capacity - text->size;
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(room, available, format, again);
    va_end(again);
    if (size >= available)
        vsnprintf(reserve(text, size), size + 1, format, arguments);
    extend(text, size);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_with(text, format, arguments);
    va_end(arguments);
}

// A C compiler rounds an f32's digits once, and other readers go by way of f64. They differ on
// 7.038531e-26.
static bool reads_back(const char *digits, double value, motif_scalar scalar) {
    uint64_t bits = float_to_bits(scalar, value);
    return float_to_bits(scalar, strtod(digits, NULL)) == bits &&
           (scalar != MOTIF_F32 || float_to_bits(scalar, strtof(digits, NULL)) == bits);
}

void text_float(Text *text, double value, motif_scalar scalar) {
    if (!isfinite(value)) {
        text_put(text, isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
        return;
    }
    char digits[40];
    int precision = 0;
    do
        snprintf(digits, sizeof digits, "%.*e", precision++, value);
    while (precision < 17 && !reads_back(digits, value, scalar));
    int exponent = (int)strtol(strchr(digits, 'e') + 1, NULL, 10);
    int decimals = precision - 1 - exponent;
    if (exponent < -4 || exponent >= 16)
        text_put(text, digits);
    else
        text_format(text, "%.*f", decimals > 1 ? decimals : 1, strtod(digits, NULL));
}

void text_quote(Text *text, const char *string) {
    text_put(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        // A question mark could start a trigraph.
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at))
            text_format(text, "\\%03o", *at);
        else
            text_append(text, at, 1);
    }
    text_put(text, "\"");
}

const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

Bytes text_bytes(const Text *text) {
    return (Bytes){text_string(text), text->size};
}
