// Python's expressions, by precedence climbing. A generator becomes a function of its own, which
// also gives its variable the scope that Python gives it.
#include "front/python/parser.h"

#include <string.h>

enum { LEVEL_OR = 1, LEVEL_AND, LEVEL_NOT, LEVEL_COMPARE, LEVEL_BITS, LEVEL_PREFIX = 11 };

static int level_of(Operator op) {
    static const uint8_t levels[OPERATOR_COUNT] = {
        [OPERATOR_OR] = LEVEL_OR,   [OPERATOR_AND] = LEVEL_AND, [OPERATOR_BIT_OR] = LEVEL_BITS,
        [OPERATOR_BIT_XOR] = 6,     [OPERATOR_BIT_AND] = 7,     [OPERATOR_SHIFT_LEFT] = 8,
        [OPERATOR_SHIFT_RIGHT] = 8, [OPERATOR_ADD] = 9,         [OPERATOR_SUBTRACT] = 9,
        [OPERATOR_MULTIPLY] = 10,   [OPERATOR_DIVIDE] = 10,     [OPERATOR_FLOOR_DIVIDE] = 10,
        [OPERATOR_REMAINDER] = 10,  [OPERATOR_MATMUL] = 10,     [OPERATOR_POWER] = 12};
    return op >= OPERATOR_EQUAL && op <= OPERATOR_NOT_IN ? LEVEL_COMPARE : levels[op];
}

static Node *operation(PyParser *p, int level);

static bool ends_list(const PyToken *token) {
    return token->kind <= PY_NEWLINE || py_is(token, "in") ||
           (token->size == 1 && strchr(")]}=:;", *token->text));
}

// `first`, or if a comma follows, the tuple of it and further items.
static Node *sequence(PyParser *p, Node *first, Node *(*item)(PyParser *p)) {
    if (!py_is(p->token, ","))
        return first;
    Node *tuple = ast_node(p->arena, NODE_TUPLE, first->at);
    PUSH(p->arena, tuple->list, first);
    while (py_accept(p, ",") &&
           (!ends_list(p->token) || (py_is(p->token, ":") && item != py_named_expression)))
        PUSH(p->arena, tuple->list, item(p));
    return tuple;
}

static Node *target(PyParser *p) {
    return operation(p, LEVEL_BITS);
}

Node *py_pattern_value(PyParser *p) {
    return operation(p, LEVEL_BITS + 1);
}

void py_check_target(PyParser *p, Node *node) {
    if (node->kind == NODE_TUPLE)
        EACH (item, node->list)
            py_check_target(p, *item);
    else if (node->kind == NODE_STARRED)
        py_fail(p, node->at, "'*' cannot gather items in an assignment; slice the tuple");
    else if (node->kind != NODE_NAME && node->kind != NODE_INDEX && node->kind != NODE_MEMBER)
        py_fail(p, node->at, "only a name, an element or a field can be assigned to");
}

Node *py_targets(PyParser *p) {
    Node *targets = sequence(p, target(p), target);
    py_check_target(p, targets);
    return targets;
}

// The `for` and `if` clauses of a generator, as statements around `innermost`.
static Node *clauses(PyParser *p, Node *innermost) {
    Position at = p->token->at;
    Node *clause;
    if (py_accept(p, "for")) {
        clause = py_node(p, NODE_FOR, at, py_targets(p), NULL);
        py_expect(p, "in");
        clause->c = operation(p, LEVEL_OR);
    } else if (py_accept(p, "if")) {
        clause = py_node(p, NODE_IF, at, operation(p, LEVEL_OR), NULL);
    } else {
        return innermost;
    }
    py_descend(p);
    clause->b = clauses(p, innermost);
    p->depth--;
    return clause;
}

static Node *returning(PyParser *p, Node *value) {
    return py_node(p, NODE_RETURN, value->at, value, NULL);
}

static Node *comprehension(PyParser *p, Position at, Node *body) {
    Node *function = py_node(p, NODE_FUNCTION, at, NULL, body);
    function->flags = FLAG_COMPREHENSION;
    return function;
}

static Node *generator(PyParser *p, Node *element) {
    Node *result = returning(p, element), *loop = clauses(p, result);
    if (loop->b != result)
        py_fail(p, loop->b->at,
                "a comprehension in a kernel has one 'for' and no 'if'; write a loop");
    Node *take =
        py_node(p, NODE_ASSIGN, loop->at, loop->a, py_named(p, NODE_NAME, loop->at, ".item"));
    Node *function = comprehension(p, loop->at, py_block(p, take, result, NULL));
    PUSH(p->arena, function->list, py_named(p, NODE_DECLARE, loop->at, ".item"));
    return py_node(p, NODE_GENERATOR, loop->at, function, loop->c);
}

