// Statements other than loops, and the jumps out of them; flow.h has the plan.
#include "front/flow.h"

// Past this many pending IFs they are closed for one guard, so that the IR does not grow deep.
enum { MAX_PENDING = 24 };

static void lower_statement(Lowerer *l, const Node *node);

void exit_clear_flag(Lowerer *l, const Exit *exit) {
    if (exit->flag.type)
        store(l, exit->flag, value_scalar(l, ir_bool(l->w.b, false)));
}

void exit_open(Lowerer *l, Exit *exit, const Node *node, Jump jump, uint8_t jumps) {
    static const char *const names[] = {
        [JUMP_BREAK] = "broke", [JUMP_CONTINUE] = "skip", [JUMP_RETURN] = "returned"};
    *exit = (Exit){jump, l->w.exit, .mark = l->w.assigned.count};
    const Type *truth = type_scalar(l, MOTIF_BOOL);
    if (jumps)
        exit->flag = reference_to_storage(
            l, truth,
            storage_for(l, slot_for(l, node, names[jump]), names[jump], SPACE_PRIVATE, truth));
    exit_clear_flag(l, exit);
    l->w.exit = exit;
}

// Narrows `common` to what is also assigned here.
static void meet(Lowerer *l, const Exit *exit, bool *has_met, VariableList *common) {
    if (!l->is_c && exit->jump != JUMP_RETURN) {
        VariableList here = {l->w.assigned.items, l->w.assigned.count - exit->mark};
        here.items += here.count ? exit->mark : 0;
        l->w.steps += here.count / 16;
        *common = assignments_common(l, *has_met ? *common : here, here);
    }
    *has_met = true;
}

void exit_arrive(Lowerer *l, Exit *exit) {
    meet(l, exit, &exit->arrived, &exit->assigned);
}

void exit_close(Lowerer *l, Exit *exit) {
    if (exit->jump != JUMP_RETURN) {
        assignments_undo(l, exit->mark);
        assignments_redo(l, exit->assigned);
    }
    l->w.reachable = exit->arrived;
    l->w.exit = exit->outer;
}

static IrValue has_left(Lowerer *l, const Exit *exit) {
    return load(l, exit->flag).parts[0];
}

void exit_break(Lowerer *l, Exit *loop) {
    if (loop->broken < loop->taken)
        ir_break(l->w.b, has_left(l, loop), NULL, 0);
    loop->broken = loop->taken;
}

static void lower_jump(Lowerer *l, Jump jump) {
    for (Exit *exit = l->w.exit;; exit = exit->outer) {
        exit->taken++;
        if (exit->flag.type)
            store(l, exit->flag, value_scalar(l, ir_bool(l->w.b, true)));
        if (exit->jump == jump) {
            exit_arrive(l, exit);
            meet(l, exit, &exit->jumped, &exit->at_jumps);
            break;
        }
    }
    l->w.reachable = false;
}

// The loop whose own region this is, if a BREAK may stand here.
static Exit *breakable_loop(Lowerer *l) {
    Exit *loop = l->w.exit->jump == JUMP_CONTINUE ? l->w.exit->outer : NULL;
    return loop && loop->depth && loop->depth == l->w.blocks.count ? loop : NULL;
}

static void close_pending(Lowerer *l) {
    for (; l->w.pending; l->w.pending--) {
        ir_end_if(l->w.b, NULL, 0, NULL);
        block_close(l);
    }
}

// Keeps the work-items that have jumped out of what follows.
static void guard(Lowerer *l) {
    if (l->w.pending >= MAX_PENDING) {
        close_pending(l);
        l->w.unguarded = true;
    }
    if (!l->w.unguarded)
        return;
    l->w.unguarded = false;
    Exit *loop = breakable_loop(l);
    if (loop)
        exit_break(l, loop);
    if (loop && l->w.exit->taken == loop->taken) // none of them was a continue
        return;
    ir_if(l->w.b, ir_unary(l->w.b, IR_NOT, has_left(l, l->w.exit)));
    block_open(l);
    l->w.pending++;
}

void lower_region(Lowerer *l, Node *const *statements, uint32_t count) {
    uint32_t pending = l->w.pending;
    l->w.pending = 0;
    l->w.unguarded = false;
    l->w.reachable = true;
    for (uint32_t i = 0; i < count; i++)
        lower_statement(l, statements[i]);
    close_pending(l);
    l->w.pending = pending;
    l->w.unguarded = false;
}

// One side of an IF. Returns what it assigns.
static VariableList lower_side(Lowerer *l, Node *side) {
    uint32_t mark = branch_open(l);
    lower_region(l, &side, side != NULL);
    return branch_close(l, mark);
}

