// Reads literals by C99's rules, with OpenCL's widths: a long has 64 bits, and a char is signed.
#include "front/c/literal.h"

#include "base/scalar.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static _Noreturn void fail_number(Arena *arena, const CToken *token) {
    fail_at(arena, token->at, "'%s' is not a valid number", token->text);
}

static bool has_prefix(const char *text, char letter) {
    return text[0] == '0' && (text[1] | 0x20) == letter;
}

static CNumber float_value(Arena *arena, const CToken *token, bool prefer_f32) {
    char *suffix;
    double value = strtod(token->text, &suffix);
    if (has_prefix(token->text, 'x') && !strpbrk(token->text, "pP"))
        fail_at(arena, token->at, "a hexadecimal float needs an exponent, as in 0x1.8p0");
    // Going through a double would round twice.
    float single = strtof(token->text, NULL);
    bool fits_f32 = !isinf(single) && (single != 0 || value == 0);
    if (strcasecmp(suffix, "f") == 0 || (!*suffix && prefer_f32 && fits_f32))
        return (CNumber){MOTIF_F32, float_to_bits(MOTIF_F32, single), *suffix};
    if (!*suffix || strcasecmp(suffix, "l") == 0)
        return (CNumber){MOTIF_F64, float_to_bits(MOTIF_F64, value), *suffix};
    if (strcasecmp(suffix, "h") == 0)
        return (CNumber){MOTIF_F16, float_to_bits(MOTIF_F16, value), true};
    fail_number(arena, token);
}

static bool take_unsigned(char **suffix) {
    bool found = (**suffix | 0x20) == 'u';
    *suffix += found;
    return found;
}

static bool take_long(char **suffix) {
    if ((**suffix | 0x20) != 'l')
        return false;
    *suffix += (*suffix)[1] == (*suffix)[0] ? 2 : 1;
    return true;
}

static motif_scalar integer_type(uint64_t value, bool is_unsigned, bool is_long, bool is_decimal) {
    if (!is_long && !is_unsigned && value <= INT32_MAX)
        return MOTIF_I32;
    if (!is_long && (is_unsigned || !is_decimal) && value <= UINT32_MAX)
        return MOTIF_U32;
    return !is_unsigned && value <= INT64_MAX ? MOTIF_I64 : MOTIF_U64;
}

static CNumber integer_value(Arena *arena, const CToken *token) {
    const char *text = token->text;
    bool is_binary = has_prefix(text, 'b') && (text[2] == '0' || text[2] == '1');
    char *suffix;
    errno = 0;
    uint64_t value = is_binary ? strtoull(text + 2, &suffix, 2) : strtoull(text, &suffix, 0);
    if (errno == ERANGE)
        fail_at(arena, token->at, "%s does not fit in 64 bits", text);
    bool is_unsigned = take_unsigned(&suffix);
    bool is_long = take_long(&suffix);
    is_unsigned = is_unsigned || take_unsigned(&suffix);
    if (*suffix)
        fail_number(arena, token);
    return (CNumber){integer_type(value, is_unsigned, is_long, text[0] != '0'), value,
                     is_unsigned || is_long};
}

// Reads up to `most` digits, and moves past them.
static uint32_t escape_digits(const char **next, uint32_t base, uint32_t most) {
    static const char digits[] = "0123456789abcdef";
    uint32_t value = 0;
    for (; most && **next >= '0' && value < 1 << 24; most--, ++*next) {
        const char *digit = memchr(digits, **next | 0x20, base);
        if (!digit)
            break;
        value = value * base + (uint32_t)(digit - digits);
    }
    return value;
}

static void put_byte(Text *text, uint32_t value) {
    uint8_t byte = (uint8_t)value;
    text_append(text, &byte, 1);
}

// `next` is just past the backslash. Returns what follows the escape.
static const char *put_escape(Text *text, const CToken *token, const char *next) {
    static const char letters[] = "abfnrtve\\'\"?", meanings[] = "\a\b\f\n\r\t\v\033\\'\"?";
    const char *letter = strchr(letters, *next);
    if (letter) {
        put_byte(text, (uint8_t)meanings[letter - letters]);
        return next + 1;
    }
    bool is_unicode = (*next | 0x20) == 'u', is_hex = is_unicode || *next == 'x';
    const char *digits = next + is_hex, *end = digits;
    uint32_t value =
        is_hex ? escape_digits(&end, 16, *next == 'u' ? 4 : 8) : escape_digits(&end, 8, 3);
    if (end == digits || value > (is_unicode ? 0x10ffff : 0xff))
        fail_at(text->arena, token->at, "%s has an invalid escape", token->text);
    (is_unicode ? text_code_point : put_byte)(text, value);
    return end;
}

void c_string_value(Text *text, const CToken *token) {
    const char *end = token->text + strlen(token->text) - 1;
    for (const char *next = token->text + 1; next < end;)
        if (*next == '\\')
            next = put_escape(text, token, next + 1);
        else
            text_append(text, next++, 1);
}

static CNumber character_value(Arena *arena, const CToken *token) {
    Text bytes = {.arena = arena};
    c_string_value(&bytes, token);
    if (bytes.size != 1)
        fail_at(arena, token->at, "a character constant must hold exactly one byte");
    return (CNumber){MOTIF_I32, scalar_wrap(MOTIF_I8, (uint8_t)bytes.data[0]), false};
}

CNumber c_number_value(Arena *arena, const CToken *token, bool prefer_f32) {
    if (token->kind == C_CHARACTER)
        return character_value(arena, token);
    bool is_float = strpbrk(token->text, has_prefix(token->text, 'x') ? ".pP" : ".eE");
    return is_float ? float_value(arena, token, prefer_f32) : integer_value(arena, token);
}
