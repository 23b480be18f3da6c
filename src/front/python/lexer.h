// Python's tokens. The lexer reads all of Python, so that code which no kernel uses can be skipped.
#pragma once

#include "front/ast.h"

typedef enum {
    PY_END,
    PY_NEWLINE,
    PY_INDENT,
    PY_DEDENT,
    PY_NAME, // keywords included
    PY_NUMBER,
    PY_STRING, // with its prefix and quotes
    PY_SYMBOL
} PyTokenKind;

typedef struct {
    PyTokenKind kind;
    uint32_t size;
    const char *text;
    Position at;
} PyToken;

// The tokens of `size` bytes that start at `at`, ending with PY_END. With `bracketed`, line ends
// and indentation mean nothing.
const PyToken *python_lex(Arena *arena, const char *text, size_t size, Position at, bool bracketed);

// The end of the expression in an f-string's field that starts at `text`: its `!`, `:` or `}`.
const char *python_field_end(const char *text, const char *end);
