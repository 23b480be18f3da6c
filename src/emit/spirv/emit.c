// The entry point, and control flow. The IR's constructs are SPIR-V's own: an IF is a selection, a
// FOR or a LOOP is a loop, and what they yield and carry are phis.
#include "emit/spirv/emitter.h"

static void emit_region(SpirvEmitter *e, IrRegion region);

// One way into a block: the block that it comes from, and the values that it brings.
typedef struct {
    SpvId block;
    const IrValue *values;
} Edge;

static void define(SpirvEmitter *e, IrValue value, SpvId id) {
    e->ids[value] = id;
    if (id && e->function->insts[value].op != IR_CONST)
        spirv_name(e->m, id, e->function->insts[value].name);
}

static void branch(SpirvEmitter *e, SpvId label) {
    spirv_do(e, SpvOpBranch, WORDS(label));
}

static void join_results(SpirvEmitter *e, IrValue construct, const Edge *edges, uint32_t count) {
    uint32_t *pairs = NEW_ARRAY(e->m->arena, uint32_t, 2 * count);
    uint32_t results = ir_result_count(e->function, construct);
    for (uint32_t i = 0; i < results; i++) {
        for (uint32_t k = 0; k < count; k++) {
            pairs[2 * k] = e->ids[edges[k].values[i]];
            pairs[2 * k + 1] = edges[k].block;
        }
        IrValue result = ir_result_of(e->function, construct, i);
        IrType type = e->function->insts[result].type;
        define(e, result, spirv_op(e, SpvOpPhi, type, (Words){pairs, 2 * count}));
    }
}

static Edge emit_arm(SpirvEmitter *e, IrRegion region, SpvId label, SpvId merge) {
    spirv_label(e, label);
    emit_region(e, region);
    branch(e, merge);
    return (Edge){e->block, e->function->insts[region.yield].args};
}

static void emit_if(SpirvEmitter *e, IrValue value) {
    const IrInst *inst = &e->function->insts[value];
    SpvId then = spirv_id(e->m), otherwise = spirv_id(e->m), merge = spirv_id(e->m);
    uint32_t control = inst->flags & IR_UNLIKELY ? SpvSelectionControlDontFlattenMask : 0;
    spirv_do(e, SpvOpSelectionMerge, WORDS(merge, control));
    spirv_do(e, SpvOpBranchConditional, WORDS(spirv_operand(e, inst, 0), then, otherwise));
    Edge edges[2];
    edges[0] = emit_arm(e, ir_region(e->function, value), then, merge);
    edges[1] = emit_arm(e, ir_else_region(e->function, value), otherwise, merge);
    spirv_label(e, merge);
    join_results(e, value, edges, 2);
}

typedef struct {
    IrValue value;
    const IrInst *inst;
    SpvId before, header, latch, merge;
    uint32_t *holes; // for the counter and each carry, the word that awaits its next value
    LIST(Edge) exits;
} Loop;

static uint32_t open_phi(SpirvEmitter *e, const Loop *loop, IrValue value, IrValue initial) {
    Words pairs = WORDS(e->ids[initial], loop->before, 0, loop->latch);
    define(e, value, spirv_op(e, SpvOpPhi, e->function->insts[value].type, pairs));
    return e->m->sections[SECTION_CODE].count - 2;
}

static void open_loop(SpirvEmitter *e, Loop *loop) {
    const IrInst *inst = loop->inst;
    branch(e, loop->header);
    spirv_label(e, loop->header);
    for (uint32_t i = 0; i < ir_carry_count(inst); i++)
        loop->holes[1 + i] =
            open_phi(e, loop, ir_carry_of(e->function, loop->value, i), ir_initial_values(inst)[i]);
    SpvId more = 0, body = spirv_id(e->m);
    if (inst->op == IR_FOR) {
        IrValue counter = ir_counter_of(loop->value);
        loop->holes[0] = open_phi(e, loop, counter, inst->args[FOR_BEGIN]);
        more = spirv_op(e, SpvOpSLessThan, MOTIF_BOOL,
                        WORDS(e->ids[counter], spirv_operand(e, inst, FOR_END)));
    }
    uint32_t control = inst->flags & IR_ROLLED   ? SpvLoopControlDontUnrollMask
                       : inst->flags & IR_UNROLL ? SpvLoopControlUnrollMask
                                                 : 0;
    spirv_do(e, SpvOpLoopMerge, WORDS(loop->merge, loop->latch, control));
    if (more)
        spirv_do(e, SpvOpBranchConditional, WORDS(more, body, loop->merge));
    else
        branch(e, body);
    spirv_label(e, body);
}

