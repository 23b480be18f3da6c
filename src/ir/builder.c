// Adding plain instructions: their types, their reuse, and the region that they go into.
#include "ir/building.h"

#include "base/integer.h"

#include <string.h>

RegionId building_open(IrBuilder *b, IrValue construct) {
    BuilderState *s = b->state;
    PUSH(b->arena, s->regions,
         (Region){.construct = construct, .depth = s->frames.count, .open = true});
    return s->regions.count - 1;
}

static BuilderState *take_state(IrUnit *unit) {
    BuilderState *s = unit->spare ? unit->spare : NEW(unit->arena, BuilderState);
    unit->spare = NULL;
    s->insts.count = s->nodes.count = s->regions.count = s->frames.count = 0;
    s->last_write.count = s->numbered_count = 0;
    s->last_overlapping_write = s->last_ordering = IR_NONE;
    if (s->numbered)
        memset(s->numbered, 0, s->numbered_capacity * sizeof *s->numbered);
    return s;
}

IrBuilder *ir_builder(IrUnit *unit) {
    IrBuilder *b = NEW(unit->arena, IrBuilder);
    *b = (IrBuilder){.function = NEW(unit->arena, IrFunction),
                     .unit = unit,
                     .arena = unit->arena,
                     .state = take_state(unit)};
    b->function->unit = unit;
    building_add(b, &(IrInst){0});
    building_open(b, IR_NONE);
    PUSH(b->arena, b->state->frames, (Frame){.region = building_open(b, IR_NONE)});
    return b;
}

IrBuilder *ir_builder_like(const IrFunction *function) {
    IrBuilder *b = ir_builder(function->unit);
    b->function->layout = function->layout;
    EACH (memory, function->memories)
        ir_add_memory(b, *memory);
    return b;
}

uint32_t ir_add_memory(IrBuilder *b, IrMemory memory) {
    PUSH(b->arena, b->function->memories, memory);
    return b->function->memories.count - 1;
}

IrValue building_add(IrBuilder *b, const IrInst *inst) {
    BuilderState *s = b->state;
    if (s->insts.count >= IR_MAX_INSTRUCTIONS)
        fail_at(b->arena, b->position.file ? b->position : b->unit->position,
                "the kernel is too large: with its calls inlined and its loops unrolled, it is "
                "over the limit of %d instructions",
                IR_MAX_INSTRUCTIONS);
    IrValue *args = NEW_ARRAY(b->arena, IrValue, inst->count);
    for (uint32_t i = 0; i < inst->count; i++)
        args[i] = inst->args[i];
    PUSH(b->arena, s->insts,
         (IrInst){inst->op, inst->flags, inst->type, inst->count, args, inst->imm, inst->access,
                  .position = inst->position.file ? inst->position : b->position,
                  .name = inst->name});
    PUSH(b->arena, s->nodes, (Node){0});
    b->function->insts = s->insts.items;
    b->function->count = s->insts.count;
    return s->insts.count - 1;
}

void building_link(IrBuilder *b, RegionId id, IrValue value) {
    Node *nodes = b->state->nodes.items;
    Region *region = &b->state->regions.items[id];
    nodes[value].region = id;
    nodes[value].next = IR_NONE;
    *(region->last ? &nodes[region->last].next : &region->first) = value;
    region->last = value;
}

IrValue building_known(IrBuilder *b, IrValue value) {
    const Node *node = &b->state->nodes.items[value];
    bool known = node->known_in && b->state->regions.items[node->known_in].open;
    return known ? ir_bool(b, node->truth) : value;
}

// --- Value numbering. A store stands in the table for the load that would read it back, and a
// bounds check for any other of the same operands, since a launch reports only its first fault.

static IrInst key_of(const IrBuilder *b, const IrInst *inst) {
    IrInst key = *inst;
    if (key.op == IR_STORE)
        key = (IrInst){IR_LOAD, 0,          ir_type(b, inst->args[ACCESS_VALUE]),
                       2,       inst->args, .access = inst->access};
    if (key.op == IR_BOUND)
        key.imm = 0;
    return key;
}

static uint32_t hash_of(const IrInst *key) {
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash =
        ((uint64_t)key->op << 56 | (uint64_t)key->type << 40 | key->access.memory << 20) +
        (uint32_t)key->access.offset + (key->imm ^ key->imm >> 32) * odd;
    for (uint32_t i = 0; i < key->count; i++) {
        uint64_t mixed = key->args[i] * odd;
        // The first two are summed, so that their order does not count.
        hash = (i == 1 ? hash : hash * odd) + (mixed ^ mixed >> 29);
    }
    return (uint32_t)(hash * odd >> 32);
}

