// The op table, units, and ways around a finished function.
#include "ir/ir.h"

#include <math.h>
#include <string.h>

enum {
    ANY = -1,
    PURE = TRAIT_PURE,
    LEAF = TRAIT_LEAF | TRAIT_PURE,
    COMMUTES = TRAIT_COMMUTES,
    READS = TRAIT_READS,
    WRITES = TRAIT_WRITES,
    EFFECT = TRAIT_EFFECT,
    CONVERGENT = TRAIT_CONVERGENT,
    ORDERS = TRAIT_ORDERS,
    CONSTRUCT = TRAIT_CONSTRUCT,
    PROJECTION = TRAIT_PROJECTION,
    APPROXIMATE = TRAIT_APPROXIMATE,
    LOWERED = TRAIT_LOWERED
};

const IrOpInfo ir_ops[IR_OP_COUNT] = {
#define OP(name, spelling, operands, rule, traits) {spelling, operands, rule, traits},
#include "ir/ops.def"
#undef OP
};

bool ir_rule_admits(IrRule rule, motif_scalar scalar) {
    switch (rule) {
    case RULE_NUMBER: return scalar != MOTIF_BOOL;
    case RULE_INTEGER: return scalar_is_integer(scalar);
    case RULE_FLOAT: return scalar_is_float(scalar);
    case RULE_BITS: return !scalar_is_float(scalar);
    default: return true;
    }
}

const char *ir_type_name(Arena *arena, IrType type) {
    const char *name = scalar_name(ir_scalar(type));
    return ir_lanes(type) > 1 ? arena_format(arena, "%sx%u", name, ir_lanes(type)) : name;
}

IrUnit *ir_unit(Arena *arena, const char *name) {
    IrUnit *unit = NEW(arena, IrUnit);
    unit->arena = arena;
    unit->signature.name = arena_string(arena, name);
    unit->signature.formulas = formula_table(arena);
    unit->formulas = formula_table(arena);
    unit->condition = unit->preference = FORMULA_TRUE;
    unit->schedule_count = 1;
    unit->explanation.arena = arena;
    return unit;
}

IrUnit *ir_unit_copy(Arena *arena, const IrUnit *unit) {
    IrUnit *copy = ir_unit(arena, unit->signature.name);
    copy->signature = unit->signature;
    copy->options = unit->options;
    copy->position = unit->position;
    EACH (node, unit->formulas.nodes)
        formula_add_node(&copy->formulas, *node);
    EACH (site, unit->sites)
        PUSH(arena, copy->sites, *site);
    EACH (callee, unit->callees)
        PUSH(arena, copy->callees, *callee);
    copy->condition = unit->condition;
    return copy;
}

uint32_t ir_add_site(IrUnit *unit, Site site) {
    site.file = arena_string(unit->arena, site.file ? site.file : "");
    site.text = arena_string(unit->arena, site.text ? site.text : "");
    site.types = arena_copy(unit->arena, site.types, site.value_count * sizeof *site.types);
    PUSH(unit->arena, unit->sites, site);
    return unit->sites.count - 1;
}

const char *ir_callee(const IrUnit *unit, const IrInst *call) {
    return unit->callees.items[call->imm];
}

IrRegion ir_body(const IrFunction *function) {
    return (IrRegion){1, function->count - 1};
}

IrRegion ir_region(const IrFunction *function, IrValue construct) {
    const IrInst *inst = &function->insts[construct];
    return (IrRegion){construct + 1, inst->op == IR_IF ? inst->middle : inst->last};
}

IrRegion ir_else_region(const IrFunction *function, IrValue branch) {
    const IrInst *inst = &function->insts[branch];
    return (IrRegion){inst->middle + 1, inst->last};
}

uint32_t ir_carry_count(const IrInst *loop) {
    return loop->op == IR_FOR ? loop->count - FOR_INITIAL : loop->count;
}

