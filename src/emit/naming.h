// Users' names, as every target language can take them.
#pragma once

#include "ir/ir.h"

bool is_word_character(char c);
// ASCII letters and digits with single underscores between them, cut short at about `limit`. Other
// scripts become their code points. It may be empty, or start with a digit.
const char *plain_name(Arena *arena, const char *wish, size_t limit);
// What a person would call a uniform, such as "centre_x" or "a_length". Several may have one name.
const char *uniform_name(const IrUnit *unit, Formula formula);
// A name like the wish that C and C++ leave free.
const char *c_family_identifier(Arena *arena, const char *wish);
// Whether it is exactly one of the words that they keep for themselves.
bool c_family_reserves(const char *name);
