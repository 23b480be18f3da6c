// Finishing a function: finding what is live, and laying it out flat in program order.
#include "ir/building.h"

typedef struct {
    const IrInst *insts;
    const Node *nodes;
    const Region *regions;
    bool *live;
    IrValue *pending;
    uint32_t pending_count, live_count;
    IrValue *first_result; // of each construct; the rest follow it

    IrFunction *out;
    IrValue *renumbered;
} Finisher;

static IrValue resolve(const Finisher *f, IrValue value) {
    while (f->nodes[value].same_as)
        value = f->nodes[value].same_as;
    return value;
}

static const Region *region_of(const Finisher *f, IrValue construct, int side) {
    return &f->regions[f->nodes[construct].regions[side]];
}

static const IrValue *yields_of(const Finisher *f, IrValue construct, int side) {
    return f->insts[region_of(f, construct, side)->yield].args;
}

// A loop's projections were made straight after it.
static IrValue carry_of(const Finisher *f, IrValue loop, uint32_t number) {
    return loop + 1 + (f->insts[loop].op == IR_FOR) + number;
}

#define EACH_LINKED(value, f, region)                                                              \
    for (IrValue value = (region)->first; value; value = (f)->nodes[value].next)

// --- Liveness. A FOR's carried value and its result live and die together.

static void mark(Finisher *f, IrValue value) {
    value = resolve(f, value);
    if (value && !f->live[value]) {
        f->live[value] = true;
        f->pending[f->pending_count++] = value;
        f->live_count++;
    }
}

static void mark_breaks(Finisher *f, IrValue loop, uint32_t operand) {
    EACH_LINKED (value, f, region_of(f, loop, 0)) {
        if (f->insts[value].op == IR_BREAK)
            mark(f, operand ? f->insts[value].args[operand] : value);
    }
}

static void mark_result(Finisher *f, IrValue producer, uint32_t number) {
    switch (f->insts[producer].op) {
    case IR_IF:
        mark(f, yields_of(f, producer, 0)[number]);
        mark(f, yields_of(f, producer, 1)[number]);
        break;
    case IR_FOR: mark(f, carry_of(f, producer, number)); break;
    case IR_LOOP: mark_breaks(f, producer, 1 + number); break;
    }
}

static void mark_carry(Finisher *f, IrValue loop, uint32_t number) {
    mark(f, ir_initial_values(&f->insts[loop])[number]);
    mark(f, yields_of(f, loop, 0)[number]);
    if (f->insts[loop].op == IR_FOR)
        mark(f, f->first_result[loop] + number);
}

// How many operands an instruction always needs. The rest go with a result or a carried value.
static uint32_t fixed_operands(const IrInst *inst) {
    switch (inst->op) {
    case IR_FOR: return FOR_INITIAL;
    case IR_LOOP: return 0;
    case IR_BREAK: return 1;
    default: return inst->count;
    }
}

static void mark_needs(Finisher *f, IrValue value) {
    const IrInst *inst = &f->insts[value];
    mark(f, f->regions[f->nodes[value].region].construct);
    for (uint32_t i = 0; i < fixed_operands(inst); i++)
        mark(f, inst->args[i]);
    switch (inst->op) {
    case IR_FOR: mark(f, value + 1); break;
    case IR_LOOP: mark_breaks(f, value, 0); break;
    case IR_CARRY: mark_carry(f, inst->args[0], (uint32_t)inst->imm); break;
    case IR_RESULT: mark_result(f, inst->args[0], (uint32_t)inst->imm); break;
    }
}

static void mark_effects(Finisher *f, const Region *region) {
    EACH_LINKED (value, f, region) {
        const IrInst *inst = &f->insts[value];
        if (inst->op == IR_RESULT && inst->imm == 0)
            f->first_result[inst->args[0]] = value;
        if (ir_op_is(inst->op, TRAIT_EFFECT) && inst->op != IR_BREAK)
            mark(f, value);
        for (int side = 0; side < 2 && f->nodes[value].regions[side]; side++)
            mark_effects(f, region_of(f, value, side));
    }
}

