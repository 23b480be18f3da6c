// What work-items know and do together: their ids, their arrays, barriers, atomics and collectives.
#include "front/memory.h"

#include "base/embedded.h"
#include "base/integer.h"
#include "front/stage.h"

#include <string.h>

enum { LARGEST_GROUP = 1024 };

typedef enum { GLOBAL_ID, GLOBAL_SIZE, LOCAL_ID, LOCAL_SIZE, GROUP_ID, GROUP_COUNT } Query;

static IrValue query_axis(Lowerer *l, Query query, uint32_t axis) {
    IrBuilder *b = l->w.b;
    FormulaTable *table = &b->unit->formulas;
    l->w.axes = (uint32_t)max_of(l->w.axes, axis + 1);
    l->asked_size |= query == GLOBAL_SIZE;
    if (query == GLOBAL_ID || query == LOCAL_ID || query == GROUP_ID)
        return ir_id(b,
                     query == GLOBAL_ID  ? IR_GLOBAL_ID
                     : query == LOCAL_ID ? IR_LOCAL_ID
                                         : IR_GROUP_ID,
                     axis);
    if (query == LOCAL_SIZE || !l->workgroup)
        return fact(l, query == LOCAL_SIZE ? FORMULA_LOCAL_SIZE : FORMULA_GRID, axis, 0);
    Formula size = formula(table, FORMULA_LOCAL_SIZE, axis, 0);
    Formula groups = formula_divide_up(table, formula(table, FORMULA_GRID, axis, 0), size);
    return ir_fact(b, MOTIF_I32,
                   query == GROUP_COUNT ? groups : formula(table, FORMULA_MUL, groups, size));
}

// Past the last axis an id is 0 and a size is 1, as OpenCL has it.
static Value lower_query(Lowerer *l, const Call *call) {
    Query query = call->builtin->data;
    stage_forbid(l, "grid; see vertex_id(), instance_id() and fragment_coord()");
    if (query >= LOCAL_ID)
        require_workgroup(l);
    Value axis = call->count ? call->args[0] : value_integer(0);
    Integer known;
    if (value_is_known_integer(l, axis, &known) && !(l->is_c && known > 2))
        return value_scalar(
            l, query_axis(l, query, (uint32_t)value_known_integer(l, axis, "an axis", 0, 2)));
    if (!type_is_integer(axis.type))
        refuse(l, "an axis is 0, 1 or 2, and not %s", type_text(l, axis.type));
    IrValue result =
        ir_i32(l->w.b, query == GLOBAL_SIZE || query == LOCAL_SIZE || query == GROUP_COUNT);
    for (uint32_t i = 0; i < 3; i++) {
        IrValue chosen = ir_with(l->w.b, IR_EQ, value_parts(l, axis)[0], i);
        result = known_truth(l, chosen) ? ir_select(l->w.b, chosen, query_axis(l, query, i), result)
                                        : result;
    }
    return value_scalar(l, result);
}

static Value lower_array(Lowerer *l, const Call *call) {
    IrSpace space = call->builtin->data;
    const Type *element = element_type(l, call->args[0]), *type = element;
    uint32_t rank = 1, shape[MOTIF_MAX_RANK];
    const Value *lengths = call->args[1].type->kind == TYPE_TUPLE
                               ? value_items(l, call->args[1], &rank)
                               : &call->args[1];
    if (!rank || rank > MOTIF_MAX_RANK)
        refuse(l, "an array has from 1 to %d axes", MOTIF_MAX_RANK);
    for (uint32_t axis = rank; axis--;) {
        shape[axis] =
            (uint32_t)value_known_integer(l, lengths[axis], "an array's length", 1, INT32_MAX);
        type = type_array(l, type, shape[axis]);
    }
    const char *name = l->w.assigning ? l->w.assigning : call->builtin->name;
    uint32_t storage = storage_for(l, slot_for(l, call->node, call->builtin), name, space, type);
    variables_note_renewal(l, storage);
    if (space == SPACE_PRIVATE)
        store_zeros(l, storage, type);
    return view_of_array(l, element, storage, shape, rank);
}

static Value lower_barrier(Lowerer *l, const Call *call) {
    (void)call;
    require_workgroup(l);
    ir_barrier(l->w.b, IR_GLOBAL);
    return value_void();
}

enum { ATOMIC_SUBTRACT = COMBINE_COUNT };

