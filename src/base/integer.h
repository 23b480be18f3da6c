// Small integer helpers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// For a >= 0 and b > 0.
static inline int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t a, int64_t multiple) {
    return divide_up(a, multiple) * multiple;
}

static inline bool is_power_of_two(uint64_t a) {
    return a && !(a & (a - 1));
}

// The least power of two that is at least `a`.
static inline uint64_t power_of_two_above(uint64_t a) {
    return a <= 1 ? 1 : (uint64_t)2 << (63 - __builtin_clzll(a - 1));
}
