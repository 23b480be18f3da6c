// Vertex and fragment functions: their slots, derivatives and discard. Each vector of slots is one
// variable.
#include "emit/spirv/emitter.h"

#include "ir/stage.h"

// How the variable that holds a slot is declared.
typedef struct {
    uint32_t first; // slot
    IrType type;
    SpvDecoration decoration; // BuiltIn or Location,
    uint32_t which;           // and its operand
} Port;

static Port port_of(const SpirvEmitter *e, uint32_t slot) {
    static const Port fixed[] = {
        {SLOT_VERTEX_ID, MOTIF_I32, SpvDecorationBuiltIn, SpvBuiltInVertexIndex},
        {SLOT_INSTANCE_ID, MOTIF_I32, SpvDecorationBuiltIn, SpvBuiltInInstanceIndex},
        {SLOT_FRONT_FACING, MOTIF_BOOL, SpvDecorationBuiltIn, SpvBuiltInFrontFacing},
        {SLOT_POINT_SIZE, MOTIF_F32, SpvDecorationBuiltIn, SpvBuiltInPointSize},
        {SLOT_DEPTH, MOTIF_F32, SpvDecorationBuiltIn, SpvBuiltInFragDepth}};
    const StageSignature *stage = &e->function->unit->signature.stage;
    if (slot < COUNT_OF(fixed))
        return fixed[slot];
    if (slot < SLOT_POSITION)
        return (Port){SLOT_POINT_COORD, ir_vector(MOTIF_F32, 2), SpvDecorationBuiltIn,
                      SpvBuiltInPointCoord};
    if (slot < SLOT_VARYING)
        return (Port){SLOT_POSITION, ir_vector(MOTIF_F32, 4), SpvDecorationBuiltIn,
                      stage->kind == MOTIF_STAGE_VERTEX ? SpvBuiltInPosition : SpvBuiltInFragCoord};
    uint32_t location = (slot - (slot < SLOT_COLOR ? SLOT_VARYING : SLOT_COLOR)) / 4;
    motif_scalar scalar = slot >= SLOT_COLOR                 ? stage->colors[location]
                          : location < stage->smooth_vectors ? MOTIF_F32
                                                             : MOTIF_I32;
    return (Port){slot / 4 * 4, ir_vector(scalar, 4), SpvDecorationLocation, location};
}

static SpvId variable_of(SpirvEmitter *e, Port port, SpvStorageClass storage) {
    SpirvModule *m = e->m;
    MapValue *declared = map_insert(m->arena, &e->builtins, &port.first, sizeof port.first);
    if (declared->number)
        return declared->number;
    SpvId variable = spirv_variable(m, storage, spirv_type(m, port.type), 0);
    spirv_decorate(m, WORDS(variable, port.decoration, port.which));
    if (storage == SpvStorageClassInput && port.type == ir_vector(MOTIF_I32, 4))
        spirv_decorate(m, WORDS(variable, SpvDecorationFlat));
    PUSH(m->arena, e->inputs, variable);
    declared->number = variable;
    return variable;
}

static SpvId pointer_to(SpirvEmitter *e, uint32_t slot, SpvStorageClass storage) {
    Port port = port_of(e, slot);
    SpvId variable = variable_of(e, port, storage);
    if (ir_lanes(port.type) == 1)
        return variable;
    SpvId pointer = spirv_pointer(e->m, storage, spirv_type(e->m, ir_scalar(port.type)));
    return spirv_define(e->m, SECTION_CODE, SpvOpAccessChain, pointer,
                        WORDS(variable, spirv_u32(e->m, slot - port.first)));
}

static SpvId read_slot(SpirvEmitter *e, uint32_t slot, IrType type) {
    return spirv_op(e, SpvOpLoad, type, WORDS(pointer_to(e, slot, SpvStorageClassInput)));
}

// OpKill ends its block, and the IR's region goes on.
static void discard(SpirvEmitter *e) {
    SpvId killed = spirv_id(e->m), rest = spirv_id(e->m);
    spirv_do(e, SpvOpSelectionMerge, WORDS(rest, 0));
    spirv_do(e, SpvOpBranchConditional, WORDS(spirv_constant(e->m, MOTIF_BOOL, 1), killed, rest));
    spirv_label(e, killed);
    spirv_do(e, SpvOpKill, NO_WORDS);
    spirv_label(e, rest);
}

SpvId spirv_stage_op(SpirvEmitter *e, const IrInst *inst) {
    if (inst->op == IR_STAGE_INPUT)
        return read_slot(e, inst->imm, inst->type);
    if (inst->op == IR_DERIVATIVE) {
        spirv_require(e->m, SpvCapabilityDerivativeControl, NULL);
        return spirv_op(e, inst->imm ? SpvOpDPdyFine : SpvOpDPdxFine, inst->type,
                        WORDS(spirv_operand(e, inst, 0)));
    }
    if (inst->op == IR_DISCARD)
        discard(e);
    else
        spirv_do(e, SpvOpStore,
                 WORDS(pointer_to(e, inst->imm, SpvStorageClassOutput), spirv_operand(e, inst, 0)));
    return 0;
}

SpvId spirv_stage_zero(SpirvEmitter *e) {
    bool vertex = spirv_stage(e) == MOTIF_STAGE_VERTEX;
    IrType type = vertex ? MOTIF_I32 : MOTIF_F32;
    SpvId positive = read_slot(e, vertex ? SLOT_INSTANCE_ID : SLOT_POSITION, type);
    return spirv_op(e, SpvOpShiftRightLogical, MOTIF_U32,
                    WORDS(spirv_bitcast(e, MOTIF_U32, type, positive), spirv_u32(e->m, 31)));
}

void spirv_stage_entry(SpirvEmitter *e, SpvId entry) {
    const StageSignature *stage = &e->function->unit->signature.stage;
    bool fragment = stage->kind == MOTIF_STAGE_FRAGMENT;
    // Both stages declare the whole struct, whatever they use of it.
    for (uint32_t i = 0; i < stage->smooth_vectors + stage->flat_vectors; i++)
        variable_of(e, port_of(e, SLOT_VARYING + 4 * i),
                    fragment ? SpvStorageClassInput : SpvStorageClassOutput);
    spirv_put_text(e->m, SECTION_ENTRY, SpvOpEntryPoint,
                   WORDS(fragment ? SpvExecutionModelFragment : SpvExecutionModelVertex, entry),
                   e->interface->entry, (Words){e->inputs.items, e->inputs.count});
    if (!fragment)
        return;
    spirv_put(e->m, SECTION_ENTRY, SpvOpExecutionMode,
              WORDS(entry, SpvExecutionModeOriginUpperLeft));
    // Reporting a fault is a write to memory, which would otherwise put the depth test last.
    bool depth = stage->writes_depth;
    if (depth || !ir_has_op(e->function, IR_DISCARD))
        spirv_put(e->m, SECTION_ENTRY, SpvOpExecutionMode,
                  WORDS(entry, depth ? SpvExecutionModeDepthReplacing
                                     : SpvExecutionModeEarlyFragmentTests));
}
