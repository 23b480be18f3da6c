// Finds built-in functions by name. The IR's own ops are among them, for the maths library.
#include "front/lowerer.h"

#include <string.h>

const Builtin *builtin_in(const Builtin *table, const char *name) {
    for (; table->name; table++)
        if (*table->name == *name && !strcmp(table->name, name))
            return table;
    return NULL;
}

const Builtin *builtin_among(const Builtin *const *tables, const char *name) {
    const Builtin *found = NULL;
    while (!found && *tables)
        found = builtin_in(*tables++, name);
    return found;
}

static Value lower_op(Lowerer *l, const Call *call) {
    IrOp op = call->builtin->data;
    if (op == IR_SELECT)
        return value_select(l, value_truth(l, call->args[0]), call->args[1], call->args[2]);
    if (op == IR_HALF_PACK || op == IR_HALF_UNPACK) {
        bool packs = op == IR_HALF_PACK;
        IrValue x =
            value_cast(l, call->args[0], type_scalar(l, packs ? MOTIF_F32 : MOTIF_U32)).parts[0];
        return value_scalar(
            l,
            ir_emit(l->w.b, (IrInst){.op = op, .type = packs ? MOTIF_U32 : MOTIF_F32, IR_ARGS(x)}));
    }
    IrRule rule = ir_ops[op].rule;
    if (op < IR_ADD || op > IR_LE || op == IR_CALL || op == IR_SAMPLE)
        refuse(l, "%s cannot be called", call->name);
    const Type *type = values_unify(l, call->args, call->count);
    if (!ir_rule_admits(rule, type->scalar) ||
        (ir_op_is(op, TRAIT_APPROXIMATE) && type->scalar != MOTIF_F32))
        refuse(l, "%s does not apply to %s", call->name, type_text(l, type));
    return value_map(l, op, call->args, call->count);
}

enum { ANY = 0 };
static const Builtin op_builtins[] = {
#define OP(name, spelling, operands, rule, traits)                                                 \
    {"__motif_" spelling, lower_op, operands, operands, IR_##name},
#include "ir/ops.def"
#undef OP
    {NULL}};

const Builtin *const builtin_tables[] = {item_builtins, maths_builtins, geometry_builtins,
                                         bit_builtins,  fold_builtins,  stage_builtins,
                                         tile_builtins, op_builtins,    NULL};

const Builtin *builtin_find(const char *name) {
    return builtin_among(builtin_tables, name);
}

Value builtin_call(Lowerer *l, const char *name, const Value *args, uint32_t count) {
    Value *copies = count ? arena_copy(l->arena, args, count * sizeof *args) : NULL;
    return call_value(l, value_function(l, (Function){.builtin = builtin_find(name), .name = name}),
                      NULL, copies, NULL, count);
}
