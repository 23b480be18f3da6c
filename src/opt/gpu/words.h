// Scalars of 8 and 16 bits travel as the fields of 32-bit words, lowest first.
#pragma once

#include "ir/builder.h"

static inline IrValue field_of_word(IrBuilder *b, IrValue word, uint32_t byte,
                                    motif_scalar scalar) {
    IrValue shifted = ir_tame(b, IR_SHR, word, ir_int(b, MOTIF_U32, 8 * byte));
    return ir_bitcast(b, scalar,
                      ir_convert(b, scalar_integer(scalar_size(scalar), false), shifted));
}

// The word's other fields are zero.
static inline IrValue word_of_field(IrBuilder *b, IrValue field, uint32_t byte) {
    motif_scalar bits = scalar_integer(scalar_size(ir_scalar(ir_type(b, field))), false);
    IrValue word = ir_convert(b, MOTIF_U32, ir_bitcast(b, bits, field));
    return ir_tame(b, IR_SHL, word, ir_int(b, MOTIF_U32, 8 * byte));
}
