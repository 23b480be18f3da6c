// SPV_KHR_cooperative_matrix. The sums of a MATRIX_ op are variables, two for each fragment: its
// running sum and its total. The numbers are the extension's, which older headers lack.
#include "emit/spirv/emitter.h"

#include "ir/tile.h"

enum { OP_TYPE = 4456, OP_LOAD, OP_STORE, OP_MULTIPLY_ADD, CAPABILITY = 6022 };
enum { USE_LEFT, USE_RIGHT, USE_SUMS };
enum { ROW_MAJOR, COLUMN_MAJOR };

static SpvId define(SpirvEmitter *e, uint32_t op, SpvId type, Words operands) {
    return spirv_define(e->m, SECTION_CODE, (SpvOp)op, type, operands);
}

static SpvId fragment_type(SpirvModule *m, MatrixForm form, uint32_t use) {
    SpvId side = spirv_u32(m, form.side);
    SpvId element =
        use == USE_SUMS ? spirv_type(m, MOTIF_F32) : spirv_declare(m, SpvOpTypeFloat, 0, WORDS(16));
    return spirv_declare(
        m, (SpvOp)OP_TYPE, 0,
        WORDS(element, spirv_u32(m, SpvScopeSubgroup), side, side, spirv_u32(m, use)));
}

void spirv_require_matrices(SpirvModule *m) {
    spirv_require(m, SpvCapabilityGroupNonUniform, NULL);
    spirv_require(m, SpvCapabilityFloat16, NULL);
    spirv_require(m, SpvCapabilityVulkanMemoryModel, "SPV_KHR_vulkan_memory_model");
    spirv_require(m, SpvCapabilityVulkanMemoryModelDeviceScope, NULL);
    spirv_require(m, (SpvCapability)CAPABILITY, "SPV_KHR_cooperative_matrix");
}

static const SpvId *variables_of(SpirvEmitter *e, uint32_t memory, uint32_t count, SpvId type) {
    MapValue *known = map_insert(e->m->arena, &e->fragments, &memory, sizeof memory);
    if (known->pointer)
        return known->pointer;
    SpvId *variables = known->pointer = NEW_ARRAY(e->m->arena, SpvId, count);
    for (uint32_t i = 0; i < count; i++)
        variables[i] = spirv_variable(e->m, SpvStorageClassFunction, type, 0);
    return variables;
}

static SpvId load_fragment(SpirvEmitter *e, const IrInst *inst, uint32_t use, uint32_t across,
                           uint32_t deep) {
    MatrixForm form = {inst->imm};
    bool along_depth = use == USE_LEFT ? form.left_along_depth : form.right_along_depth;
    uint32_t pitch = use == USE_LEFT ? form.left_pitch : form.right_pitch;
    uint32_t offset = along_depth ? across * pitch + deep / 2 : deep * pitch + across / 2;
    SpvId pointer =
        spirv_shared_word(e, form.staging, spirv_operand(e, inst, MULTIPLY_LEFT + use), offset);
    SpvId order = spirv_u32(e->m, along_depth == (use == USE_LEFT) ? ROW_MAJOR : COLUMN_MAJOR);
    return define(
        e, OP_LOAD, fragment_type(e->m, form, use),
        WORDS(pointer, order, spirv_u32(e->m, pitch), SpvMemoryAccessNonPrivatePointerMask));
}

static void multiply(SpirvEmitter *e, const IrInst *inst, SpvId type, const SpvId *sums) {
    MatrixForm form = {inst->imm};
    SpvId *left = NEW_ARRAY(e->m->arena, SpvId, form.rows);
    for (uint32_t deep = 0; deep < form.depth; deep += form.side) {
        for (uint32_t row = 0; row < form.rows; row++)
            left[row] = load_fragment(e, inst, USE_LEFT, row * form.side, deep);
        for (uint32_t column = 0; column < form.columns; column++) {
            SpvId right = load_fragment(e, inst, USE_RIGHT, column * form.side, deep);
            for (uint32_t row = 0; row < form.rows; row++) {
                SpvId variable = sums[row * form.columns + column];
                SpvId sum = define(e, SpvOpLoad, type, WORDS(variable));
                sum = define(e, OP_MULTIPLY_ADD, type, WORDS(left[row], right, sum));
                spirv_do(e, SpvOpStore, WORDS(variable, sum));
            }
        }
    }
}

static void gather(SpirvEmitter *e, SpvId type, SpvId sum, SpvId total, bool adds) {
    SpvId zero = spirv_declare(e->m, SpvOpConstantComposite, type,
                               WORDS(spirv_constant(e->m, MOTIF_F32, 0)));
    SpvId value = zero;
    if (adds) {
        SpvId before = define(e, SpvOpLoad, type, WORDS(total));
        value = define(e, SpvOpFAdd, type, WORDS(before, define(e, SpvOpLoad, type, WORDS(sum))));
    }
    spirv_do(e, SpvOpStore, WORDS(total, value));
    spirv_do(e, SpvOpStore, WORDS(sum, zero));
}

static void store_total(SpirvEmitter *e, const IrInst *inst, SpvId type, SpvId total,
                        uint32_t row) {
    MatrixForm form = {inst->imm};
    SpvId pointer = spirv_shared_word(e, form.staging, spirv_operand(e, inst, ACCESS_VALUE + 1),
                                      row * form.side * form.left_pitch);
    SpvId value = define(e, SpvOpLoad, type, WORDS(total));
    spirv_do(e, (SpvOp)OP_STORE,
             WORDS(pointer, value, spirv_u32(e->m, ROW_MAJOR), spirv_u32(e->m, form.left_pitch),
                   SpvMemoryAccessNonPrivatePointerMask));
}

void spirv_matrix_op(SpirvEmitter *e, const IrInst *inst) {
    MatrixForm form = {inst->imm};
    uint32_t count = form.rows * form.columns;
    uint64_t constant = e->function->insts[inst->args[ACCESS_VALUE]].imm;
    SpvId type = fragment_type(e->m, form, USE_SUMS);
    const SpvId *sums = variables_of(e, inst->access.memory, 2 * count, type),
                *totals = sums + count;
    if (inst->op == IR_MATRIX_MULTIPLY)
        multiply(e, inst, type, sums);
    for (uint32_t i = 0; inst->op == IR_MATRIX_GATHER && i < count; i++)
        gather(e, type, sums[i], totals[i], constant);
    for (uint32_t row = 0; inst->op == IR_MATRIX_STORE && row < form.rows; row++)
        store_total(e, inst, type, totals[(uint64_t)row * form.columns + constant], row);
}
