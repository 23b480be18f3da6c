// The builder, the evaluator and the text form, tested in IR text.
#include "testing.h"

#include "ir/assume.h"
#include "ir/evaluate.h"
#include "ir/rewrite.h"
#include "ir/text.h"
#include "ir/verify.h"

#include <math.h>
#include <string.h>

static const char prologue[] = "@a = buffer i32 \"a\"\n"
                               "@b = buffer i32 \"b\" parameter 1\n"
                               "%x = param i32 0\n%y = param i32 1\n%c = param bool 2\n"
                               "%0 = const i32 0\n%1 = const i32 1\n%2 = const i32 2\n"
                               "%t = const bool 1\n";

// The ops that are left of a body, without its leaves and last yield.
static const char *ops_left(Arena *arena, const char *body) {
    IrFunction *function = ir_parse(arena, arena_format(arena, "%s%s\n", prologue, body));
    ir_verify(function, "parsing");
    const char *text = ir_print(function);
    IrFunction *again = ir_parse(arena, text);
    ir_verify(again, "parsing again");
    assert_int_equal(again->count, function->count);

    Text ops = {.arena = arena};
    IR_EACH (value, function)
        if (!ir_op_is(function->insts[value].op, TRAIT_LEAF) && value + 1 < function->count)
            text_format(&ops, "%s%s", ops.size ? " " : "",
                        ir_ops[function->insts[value].op].spelling);
    return text_string(&ops);
}

#define LEAVES(body, ops) assert_string_equal(ops_left(arena, body), ops)

ARENA_TEST(equal_values_are_one) {
    LEAVES("%p = mul %x %y\n%q = mul %y %x\n%r = sub %p %q\nyield %r", "");
    LEAVES("%p = add %x %1\n%q = add %p %y\n%r = add %y %x\n%s = add %r %1\nyield %q %s",
           "add add");
}

ARENA_TEST(a_load_lasts_until_its_memory_may_change) {
    LEAVES("%p = load i32 @a %x %t\n%q = load i32 @a %x %t\nyield %p %q", "load");
    LEAVES("%p = load i32 @a %x %t\nstore @b %y %t %1\n%q = load i32 @a %x %t\nyield %p %q",
           "load store load");
    LEAVES("store @a %x %t %y\n%p = load i32 @a %x %t\nyield %p", "store");
    LEAVES("store @a %x %c %y\n%p = load i32 @a %x %t\nyield %p", "store load");
    LEAVES("store @a %x %t %y\nbarrier\n%p = load i32 @a %x %t\nyield %p", "store barrier load");
    LEAVES("%p = load i32 @a %x %t\nfor %0 %y\n%q = load i32 @a %x %t\n%r = add %q %p\n"
           "store @a %x %t %r\nyield\nyield",
           "load for counter load add store yield");
}

ARENA_TEST(a_value_does_not_outlive_its_region) {
    LEAVES("if %c\n%p = mul %x %y\nstore @a %p %t %1\nyield\nyield\n%q = mul %x %y\nyield %q",
           "if mul store yield yield mul");
}

ARENA_TEST(branches_dissolve) {
    LEAVES("%i = if %c\n%p = neg %x\nyield %p\nyield %x\n%r = result 0 %i\nyield %r", "neg select");
    LEAVES("if %c\nif %c\nstore @a %x %t %1\nyield\nstore @b %x %t %1\nyield\nyield\nyield\nyield",
           "if store yield yield");
}

ARENA_TEST(loops_keep_only_what_is_needed) {
    LEAVES("%f = for %0 %x %0 %1 %y\n%k = counter %f\n%s = carry 0 %f\n%d = carry 1 %f\n"
           "%same = carry 2 %f\n%s2 = add %s %same\n%d2 = mul %d %k\nyield %s2 %d2 %same\n"
           "%r = result 0 %f\nyield %r",
           "for counter carry add yield result");
    LEAVES("%l = loop %x\n%v = carry 0 %l\n%e = lt %v %y\nbreak %e %y %v\n%n = sub %v %2\n"
           "yield %n\n%r = result 1 %l\nyield %r",
           "loop carry lt break add yield result");
    LEAVES("%f = for %1 %2 %x\n%s = carry 0 %f\n%n = neg %s\nyield %n\n%r = result 0 %f\nyield %r",
           "neg");
}

