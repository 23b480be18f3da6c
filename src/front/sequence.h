// What Python's `for` statements and comprehensions run over.
#pragma once

#include "front/memory.h"

typedef struct Sequence {
    enum { SEQUENCE_RANGE, SEQUENCE_VIEW, SEQUENCE_ITEMS, SEQUENCE_ZIP, SEQUENCE_REVERSED } kind;
    IrValue count; // an i32, or for a range of wider integers a u64; IR_NONE if it has no end
    bool unrolls;
    Value start, step; // a range's; the first is also the view or the tuple
    IrValue stop;      // of a range of i32 in steps of 1
    const struct Sequence *inner;
    uint32_t inner_count;
} Sequence;

Sequence lower_sequence(Lowerer *l, const Node *node);
Value sequence_item(Lowerer *l, const Sequence *sequence, Value turn);
// Refuses one that is only known at run time.
uint32_t sequence_known_length(Lowerer *l, const Sequence *sequence);
// The Frame's `turn` for one turn of an unrolled loop.
uint64_t turn_within(uint64_t outer, const Node *loop, uint32_t turn);

// Whether it is range, zip, reversed or enumerate, which outside a `for` give a tuple.
bool makes_sequence(Value callee);
Value lower_sequence_call(Lowerer *l, const Node *node, Value callee);
Value lower_generator(Lowerer *l, const Node *node);
// A call such as max(f(k) for k in range(n)), which takes a sequence of any length.
Value lower_folded_generator(Lowerer *l, const Node *call, Value fold);