static Node *outermost_clause(PyParser *p, Node *innermost) {
    Node *loop = clauses(p, innermost);
    loop->flags |= FLAG_COMPREHENSION;
    return loop;
}

// sum(), any() or all() of a generator: a loop, in a function that is called on the spot.
static Node *folded_generator(PyParser *p, const char *fold, Node *element) {
    Position at = element->at;
    Node *body;
    if (!strcmp(fold, "sum")) {
        Node *zero = ast_node(p->arena, NODE_INTEGER, at);
        Node *start = py_node(p, NODE_ASSIGN, at, py_named(p, NODE_NAME, at, ".sum"), zero);
        Node *add = py_node(p, NODE_ASSIGN, at, py_named(p, NODE_NAME, at, ".sum"), element);
        add->op = OPERATOR_ADD;
        body = py_block(p, start, outermost_clause(p, add),
                        returning(p, py_named(p, NODE_NAME, at, ".sum")));
    } else {
        bool any = !strcmp(fold, "any");
        Node *negated = py_node(p, NODE_UNARY, at, element, NULL);
        negated->op = OPERATOR_NOT;
        Node *test =
            py_node(p, NODE_IF, at, any ? element : negated, returning(p, py_truth(p, at, any)));
        body = py_block(p, outermost_clause(p, test), returning(p, py_truth(p, at, !any)), NULL);
    }
    return py_node(p, NODE_CALL, at, comprehension(p, at, body), NULL);
}

static Node *bracketed(PyParser *p, Position at, bool square) {
    const char *closer = square ? "]" : ")";
    Node *node = ast_node(p->arena, NODE_TUPLE, at);
    if (!py_is(p->token, closer)) {
        Node *first = py_named_expression(p);
        if (py_is(p->token, "for"))
            node = generator(p, first);
        else if (square && !py_is(p->token, ","))
            PUSH(p->arena, node->list, first);
        else
            node = sequence(p, first, py_named_expression);
    }
    py_expect(p, closer);
    node->flags |= square ? FLAG_LIST : 0;
    return node;
}

static Node *atom(PyParser *p) {
    const PyToken *token = p->token;
    if (token->kind == PY_NUMBER)
        return py_number(p);
    if (token->kind == PY_STRING)
        return py_strings(p);
    if (py_accept(p, "(") || py_accept(p, "["))
        return bracketed(p, token->at, *token->text == '[');
    if (py_accept(p, "True") || py_accept(p, "False"))
        return py_truth(p, token->at, *token->text == 'T');
    if (py_accept(p, "None") || py_accept(p, "..."))
        return ast_node(p->arena, NODE_NONE, token->at);
    if (py_is(token, "{"))
        py_fail(p, token->at, "kernels have no dicts or sets; use a tuple or a struct");
    if (py_is(token, "yield") || py_is(token, "await"))
        py_fail(p, token->at, "a kernel cannot '%.5s'; store results in a buffer", token->text);
    Node *name = py_named(p, NODE_NAME, token->at, py_name(p));
    name->declaration = p->globals ? map_get(p->globals, name->name) : NULL;
    return name;
}

static bool names_fold(const Node *callee) {
    return callee->kind == NODE_NAME &&
           (!strcmp(callee->name, "sum") || !strcmp(callee->name, "any") ||
            !strcmp(callee->name, "all"));
}

static Node *argument(PyParser *p) {
    if (py_is(p->token, "**"))
        py_fail(p, p->token->at, "a kernel cannot unpack arguments with '**'; name each one");
    if (p->token->kind != PY_NAME || !py_is(p->token + 1, "="))
        return py_named_expression(p);
    Position at = p->token->at;
    Node *keyword = py_named(p, NODE_KEYWORD, at, py_name(p));
    p->token++;
    keyword->a = py_expression(p);
    return keyword;
}

static Node *call(PyParser *p, Node *callee) {
    Node *node = py_node(p, NODE_CALL, callee->at, callee, NULL);
    while (!py_is(p->token, ")")) {
        Node *value = argument(p);
        bool generates = py_is(p->token, "for") && value->kind != NODE_KEYWORD;
        if (generates && names_fold(callee) && !node->list.count) {
            node = folded_generator(p, callee->name, value);
            break;
        }
        if (node->list.count && LAST(node->list)->kind == NODE_KEYWORD &&
            value->kind != NODE_KEYWORD)
            py_fail(p, value->at, "an argument without a name follows one with a name");
        PUSH(p->arena, node->list, generates ? generator(p, value) : value);
        if (!py_accept(p, ","))
            break;
    }
    py_expect(p, ")");
    return node;
}

