// Keeps images as images in GLSL that people read, or use in another engine. An access's index is a
// sum of coordinates times strides, so each coordinate can be taken back out of it. The access then
// has the coordinates as its index, x first, and the channels in their own type.
#include "compile/as_written.h"

#include "base/image.h"
#include "ir/rewrite.h"

enum { CHANNELS = 4, MAX_DEPTH = 16 };

static FormulaNode fact_of(const IrFunction *function, const IrInst *inst) {
    return inst->op == IR_FACT ? function->unit->formulas.nodes.items[inst->imm] : (FormulaNode){0};
}

static bool is_image_access(const IrFunction *function, const IrInst *inst) {
    return ir_ops[inst->op].rule == RULE_ACCESS &&
           function->memories.items[inst->access.memory].image;
}

// Whether a value is such a sum.
static bool is_position(const IrFunction *function, IrValue value, uint32_t parameter, int depth) {
    const IrInst *inst = &function->insts[value];
    FormulaNode fact = fact_of(function, inst);
    if (fact.op == FORMULA_STRIDE || fact.op == FORMULA_ORIGIN)
        return fact.a == parameter;
    if (depth == MAX_DEPTH || (inst->op != IR_ADD && inst->op != IR_SUB && inst->op != IR_MUL))
        return false;
    bool left = is_position(function, inst->args[0], parameter, depth + 1);
    bool right = is_position(function, inst->args[1], parameter, depth + 1);
    return inst->op == IR_MUL ? left != right : left && right;
}

static IrValue coordinate(IrRewriter *r, IrValue value, uint32_t parameter, uint32_t axis) {
    const IrInst *inst = ir_old(r, value);
    FormulaNode fact = fact_of(r->from, inst);
    if (inst->op == IR_FACT)
        return ir_i32(r->b, fact.op == FORMULA_STRIDE && fact.b == axis);
    IrValue sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = is_position(r->from, inst->args[i], parameter, 0)
                       ? coordinate(r, inst->args[i], parameter, axis)
                       : r->map[inst->args[i]];
    return ir_binary(r->b, inst->op, sides[0], sides[1]);
}

// The PACK's `imm` is how many of its lanes count.
static IrValue coordinates(IrRewriter *r, IrValue index, uint32_t parameter) {
    uint32_t rank = r->b->unit->signature.parameters[parameter].rank;
    IrValue lanes[CHANNELS];
    for (uint32_t i = 0; i < CHANNELS; i++)
        lanes[i] =
            i < rank ? coordinate(r, index, parameter, rank - 1 - i) : ir_i32(r->b, INT32_MAX);
    return ir_emit(r->b, (IrInst){.op = IR_PACK,
                                  .type = ir_vector(MOTIF_I32, CHANNELS),
                                  .count = CHANNELS,
                                  .args = lanes,
                                  .imm = rank});
}

static IrValue retyped(IrBuilder *b, IrValue texel, motif_scalar scalar) {
    IrValue lanes[CHANNELS];
    for (uint32_t i = 0; i < CHANNELS; i++)
        lanes[i] = ir_bitcast(b, scalar, ir_extract(b, texel, i));
    return ir_pack(b, lanes, CHANNELS);
}

static IrValue restate(IrRewriter *r, IrValue old) {
    const IrInst *inst = ir_old(r, old);
    if (!is_image_access(r->from, inst))
        return ir_copy(r, old);
    uint32_t parameter = r->from->memories.items[inst->access.memory].parameter;
    IrAccess access = inst->access;
    access.stored = r->b->unit->signature.parameters[parameter].type->scalar;
    IrValue at = coordinates(r, inst->args[ACCESS_INDEX], parameter);
    IrValue predicate = ir_operand(r, old, ACCESS_PREDICATE);
    if (inst->op == IR_LOAD)
        return retyped(r->b,
                       ir_load(r->b, ir_vector(access.stored, CHANNELS), access, at, predicate),
                       MOTIF_U32);
    ir_store(r->b, access, at, predicate,
             retyped(r->b, ir_operand(r, old, ACCESS_VALUE), access.stored));
    return IR_NONE;
}

// What is only read is a sampler, and so can be filtered.
static IrValue choose_samplers(IrRewriter *r, IrValue old) {
    FormulaNode fact = fact_of(r->from, ir_old(r, old));
    return fact.op == FORMULA_FILTERS
               ? ir_i32(r->b, !r->b->unit->signature.parameters[fact.a].written)
               : ir_copy(r, old);
}

// GLSL has no way to fetch a cube's texel, or to ask for a format.
static bool has_native_form(const IrFunction *function, const IrInst *inst) {
    if (!is_image_access(function, inst))
        return fact_of(function, inst).op != FORMULA_FORMAT;
    uint32_t parameter = function->memories.items[inst->access.memory].parameter;
    const motif_parameter *image = &function->unit->signature.parameters[parameter];
    return is_position(function, inst->args[ACCESS_INDEX], parameter, 0) &&
           image->type->scalar != MOTIF_U8 && (image->written || image->image != MOTIF_IMAGE_CUBE);
}

IrFunction *keep_native_images(IrFunction *function) {
    bool any = false;
    EACH (memory, function->memories)
        any |= memory->image;
    if (!any)
        return NULL;
    function = ir_rewrite(function, choose_samplers, NULL);
    IR_EACH (value, function)
        if (!has_native_form(function, &function->insts[value]))
            return NULL;
    return ir_rewrite(function, restate, NULL);
}
