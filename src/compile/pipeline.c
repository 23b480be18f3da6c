// The order of the passes.
#include "base/setting.h"
#include "compile/as_written.h"
#include "compile/compile.h"
#include "compile/dump.h"
#include "compile/maths.h"
#include "compile/package.h"
#include "ir/rewrite.h"
#include "ir/stage.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "opt/transform.h"

#include <stdlib.h>
#include <string.h>

static void note_effects(const IrFunction *function) {
    motif_parameter *parameters = function->unit->signature.parameters;
    EACH (memory, function->memories) {
        if (memory->space == SPACE_BUFFER) {
            parameters[memory->parameter].read |= memory->read;
            parameters[memory->parameter].written |= memory->written;
        }
    }
}

const IrFunction *compile_kernel(Arena *arena, const Module *module, uint32_t kernel,
                                 const motif_options *options, const motif_name *arguments) {
    IrFunction *function =
        ir_after("front", front_lower(arena, module, kernel, options, arguments));
    RUN(promote_private);
    RUN(simplify_control);
    note_effects(function);
    if (function->unit->signature.stage.kind)
        check_stage(function);
    else
        infer_grid(function);
    return function;
}

typedef struct {
    void *library;
    CodeFormat format;
} OwnMaths;

// Code for people to read calls the language's own function where it has one.
static const IrFunction *find_unless_own(void *context, const char *callee, const IrType *types,
                                         uint32_t count) {
    const OwnMaths *maths = context;
    if (count && c_family_has_function(maths->format, callee, types[0]))
        return NULL;
    return maths_find(maths->library, callee, types, count);
}

static IrFunction *lower_for_emitter(IrFunction *function, HelperFinder *find, void *maths,
                                     bool for_people) {
    RUN(lower_reports);
    RUN(lower_narrow);
    RUN(lower_maths, find, maths);
    RUN(lower_memory);
    RUN(check_loop_limit);
    RUN(lower_arithmetic, for_people);
    return function;
}

static IrFunction *lower_as_written(IrFunction *function) {
    IrUnit *unit = function->unit;
    CodeFormat format = unit->target.format;
    RUN(keep_as_written);
    RUN(settle_groups);
    RUN(lower_tiles);
    OwnMaths maths = {maths_library(unit), format};
    if (format != CODE_IR) {
        RUN(lower_collectives);
        RUN(lower_maths, format == CODE_C ? maths_find : find_unless_own,
            format == CODE_C ? maths.library : &maths);
    }
    if (format == CODE_C)
        RUN(schedule_for_cpu);
    else
        RUN(map_whole_groups);
    if (format == CODE_IR)
        return function;
    bool for_people = format != CODE_C && format != CODE_SPIRV && format != CODE_PTX;
    return lower_for_emitter(function, find_unless_own, &maths, for_people);
}

// The interpreter is the reference for the lowerings, so it gets as few of them as can be.
static IrFunction *lower_for_check(IrFunction *function) {
    function->unit->speculation = SPECULATE_NOTHING;
    function->unit->options.no_optimize = true;
    RUN(settle_groups);
    RUN(fuse_multiply_add);
    RUN(lower_tiles);
    RUN(lower_maths, maths_find, maths_library(function->unit));
    RUN(schedule_for_gpu);
    RUN(lower_reports);
    return function;
}

static IrFunction *lower_optimised(IrFunction *function) {
    void *maths = maths_library(function->unit);
    RUN(settle_groups);
    RUN(fuse_multiply_add);
    RUN(unroll_loops, 0);
    RUN(promote_private);
    RUN(specialise);
    RUN(unroll_loops, 0); // those whose bounds it made constants
    RUN(lower_tiles);
    RUN(lower_collectives);
    RUN(lower_maths, maths_find, maths);
    if (function->unit->target.format == CODE_C) {
        RUN(schedule_for_cpu);
    } else {
        RUN(schedule_for_gpu);
        RUN(widen_accesses);
    }
    return lower_for_emitter(function, maths_find, maths, false);
}

// The rasteriser does the scheduling, and one variant serves every draw.
static IrFunction *lower_stage(IrFunction *function, bool as_written) {
    IrUnit *unit = function->unit;
    CodeFormat format = unit->target.format;
    if (format != CODE_SPIRV && format != CODE_METAL && format != CODE_IR)
        arena_fail(unit->arena, MOTIF_ERROR_VALUE,
                   "%s is a %s, which compiles only to spirv, metal and ir", unit->signature.name,
                   stage_name(unit->signature.stage.kind));
    unit->speculation = SPECULATE_NOTHING;
    if (format == CODE_SPIRV)
        unit->target.max_uniform_bytes /= 2;
    if (as_written)
        RUN(keep_as_written);
    RUN(fuse_multiply_add);
    RUN(unroll_loops, 0);
    RUN(promote_private);
    function = arena_copy(unit->arena, function, sizeof *function);
    function->layout = (IrLayout){true, {1, 1, 1}, {FORMULA_TRUE, FORMULA_TRUE, FORMULA_TRUE}};
    void *maths = maths_library(unit);
    RUN(lower_maths, maths_find, maths);
    return lower_for_emitter(function, maths_find, maths, false);
}

static Bytes emit(const IrFunction *function, const Interface *interface) {
    switch (function->unit->target.format) {
    case CODE_IR: {
        const char *text = ir_print(function);
        return (Bytes){text, strlen(text)};
    }
    case CODE_SPIRV:
#ifdef MOTIF_WITH_SPIRV
        return emit_spirv(function, interface);
#else
        arena_fail(
            function->unit->arena, MOTIF_ERROR_DEVICE,
            "this build of Motif cannot make SPIR-V: install spirv-headers and build it again");
#endif
    case CODE_PTX: return emit_ptx(function, interface);
    default: return emit_c_family(function, interface);
    }
}

Variant compile_variant(Arena *arena, const IrFunction *kernel, const VariantRequest *request) {
    IrUnit *unit = ir_unit_copy(arena, kernel->unit);
    unit->target = request->target;
    unit->speculation = request->as_written ? SPECULATE_NOTHING : request->speculation;
    unit->options.no_optimize |= request->as_written;
    unit->sample = request->sample;
    unit->ragged = request->ragged;
    unit->window = request->window;
    const char *forced = setting("MOTIF_SCHEDULE");
    unit->schedule = forced && !request->schedule ? strtoul(forced, NULL, 10) : request->schedule;
    IrFunction *function = arena_copy(arena, kernel, sizeof *kernel);
    function->unit = unit;
    bool is_glsl_as_written = request->as_written && unit->target.format == CODE_GLSL;
    IrFunction *native = is_glsl_as_written ? keep_native_images(function) : NULL;
    function = ir_after("lower_images", native ? native : lower_images(function));

    if (unit->signature.stage.kind)
        function = lower_stage(function, request->as_written);
    else if (request->as_written)
        function = lower_as_written(function);
    else if (unit->target.format == CODE_IR && unit->sample && !setting("MOTIF_CHECK_SCHEDULED"))
        function = lower_for_check(function);
    else
        function = lower_optimised(function);

    Interface interface = interface_of(function, request->as_written);
    interface.first_set = request->as_written ? request->first_set : 0;
    interface.first_binding = request->as_written ? request->first_binding : 0;
    Bytes code = emit(function, &interface);
    Variant variant = {package_artifact(function, &interface, code), function,
                       unit->schedule_count};
    dump_variant(arena, kernel, request, &variant.artifact);
    return variant;
}
