// The top level of a Python file, which is read and never run. Imports, constants, structs and
// functions are kept. Any other statement is skipped, and the names that it may bind become errors
// for a kernel that uses them, as does a function that no kernel could hold.
#include "front/python/parser.h"

#include <string.h>

typedef struct {
    PyParser parser;
    Module *module;
    Map defined;     // by the caller, whose word is final
    Node *decorator; // of the definition that follows
} Reader;

// Gives NODE_REFUSED in place of an error.
static Node *attempt(PyParser *p, Node *(*rule)(PyParser *p)) {
    const PyParser before = *p;
    jmp_buf escape;
    if (_setjmp(escape)) {
        Node *error = p->error;
        *p = before;
        return error;
    }
    p->escape = &escape;
    Node *node = rule(p);
    p->escape = before.escape;
    return node;
}

static const PyToken *line_end(const PyToken *token) {
    while (token->kind > PY_NEWLINE)
        token++;
    return token + (token->kind == PY_NEWLINE);
}

static const PyToken *statement_end(const PyToken *token) {
    if (token->kind != PY_INDENT)
        token = line_end(token);
    for (int depth = 0; token->kind == PY_INDENT || depth; token++)
        depth += (token->kind == PY_INDENT) - (token->kind == PY_DEDENT);
    return token;
}

static void analyse(PyParser *p, Node *node) {
    ast_analyse(p->arena, node, MOTIF_LANGUAGE_PYTHON);
}

// The flags that a method's decorators give it. `unknown` is set if one is of another kind.
static uint32_t method_flags(PyParser *p, const PyToken **unknown) {
    uint32_t flags = FLAG_METHOD;
    for (; py_accept(p, "@"); p->token = line_end(p->token)) {
        uint32_t flag = py_is(p->token, "property")       ? FLAG_PROPERTY
                        : py_is(p->token, "staticmethod") ? FLAG_STATIC
                        : py_is(p->token, "classmethod")  ? FLAG_OF_CLASS
                                                          : 0;
        *unknown = flag ? *unknown : p->token;
        flags |= flag;
    }
    return flags;
}

// One that no kernel could call is kept as a declaration of the reason.
static Node *method(PyParser *p, uint32_t flags, const PyToken *decorator) {
    const PyToken *name = p->token + 1;
    Node *member =
        decorator
            ? py_named(p, NODE_REFUSED, decorator->at,
                       "a method's decorator can only be @property, @staticmethod or @classmethod")
            : attempt(p, py_function);
    if (member->kind == NODE_REFUSED) {
        member = py_node(p, NODE_KEYWORD, member->at, member, NULL);
        member->name = arena_copy(p->arena, name->text, name->size);
    }
    member->flags |= flags;
    return member;
}

static void add_members(PyParser *p, Node *class, Node *member) {
    if (member->kind == NODE_BLOCK)
        EACH (each, member->list)
            add_members(p, class, *each);
    if (member->kind == NODE_DECLARE || member->flags & FLAG_METHOD) {
        analyse(p, member);
        PUSH(p->arena, class->list, member);
    }
}

static void class_member(PyParser *p, Node *class) {
    const PyToken *decorator = NULL;
    uint32_t flags = method_flags(p, &decorator);
    const PyToken *start = p->token;
    if (py_is(start, "def"))
        add_members(p, class, method(p, flags, decorator));
    else if (start->kind == PY_NAME && py_is(start + 1, ":"))
        add_members(p, class, py_statement(p));
    p->token = statement_end(start);
}

static Node *class_definition(PyParser *p) {
    py_expect(p, "class");
    Position at = p->token->at;
    Node *class = py_named(p, NODE_STRUCT, at, py_name(p));
    if (py_accept(p, "(") && !py_accept(p, ")"))
        py_fail(p, p->token->at, "a struct cannot have a base class");
    py_expect(p, ":");
    bool indented = p->token->kind == PY_NEWLINE && p->token[1].kind == PY_INDENT;
    p->token += indented ? 2 : 0;
    do
        class_member(p, class);
    while (indented && p->token->kind != PY_DEDENT && p->token->kind != PY_END);
    return class;
}

