// Defines and expands macros. An expansion is pushed as a context and read again from there; its
// macro is busy until the context is used up, and a busy macro's name is painted so that it never
// expands. That gives C's rescanning rules in time proportional to the tokens produced.
#include "front/c/preprocessor.h"

#include "base/integer.h"

typedef struct CMacro {
    bool takes_arguments, variadic, busy;
    uint32_t parameter_count;
    Map parameters; // name to number
    CTokens body;
} CMacro;

typedef struct {
    CTokens written, expanded;
    bool is_expanded;
} Argument;

typedef struct {
    CPreprocessor *p;
    CMacro *macro;
    CToken name;
    Argument *arguments;
    CTokens result;
    bool left_is_empty; // the operand before a `##` had no tokens
} Expansion;

// --- Definitions.

static void add_parameter(CPreprocessor *p, CMacro *macro, const char *name, Position at) {
    if (map_find(&macro->parameters, name, strlen(name)))
        fail_at(p->arena, at, "the macro already has a parameter '%s'", name);
    map_insert(p->arena, &macro->parameters, name, strlen(name))->number = macro->parameter_count++;
}

// Returns the token after the closing parenthesis.
static CToken *read_parameters(CPreprocessor *p, CMacro *macro, CToken *token, const CToken *end) {
    if (token + 1 < end && c_token_is(token + 1, ")"))
        return token + 2;
    while (++token < end) {
        bool is_named = token->kind == C_NAME;
        if (!is_named && !c_token_is(token, "..."))
            fail_at(p->arena, token->at, "expected a parameter's name, not '%s'", token->text);
        add_parameter(p, macro, is_named ? token->text : "__VA_ARGS__", token->at);
        token += is_named;
        macro->variadic = token < end && c_token_is(token, "...");
        token += macro->variadic;
        if (token == end)
            break;
        if (c_token_is(token, ")"))
            return token + 1;
        if (macro->variadic || !c_token_is(token, ","))
            fail_at(p->arena, token->at, "expected ')' after the macro's parameters");
    }
    fail_at(p->arena, end[-1].at, "the macro's parameter list is never closed");
}

static const MapValue *parameter_of(const CMacro *macro, const CToken *token) {
    if (token->kind != C_NAME)
        return NULL;
    return map_find(&macro->parameters, token->text, strlen(token->text));
}

static void check_body(CPreprocessor *p, CMacro *macro) {
    EACH (token, macro->body) {
        bool is_last = token == &LAST(macro->body);
        if (c_token_is(token, "##") && (token == macro->body.items || is_last))
            fail_at(p->arena, token->at, "'##' needs something on each side");
        if (macro->takes_arguments && c_token_is(token, "#") &&
            (is_last || !parameter_of(macro, token + 1)))
            fail_at(p->arena, token->at, "'#' must be followed by a parameter of the macro");
    }
}

void c_define(CPreprocessor *p, CTokens line) {
    CToken *name = line.items, *end = name + line.count, *body = name + 1;
    if (name->kind != C_NAME || c_token_is(name, "defined"))
        fail_at(p->arena, name->at, "'%s' cannot be the name of a macro", name->text);
    CMacro *macro = NEW(p->arena, CMacro);
    macro->takes_arguments = body < end && c_token_is(body, "(") && !body->spaced;
    if (macro->takes_arguments)
        body = read_parameters(p, macro, body, end);
    macro->body = (CTokens){body, (uint32_t)(end - body)};
    check_body(p, macro);
    map_set(p->arena, &p->macros, name->text, macro);
}

void c_undefine(CPreprocessor *p, const char *name) {
    map_set(p->arena, &p->macros, name, NULL);
}

// A predefined macro is only read when its name is first met, since most kernels use none.
static CMacro *find_macro(CPreprocessor *p, const char *name) {
    const MapValue *known = map_find(&p->macros, name, strlen(name));
    if (known)
        return known->pointer;
    CLexer lexer = {.arena = p->arena, .next = c_predefined(p->arena, name)};
    CTokens line = {0};
    while (lexer.next && *lexer.next)
        PUSH(p->arena, line, c_lex(&lexer));
    if (line.count)
        c_define(p, line);
    return map_insert(p->arena, &p->macros, name, strlen(name))->pointer;
}

// --- Reading.

static CToken next_unexpanded(CPreprocessor *p) {
    if (p->put_back.text) {
        CToken token = p->put_back;
        p->put_back.text = NULL;
        return token;
    }
    for (; p->contexts.count; p->contexts.count--) {
        CContext *context = &LAST(p->contexts);
        if (context->next != context->end)
            return *context->next++;
        if (context->sealed)
            return (CToken){.text = "", .at = context->end[-1].at};
        context->macro->busy = false;
    }
    return c_next_from_files(p);
}

