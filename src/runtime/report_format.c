// Applies a site's format to the values that a kernel recorded. The format may come from an
// archive, so each conversion is parsed here and rebuilt before the C library sees it.
#include "runtime/report.h"

#include "base/scalar.h"

#include <stdio.h>
#include <string.h>

enum { MAX_FLAGS = 5, MAX_DIGITS = 3 };

typedef struct {
    motif_scalar scalar;
    uint64_t bits;
} Value;

static Value next_value(motif_scalar scalar, const uint32_t **words) {
    uint64_t bits = *(*words)++;
    if (scalar_size(scalar) == 8)
        bits |= (uint64_t)(*(*words)++) << 32;
    if (scalar_is_short_float(scalar))
        bits = float_to_bits(scalar, float_from_bits(MOTIF_F32, bits));
    return (Value){scalar, scalar_wrap(scalar, scalar == MOTIF_BOOL ? bits != 0 : bits)};
}

static double real_of(Value value) {
    if (scalar_is_float(value.scalar))
        return float_from_bits(value.scalar, value.bits);
    return scalar_is_signed(value.scalar) ? (double)(int64_t)value.bits : (double)value.bits;
}

// As C's printf sees it: promoted to 32 bits at least, and with the conversion's sign.
static uint64_t integer_of(Value value, bool is_signed) {
    if (scalar_is_float(value.scalar)) {
        double real = real_of(value);
        return real > -0x1p63 && real < 0x1p63 ? (uint64_t)(int64_t)real : 0;
    }
    return scalar_wrap(scalar_integer(scalar_size(value.scalar) == 8 ? 8 : 4, is_signed),
                       value.bits);
}

static void put_as_python(Text *text, Value value) {
    if (value.scalar == MOTIF_BOOL)
        text_put(text, value.bits ? "True" : "False");
    else if (scalar_is_float(value.scalar))
        text_float(text, real_of(value), value.scalar);
    else if (scalar_is_signed(value.scalar))
        text_format(text, "%lld", (long long)value.bits);
    else
        text_format(text, "%llu", (unsigned long long)value.bits);
}

// `prefix` is the percent sign, flags, width and precision.
static void put_value(Text *text, const char *prefix, int length, char conversion, Value value) {
    char format[32];
    bool integer = strchr("diuoxX", conversion);
    snprintf(format, sizeof format, "%.*s%s%c", length, prefix, integer ? "ll" : "",
             conversion == 'v' ? 's' : conversion);
    if (integer) {
        text_format(text, format, (long long)integer_of(value, strchr("di", conversion)));
    } else if (conversion == 'c') {
        text_format(text, format, (int)(uint8_t)value.bits);
    } else if (conversion != 'v') {
        text_format(text, format, real_of(value));
    } else if (length == 1) {
        put_as_python(text, value);
    } else {
        Text plain = {.arena = text->arena};
        put_as_python(&plain, value);
        text_format(text, format, plain.data);
    }
}

static const char *skip(const char *at, const char *characters, size_t most) {
    size_t count = strspn(at, characters);
    return at + (count < most ? count : most);
}

void report_format(Text *text, const Site *site, const uint32_t *values) {
    const char *at = site->text;
    for (uint32_t used = 0;;) {
        const char *percent = at + strcspn(at, "%");
        text_append(text, at, (size_t)(percent - at));
        if (!*percent)
            return;
        at = skip(skip(percent + 1, "-+ #0", MAX_FLAGS), "0123456789", MAX_DIGITS);
        if (*at == '.')
            at = skip(at + 1, "0123456789", MAX_DIGITS);
        if (*at && strchr("diuoxXcfFeEgGaAv", *at) && used < site->value_count) {
            put_value(text, percent, (int)(at - percent), *at,
                      next_value(site->types[used++], &values));
            at++;
        } else {
            text_put(text, "%");
            at = percent + (percent[1] == '%' ? 2 : 1);
        }
    }
}
