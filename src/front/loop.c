// Loops. A Python `for` that nothing leaves early is a FOR of the IR, one over a tuple is unrolled,
// and every other loop is a LOOP.
#include "front/flow.h"
#include "front/sequence.h"

static void lower_turn(Lowerer *l, const Node *loop) {
    Exit turn;
    exit_open(l, &turn, loop, JUMP_CONTINUE, loop->b->jumps);
    lower_region(l, &loop->b, 1);
    if (l->w.reachable)
        exit_arrive(l, &turn);
    exit_close(l, &turn);
}

// Nothing that has left a loop runs another turn of it, so saying so keeps flags from being
// carried.
static void start_region(Lowerer *l, const Node *node, Exit *loop, bool is_counted) {
    ir_flag_construct(l->w.b, node->flags & FLAG_ROLLED   ? IR_ROLLED
                              : node->flags & FLAG_UNROLL ? IR_UNROLL
                                                          : 0);
    block_open(l);
    l->w.loops++;
    loop->depth = is_counted ? 0 : l->w.blocks.count;
    for (const Exit *exit = loop; exit; exit = exit->outer) {
        exit_clear_flag(l, exit);
        if (!(node->b->jumps & JUMP_RETURN) || exit->jump == JUMP_RETURN)
            break;
    }
}

static void end_region(Lowerer *l, const IrValue *next) {
    l->w.loops--;
    block_close(l);
    ir_end_loop(l->w.b, next, NULL);
}

static uint8_t leaving_jumps(const Node *loop) {
    return loop->b->jumps & (JUMP_BREAK | JUMP_RETURN);
}

static void test_condition(Lowerer *l, const Node *node, Exit *loop) {
    IrValue stops =
        node->a ? ir_unary(l->w.b, IR_NOT, lower_condition(l, node->a)) : ir_bool(l->w.b, false);
    if (!known_truth(l, stops))
        return;
    ir_break(l->w.b, stops, NULL, 0);
    exit_arrive(l, loop);
}

static void finish(Lowerer *l, Exit *loop, uint32_t taken) {
    if (!loop->arrived && !loop->taken)
        refuse(l, "this loop never ends; give it a condition or a break");
    exit_close(l, loop);
    l->w.at_breaks = loop->at_jumps;
    l->w.unguarded = l->w.exit->taken != taken;
}

void lower_loop(Lowerer *l, const Node *node) {
    uint32_t taken = l->w.exit->taken;
    Exit loop;
    exit_open(l, &loop, node, JUMP_BREAK, leaving_jumps(node));
    if (node->flags & FLAG_TEST_LAST && node->a && node->a->kind == NODE_INTEGER &&
        !node->a->integer) {
        lower_turn(l, node); // the `do { } while (0)` of macros
        if (l->w.reachable)
            exit_arrive(l, &loop);
        finish(l, &loop, taken);
        return;
    }
    ir_loop(l->w.b, NULL, 0, NULL);
    start_region(l, node, &loop, false);
    if (!(node->flags & FLAG_TEST_LAST))
        test_condition(l, node, &loop);
    lower_turn(l, node);
    exit_break(l, &loop);
    if (node->c)
        lower_region(l, &node->c, 1);
    if (node->flags & FLAG_TEST_LAST)
        test_condition(l, node, &loop);
    end_region(l, NULL);
    finish(l, &loop, taken);
}

static void lower_unrolled(Lowerer *l, const Node *node, const Sequence *sequence, Exit *loop) {
    uint64_t outer = l->w.frame->turn;
    for (uint32_t i = 0, count = sequence_known_length(l, sequence); i < count && l->w.reachable;
         i++) {
        bool guarded = loop->taken;
        if (guarded) {
            ir_if(l->w.b, ir_unary(l->w.b, IR_NOT, load(l, loop->flag).parts[0]));
            block_open(l);
        }
        l->w.frame->turn = turn_within(outer, node, i);
        lower_assignment_to(l, node->a, sequence_item(l, sequence, value_integer(i)));
        lower_turn(l, node);
        if (guarded) {
            block_close(l);
            ir_end_if(l->w.b, NULL, 0, NULL);
        }
    }
    l->w.frame->turn = outer;
}

static void lower_counted(Lowerer *l, const Node *node, const Sequence *sequence, Exit *loop) {
    IrBuilder *b = l->w.b;
    IrValue end = sequence->stop ? sequence->stop : sequence->count;
    IrValue counter =
        sequence->stop ? value_parts(l, sequence->start)[0] : ir_int(b, ir_type(b, end), 0);
    if (known_truth(l, ir_binary(b, IR_LT, counter, end)) != 1)
        exit_arrive(l, loop);
    bool is_for = !leaving_jumps(node) && ir_type(b, end) == MOTIF_I32;
    if (is_for)
        counter = ir_for(b, counter, end, NULL, 0, NULL);
    else
        ir_loop(b, &counter, 1, &counter);
    start_region(l, node, loop, is_for);
    if (!is_for)
        ir_break(b, ir_unary(b, IR_NOT, ir_binary(b, IR_LT, counter, end)), NULL, 0);
    Value turn = value_scalar(l, counter);
    lower_assignment_to(l, node->a, sequence->stop ? turn : sequence_item(l, sequence, turn));
    lower_turn(l, node);
    exit_break(l, loop);
    end_region(l, is_for ? NULL : &(IrValue){ir_with(b, IR_ADD, counter, 1)});
}

void lower_for(Lowerer *l, const Node *node) {
    Sequence sequence = lower_sequence(l, node->c);
    uint32_t taken = l->w.exit->taken;
    Exit loop;
    exit_open(l, &loop, node, JUMP_BREAK, leaving_jumps(node));
    if (sequence.unrolls)
        lower_unrolled(l, node, &sequence, &loop);
    else
        lower_counted(l, node, &sequence, &loop);
    if (l->w.reachable)
        exit_arrive(l, &loop);
    finish(l, &loop, taken);
}
