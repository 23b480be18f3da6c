// Keeps memory in registers across a loop: an element that the loop only reads is loaded before it,
// and one that it updates is also carried through it and stored after it.
#include "opt/transform.h"

#include "ir/rewrite.h"

#include <string.h>

enum { MAX_REJECTED = 32, MAX_ROUNDS = 4, MAX_ADDRESS = 32 };

// An element whose address a loop does not change.
typedef struct {
    IrValue access; // the first
    bool written, conflicts;
    IrValue value; // in the new function, as the rewriting stands
} Cell;

typedef struct {
    const IrFunction *f;
    Ranges *ranges;
    Forms *forms;
    Cell cells[MAX_CELLS]; // of the loop that is being rewritten
    uint32_t count;
    bool changed;
} Keeper;

static bool is_invariant(const IrFunction *f, IrValue loop, IrValue value, int *budget) {
    const IrInst *inst = &f->insts[value];
    if (value < loop)
        return true;
    if (--*budget < 0 || !ir_op_is(inst->op, TRAIT_PURE) || inst->op == IR_CALL)
        return false;
    for (uint32_t i = 0; i < inst->count; i++)
        if (!is_invariant(f, loop, inst->args[i], budget))
            return false;
    return true;
}

typedef enum { APART, SAME, UNSURE } Relation;

static int64_t bytes_covered(const IrFunction *f, const IrInst *access) {
    return (int64_t)scalar_size(access->access.stored) * ir_lanes(ir_data_type(f, access));
}

static Relation relate(const Keeper *k, const IrInst *a, const IrInst *b) {
    IrAccess x = a->access, y = b->access;
    if (!memories_overlap(k->f, x.memory, y.memory))
        return APART;
    Affine gap = affine_add(k->f->unit, affine_of(k->forms, a->args[ACCESS_INDEX]), -1,
                            affine_of(k->forms, b->args[ACCESS_INDEX]));
    int64_t steps;
    if (x.memory != y.memory || x.stride != y.stride || !affine_is_constant(gap, &steps) ||
        a->op == IR_ATOMIC || b->op == IR_ATOMIC)
        return UNSURE;
    int64_t bytes = (int32_t)steps * (int64_t)x.stride + x.offset - y.offset;
    if (bytes >= bytes_covered(k->f, b) || -bytes >= bytes_covered(k->f, a))
        return APART;
    bool alike = x.stored == y.stored && ir_data_type(k->f, a) == ir_data_type(k->f, b) &&
                 a->args[ACCESS_PREDICATE] == b->args[ACCESS_PREDICATE];
    return !bytes && alike ? SAME : UNSURE;
}

static Cell *cell_of(Keeper *k, const IrInst *access) {
    for (uint32_t i = 0; i < k->count; i++)
        if (relate(k, &k->f->insts[k->cells[i].access], access) == SAME)
            return &k->cells[i];
    return NULL;
}

static void check_cell(const Keeper *k, IrValue loop, Cell *cell) {
    const IrFunction *f = k->f;
    const IrInst *own = &f->insts[cell->access];
    if (!may_write(f, loop, own->access.memory))
        return;
    bool read_elsewhere = false;
    for (IrValue v = loop + 1; v < f->insts[loop].last; v++) {
        const IrInst *inst = &f->insts[v];
        Relation relation = ir_ops[inst->op].rule == RULE_ACCESS ? relate(k, own, inst) : APART;
        bool direct = relation == SAME && inst->parent == loop;
        cell->written |= direct && inst->op == IR_STORE;
        read_elsewhere |= relation != APART && !direct;
        cell->conflicts |= ir_op_is(inst->op, TRAIT_ORDERS) ||
                           (relation != APART && !direct && ir_op_is(inst->op, TRAIT_WRITES));
    }
    // A store under a false predicate, or one that truncates, does not leave its value behind.
    bool reads_back = ir_constant_of(f, own->args[ACCESS_PREDICATE], NULL) &&
                      own->access.stored == ir_data_type(f, own);
    cell->conflicts |= cell->written && (read_elsewhere || !reads_back);
}

static void find_cells(Keeper *k, IrValue loop) {
    const IrFunction *f = k->f;
    uint32_t rejected = 0;
    IR_EACH_IN (value, f, ir_region(f, loop)) {
        const IrInst *inst = &f->insts[value];
        int budget = MAX_ADDRESS;
        if (inst->op == IR_LOAD && k->count < MAX_CELLS && rejected < MAX_REJECTED &&
            ir_lanes(inst->type) == 1 && is_invariant(f, loop, inst->args[ACCESS_INDEX], &budget) &&
            is_invariant(f, loop, inst->args[ACCESS_PREDICATE], &budget) && !cell_of(k, inst)) {
            Cell cell = {value};
            check_cell(k, loop, &cell);
            rejected += cell.conflicts;
            if (!cell.conflicts)
                k->cells[k->count++] = cell;
        }
    }
}

static void hoist(IrRewriter *r, IrValue loop, IrValue value) {
    if (value < loop)
        return;
    for (uint32_t i = 0; i < ir_old(r, value)->count; i++)
        hoist(r, loop, ir_old(r, value)->args[i]);
    r->map[value] = ir_copy(r, value);
}

