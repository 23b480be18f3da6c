// Images through the C API.
#include "api_testing.h"

static motif_image *made(motif_device *device, motif_image_info info, const void *texels) {
    motif_image *image;
    assert_ok(motif_image_create(device, &info, texels, &image));
    return image;
}

static void defaults_follow_from_the_sizes(void **state) {
    const struct {
        motif_image_info given, described;
    } cases[] = {{{5}, {5, 1, 1, MOTIF_RGBA8, MOTIF_IMAGE_1D, 1}},
                 {{5, 9, .levels = MOTIF_ALL_LEVELS}, {5, 9, 1, MOTIF_RGBA8, MOTIF_IMAGE_2D, 4}},
                 {{2, 3, 4, MOTIF_R16F}, {2, 3, 4, MOTIF_R16F, MOTIF_IMAGE_3D, 1}},
                 {{2, 2, .kind = MOTIF_IMAGE_CUBE}, {2, 2, 6, MOTIF_RGBA8, MOTIF_IMAGE_CUBE, 1}},
                 {{2, 0, 70, MOTIF_R8, MOTIF_IMAGE_1D_ARRAY, MOTIF_ALL_LEVELS},
                  {2, 1, 70, MOTIF_R8, MOTIF_IMAGE_1D_ARRAY, 2}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        motif_image *image = made(*state, cases[i].given, NULL);
        motif_image_info described = motif_image_describe(image);
        assert_memory_equal(&described, &cases[i].described, sizeof described);
        motif_image_release(image);
    }
}

static void what_is_no_image_is_refused(void **state) {
    const struct {
        motif_image_info given;
        const char *message;
    } cases[] = {{{0}, "at least one texel"},
                 {{4, 4, .format = (motif_format)0x113}, "0x113 is not an image format"},
                 {{4, 4, .kind = (motif_image_kind)9}, "9 is not a kind of image"},
                 {{4, 4, 4, .kind = MOTIF_IMAGE_2D}, "'2d' cannot be 4 by 4 by 4"},
                 {{4, 4, .levels = 4}, "at most 3 levels"}};
    motif_image *image;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_failure(motif_image_create(*state, &cases[i].given, NULL, &image), MOTIF_ERROR_VALUE,
                       cases[i].message);
    motif_image_info huge = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    assert_int_not_equal(motif_image_create(*state, &huge, NULL, &image), MOTIF_OK);
}

// The view of a level outlives its image.
static void levels_are_generated_written_and_sampled(void **state) {
    static const char text[] =
        MOTIF_KERNEL(kernel void k(image2d_t image, sampler_t sampler, global int *out) {
            write_imagef(image, (int2)(0, 0), 2, (float4)(1.0f));
            for (int i = 0; i < 3; i++)
                out[i] = round(255 * read_imagef(image, sampler, (float2)(1.2f, 0.5f), i).x);
        });
    const uint8_t texels[2][4] = {{10, 30, 100, 100}, {50, 70, 100, 120}};
    motif_image *image = made(*state, (motif_image_info){4, 2, 0, MOTIF_R8, .levels = 3}, texels);
    motif_image *half;
    motif_array *out = counting(*state, 0, 3);
    motif_program *program;
    assert_ok(motif_compile(&(motif_source){text}, &program));
    assert_ok(motif_image_generate_levels(image, NULL));
    int sampler = MOTIF_SAMPLE_NORMALIZED | MOTIF_SAMPLE_REPEAT | MOTIF_SAMPLE_NEAREST;
    assert_ok(
        motif_launch(kernel_in(program, "k"),
                     ARGUMENTS(motif_image_argument(image), motif_int(sampler), motif_buffer(out)),
                     &(motif_launch_config){1, {1}}));
    ASSERT_ITEMS(out, 50, 40, 255);
    assert_failure(motif_image_level(image, 3, &half), MOTIF_ERROR_INDEX, "no level 3");
    assert_ok(motif_image_level(image, 1, &half));
    motif_image_release(image);
    uint8_t read[2];
    motif_view view = motif_flat(read, MOTIF_U8, 2);
    assert_ok(motif_array_read(motif_image_array(half), &view, NULL));
    assert_memory_equal(read, ((uint8_t[]){40, 105}), 2);
    motif_image_release(half);
    motif_program_release(program);
    motif_array_release(out);
}

int main(void) {
    const struct CMUnitTest each[] = {cmocka_unit_test(defaults_follow_from_the_sizes),
                                      cmocka_unit_test(what_is_no_image_is_refused),
                                      cmocka_unit_test(levels_are_generated_written_and_sampled)};
    return run_on_each_device(each, COUNT_OF(each));
}
