// An access's address is a multiple of its scalar's size, but its stride and offset need not be: a
// word may be read through a pointer to bytes. Code that counts in scalars restates it first.
#pragma once

#include "ir/assume.h"
#include "ir/builder.h"

static inline bool is_counted_in(IrAccess access, uint32_t size) {
    return access.stride % size == 0 && access.offset % (int32_t)size == 0;
}

// Gives an access a stride of `size` bytes, which its address is known to be a multiple of, and
// returns the index that goes with it.
static inline IrValue restate_address(IrBuilder *b, IrAccess *access, IrValue index,
                                      uint32_t size) {
    uint32_t unit = size;
    while (!is_counted_in(*access, unit))
        unit /= 2;
    const IrMemory *memory = &b->function->memories.items[access->memory];
    // Units that are smaller than the result's are counted without a sign, so twice as far.
    if (memory->space == SPACE_BUFFER && access->stride > unit)
        ir_require_countable(b->unit, memory, FORMULA_FALSE, unit < size ? 2 * unit : unit);
    index = ir_with(b, IR_MUL, index, access->stride / unit);
    access->stride = size;
    if (unit == size)
        return index;
    IrValue units =
        ir_bitcast(b, MOTIF_U32, ir_with(b, IR_ADD, index, access->offset / (int32_t)unit));
    access->offset = 0;
    IrValue shift = ir_int(b, ir_type(b, units), __builtin_ctz(size / unit));
    return ir_bitcast(b, MOTIF_I32, ir_tame(b, IR_SHR, units, shift));
}
