// Archives: written and run, refused when damaged, and opened by every later release.
#include "api_testing.h"

#include "base/file.h"
#include "runtime/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// data/version1.motif holds this as SPIR-V, PTX and portable C, and is never written again.
static const char *const source = "@motif.kernel\n"
                                  "def shift(out: Buffer[i32], a: Buffer[i32], by: int = 1):\n"
                                  "    i = motif.global_id(0)\n"
                                  "    out[i] = a[i] + by\n";

static char folder[300], saved[400];

static void run_shift(const motif_program *program, motif_device *device) {
    motif_kernel *shift = kernel_in(program, "shift");
    motif_array *a = counting(device, 1, 3), *out = counting(device, 0, 3), *reversed;
    assert_ok(motif_array_slice(a, 0, 2, 3, -1, &reversed));
    assert_ok(motif_launch(shift, ARGUMENTS(motif_buffer(out), motif_buffer(a)), NULL));
    ASSERT_ITEMS(out, 2, 3, 4);
    assert_ok(motif_launch(
        shift, ARGUMENTS(motif_buffer(out), motif_buffer(reversed), motif_int(10)), NULL));
    ASSERT_ITEMS(out, 13, 12, 11);
    motif_status status = motif_launch(shift, ARGUMENTS(motif_buffer(out), motif_buffer(a)),
                                       &(motif_launch_config){1, {4}});
    assert_failure(status ? status : motif_device_synchronize(device), MOTIF_ERROR_INDEX,
                   "test.py:6: in kernel 'shift': index 3");
    motif_array_release(a);
    motif_array_release(out);
    motif_array_release(reversed);
}

static bool is_one_of(const motif_device *device, const char *backends) {
    return strstr(backends, motif_device_describe(device)->backend);
}

static void a_saved_archive_runs_with_no_compiler(void **state) {
    motif_program *program;
    assert_ok(motif_load(saved, NULL, &program));
    setenv("CC", "false", 1);
    if (is_one_of(*state, "check fake")) {
        motif_argument item = motif_host(&(int32_t){0}, MOTIF_I32, 1);
        assert_failure(motif_launch(kernel_in(program, NULL), ARGUMENTS(item, item),
                                    &(motif_launch_config){.device = *state}),
                       MOTIF_ERROR_DEVICE, "has no code for 'shift'");
    } else {
        run_shift(program, *state);
    }
    unsetenv("CC");
    motif_program_release(program);
}

static void an_archive_of_version_1_still_runs(void **state) {
    motif_device *device = *state;
    motif_program *program;
    assert_ok(motif_archive_load(TEST_DATA "/version1.motif", &program));
    const motif_kernel_info *info = motif_kernel_describe(kernel_in(program, NULL));
    assert_int_equal(info->parameter_count, 3);
    assert_true(info->parameters[0].written && !info->parameters[1].written);
    assert_string_equal(info->parameters[2].name, "by");
    if (is_one_of(device, "cpu vulkan cuda"))
        run_shift(program, device);
    motif_program_release(program);
}

#define ASSERT_COUNTS_UP(...)                                                                      \
    do {                                                                                           \
        const int values[] = {__VA_ARGS__};                                                        \
        for (size_t i = 0; i < COUNT_OF(values); i++)                                              \
            assert_int_equal(values[i], i);                                                        \
    } while (0)
#define BIT(feature) __builtin_ctz(HAS_##feature)

