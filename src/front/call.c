// Calls: of functions, which are inlined; of built-in functions; and of types, which construct.
#include "front/sequence.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *callee;
    const char **names;
    uint32_t count, positional; // how many of them may go by position
} Parameters;

// Puts each argument at its parameter. One that is not given has a NULL type.
static Value *match(Lowerer *l, Parameters parameters, const Value *args, const char **names,
                    uint32_t count) {
    Value *matched = NEW_ARRAY(l->arena, Value, parameters.count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = i;
        if (names && names[i]) {
            for (at = 0; at < parameters.count && strcmp(parameters.names[at], names[i]) != 0;)
                at++;
            if (at == parameters.count)
                refuse(l, "%s() has no parameter called '%s'", parameters.callee, names[i]);
        } else if (at >= parameters.positional) {
            refuse(l, "%s() takes %u argument%s, but is given %u", parameters.callee,
                   parameters.positional, parameters.positional == 1 ? "" : "s", count);
        }
        if (matched[at].type)
            refuse(l, "%s() is given '%s' twice", parameters.callee, parameters.names[at]);
        matched[at] = args[i];
    }
    return matched;
}

// Takes the arguments that go by position, from `first` on, out of the list and into a tuple.
static Value gather_rest(Lowerer *l, uint32_t first, const Value **args, const char ***names,
                         uint32_t *count) {
    uint32_t end = first;
    while (end < *count && !(*names && (*names)[end]))
        end++;
    if (end == first)
        return value_tuple(l, NULL, 0);
    const Value *all = *args;
    Value *kept = arena_copy(l->arena, all, *count * sizeof *all);
    for (uint32_t i = end; i < *count; i++) {
        kept[first + i - end] = all[i];
        (*names)[first + i - end] = (*names)[i];
    }
    *args = kept;
    *count -= end - first;
    return value_tuple(l, all + first, end - first);
}

static Value default_of(Lowerer *l, const Function *function, uint32_t number,
                        const Node *parameter) {
    if (function->defaults)
        return function->defaults[number];
    // For a method, the running Python would answer with the field of that name.
    const char *name = function->node->flags & FLAG_METHOD ? NULL : parameter->name;
    return declared_value(l, function->namespace, name, '=', parameter->b);
}

// For a function's parameters, or a struct's fields.
static Value *match_declared(Lowerer *l, const Function *function, const Value *args,
                             const char **names, uint32_t count) {
    const Node *definition = function->node;
    Parameters parameters = {function->name,
                             NEW_ARRAY(l->arena, const char *, definition->list.count)};
    const Node **declarations = NEW_ARRAY(l->arena, const Node *, definition->list.count);
    for (uint32_t i = 0; i < definition->list.count; i++) {
        const Node *declaration = definition->list.items[i];
        if (declaration->kind != NODE_DECLARE)
            continue;
        parameters.positional += !(declaration->flags & FLAG_KEYWORD_ONLY);
        parameters.names[parameters.count] = declaration->name ? declaration->name : "";
        declarations[parameters.count++] = declaration;
    }
    uint32_t rest = 0;
    while (rest < parameters.count && !(declarations[rest]->flags & FLAG_VARIADIC))
        rest++;
    Value gathered =
        rest < parameters.count ? gather_rest(l, rest, &args, &names, &count) : (Value){0};
    Value *matched = match(l, parameters, args, names, count);
    if (gathered.type)
        matched[rest] = gathered;
    for (uint32_t i = 0; i < parameters.count; i++) {
        if (!matched[i].type)
            matched[i] = default_of(l, function, i, declarations[i]);
        if (!matched[i].type)
            refuse(l, "%s() is missing the argument '%s'", function->name, parameters.names[i]);
    }
    return matched;
}

typedef struct {
    const Namespace *namespace;
    const char *name;
    const Node *text;
    bool in_frame;
    Value value;
} Annotation;

static void evaluate_annotation(Lowerer *l, void *context) {
    Annotation *a = context;
    a->value = a->in_frame ? lower_value(l, a->text)
                           : declared_value(l, a->namespace, a->name, ':', a->text);
}

const Type *checked_annotation(Lowerer *l, const Namespace *namespace, const char *name,
                               const Node *text, bool in_frame) {
    Annotation annotation = {namespace, name, text, in_frame};
    if (!text || !lowerer_attempt(l, evaluate_annotation, &annotation) ||
        annotation.value.type->kind != TYPE_TYPE)
        return NULL;
    const Type *type = annotation.value.named;
    return type_is_number(type) || type->kind == TYPE_STRUCT ? type : NULL;
}

static const Type *stated_type(Lowerer *l, const Function *function, const char *name,
                               const Node *text) {
    if (l->is_c)
        return text ? lower_type(l, text) : type_void();
    return checked_annotation(l, function->namespace, name, text,
                              function->enclosing || function->node->flags & FLAG_METHOD);
}