static Node *optional_expression(PyParser *p) {
    return ends_list(p->token) || py_is(p->token, ",") ? NULL : py_expression(p);
}

static Node *subscript(PyParser *p) {
    Position at = p->token->at;
    Node *start = py_is(p->token, ":") ? NULL : py_named_expression(p);
    if (!py_accept(p, ":"))
        return start;
    Node *slice = py_node(p, NODE_SLICE, at, start, optional_expression(p));
    if (py_accept(p, ":"))
        slice->c = optional_expression(p);
    return slice;
}

static Node *primary(PyParser *p) {
    for (Node *node = atom(p);;) {
        Position at = p->token->at;
        if (py_accept(p, "(")) {
            node = call(p, node);
        } else if (py_accept(p, "[")) {
            node = py_node(p, NODE_INDEX, at, node, sequence(p, subscript(p), subscript));
            py_expect(p, "]");
        } else if (py_accept(p, ".")) {
            node = py_node(p, NODE_MEMBER, p->token->at, node, NULL);
            node->name = py_name(p);
        } else {
            return node;
        }
    }
}

static Node *prefixed(PyParser *p, int level) {
    Position at = p->token->at;
    Operator op = level <= LEVEL_NOT && py_accept(p, "not") ? OPERATOR_NOT
                  : py_accept(p, "-")                       ? OPERATOR_NEGATE
                  : py_accept(p, "+")                       ? OPERATOR_PLUS
                  : py_accept(p, "~")                       ? OPERATOR_INVERT
                                                            : OPERATOR_NONE;
    if (!op)
        return primary(p);
    Node *node = py_node(p, NODE_UNARY, at,
                         operation(p, op == OPERATOR_NOT ? LEVEL_NOT : LEVEL_PREFIX), NULL);
    node->op = op;
    return node;
}

static Operator next_operator(const PyToken *token) {
    if (py_is(token, "not") && py_is(token + 1, "in"))
        return OPERATOR_NOT_IN;
    if (py_is(token, "is") && py_is(token + 1, "not"))
        return OPERATOR_IS_NOT;
    return py_operator(token, token->size);
}

static Node *operation(PyParser *p, int level) {
    py_descend(p);
    Node *left = prefixed(p, level), *chain = NULL;
    for (Operator op; op = next_operator(p->token), level_of(op) >= level;) {
        Position at = p->token->at;
        p->token += op == OPERATOR_NOT_IN || op == OPERATOR_IS_NOT ? 2 : 1;
        Node *right = operation(p, op == OPERATOR_POWER ? LEVEL_PREFIX : level_of(op) + 1);
        if (level_of(op) != LEVEL_COMPARE) {
            left = py_node(p, NODE_BINARY, at, left, right);
            left->op = op;
            continue;
        }
        if (!chain || left != chain)
            left = chain = py_node(p, NODE_COMPARE, at, left, NULL);
        PUSH(p->arena, chain->list, py_node(p, NODE_UNARY, at, right, NULL));
        LAST(chain->list)->op = op;
    }
    p->depth--;
    return left;
}

static Node *lambda(PyParser *p, Position at) {
    Node *function = ast_node(p->arena, NODE_FUNCTION, at);
    py_parameters(p, function, ":");
    const Map *globals = p->globals;
    p->globals = NULL;
    function->b = py_block(p, returning(p, py_expression(p)), NULL, NULL);
    p->globals = globals;
    return function;
}

Node *py_expression(PyParser *p) {
    Position at = p->token->at;
    bool is_lambda = py_accept(p, "lambda");
    Node *node = is_lambda ? NULL : operation(p, LEVEL_OR);
    py_descend(p);
    if (is_lambda) {
        node = lambda(p, at);
    } else if (py_accept(p, "if")) {
        at = p->token[-1].at;
        node = py_node(p, NODE_CONDITIONAL, at, operation(p, LEVEL_OR), node);
        py_expect(p, "else");
        node->c = py_expression(p);
    }
    p->depth--;
    return node;
}

Node *py_named_expression(PyParser *p) {
    Position at = p->token->at;
    if (py_accept(p, "*"))
        return py_node(p, NODE_STARRED, at, operation(p, LEVEL_BITS), NULL);
    Node *node = py_expression(p);
    if (node->kind != NODE_NAME || !py_accept(p, ":="))
        return node;
    node = py_node(p, NODE_ASSIGN, at, node, py_expression(p));
    node->flags = FLAG_WALRUS;
    return node;
}

Node *py_expressions(PyParser *p) {
    return sequence(p, py_named_expression(p), py_named_expression);
}