// No one archive has every value that version 1 can store.
ARENA_TEST(the_numbers_of_version_1_keep_their_meanings) {
    ASSERT_COUNTS_UP(MOTIF_VOID, MOTIF_BOOL, MOTIF_I8, MOTIF_U8, MOTIF_I16, MOTIF_U16, MOTIF_I32,
                     MOTIF_U32, MOTIF_I64, MOTIF_U64, MOTIF_F16, MOTIF_F32, MOTIF_F64, MOTIF_BF16);
    ASSERT_COUNTS_UP(MOTIF_PARAMETER_VALUE, MOTIF_PARAMETER_BUFFER, MOTIF_PARAMETER_LOCAL);
    ASSERT_COUNTS_UP(MOTIF_IMAGE_NONE, MOTIF_IMAGE_1D, MOTIF_IMAGE_2D, MOTIF_IMAGE_3D,
                     MOTIF_IMAGE_1D_ARRAY, MOTIF_IMAGE_2D_ARRAY, MOTIF_IMAGE_CUBE);
    ASSERT_COUNTS_UP(MOTIF_MATH_DEFAULT, MOTIF_MATH_EXACT, MOTIF_MATH_FAST);
    ASSERT_COUNTS_UP(BINDING_PARAMETER, BINDING_REPORT, BINDING_UNIFORMS);
    ASSERT_COUNTS_UP(OVERLAP_AS_WRITTEN, OVERLAP_COPIED, OVERLAP_IN_STEP);
    ASSERT_COUNTS_UP(SITE_BOUNDS, SITE_ASSERT, SITE_PRINT, SITE_LOOP_LIMIT);
    ASSERT_COUNTS_UP(OPERAND_PARAMETER, OPERAND_SCRATCH, OPERAND_NUMBER);
    ASSERT_COUNTS_UP(CODE_IR, CODE_C, CODE_SPIRV, CODE_PTX, CODE_OPENCL, CODE_METAL);
    ASSERT_COUNTS_UP(ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_NEON);
    ASSERT_COUNTS_UP(BIT(I64), BIT(F64), BIT(SMALL_ACCESS), BIT(TYPED_ALIASES), BIT(FMA),
                     BIT(EXACT_DIVIDE), BIT(EXACT_DIVIDE_64), BIT(HALF_CONVERT), BIT(FLOAT_MIN_MAX),
                     BIT(SATURATION), BIT(ATOMIC_ADD_F32), BIT(ATOMIC_ADD_F64), BIT(ATOMIC_64),
                     BIT(SUBGROUPS), BIT(SUBGROUP_ARITHMETIC), BIT(SUBNORMALS), BIT(FAST_SHARED),
                     BIT(FORWARD_PROGRESS), BIT(FLOAT_CONTROLS), BIT(DENORM_CONTROL));
    ASSERT_COUNTS_UP(BIT(WARP_MATRICES) - 27, BIT(MATRICES_8) - 27, BIT(MATRICES_16) - 27,
                     BIT(FAST_MATRICES) - 27);
    Text ops = {arena};
    for (FormulaOp op = 0; op < 28; op++)
        text_format(&ops, " %s", formula_spelling(op));
    assert_string_equal(
        ops.data,
        " constant scalar shape stride origin bytes address repeats disjoint grid local_size "
        "ticket add sub mul div mod min max eq le and or not select format levels filters");
}

static void assert_refused(const void *data, size_t size, const char *reason) {
    motif_program *program;
    assert_failure(motif_archive_open(data, size, &program), MOTIF_ERROR_FILE, reason);
}

ARENA_TEST(damage_is_refused_with_its_reason) {
    Bytes file;
    assert_ok(file_read(arena, saved, SIZE_MAX, &file));
    char *bytes = (char *)file.data;
    assert_refused("import motif\n", 13, "not a Motif archive");
    assert_refused(NULL, 0, "not a Motif archive");
    for (size_t size = 1; size < file.size; size += 1 + size / 3)
        assert_refused(bytes, size, "truncated");
    assert_refused(bytes, file.size + 1, "damaged");
    for (size_t at = 24; at < file.size; at += 1 + at / 3) {
        bytes[at] ^= 0x10;
        assert_refused(bytes, file.size, "checksum");
        bytes[at] ^= 0x10;
    }
    bytes[8]++;
    assert_refused(bytes, file.size, "version 2, which is newer");
}

typedef struct {
    Bytes body;
    uint32_t opened;
} Mutant;

static void open_sealed(Arena *arena, void *context) {
    Mutant *mutant = context;
    Codec writer = codec_writer(arena);
    text_append(&writer.written, mutant->body.data, mutant->body.size);
    Bytes file = codec_seal(&writer, &archive_kind);
    motif_program *program = NULL;
    motif_status status = motif_archive_open(file.data, file.size, &program);
    assert_true(status == MOTIF_OK || status == MOTIF_ERROR_FILE);
    mutant->opened += status == MOTIF_OK;
    motif_program_release(program);
}

