// The rules that every finished function keeps.
#include "ir/verify.h"

#include "base/file.h"
#include "base/setting.h"
#include "ir/text.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
    const IrFunction *function;
    const char *pass;
    IrValue value;
    const IrInst *inst;
} Verifier;

static void require(const Verifier *v, bool holds, const char *rule) {
    if (!holds)
        arena_fail(v->function->unit->arena, MOTIF_ERROR_INTERNAL,
                   "after %s, instruction %%%u (%s) breaks a rule of the IR: %s\n%s", v->pass,
                   v->value, ir_ops[v->inst->op].spelling, rule, ir_print(v->function));
}

static IrType type_of(const Verifier *v, IrValue value) {
    return v->function->insts[value].type;
}

static IrType operand(const Verifier *v, uint32_t number) {
    return type_of(v, v->inst->args[number]);
}

static bool is_visible(const Verifier *v, IrValue used) {
    const IrInst *insts = v->function->insts;
    IrValue parent = insts[used].parent;
    if (used == IR_NONE || used >= v->value)
        return false;
    return !parent || (ir_contains(v->function, parent, v->value) &&
                       (used > insts[parent].middle || v->value <= insts[parent].middle));
}

static void verify_operands(const Verifier *v) {
    const IrInst *inst = v->inst;
    int needed = ir_ops[inst->op].operands;
    require(v, needed < 0 || inst->count == (uint32_t)needed, "the number of operands");
    for (uint32_t i = 0; i < inst->count; i++) {
        require(v, is_visible(v, inst->args[i]), "an operand is defined in a region that is open");
        require(v, operand(v, i) != MOTIF_VOID || ir_op_is(inst->op, TRAIT_PROJECTION),
                "an operand has a value");
    }
}

static bool is_mask_for(IrType mask, IrType data) {
    return mask == MOTIF_BOOL || mask == ir_like(data, MOTIF_BOOL);
}

static void verify_conversion(const Verifier *v) {
    motif_scalar from = ir_scalar(operand(v, 0)), to = ir_scalar(v->inst->type);
    IrOp op = v->inst->op;
    require(v, to != MOTIF_VOID, "a conversion states its type");
    require(v, op != IR_BITCAST || scalar_size(from) == scalar_size(to),
            "a bitcast keeps the size");
    require(v, op != IR_HALF_PACK || from == MOTIF_F32, "half_pack takes an f32");
    require(v, op != IR_HALF_UNPACK || from == MOTIF_U32, "half_unpack takes a u32");
}

static void verify_access(const Verifier *v) {
    const IrInst *inst = v->inst;
    IrType index = operand(v, ACCESS_INDEX);
    require(v, inst->access.memory < v->function->memories.count, "the memory exists");
    require(v, ir_scalar(index) == MOTIF_I32, "the index is an i32");
    if (inst->op != IR_LOAD && inst->op != IR_STORE && inst->op != IR_ATOMIC)
        return;
    IrType data = inst->op == IR_LOAD ? inst->type : operand(v, ACCESS_VALUE);
    motif_scalar stored = inst->access.stored, scalar = ir_scalar(data);
    require(v, ir_lanes(index) == 1 || ir_lanes(index) == ir_lanes(data), "an index for each lane");
    require(v, is_mask_for(operand(v, ACCESS_PREDICATE), data), "the predicate suits the data");
    require(v,
            stored == scalar || (scalar_is_integer(stored) && scalar_is_integer(scalar) &&
                                 scalar_size(stored) < scalar_size(scalar)),
            "memory holds the value's type, or a narrower integer");
    require(v,
            inst->op == IR_LOAD ||
                v->function->memories.items[inst->access.memory].space != SPACE_TABLE,
            "a table is never written");
    if (inst->op == IR_ATOMIC) {
        require(v, inst->imm < COMBINE_COUNT, "the way of combining exists");
        require(v,
                inst->imm == COMBINE_COMPARE_EXCHANGE
                    ? inst->count == 4 && operand(v, ACCESS_EXPECTED) == data
                    : inst->count == 3,
                "only a compare-exchange has an expected value, of the value's type");
    }
}

// The operands from `first` on have the types of the `count` values from `values` on.
static void verify_handover(const Verifier *v, uint32_t first, IrValue values, uint32_t count) {
    require(v, v->inst->count == first + count, "as many values are handed over as are taken");
    for (uint32_t i = 0; i < count; i++)
        require(v, operand(v, first + i) == type_of(v, values + i),
                "a value that is handed over keeps its type");
}