ARENA_TEST(pure_work_is_hoisted_on_request) {
    IrBuilder *b = ir_builder(ir_unit(arena, "hoisted"));
    b->hoist = true;
    IrValue id = ir_id(b, IR_GLOBAL_ID, 0), sum = ir_i32(b, 0);
    ir_for(b, sum, id, &sum, 1, &sum);
    sum = ir_binary(b, IR_XOR, sum, ir_binary(b, IR_MUL, id, id));
    ir_end_loop(b, &sum, &sum);
    IrFunction *function = ir_rewrite(ir_finish(b, &sum, 1), NULL, NULL);
    ir_verify(function, "hoisting");
    assert_int_equal(function->insts[3].op, IR_MUL);
    assert_int_equal(function->insts[4].op, IR_FOR);
}

ARENA_TEST(a_part_that_facts_share_is_required_once) {
    IrUnit *unit = ir_unit(arena, "shared");
    FormulaTable *table = &unit->formulas;
    Formula grid = formula(table, FORMULA_GRID, 0, 0), fact = FORMULA_TRUE;
    for (int i = 0; i < 64; i++) {
        Formula more = formula(table, FORMULA_AND, fact, formula_with(table, FORMULA_LE, grid, i));
        fact = formula(table, FORMULA_AND, fact, more);
    }
    ir_require(unit, fact);
    Formula once = unit->condition;
    ir_require(unit, fact);
    assert_int_equal(unit->condition, once);
    Text text = {.arena = arena};
    ir_describe_formula(&text, unit, once);
    int parts = 0;
    for (const char *at = text.data; (at = strstr(at, "<=")); at++)
        parts++;
    assert_int_equal(parts, 64);
}

static int64_t on_i32(IrOp op, int64_t x, int64_t y) {
    return (int64_t)ir_evaluate(op, MOTIF_I32, MOTIF_I32, (uint64_t[]){x, y});
}

static int64_t to_i32(double x) {
    uint64_t bits = float_to_bits(MOTIF_F32, x);
    return (int64_t)ir_evaluate(IR_CONVERT, MOTIF_I32, MOTIF_F32, &bits);
}

static void edges_are_defined(void **state) {
    (void)state;
    assert_int_equal(on_i32(IR_FLOOR_DIV, -9, 4), -3);
    assert_int_equal(on_i32(IR_FLOOR_MOD, 7, -3), -2);
    assert_int_equal(on_i32(IR_DIV, INT32_MIN, -1), INT32_MIN);
    assert_int_equal(on_i32(IR_REM, 5, 0), 0);
    assert_int_equal(on_i32(IR_SHR, -8, 40), -1);
    assert_int_equal(on_i32(IR_SHL, 1, -1), 0);
    assert_int_equal(on_i32(IR_MUL_HIGH, -1, 1), -1);
    assert_int_equal(ir_evaluate(IR_MUL_HIGH, MOTIF_U64, MOTIF_U64, (uint64_t[]){-1, -1}), -2);
    assert_int_equal(to_i32(3e9), INT32_MAX);
    assert_int_equal(to_i32(-2.9), -2);
    assert_int_equal(to_i32(NAN), 0);
}

static void verify_mixed_types(Arena *arena, void *context) {
    (void)context;
    ir_verify(ir_parse(arena, "%x = param i32 0\n%y = param u32 1\n%z = add %x %y\nyield %z\n"),
              "a test");
}

static void the_verifier_names_the_rule(void **state) {
    (void)state;
    Arena arena = {0};
    assert_int_equal(arena_run(&arena, verify_mixed_types, NULL), MOTIF_ERROR_INTERNAL);
    assert_non_null(strstr(motif_last_error()->message, "the operands have one type"));
    arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(equal_values_are_one),
                                       cmocka_unit_test(a_load_lasts_until_its_memory_may_change),
                                       cmocka_unit_test(a_value_does_not_outlive_its_region),
                                       cmocka_unit_test(branches_dissolve),
                                       cmocka_unit_test(loops_keep_only_what_is_needed),
                                       cmocka_unit_test(pure_work_is_hoisted_on_request),
                                       cmocka_unit_test(a_part_that_facts_share_is_required_once),
                                       cmocka_unit_test(edges_are_defined),
                                       cmocka_unit_test(the_verifier_names_the_rule)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