static Node *definition(PyParser *p) {
    Node *node = py_is(p->token, "class") ? class_definition(p) : py_function(p);
    analyse(p, node);
    return node;
}

static void bind(Reader *r, const char *name, Node *node) {
    if (!map_get(&r->defined, name))
        map_set(r->parser.arena, &r->module->globals, name, node);
}

static void bind_constant(Reader *r, const char *name, Position at, Node *value) {
    Node *constant = py_named(&r->parser, NODE_DECLARE, at, name);
    constant->flags = FLAG_GLOBAL;
    constant->b = value;
    bind(r, name, constant);
}

static const char set_by_running[] =
    "is set by code that would have to run; give it a plain constant value";

static void refuse_name(Reader *r, const char *name, Position at, const char *reason) {
    const char *message = arena_format(r->parser.arena, "'%s' %s", name, reason);
    bind(r, name, py_named(&r->parser, NODE_REFUSED, at, message));
}

static void bind_refusal(Reader *r, const PyToken *name, const char *reason) {
    refuse_name(r, arena_copy(r->parser.arena, name->text, name->size), name->at, reason);
}

// Whether an expression is `motif.<name>`, however that was imported.
static bool is_motif(const Node *node, const char *name) {
    if (node->kind == NODE_CALL)
        node = node->a;
    if (node->kind == NODE_NAME && !node->declaration)
        return !strcmp(node->name, name);
    if (node->kind == NODE_NAME && node->declaration->kind == NODE_DECLARE)
        node = node->declaration->b;
    if (node->kind != NODE_MEMBER || strcmp(node->name, name) != 0)
        return false;
    const Node *module = node->a->declaration ? node->a->declaration : node->a;
    return module->name && !strcmp(module->name, "motif");
}

static bool is_motif_decorator(const Node *node) {
    return is_motif(node, "kernel") || is_motif(node, "vertex") || is_motif(node, "fragment") ||
           is_motif(node, "struct");
}

static void add_kernel(Reader *r, Node *kernel, const Node *decorator, motif_stage stage) {
    PyParser *p = &r->parser;
    if (kernel->kind == NODE_REFUSED)
        fail_at(p->arena, kernel->at, "%s", kernel->name);
    if (kernel->kind != NODE_FUNCTION)
        fail_at(p->arena, kernel->at, "only a function can be a kernel");
    kernel->flags |= FLAG_KERNEL;
    kernel->stage = stage;
    if (decorator && decorator->kind == NODE_CALL)
        kernel->attributes = decorator->list;
    EACH (attribute, kernel->attributes)
        analyse(p, *attribute);
    const Node *earlier = kernel->name ? map_get(&r->module->globals, kernel->name) : NULL;
    for (uint32_t i = 0; earlier && earlier->flags & FLAG_KERNEL && i < r->module->kernels.count;
         i++)
        if (r->module->kernels.items[i] == earlier) {
            r->module->kernels.items[i] = kernel;
            return;
        }
    PUSH(p->arena, r->module->kernels, kernel);
}

static void read_definition(Reader *r) {
    PyParser *p = &r->parser;
    const PyToken *start = p->token;
    Node *node = attempt(p, definition);
    const Node *decorator = r->decorator;
    bool is_class = py_is(start, "class");
    if (decorator && is_motif(decorator, "kernel"))
        add_kernel(r, node, decorator, MOTIF_STAGE_COMPUTE);
    else if (decorator && is_motif(decorator, "vertex"))
        add_kernel(r, node, decorator, MOTIF_STAGE_VERTEX);
    else if (decorator && is_motif(decorator, "fragment"))
        add_kernel(r, node, decorator, MOTIF_STAGE_FRAGMENT);
    else if (is_class && !(decorator && is_motif(decorator, "struct")))
        node = NULL;
    else if (!is_class && decorator)
        node = NULL;
    if (node)
        bind(r, arena_copy(p->arena, start[1].text, start[1].size), node);
    else
        bind_refusal(r, start + 1,
                     is_class ? "needs @motif.struct to be used in a kernel"
                              : "has a decorator, which the compiler cannot run");
}

