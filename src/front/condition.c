// Expressions that may leave an operand unevaluated: and, or, chained comparisons and conditionals.
// An operand that is cheap and has no effect is computed anyway, and selected.
#include "front/memory.h"

enum { CHEAP_NODES = 24 };

// Arithmetic on literals and globals, such as math.pi / 3, which is done while compiling.
static bool is_fixed(const Node *node, int *budget) {
    if (!node || node->kind <= NODE_NAME)
        return !ast_is_local(node);
    bool plain = node->kind == NODE_MEMBER ||
                 (node->kind <= NODE_BINARY && node->op != OPERATOR_DEREFERENCE);
    return plain && --*budget >= 0 && is_fixed(node->a, budget) && is_fixed(node->b, budget);
}

static bool is_cheap_within(const Node *node, int *budget) {
    if (is_fixed(node, &(int){CHEAP_NODES}))
        return true;
    bool plain = node->kind <= NODE_CONDITIONAL || node->kind == NODE_TUPLE;
    bool may_race = node->declaration && node->declaration->space == ADDRESS_LOCAL;
    if (!plain || may_race || --*budget < 0 || node->op == OPERATOR_DEREFERENCE ||
        (node->op >= OPERATOR_DIVIDE && node->op <= OPERATOR_MATMUL))
        return false;
    for (uint32_t i = 0; i < node->list.count; i++)
        if (!is_cheap_within(node->list.items[i], budget))
            return false;
    return is_cheap_within(node->a, budget) && is_cheap_within(node->b, budget) &&
           is_cheap_within(node->c, budget);
}

static bool is_cheap(const Node *node) {
    return is_cheap_within(node, &(int){CHEAP_NODES});
}

Value lower_unevaluated(Lowerer *l, const Node *node) {
    uint32_t axes = l->w.axes;
    l->w.unevaluated++;
    ir_if(l->w.b, ir_bool(l->w.b, false));
    uint32_t mark = branch_open(l);
    Value operand = lower_operand(l, node);
    branch_close(l, mark);
    ir_end_if(l->w.b, NULL, 0, NULL);
    l->w.unevaluated--;
    l->w.axes = axes;
    return operand;
}

// Ends an IF whose first region computed `truth`. Elsewhere the answer is `otherwise`.
static IrValue finish_truth(Lowerer *l, uint32_t mark, IrValue truth, bool otherwise) {
    IrValue rest = ir_bool(l->w.b, otherwise);
    branch_close(l, mark);
    ir_else(l->w.b, &truth, 1);
    ir_end_if(l->w.b, &rest, 1, &truth);
    return truth;
}

// With a slot, the operand may turn out to be a vector, whose type the slot then keeps.
static IrValue right_truth(Lowerer *l, const Node *node, Slot *slot) {
    if (!slot)
        return lower_condition(l, node->b);
    Value right = lower_value(l, node->b);
    if (right.type->kind != TYPE_VECTOR)
        return value_truth(l, right);
    slot->type = right.type;
    l->w.changed = true;
    return ir_bool(l->w.b, false);
}

static IrValue short_circuit(Lowerer *l, IrValue left, const Node *node, Slot *slot) {
    IrBuilder *b = l->w.b;
    bool is_or = node->op == OPERATOR_OR;
    if (known_truth(l, left) == is_or)
        return left;
    if (known_truth(l, left) >= 0 || is_cheap(node->b))
        return ir_binary(b, is_or ? IR_OR : IR_AND, left, right_truth(l, node, slot));
    ir_if(b, is_or ? ir_unary(b, IR_NOT, left) : left);
    uint32_t mark = branch_open(l);
    return finish_truth(l, mark, right_truth(l, node, slot), is_or);
}

IrValue lower_condition(Lowerer *l, const Node *node) {
    Position outer = walk_enter(l, node);
    IrValue truth;
    if (node->kind == NODE_UNARY && node->op == OPERATOR_NOT)
        truth = ir_unary(l->w.b, IR_NOT, lower_condition(l, node->a));
    else if (node->kind == NODE_BINARY && (node->op == OPERATOR_AND || node->op == OPERATOR_OR))
        truth = short_circuit(l, lower_condition(l, node->a), node, NULL);
    else
        truth = value_truth(l, lower_value(l, node));
    walk_leave(l, outer);
    return truth;
}

// An operand that is either already evaluated, or still a node.
typedef struct {
    const Node *node;
    Value value;
} Operand;

// As a side of a choice, C's bool is promoted.
static Value evaluate(Lowerer *l, Operand operand) {
    Value value = operand.value.type ? operand.value : lower_value(l, operand.node);
    return value.type == type_c_bool() ? value_scalar(l, value.parts[0]) : value;
}

// Where the choice is made at run time, a C string is its address.
static Value evaluate_side(Lowerer *l, Operand operand, IrValue condition) {
    Value value = evaluate(l, operand);
    return l->is_c && known_truth(l, condition) < 0 ? string_as_pointer(l, value) : value;
}

// Assigns one side of a choice, unless it is a constant and the other side may be one too: a choice
// between two Python numbers stays weak, and C's 0 may turn out to be a null pointer.
static bool assign_side(Lowerer *l, Variable *result, Value value) {
    const Type *known = result->slot->type;
    bool is_scalar = value.type->kind == TYPE_SCALAR;
    if (!known && is_scalar && value_is_constant(l, value))
        return false;
    if (known && known->kind == TYPE_POINTER && is_scalar)
        value =
            value_cast(l, value, type_pointer(l, known->element, known->space, known->read_only));
    variable_assign(l, result, value);
    return true;
}

