// Variables. One that is assigned in a single place is simply its value, so constants, functions
// and types pass through it. Any other is a private memory, which promote_private makes SSA again.
#include "front/memory.h"

#include <string.h>

Variable *variable_of(Lowerer *l, const Node *declaration) {
    Frame *frame = l->w.frame;
    while (frame && frame->function != declaration->owner)
        frame = frame->enclosing;
    if (!frame)
        refuse(l, "'%s' is a variable, and only a constant can stand here", declaration->name);
    // Each turn has a frame of its own, where Python has one variable for all.
    if (frame->has_returned && frame->function->flags & FLAG_COMPREHENSION)
        refuse(l,
               "'%s' is read after its turn of the comprehension, when Python would give a later "
               "value; give the lambda a parameter '%s=%s'",
               declaration->name, declaration->name, declaration->name);
    Variable *variable = &frame->variables[declaration->number];
    if (!variable->name) {
        Frame *current = l->w.frame;
        l->w.frame = &(Frame){.instance = frame->instance};
        variable->slot = slot_for(l, declaration, NULL);
        l->w.frame = current;
        variable->name = declaration->name ? declaration->name : "unnamed";
        variable->rebound = declaration->writes > 1;
        variable->mutated = declaration->mutated || variable->slot->lent;
    }
    return variable;
}

Variable variable_temporary(Lowerer *l, const void *key, const char *name) {
    return (Variable){name, slot_for(l, key, NULL), .rebound = true};
}

static bool exists_at_run_time(const Type *type) {
    for (uint32_t i = 0; type->kind == TYPE_TUPLE && i < type->length; i++)
        if (!exists_at_run_time(type->fields[i].type))
            return false;
    return !type_is_static(type);
}

static bool needs_memory(const Variable *variable, const Type *type) {
    bool refers = type->kind == TYPE_POINTER || type->kind == TYPE_VIEW || type->kind == TYPE_TUPLE;
    return exists_at_run_time(type) && (variable->slot->in_memory || variable->rebound ||
                                        type->has_array || (variable->mutated && !refers));
}

static bool is_in_open_block(Lowerer *l, const Variable *variable) {
    return !variable->depth || (variable->depth <= l->w.blocks.count &&
                                l->w.blocks.items[variable->depth - 1] == variable->block);
}

static Value place_of(Lowerer *l, Variable *variable, IrSpace space) {
    Slot *slot = variable->slot;
    Value place = reference_to_storage(l, slot->type,
                                       storage_for(l, slot, variable->name, space, slot->type));
    Reference whole = *place.reference;
    whole.slot = slot->escapes ? NULL : slot;
    return reference_to(l, slot->type, whole);
}

static _Noreturn void refuse_change(Lowerer *l, const Variable *variable, const Type *old,
                                    const Type *new) {
    bool is_result = variable == &l->w.frame->result;
    if (is_result && (old->kind == TYPE_VOID || new->kind == TYPE_VOID))
        refuse(l, "this function returns a value on some paths and nothing on others; end each "
                  "with a return");
    if (!l->is_c && (old->kind == TYPE_VOID) != (new->kind == TYPE_VOID))
        refuse(l,
               "a value cannot be None at some times and %s at others; start from a number such as "
               "math.inf, or keep a bool beside it",
               type_text(l, old->kind == TYPE_VOID ? new : old));
    if (old->kind == new->kind && !exists_at_run_time(old))
        refuse(l, "%s must be known at compile time, but here it depends on a run-time condition",
               type_text(l, old));
    refuse(l, "%s is %s here and %s before, and no type holds both; convert one%s",
           is_result                ? "the result"
           : *variable->name == '.' ? "the value"
                                    : arena_format(l->arena, "'%s'", variable->name),
           type_text(l, new), type_text(l, old),
           is_result || *variable->name == '.' ? "" : ", or use another name");
}

static void widen(Lowerer *l, Variable *variable, const Type *type) {
    Slot *slot = variable->slot;
    const Type *joined = slot->escapes ? variable->declared
                         : slot->type  ? type_join(l, slot->type, type)
                                       : type;
    if (!joined)
        refuse_change(l, variable, slot->type, type);
    if (!slot->type || !type_equal(joined, slot->type)) {
        l->w.changed |= slot->type != NULL;
        slot->type = joined;
    }
    slot->in_memory = true;
    l->w.tentative |= type_harden(l, joined) != joined;
}

