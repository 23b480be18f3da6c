// From a recipe to a sequence: its signature, and the planner that each device or target calls.
#include "library/planning.h"

#include "base/scalar.h"
#include "library/kept.h"

#include <string.h>

static const char *const operation_names[] = {"sum", "prod", "min",  "max",    "and",
                                              "or",  "xor",  "mean", "argmin", "argmax"};

Operation operation_named(const char *name) {
    Operation operation = OPERATION_SUM;
    while (operation < OPERATION_USER && strcmp(operation_names[operation], name) != 0)
        operation++;
    return operation;
}

motif_scalar number_for(motif_scalar element) {
    if (scalar_size(element) >= 4)
        return element;
    return scalar_is_short_float(element)                       ? MOTIF_F32
           : scalar_is_signed(element) || element == MOTIF_BOOL ? MOTIF_I32
                                                                : MOTIF_U32;
}

const char *kernel_type_name(motif_scalar scalar) {
    static const char *const names[MOTIF_SCALAR_COUNT] = {
        "void", "bool", "char",  "uchar", "short", "ushort", "int",
        "uint", "long", "ulong", "half",  "float", "double", "bfloat"};
    return names[scalar];
}

typedef struct {
    Arena *arena;
    Recipe recipe;
    LIST(motif_parameter) parameters; // under the names that the kernels know
} Declared;

enum { IN = 1, OUT = 2 };

// With no direction it is a number.
static void add(Declared *d, const char *name, motif_scalar scalar, int direction) {
    PUSH(d->arena, d->parameters,
         (motif_parameter){name, direction ? MOTIF_PARAMETER_BUFFER : MOTIF_PARAMETER_VALUE,
                           scalar_type(scalar), direction != 0, direction & IN, direction & OUT});
}

static void add_sorted(Declared *d) {
    const Recipe *recipe = &d->recipe;
    if (recipe->form.payload && !recipe->form.numbers_keys)
        add(d, "values", recipe->form.payload, recipe->form.in_place ? IN | OUT : IN);
    if (recipe->form.in_place)
        d->parameters.items[0].written = true;
    else if (!recipe->form.numbers_keys)
        add(d, "sorted_keys", recipe->form.element, OUT);
    if (recipe->form.payload && !recipe->form.in_place)
        add(d, "sorted_values", recipe->form.payload, OUT);
}

static void add_results(Declared *d) {
    const Recipe *recipe = &d->recipe;
    motif_scalar element = recipe->form.element, number = number_for(element);
    switch ((Primitive)recipe->form.primitive) {
    case PRIMITIVE_SORT: add_sorted(d); break;
    case PRIMITIVE_MATMUL:
        add(d, "a", recipe->form.factor, IN);
        add(d, "b", recipe->form.factor, IN);
        add(d, "out", element, OUT);
        break;
    case PRIMITIVE_MAP: add(d, "out", element, OUT); break;
    case PRIMITIVE_SELECT:
        add(d, "out", element, OUT);
        add(d, "found", MOTIF_I32, OUT);
        break;
    case PRIMITIVE_HISTOGRAM:
        add(d, "edges", number, IN);
        add(d, "out", MOTIF_I32, OUT);
        add(d, "origin", number == MOTIF_F64 ? number : MOTIF_F32, 0);
        add(d, "scale", number == MOTIF_F64 ? number : MOTIF_F32, 0);
        add(d, "highest", MOTIF_I32, 0);
        break;
    default:
        if (recipe->form.keeps_winner)
            add(d, "winner", element, OUT);
        add(d, "out", recipe->form.result, OUT);
    }
}