// --- Layout.

// The value that lives or dies with the first of an instruction's optional operands.
static IrValue first_companion(const Finisher *f, IrValue value, IrValue construct) {
    IrOp op = f->insts[value].op;
    if (op == IR_FOR || op == IR_LOOP)
        return carry_of(f, value, 0);
    if (op == IR_YIELD && f->insts[construct].op != IR_IF)
        return carry_of(f, construct, 0);
    return f->first_result[construct];
}

static IrValue append(Finisher *f, IrValue value, IrValue construct) {
    IrFunction *out = f->out;
    IrValue at = f->renumbered[value] = out->count++;
    IrInst *inst = &out->insts[at];
    *inst = f->insts[value];
    inst->parent = f->renumbered[construct];
    inst->last = at;

    uint32_t fixed = inst->op == IR_YIELD && construct ? 0 : fixed_operands(inst), count = 0;
    IrValue companion = fixed < inst->count ? first_companion(f, value, construct) : IR_NONE;
    IrValue *args = (IrValue *)inst->args;
    for (uint32_t i = 0; i < inst->count; i++) {
        if (i >= fixed && !f->live[companion + i - fixed])
            continue;
        args[count] = f->renumbered[resolve(f, args[i])];
        out->insts[args[count++]].uses++;
    }
    inst->count = count;

    if (inst->op == IR_CARRY || inst->op == IR_RESULT)
        inst->imm = inst[-1].op == inst->op ? inst[-1].imm + 1 : 0;
    if (ir_op_is(inst->op, TRAIT_READS | TRAIT_WRITES) || inst->op == IR_PREFETCH) {
        IrMemory *memory = &out->memories.items[inst->access.memory];
        memory->read |= inst->op != IR_STORE;
        memory->written |= ir_op_is(inst->op, TRAIT_WRITES);
    }
    return at;
}

static void lay_out(Finisher *f, const Region *region) {
    EACH_LINKED (value, f, region) {
        if (!f->live[value])
            continue;
        IrInst *inst = &f->out->insts[append(f, value, region->construct)];
        for (int side = 0; side < 2 && f->nodes[value].regions[side]; side++) {
            lay_out(f, region_of(f, value, side));
            inst->last = append(f, region_of(f, value, side)->yield, value);
            if (inst->op == IR_IF && side == 0)
                inst->middle = inst->last;
        }
    }
}

IrFunction *ir_finish(IrBuilder *b, const IrValue *results, uint32_t count) {
    IrValue yield = building_add(b, &(IrInst){IR_YIELD, .count = count, .args = results});
    BuilderState *s = b->state;
    Finisher f = {s->insts.items,
                  s->nodes.items,
                  s->regions.items,
                  .live = NEW_ARRAY(b->arena, bool, s->insts.count),
                  .pending = NEW_ARRAY(b->arena, IrValue, s->insts.count),
                  .first_result = NEW_ARRAY(b->arena, IrValue, s->insts.count),
                  .out = b->function,
                  .renumbered = NEW_ARRAY(b->arena, IrValue, s->insts.count)};
    mark_effects(&f, &f.regions[REGION_BODY]);
    mark(&f, yield);
    while (f.pending_count)
        mark_needs(&f, f.pending[--f.pending_count]);

    EACH (memory, f.out->memories)
        memory->read = memory->written = false;
    f.out->insts = NEW_ARRAY(b->arena, IrInst, 1 + f.live_count + s->regions.count);
    f.out->count = 1;
    lay_out(&f, &f.regions[REGION_LEAVES]);
    lay_out(&f, &f.regions[REGION_BODY]);
    append(&f, yield, IR_NONE);
    b->unit->spare = s;
    b->state = NULL;
    return f.out;
}
