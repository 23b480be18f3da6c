// Python's statements and functions. Chained assignment, `match` and a loop's `else` are rewritten
// in terms of the others, with variables whose names no program can spell.
#include "front/python/parser.h"

#include <string.h>

static const struct {
    const char *word, *advice;
} unsupported[] = {
    {"async", "it has nothing to wait for"},
    {"class", "define the class outside it, with @motif.struct"},
    {"del", "its variables need no freeing"},
    {"from", "import at the top of the file"},
    {"global", "captured names are constants, so store the value in a buffer"},
    {"import", "import at the top of the file"},
    {"nonlocal", "return the new value instead"},
    {"raise", "use assert to report a failure"},
    {"try", "nothing in it raises, so test with 'if'"},
    {"with", "it has nothing to enter or leave"},
};

static const char *temporary(PyParser *p) {
    return arena_format(p->arena, ".%u", p->temporaries++);
}

static Node *assign_to(PyParser *p, const char *name, Node *value) {
    return py_node(p, NODE_ASSIGN, value->at, py_named(p, NODE_NAME, value->at, name), value);
}

static Node *assignment(PyParser *p, Node *first) {
    NodeList targets = {0};
    Node *value = first;
    while (py_accept(p, "=")) {
        py_check_target(p, value);
        PUSH(p->arena, targets, py_node(p, NODE_ASSIGN, p->token[-1].at, value, NULL));
        value = py_expressions(p);
    }
    if (targets.count == 1) {
        targets.items[0]->b = value;
        return targets.items[0];
    }
    const char *name = temporary(p);
    Node *block = py_block(p, assign_to(p, name, value), NULL, NULL);
    EACH (each, targets) {
        (*each)->b = py_named(p, NODE_NAME, value->at, name);
        PUSH(p->arena, block->list, *each);
    }
    return block;
}

static Node *annotated(PyParser *p, const char *name, Position at) {
    Node *declaration = py_named(p, NODE_DECLARE, at, name);
    declaration->a = py_expression(p);
    if (py_accept(p, "="))
        declaration->b = py_expressions(p);
    return declaration;
}

static Node *expression_statement(PyParser *p) {
    Node *left = py_expressions(p);
    const PyToken *token = p->token;
    if (py_is(token, "="))
        return assignment(p, left);
    if (left->kind == NODE_NAME && py_accept(p, ":"))
        return annotated(p, left->name, left->at);
    if (token->kind != PY_SYMBOL || token->text[token->size - 1] != '=')
        return left;
    Operator op = py_operator(token, token->size - 1);
    if (!op || left->kind == NODE_TUPLE)
        py_unexpected(p, "'='");
    py_check_target(p, left);
    p->token++;
    Node *node = py_node(p, NODE_ASSIGN, token->at, left, py_expressions(p));
    node->op = op;
    return node;
}

bool py_ends_statement(const PyToken *token) {
    return token->kind <= PY_NEWLINE || py_is(token, ";");
}

Node *py_simple_statement(PyParser *p) {
    Position at = p->token->at;
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (py_is(p->token, unsupported[i].word))
            py_fail(p, at, "a kernel cannot use '%s'; %s", unsupported[i].word,
                    unsupported[i].advice);
    if (py_accept(p, "pass"))
        return ast_node(p->arena, NODE_BLOCK, at);
    if (py_accept(p, "continue"))
        return ast_node(p->arena, NODE_CONTINUE, at);
    if (py_accept(p, "break")) {
        Node *node = ast_node(p->arena, NODE_BREAK, at);
        if (p->breaks)
            PUSH(p->arena, *p->breaks, node);
        return node;
    }
    if (py_accept(p, "return"))
        return py_node(p, NODE_RETURN, at, py_ends_statement(p->token) ? NULL : py_expressions(p),
                       NULL);
    if (!py_accept(p, "assert"))
        return expression_statement(p);
    Node *condition = py_expression(p);
    return py_node(p, NODE_ASSERT, at, condition, py_accept(p, ",") ? py_expression(p) : NULL);
}

static Node *simple_statements(PyParser *p) {
    Node *block = ast_node(p->arena, NODE_BLOCK, p->token->at);
    do
        PUSH(p->arena, block->list, py_simple_statement(p));
    while (py_accept(p, ";") && p->token->kind != PY_NEWLINE);

    if (p->token->kind != PY_NEWLINE)
        py_unexpected(p, "the end of the line");
    p->token++;
    return block->list.count == 1 ? block->list.items[0] : block;
}

static Node *suite(PyParser *p) {
    py_expect(p, ":");
    if (p->token->kind != PY_NEWLINE)
        return py_block(p, simple_statements(p), NULL, NULL);
    if ((++p->token)->kind != PY_INDENT)
        py_unexpected(p, "an indented block");
    Node *block = ast_node(p->arena, NODE_BLOCK, p->token++->at);
    py_descend(p);
    while (p->token->kind != PY_DEDENT)
        PUSH(p->arena, block->list, py_statement(p));
    p->depth--;
    p->token++;
    return block;
}

static Node *if_statement(PyParser *p) {
    Node *first = NULL, **next = &first;
    do {
        Position at = p->token++->at;
        Node *condition = py_named_expression(p);
        *next = py_node(p, NODE_IF, at, condition, suite(p));
        next = &(*next)->c;
    } while (py_is(p->token, "elif"));
    if (py_accept(p, "else"))
        *next = suite(p);
    return first;
}

static Node *binary(PyParser *p, Operator op, Node *left, Node *right) {
    Node *node = py_node(p, NODE_BINARY, right->at, left, right);
    node->op = op;
    return node;
}

