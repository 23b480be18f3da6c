// The targets that an archive is built for. Each family runs from a capable device down to the
// least that its API guarantees, so that any device finds code, and a good one finds good code.
#include "export/archive.h"

#include "backend/cpu/cpu.h"
#include "compile/compile.h"
#include "runtime/device.h"

#include <string.h>

enum { TYPICAL_THREADS = 8, LAVAPIPE_LOOP_TURNS = 65535 };

// Old releases of lavapipe end long loops, and only code that checks for that may run there.
static void add_spirv(Arena *arena, TargetFamily *family, Target target) {
    PUSH(arena, family->targets, target);
    target.max_loop_turns = LAVAPIPE_LOOP_TURNS;
    PUSH(arena, family->targets, target);
}

static void list_spirv(Arena *arena, TargetFamily *family) {
    Target typical = compile_typical_target(CODE_SPIRV), phone = typical;
    target_hold_to_android(&phone);
    Target desktop = phone;
    desktop.features |= HAS_I64 | HAS_F64 | HAS_SMALL_ACCESS;
    desktop.max_group_items = desktop.max_local_size[0] = desktop.max_local_size[1] = 1024;
    desktop.max_shared_bytes = 32 << 10;
    desktop.max_bindings = typical.max_bindings;
    PUSH(arena, family->targets, typical);
    add_spirv(arena, family, desktop);
    add_spirv(arena, family, phone);
}

static void list_opencl(Arena *arena, TargetFamily *family) {
    Target target = compile_typical_target(CODE_OPENCL);
    PUSH(arena, family->targets, target);
    target.features &= ~(uint32_t)(HAS_F64 | HAS_EXACT_DIVIDE | HAS_EXACT_DIVIDE_64 |
                                   HAS_ATOMIC_64 | HAS_SUBGROUPS | HAS_SUBGROUP_ARITHMETIC |
                                   HAS_SUBNORMALS | HAS_FORWARD_PROGRESS);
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
