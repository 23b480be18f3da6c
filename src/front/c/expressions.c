// C's expressions, with OpenCL's vector literals, and `float(x)` as a cast.
#include "front/c/parser.h"

#include "base/scalar.h"
#include "front/c/literal.h"
#include "front/c/operators.h"

static Node *unary(CParser *p);

static Node *operation(CParser *p, NodeKind kind, Position at, Operator op, Node *a, Node *b) {
    Node *node = ast_node(p->arena, kind, at);
    node->op = op;
    node->a = a;
    node->b = b;
    return node;
}

Node *c_binary(CParser *p, Position at, Operator op, Node *left, Node *right) {
    return operation(p, NODE_BINARY, at, op, left, right);
}

Node *c_integer(CParser *p, Position at, motif_scalar scalar, uint64_t value) {
    Node *node = ast_node(p->arena, NODE_INTEGER, at);
    node->scalar = scalar;
    node->integer = value;
    return node;
}

static Node *nested(CParser *p, Node *(*rule)(CParser *p)) {
    c_descend(p);
    Node *node = rule(p);
    c_ascend(p);
    return node;
}

static Node *number(CParser *p) {
    const CToken *token = p->next++;
    CNumber value = c_number_value(p->arena, token, p->prefer_f32);
    if (!scalar_is_float(value.scalar))
        return c_integer(p, token->at, value.scalar, value.bits);
    Node *node = ast_node(p->arena, NODE_FLOAT, token->at);
    node->scalar = value.scalar;
    node->real = float_from_bits(value.scalar, value.bits);
    return node;
}

static Node *string_node(CParser *p, Position at, const char *bytes, size_t size) {
    Node *node = ast_node(p->arena, NODE_STRING, at);
    node->name = bytes;
    node->integer = size;
    return node;
}

static Node *string(CParser *p) {
    Position at = p->next->at;
    Text text = {.arena = p->arena};
    while (p->next->kind == C_STRING)
        c_string_value(&text, p->next++);
    return string_node(p, at, text_string(&text), text.size);
}

static Node *name(CParser *p) {
    const CToken *token = p->next++;
    const CSymbol *symbol = c_look_up(p, token->text);
    if (!symbol && (c_token_is(token, "true") || c_token_is(token, "false")))
        return c_integer(p, token->at, MOTIF_BOOL, c_token_is(token, "true"));
    if (!symbol && p->function && c_token_is(token, "__func__"))
        return string_node(p, token->at, p->function, strlen(p->function));
    Node *node = ast_node(p->arena, NODE_NAME, token->at);
    node->name = token->text;
    node->declaration = symbol ? symbol->declaration : NULL;
    return node;
}

NodeList c_arguments(CParser *p) {
    NodeList list = {0};
    c_expect(p, "(");
    if (c_take(p, ")"))
        return list;
    do
        PUSH(p->arena, list, nested(p, c_assignment));
    while (c_take(p, ","));
    c_expect(p, ")");
    return list;
}

static Node *construct(CParser *p, Position at, Node *type) {
    Node *node = operation(p, NODE_CONSTRUCT, at, OPERATOR_NONE, type, NULL);
    node->list = c_arguments(p);
    return node;
}

static Node *scoped_body(CParser *p) {
    c_open_scope(p);
    Node *block = c_body(p);
    c_close_scope(p);
    return block;
}

static Node *primary(CParser *p) {
    const CToken *token = p->next;
    if (token->kind == C_NUMBER || token->kind == C_CHARACTER)
        return number(p);
    if (token->kind == C_STRING)
        return string(p);
    if (c_starts_type(p, token)) {
        if (!c_token_is(token + 1, "("))
            c_fail_expected(p, "an expression");
        return construct(p, token->at, c_specifiers(p).type.node);
    }
    if (c_is_identifier(token))
        return name(p);
    if (!c_take(p, "("))
        c_fail_expected(p, "an expression");
    Node *inner = nested(p, c_token_is(p->next, "{") ? scoped_body : c_expression);
    c_expect(p, ")");
    return inner;
}

static Node *step(CParser *p, const CToken *token, Node *target, uint32_t flags) {
    Operator op = token->text[0] == '+' ? OPERATOR_ADD : OPERATOR_SUBTRACT;
    Node *node =
        operation(p, NODE_ASSIGN, token->at, op, target, c_integer(p, token->at, MOTIF_I32, 1));
    node->flags = flags;
    return node;
}

static Node *member(CParser *p, Node *whole) {
    Node *node = operation(p, NODE_MEMBER, p->next->at, OPERATOR_NONE, whole, NULL);
    node->name = c_identifier(p);
    return node;
}