// The condition under which a `case` of values, or `_`, takes the variable `subject`.
static Node *pattern(PyParser *p, const char *subject) {
    Position at = p->token->at;
    if (py_accept(p, "_"))
        return py_truth(p, at, true);
    Node *test = NULL;
    do {
        Node *value = py_pattern_value(p);
        if (value->kind == NODE_NAME || value->kind == NODE_TUPLE || value->kind == NODE_CALL ||
            py_is(p->token, ","))
            py_fail(p, value->at, "a case in a kernel is a literal, a dotted name or '_'");
        value = binary(p, OPERATOR_EQUAL, py_named(p, NODE_NAME, at, subject), value);
        test = test ? binary(p, OPERATOR_OR, test, value) : value;
    } while (py_accept(p, "|"));
    return test;
}

// `match` is a keyword only at the head of a block.
static bool starts_match(const PyToken *token) {
    if (!py_is(token, "match"))
        return false;
    while (token->kind > PY_NEWLINE)
        token++;
    return token->kind == PY_NEWLINE && py_is(token - 1, ":") && token[1].kind == PY_INDENT;
}

static Node *match_statement(PyParser *p) {
    const char *subject = temporary(p);
    p->token++;
    Node *start = assign_to(p, subject, py_expressions(p)), *first = NULL, **next = &first;
    py_expect(p, ":");
    if (p->token->kind != PY_NEWLINE)
        py_unexpected(p, "the end of the line");
    for (p->token += 2; p->token->kind != PY_DEDENT; next = &(*next)->c) {
        py_expect(p, "case");
        Node *test = pattern(p, subject);
        test = py_accept(p, "if") ? binary(p, OPERATOR_AND, test, py_named_expression(p)) : test;
        *next = py_node(p, NODE_IF, test->at, test, suite(p));
    }
    p->token++;
    return py_block(p, start, first, NULL);
}

static Node *loop_body(PyParser *p, Node *loop) {
    NodeList breaks = {0}, *outer = p->breaks;
    p->breaks = &breaks;
    loop->b = suite(p);
    p->breaks = outer;
    if (!py_accept(p, "else"))
        return loop;
    const char *finished = temporary(p);
    EACH (each, breaks) {
        Position at = (*each)->at;
        **each = *py_block(p, assign_to(p, finished, py_truth(p, at, false)),
                           ast_node(p->arena, NODE_BREAK, at), NULL);
    }
    Node *otherwise =
        py_node(p, NODE_IF, loop->at, py_named(p, NODE_NAME, loop->at, finished), suite(p));
    otherwise->flags = FLAG_LOOP_ELSE;
    return py_block(p, assign_to(p, finished, py_truth(p, loop->at, true)), loop, otherwise);
}

Node *py_statement(PyParser *p) {
    Position at = p->token->at;
    if (py_is(p->token, "if"))
        return if_statement(p);
    if (starts_match(p->token))
        return match_statement(p);
    if (py_is(p->token, "def"))
        return py_function(p);
    if (py_is(p->token, "@"))
        py_fail(p, at, "a function inside a kernel cannot have a decorator");
    if (py_accept(p, "while"))
        return loop_body(p, py_node(p, NODE_LOOP, at, py_named_expression(p), NULL));
    if (!py_accept(p, "for"))
        return simple_statements(p);
    Node *loop = py_node(p, NODE_FOR, at, py_targets(p), NULL);
    py_expect(p, "in");
    loop->c = py_expressions(p);
    return loop_body(p, loop);
}

// An annotation in quotes means what it would without them.
static Node *annotation(PyParser *p) {
    Node *node = py_expression(p);
    if (node->kind != NODE_STRING)
        return node;
    const PyToken *outer = p->token;
    Position at = node->at;
    at.column++;
    p->token = python_lex(p->arena, node->name, strlen(node->name), at, true);
    node = py_expression(p);
    p->token = outer;
    return node;
}

static Node *parameter(PyParser *p, bool annotates) {
    Position at = p->token->at;
    if (py_is(p->token, "**"))
        py_fail(p, at, "a function in a kernel cannot take '**'; name each parameter");
    Node *node = py_named(p, NODE_DECLARE, at, py_name(p));
    if (annotates && py_accept(p, ":"))
        node->a = annotation(p);
    if (py_accept(p, "="))
        node->b = py_expression(p);
    return node;
}

void py_parameters(PyParser *p, Node *function, const char *closer) {
    uint32_t flags = 0;
    while (!py_is(p->token, closer)) {
        if (py_is(p->token, "*") && py_is(p->token + 1, ",")) {
            flags = FLAG_KEYWORD_ONLY;
            p->token++;
        } else if (!py_accept(p, "/")) {
            bool gathers = py_accept(p, "*");
            flags = gathers ? FLAG_KEYWORD_ONLY : flags;
            PUSH(p->arena, function->list, parameter(p, *closer == ')'));
            LAST(function->list)->flags = flags | (gathers ? FLAG_VARIADIC : 0);
        }
        if (!py_accept(p, ","))
            break;
    }
    py_expect(p, closer);
}

Node *py_function(PyParser *p) {
    py_expect(p, "def");
    Position at = p->token->at;
    Node *function = py_named(p, NODE_FUNCTION, at, py_name(p));
    if (py_accept(p, "[")) { // type parameters, and every function is generic anyway
        while (p->token->kind != PY_END && !py_is(p->token, "("))
            p->token++;
    }
    py_expect(p, "(");
    py_parameters(p, function, ")");
    if (py_accept(p, "->"))
        function->a = annotation(p);
    PyParser outer = *p;
    p->globals = NULL;
    p->breaks = NULL;
    function->b = suite(p);
    p->globals = outer.globals;
    p->breaks = outer.breaks;
    return function;
}
