// The estimate that back ends use to split a launch, or to share it among threads.
#pragma once

#include "ir/ir.h"

// About how many instructions one group of a lowered function runs.
Formula estimate_work(const IrFunction *function);