static Node *postfix(CParser *p, Node *node) {
    for (;;) {
        const CToken *token = p->next;
        if (c_token_is(token, "(")) {
            node = operation(p, NODE_CALL, node->at, OPERATOR_NONE, node, NULL);
            node->list = c_arguments(p);
        } else if (c_take(p, "[")) {
            node = operation(p, NODE_INDEX, node->at, OPERATOR_NONE, node, nested(p, c_expression));
            c_expect(p, "]");
        } else if (c_take(p, ".")) {
            node = member(p, node);
        } else if (c_take(p, "->")) {
            node = member(p, operation(p, NODE_UNARY, token->at, OPERATOR_DEREFERENCE, node, NULL));
        } else if (c_take(p, "++") || c_take(p, "--")) {
            node = step(p, token, node, FLAG_POSTFIX);
        } else {
            return node;
        }
    }
}

// `(float (*)[4])` is a type, and `(float(*p) + 1)` is not.
static bool starts_cast(const CParser *p) {
    if (!c_token_is(p->next, "(") || !c_starts_type(p, p->next + 1))
        return false;
    const CToken *token = p->next + 2;
    if (!c_token_is(token, "(") || c_token_is(token - 1, "__attribute__"))
        return true;
    while (c_token_is(++token, "*"))
        continue;
    return c_token_is(token - 1, "*") &&
           (c_token_is(token, ")") || c_token_is(token, "[") || c_starts_type(p, token));
}

static CType parenthesised_type(CParser *p) {
    p->next++;
    c_descend(p);
    CType type = c_type_name(p);
    c_ascend(p);
    c_expect(p, ")");
    return type;
}

static Node *cast(CParser *p) {
    Position at = p->next->at;
    Node *node = operation(p, NODE_CAST, at, OPERATOR_NONE, parenthesised_type(p).node, NULL);
    if (c_token_is(p->next, "{")) {
        node->b = c_initializer(p);
        return postfix(p, node);
    }
    bool is_vector = node->a->kind == NODE_NUMBER_TYPE && node->a->columns > 1;
    if (!is_vector || !c_token_is(p->next, "(") || starts_cast(p)) {
        node->b = nested(p, unary);
        return node;
    }
    return postfix(p, construct(p, at, node->a));
}

static Node *measure(CParser *p, NodeKind kind) {
    Node *node = ast_node(p->arena, kind, p->next[-1].at);
    CType operand = starts_cast(p) ? parenthesised_type(p) : (CType){nested(p, unary)};
    node->a = operand.node;
    node->b = operand.alignment;
    return node;
}

static Node *unary(CParser *p) {
    static const char prefixes[] = "-+~!*&";
    const CToken *token = p->next;
    if (token->kind == C_PUNCTUATOR && !token->text[1] && strchr(prefixes, token->text[0])) {
        Operator op =
            (Operator)(OPERATOR_NEGATE + (strchr(prefixes, p->next++->text[0]) - prefixes));
        return operation(p, NODE_UNARY, token->at, op, nested(p, unary), NULL);
    }
    if (c_take(p, "++") || c_take(p, "--"))
        return step(p, token, nested(p, unary), 0);
    if (c_take(p, "sizeof"))
        return measure(p, NODE_SIZEOF);
    if (c_take(p, "vec_step"))
        return measure(p, NODE_VEC_STEP);
    if (c_take(p, "__alignof__") || c_take(p, "__alignof") || c_take(p, "_Alignof"))
        return measure(p, NODE_ALIGNOF);
    return starts_cast(p) ? cast(p) : postfix(p, primary(p));
}

static Node *binary(CParser *p, int least) {
    Node *left = unary(p);
    for (;;) {
        const COperator *op = c_binary_operator(p->next);
        if (!op || op->precedence < least)
            break;
        Position at = p->next++->at;
        left = c_binary(p, at, op->op, left, binary(p, op->precedence + 1));
    }
    return left;
}

Node *c_conditional(CParser *p) {
    Node *condition = binary(p, 0);
    if (!c_take(p, "?"))
        return condition;
    Node *node = operation(p, NODE_CONDITIONAL, p->next[-1].at, OPERATOR_NONE, condition, NULL);
    node->b = nested(p, c_expression);
    c_expect(p, ":");
    node->c = nested(p, c_conditional);
    return node;
}

Node *c_assignment(CParser *p) {
    Node *target = c_conditional(p);
    const COperator *op = c_assigning_operator(p->next);
    if (!op && !c_token_is(p->next, "="))
        return target;
    Position at = p->next++->at;
    return operation(p, NODE_ASSIGN, at, op ? op->op : OPERATOR_NONE, target,
                     nested(p, c_assignment));
}

Node *c_expression(CParser *p) {
    Node *node = c_assignment(p);
    while (c_token_is(p->next, ",")) {
        Position at = p->next++->at;
        node = c_binary(p, at, OPERATOR_COMMA, node, c_assignment(p));
    }
    return node;
}
