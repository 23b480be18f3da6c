// Splits C source into preprocessing tokens. Line splices are stepped over where they stand, so
// every token keeps the line and column that the user sees.
#include "front/c/lexer.h"

// Longer spellings come first. A digraph has the spelling that it stands for beside it.
static const char *const long_punctuators[][2] = {
    {"%:%:", "##"}, {"..."},     {"<<="},     {">>="},     {"->"},     {"++"}, {"--"}, {"<<"},
    {">>"},         {"<="},      {">="},      {"=="},      {"!="},     {"&&"}, {"||"}, {"*="},
    {"/="},         {"%="},      {"+="},      {"-="},      {"&="},     {"^="}, {"|="}, {"##"},
    {"<:", "["},    {":>", "]"}, {"<%", "{"}, {"%>", "}"}, {"%:", "#"}};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || c == '$' || (c & 0x80);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\v' || c == '\f' || c == '\r';
}

// Blanks after the backslash cannot be seen in an editor, so they make no difference.
static size_t splice_length(const char *text) {
    if (*text != '\\')
        return 0;
    size_t length = 1 + strspn(text + 1, " \t");
    return text[length] == '\n' ? length + 1 : 0;
}

static void skip_splices(CLexer *lexer) {
    for (size_t length; (length = splice_length(lexer->next));) {
        lexer->next += length;
        lexer->at.line++;
        lexer->at.column = 1;
    }
}

static void advance(CLexer *lexer) {
    if (*lexer->next++ == '\n') {
        lexer->at.line++;
        lexer->at.column = 0;
    }
    lexer->at.column++;
    if (*lexer->next == '\\')
        skip_splices(lexer);
}

static char second(const CLexer *lexer) {
    if (!*lexer->next)
        return 0;
    CLexer ahead = *lexer;
    advance(&ahead);
    return *ahead.next;
}

static bool take(CLexer *lexer, const char *spelling) {
    if (*lexer->next != *spelling)
        return false;
    CLexer ahead = *lexer;
    for (; *spelling; spelling++, advance(&ahead))
        if (*ahead.next != *spelling)
            return false;
    *lexer = ahead;
    return true;
}

// Text that is pasted from a web page or a paper often has no-break spaces.
static bool take_blank(CLexer *lexer) {
    if (!is_blank(*lexer->next))
        return take(lexer, "\xc2\xa0");
    advance(lexer);
    return true;
}

static bool take_comment(CLexer *lexer) {
    Position start = lexer->at;
    if (take(lexer, "//")) {
        while (*lexer->next && *lexer->next != '\n')
            advance(lexer);
        return true;
    }
    if (!take(lexer, "/*"))
        return false;
    for (; !take(lexer, "*/"); advance(lexer))
        if (!*lexer->next)
            fail_at(lexer->arena, start, "this comment is never closed");
    return true;
}

CLexer c_lexer(Arena *arena, const SourceFile *file) {
    CLexer lexer = {arena, file->text, {file, file->first_line, 1}, .starts_line = true};
    skip_splices(&lexer);
    return lexer;
}

bool c_lex_line_ends(CLexer *lexer) {
    while (take_blank(lexer) || take_comment(lexer))
        lexer->spaced = true;
    return !*lexer->next || *lexer->next == '\n';
}

static bool continues_word(const CLexer *lexer) {
    const char *next = lexer->next;
    return (is_letter(*next) || is_digit(*next)) && !(next[0] == '\xc2' && next[1] == '\xa0');
}

static void scan_number(CLexer *lexer) {
    while (continues_word(lexer) || *lexer->next == '.') {
        bool exponent = strchr("eEpP", *lexer->next);
        advance(lexer);
        if (exponent && (*lexer->next == '+' || *lexer->next == '-'))
            advance(lexer);
    }
}

// Up to and with `close`, or else to the end of the line.
static bool scan_quoted(CLexer *lexer, char close, bool has_escapes) {
    for (advance(lexer); *lexer->next != close; advance(lexer)) {
        if (has_escapes && *lexer->next == '\\')
            advance(lexer);
        if (!*lexer->next || *lexer->next == '\n')
            return false;
    }
    advance(lexer);
    return true;
}

static CTokenKind scan_punctuator(CLexer *lexer, const char **spelling) {
    char first = *lexer->next, following = second(lexer);
    if (following && strchr(":.<>+-=&|#%", following))
        for (size_t i = 0; i < COUNT_OF(long_punctuators); i++)
            if (take(lexer, long_punctuators[i][0])) {
                *spelling = long_punctuators[i][1];
                return C_PUNCTUATOR;
            }
    advance(lexer);
    return strchr("[](){}.&*+-~!/%<>^|?:;=,#", first) ? C_PUNCTUATOR : C_STRAY;
}

static CTokenKind scan(CLexer *lexer, const char **spelling) {
    char first = *lexer->next;
    if (!first)
        return C_END;
    if (is_digit(first) || (first == '.' && is_digit(second(lexer)))) {
        scan_number(lexer);
        return C_NUMBER;
    }
    if (is_letter(first)) {
        while (continues_word(lexer))
            advance(lexer);
        return C_NAME;
    }
    if (first != '"' && first != '\'')
        return scan_punctuator(lexer, spelling);
    if (!scan_quoted(lexer, first, true))
        return C_STRAY;
    return first == '"' ? C_STRING : C_CHARACTER;
}

static const char *text_since(const CLexer *lexer, const char *start) {
    char *text = arena_copy(lexer->arena, start, (size_t)(lexer->next - start));
    char *out = text;
    for (const char *in = text; *in;) {
        size_t splice = splice_length(in);
        if (splice)
            in += splice;
        else
            *out++ = *in++;
    }
    *out = 0;
    return text;
}

CToken c_lex(CLexer *lexer) {
    while (c_lex_line_ends(lexer) && *lexer->next) {
        advance(lexer);
        lexer->starts_line = lexer->spaced = true;
    }
    CToken token = {.at = lexer->at, .starts_line = lexer->starts_line, .spaced = lexer->spaced};
    const char *start = lexer->next;
    token.kind = scan(lexer, &token.text);
    if (!token.text)
        token.text = text_since(lexer, start);
    lexer->starts_line = lexer->spaced = false;
    return token;
}

bool c_lex_header_name(CLexer *lexer, CToken *token) {
    if (c_lex_line_ends(lexer) || (*lexer->next != '<' && *lexer->next != '"'))
        return false;
    const char *start = lexer->next;
    *token = (CToken){.at = lexer->at, .kind = C_STRING};
    if (!scan_quoted(lexer, *start == '<' ? '>' : '"', false))
        fail_at(lexer->arena, token->at, "this file name is never closed");
    token->text = text_since(lexer, start);
    return true;
}

bool c_lex_whole(Arena *arena, const char *text, uint8_t *kind) {
    CLexer lexer = {.arena = arena, .next = text};
    const char *spelling = NULL;
    *kind = scan(&lexer, &spelling);
    return !*lexer.next;
}
