// Built-in functions: a name, and C that lowers a call of it.
#pragma once

#include "front/value.h"

typedef struct Builtin Builtin;

typedef struct {
    const Builtin *builtin;
    const char *name;
    Value *args; // loaded, with C's arrays as pointers; the callee may change them
    uint32_t count;
    const Node *node; // the NODE_CALL
} Call;

enum { ANY_COUNT = 255 };

struct Builtin {
    const char *name;
    Value (*lower)(Lowerer *l, const Call *call);
    uint8_t least, most; // arguments; the caller checks this
    uint32_t data;       // for `lower`: an IrOp, say
    // The parameters' names, with spaces between, if arguments may go by name. One that is left
    // out before the last is void.
    const char *parameters;
    // For a function of numbers of one type that works on each part alone: builtin_map_parts.
    IrValue (*part)(IrBuilder *b, const IrValue *x);
};

// Applies the function's `part` to arguments that all have this type. One that is left out is
// IR_NONE. Parts that are bools count as the truths of a comparison.
Value builtin_map_parts(Lowerer *l, const Call *call, const Type *type);

bool part_is_float(const IrBuilder *b, IrValue x);
IrValue part_like(IrBuilder *b, IrValue x, double value); // a constant of the type of x
IrValue part_is_nan(IrBuilder *b, IrValue x);
IrValue part_top_bit(IrBuilder *b, IrValue x);
// IR_MIN or IR_MAX, except that a float keeps `first` unless `second` compares beyond it.
IrValue part_extreme(IrBuilder *b, IrOp op, IrValue first, IrValue second);

// A table ends with a NULL name.
const Builtin *builtin_in(const Builtin *table, const char *name);
// A list of tables ends with NULL.
const Builtin *builtin_among(const Builtin *const *tables, const char *name);
extern const Builtin *const builtin_tables[], *const c_builtin_tables[];

// The functions that Python has under `motif.`, and `__motif_<op>` for each pure op of the IR. NULL
// if there is none. They serve C too, where they take a pointer in place of a buffer and an index.
const Builtin *builtin_find(const char *name);
// Calls one of those.
Value builtin_call(Lowerer *l, const char *name, const Value *args, uint32_t count);

// The tables that builtin_find searches, and Python's own functions under names such as
// "math.floor".
extern const Builtin item_builtins[], maths_builtins[], geometry_builtins[], bit_builtins[],
    fold_builtins[], stage_builtins[], tile_builtins[], python_builtins[];

// Whether it is sum, min, max, any or all.
bool is_fold(Value callee);

// What a name that C source does not declare means: one of OpenCL's functions, else builtin_find's.
// It may make an entry in the arena for a name of a family, such as convert_int4_sat.
const Builtin *c_builtin_find(Arena *arena, const char *name);
