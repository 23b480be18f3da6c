// Rebuilds indices, and the operands of the clamps within them, from their affine forms. What a
// loop leaves unchanged is computed before it. Other integer arithmetic stays as it was written.
#include "opt/transform.h"

#include "ir/rewrite.h"

#include <stdlib.h>

// In bytes. An index less such a constant still fits in an i32, for buffers that are this much
// below the limit.
enum { MAX_OFFSET = 1 << 20 };

typedef struct {
    Forms *forms;
    bool *wanted;
    bool moves_constants; // from indices to offsets
} Normaliser;

static bool is_rebuilt(const Normaliser *n, const IrFunction *f, IrValue value) {
    const IrInst *inst = &f->insts[value];
    return n->wanted[value] && inst->type == MOTIF_I32 && !ir_op_is(inst->op, TRAIT_LEAF) &&
           !affine_is_atom(n->forms, value);
}

static bool is_integer_test(const IrInst *inst) {
    return ir_ops[inst->op].rule == RULE_COMPARE || inst->op == IR_MIN || inst->op == IR_MAX;
}

static void find_wanted(Normaliser *n, const IrFunction *f) {
    bool *within = NEW_ARRAY(f->unit->arena, bool, f->count);
    for (IrValue value = f->count - 1; value; value--) {
        const IrInst *inst = &f->insts[value];
        if (ir_ops[inst->op].rule == RULE_ACCESS) {
            n->wanted[inst->args[ACCESS_INDEX]] = true;
            within[inst->args[ACCESS_INDEX]] = within[inst->args[ACCESS_PREDICATE]] = true;
        } else if (within[value] && ir_op_is(inst->op, TRAIT_PURE)) {
            for (uint32_t i = 0; i < inst->count; i++) {
                within[inst->args[i]] = true;
                n->wanted[inst->args[i]] |= is_integer_test(inst);
            }
        }
    }
}

static bool has_room(const IrFunction *f, IrAccess access) {
    const IrMemory *memory = &f->memories.items[access.memory];
    if (memory->space != SPACE_BUFFER)
        return true;
    Formula bytes = formula(&f->unit->formulas, FORMULA_BYTES, memory->parameter, 0);
    int64_t most = ((int64_t)INT32_MAX - 2 * MAX_OFFSET) * scalar_size(access.stored);
    return assume_if_true(f->unit, formula_with(&f->unit->formulas, FORMULA_LE, bytes, most));
}

static IrValue rebuild_access(IrRewriter *r, IrValue old) {
    const Normaliser *n = r->context;
    IrInst inst = ir_translate(r, old);
    IrValue index = ir_old(r, old)->args[ACCESS_INDEX];
    Affine form = affine_of(n->forms, index);
    int64_t offset = form.constant * inst.access.stride + inst.access.offset;
    if (form.constant && ir_old(r, index)->type == MOTIF_I32 && llabs(form.constant) < MAX_OFFSET &&
        llabs(offset) < MAX_OFFSET && has_room(r->from, inst.access)) {
        form.constant = 0;
        inst.access.offset = (int32_t)offset;
        r->b->hoist = true;
        ((IrValue *)inst.args)[ACCESS_INDEX] = affine_emit(r->b, form, r->map);
        r->b->hoist = false;
    }
    return ir_emit(r->b, inst);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const Normaliser *n = r->context;
    const IrInst *inst = ir_old(r, old);
    if (ir_ops[inst->op].rule == RULE_ACCESS && n->moves_constants)
        return rebuild_access(r, old);
    if (!is_rebuilt(n, r->from, old))
        return ir_copy(r, old);
    r->b->hoist = true;
    IrValue value = affine_emit(r->b, affine_of(n->forms, old), r->map);
    r->b->hoist = false;
    return value;
}

static IrFunction *rebuild(const IrFunction *function, bool moves_constants) {
    Normaliser n = {affine_analyse(function),
                    NEW_ARRAY(function->unit->arena, bool, function->count), moves_constants};
    find_wanted(&n, function);
    return ir_rewrite(function, visit, &n);
}

IrFunction *normalise_indices(IrFunction *function) {
    return rebuild(function, true);
}

IrFunction *simplify_indices(IrFunction *function) {
    return rebuild(function, false);
}