static void open_if(Lowerer *l, const Node *node, IrValue condition) {
    ir_if(l->w.b, condition);
    if (node->flags & FLAG_UNLIKELY)
        ir_flag_construct(l->w.b, IR_UNLIKELY);
}

// `if_false` are the variables that are known to be assigned where the condition fails.
static void lower_plain_if(Lowerer *l, const Node *node, IrValue condition, VariableList if_false) {
    uint32_t taken = l->w.exit->taken;
    open_if(l, node, condition);
    VariableList then = lower_side(l, node->b);
    bool then_ends = l->w.reachable;
    ir_else(l->w.b, NULL, 0);
    VariableList otherwise = lower_side(l, node->c);
    otherwise = node->c ? otherwise : if_false;
    ir_end_if(l->w.b, NULL, 0, NULL);
    assignments_redo(l, !then_ends        ? otherwise
                        : !l->w.reachable ? then
                                          : assignments_common(l, then, otherwise));
    l->w.reachable |= then_ends;
    l->w.unguarded = l->w.exit->taken != taken;
}

static void lower_if(Lowerer *l, const Node *node) {
    IrBuilder *b = l->w.b;
    VariableList if_false = node->flags & FLAG_LOOP_ELSE ? l->w.at_breaks : (VariableList){0};
    IrValue condition = lower_condition(l, node->a);
    int known = known_truth(l, condition);
    if (known >= 0) {
        lower_statement(l, known ? node->b : node->c);
        return;
    }
    bool swapped = !node->b->always_jumps;
    Node *jumping = swapped ? node->c : node->b, *staying = swapped ? node->b : node->c;
    if (!jumping || !jumping->always_jumps || (swapped && node->flags & FLAG_UNLIKELY)) {
        lower_plain_if(l, node, condition, if_false);
        return;
    }
    Exit *loop = jumping->jumps & JUMP_CONTINUE ? NULL : breakable_loop(l);
    condition = swapped ? ir_unary(b, IR_NOT, condition) : condition;
    open_if(l, node, condition);
    lower_side(l, jumping);
    if (loop) {
        ir_end_if(b, NULL, 0, NULL);
        ir_break(b, condition, NULL, 0);
        loop->broken = loop->taken;
    } else {
        ir_else(b, NULL, 0);
        block_open(l);
        l->w.pending++;
    }
    l->w.reachable = true;
    assignments_redo(l, if_false);
    lower_statement(l, staying);
}

static void give_result(Lowerer *l, Value value) {
    Frame *frame = l->w.frame;
    if (value.type->kind != TYPE_VOID && !frame->called_at.file && !l->is_helper && !l->stage &&
        !frame->caller->caller)
        refuse(l, "a kernel returns nothing; store its results in a buffer");
    frame->result.rebound |= l->w.blocks.count != frame->depth;
    if (value.type->kind == TYPE_VOID && frame->result.declared &&
        frame->result.declared->kind != TYPE_VOID)
        refuse(l, "this function must return %s on every path",
               type_text(l, frame->result.declared));
    variable_assign(l, &frame->result, value);
}

void lower_function_body(Lowerer *l, const Node *body) {
    Exit exit;
    uint8_t early = 0;
    for (uint32_t i = 0; i < body->list.count; i++)
        early |= body->list.items[i]->kind == NODE_RETURN ? 0 : body->list.items[i]->jumps;
    const Type *declared = l->w.frame->result.declared;
    if (l->is_c && declared->size && !body->always_jumps) { // C may run off the end
        l->w.frame->result.rebound = true;
        give_result(l, value_zero(l, declared));
    }
    exit_open(l, &exit, body, JUMP_RETURN, early);
    lower_region(l, body->list.items, body->list.count);
    if (l->w.reachable && !l->is_c) {
        l->w.frame->result.rebound |= exit.taken > 0;
        l->w.frame->result.depth = UINT32_MAX;
        give_result(l, value_void());
    }
    if (!l->w.frame->result.value.type && declared && declared->size)
        give_result(l, value_zero(l, declared));
    exit.arrived = true;
    exit_close(l, &exit);
}

Value lower_block_value(Lowerer *l, const Node *block) {
    if (!block->owner || block->owner != l->w.frame->function)
        refuse(l, "only a constant can stand here");
    if (block->jumps)
        refuse(l, "break, continue and return cannot leave a block whose value is used");
    bool has_value = block->list.count && LAST(block->list)->kind < NODE_BLOCK;
    lower_region(l, block->list.items, block->list.count - has_value);
    return has_value ? lower_value(l, LAST(block->list)) : value_void();
}

