// Runs the walk until what it learns is settled, keeps its place and its limits, and reports its
// errors.
#include "front/stage.h"

#include "base/integer.h"

enum {
    MAX_NOTES = 8,
    FAILURE_STEPS = 256 // what writing a message counts as
};

Lowerer *lowerer_new(Arena *arena, const Module *module) {
    Lowerer *l = NEW(arena, Lowerer);
    l->arena = arena;
    l->module = l->top.module = module;

    PUSH(arena, l->storages, (Storage){.description.name = "a null pointer"});
    return l;
}

IrBuilder *builder_of(Lowerer *l) {
    return l->w.b;
}

void refuse(Lowerer *l, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_with(l->arena, format, arguments);
    va_end(arguments);
    Text notes = {.arena = l->arena};
    uint32_t count = 0;
    for (const Frame *frame = l->w.frame; frame && count < MAX_NOTES; frame = frame->caller) {
        if (!frame->function || !frame->function->name || !frame->called_at.file)
            continue;
        text_put(&notes, count++ ? "\n" : "");
        diagnostic_write(
            &notes, frame->called_at, "note",
            arena_format(l->arena, "in %s(), called from here", frame->function->name));
    }
    diagnostic_fail(l->arena, l->w.at, message, text_string(&notes));
}

typedef struct {
    Lowerer *l;
    void (*step)(Lowerer *l, void *context);
    void *context;
} Attempt;

static void run_attempt(Arena *arena, void *context) {
    (void)arena;
    Attempt *attempt = context;
    attempt->step(attempt->l, attempt->context);
}

bool lowerer_attempt(Lowerer *l, void (*step)(Lowerer *l, void *context), void *context) {
    Walk before = l->w;
    motif_status status = arena_run(l->arena, run_attempt, &(Attempt){l, step, context});
    if (status == MOTIF_OK)
        return true;
    if (status != MOTIF_ERROR_COMPILE || l->w.steps > MAX_WALK_STEPS)
        arena_unwind(l->arena);
    l->w.steps += FAILURE_STEPS;
    frame_switch(l, before.frame);
    l->w.depth = before.depth;
    l->w.searches = before.searches;
    walk_move(l, before.at);
    return false;
}

// A variable that has only ever been given Python numbers is an int or a float, or a double if it
// meets one. The doubles are settled first, since what is assigned to them then meets one too.
static void harden_slots(Lowerer *l, motif_scalar real) {
    EACH (each, l->all_slots) {
        Slot *slot = *each;
        if (!slot->type || (real == MOTIF_F64 && slot->met_double != l->walks))
            continue;
        const Type *hard = type_harden_as(l, slot->type, real);
        l->w.changed |= hard != slot->type;
        slot->type = hard;
    }
}

void walk_until_settled(Lowerer *l, const char *name, void (*walk)(Lowerer *l, void *context),
                        void *context) {
    for (uint64_t steps = 0;; steps += l->w.steps) {
        IrUnit *unit = ir_unit(l->arena, name);
        unit->options = l->options;
        l->w = (Walk){.b = ir_builder(unit), .at = l->w.at, .reachable = true};
        frame_switch(
            l, arena_copy(l->arena, &(Frame){.namespace = namespace_of_module(l)}, sizeof(Frame)));
        if (++l->walks > MAX_WALKS || steps > 4 * (uint64_t)MAX_WALK_STEPS)
            refuse(l, "the types of the variables take too long to settle; give them first values "
                      "of their final types, as in 's = 0.0'");
        // An error may only be due to a type that this walk has since corrected.
        if (!lowerer_attempt(l, walk, context) && !l->w.changed)
            arena_unwind(l->arena);
        if (!l->w.changed)
            harden_slots(l, MOTIF_F64);
        if (!l->w.changed)
            harden_slots(l, MOTIF_F32);
        if (!l->w.changed)
            return;
    }
}

void frame_switch(Lowerer *l, Frame *frame) {
    const Module *module = frame->namespace->module;
    l->w.frame = frame;
    l->is_c = module && module->language == MOTIF_LANGUAGE_C;
}

Slot *slot_for(Lowerer *l, const void *key, const void *detail) {
    const uint64_t place[] = {l->w.frame->instance, l->w.frame->turn, (uintptr_t)key,
                              (uintptr_t)detail};
    MapValue *found = map_insert(l->arena, &l->slots, place, sizeof place);
    if (!found->pointer) {
        Slot *slot = found->pointer = NEW(l->arena, Slot);
        PUSH(l->arena, l->all_slots, slot);
        slot->number = l->all_slots.count;
    }
    return found->pointer;
}

void walk_move(Lowerer *l, Position at) {
    if (at.file && *at.file->name) // text that spells a captured value has no place of its own
        l->w.at = l->w.b->position = at;
}

Position walk_enter(Lowerer *l, const Node *node) {
    Position outer = l->w.at;
    walk_move(l, node->at);
    if (++l->w.depth > MAX_WALK_DEPTH)
        refuse(l, "with calls and constants written out, this is nested more than %d deep",
               MAX_WALK_DEPTH);
    if (++l->w.steps > MAX_WALK_STEPS)
        refuse(l,
               "with its calls inlined, the kernel is past the limit of %d operations; use loops "
               "in place of repeated calls",
               MAX_WALK_STEPS);
    return outer;
}

void walk_leave(Lowerer *l, Position outer) {
    l->w.depth--;
    walk_move(l, outer);
}

void block_open(Lowerer *l) {
    PUSH(l->arena, l->w.blocks, ++l->w.block_count);
}

void block_close(Lowerer *l) {
    l->w.blocks.count--;
}

IrValue fact(Lowerer *l, FormulaOp op, uint32_t a, uint32_t b) {
    return ir_fact(l->w.b, MOTIF_I32, formula(&l->w.b->unit->formulas, op, a, b));
}

int known_truth(Lowerer *l, IrValue truth) {
    uint64_t bits;
    return ir_is_constant(l->w.b, truth, &bits) ? bits != 0 : -1;
}

void require_workgroup(Lowerer *l) {
    if (l->w.unevaluated)
        return;
    stage_forbid(l, "workgroup, and so no shared memory, barriers or subgroups");
    l->w.changed |= !l->workgroup && l->asked_size;
    l->workgroup = true;
}