static const char *dotted_name(PyParser *p) {
    Text name = {.arena = p->arena};
    for (; (p->token->kind == PY_NAME && !py_is(p->token, "as") && !py_is(p->token, "import")) ||
           py_is(p->token, ".") || py_is(p->token, "...");
         p->token++)
        text_append(&name, p->token->text, p->token->size);
    return text_string(&name);
}

static bool same_import(const Node *bound, const Node *import) {
    const Node *earlier = bound->kind == NODE_DECLARE ? bound->b : bound;
    return earlier->kind == import->kind && !strcmp(earlier->name, import->name) &&
           (!import->a || same_import(earlier->a, import->a));
}

// One that may not run is taken as run, unless it would replace something else.
static void read_import(Reader *r, bool is_certain) {
    PyParser *p = &r->parser;
    Position at = p->token->at;
    Node *from = py_accept(p, "from") ? py_named(p, NODE_IMPORT, at, dotted_name(p)) : NULL;
    py_expect(p, "import");
    if (from && py_accept(p, "*"))
        PUSH(p->arena, r->module->starred, from);
    bool bracketed = py_accept(p, "(");
    for (bool more = true; more && p->token->kind == PY_NAME; more = py_accept(p, ",")) {
        Node *node = py_named(p, from ? NODE_MEMBER : NODE_IMPORT, p->token->at, NULL);
        node->name = dotted_name(p);
        node->a = from;
        if (!from && !py_is(p->token, "as")) // `import a.b` binds a
            node->name = arena_copy(p->arena, node->name, strcspn(node->name, "."));
        const char *name = py_accept(p, "as") ? py_name(p) : node->name;
        const Node *bound = map_get(&r->module->globals, name);
        if (!is_certain && bound && !same_import(bound, node))
            refuse_name(r, name, node->at, set_by_running);
        else if (from)
            bind_constant(r, name, node->at, node);
        else
            bind(r, name, node);
    }
    if (bracketed)
        py_accept(p, ")");
}

static void bind_target(Reader *r, const Node *target, Node *value) {
    PyParser *p = &r->parser;
    if (target->kind == NODE_NAME || target->kind == NODE_DECLARE)
        bind_constant(r, target->name, target->at, value);
    else if (ast_root(target))
        refuse_name(r, ast_root(target)->name, target->at, set_by_running);
    for (uint32_t i = 0; target->kind == NODE_TUPLE && i < target->list.count; i++) {
        Node *number = ast_node(p->arena, NODE_INTEGER, target->at);
        number->integer = i;
        bind_target(r, target->list.items[i], py_node(p, NODE_INDEX, target->at, value, number));
    }
}

static void read_assignments(Reader *r, Node *node) {
    if (node->kind == NODE_BLOCK)
        EACH (each, node->list)
            read_assignments(r, *each);
    if ((node->kind != NODE_ASSIGN && node->kind != NODE_DECLARE) || !node->b)
        return;
    Node *value = node->b;
    if (value->kind == NODE_NAME && *value->name == '.') // the temporary of `a = b = value`
        value->declaration = map_get(&r->module->globals, value->name);
    if (node->op) {
        value = py_node(&r->parser, NODE_BINARY, node->at, node->a, value);
        value->op = node->op;
    }
    analyse(&r->parser, value);
    bind_target(r, node->kind == NODE_ASSIGN ? node->a : node, value);
}

static bool is_assignment(const PyToken *token) {
    return token->kind == PY_SYMBOL && token->text[token->size - 1] == '=' && !py_is(token, ":=") &&
           !py_operator(token, token->size);
}

// What follows a token, and all that it opens if it is a bracket.
static const PyToken *after(const PyToken *token) {
    int brackets = 0;
    do
        if (token->kind == PY_SYMBOL)
            brackets +=
                (strchr("([{", *token->text) != NULL) - (strchr(")]}", *token->text) != NULL);
    while ((++token)->kind != PY_END && brackets > 0);
    return token;
}

