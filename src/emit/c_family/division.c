// Integer division in a kernel as written. It is an operator of the language where that means the
// same for every dividend, and otherwise a call to a small function that is printed above.
#include "emit/c_family/printer.h"

#include "base/integer.h"
#include "base/template.h"

static const char *declare_function(Printer *printer, IrOp op, motif_scalar scalar) {
    if (op == IR_FLOOR_DIV)
        declare_function(printer, IR_DIV, scalar);
    if (op == IR_FLOOR_DIV || op == IR_FLOOR_MOD)
        declare_function(printer, IR_REM, scalar);
    Arena *arena = printer->arena;
    CodeFormat format = printer->function->unit->target.format;
    const char *storage = format == CODE_GLSL   ? ""
                          : format == CODE_CUDA ? "static __device__ "
                                                : "static ";
    const char *type = type_name(printer, scalar), *spelling = ir_ops[op].spelling;
    const char *name = arena_format(arena, "motif_%s_%s", spelling, scalar_name(scalar));
    Text text = {.arena = arena};
    TEMPLATE(&text, "emit/c_family/division.in",
             scalar_is_signed(scalar) ? spelling : arena_format(arena, "%s_unsigned", spelling),
             "head", arena_format(arena, "%s%s %s", storage, type, name), "T", type, "t",
             scalar_name(scalar), "lowest", literal(printer, scalar, scalar_lowest(scalar)).text);
    end_paragraph(&printer->declarations);
    declare_once(printer, text_string(&text));
    return name;
}

Expr whole_division(Printer *printer, IrInst inst, const Expr *operands) {
    bool is_signed = scalar_is_signed(inst.type);
    if (!is_signed)
        inst.op = inst.op == IR_DIV || inst.op == IR_FLOOR_DIV ? IR_DIV : IR_REM;
    uint64_t divisor;
    bool positive =
        ir_constant_of(printer->function, inst.args[1], &divisor) && (int64_t)divisor > 0;
    if (positive && is_power_of_two(divisor) &&
        (inst.op == IR_FLOOR_DIV || inst.op == IR_FLOOR_MOD)) {
        bool divides = inst.op == IR_FLOOR_DIV;
        uint64_t bits = divides ? (uint64_t)__builtin_ctzll(divisor) : divisor - 1;
        return SPELL(printer, divides ? "$0 >> $1" : "$0 & $1", inst.type, operands[0],
                     literal(printer, inst.type, bits));
    }
    // GLSL leaves the remainder of a negative number undefined.
    bool has_rem = !is_signed || printer->dialect != &glsl_dialect;
    if (positive && (inst.op == IR_DIV || (inst.op == IR_REM && has_rem)))
        return apply(printer, &inst, operands);
    const char *name = declare_function(printer, inst.op, inst.type);
    return spell_as(printer, arena_format(printer->arena, "%s($*)", name), &inst, operands);
}
