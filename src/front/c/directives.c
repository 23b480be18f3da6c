// Reads the source files and obeys their directives. The caller's defines are read as files too,
// ahead of the user's.
#include "front/c/preprocessor.h"

#include "base/embedded.h"
#include "base/file.h"
#include "front/ast.h"
#include "front/c/literal.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

// What these hold for a kernel is predefined.
static const char *const built_in_headers[] = {"stdint.h", "stdbool.h", "stddef.h",   "math.h",
                                               "float.h",  "limits.h",  "inttypes.h", "assert.h",
                                               "stdio.h",  "opencl-c.h"};

void c_spend(CPreprocessor *p, Position at, size_t tokens, size_t text) {
    p->tokens_spent += tokens;
    p->text_spent += text;
    if (p->tokens_spent > C_MAX_TOKENS)
        fail_at(p->arena, at, "the source and its macros come to more than %d tokens",
                C_MAX_TOKENS);
    if (p->text_spent > C_MAX_TEXT)
        fail_at(p->arena, at, "includes and macros come to more than %d bytes", C_MAX_TEXT);
}

// A word is looked up each time that a macro gives it, so that must take a bounded time.
void c_check_length(const CPreprocessor *p, const CToken *token) {
    if ((token->kind == C_NAME || token->kind == C_NUMBER) && strlen(token->text) > C_MAX_WORD)
        fail_at(p->arena, token->at, "this word has more than %d bytes", C_MAX_WORD);
}

static CLexer *lexer_of(CPreprocessor *p) {
    return &LAST(p->files).lexer;
}

static CToken lex(CPreprocessor *p) {
    CToken token = c_lex(lexer_of(p));
    c_spend(p, token.at, 1, 0);
    c_check_length(p, &token);
    return token;
}

static CTokens rest_of_line(CPreprocessor *p) {
    CTokens line = {0};
    while (!c_lex_line_ends(lexer_of(p)))
        PUSH(p->arena, line, lex(p));
    return line;
}

static const char *spell(CPreprocessor *p, CTokens tokens) {
    Text text = {.arena = p->arena};
    EACH (token, tokens) {
        c_spend(p, token->at, 0, strlen(token->text));
        text_format(&text, "%s%s", token->spaced && text.size ? " " : "", token->text);
    }
    return text_string(&text);
}

static CTokens line_with_name(CPreprocessor *p, const CToken *directive) {
    CTokens line = rest_of_line(p);
    if (!line.count || line.items[0].kind != C_NAME)
        fail_at(p->arena, directive->at, "#%s needs a macro's name", directive->text);
    return line;
}

// --- Conditionals.

static bool opens_branch(const CToken *directive) {
    return c_token_is(directive, "if") || c_token_is(directive, "ifdef") ||
           c_token_is(directive, "ifndef");
}

static bool continues_branch(const CToken *directive) {
    return c_token_is(directive, "elif") || c_token_is(directive, "else") ||
           c_token_is(directive, "endif");
}

static bool branch_holds(CPreprocessor *p, const CToken *directive) {
    if (c_token_is(directive, "ifdef") || c_token_is(directive, "ifndef"))
        return c_is_defined(p, line_with_name(p, directive).items[0].text) ==
               c_token_is(directive, "ifdef");
    CTokens line = rest_of_line(p);
    return c_token_is(directive, "else") || c_condition_holds(p, directive->at, line);
}

static bool starts_directive(const CToken *token) {
    return token->starts_line && c_token_is(token, "#");
}

static _Noreturn void fail_open_branch(CPreprocessor *p) {
    fail_at(p->arena, LAST(p->branches).at, "this conditional has no #endif");
}

// Returns the directive that ends the group.
static CToken skip_group(CPreprocessor *p) {
    for (uint32_t depth = 0;;) {
        CToken token = lex(p);
        if (token.kind == C_END)
            fail_open_branch(p);
        if (!starts_directive(&token) || c_lex_line_ends(lexer_of(p)))
            continue;
        token = lex(p);
        if (depth == 0 && continues_branch(&token))
            return token;
        depth += opens_branch(&token) - c_token_is(&token, "endif");
    }
}

