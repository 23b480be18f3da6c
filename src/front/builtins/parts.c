// Functions that work on each scalar of a number alone, and the pieces that both languages' are
// made from.
#include "front/builtin.h"

Value builtin_map_parts(Lowerer *l, const Call *call, const Type *type) {
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t part = 0; part < type->parts; part++) {
        IrValue operands[3] = {IR_NONE};
        for (uint32_t i = 0; i < call->count; i++)
            operands[i] = value_parts(l, call->args[i])[part];
        parts[part] = call->builtin->part(builder_of(l), operands);
    }
    motif_scalar scalar = ir_scalar(ir_type(builder_of(l), parts[0]));
    return scalar == MOTIF_BOOL ? value_from_truths(l, type, parts)
                                : value_of(l, type_like(l, type, scalar), parts);
}

bool part_is_float(const IrBuilder *b, IrValue x) {
    return scalar_is_float(ir_type(b, x));
}

IrValue part_like(IrBuilder *b, IrValue x, double value) {
    return part_is_float(b, x) ? ir_float(b, ir_type(b, x), value)
                               : ir_int(b, ir_type(b, x), (int64_t)value);
}

IrValue part_is_nan(IrBuilder *b, IrValue x) {
    return ir_binary(b, IR_NE, x, x);
}

IrValue part_top_bit(IrBuilder *b, IrValue x) {
    return ir_with(b, IR_LT, ir_bitcast(b, scalar_integer(scalar_size(ir_type(b, x)), true), x), 0);
}

IrValue part_extreme(IrBuilder *b, IrOp op, IrValue first, IrValue second) {
    if (ir_type(b, first) == MOTIF_BOOL)
        return ir_binary(b, op == IR_MIN ? IR_AND : IR_OR, first, second);
    if (!part_is_float(b, first))
        return ir_binary(b, op, first, second);
    IrValue beyond =
        op == IR_MIN ? ir_binary(b, IR_LT, second, first) : ir_binary(b, IR_LT, first, second);
    return ir_select(b, beyond, second, first);
}
