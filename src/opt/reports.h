// What lower_reports.c builds, for passes that add a fault after it has run.
#pragma once

#include "ir/builder.h"

// What names the loaded code in its reports. It is never zero.
IrValue build_ticket(IrBuilder *b);
void build_fault(IrBuilder *b, uint32_t site, const IrValue *values, uint32_t count);
