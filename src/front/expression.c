// Expressions: the dispatch on their kind, operators and assignment.
#include "front/sequence.h"

static Value lower_by_kind(Lowerer *l, const Node *node);

static Value lower_number(Lowerer *l, const Node *node) {
    if (!node->scalar)
        return node->kind == NODE_FLOAT ? value_real(node->real) : value_integer(node->integer);
    if (l->is_c && node->scalar == MOTIF_BOOL)
        return value_cast(l, value_integer(node->integer), type_c_bool());
    if (node->scalar == MOTIF_BOOL)
        return value_python_bool(l, ir_bool(l->w.b, node->integer));
    return value_scalar(
        l, node->kind == NODE_FLOAT
               ? ir_float(l->w.b, node->scalar, node->real)
               : ir_bits(l->w.b, node->scalar, scalar_wrap(node->scalar, node->integer)));
}

static Value lower_argument(Lowerer *l, const Node *node) {
    Position outer = walk_enter(l, node);
    Value value = variable_lend(l, node, lower_by_kind(l, node));
    walk_leave(l, outer);
    return value;
}

static Value lower_unary(Lowerer *l, const Node *node) {
    if (node->op == OPERATOR_DEREFERENCE)
        return pointer_target(l, lower_value(l, node->a), value_integer(0));
    if (node->op == OPERATOR_ADDRESS)
        return pointer_to(l, lower_operand(l, node->a));
    if (node->op == OPERATOR_NOT && !l->is_c)
        return value_python_bool(l, lower_condition(l, node));
    return lower_unary_operator(l, node, lower_argument(l, node->a));
}

static Value lower_binary(Lowerer *l, const Node *node) {
    if (node->op == OPERATOR_AND || node->op == OPERATOR_OR)
        return lower_logical(l, node);
    Value left = lower_argument(l, node->a), right = lower_argument(l, node->b);
    return node->op == OPERATOR_COMMA ? right : lower_binary_operator(l, node, left, right);
}

static Variable *assigned_variable(Lowerer *l, const Node *name) {
    const Node *declaration = name->declaration;
    if (!declaration)
        lower_name(l, name);
    if (!declaration || !declaration->owner || declaration->flags & FLAG_CONST)
        refuse(l, "'%s' is a constant, so it cannot be assigned to", name->name);
    return variable_of(l, declaration);
}

static void unpack(Lowerer *l, const Node *targets, Value value) {
    uint32_t count;
    const Value *items =
        value_items(l, row_as_tuple(l, targets, value, targets->list.count), &count);
    if (count != targets->list.count)
        refuse(l, "%u values cannot be assigned to %u names", count, targets->list.count);
    for (uint32_t i = 0; i < count; i++)
        lower_assignment_to(l, targets->list.items[i], items[i]);
}

static Value lower_place(Lowerer *l, const Node *target) {
    Position outer = walk_enter(l, target);
    Value place =
        target->kind == NODE_INDEX ? lower_index(l, target, true) : lower_operand(l, target);
    const Node *root = ast_root(target);
    if (root != target && ast_is_local(root))
        variable_check_change(l, variable_of(l, root->declaration), root);
    place = reference_checked(l, place);
    walk_leave(l, outer);
    return place;
}

Value lower_assignment_to(Lowerer *l, const Node *target, Value value) {
    if (target->kind == NODE_TUPLE) {
        unpack(l, target, value);
        return value;
    }
    if (target->kind != NODE_NAME)
        return store(l, lower_place(l, target), value);
    Variable *variable = assigned_variable(l, target);
    if (variable->value.reference) // it was given memory where it was declared
        return store(l, variable->value, value);
    variable_assign(l, variable, value);
    return variable->value;
}

static Value lower_assignment(Lowerer *l, const Node *node) {
    if (!node->op) {
        l->w.assigning = node->a->kind == NODE_NAME ? node->a->name : NULL;
        Value value = lower_value(l, node->b);
        l->w.assigning = NULL;
        return lower_assignment_to(l, node->a, value);
    }
    Value place = lower_place(l, node->a), old = variable_lend(l, node->a, place);
    Value result = lower_binary_operator(l, node, old, lower_argument(l, node->b));
    result = node->a->kind == NODE_NAME ? lower_assignment_to(l, node->a, result)
                                        : store(l, place, result);
    return node->flags & FLAG_POSTFIX ? old : result;
}