static void name_parts(Lowerer *l, const Variable *variable, Value value) {
    if (!value.parts || *variable->name == '.')
        return;
    if (value.type->kind == TYPE_SCALAR)
        ir_name(l->w.b, value.parts[0], variable->name);
    for (uint32_t i = 0;
         value.type->kind == TYPE_VECTOR && value.type->parts <= 4 && i < value.type->parts; i++)
        if (!ir_inst(l->w.b, value.parts[i])->name)
            ir_name(l->w.b, value.parts[i],
                    arena_format(l->arena, "%s_%c", variable->name, "xyzw"[i]));
}

// What exists only while compiling can be replaced only where the change is certain to happen.
static void check_rebinding(Lowerer *l, const Variable *variable, Value value) {
    Value old = variable->value;
    if (!old.type || (!variable->rebound && !variable->slot->in_memory))
        return;
    bool certain = variable->depth == l->w.blocks.count && is_in_open_block(l, variable);
    if (certain || (exists_at_run_time(old.type) && exists_at_run_time(value.type)))
        return;
    bool comparable = type_is_static(old.type) && type_is_static(value.type);
    if (!comparable ||
        known_truth(l, value_truth(l, value_binary(l, OPERATOR_IS, old, value))) != 1)
        refuse_change(l, variable, old.type, value.type);
}

static void note_assignment(Lowerer *l, Variable *variable, Value value) {
    variable->value = value;
    variable->stale = false;
    variable->depth = l->w.blocks.count;
    variable->block = variable->depth ? LAST(l->w.blocks) : 0;
    assignments_redo(l, (VariableList){(Variable *[]){variable, variable->replaced},
                                       variable->replaced ? 2 : 1});
}

void variable_assign(Lowerer *l, Variable *variable, Value value) {
    value.loan = NULL;
    if (variable->declared)
        value = value_convert(l, value, variable->declared);
    check_rebinding(l, variable, value);
    name_parts(l, variable, value);
    if (needs_memory(variable, value.type)) {
        widen(l, variable, value.type);
        store(l, place_of(l, variable, SPACE_PRIVATE), value);
    }
    note_assignment(l, variable, value);
}

Value variable_allocate(Lowerer *l, Variable *variable, IrSpace space) {
    variable->slot->escapes |= variable->declared->kind == TYPE_POINTER;
    widen(l, variable, variable->declared);
    Value place = place_of(l, variable, space);
    note_assignment(l, variable, place);
    return place;
}

Value variable_lend(Lowerer *l, const Node *node, Value operand) {
    Value value = load(l, operand);
    if (l->is_c || value.type->kind != TYPE_STRUCT)
        return value;
    const Node *name = ast_root(node);
    Loan loan = {operand, ast_is_local(name) ? variable_of(l, name->declaration) : NULL, name,
                 node->kind == NODE_CONDITIONAL};
    value.loan = arena_copy(l->arena, &loan, sizeof loan);
    return value;
}

// A parameter that is assigned to is a copy from the start.
static void check_change_is_seen(Lowerer *l, const Variable *variable) {
    if (variable->replaced && !variable->replaced->assigned)
        refuse(l,
               "'%s' may be the caller's struct here, so it cannot be both changed and assigned "
               "to; give the new value another name",
               variable->name);
}

// Returns false if the struct has no place that the parameter can refer to.
static bool borrow(Lowerer *l, Variable *parameter, const Loan *loan) {
    if (loan->is_chosen)
        refuse(l, "this would change only a copy of the struct that is chosen; write an 'if'");
    if (loan->variable && loan->variable->value.type->kind == TYPE_TUPLE && !loan->place.reference)
        refuse(l,
               "this would change an item of the tuple '%s'; keep the structs in "
               "motif.private(type, length)",
               loan->variable->name);
    if (loan->variable)
        check_change_is_seen(l, loan->variable);
    if (loan->variable && !loan->variable->mutated)
        loan->variable->slot->lent = l->w.changed = true;
    if (loan->variable && !l->w.frame->function->b->jumps) // the change is all that the call gives
        variable_check_change(l, loan->variable, loan->name);
    if (loan->place.reference)
        note_assignment(l, parameter, loan->place);
    return loan->place.reference;
}

void variable_bind(Lowerer *l, Variable *parameter, Value argument) {
    const Loan *loan = argument.loan;
    if (loan && parameter->mutated && !parameter->rebound && borrow(l, parameter, loan))
        return;
    variable_assign(l, parameter, argument);
    if (loan && parameter->rebound &&
        (loan->variable || loan->place.reference || loan->is_chosen)) {
        parameter->replaced = arena_copy(l->arena, parameter, sizeof *parameter);
        parameter->replaced->assigned = false;
    }
}

