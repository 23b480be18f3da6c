// Sets of types, for the rows of emitters' tables.
#pragma once

#include <motif/types.h>

enum {
    T_BOOL = 1 << MOTIF_BOOL,
    T_I32 = 1 << MOTIF_I32,
    T_U32 = 1 << MOTIF_U32,
    T_I64 = 1 << MOTIF_I64,
    T_U64 = 1 << MOTIF_U64,
    T_F32 = 1 << MOTIF_F32,
    T_F64 = 1 << MOTIF_F64,
    T_INT32 = T_I32 | T_U32,
    T_INT64 = T_I64 | T_U64,
    T_SIGNED = T_I32 | T_I64,
    T_UNSIGNED = T_U32 | T_U64,
    T_INTEGER = T_INT32 | T_INT64,
    T_FLOAT = T_F32 | T_F64,
    T_ANY = (1 << MOTIF_SCALAR_COUNT) - 1,
    T_SCALARS_ONLY = 1 << MOTIF_SCALAR_COUNT, // a set with neither of these has both shapes
    T_VECTORS_ONLY = T_SCALARS_ONLY << 1
};
