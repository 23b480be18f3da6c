// Inlines the maths library: for calls, and for the float ops that the target lacks. Under
// math="fast" it puts the hardware's approximations in place of exact ops instead.
#include "opt/passes.h"

#include "base/map.h"
#include "ir/rewrite.h"

#include <string.h>

typedef struct {
    const IrUnit *unit; // the kernel's; helpers have units of their own
    HelperFinder *find;
    void *context;
    Map lowered; // each helper, to the same with its own calls and ops lowered
} Lowering;

typedef struct {
    const IrValue *args;
    uint32_t lanes;
} Widening;

static IrValue widen(IrRewriter *r, IrValue old) {
    const Widening *w = r->context;
    const IrInst *inst = ir_old(r, old);
    if (inst->op == IR_PARAM)
        return w->args[inst->imm];
    if (inst->op != IR_IF) {
        IrInst wide = ir_translate(r, old);
        wide.type = ir_vector(ir_scalar(inst->type), w->lanes);
        return ir_emit(r->b, wide);
    }
    IrValue *results = ir_rewrite_region(r, ir_region(r->from, old));
    const IrValue *otherwise = ir_rewrite_region(r, ir_else_region(r->from, old));
    for (uint32_t i = 0; i < ir_result_count(r->from, old); i++)
        results[i] = ir_select(r->b, ir_operand(r, old, 0), results[i], otherwise[i]);
    ir_map_results(r, old, results);
    return IR_NONE;
}

static IrValue inline_each_lane(IrBuilder *b, const IrFunction *helper, const IrValue *args,
                                uint32_t count, uint32_t lanes) {
    IrValue results[IR_MAX_LANES], *scalars = NEW_ARRAY(b->arena, IrValue, count);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        for (uint32_t i = 0; i < count; i++)
            scalars[i] = ir_extract(b, args[i], lane);
        results[lane] = ir_inline(b, helper, scalars)[0];
    }
    return ir_pack(b, results, lanes);
}

static IrValue inline_helper(IrBuilder *b, const IrFunction *helper, const IrValue *args,
                             uint32_t count) {
    uint32_t lanes = ir_lanes(ir_type(b, args[0]));
    if (lanes == 1)
        return ir_inline(b, helper, args)[0];
    if (ir_has_op(helper, IR_LOOP) || ir_has_op(helper, IR_FOR) || ir_has_op(helper, IR_LOAD))
        return inline_each_lane(b, helper, args, count, lanes);
    IrRewriter r = ir_rewriter(helper, b, widen, &(Widening){args, lanes});
    return ir_rewrite_region(&r, ir_body(helper))[0];
}

static IrFunction *lower(const IrFunction *function, Lowering *lowering);

static const IrFunction *find_helper(Lowering *lowering, const char *name, const IrType *types,
                                     uint32_t count) {
    const IrFunction *helper = lowering->find(lowering->context, name, types, count);
    if (!helper)
        return NULL;
    const MapValue *known = map_find(&lowering->lowered, (const void *)&helper, sizeof helper);
    if (known)
        return known->pointer;
    IrFunction *lowered = lower(helper, lowering);
    map_insert(lowering->unit->arena, &lowering->lowered, (const void *)&helper, sizeof helper)
        ->pointer = lowered;
    return lowered;
}

// The library has no functions of 16-bit floats: those go through f32.
static IrValue call_library(IrRewriter *r, IrValue old, const char *name) {
    const IrInst *inst = ir_old(r, old);
    IrValue *args = ir_map_values(r, inst->args, inst->count);
    IrType *types = NEW_ARRAY(r->b->arena, IrType, inst->count);
    for (uint32_t i = 0; i < inst->count; i++) {
        if (scalar_is_short_float(ir_scalar(ir_type(r->b, args[i]))))
            args[i] = ir_convert(r->b, MOTIF_F32, args[i]);
        types[i] = ir_scalar(ir_type(r->b, args[i]));
    }
    const IrFunction *helper = find_helper(r->context, name, types, inst->count);
    if (!helper && inst->op != IR_CALL)
        return ir_copy(r, old);
    IrType type =
        scalar_is_short_float(ir_scalar(inst->type)) ? ir_like(inst->type, MOTIF_F32) : inst->type;
    uint8_t flags = r->b->flags;
    r->b->flags |= IR_PRECISE;
    IrValue result = helper ? inline_helper(r->b, helper, args, inst->count)
                            : ir_call(r->b, type, name, args, inst->count);
    r->b->flags = flags;
    return ir_convert(r->b, ir_scalar(inst->type), result);
}

// An f16 op is left until lower_narrow has made it an f32 one.
static bool target_lacks(const IrUnit *unit, const IrInst *inst) {
    motif_scalar scalar = ir_scalar(inst->type);
    uint32_t lacking = ~unit->target.features;
    if (inst->op == IR_HALF_PACK || inst->op == IR_HALF_UNPACK)
        return lacking & HAS_HALF_CONVERT;
    if (scalar != MOTIF_F32 && scalar != MOTIF_F64)
        return false;
    if (inst->op == IR_DIV || inst->op == IR_SQRT)
        return lacking & (scalar == MOTIF_F32 ? HAS_EXACT_DIVIDE : HAS_EXACT_DIVIDE_64);
    return inst->op == IR_FMA && lacking & HAS_FMA;
}

// The approximate op that may stand for an instruction, or else its own.
static IrOp approximation(const IrUnit *unit, const IrFunction *function, const IrInst *inst) {
    motif_math math = unit->options.math;
    if (ir_scalar(inst->type) != MOTIF_F32 || math == MOTIF_MATH_EXACT)
        return inst->op;
    if (inst->op == IR_CALL && strcmp(ir_callee(function->unit, inst), "rsqrt") == 0)
        return IR_FAST_RSQRT;
    if (math == MOTIF_MATH_FAST && (inst->op == IR_DIV || inst->op == IR_SQRT))
        return inst->op == IR_DIV ? IR_FAST_DIV : IR_FAST_SQRT;
    return inst->op;
}

static IrValue visit(IrRewriter *r, IrValue old) {
    const IrUnit *unit = ((const Lowering *)r->context)->unit;
    const IrInst *inst = ir_old(r, old);
    IrOp op = approximation(unit, r->from, inst);
    if (op != inst->op)
        return ir_emit(r->b,
                       (IrInst){.op = op, .count = inst->count, .args = ir_translate(r, old).args});
    if (op == IR_CALL)
        return call_library(r, old, ir_callee(r->from->unit, inst));
    if (!target_lacks(unit, inst))
        return ir_copy(r, old);
    if (op != IR_FMA || unit->options.math != MOTIF_MATH_FAST)
        return call_library(r, old, ir_ops[op].spelling);
    IrValue product = ir_binary(r->b, IR_MUL, ir_operand(r, old, 0), ir_operand(r, old, 1));
    return ir_binary(r->b, IR_ADD, product, ir_operand(r, old, 2));
}

static IrFunction *lower(const IrFunction *function, Lowering *lowering) {
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        if (inst->op == IR_CALL || target_lacks(lowering->unit, inst) ||
            approximation(lowering->unit, function, inst) != inst->op)
            return ir_rewrite(function, visit, lowering);
    }
    return (IrFunction *)function;
}

IrFunction *lower_maths(IrFunction *function, HelperFinder *find, void *context) {
    return lower(function, &(Lowering){function->unit, find, context});
}
