// What the files of OpenCL's built-in functions share.
#pragma once

#include "front/builtin.h"

extern const Builtin c_work_item_builtins[], c_library_builtins[], c_maths_builtins[],
    c_float_builtins[], c_integer_builtins[], c_geometry_builtins[], c_memory_builtins[],
    c_image_builtins[];

typedef enum {
    TAKES_INTEGERS,
    TAKES_FLOATS, // and integers, which become floats
    TAKES_NUMBERS
} CDomain;

#define C_PARTWISE(name, count, domain, part)                                                      \
    {name, c_lower_partwise, count, count, domain, NULL, part}

// builtins.c
Value c_lower_partwise(Lowerer *l, const Call *call);
// Converts the first `count` arguments to one type, and gives it. Unlike an operator, it leaves
// narrow integers narrow.
const Type *c_unify(Lowerer *l, const Call *call, uint32_t count, CDomain domain);
// Each refuses an argument of another kind.
Value c_number_argument(Lowerer *l, const Call *call, uint32_t number);
Value c_pointer_argument(Lowerer *l, const Call *call, uint32_t number);

// builtin_conversions.c
// The convert_, as_, vload and vstore families.
const Builtin *c_conversion_builtin(Arena *arena, const char *name);

// builtin_printf.c
Value c_lower_printf(Lowerer *l, const Call *call);
