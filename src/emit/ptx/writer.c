// Lines, registers and labels.
#include "emit/ptx/ptx.h"

void ptx_line(Ptx *ptx, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_put(&ptx->code, "    ");
    text_format_with(&ptx->code, format, arguments);
    text_put(&ptx->code, ";\n");
    va_end(arguments);
}

static RegisterClass class_of(motif_scalar scalar) {
    return scalar == MOTIF_BOOL ? CLASS_PREDICATE : scalar_size(scalar) == 8 ? CLASS_64 : CLASS_32;
}

const char *ptx_register(Ptx *ptx, motif_scalar scalar) {
    RegisterClass class = class_of(scalar);
    return arena_format(ptx->arena, "%%%c%u", "prd"[class], ptx->registers[class]++);
}

Operand ptx_registers(Ptx *ptx, IrType type) {
    Operand operand = {0};
    for (uint32_t lane = 0; lane < ir_lanes(type); lane++)
        operand.lanes[lane] = ptx_register(ptx, ir_scalar(type));
    return operand;
}

const char *ptx_list(Ptx *ptx, const char *const *registers, uint32_t count) {
    Text list = {.arena = ptx->arena};
    for (uint32_t i = 0; i < count; i++)
        text_format(&list, "%s%s", i ? ", " : "{", registers[i]);
    text_put(&list, "}");
    return text_string(&list);
}

void ptx_move(Ptx *ptx, IrType type, Operand to, Operand from) {
    for (uint32_t lane = 0; lane < ir_lanes(type); lane++)
        if (to.lanes[lane] != from.lanes[lane])
            ptx_line(ptx, "mov.%s %s, %s", ptx_bits_type(ir_scalar(type)), to.lanes[lane],
                     from.lanes[lane]);
}

uint32_t ptx_new_label(Ptx *ptx) {
    return ptx->labels++;
}

void ptx_place_label(Ptx *ptx, uint32_t label) {
    text_format(&ptx->code, "$L%u:\n", label);
}

const char *ptx_operand(const Ptx *ptx, const IrInst *inst, uint32_t number) {
    return ptx->values[inst->args[number]].lanes[0];
}

const char *ptx_type(motif_scalar scalar) {
    static const char *const names[MOTIF_SCALAR_COUNT] = {
        "", "pred", "s8", "u8", "s16", "u16", "s32", "u32", "s64", "u64", "f16", "f32", "f64"};
    return names[scalar];
}

const char *ptx_bits_type(motif_scalar scalar) {
    static const char *const names[CLASS_COUNT] = {"pred", "b32", "b64"};
    return names[class_of(scalar)];
}