// Also gives the macro that the token may start, if any.
static CToken next_with_macro(CPreprocessor *p, CMacro **macro) {
    CToken token = next_unexpanded(p);
    *macro = token.kind == C_NAME && !token.painted ? find_macro(p, token.text) : NULL;
    if (*macro && (*macro)->busy) {
        token.painted = true;
        *macro = NULL;
    }
    return token;
}

static bool take(CPreprocessor *p, const char *text) {
    CToken token = next_unexpanded(p);
    if (c_token_is(&token, text))
        return true;
    if (token.kind != C_END)
        p->put_back = token;
    return false;
}

// Returns whether another argument follows.
static bool read_argument(Expansion *e, CTokens *tokens, bool keeps_commas) {
    for (int depth = 0;;) {
        CMacro *unused;
        CToken token = next_with_macro(e->p, &unused);
        if (token.kind == C_END)
            fail_at(e->p->arena, e->name.at, "the call of the macro '%s' is never closed",
                    e->name.text);
        depth += c_token_is(&token, "(") - c_token_is(&token, ")");
        if (depth < 0 || (depth == 0 && !keeps_commas && c_token_is(&token, ",")))
            return depth == 0;
        c_spend(e->p, e->name.at, 1, 0);
        PUSH(e->p->arena, *tokens, token);
    }
}

static void read_arguments(Expansion *e) {
    uint32_t wanted = e->macro->parameter_count, given = 0;
    c_spend(e->p, e->name.at, wanted, 0);
    e->arguments = NEW_ARRAY(e->p->arena, Argument, wanted + 1);
    for (bool more = true; more; given++)
        more = read_argument(e, &e->arguments[min_of(given, wanted)].written,
                             e->macro->variadic && given + 1 == wanted);
    if (wanted == 0 && given == 1 && !e->arguments[0].written.count)
        return;
    if (given > wanted || given < wanted - e->macro->variadic)
        fail_at(e->p->arena, e->name.at, "the macro '%s' takes %s%u argument%s, not %u",
                e->name.text, e->macro->variadic ? "at least " : "", wanted - e->macro->variadic,
                wanted - e->macro->variadic == 1 ? "" : "s", given);
}

// --- Substitution.

static CToken quoted(CPreprocessor *p, CToken like, const char *contents) {
    Text text = {.arena = p->arena};
    text_quote(&text, contents);
    c_spend(p, like.at, 0, text.size);
    return (CToken){text.data, like.at, C_STRING, .spaced = like.spaced};
}

static CToken stringise(Expansion *e, CToken like, CTokens tokens) {
    Text text = {.arena = e->p->arena};
    text_put(&text, "\"");
    EACH (token, tokens) {
        c_spend(e->p, like.at, 1, strlen(token->text));
        if (token != tokens.items && token->spaced)
            text_put(&text, " ");
        for (const char *next = token->text; *next; next++) {
            if (*next == '"' ||
                (*next == '\\' && (token->kind != C_STRAY || token == &LAST(tokens))))
                text_put(&text, "\\");
            text_append(&text, next, 1);
        }
    }
    text_put(&text, "\"");
    return (CToken){text.data, like.at, C_STRING, .spaced = like.spaced};
}

static void paste(Expansion *e, CToken *left, const CToken *right) {
    CPreprocessor *p = e->p;
    c_spend(p, e->name.at, 0, strlen(left->text) + strlen(right->text));
    const char *text = arena_format(p->arena, "%s%s", left->text, right->text);
    if (!c_lex_whole(p->arena, text, &left->kind))
        fail_at(p->arena, e->name.at, "pasting '%s' and '%s' does not give one token", left->text,
                right->text);
    left->text = text;
    left->painted = false;
    c_check_length(p, left);
}

static void append(Expansion *e, CTokens tokens, bool spaced, bool pastes) {
    c_spend(e->p, e->name.at, tokens.count + 1, 0);
    EACH (token, tokens) {
        c_spend(e->p, e->name.at, 0, strlen(token->text));
        if (token == tokens.items && pastes && !e->left_is_empty) {
            paste(e, &LAST(e->result), token);
            continue;
        }
        PUSH(e->p->arena, e->result, *token);
        if (token == tokens.items)
            LAST(e->result).spaced = spaced;
    }
    e->left_is_empty = !tokens.count && (!pastes || e->left_is_empty);
}

