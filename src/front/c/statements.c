// C's statements.
#include "front/c/parser.h"

static Node *statement(CParser *p);

static Node *keyword_node(CParser *p, NodeKind kind) {
    return ast_node(p->arena, kind, p->next[-1].at);
}

static Node *parenthesised(CParser *p) {
    c_expect(p, "(");
    Node *node = c_expression(p);
    c_expect(p, ")");
    return node;
}

static Node *optional_expression(CParser *p, const char *end) {
    Node *node = c_token_is(p->next, end) ? NULL : c_expression(p);
    c_expect(p, end);
    return node;
}

static bool starts_loop(const CToken *token) {
    return c_token_is(token, "for") || c_token_is(token, "while") || c_token_is(token, "do");
}

static bool starts_declaration(CParser *p) {
    const CToken *first = p->next;
    c_take_attributes(p, &(CAttributes){0});
    // A name before a name or a type can only start a declaration, which will be found wanting.
    bool found = c_starts_type(p, p->next) ||
                 (c_is_identifier(p->next) &&
                  (c_is_identifier(p->next + 1) || c_starts_type(p, p->next + 1)));
    p->next = first;
    return found;
}

static Node *case_label(CParser *p) {
    Node *node = keyword_node(p, NODE_CASE);
    if (c_token_is(p->next - 1, "case"))
        node->a = c_conditional(p);
    c_expect(p, ":");
    return node;
}

static void items(CParser *p, Node *holder) {
    Position opening = p->next->at;
    c_expect(p, "{");
    while (!c_take(p, "}")) {
        if (p->next->kind == C_END)
            fail_at(p->arena, opening, "this '{' is never closed");
        if (holder->kind == NODE_SWITCH && (c_take(p, "case") || c_take(p, "default")))
            PUSH(p->arena, holder->list, case_label(p));
        else if (starts_declaration(p))
            c_declaration(p, &holder->list);
        else
            PUSH(p->arena, holder->list, statement(p));
    }
}

Node *c_body(CParser *p) {
    Node *block = ast_node(p->arena, NODE_BLOCK, p->next->at);
    items(p, block);
    return block;
}

static bool calls_built_in(const CParser *p, const Node *node, const char *name) {
    return node->kind == NODE_CALL && node->a->kind == NODE_NAME &&
           strcmp(node->a->name, name) == 0 && !c_look_up(p, name);
}

static Node *if_head(CParser *p) {
    Node *node = keyword_node(p, NODE_IF), *test = parenthesised(p);
    if (calls_built_in(p, test, "__builtin_expect") && test->list.count == 2 &&
        test->list.items[1]->kind == NODE_INTEGER && test->list.items[1]->integer == 0) {
        node->flags = FLAG_UNLIKELY;
        test = test->list.items[0];
    }
    node->a = test;
    node->b = statement(p);
    return node;
}

// A chain of `else if` does not count as nesting.
static Node *if_statement(CParser *p) {
    Node *first = if_head(p), *last = first;
    while (c_take(p, "else")) {
        if (!c_take(p, "if")) {
            last->c = statement(p);
            break;
        }
        last = last->c = if_head(p);
    }
    return first;
}

static Node *for_statement(CParser *p, Node *loop) {
    Node *block = keyword_node(p, NODE_BLOCK);
    c_expect(p, "(");
    if (starts_declaration(p))
        c_declaration(p, &block->list);
    else if (!c_take(p, ";"))
        PUSH(p->arena, block->list, optional_expression(p, ";"));
    loop->a = optional_expression(p, ";");
    loop->c = optional_expression(p, ")");
    loop->b = statement(p);
    PUSH(p->arena, block->list, loop);
    return block;
}

static Node *loop_statement(CParser *p, uint32_t flags) {
    Node *loop = ast_node(p->arena, NODE_LOOP, p->next->at);
    loop->flags = flags;
    if (c_take(p, "for"))
        return for_statement(p, loop);
    if (c_take(p, "while")) {
        loop->a = parenthesised(p);
        loop->b = statement(p);
        return loop;
    }
    c_expect(p, "do");
    loop->flags |= FLAG_TEST_LAST;
    loop->b = statement(p);
    c_expect(p, "while");
    loop->a = parenthesised(p);
    c_expect(p, ";");
    return loop;
}

static Node *switch_statement(CParser *p) {
    Node *node = keyword_node(p, NODE_SWITCH);
    node->a = parenthesised(p);
    items(p, node);
    return node;
}

static Node *jump_statement(CParser *p, NodeKind kind) {
    Node *node = keyword_node(p, kind);
    if (kind == NODE_RETURN)
        node->a = optional_expression(p, ";");
    else
        c_expect(p, ";");
    return node;
}

static Node *expression_statement(CParser *p) {
    Position at = p->next->at;
    Node *node = optional_expression(p, ";");
    if (!node)
        return ast_node(p->arena, NODE_BLOCK, at);
    if (!calls_built_in(p, node, "assert") || node->list.count != 1)
        return node;
    Node *assertion = ast_node(p->arena, NODE_ASSERT, at);
    Node *test = node->list.items[0];
    bool explained =
        test->kind == NODE_BINARY && test->op == OPERATOR_AND && test->b->kind == NODE_STRING;
    assertion->a = explained ? test->a : test;
    assertion->b = explained ? test->b : NULL;
    return assertion;
}

// Takes the pragmas, attributes and labels before a statement, and gives a loop's flags.
static uint32_t prefixes(CParser *p) {
    CAttributes attributes = {0};
    for (;;) {
        if (p->next->kind == C_PRAGMA)
            attributes.loop_flags =
                c_token_is(p->next++, C_PRAGMA_ROLLED) ? FLAG_ROLLED : FLAG_UNROLL;
        else if (c_is_identifier(p->next) && c_token_is(p->next + 1, ":"))
            p->next += 2;
        else if (!c_take_attributes(p, &attributes))
            return attributes.loop_flags;
    }
}

static Node *statement_in_scope(CParser *p) {
    uint32_t loop_flags = prefixes(p);
    if (c_token_is(p->next, "goto"))
        fail_at(p->arena, p->next->at, "a kernel cannot use goto; use break, continue or return");
    if (c_token_is(p->next, "case") || c_token_is(p->next, "default"))
        fail_at(p->arena, p->next->at, "'%s' must stand directly within the braces of a switch",
                p->next->text);
    if (c_starts_type(p, p->next) && c_is_identifier(p->next + 1))
        fail_at(p->arena, p->next->at, "a declaration cannot stand alone here; put it in braces");
    if (starts_loop(p->next))
        return loop_statement(p, loop_flags);
    if (c_token_is(p->next, "{"))
        return c_body(p);
    if (c_take(p, "if"))
        return if_statement(p);
    if (c_take(p, "switch"))
        return switch_statement(p);
    if (c_take(p, "return"))
        return jump_statement(p, NODE_RETURN);
    if (c_take(p, "break"))
        return jump_statement(p, NODE_BREAK);
    if (c_take(p, "continue"))
        return jump_statement(p, NODE_CONTINUE);
    return expression_statement(p);
}

static Node *statement(CParser *p) {
    c_descend(p);
    c_open_scope(p);
    Node *node = statement_in_scope(p);
    c_close_scope(p);
    c_ascend(p);
    return node;
}
