// What a name means when it is not a local variable: something at the top of a module, something
// that the running Python has bound, or part of a library.
#include "front/memory.h"

#include <string.h>

// A tree, and where its own free names are found.
typedef struct {
    const Node *node;
    const Namespace *namespace;
    Value value; // if it is constant, as of this walk
    uint32_t walk;
} Global;

static const Namespace *captured_namespace(Lowerer *l, void *scope) {
    MapValue *known =
        map_insert(l->arena, &l->definitions, (void *[]){scope, NULL}, 2 * sizeof scope);
    if (!known->pointer)
        known->pointer =
            arena_copy(l->arena, &(Namespace){.scope = scope, .captured = true}, sizeof(Namespace));
    return known->pointer;
}

const Namespace *namespace_of_module(Lowerer *l) {
    return l->module->resolve && l->module->language == MOTIF_LANGUAGE_PYTHON
               ? captured_namespace(l, l->module->scope)
               : &l->top;
}

Value value_function(Lowerer *l, Function function) {
    if (function.node && !function.name)
        function.name = function.node->name ? function.node->name : "lambda";
    return (Value){type_static(TYPE_FUNCTION),
                   .function = arena_copy(l->arena, &function, sizeof function)};
}

static Value value_namespace(const Namespace *namespace) {
    return (Value){type_static(TYPE_NAMESPACE), .namespace = namespace};
}

static Value evaluate_in(Lowerer *l, const Node *node, const Namespace *namespace) {
    // A refusal that is about the name itself is shown where the name is used.
    if (node->kind == NODE_REFUSED && *node->name == '\'')
        refuse(l, "%s (line %u)", node->name, node->at.line);
    Frame *caller = l->w.frame, *frame = NEW(l->arena, Frame);
    *frame = (Frame){.namespace = namespace, .caller = caller, .calls = caller->calls};
    frame->instance = slot_for(l, node, namespace)->number;
    frame_switch(l, frame);
    Value value;
    if (node->kind != NODE_DECLARE)
        value = lower_operand(l, node);
    else
        value = l->is_c ? lower_c_global(l, node) : lower_value(l, node->b);
    frame_switch(l, caller);
    return value;
}

static Value evaluate_global(Lowerer *l, Global *global) {
    if (!global->node)
        return value_namespace(global->namespace);
    if (global->walk != l->walks) {
        Value value = evaluate_in(l, global->node, global->namespace);
        if (!value.reference && !value_is_constant(l, value))
            return value;
        global->value = value;
        global->walk = l->walks;
    }
    return global->value;
}

static Global *global_of(Lowerer *l, const void *key, const Node *node,
                         const Namespace *namespace) {
    MapValue *known = map_insert(l->arena, &l->definitions, (const void *)&key, sizeof key);
    if (!known->pointer)
        known->pointer = arena_copy(l->arena, &(Global){node, namespace}, sizeof(Global));
    return known->pointer;
}

static Value module_value(Lowerer *l, const Namespace *namespace, const Node *node) {
    return evaluate_global(l, global_of(l, node, node, namespace));
}

static Global *captured_global(Lowerer *l, const motif_name *bound, const char *name) {
    const Namespace *namespace = captured_namespace(l, bound->scope);
    int size = (int)strcspn(name, ":=");
    if (bound->kind == MOTIF_NAME_REFUSED && *name == '*')
        refuse(l, "%s", bound->text);
    if (bound->kind == MOTIF_NAME_REFUSED)
        refuse(l, "a kernel cannot use %s'%.*s': %s",
               !name[size]         ? ""
               : name[size] == ':' ? "the annotation of "
                                   : "the default of ",
               size, name, bound->text);
    if (bound->kind == MOTIF_NAME_DEFINITION) {
        Global *global =
            global_of(l, bound->scope ? (const void *)namespace : bound->text, NULL, namespace);
        const char *file = bound->file && *bound->file ? bound->file : "<function>";
        if (!global->node)
            global->node =
                python_parse_definition(l->arena, source_file(l->arena, file, bound->text,
                                                              strlen(bound->text), bound->line));
        return global;
    }
    Global global = {NULL, namespace};
    if (bound->kind == MOTIF_NAME_EXPRESSION)
        global.node = python_parse_expression(
            l->arena, source_file(l->arena, "", bound->text, strlen(bound->text), 1));
    return arena_copy(l->arena, &global, sizeof global);
}

Value captured_value(Lowerer *l, const motif_name *bound, const char *name) {
    return evaluate_global(l, captured_global(l, bound, name));
}

Value library_function(Lowerer *l, const char *text, const char *name) {
    Global *global = global_of(l, text, NULL, NULL);
    if (!global->namespace) {
        Module *module = NEW(l->arena, Module);
        *module = (Module){MOTIF_LANGUAGE_PYTHON};
        python_parse(l->arena, module, source_file(l->arena, "", text, strlen(text), 1),
                     &(motif_source){0});
        global->namespace = arena_copy(l->arena, &(Namespace){.module = module}, sizeof(Namespace));
    }
    return namespace_member(l, global->namespace, name);
}

