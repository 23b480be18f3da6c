// The targets that an archive is built for. Each family runs from a capable device down to the
// least that its API guarantees, so that any device finds code, and a good one finds good code.
#include "export/archive.h"

#include "backend/cpu/cpu.h"
#include "compile/compile.h"
#include "runtime/device.h"

#include <string.h>

enum { TYPICAL_THREADS = 8, LAVAPIPE_LOOP_TURNS = 65535 };

enum {
    KEEPS_SUBNORMALS = HAS_DENORM_CONTROL | HAS_SUBNORMALS,
    PHONE = HAS_FAST_SHARED,
    DESKTOP = PHONE | HAS_FLOAT_CONTROLS | HAS_I64 | HAS_F64 | HAS_SMALL_ACCESS | HAS_ATOMIC_64,
    NVIDIA = DESKTOP | HAS_FMA | HAS_HALF_CONVERT | HAS_FLOAT_MIN_MAX | HAS_ATOMIC_ADD_F32 |
        HAS_SUBGROUPS | HAS_SUBGROUP_ARITHMETIC | HAS_FORWARD_PROGRESS
};

// Old releases of lavapipe end long loops, and only code that checks for that may run there.
static const struct {
    uint32_t features, loop_turns;
} spirv_ladder[] = {{NVIDIA | KEEPS_SUBNORMALS},
                    {NVIDIA},
                    {DESKTOP | HAS_FMA | KEEPS_SUBNORMALS},
                    {DESKTOP},
                    {DESKTOP & ~HAS_FLOAT_CONTROLS & ~HAS_ATOMIC_64, LAVAPIPE_LOOP_TURNS},
                    {PHONE | HAS_FLOAT_CONTROLS | KEEPS_SUBNORMALS},
                    {PHONE},
                    {PHONE, LAVAPIPE_LOOP_TURNS}};

static void list_spirv(Arena *arena, TargetFamily *family) {
    for (size_t i = 0; i < COUNT_OF(spirv_ladder); i++) {
        Target target = compile_typical_target(CODE_SPIRV);
        if (!(spirv_ladder[i].features & HAS_F64))
            target_hold_to_android(&target);
        target.features = spirv_ladder[i].features;
        target.max_loop_turns = spirv_ladder[i].loop_turns;
        target.subgroup_size = target.features & HAS_SUBGROUPS ? 32 : 1;
        target.binding_alignment = 256; // the most that Vulkan lets a device ask for
        PUSH(arena, family->targets, target);
    }
}

// The second needs no optional feature.
static void list_opencl(Arena *arena, TargetFamily *family) {
    Target target = compile_typical_target(CODE_OPENCL);
    target.version = 0;
    target.binding_alignment = OPENCL_BINDING_ALIGNMENT;
    target.features |= HAS_SATURATION | HAS_HALF_CONVERT | HAS_EXACT_DIVIDE | HAS_ATOMIC_64;
    PUSH(arena, family->targets, target);
    target.features = HAS_SMALL_ACCESS | HAS_TYPED_ALIASES | HAS_SATURATION | HAS_FAST_SHARED;
    target.max_group_items = target.max_local_size[0] = target.max_local_size[1] = 256;
    PUSH(arena, family->targets, target);
}

static void list_cpu(Arena *arena, TargetFamily *family) {
    static const CpuIsa best_first[] = {ISA_AVX512, ISA_AVX2, ISA_NEON, ISA_PORTABLE};
    for (size_t i = 0; i < COUNT_OF(best_first); i++)
        PUSH(arena, family->targets, cpu_target(best_first[i], TYPICAL_THREADS));
}

TargetFamily export_family(Arena *arena, const char *name) {
    TargetFamily family = {name};
    if (strcmp(name, "spirv") == 0)
        list_spirv(arena, &family);
    else if (strcmp(name, "opencl") == 0)
        list_opencl(arena, &family);
    else if (strcmp(name, "cpu") == 0)
        list_cpu(arena, &family);
    else if (strcmp(name, "ptx") == 0)
        PUSH(arena, family.targets, compile_typical_target(CODE_PTX));
    else if (strcmp(name, "metal") == 0)
        PUSH(arena, family.targets, compile_typical_target(CODE_METAL));
    else
        arena_fail(
            arena, MOTIF_ERROR_VALUE,
            "an archive has no target called '%s'; choose from spirv, ptx, opencl, metal and "
            "cpu",
            name);
    return family;
}
