#include "fx.h"

#include <stdio.h>

static motif_status average(motif_device *device, const float *pair, float *mean) {
    motif_image *picture = NULL;
    motif_array *out = NULL;
    motif_view one = motif_flat(mean, MOTIF_F32, 1);
    motif_status status = motif_image_create(
        device, &(motif_image_info){.width = 2, .height = 1, .format = MOTIF_R32F}, pair, &picture);
    status = status ? status : motif_array_create(device, &one, MOTIF_MEMORY_DEVICE, &out);
    status = status ? status
                    : fx_average(picture, out, &(motif_launch_config){.grid_rank = 1, .grid = {1}});
    status = status ? status : motif_array_read(out, &one, NULL);
    motif_array_release(out);
    motif_image_release(picture);
    return status;
}

int main(int count, char **words) {
    float x[] = {1, 2, 3}, y[] = {10, 20, 30}, line[3] = {0}, mean = 0;
    motif_launch_config config = {.grid_rank = 1, .grid = {3}};
    if (count != 2 || motif_device_get(words[1], &config.device) ||
        fx_saxpy_host(x, 3, y, 3, 2, 3, &config) ||
        fx_draw_host(line, 3, &(fx_Line){.step = 2, .origin = {0, 5}}, (float[]){0, 0.5f},
                     &config) ||
        average(config.device, y, &mean)) {
        fprintf(stderr, "%s\n", motif_last_error()->message);
        return 1;
    }
    printf("%g %g %g, %g %g %g, %g\n", y[0], y[1], y[2], line[0], line[1], line[2], mean);
    return 0;
}
