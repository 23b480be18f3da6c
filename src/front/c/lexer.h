// C's preprocessing tokens, read one at a time.
#pragma once

#include "base/diagnostic.h"

#include <string.h>

typedef enum {
    C_END,
    C_NAME,
    C_NUMBER,
    C_CHARACTER,
    C_STRING,
    C_PUNCTUATOR,
    C_STRAY, // anything else, which is only an error if it reaches the parser
    C_PRAGMA // made by the preprocessor; its text is one of the C_PRAGMA_ words
} CTokenKind;

#define C_PRAGMA_UNROLL "#unroll"
#define C_PRAGMA_ROLLED "#rolled"

typedef struct {
    const char *text; // as written, without line splices; "" at the end
    Position at;
    uint8_t kind; // a CTokenKind
    uint8_t pack; // the most alignment that `#pragma pack` leaves a field here, or 0
    bool starts_line;
    bool spaced;  // white space comes before it
    bool painted; // it names a macro that was being expanded, so it never expands
} CToken;

typedef LIST(CToken) CTokens;

typedef struct {
    Arena *arena;
    const char *next;
    Position at;
    bool starts_line, spaced;
} CLexer;

CLexer c_lexer(Arena *arena, const SourceFile *file);
CToken c_lex(CLexer *lexer);
// Skips white space up to the end of the line, and tells whether that is all there was.
bool c_lex_line_ends(CLexer *lexer);
// Reads `<name>` or `"name"`, in which nothing is a comment or an escape, if that comes next.
bool c_lex_header_name(CLexer *lexer, CToken *token);
// Whether `text` is exactly one token, and if so its kind.
bool c_lex_whole(Arena *arena, const char *text, uint8_t *kind);

static inline bool c_token_is(const CToken *token, const char *text) {
    return token->text[0] == text[0] && strcmp(token->text, text) == 0;
}