static void check_depth(Lowerer *l, const Function *function) {
    bool too_deep = l->w.frame->calls >= MAX_CALL_DEPTH;
    for (const Frame *frame = l->w.frame; frame && (too_deep || l->is_c); frame = frame->caller)
        if (frame->function == function->node)
            refuse(
                l,
                "%s() calls itself, and a kernel has no call stack; write the recursion as a loop",
                function->name);
    if (too_deep)
        refuse(l, "calls are nested more than %d deep", MAX_CALL_DEPTH);
}

static void bind_parameter(Lowerer *l, const Function *function, const Node *parameter, Value value,
                           bool converts) {
    Variable *variable = variable_of(l, parameter);
    const Type *type = converts && !(parameter->flags & FLAG_VARIADIC)
                           ? stated_type(l, function, parameter->name, parameter->a)
                           : NULL;
    Position inner = l->w.at;
    walk_move(l, l->w.frame->called_at);
    // An annotation fixes no Python variable's type, and leaves a constant usable as one.
    bool stays_weak = type && value_is_literal(value) && type->kind == TYPE_SCALAR &&
                      type->scalar == value.type->scalar;
    if (type && !stays_weak) {
        Frame *frame = l->w.frame;
        l->w.frame = frame->caller;
        value = value_convert(l, value, type);
        l->w.frame = frame;
    }
    variable->declared = l->is_c ? type : NULL;
    variable_bind(l, variable, value);
    walk_move(l, inner);
}

Value call_inline(Lowerer *l, const Function *function, const Node *site, const Value *args) {
    const Node *node = function->node;
    check_depth(l, function);
    Frame *caller = l->w.frame, *frame = NEW(l->arena, Frame);
    *frame = (Frame){node,
                     function->namespace,
                     function->enclosing,
                     caller,
                     .calls = caller->calls + 1,
                     .instance = slot_for(l, site, node)->number,
                     .depth = l->w.blocks.count,
                     .variables = NEW_ARRAY(l->arena, Variable, node->number)};
    if (site)
        frame->called_at = l->w.at;
    l->w.steps += node->number;
    frame_switch(l, frame);
    Position outer = walk_enter(l, node);
    uint32_t mark = l->w.assigned.count;
    for (uint32_t i = 0; i < node->list.count; i++)
        bind_parameter(l, function, node->list.items[i], args[i], site || l->is_c);
    frame->result =
        (Variable){".result", slot_for(l, node, NULL), stated_type(l, function, "return", node->a)};
    lower_function_body(l, node->b);
    frame->result.assigned = true;
    Value result =
        frame->result.value.type ? load(l, variable_read(l, &frame->result)) : value_void();
    l->w.assigned.count = mark; // its variables stay assigned, for a closure that it returns
    frame->has_returned = true;
    frame_switch(l, caller);
    walk_leave(l, outer);
    return l->is_c ? value_harden(l, result) : result;
}

// In the maths library a prototype stands for a function that is found later, by its name.
static Value call_prototype(Lowerer *l, const Function *function, Value *args) {
    const Node *node = function->node;
    if (!l->is_helper)
        refuse(l, "%s() is declared, but never defined", function->name);
    IrValue *operands = new_parts(l, node->list.count);
    for (uint32_t i = 0; i < node->list.count; i++)
        operands[i] = value_convert(l, args[i], lower_type(l, node->list.items[i]->a)).parts[0];
    return value_scalar(
        l, ir_call(l->w.b, lower_type(l, node->a)->scalar, node->name, operands, node->list.count));
}

static Value call_builtin(Lowerer *l, const Function *function, const Node *site, Value *args,
                          const char **names, uint32_t count) {
    const Builtin *builtin = function->builtin;
    if (names) {
        Parameters parameters = {function->name, NEW_ARRAY(l->arena, const char *, ANY_COUNT)};
        char *words = arena_string(l->arena, builtin->parameters ? builtin->parameters : ""), *rest;
        for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
            parameters.names[parameters.count++] = word;
        parameters.positional = parameters.count;
        if (!parameters.count)
            refuse(l, "%s() takes its arguments by position", function->name);
        args = match(l, parameters, args, names, count);
        for (count = parameters.count; !args[count - 1].type;)
            count--;
        for (uint32_t i = 0; i < count; i++)
            args[i] = args[i].type ? args[i] : value_void();
    }
    if (count < builtin->least || (count > builtin->most && builtin->most != ANY_COUNT)) {
        uint32_t limit = count < builtin->least ? builtin->least : builtin->most;
        refuse(l, "%s() takes %s%u argument%s, but is given %u", function->name,
               builtin->least == builtin->most ? ""
               : count < builtin->least        ? "at least "
                                               : "at most ",
               limit, limit == 1 ? "" : "s", count);
    }
    bool is_c = l->is_c;
    l->is_c &= !function->is_python;
    Value result = builtin->lower(l, &(Call){builtin, function->name, args, count, site});
    l->is_c = is_c;
    return is_c && function->is_python ? value_harden(l, result) : result;
}