// Goes on to the first group from `directive` on that is taken, or past the #endif.
static void follow_branch(CPreprocessor *p, CToken directive) {
    if (opens_branch(&directive))
        PUSH(p->arena, p->branches, (CBranch){directive.at});
    if (p->branches.count == LAST(p->files).outer_branches)
        fail_at(p->arena, directive.at, "#%s has no #if", directive.text);
    for (CBranch *branch = &LAST(p->branches); !c_token_is(&directive, "endif");
         directive = skip_group(p)) {
        if (branch->saw_else)
            fail_at(p->arena, directive.at, "#%s comes after #else", directive.text);
        branch->saw_else = c_token_is(&directive, "else");
        if (!branch->taken && branch_holds(p, &directive)) {
            branch->taken = true;
            return;
        }
    }
    rest_of_line(p);
    p->branches.count--;
}

// --- Files.

static void open_file(CPreprocessor *p, const SourceFile *file) {
    PUSH(p->arena, p->files, (COpenFile){c_lexer(p->arena, file), file->name, p->branches.count});
}

static const SourceFile *made_up_file(CPreprocessor *p, const char *name, const char *text,
                                      uint32_t first_line) {
    SourceFile *file = NEW(p->arena, SourceFile);
    *file = (SourceFile){name, text, first_line};
    return file;
}

// NULL unless the path names an embedded file.
static const char *embedded(const char *path) {
    size_t prefix = strlen(C_EMBEDDED);
    return strncmp(path, C_EMBEDDED, prefix) == 0 ? embedded_text(path + prefix) : NULL;
}

static const char *real_path(CPreprocessor *p, const char *path) {
    char real[PATH_MAX];
    return !embedded(path) && realpath(path, real) ? arena_string(p->arena, real) : path;
}

static const char *existing(const char *path) {
    return embedded(path) || access(path, F_OK) == 0 ? path : NULL;
}

static const char *find_include(CPreprocessor *p, const char *name, bool beside) {
    if (name[0] == '/')
        return existing(name);
    const char *own = LAST(p->files).path, *slash = strrchr(own, '/'), *found = NULL;
    if (beside)
        found = existing(
            arena_format(p->arena, "%.*s%s", slash ? (int)(slash + 1 - own) : 0, own, name));
    for (const char *const *folder = p->source->include_dirs; !found && folder && *folder; folder++)
        found = existing(arena_format(p->arena, "%s/%s", *folder, name));
    return found;
}

static const SourceFile *load(CPreprocessor *p, const char *path, Position at) {
    const SourceFile *file = map_get(&p->loaded, path);
    if (!file) {
        Bytes contents = {embedded(path)};
        if (contents.data)
            contents.size = strlen(contents.data);
        else if (file_read(p->arena, path, MAX_SOURCE_BYTES, &contents) != MOTIF_OK)
            fail_at(p->arena, at, "%s", motif_last_error()->message);
        file = source_file(p->arena, path, contents.data, contents.size, 1);
        map_set(p->arena, &p->loaded, path, (void *)file);
    }
    c_spend(p, at, 0, strlen(file->text));
    return file;
}

// With its quotes or angle brackets.
static const char *read_header_name(CPreprocessor *p, Position *at) {
    CToken token;
    if (c_lex_header_name(lexer_of(p), &token)) {
        rest_of_line(p);
        *at = token.at;
        return token.text;
    }
    const char *text = spell(p, c_expand_all(p, rest_of_line(p)));
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"<", text[0]) || text[length - 1] != (text[0] == '<' ? '>' : '"'))
        fail_at(p->arena, *at, "#include needs \"file\" or <file>");
    return text;
}

