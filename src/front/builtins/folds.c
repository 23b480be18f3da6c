// Python's sum, min, max, any and all.
#include "front/lowerer.h"

// Keeps `first` unless `second` compares beyond it.
static Value extreme(Lowerer *l, const Call *call, Value first, Value second) {
    Operator beyond = call->builtin->data;
    if (value_is_literal(first) && value_is_literal(second))
        return known_truth(l, value_truth(l, value_binary(l, beyond, second, first))) ? second
                                                                                      : first;
    Value pair[] = {first, second};
    Value weak = deferred_call(l, &(Call){call->builtin, call->name, pair, 2, call->node}, false);
    if (weak.type)
        return weak;
    const Type *type = values_unify(l, pair, 2);
    IrValue *parts = new_parts(l, type->parts);
    for (uint32_t i = 0; i < type->parts; i++)
        parts[i] = part_extreme(l->w.b, beyond == OPERATOR_LESS ? IR_MIN : IR_MAX, pair[0].parts[i],
                                pair[1].parts[i]);
    return value_of(l, type, parts);
}

// Of several arguments, or of the items of one.
static Value lower_fold(Lowerer *l, const Call *call) {
    Operator op = call->builtin->data;
    bool is_extreme = op == OPERATOR_LESS || op == OPERATOR_GREATER,
         is_logical = op == OPERATOR_BIT_AND || op == OPERATOR_BIT_OR;
    uint32_t count = call->count;
    if (call->args[0].type->kind == TYPE_VIEW && count == 1 && !l->is_c) {
        Value function = value_function(
            l, (Function){.builtin = call->builtin, .name = call->name, .is_python = true});
        return call_written(l, call->node, "fold_buffer", (Value[]){function, call->args[0]}, 2);
    }
    bool spreads = (count == 1 || !is_extreme) && call->args[0].type->kind != TYPE_SCALAR;
    const Value *items = spreads ? value_items(l, call->args[0], &count) : call->args;
    if (is_extreme && !count)
        refuse(l, "%s() is given nothing to choose from", call->name);
    Value result = is_extreme   ? items[0]
                   : is_logical ? value_scalar(l, ir_bool(l->w.b, op == OPERATOR_BIT_AND))
                   : spreads && call->count > 1 ? call->args[1]
                                                : value_integer(0);
    for (uint32_t i = is_extreme; i < count; i++)
        result = is_extreme ? extreme(l, call, result, items[i])
                            : value_binary(l, op, result,
                                           is_logical ? value_scalar(l, value_truth(l, items[i]))
                                                      : items[i]);
    return result;
}

bool is_fold(Value callee) {
    return callee.type->kind == TYPE_FUNCTION && callee.function->builtin &&
           callee.function->builtin->lower == lower_fold && !callee.function->self;
}

const Builtin fold_builtins[] = {{"sum", lower_fold, 1, 2, OPERATOR_ADD, "items start"},
                                 {"min", lower_fold, 1, ANY_COUNT, OPERATOR_LESS},
                                 {"max", lower_fold, 1, ANY_COUNT, OPERATOR_GREATER},
                                 {"any", lower_fold, 1, 1, OPERATOR_BIT_OR},
                                 {"all", lower_fold, 1, 1, OPERATOR_BIT_AND},
                                 {NULL}};
