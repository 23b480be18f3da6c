// What both parsers share: clean source text, new nodes, and the walk that completes a tree. That
// walk gives each local variable a number and each Python name its variable, and works out how each
// statement can be left, which decides the shape of its IR.
#include "front/ast.h"

#include <string.h>

Node *ast_node(Arena *arena, NodeKind kind, Position at) {
    Node *node = NEW(arena, Node);
    node->kind = kind;
    node->at = at;
    return node;
}

const char *operator_spelling(Operator op) {
    static const char *const spellings[OPERATOR_COUNT] = {
        "",   "+",      "-",   "*",  "/",  "//", "%",  "**", "@",   "&",  "|",
        "^",  "<<",     ">>",  "==", "!=", "<",  "<=", ">",  ">=",  "is", "is not",
        "in", "not in", "and", "or", ",",  "-",  "+",  "~",  "not", "*",  "&"};
    return spellings[op];
}

Node *ast_root(const Node *node) {
    while (node->kind == NODE_INDEX || node->kind == NODE_MEMBER)
        node = node->a;
    return node->kind == NODE_NAME ? (Node *)node : NULL;
}

const SourceFile *source_file(Arena *arena, const char *name, const char *text, size_t size,
                              uint32_t first_line) {
    SourceFile *file = NEW(arena, SourceFile);
    *file = (SourceFile){arena_string(arena, name), NULL, first_line};
    Position at = {file, first_line, 1};
    if (size > MAX_SOURCE_BYTES)
        fail_at(arena, at, "the source is longer than the limit of %d MB", MAX_SOURCE_BYTES >> 20);
    char *clean = arena_alloc(arena, size + 2, 1), *end = clean;
    for (size_t i = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0; i < size; i++) {
        if (!text[i])
            fail_at(arena, at, "the source holds a NUL byte; save it as UTF-8 text");
        if (text[i] == '\r' && i + 1 < size && text[i + 1] == '\n')
            continue;
        *end = text[i] == '\r' ? '\n' : text[i];
        at.line += *end++ == '\n';
    }
    if (end == clean || end[-1] != '\n')
        *end = '\n';
    file->text = clean;
    return file;
}

typedef struct FunctionScope {
    Node *function;
    Map variables;  // Python's, by name
    uint32_t loops; // around the node at hand
    struct FunctionScope *outer;
} FunctionScope;

typedef struct {
    Arena *arena;
    bool python;
    FunctionScope *scope;
    uint32_t depth;
    uint8_t allowed; // the jumps that have somewhere to go
} Analysis;

static void adopt(Analysis *a, Node *declaration) {
    declaration->owner = a->scope->function;
    declaration->number = a->scope->function->number++;
    if (a->python)
        map_set(a->arena, &a->scope->variables, declaration->name, declaration);
}

static Node *python_variable(Analysis *a, const Node *mention) {
    Node *variable = map_get(&a->scope->variables, mention->name);
    if (!variable) {
        variable = ast_node(a->arena, NODE_DECLARE, mention->at);
        variable->name = mention->name;
        adopt(a, variable);
    }
    return variable;
}

static void descend(Analysis *a, const Node *node) {
    if (++a->depth > MAX_TREE_DEPTH)
        fail_at(a->arena, node->at, "this is nested more than %d deep; split it into steps",
                MAX_TREE_DEPTH);
}

static bool is_loop(const Node *node) {
    return node->kind == NODE_LOOP || node->kind == NODE_FOR;
}

static void bind_target(Analysis *a, Node *target, bool copies) {
    if (target->kind == NODE_NAME)
        python_variable(a, target)->copied_in = copies ? 1 + a->scope->loops : 0;
    if (target->kind == NODE_TUPLE)
        EACH (item, target->list)
            bind_target(a, *item, copies);
}

// Whether it is a `:=` in a comprehension, to a variable of the function around that.
static bool assigns_outward(const Analysis *a, const Node *node) {
    const FunctionScope *scope = a->scope;
    while (scope && scope->function->flags & FLAG_COMPREHENSION)
        scope = scope->outer;
    return node->flags & FLAG_WALRUS && scope && scope != a->scope &&
           map_get(&scope->variables, node->a->name);
}

// In Python a name is local if the function binds it anywhere.
static void find_variables(Analysis *a, Node *node) {
    if (!node)
        return;
    if (node->kind == NODE_DECLARE || (node->kind == NODE_FUNCTION && node->name)) {
        node->declaration = python_variable(a, node);
        node->declaration->writes++;
    }
    if (node->kind == NODE_FUNCTION)
        return;
    a->scope->loops += is_loop(node);
    if ((node->kind == NODE_ASSIGN && !assigns_outward(a, node)) || node->kind == NODE_FOR)
        bind_target(a, node->a, node->kind == NODE_FOR || node->b->kind == NODE_INDEX);
    descend(a, node);
    find_variables(a, node->a);
    find_variables(a, node->b);
    find_variables(a, node->c);
    EACH (child, node->list)
        find_variables(a, *child);
    a->scope->loops -= is_loop(node);
    a->depth--;
}

