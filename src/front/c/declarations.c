// Declarators and initialisers, and the declarations and function definitions made of them.
#include "front/c/parser.h"

typedef enum { STEP_POINTER, STEP_ARRAY, STEP_FUNCTION } StepKind;

// One way in which a declarator derives a type from another.
typedef struct {
    StepKind kind;
    Position at;
    CType qualifiers; // of the pointer itself
    Node *length;
    NodeList parameters;
} Step;

typedef LIST(Step) Steps;

static CType pointer_to(CParser *p, Position at, CType target, CType qualifiers) {
    qualifiers.node = ast_node(p->arena, NODE_POINTER_TYPE, at);
    qualifiers.node->a = target.node;
    qualifiers.node->space = target.space;
    qualifiers.node->flags = target.is_const ? FLAG_CONST : 0;
    return qualifiers;
}

static _Noreturn void fail_function_pointer(const CParser *p, Position at) {
    fail_at(p->arena, at,
            "a kernel cannot use function pointers; choose with a switch, or a macro");
}

static Node *parameter(CParser *p) {
    if (c_token_is(p->next, "..."))
        fail_at(p->arena, p->next->at, "a function cannot take a varying number of arguments");
    CSpecifiers specifiers = c_specifiers(p);
    CDeclarator declarator = c_declarator(p, &specifiers);
    if (declarator.is_function)
        fail_function_pointer(p, declarator.at);
    if (declarator.type.node->kind == NODE_ARRAY_TYPE) {
        declarator.type.node = declarator.type.node->a;
        declarator.type = pointer_to(p, declarator.at, declarator.type, (CType){0});
    }
    return c_declare_node(p, &declarator);
}

static NodeList parameters(CParser *p) {
    NodeList list = {0};
    if (c_token_is(p->next, "void") && c_token_is(p->next + 1, ")"))
        p->next++;
    if (c_take(p, ")"))
        return list;
    do
        PUSH(p->arena, list, parameter(p));
    while (c_take(p, ","));
    c_expect(p, ")");
    return list;
}

static Step array_step(CParser *p, Position at) {
    Step step = {STEP_ARRAY, at};
    while (c_take(p, "static") || c_take_qualifier(p, &step.qualifiers))
        continue;
    if (!c_token_is(p->next, "]"))
        step.length = c_assignment(p);
    c_expect(p, "]");
    return step;
}

static bool starts_inner_declarator(const CParser *p) {
    return c_token_is(p->next, "(") && !c_token_is(p->next + 1, ")") &&
           !c_starts_type(p, p->next + 1);
}

// Gives the steps as they are read aloud, from the name outward.
static void read_steps(CParser *p, CDeclarator *declarator, Steps *steps) {
    c_descend(p);
    Position at = p->next->at;
    if (c_take(p, "*")) {
        Step pointer = {STEP_POINTER, at};
        while (c_take_qualifier(p, &pointer.qualifiers) || c_take_attributes(p, &(CAttributes){0}))
            continue;
        read_steps(p, declarator, steps);
        PUSH(p->arena, *steps, pointer);
    } else if (starts_inner_declarator(p)) {
        p->next++;
        read_steps(p, declarator, steps);
        c_expect(p, ")");
    } else if (c_is_identifier(p->next)) {
        declarator->at = at;
        declarator->name = c_identifier(p);
    }
    for (at = p->next->at; c_token_is(p->next, "[") || c_token_is(p->next, "("); at = p->next->at)
        if (p->next++->text[0] == '[')
            PUSH(p->arena, *steps, array_step(p, at));
        else
            PUSH(p->arena, *steps, (Step){STEP_FUNCTION, at, .parameters = parameters(p)});
    c_ascend(p);
}