const IrValue *ir_initial_values(const IrInst *loop) {
    return loop->op == IR_FOR ? loop->args + FOR_INITIAL : loop->args;
}

IrValue ir_counter_of(IrValue loop) {
    return loop + 1;
}

IrValue ir_carry_of(const IrFunction *function, IrValue loop, uint32_t number) {
    return loop + 1 + (function->insts[loop].op == IR_FOR) + number;
}

uint32_t ir_result_count(const IrFunction *function, IrValue producer) {
    const IrInst *results = &function->insts[ir_result_of(function, producer, 0)];
    uint32_t count = 0;
    while (results[count].op == IR_RESULT)
        count++;
    return count;
}

IrValue ir_result_of(const IrFunction *function, IrValue producer, uint32_t number) {
    return function->insts[producer].last + 1 + number;
}

bool ir_constant_of(const IrFunction *function, IrValue value, uint64_t *bits) {
    const IrInst *inst = &function->insts[value];
    if (value == IR_NONE || inst->op != IR_CONST)
        return false;
    if (bits)
        *bits = inst->imm;
    return true;
}

IrType ir_data_type(const IrFunction *function, const IrInst *access) {
    return access->op == IR_STORE ? function->insts[access->args[ACCESS_VALUE]].type : access->type;
}

bool ir_is_unguarded(const IrFunction *function, const IrInst *access) {
    uint64_t truth;
    return ir_constant_of(function, access->args[ACCESS_PREDICATE], &truth) && truth;
}

uint32_t ir_group_items(const IrFunction *function) {
    const uint32_t *size = function->layout.local_size;
    return size[0] * size[1] * size[2];
}

bool ir_has_op(const IrFunction *function, IrOp op) {
    IR_EACH (value, function)
        if (function->insts[value].op == op)
            return true;
    return false;
}

bool ir_orders_buffers(const IrFunction *function) {
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (inst->op == IR_FENCE || (inst->op == IR_BARRIER && inst->flags & IR_GLOBAL))
            return true;
    }
    return false;
}

bool ir_has_trait(const IrFunction *function, IrValue value, uint32_t traits) {
    for (IrValue at = value; at <= function->insts[value].last; at++) {
        IrOp op = function->insts[at].op;
        // What a construct yields, or how it ends, is no effect of the construct's.
        if (ir_op_is(op, traits) && (at == value || (op != IR_YIELD && op != IR_BREAK)))
            return true;
    }
    return false;
}

IrOp ir_combine_op(IrCombine combine) {
    static const IrOp ops[] = {IR_ADD, IR_MUL, IR_MIN, IR_MAX, IR_AND, IR_OR, IR_XOR};
    return ops[combine];
}

IrOp ir_combine_op_for(IrCombine combine, motif_scalar scalar) {
    IrOp op = ir_combine_op(combine);
    if (scalar != MOTIF_BOOL || op == IR_XOR)
        return op;
    return op == IR_ADD || op == IR_MAX || op == IR_OR ? IR_OR : IR_AND;
}

uint64_t ir_combine_identity(IrCombine combine, motif_scalar scalar) {
    bool real = scalar_is_float(scalar);
    switch (combine) {
    case COMBINE_MUL: return real ? float_to_bits(scalar, 1) : 1;
    case COMBINE_MIN: return real ? float_to_bits(scalar, INFINITY) : scalar_highest(scalar);
    case COMBINE_MAX: return real ? float_to_bits(scalar, -INFINITY) : scalar_lowest(scalar);
    case COMBINE_AND: return scalar_wrap(scalar, UINT64_MAX);
    default: return 0;
    }
}

const char *ir_combine_spelling(IrCombine combine) {
    static const char *const spellings[COMBINE_COUNT] = {
        "add",  "mul",  "min", "max", "and", "or", "xor", "exchange", "compare_exchange",
        "load", "store"};
    return spellings[combine];
}
