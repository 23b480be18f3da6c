// The scalar types, and their values as 64-bit patterns. A signed integer's pattern is extended
// by its sign; every other pattern by zeros.
#pragma once

#include <motif/types.h>

const char *scalar_name(motif_scalar scalar); // "f32"

static inline bool scalar_is_float(motif_scalar scalar) {
    return scalar >= MOTIF_F16;
}

// Arithmetic on these goes through f32.
static inline bool scalar_is_short_float(motif_scalar scalar) {
    return scalar == MOTIF_F16 || scalar == MOTIF_BF16;
}

static inline bool scalar_is_integer(motif_scalar scalar) {
    return scalar >= MOTIF_I8 && scalar <= MOTIF_U64;
}

// Whether it is a signed integer.
static inline bool scalar_is_signed(motif_scalar scalar) {
    return scalar == MOTIF_I8 || scalar == MOTIF_I16 || scalar == MOTIF_I32 || scalar == MOTIF_I64;
}

// In bytes.
static inline uint32_t scalar_size(motif_scalar scalar) {
    static const uint8_t sizes[MOTIF_SCALAR_COUNT] = {0, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 2};
    return sizes[scalar];
}

motif_scalar scalar_integer(uint32_t size, bool is_signed);
// The type that two meet in, in Python kernels. It is MOTIF_VOID for u64 with a signed type.
motif_scalar scalar_promote(motif_scalar a, motif_scalar b);
// The patterns of an integer type's ends.
uint64_t scalar_lowest(motif_scalar scalar);
uint64_t scalar_highest(motif_scalar scalar);

// Keeps the bits that the type has, and extends them.
uint64_t scalar_wrap(motif_scalar scalar, uint64_t bits);
uint64_t scalar_load(motif_scalar scalar, const void *from);
void scalar_store(motif_scalar scalar, void *to, uint64_t bits);

double float_from_bits(motif_scalar scalar, uint64_t bits);
// Rounds once, to nearest even.
uint64_t float_to_bits(motif_scalar scalar, double value);
// Likewise, for an int64_t or a uint64_t.
uint64_t integer_to_float_bits(motif_scalar scalar, uint64_t integer, bool is_signed);

// The reflected type of a plain scalar.
const motif_type *scalar_type(motif_scalar scalar);

// Whether a reflected type is one, and not a vector, a matrix or a struct.
static inline bool reflects_scalar(const motif_type *type) {
    return type->size == scalar_size(type->scalar);
}