static Argument *argument_of(const Expansion *e, const CToken *token) {
    const MapValue *parameter = parameter_of(e->macro, token);
    return parameter && e->arguments ? &e->arguments[parameter->number] : NULL;
}

static void append_argument(Expansion *e, const CToken *token, bool pastes) {
    Argument *argument = argument_of(e, token);
    bool is_variable =
        e->macro->variadic && argument == &e->arguments[e->macro->parameter_count - 1];
    if (pastes && is_variable && c_token_is(token - 2, ",") && e->result.count) {
        // GNU's `, ## __VA_ARGS__` drops the comma if nothing follows it.
        e->result.count -= !argument->written.count;
        append(e, argument->written, token->spaced, false);
    } else if (pastes || (token != &LAST(e->macro->body) && c_token_is(token + 1, "##"))) {
        append(e, argument->written, token->spaced, pastes);
    } else {
        if (!argument->is_expanded)
            argument->expanded = c_expand_all(e->p, argument->written);
        argument->is_expanded = true;
        append(e, argument->expanded, token->spaced, false);
    }
}

// The body's own tokens take the place of the call, which is where a user can act on an error.
static void substitute(Expansion *e) {
    bool pastes = false;
    e->left_is_empty = true;
    EACH (token, e->macro->body) {
        if (c_token_is(token, "##")) {
            pastes = true;
            continue;
        }
        CToken own = *token;
        own.at = e->name.at;
        if (argument_of(e, token)) {
            append_argument(e, token, pastes);
        } else {
            if (e->macro->takes_arguments && c_token_is(token, "#"))
                own = stringise(e, own, argument_of(e, ++token)->written);
            append(e, (CTokens){&own, 1}, own.spaced, pastes);
        }
        pastes = false;
    }
}

// Returns false if the name is not followed by the arguments that it needs.
static bool expand(CPreprocessor *p, CMacro *macro, CToken name) {
    Expansion e = {p, macro, name};
    if (macro->takes_arguments && !take(p, "("))
        return false;
    if (macro->takes_arguments)
        read_arguments(&e);
    substitute(&e);
    if (!e.result.count)
        return true;
    e.result.items[0].spaced = name.spaced;
    macro->busy = true;
    PUSH(p->arena, p->contexts, (CContext){e.result.items, e.result.items + e.result.count, macro});
    return true;
}

// --- Names that the preprocessor itself gives a value.

static CToken number(CPreprocessor *p, CToken like, uint32_t value) {
    return (CToken){arena_format(p->arena, "%u", value), like.at, C_NUMBER, .spaced = like.spaced};
}

static CToken read_defined(CPreprocessor *p, CToken keyword) {
    bool in_parentheses = take(p, "(");
    CToken name = next_unexpanded(p);
    if (name.kind != C_NAME || (in_parentheses && !take(p, ")")))
        fail_at(p->arena, keyword.at, "'defined' takes one name, as in defined(NAME)");
    return number(p, keyword, c_is_defined(p, name.text));
}

static CToken expand_built_in(CPreprocessor *p, CToken token) {
    if (p->in_condition && c_token_is(&token, "defined"))
        return read_defined(p, token);
    if (c_token_is(&token, "__LINE__"))
        return number(p, token, token.at.line);
    if (c_token_is(&token, "__COUNTER__"))
        return number(p, token, p->counter++);
    if (c_token_is(&token, "__FILE__"))
        return quoted(p, token, token.at.file->name);
    return token;
}

bool c_is_defined(CPreprocessor *p, const char *name) {
    return find_macro(p, name) || strcmp(name, "__LINE__") == 0 ||
           strcmp(name, "__COUNTER__") == 0 || strcmp(name, "__FILE__") == 0;
}

CToken c_next_expanded(CPreprocessor *p) {
    for (;;) {
        CMacro *macro;
        CToken token = next_with_macro(p, &macro);
        if (!macro)
            return expand_built_in(p, token);
        if (!expand(p, macro, token))
            return token;
    }
}

CTokens c_expand_all(CPreprocessor *p, CTokens tokens) {
    CTokens result = {0};
    if (!tokens.count)
        return result;
    if (++p->nesting > C_MAX_MACRO_NESTING)
        fail_at(p->arena, tokens.items[0].at, "macro calls are nested more than %d deep",
                C_MAX_MACRO_NESTING);
    PUSH(p->arena, p->contexts, (CContext){tokens.items, tokens.items + tokens.count, NULL, true});
    for (CToken token; (token = c_next_expanded(p)).kind != C_END;)
        PUSH(p->arena, result, token);
    p->contexts.count--;
    p->nesting--;
    return result;
}
