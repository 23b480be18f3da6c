// The interpreter's memories, and its loads, stores and atomics.
#include "backend/check/machine.h"

#include "base/integer.h"
#include "ir/evaluate.h"

#include <stdlib.h>
#include <string.h>

static const Range *range_of(const Machine *m, const Artifact *artifact, const IrMemory *memory) {
    for (uint32_t i = 0; i < artifact->bindings.count; i++) {
        const Binding *binding = &artifact->bindings.items[i];
        if (memory->space == SPACE_REPORT
                ? binding->kind == BINDING_REPORT
                : binding->kind == BINDING_PARAMETER && binding->parameter == memory->parameter)
            return &m->command->dispatch.bindings[i];
    }
    static const Range unused;
    return &unused;
}

static Storage storage_for(Machine *m, const Artifact *artifact, const IrMemory *memory) {
    if (memory->space == SPACE_TABLE)
        return (Storage){(char *)memory->data, memory->bytes};
    if (memory->space == SPACE_BUFFER || memory->space == SPACE_REPORT) {
        const Range *range = range_of(m, artifact, memory);
        return (Storage){(char *)(uintptr_t)range->address, range->bytes};
    }
    size_t copies = memory->space == SPACE_PRIVATE ? m->items : 1;
    bool used = memory->read || memory->written;
    return (Storage){arena_alloc(m->arena, used ? copies : 0, memory->bytes), memory->bytes};
}

static bool overlaps(const Storage *x, const Storage *y) {
    return x->bytes && y->bytes && x->data < y->data + y->bytes && y->data < x->data + x->bytes;
}

static bool is_common(const IrMemory *memory) {
    return memory->space == SPACE_BUFFER || memory->space == SPACE_SHARED;
}

// Memories that overlap share their cells. The system commits only the pages that get used.
static void watch(Machine *m, uint32_t number) {
    const IrFunction *function = m->function;
    Storage span = m->storage[number];
    uint32_t grain = 8;
    for (uint64_t before = 0; before != span.bytes;) {
        before = span.bytes;
        for (const Storage *other = m->storage; other < m->storage + function->memories.count;
             other++) {
            if (!overlaps(&span, other))
                continue;
            char *end =
                span.data + max_of((int64_t)span.bytes, other->data + other->bytes - span.data);
            span.data += min_of(0, other->data - span.data);
            span.bytes = (uint64_t)(end - span.data);
        }
    }
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (ir_ops[inst->op].rule == RULE_ACCESS &&
            overlaps(&span, &m->storage[inst->access.memory]))
            grain = min_of(grain, scalar_size(inst->access.stored));
    }
    Cell *cells = m->blocks[number] = calloc(span.bytes / grain + 2, sizeof(Cell));
    if (!cells)
        arena_check(m->arena, error_out_of_memory());
    for (Storage *other = m->storage; other < m->storage + function->memories.count; other++) {
        if (overlaps(&span, other)) {
            other->cells = cells + (other->data - span.data) / grain;
            other->grain = grain;
        }
    }
}

void machine_bind(Machine *m, const Artifact *artifact) {
    const IrMemory *memories = m->function->memories.items;
    uint32_t count = m->function->memories.count;
    m->blocks = NEW_ARRAY(m->arena, void *, count);
    m->storage = NEW_ARRAY(m->arena, Storage, count);
    m->barriers_passed = NEW_ARRAY(m->arena, uint32_t, m->items);
    m->barrier_missed = NEW_ARRAY(m->arena, IrValue, m->items);
    for (uint32_t i = 0; i < count; i++)
        m->storage[i] = storage_for(m, artifact, &memories[i]);
    for (uint32_t i = 0; i < count; i++)
        if (is_common(&memories[i]) && !m->storage[i].cells && m->storage[i].bytes &&
            (memories[i].written || (memories[i].space == SPACE_SHARED && memories[i].read)))
            watch(m, i);
}

void machine_begin_group(Machine *m) {
    m->group_began = ++m->time;
    m->barriers = 0;
    memset(m->barriers_passed, 0, m->items * sizeof *m->barriers_passed);
    memset(m->barrier_missed, 0, m->items * sizeof *m->barrier_missed);
}

static uint64_t updated(const Machine *m, const IrInst *inst, Item item, uint32_t lane,
                        uint64_t old) {
    motif_scalar stored = inst->access.stored;
    uint64_t value = scalar_wrap(stored, lane_of(m, inst->args[ACCESS_VALUE], item, lane));
    switch (inst->op == IR_STORE ? COMBINE_STORE : inst->imm) {
    case COMBINE_EXCHANGE:
    case COMBINE_STORE: return value;
    case COMBINE_LOAD: return old;
    case COMBINE_COMPARE_EXCHANGE:
        return old == scalar_wrap(stored, lane_of(m, inst->args[ACCESS_EXPECTED], item, lane))
                   ? value
                   : old;
    default: return ir_evaluate(ir_combine_op(inst->imm), stored, stored, (uint64_t[]){old, value});
    }
}

static uint64_t access_lane(Machine *m, IrValue value, Item item, uint32_t lane) {
    const IrInst *inst = &m->function->insts[value];
    const IrAccess *access = &inst->access;
    const Storage *storage = &m->storage[access->memory];
    IrValue index = inst->args[ACCESS_INDEX];
    int64_t size = scalar_size(access->stored);
    int64_t address = (int64_t)lane_of(m, index, item, lane) * access->stride + access->offset +
                      (ir_lanes(m->function->insts[index].type) > 1 ? 0 : lane * size);
    if (address < 0 || (uint64_t)(address + size) > storage->bytes)
        machine_stray(m, value, item, address);

    char *data = storage->data + address;
    IrSpace space = m->function->memories.items[access->memory].space;
    if (space == SPACE_PRIVATE)
        data += item * storage->bytes;
    if (lane == 0 && access->alignment &&
        (space == SPACE_BUFFER ? (uintptr_t)data : (uint64_t)address) % access->alignment)
        machine_stray(m, value, item, address);
    uint64_t old = scalar_load(access->stored, data);
    uint64_t next = inst->op == IR_LOAD ? old : updated(m, inst, item, lane, old);
    if (storage->cells)
        machine_watch(m, value, item, (uint64_t)address, next != old);
    if (inst->op != IR_LOAD)
        scalar_store(access->stored, data, next);
    return inst->op == IR_ATOMIC && inst->imm == COMBINE_STORE ? 0 : old;
}

void machine_access(Machine *m, IrValue value, Items active) {
    const IrInst *inst = &m->function->insts[value];
    if (inst->op == IR_PREFETCH)
        return;
    IrType data = ir_data_type(m->function, inst);
    EACH_ITEM (item, active) {
        for (uint32_t lane = 0; lane < ir_lanes(data); lane++) {
            bool allowed = lane_of(m, inst->args[ACCESS_PREDICATE], item, lane);
            uint64_t result = allowed ? access_lane(m, value, item, lane) : 0;
            if (inst->op != IR_STORE)
                lanes_of(m, value, item)[lane] = scalar_wrap(ir_scalar(data), result);
        }
    }
}
