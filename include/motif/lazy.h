// Elementwise operations on arrays, with NumPy's broadcasting and a Python kernel's meaning.
//
// A result is computed when it is first needed, so a chain of operations becomes one kernel, or
// part of the reduction, scan, selection or histogram that takes it. Nothing else shows this: the
// result has the values that it would have had at once, whatever is written to its operands later.
#ifndef MOTIF_LAZY_H
#define MOTIF_LAZY_H

#include <motif/kernel.h>

// `op` is a name of docs/primitives.md, such as "add", "less", "where" or "tanh", or a type to
// convert to, such as "f16". Each operand is an array, or a number, which takes its type from the
// arrays unless its `scalar` is set. At least one is an array.
MOTIF_API motif_status motif_array_apply(const char *op, const motif_argument *operands,
                                         uint32_t count, motif_array **result);
// The same at once, into an array that may be an operand or overlap one. As in NumPy the result is
// broadcast, and converted, but not from a float to an integer, from signed to unsigned, or
// to a bool.
MOTIF_API motif_status motif_array_apply_into(const char *op, const motif_argument *operands,
                                              uint32_t count, motif_array *out);
// How many operands an op takes; 0 if there is no such op.
MOTIF_API uint32_t motif_array_op_operands(const char *op);

#endif