static void add_parameters(Declared *d) {
    const Recipe *recipe = &d->recipe;
    static const char *const sizes[] = {"outer", "length", "inner"};
    static const char *const strides[] = {"batches", "m",      "n",      "k",
                                          "a_step",  "a_lead", "b_step", "b_lead"};
    for (uint32_t i = 0; i < recipe->form.input_count; i++)
        add(d, arena_format(d->arena, "in%u", i), recipe->form.inputs[i].scalar,
            recipe->form.inputs[i].buffer ? IN : 0);
    add_results(d);
    for (size_t i = 0; recipe->form.primitive == PRIMITIVE_MATMUL && i < COUNT_OF(strides); i++)
        add(d, strides[i], MOTIF_I32, 0);
    for (size_t i = 0; recipe->form.shaped && i < COUNT_OF(sizes); i++)
        if (i == 1 || recipe->form.primitive == PRIMITIVE_REDUCE)
            add(d, sizes[i], MOTIF_I32, 0);
}

static void plan_map(Planning *p) {
    plan_inputs(p);
    plan_include(p, "map");
    plan_compile(p);
    plan_launch(p, "elementwise", FORMULA_TRUE, plan_length(p), FORMULA_TRUE, FORMULA_TRUE);
}

void plan_recipe(Planning *p) {
    static void (*const planners[])(Planning *) = {
        plan_reduce, plan_scan, plan_scan, plan_histogram, plan_sort, plan_map, plan_matmul};
    planners[p->recipe->form.primitive](p);
}

static void plan(Arena *arena, const void *context, const Target *target, Plan *made) {
    const Declared *declared = context;
    Planning p = plan_begin(arena, target, made);
    p.recipe = &declared->recipe;
    for (uint32_t i = 0; i < declared->parameters.count; i++)
        plan_parameter(&p, declared->parameters.items[i].name, i);
    plan_recipe(&p);
}

void recipe_declare(motif_program *program, const Recipe *recipe, const char *name,
                    const char *const *names) {
    Arena *arena = &program->arena;
    Declared *declared = NEW(arena, Declared);
    *declared = (Declared){arena, *recipe};
    const char **texts[] = {&declared->recipe.element, &declared->recipe.mask,
                            &declared->recipe.python,  &declared->recipe.epilogue,
                            &declared->recipe.user.op, &declared->recipe.user.function};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? arena_string(arena, *texts[i]) : NULL;
    add_parameters(declared);

    uint32_t count = declared->parameters.count;
    Signature *signature = NEW(arena, Signature);
    *signature =
        (Signature){arena_string(arena, name), count,
                    arena_copy(arena, declared->parameters.items, count * sizeof(motif_parameter)),
                    .formulas = formula_table(arena)};
    for (uint32_t i = 0; names && i < count; i++)
        signature->parameters[i].name = arena_string(arena, names[i]);
    sequence_declare(program, signature, plan, declared);
}

static void fill(motif_program *program, const void *context) {
    static const char *const names[] = {"reduce", "scan",        "select", "histogram",
                                        "sort",   "elementwise", "matmul"};
    const Recipe *recipe = context;
    bool named =
        recipe->form.primitive == PRIMITIVE_REDUCE && recipe->form.operation != OPERATION_USER;
    recipe_declare(program, recipe,
                   named ? operation_names[recipe->form.operation] : names[recipe->form.primitive],
                   NULL);
}

static motif_status make(const void *recipe, motif_program **program) {
    return program_create(&sequence_provider, fill, recipe, program);
}

motif_status recipe_launch(const Recipe *recipe, motif_device *device,
                           const motif_argument *arguments, uint32_t count) {
    const Bytes key[] = {{&recipe->form, sizeof recipe->form},
                         key_of_text(recipe->element),
                         key_of_text(recipe->mask),
                         key_of_text(recipe->python),
                         key_of_text(recipe->epilogue),
                         key_of_text(recipe->user.op),
                         key_of_text(recipe->user.function),
                         {(const void *)&recipe->user.scope, sizeof recipe->user.scope}};
    motif_program *program;
    TRY(kept_program(key, COUNT_OF(key), make, recipe, &program));
    motif_status status = motif_launch(motif_program_kernel_at(program, 0), arguments, count,
                                       &(motif_launch_config){.device = device});
    motif_program_release(program);
    return status;
}