static Value choose_by_branch(Lowerer *l, const Node *site, IrValue condition,
                              const Operand *sides) {
    Variable result = variable_temporary(l, site, ".chosen");
    Value values[2];
    bool assigned[2];
    ir_if(l->w.b, condition);
    for (int side = 0; side < 2; side++) {
        uint32_t mark = branch_open(l);
        values[side] = evaluate_side(l, sides[side], condition);
        assigned[side] = assign_side(l, &result, values[side]);
        branch_close(l, mark);
        if (!side)
            ir_else(l->w.b, NULL, 0);
    }
    ir_end_if(l->w.b, NULL, 0, NULL);
    if (assigned[0] != assigned[1] && result.slot->type)
        l->w.changed = true;
    else if (!assigned[0] || !assigned[1])
        return value_select(l, condition, values[0], values[1]);
    result.assigned = true;
    return load(l, variable_read(l, &result));
}

// In C the side that is ruled out still has its say in the type.
static Value choose_known(Lowerer *l, Operand taken, Operand other) {
    Value value = evaluate(l, taken);
    if (!l->is_c || !type_is_number(value.type))
        return value;
    const Type *type = type_join(l, value.type, lower_unevaluated(l, other.node).type);
    return type ? value_cast(l, value, type) : value;
}

static Value choose(Lowerer *l, const Node *site, IrValue condition, Operand then,
                    Operand otherwise) {
    int known = known_truth(l, condition);
    bool cheap = is_cheap(then.node) && is_cheap(otherwise.node);
    if (known >= 0 && !(l->is_c && cheap))
        return choose_known(l, known ? then : otherwise, known ? otherwise : then);
    if (!cheap)
        return choose_by_branch(l, site, condition, (Operand[]){then, otherwise});
    Value first = evaluate_side(l, then, condition);
    return value_select(l, condition, first, evaluate_side(l, otherwise, condition));
}

static Value vector_logical(Lowerer *l, const Node *node, Value left) {
    Value sides[2] = {left, lower_value(l, node->b)};
    values_unify(l, sides, 2);
    for (int i = 0; i < 2; i++)
        sides[i] = value_binary(l, OPERATOR_NOT_EQUAL, sides[i], value_integer(0));
    return value_map(l, node->op == OPERATOR_AND ? IR_AND : IR_OR, sides, 2);
}

// A vector on either side has both evaluated. One on the right is found by a walk that is thrown
// away.
static Value c_logical(Lowerer *l, const Node *node, Value left) {
    Slot *right = slot_for(l, node, NULL);
    if (left.type->kind == TYPE_VECTOR || (right->type && right->type->kind == TYPE_VECTOR))
        return vector_logical(l, node, left);
    IrValue truth = value_truth(l, left);
    if (!right->type && known_truth(l, truth) == (node->op == OPERATOR_OR)) {
        right->type = lower_unevaluated(l, node->b).type;
        l->w.changed = true;
    }
    truth = short_circuit(l, truth, node, right);
    return right->type && right->type->kind == TYPE_VECTOR ? vector_logical(l, node, left)
                                                           : value_scalar(l, truth);
}

// In Python the result is one of the operands.
Value lower_logical(Lowerer *l, const Node *node) {
    Value left = lower_value(l, node->a);
    if (l->is_c)
        return c_logical(l, node, left);
    Operand kept = {.value = left}, other = {node->b};
    bool is_or = node->op == OPERATOR_OR;
    return choose(l, node, value_truth(l, left), is_or ? kept : other, is_or ? other : kept);
}

// OpenCL chooses each element by the sign bit of the condition's.
static Value vector_conditional(Lowerer *l, const Node *node, Value condition) {
    if (!scalar_is_integer(condition.type->scalar))
        refuse(l, "a condition cannot be %s; compare it with zero", type_text(l, condition.type));
    Value sides[2] = {lower_value(l, node->b)};
    sides[1] = lower_value(l, node->c);
    const Type *type = type_like(l, condition.type, values_unify(l, sides, 2)->scalar);
    condition =
        value_cast(l, condition,
                   type_like(l, type, scalar_integer(scalar_size(condition.type->scalar), true)));
    Value chosen = value_map(l, IR_LT, (Value[]){condition, value_zero(l, condition.type)}, 2);
    return value_map(
        l, IR_SELECT,
        (Value[]){chosen, value_cast(l, sides[0], type), value_cast(l, sides[1], type)}, 3);
}

Value lower_conditional(Lowerer *l, const Node *node) {
    Value condition =
        l->is_c ? lower_value(l, node->a) : value_scalar(l, lower_condition(l, node->a));
    if (condition.type->kind == TYPE_VECTOR)
        return vector_conditional(l, node, condition);
    Value chosen =
        choose(l, node, value_truth(l, condition), (Operand){node->b}, (Operand){node->c});
    // C promotes the sides, even if they have one type.
    return l->is_c && type_is_integer(chosen.type) ? value_unary(l, OPERATOR_PLUS, chosen) : chosen;
}

static Value compare_from(Lowerer *l, const Node *chain, uint32_t link, Value left) {
    const Node *comparison = chain->list.items[link];
    Position outer = walk_enter(l, comparison);
    Value right = lower_value(l, comparison->a),
          result = lower_binary_operator(l, comparison, left, right);
    IrValue truth = link + 1 < chain->list.count ? value_truth(l, result) : IR_NONE;
    if (truth && known_truth(l, truth)) {
        ir_if(l->w.b, truth);
        uint32_t mark = branch_open(l);
        result = value_scalar(
            l,
            finish_truth(l, mark, value_truth(l, compare_from(l, chain, link + 1, right)), false));
    }
    walk_leave(l, outer);
    return result;
}

Value lower_comparisons(Lowerer *l, const Node *node) {
    return compare_from(l, node, 0, lower_value(l, node->a));
}
