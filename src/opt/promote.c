// Private memory that is only accessed at constant indices becomes SSA values. Each scalar of it is
// a variable; a branch yields, and a loop carries, the variables that are assigned within it. The
// builder then drops those that nothing reads.
#include "opt/passes.h"

#include "ir/rewrite.h"

typedef struct {
    motif_scalar scalar;
    const char *name;
    IrValue value; // IR_NONE until it is assigned
    IrValue seen;  // the latest construct whose list has it
} Variable;

typedef LIST(uint32_t) Assigned;

typedef struct {
    const IrFunction *function;
    LIST(Variable) variables; // the first is not used
    uint32_t *variable_of;    // for each access
    bool *stays;              // for each memory
    Assigned in_loop;         // the innermost open loop's
} Promoter;

static bool constant_address(const IrFunction *function, const IrInst *inst, int64_t *address) {
    uint64_t index;
    if ((inst->op != IR_LOAD && inst->op != IR_STORE) ||
        ir_lanes(ir_data_type(function, inst)) > 1 ||
        !ir_constant_of(function, inst->args[ACCESS_INDEX], &index))
        return false;
    *address = (int64_t)index * inst->access.stride + inst->access.offset;
    return true;
}

// Gives an access its variable, unless it covers part of another's bytes.
static bool find_variable(Promoter *p, Map *owners, IrValue access) {
    Arena *arena = p->function->unit->arena;
    const IrInst *inst = &p->function->insts[access];
    const IrMemory *memory = &p->function->memories.items[inst->access.memory];
    motif_scalar stored = inst->access.stored;
    int64_t size = scalar_size(stored), key[2] = {inst->access.memory}, address;
    if (!constant_address(p->function, inst, &address) || address % size)
        return false;
    key[1] = address >> 3;
    MapValue *word = map_insert(arena, owners, key, sizeof key);
    if (!word->pointer)
        word->pointer = NEW_ARRAY(arena, uint32_t, 8);
    uint32_t *bytes = (uint32_t *)word->pointer + (address & 7), variable = bytes[0];
    for (int64_t i = 1; i < size; i++)
        if (bytes[i] != variable)
            return false;
    if (!variable) {
        // A dot marks the front end's own temporaries.
        const char *name = memory->name && *memory->name != '.' ? memory->name : NULL;
        if (name && memory->bytes > size)
            name = arena_format(arena, "%s%d", name, (int)(address / size));
        variable = p->variables.count;
        PUSH(arena, p->variables, (Variable){stored, name});
        for (int64_t i = 0; i < size; i++)
            bytes[i] = variable;
    }
    p->variable_of[access] = variable;
    motif_scalar first = p->variables.items[variable].scalar;
    return scalar_size(first) == size && (first == MOTIF_BOOL) == (stored == MOTIF_BOOL);
}

static bool find_variables(Promoter *p) {
    const IrFunction *function = p->function;
    Map owners = {0};
    bool found = false;
    IR_EACH (value, function) {
        uint32_t memory = function->insts[value].access.memory;
        if (ir_ops[function->insts[value].op].rule == RULE_ACCESS && !p->stays[memory])
            p->stays[memory] = function->memories.items[memory].space != SPACE_PRIVATE ||
                               !find_variable(p, &owners, value);
    }
    IR_EACH (value, function) {
        if (p->variable_of[value] && p->stays[function->insts[value].access.memory])
            p->variable_of[value] = 0;
        found |= p->variable_of[value] != 0;
    }
    return found;
}

static IrValue value_of(IrBuilder *b, const Variable *variable) {
    return variable->value ? variable->value : ir_bits(b, variable->scalar, 0);
}

static IrValue promote_access(IrRewriter *r, IrValue old, Variable *variable) {
    IrBuilder *b = r->b;
    const IrInst *inst = ir_old(r, old);
    IrValue predicate = ir_operand(r, old, ACCESS_PREDICATE), held = value_of(b, variable);
    if (inst->op == IR_LOAD) {
        held = ir_convert(b, ir_scalar(inst->type), ir_bitcast(b, inst->access.stored, held));
        return ir_select(b, predicate, held, ir_bits(b, inst->type, 0));
    }
    IrValue value = ir_convert(b, inst->access.stored, ir_operand(r, old, ACCESS_VALUE));
    value = ir_select(b, predicate, ir_bitcast(b, variable->scalar, value), held);
    variable->value = ir_name(b, value, variable->name);
    return IR_NONE;
}

