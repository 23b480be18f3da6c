// Sequences, through a sum in two launches.
#include "api_testing.h"
#include "fake_backend.h"

#include "base/scalar.h"
#include "runtime/sequence.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ITEMS, RESULT, BIAS };

static const char *const source =
    "@motif.kernel\n"
    "def parts(items: Buffer[i32], sums: Buffer[i32], unused: Buffer[i32]):\n"
    "    i = motif.global_id(0)\n"
    "    motif.atomic_add(sums, i // 4, items[i])\n"
    "@motif.kernel\n"
    "def total(sums: Buffer[i32], result: Buffer[i32], count: int, bias: int):\n"
    "    for k in range(count):\n"
    "        result[0] += sums[k] + (bias if k == 0 else 0)\n";

static void add_step(Arena *arena, Plan *plan, const char *name, Formula grid,
                     const Operand *operands, uint32_t count) {
    Step step = {name ? kernel_in(plan->program, name) : NULL,
                 FORMULA_TRUE,
                 {grid, FORMULA_TRUE, FORMULA_TRUE}};
    for (uint32_t i = 0; i < count; i++)
        PUSH(arena, step.operands, operands[i]);
    PUSH(arena, plan->steps, step);
}

static void plan_sum(Arena *arena, const void *recipe, const Target *target, Plan *plan) {
    (void)recipe, (void)target;
    plan->program = program_from(source);
    plan->formulas = formula_table(arena);
    FormulaTable *table = &plan->formulas;
    Formula length = formula(table, FORMULA_SHAPE, ITEMS, 0);
    Formula parts = formula_divide_up(table, length, formula_constant(table, 4));
    plan->valid =
        formula(table, FORMULA_EQ, formula(table, FORMULA_SHAPE, RESULT, 0), FORMULA_TRUE);
    plan->requirement = "the result must have one item";
    PUSH(arena, plan->scratch, (ScratchArray){MOTIF_I32, parts});
    PUSH(arena, plan->scratch, (ScratchArray){MOTIF_I32, FORMULA_FALSE});
    Operand items = {OPERAND_PARAMETER, ITEMS}, result = {OPERAND_PARAMETER, RESULT};
    Operand sums = {OPERAND_SCRATCH, 0};
    add_step(arena, plan, NULL, 0, &sums, 1);
    add_step(arena, plan, NULL, 0, &result, 1);
    add_step(arena, plan, "parts", length, (Operand[]){items, sums, {OPERAND_SCRATCH, 1}}, 3);
    add_step(arena, plan, "total", FORMULA_TRUE,
             (Operand[]){sums, result, {OPERAND_NUMBER, parts}, {OPERAND_PARAMETER, BIAS}}, 4);
    LAST(plan->steps).when = formula(table, FORMULA_LE, FORMULA_TRUE, length);
}

static void declare_sum(motif_program *program, const void *context) {
    (void)context;
    static const int32_t bias = 1000;
    const motif_type *type = scalar_type(MOTIF_I32);
    motif_parameter parameters[] = {
        {"items", MOTIF_PARAMETER_BUFFER, type, 1, true},
        {"result", MOTIF_PARAMETER_BUFFER, type, 1, true, true},
        {"offset", MOTIF_PARAMETER_VALUE, type, .default_value = &bias}};
    Arena *arena = &program->arena;
    Signature signature = {"sum", 3, arena_copy(arena, parameters, sizeof parameters),
                           .formulas = formula_table(arena)};
    sequence_declare(program, arena_copy(arena, &signature, sizeof signature), plan_sum, NULL);
}

static motif_kernel *sum;

static void check_sums(motif_kernel *kernel, motif_device *device) {
    int32_t items[] = {1, 2, 3, 4, 5, 6, 7, 8, 9}, result = -1;
    motif_argument out = motif_host(&result, MOTIF_I32, 1);
    motif_launch_config config = {.device = device};
    for (int count = 9; count >= 0; count -= 3) {
        assert_ok(
            motif_launch(kernel, ARGUMENTS(motif_host(items, MOTIF_I32, count), out), &config));
        assert_int_equal(result, count ? 1000 + count * (count + 1) / 2 : 0);
    }
    motif_argument all = motif_host(items, MOTIF_I32, 9);
    assert_failure(motif_launch(kernel, ARGUMENTS(all, all), &config), MOTIF_ERROR_VALUE,
                   "sum(): the result must have one item");
    config.grid_rank = 1;
    assert_failure(motif_launch(kernel, ARGUMENTS(all, out), &config), MOTIF_ERROR_TYPE, "no grid");
}

static void steps_run_in_order_on_host_memory(void **state) {
    check_sums(sum, *state);
}

static char archive[400];

static void it_runs_from_an_archive(void **state) {
    const motif_device *device = *state;
    motif_program *program;
    assert_ok(motif_archive_load(archive, &program));
    motif_argument item = motif_host(&(int32_t){0}, MOTIF_I32, 1);
    setenv("CC", "false", 1);
    if (device->details.target.format == CODE_IR)
        assert_failure(motif_launch(kernel_in(program, "sum"), ARGUMENTS(item, item),
                                    &(motif_launch_config){.device = *state}),
                       MOTIF_ERROR_DEVICE, "no code for 'sum'");
    else
        check_sums(kernel_in(program, "sum"), *state);
    unsetenv("CC");
    motif_program_release(program);
}

