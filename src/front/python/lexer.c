// Splits Python text into tokens, turning indentation into INDENT and DEDENT. The first line may
// have any indentation, as a function cut out of a class or of another function does.
#include "front/python/lexer.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const char *next, *end;
    Position at; // of `next`
    LIST(PyToken) tokens;
    LIST(uint32_t) indents;
    LIST(PyToken) brackets; // those that are open
    bool bracketed;
} Lexer;

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static bool is_quote(char byte) {
    return byte == '"' || byte == '\'';
}

static void move_to(Lexer *x, const char *to) {
    for (; x->next < to; x->next++) {
        x->at.line += *x->next == '\n';
        x->at.column = *x->next == '\n' ? 1 : x->at.column + 1;
    }
}

static void add(Lexer *x, PyTokenKind kind, const char *to) {
    PUSH(x->arena, x->tokens, (PyToken){kind, (uint32_t)(to - x->next), x->next, x->at});
    move_to(x, to);
}

static const char *string_end(const char *quote, const char *end, uint32_t depth);

static bool is_formatted(const char *quote, const char *start) {
    for (const char *p = quote; p > start && p > quote - 2 && isalpha((unsigned char)p[-1]); p--)
        if (tolower(p[-1]) == 'f')
            return p - 1 == start || !is_name_byte(p[-2]) || tolower(p[-2]) == 'r';
    return false;
}

static const char *field_end(const char *p, const char *end, uint32_t depth) {
    for (int open = 0; p && p < end;) {
        if (!open && (*p == '}' || *p == ':' || (*p == '!' && p[1] != '=')))
            return p;
        open += (strchr("([{", *p) != NULL) - (strchr(")]}", *p) != NULL);
        p = is_quote(*p) ? string_end(p, end, depth + 1) : p + 1;
    }
    return NULL;
}

const char *python_field_end(const char *text, const char *end) {
    return field_end(text, end, 0);
}

// NULL if it has none. From depth 1 on it is an f-string or within one, whose fields may hold the
// same kind of quote.
static const char *string_end(const char *quote, const char *end, uint32_t depth) {
    size_t size = end - quote >= 3 && quote[1] == *quote && quote[2] == *quote ? 3 : 1;
    bool has_fields = depth == 1 || (depth > 1 && tolower((unsigned char)quote[-1]) == 'f');
    for (const char *p = quote + size; p && p + size <= end && depth < MAX_NESTING;) {
        if (!memcmp(p, quote, size))
            return p + size;
        if (*p == '\n' && size == 1)
            break;
        if (*p == '{' && has_fields)
            p = p[1] == '{' ? p + 2 : field_end(p + 1, end, depth);
        else
            p += *p == '\\' && p[1] != '{' ? 2 : 1;
    }
    return NULL;
}

static void lex_string(Lexer *x, const char *quote) {
    const char *end = string_end(quote, x->end, is_formatted(quote, x->next));
    if (!end)
        fail_at(x->arena, x->at, "this string is never closed");
    add(x, PY_STRING, end);
}

static void lex_name(Lexer *x) {
    const char *p = x->next;
    while (p < x->end && is_name_byte(*p))
        p++;
    size_t size = p - x->next;
    if (p < x->end && is_quote(*p) && size <= 2 && strspn(x->next, "rRbBuUfFtT") == size)
        lex_string(x, p);
    else
        add(x, PY_NAME, p);
}

static void lex_number(Lexer *x) {
    const char *p = x->next;
    bool hexadecimal = p[0] == '0' && tolower((unsigned char)p[1]) == 'x';
    while (p < x->end && (is_name_byte(*p) || *p == '.' ||
                          ((*p == '+' || *p == '-') && !hexadecimal && tolower(p[-1]) == 'e')))
        p++;
    add(x, PY_NUMBER, p);
}

static void match_bracket(Lexer *x) {
    PyToken token = LAST(x->tokens);
    const char *closer = strchr(")]}", *token.text);
    if (strchr("([{", *token.text)) {
        if (x->brackets.count >= MAX_NESTING)
            fail_at(x->arena, token.at, "brackets are nested more than %d deep", MAX_NESTING);
        PUSH(x->arena, x->brackets, token);
    } else if (closer) {
        char opener = *closer == ')' ? '(' : *closer - 2;
        if (!x->brackets.count || *LAST(x->brackets).text != opener)
            fail_at(x->arena, token.at, "this '%c' has no '%c' to close", *closer, opener);
        x->brackets.count--;
    }
}

static void lex_symbol(Lexer *x) {
    const char *p = x->next + 1;
    char first = *x->next;
    if (x->end - p >= 2 && !memcmp(x->next, "...", 3))
        p += 2;
    else if (p < x->end && ((*p == first && strchr("*/<>", first)) || (first == '-' && *p == '>')))
        p++;
    if (p < x->end && *p == '=' && strchr("+-*/%@&|^<>=!:", first))
        p++;
    add(x, PY_SYMBOL, p);
    match_bracket(x);
}

static void lex_indentation(Lexer *x) {
    uint32_t width = 0;
    for (; x->next < x->end && strchr(" \t\f", *x->next); move_to(x, x->next + 1))
        width = *x->next == ' ' ? width + 1 : *x->next == '\t' ? width / 8 * 8 + 8 : 0;
    if (x->next == x->end || *x->next == '\n' || *x->next == '#')
        return;
    if (!x->indents.count || width > LAST(x->indents)) {
        if (x->indents.count)
            add(x, PY_INDENT, x->next);
        PUSH(x->arena, x->indents, width);
    }
    for (; x->indents.count > 1 && width < LAST(x->indents); x->indents.count--)
        add(x, PY_DEDENT, x->next);
    if (width != LAST(x->indents))
        fail_at(x->arena, x->at, "this line's indentation matches no block around it");
}

static void lex_line_end(Lexer *x) {
    bool joined = x->bracketed || x->brackets.count;
    if (!joined && x->tokens.count && LAST(x->tokens).kind != PY_NEWLINE)
        add(x, PY_NEWLINE, x->next);
    move_to(x, x->next + 1);
    if (!joined)
        lex_indentation(x);
}

static void lex_token(Lexer *x) {
    const char *p = x->next;
    if (*p == '\n')
        lex_line_end(x);
    else if (strchr(" \t\f", *p))
        move_to(x, p + 1);
    else if (*p == '\\' && p[1] == '\n' && p + 2 < x->end)
        move_to(x, p + 2);
    else if (*p == '#')
        move_to(x, p + strcspn(p, "\n"));
    else if (is_quote(*p))
        lex_string(x, p);
    else if (isdigit((unsigned char)p[*p == '.']))
        lex_number(x);
    else if (is_name_byte(*p))
        lex_name(x);
    else
        lex_symbol(x);
}

const PyToken *python_lex(Arena *arena, const char *text, size_t size, Position at,
                          bool bracketed) {
    Lexer x = {arena, text, text + size, at, .bracketed = bracketed};
    if (!bracketed)
        lex_indentation(&x);
    while (x.next < x.end)
        lex_token(&x);
    if (x.brackets.count)
        fail_at(arena, LAST(x.brackets).at, "this '%c' is never closed", *LAST(x.brackets).text);
    for (; x.indents.count > 1; x.indents.count--)
        add(&x, PY_DEDENT, x.next);
    add(&x, PY_END, x.next);
    return x.tokens.items;
}