// The names that targets bind, or change a part of. An annotation ends them.
static void refuse_targets(Reader *r, const PyToken *token, const PyToken *end) {
    for (; token < end && !py_is(token, ":"); token++) {
        bool is_name = token->kind == PY_NAME && !py_is_keyword(token);
        if (is_name)
            bind_refusal(r, token, set_by_running);
        if (!is_name && !py_is(token, ")") && !py_is(token, "]"))
            continue;
        while (py_is(token + 1, ".") || py_is(token + 1, "(") || py_is(token + 1, "["))
            token = after(token + 1 + py_is(token + 1, ".")) - 1;
    }
}

static void refuse_captures(Reader *r, const PyToken *token, const PyToken *end) {
    for (; token < end && !py_is(token, "if"); token++)
        if (token->kind == PY_NAME && !py_is(token - 1, ".") && !py_is(token + 1, ".") &&
            !py_is(token + 1, "(") && !py_is(token + 1, "="))
            bind_refusal(r, token, set_by_running);
}

// The names that `:=` and `as` bind, which may stand within brackets.
static void refuse_inner_names(Reader *r, const PyToken *first, const PyToken *end) {
    for (const PyToken *token = first + 1; token < end; token++)
        if (py_is(token, ":="))
            bind_refusal(r, token - 1, set_by_running);
        else if (py_is(token, "as"))
            refuse_targets(r, token + 1, after(token + 1));
}

// Refuses what a simple statement, or the head of a block, may bind. Returns where it ends.
static const PyToken *skip_clause(Reader *r, const PyToken *start) {
    if (py_is(start, "import") || py_is(start, "from")) {
        r->parser.token = start;
        read_import(r, false);
        return r->parser.token;
    }
    const PyToken *token = start, *targets = start;
    bool is_head = py_is_keyword(start) || py_is(start, "case");
    for (; token->kind > PY_DEDENT && !py_is(token, ";"); token = after(token)) {
        if (is_head && py_is(token, ":") && token > start + py_is(start, "case"))
            break;
        if (py_is(token, "def") || py_is(token, "class"))
            bind_refusal(r, token + 1, set_by_running);
        if (is_assignment(token) || (py_is(token, "in") && py_is(targets, "for"))) {
            refuse_targets(r, targets, token);
            targets = token + 1;
        }
    }
    if (py_is(start, "del"))
        refuse_targets(r, start, token);
    if (py_is(start, "case") && py_is(token, ":"))
        refuse_captures(r, start + 1, token);
    refuse_inner_names(r, start, token);
    return token;
}

static void refuse_bound_names(Reader *r, const PyToken *token, const PyToken *end) {
    while (token < end)
        token = skip_clause(r, token) + 1;
}

// The function that says so may have run at any time.
static void refuse_declared_globals(Reader *r, const PyToken *token) {
    for (bool declares = false; token->kind != PY_END; token++) {
        if (declares && token->kind == PY_NAME)
            bind_refusal(r, token, set_by_running);
        declares = py_is(token, "global") || (declares && !py_ends_statement(token));
    }
}

// Each of a line's statements sees what those before it have bound. Returns where this one ends.
static const PyToken *read_simple_statement(Reader *r) {
    PyParser *p = &r->parser;
    const PyToken *start = p->token;
    Node *node = NULL;
    if (py_is(start, "import") || py_is(start, "from"))
        read_import(r, true);
    else
        node = attempt(p, py_simple_statement);
    bool is_whole = p->token > start && py_ends_statement(p->token);
    bool line_goes_on = is_whole && py_is(p->token, ";") && p->token[1].kind > PY_NEWLINE;
    const PyToken *end = line_goes_on ? p->token + 1 : statement_end(start);
    if (!node)
        return end;
    if (is_whole &&
        (node->kind == NODE_ASSIGN || node->kind == NODE_DECLARE || node->kind == NODE_BLOCK)) {
        read_assignments(r, node);
        refuse_inner_names(r, start, end);
    } else {
        refuse_bound_names(r, start, end);
    }
    return end;
}

