// OpenCL's atomics, fences and copies between address spaces.
#include "front/c/builtins.h"

static Value atomic(Lowerer *l, const Call *call) {
    // A compare-exchange takes the expected value first, and the new one last.
    return pointer_atomic(l, call->builtin->data, c_pointer_argument(l, call, 0),
                          call->args[call->count - 1], call->args[1]);
}

static Value atomic_subtract(Lowerer *l, const Call *call) {
    Value pointer = c_pointer_argument(l, call, 0);
    Value amount = value_convert(l, call->args[1], pointer.type->element);
    return pointer_atomic(l, COMBINE_ADD, pointer, value_unary(l, OPERATOR_NEGATE, amount), amount);
}

// `data` is whether it counts up.
static Value atomic_count(Lowerer *l, const Call *call) {
    Value amount = value_scalar(l, ir_i32(builder_of(l), call->builtin->data ? 1 : -1));
    return pointer_atomic(l, COMBINE_ADD, c_pointer_argument(l, call, 0), amount, amount);
}

static Value fence(Lowerer *l, const Call *call) {
    (void)call;
    ir_emit(builder_of(l), (IrInst){.op = IR_FENCE});
    return value_void();
}

static Value prefetch(Lowerer *l, const Call *call) {
    c_pointer_argument(l, call, 0);
    return value_void();
}

static IrValue int_argument(Lowerer *l, const Call *call, uint32_t number) {
    return value_parts(l, value_convert(l, call->args[number], type_scalar(l, MOTIF_I32)))[0];
}

// Gives the work-item's number within its group, and the group's size.
static IrValue place_in_group(Lowerer *l, IrValue *size) {
    IrBuilder *b = builder_of(l);
    IrValue place = ir_i32(b, 0);
    *size = ir_i32(b, 1);
    require_workgroup(l);
    for (uint32_t axis = 0; axis < 3; axis++) {
        place =
            ir_binary(b, IR_ADD, place, ir_binary(b, IR_MUL, *size, ir_id(b, IR_LOCAL_ID, axis)));
        Value side = builtin_call(l, "local_size", (Value[]){value_integer(axis)}, 1);
        *size = ir_binary(b, IR_MUL, *size, value_parts(l, side)[0]);
    }
    return place;
}

// The group's items share the elements out, and wait_group_events is a barrier. A stride applies to
// the side that is not in local memory.
static Value group_copy(Lowerer *l, const Call *call) {
    IrBuilder *b = builder_of(l);
    Value to = c_pointer_argument(l, call, 0), from = c_pointer_argument(l, call, 1);
    IrValue stride = call->count == 5 ? int_argument(l, call, 3) : ir_i32(b, 1);
    IrValue size, first = place_in_group(l, &size);
    IrValue left = ir_binary(b, IR_SUB, int_argument(l, call, 2), first);
    IrValue turns =
        ir_binary(b, IR_DIV, ir_binary(b, IR_ADD, left, ir_with(b, IR_SUB, size, 1)), size);
    IrValue turn = ir_for(b, ir_i32(b, 0), turns, NULL, 0, NULL);
    IrValue index = ir_binary(b, IR_ADD, first, ir_binary(b, IR_MUL, turn, size));
    Value near = value_scalar(l, index), far = value_scalar(l, ir_binary(b, IR_MUL, index, stride));
    bool gathers = to.type->space == ADDRESS_LOCAL;
    Value element = pointer_load(l, pointer_add(l, from, gathers ? far : near));
    pointer_store(l, pointer_add(l, to, gathers ? near : far),
                  value_convert(l, element, to.type->element));
    ir_end_loop(b, NULL, NULL);
    return call->args[call->count - 1];
}

const Builtin c_memory_builtins[] = {
    {"atomic_add", atomic, 2, 2, COMBINE_ADD},
    {"atomic_sub", atomic_subtract, 2, 2},
    {"atomic_inc", atomic_count, 1, 1, true},
    {"atomic_dec", atomic_count, 1, 1, false},
    {"atomic_min", atomic, 2, 2, COMBINE_MIN},
    {"atomic_max", atomic, 2, 2, COMBINE_MAX},
    {"atomic_and", atomic, 2, 2, COMBINE_AND},
    {"atomic_or", atomic, 2, 2, COMBINE_OR},
    {"atomic_xor", atomic, 2, 2, COMBINE_XOR},
    {"atomic_xchg", atomic, 2, 2, COMBINE_EXCHANGE},
    {"atomic_cmpxchg", atomic, 3, 3, COMBINE_COMPARE_EXCHANGE},
    {"mem_fence", fence, 1, 1},
    {"read_mem_fence", fence, 1, 1},
    {"write_mem_fence", fence, 1, 1},
    {"prefetch", prefetch, 2, 2},
    {"async_work_group_copy", group_copy, 4, 4},
    {"async_work_group_strided_copy", group_copy, 5, 5},
    {"printf", c_lower_printf, 1, ANY_COUNT},
    {NULL},
};