static void apply_step(CParser *p, CDeclarator *declarator, const Step *step) {
    if (declarator->is_function)
        fail_function_pointer(p, step->at);
    if (step->kind == STEP_POINTER) {
        declarator->type = pointer_to(p, step->at, declarator->type, step->qualifiers);
    } else if (step->kind == STEP_ARRAY) {
        Node *array = ast_node(p->arena, NODE_ARRAY_TYPE, step->at);
        array->a = declarator->type.node;
        array->b = step->length;
        declarator->type.node = array;
    } else {
        declarator->is_function = true;
        declarator->parameters = step->parameters;
    }
}

CDeclarator c_declarator(CParser *p, const CSpecifiers *specifiers) {
    CDeclarator declarator = {
        .at = p->next->at, .type = specifiers->type, .attributes = specifiers->attributes};
    Steps steps = {0};
    read_steps(p, &declarator, &steps);
    while (steps.count)
        apply_step(p, &declarator, &steps.items[--steps.count]);
    c_take_attributes(p, &declarator.attributes);
    if (specifiers->is_typedef && declarator.attributes.alignment)
        declarator.type.alignment = declarator.attributes.alignment;
    return declarator;
}

CType c_type_name(CParser *p) {
    CSpecifiers specifiers = c_specifiers(p);
    CDeclarator declarator = c_declarator(p, &specifiers);
    if (declarator.name || declarator.is_function)
        fail_at(p->arena, declarator.at, "expected ')' after the type");
    return declarator.type;
}

Node *c_declare_node(CParser *p, const CDeclarator *declarator) {
    Node *node = ast_node(p->arena, NODE_DECLARE, declarator->at);
    node->name = declarator->name;
    node->label = declarator->attributes.label;
    node->a = declarator->type.node;
    node->c = declarator->type.alignment;
    node->space = declarator->type.space;
    node->flags = declarator->type.is_const ? FLAG_CONST : 0;
    return node;
}

static _Noreturn void fail_repeated(const CParser *p, const Node *again, const Node *first) {
    Text note = {.arena = p->arena};
    diagnostic_write(&note, first->at, "note", "it was first defined here");
    diagnostic_fail(p->arena, again->at,
                    arena_format(p->arena, "'%s' is already defined", again->name),
                    text_string(&note));
}

void c_bind_declaration(CParser *p, Node *declaration) {
    const CSymbol *earlier = c_look_up(p, declaration->name);
    if (earlier && earlier->scope == p->scope && earlier->declaration)
        fail_repeated(p, declaration, earlier->declaration);
    c_bind(p, declaration->name)->declaration = declaration;
}

// --- Initialisers.

static Node *designation(CParser *p) {
    if (!c_token_is(p->next, ".") && !c_token_is(p->next, "[")) {
        c_expect(p, "=");
        return c_initializer(p);
    }
    Node *node = ast_node(p->arena, NODE_DESIGNATED, p->next->at);
    if (p->next++->text[0] == '.') {
        node->name = c_identifier(p);
    } else {
        node->a = c_conditional(p);
        c_expect(p, "]");
    }
    c_descend(p);
    node->b = designation(p);
    c_ascend(p);
    return node;
}

Node *c_initializer(CParser *p) {
    if (!c_token_is(p->next, "{"))
        return c_assignment(p);
    Node *braces = ast_node(p->arena, NODE_BRACES, p->next++->at);
    c_descend(p);
    while (!c_token_is(p->next, "}")) {
        bool designated = c_token_is(p->next, ".") || c_token_is(p->next, "[");
        PUSH(p->arena, braces->list, designated ? designation(p) : c_initializer(p));
        if (!c_take(p, ","))
            break;
    }
    c_ascend(p);
    c_expect(p, "}");
    return braces;
}

// --- Declarations.

