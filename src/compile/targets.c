// Typical devices, for emitting code with none at hand.
#include "compile/compile.h"

enum {
    WIDE = HAS_I64 | HAS_F64 | HAS_SMALL_ACCESS | HAS_SUBNORMALS,
    EXACT = HAS_FMA | HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64,
    NVIDIA = WIDE | EXACT | HAS_TYPED_ALIASES | HAS_HALF_CONVERT | HAS_FLOAT_MIN_MAX |
        HAS_ATOMIC_ADD_F32 | HAS_ATOMIC_ADD_F64 | HAS_ATOMIC_64 | HAS_SUBGROUPS | HAS_FAST_SHARED |
        HAS_FORWARD_PROGRESS
};

static const struct {
    uint32_t version, features, shared_bytes, uniform_bytes;
} typical[CODE_FORMAT_COUNT] = {
    [CODE_IR] = {0, NVIDIA, 48 << 10, UINT32_MAX},
    [CODE_C] = {ISA_PORTABLE, WIDE | HAS_TYPED_ALIASES | HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64,
                1 << 20, UINT32_MAX},
    [CODE_SPIRV] = {0x103, HAS_I64 | HAS_F64 | HAS_FAST_SHARED, 32 << 10, 128},
    [CODE_GLSL] = {450, HAS_I64 | HAS_F64 | HAS_ATOMIC_64 | HAS_FAST_SHARED, 32 << 10, 128},
    [CODE_PTX] = {75, NVIDIA | HAS_SATURATION, 48 << 10, 4000},
    [CODE_CUDA] = {75, NVIDIA, 48 << 10, 4000},
    [CODE_OPENCL] = {120,
                     WIDE | HAS_FMA | HAS_EXACT_DIVIDE_64 | HAS_TYPED_ALIASES | HAS_FAST_SHARED,
                     32 << 10, 512},
    [CODE_METAL] = {0, HAS_I64 | HAS_SMALL_ACCESS | HAS_FMA | HAS_TYPED_ALIASES | HAS_FAST_SHARED,
                    32 << 10, 4096}};

Target compile_typical_target(CodeFormat format) {
    bool nvidia = format == CODE_PTX || format == CODE_CUDA || format == CODE_IR;
    return (Target){.format = format,
                    .version = typical[format].version,
                    .features = typical[format].features,
                    .subgroup_size = nvidia ? 32 : 1,
                    .compute_units = format == CODE_C ? 8 : 32,
                    .max_group_items = 1024,
                    .max_local_size = {1024, 1024, 64},
                    .max_groups = {nvidia ? INT32_MAX : 65535, 65535, 65535},
                    .max_shared_bytes = typical[format].shared_bytes,
                    .max_bindings = format == CODE_METAL ? 30 : 256,
                    .max_uniform_bytes = typical[format].uniform_bytes,
                    .binding_alignment = 1};
}
