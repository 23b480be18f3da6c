// What a device can run. Back ends fill it in, and the compiler lowers and schedules by it. It has
// no pointers and no padding, so its bytes serve in a cache key.
#pragma once

#include <stdint.h>

// The values are part of the archive format.
typedef enum {
    CODE_IR, // the IR's text form, for the `check` device
    CODE_C,  // host C with vector extensions
    CODE_SPIRV,
    CODE_PTX,
    CODE_OPENCL,
    CODE_METAL,
    CODE_GLSL, // only to read, or to use elsewhere
    CODE_CUDA, // likewise
    CODE_FORMAT_COUNT
} CodeFormat;

typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } CpuIsa;

// What a target does natively, with exactly the IR's meaning. The rest is lowered, or refused.
typedef enum {
    HAS_I64 = 1 << 0,
    HAS_F64 = 1 << 1,
    HAS_SMALL_ACCESS = 1 << 2,    // 8- and 16-bit loads and stores
    HAS_TYPED_ALIASES = 1 << 3,   // one shared or private array may be accessed as several types
    HAS_FMA = 1 << 4,             // IR_FMA rounds once
    HAS_EXACT_DIVIDE = 1 << 5,    // f32 IR_DIV and IR_SQRT round correctly
    HAS_EXACT_DIVIDE_64 = 1 << 6, // and f64 ones
    HAS_HALF_CONVERT = 1 << 7,    // IR_HALF_PACK and IR_HALF_UNPACK
    HAS_FLOAT_MIN_MAX = 1 << 8,   // IR_MIN and IR_MAX of floats
    HAS_SATURATION = 1 << 9,      // IR_CONVERT from float to integer need not be tame
    HAS_ATOMIC_ADD_F32 = 1 << 10,
    HAS_ATOMIC_ADD_F64 = 1 << 11,
    HAS_ATOMIC_64 = 1 << 12,
    HAS_SUBGROUPS = 1 << 13,           // lane, size, shuffle and ballot, at exactly `subgroup_size`
    HAS_SUBGROUP_ARITHMETIC = 1 << 14, // reduce and scan
    HAS_SUBNORMALS = 1 << 15,          // f32 subnormals are kept
    HAS_FAST_SHARED = 1 << 16,         // shared memory is faster than cached buffers
    HAS_FORWARD_PROGRESS = 1 << 17,    // a group that waits lets the groups before it run
    HAS_FLOAT_CONTROLS = 1 << 18,      // SPIR-V: the signed-zero, infinity and NaN mode
    HAS_MATRICES_8 = 1 << 28,          // a subgroup's f16 matrices of 8 x 8 x 8, with f32 sums
    HAS_WARP_MATRICES = 1 << 27,       // PTX: mma for f16 and bf16, and asynchronous copies
    HAS_FAST_MATRICES = 1 << 30,       // NVIDIA's matrix units, at eight times the f32 rate or more
    HAS_MATRICES_16 = 1 << 29,         // and of 16 x 16 x 16
    HAS_DENORM_CONTROL = 1 << 19       // SPIR-V: the mode that keeps subnormals
} Feature;

// An OpenCL kernel is given a whole buffer and adds its view's offset itself, since sub-buffers
// cost a call each and may not overlap. Only an offset this large is too much for 32-bit indices.
enum { OPENCL_BINDING_ALIGNMENT = 1 << 30 };

typedef struct {
    uint32_t format;   // a CodeFormat
    uint32_t version;  // PTX: 90 for sm_90. SPIR-V: 0x103 for 1.3. Host C: a CpuIsa.
    uint32_t features; // Feature bits
    uint32_t subgroup_size;
    uint32_t compute_units; // multiprocessors, or threads on a CPU
    uint32_t max_group_items;
    uint32_t max_local_size[3];
    uint32_t max_groups[3];
    uint32_t max_shared_bytes;
    uint32_t max_bindings;
    uint32_t max_uniform_bytes; // a larger block of uniforms goes into a buffer
    // Buffers are bound at multiples of this, and the kernel adds the rest of the address. It is 1
    // where buffers are plain pointers.
    uint32_t binding_alignment;
    uint32_t max_loop_turns; // the driver silently ends loops after this many turns; 0 for never
} Target;
