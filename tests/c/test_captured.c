// C kernels that call Python functions, which a resolver hands over.
#include "api_testing.h"

#include <stdio.h>
#include <string.h>

static motif_name resolve(void *scope, const char *name) {
    static const char *const expressions[][2] = {{"larger", "builtins.max"}, {"PERIOD", "3"}};
    static int own_scope;
    if (!strcmp(name, "wrapped"))
        return (motif_name){MOTIF_NAME_DEFINITION, "lambda a, b: (a - b) % PERIOD", "user.py", 7,
                            &own_scope};
    for (size_t i = 0; i < COUNT_OF(expressions); i++)
        if (!strcmp(name, expressions[i][0]))
            return (motif_name){MOTIF_NAME_EXPRESSION, expressions[i][1], .scope = scope};
    return (motif_name){MOTIF_NAME_MISSING};
}

static motif_status run(const char *expression, motif_array *out) {
    static int scope;
    char text[200];
    snprintf(text, sizeof text,
             "kernel void k(global int *out) { int i = get_global_id(0); out[i] = %s; }",
             expression);
    motif_program *program;
    TRY(motif_compile(&(motif_source){text, .resolve = resolve, .scope = &scope}, &program));
    motif_status status = motif_launch(kernel_in(program, "k"), ARGUMENTS(motif_buffer(out)),
                                       &(motif_launch_config){1, {4}, {4}});
    motif_program_release(program);
    return status;
}

static void each_language_keeps_its_meaning(void **state) {
    motif_array *out = counting(*state, 0, 4);
    assert_ok(run("wrapped(i, 2) * 10 + (i - 2) % PERIOD", out));
    ASSERT_ITEMS(out, 8, 19, 0, 11);
    assert_ok(run("larger(i, 0, 1) + wrapped((int2)(i, 0), 1).y", out));
    ASSERT_ITEMS(out, 3, 3, 4, 5);
    assert_ok(run("group_scan(i + 1, larger)", out));
    ASSERT_ITEMS(out, 1, 2, 3, 4);
    assert_failure(run("absent(i)", out), MOTIF_ERROR_COMPILE, "'absent' is not declared");
    motif_array_release(out);
}

int main(void) {
    const struct CMUnitTest each[] = {cmocka_unit_test(each_language_keeps_its_meaning)};
    return run_on_each_device(each, COUNT_OF(each));
}
