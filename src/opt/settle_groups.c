// The local size becomes a constant of the variant, and so do the sizes of shared arrays that are
// given at launch.
#include "opt/passes.h"

#include "base/integer.h"
#include "ir/assume.h"
#include "ir/rewrite.h"
#include "opt/collectives.h"

// What a shared array that is sized at launch gets when there is no launch to go by.
enum { USUAL_LOCAL_BYTES = 4096 };
enum { LINE = 64 }; // no target pads a shared array to more

static bool fits(const Target *target, const uint32_t *size) {
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] > target->max_local_size[axis])
            return false;
    return (uint64_t)size[0] * size[1] * size[2] <= target->max_group_items;
}

void usual_local_size(const IrUnit *unit, uint32_t *size) {
    static const uint32_t usual[3][3] = {{256, 1, 1}, {16, 16, 1}, {8, 8, 4}};
    const uint32_t *start = usual[min_of(max_of(unit->signature.axes, 1), 3) - 1];
    for (int axis = 0; axis < 3; axis++)
        size[axis] = start[axis];
    for (int axis = 2; axis >= 0; axis--)
        while (size[axis] > 1 && !fits(&unit->target, size))
            size[axis] /= 2;
}

static void choose_local_size(IrUnit *unit, uint32_t *size) {
    bool given = unit->sample && unit->sample->local_size[0];
    const uint32_t *stated = unit->signature.local_size;
    if (given || stated[0])
        for (int axis = 0; axis < 3; axis++)
            size[axis] = max_of(given ? unit->sample->local_size[axis] : stated[axis], 1);
    else if (unit->signature.workgroup)
        usual_local_size(unit, size);
    if (!fits(&unit->target, size))
        arena_fail(unit->arena, MOTIF_ERROR_VALUE,
                   "%s: a group of %u x %u x %u work-items is too large for this device, which "
                   "takes %u in all, and at most %u x %u x %u",
                   unit->signature.name, size[0], size[1], size[2], unit->target.max_group_items,
                   unit->target.max_local_size[0], unit->target.max_local_size[1],
                   unit->target.max_local_size[2]);
}

// The variant serves launches that state its size, and those that state none if they would get it.
static void require_local_size(IrUnit *unit, const uint32_t *size) {
    FormulaTable *table = &unit->formulas;
    Formula stated = FORMULA_TRUE, first = formula(table, FORMULA_LOCAL_SIZE, 0, 0);
    for (uint32_t axis = 0; axis < 3; axis++) {
        Formula fact =
            formula_with(table, FORMULA_MAX, formula(table, FORMULA_LOCAL_SIZE, axis, 0), axis > 0);
        stated =
            formula(table, FORMULA_AND, stated, formula_with(table, FORMULA_EQ, fact, size[axis]));
    }
    Formula unstated = formula(table, FORMULA_EQ, first, FORMULA_FALSE);
    if (!unit->sample)
        ir_require(unit, formula(table, FORMULA_OR, unstated, stated));
    else
        ir_require(unit, unit->sample->local_size[0] ? stated : unstated);
}

static Formula given_bytes(IrUnit *unit, const IrMemory *memory) {
    return formula(&unit->formulas, FORMULA_BYTES, memory->parameter, 0);
}

static int64_t least_bytes(IrUnit *unit, const IrMemory *memory) {
    int64_t given = ir_sample(unit, given_bytes(unit, memory), USUAL_LOCAL_BYTES);
    return round_up(min_of(max_of(given, 1), INT32_MAX), 16);
}

// What the device has left when each array is as small as the launch allows.
static int64_t spare_bytes(const IrFunction *function, uint32_t items) {
    IrUnit *unit = function->unit;
    int64_t spare = unit->target.max_shared_bytes - collective_bytes(function, items);
    EACH (memory, function->memories)
        if (memory->space == SPACE_SHARED)
            spare -= round_up(memory->bytes ? memory->bytes : least_bytes(unit, memory), LINE);
    return max_of(spare, 0) / LINE * LINE;
}

// Bounds checks use the launch's exact size, so one variant serves every size up to its own. It has
// some room to grow, where the device can spare that.
static void settle_shared(IrUnit *unit, IrMemory *memory, int64_t *spare) {
    Formula bytes = given_bytes(unit, memory);
    int64_t least = least_bytes(unit, memory);
    int64_t step = max_of((int64_t)power_of_two_above((uint64_t)least) / 16, 16);
    int64_t room = min_of(round_up(least, step) - least, *spare);
    *spare -= round_up(room, LINE);
    memory->bytes = (uint32_t)(least + room);
    ir_require(unit, formula_with(&unit->formulas, FORMULA_LE, bytes, memory->bytes));
    if (unit->sample)
        ir_prefer(unit, formula_with(&unit->formulas, FORMULA_LE, bytes, memory->bytes / 2), false);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    const Formula *settled = r->context;
    if (inst->op == IR_FACT)
        return ir_fact(r->b, inst->type, settled[inst->imm]);
    if (inst->op == IR_LOCAL_ID && r->b->function->layout.local_size[inst->imm] == 1)
        return ir_i32(r->b, 0);
    return ir_copy(r, old);
}

// For each formula, the same with the local size in place of its facts.
static Formula *substitute(IrUnit *unit, const uint32_t *size) {
    uint32_t count = unit->formulas.nodes.count;
    Formula *settled = NEW_ARRAY(unit->arena, Formula, count);
    for (Formula f = 0; f < count; f++) {
        FormulaNode node = unit->formulas.nodes.items[f];
        Formula *operands[] = {&node.a, &node.b, &node.c};
        for (uint32_t i = 0; i < formula_operand_count(node.op) && i < COUNT_OF(operands); i++)
            *operands[i] = settled[*operands[i]];
        settled[f] = node.op == FORMULA_LOCAL_SIZE ? formula_constant(&unit->formulas, size[node.a])
                                                   : formula_add_node(&unit->formulas, node);
    }
    return settled;
}

IrFunction *settle_groups(IrFunction *function) {
    IrUnit *unit = function->unit;
    IrBuilder *b = ir_builder_like(function);
    uint32_t *size = b->function->layout.local_size;
    choose_local_size(unit, size);
    IrRewriter r = ir_rewriter(function, b, visit, substitute(unit, size));
    require_local_size(unit, size);
    int64_t spare = spare_bytes(function, ir_group_items(b->function));
    EACH (memory, b->function->memories)
        if (memory->space == SPACE_SHARED && !memory->bytes)
            settle_shared(unit, memory, &spare);
    ir_rewrite_region(&r, ir_body(function));
    return ir_finish(b, NULL, 0);
}