void variable_check_change(Lowerer *l, const Variable *variable, const Node *name) {
    check_change_is_seen(l, variable);
    const Node *declaration = name->declaration;
    const Type *type = variable->value.type;
    if (declaration->last_mention != name || variable->rebound || !type)
        return;
    bool is_parameter = declaration->number < declaration->owner->list.count;
    if (type_is_number(type) || (type->kind == TYPE_STRUCT && !is_parameter))
        refuse(l, "'%s' is a copy, and nothing reads it after this change; %s", variable->name,
               is_parameter ? "return it" : "store it back, or change the element itself");
}

// Whether something that never goes into memory has a part that is computed at run time.
static bool is_tied_to_its_block(Lowerer *l, Value value) {
    const Function *function = value.type->kind == TYPE_FUNCTION ? value.function : NULL;
    bool tied = function && function->self && is_tied_to_its_block(l, *function->self);
    for (uint32_t i = 0; function && function->defaults && i < function->node->list.count; i++)
        tied |= function->defaults[i].type && !value_is_constant(l, function->defaults[i]);
    for (uint32_t i = 0; value.type->kind == TYPE_TUPLE && i < value.type->length; i++)
        tied |= is_tied_to_its_block(l, value.items[i]);
    return tied || !value_is_constant(l, value);
}

Value variable_read(Lowerer *l, Variable *variable) {
    Value value = variable->value;
    if (!value.type && l->is_c)
        refuse(l, "'%s' is used before its declaration is complete", variable->name);
    if (!value.type || (!variable->assigned && !l->is_c))
        refuse(l,
               "'%s' may be read before anything is assigned to it; give it a value on every path "
               "to here",
               variable->name);
    if (variable->stale)
        refuse(l,
               "'%s' may hold the array that an earlier turn of the loop made, and each turn's "
               "array takes the place of the last; make both arrays before the loop, and swap them",
               variable->name);
    if (value.reference)
        return value;
    if (!exists_at_run_time(value.type)) {
        if (!is_in_open_block(l, variable) && is_tied_to_its_block(l, value))
            refuse(l,
                   "'%s' holds a function, a type or a string together with a number from an "
                   "earlier branch or loop; keep the number in a variable of its own",
                   variable->name);
        return value;
    }
    if (!variable->slot->in_memory) {
        if (is_in_open_block(l, variable))
            return value;
        widen(l, variable, value.type);
        l->w.changed = true;
    }
    if (!variable->declared && *variable->name != '.' && !value.type->weak &&
        type_is_integer(value.type) && scalar_is_float(variable->slot->type->scalar))
        l->w.widened = variable->name;
    return place_of(l, variable, SPACE_PRIVATE);
}

const char *advice_for_float(Lowerer *l, const char *usual) {
    return l->w.widened ? arena_format(l->arena,
                                       "; '%s' is given a float elsewhere, which makes it one "
                                       "throughout, so use another name for the integer",
                                       l->w.widened)
                        : usual;
}

static bool may_refer_to(const Type *type, uint32_t storage) {
    for (uint32_t i = 0; type->kind == TYPE_TUPLE && i < type->length; i++)
        if (may_refer_to(type->fields[i].type, storage))
            return true;
    for (uint32_t i = 0; i < type->target_count; i++)
        if (type->targets[i] == storage)
            return true;
    return false;
}

void variables_note_renewal(Lowerer *l, uint32_t storage) {
    for (uint32_t i = 0; l->w.loops && i < l->w.assigned.count; i++) {
        Variable *variable = l->w.assigned.items[i];
        const Type *type = variable->slot->in_memory ? variable->slot->type : variable->value.type;
        variable->stale |= may_refer_to(type, storage);
        l->w.steps += (type->weight + i % 16 + 1) / 16;
    }
}

VariableList assignments_undo(Lowerer *l, uint32_t mark) {
    VariableList undone = {0};
    for (; l->w.assigned.count > mark; l->w.assigned.count--) {
        LAST(l->w.assigned)->assigned = false;
        PUSH(l->arena, undone, LAST(l->w.assigned));
    }
    return undone;
}

uint32_t branch_open(Lowerer *l) {
    block_open(l);
    return l->w.assigned.count;
}

VariableList branch_close(Lowerer *l, uint32_t mark) {
    block_close(l);
    return assignments_undo(l, mark);
}

VariableList assignments_common(Lowerer *l, VariableList a, VariableList b) {
    VariableList common = {0};
    uint32_t mark = ++l->w.marks;
    EACH (variable, a)
        (*variable)->mark = mark;
    EACH (variable, b)
        if ((*variable)->mark == mark)
            PUSH(l->arena, common, *variable);
    return common;
}

void assignments_redo(Lowerer *l, VariableList list) {
    EACH (variable, list) {
        if (!(*variable)->assigned)
            PUSH(l->arena, l->w.assigned, *variable);
        (*variable)->assigned = true;
    }
}
