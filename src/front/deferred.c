// Python numbers that are only known at run time: `0.1 if c else 0.2`, `WEIGHTS[k]`, and arithmetic
// on those. Like a literal, each takes the type of what it meets, so nothing is built until then.
// Otherwise a kernel of doubles would get them rounded to f32.
//
// A variable in memory cannot wait. While its type is still weak it is read as one of these, which
// finds out whether it meets a double, and so whether it has to be one.
#include "front/lowerer.h"

#include "base/integer.h"

// Past either of these a number is computed at once, as an int or a float.
enum { MAX_DEFERRED_DEPTH = 16, MAX_DEFERRED_WEIGHT = MAX_TUPLE_VALUES };

typedef struct Deferred {
    enum {
        DEFERRED_CHOICE,
        DEFERRED_ITEM,
        DEFERRED_ARITHMETIC,
        DEFERRED_CALL,
        DEFERRED_VARIABLE
    } kind;
    Value x, y;        // the sides or the operands; an item's tuple is x
    IrValue condition; // for an item, whether its index is in range
    IrValue index;
    Operator op;
    Call call;
    Slot *slot;             // of the variable, whose value is x
    uint32_t depth, weight; // of all that has to be built for it
} Deferred;

static Value defer(Lowerer *l, const Type *type, Deferred deferred, const Value *inputs,
                   uint32_t count) {
    for (const Value *input = inputs; input < inputs + count; input++) {
        const Deferred *inner = input->deferred;
        deferred.depth = (uint32_t)max_of(deferred.depth, inner ? inner->depth + 1 : 1);
        deferred.weight += inner ? inner->weight + 1 : 1;
        if (deferred.depth > MAX_DEFERRED_DEPTH || deferred.weight > MAX_DEFERRED_WEIGHT)
            return (Value){0};
    }
    return (Value){type, .deferred = arena_copy(l->arena, &deferred, sizeof deferred)};
}

Value deferred_choice(Lowerer *l, const Type *type, IrValue condition, Value then,
                      Value otherwise) {
    if (!type->weak || then.parts || otherwise.parts)
        return (Value){0};
    return defer(l, type, (Deferred){DEFERRED_CHOICE, then, otherwise, condition},
                 (Value[]){then, otherwise}, 2);
}

Value deferred_item(Lowerer *l, const Type *type, Value tuple, IrValue index, IrValue valid) {
    if (!type->weak)
        return (Value){0};
    return defer(l, type, (Deferred){DEFERRED_ITEM, tuple, .condition = valid, .index = index},
                 tuple.items, tuple.type->length);
}

Value deferred_arithmetic(Lowerer *l, const Type *type, Operator op, Value x, Value y) {
    if (type != type_weak(true) || (!x.deferred && !y.deferred))
        return (Value){0};
    return defer(l, type, (Deferred){DEFERRED_ARITHMETIC, x, y, .op = op}, (Value[]){x, y}, 2);
}

Value deferred_call(Lowerer *l, const Call *call, bool makes_floats) {
    bool waits = false;
    for (const Value *arg = call->args; arg < call->args + call->count; arg++) {
        if (!arg->deferred && !value_is_literal(*arg))
            return (Value){0};
        waits |= arg->deferred != NULL;
        makes_floats |= scalar_is_float(arg->type->scalar);
    }
    if (!waits || !makes_floats)
        return (Value){0};
    Deferred deferred = {DEFERRED_CALL, .call = *call};
    deferred.call.args = arena_copy(l->arena, call->args, call->count * sizeof *call->args);
    return defer(l, type_weak(true), deferred, call->args, call->count);
}

Value deferred_variable(Lowerer *l, Slot *slot, Value value) {
    if (value.type == type_weak(true))
        return defer(l, value.type, (Deferred){DEFERRED_VARIABLE, value, .slot = slot}, &value, 1);
    if (value.type->kind != TYPE_TUPLE)
        return value;
    Value *items = NEW_ARRAY(l->arena, Value, value.type->length);
    for (uint32_t i = 0; i < value.type->length; i++)
        items[i] = deferred_variable(l, slot, value.items[i]);
    return (Value){value.type, .items = items};
}

static IrValue build_float(Lowerer *l, const Deferred *deferred, const Type *type) {
    if (deferred->kind == DEFERRED_CALL) {
        Call call = deferred->call;
        call.args = NEW_ARRAY(l->arena, Value, call.count);
        for (uint32_t i = 0; i < call.count; i++)
            call.args[i] = value_cast(l, deferred->call.args[i], type);
        return call.builtin->lower(l, &call).parts[0];
    }
    IrValue x = value_cast(l, deferred->x, type).parts[0];
    if (deferred->kind == DEFERRED_VARIABLE) {
        if (type->scalar == MOTIF_F64)
            deferred->slot->met_double = l->walks;
        return x;
    }
    return deferred->op == OPERATOR_NEGATE
               ? ir_unary(l->w.b, IR_NEG, x)
               : scalar_arithmetic(l, deferred->op, x, value_cast(l, deferred->y, type).parts[0]);
}

IrValue deferred_build(Lowerer *l, const Deferred *deferred, const Type *to) {
    const Type *type = to->weak ? to : type_scalar(l, to->scalar);
    l->w.steps++;
    if (deferred->kind >= DEFERRED_ARITHMETIC) {
        const Type *working = type_scalar(l, to->scalar == MOTIF_F64 ? MOTIF_F64 : MOTIF_F32);
        return ir_convert(l->w.b, to->scalar, build_float(l, deferred, working));
    }
    if (deferred->kind == DEFERRED_ITEM)
        return item_as(l, deferred->x, type, deferred->index, deferred->condition).parts[0];
    IrValue then = value_cast(l, deferred->x, type).parts[0];
    return ir_select(l->w.b, deferred->condition, then, value_cast(l, deferred->y, type).parts[0]);
}