static void include(CPreprocessor *p, Position at) {
    const char *written = read_header_name(p, &at);
    const char *name = arena_copy(p->arena, written + 1, strlen(written) - 2);
    if (p->files.count > C_MAX_INCLUDE_DEPTH)
        fail_at(p->arena, at, "includes are nested more than %d deep", C_MAX_INCLUDE_DEPTH);
    if (++p->include_count > C_MAX_INCLUDES)
        fail_at(p->arena, at, "there are more than %d includes", C_MAX_INCLUDES);
    const char *path = find_include(p, name, written[0] == '"');
    if (path) {
        if (!p->once_only.count || !map_get(&p->once_only, real_path(p, path)))
            open_file(p, load(p, path, at));
        return;
    }
    for (size_t i = 0; i < COUNT_OF(built_in_headers); i++)
        if (strcmp(name, built_in_headers[i]) == 0)
            return;
    fail_at(p->arena, at, "cannot find %s; name its folder in include_dirs, or with -I", written);
}

// The rest of the file becomes a file of its own, so that errors still show the right text.
static void renumber(CPreprocessor *p, Position at, CTokens line) {
    CNumber number = {0};
    if (line.count && line.items[0].kind == C_NUMBER)
        number = c_number_value(p->arena, &line.items[0], false);
    if (number.scalar != MOTIF_I32 || (line.count > 1 && line.items[1].kind != C_STRING))
        fail_at(p->arena, at, "#line needs a line number, and may have a \"file\" after it");
    CLexer *lexer = lexer_of(p);
    Text name = {.arena = p->arena};
    if (line.count > 1)
        c_string_value(&name, &line.items[1]);
    *lexer = c_lexer(p->arena,
                     made_up_file(p, name.size ? name.data : at.file->name,
                                  lexer->next + (*lexer->next == '\n'), (uint32_t)number.bits));
}

// --- Pragmas.

static bool word_is(CTokens line, uint32_t number, const char *word) {
    return number < line.count && c_token_is(&line.items[number], word);
}

static const char *unroll_pragma(CPreprocessor *p, CTokens line) {
    const char *count = spell(p, c_expand_all(p, (CTokens){line.items + 1, line.count - 1}));
    return strcmp(count, "1") == 0 || strcmp(count, "(1)") == 0 ? C_PRAGMA_ROLLED : C_PRAGMA_UNROLL;
}

// pack(n), pack(), pack(push), pack(push, n) and pack(pop).
static void pack_pragma(CPreprocessor *p, CTokens line) {
    line = c_expand_all(p, (CTokens){line.items + 1, line.count - 1});
    if (word_is(line, 1, "push"))
        PUSH(p->arena, p->pushed_packs, p->pack);
    else if (word_is(line, 1, "pop") && p->pushed_packs.count)
        p->pack = p->pushed_packs.items[--p->pushed_packs.count];
    else if (word_is(line, 1, ")"))
        p->pack = 0;
    EACH (token, line) {
        uint64_t bytes = token->kind == C_NUMBER ? c_number_value(p->arena, token, false).bits : 0;
        if (bytes > 16 || bytes & (bytes - 1))
            fail_at(p->arena, token->at, "#pragma pack takes 1, 2, 4, 8 or 16");
        p->pack = token->kind == C_NUMBER ? (uint8_t)bytes : p->pack;
    }
}

// Gives the token that tells the parser of the pragma, or one without text. As C asks, a pragma
// that is not known is ignored.
static CToken obey_pragma(CPreprocessor *p, Position at, CTokens line) {
    CToken token = {.at = at, .kind = C_PRAGMA};
    if (word_is(line, 0, "once"))
        map_set(p->arena, &p->once_only, real_path(p, LAST(p->files).path), p);
    else if (word_is(line, 0, "unroll"))
        token.text = unroll_pragma(p, line);
    else if (word_is(line, 0, "pack"))
        pack_pragma(p, line);
    else if (word_is(line, 0, "nounroll"))
        token.text = C_PRAGMA_ROLLED;
    else if (word_is(line, 0, "motif") && word_is(line, 1, "forget_macros"))
        p->macros = (Map){0};
    p->result.plain_layout |= word_is(line, 0, "motif") && word_is(line, 1, "plain_layout");
    p->result.forbids_fusing |= word_is(line, 1, "FP_CONTRACT") && word_is(line, 2, "OFF");
    p->result.enables_double |= word_is(line, 2, "cl_khr_fp64") && word_is(line, 4, "enable");
    return token;
}

