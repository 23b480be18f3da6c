#include "emit/emit.h"

Bytes emit_spirv(const IrFunction *function, const Interface *interface) {
    (void)interface;
    arena_fail(function->unit->arena, MOTIF_ERROR_INTERNAL, "emit_spirv is missing");
}
