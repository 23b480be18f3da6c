#include "opt/passes.h"

IrFunction *lower_memory(IrFunction *function) {
    return function;
}
