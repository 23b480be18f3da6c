// The words of the text form, which printing and parsing share.
#pragma once

#include "ir/ir.h"

static const char *const flag_words[] = {"tame",    "wraps",    "global", "exclusive",
                                         "precise", "unlikely", "unroll", "rolled"};
static const char *const space_words[] = {"buffer", "shared", "private", "table", "report"};
static const char *const site_words[] = {"bounds", "assert", "print", "loop_limit"};
static const char *const parameter_words[] = {"value", "buffer", "local", "constant", "generic"};
static const char *const math_words[] = {"default", "exact", "fast"};

static inline bool takes_combine(IrOp op) {
    return op == IR_ATOMIC || op == IR_GROUP_REDUCE || op == IR_GROUP_SCAN ||
           op == IR_SUBGROUP_REDUCE || op == IR_SUBGROUP_SCAN;
}
