// The interpreter behind the `check` device. It runs one group at a time, with its work-items in
// step: each instruction is done for all the items that reach it before the next begins.
#pragma once

#include "backend/backend.h"
#include "ir/ir.h"

// A work-item's number within its group.
typedef uint16_t Item;
enum { MOST_ITEMS = 1024 };

typedef struct {
    Item *items;
    uint32_t count;
} Items;

#define EACH_ITEM(item, active)                                                                    \
    for (uint32_t at_ = 0, item; at_ < (active).count && (item = (active).items[at_], true); at_++)

// One access, as the race detector remembers it.
typedef struct {
    uint32_t time; // 0 for none
    uint32_t item; // its number in the whole launch
    IrValue at;
} Touch;

typedef struct {
    Touch write, reads[2];
} Cell;

// A memory as the running group sees it.
typedef struct {
    char *data;
    uint64_t bytes;
    Cell *cells; // NULL if there can be no race; one for each `grain` bytes
    uint32_t grain;
} Storage;

typedef struct {
    Arena *arena;
    const IrFunction *function;
    const Command *command;
    uint32_t items;
    uint64_t **values; // for each instruction, the lanes of one item after another
    Items *subsets;    // for each construct, room for the items that take it
    Storage *storage;  // for each memory
    uint32_t group[3];
    uint32_t first_item; // the group's, within the launch
    uint64_t steps;

    // The clock moves on at each of these, so they part the accesses before from those after.
    uint32_t time, group_began, shared_barrier, buffer_barrier, fence;
    uint32_t barriers;         // how many the group has passed
    uint32_t *barriers_passed; // and each item
    IrValue *barrier_missed;   // the first that each item was not at
    void **blocks;             // for each memory, what to free
} Machine;

static inline uint64_t *lanes_of(const Machine *m, IrValue value, Item item) {
    return m->values[value] + (size_t)item * ir_lanes(m->function->insts[value].type);
}

// A scalar stands for every lane.
static inline uint64_t lane_of(const Machine *m, IrValue value, Item item, uint32_t lane) {
    return lanes_of(m, value, item)[ir_lanes(m->function->insts[value].type) > 1 ? lane : 0];
}

// interpret.c. `facts` gives each FACT instruction its offset among the uniforms.
void machine_run(Machine *m, const uint32_t *facts);

// memory.c
void machine_bind(Machine *m, const Artifact *artifact);
void machine_begin_group(Machine *m);
void machine_access(Machine *m, IrValue value, Items active);

// together.c
void machine_collective(Machine *m, IrValue value, Items active);

// faults.c. These fail the job with MOTIF_ERROR_KERNEL.
void machine_barrier(Machine *m, IrValue barrier, Items active);
// `changes` is false for a store of what the memory holds already.
void machine_watch(Machine *m, IrValue access, Item item, uint64_t address, bool changes);
_Noreturn void machine_stray(const Machine *m, IrValue access, Item item, int64_t address);
