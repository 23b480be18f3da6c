#include "opt/passes.h"

IrFunction *schedule_for_cpu(IrFunction *function) {
    return function;
}
