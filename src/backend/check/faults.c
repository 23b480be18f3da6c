// What the `check` device is for: races, reads of shared memory that nothing wrote, barriers that
// work-items reach differently, and accesses that no bounds check covers.
//
// Two accesses to one place race unless they are by one work-item, both reads, both atomic, or
// parted by a barrier of their group or by a fence. Stores of one value are let pass, since their
// order cannot show.
#include "backend/check/machine.h"

static const char *place_of(const Machine *m, IrValue value) {
    Position position = m->function->insts[value].position;
    return arena_format(m->arena, "%s:%u", position.file ? position.file->name : "", position.line);
}

// A work-item by its global id.
static const char *name_of(const Machine *m, uint32_t number) {
    const uint32_t *size = m->function->layout.local_size, *groups = m->command->dispatch.groups;
    uint32_t local = number % m->items, group = number / m->items;
    uint32_t axes = groups[2] * size[2] > 1 ? 3 : groups[1] * size[1] > 1 ? 2 : 1;
    Text text = {.arena = m->arena};
    text_put(&text, axes > 1 ? "work-item (" : "work-item ");
    for (uint32_t axis = 0; axis < axes; axis++) {
        text_format(&text, "%s%u", axis ? ", " : "",
                    group % groups[axis] * size[axis] + local % size[axis]);
        local /= size[axis];
        group /= groups[axis];
    }
    text_put(&text, axes > 1 ? ")" : "");
    return text_string(&text);
}

static const IrMemory *memory_of(const Machine *m, IrValue access) {
    return &m->function->memories.items[m->function->insts[access].access.memory];
}

static const char *element_of(const Machine *m, IrValue access, int64_t address) {
    const IrMemory *memory = memory_of(m, access);
    const Signature *signature = &m->function->unit->signature;
    int64_t size = m->function->insts[access].access.stride;
    if (memory->space == SPACE_BUFFER && memory->parameter < signature->parameter_count)
        size = signature->parameters[memory->parameter].type->size;
    return arena_format(m->arena, "%s[%lld]", memory->name,
                        (long long)(address / (size ? size : 1)));
}

static const char *verb_of(const Machine *m, IrValue access) {
    IrOp op = m->function->insts[access].op;
    return op == IR_LOAD ? "reads" : op == IR_STORE ? "writes" : "atomically updates";
}

static _Noreturn void fail(const Machine *m, IrValue at, const char *message) {
    Position position = m->function->insts[at].position;
    error_set(MOTIF_ERROR_KERNEL, "%s: kernel %s: %s", place_of(m, at),
              m->function->unit->signature.name, message);
    error_locate(position.file ? position.file->name : "", position.line, 0);
    arena_unwind(m->arena);
}

void machine_stray(const Machine *m, IrValue access, Item item, int64_t address) {
    fail(m, access,
         arena_format(m->arena, "%s %s %s, which is out of bounds or misaligned, with no check",
                      name_of(m, m->first_item + item), verb_of(m, access),
                      element_of(m, access, address)));
}

// An item that is not at a barrier counts as finished, so it must come to no later one.
void machine_barrier(Machine *m, IrValue barrier, Items active) {
    EACH_ITEM (item, active) {
        if (m->barriers_passed[item]++ == m->barriers)
            continue;
        fail(
            m, barrier,
            arena_format(m->arena,
                         "the work-items of a group reach barriers differently: %s waits here, but "
                         "was not at the barrier at %s when others of its group passed it",
                         name_of(m, m->first_item + item), place_of(m, m->barrier_missed[item])));
    }
    for (uint32_t item = 0; active.count < m->items && item < m->items; item++)
        if (m->barriers_passed[item] == m->barriers)
            m->barrier_missed[item] = barrier;
    m->barriers++;
    m->shared_barrier = ++m->time;
    if (m->function->insts[barrier].flags & IR_GLOBAL)
        m->buffer_barrier = m->time;
}

// Whether an earlier access is sure to have happened before anything that `item` does now.
static bool is_before(const Machine *m, Touch earlier, uint32_t item, bool shared) {
    if (earlier.item == item || earlier.time < m->fence || !earlier.time)
        return true;
    if (earlier.time < m->group_began)
        return shared;
    return earlier.time < (shared ? m->shared_barrier : m->buffer_barrier);
}

static void require_order(const Machine *m, Touch earlier, Touch now, uint64_t address) {
    const IrInst *insts = m->function->insts;
    if (is_before(m, earlier, now.item, memory_of(m, now.at)->space == SPACE_SHARED) ||
        (insts[earlier.at].op == IR_ATOMIC && insts[now.at].op == IR_ATOMIC))
        return;
    fail(m, now.at,
         arena_format(
             m->arena, "data race on %s: %s %s it here, and %s %s it at %s, %s",
             element_of(m, now.at, (int64_t)address), name_of(m, now.item), verb_of(m, now.at),
             name_of(m, earlier.item), verb_of(m, earlier.at), place_of(m, earlier.at),
             earlier.time < m->group_began ? "in another group" : "with no barrier between them"));
}

static void watch_cell(Machine *m, Cell *cell, Touch now, uint64_t address, bool changes) {
    const IrInst *inst = &m->function->insts[now.at];
    bool shared = memory_of(m, now.at)->space == SPACE_SHARED;
    bool stores =
        inst->op == IR_STORE ||
        (inst->op == IR_ATOMIC && (inst->imm == COMBINE_STORE || inst->imm == COMBINE_EXCHANGE));
    bool fresh = shared && cell->write.time < m->group_began;
    if (fresh && !stores)
        fail(m, now.at,
             arena_format(m->arena,
                          "%s %s the shared element %s, which nothing in its group has written",
                          name_of(m, now.item), verb_of(m, now.at),
                          element_of(m, now.at, (int64_t)address)));
    if (changes || !stores)
        require_order(m, cell->write, now, address);
    if (inst->op == IR_LOAD || (inst->op == IR_ATOMIC && inst->imm == COMBINE_LOAD)) {
        // Of two readers that may still race with a writer, at least one is another work-item.
        cell->reads[!is_before(m, cell->reads[0], now.item, shared)] = now;
        return;
    }
    for (size_t i = 0; changes && i < COUNT_OF(cell->reads); i++)
        require_order(m, cell->reads[i], now, address);
    cell->write = now;
}

void machine_watch(Machine *m, IrValue access, Item item, uint64_t address, bool changes) {
    const IrAccess *where = &m->function->insts[access].access;
    const Storage *storage = &m->storage[where->memory];
    Touch now = {m->time, m->first_item + item, access};
    for (uint64_t at = address; at < address + scalar_size(where->stored); at += storage->grain)
        watch_cell(m, &storage->cells[at / storage->grain], now, address, changes);
}