static Value *defaults_or_zeros(Lowerer *l, const Function *constructor, const Type *type) {
    Value *fields = NEW_ARRAY(l->arena, Value, type->length);
    for (uint32_t i = 0; i < type->length; i++) {
        fields[i] = default_of(l, constructor, i, type->fields[i].declaration);
        fields[i] = fields[i].type ? fields[i] : value_zero(l, type->fields[i].type);
    }
    return fields;
}

static Value construct_struct(Lowerer *l, const Type *type, const Value *args, const char **names,
                              uint32_t count) {
    if (struct_member(type, "__init__") || struct_member(type, "__post_init__"))
        refuse(l,
               "a struct is made from its fields alone, so %s cannot have __init__ or "
               "__post_init__; write a @staticmethod",
               type_text(l, type));
    Function constructor = {type->definition, .name = type_text(l, type),
                            .namespace = type->namespace};
    args = count ? match_declared(l, &constructor, args, names, count)
                 : defaults_or_zeros(l, &constructor, type);
    IrValue *parts = new_parts(l, type->parts), *next = parts;
    for (uint32_t i = 0; i < type->length; next += type->fields[i++].type->parts)
        memcpy(next, value_convert(l, args[i], type->fields[i].type).parts,
               type->fields[i].type->parts * sizeof *next);
    return value_of(l, type, parts);
}

// For float("inf") and its like.
static double real_from_text(Lowerer *l, const char *text) {
    char *end;
    double real = strtod(text, &end);
    if (end == text || *end)
        refuse(l, "this string is not a number");
    return real;
}

static Value call_type(Lowerer *l, const Type *type, const Value *args, const char **names,
                       uint32_t count) {
    if (type->kind == TYPE_STRUCT && type->length && !l->is_c)
        return construct_struct(l, type, args, names, count);
    if (type->kind == TYPE_CONSTANT)
        refuse(l, "a kernel makes no strings; give print an f-string");
    if (names)
        refuse(l, "%s() takes its arguments by position", type_text(l, type));
    if (count == 1 && args[0].type->kind == TYPE_STRING && scalar_is_float(type->scalar))
        return value_cast(l, value_real(real_from_text(l, args[0].string)), type);
    if (count == 1 && value_is_literal(args[0]) && type->kind == TYPE_SCALAR &&
        scalar_is_float(type->scalar))
        return value_scalar(
            l, ir_bits(l->w.b, type->scalar, literal_float_bits(args[0], type->scalar)));
    return value_construct(l, type, args, count);
}

// The items of an array, with room for one more before them.
static void *with_first(Lowerer *l, const void *items, uint32_t count, size_t size) {
    char *all = arena_alloc(l->arena, count + 1, size);
    if (count)
        memcpy(all + size, items, count * size);
    return all;
}

Value call_value(Lowerer *l, Value callee, const Node *site, Value *args, const char **names,
                 uint32_t count) {
    if (callee.type->kind == TYPE_TYPE && callee.named->kind == TYPE_VECTOR && count == 1)
        args[0] = row_as_tuple(l, site, args[0], callee.named->parts);
    if (callee.type->kind == TYPE_TYPE)
        return call_type(l, callee.named, args, names, count);
    if (callee.type->kind != TYPE_FUNCTION)
        refuse(l, "%s cannot be called%s", type_text(l, callee.type),
               callee.type->kind == TYPE_VIEW        ? "; index it with square brackets"
               : callee.type->kind == TYPE_NAMESPACE ? "; a class needs @motif.struct"
                                                     : "");
    const Function *function = callee.function;
    if (function->self) {
        args = with_first(l, args, count, sizeof *args);
        names =
            names ? (const char **)with_first(l, (const void *)names, count, sizeof *names) : NULL;
        args[0] = *function->self;
        count++;
    }
    if (function->builtin)
        return call_builtin(l, function, site, args, names, count);
    args = match_declared(l, function, args, names, count);
    return function->node->b ? call_inline(l, function, site, args)
                             : call_prototype(l, function, args);
}

bool is_python_builtin(Value callee, const char *name) {
    return callee.type->kind == TYPE_FUNCTION && callee.function->builtin &&
           !strcmp(callee.function->builtin->name, name);
}

Value lower_call(Lowerer *l, const Node *node, Value callee) {
    if (is_python_builtin(callee, "builtins.print"))
        return lower_print(l, node);
    if (makes_sequence(callee))
        return lower_sequence_call(l, node, callee);
    if (node->list.count == 1 && node->list.items[0]->kind == NODE_GENERATOR && is_fold(callee))
        return lower_folded_generator(l, node, callee);
    uint32_t count;
    Value *args = lower_values(l, &node->list, &count);
    const char **names = NULL;
    for (uint32_t i = 1;
         i <= node->list.count && node->list.items[node->list.count - i]->kind == NODE_KEYWORD;
         i++) {
        names = names ? names : NEW_ARRAY(l->arena, const char *, count);
        names[count - i] = node->list.items[node->list.count - i]->name;
    }
    return call_value(l, callee, node, args, names, count);
}
