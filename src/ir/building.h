// What the builder's own files share. While a function is built its values are numbered in order of
// creation, and each region is a linked list of them. A construct joins its parent's list when it
// ends, so that whatever is hoisted out of it comes first.
#pragma once

#include "ir/builder.h"

typedef uint32_t RegionId;
enum { REGION_LEAVES, REGION_BODY };

typedef struct {
    IrValue first, last;
    IrValue construct;
    IrValue yield;
    uint32_t depth; // how many constructs were open around it
    bool open;
} Region;

// What the builder knows of a value, beside its instruction.
typedef struct {
    RegionId region;
    IrValue next;
    IrValue same_as;   // of a carried value that turned out never to change
    RegionId known_in; // a condition's value is `truth` while this region is open
    bool truth;
    RegionId regions[2]; // a construct's
} Node;

// A construct that is still open.
typedef struct {
    IrValue construct;
    RegionId region;
    IrValue loop;        // the innermost open loop: this construct, or one around it
    IrValue first_carry; // the rest follow it
    const IrValue *exit; // what the latest break gave
    uint32_t exit_count;
    bool breaks; // some break may be taken
} Frame;

typedef struct BuilderState {
    LIST(IrInst) insts;
    LIST(Node) nodes;
    LIST(Region) regions;
    LIST(Frame) frames; // the first stands for the function itself

    IrValue *numbered; // a hash table of the values that can be used again
    uint32_t numbered_count, numbered_capacity;

    // A load is good until its memory may have changed. These are the last instructions that
    // wrote each memory, that wrote a buffer that may overlap others, and that ordered memory.
    LIST(IrValue) last_write;
    IrValue last_overlapping_write, last_ordering;
} BuilderState;

// Makes an instruction that is in no region yet. The operands are copied.
IrValue building_add(IrBuilder *b, const IrInst *inst);
void building_link(IrBuilder *b, RegionId id, IrValue value);
RegionId building_open(IrBuilder *b, IrValue construct);
// The constant that an open branch makes of a condition, or else the value itself.
IrValue building_known(IrBuilder *b, IrValue value);

// Returns a simpler value that the instruction is equal to, or IR_NONE. It may also put the
// instruction in its canonical form, and for that its operands are a writable array.
IrValue building_fold(IrBuilder *b, IrInst *inst, IrValue *args);