static void close_loop(SpirvEmitter *e, const Loop *loop) {
    branch(e, loop->latch);
    spirv_label(e, loop->latch);
    if (loop->inst->op == IR_FOR) {
        Words operands =
            WORDS(e->ids[ir_counter_of(loop->value)], spirv_constant(e->m, MOTIF_I32, 1));
        SpvId next = spirv_op(e, SpvOpIAdd, MOTIF_I32, operands);
        e->m->sections[SECTION_CODE].items[loop->holes[0]] = next;
    }
    const IrInst *yield = &e->function->insts[loop->inst->last];
    for (uint32_t i = 0; i < yield->count; i++)
        e->m->sections[SECTION_CODE].items[loop->holes[1 + i]] = spirv_operand(e, yield, i);
    branch(e, loop->header);
    spirv_label(e, loop->merge);
}

static void emit_break(SpirvEmitter *e, Loop *loop, const IrInst *inst) {
    SpvId rest = spirv_id(e->m);
    PUSH(e->m->arena, loop->exits, (Edge){e->block, inst->args + 1});
    spirv_do(e, SpvOpBranchConditional, WORDS(spirv_operand(e, inst, 0), loop->merge, rest));
    spirv_label(e, rest);
}

static void emit_value(SpirvEmitter *e, IrValue value);

static void emit_loop(SpirvEmitter *e, IrValue value) {
    const IrFunction *f = e->function;
    Loop loop = {.value = value, .inst = &f->insts[value], .before = e->block};
    loop.header = spirv_id(e->m);
    loop.latch = spirv_id(e->m);
    loop.merge = spirv_id(e->m);
    loop.holes = NEW_ARRAY(e->m->arena, uint32_t, 1 + ir_carry_count(loop.inst));
    open_loop(e, &loop);
    IrRegion body = ir_region(f, value);
    IR_EACH_IN (inner, f, body) {
        if (f->insts[inner].op == IR_BREAK)
            emit_break(e, &loop, &f->insts[inner]);
        else
            emit_value(e, inner);
    }
    close_loop(e, &loop);
    if (loop.inst->op == IR_LOOP) {
        join_results(e, value, loop.exits.items, loop.exits.count);
        return;
    }
    // A FOR leaves from its header, where the carries already are the results.
    for (uint32_t i = 0; i < ir_carry_count(loop.inst); i++)
        e->ids[ir_result_of(f, value, i)] = e->ids[ir_carry_of(f, value, i)];
}

// Drivers turn x + 0 into x and x * 0 into 0, some whatever the float controls say. So they do not
// get to see that a zero is one.
static SpvId emit_constant(SpirvEmitter *e, const IrInst *inst) {
    bool strict = e->function->unit->options.math != MOTIF_MATH_FAST && !e->interface->as_written;
    bool is_float = inst->type == MOTIF_F32 || inst->type == MOTIF_F64;
    if (!strict || !is_float || float_from_bits(inst->type, inst->imm) != 0)
        return spirv_constant(e->m, inst->type, inst->imm);
    SpvId zero = spirv_bitcast(e, MOTIF_F32, MOTIF_U32, spirv_hidden_zero(e));
    if (inst->type == MOTIF_F64)
        zero = spirv_op(e, SpvOpFConvert, MOTIF_F64, WORDS(zero));
    return inst->imm ? spirv_op(e, SpvOpFNegate, inst->type, WORDS(zero)) : zero;
}

static void emit_value(SpirvEmitter *e, IrValue value) {
    const IrInst *inst = &e->function->insts[value];
    switch (inst->op) {
    case IR_IF: emit_if(e, value); return;
    case IR_FOR:
    case IR_LOOP: emit_loop(e, value); return;
    case IR_COUNTER:
    case IR_CARRY:
    case IR_RESULT:
    case IR_PREFETCH: return;
    case IR_FENCE:
    case IR_BARRIER: spirv_barrier(e, inst); return;
    case IR_MATRIX_MULTIPLY:
    case IR_MATRIX_GATHER:
    case IR_MATRIX_STORE: spirv_matrix_op(e, inst); return;
    case IR_CONST: define(e, value, emit_constant(e, inst)); return;
    case IR_FACT: define(e, value, spirv_fact(e, value)); return;
    case IR_SAMPLE: define(e, value, spirv_sample(e, inst)); return;
    case IR_STAGE_INPUT:
    case IR_STAGE_OUTPUT:
    case IR_DISCARD:
    case IR_DERIVATIVE: define(e, value, spirv_stage_op(e, inst)); return;
    }
    if (ir_ops[inst->op].rule == RULE_INDEX)
        define(e, value, spirv_item_id(e, inst));
    else if (ir_ops[inst->op].rule == RULE_ACCESS)
        define(e, value, spirv_access(e, inst));
    else if (ir_op_is(inst->op, TRAIT_CONVERGENT))
        define(e, value, spirv_subgroup_op(e, inst));
    else
        define(e, value, spirv_pure(e, inst));
}

