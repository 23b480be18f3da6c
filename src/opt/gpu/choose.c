#include "opt/gpu/footprint.h"
#include "opt/passes.h"

Schedule plain_schedule(const IrFunction *function) {
    Schedule s = {{0, 1, 2}, .items = {1, 1, 1}, .run = {1, 1, 1}};
    usual_local_size(function->unit, s.threads);
    for (uint32_t axis = 0; axis < 3 && function->layout.local_size[0]; axis++)
        s.threads[axis] = function->layout.local_size[axis];
    return s;
}

Schedule choose_schedule(const IrFunction *function, const Domain *domain) {
    (void)domain;
    return plain_schedule(function);
}
