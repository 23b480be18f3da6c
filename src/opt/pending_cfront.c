#include "opt/passes.h"

IrFunction *lower_maths(IrFunction *function, HelperFinder *find, void *context) {
    (void)find, (void)context;
    return function;
}

#include "compile/maths.h"

void *maths_library(IrUnit *unit) {
    return unit;
}

const IrFunction *maths_find(void *context, const char *callee, const IrType *types,
                             uint32_t count) {
    (void)context, (void)callee, (void)types, (void)count;
    return NULL;
}