// The element, and how many arguments name it.
static Value atomic_place(Lowerer *l, const Call *call, uint32_t *used) {
    Value array = call->args[0];
    *used = array.type->kind == TYPE_POINTER ? 1 : 2;
    if (*used == 1)
        return pointer_target(l, array, value_integer(0));
    if (array.type->kind != TYPE_VIEW || call->count < 2)
        refuse(l, "%s() takes the buffer and the index apart, as in %s(counts, i, 1)", call->name,
               call->name);
    uint32_t count = 1;
    const Value *indices = call->args[1].type->kind == TYPE_SCALAR
                               ? &call->args[1]
                               : value_items(l, call->args[1], &count);
    Subscript *subscripts = NEW_ARRAY(l->arena, Subscript, count);
    for (uint32_t i = 0; i < count; i++)
        subscripts[i].index = indices[i];
    return view_subscript(l, array, subscripts, count);
}

static Value lower_atomic(Lowerer *l, const Call *call) {
    uint32_t used, combine = call->builtin->data;
    Value place = atomic_place(l, call, &used);
    if (call->count + 2 - used != call->builtin->most)
        refuse(l, "%s() takes %u arguments, but is given %u", call->name,
               call->builtin->most + used - 2, call->count);
    Value value = call->args[call->count - 1],
          expected = call->args[call->count > 1 ? call->count - 2 : 0];
    if (combine == ATOMIC_SUBTRACT && type_is_number(place.type)) {
        value = value_convert(l, value, place.type);
        value = value_unary(l, OPERATOR_NEGATE, value);
    }
    return reference_atomic(l, combine == ATOMIC_SUBTRACT ? COMBINE_ADD : combine, place, value,
                            expected);
}

static Value lower_subgroup_query(Lowerer *l, const Call *call) {
    require_workgroup(l);
    return value_scalar(l, ir_id(l->w.b, call->builtin->data, 0));
}

// Applies a convergent op to each scalar of a value.
static Value collective(Lowerer *l, IrInst inst, Value x, IrValue lane) {
    require_workgroup(l);
    x = value_harden(l, x);
    const IrValue *given = value_parts(l, x);
    IrValue *parts = new_parts(l, x.type->parts);
    for (uint32_t i = 0; i < x.type->parts; i++) {
        inst.type = ir_type(l->w.b, given[i]);
        inst.args = (IrValue[]){given[i], lane};
        inst.count = lane ? 2 : 1;
        parts[i] = ir_emit(l->w.b, inst);
    }
    return value_from_parts(l, x.type, parts);
}

static Value lower_shuffle(Lowerer *l, const Call *call) {
    TypeKind kind = call->args[0].type->kind;
    if (!type_is_integer(call->args[1].type) ||
        !(type_is_number(call->args[0].type) || (kind == TYPE_STRUCT && !l->escaped.target_count)))
        refuse(l, "%s() takes a number or a struct, and an integer lane", call->name);
    IrValue lane = value_cast(l, call->args[1], type_scalar(l, MOTIF_I32)).parts[0];
    return collective(l, (IrInst){.op = IR_SUBGROUP_SHUFFLE}, call->args[0], lane);
}

// The second argument chooses among the words of a subgroup that has more than 32 lanes.
static Value lower_ballot(Lowerer *l, const Call *call) {
    require_workgroup(l);
    uint64_t word =
        call->count > 1 ? value_known_integer(l, call->args[1], "the word of a ballot", 0, 3) : 0;
    IrValue truth = value_truth(l, call->args[0]);
    return value_scalar(
        l, ir_emit(
               l->w.b,
               (IrInst){.op = IR_SUBGROUP_BALLOT, .type = MOTIF_U32, IR_ARGS(truth), .imm = word}));
}

// COMBINE_COUNT for any other function.
static IrCombine combine_named(Lowerer *l, Value op) {
    static const struct {
        const char *name;
        IrCombine combine;
    } names[] = {{"sum", COMBINE_ADD},       {"add", COMBINE_ADD},
                 {"numpy.add", COMBINE_ADD}, {"numpy.multiply", COMBINE_MUL},
                 {"prod", COMBINE_MUL},      {"mul", COMBINE_MUL},
                 {"min", COMBINE_MIN},       {"fmin", COMBINE_MIN},
                 {"max", COMBINE_MAX},       {"fmax", COMBINE_MAX},
                 {"and", COMBINE_AND},       {"or", COMBINE_OR},
                 {"xor", COMBINE_XOR}};
    bool is_builtin = op.type->kind == TYPE_FUNCTION && op.function->builtin;
    const char *name = op.type->kind == TYPE_VOID     ? "sum"
                       : op.type->kind == TYPE_STRING ? op.string
                       : is_builtin                   ? op.function->builtin->name
                                                      : "";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i].name, name))
            return names[i].combine;
    if (op.type->kind == TYPE_FUNCTION)
        return COMBINE_COUNT;
    refuse(l, "the operation is \"sum\", \"prod\", \"min\", \"max\", \"and\", \"or\", \"xor\" or a "
              "function of two values");
}

