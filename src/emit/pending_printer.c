#include "emit/emit.h"

Bytes emit_ptx(const IrFunction *function, const Interface *interface) {
    (void)interface;
    arena_fail(function->unit->arena, MOTIF_ERROR_INTERNAL, "emit_ptx is missing");
}

Bytes emit_c_family(const IrFunction *function, const Interface *interface) {
    (void)interface;
    arena_fail(function->unit->arena, MOTIF_ERROR_INTERNAL, "emit_c_family is missing");
}

bool c_family_has_function(CodeFormat format, const char *callee, IrType type) {
    (void)format, (void)callee, (void)type;
    return false;
}
