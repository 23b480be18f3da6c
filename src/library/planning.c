#include "library/planning.h"

#include "base/embedded.h"
#include "base/integer.h"
#include "base/scalar.h"
#include "base/template.h"

#include <motif/compiler.h>

#include <stdlib.h>
#include <string.h>

// How many groups for each compute unit keep a device busy to the end.
enum { GROUPS_PER_UNIT = 16 };

Planning plan_begin(Arena *arena, const Target *target, Plan *plan) {
    plan->formulas = formula_table(arena);
    plan->valid = FORMULA_TRUE;
    return (Planning){arena, NULL, target, plan, {arena}};
}

void plan_define(Planning *p, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format(&p->source, "#define %s ", name);
    text_format_with(&p->source, format, arguments);
    text_put(&p->source, "\n");
    va_end(arguments);
}

void plan_define_number(Planning *p, const char *name, int64_t value) {
    plan_define(p, name, "%lld", (long long)value);
}

void include_kernels(Text *text, const char *name) {
    text_format(text, "#line 1 \"%s.cl\"\n", name);
    text_put(text, embedded_text(arena_format(text->arena, "library/kernels/%s.cl", name)));
}

void plan_include(Planning *p, const char *name) {
    include_kernels(&p->source, name);
}

void plan_inputs(Planning *p) {
    const Recipe *recipe = p->recipe;
    Text declared = {p->arena}, passed = {p->arena};
    for (uint32_t i = 0; i < recipe->form.input_count; i++) {
        Input input = recipe->form.inputs[i];
        if (p->input_types)
            text_format(&declared, "%s%s in%u", i ? ", " : "", p->input_types[i], i);
        else
            text_format(&declared, input.buffer ? "%sglobal const %s *in%u" : "%s%s in%u",
                        i ? ", " : "", kernel_type_name(input.scalar), i);
        text_format(&passed, "%sin%u", i ? ", " : "", i);
    }
    TEMPLATE(&p->source, "library/prelude.in", "inputs", "inputs", text_string(&declared), "passed",
             text_string(&passed), "type", kernel_type_name(recipe->form.element), "element",
             recipe->element ?: "return in0[i];", "mask", recipe->mask ?: "return true;");
}

void plan_begin_text(Planning *p, uint32_t threads) {
    const Target *target = p->target;
    uint32_t subgroup = target->features & HAS_SUBGROUPS ? target->subgroup_size : 1;
    uint32_t needed = HAS_FORWARD_PROGRESS | HAS_ATOMIC_64 | HAS_I64;
    p->on_cpu = target->format == CODE_C;
    p->looks_back = !p->on_cpu && (target->features & needed) == needed;
    while (threads > target->max_group_items || threads > target->max_local_size[0])
        threads /= 2;
    p->threads = p->on_cpu ? subgroup : threads;
    p->width = p->threads % subgroup ? 1 : min_of(subgroup, 32);
    p->run = p->on_cpu || p->recipe->form.primitive == PRIMITIVE_SELECT ? 1 : 4;
    plan_define_number(p, "THREADS", p->threads);
    plan_define_number(p, "SUBGROUP", subgroup);
    plan_define_number(p, "WIDTH", p->width);
    plan_define_number(p, "RUN", p->run);
    plan_include(p, "group");
    plan_inputs(p);
}

static motif_name resolve_fused(void *recipe, const char *name) {
    if (strcmp(name, "fused") == 0)
        return (motif_name){MOTIF_NAME_DEFINITION, ((const Recipe *)recipe)->python, "<expression>",
                            1, recipe};
    if (strcmp(name, "motif") == 0 || strcmp(name, "builtins") == 0)
        return (motif_name){MOTIF_NAME_EXPRESSION, *name == 'm' ? "motif" : "builtins",
                            .scope = recipe};
    return (motif_name){MOTIF_NAME_MISSING};
}

// The kernels keep within their buffers by construction, which the `check` device holds them to.
void plan_compile(Planning *p) {
    const motif_operator *user = &p->recipe->user;
    motif_source source = {text_string(&p->source),
                           .file = "<primitive>",
                           .options.no_checks =
                               p->target->format != CODE_IR && !user->function && !p->checked,
                           .options.resident_groups = p->resident_groups,
                           .resolve = user->function ? user->resolve : NULL,
                           .scope = user->scope};
    if (p->recipe->python) {
        source.resolve = resolve_fused;
        source.scope = (void *)p->recipe;
    }
    arena_check(p->arena, motif_compile(&source, &p->plan->program));
}

