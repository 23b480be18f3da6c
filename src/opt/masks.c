#include "opt/masks.h"

IrValue copy_predicated(IrRewriter *r, IrValue old, IrValue mask) {
    IrInst access = ir_translate(r, old);
    IrValue *predicate = (IrValue *)&access.args[ACCESS_PREDICATE];
    *predicate = ir_binary(r->b, IR_AND, *predicate, mask);
    return ir_emit(r->b, access);
}

static IrValue *zeros_like(IrRewriter *r, IrValue first, uint32_t count) {
    IrValue *zeros = NEW_ARRAY(r->b->arena, IrValue, count);
    for (uint32_t i = 0; i < count; i++)
        zeros[i] = ir_bits(r->b, ir_old(r, first + i)->type, 0);
    return zeros;
}

IrValue copy_in_branch(IrRewriter *r, IrValue old, IrValue mask) {
    bool construct = ir_op_is(ir_old(r, old)->op, TRAIT_CONSTRUCT);
    IrValue first = construct ? ir_result_of(r->from, old, 0) : old;
    uint32_t count = construct ? ir_result_count(r->from, old) : ir_old(r, old)->type != MOTIF_VOID;
    ir_if(r->b, mask);
    r->map[old] = ir_copy(r, old);
    ir_else(r->b, &r->map[first], count);
    ir_end_if(r->b, zeros_like(r, first, count), count, &r->map[first]);
    return r->map[old];
}

IrValue *zero_results(IrRewriter *r, IrValue construct) {
    return zeros_like(r, ir_result_of(r->from, construct, 0), ir_result_count(r->from, construct));
}