static void a_graph_replays_it_and_sets_its_own_parameters(void **state) {
    motif_array *items = counting(*state, 1, 4), *longer = counting(*state, 1, 3000);
    motif_array *result = counting(*state, 0, 1);
    motif_graph *graph;
    assert_ok(motif_graph_create(*state, &graph));
    assert_ok(motif_launch(sum, ARGUMENTS(motif_buffer(items), motif_buffer(result)),
                           &(motif_launch_config){.queue = motif_graph_queue(graph)}));
    assert_null(motif_graph_kernel(graph, 1));
    assert_ok(motif_graph_run(graph, 2, NULL));
    ASSERT_ITEMS(result, 1010);
    motif_argument offset = motif_int(7), other = motif_buffer(longer);
    assert_ok(motif_graph_set(graph, 0, "offset", &offset));
    assert_ok(motif_graph_set(graph, 0, "items", &other));
    assert_ok(motif_graph_run(graph, 2, NULL));
    motif_graph_release(graph);
    ASSERT_ITEMS(result, 3000 * 3001 / 2 + 7);
    motif_array_release(items);
    motif_array_release(longer);
    motif_array_release(result);
}

static void scratch_is_reused_and_given_up_when_memory_is_short(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_array *items = counting(&fake->device, 1, 100), *results[3], *large;
    for (int i = 0; i < 3; i++)
        results[i] = counting(&fake->device, 0, 1);
    uint64_t before = fake->memory_used;
    for (int i = 0; i < 3; i++) {
        assert_ok(motif_launch(
            sum, ARGUMENTS(motif_buffer(items), motif_buffer(results[i]), motif_int(i)), NULL));
        assert_int_equal(fake->memory_used - before, 4096);
    }
    fake->memory_limit = fake->memory_used;
    large = counting(&fake->device, 0, 1000);
    for (int i = 0; i < 3; i++) {
        ASSERT_ITEMS(results[i], 5050 + i);
        motif_array_release(results[i]);
    }
    motif_array_release(items);
    motif_array_release(large);
    assert_int_equal(fake->memory_used, 0);
}

static void lent_memory_stays_out_of_another_librarys_graph(void **state) {
    (void)state;
    Fake *fake = fake_create();
    motif_array *items = counting(&fake->device, 1, 100), *result = counting(&fake->device, 0, 1);
    motif_argument out = motif_buffer(result), host = motif_host(&(int32_t){0}, MOTIF_I32, 1);
    motif_launch_config config = {0};
    assert_ok(motif_queue_adopt(&fake->device, NULL, &config.queue));
    fake->captured = true;
    assert_failure(motif_launch(sum, ARGUMENTS(motif_buffer(items), out), &config),
                   MOTIF_ERROR_VALUE, "cannot capture work that needs scratch");
    assert_failure(motif_launch(sum, ARGUMENTS(host, out), &config), MOTIF_ERROR_VALUE,
                   "cannot capture a launch on copies");
    assert_failure(motif_array_write(result, &host.host, config.queue), MOTIF_ERROR_VALUE,
                   "cannot capture a transfer");
    fake->captured = false;
    assert_ok(motif_launch(sum, ARGUMENTS(motif_buffer(items), out), &config));
    motif_queue_release(config.queue);
    ASSERT_ITEMS(result, 6050);
    motif_array_release(items);
    motif_array_release(result);
}

static void each_step_is_emitted_and_explained(void **state) {
    (void)state;
    motif_text text;
    assert_ok(motif_emit(sum, &(motif_emit_config){"cuda"}, &text));
    const char *first = strstr(text.data, "parts");
    assert_true(first && strstr(first, "total"));
    motif_free(text.data);
    assert_failure(motif_emit(sum, &(motif_emit_config){"spirv"}, &text), MOTIF_ERROR_VALUE,
                   "several kernels");
    int32_t items[9] = {0}, result = -1;
    assert_ok(motif_explain(
        sum, ARGUMENTS(motif_host(items, MOTIF_I32, 9), motif_host(&result, MOTIF_I32, 1)),
        &(motif_launch_config){.device = &fake_create()->device}, &text));
    assert_non_null(strstr(text.data, "Step 4: total on fake"));
    assert_int_equal(result, -1);
    motif_free(text.data);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(scratch_is_reused_and_given_up_when_memory_is_short),
        cmocka_unit_test(lent_memory_stays_out_of_another_librarys_graph),
        cmocka_unit_test(each_step_is_emitted_and_explained),
    };
    const struct CMUnitTest each[] = {
        cmocka_unit_test(steps_run_in_order_on_host_memory),
        cmocka_unit_test(it_runs_from_an_archive),
        cmocka_unit_test(a_graph_replays_it_and_sets_its_own_parameters),
    };
    motif_program *program;
    assert_ok(program_create(&sequence_provider, declare_sum, NULL, &program));
    sum = kernel_in(program, NULL);
    const char *folder = use_new_cache();
    mkdir(folder, 0700);
    snprintf(archive, sizeof archive, "%s/sum.motif", folder);
    assert_ok(motif_export(&sum, 1, &(motif_export_config){.path = archive}));
    int failures = cmocka_run_group_tests(once, NULL, NULL);
    failures += run_on_each_device(each, COUNT_OF(each));
    motif_program_release(program);
    return failures;
}
