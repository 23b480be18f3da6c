// OpenCL's work-item functions and barriers.
#include "front/c/builtins.h"

enum { AXES = 3, GLOBAL_MEM_FENCE = 2 };

static const char *const queries[] = {"global_id",   "local_id",   "group_id",
                                      "global_size", "local_size", "group_count"};

static IrValue along(Lowerer *l, const char *query, Integer axis) {
    return value_parts(l, builtin_call(l, query, (Value[]){value_integer(axis)}, 1))[0];
}

static Value as_size(Lowerer *l, IrValue x) {
    return value_scalar(l, ir_convert(builder_of(l), MOTIF_U32, x));
}

static Value query(Lowerer *l, const Call *call) {
    Value axis = value_convert(l, call->args[0], type_scalar(l, MOTIF_U32));
    return as_size(l, builtin_call(l, queries[call->builtin->data], &axis, 1).parts[0]);
}

// A launch has no offset.
static Value global_offset(Lowerer *l, const Call *call) {
    (void)call;
    return as_size(l, ir_i32(builder_of(l), 0));
}

// Trailing axes of one item do not count.
static Value work_dim(Lowerer *l, const Call *call) {
    (void)call;
    IrBuilder *b = builder_of(l);
    IrValue count = ir_i32(b, 1);
    for (int axis = 1; axis < AXES; axis++)
        count = ir_select(b, ir_with(b, IR_NE, along(l, "global_size", axis), 1),
                          ir_i32(b, axis + 1), count);
    return as_size(l, count);
}

static Value subgroup_query(Lowerer *l, const Call *call) {
    const char *name = call->builtin->data ? "subgroup_size" : "subgroup_lane";
    return as_size(l, value_parts(l, builtin_call(l, name, NULL, 0))[0]);
}

static Value barrier(Lowerer *l, const Call *call) {
    Integer flags;
    bool only_local = call->count == 1 && value_is_known_integer(l, call->args[0], &flags) &&
                      !(flags & GLOBAL_MEM_FENCE);
    require_workgroup(l);
    ir_barrier(builder_of(l), only_local ? 0 : IR_GLOBAL);
    return value_void();
}

const Builtin c_work_item_builtins[] = {
    {"get_global_id", query, 1, 1, 0},
    {"get_local_id", query, 1, 1, 1},
    {"get_group_id", query, 1, 1, 2},
    {"get_global_size", query, 1, 1, 3},
    {"get_local_size", query, 1, 1, 4},
    {"get_num_groups", query, 1, 1, 5},
    {"get_global_offset", global_offset, 1, 1},
    {"get_work_dim", work_dim, 0, 0},
    {"get_sub_group_local_id", subgroup_query, 0, 0, false},
    {"get_sub_group_size", subgroup_query, 0, 0, true},
    {"barrier", barrier, 0, 1},
    {"wait_group_events", barrier, 2, 2},
    {NULL},
};
