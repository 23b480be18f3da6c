// The instruction sets that kernels are compiled for, and which of them this processor has.
#include "backend/cpu/cpu.h"

#include "base/setting.h"

#include <string.h>

const char *cpu_isa_name(CpuIsa isa) {
    static const char *const names[ISA_COUNT] = {"portable", "avx2", "avx512", "neon"};
    return names[isa];
}

bool cpu_runs(CpuIsa isa) {
#if defined(__x86_64__)
    // These also ask whether the operating system saves the registers.
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2");
    if (isa == ISA_AVX2)
        return avx2;
    if (isa == ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512cd");
#elif defined(__aarch64__)
    if (isa == ISA_NEON)
        return true;
#endif
    return isa == ISA_PORTABLE;
}

motif_status cpu_choose_isa(CpuIsa *isa) {
    const char *wish = setting("MOTIF_CPU_ISA");
    for (int candidate = ISA_COUNT - 1; candidate >= 0; candidate--) {
        *isa = (CpuIsa)candidate;
        if (cpu_runs(*isa) && (!wish || strcmp(wish, cpu_isa_name(*isa)) == 0))
            return MOTIF_OK;
    }
    return error_set(MOTIF_ERROR_DEVICE,
                     "MOTIF_CPU_ISA is '%s', which this processor does not run; the names are "
                     "avx512, avx2, neon and portable",
                     wish);
}

Target cpu_target(CpuIsa isa, uint32_t threads) {
    static const uint32_t lanes[ISA_COUNT] = {4, 8, 16, 4};
    uint32_t features = HAS_I64 | HAS_F64 | HAS_SMALL_ACCESS | HAS_TYPED_ALIASES |
                        HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64 | HAS_ATOMIC_64 | HAS_SUBGROUPS |
                        HAS_SUBGROUP_ARITHMETIC | HAS_SUBNORMALS;
    if (isa != ISA_PORTABLE)
        features |= HAS_FMA | HAS_HALF_CONVERT;
    return (Target){
        .format = CODE_C,
        .version = isa,
        .features = features,
        .subgroup_size = lanes[isa],
        .compute_units = threads,
        .max_group_items = 1024,
        .max_local_size = {1024, 1024, 1024},
        .max_groups = {INT32_MAX, INT32_MAX, INT32_MAX},
        .max_shared_bytes = 1 << 29,
        .max_bindings = CPU_MAX_BINDINGS,
        .max_uniform_bytes = 1 << 20,
        .binding_alignment = 1,
    };
}
