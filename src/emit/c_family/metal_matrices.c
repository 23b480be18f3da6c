#include "emit/c_family/metal_matrices.h"

#include "ir/tile.h"

static bool clears(const IrFunction *function, const IrInst *inst) {
    return inst->op == IR_MATRIX_GATHER && !function->insts[inst->args[ACCESS_VALUE]].imm;
}

void metal_private_arrays(Printer *printer) {
    const IrFunction *function = printer->function;
    Array *arrays = printer->arrays;
    printer->arrays = arena_copy(printer->arena, arrays, function->memories.count * sizeof *arrays);
    IR_EACH (value, function) {
        const IrInst *inst = &function->insts[value];
        MatrixForm form = {inst->imm};
        if (!clears(function, inst) || !printer->arrays[inst->access.memory].name)
            continue;
        print_line(printer, "simdgroup_float8x8 %s[%u][%u];", arrays[inst->access.memory].name,
                   form.rows, form.columns);
        printer->arrays[inst->access.memory].name = NULL;
    }
    print_arrays(printer, SPACE_PRIVATE, "");
    printer->arrays = arrays;
}

static const char *staged(Printer *printer, IrValue value, uint32_t number) {
    MatrixForm form = {printer->function->insts[value].imm};
    return arena_format(printer->arena, "&%s[%s]", printer->arrays[form.staging].name,
                        operand(printer, value, number).text);
}

bool metal_matrix_instruction(Printer *printer, IrValue value) {
    const IrInst *inst = &printer->function->insts[value];
    if (inst->op < IR_MATRIX_MULTIPLY || inst->op > IR_MATRIX_STORE)
        return false;
    MatrixForm form = {inst->imm};
    const char *sums = printer->arrays[inst->access.memory].name;
    if (clears(printer->function, inst))
        print_line(printer, "motif_clear_matrices(%s);", sums);
    if (inst->op == IR_MATRIX_MULTIPLY)
        print_line(printer, "motif_multiply_matrices<%u, %u, %u, %u, %u>(%s, %s, %s);", form.depth,
                   2 * form.left_pitch, form.left_along_depth, 2 * form.right_pitch,
                   form.right_along_depth, sums, staged(printer, value, MULTIPLY_LEFT),
                   staged(printer, value, MULTIPLY_RIGHT));
    if (inst->op == IR_MATRIX_STORE)
        print_line(printer, "motif_store_matrices(%s, %s, %s, %u);", sums,
                   operand(printer, value, ACCESS_VALUE).text,
                   staged(printer, value, ACCESS_VALUE + 1), form.left_pitch);
    return true;
}
