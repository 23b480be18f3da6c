// What the parts of the SPIR-V emitter share. emit.c has the entry point and control flow,
// values.c the arithmetic, items.c ids and subgroups, memory.c variables and accesses, stage.c what
// vertex and fragment functions add, texture.c sampling, and matrices.c cooperative matrices.
#pragma once

#include "emit/emit.h"
#include "emit/spirv/module.h"

// A variable through which a memory is read as elements of one type.
typedef struct {
    uint32_t memory;
    IrType element;
    SpvId variable;
} SpirvView;

typedef struct {
    SpirvModule *m;
    const IrFunction *function;
    const Interface *interface;
    SpvId *ids;  // of each value
    SpvId block; // the label of the block being written
    SpvId glsl;  // the GLSL.std.450 instructions
    SpvId uniforms;
    SpvId *textures; // the variable of each binding that has been sampled
    LIST(SpirvView) views;
    LIST(SpvId) inputs; // and outputs
    Map view_numbers, builtins, fragments;
    bool has_matrices; // and so Vulkan's memory model, in which accesses say that they are shared
    bool flat_groups;  // a group is declared as one row, from which its local ids are derived
} SpirvEmitter;

static inline SpvId spirv_operand(const SpirvEmitter *e, const IrInst *inst, uint32_t number) {
    return e->ids[inst->args[number]];
}

static inline IrType spirv_operand_type(const SpirvEmitter *e, const IrInst *inst,
                                        uint32_t number) {
    return e->function->insts[inst->args[number]].type;
}

static inline SpvId spirv_op(SpirvEmitter *e, SpvOp op, IrType type, Words operands) {
    return spirv_define(e->m, SECTION_CODE, op, spirv_type(e->m, type), operands);
}

static inline void spirv_do(SpirvEmitter *e, SpvOp op, Words operands) {
    spirv_put(e->m, SECTION_CODE, op, operands);
}

static inline void spirv_label(SpirvEmitter *e, SpvId label) {
    spirv_do(e, SpvOpLabel, WORDS(label));
    e->block = label;
}

SpvId spirv_bitcast(SpirvEmitter *e, IrType to, IrType from, SpvId value);
// Between integer types, extending by the sign of `from`.
SpvId spirv_resize(SpirvEmitter *e, IrType to, IrType from, SpvId value);
SpvId spirv_pure(SpirvEmitter *e, const IrInst *inst);

bool spirv_uses_subgroups(const IrFunction *function);
SpvId spirv_item_id(SpirvEmitter *e, const IrInst *inst);
// A u32 that is 0 in every dispatch, which a driver cannot know when it compiles.
SpvId spirv_hidden_zero(SpirvEmitter *e);
SpvId spirv_subgroup_op(SpirvEmitter *e, const IrInst *inst);
void spirv_barrier(SpirvEmitter *e, const IrInst *inst);

static inline motif_stage spirv_stage(const SpirvEmitter *e) {
    return e->function->unit->signature.stage.kind;
}

SpvId spirv_stage_op(SpirvEmitter *e, const IrInst *inst);
SpvId spirv_stage_zero(SpirvEmitter *e); // as spirv_hidden_zero
void spirv_stage_entry(SpirvEmitter *e, SpvId entry);

SpvId spirv_sample(SpirvEmitter *e, const IrInst *inst);

SpvId spirv_declare_binding(SpirvEmitter *e, SpvStorageClass storage, SpvId type, uint32_t binding);
void spirv_declare_interface(SpirvEmitter *e);
SpvId spirv_fact(SpirvEmitter *e, IrValue fact);
SpvId spirv_access(SpirvEmitter *e, const IrInst *inst);
// A pointer to word `index + offset` of a shared memory.
SpvId spirv_shared_word(SpirvEmitter *e, uint32_t memory, SpvId index, uint32_t offset);

void spirv_require_matrices(SpirvModule *m);
void spirv_matrix_op(SpirvEmitter *e, const IrInst *inst);
