#include "testing.h"

#include "base/diagnostic.h"
#include "base/map.h"
#include "base/scalar.h"

#include <math.h>
#include <string.h>

static void every_half_survives_a_round_trip(void **state) {
    (void)state;
    for (uint64_t bits = 0; bits < 0x10000; bits++) {
        double value = float_from_bits(MOTIF_F16, bits);
        if (!isnan(value))
            assert_int_equal(float_to_bits(MOTIF_F16, value), bits);
    }
    assert_true(float_from_bits(MOTIF_F16, float_to_bits(MOTIF_F16, 2049)) == 2048);
    assert_true(float_from_bits(MOTIF_F16, float_to_bits(MOTIF_F16, 2051)) == 2052);
    assert_true(isinf(float_from_bits(MOTIF_F16, float_to_bits(MOTIF_F16, 65520))));
}

ARENA_TEST(floats_print_as_short_as_they_can) {
    Text text = {.arena = arena};
    const double values[] = {0.1F, 100, -0.0, 1e20F, 1.5e-7F, 0x1.5c87fcp-84F};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        text_float(&text, values[i], MOTIF_F32);
        text_put(&text, " ");
    }
    assert_string_equal(text_string(&text), "0.1 100.0 -0.0 1e+20 1.5e-07 7.0385313e-26 ");
}

ARENA_TEST(a_map_keeps_its_keys_as_it_grows) {
    Map map = {0};
    for (uint32_t key = 0; key < 1000; key++)
        map_insert(arena, &map, &key, sizeof key)->number = key + 7;
    for (uint32_t key = 0; key < 1000; key++)
        assert_int_equal(map_find(&map, &key, sizeof key)->number, key + 7);
    assert_null(map_get(&map, "absent"));
}

static void fail_on_second_line(Arena *arena, void *file) {
    fail_at(arena, (Position){file, 11, 7}, "no %s", "good");
}

ARENA_TEST(a_caret_counts_characters_and_keeps_tabs) {
    SourceFile file = {"k.py", "first\n\t\xc3\xa9 = x\n", 10};
    assert_int_equal(arena_run(arena, fail_on_second_line, &file), MOTIF_ERROR_COMPILE);
    assert_string_equal(motif_last_error()->message,
                        "k.py:11:6: error: no good\n\t\xc3\xa9 = x\n\t    ^");
    assert_int_equal(motif_last_error()->column, 6);
}

ARENA_TEST(a_long_message_is_cut_between_characters) {
    Text text = {.arena = arena};
    for (int i = 0; i < 4096; i++)
        text_code_point(&text, 0xe9);
    error_set(MOTIF_ERROR_VALUE, "%s", text.data);
    error_locate(text.data, 1, 1);
    assert_int_equal(strlen(motif_last_error()->message), 4094);
    assert_int_equal(strlen(motif_last_error()->file), 1022);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_survives_a_round_trip),
        cmocka_unit_test(floats_print_as_short_as_they_can),
        cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
        cmocka_unit_test(a_caret_counts_characters_and_keeps_tabs),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
