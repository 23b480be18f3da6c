// Fusing a product into the sum that alone uses it. A product with other uses stays apart, so that
// they all see one value.
#include "opt/passes.h"

#include "ir/rewrite.h"

static bool is_fusable(const IrInst *inst) {
    motif_scalar scalar = ir_scalar(inst->type);
    return (scalar == MOTIF_F32 || scalar == MOTIF_F64) && !(inst->flags & IR_PRECISE);
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const IrInst *sum = ir_old(r, old);
    if ((sum->op != IR_ADD && sum->op != IR_SUB) || !is_fusable(sum))
        return ir_copy(r, old);
    // In a chain of sums the later product is on the right.
    for (int side = 1; side >= 0; side--) {
        const IrInst *product = ir_old(r, sum->args[side]);
        if (product->op != IR_MUL || product->uses > 1 || !is_fusable(product))
            continue;
        IrValue x = r->map[product->args[0]], y = r->map[product->args[1]];
        IrValue addend = ir_operand(r, old, !side);
        if (sum->op == IR_SUB && side)
            y = ir_unary(r->b, IR_NEG, y);
        else if (sum->op == IR_SUB)
            addend = ir_unary(r->b, IR_NEG, addend);
        return ir_fma(r->b, x, y, addend);
    }
    return ir_copy(r, old);
}

IrFunction *fuse_multiply_add(IrFunction *function) {
    const IrUnit *unit = function->unit;
    if (unit->options.math == MOTIF_MATH_EXACT || !(unit->target.features & HAS_FMA) ||
        !ir_has_op(function, IR_MUL))
        return function;
    return ir_rewrite(function, visit, NULL);
}
