#pragma once

#include "emit/emit.h"

// The artifact of a lowered function and its code, with only the formulas that a launch needs.
Artifact package_artifact(const IrFunction *function, const Interface *interface, Bytes code);