// The running Python is asked once for each name.
static Value find_captured(Lowerer *l, const Namespace *namespace, const char *name) {
    if (!l->module->resolve || !namespace->scope)
        return (Value){0};
    const char *key = arena_format(l->arena, "%p %s", namespace->scope, name);
    Global *global = map_get(&l->globals, key);
    if (!global) {
        motif_name bound = l->module->resolve(namespace->scope, name);
        if (bound.kind == MOTIF_NAME_MISSING)
            return (Value){0};
        global = captured_global(l, &bound, name);
        map_set(l->arena, &l->globals, key, global);
    }
    return evaluate_global(l, global);
}

Value declared_value(Lowerer *l, const Namespace *namespace, const char *name, char which,
                     const Node *text) {
    Value value = namespace->captured && name
                      ? find_captured(l, namespace, arena_format(l->arena, "%s%c", name, which))
                      : (Value){0};
    return value.type || !text ? value : load(l, evaluate_in(l, text, namespace));
}

Value value_plain(Lowerer *l, Value value) {
    Value plain =
        value.type->kind == TYPE_NAMESPACE ? find_captured(l, value.namespace, "*") : (Value){0};
    return plain.type ? plain : value;
}

// In a package, `from . import name` means the file of that name.
static bool names_own_file(const Node *bound) {
    return bound->kind == NODE_DECLARE && bound->b->kind == NODE_MEMBER &&
           bound->b->a->kind == NODE_IMPORT && !strcmp(bound->b->a->name, ".");
}

Value find_member_of(Lowerer *l, const Namespace *namespace, const char *name) {
    if (namespace->library)
        return library_member(l, namespace->library, name);
    const Node *bound = namespace->module ? map_get(&namespace->module->globals, name) : NULL;
    const Namespace *file = namespace->folder && (!bound || names_own_file(bound))
                                ? import_within(l, namespace->folder, name)
                                : NULL;
    if (file)
        return value_namespace(file);
    Value starred = import_starred(l, namespace->module, name, bound, NULL);
    if (starred.type)
        return starred;
    return bound ? module_value(l, namespace, bound) : find_captured(l, namespace, name);
}

Value lower_import(Lowerer *l, const char *name) {
    const Namespace *namespace = import_find(l, l->w.frame->namespace->module, name);
    if (!namespace)
        refuse(l, "cannot find %s.py beside this file; name its folder in include_dirs, or with -I",
               import_path(l, name));
    return value_namespace(namespace);
}

// Text that is compiled on its own needs no imports.
static Value find_implicit(Lowerer *l, const char *name) {
    Value value = import_starred(l, l->w.frame->namespace->module, name, NULL, NULL);
    value = value.type ? value : library_member(l, "builtins", name);
    const Namespace *library = library_named(strcmp(name, "np") ? name : "numpy");
    if (!value.type && library)
        return value_namespace(library);
    return value.type ? value : library_member(l, "motif", name);
}

static Value find_c_name(Lowerer *l, const char *name) {
    const Builtin *builtin = c_builtin_find(l->arena, name);
    return builtin ? value_function(l, (Function){.builtin = builtin, .name = name}) : (Value){0};
}

static Value find_global(Lowerer *l, const Node *node) {
    const Namespace *namespace = l->w.frame->namespace;
    const Namespace *library = *node->at.file->name ? NULL : library_named(node->name);
    if (library)
        return value_namespace(library);
    if (namespace->captured)
        return find_captured(l, namespace, node->name);
    const Node *bound = node->declaration;
    if (!bound)
        bound = map_get(&namespace->module->globals, node->name);
    Value builtin = l->is_c && (!bound || (bound->kind == NODE_FUNCTION && !bound->b))
                        ? find_c_name(l, node->name)
                        : (Value){0};
    if (builtin.type)
        return builtin;
    // The top level sees what is bound above it, and a function what is bound last.
    Value starred = node->declaration || !l->w.frame->function
                        ? import_starred(l, namespace->module, node->name, node->declaration, node)
                        : import_starred(l, namespace->module, node->name, bound, NULL);
    if (starred.type)
        return starred;
    if (bound)
        return module_value(l, namespace, bound);
    if (!l->is_c)
        return find_implicit(l, node->name);
    Value captured = find_captured(l, captured_namespace(l, l->module->scope), node->name);
    return captured.type ? value_harden(l, captured) : captured;
}

Value lower_name(Lowerer *l, const Node *node) {
    Value value = ast_is_local(node) ? variable_read(l, variable_of(l, node->declaration))
                                     : find_global(l, node);
    if (!value.type)
        refuse(l, "'%s' is not %s%s", node->name, l->is_c ? "declared" : "defined",
               advice_for_name(l, node->name));
    l->w.steps += value.type->weight / 16;
    return value;
}

Value namespace_member(Lowerer *l, const Namespace *namespace, const char *name) {
    Value value = find_member_of(l, namespace, name);
    if (!value.type && namespace->library)
        refuse_library_member(l, namespace->library, name);
    if (!value.type)
        refuse(l, "this module or object has no attribute '%s'", name);
    return value;
}
