#include "emit/c_family/printer.h"

Bytes emit_ptx(const IrFunction *function, const Interface *interface) {
    (void)interface;
    arena_fail(function->unit->arena, MOTIF_ERROR_INTERNAL, "emit_ptx is missing");
}

__attribute__((weak)) const Dialect host_dialect;