static void verify_control(const Verifier *v) {
    const IrFunction *function = v->function;
    IrValue parent = v->inst->parent;
    const IrInst *construct = &function->insts[parent];
    IrOp op = v->inst->op;
    if (op == IR_IF || op == IR_BREAK)
        require(v, operand(v, 0) == MOTIF_BOOL, "the condition is one bool");
    if (op == IR_FOR)
        require(v, operand(v, FOR_BEGIN) == MOTIF_I32 && operand(v, FOR_END) == MOTIF_I32,
                "the bounds are i32");
    if (op == IR_BREAK)
        require(v, parent && construct->op == IR_LOOP, "a break stands directly in a loop");
    if (op == IR_BREAK || (op == IR_YIELD && parent && construct->op == IR_IF))
        verify_handover(v, op == IR_BREAK, ir_result_of(function, parent, 0),
                        ir_result_count(function, parent));
    else if (op == IR_YIELD && parent)
        verify_handover(v, 0, ir_carry_of(function, parent, 0), ir_carry_count(construct));
}

static void verify_report(const Verifier *v) {
    const IrUnit *unit = v->function->unit;
    require(v, v->inst->imm < unit->sites.count, "the site exists");
    if (v->inst->op == IR_BOUND) {
        require(v, scalar_is_integer(ir_scalar(operand(v, 0))), "the index is an integer");
        require(v, ir_scalar(operand(v, 1)) == MOTIF_I32, "the length is an i32");
        return;
    }
    const Site *site = &unit->sites.items[v->inst->imm];
    require(v, site->value_count == v->inst->count, "the site has as many values");
    for (uint32_t i = 0; i < site->value_count; i++)
        require(v, site->types[i] == operand(v, i), "the values have the site's types");
}

static void verify_special(const Verifier *v) {
    const IrInst *inst = v->inst;
    switch (inst->op) {
    case IR_FACT:
        require(v, inst->imm < v->function->unit->formulas.nodes.count, "the formula exists");
        break;
    case IR_GLOBAL_ID:
    case IR_LOCAL_ID:
    case IR_GROUP_ID: require(v, inst->imm < 3, "the axis exists"); break;
    case IR_BOUND:
    case IR_FAULT:
    case IR_PRINT: verify_report(v); break;
    case IR_SPLAT:
    case IR_PACK:
        require(v, ir_lanes(inst->type) <= IR_MAX_LANES, "a vector has at most 16 lanes");
        for (uint32_t i = 0; i < inst->count; i++)
            require(v, operand(v, i) == ir_scalar(inst->type), "the lanes are scalars of one type");
        break;
    case IR_EXTRACT:
    case IR_SUBGROUP_SHUFFLE: require(v, operand(v, 1) == MOTIF_I32, "the lane is an i32"); break;
    case IR_PERMUTE:
        require(v, operand(v, 0) == operand(v, 1) && scalar_is_integer(ir_scalar(operand(v, 2))),
                "two vectors of one type, and integer lanes");
        break;
    case IR_MASK_BITS:
    case IR_SUBGROUP_BALLOT:
        require(v, ir_scalar(operand(v, 0)) == MOTIF_BOOL, "the operand is a bool");
        break;
    default:
        if (ir_ops[inst->op].rule == RULE_SAME && ir_op_is(inst->op, TRAIT_CONVERGENT))
            require(v, inst->imm <= COMBINE_XOR, "the way of combining suits a reduction");
    }
}

static void verify_types(const Verifier *v) {
    const IrInst *inst = v->inst;
    IrRule rule = ir_ops[inst->op].rule;
    switch (rule) {
    case RULE_FREE:
    case RULE_INDEX: break;
    case RULE_CONTROL: verify_control(v); break;
    case RULE_CONVERT: verify_conversion(v); break;
    case RULE_ACCESS: verify_access(v); break;
    case RULE_SELECT:
        require(v, is_mask_for(operand(v, 0), inst->type), "the condition suits the values");
        require(v, operand(v, 1) == operand(v, 2), "the choices have one type");
        break;
    default:
        for (uint32_t i = 1; i < inst->count; i++)
            require(v, operand(v, i) == operand(v, 0), "the operands have one type");
        require(v, ir_rule_admits(rule, ir_scalar(operand(v, 0))), "the op exists for the type");
    }
}

void ir_verify(const IrFunction *function, const char *pass) {
    IR_EACH (value, function) {
        Verifier v = {function, pass, value, &function->insts[value]};
        verify_operands(&v);
        verify_types(&v);
        verify_special(&v);
    }
}

static void dump(const char *folder, const char *pass, const IrFunction *function) {
    static atomic_uint dumped;
    Arena *arena = function->unit->arena;
    const char *text = ir_print(function);
    const char *path = arena_format(arena, "%s/%05u-%s.ir", folder, dumped++, pass);
    arena_check(arena, file_replace(path, (Bytes){text, strlen(text)}));
}

IrFunction *ir_after(const char *pass, IrFunction *function) {
    const char *folder = setting("MOTIF_DUMP_DIR");
    if (folder)
        dump(folder, pass, function);
    if (setting("MOTIF_VERIFY"))
        ir_verify(function, pass);
    return function;
}