static IrValue case_matches(Lowerer *l, const Node *label, Value selector, Map *seen) {
    Position outer = walk_enter(l, label);
    Value value = lower_value(l, label->a);
    if (!value_is_known_integer(l, value, &(Integer){0}))
        refuse(l, "a case must be an integer constant");
    value = value_cast(l, value, selector.type);
    if (map_insert(l->arena, seen, value.parts, sizeof *value.parts)->number++)
        refuse(l, "an earlier case of this switch has the same value");
    IrValue matches = value_binary(l, OPERATOR_EQUAL, selector, value).parts[0];
    walk_leave(l, outer);
    return matches;
}

// Whether each label is the one to start at.
static const IrValue *switch_matches(Lowerer *l, const Node *node) {
    Value selector = value_unary(l, OPERATOR_PLUS, lower_value(l, node->a));
    if (!type_is_integer(selector.type))
        refuse(l, "a switch needs an integer, and is given %s", type_text(l, selector.type));
    IrValue *matches = new_parts(l, node->list.count), any = ir_bool(l->w.b, false);
    Map seen = {0};
    for (uint32_t i = 0; i < node->list.count; i++)
        if (node->list.items[i]->kind == NODE_CASE && node->list.items[i]->a) {
            matches[i] = case_matches(l, node->list.items[i], selector, &seen);
            any = ir_binary(l->w.b, IR_OR, any, matches[i]);
        }
    for (uint32_t i = 0; i < node->list.count; i++)
        if (node->list.items[i]->kind == NODE_CASE && !matches[i])
            matches[i] = ir_unary(l->w.b, IR_NOT, any);
    return matches;
}

// A variable that a switch declares is seen by later cases too, which may be jumped to.
static void declare_case_variables(Lowerer *l, const Node *node) {
    for (uint32_t i = 0; i < node->list.count; i++) {
        const Node *declaration = node->list.items[i];
        const Type *type = declaration->kind == NODE_DECLARE && declaration->owner
                               ? lower_type(l, declaration->a)
                               : NULL;
        if (!type || type->has_array || !type->size || declaration->space == ADDRESS_LOCAL)
            continue;
        Variable *variable = variable_of(l, declaration);
        variable->rebound = true;
        variable->declared = type;
        variable_assign(l, variable, value_zero(l, type));
    }
}

// Each run of statements is an IF, entered from its labels or by falling through.
static void lower_switch(Lowerer *l, const Node *node) {
    IrBuilder *b = l->w.b;
    const IrValue *matches = switch_matches(l, node);
    declare_case_variables(l, node);
    uint32_t taken = l->w.exit->taken;
    Exit exit;
    exit_open(l, &exit, node, JUMP_BREAK, JUMP_BREAK);
    IrValue entered = ir_bool(b, false);
    for (uint32_t i = 0, end; i < node->list.count; i = end) {
        for (; i < node->list.count && matches[i]; i++)
            entered = ir_binary(b, IR_OR, entered, matches[i]);
        for (end = i; end < node->list.count && !matches[end];)
            end++;
        ir_if(b, entered);
        block_open(l);
        lower_region(l, node->list.items + i, end - i);
        block_close(l);
        ir_end_if(b, NULL, 0, NULL);
        entered = l->w.reachable
                      ? ir_binary(b, IR_AND, entered, ir_unary(b, IR_NOT, has_left(l, &exit)))
                      : ir_bool(b, false);
    }
    exit.arrived = true;
    exit_close(l, &exit);
    l->w.unguarded = l->w.exit->taken != taken;
}

static void lower_by_kind(Lowerer *l, const Node *node) {
    switch (node->kind) {
    case NODE_BLOCK:
        for (uint32_t i = 0; i < node->list.count; i++)
            lower_statement(l, node->list.items[i]);
        break;
    case NODE_DECLARE: lower_declaration(l, node); break;
    case NODE_IF: lower_if(l, node); break;
    case NODE_LOOP: lower_loop(l, node); break;
    case NODE_FOR: lower_for(l, node); break;
    case NODE_SWITCH: lower_switch(l, node); break;
    case NODE_CASE: refuse(l, "a case must stand directly in its switch");
    case NODE_BREAK: lower_jump(l, JUMP_BREAK); break;
    case NODE_CONTINUE: lower_jump(l, JUMP_CONTINUE); break;
    case NODE_RETURN:
        give_result(l, node->a ? lower_value(l, node->a) : value_void());
        lower_jump(l, JUMP_RETURN);
        break;
    case NODE_ASSERT: lower_assert(l, node); break;
    case NODE_FUNCTION:
        if (node->declaration)
            variable_assign(l, variable_of(l, node->declaration), lower_value(l, node));
        break;
    default: lower_value(l, node);
    }
}

static void lower_statement(Lowerer *l, const Node *node) {
    if (!node || !l->w.reachable)
        return;
    Position outer = walk_enter(l, node);
    l->w.widened = NULL;
    guard(l);
    lower_by_kind(l, node);
    walk_leave(l, outer);
}
