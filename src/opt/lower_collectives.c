// Group reductions and scans become subgroup operations joined through shared memory. Without
// subgroups, or where the order of rounding must be the same on every device, they use shared
// memory alone.
#include "opt/passes.h"

#include "base/integer.h"
#include "ir/rewrite.h"
#include "opt/collectives.h"
#include "opt/variance.h"

typedef struct {
    Variances variances;
    uint32_t items;
    bool whole_subgroups; // a group is so many full subgroups, in the order of its items
    int64_t spare_bytes; // of shared memory, beyond what the kernel's own group operations may take
    uint32_t lender;     // 1 + a shared array that has a word, or 0
    uint32_t scratch[2][MOTIF_SCALAR_COUNT]; // 1 + the memory for each way and type
} Lowering;

// One operation's access to its shared memory.
typedef struct {
    IrBuilder *b;
    IrCombine combine;
    IrType type;
    IrAccess slots;
    IrValue item;
} Exchange;

static IrValue item_number(IrBuilder *b) {
    const uint32_t *size = b->function->layout.local_size;
    IrValue number = ir_i32(b, 0);
    for (int axis = 2; axis >= 0; axis--)
        if (size[axis] > 1)
            number = ir_binary(b, IR_ADD, ir_with(b, IR_MUL, number, size[axis]),
                               ir_id(b, IR_LOCAL_ID, (uint32_t)axis));
    return number;
}

static IrValue identity_of(const Exchange *e) {
    return build_identity(e->b, e->combine, e->type);
}

static IrValue read_or_identity(const Exchange *e, IrValue slot, IrValue present) {
    return ir_select(e->b, present, ir_load(e->b, e->type, e->slots, slot, present),
                     identity_of(e));
}

static void write_and_wait(const Exchange *e, IrValue slot, IrValue predicate, IrValue x) {
    ir_store(e->b, e->slots, slot, predicate, x);
    ir_barrier(e->b, 0);
}

static IrValue across_lanes(const Exchange *e, IrOp op, uint8_t flags, IrValue x) {
    return build_subgroup_op(e->b, (IrInst){op, flags, IR_ARGS(x), e->combine}, true);
}

static IrValue from_lane(const Exchange *e, IrValue x, IrValue lane) {
    return build_subgroup_op(e->b, (IrInst){IR_SUBGROUP_SHUFFLE, IR_ARGS(x, lane)}, true);
}

// Each subgroup leaves its total in a slot, and then every subgroup combines the slots it needs.
static IrValue through_subgroups(const Exchange *e, const IrInst *inst, uint32_t count) {
    IrBuilder *b = e->b;
    uint32_t width = b->unit->target.subgroup_size;
    bool scans = inst->op == IR_GROUP_SCAN;
    IrValue lane = ir_id(b, IR_SUBGROUP_LANE, 0),
            own = ir_with(b, IR_SHR, e->item, __builtin_ctz(width));
    IrValue x = across_lanes(e, scans ? IR_SUBGROUP_SCAN : IR_SUBGROUP_REDUCE, 0, inst->args[0]);
    IrValue total = x;
    if (inst->flags & IR_EXCLUSIVE)
        x = ir_select(b, ir_with(b, IR_EQ, lane, 0), identity_of(e),
                      from_lane(e, x, ir_with(b, IR_SUB, lane, 1)));
    if (count == 1)
        return x;
    write_and_wait(e, own, ir_with(b, IR_EQ, lane, width - 1), total);
    for (uint32_t first = 0; first < count; first += width) {
        IrValue slot = ir_with(b, IR_ADD, lane, first);
        IrValue part =
            read_or_identity(e, slot, ir_binary(b, IR_LT, slot, scans ? own : ir_i32(b, count)));
        total = first ? build_combine(b, e->combine, total, part) : part;
    }
    total = across_lanes(e, IR_SUBGROUP_REDUCE, 0, total);
    return scans ? build_combine(b, e->combine, total, x) : total;
}

static IrValue reduce_in_memory(const Exchange *e, IrValue x, uint32_t items) {
    IrBuilder *b = e->b;
    write_and_wait(e, e->item, IR_NONE, x);
    for (uint32_t left = items, half; left > 1; left = half) {
        half = (uint32_t)power_of_two_above(left) / 2;
        IrValue paired = ir_with(b, IR_LT, e->item, left - half);
        IrValue other = ir_load(b, e->type, e->slots, ir_with(b, IR_ADD, e->item, half), paired);
        x = ir_select(b, paired, build_combine(b, e->combine, x, other), x);
        write_and_wait(e, e->item, paired, x);
    }
    return ir_load(b, e->type, e->slots, ir_i32(b, 0), IR_NONE);
}

// In each round the upper half of every block takes in the last value of the lower half, which that
// round does not write.
static IrValue scan_in_memory(const Exchange *e, IrValue x, uint32_t items, bool exclusive) {
    IrBuilder *b = e->b;
    write_and_wait(e, e->item, IR_NONE, x);
    for (int64_t half = 1; half < items; half *= 2) {
        IrValue upper = ir_with(b, IR_NE, ir_with(b, IR_AND, e->item, half), 0);
        IrValue slot = ir_with(b, IR_SUB, ir_with(b, IR_AND, e->item, -half), 1);
        x = ir_select(b, upper,
                      build_combine(b, e->combine, ir_load(b, e->type, e->slots, slot, upper), x),
                      x);
        write_and_wait(e, e->item, upper, x);
    }
    if (!exclusive)
        return x;
    return read_or_identity(e, ir_with(b, IR_SUB, e->item, 1), ir_with(b, IR_NE, e->item, 0));
}

