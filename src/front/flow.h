// Turning break, continue and return into structured control flow.
//
// A jump sets the flag of everything that it leaves, and whatever follows is guarded by the
// innermost flag. Most jumps need no guard: when one side of an `if` always jumps, the rest of the
// block goes into its other side, and that IF stays open, or pending, to the end of the region. The
// flags are then never read, and vanish.
#pragma once

#include "front/memory.h"

// A function, a loop, one turn of a loop, or a switch.
typedef struct Exit {
    Jump jump; // the one that leads here
    struct Exit *outer;
    Value flag;     // whether it has been left; its type is NULL if nothing leaves it early
    uint32_t taken; // how many jumps have left it so far
    // For a loop that is a LOOP of the IR: its depth in blocks, and how many of those jumps have
    // been followed by a BREAK.
    uint32_t depth, broken;
    // What is certain to be assigned where it is left, counted from `mark`.
    uint32_t mark;
    bool arrived;
    VariableList assigned;
    bool jumped; // the same, of its jumps alone
    VariableList at_jumps;
} Exit;

// `jumps` are those within it.
void exit_open(Lowerer *l, Exit *exit, const Node *node, Jump jump, uint8_t jumps);
void exit_clear_flag(Lowerer *l, const Exit *exit);
// Notes that control reaches its end from here.
void exit_arrive(Lowerer *l, Exit *exit);
void exit_close(Lowerer *l, Exit *exit);
// Leaves the LOOP of the IR if a jump that has no BREAK yet was taken.
void exit_break(Lowerer *l, Exit *loop);

// Lowers statements, and closes the IFs that they leave pending.
void lower_region(Lowerer *l, Node *const *statements, uint32_t count);
void lower_loop(Lowerer *l, const Node *node);
void lower_for(Lowerer *l, const Node *node);