ARENA_TEST(wrong_contents_under_a_right_checksum_are_checked_too) {
    motif_program *program = program_from(source);
    motif_kernel *kernel = kernel_in(program, NULL);
    const char *path = arena_format(arena, "%s/small.motif", folder);
    assert_ok(motif_export(
        &kernel, 1,
        &(motif_export_config){.path = path, .targets = (const char *[]){"ptx", NULL}}));
    motif_program_release(program);
    Bytes file;
    assert_ok(file_read(arena, path, SIZE_MAX, &file));
    Codec body = codec_unseal(arena, file, &archive_kind);
    Mutant mutant = {{body.at, (size_t)(body.end - body.at)}};
    uint8_t *bytes = (uint8_t *)mutant.body.data;
    for (size_t at = 0; at < 1500; at++) {
        bytes[at] ^= 0x81;
        run_job(open_sealed, &mutant);
        bytes[at] ^= 0x81;
    }
    assert_in_range(mutant.opened, 1, 1000);
}

ARENA_TEST(a_failed_build_leaves_the_earlier_archive) {
    Bytes before, after;
    assert_ok(file_read(arena, saved, SIZE_MAX, &before));
    motif_program *program = program_from(arena_format(
        arena, "%s@motif.kernel\ndef any(out):\n    out[motif.global_id(0)] = 1\n", source));
    motif_kernel *kernels[] = {kernel_in(program, "shift"), kernel_in(program, "any")};
    const char *const ptx[] = {"ptx", NULL};
    assert_failure(motif_export(kernels, 2, &(motif_export_config){.path = saved, .targets = ptx}),
                   MOTIF_ERROR_TYPE, "'any' cannot");
    kernels[1] = kernels[0];
    assert_failure(motif_export(kernels, 2, &(motif_export_config){.path = saved, .targets = ptx}),
                   MOTIF_ERROR_VALUE, "two kernels");
    assert_failure(motif_export(kernels, 1,
                                &(motif_export_config){.path = saved,
                                                       .targets = (const char *[]){"dxil", NULL}}),
                   MOTIF_ERROR_VALUE, "no target called 'dxil'");
    motif_program_release(program);
    assert_ok(file_read(arena, saved, SIZE_MAX, &after));
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.data, before.data, before.size);
}

static void store_seven(void *const *bindings, const void *uniforms, void *shared,
                        const uint32_t *groups, uint64_t first, uint64_t end, bool (*stop)(void *),
                        void *context) {
    (void)uniforms, (void)shared, (void)groups, (void)first, (void)end, (void)stop, (void)context;
    *(int32_t *)bindings[0] = *(int32_t *)bindings[1] = 7;
}

ARENA_TEST(linked_code_is_run_in_place_of_stored_code) {
    Bytes file;
    assert_ok(file_read(arena, saved, SIZE_MAX, &file));
    // The last two of the eight are the portable ones.
    motif_entry *entries[8] = {[6] = store_seven, [7] = store_seven};
    motif_program *program;
    motif_device *cpu;
    assert_ok(motif_device_get("cpu", &cpu));
    assert_failure(motif_archive_link(file.data, file.size, entries, 7, &program),
                   MOTIF_ERROR_VALUE, "8 CPU variants");
    assert_ok(motif_archive_link(file.data, file.size, entries, 8, &program));
    int32_t out = 0, a = 0;
    assert_ok(motif_launch(kernel_in(program, NULL),
                           ARGUMENTS(motif_host(&out, MOTIF_I32, 1), motif_host(&a, MOTIF_I32, 1)),
                           &(motif_launch_config){.device = cpu}));
    assert_int_equal(out, 7);
    motif_program_release(program);
}

int main(void) {
    const struct CMUnitTest once[] = {
        cmocka_unit_test(the_numbers_of_version_1_keep_their_meanings),
        cmocka_unit_test(damage_is_refused_with_its_reason),
        cmocka_unit_test(wrong_contents_under_a_right_checksum_are_checked_too),
        cmocka_unit_test(a_failed_build_leaves_the_earlier_archive),
        cmocka_unit_test(linked_code_is_run_in_place_of_stored_code),
    };
    const struct CMUnitTest each[] = {
        cmocka_unit_test(a_saved_archive_runs_with_no_compiler),
        cmocka_unit_test(an_archive_of_version_1_still_runs),
    };
    snprintf(folder, sizeof folder, "%s", use_new_cache());
    snprintf(saved, sizeof saved, "%s/all.motif", folder);
    mkdir(folder, 0700);
    motif_program *program = program_from(source);
    motif_kernel *kernel = kernel_in(program, NULL);
    assert_ok(motif_export(&kernel, 1, &(motif_export_config){.path = saved, .targets = NULL}));
    motif_program_release(program);
    return cmocka_run_group_tests(once, NULL, NULL) + run_on_each_device(each, COUNT_OF(each));
}
