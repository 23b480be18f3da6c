#include "opt/passes.h"

IrFunction *promote_private(IrFunction *function) {
    return function;
}

IrFunction *fuse_multiply_add(IrFunction *function) {
    return function;
}

IrFunction *lower_reports(IrFunction *function) {
    return function;
}

IrFunction *lower_narrow(IrFunction *function) {
    return function;
}

IrFunction *lower_arithmetic(IrFunction *function) {
    return function;
}

IrFunction *lower_collectives(IrFunction *function) {
    return function;
}

IrFunction *settle_groups(IrFunction *function) {
    return function;
}
