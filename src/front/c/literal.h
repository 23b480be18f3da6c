// The values of C's number, character and string tokens.
#pragma once

#include "front/c/lexer.h"

typedef struct {
    motif_scalar scalar;
    uint64_t bits; // its pattern, as in base/scalar.h
    bool has_suffix;
} CNumber;

// Of a C_NUMBER or a C_CHARACTER. A float without a suffix is an f64, unless `prefer_f32` and it
// is within the range of one.
CNumber c_number_value(Arena *arena, const CToken *token, bool prefer_f32);
// Appends the bytes that a C_STRING stands for.
void c_string_value(Text *text, const CToken *token);
