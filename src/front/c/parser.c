// The C parser's entry, its view of the tokens, and its scopes.
#include "front/c/parser.h"

#include "front/c/preprocess.h"

static const char *const keywords[] = {
    "auto",      "break",    "case",         "char",   "const",    "continue", "default",
    "do",        "double",   "else",         "enum",   "extern",   "float",    "for",
    "goto",      "if",       "inline",       "int",    "long",     "register", "restrict",
    "return",    "short",    "signed",       "sizeof", "static",   "struct",   "switch",
    "typedef",   "union",    "unsigned",     "void",   "volatile", "while",    "global",
    "local",     "constant", "private",      "kernel", "__global", "__local",  "__constant",
    "__private", "__kernel", "__attribute__"};

bool c_take(CParser *p, const char *text) {
    bool found = c_token_is(p->next, text);
    p->next += found;
    return found;
}

void c_fail_expected(const CParser *p, const char *what) {
    const CToken *token = p->next;
    if (token->kind == C_END)
        fail_at(p->arena, token[-1].at, "expected %s after this, but the source ends", what);
    if (token->kind == C_PRAGMA)
        fail_at(p->arena, token->at, "this pragma must stand before a loop");
    if (token->kind == C_STRAY && strchr("\"'", token->text[0]))
        fail_at(p->arena, token->at, "this quotation is never closed");
    fail_at(p->arena, token->at, "expected %s, not '%.60s'", what, token->text);
}

void c_expect(CParser *p, const char *text) {
    if (c_take(p, text))
        return;
    // What is missing from the end of a line is best shown there.
    const CToken *last = p->next - 1;
    if (p->next->kind != C_STRAY && p->next->at.line != last->at.line)
        fail_at(p->arena, last->at, "expected '%s' after '%.60s'", text, last->text);
    c_fail_expected(p, arena_format(p->arena, "'%s'", text));
}

bool c_is_identifier(const CToken *token) {
    for (size_t i = 0; token->kind == C_NAME && i < COUNT_OF(keywords); i++)
        if (c_token_is(token, keywords[i]))
            return false;
    return token->kind == C_NAME;
}

const char *c_identifier(CParser *p) {
    if (!c_is_identifier(p->next))
        c_fail_expected(p, "a name");
    return p->next++->text;
}

void c_descend(CParser *p) {
    if (++p->nesting > MAX_NESTING)
        fail_at(p->arena, p->next->at, "this is nested more than %d deep", MAX_NESTING);
}

void c_ascend(CParser *p) {
    p->nesting--;
}

void c_open_scope(CParser *p) {
    p->scope++;
}

void c_close_scope(CParser *p) {
    for (; p->symbols.count && LAST(p->symbols)->scope == p->scope; p->symbols.count--)
        map_set(p->arena, &p->names, LAST(p->symbols)->name, LAST(p->symbols)->hidden);
    p->scope--;
}

CSymbol *c_look_up(const CParser *p, const char *name) {
    return map_get(&p->names, name);
}

CSymbol *c_bind(CParser *p, const char *name) {
    CSymbol *symbol = NEW(p->arena, CSymbol);
    *symbol = (CSymbol){.name = name, .scope = p->scope, .hidden = c_look_up(p, name)};
    map_set(p->arena, &p->names, name, symbol);
    PUSH(p->arena, p->symbols, symbol);
    return symbol;
}

static bool names_double(const char *name) {
    static const char *const prefixes[] = {"", "as_", "convert_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t size = strlen(prefixes[i]);
        if (strncmp(name, prefixes[i], size) != 0)
            continue;
        const char *rest = name + size;
        motif_scalar scalar;
        uint32_t length;
        if (*rest == 'd' && c_read_number_type(&rest, &scalar, &length) && (!*rest || size))
            return true;
    }
    return false;
}

// OpenCL leaves the type of 0.5 to the device: a double if it has them, else a float. Going by the
// source instead gives one answer everywhere, and keeps a float kernel fast and fit for a phone.
static bool uses_double(CPreprocessed source) {
    for (const CToken *token = source.tokens; token->kind != C_END; token++)
        if (token->kind == C_NAME && names_double(token->text))
            return true;
    return source.enables_double;
}

void c_parse(Arena *arena, Module *module, const SourceFile *file, const motif_source *source) {
    CPreprocessed text = c_preprocess(arena, file, source);
    if (text.forbids_fusing && module->options.math == MOTIF_MATH_DEFAULT)
        module->options.math = MOTIF_MATH_EXACT;
    module->plain_layout = text.plain_layout;
    CParser p = {arena, module, text.tokens, !uses_double(text)};
    while (p.next->kind != C_END)
        if (!c_take(&p, ";"))
            c_declaration(&p, NULL);
}