static bool same_key(const IrInst *x, const IrInst *y) {
    if (x->op != y->op || x->type != y->type || x->flags != y->flags || x->imm != y->imm ||
        x->count != y->count || memcmp(&x->access, &y->access, sizeof x->access) != 0)
        return false;
    bool swapped =
        ir_op_is(x->op, TRAIT_COMMUTES) && x->args[0] == y->args[1] && x->args[1] == y->args[0];
    for (uint32_t i = swapped ? 2 : 0; i < x->count; i++)
        if (x->args[i] != y->args[i])
            return false;
    return true;
}

// The slot that holds an equal instruction, or the empty one where it belongs.
static IrValue *slot_of(const IrBuilder *b, const IrInst *inst) {
    const BuilderState *s = b->state;
    IrInst key = key_of(b, inst);
    for (uint32_t at = hash_of(&key);; at++) {
        IrValue *slot = &s->numbered[at & (s->numbered_capacity - 1)];
        if (!*slot)
            return slot;
        IrInst other = key_of(b, ir_inst(b, *slot));
        if (same_key(&key, &other))
            return slot;
    }
}

static void make_room(IrBuilder *b) {
    BuilderState *s = b->state;
    if (s->numbered_count < s->numbered_capacity / 2)
        return;
    const IrValue *old = s->numbered;
    uint32_t capacity = s->numbered_capacity;
    s->numbered_capacity = capacity ? capacity * 4 : 256;
    s->numbered = NEW_ARRAY(b->arena, IrValue, s->numbered_capacity);
    for (uint32_t i = 0; i < capacity; i++)
        if (old[i])
            *slot_of(b, ir_inst(b, old[i])) = old[i];
}

static IrValue *last_write(IrBuilder *b, uint32_t memory) {
    while (b->state->last_write.count <= memory)
        PUSH(b->arena, b->state->last_write, IR_NONE);
    return &b->state->last_write.items[memory];
}

static bool may_overlap(const IrMemory *memory) {
    return memory->space == SPACE_BUFFER && !memory->distinct;
}

// Whether what an earlier access found or left in memory is still there.
static bool still_holds(IrBuilder *b, IrValue access) {
    const BuilderState *s = b->state;
    uint32_t number = ir_inst(b, access)->access.memory;
    const IrMemory *memory = &b->function->memories.items[number];
    // The rest of an open loop is yet to be seen, and may write anything.
    return memory->space == SPACE_TABLE ||
           (access >= *last_write(b, number) && access > LAST(s->frames).loop &&
            (memory->space == SPACE_PRIVATE || access > s->last_ordering) &&
            (!may_overlap(memory) || access >= s->last_overlapping_write));
}

static IrValue reuse(IrBuilder *b, IrValue earlier) {
    const BuilderState *s = b->state;
    if (!earlier || !s->regions.items[s->nodes.items[earlier].region].open)
        return IR_NONE;
    const IrInst *inst = ir_inst(b, earlier);
    if (ir_ops[inst->op].rule == RULE_ACCESS && !still_holds(b, earlier))
        return IR_NONE;
    return inst->op == IR_STORE ? inst->args[ACCESS_VALUE] : earlier;
}

static bool reads_back(const IrBuilder *b, const IrInst *store) {
    return !b->function->memories.items[store->access.memory].image &&
           ir_is_constant(b, store->args[ACCESS_PREDICATE], NULL) &&
           ir_lanes(ir_type(b, store->args[ACCESS_INDEX])) == 1 &&
           store->access.stored == ir_scalar(ir_type(b, store->args[ACCESS_VALUE]));
}

static bool is_numbered(const IrBuilder *b, const IrInst *inst) {
    return ir_op_is(inst->op, TRAIT_PURE) || inst->op == IR_LOAD || inst->op == IR_BOUND ||
           (inst->op == IR_STORE && reads_back(b, inst));
}

// --- Placing.

static RegionId region_for(const IrBuilder *b, const IrInst *inst) {
    const BuilderState *s = b->state;
    if (ir_op_is(inst->op, TRAIT_LEAF))
        return REGION_LEAVES;
    if (!b->hoist || !ir_op_is(inst->op, TRAIT_PURE))
        return LAST(s->frames).region;
    uint32_t depth = 0;
    for (uint32_t i = 0; i < inst->count; i++)
        depth = max_of(depth, s->regions.items[s->nodes.items[inst->args[i]].region].depth);
    // What is in a branch that is rarely taken is best left there.
    for (uint32_t i = depth + 1; i < s->frames.count; i++)
        if (ir_inst(b, s->frames.items[i].construct)->flags & IR_UNLIKELY)
            depth = i;
    while (depth + 1 < s->frames.count &&
           ir_inst(b, s->frames.items[depth + 1].construct)->op == IR_IF)
        depth++;
    return s->frames.items[depth].region;
}

static IrValue place(IrBuilder *b, const IrInst *inst) {
    IrValue value = building_add(b, inst);
    building_link(b, region_for(b, inst), value);
    if (ir_op_is(inst->op, TRAIT_ORDERS))
        b->state->last_ordering = value;
    if (ir_op_is(inst->op, TRAIT_WRITES)) {
        *last_write(b, inst->access.memory) = value;
        if (may_overlap(&b->function->memories.items[inst->access.memory]))
            b->state->last_overlapping_write = value;
    }
    return value;
}