static void variable(CParser *p, const CSpecifiers *specifiers, const CDeclarator *declarator,
                     NodeList *statements) {
    Node *node = c_declare_node(p, declarator);
    bool lasts = !statements || specifiers->is_static || node->space == ADDRESS_CONSTANT;
    if (lasts && node->space != ADDRESS_CONSTANT && !(node->flags & FLAG_CONST))
        fail_at(p->arena, node->at,
                "'%s' would outlive a launch, so it must be constant; pass a buffer to keep state",
                node->name);
    c_bind_declaration(p, node);
    if (c_take(p, "="))
        node->b = c_initializer(p);
    if (!lasts) {
        PUSH(p->arena, *statements, node);
        return;
    }
    node->flags |= FLAG_GLOBAL;
    ast_analyse(p->arena, node, MOTIF_LANGUAGE_C);
}

static void type_definition(CParser *p, const CDeclarator *declarator) {
    if (declarator->is_function)
        fail_function_pointer(p, declarator->at);
    Node *type = declarator->type.node;
    if (type->kind == NODE_STRUCT && !type->name)
        type->name = declarator->name;
    c_bind(p, declarator->name)->type = declarator->type;
}

// What a prototype says of a kernel holds for its definition too.
static Node *function(CParser *p, const CSpecifiers *specifiers, const CDeclarator *declarator) {
    Node *node = ast_node(p->arena, NODE_FUNCTION, declarator->at);
    const Node *earlier = map_get(&p->module->globals, declarator->name);
    if (declarator->type.space == ADDRESS_GLOBAL)
        fail_at(p->arena, node->at,
                "a function cannot be global; a kernel is declared 'kernel void', as in OpenCL C");
    node->name = declarator->name;
    node->a = declarator->type.node;
    node->label = declarator->attributes.label;
    node->list = declarator->parameters;
    node->flags = (specifiers->is_kernel ? FLAG_KERNEL : 0) | (earlier ? earlier->flags : 0);
    node->stage = earlier && !specifiers->stage ? earlier->stage : specifiers->stage;
    if (declarator->attributes.local_size) {
        Node *keyword = ast_node(p->arena, NODE_KEYWORD, declarator->attributes.local_size->at);
        keyword->name = "local_size";
        keyword->a = declarator->attributes.local_size;
        PUSH(p->arena, node->attributes, keyword);
    } else if (earlier) {
        node->attributes = earlier->attributes;
    }
    if (!earlier || !earlier->b)
        map_set(p->arena, &p->module->globals, node->name, node);
    else if (c_token_is(p->next, "{"))
        fail_repeated(p, node, earlier);
    c_bind(p, node->name);
    return node;
}

static void define_function(CParser *p, Node *node) {
    if (p->scope)
        fail_at(p->arena, node->at, "a function cannot be defined in another; is a '}' missing?");
    c_open_scope(p);
    EACH (item, node->list) {
        if (!(*item)->name)
            fail_at(p->arena, (*item)->at, "this parameter needs a name");
        c_bind_declaration(p, *item);
    }
    p->function = node->name;
    node->b = c_body(p);
    c_close_scope(p);
    ast_analyse(p->arena, node, MOTIF_LANGUAGE_C);
    if (node->flags & FLAG_KERNEL)
        PUSH(p->arena, p->module->kernels, node);
}

void c_declaration(CParser *p, NodeList *statements) {
    CSpecifiers specifiers = c_specifiers(p);
    if (c_take(p, ";"))
        return;
    do {
        CDeclarator declarator = c_declarator(p, &specifiers);
        if (!declarator.name && p->next[-1].kind == C_NAME && !c_is_identifier(p->next - 1) &&
            c_token_is(p->next, "="))
            fail_at(p->arena, p->next[-1].at, "'%s' is a reserved word", p->next[-1].text);
        if (!declarator.name)
            c_fail_expected(p, "a name");
        if (specifiers.is_typedef) {
            type_definition(p, &declarator);
        } else if (!declarator.is_function) {
            variable(p, &specifiers, &declarator, statements);
        } else {
            Node *node = function(p, &specifiers, &declarator);
            if (c_token_is(p->next, "{")) {
                define_function(p, node);
                return;
            }
        }
    } while (c_take(p, ","));
    c_expect(p, ";");
}
