// What the parts of the preprocessor share: directives.c reads files and obeys their directives,
// macros.c expands what is left, and condition.c evaluates #if.
#pragma once

#include "base/map.h"
#include "front/c/preprocess.h"

enum {
    C_MAX_TOKENS = 1 << 21, // read from files or made by macros, in all
    C_MAX_TEXT = 1 << 25,   // bytes included or made by macros, in all
    C_MAX_WORD = 1024,      // bytes in a name or a number
    C_MAX_INCLUDE_DEPTH = 64,
    C_MAX_INCLUDES = 10000,
    C_MAX_MACRO_NESTING = 200 // macro calls within arguments, and parentheses in an #if
};

typedef struct {
    CLexer lexer;
    const char *path;        // what its includes are relative to, whatever #line says
    uint32_t outer_branches; // how many conditionals were open when it began
} COpenFile;

typedef struct {
    Position at;
    bool taken, saw_else;
} CBranch;

// Tokens that are read before the files are: a macro's expansion, or an argument or a directive's
// line, which is `sealed` so that nothing reads past its end.
typedef struct {
    const CToken *next, *end;
    struct CMacro *macro;
    bool sealed;
} CContext;

typedef struct {
    Arena *arena;
    const motif_source *source;
    CPreprocessed result;

    LIST(COpenFile) files;
    LIST(CBranch) branches;
    Map loaded;    // path to SourceFile
    Map once_only; // the real paths of files that said `#pragma once`
    uint32_t include_count;
    uint8_t pack;
    LIST(uint8_t) pushed_packs;

    Map macros;
    LIST(CContext) contexts;
    CToken put_back;
    uint32_t nesting, counter;
    bool in_condition; // `defined` is an operator
    size_t tokens_spent, text_spent;
} CPreprocessor;

// directives.c
CToken c_next_from_files(CPreprocessor *p);
// Counts work against the limits.
void c_spend(CPreprocessor *p, Position at, size_t tokens, size_t text);
void c_check_length(const CPreprocessor *p, const CToken *token);

// macros.c
// `line` is what follows `#define`, and is not empty.
void c_define(CPreprocessor *p, CTokens line);
void c_undefine(CPreprocessor *p, const char *name);
bool c_is_defined(CPreprocessor *p, const char *name);
CToken c_next_expanded(CPreprocessor *p);
CTokens c_expand_all(CPreprocessor *p, CTokens tokens);

// predefined.c
// What would follow `#define` for OpenCL's macro of this name, or NULL.
const char *c_predefined(Arena *arena, const char *name);

// condition.c
bool c_condition_holds(CPreprocessor *p, Position at, CTokens line);