// With the user's own function, which is written out in the kernel language.
static Value lower_custom_reduction(Lowerer *l, const Call *call) {
    IrOp op = call->builtin->data;
    bool of_group = op == IR_GROUP_REDUCE || op == IR_GROUP_SCAN;
    if (call->count > 2)
        refuse(l, "%s() needs a named operation here, such as \"sum\"", call->name);
    const uint32_t *size = l->options.local_size;
    Value args[4] = {
        value_harden(l, call->args[0]), call->args[1],
        value_integer(op == IR_GROUP_REDUCE || op == IR_SUBGROUP_REDUCE),
        value_integer(size[0] ? size[0] * max_of(size[1], 1) * max_of(size[2], 1) : LARGEST_GROUP)};
    Value function = library_function(l, embedded_text("front/builtins/combine.py.in"),
                                      of_group ? "group_combine" : "subgroup_combine");
    return call_value(l, function, call->node, args, NULL, of_group ? 4 : 3);
}

static Value lower_reduction(Lowerer *l, const Call *call) {
    IrCombine combine = combine_named(l, call->count > 1 ? call->args[1] : value_void());
    if (combine == COMBINE_COUNT)
        return lower_custom_reduction(l, call);
    bool exclusive = call->count > 2 && value_known_integer(l, call->args[2], "'exclusive'", 0, 1);
    const Type *type = values_unify(l, call->args, 1);
    if (scalar_is_float(type->scalar) && combine >= COMBINE_AND)
        refuse(l, "a bitwise operation needs integers, and is given %s", type_text(l, type));
    bool is_bool = type->scalar == MOTIF_BOOL;
    Value x = is_bool ? value_cast(l, call->args[0], type_like(l, type, MOTIF_I32)) : call->args[0];
    x = collective(
        l,
        (IrInst){.op = call->builtin->data, .flags = exclusive ? IR_EXCLUSIVE : 0, .imm = combine},
        x, IR_NONE);
    return is_bool && combine >= COMBINE_AND ? value_cast(l, x, type) : x;
}

const Builtin item_builtins[] = {
    {"global_id", lower_query, 0, 1, GLOBAL_ID, "axis"},
    {"global_size", lower_query, 0, 1, GLOBAL_SIZE, "axis"},
    {"local_id", lower_query, 0, 1, LOCAL_ID, "axis"},
    {"local_size", lower_query, 0, 1, LOCAL_SIZE, "axis"},
    {"group_id", lower_query, 0, 1, GROUP_ID, "axis"},
    {"group_count", lower_query, 0, 1, GROUP_COUNT, "axis"},
    {"shared", lower_array, 2, 2, SPACE_SHARED, "type shape"},
    {"private", lower_array, 2, 2, SPACE_PRIVATE, "type shape"},
    {"barrier", lower_barrier, 0, 0},
    {"atomic_add", lower_atomic, 2, 3, COMBINE_ADD, "buffer index value"},
    {"atomic_sub", lower_atomic, 2, 3, ATOMIC_SUBTRACT, "buffer index value"},
    {"atomic_min", lower_atomic, 2, 3, COMBINE_MIN, "buffer index value"},
    {"atomic_max", lower_atomic, 2, 3, COMBINE_MAX, "buffer index value"},
    {"atomic_and", lower_atomic, 2, 3, COMBINE_AND, "buffer index value"},
    {"atomic_or", lower_atomic, 2, 3, COMBINE_OR, "buffer index value"},
    {"atomic_xor", lower_atomic, 2, 3, COMBINE_XOR, "buffer index value"},
    {"atomic_exchange", lower_atomic, 2, 3, COMBINE_EXCHANGE, "buffer index value"},
    {"atomic_store", lower_atomic, 2, 3, COMBINE_EXCHANGE, "buffer index value"},
    {"atomic_compare_exchange", lower_atomic, 3, 4, COMBINE_COMPARE_EXCHANGE,
     "buffer index expected value"},
    {"atomic_load", lower_atomic, 1, 2, COMBINE_LOAD, "buffer index"},
    {"subgroup_size", lower_subgroup_query, 0, 0, IR_SUBGROUP_SIZE},
    {"subgroup_lane", lower_subgroup_query, 0, 0, IR_SUBGROUP_LANE},
    {"subgroup_shuffle", lower_shuffle, 2, 2, 0, "x lane"},
    {"subgroup_ballot", lower_ballot, 1, 2, 0, "condition word"},
    {"subgroup_reduce", lower_reduction, 1, 2, IR_SUBGROUP_REDUCE, "x op"},
    {"subgroup_scan", lower_reduction, 1, 3, IR_SUBGROUP_SCAN, "x op exclusive"},
    {"group_reduce", lower_reduction, 1, 2, IR_GROUP_REDUCE, "x op"},
    {"group_scan", lower_reduction, 1, 3, IR_GROUP_SCAN, "x op exclusive"},
    {NULL}};