static CToken obey_pragma_operator(CPreprocessor *p, Position at) {
    CToken open = c_next_expanded(p), string = c_next_expanded(p), close = c_next_expanded(p);
    if (!c_token_is(&open, "(") || string.kind != C_STRING || !c_token_is(&close, ")"))
        fail_at(p->arena, at, "_Pragma takes one string, as in _Pragma(\"unroll\")");
    Text text = {.arena = p->arena};
    c_string_value(&text, &string);
    c_spend(p, at, 0, text.size);
    open_file(p, made_up_file(p, LAST(p->files).path, text_string(&text), at.line));
    CTokens line = rest_of_line(p);
    p->files.count--;
    return obey_pragma(p, at, line);
}

// --- The whole.

static CToken obey_directive(CPreprocessor *p) {
    CToken name = lex(p);
    if (c_token_is(&name, "define"))
        c_define(p, line_with_name(p, &name));
    else if (c_token_is(&name, "undef"))
        c_undefine(p, line_with_name(p, &name).items[0].text);
    else if (opens_branch(&name) || continues_branch(&name))
        follow_branch(p, name);
    else if (c_token_is(&name, "include"))
        include(p, name.at);
    else if (c_token_is(&name, "pragma"))
        return obey_pragma(p, name.at, rest_of_line(p));
    else if (c_token_is(&name, "line"))
        renumber(p, name.at, c_expand_all(p, rest_of_line(p)));
    else if (c_token_is(&name, "error"))
        fail_at(p->arena, name.at, "#error %s", spell(p, rest_of_line(p)));
    else if (c_token_is(&name, "warning") || name.kind == C_NUMBER) // or another cpp's line marker
        rest_of_line(p);
    else
        fail_at(p->arena, name.at, "unknown directive #%s", name.text);
    return (CToken){0};
}

CToken c_next_from_files(CPreprocessor *p) {
    for (;;) {
        CToken token = lex(p);
        if (token.kind == C_END && p->branches.count > LAST(p->files).outer_branches)
            fail_open_branch(p);
        if (token.kind == C_END && p->files.count > 1) {
            p->files.count--;
        } else if (!starts_directive(&token)) {
            return token;
        } else if (!c_lex_line_ends(lexer_of(p))) {
            token = obey_directive(p);
            if (token.text)
                return token;
        }
    }
}

// A define is a definition and nothing more, whatever its value holds.
static void define_from_option(CPreprocessor *p, const char *option) {
    size_t name = strcspn(option, "=");
    const char *text = arena_format(p->arena, "%.*s %s", (int)name, option,
                                    option[name] ? option + name + 1 : "1");
    open_file(p, source_file(p->arena, "<defines>", text, strlen(text), 1));
    CTokens line = {0};
    for (CToken token; (token = lex(p)).kind != C_END;)
        PUSH(p->arena, line, token);
    if (!name || !line.count)
        fail_at(p->arena, (Position){0}, "the define '%s' has no name", option);
    c_define(p, line);
    p->files.count--;
}

static void read_file(CPreprocessor *p, const SourceFile *file, CTokens *tokens) {
    open_file(p, file);
    CToken token;
    do {
        token = c_next_expanded(p);
        if (c_token_is(&token, "_Pragma"))
            token = obey_pragma_operator(p, token.at);
        token.pack = p->pack;
        if (token.text)
            PUSH(p->arena, *tokens, token);
    } while (token.kind != C_END);
    p->files.count--;
}

CPreprocessed c_preprocess(Arena *arena, const SourceFile *file, const motif_source *source) {
    CPreprocessor p = {.arena = arena, .source = source};
    CTokens tokens = {0};
    if (source->options.math == MOTIF_MATH_FAST)
        define_from_option(&p, "__FAST_RELAXED_MATH__");
    for (const char *const *option = source->defines; option && *option; option++)
        define_from_option(&p, *option);
    read_file(&p, file, &tokens);
    p.result.tokens = tokens.items;
    return p.result;
}
