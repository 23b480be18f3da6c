// The primitives that an Android module carries already compiled, each for Floats and for Ints.
#include "library/android_primitives.h"

#include "library/recipe.h"
#include "runtime/sequence.h"

static const struct {
    const char *name;
    Primitive primitive;
    Operation operation;
    motif_scalar result; // MOTIF_VOID for the elements' own type
} carried[] = {
    {"sum", PRIMITIVE_REDUCE, OPERATION_SUM},
    {"min", PRIMITIVE_REDUCE, OPERATION_MIN},
    {"max", PRIMITIVE_REDUCE, OPERATION_MAX},
    {"argmin", PRIMITIVE_REDUCE, OPERATION_ARGMIN, MOTIF_I32},
    {"argmax", PRIMITIVE_REDUCE, OPERATION_ARGMAX, MOTIF_I32},
    {"cumsum", PRIMITIVE_SCAN, OPERATION_SUM},
    {"select", PRIMITIVE_SELECT, .result = MOTIF_I32},
    {"sorted", PRIMITIVE_SORT},
    {"argsort", PRIMITIVE_SORT, .result = MOTIF_I32},
    {"histogram", PRIMITIVE_HISTOGRAM},
};

static void declare(motif_program *program, size_t index, motif_scalar element) {
    Primitive primitive = carried[index].primitive;
    Recipe recipe = {{primitive, carried[index].operation, element,
                      carried[index].result ?: element, .input_count = 1,
                      .inputs = {{element, true}, {MOTIF_BOOL, true}}}};
    if (primitive == PRIMITIVE_REDUCE && !carried[index].operation && element == MOTIF_I32)
        recipe.form.result = MOTIF_I64;
    if (primitive == PRIMITIVE_SELECT) {
        recipe.form.input_count = 2;
        recipe.mask = "return in1[i];";
    }
    if (primitive == PRIMITIVE_SORT && carried[index].result) {
        recipe.form.payload = MOTIF_I32;
        recipe.form.numbers_keys = true;
    }
    recipe_declare(program, &recipe,
                   arena_format(&program->arena, "%s_%s", carried[index].name,
                                element == MOTIF_F32 ? "Float" : "Int"),
                   NULL);
}

static void fill(motif_program *program, const void *context) {
    (void)context;
    for (size_t i = 0; i < COUNT_OF(carried); i++) {
        declare(program, i, MOTIF_F32);
        if (carried[i].primitive != PRIMITIVE_HISTOGRAM)
            declare(program, i, MOTIF_I32);
    }
}

motif_status android_primitives(motif_program **program) {
    return program_create(&sequence_provider, fill, NULL, program);
}