static void note_mention(Analysis *a, const Node *name) {
    Node *variable = name->declaration;
    if (!a->scope || !variable || !variable->copied_in)
        return;
    if (variable->owner != a->scope->function) // a closure may read it at any time
        variable->copied_in = 0;
    variable->last_mention = variable->copied_in == 1 + a->scope->loops ? name : NULL;
}

static void note_write(Analysis *a, Node *target) {
    if (target->kind == NODE_TUPLE)
        EACH (item, target->list)
            note_write(a, *item);
    Node *root = ast_root(target);
    if (!root || !root->declaration)
        return;
    note_mention(a, root);
    if (root == target)
        root->declaration->writes++;
    else
        root->declaration->mutated = true;
}

// A Python variable hides the global that the parser may have found for its name.
static void resolve_name(Analysis *a, Node *name) {
    Node *variable = NULL;
    for (FunctionScope *scope = a->scope; scope && !variable; scope = scope->outer)
        variable = map_get(&scope->variables, name->name);
    name->declaration = variable ?: name->declaration;
    note_mention(a, name);
}

static void walk(Analysis *a, Node *node);

static void walk_function(Analysis *a, Node *function) {
    if (a->python)
        EACH (parameter, function->list) {
            walk(a, (*parameter)->a);
            walk(a, (*parameter)->b);
        }
    FunctionScope scope = {function, .outer = a->scope};
    uint8_t allowed = a->allowed;
    a->scope = &scope;
    a->allowed = JUMP_RETURN;
    EACH (parameter, function->list) {
        if (a->python && map_get(&scope.variables, (*parameter)->name))
            fail_at(a->arena, (*parameter)->at, "two parameters are called '%s'",
                    (*parameter)->name);
        adopt(a, *parameter);
        (*parameter)->writes++;
        (*parameter)->copied_in = a->python;
    }
    if (a->python)
        find_variables(a, function->b);
    walk(a, function->b);
    a->scope = scope.outer;
    a->allowed = allowed;
}

static void note_jump(Analysis *a, Node *node, Jump jump, const char *word) {
    if (!(a->allowed & jump))
        fail_at(a->arena, node->at, "'%s' is outside any loop", word);
    node->jumps = jump;
    node->always_jumps = true;
}

static uint8_t jumps_caught(const Node *node) {
    if (is_loop(node))
        return JUMP_BREAK | JUMP_CONTINUE;
    return node->kind == NODE_SWITCH ? JUMP_BREAK : 0;
}

static void walk_child(Analysis *a, Node *parent, Node *child) {
    if (!child)
        return;
    walk(a, child);
    parent->jumps |= child->jumps & ~jumps_caught(parent);
    parent->always_jumps |= parent->kind == NODE_BLOCK && child->always_jumps;
}

static void walk_children(Analysis *a, Node *node) {
    uint8_t allowed = a->allowed;
    a->allowed |= jumps_caught(node);
    if (a->scope && is_loop(node))
        a->scope->loops++;
    walk_child(a, node, node->a);
    if (node->kind == NODE_FOR)
        note_write(a, node->a);
    walk_child(a, node, node->b);
    FunctionScope *scope = a->scope;
    if (scope && node->flags & FLAG_COMPREHENSION)
        a->scope = scope->outer;
    walk_child(a, node, node->c);
    a->scope = scope;
    EACH (child, node->list)
        walk_child(a, node, *child);
    if (a->scope && is_loop(node))
        a->scope->loops--;
    a->allowed = allowed;
}

static void complete(Analysis *a, Node *node) {
    switch (node->kind) {
    case NODE_NAME: resolve_name(a, node); break;
    case NODE_BLOCK: node->owner = a->scope ? a->scope->function : NULL; break;
    case NODE_DECLARE:
        if (!a->python && a->scope && !(node->flags & FLAG_GLOBAL)) {
            adopt(a, node);
            node->writes++;
        }
        break;
    case NODE_ASSIGN: note_write(a, node->a); break;
    case NODE_UNARY:
        if (node->op == OPERATOR_ADDRESS)
            note_write(a, node->a);
        break;
    case NODE_IF:
        node->always_jumps = node->c && node->b->always_jumps && node->c->always_jumps;
        break;
    case NODE_BREAK: note_jump(a, node, JUMP_BREAK, "break"); break;
    case NODE_CONTINUE: note_jump(a, node, JUMP_CONTINUE, "continue"); break;
    case NODE_RETURN: note_jump(a, node, JUMP_RETURN, "return"); break;
    default: break;
    }
}

// C's type nodes are shared and may be cyclic, and they bind nothing, so they are left alone.
static void walk(Analysis *a, Node *node) {
    if (!node || (node->kind >= NODE_NUMBER_TYPE && node->kind <= NODE_STRUCT))
        return;
    descend(a, node);
    if (node->kind == NODE_FUNCTION) {
        walk_function(a, node);
    } else {
        walk_children(a, node);
        complete(a, node);
    }
    a->depth--;
}

void ast_analyse(Arena *arena, Node *tree, motif_language language) {
    walk(&(Analysis){arena, language == MOTIF_LANGUAGE_PYTHON}, tree);
}