Formula plan_constant(Planning *p, int64_t value) {
    return formula_constant(&p->plan->formulas, value);
}

Formula plan_divide_up(Planning *p, Formula a, Formula b) {
    return formula_divide_up(&p->plan->formulas, a, b);
}

Formula plan_select(Planning *p, Formula condition, Formula then, Formula otherwise) {
    return formula_select(&p->plan->formulas, condition, then, otherwise);
}

static Operand operand_named(Planning *p, const char *name) {
    const Operand *operand = map_get(&p->operands, name);
    if (!operand)
        arena_fail(p->arena, MOTIF_ERROR_INTERNAL, "a primitive's plan has nothing called '%s'",
                   name);
    return *operand;
}

static void name_operand(Planning *p, const char *name, Operand operand) {
    map_set(p->arena, &p->operands, name, arena_copy(p->arena, &operand, sizeof operand));
}

Formula plan_size(Planning *p, const char *name) {
    return formula_scalar(&p->plan->formulas, operand_named(p, name).index, 0, MOTIF_I32);
}

Formula plan_count(Planning *p, const char *name) {
    const Formula *stated = map_get(&p->counts, name);
    return stated ? *stated : F(p, SHAPE, operand_named(p, name).index, 0);
}

Formula plan_length(Planning *p) {
    if (p->recipe->form.shaped)
        return plan_size(p, "length");
    return F_WITH(p, DIV, plan_count(p, "in0"), max_of(p->recipe->form.components, 1));
}

Formula plan_tiles_per_group(Planning *p, Formula elements, uint32_t tile, uint32_t most) {
    int64_t groups = (int64_t)p->target->compute_units * GROUPS_PER_UNIT;
    Formula tiles = F_WITH(p, DIV, elements, (int64_t)power_of_two_above(groups) * tile);
    // On a CPU, one launch of one group beats two for anything small.
    return p->on_cpu ? plan_constant(p, most) : F_WITH(p, MIN, F_WITH(p, MAX, tiles, 1), most);
}

void plan_require(Planning *p, Formula condition, const char *requirement) {
    p->plan->valid = F(p, AND, p->plan->valid, condition);
    p->plan->requirement = p->plan->requirement ? arena_format(p->arena, "%s, and %s",
                                                               p->plan->requirement, requirement)
                                                : requirement;
}

void plan_scratch(Planning *p, const char *name, motif_scalar scalar, Formula count) {
    name_operand(p, name, (Operand){OPERAND_SCRATCH, p->plan->scratch.count});
    PUSH(p->arena, p->plan->scratch, (ScratchArray){scalar, count});
}

void plan_number(Planning *p, const char *name, Formula value) {
    name_operand(p, name, (Operand){OPERAND_NUMBER, value});
}

void plan_parameter(Planning *p, const char *name, uint32_t index) {
    name_operand(p, name, (Operand){OPERAND_PARAMETER, index});
}

void plan_alias(Planning *p, const char *name, const char *other) {
    name_operand(p, name, operand_named(p, other));
    map_set(p->arena, &p->counts, name, map_get(&p->counts, other));
}

void plan_zero(Planning *p, const char *name, Formula when) {
    Step step = {.when = when};
    PUSH(p->arena, step.operands, operand_named(p, name));
    PUSH(p->arena, p->plan->steps, step);
}

void plan_launch(Planning *p, const char *kernel, Formula when, Formula x, Formula y, Formula z) {
    Step step = {.when = when, .grid = {x, y, z}};
    if (when == FORMULA_FALSE)
        return;
    arena_check(p->arena, motif_program_kernel(p->plan->program, kernel, &step.kernel));
    const motif_kernel_info *info = motif_kernel_describe(step.kernel);
    for (uint32_t i = 0; i < info->parameter_count; i++)
        PUSH(p->arena, step.operands, operand_named(p, info->parameters[i].name));
    PUSH(p->arena, p->plan->steps, step);
}

void plan_groups(Planning *p, const char *kernel, Formula when, Formula groups) {
    plan_launch(p, kernel, when, F_WITH(p, MUL, groups, p->threads), FORMULA_TRUE, FORMULA_TRUE);
}