static void emit_region(SpirvEmitter *e, IrRegion region) {
    IR_EACH_IN (value, e->function, region)
        emit_value(e, value);
}

static SpvId emit_function(SpirvEmitter *e) {
    SpirvModule *m = e->m;
    SpvId nothing = spirv_type(m, MOTIF_VOID);
    SpvId type = spirv_declare(m, SpvOpTypeFunction, 0, WORDS(nothing));
    SpvId id = spirv_define(m, SECTION_LOCALS, SpvOpFunction, nothing, WORDS(0, type));
    spirv_name(m, id, e->function->unit->signature.name);
    e->block = spirv_define(m, SECTION_LOCALS, SpvOpLabel, 0, NO_WORDS);
    spirv_declare_interface(e);
    emit_region(e, ir_body(e->function));
    spirv_do(e, SpvOpReturn, NO_WORDS);
    spirv_do(e, SpvOpFunctionEnd, NO_WORDS);
    return id;
}

static void float_mode(SpirvModule *m, SpvId entry, motif_scalar scalar, SpvCapability capability,
                       SpvExecutionMode mode) {
    if (!m->scalars[scalar])
        return;
    spirv_require(m, capability, "SPV_KHR_float_controls");
    spirv_put(m, SECTION_ENTRY, SpvOpExecutionMode, WORDS(entry, mode, scalar_size(scalar) * 8));
}

static void declare_compute_entry(SpirvEmitter *e, SpvId entry) {
    SpirvModule *m = e->m;
    spirv_put_text(m, SECTION_ENTRY, SpvOpEntryPoint, WORDS(SpvExecutionModelGLCompute, entry),
                   e->interface->entry, (Words){e->inputs.items, e->inputs.count});
    const uint32_t *size = e->function->layout.local_size;
    uint32_t row[] = {ir_group_items(e->function), 1, 1};
    if (e->flat_groups)
        size = row;
    spirv_put(m, SECTION_ENTRY, SpvOpExecutionMode,
              WORDS(entry, SpvExecutionModeLocalSize, size[0], size[1], size[2]));
}

static void declare_entry(SpirvEmitter *e, SpvId entry) {
    SpirvModule *m = e->m;
    spirv_put(m, SECTION_ENTRY, SpvOpMemoryModel,
              WORDS(SpvAddressingModelLogical,
                    e->has_matrices ? SpvMemoryModelVulkan : SpvMemoryModelGLSL450));
    (spirv_stage(e) ? spirv_stage_entry : declare_compute_entry)(e, entry);
    uint32_t features = e->function->unit->target.features;
    if (features & HAS_FLOAT_CONTROLS)
        for (motif_scalar scalar = MOTIF_F32; scalar <= MOTIF_F64; scalar++)
            float_mode(m, entry, scalar, SpvCapabilitySignedZeroInfNanPreserve,
                       SpvExecutionModeSignedZeroInfNanPreserve);
    if (features & HAS_DENORM_CONTROL)
        float_mode(m, entry, MOTIF_F32, SpvCapabilityDenormPreserve,
                   SpvExecutionModeDenormPreserve);
}

Bytes emit_spirv(const IrFunction *function, const Interface *interface) {
    bool subgroups = spirv_uses_subgroups(function);
    SpirvModule m = {.arena = function->unit->arena, .version = subgroups ? 0x103 : 0x100};
    SpirvEmitter e = {.m = &m, .function = function, .interface = interface};
    e.ids = NEW_ARRAY(m.arena, SpvId, function->count);
    // Drivers differ in how they cut a group of several rows into subgroups.
    e.flat_groups = subgroups && !interface->as_written;
    spirv_require(&m, SpvCapabilityShader, NULL);
    e.has_matrices = ir_has_op(function, IR_MATRIX_MULTIPLY);
    if (e.has_matrices)
        spirv_require_matrices(&m);
    e.glsl = spirv_id(&m);
    spirv_put_text(&m, SECTION_IMPORTS, SpvOpExtInstImport, WORDS(e.glsl), "GLSL.std.450",
                   NO_WORDS);
    declare_entry(&e, emit_function(&e));
    return spirv_finish(&m);
}