// The index and predicate of a cell outside its loop, which may turn out to take no turns.
static void address_outside(IrRewriter *r, IrValue loop, const IrInst *access, IrValue turns,
                            IrValue address[2]) {
    hoist(r, loop, access->args[ACCESS_INDEX]);
    hoist(r, loop, access->args[ACCESS_PREDICATE]);
    address[ACCESS_INDEX] = r->map[access->args[ACCESS_INDEX]];
    address[ACCESS_PREDICATE] =
        ir_binary(r->b, IR_AND, r->map[access->args[ACCESS_PREDICATE]], turns);
}

static IrValue takes_turns(IrRewriter *r, IrValue loop) {
    const Keeper *k = r->context;
    const IrValue *bounds = ir_old(r, loop)->args;
    if (ir_assume(r->b->unit,
                  range_ordered(k->ranges, bounds[FOR_BEGIN], 1, bounds[FOR_END], loop)))
        return ir_bool(r->b, true);
    return ir_binary(r->b, IR_LT, r->map[bounds[FOR_BEGIN]], r->map[bounds[FOR_END]]);
}

// Copies the cells that are written to the carried values, or back. Returns how many there are.
static uint32_t exchange(Keeper *k, IrValue *carried, bool to_carried) {
    uint32_t count = 0;
    for (Cell *cell = k->cells; cell < k->cells + k->count; cell++) {
        if (cell->written && to_carried)
            carried[count] = cell->value;
        else if (cell->written)
            cell->value = carried[count];
        count += cell->written;
    }
    return count;
}

static void rewrite_loop(IrRewriter *r, IrValue loop) {
    Keeper *k = r->context;
    const IrInst *inst = ir_old(r, loop);
    uint32_t own = ir_carry_count(inst);
    IrValue *carries = NEW_ARRAY(r->b->arena, IrValue, own + MAX_CELLS);
    memcpy(carries, ir_map_values(r, ir_initial_values(inst), own), own * sizeof(IrValue));
    uint32_t count = own + exchange(k, carries + own, true);
    IrValue counter = ir_for(r->b, ir_operand(r, loop, FOR_BEGIN), ir_operand(r, loop, FOR_END),
                             carries, count, carries);
    ir_flag_construct(r->b, inst->flags);
    exchange(k, carries + own, false);
    ir_rewrite_turn(r, loop, counter, carries);
    exchange(k, carries + own, true);
    ir_end_loop(r->b, carries, carries);
    exchange(k, carries + own, false);
    ir_map_results(r, loop, carries);
}

static void keep_cells(IrRewriter *r, IrValue loop) {
    Keeper *k = r->context;
    IrValue turns = takes_turns(r, loop), addresses[MAX_CELLS][2] = {0};
    for (uint32_t i = 0; i < k->count; i++) {
        const IrInst *load = ir_old(r, k->cells[i].access);
        address_outside(r, loop, load, turns, addresses[i]);
        k->cells[i].value = ir_load(r->b, load->type, load->access, addresses[i][ACCESS_INDEX],
                                    addresses[i][ACCESS_PREDICATE]);
    }
    rewrite_loop(r, loop);
    for (uint32_t i = 0; i < k->count; i++) {
        IrAccess access = ir_old(r, k->cells[i].access)->access;
        if (!k->cells[i].written)
            continue;
        ir_store(r->b, access, addresses[i][ACCESS_INDEX], addresses[i][ACCESS_PREDICATE],
                 k->cells[i].value);
        ir_explain(r->b->unit, "an element of %s stays in a register through the loop at line %u",
                   k->f->memories.items[access.memory].name, ir_old(r, loop)->position.line);
    }
    k->count = 0;
    k->changed = true;
}

// Whether a later store in the same region replaces this one before anything can see it.
static bool is_overwritten(const Keeper *k, IrValue store) {
    const IrFunction *f = k->f;
    const IrInst *own = &f->insts[store];
    for (IrValue v = store + 1; v < f->count && v < store + 1024; v++) {
        const IrInst *inst = &f->insts[v];
        bool beside = inst->parent == own->parent;
        if (ir_op_is(inst->op, TRAIT_ORDERS) ||
            (beside && (inst->op == IR_YIELD || inst->op == IR_BREAK)))
            return false;
        Relation relation = ir_ops[inst->op].rule == RULE_ACCESS ? relate(k, own, inst) : APART;
        if (relation != APART)
            return relation == SAME && beside && inst->op == IR_STORE;
    }
    return false;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Keeper *k = r->context;
    const IrInst *inst = ir_old(r, old);
    Cell *cell = inst->op == IR_LOAD || inst->op == IR_STORE ? cell_of(k, inst) : NULL;
    if (cell && inst->op == IR_STORE)
        cell->value = ir_operand(r, old, ACCESS_VALUE);
    if (cell)
        return inst->op == IR_LOAD ? cell->value : IR_NONE;
    if (inst->op == IR_STORE && is_overwritten(k, old))
        return IR_NONE;
    if (inst->op != IR_FOR || k->count)
        return ir_copy(r, old);
    find_cells(k, old);
    if (!k->count)
        return ir_copy(r, old);
    keep_cells(r, old);
    return IR_NONE;
}

// Each round moves accesses out of one loop of a nest.
IrFunction *keep_in_registers(IrFunction *function, const Domain *domain) {
    for (uint32_t round = 0; round < MAX_ROUNDS && ir_has_op(function, IR_FOR); round++) {
        Ranges *ranges = range_analyse(function, domain);
        Keeper k = {function, ranges, range_forms(ranges)};
        function = ir_rewrite(function, visit, &k);
        if (!k.changed)
            break;
    }
    return function;
}
