// Reading tokens and making nodes, for the rest of the Python parser.
#include "front/python/parser.h"

#include <string.h>

void py_fail(PyParser *p, Position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_with(p->arena, format, arguments);
    va_end(arguments);
    if (!p->escape)
        fail_at(p->arena, at, "%s", message);
    p->error = py_named(p, NODE_REFUSED, at, message);
    _longjmp(*p->escape, 1);
}

void py_unexpected(PyParser *p, const char *wanted) {
    static const char *const layout[] = {"the end of the text", "the end of the line",
                                         "an indented line", "the end of the block"};
    const PyToken *token = p->token;
    if (token->kind <= PY_DEDENT)
        py_fail(p, token->at, "expected %s, but found %s", wanted, layout[token->kind]);
    if (token->kind == PY_STRING)
        py_fail(p, token->at, "expected %s, but found a string", wanted);
    py_fail(p, token->at, "expected %s, but found '%.*s'", wanted, (int)token->size, token->text);
}

bool py_is(const PyToken *token, const char *text) {
    return token->size && *token->text == *text && !strncmp(token->text, text, token->size) &&
           !text[token->size];
}

bool py_accept(PyParser *p, const char *text) {
    bool found = py_is(p->token, text);
    p->token += found;
    return found;
}

void py_expect(PyParser *p, const char *text) {
    if (!py_accept(p, text))
        py_unexpected(p, arena_format(p->arena, "'%s'", text));
}

bool py_is_keyword(const PyToken *token) {
    static const char *const keywords[] = {
        "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
        "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
        "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
        "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (py_is(token, keywords[i]))
            return true;
    return false;
}

const char *py_name(PyParser *p) {
    if (p->token->kind != PY_NAME || py_is_keyword(p->token))
        py_unexpected(p, "a name or a value");
    p->token++;
    return arena_copy(p->arena, p->token[-1].text, p->token[-1].size);
}

void py_descend(PyParser *p) {
    if (++p->depth > MAX_NESTING)
        py_fail(p, p->token->at, "this is nested more than %d deep", MAX_NESTING);
}

Operator py_operator(const PyToken *token, uint32_t size) {
    PyToken part = {.size = size, .text = token->text};
    for (Operator op = OPERATOR_ADD; op <= OPERATOR_OR; op++)
        if (py_is(&part, operator_spelling(op)))
            return op;
    return OPERATOR_NONE;
}

Node *py_node(PyParser *p, NodeKind kind, Position at, Node *a, Node *b) {
    Node *node = ast_node(p->arena, kind, at);
    node->a = a;
    node->b = b;
    return node;
}

Node *py_named(PyParser *p, NodeKind kind, Position at, const char *name) {
    Node *node = ast_node(p->arena, kind, at);
    node->name = name;
    return node;
}

Node *py_truth(PyParser *p, Position at, bool truth) {
    Node *node = ast_node(p->arena, NODE_INTEGER, at);
    node->scalar = MOTIF_BOOL;
    node->integer = truth;
    return node;
}

Node *py_block(PyParser *p, Node *first, Node *second, Node *third) {
    Node *block = ast_node(p->arena, NODE_BLOCK, first->at);
    Node *statements[] = {first, second, third};
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        if (statements[i])
            PUSH(p->arena, block->list, statements[i]);
    return block;
}
