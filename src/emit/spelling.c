#include "emit/spelling.h"

static bool in_set(uint32_t set, IrType type) {
    uint32_t other_shape = ir_lanes(type) > 1 ? T_SCALARS_ONLY : T_VECTORS_ONLY;
    return set >> ir_scalar(type) & 1 && !(set & other_shape);
}

const char *spelling_find(const Spelling *rows, const IrInst *inst, IrType from) {
    for (const Spelling *row = rows; row->pattern; row++)
        if (row->op == inst->op && in_set(row->types, inst->type) &&
            (!row->from || in_set(row->from, from)) &&
            (!row->combines || row->combines >> inst->imm & 1) &&
            (inst->flags & row->flags) == row->flags)
            return row->pattern;
    return NULL;
}
