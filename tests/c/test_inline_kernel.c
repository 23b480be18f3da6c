// Kernel text that is written inline in a C file.
#include "api_testing.h"

// clang-format off
static const char text[] = MOTIF_KERNEL(
    constant char letters[] = "a\"\n"; // comments and quotations survive
    kernel void k(global int *out) {
        int i = get_global_id(0), sum = 0;
        _Pragma("unroll") for (int k = 0; k < COUNT; k++)
            sum += letters[k];
        out[i] = sum + i;
    }
);
// clang-format on

static void inline_text_compiles_and_runs(void **state) {
    motif_array *out = counting(*state, 0, 3);
    motif_program *program;
    assert_ok(motif_compile(&(motif_source){text, .defines = (const char *[]){"COUNT=3", NULL}},
                            &program));
    assert_ok(motif_launch(kernel_in(program, "k"), ARGUMENTS(motif_buffer(out)),
                           &(motif_launch_config){1, {3}}));
    ASSERT_ITEMS(out, 141, 142, 143);
    motif_program_release(program);
    motif_array_release(out);
}

int main(void) {
    const struct CMUnitTest each[] = {cmocka_unit_test(inline_text_compiles_and_runs)};
    return run_on_each_device(each, COUNT_OF(each));
}
