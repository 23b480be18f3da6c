// The methods of Python's structs, those that operators call included.
#include "front/lowerer.h"

#include <string.h>

const Node *struct_member(const Type *type, const char *name) {
    const NodeList *members = &type->definition->list;
    for (uint32_t i = members->count; i--;)
        if (members->items[i]->kind != NODE_DECLARE && !strcmp(members->items[i]->name, name))
            return members->items[i];
    return NULL;
}

Value value_method(Lowerer *l, Function function, Value self) {
    function.self = arena_copy(l->arena, &self, sizeof self);
    return value_function(l, function);
}

bool find_method(Lowerer *l, const Node *site, const Type *type, Value self, const char *name,
                 Value *result) {
    const Node *member = struct_member(type, name);
    if (!member)
        return false;
    if (member->kind != NODE_FUNCTION)
        lower_value(l, member->a); // the reason why it could not be read
    Function method = {member, .namespace = type->namespace};
    bool is_bound = self.type == type && !(member->flags & FLAG_STATIC);
    *result = member->flags & FLAG_OF_CLASS ? value_method(l, method, value_type(type))
              : is_bound                    ? value_method(l, method, self)
                                            : value_function(l, method);
    if (is_bound && member->flags & FLAG_PROPERTY)
        *result = call_value(l, *result, site, NULL, NULL, 0);
    return true;
}

static bool find_operator(Lowerer *l, const Node *site, Value self, Operator op, const char *prefix,
                          Value *method) {
    static const char *const names[OPERATOR_COUNT] = {
        NULL,  "add",    "sub", "mul", "truediv", "floordiv", "mod",
        "pow", "matmul", "and", "or",  "xor",     "lshift",   "rshift",
        "eq",  "ne",     "lt",  "le",  "gt",      "ge",       [OPERATOR_NEGATE] = "neg",
        "pos", "invert"};
    return self.type->kind == TYPE_STRUCT && !l->is_c && names[op] &&
           find_method(l, site, self.type, self,
                       arena_format(l->arena, "__%s%s__", prefix, names[op]), method);
}

Value lower_unary_operator(Lowerer *l, const Node *site, Value x) {
    Value method;
    return find_operator(l, site, x, site->op, "", &method)
               ? call_value(l, method, site, NULL, NULL, 0)
               : value_unary(l, site->op, x);
}

// Tries the methods in Python's order. Its type is NULL if neither side has one.
static Value call_operator(Lowerer *l, const Node *site, Operator op, Value x, Value y) {
    static const Operator mirrored[OPERATOR_COUNT] = {[OPERATOR_EQUAL] = OPERATOR_EQUAL,
                                                      OPERATOR_NOT_EQUAL,
                                                      OPERATOR_GREATER,
                                                      OPERATOR_GREATER_EQUAL,
                                                      OPERATOR_LESS,
                                                      OPERATOR_LESS_EQUAL};
    Value method;
    if ((site->kind == NODE_ASSIGN && find_operator(l, site, x, op, "i", &method)) ||
        find_operator(l, site, x, op, "", &method))
        return call_value(l, method, site, &y, NULL, 1);
    if (find_operator(l, site, y, mirrored[op] ?: op, mirrored[op] ? "" : "r", &method))
        return call_value(l, method, site, &x, NULL, 1);
    Value equal =
        op == OPERATOR_NOT_EQUAL ? call_operator(l, site, OPERATOR_EQUAL, x, y) : (Value){0};
    return equal.type ? value_unary(l, OPERATOR_NOT, equal) : equal;
}

Value lower_binary_operator(Lowerer *l, const Node *site, Value x, Value y) {
    Value result = call_operator(l, site, site->op, x, y);
    if (result.type)
        return result;
    if (site->op == OPERATOR_MATMUL && x.type->kind == TYPE_VIEW)
        return call_written(l, site, "dot_of_rows", (Value[]){x, y}, 2);
    return value_binary(l, site->op, x, y);
}