Value *lower_values(Lowerer *l, const NodeList *nodes, uint32_t *count) {
    LIST(Value) values = {NEW_ARRAY(l->arena, Value, nodes->count + 1), 0, nodes->count + 1};
    for (uint32_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        bool wraps = node->kind == NODE_STARRED || node->kind == NODE_KEYWORD;
        Value value = lower_argument(l, wraps ? node->a : node);
        uint32_t spread = 1;
        const Value *items = node->kind == NODE_STARRED ? value_items(l, value, &spread) : &value;
        for (uint32_t j = 0; j < spread; j++)
            PUSH(l->arena, values, items[j]);
    }
    *count = values.count;
    return values.items;
}

static Value lower_list(Lowerer *l, const Node *node) {
    if (node->flags & FLAG_LIST && !l->w.frame->function && *node->at.file->name &&
        !l->w.frame->namespace->captured)
        refuse(l, "a list outside the kernel could change unseen; pass it as an argument, or make "
                  "it a tuple");
    if (node->kind == NODE_GENERATOR)
        return lower_generator(l, node);
    const Type *type = node->kind == NODE_CONSTRUCT ? lower_type(l, node->a) : NULL;
    uint32_t count;
    const Value *items = lower_values(l, &node->list, &count);
    return type ? value_construct(l, type, items, count) : value_tuple(l, items, count);
}

// A nested function's defaults are what they were where it was defined.
static Value lower_function(Lowerer *l, const Node *node) {
    Function function = {node, .namespace = l->w.frame->namespace};
    if (l->w.frame->function) {
        Value *defaults = NEW_ARRAY(l->arena, Value, node->list.count);
        for (uint32_t i = 0; i < node->list.count; i++)
            if (node->list.items[i]->b)
                defaults[i] = lower_value(l, node->list.items[i]->b);
        l->w.steps += node->list.count;
        function.enclosing = l->w.frame;
        function.defaults = defaults;
    }
    return value_function(l, function);
}

static Value lower_by_kind(Lowerer *l, const Node *node) {
    switch (node->kind) {
    case NODE_INTEGER:
    case NODE_FLOAT: return lower_number(l, node);
    case NODE_STRING: return value_string(node->name, node->integer);
    case NODE_NONE: return value_void();
    case NODE_NAME: return lower_name(l, node);
    case NODE_UNARY: return lower_unary(l, node);
    case NODE_BINARY: return lower_binary(l, node);
    case NODE_COMPARE: return lower_comparisons(l, node);
    case NODE_CONDITIONAL: return lower_conditional(l, node);
    case NODE_ASSIGN: return lower_assignment(l, node);
    case NODE_CALL: return lower_call(l, node, lower_value(l, node->a));
    case NODE_INDEX: return lower_index(l, node, false);
    case NODE_MEMBER: return lower_member(l, node);
    case NODE_TUPLE:
    case NODE_GENERATOR:
    case NODE_CONSTRUCT: return lower_list(l, node);
    case NODE_BLOCK: return lower_block_value(l, node);
    case NODE_CAST: return lower_cast(l, node);
    case NODE_SIZEOF:
    case NODE_ALIGNOF:
    case NODE_VEC_STEP: return lower_size(l, node);
    case NODE_NUMBER_TYPE:
    case NODE_POINTER_TYPE:
    case NODE_ARRAY_TYPE:
    case NODE_STRUCT: return value_type(lower_type(l, node));
    case NODE_FUNCTION: return lower_function(l, node);
    case NODE_IMPORT: return lower_import(l, node->name);
    case NODE_REFUSED: refuse(l, "%s", node->name);
    case NODE_FORMAT: refuse(l, "an f-string can only be given straight to print or assert");
    case NODE_SLICE: refuse(l, "only a buffer, an array, a vector or a tuple can be sliced");
    case NODE_STARRED:
        refuse(
            l,
            "'*' spreads a tuple only in a tuple, or in a call of anything but zip() and its like");
    default: refuse(l, "this cannot stand in an expression");
    }
}

Value lower_operand(Lowerer *l, const Node *node) {
    Position outer = walk_enter(l, node);
    Value value = lower_by_kind(l, node);
    walk_leave(l, outer);
    return value;
}

Value lower_value(Lowerer *l, const Node *node) {
    Position outer = walk_enter(l, node);
    Value value = load(l, lower_by_kind(l, node));
    walk_leave(l, outer);
    return value;
}