static Assigned assigned_in(Promoter *p, IrValue construct) {
    Assigned assigned = {0};
    for (IrValue at = construct; at < p->function->insts[construct].last; at++) {
        Variable *variable = &p->variables.items[p->variable_of[at]];
        if (p->variable_of[at] && p->function->insts[at].op == IR_STORE &&
            variable->seen != construct) {
            variable->seen = construct;
            PUSH(p->function->unit->arena, assigned, p->variable_of[at]);
        }
    }
    return assigned;
}

// `count` values of the construct's own, followed by the variables' current ones.
static IrValue *joined(IrRewriter *r, const IrValue *own, uint32_t count, Assigned assigned) {
    Promoter *p = r->context;
    IrValue *values = NEW_ARRAY(r->b->arena, IrValue, count + assigned.count);
    for (uint32_t i = 0; i < count; i++)
        values[i] = own[i];
    for (uint32_t i = 0; i < assigned.count; i++)
        values[count + i] = value_of(r->b, &p->variables.items[assigned.items[i]]);
    return values;
}

static void assign(IrRewriter *r, Assigned assigned, const IrValue *values) {
    Promoter *p = r->context;
    for (uint32_t i = 0; i < assigned.count; i++) {
        Variable *variable = &p->variables.items[assigned.items[i]];
        variable->value = ir_name(r->b, values[i], variable->name);
    }
}

static void promote_if(IrRewriter *r, IrValue old) {
    Assigned assigned = assigned_in(r->context, old);
    uint32_t own = ir_result_count(r->from, old), count = own + assigned.count;
    const IrValue *before = joined(r, NULL, 0, assigned);
    ir_if(r->b, ir_operand(r, old, 0));
    ir_flag_construct(r->b, ir_old(r, old)->flags);
    ir_else(r->b, joined(r, ir_rewrite_region(r, ir_region(r->from, old)), own, assigned), count);
    assign(r, assigned, before);
    IrValue *results = joined(r, ir_rewrite_region(r, ir_else_region(r->from, old)), own, assigned);
    ir_end_if(r->b, results, count, results);
    ir_map_results(r, old, results);
    assign(r, assigned, results + own);
}

static void promote_loop(IrRewriter *r, IrValue old) {
    Promoter *p = r->context;
    const IrInst *loop = ir_old(r, old);
    Assigned outer = p->in_loop, assigned = p->in_loop = assigned_in(p, old);
    uint32_t own = ir_carry_count(loop), given = ir_result_count(r->from, old);
    IrValue *carries = joined(r, ir_map_values(r, ir_initial_values(loop), own), own, assigned);
    // A loop with no break gives no results, and these zeros stand.
    IrValue *results = joined(r, NEW_ARRAY(r->b->arena, IrValue, given), given, assigned);
    IrValue counter = IR_NONE;
    if (loop->op == IR_FOR)
        counter = ir_for(r->b, ir_operand(r, old, FOR_BEGIN), ir_operand(r, old, FOR_END), carries,
                         own + assigned.count, carries);
    else
        ir_loop(r->b, carries, own + assigned.count, carries);
    ir_flag_construct(r->b, loop->flags);
    assign(r, assigned, carries + own);
    ir_rewrite_turn(r, old, counter, carries);
    ir_end_loop(r->b, joined(r, carries, own, assigned), results);
    ir_map_results(r, old, results);
    assign(r, assigned, results + given);
    p->in_loop = outer;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Promoter *p = r->context;
    if (p->variable_of[old])
        return promote_access(r, old, &p->variables.items[p->variable_of[old]]);
    switch (ir_old(r, old)->op) {
    case IR_IF: promote_if(r, old); return IR_NONE;
    case IR_FOR:
    case IR_LOOP: promote_loop(r, old); return IR_NONE;
    case IR_BREAK: {
        IrInst exit = ir_translate(r, old);
        ir_break(r->b, exit.args[0], joined(r, exit.args + 1, exit.count - 1, p->in_loop),
                 exit.count - 1 + p->in_loop.count);
        return IR_NONE;
    }
    default: return ir_copy(r, old);
    }
}

static IrFunction *promote_once(IrFunction *function) {
    Arena *arena = function->unit->arena;
    Promoter p = {function, .variable_of = NEW_ARRAY(arena, uint32_t, function->count),
                  .stays = NEW_ARRAY(arena, bool, function->memories.count)};
    PUSH(arena, p.variables, (Variable){0});
    return find_variables(&p) ? ir_rewrite(function, visit, &p) : function;
}

IrFunction *promote_private(IrFunction *function) {
    // One variable may have been the index into another.
    for (IrFunction *before = NULL; function != before;) {
        before = function;
        function = promote_once(function);
    }
    return function;
}