static bool runs_only_as_script(const PyToken *token) {
    return py_is(token, "if") && py_is(token + 1, "__name__") && py_is(token + 2, "==");
}

static bool starts_like_c(const PyToken *token) {
    return token->kind == PY_NAME && !py_is_keyword(token) && py_is(token + 1, "void") &&
           token[2].kind == PY_NAME;
}

static void read_statement(Reader *r) {
    PyParser *p = &r->parser;
    const PyToken *start = p->token, *end = NULL;
    bool decorates = py_accept(p, "@");
    if (decorates) {
        Node *decorator = attempt(p, py_expression);
        if (!r->decorator || !is_motif_decorator(r->decorator))
            r->decorator = decorator;
    } else if (start->kind == PY_INDENT) {
        py_unexpected(p, "a statement");
    } else if (starts_like_c(start)) {
        fail_at(p->arena, start->at,
                "this is not Python; for OpenCL C, name the language \"c\", or the file *.cl");
    } else if (py_is(start, "def") || py_is(start, "class")) {
        read_definition(r);
    } else if (!runs_only_as_script(start)) {
        end = read_simple_statement(r);
    }
    r->decorator = decorates ? r->decorator : NULL;
    p->token = end ?: statement_end(start);
}

static PyParser parser_of(Arena *arena, const SourceFile *file, bool bracketed) {
    Position start = {file, file->first_line, 1};
    return (PyParser){arena, python_lex(arena, file->text, strlen(file->text), start, bracketed)};
}

Node *python_parse_expression(Arena *arena, const SourceFile *file) {
    PyParser p = parser_of(arena, file, true);
    Node *node = py_expressions(&p);
    if (p.token->kind != PY_END)
        py_unexpected(&p, "the end of the expression");
    analyse(&p, node);
    return node;
}

Node *python_parse_definition(Arena *arena, const SourceFile *file) {
    const char *first = file->text + strspn(file->text, " \t\n(");
    if (!strncmp(first, "lambda", strlen("lambda")))
        return python_parse_expression(arena, file);
    PyParser p = parser_of(arena, file, false);
    while (py_is(p.token, "@"))
        p.token = line_end(p.token);
    return definition(&p);
}

static void read_define(Reader *r, const char *define) {
    Arena *arena = r->parser.arena;
    size_t size = strcspn(define, "=");
    const char *name = arena_copy(arena, define, size),
               *text = define[size] ? define + size + 1 : "1";
    Node *value =
        python_parse_expression(arena, source_file(arena, "<define>", text, strlen(text), 1));
    map_set(arena, &r->defined, name, NULL);
    bind_constant(r, name, value->at, value);
    map_set(arena, &r->defined, name, value);
}

static void add_folders(Arena *arena, Module *module, const motif_source *source) {
    const char *slash = source->file ? strrchr(source->file, '/') : NULL;
    if (source->file && *source->file != '<')
        PUSH(arena, module->folders,
             slash ? arena_copy(arena, source->file, slash - source->file) : ".");
    for (const char *const *folder = source->include_dirs; folder && *folder; folder++)
        PUSH(arena, module->folders, arena_string(arena, *folder));
    PUSH(arena, module->folders, NULL);
}

void python_parse(Arena *arena, Module *module, const SourceFile *file,
                  const motif_source *source) {
    Reader r = {{arena}, module};
    if (source->resolve) {
        add_kernel(&r, python_parse_definition(arena, file), NULL, source->stage);
        return;
    }
    add_folders(arena, module, source);
    for (const char *const *define = source->defines; define && *define; define++)
        read_define(&r, *define);
    r.parser = parser_of(arena, file, false);
    r.parser.globals = &module->globals;
    const PyToken *first = r.parser.token;
    while (r.parser.token->kind != PY_END)
        read_statement(&r);
    refuse_declared_globals(&r, first);
}
