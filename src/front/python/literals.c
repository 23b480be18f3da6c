// Python's numbers, strings and f-strings.
#include "front/python/parser.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int base_of(const char *digits) {
    int mark = digits[0] == '0' ? tolower((unsigned char)digits[1]) : 0;
    return mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
}

Node *py_number(PyParser *p) {
    const PyToken *token = p->token++;
    char *digits = arena_alloc(p->arena, token->size + 1, 1), *end = digits;
    for (uint32_t i = 0; i < token->size; i++)
        if (token->text[i] != '_')
            *end++ = token->text[i];
    int base = base_of(digits);
    bool is_float = base == 10 && strpbrk(digits, ".eE");
    Node *node = ast_node(p->arena, is_float ? NODE_FLOAT : NODE_INTEGER, token->at);
    const char *start = digits + (base == 10 ? 0 : 2);
    errno = 0;
    if (is_float)
        node->real = strtod(start, &end);
    else
        node->integer = strtoull(start, &end, base);
    if (tolower((unsigned char)*end) == 'j')
        py_fail(p, token->at, "kernels have no complex numbers; use a float2");
    bool looks_octal = !is_float && base == 10 && *digits == '0' && node->integer;
    if (*end || end == start || looks_octal)
        py_fail(p, token->at, "'%s' is not a number", digits);
    if (is_float || errno != ERANGE)
        return node;
    py_fail(p, token->at, "this integer does not fit in 64 bits");
}

// Takes what follows a backslash, and returns where that ends.
static const char *put_escape(Text *text, const char *at) {
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    const char *letter = strchr(letters, *at);
    if (letter)
        text_append(text, meanings + (letter - letters), 1);
    if (letter || *at == '\n')
        return at + 1;
    size_t hexadecimals = *at == 'x' ? 2 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
    const char *start = at + (hexadecimals != 0);
    char digits[9] = "", *end;
    memcpy(digits, start, strnlen(start, hexadecimals ? hexadecimals : 3));
    uint32_t code = (uint32_t)strtoul(digits, &end, hexadecimals ? 16 : 8);
    if (end == digits || !isxdigit((unsigned char)*digits) || code > 0x10ffff) {
        text_put(text, "\\");
        return at;
    }
    if (code)
        text_code_point(text, code);
    return start + (end - digits);
}

typedef struct {
    Node *format;
    Text text; // what has been read since the last field
    const char *counted;
    Position at; // of `counted`
} Pieces;

static void flush_text(PyParser *p, Pieces *pieces) {
    PUSH(p->arena, pieces->format->list,
         py_named(p, NODE_STRING, pieces->format->at, text_string(&pieces->text)));
    LAST(pieces->format->list)->integer = pieces->text.size;
    pieces->text = (Text){.arena = p->arena};
}

static Node *field_expression(PyParser *p, Pieces *pieces, const char *start, const char *end) {
    for (; pieces->counted < start; pieces->counted++) {
        pieces->at.line += *pieces->counted == '\n';
        pieces->at.column = *pieces->counted == '\n' ? 1 : pieces->at.column + 1;
    }
    const PyToken *outer = p->token;
    p->token = python_lex(p->arena, start, end - start, pieces->at, true);
    Node *value = py_expressions(p);
    if (py_accept(p, "="))
        text_append(&pieces->text, start, end - start);
    if (p->token->kind != PY_END)
        py_unexpected(p, "'}'");
    p->token = outer;
    return value;
}

static const char *field(PyParser *p, Pieces *pieces, const char *start, const char *limit) {
    const char *end = python_field_end(start, limit);
    const char *brace = end ? memchr(end, '}', limit - end) : NULL;
    if (!brace)
        py_fail(p, pieces->at, "a '{' in this f-string is never closed");
    Node *value = field_expression(p, pieces, start, end);
    Node *formatted = py_node(p, NODE_FORMATTED, pieces->at, value, NULL);
    const char *colon = memchr(end, ':', brace - end);
    if (colon)
        formatted->name = arena_copy(p->arena, colon + 1, brace - colon - 1);
    flush_text(p, pieces);
    PUSH(p->arena, pieces->format->list, formatted);
    return brace + 1;
}

static void one_string(PyParser *p, Pieces *pieces, const PyToken *token) {
    size_t prefix = strcspn(token->text, "'\"");
    bool raw = strcspn(token->text, "rR'\"") < prefix;
    bool has_fields = strcspn(token->text, "fF'\"") < prefix;
    const char *at = token->text + prefix;
    size_t quotes = token->size - prefix >= 6 && at[1] == *at ? 3 : 1;
    const char *end = token->text + token->size - quotes;
    pieces->counted = token->text;
    pieces->at = token->at;
    for (at += quotes; at < end;) {
        if (*at == '\\' && !raw) {
            at = put_escape(&pieces->text, at + 1);
        } else if (has_fields && *at == '{' && at[1] != '{') {
            at = field(p, pieces, at + 1, end);
        } else {
            text_append(&pieces->text, at, 1);
            at += has_fields && (*at == '{' || *at == '}') && at[1] == *at ? 2 : 1;
        }
    }
}

Node *py_strings(PyParser *p) {
    Pieces pieces = {ast_node(p->arena, NODE_FORMAT, p->token->at), {.arena = p->arena}};
    while (p->token->kind == PY_STRING)
        one_string(p, &pieces, p->token++);
    flush_text(p, &pieces);
    return pieces.format->list.count == 1 ? pieces.format->list.items[0] : pieces.format;
}