// Whether any item's `x` holds, with no memory of its own: a word of one of the kernel's arrays is
// set aside meanwhile. The kernel's own accesses cannot meet this, since the whole group is here.
static IrValue any_in_borrowed_word(IrBuilder *b, uint32_t memory, IrValue x) {
    IrAccess word = {memory, 4, 0, MOTIF_U32};
    IrValue at = ir_i32(b, 0), leads = ir_with(b, IR_EQ, item_number(b), 0);
    ir_barrier(b, 0);
    IrValue saved = ir_load(b, MOTIF_U32, word, at, leads);
    ir_store(b, word, at, leads, ir_int(b, MOTIF_U32, 0));
    ir_barrier(b, 0);
    ir_atomic(b, COMBINE_OR, word, at, x, ir_int(b, MOTIF_U32, 1), IR_NONE);
    ir_barrier(b, 0);
    IrValue any = ir_with(b, IR_NE, ir_load(b, MOTIF_U32, word, at, IR_NONE), 0);
    ir_barrier(b, 0);
    ir_store(b, word, at, leads, saved);
    ir_barrier(b, 0);
    return any;
}

static bool order_matters(const IrBuilder *b, const IrInst *inst) {
    return b->unit->options.math == MOTIF_MATH_EXACT && scalar_is_float(ir_scalar(inst->type)) &&
           (inst->imm == COMBINE_ADD || inst->imm == COMBINE_MUL);
}

static IrValue build_group_op(IrBuilder *b, Lowering *l, const IrInst *inst) {
    motif_scalar scalar = ir_scalar(inst->type);
    bool lanes = l->whole_subgroups && !order_matters(b, inst);
    uint32_t count = lanes ? l->items / b->unit->target.subgroup_size : l->items;
    // converge_groups() adds such operations to kernels that may have left no room for any.
    bool asks_any = inst->op == IR_GROUP_REDUCE && scalar == MOTIF_BOOL && inst->imm == COMBINE_OR;
    if (asks_any && count > 1 && round_up(count, 16) > l->spare_bytes && l->lender)
        return any_in_borrowed_word(b, l->lender - 1, inst->args[0]);
    uint32_t *memory = &l->scratch[lanes][scalar];
    if (!*memory)
        *memory = 1 + ir_add_memory(b, (IrMemory){"exchange", SPACE_SHARED, scalar,
                                                  .bytes = count * scalar_size(scalar)});
    Exchange e = {b, inst->imm, inst->type, ir_elements(b, *memory - 1), item_number(b)};
    IrValue result = lanes ? through_subgroups(&e, inst, count)
                     : inst->op == IR_GROUP_REDUCE
                         ? reduce_in_memory(&e, inst->args[0], count)
                         : scan_in_memory(&e, inst->args[0], count, inst->flags & IR_EXCLUSIVE);
    // The next operation may use the same slots.
    if (!lanes || count > 1)
        ir_barrier(b, 0);
    return result;
}

int64_t collective_bytes(const IrFunction *function, uint32_t items) {
    bool any = ir_has_op(function, IR_GROUP_REDUCE) || ir_has_op(function, IR_GROUP_SCAN);
    return any ? 16 * (int64_t)items : 0;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    Lowering *l = r->context;
    if (!is_collective(ir_old(r, old)->op))
        return ir_copy(r, old);
    IrInst inst = ir_translate(r, old);
    if (inst.op == IR_GROUP_REDUCE || inst.op == IR_GROUP_SCAN)
        return build_group_op(r->b, l, &inst);
    bool together = !(l->variances.control[old] & VARIES_IN_GROUP);
    return build_subgroup_op(r->b, inst, l->whole_subgroups && together);
}

static void survey_shared(Lowering *l, const IrFunction *function) {
    l->spare_bytes = function->unit->target.max_shared_bytes - collective_bytes(function, l->items);
    for (uint32_t i = function->memories.count; i-- > 0;) {
        const IrMemory *memory = &function->memories.items[i];
        if (memory->space != SPACE_SHARED || !(memory->read || memory->written))
            continue;
        l->spare_bytes -= round_up(memory->bytes, 16) + memory->alignment;
        l->lender = memory->bytes >= 4 ? i + 1 : l->lender;
    }
}

IrFunction *lower_collectives(IrFunction *function) {
    const Target *target = &function->unit->target;
    const IrFunction *original = function;
    function = converge_groups(function);
    IR_EACH (value, function) {
        if (!is_collective(function->insts[value].op))
            continue;
        // Some drivers start a new subgroup with each row of a group.
        uint32_t run =
            target->format == CODE_PTX ? ir_group_items(function) : function->layout.local_size[0];
        Lowering l = {variance_analyse(function), ir_group_items(function),
                      target->features & HAS_SUBGROUPS && run % target->subgroup_size == 0};
        survey_shared(&l, original);
        return ir_rewrite(function, visit, &l);
    }
    return function;
}
