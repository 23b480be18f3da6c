#include "opt/passes.h"

IrFunction *simplify_control(IrFunction *function) {
    return function;
}

IrFunction *specialise(IrFunction *function) {
    return function;
}

IrFunction *schedule_for_gpu(IrFunction *function) {
    return function;
}

IrFunction *widen_accesses(IrFunction *function) {
    return function;
}

void infer_grid(const IrFunction *function) {
    (void)function;
}