static IrValue number(IrBuilder *b, const IrInst *inst) {
    make_room(b);
    IrValue *slot = slot_of(b, inst);
    IrValue earlier = inst->op == IR_STORE ? IR_NONE : reuse(b, *slot);
    if (earlier)
        return earlier;
    b->state->numbered_count += !*slot;
    return *slot = place(b, inst);
}

// --- Types.

// A scalar operand beside a vector stands for every lane.
static IrType match_lanes(IrBuilder *b, IrValue *args, uint32_t count, uint32_t lanes) {
    for (uint32_t i = 0; i < count; i++)
        lanes = max_of(lanes, ir_lanes(ir_type(b, args[i])));
    for (uint32_t i = 0; i < count; i++)
        args[i] = ir_splat(b, args[i], lanes);
    return ir_type(b, args[0]);
}

static IrType type_of(IrBuilder *b, const IrInst *inst, IrValue *args) {
    switch (ir_ops[inst->op].rule) {
    case RULE_INDEX: return MOTIF_I32;
    case RULE_CONTROL: return MOTIF_VOID;
    case RULE_COMPARE: return ir_like(match_lanes(b, args, 2, 1), MOTIF_BOOL);
    case RULE_SELECT: return match_lanes(b, args + 1, 2, ir_lanes(ir_type(b, args[0])));
    case RULE_CONVERT:
        return ir_like(ir_type(b, args[0]), inst->op == IR_HALF_PACK     ? MOTIF_U32
                                            : inst->op == IR_HALF_UNPACK ? MOTIF_F32
                                                                         : ir_scalar(inst->type));
    case RULE_ACCESS:
        return inst->op == IR_LOAD     ? inst->type
               : inst->op == IR_ATOMIC ? ir_type(b, args[ACCESS_VALUE])
                                       : MOTIF_VOID;
    case RULE_FREE: break;
    default: return match_lanes(b, args, inst->count, 1);
    }
    switch (inst->op) {
    case IR_BOUND: return ir_like(ir_type(b, args[0]), MOTIF_BOOL);
    case IR_PACK: return ir_vector(ir_scalar(ir_type(b, args[0])), inst->count);
    case IR_EXTRACT: return ir_scalar(ir_type(b, args[0]));
    case IR_PERMUTE: return ir_like(ir_type(b, args[2]), ir_scalar(ir_type(b, args[0])));
    case IR_SUBGROUP_SHUFFLE: return ir_type(b, args[0]);
    case IR_SUBGROUP_BALLOT:
    case IR_MASK_BITS: return MOTIF_U32;
    default: return inst->type;
    }
}

static bool may_fuse(const IrInst *inst) {
    return scalar_is_float(ir_scalar(inst->type)) &&
           (inst->op == IR_ADD || inst->op == IR_SUB || inst->op == IR_MUL);
}

IrValue ir_emit(IrBuilder *b, IrInst inst) {
    IrValue few[4] = {0};
    IrValue *args = inst.count <= COUNT_OF(few) ? few : NEW_ARRAY(b->arena, IrValue, inst.count);
    for (uint32_t i = 0; i < inst.count; i++)
        args[i] = building_known(b, inst.args[i]);
    if (ir_ops[inst.op].rule == RULE_ACCESS && args[ACCESS_PREDICATE] == IR_NONE)
        args[ACCESS_PREDICATE] = ir_bool(b, true);
    inst.args = args;
    inst.type = type_of(b, &inst, args);
    if (may_fuse(&inst))
        inst.flags |= b->flags & IR_PRECISE;

    IrValue value = building_fold(b, &inst, args);
    if (!value && ir_ops[inst.op].rule == RULE_ACCESS && inst.type == MOTIF_VOID &&
        args[ACCESS_PREDICATE] == ir_bool(b, false))
        return IR_NONE;
    if (!value)
        value = is_numbered(b, &inst) ? number(b, &inst) : place(b, &inst);
    return ir_name(b, building_known(b, value), inst.name);
}

IrValue ir_name(IrBuilder *b, IrValue value, const char *name) {
    IrInst *inst = &b->function->insts[value];
    if (!inst->name && inst->op != IR_CONST)
        inst->name = name;
    return value;
}

static uint32_t callee_number(IrUnit *unit, const char *callee) {
    for (uint32_t i = 0; i < unit->callees.count; i++)
        if (strcmp(unit->callees.items[i], callee) == 0)
            return i;
    PUSH(unit->arena, unit->callees, arena_string(unit->arena, callee));
    return unit->callees.count - 1;
}

IrValue ir_call(IrBuilder *b, IrType type, const char *callee, const IrValue *args,
                uint32_t count) {
    return ir_emit(b, (IrInst){IR_CALL, 0, type, count, args, callee_number(b->unit, callee)});
}
