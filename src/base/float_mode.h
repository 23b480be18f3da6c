// A library built with -ffast-math makes the whole process flush subnormals. So whatever computes a
// kernel's numbers first sets the standard floating-point mode, and afterwards the caller's again.
#pragma once

#include <stdint.h>

// float_mode_exchange() returns the mode that was in force.
#if defined(__x86_64__)
enum { FLOAT_MODE_STANDARD = 0x1f80, FLOAT_MODE_FLAGS = 0x3f };

static inline uint64_t float_mode_exchange(uint64_t mode) {
    uint64_t before = __builtin_ia32_stmxcsr();
    if ((before ^ mode) & ~(uint64_t)FLOAT_MODE_FLAGS)
        __builtin_ia32_ldmxcsr((unsigned)mode);
    return before;
}
#else
enum { FLOAT_MODE_STANDARD };

static inline uint64_t float_mode_exchange(uint64_t mode) {
    uint64_t before = mode;
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    if (before != mode)
        __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#endif
    return before;
}
#endif
