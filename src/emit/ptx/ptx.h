// The PTX emitter's parts. PTX has as many registers as one asks for, so each value gets its own
// and the driver's assembler does the rest.
#pragma once

#include "emit/emit.h"

enum { PTX_MAX_LANES = 4 };

// A register or an immediate for each lane.
typedef struct {
    const char *lanes[PTX_MAX_LANES];
} Operand;

typedef enum { CLASS_PREDICATE, CLASS_32, CLASS_64, CLASS_COUNT } RegisterClass;

typedef struct {
    Arena *arena;
    const IrFunction *function;
    const Interface *interface;
    Text code;
    uint32_t architecture; // as in sm_70; the lowest that has all that the code uses

    Operand *values;
    bool *warp_uniform;  // for each value, whether it is the same in all of a warp's running lanes
    bool *tracked;       // for each LOOP, whether its BREAKs must update `members`
    const char **bases;  // for each memory, the register that has its address
    const char ***sums;  // or, if it holds a matrix unit's sums, the registers that it lives in
    const char *members; // the mask of the warp's lanes that reach this point
    uint32_t registers[CLASS_COUNT];
    uint32_t labels;
} Ptx;

// --- writer.c

void ptx_line(Ptx *ptx, const char *format, ...) PRINTF_LIKE(2, 3);
const char *ptx_register(Ptx *ptx, motif_scalar scalar);
Operand ptx_registers(Ptx *ptx, IrType type);
// "{%r1, %r2}"
const char *ptx_list(Ptx *ptx, const char *const *registers, uint32_t count);
void ptx_move(Ptx *ptx, IrType type, Operand to, Operand from);
uint32_t ptx_new_label(Ptx *ptx);
void ptx_place_label(Ptx *ptx, uint32_t label);
// Lane 0 of an instruction's operand.
const char *ptx_operand(const Ptx *ptx, const IrInst *inst, uint32_t number);
// "s32" or "f64", and "b32" or "b64". Both are "pred" for bool.
const char *ptx_type(motif_scalar scalar);
const char *ptx_bits_type(motif_scalar scalar);

// --- operations.c: everything but control flow and accesses.

Operand ptx_operation(Ptx *ptx, IrValue value);

// --- accesses.c

// Declares the memories, in the module and in the function, and takes their addresses.
void ptx_declare_memories(Ptx *ptx, Text *module);
Operand ptx_uniform(Ptx *ptx, IrValue fact);
Operand ptx_sample(Ptx *ptx, const IrInst *inst); // of a 2D image with one level
Operand ptx_access(Ptx *ptx, IrValue value);

// --- matrices.c

void ptx_find_sums(Ptx *ptx);
// Any instruction that accesses such a memory.
Operand ptx_sums_access(Ptx *ptx, const IrInst *inst);
void ptx_copy_ahead(Ptx *ptx, const IrInst *inst, const char *guard, const char *source);
void ptx_wait_for_copies(Ptx *ptx, const IrInst *inst);

// --- control.c

void ptx_body(Ptx *ptx);
